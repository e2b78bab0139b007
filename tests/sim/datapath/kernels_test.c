// Every set of vector kernels against the plain loop.
#include "common/isa/decoder.h"
#include "common/isa/u85/binding.h"
#include "tests/sim/datapath/rig.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const uint8_t *ofm;
    bool overflowed, divided_by_zero;
} Outcome;

// Leaves the rig as it was. With `step`, it goes box by box.
static Outcome run_with(Rig *rig, KernelChoice choice, const Extent *step) {
    Memory memory = rig->memory;
    Region *ofm = &memory.regions[RIG_OFM];
    ofm->data = arena_copy(&rig->arena, ofm->data, ofm->size);
    Datapath *datapath = datapath_create(rig->npu, choice);
    Outcome outcome = {.ofm = ofm->data};
    Extent whole = rig->operation.ofm.extent;
    step = step ? step : &whole;
    Error error;
    for (int32_t y = 0; y < whole.height; y += step->height)
        for (int32_t x = 0; x < whole.width; x += step->width)
            for (int32_t c = 0; c < whole.depth; c += step->depth)
                if (!datapath_run_box(datapath, &rig->operation, (Box){y, x, c, *step}, &memory, &outcome.overflowed,
                                      &error)) {
                    cr_assert(strstr(error.message, "divides by zero"), "%s", error.message);
                    outcome.divided_by_zero = true;
                }
    datapath_destroy(datapath);
    return outcome;
}

// The first run keeps nothing, the second keeps a plan, and the third uses it. Only the third has the rig's inputs.
static Outcome run_third_time(Rig *rig, KernelChoice choice) {
    Memory memory = rig->memory;
    for (int i = RIG_IFM; i <= RIG_OFM; i++)
        memory.regions[i].data = arena_alloc(&rig->arena, memory.regions[i].size);
    Datapath *datapath = datapath_create(rig->npu, choice);
    Outcome outcome;
    KeptPlan kept = {0};
    Error error;
    for (int run = 1; run <= 3; run++) {
        for (int i = RIG_IFM; i <= RIG_OFM; i++)
            for (size_t at = 0; at < memory.regions[i].size; at++)
                memory.regions[i].data[at] = run < 3 ? 1 : rig->memory.regions[i].data[at];
        outcome = (Outcome){.ofm = memory.regions[RIG_OFM].data};
        if (!datapath_run_kept(datapath, &rig->operation, &kept, &memory, &outcome.overflowed, &error)) {
            cr_assert(strstr(error.message, "divides by zero"), "%s", error.message);
            outcome.divided_by_zero = true;
        }
    }
    datapath_destroy(datapath);
    return outcome;
}

// Frees the rig. Returns whether a sum overflowed. Every third case runs from a kept plan.
static bool compare_kernels(Rig *rig, const Extent *step, int label) {
    Outcome plain = run_with(rig, KERNELS_PLAIN, NULL);
    for (KernelChoice choice = KERNELS_PORTABLE; choice < KERNELS_COUNT; choice++) {
        if (!kernels_available(choice))
            continue;
        Outcome fast = !step && label % 3 == 2 ? run_third_time(rig, choice) : run_with(rig, choice, step);
        cr_assert(memcmp(plain.ofm, fast.ofm, rig->memory.regions[RIG_OFM].size) == 0, "case %d, %s: %s differs", label,
                  operation_name(rig->operation.kind), kernels_name(choice));
        cr_assert_eq(plain.divided_by_zero, fast.divided_by_zero, "case %d, %s", label, kernels_name(choice));
        cr_assert_eq(plain.overflowed, fast.overflowed, "case %d, %s", label, kernels_name(choice));
    }
    arena_free(&rig->arena);
    return plain.overflowed;
}

// NPUSIM_KERNEL_CASES asks for a longer search.
Test(kernels, equal_the_plain_loop_on_random_operations) {
    const char *wanted = getenv("NPUSIM_KERNEL_CASES");
    int cases = wanted ? (int)strtol(wanted, NULL, 10) : 2500, overflows = 0;
    for (int seed = 0; seed < cases; seed++) {
        Rig rig = rig_random(&(Random){seed});
        overflows += compare_kernels(&rig, NULL, seed);
    }
    cr_assert_gt(overflows, 0);
}

