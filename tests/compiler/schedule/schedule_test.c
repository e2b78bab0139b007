#include "compiler/compiler.h"
#include "sim/simulator.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;

static void clean_up(void) {
    arena_free(&arena);
}

TestSuite(schedule, .fini = clean_up);

static CompileOptions shared_sram(const char *npu, Optimise optimise, const char *disabled) {
    CompileOptions options = {.target = test_target(&arena, npu, "Ethos_U55_High_End_Embedded", "Shared_Sram"),
                              .optimise = optimise,
                              .describe_schedule = true};
    if (disabled)
        options.disabled[switch_named(disabled)] = true;
    return options;
}

static CompileOptions within(CompileOptions options, int64_t budget) {
    options.target.has_arena_cache_size = true;
    options.target.arena_cache_size = budget;
    return options;
}

static Compilation compiled(const Model *model, CompileOptions options) {
    return test_compilation(&arena, model, &options);
}

static Compilation proved(const Model *model, CompileOptions options) {
    assert_exact(&arena, model, &options);
    return compiled(model, options);
}

static int64_t cycles_of(const Model *model, CompileOptions options) {
    Compilation compilation = compiled(model, options);
    Image loaded;
    Error error;
    cr_assert(image_from_model(&arena, &compilation.model, NULL, &loaded, &error));
    Simulator *simulator =
        simulator_create(&loaded, &(SimulatorOptions){&options.target.platform, .skip_values = true}, &error);
    cr_assert(simulator && simulator_run(simulator, &error));
    int64_t cycles = simulator_result(simulator)->counters.cycles;
    simulator_destroy(simulator);
    return cycles;
}

// The expanded maps take 48 KiB each; the input and the output take 8.
static Model bottleneck(void) {
    return test_model(&arena, "{'inputs': [{'name': 'x', 'shape': [1, 32, 32, 8]}], 'layers': ["
                              "{'op': 'CONV_2D', 'name': 'expand', 'kernel': 1, 'filters': 48},"
                              "{'op': 'DEPTHWISE_CONV_2D'},"
                              "{'op': 'CONV_2D', 'name': 'project', 'kernel': 1, 'filters': 8},"
                              "{'op': 'ADD', 'inputs': ['x', 'project']}]}");
}

Test(schedule, a_cascade_runs_through_a_residual_block) {
    Model model = bottleneck();
    Compilation small = proved(&model, shared_sram("ethos-u55-128", OPTIMISE_SIZE, NULL));
    cr_assert_lt(small.arena_bytes, 2 * 8192, "the output takes over the input, and the rest rolls");
    assert_contains(small.schedule_text, "4 parts in stripes");
    cr_assert_gt(compiled(&model, shared_sram("ethos-u55-128", OPTIMISE_SIZE, "cascade")).arena_bytes, 49152 + 8192);
    cr_assert_gt(compiled(&model, shared_sram("ethos-u55-128", OPTIMISE_SIZE, "reuse-inputs")).arena_bytes, 2 * 8192);
}

Test(schedule, every_budget_is_kept_and_more_is_not_slower) {
    Model model = bottleneck();
    CompileOptions options = shared_sram("ethos-u55-64", OPTIMISE_PERFORMANCE, NULL);
    int64_t previous = INT64_MAX / 2;
    for (int64_t budget = 18000; budget < 140000; budget += budget / 2) {
        cr_assert_leq(proved(&model, within(options, budget)).arena_bytes, budget);
        int64_t cycles = cycles_of(&model, within(options, budget));
        cr_assert_leq(cycles, previous + previous / 25, "with %ld bytes", (long)budget);
        previous = cycles;
    }
}

