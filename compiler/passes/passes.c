#include "compiler/passes/passes.h"

#include "compiler/passes/optimisations.h"

const Pass passes[] = {
    {SWITCH_REMOVE_DEAD_PARTS, remove_dead_parts, .is_trial = false},
    {SWITCH_REMOVE_IDENTITY, remove_identity, .is_trial = false},
    {SWITCH_SHUFFLE_CHANNELS, shuffle_channels, .is_trial = false},
    {SWITCH_READ_IN_PLACE, read_in_place, .is_trial = true},
    {SWITCH_WRITE_IN_PLACE, write_in_place, .is_trial = true},
    {SWITCH_ABSORB_FILLS, absorb_fills, .is_trial = false},
    {SWITCH_FUSE_ACTIVATIONS, fuse_activations, .is_trial = false},
    {SWITCH_SIMPLIFY_TABLES, simplify_tables, .is_trial = false},
    {SWITCH_SPLIT_CONVOLUTIONS, split_convolutions, .is_trial = false},
    {SWITCH_FOLD_CONSTANT_CHANNELS, fold_constant_channels, .is_trial = false},
    {SWITCH_DROP_DEAD_CHANNELS, drop_dead_channels, .is_trial = false},
    {SWITCH_ORDER_CHANNELS, order_channels, .is_trial = false},
    {SWITCH_TRIM_TAPS, trim_taps, .is_trial = false},
    {SWITCH_FOLD_STRIDE, fold_strides, .is_trial = true},
    {SWITCH_PACK_PIXELS, pack_pixels, .is_trial = true},
    {SWITCH_SWAP_AXES, swap_axes, .is_trial = true},
    {SWITCH_SHARE_FILTERS, share_filters, .is_trial = false},
    {SWITCH_REORDER, reorder_parts, .is_trial = true},
};

const int pass_count = COUNT_OF(passes);
