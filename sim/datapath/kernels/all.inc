// The table of kernels for one instruction set. Before including this, a file defines:
//
// - KERNEL and INLINE, which declare functions for that instruction set;
// - TILE_PIXELS and TILE_BRICKS (1 or BATCH_BRICKS), the sums that fit its registers, and MULTIPLIES_BYTES;
// - Vector, which is a cell in registers, and the operations on it that portable.c spells out.

#define UNROLLED _Pragma("GCC unroll 8")

#include "sim/datapath/kernels/windows.inc"

#include "sim/datapath/kernels/elementwise.inc"
#include "sim/datapath/kernels/output.inc"

static const Kernels kernels = {
    .multiplies_bytes = MULTIPLIES_BYTES,
    .copy_row = copy_row,
    .convolve = convolve,
    .reduce_windows = reduce_windows,
    .load = load,
    .fill = fill,
    .sum_lanes = sum_lanes,
    .combine = combine,
    .combine_wide = combine_wide,
    .accumulate_wide = accumulate_wide,
    .scale = scale,
    .scale_wide = scale_wide,
    .store = store,
};
