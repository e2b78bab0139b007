#include "sim/stream_runner.h"

#include "common/image/container.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>

static Arena arena;
static Error error;
static Image *image;
static const Stream *stream;
static StreamRunner *runner;
static uint8_t *memory;
static Region regions[REGION_COUNT];
static Place input, output;

static void set_up(void) {
    CompileOptions *options = NEW(&arena, CompileOptions);
    *options = test_options(&arena, NULL, NULL);
    image = test_compiled(&arena, options,
                          "{'inputs': [{'shape': [1, 8, 8, 16]}], 'layers': [{'op': 'CONV_2D', 'filters': 16}, "
                          "{'op': 'CONV_2D', 'filters': 8}]}");
    stream = image->streams.items;
    input = image->places[image->inputs.items[0]];
    output = image->places[image->outputs.items[0]];
    memory = arena_alloc(&arena, (size_t)image->arena_bytes);
    for (int i = 0; i < input.size; i++)
        memory[input.offset + i] = (uint8_t)(i * 37);
    const Store *constants = &image->stores.items[stream->regions[REGION_CONSTANTS].store];
    regions[REGION_CONSTANTS] = (Region){(uint8_t *)constants->contents, REGION_SIZE_UNKNOWN, true};
    regions[REGION_ARENA] = regions[REGION_CACHE] = (Region){memory, REGION_SIZE_UNKNOWN, false};
    runner = stream_runner_create(image->npu, NULL, &error);
}

static void tear_down(void) {
    stream_runner_destroy(runner);
    arena_free(&arena);
}

TestSuite(stream_runner, .init = set_up, .fini = tear_down);

static bool run_words(int count) {
    return stream_runner_run(runner, stream->words, count, regions, &error);
}

// Simulates an image on the input in `memory`, then runs the words there, and compares the two.
static void assert_same_as(const Image *other) {
    Simulator *simulator = simulator_create(other, NULL, &error);
    cr_assert(simulator, "%s", error.message);
    memcpy(simulator_input(simulator, 0), memory + input.offset, input.size);
    cr_assert(simulator_run(simulator, &error) && run_words(stream->word_count), "%s", error.message);
    const StreamRun *run = stream_runner_result(runner);
    cr_assert_arr_eq(memory + output.offset, simulator_output(simulator, 0), output.size);
    cr_assert_eq(run->counters.cycles, simulator_result(simulator)->counters.cycles);
    cr_assert_eq(run->counters.macs, simulator_result(simulator)->counters.macs);
    cr_assert_eq(run->findings.hazards.count + simulator_result(simulator)->findings.hazards.count, 0);
    cr_assert_eq(run->completed, stream->operations.count);
    simulator_destroy(simulator);
}

Test(stream_runner, base_pointers_alone_give_the_simulators_values_and_cycles) {
    assert_same_as(image);
}

Test(stream_runner, the_derived_size_is_the_least_that_runs) {
    int64_t sizes[REGION_COUNT];
    cr_assert(stream_region_sizes(image->npu, stream->words, stream->word_count, sizes, &error));
    cr_assert(sizes[REGION_ARENA] <= image->arena_bytes && sizes[REGION_COUNT - 1] == 0);
    const uint8_t *before = arena_copy(&arena, memory, (size_t)image->arena_bytes);
    regions[REGION_ARENA].size = (size_t)sizes[REGION_ARENA] - 1;
    cr_assert(!run_words(stream->word_count) && error.kind == ERROR_CHECK);
    cr_assert(finding_of_kind(&stream_runner_result(runner)->findings.hazards, FINDING_OUT_OF_BOUNDS));
    cr_assert_arr_eq(memory, before, image->arena_bytes);
    regions[REGION_ARENA].size++;
    cr_assert(run_words(stream->word_count), "%s", error.message);
}

Test(stream_runner, a_stream_without_its_stop_is_illegal) {
    cr_assert(!run_words(stream->word_count - 1) && error.kind == ERROR_CHECK);
    cr_assert(finding_of_kind(&stream_runner_result(runner)->findings.hazards, FINDING_ILLEGAL));
}

Test(stream_runner, a_description_with_no_source_model_is_written_to_each_container) {
    const Store *constants = &image->stores.items[stream->regions[REGION_CONSTANTS].store];
    SubgraphDescription only = {true, "main", .constants = {constants->contents, (size_t)constants->size}};
    DescribedOperator op = {.commands = {(const uint8_t *)stream->words, stream->word_count * sizeof(uint32_t)}};
    for (int is_output = 0; is_output < 2; is_output++) {
        int tensor = is_output ? image->outputs.items[0] : image->inputs.items[0];
        PUSH(&arena, &only.tensors, image->tensors.items[tensor]);
        PUSH(&arena, &only.offsets, image->places[tensor].offset);
        PUSH(&arena, &op.operands, (StreamOperand){is_output, is_output});
    }
    PUSH(&arena, &only.inputs, 0);
    PUSH(&arena, &only.outputs, 1);
    PUSH(&arena, &only.operators, op);
    CompileOptions options = test_options(&arena, NULL, NULL);
    ImageDescription description = {&options.target, .omit_source_map = true, .arena_bytes = image->arena_bytes,
                                    .subgraphs = {&only, 1, 1}};
    const Container *const containers[] = {&tflite_container, &raw_container};
    for (int i = 0; i < COUNT_OF(containers); i++) {
        Bytes bytes;
        LoadedFile file;
        Image loaded;
        cr_assert(containers[i]->write(&arena, &description, &bytes, &error) &&
                      load_bytes(&arena, bytes, &file, &error) && image_load(&arena, &file, NULL, &loaded, &error),
                  "%s", error.message);
        cr_assert_eq(loaded.format, containers[i]->kind);
        assert_same_as(&loaded);
    }
}

// A program that counts in a tensor could decide this; here the reference itself does.
static bool turn_three_times(void *state, int index, int *next, Error *failure) {
    (void)failure;
    *next = ++*(int *)state % 3 ? 0 : index + 1;
    return true;
}

static void *no_memory(void *state, int tensor) {
    (void)state, (void)tensor;
    return NULL;
}

static void reset_turns(void *state) {
    *(int *)state = 0;
}

static Reference *create_looping_cpu(Arena *into, const Image *looping, const ReferenceHost *host, Error *failure) {
    static const ReferenceMethods methods = {no_memory, .run_operator = turn_three_times, .reset = reset_turns};
    (void)looping, (void)host, (void)failure;
    return arena_copy(into, &(Reference){&methods, .state = NEW(into, int)}, sizeof(Reference));
}

Test(stream_runner, a_stream_in_a_loop_of_jumps_counts_each_time_it_runs) {
    cr_assert(run_words(stream->word_count), "%s", error.message);
    PUSH(&arena, &image->operators, (ImageOperator){"jump", NO_STREAM, .may_jump = true});
    image->create_cpu = create_looping_cpu;
    for (int skip_values = 0; skip_values < 2; skip_values++) {
        Simulator *simulator = simulator_create(image, &(SimulatorOptions){.skip_values = skip_values}, &error);
        cr_assert(simulator && simulator_run(simulator, &error), "%s", error.message);
        cr_assert_eq(simulator_result(simulator)->counters.cycles, 3 * stream_runner_result(runner)->counters.cycles);
        simulator_destroy(simulator);
    }
}
