#include "compiler/schedule/flow.h"

#include "common/base/integers.h"

#include <limits.h>

typedef LIST(const View *) ViewList;

int part_inputs(const Part *part, const View *views[2]) {
    views[0] = &part->input;
    views[1] = &part->input2;
    return is_binary(part->kind) && part->input2.buffer != NO_BUFFER ? 2 : 1;
}

static void push_tensor_buffers(Arena *arena, const Program *program, const IntList *tensors, IntList *buffers) {
    FOR_EACH (tensor, tensors)
        if (*tensor != NO_TENSOR && program->tensor_buffers.items[*tensor] != NO_BUFFER)
            PUSH(arena, buffers, program->tensor_buffers.items[*tensor]);
}

void part_buffers(Arena *arena, const Program *program, const Part *part, IntList *reads, IntList *writes) {
    if (part->on_cpu) {
        const Operator *op = &program->graph.operators.items[part->cpu_operator];
        push_tensor_buffers(arena, program, &op->inputs, reads);
        push_tensor_buffers(arena, program, &op->outputs, writes);
        return;
    }
    const View *inputs[2];
    for (int i = 0, count = part_inputs(part, inputs); i < count; i++)
        PUSH(arena, reads, inputs[i]->buffer);
    PUSH(arena, writes, part->output.buffer);
}

Box box_in_grid(const BufferUse *use, const View *view) {
    int64_t pixel = (int64_t)use->extent.depth * use->element_bytes;
    int64_t row = pixel * use->extent.width;
    return (Box){view->offset / row, view->offset % row / pixel, view->offset % pixel / use->element_bytes,
                 view->extent};
}

int32_t row_step(const BufferUse *use, const View *view) {
    bool skips = use->grid == GRID_ROWS && view->extent.height > 1;
    return skips ? (int32_t)(view->stride_y / use->extent.depth) : 1;
}

static bool stays_in_rows(const View *view, int64_t row) {
    int64_t across = (view->extent.width - 1) * view->stride_x;
    int64_t start = view->offset % row;
    return (view->extent.height == 1 || view->stride_y % row == 0) && start + min64(across, 0) >= 0 &&
           start + max64(across, 0) + (int64_t)view->extent.depth * type_bytes(view->type) <= row;
}

static bool is_box(const View *view, int64_t pixel, int element_bytes) {
    return type_bytes(view->type) == element_bytes && (view->extent.width == 1 || view->stride_x == pixel) &&
           view->offset % pixel + (int64_t)view->extent.depth * element_bytes <= pixel;
}

static void find_grid(BufferUse *use, int64_t bytes, const ViewList *views) {
    int64_t row = bytes, pixel = 0;
    FOR_EACH (view, views) {
        row = (*view)->extent.height > 1 ? min64((*view)->stride_y, row) : row;
        pixel = (*view)->extent.width > 1 ? (*view)->stride_x : pixel;
    }
    if (!views->count || row <= 0 || row > INT32_MAX || bytes % row)
        return;
    int element_bytes = type_bytes(views->items[0]->type);
    pixel = pixel ? pixel : row;
    bool boxes = pixel > 0 && row % pixel == 0 && pixel % element_bytes == 0;
    FOR_EACH (view, views) {
        if (!stays_in_rows(*view, row) || row % type_bytes((*view)->type))
            return;
        boxes =
            boxes && ((*view)->extent.height == 1 || (*view)->stride_y == row) && is_box(*view, pixel, element_bytes);
    }
    use->grid = boxes ? GRID_BOXES : GRID_ROWS;
    use->element_bytes = boxes ? element_bytes : 1;
    use->extent = boxes ? (Extent){bytes / row, row / pixel, pixel / element_bytes} : (Extent){bytes / row, 1, row};
}

