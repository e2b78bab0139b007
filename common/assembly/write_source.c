#include "common/assembly/assembly.h"

#include "common/isa/decoder.h"
#include "common/isa/generation.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_WIDTH = 20 };

typedef struct {
    FILE *text;
    const NpuConfig *npu;
    const CommandSet *set;
    const Stream *stream;
    const char *names[MAX_COMMANDS];
    RegisterFile registers;
} SourceWriter;

const char *assembly_name(Arena *arena, const CommandInfo *info) {
    size_t length = strlen(info->name);
    bool holds_one_less = length > 3 && strcmp(info->name + length - 3, "_M1") == 0;
    return holds_one_less ? arena_printf(arena, "%.*s", (int)length - 3, info->name) : info->name;
}

int branch_target_field(const CommandInfo *info) {
    for (int i = 0; info->issues && i < MAX_FIELDS && info->fields[i].name; i++)
        if (info->fields[i].mask == UINT32_MAX)
            return i;
    return -1;
}

// Not so if a field has a reserved value, or if bits outside all fields are set.
static bool fields_give(const SourceWriter *writer, const CommandInfo *info, const FieldValue *values, int count,
                        uint64_t raw) {
    uint64_t again = 0;
    for (int i = 0; i < count; i++)
        if (!field_put(writer->npu, &info->fields[i], values[i].value < 0, values[i].value, &again))
            return false;
    return again == raw;
}

static void write_command(const SourceWriter *writer, int id) {
    const CommandInfo *info = &writer->set->table[id];
    uint64_t raw = writer->registers.raw[id];
    FieldValue values[MAX_FIELDS];
    int count = command_fields(writer->npu, &writer->registers, id, raw, values), target = branch_target_field(info);
    FILE *text = writer->text;
    fprintf(text, "%s%-*s", info->issues ? "" : "    ", info->issues ? 0 : NAME_WIDTH, writer->names[id]);
    if (target < 0 && !fields_give(writer, info, values, count, raw)) {
        fprintf(text, " raw=0x%" PRIx64, raw);
        count = 0;
    }
    for (int i = 0; i < count; i++) {
        putc(' ', text);
        if (count > 1)
            fprintf(text, "%s=", i == target ? "to" : values[i].name);
        if (i == target)
            fprintf(text, "at_%d", operation_at_word(&writer->stream->operations, (int)(values[i].value / 4)));
        else if (values[i].choice)
            fputs(values[i].choice, text);
        else
            fprintf(text, info->fields[i].style == SHOW_ADDRESS ? "0x%" PRIx64 : "%" PRId64, values[i].value);
    }
    putc('\n', text);
}

// An operation lists what it uses, what a chip might use, and anything else that its own words set.
static void write_operation(SourceWriter *writer, const Operation *operation) {
    const CommandSet *set = writer->set;
    RegisterFile *registers = &writer->registers;
    registers_replay(writer->npu, registers, writer->stream->words, writer->stream->word_count, operation->first_word,
                     operation->end_word);
    bool used[MAX_COMMANDS];
    RegisterValues possible;
    Error misfit;
    registers_used(writer->npu, operation, used);
    set->to_registers(writer->npu, registers, operation, &possible, &misfit);
    if (is_kernel_operation(operation->kind))
        set->complete(writer->npu, registers, operation, &possible);
    for (int issues = 1; issues >= 0; issues--)
        for (int id = 0; id < set->count; id++) {
            bool is_own = registers->is_set[id] && registers->set_at[id] >= operation->first_word;
            if (set->table[id].issues == issues &&
                (is_own || (!issues && (used[id] || (possible.used[id] && registers->is_set[id])))))
                write_command(writer, id);
        }
    if (set->forget)
        set->forget(operation, true, registers);
}

void assembly_write(FILE *text, const NpuConfig *npu, const Stream *stream, OperationRemark *remark, void *context) {
    Arena arena = {0};
    SourceWriter writer = {text, npu, generation_of(npu)->commands, .stream = stream};
    for (int id = 0; id < writer.set->count; id++)
        writer.names[id] = assembly_name(&arena, &writer.set->table[id]);
    bool *is_target = NEW_ARRAY(&arena, bool, stream->operations.count);
    FOR_EACH (operation, &stream->operations)
        if (has_trait(operation->kind, TRAIT_BRANCH))
            is_target[operation_at_word(&stream->operations, operation->parameter)] = true;
    for (int i = 0; i < stream->operations.count; i++) {
        Arena scratch = {0};
        fprintf(text, "\n# %s\n", remark(&scratch, context, i));
        if (is_target[i])
            fprintf(text, "at_%d:\n", i);
        write_operation(&writer, &stream->operations.items[i]);
        arena_free(&scratch);
    }
    arena_free(&arena);
}
