// A part that only clamps or looks up can be the output stage of the parts that write its input.
#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/legalise/choice.h"
#include "compiler/passes/byte_tables.h"
#include "compiler/passes/optimisations.h"
#include "compiler/passes/relocate.h"

// The writer's clamp goes into the table, since nobody knows whether the hardware clamps before it looks up.
static void append_byte_table(Arena *arena, Part *writer, const Part *activation) {
    Arithmetic *arithmetic = &writer->arithmetic;
    int32_t before[BYTE_VALUES], after[BYTE_VALUES], values[BYTE_VALUES], shift;
    int32_t lowest = (int32_t)type_min(writer->output.type), new_lowest = (int32_t)type_min(activation->output.type);
    bool has_table = arithmetic->function == FUNCTION_TABLE;
    table_values(activation, after);
    if (has_table)
        table_values(writer, before);
    uint8_t *table = arena_alloc(arena, BYTE_VALUES);
    for (int i = 0; i < BYTE_VALUES; i++) {
        values[i] = after[(has_table ? before[i] : clamp64(lowest + i, arithmetic->min, arithmetic->max)) - lowest];
        table[i] = (uint8_t)values[i];
    }
    writer->output.type = activation->output.type;
    int32_t position = writer->output.zero_point - lowest; // in the table
    bool is_clamp = is_shifted_clamp(values, &shift) && position + shift >= new_lowest &&
                    position + shift < new_lowest + BYTE_VALUES;
    writer->output.zero_point = position + (is_clamp ? shift : new_lowest);
    writer->table = is_clamp ? (Bytes){0} : (Bytes){table, BYTE_VALUES};
    arithmetic->function = is_clamp ? FUNCTION_NONE : FUNCTION_TABLE;
    arithmetic->min = is_clamp ? values[0] : new_lowest;
    arithmetic->max = is_clamp ? values[BYTE_VALUES - 1] : new_lowest + BYTE_VALUES - 1;
}

static bool append_int16_stage(Part *writer, const Part *activation) {
    Arithmetic *arithmetic = &writer->arithmetic;
    const Arithmetic *stage = &activation->arithmetic;
    if (activation->input.type != TYPE_INT16 || activation->output.type != TYPE_INT16 ||
        activation->input.zero_point != activation->output.zero_point || arithmetic->function != FUNCTION_NONE)
        return false;
    if (stage->function == FUNCTION_NONE) {
        arithmetic->min = (int32_t)clamp64(arithmetic->min, stage->min, stage->max);
        arithmetic->max = (int32_t)clamp64(arithmetic->max, stage->min, stage->max);
        return true;
    }
    arithmetic->function = stage->function;
    writer->table = activation->table;
    return stage->function == FUNCTION_TABLE && arithmetic->min == INT16_MIN && arithmetic->max == INT16_MAX;
}

static bool fuse(Arena *arena, Part *writer, const Part *activation) {
    if (writer->output.type != activation->input.type || writer->arithmetic.clip != CLIP_OFM ||
        is_resize(writer->kind) || writer->arithmetic.always_divides || has_trait(writer->kind, TRAIT_COMPARISON) ||
        !relocate_view(&writer->output, &activation->input, &activation->output))
        return false;
    if (!is_byte_table(activation))
        return append_int16_stage(writer, activation);
    append_byte_table(arena, writer, activation);
    return !is_converting_pool(writer);
}

// A table that is a straight line needs no loading as a part of its own, and may slow its writers more than that takes.
static bool is_better_apart(Builder *builder, const Part *activation, const UseList *writers, const Part *fused) {
    Part line = *activation;
    const Part *first = &builder->program->parts.items[writers->items[0].part];
    if (builder->options->optimise == OPTIMISE_SIZE || !is_byte_table(&line) || first->table.size ||
        !fused[0].table.size || !straighten_table(builder, &line))
        return false;
    int64_t apart = parts_cycles(builder, &line, 1);
    FOR_EACH (writer, writers)
        apart += parts_cycles(builder, &builder->program->parts.items[writer->part], 1);
    return apart < parts_cycles(builder, fused, writers->count) + constant_load_cycles(builder, BYTE_VALUES);
}

static bool fuse_writers(Builder *builder, const Part *activation, const UseList *writers) {
    Part *parts = builder->program->parts.items, *fused = NEW_ARRAY(builder->scratch, Part, writers->count);
    for (int i = 0; i < writers->count; i++) {
        fused[i] = parts[writers->items[i].part];
        if (!fuse(builder->arena, &fused[i], activation))
            return false;
    }
    if (is_better_apart(builder, activation, writers, fused))
        return false;
    for (int i = 0; i < writers->count; i++)
        parts[writers->items[i].part] = fused[i];
    return true;
}

// Those that were fused away have left their own writers at the end of the list.
static const UseList *current_writers(const Program *program, UseList *writers) {
    int kept = 0;
    FOR_EACH (writer, writers)
        if (!is_removed(&program->parts.items[writer->part]))
            writers->items[kept++] = *writer;
    writers->count = kept;
    return writers;
}

bool fuse_activations(Builder *builder) {
    Program *program = builder->program;
    BufferUses *uses = find_uses(builder->scratch, program);
    bool *emptied = NEW_ARRAY(builder->scratch, bool, program->buffers.count);
    FOR_EACH (part, &program->parts) {
        if (!is_unscaled_pool(part) || is_copy(part))
            continue;
        int from = part->input.buffer;
        BufferUses *to = &uses[part->output.buffer];
        if (is_pinned(&uses[from]) || uses[from].readers.count != 1 || uses[from].writers.count == 0 ||
            to->is_variable || from == part->output.buffer ||
            !fuse_writers(builder, part, current_writers(program, &uses[from].writers)))
            continue;
        FOR_EACH (writer, &uses[from].writers)
            PUSH(builder->scratch, &to->writers, *writer);
        emptied[from] = true;
        remove_part(part);
    }
    forget_tensors(program, emptied);
    return sweep_parts(program);
}