// A view must start on a brick. The NPU writes whole bricks, so a writer must also end on one, or in the last.
static bool can_brick(const Program *program, const BufferUse *use, const ViewList *views) {
    if (use->grid != GRID_BOXES || use->exposed || use->spans_cpu)
        return false;
    FOR_EACH (view, views)
        if (box_in_grid(use, *view).c % BRICK_DEPTH)
            return false;
    FOR_EACH (writer, &use->writers) {
        Box box = box_in_grid(use, &program->parts.items[*writer].output);
        if (box.extent.depth % BRICK_DEPTH && box.c + box.extent.depth != use->extent.depth)
            return false;
    }
    FOR_EACH (reader, &use->readers)
        if (program->parts.items[*reader].kind == OPERATION_REDUCE_SUM) // not every NPU sums bricks
            return false;
    return true;
}

static void touch(BufferUse *use, int when, bool exposed) {
    use->first = (int)min64(use->first, when);
    use->last = (int)max64(use->last, when);
    use->exposed |= exposed;
}

static void note_parts(Arena *arena, const Program *program, BufferUse *uses, ViewList *views) {
    IntList reads = {0}, writes = {0};
    for (int p = 0; p < program->parts.count; p++) {
        const Part *part = &program->parts.items[p];
        reads.count = writes.count = 0;
        part_buffers(arena, program, part, &reads, &writes);
        FOR_EACH (buffer, &reads) {
            touch(&uses[*buffer], p, part->on_cpu);
            PUSH(arena, &uses[*buffer].readers, p);
        }
        FOR_EACH (buffer, &writes) {
            touch(&uses[*buffer], p, part->on_cpu);
            PUSH(arena, &uses[*buffer].writers, p);
        }
        if (part->on_cpu)
            continue;
        const View *inputs[2];
        for (int i = 0, count = part_inputs(part, inputs); i < count; i++)
            PUSH(arena, &views[inputs[i]->buffer], inputs[i]);
        PUSH(arena, &views[part->output.buffer], &part->output);
    }
}

static void note_caller(const Program *program, BufferUse *uses) {
    const int *buffers = program->tensor_buffers.items;
    FOR_EACH (tensor, &program->graph.inputs)
        if (buffers[*tensor] != NO_BUFFER)
            touch(&uses[buffers[*tensor]], -1, true);
    FOR_EACH (tensor, &program->graph.outputs)
        if (buffers[*tensor] != NO_BUFFER)
            touch(&uses[buffers[*tensor]], program->parts.count, true);
    for (int t = 0; t < program->graph.tensors.count; t++)
        if (program->graph.tensors.items[t].is_variable && buffers[t] != NO_BUFFER) {
            touch(&uses[buffers[t]], -1, true);
            touch(&uses[buffers[t]], program->parts.count, true);
            uses[buffers[t]].variable = true;
        }
}

Flow flow_analyse(Arena *arena, const Program *program) {
    int part_count = program->parts.count;
    BufferUse *uses = NEW_ARRAY(arena, BufferUse, program->buffers.count);
    ViewList *views = NEW_ARRAY(arena, ViewList, program->buffers.count);
    for (int b = 0; b < program->buffers.count; b++)
        uses[b] = (BufferUse){.first = INT_MAX, .last = INT_MIN};
    note_parts(arena, program, uses, views);
    note_caller(program, uses);

    int *cpu_parts_before = NEW_ARRAY(arena, int, part_count + 1);
    for (int p = 0; p < part_count; p++)
        cpu_parts_before[p + 1] = cpu_parts_before[p] + program->parts.items[p].on_cpu;
    Flow flow = {program, uses};
    for (int b = 0; b < program->buffers.count; b++) {
        if (!is_computed(&flow, b))
            continue;
        BufferUse *use = &uses[b];
        use->spans_cpu = cpu_parts_before[max64(use->last, 0)] > cpu_parts_before[max64(use->first, 0)];
        find_grid(use, program->buffers.items[b].bytes, &views[b]);
        use->brickable = can_brick(program, use, &views[b]);
    }
    return flow;
}
