#include "common/isa/caution.h"
#include "common/isa/decoder.h"
#include "common/isa/u55/binding.h"
#include "common/isa/u55/commands.h"
#include "compiler/emit/registers.h"
#include "tests/sim/datapath/rig.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

static OperationList through_words(Arena *arena, const NpuConfig *npu, OperationList *operations) {
    WordList words = {0};
    OperationList decoded;
    Error error;
    PUSH(arena, operations, (Operation){.kind = OPERATION_STOP, .parameter = 0xFFFF});
    cr_assert(emit_registers(arena, npu, operations, &words, &error), "%s", error.message);
    cr_assert(decode_stream(arena, npu, words.items, words.count, &decoded, &error), "%s", error.message);
    cr_assert_eq(decoded.count, operations->count);
    for (int i = 0; i < decoded.count; i++)
        cr_assert(decoded.items[i].first_word == operations->items[i].first_word &&
                  decoded.items[i].end_word == operations->items[i].end_word);
    return decoded;
}

static const uint8_t *output_of(Rig *rig, const Operation *operation) {
    Memory memory = rig->memory;
    Region *ofm = &memory.regions[RIG_OFM];
    ofm->data = arena_copy(&rig->arena, ofm->data, ofm->size);
    Datapath *datapath = datapath_create(rig->npu, KERNELS_BEST);
    Error error;
    bool overflowed = false;
    cr_assert(datapath_run(datapath, operation, &memory, &overflowed, &error), "%s", error.message);
    datapath_destroy(datapath);
    return ofm->data;
}

Test(registers, an_operation_computes_the_same_whatever_came_before) {
    for (int seed = 0; seed < 400; seed++) {
        Random random = {seed};
        Rig rig = rig_random(&random), before = rig_random(&random);
        before.operation.u55.cores = rig.operation.u55.cores;
        OperationList operations = {0};
        PUSH(&rig.arena, &operations, before.operation);
        PUSH(&rig.arena, &operations, rig.operation);
        OperationList decoded = through_words(&rig.arena, rig.npu, &operations);
        cr_assert(memcmp(output_of(&rig, &rig.operation), output_of(&rig, &decoded.items[1]),
                         rig.memory.regions[RIG_OFM].size) == 0,
                  "case %d", seed);
        arena_free(&rig.arena);
        arena_free(&before.arena);
    }
}

Test(registers, only_changes_are_written) {
    Rig rig = rig_start(OPERATION_ADD, (Extent){8, 8, 8}, 1, 1);
    OperationList operations = {0};
    PUSH(&rig.arena, &operations, rig.operation);
    PUSH(&rig.arena, &operations, rig.operation);
    rig.operation.ofm.extent.height = 4; // the IFM's tile may stay, and those of IFM2 and the OFM must follow
    rig.operation.ofm.base[3] = rig.operation.weights[0].length = 64;
    PUSH(&rig.arena, &operations, rig.operation);
    through_words(&rig.arena, rig.npu, &operations);
    cr_assert_eq(operations.items[1].end_word - operations.items[1].first_word, 1);
    cr_assert_eq(operations.items[2].end_word - operations.items[2].first_word, 4);
    arena_free(&rig.arena);
}

Test(registers, copies_and_waits_come_back) {
    Arena arena = {0};
    OperationList operations = {0};
    PUSH(&arena, &operations,
         (Operation){.kind = OPERATION_DMA,
                     .dma = {{0, 1LL << 35, 256}, {REGION_INTERNAL, 47104, 256}, .dimensions = 1},
                     .u55.core_mask = 3});
    PUSH(&arena, &operations,
         (Operation){
             .kind = OPERATION_DMA,
             .dma = {{1, 3, 5}, {2, 7, 5}, 3, {2, 4}, .source_strides = {11, 18}, .destination_strides = {5, 10}}});
    PUSH(&arena, &operations, (Operation){.kind = OPERATION_KERNEL_WAIT, .parameter = 1});
    OperationList decoded = through_words(&arena, npu_config_named("ethos-u65-512"), &operations);
    const Transfer *table = &decoded.items[0].dma, *planes = &decoded.items[1].dma;
    cr_assert(table->source.offset == 1LL << 35 && table->destination.region == REGION_INTERNAL &&
              decoded.items[0].u55.core_mask == 3);
    cr_assert(planes->dimensions == 3 && planes->sizes[1] == 4 && planes->source_strides[1] == 18 &&
              planes->destination_strides[1] == 10);
    cr_assert(decoded.items[2].kind == OPERATION_KERNEL_WAIT && decoded.items[2].parameter == 1);
    arena_free(&arena);
}

