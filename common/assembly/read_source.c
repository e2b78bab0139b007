#include "common/assembly/assembly.h"

#include "common/assembly/syntax.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/isa/decoder.h"
#include "common/isa/generation.h"

enum { NO_COMMAND = -1 };

// A branch whose target is filled in at the end of its stream.
typedef struct {
    AsmWord label;
    int word; // that holds the target
} PendingBranch;

typedef struct {
    Arena *arena;
    AssembledText *assembly;
    Error *error;
    const CommandSet *set; // NULL until the NPU is known
    const char *names[MAX_COMMANDS];
    Map by_name, stream_numbers;

    // The stream so far. It is decoded as it grows, which holds each operation to the generation's binding.
    AssembledStream *stream;
    StreamReader reader;
    RegisterFile written; // `is_set` only where the value is certain to be in force
    Map labels;           // to words
    LIST(PendingBranch) branches;
    AsmWord last; // its latest operation, label or heading

    // The operation so far
    int command;
    AsmLine lines[MAX_COMMANDS]; // by command; empty for those that it does not list
} Assembler;

static void choose_npu(Assembler *assembler, const NpuConfig *npu) {
    assembler->assembly->npu = npu;
    assembler->set = generation_of(npu)->commands;
    for (int id = 0; id < assembler->set->count; id++) {
        assembler->names[id] = assembly_name(assembler->arena, &assembler->set->table[id]);
        *map_slot(assembler->arena, &assembler->by_name, map_text_key(assembler->names[id])) = id;
    }
}

// A zero point or a clamp takes its sign from other registers, so those come first.
static bool parse_operation(Assembler *assembler, RegisterFile *wanted, AsmWord *label) {
    const NpuConfig *npu = assembler->assembly->npu;
    for (int elements = 0; elements < 2; elements++)
        for (int id = 0; id < assembler->set->count; id++) {
            const CommandInfo *info = &assembler->set->table[id];
            if (!assembler->lines[id].count || (info->fields[0].kind == FIELD_ELEMENT) != elements)
                continue;
            bool is_signed = elements && assembler->set->holds_signed_element(npu, wanted, id);
            if (!asm_parse_fields(assembler->arena, npu, info, &assembler->lines[id], is_signed, &wanted->raw[id],
                                  label, assembler->error))
                return false;
            wanted->is_set[id] = true;
        }
    return true;
}

static void write_command(Assembler *assembler, int id, uint64_t raw) {
    const CommandInfo *info = &assembler->set->table[id];
    uint32_t words[2];
    command_write(info, raw, words);
    registers_apply(&assembler->written, &(StreamCommand){id, command_words(info), raw},
                    assembler->stream->words.count);
    for (int i = 0; i < command_words(info); i++)
        PUSH(assembler->arena, &assembler->stream->words, words[i]);
}

static bool check_listed(const Assembler *assembler, const Operation *operation) {
    bool used[MAX_COMMANDS];
    const char *missing = NULL;
    registers_used(assembler->assembly->npu, operation, used);
    for (int id = 0; id < assembler->set->count; id++)
        if (used[id] && !assembler->lines[id].count)
            missing = missing ? arena_printf(assembler->arena, "%s, %s", missing, assembler->names[id])
                              : assembler->names[id];
    return !missing || FAIL_AT(assembler->error, assembler->last,
                               "an operation lists each register that it uses, and this %s lacks %s",
                               assembler->names[assembler->command], missing);
}

// The decoder's messages start with a word's position, which means nothing to the text's author.
static bool blame_operation(const Assembler *assembler, const Error *cause) {
    const char *reason = strstr(cause->message, "): ");
    return FAIL_AT(assembler->error, assembler->last, "%s", reason ? reason + strlen("): ") : cause->message);
}

// Where control may arrive from elsewhere, nothing is known of the registers.
static void forget_registers(Assembler *assembler) {
    memset(assembler->written.is_set, 0, sizeof assembler->written.is_set);
}

