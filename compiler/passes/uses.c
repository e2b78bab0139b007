#include "compiler/passes/uses.h"

#include "compiler/passes/scaling.h"

View *part_view(Part *part, Slot slot) {
    return slot == SLOT_INPUT ? &part->input : slot == SLOT_INPUT2 ? &part->input2 : &part->output;
}

View *use_view(const Program *program, Use use) {
    return part_view(&program->parts.items[use.part], use.slot);
}

// NULL for an input that was left out, or a constant without a buffer.
static BufferUses *tensor_uses(const Program *program, BufferUses *uses, int tensor) {
    int buffer = tensor == NO_TENSOR ? NO_BUFFER : program->tensor_buffers.items[tensor];
    return buffer == NO_BUFFER ? NULL : &uses[buffer];
}

static void mark_on_cpu(const Program *program, BufferUses *uses, const IntList *tensors) {
    FOR_EACH (tensor, tensors) {
        BufferUses *found = tensor_uses(program, uses, *tensor);
        if (found)
            found->on_cpu = true;
    }
}

BufferUses *find_uses(Arena *scratch, const Program *program) {
    const Graph *graph = &program->graph;
    const int *buffers = program->tensor_buffers.items;
    BufferUses *uses = NEW_ARRAY(scratch, BufferUses, program->buffers.count);
    FOR_EACH (tensor, &graph->inputs)
        uses[buffers[*tensor]].is_interface = true;
    FOR_EACH (tensor, &graph->outputs)
        uses[buffers[*tensor]].is_interface = true;
    for (int tensor = 0; tensor < graph->tensors.count; tensor++)
        if (graph->tensors.items[tensor].is_variable)
            uses[buffers[tensor]].is_variable = true;
    for (int index = 0; index < program->parts.count; index++) {
        Part *part = &program->parts.items[index];
        if (part->on_cpu) {
            mark_on_cpu(program, uses, &graph->operators.items[part->cpu_operator].inputs);
            mark_on_cpu(program, uses, &graph->operators.items[part->cpu_operator].outputs);
            continue;
        }
        for (Slot slot = 0; slot < SLOT_COUNT; slot++) {
            int buffer = part_view(part, slot)->buffer;
            if (buffer == NO_BUFFER)
                continue;
            UseList *list = slot == SLOT_OUTPUT ? &uses[buffer].writers : &uses[buffer].readers;
            PUSH(scratch, list, (Use){index, slot});
        }
    }
    return uses;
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

static bool is_one_tap(const Window *window) {
    return window->taps == 1 && window->stride == 1 && window->pad_before == 0 && window->pad_after == 0;
}

bool has_one_tap(const Part *part) {
    const Arithmetic *arithmetic = &part->arithmetic;
    return is_one_tap(&arithmetic->y) && is_one_tap(&arithmetic->x) && arithmetic->upscale == UPSCALE_NONE;
}

bool is_unscaled_pool(const Part *part) {
    const Arithmetic *arithmetic = &part->arithmetic;
    if (part->on_cpu || is_removed(part) || (part->kind != OPERATION_MAX_POOL && part->kind != OPERATION_AVERAGE_POOL))
        return false;
    return has_one_tap(part) && !part->scales && (!arithmetic->global_scale || scale_is_unit(arithmetic->scale));
}

bool is_copy(const Part *part) {
    const Arithmetic *arithmetic = &part->arithmetic;
    return is_unscaled_pool(part) && arithmetic->function == FUNCTION_NONE && part->input.type == part->output.type &&
           part->input.zero_point == part->output.zero_point && arithmetic->min <= type_min(part->output.type) &&
           arithmetic->max >= type_max(part->output.type);
}

int64_t view_bytes(const View *view) {
    return (int64_t)view->extent.height * view->extent.width * view->extent.depth * type_bytes(view->type);
}

bool view_is_dense(const View *view) {
    int64_t pixel = (int64_t)view->extent.depth * type_bytes(view->type);
    return (view->extent.width == 1 || view->stride_x == pixel) &&
           (view->extent.height == 1 || view->stride_y == pixel * view->extent.width);
}

bool view_is_whole(const Program *program, const View *view) {
    return view_is_dense(view) && view_bytes(view) == program->buffers.items[view->buffer].bytes;
}

bool is_identity(const Program *program, const Part *part) {
    return is_copy(part) && view_is_whole(program, &part->input) && view_is_whole(program, &part->output);
}
