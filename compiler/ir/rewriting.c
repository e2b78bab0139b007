#include "compiler/ir/rewriting.h"

#include "compiler/ir/scaling.h"

#include <string.h>

void rewrite_parts(Builder *builder, Rewrite *rewrite, const void *context) {
    __auto_type old = builder->program->parts;
    memset(&builder->program->parts, 0, sizeof old);
    FOR_EACH (part, &old) {
        builder->source = part->source;
        if (part->on_cpu || !rewrite(builder, part, context))
            add_part(builder, part);
    }
}

void remove_part(Part *part) {
    part->on_cpu = false;
    part->input.buffer = part->input2.buffer = part->output.buffer = NO_BUFFER;
}

bool is_removed(const Part *part) {
    return !part->on_cpu && part->output.buffer == NO_BUFFER;
}

void sweep_parts(Program *program) {
    int kept = 0;
    FOR_EACH (part, &program->parts)
        if (!is_removed(part))
            program->parts.items[kept++] = *part;
    program->parts.count = kept;
}

void forget_tensors(Program *program, const bool *changed) {
    FOR_EACH (buffer, &program->tensor_buffers)
        if (*buffer != NO_BUFFER && changed[*buffer])
            *buffer = NO_BUFFER;
}

bool is_unscaled_pool(const Part *part) {
    const Arithmetic *arithmetic = &part->arithmetic;
    if (part->on_cpu || is_removed(part) || (part->kind != OPERATION_MAX_POOL && part->kind != OPERATION_AVERAGE_POOL))
        return false;
    return has_one_tap(&part->arithmetic) && !part->scales &&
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
