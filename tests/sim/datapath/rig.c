#include "tests/sim/datapath/rig.h"

#include "common/base/integers.h"
#include "common/isa/footprint.h"
#include "common/isa/weight_codec.h"

#include <criterion/criterion.h>
#include <string.h>

// Moves the map to the start of its region, and allocates that.
static void allocate_map(Rig *rig, FeatureMap *map, int region) {
    Footprint footprint;
    footprint_of_box(&footprint, map, whole_box(map));
    for (int tile = 0; tile < 4; tile++)
        map->base[tile] = max64(0, map->base[tile] - footprint.bounds.start);
    size_t size = footprint.bounds.end - footprint.bounds.start;
    map->region = (uint8_t)region;
    rig->memory.regions[region] = (Region){.data = arena_alloc(&rig->arena, size), .size = size};
}

static void make_dense(FeatureMap *map) {
    Extent extent = map->extent;
    int64_t brick = BRICK_DEPTH * map->element_bytes;
    bool bricks = map->layout == LAYOUT_NHCWB16;
    map->width0 = extent.width;
    map->height0 = map->height1 = extent.height;
    map->stride_x = bricks ? brick : extent.depth * map->element_bytes;
    map->stride_c = bricks ? brick * extent.width : brick;
    map->stride_y = bricks ? map->stride_c * divide_up(extent.depth, BRICK_DEPTH) : map->stride_x * extent.width;
}

static void size_ifm(Operation *operation) {
    int halves = operation->arithmetic.upscale != UPSCALE_NONE;
    Extent output = operation->ofm.extent;
    operation->ifm.extent = (Extent){(window_inputs(&operation->arithmetic.y, output.height) + halves) >> halves,
                                     (window_inputs(&operation->arithmetic.x, output.width) + halves) >> halves,
                                     reads_all_channels(operation->kind) ? operation->ifm.extent.depth : output.depth};
}

void rig_lay_out(Rig *rig) {
    Operation *operation = &rig->operation;
    FeatureMap *maps[] = {[RIG_IFM] = &operation->ifm, [RIG_IFM2] = &operation->ifm2, [RIG_OFM] = &operation->ofm};
    size_ifm(operation);
    for (int region = RIG_IFM; region <= RIG_OFM; region++) {
        make_dense(maps[region]);
        allocate_map(rig, maps[region], region);
    }
}

Rig rig_start(OperationKind kind, Extent output, int input_bytes, int output_bytes) {
    Window one_tap = {.taps = 1, .stride = 1, .dilation = 1};
    FeatureMap input = {.extent = output, .element_bytes = (uint8_t)input_bytes, .is_signed = true};
    Rig rig = {.npu = npu_config_named("ethos-u55-128")};
    rig.operation = (Operation){
        .kind = kind,
        .ifm = input,
        .ifm2 = input,
        .ofm = {.extent = output, .element_bytes = (uint8_t)output_bytes, .is_signed = true},
        .arithmetic = {.y = one_tap,
                       .x = one_tap,
                       .a_scale = {1, 0},
                       .b_scale = {1, 0},
                       .global_scale = true,
                       .scale = {1, 0},
                       .min = INT16_MIN,
                       .max = INT16_MAX},
        .block = {2, 2, 16},
        .u55.cores = 1,
    };
    rig_lay_out(&rig);
    return rig;
}

static int64_t offset_of_index(const FeatureMap *map, int index) {
    Extent extent = map->extent;
    return element_offset(map, index / extent.depth / extent.width, index / extent.depth % extent.width,
                          index % extent.depth);
}

void rig_write(Rig *rig, const FeatureMap *map, const int32_t *values) {
    for (int i = 0; i < extent_elements(map->extent); i++)
        memcpy(rig->memory.regions[map->region].data + offset_of_index(map, i), &values[i], map->element_bytes);
}

