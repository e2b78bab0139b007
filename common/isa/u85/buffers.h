// The U85's micro-blocks, and its buffers, which are separate and of fixed sizes.
#pragma once

#include "common/isa/buffers.h"

extern const BufferRules u85_buffers;

// The depth of the NPU's micro-block of this height and width, or 0 if it has none.
uint8_t u85_micro_block_depth(const NpuConfig *npu, int32_t height, int32_t width);

// These look at a kernel operation's own micro-block.
bool u85_micro_block_is_allowed(const NpuConfig *npu, const Operation *operation);
bool u85_block_shape_is_legal(const NpuConfig *npu, const Operation *operation);

// What one block takes of each buffer, in bytes. Only a resize counts against the chain buffer.
typedef struct {
    int64_t input, accumulators, chain;
} BufferNeeds;

BufferNeeds u85_buffer_needs(const NpuConfig *npu, const Operation *operation);
