// Values worked out from the hardware's rules, on the plain loop and on this host's best kernels.
#include "sim/datapath/kernels/arithmetic.h"
#include "tests/sim/datapath/rig.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <math.h>

#define VALUES(...) ((const int32_t[]){__VA_ARGS__})

static bool run_on(Datapath *datapath, Rig *rig, Error *error) {
    bool overflowed = false;
    return datapath_run(datapath, &rig->operation, &rig->memory, &overflowed, error);
}

static void run(Rig *rig, KernelChoice choice) {
    Datapath *datapath = datapath_create(rig->npu, choice);
    Error error;
    cr_assert(run_on(datapath, rig, &error), "%s", error.message);
    datapath_destroy(datapath);
}

// Frees the rig.
static void expect_outputs(Rig *rig, const int32_t *expected) {
    Extent extent = rig->operation.ofm.extent;
    for (KernelChoice choice = KERNELS_BEST; choice <= KERNELS_PLAIN; choice++) {
        memset(rig->memory.regions[RIG_OFM].data, 0x55, rig->memory.regions[RIG_OFM].size);
        run(rig, choice);
        for (int i = 0; i < extent.height * extent.width * extent.depth; i++)
            // NOLINTNEXTLINE(clang-analyzer-core.*): it cannot tell that `expected` has as many values as the OFM
            cr_assert_eq(rig_output(rig, i), expected[i], "%s gives %d and not %d at %d", kernels_name(choice),
                         rig_output(rig, i), expected[i], i);
    }
    arena_free(&rig->arena);
}

static void expect_refusal(Rig *rig, const char *part) {
    Datapath *datapath = datapath_create(rig->npu, KERNELS_BEST);
    Error error;
    cr_assert_not(run_on(datapath, rig, &error));
    cr_assert_eq(error.kind, ERROR_CHECK);
    assert_contains(error.message, part);
    datapath_destroy(datapath);
    arena_free(&rig->arena);
}

// One row of three pixels with two channels, under a padded 1x3 window.
static Rig small_convolution(int16_t last_weight) {
    Rig rig = rig_start(OPERATION_CONV, (Extent){1, 3, 1}, 1, 1);
    rig.operation.ifm.extent.depth = 2;
    rig.operation.ifm.zero_point = 1;
    rig.operation.ofm.zero_point = -10;
    rig.operation.arithmetic.x = (Window){3, 1, 1, 1, 1};
    rig_lay_out(&rig);
    rig_write(&rig, &rig.operation.ifm, VALUES(2, 3, 4, 5, 6, 7));
    rig_set_streams(&rig, (int16_t[]){1, 2, 3, 4, 5, last_weight}, &(ChannelScale){4, {1 << 30, 31}});
    return rig;
}

Test(datapath, rounds_in_three_ways) {
    cr_assert_eq(scale_value(-3, 1, 1, ROUND_NATURAL), -1);
    cr_assert_eq(scale_value(-7, 1, 2, ROUND_TRUNCATE), -1);
    cr_assert_eq(scale_value(7, 1, 2, ROUND_TRUNCATE), 1);
    cr_assert_eq(scale_value(-6, 1 << 30, 32, ROUND_DOUBLE), -2);
    cr_assert_eq(scale_value(5, 1 << 30, 32, ROUND_DOUBLE), 2); // 2.5 goes to 3, and 1.5 to 2
    cr_assert_eq(scale_value(5, 1 << 30, 32, ROUND_NATURAL), 1);
    cr_assert_eq(scale_value(1LL << 39, UINT32_MAX, 63, ROUND_NATURAL), 256);
}

Test(datapath, convolves_with_zero_points_and_padding) {
    Rig rig = small_convolution(6);
    expect_outputs(&rig, VALUES(17, 38, 17)); // from sums of 50, 91 and 50
}

Test(datapath, inserts_zeros_or_repeats_when_upscaling) {
    for (int zeros = 0; zeros < 2; zeros++) {
        Rig rig = rig_start(OPERATION_DEPTHWISE, (Extent){1, 3, 1}, 1, 2);
        rig.operation.arithmetic.x.taps = 2;
        rig.operation.arithmetic.upscale = zeros ? UPSCALE_ZEROS : UPSCALE_NEAREST;
        rig.operation.ifm.zero_point = 3;
        rig_lay_out(&rig);
        rig_write(&rig, &rig.operation.ifm, VALUES(4, 7));
        rig_set_streams(&rig, (int16_t[]){7, 5}, NULL);
        expect_outputs(&rig, zeros ? VALUES(7, 20, 28) : VALUES(12, 27, 48));
    }
}

