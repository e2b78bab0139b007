#include "common/isa/decoder.h"

#include "common/isa/caution.h"
#include "common/isa/u55/binding.h"

// Operations are large, so the list is sized once.
static int count_operations(const uint32_t *words, int word_count) {
    int count = 0;
    StreamCommand command;
    Error unreadable;
    for (int at = 0; at < word_count && command_read(words, word_count, at, &command, &unreadable);
         at += command.words) {
        count += command.id < CMD_FIRST_REGISTER;
        if (command.id == CMD_STOP)
            break;
    }
    return count;
}

bool decode_stream(Arena *arena, const NpuConfig *npu, const uint32_t *words, int word_count, OperationList *operations,
                   Error *error) {
    int count = count_operations(words, word_count);
    *operations = (OperationList){arena_try_alloc(arena, (count + 1U) * sizeof(Operation)), .capacity = count};
    if (!operations->items)
        return FAIL(error, "there is not enough memory for the stream's %d operations", count);

    RegisterFile registers = {0};
    StreamCommand command;
    for (int at = 0, first_word = 0; at < word_count; at += command.words) {
        if (!command_read(words, word_count, at, &command, error))
            return false;
        const CommandInfo *info = &command_table[command.id];
        if (info->u65_only && npu->product != PRODUCT_U65)
            return FAIL_CHECK(error, "word %d (%s): the %s lacks this command", at, info->name, npu->name);
        registers_apply(&registers, &command, at);
        if (command.id >= CMD_FIRST_REGISTER)
            continue;

        Operation *operation = &operations->items[operations->count];
        if (!operation_from_registers(npu, &registers, command.id, operation, error))
            return FAIL_IN(error, "word %d (%s)", at, info->name);
        operation->u55.has_stale_register =
            is_kernel_operation(operation->kind) && leaves_register_stale(npu, &registers, operation);
        operation->first_word = first_word;
        operation->end_word = first_word = at + 1;
        operations->count++;
        if (command.id == CMD_STOP)
            return true;
    }
    return FAIL_CHECK(error, "word %d: the stream ends without a STOP, so the NPU would never finish", word_count);
}

void registers_used(const NpuConfig *npu, const Operation *operation, bool used[CMD_COUNT]) {
    RegisterValues values;
    Error misfit;
    operation_to_registers(npu, &(RegisterFile){0}, operation, &values, &misfit);
    for (int id = 0; id < CMD_COUNT; id++)
        used[id] = id >= CMD_FIRST_REGISTER && values.used[id];
}
