// What a compiler hands to a container: command streams, constants, and the tensors around them with their places. Only
// CPU operators need a source model; without any, a description suits every container.
#pragma once

#include "common/image/source_map.h"
#include "common/target/target.h"

enum { UNPLACED = -1 };

typedef struct {
    int tensor;
    bool is_output;
} StreamOperand;

typedef struct {
    const Operator *cpu; // on the subgraph's tensors; NULL for a stream
    Bytes commands;
    LIST(StreamOperand) operands; // the caller's tensors first, in the caller's order
} DescribedOperator;

typedef struct {
    bool is_compiled; // if not, it stays as it is in the source model, and the rest is empty
    const char *name;
    // A source model's tensors keep their numbers. Those that nothing here names are left out of the file.
    TensorList tensors;
    LIST(int64_t) offsets; // for each tensor: its place in the arena, or UNPLACED
    IntList inputs, outputs;
    LIST(DescribedOperator) operators;
    Bytes constants;
    SourceMap map;
} SubgraphDescription;

typedef struct {
    const Target *target;
    bool cop2, separate_io_regions, omit_source_map, separate_persistent_region;
    int64_t arena_bytes, cache_bytes;
    LIST(SubgraphDescription) subgraphs;
    // If some variable lies in the arena: a stream that only stops, with which a container may keep the arena alive.
    Bytes state_keeper;
    const Model *source; // if not NULL, a .tflite keeps its description, signatures and metadata
} ImageDescription;
