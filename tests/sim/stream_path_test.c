// Streams that branch.
#include "sim/stream_path.h"

#include "common/image/load.h"
#include "common/image/payload.h"
#include "common/isa/generation.h"
#include "common/isa/register_map.h"
#include "compiler/emit/registers.h"
#include "sim/analysis/unroll.h"
#include "sim/device/device.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>

static Arena arena;
static Error error;
static const NpuConfig *npu;
static StreamRunner *runner;
static OperationList operations;
static WordList words;
static int32_t cells[16];

enum { COUNTER = 0, FLAG = 4 }; // places in `cells`
enum { INCREMENT, COMPARE, WAIT, JUMP_BACK };

static FeatureMap cell_map(int cell) {
    return (FeatureMap){
        {1, 1, 1},     REGION_ARENA, 4, true, .width0 = 1, .height0 = 1, .height1 = 1, .base = {cell * 4},
        .stride_y = 4, .stride_x = 4};
}

static void add_with_scalar(OperationKind kind, int32_t scalar, bool swap, int output) {
    Operation operation = {kind, .ifm = cell_map(COUNTER), .ifm2 = cell_map(0), .ofm = cell_map(output),
                           .block = {2, 2, 16}};
    operation.arithmetic = (Arithmetic){ONE_TAP, ONE_TAP, .swap_operands = swap, .uses_scalar = true, .scalar = scalar};
    prepare_operation(npu, &operation);
    PUSH(&arena, &operations, operation);
}

// do counter += 1; while (6 > counter);
static void set_up(void) {
    npu = npu_config_named("ethos-u85-256");
    runner = stream_runner_create(npu, NULL, &error);
    add_with_scalar(OPERATION_ADD, 1, false, COUNTER);
    add_with_scalar(OPERATION_GREATER, 6, true, FLAG);
    PUSH(&arena, &operations, (Operation){.kind = OPERATION_KERNEL_WAIT});
    PUSH(&arena, &operations, (Operation){.kind = OPERATION_BRANCH_IF});
    PUSH(&arena, &operations, (Operation){.kind = OPERATION_STOP});
}

static void tear_down(void) {
    stream_runner_destroy(runner);
    arena_free(&arena);
}

TestSuite(stream_path, .init = set_up, .fini = tear_down);

static bool run(void) {
    words.count = 0;
    cr_assert(emit_registers(&arena, npu, &operations, &words, &error), "%s", error.message);
    Region regions[REGION_COUNT] = {[REGION_ARENA] = {(uint8_t *)cells, sizeof cells, false}};
    return stream_runner_run(runner, words.items, words.count, regions, &error);
}

Test(stream_path, a_loop_is_timed_for_as_often_as_it_turns) {
    const StreamRun *result = stream_runner_result(runner);
    cr_assert(run(), "%s", error.message);
    cr_assert(cells[COUNTER] == 6 && result->operations.count == 6 * 4 + 1);
    cr_assert_eq(result->findings.hazards.count + result->findings.warnings.count, 0);
    int64_t six_turns = result->counters.cycles;
    cr_assert(run() && cells[COUNTER] == 7 && result->operations.count == 4 + 1);
    cr_assert_lt(result->counters.cycles, six_turns);
}

// The second turn starts after the increment's registers, so it adds with the comparison's: into the flag.
Test(stream_path, registers_are_those_of_the_way_taken) {
    cr_assert(run());
    cells[COUNTER] = 0;
    operations.items[JUMP_BACK].parameter = operations.items[INCREMENT].end_word - 1;
    cr_assert_not(run());
    cr_assert_eq(cells[COUNTER], 1);
    cr_assert_eq(error.kind, ERROR_REQUEST);
    assert_contains(error.message, "has not stopped after 131072 operations");
}

