#include "common/isa/decoder.h"

#include "common/isa/footprint.h"
#include "common/isa/generation.h"

static bool check_chained_input(const StreamReader *reader, const FeatureMap *input, Error *error) {
    const FeatureMap *result = &reader->chain.result;
    if (!input->is_chained)
        return true;
    if (reader->chain.links == 0 || input->region != result->region)
        return FAIL_CHECK(error, "it reads chain buffer %d, which the operation before it did not write",
                          input->region);
    if (!same_extent(input->extent, result->extent) || input->element_bytes != result->element_bytes)
        return FAIL_CHECK(error, "it reads chain buffer %d with another shape or element size than it was written with",
                          input->region);
    return true;
}

// Everything that follows a chain may count on each link reading just what the one before it wrote.
static bool follow_chain(StreamReader *reader, Operation *operation, Error *error) {
    if (operation->kind == OPERATION_DMA_WAIT)
        return true;
    if (!check_chained_input(reader, &operation->ifm, error) || !check_chained_input(reader, &operation->ifm2, error))
        return false;
    if (reader->chain.links > 0) {
        if (!continues_chain(operation))
            return FAIL_CHECK(error, "it follows a link of a chain, but does not read its result in chain buffer %d",
                              reader->chain.result.region);
        if (!same_extent(operation->ofm.extent, reader->chain.result.extent))
            return FAIL_CHECK(error, "it broadcasts the chain's result, but all links must have one OFM shape");
        operation->blockdep = reader->chain.blockdep;
    }
    reader->chain.links = operation->ofm.is_chained ? reader->chain.links + 1 : 0;
    if (reader->chain.links >= MAX_CHAIN_LINKS)
        return FAIL_CHECK(error, "it is link %d of a chain, and so must write to memory", MAX_CHAIN_LINKS);
    reader->chain.result = operation->ofm;
    reader->chain.blockdep = operation->blockdep;
    return true;
}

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
        if (!set->to_operation(npu, &reader->registers, command.id, operation, error) ||
            (set->forget && !follow_chain(reader, operation, error)))
            return FAIL_IN(error, "word %d (%s)", at, info->name);
        if (set->forget)
            set->forget(operation, true, &reader->registers);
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
    bool has_branch = false;
    StreamCommand command;
    Error unreadable;
    for (int at = 0; at < word_count && command_read(npu, words, word_count, at, &command, &unreadable);
         at += command.words) {
        count += table[command.id].issues;
        has_branch |= table[command.id].issues && command.words == 2; // no other operation has a payload
        if (table[command.id].code == STOP_CODE && !has_branch)
            break;
    }
    return count;
}

int operation_at_word(const OperationList *operations, int word) {
    int low = 0, high = operations->count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (operations->items[middle].end_word <= word)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool starts_command(const NpuConfig *npu, const StreamReader *reader, int from, int word) {
    StreamCommand command;
    Error unreadable;
    while (from < word && command_read(npu, reader->words, reader->word_count, from, &command, &unreadable))
        from += command.words;
    return from == word;
}

static bool check_branches(const NpuConfig *npu, const StreamReader *reader, const OperationList *operations,
                           Error *error) {
    FOR_EACH (branch, operations) {
        if (!has_trait(branch->kind, TRAIT_BRANCH))
            continue;
        const Operation *target = &operations->items[operation_at_word(operations, branch->parameter)];
        if (!starts_command(npu, reader, target->first_word, branch->parameter))
            return FAIL_CHECK(error, "word %d (BRANCH): its target, word %d, is the second word of a command",
                              branch->end_word - 2, branch->parameter);
    }
    return true;
}

bool decode_stream(Arena *arena, const NpuConfig *npu, const uint32_t *words, int word_count, OperationList *operations,
                   Error *error) {
    int count = count_operations(npu, words, word_count);
    *operations = (OperationList){arena_try_alloc(arena, (count + 1U) * sizeof(Operation)), .capacity = count};
    if (!operations->items)
        return FAIL(error, "there is not enough memory for the stream's %d operations", count);
    StreamReader reader = {npu, words, .word_count = word_count};
    for (int32_t furthest = 0; decode_next(&reader, &operations->items[operations->count], error);) {
        const Operation *operation = &operations->items[operations->count++];
        if (has_trait(operation->kind, TRAIT_BRANCH) && operation->parameter > furthest)
            furthest = operation->parameter;
        // A stream may also end with a jump back, after which nothing can run.
        if ((operation->kind == OPERATION_STOP || operation->kind == OPERATION_BRANCH) && furthest < reader.position)
            return check_branches(npu, &reader, operations, error);
        if (furthest >= word_count)
            return FAIL_CHECK(error, "word %d (BRANCH): its target is word %d, and the stream has only %d",
                              operation->end_word - 2, furthest, word_count);
    }
    return false;
}

void registers_used(const NpuConfig *npu, const Operation *operation, bool used[MAX_COMMANDS]) {
    RegisterValues values;
    Error misfit;
    generation_of(npu)->commands->to_registers(npu, &(RegisterFile){0}, operation, &values, &misfit);
    for (int id = 0; id < MAX_COMMANDS; id++)
        used[id] = id != values.command && values.used[id];
}
