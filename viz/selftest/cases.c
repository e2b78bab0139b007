#include "viz/selftest/cases.h"

static bool has_window(const Operation *operation) {
    return operation->arithmetic.y.taps > 1 || operation->arithmetic.x.taps > 1;
}

static bool is_ordinary(const Operation *operation) {
    return operation->kind == OPERATION_CONV;
}

static bool reads_one_place(const Operation *operation) {
    const FeatureMap *ifm = &operation->ifm;
    return (ifm->extent.height > 1 && ifm->stride_y == 0) ||
           (ifm->extent.width > 1 && ifm->layout == LAYOUT_NHWC && ifm->stride_x == 0);
}

static bool reads_overlapping_pixels(const Operation *operation) {
    const FeatureMap *ifm = &operation->ifm;
    return ifm->layout == LAYOUT_NHWC && ifm->extent.width > 1 && ifm->stride_x > 0 &&
           ifm->stride_x < (int64_t)ifm->extent.depth * ifm->element_bytes;
}

static bool has_axes_exchanged(const FeatureMap *map) {
    return map->layout == LAYOUT_NHWC && map->extent.height > 1 && map->extent.width > 1 && map->stride_y > 0 &&
           map->stride_y < map->stride_x;
}

static bool exchanges_under_window(const Operation *operation) {
    return has_window(operation) && (has_axes_exchanged(&operation->ifm) || has_axes_exchanged(&operation->ofm));
}

static bool exchanges_input(const Operation *operation) {
    return has_axes_exchanged(&operation->ifm) || (reads_ifm2(operation) && has_axes_exchanged(&operation->ifm2));
}

static bool writes_backwards(const Operation *operation) {
    return operation->kind == OPERATION_CONV && (operation->ofm.stride_y < 0 || operation->ofm.stride_x < 0);
}

static bool rolls_in_nhwc(const Operation *operation) {
    const FeatureMap *ifm = &operation->ifm;
    return ifm->layout == LAYOUT_NHWC && (ifm->height0 < ifm->extent.height || ifm->width0 < ifm->extent.width);
}

static bool writes_nhwc_in_tiles(const Operation *operation) {
    const FeatureMap *ofm = &operation->ofm;
    return ofm->layout == LAYOUT_NHWC && (ofm->height0 < ofm->extent.height || ofm->width0 < ofm->extent.width);
}

static bool rolls_along_width(const Operation *operation) {
    return operation->ifm.width0 < operation->ifm.extent.width;
}

static bool block_reads_only_padding(const Operation *operation) {
    const Window *y = &operation->arithmetic.y, *x = &operation->arithmetic.x;
    return y->pad_before >= (operation->block.height - 1) * y->stride + window_span(y) ||
           x->pad_before >= (operation->block.width - 1) * x->stride + window_span(x);
}

static bool has_two_multipliers(const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    return operation->kind == OPERATION_ADD && arithmetic->operand_scaling == SCALE_BOTH_16 &&
           arithmetic->a_scale.multiplier != arithmetic->b_scale.multiplier;
}

static bool rounds_add_naturally(const Operation *operation) {
    return operation->kind == OPERATION_ADD && operation->ofm.element_bytes == 1 &&
           operation->arithmetic.rounding == ROUND_NATURAL;
}

static bool rounds_product_naturally(const Operation *operation) {
    return operation->kind == OPERATION_MUL && operation->ifm.element_bytes == 4 &&
           operation->arithmetic.rounding == ROUND_NATURAL;
}

static bool pools_with_zero_points(const Operation *operation) {
    return operation->kind == OPERATION_AVERAGE_POOL && has_window(operation) &&
           (operation->ifm.zero_point || operation->ofm.zero_point);
}

static bool convolves_between_types(const Operation *operation) {
    return (operation->kind == OPERATION_CONV || operation->kind == OPERATION_DEPTHWISE) &&
           operation->ifm.element_bytes != operation->ofm.element_bytes;
}

static bool takes_one_tap_first(const Operation *operation) {
    return operation->kind == OPERATION_CONV && operation->part_kernel_first && !has_window(operation);
}