// Around the size of two whole maps, the estimates favour plans that leave their weights too little room.
Test(schedule, a_smaller_budgets_plan_is_taken_where_it_is_faster) {
    Model model = test_model(&arena, "{'inputs': [{'shape': [1, 25, 5, 64]}], 'layers': ["
                                     "{'op': 'DEPTHWISE_CONV_2D'}, {'op': 'CONV_2D', 'kernel': 1, 'filters': 64},"
                                     "{'op': 'DEPTHWISE_CONV_2D'}, {'op': 'CONV_2D', 'kernel': 1, 'filters': 64},"
                                     "{'op': 'DEPTHWISE_CONV_2D'}, {'op': 'CONV_2D', 'kernel': 1, 'filters': 64}]}");
    CompileOptions options = shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL);
    int64_t fewest = INT64_MAX / 2;
    for (int64_t budget = 13 * 1024; budget <= 20 * 1024; budget += 1024) {
        int64_t cycles = cycles_of(&model, within(options, budget));
        cr_assert_leq(cycles, fewest + fewest / 20, "with %ld bytes", (long)budget);
        fewest = cycles < fewest ? cycles : fewest;
    }
}

Test(schedule, a_budget_that_is_too_small_gets_the_least_that_fits) {
    Model model = bottleneck();
    CompileOptions hardest = shared_sram("ethos-u55-128", OPTIMISE_SIZE, NULL);
    hardest.effort = MAX_EFFORT;
    Compilation refused;
    CompileOptions none = within(shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL), 0);
    cr_assert_not(compile(&arena, &model, &none, &refused, &(Error){0}));
    int64_t least = refused.least_bytes;
    cr_assert_leq(least, compiled(&model, hardest).arena_bytes);
    for (Optimise goal = OPTIMISE_PERFORMANCE; goal <= OPTIMISE_SIZE; goal++) {
        CompileOptions options = within(shared_sram("ethos-u55-128", goal, NULL), least - 1);
        Compilation result;
        Error error;
        cr_assert_not(compile(&arena, &model, &options, &result, &error));
        cr_assert_eq(error.kind, ERROR_CHECK);
        cr_assert_eq(result.least_bytes, least);
        assert_contains(error.message, "'x' (8192 bytes)");
        cr_assert_leq(compiled(&model, within(options, least)).arena_bytes, least);
    }
}

Test(schedule, a_budget_that_the_highest_effort_meets_is_met_at_the_lowest) {
    Model model = test_model(&arena, "{'inputs': [{'shape': [1, 12, 4, 64]}], 'layers': [{'op': 'CONV_2D'}]}");
    CompileOptions options = shared_sram("ethos-u55-128", OPTIMISE_SIZE, NULL), hardest = options;
    hardest.effort = MAX_EFFORT;
    int64_t least = compiled(&model, hardest).arena_bytes;
    for (options.optimise = OPTIMISE_PERFORMANCE; options.optimise <= OPTIMISE_SIZE; options.optimise++)
        cr_assert_leq(proved(&model, within(options, least)).arena_bytes, least);
}

Test(schedule, cpu_operators_are_ordered_for_the_peak) {
    Model model = test_model(&arena, "{'inputs': [{'name': 'x', 'shape': [1, 16, 16, 4]}], 'layers': ["
                                     "{'op': 'CONV_2D', 'name': 'a', 'inputs': ['x'], 'filters': 4},"
                                     "{'op': 'CONV_2D', 'name': 'b', 'inputs': ['x'], 'filters': 24},"
                                     "{'op': 'DEQUANTIZE', 'name': 'c', 'inputs': ['a']},"
                                     "{'op': 'DEQUANTIZE', 'name': 'd', 'inputs': ['b']}], 'outputs': ['c', 'd']}");
    proved(&model, within(shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL), 1024 + 6144 + 4 * 6144));
}

Test(schedule, room_that_is_kept_for_weights_does_not_cost_cycles) {
    const char *pair = "{'op': 'DEPTHWISE_CONV_2D'}, {'op': 'CONV_2D', 'kernel': 1, 'filters': 64}";
    Model model =
        test_model_printf(&arena, "{'inputs': [{'shape': [1, 5, 25, 64]}], 'layers': [%s, %s, %s]}", pair, pair, pair);
    CompileOptions options = shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL);
    int64_t previous = INT64_MAX / 2;
    for (int64_t budget = 12 * 1024; budget <= 18 * 1024; budget += 1024) {
        int64_t cycles = cycles_of(&model, within(options, budget));
        cr_assert_leq(cycles, previous + previous / 25, "with %ld bytes", (long)budget);
        previous = cycles;
    }
}

