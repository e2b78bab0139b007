#include "common/base/integers.h"
#include "common/base/random.h"
#include "common/isa/weight_codec.h"
#include "common/isa/weights/stream.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

static int16_t *decode(Arena *arena, Bytes stream, int64_t count, Error *error) {
    int16_t *weights = NEW_ARRAY(arena, int16_t, count + STREAM_DECODE_SLACK);
    return stream_decode(stream, weights, count, error) ? weights : NULL;
}

// Returns the stream's size.
static size_t round_trip(const int16_t *weights, int64_t count) {
    Arena arena = {0};
    Error error;
    Bytes stream = stream_encode(&arena, weights, count);
    cr_assert_eq(stream.size % 16, 0);
    int16_t *decoded = decode(&arena, stream, count, &error);
    cr_assert(decoded, "%s", error.message);
    cr_assert(memcmp(decoded, weights, count * sizeof *weights) == 0);
    arena_free(&arena);
    return stream.size;
}

static int16_t bell(Random *random, double spread) {
    double sum = random_unit(random) + random_unit(random) + random_unit(random) - 1.5;
    return (int16_t)clamp64(lround(2 * spread * sum), -255, 255);
}

// Two streams that Arm's encoder made.
static const uint8_t dense_stream[16] = {0x3e, 0x00, 0x64, 0x50, 0x04, 0x6b, 0x34, 0xd2,
                                         0x08, 0x8a, 0xfc, 0xff, 0xff, 0xff, 0xff, 0xff};
static const uint8_t sparse_stream[16] = {0x0b, 0x00, 0xdc, 0x12, 0xe4, 0xd5, 0x60, 0x38,
                                          0x01, 0x00, 0xce, 0x01, 0xe8, 0xff, 0xff, 0xff};

Test(weights, decodes_known_streams) {
    Arena arena = {0};
    Error error;
    const int16_t dense[] = {3, 0, -1, 2, 0, 0, -5, 1}, sparse[48] = {[9] = 7, [30] = -2, [34] = 7};
    cr_assert_arr_eq(decode(&arena, (Bytes){dense_stream, 16}, 8, &error), dense, sizeof dense);
    cr_assert_arr_eq(decode(&arena, (Bytes){sparse_stream, 16}, 48, &error), sparse, sizeof sparse);
    arena_free(&arena);
}

static void expect_refusal(const uint8_t *bytes, size_t size, int64_t count, const char *part) {
    Arena arena = {0};
    Error error;
    cr_assert_null(decode(&arena, (Bytes){bytes, size}, count, &error));
    cr_assert_eq(error.kind, ERROR_CHECK);
    assert_contains(error.message, part);
    arena_free(&arena);
}

Test(weights, names_what_is_wrong_with_a_stream) {
    expect_refusal(dense_stream, 16, 9, "holds 8 of the 9 weights");
    expect_refusal(dense_stream, 16, 7, "more than the 7 weights");
    expect_refusal(sparse_stream, 16, 47, "more than the 47 weights");
    expect_refusal(dense_stream, 9, 8, "ends in the middle of a slice");
    expect_refusal((uint8_t[16]){0x04}, 16, 8, "reserved ZDIV 4");
    expect_refusal((uint8_t[16]){0x06, 0x00, 0x18}, 16, 8, "reserved WDIV 6");
    expect_refusal((uint8_t[16]){0x06}, 16, 8, "lacks the new palette");
    // One weight with five remainder bits, whose quotient takes a whole chunk.
    expect_refusal((uint8_t[16]){0x06, 0x00, 0x54, 0x00, 0xF0, 0xFF, 0xFF, 0x0F}, 16, 1, "index is above 511");
}

