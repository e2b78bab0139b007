// The constant region: weights with their scale records, tables and constant operands, each stored once.
#pragma once

#include "common/base/map.h"
#include "common/isa/weight_codec.h"
#include "compiler/ir/program.h"

enum { NO_CHUNK = -1 };

// Bytes that are read together, and so can be moved by one transfer.
typedef struct {
    int64_t offset, bytes; // both multiples of 16

    Bytes plain; // a table or an operand; otherwise, for each stream in turn, scale records and then weights
    const Filter *filter;
    const ChannelScale *scales;
    int32_t first; // channel
    WeightOrder order;
    ScaleFormat format;
    Bytes scale_streams[MAX_STREAMS], weight_streams[MAX_STREAMS]; // until they are encoded, only the sizes to expect
} Chunk;

typedef struct {
    Arena *arena;
    const NpuConfig *npu;
    LIST(Chunk) chunks;
    Map by_address, by_content;
    int64_t bytes;
} Constants;

int constants_add_plain(Constants *constants, Bytes bytes);

// For an operation on the channels from `first`, with its block and expected lengths set. The filter or scales may be
// NULL.
int constants_add_weights(Constants *constants, const Filter *filter, const ChannelScale *scales, int32_t first,
                          const Operation *operation);

// Encodes all weights and scale records, which settles every chunk's size and offset. Chunks that `known` has encoded
// already are taken from there. It may be NULL.
bool constants_encode(Constants *constants, const Constants *known, int threads, Error *error);

// Points the operation at a copy of the chunk.
void bind_weights(const Constants *constants, int index, uint8_t region, int64_t offset, Operation *operation);

Bytes constants_image(Arena *arena, const Constants *constants);