Test(schedule, a_deep_map_reaches_its_global_pool_in_slices_of_channels) {
    Model model = test_model(&arena, "{'inputs': [{'shape': [1, 8, 8, 32]}], 'layers': ["
                                     "{'op': 'CONV_2D', 'kernel': 1, 'filters': 256}, {'op': 'AVERAGE_POOL_2D'}]}");
    Compilation small = proved(&model, shared_sram("ethos-u55-128", OPTIMISE_SIZE, NULL));
    assert_contains(small.schedule_text, "channels");
    cr_assert_leq(small.arena_bytes, 2048 + 8 * 8 * 16 + 256);
}

Test(schedule, a_sequence_runs_in_stripes_of_columns) {
    Model model = test_model(&arena, "{'inputs': [{'shape': [1, 1, 600, 16]}], 'layers': ["
                                     "{'op': 'CONV_2D', 'kernel': [1, 3], 'filters': 32},"
                                     "{'op': 'DEPTHWISE_CONV_2D', 'kernel': [1, 5]},"
                                     "{'op': 'CONV_2D', 'kernel': 1, 'filters': 16}]}");
    Compilation small = proved(&model, shared_sram("ethos-u55-256", OPTIMISE_SIZE, "swap-axes"));
    assert_contains(small.schedule_text, "columns");
    cr_assert_lt(small.arena_bytes, 9600 * 3 / 2);
}

Test(schedule, layers_of_one_size_take_turns_running_backwards) {
    Model model = test_model(&arena, "{'inputs': [{'shape': [1, 24, 16, 16]}], 'layers': [{'op': 'DEPTHWISE_CONV_2D'},"
                                     "{'op': 'MAX_POOL_2D', 'kernel': 3, 'stride': 1, 'padding': 'same'},"
                                     "{'op': 'DEPTHWISE_CONV_2D', 'kernel': [4, 1]}, {'op': 'DEPTHWISE_CONV_2D'}]}");
    Compilation small = proved(&model, shared_sram("ethos-u55-32", OPTIMISE_SIZE, "cascade"));
    assert_contains(small.schedule_text, "backwards");
    cr_assert_leq(small.arena_bytes, (24 + 4) * 256);
}

Test(schedule, any_operation_can_sit_inside_a_cascade) {
    static const char *const middles[] = {
        "{'op': 'RESIZE_NEAREST_NEIGHBOR', 'size': [48, 24]}, {'op': 'MAX_POOL_2D', 'kernel': 2}",
        "{'op': 'TRANSPOSE_CONV', 'filters': 8}, {'op': 'MAX_POOL_2D', 'kernel': 2}",
        "{'op': 'QUANTIZE', 'type': 'uint8'}, {'op': 'QUANTIZE', 'type': 'int8'}",
        "{'op': 'MIRROR_PAD', 'paddings': [[0, 0], [0, 0], [1, 1], [0, 0]]}",
        "{'op': 'PAD', 'paddings': [[0, 0], [2, 3], [0, 0], [0, 4]]}, {'op': 'TANH'}",
        "{'op': 'SLICE', 'begin': [0, 3, 1, 0], 'size': [1, 18, 10, 32]}, {'op': 'DEPTHWISE_CONV_2D', 'dilation': 2}",
        "{'op': 'DEPTHWISE_CONV_2D', 'name': 'd'}, {'op': 'CONCATENATION', 'inputs': ['wide', 'd']}",
        "{'op': 'SUB', 'inputs': [{'shape': [32]}, 'wide']}, {'op': 'DEPTHWISE_CONV_2D', 'kernel': 1, 'stride': 2}",
    };
    for (int i = 0; i < COUNT_OF(middles); i++) {
        Model model = test_model_printf(&arena,
                                        "{'inputs': [{'shape': [1, 24, 12, 4]}], 'layers': ["
                                        "{'op': 'CONV_2D', 'name': 'wide', 'kernel': 1, 'filters': 32}, %s,"
                                        "{'op': 'CONV_2D', 'kernel': 1, 'filters': 4}]}",
                                        middles[i]);
        CompileOptions options = shared_sram(npu_configs[i % 4].name, OPTIMISE_SIZE, NULL);
        cr_assert_lt(proved(&model, options).arena_bytes, 24 * 12 * 32, "%s", middles[i]);
    }
}