int32_t rig_output(const Rig *rig, int index) {
    const FeatureMap *ofm = &rig->operation.ofm;
    int32_t value, pixel = index / ofm->extent.depth;
    cr_assert(datapath_read_element(ofm, &rig->memory, pixel / ofm->extent.width, pixel % ofm->extent.width,
                                    index % ofm->extent.depth, &value));
    return value;
}

static Span append_stream(Rig *rig, Bytes stream) {
    Region *region = &rig->memory.regions[RIG_STREAMS];
    Span span = {RIG_STREAMS, stream.size ? (int64_t)region->size : 0, (int64_t)stream.size};
    uint8_t *grown = arena_alloc(&rig->arena, region->size + stream.size + 1);
    if (region->size)
        memcpy(grown, region->data, region->size);
    if (stream.size)
        memcpy(grown + region->size, stream.data, stream.size);
    *region = (Region){grown, region->size + stream.size, .read_only = true};
    return span;
}

void rig_set_streams(Rig *rig, const int16_t *weights, const ChannelScale *scales) {
    Operation *operation = &rig->operation;
    WeightOrder order = weight_order_of(rig->npu, operation);
    operation->arithmetic.global_scale &= !scales;
    for (int core = 0; core < operation->u55.cores; core++) {
        Bytes records;
        Error error;
        if (weights)
            operation->weights[core] = append_stream(rig, weights_encode(&rig->arena, &order, weights, 0, core));
        if (!scales)
            continue;
        cr_assert(scales_encode(&rig->arena, &(ScaleFormat){GENERATION_U55, order.outputs, .streams = order.streams},
                                scales, core, &records, &error));
        operation->scales[core] = append_stream(rig, records);
    }
}

static int32_t between(Random *random, int32_t low, int32_t high) {
    return (int32_t)random_between(random, low, high);
}

static bool one_in(Random *random, int32_t count) {
    return between(random, 1, count) == 1;
}

static int32_t random_element(Random *random, const FeatureMap *map) {
    int bits = map->element_bytes == 1 && !one_in(random, 16) ? 8 : 16; // the register is wider than a byte
    return between(random, 0, (1 << bits) - 1) - (map->is_signed ? 1 << (bits - 1) : 0);
}

static void random_type(Random *random, FeatureMap *map, int bytes) {
    map->element_bytes = (uint8_t)bytes;
    map->is_signed = !one_in(random, bytes == 1 ? 3 : 12);
    map->layout = one_in(random, 2) ? LAYOUT_NHWC : LAYOUT_NHCWB16;
    map->zero_point = bytes == 1 || (bytes == 2 && one_in(random, 4)) ? random_element(random, map) : 0;
}

static void random_addresses(Random *random, Rig *rig, FeatureMap *map, int region) {
    make_dense(map);
    Extent extent = map->extent;
    if (map->layout == LAYOUT_NHWC && one_in(random, 4)) { // transposed, with gaps
        map->stride_y = map->stride_x + between(random, 0, 2) * map->element_bytes;
        map->stride_x = map->stride_y * extent.height;
    }
    int64_t size = map->stride_y * extent.height + map->stride_x * extent.width;
    if (one_in(random, 6))
        map->stride_y = -map->stride_y;
    if (one_in(random, 3)) {
        map->width0 = between(random, 1, extent.width);
        map->height0 = between(random, 1, extent.height);
        map->height1 = map->width0 < extent.width ? between(random, 1, extent.height) : map->height0;
        for (int tile = 0; tile < 4; tile++)
            map->base[tile] = (tile ^ 1) * 2 * size;
    }
    allocate_map(rig, map, region);
    // All ones or alternate extremes now and then, since random sums never come near their bounds.
    static const uint64_t extremes[] = {~0ULL, 0x8000800080008000, 0x8080808080808080, 0x7FFFFFFF7FFFFFFF,
                                        0x8000000080000000};
    bool is_extreme = one_in(random, 4), is_small = map->element_bytes == 4 && one_in(random, 2);
    uint64_t extreme = extremes[between(random, 0, COUNT_OF(extremes) - 1)];
    Region *memory = &rig->memory.regions[region];
    for (size_t at = 0; at < memory->size; at += sizeof extreme) {
        uint64_t word = is_extreme ? extreme : random_next(random) & (is_small ? 0x1F0000001F : ~0ULL);
        memcpy(memory->data + at, &word, min64(sizeof word, (int64_t)(memory->size - at)));
    }
}