static bool copies_by_max_pool(const Operation *operation) {
    return operation->kind == OPERATION_MAX_POOL && !has_window(operation);
}

static bool leaves_one_dma(const Operation *operation) {
    return operation->kind == OPERATION_DMA_WAIT && operation->parameter == 1;
}

static bool scales_a_comparison(const Operation *operation) {
    return operation->kind == OPERATION_MAX && operation->arithmetic.global_scale;
}

static bool scales_a_shift(const Operation *operation) {
    return operation->kind == OPERATION_SHR && operation->arithmetic.global_scale;
}

static bool reads_written_weights(const Operation *operation) {
    return operation->kind == OPERATION_CONV && reads_one_place(operation) && operation->arithmetic.y.taps == 2;
}

static bool is_in_tiles(const FeatureMap *map) {
    FeatureMap stored = stored_map(map);
    return stored.height0 < stored.extent.height;
}

static bool has_fast_weights(const Operation *operation) {
    return operation->kind == OPERATION_CONV && operation->u85.fast_weights;
}

static bool has_sparse_weights(const Operation *operation) {
    return operation->kind == OPERATION_CONV && operation->u85.sparse_weights;
}

static bool multiplies_matrices(const Operation *operation) {
    return operation->kind == OPERATION_MATMUL;
}

static bool resizes(const Operation *operation) {
    return is_resize(operation->kind);
}

static bool resizes_tiles(const Operation *operation) {
    return resizes(operation) && (is_in_tiles(&operation->ifm) || is_in_tiles(&operation->ofm));
}

static bool transposes(const Operation *operation) {
    return operation->ofm.arrangement == STORE_HCW;
}

static bool reverses_channels(const Operation *operation) {
    return operation->ofm.arrangement == STORE_REVERSED_C;
}

static bool finds_places(const Operation *operation) {
    return operation->kind == OPERATION_ARGMAX_X;
}

static bool divides_a_padded_sum(const Operation *operation) {
    return divides_by_taps(operation->kind, &operation->arithmetic);
}

static bool compares(const Operation *operation) {
    return has_trait(operation->kind, TRAIT_COMPARISON);
}

static bool interpolates_tanh(const Operation *operation) {
    return operation->arithmetic.function == FUNCTION_TANH_TABLE;
}

static bool gathers(const Operation *operation) {
    return operation->kind == OPERATION_DMA && operation->dma.indexing == INDEXED_SOURCE;
}

#define NETWORK(shape, layers) "{'inputs': [{'name': 'x', 'shape': [" shape "]}], 'layers': [" layers "]}"
#define TWO_INPUTS(shape, a, b, layers)                                                              \
    "{'inputs': [{'name': 'x', 'shape': [" shape "], " a "}, {'name': 'y', 'shape': [" shape "], " b \
    "}], 'layers': [" layers "]}"

#define THIN_CASCADE "{'op': 'CONV_2D', 'filters': 6}, {'op': 'CONV_2D', 'filters': 6}, {'op': 'CONV_2D', 'filters': 1}"
#define SOFTMAX NETWORK("1, 6, 20", "{'op': 'SOFTMAX'}")
#define UNEVEN_ADD                                                                                 \
    TWO_INPUTS("1, 8, 8, 16", "'scale': 0.03, 'zero_point': 3", "'scale': 0.05, 'zero_point': -7", \
               "{'op': 'ADD', 'inputs': ['x', 'y'], 'scale': 0.0711, 'zero_point': 2}")

#define U85(json) .network = (json), .is_u85 = true

