// What no stream from Vela does on the U85. docs/internals/simulator.md gives the evidence.
#include "common/isa/u85/rules.h"

static bool has_stale_register(const StreamPoint *point) {
    return point->next->u85.has_stale_register;
}

static bool overlaps_rearranged_output(const StreamPoint *point) {
    const Operation *previous = previous_kernel(point);
    return previous && point->next->blockdep > 0 && reads_rearranged_output_of(previous, point->next);
}

static bool has_negative_stride(const StreamPoint *point) {
    const FeatureMap *ofm = &point->next->ofm;
    if ((ofm->stride_y | ofm->stride_x | ofm->stride_c) >= 0) // only a short cut
        return reads_backwards(point);
    FeatureMap stored = stored_map(ofm);
    return reads_backwards(point) || runs_backwards(&stored);
}

// The operation that hands accumulators on is always the kernel operation before.
static bool changes_kept_block(const StreamPoint *point) {
    const Operation *previous = previous_kernel(point), *next = point->next;
    return next->arithmetic.start == START_KEPT && previous &&
           (previous->block.height != next->block.height || previous->block.width != next->block.width ||
            previous->u85.micro_height != next->u85.micro_height || previous->u85.micro_width != next->u85.micro_width);
}

const Construct u85_unwitnessed[] = {
    {QUEUE_KERNELS, has_stale_register, "uses a register that was never written, or not since the last link of a chain",
     "write every register that it uses"},
    {QUEUE_KERNELS, starts_with_blockdep, "is the first kernel operation and has a BLOCKDEP above 0", "use 0"},
    {QUEUE_KERNELS, overlaps_rearranged_output, "reads a transposed or reversed OFM with a BLOCKDEP above 0", "use 0"},
    {QUEUE_KERNELS, has_negative_stride, "has a negative stride", "reverse the output in OFM_PRECISION"},
    {QUEUE_KERNELS, changes_kept_block, "keeps accumulators with another block or micro-block than made them",
     "give both operations the same"},
    {0},
};
