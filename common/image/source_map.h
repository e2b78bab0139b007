// Which operator of the source network each part of a compiled model came from. It travels as .tflite metadata that
// firmware ignores, and costs flash, so the encoding is tight.
#pragma once

#include "common/graph/npu_operator.h"

// Each subgraph has a map of its own. The first is named SOURCE_MAP_METADATA, and subgraph 2 has "npusim_sources_2".
const char *source_map_metadata(Arena *arena, int subgraph);

enum { NO_SOURCE = -1 };

typedef struct {
    OpCode code;
    const char *name; // a short form of its first output's name
} SourceOperator;

typedef struct {
    LIST(SourceOperator) operators;
    // A list for each `ethos-u` operator, in order. It has the source of each kernel operation and DMA, in stream
    // order; waits and STOP have no entry. An entry is an index into `operators`, or NO_SOURCE.
    LIST(IntList) streams;
    IntList cpu_operators; // the source of each other operator of the compiled graph, in order
} SourceMap;

// The part of a converter's long name that tells the layer.
const char *short_tensor_name(Arena *arena, const char *name);

// Fills `operators` from the source network.
void source_map_name_operators(Arena *arena, SourceMap *map, const Graph *source);

Bytes source_map_write(Arena *arena, const SourceMap *map);

// Fails on a damaged map, or one of a later version.
bool source_map_read(Arena *arena, Bytes bytes, SourceMap *map, Error *error);