static Window random_window(Random *random, int32_t outputs, bool dilates) {
    Window window = {one_in(random, 3) ? 1 : between(random, 1, one_in(random, 8) ? 10 : 3),
                     one_in(random, 2) ? 1 : between(random, 1, 3), dilates && one_in(random, 4) ? 2 : 1, 0, 0};
    if (one_in(random, 2)) {
        window.pad_before = between(random, 0, (int32_t)min64(3, window_inputs(&window, outputs) - 1));
        window.pad_after = between(random, 0, (int32_t)min64(3, window_inputs(&window, outputs) - 1));
    }
    return window;
}

// Mostly one that takes values of `bits` to the OFM's range, so that the clamp does not hide mistakes.
static Scale random_scale(Random *random, int bits, int output_bits) {
    int width = one_in(random, 2) ? 31 : between(random, 0, 32);
    uint32_t multiplier = width ? (uint32_t)(random_next(random) >> (64 - width)) | 1U << (width - 1) : 0;
    if (width && one_in(random, 4))
        multiplier = 1U << (width - 1); // which makes ties
    int shift = one_in(random, 12) ? between(random, 0, 63) : width + bits - output_bits + between(random, -2, 2);
    return (Scale){multiplier, (uint8_t)clamp64(shift, 0, 63)};
}

static void random_output_stage(Random *random, Rig *rig) {
    Operation *operation = &rig->operation;
    Arithmetic *arithmetic = &operation->arithmetic;
    int bytes = operation->ofm.element_bytes;
    arithmetic->rounding = one_in(random, 10) ? ROUND_TRUNCATE : one_in(random, 2) ? ROUND_DOUBLE : ROUND_NATURAL;
    if (one_in(random, 4)) {
        arithmetic->function = bytes != 2 || one_in(random, 2) ? FUNCTION_TABLE
                               : one_in(random, 2)             ? FUNCTION_TANH
                                                               : FUNCTION_SIGMOID;
        arithmetic->clip = bytes == 4 ? CLIP_INT8 : CLIP_OFM;
        operation->table_index = (uint8_t)(bytes == 1   ? between(random, 0, 7)
                                           : bytes == 4 ? 4 * between(random, 0, 1)
                                                        : 0);
        for (int i = 0; i < TABLE_AREA_BYTES; i++)
            rig->memory.tables[i] = (uint8_t)random_next(random);
    }
    bool is_signed = clamp_is_signed(arithmetic->clip, operation->ofm.is_signed);
    arithmetic->min = one_in(random, 4) ? between(random, 0, 20) : is_signed ? INT16_MIN : 0;
    arithmetic->max = one_in(random, 4) ? between(random, 100, 300) : is_signed ? INT16_MAX : UINT16_MAX;
}

static void random_operands(Random *random, Rig *rig) {
    Operation *operation = &rig->operation;
    Arithmetic *arithmetic = &operation->arithmetic;
    Extent *extent = &operation->ifm2.extent;
    random_type(random, &operation->ifm2, operation->ifm.element_bytes);
    arithmetic->swap_operands = one_in(random, 2);
    arithmetic->uses_scalar = one_in(random, 5);
    arithmetic->scalar = arithmetic->uses_scalar ? random_element(random, &operation->ifm2) : 0;
    *extent = (Extent){one_in(random, 4) ? 1 : extent->height, one_in(random, 4) ? 1 : extent->width,
                       one_in(random, 4) ? 1 : extent->depth};
    random_addresses(random, rig, &operation->ifm2, RIG_IFM2);
    arithmetic->operand_scaling = between(random, SCALE_BOTH_16, SCALE_B_32);
    arithmetic->operand_rounding = between(random, ROUND_DOUBLE, ROUND_NATURAL);
    arithmetic->b_scale.multiplier = between(random, 0, UINT16_MAX);
    arithmetic->a_scale = arithmetic->operand_scaling == SCALE_BOTH_16
                              ? (Scale){between(random, 0, UINT16_MAX), 0}
                              : random_scale(random, 2, operation->ifm.element_bytes == 1 ? 20 : 15);
}