// Stretches of different kinds, so that slices, palettes and zero runs all change within a stream.
static void fill_with_stretches(Random *random, int16_t *weights, int64_t count) {
    for (int64_t at = 0; at < count;) {
        int64_t end = min64(count, at + random_between(random, 1, 2 << random_between(random, 0, 12)));
        int kind = (int)random_between(random, 0, 4), clusters = (int)random_between(random, 1, 40);
        double spread = exp2(7 * random_unit(random)) / 2, kept = kind == 1 ? pow(random_unit(random), 3) : 1;
        for (; at < end; at++) {
            weights[at] = kind == 0 || random_unit(random) > kept ? 0 : bell(random, spread);
            if (kind == 2)
                weights[at] = (int16_t)(random_between(random, 1, clusters) * 97 * clusters % 511 - 255);
            if (kind == 3 && random_between(random, 0, 50) == 0)
                weights[at] = (int16_t)random_between(random, -255, 255);
        }
    }
}

Test(weights, any_weights_come_back) {
    static int16_t weights[1 << 14];
    for (int seed = 0; seed < 1500; seed++) {
        Random random = {seed};
        int64_t count = random_between(&random, 1, 1 << random_between(&random, 1, 14));
        fill_with_stretches(&random, weights, count);
        round_trip(weights, count);
    }
}

Test(weights, a_damaged_stream_is_refused_or_read_safely) {
    enum { COUNT = 600 };
    int16_t weights[COUNT];
    int refused = 0;
    for (int seed = 0; seed < 2000; seed++) {
        Arena arena = {0};
        Random random = {seed};
        Error error;
        fill_with_stretches(&random, weights, COUNT);
        Bytes stream = stream_encode(&arena, weights, COUNT);
        for (int flips = 1 + seed % 8; flips > 0; flips--)
            ((uint8_t *)stream.data)[random_next(&random) % stream.size] ^= 1 << random_between(&random, 0, 7);
        refused += !decode(&arena, stream, COUNT, &error);
        arena_free(&arena);
    }
    cr_assert_gt(refused, 1000);
}

Test(weights, long_streams_come_near_their_entropy) {
    enum { COUNT = 300000 };
    static int16_t weights[COUNT];
    Random random = {1};
    cr_assert_leq(round_trip(weights, COUNT), COUNT / 64 + 64); // zeros, eight to a bit
    for (int i = 0; i < COUNT; i++)
        weights[i] = (int16_t)(random_between(&random, 0, 15) * 31 - 240);
    cr_assert_leq(round_trip(weights, COUNT), COUNT / 2 + 128);
    for (int i = 0; i < COUNT; i++)
        weights[i] = bell(&random, 20); // an entropy of 6.36 bits
    cr_assert_leq(round_trip(weights, COUNT), COUNT * 6.6 / 8);
    for (int i = 0; i < COUNT; i++)
        weights[i] = random_between(&random, 0, 9) ? 0 : weights[i]; // and of 1.09
    cr_assert_leq(round_trip(weights, COUNT), COUNT * 1.15 / 8);
}

// The stream of weights that count from 1.
static int16_t *stream_order(Arena *arena, const WeightOrder *order, int core) {
    int16_t *weights = NEW_ARRAY(arena, int16_t, 255);
    for (int i = 0; i < 255; i++)
        weights[i] = (int16_t)(i + 1);
    Error error;
    return decode(arena, weights_encode(arena, order, weights, 0, core), weight_order_length(order, core), &error);
}

Test(weights, each_traversal_has_its_order) {
    Arena arena = {0};
    WeightOrder order = {.outputs = 3,
                         .height = 1,
                         .width = 2,
                         .inputs = 9,
                         .block_depth = 8,
                         .micro_block_depth = 4,
                         .streams = 1,
                         .sub_kernel_height = 8,
                         .sub_kernel_width = 8,
                         .input_bytes = 1};
    int16_t *stream = stream_order(&arena, &order, 0); // taps, then groups of inputs, then outputs
    cr_assert_eq(weight_order_length(&order, 0), 2 * 32 * 4);
    cr_assert(stream[7] == 8 && stream[8] == 19 && stream[24] == 0 && stream[32] == 9 && stream[128] == 10);

    order.traversal = TRAVERSE_PART_KERNEL_FIRST; // groups of inputs, then four taps, then outputs
    stream = stream_order(&arena, &order, 0);
    cr_assert_eq(weight_order_length(&order, 0), 2 * 4 * 32);
    cr_assert(stream[8] == 19 && stream[32] == 10 && stream[64] == 0 && stream[128] == 9);

    order.traversal = TRAVERSE_DEPTHWISE;
    order.inputs = 1;
    order.streams = 2;
    cr_assert_arr_eq(stream_order(&arena, &order, 0), ((int16_t[16]){1, 5, 0, 0, 2, 6}), 32);
    cr_assert_arr_eq(stream_order(&arena, &order, 1), ((int16_t[16]){3, 0, 0, 0, 4}), 32);
    order.outputs = 1;
    cr_assert_eq(weights_encode(&arena, &order, stream, 0, 1).size, 0);
    arena_free(&arena);
}