Test(stream_path, a_target_must_be_a_command) {
    operations.items[JUMP_BACK].parameter = 1000;
    cr_assert_not(run());
    assert_contains(error.message, "its target is word 1000");
    int second_word = 1;
    while (!(words.items[second_word - 1] & PAYLOAD_FLAG))
        second_word++;
    operations.items[JUMP_BACK].parameter = second_word;
    cr_assert_not(run());
    assert_contains(error.message, "the second word of a command");
}

Test(stream_path, the_condition_is_one_element_that_was_waited_for) {
    operations.items[WAIT].parameter = 1;
    cr_assert(run());
    assert_contains(stream_runner_result(runner)->findings.hazards.items[0].message, "Put KERNEL_WAIT 0 before it");
    Operation *compare = &operations.items[COMPARE];
    compare->ifm.extent.depth = compare->ofm.extent.depth = 2;
    cr_assert_not(run());
    assert_contains(error.message, "its condition is unpredictable");
}

static int64_t cycles_of(const Image *image, bool skip_values) {
    Simulator *simulator = simulator_create(image, &(SimulatorOptions){.skip_values = skip_values}, &error);
    cr_assert(simulator && simulator_run(simulator, &error), "%s", error.message);
    int64_t cycles = simulator_result(simulator)->counters.cycles;
    cr_assert_eq(simulator_result(simulator)->findings.hazards.count, 0);
    simulator_destroy(simulator);
    return cycles;
}

Test(stream_path, an_image_takes_the_same_time_with_values_without_and_unrolled) {
    cr_assert(run());
    static const uint8_t zeros[sizeof cells];
    Bytes bytes;
    LoadedFile file;
    Image image;
    Payload payload = {npu, .commands = {(const uint8_t *)words.items, words.count * sizeof *words.items}};
    cr_assert(
        payload_write(&arena, &payload, &bytes, &error) && load_bytes(&arena, bytes, &file, &error) &&
            image_load(&arena, &file, &(ImageRequest){.regions[REGION_ARENA] = {zeros, sizeof zeros}}, &image, &error),
        "%s", error.message);
    const Image *unrolled = unroll_branches(&arena, &image, NULL, &error);
    cr_assert(unrolled && unrolled->streams.items[0].operations.count == 6 * 4 + 1);
    int64_t cycles = stream_runner_result(runner)->counters.cycles;
    cr_assert(cycles_of(&image, false) == cycles && cycles_of(&image, true) == cycles &&
              cycles_of(unrolled, true) == cycles);
}

enum { COMMANDS_AT = 0x1000 }; // and the cells are at 0

static bool access_guest(void *context, uint64_t address, void *data, size_t size, bool write) {
    (void)context;
    uint8_t *bytes = address == COMMANDS_AT ? (uint8_t *)words.items : (uint8_t *)cells + address;
    memcpy(write ? bytes : data, write ? data : bytes, size);
    return true;
}

Test(stream_path, the_device_follows_a_loop) {
    cr_assert(emit_registers(&arena, npu, &operations, &words, &error));
    Device *device = device_create(&(DeviceOptions){npu, .bus = {access_guest, NULL}});
    cr_assert(device_write(device, REGISTER_QBASE, COMMANDS_AT, &error) &&
                  device_write(device, REGISTER_QSIZE, 4 * (uint32_t)words.count, &error) &&
                  device_write(device, REGISTER_CMD, 1, &error),
              "%s", error.message);
    cr_assert(cells[COUNTER] == 6 && device_read(device, REGISTER_STATUS) & STATUS_END_REACHED);
    device_destroy(device);
}

Test(stream_path, the_device_notices_a_way_that_leaves_the_memory_it_copied) {
    OperationList executed = {0};
    PUSH(&arena, &executed, operations.items[INCREMENT]);
    cr_assert(guest_memory_suffices(npu, &operations, &executed));
    executed.items[0].ofm = cell_map(FLAG + 1);
    cr_assert_not(guest_memory_suffices(npu, &operations, &executed));
}