static void random_streams(Random *random, Rig *rig, int sum_bits) {
    Operation *operation = &rig->operation;
    WeightOrder order = weight_order_of(rig->npu, operation);
    int64_t count =
        has_weights(operation->kind) ? (int64_t)order.outputs * order.height * order.width * order.inputs : 0;
    int32_t largest = one_in(random, 2) ? 127 : 255, lowest = one_in(random, 4) ? largest - 5 : -largest;
    int16_t *weights = count ? NEW_ARRAY(&rig->arena, int16_t, count) : NULL;
    bool are_mostly_small = one_in(random, 3); // as pairs of bytes need
    for (int64_t i = 0; i < count; i++)
        weights[i] = (int16_t)(between(random, lowest, largest) / (are_mostly_small && !one_in(random, 500) ? 4 : 1));
    ChannelScale *scales = NEW_ARRAY(&rig->arena, ChannelScale, order.outputs);
    bool is_tame = !one_in(random, 4);
    for (int32_t c = 0; c < order.outputs; c++) {
        int64_t bias = 1LL << (is_tame ? sum_bits - 2 : between(random, 0, 38));
        scales[c] = (ChannelScale){random_between(random, -bias, bias),
                                   random_scale(random, sum_bits, 8 * operation->ofm.element_bytes)};
        if (is_tame && c > 0)
            scales[c].scale = (Scale){scales[0].scale.multiplier ^ (c & 1), scales[0].scale.shift};
    }
    rig_set_streams(rig, weights, reads_scale_records(operation) ? scales : NULL);
}

static OperationKind random_kind(Random *random) {
    return between(random, OPERATION_CONV, one_in(random, 2) ? OPERATION_AVERAGE_POOL : OPERATION_SHL);
}

Rig rig_random(Random *random) {
    OperationKind kind = random_kind(random);
    int32_t depth = kind == OPERATION_REDUCE_SUM ? 1
                    : one_in(random, 4)          ? 16 * between(random, 1, 4)
                                                 : between(random, 1, one_in(random, 2) ? 5 : 70);
    int input_bytes = has_trait(kind, TRAIT_BITWISE)            ? 4
                      : one_in(random, 2)                       ? 1
                      : has_weights(kind) || !one_in(random, 3) ? 2
                                                                : 4;
    int output_bytes = one_in(random, 2) ? input_bytes : 1 << between(random, 0, 2);
    int32_t side = kind == OPERATION_CONV && depth > 5 ? 4 : 10;
    Rig rig =
        rig_start(kind, (Extent){between(random, 1, side), between(random, 1, side), depth}, input_bytes, output_bytes);
    Operation *operation = &rig.operation;
    Arithmetic *arithmetic = &operation->arithmetic;
    rig.npu = &npu_configs[between(random, 0, NPUS_BEFORE_U85 - 1)];
    operation->u55.cores = (uint8_t)rig.npu->cores;
    operation->block.depth = 8 * between(random, 1, 4);
    operation->part_kernel_first = kind == OPERATION_CONV && one_in(random, 2);
    arithmetic->accumulator = one_in(random, 2) ? ACCUMULATOR_INT32 : ACCUMULATOR_INT40;
    arithmetic->global_scale = has_weights(kind) ? one_in(random, 16) : !one_in(random, 5);
    if (has_trait(kind, TRAIT_WEIGHTS | TRAIT_POOL) && !one_in(random, 5)) {
        arithmetic->y = random_window(random, operation->ofm.extent.height, has_weights(kind));
        arithmetic->x = random_window(random, operation->ofm.extent.width, has_weights(kind));
        arithmetic->upscale = one_in(random, 4) ? between(random, UPSCALE_NEAREST, UPSCALE_ZEROS) : UPSCALE_NONE;
    }
    int32_t taps = arithmetic->y.taps * arithmetic->x.taps;
    operation->ifm.extent.depth = between(random, 1, one_in(random, 8) ? 1200 / (taps * (depth / 8 + 1)) + 1 : 20);
    size_ifm(operation);
    random_type(random, &operation->ifm, input_bytes);
    random_type(random, &operation->ofm, output_bytes);
    random_addresses(random, &rig, &operation->ifm, RIG_IFM);
    random_addresses(random, &rig, &operation->ofm, RIG_OFM);
    random_output_stage(random, &rig);
    if (is_binary(kind))
        random_operands(random, &rig);
    int bits = 8 * input_bytes + (has_weights(kind)                                     ? 10
                                  : is_binary(kind) && !has_trait(kind, TRAIT_UNSCALED) ? 14
                                                                                        : 2);
    arithmetic->scale = one_in(random, 5) ? (Scale){1, 0} : random_scale(random, bits, 8 * output_bytes);
    if (!is_elementwise(kind))
        random_streams(random, &rig, bits);
    return rig;
}