// The first layers are all arithmetic, and the last is all weights.
static Model heavy_tail(void) {
    return test_model(
        &arena, "{'inputs': [{'shape': [1, 24, 24, 16]}], 'layers': [{'op': 'CONV_2D'}, {'op': 'CONV_2D'},"
                "{'op': 'CONV_2D'}, {'op': 'MAX_POOL_2D', 'kernel': 6}, {'op': 'FULLY_CONNECTED', 'units': 128}]}");
}

Test(schedule, weights_arrive_while_earlier_layers_compute) {
    Model model = heavy_tail();
    CompileOptions options = shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL);
    int64_t ample = cycles_of(&model, options), tight = cycles_of(&model, within(options, 24000));
    cr_assert_lt(ample, tight - 10000, "most of the 32,768 weights' time is hidden");
    cr_assert_lt(tight, cycles_of(&model, shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, "prefetch-weights")));
    cr_assert_lt(proved(&model, options).arena_bytes, 2 * 9216 + 48000, "an ample budget is no reason to waste memory");
}

Test(schedule, only_a_budget_invites_more_than_the_default_arena) {
    Model model = heavy_tail();
    CompileOptions invited = within(shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL), 1 << 20);
    CompileOptions plain = invited, limited = invited;
    plain.target.has_arena_cache_size = false;
    limited.budget_is_only_a_limit = true;
    Compilation result = proved(&model, plain);
    cr_assert_leq(result.arena_bytes, 2 * 9216);
    cr_assert_eq(compiled(&model, limited).arena_bytes, result.arena_bytes);
    cr_assert_leq(compiled(&model, within(limited, 14000)).arena_bytes, 14000);
    cr_assert_eq(compiled(&model, invited).larger_arena.bytes, 0);

    cr_assert_gt(result.larger_arena.bytes, result.arena_bytes);
    double larger = (double)cycles_of(&model, within(invited, result.larger_arena.bytes));
    double saving = 1 - larger / (double)cycles_of(&model, plain);
    cr_assert_float_eq(result.larger_arena.saving, saving, saving / 5);
}

Test(schedule, the_file_does_not_depend_on_the_threads) {
    Model model = heavy_tail();
    CompileOptions options = shared_sram("ethos-u55-256", OPTIMISE_PERFORMANCE, NULL);
    options.threads = 1;
    Bytes one = compiled(&model, options).file;
    options.threads = 5;
    Bytes five = compiled(&model, options).file;
    cr_assert(one.size == five.size && memcmp(one.data, five.data, one.size) == 0);
}

Test(schedule, a_dedicated_sram_limits_the_cache_and_the_rest_spills) {
    Model model = bottleneck();
    CompileOptions options = {.target = test_target(&arena, "ethos-u65-512", "Ethos_U65_High_End", "Dedicated_Sram")};
    for (int64_t budget = 0; budget < 200000; budget = 6 * budget + 3000) {
        Compilation result = proved(&model, within(options, budget));
        cr_assert_leq(result.cache_bytes, budget);
        cr_assert(budget < 20000 || result.arena_bytes <= 2 * 8192, "only the input and output stay outside");
    }
}

