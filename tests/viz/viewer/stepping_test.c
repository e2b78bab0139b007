// The stepping logic, without any drawing, against a simulator and a timing engine that run straight through.
#include "common/graph/values.h"
#include "common/isa/u55/commands.h"
#include "tests/support/streams.h"
#include "viz/viewer/stepping/debugger.h"
#include "viz/viewer/stepping/listing.h"
#include "viz/viewer/stepping/traffic.h"

#include <criterion/criterion.h>

// Two streams with a CPU operator between them; blocks, weights by DMA, a table, and a sum of two maps.
static const char *const NETWORK =
    "{'inputs': [{'name': 'x', 'shape': [1, 20, 24, 8]}], 'layers': ["
    "{'op': 'CONV_2D', 'name': 'first', 'filters': 40, 'kernel': 3},"
    "{'op': 'DEPTHWISE_CONV_2D', 'name': 'second', 'kernel': 3}, {'op': 'ADD', 'inputs': ['first', 'second']},"
    "{'op': 'MAX_POOL_2D', 'name': 'pool', 'kernel': 2}, {'op': 'TANH'},"
    "{'op': 'CONV_2D', 'name': 'last', 'filters': 24, 'kernel': 3}]}";

static Arena arena;
static NpusimModel *source_model, *compiled_model;
static Model source;
static Image *compiled;
static Platform platform;
static const void *input;
static Inference *inference;
static Debugger debugger;

static void open_inference(void) {
    Error error;
    inference = inference_create(&arena, &(RecordingRequest){compiled_model, source_model, .inputs = &input}, &error);
    cr_assert(inference, "%s", error.message);
    debugger_start(&debugger, inference);
}

static void close_inference(void) {
    debugger_free(&debugger);
    inference_destroy(inference);
}

static void setup(void) {
    static const char *const on_cpu[] = {"MAX_POOL_2D", NULL};
    NpusimOptions options = {.accelerator_config = "ethos-u55-128", .ignored_operators = on_cpu};
    Bytes json = test_json(&arena, NETWORK);
    source_model = model_free_with(&arena, npusim_load_memory(json.data, json.size, &options, NULL));
    compiled_model = model_free_with(&arena, npusim_compile(source_model, &options, NULL));
    cr_assert(compiled_model);
    source = *model_details(source_model).network;
    compiled = (Image *)model_details(compiled_model).compiled; // some tests damage it
    platform = model_details(compiled_model).target->platform;
    const Tensor *tensor = &source.graphs.items->tensors.items[source.graphs.items->inputs.items[0]];
    void *data = arena_alloc(&arena, tensor_bytes(tensor));
    tensor_randomise(tensor, &(Random){1}, data);
    input = data;
    open_inference();
    cr_assert_eq(compiled->streams.count, 2);
}

static void teardown(void) {
    close_inference();
    arena_free(&arena);
}

TestSuite(stepping, .init = setup, .fini = teardown);

static Simulator *simulate_until(int steps) {
    Error error;
    Simulator *simulator =
        simulator_create(compiled, &(SimulatorOptions){.skip_timing = true, .skip_checks = true}, &error);
    memcpy(simulator_input(simulator, 0), input, (size_t)20 * 24 * 8);
    cr_assert(simulator_start(simulator, &error));
    for (int i = 0; i < steps; i++)
        cr_assert(simulator_step(simulator, &error));
    return simulator;
}

static void assert_same_memory(Simulator *simulator, MemoryTime time) {
    for (int i = 0; i < compiled->stores.count; i++)
        cr_assert(memcmp(history_store(inference->recording->history, time, i), simulator_store(simulator, i),
                         compiled->stores.items[i].size) == 0,
                  "step %d, %ld blocks", debugger.cursor.step, (long)debugger.cursor.blocks);
    for (int i = 0; i < compiled->streams.count; i++)
        cr_assert(memcmp(history_memory(inference->recording->history, time, i)->tables,
                         simulator_memory(simulator, i)->tables, TABLE_AREA_BYTES) == 0);
    simulator_destroy(simulator);
}

Test(stepping, memory_after_any_seek_is_the_simulators) {
    Random random = {2};
    Datapath *datapath = datapath_create(compiled->npu, KERNELS_BEST);
    for (int i = 0; i < 4 * inference->steps.count; i++) {
        int index = i % 2 ? debugger.cursor.step : (int)random_between(&random, 0, inference->steps.count - 1);
        const StepInfo *step = &inference->steps.items[index];
        int64_t blocks = random_between(&random, 0, step->block_count);
        debugger_seek(&debugger, cursor_at_block(inference, index, blocks));
        Simulator *simulator = simulate_until(index + (blocks == step->block_count));
        for (int64_t block = 0; block < blocks && blocks < step->block_count; block++) {
            JobGrid grid = job_grid(step->operation);
            bool overflowed = false;
            Error error;
            cr_assert(datapath_run_box(datapath, step->operation, block_at(step->operation, &grid, block),
                                       simulator_memory(simulator, step->at.stream), &overflowed, &error));
        }
        assert_same_memory(simulator, MEMORY_NOW);
        assert_same_memory(simulate_until(index + 1), MEMORY_AFTER);
    }
    datapath_destroy(datapath);
}

