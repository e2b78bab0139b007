#include "common/isa/decoder.h"

#include "common/isa/generation.h"

bool decode_next(StreamReader *reader, Operation *operation, Error *error) {
    const NpuConfig *npu = reader->npu;
    const CommandSet *set = generation_of(npu)->commands;
    StreamCommand command;
    for (int at = reader->position; at < reader->word_count; at += command.words) {
        if (!command_read(npu, reader->words, reader->word_count, at, &command, error))
            return false;
        const CommandInfo *info = &set->table[command.id];
        if (npu_lacks(npu, info))
            return FAIL_CHECK(error, "word %d (%s): the %s lacks this command", at, info->name, npu->name);
        registers_apply(&reader->registers, &command, at);
        if (!info->issues)
            continue;
        if (!set->to_operation(npu, &reader->registers, command.id, operation, error))
            return FAIL_IN(error, "word %d (%s)", at, info->name);
        operation->first_word = reader->position;
        operation->end_word = reader->position = at + command.words;
        return true;
    }
    return FAIL_CHECK(error, "word %d: the stream ends without a STOP, so the NPU would never finish",
                      reader->word_count);
}

// Operations are large, so the list is sized once.
static int count_operations(const NpuConfig *npu, const uint32_t *words, int word_count) {
    const CommandInfo *table = generation_of(npu)->commands->table;
    int count = 0;
    StreamCommand command;
    Error unreadable;
    for (int at = 0; at < word_count && command_read(npu, words, word_count, at, &command, &unreadable);
         at += command.words) {
        count += table[command.id].issues;
        if (table[command.id].code == STOP_CODE)
            break;
    }
    return count;
}

bool decode_stream(Arena *arena, const NpuConfig *npu, const uint32_t *words, int word_count, OperationList *operations,
                   Error *error) {
    int count = count_operations(npu, words, word_count);
    *operations = (OperationList){arena_try_alloc(arena, (count + 1U) * sizeof(Operation)), .capacity = count};
    if (!operations->items)
        return FAIL(error, "there is not enough memory for the stream's %d operations", count);
    StreamReader reader = {npu, words, .word_count = word_count};
    while (decode_next(&reader, &operations->items[operations->count], error))
        if (operations->items[operations->count++].kind == OPERATION_STOP)
            return true;
    return false;
}

void registers_used(const NpuConfig *npu, const Operation *operation, bool used[MAX_COMMANDS]) {
    RegisterValues values;
    Error misfit;
    generation_of(npu)->commands->to_registers(npu, &(RegisterFile){0}, operation, &values, &misfit);
    for (int id = 0; id < MAX_COMMANDS; id++)
        used[id] = id != values.command && values.used[id];
}