Test(schedule, more_tables_than_the_shram_holds) {
    const char *layers = "{'op': 'TANH'}";
    for (int i = 0; i < 11; i++)
        layers =
            arena_printf(&arena, "%s, {'op': 'DEPTHWISE_CONV_2D'}, {'op': 'LEAKY_RELU', 'alpha': 0.%d1}", layers, i);
    Model model = test_model_printf(&arena, "{'inputs': [{'shape': [1, 6, 6, 16]}], 'layers': [%s]}", layers);
    proved(&model, shared_sram("ethos-u55-128", OPTIMISE_SIZE, NULL));
    proved(&model, shared_sram("ethos-u55-32", OPTIMISE_PERFORMANCE, "fuse-activations"));
}

Test(schedule, the_order_of_branches_is_chosen_for_the_peak) {
    Model model = test_model(&arena, "{'inputs': [{'name': 'x', 'shape': [1, 16]}], 'layers': ["
                                     "{'op': 'FULLY_CONNECTED', 'name': 'a', 'inputs': ['x'], 'units': 1024},"
                                     "{'op': 'FULLY_CONNECTED', 'name': 'b', 'inputs': ['x'], 'units': 1024},"
                                     "{'op': 'FULLY_CONNECTED', 'name': 'c', 'inputs': ['a'], 'units': 16},"
                                     "{'op': 'FULLY_CONNECTED', 'name': 'd', 'inputs': ['b'], 'units': 16},"
                                     "{'op': 'ADD', 'inputs': ['c', 'd']}]}");
    cr_assert_lt(proved(&model, shared_sram("ethos-u55-128", OPTIMISE_SIZE, NULL)).arena_bytes, 1100);
    cr_assert_gt(compiled(&model, shared_sram("ethos-u55-128", OPTIMISE_SIZE, "reorder")).arena_bytes, 2048);
}

Test(schedule, two_streams_fill_one_tensor_around_a_cpu_operator) {
    Model model = test_model(
        &arena, "{'inputs': [{'name': 'x', 'shape': [1, 4, 4, 3]}], 'layers': ["
                "{'op': 'CONV_2D', 'name': 'a', 'filters': 3, 'scale': 0.1, 'zero_point': 0},"
                "{'op': 'DEPTHWISE_CONV_2D', 'name': 'b', 'scale': 0.1, 'zero_point': 0},"
                "{'op': 'CONCATENATION', 'inputs': ['a', 'b'], 'scale': 0.1, 'zero_point': 0}, {'op': 'TANH'}]}");
    CompileOptions options = shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, "try-variants");
    PUSH(&arena, &options.ignored_operators, "DEPTHWISE_CONV_2D");
    cr_assert_eq(proved(&model, options).npu_operators, 2);
}

Test(schedule, weights_shared_between_differently_scaled_layers_are_stored_once) {
    Model model = test_model(&arena, "{'inputs': [{'shape': [1, 96]}], 'layers': ["
                                     "{'op': 'FULLY_CONNECTED', 'units': 96, 'weights': {'name': 'w'}, 'scale': 0.02},"
                                     "{'op': 'FULLY_CONNECTED', 'weights': 'w', 'scale': 0.03},"
                                     "{'op': 'FULLY_CONNECTED', 'weights': 'w', 'scale': 0.05}]}");
    Compilation result = proved(&model, shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL));
    cr_assert_eq(result.raw_weight_bytes, 96 * 96);
}

Test(schedule, a_recurrent_layers_weights_stay_once_there_is_room) {
    Model model = test_model(&arena, "{'inputs': [{'shape': [1, 24, 28]}], 'layers': ["
                                     "{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', 'units': 20}]}");
    CompileOptions options = shared_sram("ethos-u55-128", OPTIMISE_PERFORMANCE, NULL);
    int64_t tight = cycles_of(&model, within(options, 3000)), previous = tight;
    for (int64_t budget = 3600; budget < 7000; budget += 600) {
        int64_t cycles = cycles_of(&model, within(options, budget));
        cr_assert_leq(cycles, previous + previous / 25, "with %ld bytes", (long)budget);
        previous = cycles;
    }
    cr_assert_lt(previous, tight * 2 / 3);
}