Test(datapath, pools_skip_padding) {
    for (OperationKind kind = OPERATION_MAX_POOL; kind <= OPERATION_AVERAGE_POOL; kind++) {
        Rig rig = rig_start(kind, (Extent){1, 3, 1}, 1, 1);
        rig.operation.arithmetic.x = (Window){3, 1, 1, 1, 1};
        rig_lay_out(&rig);
        rig_write(&rig, &rig.operation.ifm, VALUES(-4, -1, 6));
        expect_outputs(&rig, kind == OPERATION_MAX_POOL ? VALUES(-1, 6, 6) : VALUES(-3, 0, 3));
    }
}

Test(datapath, scales_operands_after_swapping_them) {
    Rig rig = rig_start(OPERATION_SUB, (Extent){1, 1, 2}, 1, 1);
    Arithmetic *arithmetic = &rig.operation.arithmetic;
    arithmetic->swap_operands = arithmetic->uses_scalar = true;
    arithmetic->scalar = 44;
    rig.operation.ifm2.zero_point = 4;
    arithmetic->operand_scaling = SCALE_A_32;
    arithmetic->a_scale = (Scale){1 << 30, 13}; // a quarter of B's 2^19
    arithmetic->scale = (Scale){1, 19};
    rig_write(&rig, &rig.operation.ifm, VALUES(3, -125));
    expect_outputs(&rig, VALUES(7, 127));
}

