#include "compiler/ir/program.h"

#include "common/base/integers.h"

void view_bounds(const View *view, int64_t *first, int64_t *end) {
    int64_t down = (view->extent.height - 1) * view->stride_y, across = (view->extent.width - 1) * view->stride_x;
    *first = view->offset + min64(down, 0) + min64(across, 0);
    *end = view->offset + max64(down, 0) + max64(across, 0) + (int64_t)view->extent.depth * type_bytes(view->type);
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

View *part_view(Part *part, PartOperand operand) {
    return operand == PART_INPUT ? &part->input : operand == PART_INPUT2 ? &part->input2 : &part->output;
}

int part_inputs(const Part *part, const View *views[2]) {
    views[0] = &part->input;
    views[1] = &part->input2;
    return (is_binary(part->kind) || part->kind == OPERATION_MATMUL) && part->input2.buffer != NO_BUFFER ? 2 : 1;
}

static void push_tensor_buffers(Arena *arena, const Program *program, const IntList *tensors, IntList *buffers) {
    FOR_EACH (tensor, tensors)
        if (program->tensor_buffers.items[*tensor] != NO_BUFFER)
            PUSH(arena, buffers, program->tensor_buffers.items[*tensor]);
}

void part_buffers(Arena *arena, const Program *program, const Part *part, IntList *reads, IntList *writes) {
    for (int i = 0; part->indexed && i < INDEXED_OPERANDS; i++)
        if (part->indexed->buffers[i] != NO_BUFFER)
            PUSH(arena, i == INDEXED_OUTPUT ? writes : reads, part->indexed->buffers[i]);
    if (part->indexed)
        return;
    if (part->is_opaque) {
        const ProgramOperator *op = cpu_operator_of(program, part);
        push_tensor_buffers(arena, program, &op->inputs, reads);
        push_tensor_buffers(arena, program, &op->outputs, writes);
        return;
    }
    const View *inputs[2];
    for (int i = 0, count = part_inputs(part, inputs); i < count; i++)
        PUSH(arena, reads, inputs[i]->buffer);
    PUSH(arena, writes, part->output.buffer);
}

static bool same_elements(const View *a, const View *b) {
    return a->buffer == b->buffer && a->offset == b->offset && a->stride_y == b->stride_y &&
           a->stride_x == b->stride_x && a->extent.height == b->extent.height && a->extent.width == b->extent.width &&
           a->extent.depth == b->extent.depth;
}

bool parts_alike(const Part *a, const Part *b) {
    if (a->is_opaque || b->is_opaque)
        return a->is_opaque == b->is_opaque;
    return a->kind == b->kind && a->arrangement == b->arrangement && a->arithmetic.function == b->arithmetic.function &&
           same_elements(&a->input, &b->input) && same_elements(&a->input2, &b->input2) &&
           same_elements(&a->output, &b->output);
}

bool programs_alike(const Program *a, const Program *b) {
    bool alike = a->parts.count == b->parts.count;
    for (int i = 0; alike && i < a->parts.count; i++)
        alike = parts_alike(&a->parts.items[i], &b->parts.items[i]);
    return alike;
}
