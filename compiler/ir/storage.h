// Where and how a buffer is kept, and the operation that runs a box of a part on buffers so kept.
#pragma once

#include "compiler/ir/flow.h"

typedef struct {
    uint8_t region;
    Layout layout;
    int64_t offset;
    // A rolling buffer holds only this many lines along its axis, and wraps around. 0: it is kept whole.
    int32_t ring_lines;
    Axis ring_axis;
    int32_t ring_origin; // a line that lies at the start of the ring
} Storage;

// A multiple of 16.
int64_t storage_bytes(const Flow *flow, int buffer, const Storage *storage);

// All of the operation but its block, weights, table and BLOCKDEP. `box` is in the part's output.
Operation describe_operation(const NpuConfig *npu, const Flow *flow, const Part *part, Box box,
                             const Storage operands[PART_OPERANDS]);

// Picks the part's operands from the storage of all buffers.
void operand_storage(const Part *part, const Storage *storage, Storage operands[PART_OPERANDS]);

static inline Box whole_output(const Part *part) {
    return (Box){.extent = part->output.extent};
}
