#include "common/image/payload.h"
#include "common/isa/u55/limits.h"
#include "compiler/emit/registers.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;
static Error error;

static void release(void) {
    arena_free(&arena);
}

TestSuite(simulator, .fini = release);

// With MAX_POOL_2D on the CPU: two streams, and a tensor that passes from the first to the second.
static const char branches[] =
    "{'inputs': [{'shape': [1, 8, 8, 8]}], 'layers': [{'op': 'CONV_2D', 'name': 'a', 'filters': 16}, "
    "{'op': 'MAX_POOL_2D', 'name': 'p', 'kernel': 3, 'stride': 1, 'padding': 'same'}, "
    "{'op': 'ADD', 'inputs': ['a', 'p']}, {'op': 'HARD_SWISH'}]}";

static CompileOptions split_options(const char *npu) {
    CompileOptions options = test_options(&arena, npu, NULL);
    PUSH(&arena, &options.ignored_operators, "MAX_POOL_2D");
    return options;
}

static Simulator *fed(const Image *compiled, SimulatorOptions options) {
    Simulator *simulator = simulator_create(compiled, &options, &error);
    cr_assert(simulator, "%s", error.message);
    Random random = {7};
    uint8_t *input = simulator_input(simulator, 0);
    for (int64_t i = 0; input && i < compiled->places[compiled->graph->inputs.items[0]].size; i++)
        input[i] = (uint8_t)random_next(&random);
    return simulator;
}

static Bytes output_of(const Image *compiled, const Simulator *simulator) {
    size_t size = tensor_bytes(&compiled->graph->tensors.items[compiled->graph->outputs.items[0]]);
    return (Bytes){arena_copy(&arena, simulator_output(simulator, 0), size), size};
}

static Bytes run(const Image *compiled, Simulator *simulator) {
    cr_assert(simulator_run(simulator, &error), "%s", error.message);
    return output_of(compiled, simulator);
}

