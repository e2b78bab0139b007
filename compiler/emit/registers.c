#include "compiler/emit/registers.h"

#include "common/isa/generation.h"

static void emit_command(Arena *arena, const CommandSet *set, RegisterFile *registers, int id, uint64_t raw,
                         WordList *words) {
    StreamCommand command = {.id = id, .words = command_words(&set->table[id]), .raw = raw};
    uint32_t encoded[2] = {0};
    registers_apply(registers, &command, words->count);
    command_write(&set->table[id], raw, encoded);
    PUSH(arena, words, encoded[0]);
    if (command.words == 2)
        PUSH(arena, words, encoded[1]);
}

bool emit_registers(Arena *arena, const NpuConfig *npu, OperationList *operations, WordList *words, Error *error) {
    const CommandSet *set = generation_of(npu)->commands;
    RegisterFile registers = {0};
    FOR_EACH (operation, operations) {
        RegisterValues values;
        if (set->forget)
            set->forget(operation, false, &registers);
        if (!set->to_registers(npu, &registers, operation, &values, error))
            return FAIL_IN(error, "operation %d (%s)", (int)(operation - operations->items),
                           operation_name(operation->kind));
        if (is_kernel_operation(operation->kind))
            set->complete(npu, &registers, operation, &values);
        operation->first_word = words->count;
        // Nothing is known of the registers at the start, so each one is written when it is first used.
        for (int id = 0; id < set->count; id++)
            if (values.used[id] && id != values.command &&
                (!registers.is_set[id] || registers.raw[id] != values.raw[id]))
                emit_command(arena, set, &registers, id, values.raw[id], words);
        emit_command(arena, set, &registers, values.command, values.raw[values.command], words);
        operation->end_word = words->count;
        if (set->forget)
            set->forget(operation, true, &registers);
    }
    return true;
}