typedef struct {
    Cursor cursor;
    const uint8_t *bytes;
} Visit;

Test(stepping, going_back_and_forward_again_restores_every_byte) {
    int store = compiled->arena_store;
    for (Stride stride = BY_BLOCK; stride < STRIDE_COUNT; stride++) {
        LIST(Visit) visits = {0};
        Cursor next = cursor_move(inference, cursor_at_start(inference), stride, 1);
        do {
            debugger_seek(&debugger, next);
            PUSH(&arena, &visits,
                 (Visit){next, arena_copy(&arena, history_store(inference->recording->history, MEMORY_NOW, store),
                                          compiled->arena_bytes)});
            next = cursor_move(inference, next, stride, 1);
        } while (cursor_compare(next, debugger.cursor) != 0);
        cr_assert_geq(visits.count, 5, "%s", stride_names[stride]);
        for (int i = 1, last = visits.count - 1; i <= 2 * last; i++) {
            const Visit *visit = &visits.items[i <= last ? last - i : i - last];
            debugger_seek(&debugger, cursor_move(inference, debugger.cursor, stride, i <= last ? -1 : 1));
            cr_assert(cursor_compare(debugger.cursor, visit->cursor) == 0 &&
                          debugger.cursor.cycle == visit->cursor.cycle,
                      "%s %d", stride_names[stride], i);
            cr_assert(memcmp(history_store(inference->recording->history, MEMORY_NOW, store), visit->bytes,
                             compiled->arena_bytes) == 0);
        }
        Cursor leap = cursor_move(inference, visits.items[0].cursor, stride, 4);
        cr_assert_eq(cursor_compare(leap, visits.items[4].cursor), 0);
    }
}

Test(stepping, cycles_step_both_ways_and_stop_at_the_ends) {
    Cursor middle = cursor_at_cycle(inference, inference->cycles / 3, NO_STEP);
    cr_assert(step_is_kernel(&inference->steps.items[middle.step]));
    Cursor again = cursor_move(inference, cursor_move(inference, middle, BY_CYCLE, 1), BY_CYCLE, -1);
    cr_assert(again.cycle == middle.cycle && cursor_compare(again, middle) == 0);
    cr_assert_eq(cursor_move(inference, middle, BY_CYCLE, INT64_MAX).cycle, inference->cycles);
    cr_assert_eq(cursor_move(inference, middle, BY_CYCLE, -INT64_MAX).cycle, 0);
}

static int64_t blocks_seen;

static void check_event(void *context, int stream, const TimingEvent *event) {
    (void)context;
    int64_t start = inference->recording->result->streams[stream].start;
    if (event->kind == EVENT_BLOCK) {
        Cursor cursor =
            cursor_at_block(inference, inference->stream_steps[stream] + event->operation, event->index + 1);
        cr_assert_eq(cursor.cycle, start + event->end);
        blocks_seen++;
    } else if (event->kind == EVENT_STATE) {
        UnitSnapshot moment = replay_moment(inference->recording->replay, start + event->end - 1);
        cr_assert(moment.stream == stream && moment.units[event->unit].cause == event->cause);
    }
}

Test(stepping, blocks_and_states_are_at_the_cycles_that_the_engine_tells) {
    Error error;
    Simulator *simulator = simulator_create(
        compiled, &(SimulatorOptions){&platform, .skip_values = true, .observer = check_event}, &error);
    cr_assert(simulator_run(simulator, &error));
    cr_assert_gt(blocks_seen, inference->steps.count);
    simulator_destroy(simulator);
}

Test(stepping, the_timeline_adds_up_to_the_counters_at_any_zoom) {
    const TimingCounters *counters = &inference->recording->result->counters;
    for (int columns = 7; columns < 3000; columns *= 20) {
        double sums[UNIT_COUNT][CAUSE_COUNT] = {0};
        for (int third = 0; third < 3; third++) {
            Activity part = replay_activity(&arena, inference->recording->replay, inference->cycles * third / 3,
                                            inference->cycles * (third + 1) / 3, columns);
            for (int i = 0; i < part.column_count * UNIT_COUNT; i++)
                for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
                    sums[i % UNIT_COUNT][cause] += part.columns[i / UNIT_COUNT][i % UNIT_COUNT][cause] *
                                                   (double)(part.to - part.from) / part.column_count;
        }
        for (Unit unit = 0; unit < UNIT_COUNT; unit++)
            for (Cause cause = CAUSE_IDLE + 1; cause < CAUSE_COUNT; cause++)
                cr_assert_float_eq(sums[unit][cause], (double)counters->unit_cycles[unit][cause], 0.5);
    }
}

