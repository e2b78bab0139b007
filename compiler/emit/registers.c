#include "compiler/emit/registers.h"

#include "common/isa/decoder.h"
#include "common/isa/jobs.h"
#include "common/isa/u55/binding.h"

static void emit_command(Arena *arena, RegisterFile *registers, CommandId id, uint64_t raw, WordList *words) {
    StreamCommand command = {.id = id, .words = command_words(id), .raw = raw};
    uint32_t encoded[2] = {0};
    registers_apply(registers, &command, words->count);
    command_write(id, raw, encoded);
    PUSH(arena, words, encoded[0]);
    if (command.words == 2)
        PUSH(arena, words, encoded[1]);
}

static void set_unused(const NpuConfig *npu, RegisterValues *values, int id, int64_t value) {
    if (!values->used[id])
        values->used[id] = field_put(npu, &command_table[id].fields[0], true, value, &values->raw[id]);
}

// `first` is CMD_IFM, CMD_IFM2 or CMD_OFM. Linux's driver refuses a map with a register that was never written.
static void complete_map(const NpuConfig *npu, const RegisterFile *registers, int first, const FeatureMap *map,
                         RegisterValues *values) {
    set_unused(npu, values, first + MAP_STRIDE_X, (int64_t)BRICK_DEPTH * map->element_bytes);
    if (!registers->set_at[first + MAP_STRIDE_C])
        set_unused(npu, values, first + MAP_STRIDE_C, map->element_bytes);
    if (!registers->set_at[first + MAP_HEIGHT1])
        set_unused(npu, values, first + MAP_HEIGHT1, map->extent.height);
    for (int id = first + MAP_BASE0; id < first + MAP_STRIDE_X; id++)
        if (!registers->set_at[id])
            set_unused(npu, values, id, 0);
}

// Gives harmless values to the registers that the operation should ignore, in case a chip does not.
static void complete_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                               RegisterValues *values) {
    complete_map(npu, registers, CMD_IFM, &operation->ifm, values);
    if (reads_ifm2(operation))
        complete_map(npu, registers, CMD_IFM2, &operation->ifm2, values);
    complete_map(npu, registers, CMD_OFM, &operation->ofm, values);
    // A 32-bit output has no zero point or clamp, and Regor writes these.
    set_unused(npu, values, CMD_OFM + MAP_ZERO_POINT, 0);
    set_unused(npu, values, CMD_ACTIVATION_MIN, INT16_MIN);
    set_unused(npu, values, CMD_ACTIVATION_MAX, INT16_MAX);
}

bool emit_registers(Arena *arena, const NpuConfig *npu, OperationList *operations, WordList *words, Error *error) {
    RegisterFile registers = {0};
    FOR_EACH (operation, operations) {
        RegisterValues values;
        if (!operation_to_registers(npu, &registers, operation, &values, error))
            return FAIL_IN(error, "operation %d (%s)", (int)(operation - operations->items),
                           operation_name(operation->kind));
        if (is_kernel_operation(operation->kind))
            complete_registers(npu, &registers, operation, &values);
        operation->first_word = words->count;
        // Nothing is known of the registers at the start, so each one is written when it is first used.
        for (int id = CMD_FIRST_REGISTER; id < CMD_COUNT; id++)
            if (values.used[id] && (!registers.set_at[id] || registers.raw[id] != values.raw[id]))
                emit_command(arena, &registers, id, values.raw[id], words);
        for (int id = 0; id < CMD_FIRST_REGISTER; id++)
            if (values.used[id])
                emit_command(arena, &registers, id, values.raw[id], words);
        operation->end_word = words->count;
    }
    return true;
}
