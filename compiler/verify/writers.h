// Remembers who last wrote each byte of a compiled model's memory. Writers are numbered from 1, in order.
#pragma once

#include "common/image/image.h"

enum { NO_WRITER = 0 };

// Most pages of memory have one writer, so only the others are kept byte by byte.
typedef struct {
    int writer;
    int *by_byte; // NULL if `writer` wrote it all
} WriterPage;

typedef struct {
    Arena *arena;
    const Image *compiled;
    LIST(int *) spare;    // arrays of pages that have one writer again
    WriterPage **stores;  // NULL for one that is read-only
    IntList last_readers; // for each writer
    int last_kernel;      // the writer whose result a chain or a kept sum continues
} Writers;

bool writers_create(Arena *arena, const Image *compiled, Writers *writers, Error *error);

// Whether a tensor has a place in writable memory. The next two take only such tensors.
bool writers_cover(const Writers *writers, int tensor);
int writer_of_byte(const Writers *writers, int tensor, int64_t byte);
void writers_claim(Writers *writers, int tensor, int writer);

// Adds the writers of what a kernel operation or DMA reads to `sources`, each once, and then records its own writes.
void writers_follow(Arena *arena, Writers *writers, const Stream *stream, const Operation *operation, int writer,
                    IntList *sources);