Test(stepping, what_the_ports_move_belongs_to_an_operation_under_way) {
    bool seen[CHANNEL_COUNT] = {0};
    for (int64_t cycle = 0; cycle < inference->cycles; cycle += 37) {
        UnitSnapshot moment = replay_moment(inference->recording->replay, cycle);
        Transit transits[CHANNEL_COUNT];
        for (int i = transits_at(inference, &moment, transits) - 1; i >= 0; i--) {
            const Transit *transit = &transits[i];
            int operation = moment.progress.trains[transit->channel].work.operation;
            const StepInfo *step = &inference->steps.items[inference->stream_steps[moment.stream] + operation];
            cr_assert(cycle >= step->start && cycle < step->end);
            cr_assert(transit->footprint.bounds.start >= 0 && transit->footprint.bounds.end <= transit->region.size);
            seen[transit->channel] = true;
        }
        // The MAC array works on a job that is in an input buffer.
        const WorkItem *inputs = moment.progress.inputs;
        const UnitState *mac = &moment.units[UNIT_MAC];
        const WorkItem *held =
            inputs[0].present && inputs[0].index == mac->index && inputs[0].operation == mac->operation ? &inputs[0]
                                                                                                        : &inputs[1];
        cr_assert(mac->cause != CAUSE_MAC || (held->present && held->index == mac->index));
    }
    cr_assert(seen[CHANNEL_IFM] && seen[CHANNEL_WEIGHTS] && seen[CHANNEL_OFM]);
}

Test(stepping, a_write_breakpoint_stops_wherever_the_byte_changes) {
    int store = compiled->arena_store, changes = 0;
    for (int64_t address = 5; address < compiled->arena_bytes; address += compiled->arena_bytes / 7) {
        debugger.breakpoints.count = 0;
        breakpoint_toggle(&debugger.breakpoints,
                          (Breakpoint){BREAK_WRITE, .store = store, .bytes = {address, address + 1}});
        const uint8_t *byte = history_store(inference->recording->history, MEMORY_NOW, store) + address;
        debugger_seek(&debugger, cursor_at_start(inference));
        int hits = 0;
        for (uint8_t before = *byte; debugger_continue(&debugger, 1); hits++) {
            Cursor hit = debugger.cursor;
            changes += *byte != before;
            uint8_t after = *byte;
            debugger_seek(&debugger, cursor_at_block(inference, hit.step, hit.blocks - 1));
            cr_assert_eq(*byte, before);
            debugger_seek(&debugger, hit);
            before = after;
        }
        while (debugger_continue(&debugger, -1))
            hits--;
        cr_assert_eq(hits, 0);
    }
    cr_assert_gt(changes, 5);
}

Test(stepping, playback_keeps_its_speed_and_stops_at_a_breakpoint) {
    Cursor last;
    cr_assert(listing_search(inference, debugger.cursor, "'LAST'", 1, &last));
    breakpoint_toggle(&debugger.breakpoints,
                      (Breakpoint){BREAK_OPERATOR, .layer = inference->steps.items[last.step].layer});
    debugger_seek(&debugger, cursor_at_start(inference));
    debugger.speed = 2;
    debugger_play(&debugger, 1);
    for (int i = 0; i < 8; i++)
        cr_assert_null(debugger_advance(&debugger, 0.25));
    cr_assert_eq(debugger.cursor.cycle, 4);
    cr_assert(debugger_advance(&debugger, 1e9));
    cr_assert(!debugger.playing && debugger.cursor.step == last.step);
    debugger_play(&debugger, -1);
    cr_assert_null(debugger_advance(&debugger, 1e9));
    cr_assert_eq(debugger.cursor.cycle, 0);
}

Test(stepping, a_command_breakpoint_stops_with_the_register_just_set) {
    breakpoint_toggle(&debugger.breakpoints, (Breakpoint){BREAK_COMMAND, .id = CMD_OFM_DEPTH});
    debugger_seek(&debugger, cursor_at_start(inference));
    int hits = 0;
    for (; debugger_continue(&debugger, 1); hits++) {
        RegisterFile registers = inference_registers(inference, debugger.cursor.step, debugger.cursor.word);
        cr_assert_eq(registers.set_at[CMD_OFM_DEPTH], debugger.cursor.word);
        cr_assert_eq(registers.raw[CMD_OFM_DEPTH] + 1, (uint64_t)debugger_step(&debugger)->operation->ofm.extent.depth);
    }
    cr_assert_geq(hits, compiled->streams.count);
}