static void write_operation(Assembler *assembler, const RegisterFile *wanted) {
    const CommandSet *set = assembler->set;
    RegisterFile *written = &assembler->written;
    Operation operation = {0};
    Error reported_later;
    if (set->forget &&
        set->to_operation(assembler->assembly->npu, wanted, assembler->command, &operation, &reported_later))
        set->forget(&operation, false, written);
    for (int id = 0; id < set->count; id++)
        if (assembler->lines[id].count && id != assembler->command &&
            (!written->is_set[id] || written->raw[id] != wanted->raw[id]))
            write_command(assembler, id, wanted->raw[id]);
    write_command(assembler, assembler->command, wanted->raw[assembler->command]);
    if (set->forget)
        set->forget(&operation, true, written);
}

static bool end_operation(Assembler *assembler) {
    if (assembler->command == NO_COMMAND)
        return true;
    RegisterFile wanted = assembler->reader.registers;
    AsmWord label = {0};
    if (!parse_operation(assembler, &wanted, &label))
        return false;
    write_operation(assembler, &wanted);
    StreamReader *reader = &assembler->reader;
    reader->words = assembler->stream->words.items;
    reader->word_count = assembler->stream->words.count;
    Operation operation = {0};
    Error cause;
    if (!decode_next(reader, &operation, &cause))
        return blame_operation(assembler, &cause);
    if (!check_listed(assembler, &operation))
        return false;
    if (label.text) {
        PUSH(assembler->arena, &assembler->branches, (PendingBranch){label, reader->word_count - 1});
        forget_registers(assembler);
    }
    for (int id = 0; id < assembler->set->count; id++)
        assembler->lines[id].count = 0;
    assembler->command = NO_COMMAND;
    return true;
}

static bool fill_in_branches(Assembler *assembler) {
    FOR_EACH (branch, &assembler->branches) {
        int target = map_find(&assembler->labels, map_text_key(branch->label.text));
        if (target < 0)
            return FAIL_AT(assembler->error, branch->label, "this stream has no label '%.40s'", branch->label.text);
        if (target == assembler->stream->words.count)
            return FAIL_AT(assembler->error, branch->label, "no operation follows the label '%.40s'",
                           branch->label.text);
        assembler->stream->words.items[branch->word] = (uint32_t)(target * sizeof(uint32_t));
    }
    return true;
}

static bool end_stream(Assembler *assembler) {
    if (!assembler->stream)
        return true;
    if (!end_operation(assembler) || !fill_in_branches(assembler))
        return false;
    Arena scratch = {0};
    OperationList operations;
    Error cause;
    int count = assembler->stream->words.count;
    bool ends =
        decode_stream(&scratch, assembler->assembly->npu, assembler->stream->words.items, count, &operations, &cause);
    bool is_whole = ends && operations.items[operations.count - 1].end_word == count;
    arena_free(&scratch);
    if (!ends)
        return FAIL_AT(assembler->error, assembler->last, "%s",
                       cause.kind == ERROR_CHECK ? "the stream must end with STOP, or the NPU would never finish"
                                                 : cause.message);
    return is_whole ||
           FAIL_AT(assembler->error, assembler->last, "this can never run, since the stream has ended before it");
}

static bool start_stream(Assembler *assembler, int number, AsmWord word) {
    if (!assembler->set)
        return FAIL_AT(assembler->error, word, "name the NPU first, as in 'npu ethos-u55-128'");
    if (!end_stream(assembler))
        return false;
    int *seen =
        map_slot(assembler->arena, &assembler->stream_numbers, (Bytes){(const uint8_t *)&number, sizeof number});
    if (*seen >= 0)
        return FAIL_AT(assembler->error, word, "stream %d has already started, on line %d", number, *seen);
    *seen = word.line;
    PUSH(assembler->arena, &assembler->assembly->streams, (AssembledStream){number, .line = word.line});
    assembler->stream = &assembler->assembly->streams.items[assembler->assembly->streams.count - 1];
    assembler->reader = (StreamReader){.npu = assembler->assembly->npu};
    assembler->last = word;
    assembler->labels = (Map){0};
    assembler->branches.count = 0;
    forget_registers(assembler);
    return true;
}

