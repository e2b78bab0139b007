#include "common/base/random.h"
#include "common/isa/generation.h"
#include "common/isa/u85/buffers.h"
#include "common/isa/u85/fast_weights.h"
#include "common/isa/weights/stream.h"

#include <criterion/criterion.h>

static Operation convolution(const NpuConfig *npu, int32_t outputs, int32_t taps, int32_t inputs) {
    Window window = {taps, 1, .dilation = 1};
    Operation operation = {OPERATION_CONV, .ifm = {{64, 64, inputs}, .element_bytes = 1},
                           .ofm = {.extent = {8, 8, outputs}}, .arithmetic = {.y = window, .x = window},
                           .block = {2, 2, 64}};
    prepare_operation(npu, &operation);
    return operation;
}

Test(u85_weights, the_fast_format_reads_a_palette_of_signs_and_magnitudes) {
    const uint8_t stream[64] = {2, [14] = 0x55, 0x38, 0x31, 0x02, [32] = 0x50, 0x04};
    const int16_t expected[] = {-42, -42, 78, 78, -42, 78, -42, -42};
    int16_t weights[8];
    Error error;
    cr_assert(fast_decode((Bytes){stream, sizeof stream}, weights, 8, &error));
    cr_assert_arr_eq(weights, expected, sizeof expected);
    cr_assert_not(fast_decode((Bytes){stream, 33}, weights, 8, &error));
}

Test(u85_weights, taps_snake_within_each_phase_of_the_stride) {
    const NpuConfig *npu = npu_config_named("ethos-u85-256");
    const int16_t taps[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    const int16_t expected[][9] = {{0, 1, 2, 5, 4, 3, 6, 7, 8}, {0, 2, 8, 6, 1, 7, 3, 5, 4}};
    Arena arena = {0};
    for (int stride = 1; stride <= 2; stride++) {
        Operation operation = convolution(npu, 1, 3, 1);
        operation.part_kernel_first = true;
        operation.arithmetic.y.stride = operation.arithmetic.x.stride = stride;
        WeightOrder order = weight_order_of(npu, &operation);
        enum { SLOT = 8 * 16, LENGTH = 10 * SLOT };
        int16_t ordered[LENGTH + STREAM_DECODE_SLACK] = {0};
        Error error;
        cr_assert(stream_decode(weights_encode(&arena, &order, taps, 0, 0), ordered, LENGTH, &error));
        for (int slot = 0; slot < 9; slot++)
            cr_assert_eq(ordered[slot * SLOT], expected[stride - 1][slot]);
    }
    arena_free(&arena);
}

static Operation random_operation(const NpuConfig *npu, Random *random) {
    Operation operation = convolution(npu, (int32_t)random_between(random, 1, 140), 1, 1);
    operation.kind = random_between(random, 0, 3) ? OPERATION_CONV : OPERATION_DEPTHWISE;
    operation.ifm.element_bytes = (uint8_t)random_between(random, 1, 2);
    operation.arithmetic.y.taps = (int32_t)random_between(random, 1, 9);
    operation.arithmetic.x =
        (Window){(int32_t)random_between(random, 1, 5), (int32_t)random_between(random, 1, 3), .dilation = 2};
    operation.ifm.extent.depth = (int32_t)random_between(random, 1, 1 + 400 / operation.arithmetic.y.taps / 2);
    Extent shapes[MAX_MICRO_BLOCKS];
    Traversal traversal = {0};
    if (operation.kind == OPERATION_CONV)
        traversal = (Traversal){.part_kernel_first = random_between(random, 0, 1),
                                .encoding = (uint8_t)random_between(random, 0, WEIGHTS_FAST | WEIGHTS_SPARSE)};
    operation.part_kernel_first = traversal.part_kernel_first;
    traversal.micro_block = shapes[random_between(random, 0, u85_buffers.micro_blocks(npu, &operation, shapes) - 1)];
    set_traversal(&operation, &traversal);
    return operation;
}

Test(u85_weights, every_order_and_format_decodes_to_what_was_encoded) {
    static const char *const names[] = {"ethos-u85-128", "ethos-u85-256", "ethos-u85-512", "ethos-u85-1024",
                                        "ethos-u85-2048"};
    static const int16_t ranges[][2] = {{-1, 2}, {-7, 8}, {-127, 127}, {-255, 0}, {-3, 252}};
    Random random = {0};
    for (int round = 0; round < 60; round++) {
        Arena arena = {0};
        const NpuConfig *npu = npu_config_named(names[round % COUNT_OF(names)]);
        Operation operation = random_operation(npu, &random);
        WeightOrder order = weight_order_of(npu, &operation);
        size_t count = (size_t)order.outputs * order.height * order.width * order.inputs;
        int16_t *weights = NEW_ARRAY(&arena, int16_t, count), *decoded = NEW_ARRAY(&arena, int16_t, count);
        const int16_t *range = ranges[random_between(&random, 0, COUNT_OF(ranges) - 1)];
        for (size_t i = 0; i < count; i++)
            weights[i] = (int16_t)random_between(&random, range[0], range[1]);
        Error error;
        for (int stream = 0; stream < order.streams; stream++)
            cr_assert(
                weights_decode(&order, weights_encode(&arena, &order, weights, 0, stream), stream, decoded, &error),
                "round %d: %s", round, error.message);
        cr_assert_arr_eq(decoded, weights, count * sizeof *weights, "round %d", round);
        arena_free(&arena);
    }
}

Test(u85_weights, a_record_for_wide_accumulators_has_a_short_multiplier) {
    Operation operation = convolution(npu_config_named("ethos-u85-2048"), 1, 1, 1);
    operation.arithmetic.accumulator = ACCUMULATOR_INT48;
    ScaleFormat format = scale_format_of(&operation);
    Arena arena = {0};
    Bytes bytes;
    Error error;
    cr_assert(scales_encode(&arena, &format, &(ChannelScale){-2, {0x1234, 20}}, 0, &bytes, &error));
    cr_assert_arr_eq(bytes.data, ((uint8_t[]){0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x34, 0x12, 20, 0}), 10);
    cr_assert_eq(bytes.size, 64 * SCALE_RECORD_BYTES);
    cr_assert_not(scales_encode(&arena, &format, &(ChannelScale){0, {0x8000, 20}}, 0, &bytes, &error));
    arena_free(&arena);
}

Test(u85_weights, one_block_may_fill_the_accumulators) {
    const NpuConfig *npu = npu_config_named("ethos-u85-256");
    Operation operation = convolution(npu, 64, 3, 64);
    operation.block = (Extent){8, 8, 64};
    BufferNeeds needs = u85_buffer_needs(npu, &operation);
    cr_assert(needs.input == 10 * 10 * 64 && needs.accumulators == npu->accumulator_bytes);
    cr_assert(assign_buffers(npu, &operation));
    operation.block.width = 10;
    cr_assert_not(assign_buffers(npu, &operation));
}
