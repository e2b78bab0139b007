#include "compiler/ir/rewriting.h"

#include "compiler/ir/scaling.h"

bool rewrite_parts(Builder *builder, Rewrite *rewrite, const void *context) {
    Program *program = builder->program;
    __auto_type old = program->parts;
    old.items = arena_copy(builder->scratch, old.items, sizeof *old.items * (size_t)old.count);
    program->parts.count = 0;
    bool changed = false;
    FOR_EACH (part, &old) {
        int first = program->parts.count;
        builder->source = part->source;
        if (part->is_opaque || !rewrite(builder, part, context))
            add_part(builder, part);
        else
            changed |= program->parts.count != first + 1 || !parts_alike(part, &program->parts.items[first]) ||
                       part->filter != program->parts.items[first].filter;
    }
    return changed;
}

void remove_part(Part *part) {
    part->is_opaque = false;
    part->indexed = NULL;
    part->input.buffer = part->input2.buffer = part->output.buffer = NO_BUFFER;
}

bool is_removed(const Part *part) {
    return !part->is_opaque && part->output.buffer == NO_BUFFER;
}

bool sweep_parts(Program *program) {
    int kept = 0;
    FOR_EACH (part, &program->parts)
        if (!is_removed(part))
            program->parts.items[kept++] = *part;
    bool swept = kept < program->parts.count;
    program->parts.count = kept;
    return swept;
}

void forget_tensors(Program *program, const bool *changed) {
    FOR_EACH (buffer, &program->tensor_buffers)
        if (*buffer != NO_BUFFER && changed[*buffer])
            *buffer = NO_BUFFER;
}

bool is_unscaled_pool(const Part *part) {
    const Arithmetic *arithmetic = &part->arithmetic;
    if (part->is_opaque || is_removed(part) ||
        (part->kind != OPERATION_MAX_POOL && part->kind != OPERATION_AVERAGE_POOL))
        return false;
    return has_one_tap(&part->arithmetic) && !part->scales && !is_whole_part(part) &&
           (!arithmetic->global_scale || scale_is_unit(arithmetic->scale));
}

bool is_copy(const Part *part) {
    const Arithmetic *arithmetic = &part->arithmetic;
    return is_unscaled_pool(part) && arithmetic->function == FUNCTION_NONE && part->input.type == part->output.type &&
           part->input.zero_point == part->output.zero_point && arithmetic->min <= type_min(part->output.type) &&
           arithmetic->max >= type_max(part->output.type);
}

bool is_identity(const Program *program, const Part *part) {
    return is_copy(part) && view_is_whole(program, &part->input) && view_is_whole(program, &part->output);
}

static void renumber(int *buffers, int count, const int *numbers) {
    for (int i = 0; i < count; i++)
        buffers[i] = buffers[i] == NO_BUFFER ? NO_BUFFER : numbers[buffers[i]];
}

void renumber_pinned_buffers(Program *program, const int *numbers) {
    renumber(program->tensor_buffers.items, program->tensor_buffers.count, numbers);
    FOR_EACH (part, &program->parts)
        if (part->indexed)
            renumber(part->indexed->buffers, INDEXED_OPERANDS, numbers);
}

void drop_unused_buffers(Builder *builder) {
    Program *program = builder->program;
    const BufferUses *uses = find_uses(builder->scratch, program);
    int *renumbered = NEW_ARRAY(builder->scratch, int, program->buffers.count), kept = 0;
    for (int i = 0; i < program->buffers.count; i++) {
        bool used = is_pinned(&uses[i]) || uses[i].readers.count || uses[i].writers.count;
        renumbered[i] = used ? kept : NO_BUFFER;
        if (used)
            program->buffers.items[kept++] = program->buffers.items[i];
        FOR_EACH (use, &uses[i].readers)
            use_view(program, *use)->buffer = renumbered[i];
        FOR_EACH (use, &uses[i].writers)
            use_view(program, *use)->buffer = renumbered[i];
    }
    program->buffers.count = kept;
    renumber_pinned_buffers(program, renumbered);
}