static void expect_refusal(Rig *rig, const char *part) {
    OperationList operations = {&rig->operation, 1, 1};
    WordList words = {0};
    Error error;
    cr_assert_not(emit_registers(&rig->arena, rig->npu, &operations, &words, &error));
    assert_contains(error.message, part);
    arena_free(&rig->arena);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `change` starts with a member's name
#define REFUSED(change, part)                                             \
    do {                                                                  \
        Rig rig = rig_start(OPERATION_MAX_POOL, (Extent){1, 1, 1}, 1, 1); \
        rig.operation.change;                                             \
        expect_refusal(&rig, part);                                       \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

Test(registers, a_value_that_does_not_fit_is_never_masked) {
    REFUSED(block.depth = 129, "operation 0 (MAX_POOL): OFM_BLK_DEPTH_M1 cannot hold 129");
    REFUSED(block.height = 0, "OFM_BLK_HEIGHT_M1 cannot hold 0");
    REFUSED(arithmetic.x.stride = 5, "KERNEL_STRIDE cannot hold 5 as its stride_x");
    REFUSED(arithmetic.scale.shift = 64, "OFM_SCALE cannot hold 64 as its shift");
    REFUSED(ifm.zero_point = 32768, "IFM_ZERO_POINT cannot hold 32768");
    REFUSED(ifm.base[0] = 1LL << 32, "IFM_BASE0 cannot hold 4294967296");
    REFUSED(ofm.base[0] = -16, "OFM_BASE0 cannot hold -16");
    REFUSED(ofm.stride_y = 1LL << 31, "OFM_STRIDE_Y cannot hold");
    REFUSED(ofm.element_bytes = 8, "OFM_PRECISION cannot hold");
}

Test(registers, none_is_left_stale) {
    Rig rig = rig_start(OPERATION_ADD, (Extent){8, 8, 8}, 1, 1);
    OperationList operations = {0}, decoded;
    PUSH(&rig.arena, &operations, rig.operation);
    rig.operation.ifm.layout = LAYOUT_NHCWB16;
    rig.operation.ofm.extent.height = 4;
    PUSH(&rig.arena, &operations, rig.operation);
    PUSH(&rig.arena, &operations, (Operation){.kind = OPERATION_STOP});
    WordList words = {0};
    Error error;
    cr_assert(emit_registers(&rig.arena, rig.npu, &operations, &words, &error));
    cr_assert(decode_stream(&rig.arena, rig.npu, words.items, words.count, &decoded, &error));
    cr_assert(!decoded.items[0].u55.has_stale_register && !decoded.items[1].u55.has_stale_register);

    const CommandId needed[] = {CMD_IFM + MAP_BASE0 + 3, CMD_IFM + MAP_STRIDE_X, CMD_OFM + MAP_HEIGHT0};
    for (int i = 0; i < COUNT_OF(needed); i++) {
        RegisterFile registers = {0};
        registers_replay(rig.npu, &registers, words.items, words.count, 0, words.count);
        cr_assert_not(leaves_register_stale(rig.npu, &registers, &decoded.items[1]));
        RegisterFile earlier = {0};
        registers_replay(rig.npu, &earlier, words.items, words.count, 0, i ? decoded.items[0].end_word : 0);
        registers.raw[needed[i]] = earlier.raw[needed[i]];
        registers.is_set[needed[i]] = earlier.is_set[needed[i]];
        cr_assert(leaves_register_stale(rig.npu, &registers, &decoded.items[1]), "%s",
                  u55_command_table[needed[i]].name);
    }
    arena_free(&rig.arena);
}