static bool same(Bytes a, Bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

// From its third inference on a simulator runs from kept plans, and a new one plans everything afresh.
static void assert_kept_plans_agree(const Image *compiled) {
    Simulator *kept = fed(compiled, (SimulatorOptions){.skip_timing = true});
    Random random = {11};
    for (int inference = 0; inference < 4; inference++) {
        Simulator *fresh = fed(compiled, (SimulatorOptions){.skip_timing = true});
        for (int i = 0; i < compiled->inputs.count; i++) {
            uint8_t *input = simulator_input(kept, i);
            int64_t size = tensor_bytes(&compiled->tensors.items[compiled->inputs.items[i]]);
            for (int64_t at = 0; at < size; at++)
                input[at] = (uint8_t)random_next(&random);
            memcpy(simulator_input(fresh, i), input, size);
        }
        simulator_forget(kept);
        cr_assert(simulator_run(kept, &error) && simulator_run(fresh, &error), "%s", error.message);
        cr_assert_eq(simulator_result(kept)->findings.warnings.count, simulator_result(fresh)->findings.warnings.count);
        cr_assert_eq(simulator_result(kept)->findings.hazards.count, 0);
        for (int i = 0; i < compiled->outputs.count; i++)
            cr_assert_arr_eq(simulator_output(kept, i), simulator_output(fresh, i),
                             tensor_bytes(&compiled->tensors.items[compiled->outputs.items[i]]));
        simulator_destroy(fresh);
    }
    simulator_destroy(kept);
}

Test(simulator, kept_plans_compute_each_new_input) {
    CompileOptions options = split_options("ethos-u55-128");
    assert_kept_plans_agree(test_compiled(&arena, &options, branches));
    static const char *const u85_files[] = {"chains.ethos-u85-128", "native.ethos-u85-256", "tables.ethos-u85-128",
                                            "staged.ethos-u85-256", "convolutions.ethos-u85-512"};
    for (int i = 0; i < COUNT_OF(u85_files); i++)
        assert_kept_plans_agree(
            test_loaded(&arena, arena_printf(&arena, "tests/evidence/u85/%s.tflite", u85_files[i])));
}

Test(simulator, every_container_and_memory_mode_is_exact) {
    Model model = test_model(&arena, branches);
    for (int i = 0; i < 6; i++) {
        CompileOptions options = split_options(i < 3 ? "ethos-u55-64" : "ethos-u65-512");
        options.cop2 = i % 3 > 0;
        options.separate_io_regions = i % 3 > 1;
        assert_exact(&arena, &model, &options);
    }
}

Test(simulator, halves_and_repeats_agree_with_the_whole) {
    CompileOptions options = split_options(NULL);
    Image *compiled = test_compiled(&arena, &options, branches);
    cr_assert_eq(compiled->streams.count, 2);
    Simulator *whole = fed(compiled, (SimulatorOptions){0}),
              *values = fed(compiled, (SimulatorOptions){.skip_timing = true});
    Simulator *timing = fed(compiled, (SimulatorOptions){.skip_values = true});
    Bytes first = run(compiled, whole);
    cr_assert(same(first, run(compiled, whole)) && same(first, run(compiled, values)));
    cr_assert(simulator_run(timing, &error));

    const RunResult *result = simulator_result(whole);
    cr_assert_eq(result->counters.cycles, result->streams[1].start + result->streams[1].counters.cycles);
    cr_assert_gt(result->streams[1].start, 0);
    cr_assert_arr_eq(&result->counters, &simulator_result(timing)->counters, sizeof result->counters);
    cr_assert_eq(simulator_result(values)->counters.cycles, 0);
    cr_assert_null(simulator_output(timing, 0));
    simulator_destroy(whole);
    simulator_destroy(values);
    simulator_destroy(timing);
}

Test(simulator, a_later_inference_takes_its_time_from_the_first_until_told_to_forget) {
    CompileOptions options = split_options(NULL);
    Image *compiled = test_compiled(&arena, &options, branches);
    Simulator *simulator = fed(compiled, (SimulatorOptions){.record_operations = true});
    const RunResult *result = simulator_result(simulator);
    simulator_keep_records(simulator, false);
    run(compiled, simulator);
    TimingCounters first = result->counters;
    OperationTiming *record = &result->streams[0].operations[0];
    cr_assert_eq(record->end, 0);

    simulator_keep_records(simulator, true);
    run(compiled, simulator);
    cr_assert_gt(record->end, 0);
    record->end = 0;
    run(compiled, simulator);
    cr_assert_eq(record->end, 0);
    cr_assert_arr_eq(&result->counters, &first, sizeof first);

    simulator_forget(simulator);
    run(compiled, simulator);
    cr_assert_gt(record->end, 0);
    cr_assert_arr_eq(&result->counters, &first, sizeof first);
    simulator_destroy(simulator);
}

static bool stop_at_cpu(void *context, Simulator *simulator, Step step) {
    (void)simulator;
    ++*(int *)context;
    return step.stream != NO_STREAM;
}

Test(simulator, a_hook_can_pause_a_run_and_steps_finish_it) {
    CompileOptions options = split_options(NULL);
    Image *compiled = test_compiled(&arena, &options, branches);
    int steps = 0;
    Simulator *paused = fed(compiled, (SimulatorOptions){.after_step = stop_at_cpu, .context = &steps});
    Simulator *plain = fed(compiled, (SimulatorOptions){0});
    cr_assert(simulator_run(paused, &error));
    cr_assert_eq(steps, compiled->streams.items[0].operations.count + 1);
    cr_assert_eq(simulator_next_step(paused).stream, 1);
    while (!simulator_finished(paused))
        cr_assert(simulator_step(paused, &error));
    cr_assert(same(output_of(compiled, paused), run(compiled, plain)));
    simulator_destroy(paused);
    simulator_destroy(plain);
}

Test(simulator, variables_last_until_a_reset) {
    CompileOptions options = test_options(&arena, NULL, NULL);
    Image *compiled = test_compiled(
        &arena, &options,
        "{'inputs': [{'shape': [1, 2, 8]}], 'layers': [{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', 'units': 8}]}");
    Simulator *simulator = fed(compiled, (SimulatorOptions){0});
    Bytes first = run(compiled, simulator);
    cr_assert_not(same(first, run(compiled, simulator)));
    simulator_reset(simulator);
    cr_assert(same(first, run(compiled, simulator)));
    simulator_destroy(simulator);
}

static Image *one_convolution(const char *npu, int filters) {
    CompileOptions options = test_options(&arena, npu, NULL);
    return test_compiled(
        &arena, &options,
        arena_printf(&arena, "{'inputs': [{'shape': [1, 8, 8, 32]}], 'layers': [{'op': 'CONV_2D', 'filters': %d}]}",
                     filters));
}

Test(simulator, a_short_weight_stream_is_an_error_and_not_a_hang) {
    Image *compiled = one_convolution("ethos-u65-512", 1);
    Simulator *simulator = fed(compiled, (SimulatorOptions){0});
    run(compiled, simulator);
    test_operation(compiled, OPERATION_CONV, 0)->weights[0].length = 16;
    cr_assert_not(simulator_run(simulator, &error));
    cr_assert_eq(error.kind, ERROR_CHECK);
    assert_contains(error.message, "CONV at word");
    cr_assert_eq(simulator_result(simulator)->findings.hazards.count, 1);
    simulator_destroy(simulator);
}

Test(simulator, endless_work_in_a_small_arena_is_refused_even_without_checks) {
    Image *compiled = one_convolution(NULL, 16);
    Operation *op = test_operation(compiled, OPERATION_CONV, 0);
    for (int i = 0; i < 2; i++) {
        FeatureMap *map = i ? &op->ifm : &op->ofm;
        map->extent.height = map->extent.width = map->width0 = map->height0 = LIMIT_EXTENT;
        map->layout = LAYOUT_NHWC;
        map->stride_x = map->stride_y = 0;
    }
    Simulator *simulator = fed(compiled, (SimulatorOptions){.skip_checks = true});
    cr_assert_not(simulator_run(simulator, &error));
    cr_assert_eq(error.kind, ERROR_REQUEST);
    assert_contains(error.message, "simulates at most");
    simulator_destroy(simulator);
}

// On the device a stream may also reach its operator's tensors by regions 3 and up, which alias the arena.
Test(simulator, a_region_that_aliases_the_arena_is_the_same_memory) {
    Image *compiled = one_convolution(NULL, 16);
    Simulator *simulator = fed(compiled, (SimulatorOptions){0});
    Bytes wanted = run(compiled, simulator);
    simulator_destroy(simulator);

    OperationList operations = compiled->streams.items[0].operations;
    FOR_EACH (op, &operations)
        if (op->kind == OPERATION_CONV) {
            op->ofm.region = REGION_INPUTS + 1;
            op->ofm.base[0] -= compiled->streams.items[0].regions[op->ofm.region].offset;
        }
    WordList words = {0};
    Bytes payload;
    cr_assert(emit_registers(&arena, compiled->npu, &operations, &words, &error));
    cr_assert(payload_write(&arena,
                            &(Payload){compiled->npu, .commands = {(void *)words.items, 4 * (size_t)words.count}},
                            &payload, &error));
    Tensor *commands = &compiled->graph->tensors.items[compiled->graph->operators.items[0].inputs.items[NPU_PAYLOAD]];
    commands->data = payload.data;
    commands->shape.dims[0] = (int32_t)payload.size;

    Image aliased;
    cr_assert(image_from_model(&arena, compiled->model, NULL, &aliased, &error), "%s", error.message);
    simulator = fed(&aliased, (SimulatorOptions){0});
    cr_assert(same(run(&aliased, simulator), wanted));
    cr_assert_eq(simulator_result(simulator)->findings.hazards.count, 0);
    simulator_destroy(simulator);
}

Test(simulator, a_damaged_plan_is_refused_and_a_damaged_map_ignored) {
    Image *compiled = one_convolution(NULL, 16), again;
    Metadata *map = (Metadata *)model_metadata(compiled->model, SOURCE_MAP_METADATA);
    cr_assert_eq(operation_source(compiled, 0, 0), 0);
    map->value.size--;
    cr_assert(image_from_model(&arena, compiled->model, NULL, &again, &error));
    cr_assert_eq(operation_source(&again, 0, 0), NO_SOURCE);

    ((Metadata *)model_metadata(compiled->model, ARENA_PLAN_METADATA))->value.size = 16;
    cr_assert_not(image_from_model(&arena, compiled->model, NULL, &again, &error));
    assert_contains(error.message, "too few");
}

Test(simulator, a_cast_that_vela_merged_with_a_reshape_is_valid) {
    Model model = test_model(
        &arena, "{'inputs': [{'shape': [17], 'type': 'int16'}], 'layers': [{'op': 'CAST', 'type': 'int32'}]}");
    Graph *graph = model.graphs.items;
    Shape *shape = &graph->tensors.items[graph->outputs.items[0]].shape;
    *shape = (Shape){2, {17, 1}};
    cr_assert_not(graph_validate(graph, &error));
    *shape = (Shape){2, {1, 17}};
    cr_assert(graph_validate(graph, &error), "%s", error.message);
    CompileOptions options = test_options(&arena, NULL, NULL);
    assert_exact(&arena, &model, &options);
}