Test(kernels, equal_the_plain_loop_on_what_only_the_u85_has) {
    const char *wanted = getenv("NPUSIM_KERNEL_CASES");
    for (int seed = 0; seed < (wanted ? (int)strtol(wanted, NULL, 10) : 2500); seed++) {
        Rig rig = rig_random_u85(&(Random){seed});
        compare_kernels(&rig, NULL, seed);
    }
}

static void fill_inputs(Rig *rig, Random *random) {
    rig_lay_out(rig);
    for (int region = RIG_IFM; region <= RIG_IFM2; region++)
        for (size_t i = 0; i < rig->memory.regions[region].size; i++)
            rig->memory.regions[region].data[i] = (uint8_t)random_next(random);
}

static int32_t element_of(const Rig *rig, Outcome outcome, const FeatureMap *ofm, int32_t y, int32_t x, int32_t c) {
    Memory memory = rig->memory;
    memory.regions[RIG_OFM].data = (uint8_t *)outcome.ofm;
    int32_t value;
    cr_assert(datapath_read_element(ofm, &memory, y, x, c, &value));
    return value;
}

// The plain loop rearranges an output in the same way, so it is no witness here.
Test(kernels, put_each_element_of_a_rearranged_output_in_its_place) {
    Random random = {3};
    for (int i = 0; i < 200; i++) {
        Extent extent = {(int32_t)random_between(&random, 1, 20), (int32_t)random_between(&random, 1, 20),
                         (int32_t)random_between(&random, 1, 20)};
        Rig rig = rig_start(OPERATION_MAX_POOL, extent, 1, 1 << i % 3);
        fill_inputs(&rig, &random);
        Outcome expected = run_with(&rig, KERNELS_PLAIN, NULL);
        const Rig straight = rig;
        rig_rearrange(&random, &rig);
        Outcome moved = run_with(&rig, KERNELS_BEST, NULL);
        for (int n = 0; n < 30; n++) {
            int32_t y = (int32_t)random_between(&random, 0, extent.height - 1),
                    x = (int32_t)random_between(&random, 0, extent.width - 1),
                    c = (int32_t)random_between(&random, 0, extent.depth - 1);
            cr_assert_eq(element_of(&rig, moved, &rig.operation.ofm, y, x, c),
                         element_of(&straight, expected, &straight.operation.ofm, y, x, c), "case %d", i);
        }
        arena_free(&rig.arena);
    }
}

// Except that its 32-bit results wrap.
Test(kernels, compute_the_same_once_restated_for_the_u85) {
    int compared = 0;
    for (int seed = 0; seed < 1500; seed++) {
        Rig rig = rig_random(&(Random){seed});
        if (!has_weights(rig.operation.kind) && rig.operation.ofm.element_bytes < 4) {
            Outcome before = run_with(&rig, KERNELS_PLAIN, NULL);
            u85_restate(&rig.operation);
            cr_assert_arr_eq(run_with(&rig, KERNELS_PLAIN, NULL).ofm, before.ofm, rig.memory.regions[RIG_OFM].size,
                             "case %d", seed);
            compared++;
        }
        arena_free(&rig.arena);
    }
    cr_assert_gt(compared, 500);
}

Test(kernels, give_the_same_box_by_box) {
    for (int seed = 0; seed < 300; seed++) {
        Random random = {~(uint64_t)seed};
        Rig rig = rig_random(&random);
        Extent step = {(int32_t)random_between(&random, 2, 5), (int32_t)random_between(&random, 2, 5),
                       8 * (int32_t)random_between(&random, 1, 4)};
        compare_kernels(&rig, &step, seed);
    }
}

Test(kernels, cut_large_maps_into_patches) {
    Random random = {1};
    const Extent shapes[] = {{70, 60, 20}, {2, 4000, 17}, {9, 9, 1100}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        Rig rig = rig_start(OPERATION_MAX_POOL, shapes[i], 2, 2);
        rig.operation.arithmetic.y = (Window){2, 1, 1, 1, 0};
        rig.operation.arithmetic.x = (Window){2, 2, 1, 0, 1};
        fill_inputs(&rig, &random);
        compare_kernels(&rig, NULL, i);
    }
}