Test(stepping, the_first_mismatch_is_in_the_broken_operation) {
    cr_assert(!inference->recording->uncompared && !inference->recording->matching.differs);
    close_inference();
    Operation *broken = test_operation(compiled, OPERATION_DEPTHWISE, 0);
    broken->arithmetic.max = 30;
    open_inference();
    cr_assert(inference->recording->matching.differs);
    Element at;
    debugger_seek(&debugger, mismatch_cursor(inference, &at));
    cr_assert_eq(debugger_step(&debugger)->operation, broken);
    cr_assert(debugger_has_written(&debugger, at));
    cr_assert_gt(debugger.operands.difference_count, 0);
    FOR_EACH (wrong, &debugger.operands.differences) {
        double expected;
        cr_assert(reference_value(inference, debugger.cursor.step, *wrong, &expected, NULL) && expected > 30);
        cr_assert_eq(volume_value(&debugger.operands.volumes[OPERAND_OUTPUT], 0, *wrong), 30);
    }
}

Test(stepping, damaged_weights_end_the_values_and_not_the_timeline) {
    close_inference();
    Operation *broken = test_operation(compiled, OPERATION_DEPTHWISE, 0);
    broken->weights[0].length = 16;
    open_inference();
    assert_contains(inference->recording->trouble, "The values end early");
    cr_assert_eq(inference->steps.items[history_length(inference->recording->history)].operation, broken);
    breakpoint_toggle(&debugger.breakpoints, (Breakpoint){.kind = BREAK_FINDING});
    cr_assert(debugger_continue(&debugger, 1));
    cr_assert_eq(debugger_step(&debugger)->operation, broken);
    cr_assert_null(debugger.operands.volumes[OPERAND_OUTPUT].title);
    debugger_seek(&debugger, cursor_at_end(inference));
    cr_assert_gt(debugger.cursor.cycle, 0);
}

Test(stepping, an_operation_says_which_part_of_the_source_it_writes) {
    int index = 0;
    while (!step_is_kernel(&inference->steps.items[index]))
        index++;
    StepInfo *step = &inference->steps.items[index];
    Operation stripe = *step->operation;
    const int32_t reordered[] = {7, 3};
    Match match = {MATCH_EXACT, source.graphs.items->operators.items->outputs.items[0], 0, (int64_t)24 * 40, 40, NULL};
    step->operation = &stripe;
    step->match = &match;
    stripe.ofm.extent = (Extent){20, 24, 40};
    cr_assert_str_eq(step_counterpart(&arena, inference, index, true), "writes all of 'first' [1,20,24,40]");
    stripe.ofm.extent = (Extent){2, 24, 2};
    match.first = 5 * match.step_y;
    match.channels = reordered;
    cr_assert_str_eq(step_counterpart(&arena, inference, index, false),
                     "writes [0,5,0,3] to [0,6,23,7] of [1,20,24,40]");
    step->match = NULL;
    cr_assert_str_eq(step_counterpart(&arena, inference, index, false), "writes an intermediate result");
    inference->recording->matching.differs = true;
    cr_assert_str_eq(step_counterpart(&arena, inference, index, false), "matches no source tensor");
}

Test(stepping, only_the_first_mismatch_names_the_operators_that_were_not_compared) {
    int unchecked[] = {1, 2}, index = inference->stream_steps[1];
    cr_assert_str_empty(step_suspects(&arena, inference, index));
    inference->recording->matching.differs = true;
    inference->recording->matching.first = (Mismatch){.stream = 1, .unchecked = {unchecked, 2, 2}};
    cr_assert(strstr(step_suspects(&arena, inference, index), "operator 1 (DEPTHWISE_CONV_2D 'second') or 1 more"));
    cr_assert_str_empty(step_suspects(&arena, inference, index + 1));
}

Test(stepping, bytes_live_until_every_kernel_operation_in_their_steps_has_ended) {
    const StepInfo *steps = inference->steps.items;
    int early_ends = 0;
    for (int first = 0; first < inference->steps.count; first++)
        for (int last = first; last < inference->steps.count; last++) {
            Interval cycles = lifetime_cycles(inference, &(Lifetime){.first_step = first, .last_step = last});
            for (int i = first; i <= last; i++) {
                cr_assert(!step_is_kernel(&steps[i]) || cycles.end >= steps[i].end);
                early_ends += step_is_kernel(&steps[i]) && steps[last].end < steps[i].end;
            }
        }
    cr_assert_gt(early_ends, 0);
}