static void random_operand_scales(Random *random, Arithmetic *arithmetic, int input_bytes) {
    int headroom = input_bytes == 1 ? 20 : 15;
    bool is_scaled = input_bytes < 4 && !one_in(random, 3);
    arithmetic->operand_scaling = SCALE_EACH;
    arithmetic->a_scale = is_scaled ? random_scale(random, 2, between(random, 1, headroom)) : (Scale){1, 0};
    arithmetic->b_scale = is_scaled ? random_scale(random, 2, between(random, 1, headroom)) : (Scale){1, 0};
    arithmetic->a_double_shift = (uint8_t)(one_in(random, 2) ? headroom : between(random, 0, 30));
    arithmetic->b_double_shift = (uint8_t)(one_in(random, 2) ? headroom : 0);
    arithmetic->operand_rounding = one_in(random, 3) ? ROUND_NATURAL : ROUND_DOUBLE;
    arithmetic->b_rounding = one_in(random, 3) ? ROUND_NATURAL : ROUND_DOUBLE;
    arithmetic->global_scale = true;
}

static ResizeRatio random_ratio(Random *random) {
    int32_t numerator = between(random, 1, one_in(random, 4) ? 2048 : 8);
    return (ResizeRatio){(int16_t)numerator, (int16_t)between(random, 1, 3 * numerator),
                         (int16_t)between(random, -numerator, numerator - 1)};
}

static void give_ifm2(Random *random, Rig *rig, Extent extent, int bytes) {
    FeatureMap *ifm2 = &rig->operation.ifm2;
    *ifm2 = (FeatureMap){.extent = extent};
    random_type(random, ifm2, bytes);
    random_addresses(random, rig, ifm2, RIG_IFM2);
}

static void renew_ifm(Random *random, Rig *rig) {
    size_ifm(&rig->operation);
    memset(rig->operation.ifm.base, 0, sizeof rig->operation.ifm.base);
    random_addresses(random, rig, &rig->operation.ifm, RIG_IFM);
}