Test(kernels, add_up_sums_that_pass_32_bits) {
    enum { INPUTS = 700, OUTPUTS = 19, PIXELS = 2 };
    static int16_t weights[OUTPUTS * INPUTS];
    static int32_t inputs[PIXELS * INPUTS];
    for (int i = 0; i < COUNT_OF(weights); i++)
        weights[i] = (int16_t)(255 - i % 7);
    for (int i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = i < INPUTS ? INT16_MIN : INT16_MAX - i;
    for (Accumulator accumulator = ACCUMULATOR_INT32; accumulator <= ACCUMULATOR_INT40; accumulator++) {
        Rig rig = rig_start(OPERATION_CONV, (Extent){1, PIXELS, OUTPUTS}, 2, 4);
        rig.operation.ifm.extent.depth = INPUTS;
        rig.operation.arithmetic.accumulator = accumulator;
        rig.operation.arithmetic.scale = (Scale){12345, 17};
        rig_lay_out(&rig);
        rig_write(&rig, &rig.operation.ifm, inputs);
        rig_set_streams(&rig, weights, NULL);
        cr_assert_eq(compare_kernels(&rig, NULL, accumulator), accumulator == ACCUMULATOR_INT32);
    }
}

// Two products of bytes must not saturate 16 bits. Every pair of these weights meets the largest inputs, among so many
// small weights that bytes are chosen.
Test(kernels, multiply_pairs_of_bytes_without_saturating) {
    enum { INPUTS = 91, TAPS = 3, OUTPUTS = 21, PIXELS = 7, COUNT = 2 * TAPS * INPUTS };
    static const int16_t edges[] = {-255, -254, -128, -127, -64, -1, 0, 1, 64, 127, 128, 254, 255};
    static int16_t weights[OUTPUTS * COUNT];
    static int32_t inputs[2 * (PIXELS + 2 * TAPS) * INPUTS];
    for (int i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = INT8_MAX - (i % 5 == 0);
    Random random = {5};
    for (int first = 0; first < COUNT_OF(edges); first++) {
        for (int i = 0; i < COUNT_OF(weights); i++)
            weights[i] = (int16_t)(i / COUNT % 2 ? 63 : -63);
        for (int second = 0; second < COUNT_OF(edges); second++) {
            int64_t at = random_between(&random, 0, OUTPUTS - 1) * COUNT + second % 2 * TAPS * INPUTS +
                         2 * random_between(&random, 0, INPUTS / 2 - 1);
            weights[at] = edges[first];
            weights[at + 1] = edges[second];
        }
        weights[OUTPUTS * COUNT - 1] = edges[first]; // which has no partner
        Rig rig = rig_start(OPERATION_CONV, (Extent){1, PIXELS, OUTPUTS}, 1, 4);
        rig.operation.ifm.extent.depth = INPUTS;
        rig.operation.arithmetic.y.taps = 2;
        rig.operation.arithmetic.x = (Window){TAPS, 1, 1 + first % 2, 0, 0};
        rig_lay_out(&rig);
        rig_write(&rig, &rig.operation.ifm, inputs);
        rig_set_streams(&rig, weights, NULL);
        compare_kernels(&rig, NULL, first);
    }
}

// Two taps are one term, and the pieces of a sum end at a number of terms.
Test(kernels, add_up_depthwise_sums_that_pass_32_bits) {
    enum { SIDE = 23, DEPTH = 19, PIXELS = 6 };
    static int16_t weights[DEPTH * SIDE * SIDE];
    static int32_t inputs[SIDE * (SIDE + PIXELS - 1) * DEPTH];
    for (int i = 0; i < COUNT_OF(weights); i++)
        weights[i] = (int16_t)(i / (SIDE * SIDE) % 2 ? 255 : -255 + i % 3);
    for (int i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = INT16_MIN + i % 2;
    for (Accumulator accumulator = ACCUMULATOR_INT32; accumulator <= ACCUMULATOR_INT40; accumulator++) {
        Rig rig = rig_start(OPERATION_DEPTHWISE, (Extent){1, PIXELS, DEPTH}, 2, 4);
        rig.operation.arithmetic.y.taps = rig.operation.arithmetic.x.taps = SIDE;
        rig.operation.arithmetic.accumulator = accumulator;
        rig.operation.arithmetic.scale = (Scale){12345, 17};
        rig_lay_out(&rig);
        rig_write(&rig, &rig.operation.ifm, inputs);
        rig_set_streams(&rig, weights, NULL);
        cr_assert_eq(compare_kernels(&rig, NULL, 1 + accumulator), accumulator == ACCUMULATOR_INT32);
    }
}

// Every input meets each form of the scale, with ties of both roundings and both signs, and biases at the limit.
Test(kernels, round_and_clamp_in_each_form_of_a_scale) {
    enum { DEPTH = 24, VALUES = 256 };
    static int32_t inputs[VALUES * DEPTH];
    int16_t weights[DEPTH];
    for (int i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = i / DEPTH;
    Random random = {4};
    for (int i = 0; i < 240; i++) {
        Rig rig = rig_start(OPERATION_DEPTHWISE, (Extent){1, VALUES, DEPTH}, 1, 1 + i % 2);
        ChannelScale scales[DEPTH];
        int shift = (int)random_between(&random, 29, i % 4 ? 36 : 62);
        for (int c = 0; c < DEPTH; c++) {
            static const uint32_t multipliers[] = {1 << 30, 3 << 29, INT32_MAX, 0, 0x5A827999};
            int64_t largest = (INT32_MAX >> (shift < 31 ? 3 : 1)) - VALUES * VALUES;
            weights[c] = (int16_t)(c % 4 ? c - 10 : random_between(&random, -255, 255));
            scales[c] = (ChannelScale){c % 6 ? c - 12 : random_between(&random, -1, 1) * largest,
                                       {multipliers[c % COUNT_OF(multipliers)], (uint8_t)shift}};
        }
        Arithmetic *arithmetic = &rig.operation.arithmetic;
        arithmetic->rounding = (Rounding[]){ROUND_DOUBLE, ROUND_NATURAL, ROUND_DOUBLE_UP, ROUND_FLOOR}[i / 4 % 4];
        rig.operation.ifm.zero_point = (int32_t)random_between(&random, -1, 1) * INT8_MAX;
        rig.operation.ofm.zero_point = (int32_t)random_between(&random, -1, 1) * INT8_MAX;
        arithmetic->min = i % 5 ? INT16_MIN : rig.operation.ofm.zero_point - i % 3; // around a ReLU
        rig_write(&rig, &rig.operation.ifm, inputs);
        rig_set_streams(&rig, weights, scales);
        compare_kernels(&rig, NULL, i);
    }
}

// A batch ends when either its outputs or the inputs that they read fill it.
Test(kernels, resize_rows_that_are_longer_than_a_batch) {
    Random random = {6};
    const ResizeRatio ratios[] = {{16, 1, -7}, {3, 2, 1}, {1, 1, 0}, {2, 5, -1}};
    for (int i = 0; i < 2 * COUNT_OF(ratios); i++) {
        Rig rig = rig_start(i % 2 ? OPERATION_RESIZE_NEAREST : OPERATION_RESIZE_BILINEAR, (Extent){3, 200, 18}, 1, 2);
        rig.operation.arithmetic.resize_y = rig.operation.arithmetic.resize_x = ratios[i / 2];
        rig.operation.arithmetic.scale = (Scale){1, 17};
        fill_inputs(&rig, &random);
        compare_kernels(&rig, NULL, i);
    }
}

Test(kernels, run_long_elementwise_rows_and_sums) {
    Random random = {2};
    Rig rig = rig_start(OPERATION_MUL, (Extent){30, 50, 3}, 1, 1);
    rig.operation.arithmetic.scale = (Scale){1 << 30, 37};
    fill_inputs(&rig, &random);
    compare_kernels(&rig, NULL, 0);

    rig = rig_start(OPERATION_REDUCE_SUM, (Extent){3, 30, 1}, 2, 4);
    rig.operation.ifm.extent.depth = 1500;
    fill_inputs(&rig, &random);
    compare_kernels(&rig, NULL, 1);
}