Test(datapath, follows_the_rules_for_32_bits) {
    const struct {
        OperationKind kind;
        int32_t expected[4];
    } cases[] = {
        {OPERATION_MUL, {0, -5, INT32_MAX, 18}}, {OPERATION_ADD, {31, -4, INT32_MAX, 9}},
        {OPERATION_CLZ, {32, 0, 1, 29}},         {OPERATION_SHR, {0, -2, 1 << 29, 1}},
        {OPERATION_SHL, {0, -10, -4, 48}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Rig rig = rig_start(cases[i].kind, (Extent){1, 1, 4}, 4, 4);
        rig.operation.arithmetic.scale.multiplier = 1000; // all three are ignored
        rig.operation.ofm.zero_point = rig.operation.arithmetic.max = 5;
        rig_write(&rig, &rig.operation.ifm, VALUES(0, -5, INT32_MAX, 6));
        rig_write(&rig, &rig.operation.ifm2, VALUES(31, 1, 2, 3));
        expect_outputs(&rig, cases[i].expected);
    }
}

static Operation transfer(Span source, Span destination) {
    return (Operation){.kind = OPERATION_DMA, .dma = {.source = source, .destination = destination, .dimensions = 1}};
}

Test(datapath, interpolates_in_a_table_that_a_dma_loaded) {
    Rig rig = rig_start(OPERATION_AVERAGE_POOL, (Extent){1, 1, 3}, 2, 2);
    int16_t entries[512][2] = {[0] = {-7, 0}, [256] = {100, -64}, [511] = {0, 1280}};
    rig.memory.regions[RIG_STREAMS] = (Region){(uint8_t *)entries, sizeof entries, true};
    Operation lookup = rig.operation;
    rig.operation = transfer((Span){RIG_STREAMS, 0, 2048}, (Span){REGION_INTERNAL, 22 * BANK_BYTES, 2048});
    run(&rig, KERNELS_BEST);
    rig.operation = lookup;
    rig.operation.arithmetic.function = FUNCTION_TABLE;
    rig_write(&rig, &rig.operation.ifm, VALUES(INT16_MIN, 64, INT16_MAX));
    expect_outputs(&rig, VALUES(-7, 68, 1270));
}

Test(datapath, built_in_functions_follow_the_real_ones) {
    uint16_t curve[CURVE_POINTS];
    fill_sigmoid_curve(curve);
    OutputStage stage = {.element_bytes = 2, .low = INT16_MIN, .high = INT16_MAX, .curve = curve};
    for (int32_t result = -200000; result <= 200000; result += 97) {
        stage.kind = OUTPUT_TANH;
        cr_assert_leq(fabs(output_value(&stage, result) - 32768 * tanh(result / 12288.0)), 2.5);
        stage.kind = OUTPUT_SIGMOID;
        cr_assert_leq(fabs(output_value(&stage, result) - 32768 / (1 + exp(-result / 12288.0))), 1.5);
    }
}

Test(datapath, copies_rows_and_planes) {
    uint8_t from[] = "abcdefghijklmnop", to[] = "................";
    Rig rig = {.npu = npu_config_named("ethos-u65-256"), .memory.regions = {{from, 16, true}, {to, 16, false}}};
    rig.operation = transfer((Span){0, 1, 2}, (Span){1, 0, 2});
    Transfer *dma = &rig.operation.dma;
    *dma = (Transfer){dma->source,     dma->destination,         .dimensions = 3,
                      .sizes = {2, 2}, .source_strides = {2, 4}, .destination_strides = {3, 8}};
    run(&rig, KERNELS_BEST);
    cr_assert_str_eq((char *)to, "bc.de...fg.hi...");
    *dma =
        (Transfer){dma->source, dma->destination, 3, {2, 2}, .source_strides = {3, 8}, .destination_strides = {2, 4}};
    run(&rig, KERNELS_BEST);
    cr_assert_str_eq((char *)to, "bcefjkmnfg.hi...");
    dma->source_strides[1] = 12;
    expect_refusal(&rig, "the copy's source covers bytes 1 to 17 of region 0, which has only 16");
}

Test(datapath, sees_streams_change_under_its_cache) {
    Rig rig = small_convolution(6), other = small_convolution(-6);
    Region *streams = &rig.memory.regions[RIG_STREAMS];
    cr_assert_eq(streams->size, other.memory.regions[RIG_STREAMS].size);
    Datapath *datapath = datapath_create(rig.npu, KERNELS_BEST);
    Error error;
    cr_assert(run_on(datapath, &rig, &error) && run_on(datapath, &rig, &error));
    cr_assert_eq(rig_output(&rig, 0), 17);
    memcpy(streams->data, other.memory.regions[RIG_STREAMS].data, streams->size);
    cr_assert(run_on(datapath, &rig, &error));
    cr_assert_eq(rig_output(&rig, 0), -7);
    streams->data[rig.operation.scales[0].offset] += 20; // the bias
    cr_assert(run_on(datapath, &rig, &error));
    cr_assert_eq(rig_output(&rig, 0), 3);
    datapath_destroy(datapath);
    arena_free(&rig.arena);
    arena_free(&other.arena);
}

static int32_t run_kept(Datapath *datapath, Rig *rig, KeptPlan *kept) {
    bool overflowed = false;
    Error error;
    cr_assert(datapath_run_kept(datapath, &rig->operation, kept, &rig->memory, &overflowed, &error));
    return rig_output(rig, 0);
}

Test(datapath, sees_writable_streams_change_under_a_kept_plan) {
    Rig rig = small_convolution(6), other = small_convolution(-6);
    Region *streams = &rig.memory.regions[RIG_STREAMS];
    streams->read_only = false;
    const uint8_t *original = arena_copy(&rig.arena, streams->data, streams->size);
    Datapath *datapath = datapath_create(rig.npu, KERNELS_BEST);
    KeptPlan kept = {0};
    for (int run = 0; run < 3; run++)
        cr_assert_eq(run_kept(datapath, &rig, &kept), 17);
    memcpy(streams->data, other.memory.regions[RIG_STREAMS].data, streams->size);
    cr_assert_eq(run_kept(datapath, &rig, &kept), -7);
    memcpy(streams->data, original, streams->size);
    cr_assert_eq(run_kept(datapath, &rig, &kept), 17);
    streams->data[rig.operation.scales[0].offset] += 20; // the bias
    cr_assert_eq(run_kept(datapath, &rig, &kept), 27);
    datapath_destroy(datapath);
    arena_free(&rig.arena);
    arena_free(&other.arena);
}

// The pool's patch is larger than the convolution's, so the memory that the plan points into is freed.
Test(datapath, drops_a_kept_plan_when_its_scratch_memory_moves) {
    Rig rig = small_convolution(6), pool = rig_start(OPERATION_MAX_POOL, (Extent){20, 20, 16}, 1, 1);
    pool.operation.arithmetic.x.taps = 2;
    rig_lay_out(&pool);
    Datapath *datapath = datapath_create(rig.npu, KERNELS_BEST);
    KeptPlan kept = {0};
    Error error;
    for (int run = 0; run < 3; run++)
        cr_assert_eq(run_kept(datapath, &rig, &kept), 17);
    uint32_t epoch = kept.epoch;
    cr_assert(run_on(datapath, &pool, &error));
    cr_assert_eq(run_kept(datapath, &rig, &kept), 17);
    cr_assert_neq(kept.epoch, epoch);
    datapath_destroy(datapath);
    arena_free(&rig.arena);
    arena_free(&pool.arena);
}

Test(datapath, keeps_many_operations_apart_in_its_cache) {
    Datapath *datapath = datapath_create(npu_config_named("ethos-u55-128"), KERNELS_BEST);
    for (int i = 0; i < 2 * 400; i++) {
        int16_t weight = (int16_t)(i % 400 - 200);
        Rig rig = small_convolution(weight);
        Error error;
        cr_assert(run_on(datapath, &rig, &error));
        cr_assert_eq(rig_output(&rig, 0), clamp64(5 + 2 * weight, INT8_MIN, INT8_MAX));
        arena_free(&rig.arena);
    }
    datapath_destroy(datapath);
}

Test(datapath, shows_weights_and_scales) {
    Rig rig = small_convolution(-255);
    int16_t *weights;
    ChannelScale *scales;
    Error error;
    cr_assert(datapath_read_weights(&rig.arena, rig.npu, &rig.operation, &rig.memory, &weights, &error));
    cr_assert_arr_eq(weights, ((int16_t[]){1, 2, 3, 4, 5, -255}), 6 * sizeof *weights);
    cr_assert(datapath_read_scales(&rig.arena, &rig.operation, &rig.memory, &scales, &error));
    cr_assert(scales[0].bias == 4 && scales[0].scale.multiplier == 1 << 30 && scales[0].scale.shift == 31);
    int32_t value;
    cr_assert_not(datapath_read_element(&rig.operation.ifm, &rig.memory, 0, 2, 2, &value));
    rig.operation.kind = OPERATION_MAX_POOL;
    cr_assert_not(datapath_read_weights(&rig.arena, rig.npu, &rig.operation, &rig.memory, &weights, &error));
    arena_free(&rig.arena);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `change` is a statement
#define REFUSED(change, part)                  \
    do {                                       \
        Rig rig = small_convolution(6);        \
        Operation *operation = &rig.operation; \
        change;                                \
        expect_refusal(&rig, part);            \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

Test(datapath, refuses_what_it_cannot_run_safely) {
    REFUSED(operation->ifm.base[0] = 1, "the IFM covers bytes 1 to 6 of region 1, which has only 6");
    REFUSED(operation->ofm.stride_x = -1, "the OFM covers bytes -2 to 0");
    REFUSED(operation->ofm.region = 7, "region 7, which is not mapped");
    REFUSED(operation->ofm.region = RIG_STREAMS, "read-only");
    REFUSED(operation->weights[0].length = 0, "the weight stream is too short");
    REFUSED(operation->weights[0].length = 1 << 20, "the weight stream covers");
    REFUSED(operation->part_kernel_first = true, "holds more than the 256 weights");
    REFUSED(operation->scales[0].length = 0, "the scale stream is too short");
    REFUSED(operation->ifm.element_bytes = 4, "a convolution takes 8 or 16 bits");
    REFUSED(operation->arithmetic.y.taps = 65536, "more than 65536 taps");
    REFUSED(*operation = transfer((Span){RIG_IFM, 0, 4}, (Span){REGION_INTERNAL, 24 * BANK_BYTES - 2, 4}), "of SHRAM");

    Rig rig = rig_start(OPERATION_AVERAGE_POOL, (Extent){1, 1, 1}, 2, 2);
    rig.operation.arithmetic.function = FUNCTION_TABLE;
    rig.operation.table_index = 1;
    expect_refusal(&rig, "runs past the end of the table area");
}