const SelfTestCase self_test_cases[] = {
    // If this one fails, the fault is in how the firmware is set up.
    {"an ordinary convolution", is_ordinary, .network = NETWORK("1, 8, 8, 16", "{'op': 'CONV_2D'}")},
    {"an input stride of zero", reads_one_place,
     .network = NETWORK("1, 1, 1, 24", "{'op': 'BROADCAST_TO', 'shape': [1, 6, 5, 24]}")},
    {"input pixels that overlap", reads_overlapping_pixels,
     .network =
         NETWORK("1, 33, 33, 3", "{'op': 'CONV_2D', 'filters': 16, 'kernel': 5, 'stride': 2, 'padding': 'valid'}")},
    {"height and width exchanged under a window", exchanges_under_window,
     .network = NETWORK("1, 9, 12, 8", "{'op': 'CONV_2D'}, {'op': 'TRANSPOSE', 'perm': [0, 2, 1, 3]}")},
    {"height and width exchanged on an input", exchanges_input,
     .network = NETWORK("1, 64, 3, 32", "{'op': 'CONV_2D', 'filters': 8}")},
    {"a convolution with a negative output stride", writes_backwards,
     .network = NETWORK("1, 9, 12, 8", "{'op': 'CONV_2D'}, {'op': 'REVERSE_V2', 'axes': [1]}")},
    {"a rolling input in NHWC", rolls_in_nhwc, NETWORK("1, 40, 24, 1", THIN_CASCADE), .least_sram = true},
    {"an NHWC output in two tiles", writes_nhwc_in_tiles, NETWORK("1, 41, 27, 1", THIN_CASCADE), .least_sram = true},
    {"a buffer that rolls along the width", rolls_along_width, NETWORK("1, 4, 240, 1", THIN_CASCADE),
     .least_sram = true},
    {"a block that reads only padding", block_reads_only_padding,
     .network = NETWORK("1, 4, 4, 32", "{'op': 'PAD', 'paddings': [[0, 0], [24, 2], [24, 2], [0, 0]]}, "
                                       "{'op': 'CONV_2D', 'stride': 2, 'padding': 'valid'}")},
    {"an ADD with two multipliers", has_two_multipliers, .network = UNEVEN_ADD},
    {"an 8-bit ADD that rounds naturally", rounds_add_naturally, .network = UNEVEN_ADD},
    {"a 32-bit MUL that rounds naturally", rounds_product_naturally, .network = SOFTMAX},
    {"zero points on an average pool", pools_with_zero_points,
     .network = NETWORK("1, 7, 7, 16", "{'op': 'MEAN', 'axes': [1, 2]}")},
    {"a convolution between types", convolves_between_types,
     .network = NETWORK("1, 8, 8, 16", "{'op': 'AVERAGE_POOL_2D', 'kernel': 3, 'stride': 1, 'padding': 'same'}")},
    {"part-kernel-first order with one tap", takes_one_tap_first,
     .network = NETWORK("1, 15, 15, 8", "{'op': 'CONV_2D', 'filters': 32, 'kernel': 1}"), .part_kernel_first = true},
    {"a 1x1 max pool as a copy", copies_by_max_pool,
     .network = NETWORK("1, 6, 7, 20", "{'op': 'TRANSPOSE', 'perm': [0, 2, 1, 3]}")},
    {"DMA_WAIT 1", leaves_one_dma,
     .network = NETWORK("1, 8, 8, 16",
                        "{'op': 'CONV_2D'}, {'op': 'TANH'}, {'op': 'CONV_2D'}, {'op': 'LOGISTIC'}, {'op': 'CONV_2D'}")},
    {"the global scale bit on MAX", scales_a_comparison,
     .network = TWO_INPUTS("1, 4, 4, 16", "'scale': 0.03", "'scale': 0.03", "{'op': 'MAXIMUM', 'inputs': ['x', 'y']}")},
    {"the global scale bit on CLZ, SHL and SHR", scales_a_shift, .network = SOFTMAX},
    {"a weight stream that the NPU wrote", reads_written_weights,
     .network = TWO_INPUTS("1, 28, 44", "'scale': 0.03", "'scale': 0.05, 'zero_point': -7",
                           "{'op': 'BATCH_MATMUL', 'inputs': ['x', 'y'], 'adj_y': true}")},
    {"dense, sparse and 4-bit weight slices", is_ordinary,
     .network = NETWORK("1, 4, 4, 24",
                        "{'op': 'CONV_2D'}, {'op': 'CONV_2D', 'sparsity': 0.5}, {'op': 'CONV_2D', 'sparsity': 0.95}, "
                        "{'op': 'CONV_2D', 'weights': {'type': 'int4'}}")},

    {"a chain", continues_chain,
     U85(NETWORK("1, 24, 24, 4",
                 "{'op': 'CONV_2D', 'name': 'y', 'filters': 32}, {'op': 'CONV_2D', 'name': 'z', 'filters': 32}, "
                 "{'op': 'ADD', 'inputs': ['y', 'z']}, {'op': 'CONV_2D', 'filters': 1}"))},
    {"a chain in stripes", continues_chain,
     U85(NETWORK(
         "1, 48, 32, 1",
         "{'op': 'CONV_2D', 'name': 'y', 'filters': 32}, {'op': 'CONV_2D', 'name': 'z', 'filters': 32, 'kernel': 5}, "
         "{'op': 'ADD', 'inputs': ['y', 'z']}, {'op': 'CONV_2D', 'filters': 1}")),
     .least_sram = true},
    {"fast weights", has_fast_weights,
     U85(NETWORK("1, 1, 1, 256", "{'op': 'CONV_2D', 'filters': 64, 'kernel': 1, 'weights': {'type': 'int4'}}"))},
    {"sparse weights", has_sparse_weights,
     U85(NETWORK("1, 16, 16, 1", "{'op': 'CONV_2D', 'filters': 8, 'kernel': 5}"))},
    {"a matrix product", multiplies_matrices,
     U85(TWO_INPUTS("1, 12, 40", "'scale': 0.03", "'scale': 0.05, 'zero_point': -7",
                    "{'op': 'BATCH_MATMUL', 'inputs': ['x', 'y'], 'adj_y': true}"))},
    {"a bilinear resize", resizes,
     U85(NETWORK("1, 5, 6, 16", "{'op': 'RESIZE_BILINEAR', 'size': [20, 24], 'half_pixel_centers': true}"))},
    {"a resize on a rolling buffer", resizes_tiles,
     U85(NETWORK("1, 20, 12, 1", "{'op': 'CONV_2D', 'filters': 16}, {'op': 'RESIZE_BILINEAR', 'size': [40, 24]}, "
                                 "{'op': 'CONV_2D', 'filters': 1}")),
     .least_sram = true},
    {"a max pool that transposes", transposes,
     U85(NETWORK("1, 6, 7, 20", "{'op': 'TRANSPOSE', 'perm': [0, 3, 1, 2]}"))},
    {"a max pool that reverses channels", reverses_channels,
     U85(NETWORK("1, 6, 7, 20", "{'op': 'REVERSE_V2', 'axes': [3]}"))},
    {"an arg-max pool", finds_places, U85(NETWORK("1, 4, 40, 32", "{'op': 'ARG_MAX', 'axis': 2}"))},
    {"an average over padding", divides_a_padded_sum,
     U85(NETWORK("1, 8, 8, 16", "{'op': 'AVERAGE_POOL_2D', 'kernel': 3, 'stride': 1, 'padding': 'same'}"))},
    {"a comparison and a selection", compares,
     U85(TWO_INPUTS(
         "1, 4, 4, 16", "'scale': 0.03, 'zero_point': 0", "'scale': 0.03, 'zero_point': 0",
         "{'op': 'LESS', 'name': 'less', 'inputs': ['x', 'y']}, {'op': 'SELECT_V2', 'inputs': ['less', 'x', 'y']}"))},
    {"tanh from a table", interpolates_tanh,
     U85(TWO_INPUTS("1, 4, 4, 16", "'type': 'int16'", "'type': 'int16'",
                    "{'op': 'ADD', 'inputs': ['x', 'y']}, {'op': 'TANH'}"))},
    {"a gather by indexed DMA", gathers,
     U85(NETWORK("12, 12", "{'op': 'ARG_MAX', 'name': 'rows', 'axis': 1}, {'op': 'GATHER', 'inputs': ['x', 'rows']}"))},
};
const int self_test_case_count = COUNT_OF(self_test_cases);
