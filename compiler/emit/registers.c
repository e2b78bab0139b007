#include "compiler/emit/registers.h"

#include "common/isa/binding.h"
#include "common/isa/decoder.h"

static void emit_command(Arena *arena, RegisterFile *registers, CommandId id, uint64_t raw, WordList *words) {
    StreamCommand command = {.id = id, .words = command_words(id), .raw = raw};
    uint32_t encoded[2] = {0};
    registers_apply(registers, &command, words->count);
    command_write(id, raw, encoded);
    PUSH(arena, words, encoded[0]);
    if (command.words == 2)
        PUSH(arena, words, encoded[1]);
}

bool emit_registers(Arena *arena, const NpuConfig *npu, OperationList *operations, WordList *words, Error *error) {
    RegisterFile registers = {0};
    FOR_EACH (operation, operations) {
        RegisterValues values;
        if (!operation_to_registers(npu, &registers, operation, &values, error))
            return FAIL_IN(error, "operation %d (%s)", (int)(operation - operations->items),
                           operation_name(operation->kind));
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