static bool read_stream_line(Assembler *assembler, const AsmLine *line) {
    int64_t number;
    if (line->count != 2 || !text_to_integer(line->words[1].text, &number) || number < 0 || number > INT32_MAX)
        return FAIL_AT(assembler->error, line->words[0], "'stream' takes the stream's number, as in 'stream 0'");
    return start_stream(assembler, (int)number, line->words[0]);
}

static bool read_npu_line(Assembler *assembler, const AsmLine *line) {
    const NpuConfig *known = assembler->assembly->npu;
    if (line->count != 2)
        return FAIL_AT(assembler->error, line->words[0], "'npu' takes one name, as in 'npu ethos-u55-128'");
    AsmWord name = line->words[1];
    if (known)
        return text_same_name(known->name, name.text) ||
               FAIL_AT(assembler->error, name, "these streams are to run on the %s, and not on '%.40s'", known->name,
                       name.text);
    const NpuConfig *npu = npu_config_named(name.text);
    if (!npu)
        return FAIL_AT(assembler->error, name, "there is no NPU '%.40s'", name.text);
    choose_npu(assembler, npu);
    return true;
}

static bool read_label(Assembler *assembler, const AsmLine *line) {
    AsmWord word = line->words[0];
    if (line->count > 1)
        return FAIL_AT(assembler->error, line->words[1], "a label takes a line of its own");
    if (!end_operation(assembler))
        return false;
    int *slot =
        map_slot(assembler->arena, &assembler->labels, (Bytes){(const uint8_t *)word.text, strlen(word.text) - 1});
    if (*slot >= 0)
        return FAIL_AT(assembler->error, word, "this stream has that label already");
    *slot = assembler->stream->words.count;
    forget_registers(assembler);
    return true;
}

static bool read_command(Assembler *assembler, const AsmLine *line) {
    AsmWord word = line->words[0];
    int count = assembler->set->count, id = map_find(&assembler->by_name, map_text_key(word.text));
    if (id < 0 && (id = text_index(word.text, assembler->names, count)) < 0) {
        const char *closest = text_closest(word.text, assembler->names, count);
        return FAIL_AT(assembler->error, word, "the %s has no command or register '%.40s'%s", assembler->set->name,
                       word.text, closest ? arena_printf(assembler->arena, "; did you mean %s?", closest) : "");
    }
    if (npu_lacks(assembler->assembly->npu, &assembler->set->table[id]))
        return FAIL_AT(assembler->error, word, "the %s lacks %s", assembler->assembly->npu->name, assembler->names[id]);
    if (assembler->set->table[id].issues) {
        if (!end_operation(assembler))
            return false;
        assembler->command = id;
        assembler->last = word;
    } else if (assembler->command == NO_COMMAND) {
        return FAIL_AT(assembler->error, word, "a register comes after the operation that it is for");
    } else if (assembler->lines[id].count) {
        return FAIL_AT(assembler->error, word, "this operation has %s already, on line %d", assembler->names[id],
                       assembler->lines[id].words[0].line);
    }
    assembler->lines[id] = *line;
    return true;
}

static bool read_line(Assembler *assembler, const AsmLine *line) {
    const char *first = line->words[0].text;
    if (text_same_name(first, "npu"))
        return read_npu_line(assembler, line);
    if (text_same_name(first, "stream"))
        return read_stream_line(assembler, line);
    if (!assembler->stream && !start_stream(assembler, 0, line->words[0]))
        return false;
    return first[strlen(first) - 1] == ':' ? read_label(assembler, line) : read_command(assembler, line);
}

bool assembly_read(Arena *arena, Bytes text, const NpuConfig *npu, AssembledText *assembly, Error *error) {
    *assembly = (AssembledText){0};
    Assembler *assembler = NEW(arena, Assembler);
    *assembler = (Assembler){arena, assembly, error, .command = NO_COMMAND};
    if (npu)
        choose_npu(assembler, npu);
    char *rest = text_decode(arena, text);
    if (!rest)
        return FAIL(error, "1:1: this is not text; 'npusim disasm FILE --source' prints what the assembler reads");
    for (int number = 1; rest; number++) {
        AsmLine line = asm_next_line(&rest, number);
        if (line.count && !read_line(assembler, &line))
            return false;
    }
    return assembler->stream ? end_stream(assembler) : FAIL(error, "1:1: it has no operation");
}