// Turns a pool into another kind that can use the same IFM.
static void vary_pool(Random *random, Rig *rig) {
    static const OperationKind kinds[] = {OPERATION_AVERAGE_POOL, OPERATION_SUM_POOL,        OPERATION_MIN_POOL,
                                          OPERATION_MAX_POOL,     OPERATION_RESIZE_BILINEAR, OPERATION_RESIZE_NEAREST,
                                          OPERATION_MATMUL,       OPERATION_MATMUL,          OPERATION_NULL_POOL,
                                          OPERATION_MIN_POOL,     OPERATION_ARGMAX_X,        OPERATION_ARGMAX_Y};
    Operation *operation = &rig->operation;
    Arithmetic *arithmetic = &operation->arithmetic;
    operation->kind = kinds[between(random, 0, COUNT_OF(kinds) - 1)];
    arithmetic->global_scale = arithmetic->always_divides = true;
    if (is_resize(operation->kind)) {
        arithmetic->resize_y = random_ratio(random);
        arithmetic->resize_x = random_ratio(random);
        arithmetic->scale = (Scale){1, (uint8_t)between(random, 14, 26)};
    } else if ((operation->kind == OPERATION_ARGMAX_X || operation->kind == OPERATION_ARGMAX_Y) && !one_in(random, 4)) {
        arithmetic->y = arithmetic->x = ONE_TAP;
        (operation->kind == OPERATION_ARGMAX_X ? &arithmetic->x : &arithmetic->y)->taps = between(random, 1, 40);
        arithmetic->upscale = UPSCALE_NONE;
        renew_ifm(random, rig);
    } else if (operation->kind == OPERATION_MATMUL && operation->ifm.element_bytes < 4) {
        arithmetic->y = arithmetic->x = ONE_TAP;
        arithmetic->upscale = UPSCALE_NONE;
        operation->ifm.extent.depth = between(random, 1, 150);
        renew_ifm(random, rig);
        give_ifm2(random, rig, (Extent){1, operation->ofm.extent.depth, operation->ifm.extent.depth},
                  operation->ifm.element_bytes);
    } else if (operation->kind == OPERATION_MATMUL || operation->kind == OPERATION_NULL_POOL) {
        operation->kind = OPERATION_NULL_POOL;
        operation->ifm.is_absent = true;
    }
}

void rig_rearrange(Random *random, Rig *rig) {
    FeatureMap *ofm = &rig->operation.ofm;
    ofm->arrangement = (uint8_t)between(random, STORE_WHC, STORE_REVERSED_C);
    FeatureMap stored = stored_map(ofm);
    memset(stored.base, 0, sizeof stored.base);
    random_addresses(random, rig, &stored, RIG_OFM);
    stored.extent = ofm->extent;
    stored.arrangement = ofm->arrangement;
    *ofm = stored;
}

Rig rig_random_u85(Random *random) {
    Rig rig = rig_random(random);
    Operation *operation = &rig.operation;
    Arithmetic *arithmetic = &operation->arithmetic;
    arithmetic->rounding = between(random, ROUND_DOUBLE, ROUND_FLOOR);
    arithmetic->skips_clamp = one_in(random, 3);
    if (arithmetic->function == FUNCTION_TANH || arithmetic->function == FUNCTION_SIGMOID) {
        arithmetic->function = arithmetic->function == FUNCTION_TANH ? FUNCTION_TANH_TABLE : FUNCTION_SIGMOID_TABLE;
        arithmetic->clip = CLIP_INT16;
    }
    if (is_elementwise(operation->kind))
        random_operand_scales(random, arithmetic, operation->ifm.element_bytes);
    if (is_binary(operation->kind) && one_in(random, 2))
        operation->kind = between(random, OPERATION_LSR, OPERATION_AND_NOT);
    if (!is_binary(operation->kind))
        arithmetic->swap_operands = arithmetic->uses_scalar = false;
    if (has_trait(operation->kind, TRAIT_POOL))
        vary_pool(random, &rig);
    if (uses_accumulators(operation->kind) && operation->kind != OPERATION_MATMUL &&
        (operation->ifm.is_absent || one_in(random, 3))) {
        arithmetic->start = START_FROM_IFM2;
        give_ifm2(random, &rig, operation->ofm.extent, 4);
    }
    if (one_in(random, 4))
        rig_rearrange(random, &rig);
    return rig;
}
