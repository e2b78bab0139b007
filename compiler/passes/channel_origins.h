// Where each channel of a buffer comes from, if copies that keep every pixel in its place fill it.
#pragma once

#include "compiler/ir/rewriting.h"

typedef struct {
    int buffer; // the first that something other than such copies wrote
    int32_t channel;
} Origin;

typedef struct {
    int64_t pixels;
    DataType type;
    const Origin *channels; // NULL if it is not filled that way
} Origins;

typedef struct {
    Arena *scratch;
    const Program *program;
    const Limits *limits;
    const BufferUses *uses;
    Origins *known; // for each buffer
    int depth;      // of the search
} OriginSearch;

// Takes the buffer as `pixels` pixels of `type`. NULL unless such copies write all of it.
const Origin *find_origins(OriginSearch *search, int buffer, int64_t pixels, DataType type);