Test(weights, any_range_of_channels_comes_back_and_is_estimated) {
    double total_error = 0;
    enum { CASES = 150 };
    for (int seed = 0; seed < CASES; seed++) {
        Arena arena = {0};
        Random random = {seed};
        const NpuConfig *npu = &npu_configs[seed % NPUS_BEFORE_U85];
        Operation operation = {.kind = seed % 5 ? OPERATION_CONV : OPERATION_DEPTHWISE,
                               .u55.cores = (uint8_t)npu->cores,
                               .part_kernel_first = random_between(&random, 0, 1)};
        operation.ifm.element_bytes = (uint8_t)random_between(&random, 1, 2);
        operation.ifm.extent.depth = (int32_t)random_between(&random, 1, 40);
        operation.ofm.extent.depth = (int32_t)random_between(&random, 2, 40);
        operation.block.depth = 8 * (int32_t)random_between(&random, 1, 3);
        operation.arithmetic.y = (Window){.taps = (int32_t)random_between(&random, 1, 5), .dilation = 1 + seed % 2};
        operation.arithmetic.x = (Window){.taps = (int32_t)random_between(&random, 1, 9), .dilation = 1};
        WeightOrder order = weight_order_of(npu, &operation);
        int32_t first = seed % 3, each = order.height * order.width * order.inputs, count = order.outputs * each;
        int16_t *weights = NEW_ARRAY(&arena, int16_t, count + first * each),
                *decoded = NEW_ARRAY(&arena, int16_t, count);
        for (int32_t i = 0; i < count; i++)
            weights[first * each + i] = bell(&random, 30);
        WeightStatistics statistics = weights_measure(weights + first * each, count);
        for (int core = 0; core < order.streams; core++) {
            Error error;
            Bytes stream = weights_encode(&arena, &order, weights, first, core);
            cr_assert(weights_decode(&order, stream, core, decoded, &error), "%s", error.message);
            total_error += fabs((double)weights_estimate_bytes(&statistics, &order, core) / (double)stream.size - 1);
        }
        cr_assert_arr_eq(decoded, weights + first * each, count * sizeof *decoded);
        arena_free(&arena);
    }
    cr_assert_lt(total_error / CASES, 0.08);
}

Test(weights, scale_records_are_shared_between_cores) {
    Arena arena = {0};
    ChannelScale scales[] = {{-2, {0x80000001, 63}}, {1, {2, 3}}, {(1LL << 39) - 1, {5, 6}}};
    Bytes stream;
    Error error;
    const ScaleFormat format = {GENERATION_U55, .channels = 3, .streams = 2};
    cr_assert(scales_encode(&arena, &format, scales, 0, &stream, &error));
    cr_assert_eq(stream.size, 32);
    cr_assert_arr_eq(stream.data, ((uint8_t[]){0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 1, 0, 0, 0x80, 63}), SCALE_RECORD_BYTES);
    cr_assert_eq(scale_record_read(&format, stream.data).bias, -2);
    cr_assert_eq(scale_record_read(&format, stream.data + SCALE_RECORD_BYTES).bias, scales[2].bias);
    scales[2].bias++;
    cr_assert_not(scales_encode(&arena, &format, scales, 0, &stream, &error));
    assert_contains(error.message, "does not fit 40 bits");
    scales[1].scale.shift = 64;
    cr_assert_not(scales_encode(&arena, &format, scales, 1, &stream, &error));
    assert_contains(error.message, "a shift of 64");
    arena_free(&arena);
}
