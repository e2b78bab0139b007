#include "compiler/ir/flow.h"

#include "common/base/integers.h"
#include "compiler/ir/uses.h"

#include <limits.h>

typedef LIST(const View *) ViewList;

Box box_in_grid(const BufferFlow *use, const View *view) {
    int64_t pixel = (int64_t)use->extent.depth * use->element_bytes;
    int64_t row = pixel * use->extent.width;
    return (Box){view->offset / row, view->offset % row / pixel, view->offset % pixel / use->element_bytes,
                 view->extent};
}

int32_t row_step(const BufferFlow *use, const View *view) {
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

static void find_grid(BufferFlow *use, int64_t bytes, const ViewList *views) {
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
static bool can_brick(const Program *program, const BufferFlow *use, const ViewList *views) {
    if (use->grid != GRID_BOXES || use->exposed || use->spans_cpu)
        return false;
    FOR_EACH (view, views)
        if (box_in_grid(use, *view).c % BRICK_DEPTH)
            return false;
    FOR_EACH (writer, &use->writers) {
        if (program->parts.items[*writer].arrangement == STORE_REVERSED_C) // that needs NHWC
            return false;
        Box box = box_in_grid(use, &program->parts.items[*writer].output);
        if (box.extent.depth % BRICK_DEPTH && box.c + box.extent.depth != use->extent.depth)
            return false;
    }
    FOR_EACH (reader, &use->readers)
        if (program->parts.items[*reader].kind == OPERATION_REDUCE_SUM) // not every NPU sums bricks
            return false;
    return true;
}

static void lives_at(BufferFlow *use, int when) {
    use->first = (int)min64(use->first, when);
    use->last = (int)max64(use->last, when);
}

static IntList note_parts(Arena *arena, BufferFlow *use, const UseList *on_npu, const IntList *on_cpu) {
    IntList parts = {0};
    FOR_EACH (npu, on_npu)
        PUSH(arena, &parts, npu->part);
    FOR_EACH (part, on_cpu)
        PUSH(arena, &parts, *part);
    FOR_EACH (part, &parts)
        lives_at(use, *part);
    return parts;
}

static BufferFlow find_lifetime(Arena *arena, const BufferUses *uses, int part_count) {
    BufferFlow use = {.first = INT_MAX, .last = INT_MIN, .exposed = is_pinned(uses), .variable = uses->is_variable};
    // The runtime keeps state that only the CPU touches. It would let scratch memory overwrite any that is planned.
    if (uses->is_variable && !uses->readers.count && !uses->writers.count)
        return use;
    use.readers = note_parts(arena, &use, &uses->readers, &uses->cpu_readers);
    use.writers = note_parts(arena, &use, &uses->writers, &uses->cpu_writers);
    if (uses->is_input || uses->is_variable)
        lives_at(&use, -1);
    if (uses->is_output || uses->is_variable)
        lives_at(&use, part_count);
    return use;
}

static ViewList views_of(Arena *arena, const Program *program, const BufferUses *uses) {
    ViewList views = {0};
    FOR_EACH (writer, &uses->writers)
        PUSH(arena, &views, use_view(program, *writer));
    FOR_EACH (reader, &uses->readers)
        PUSH(arena, &views, use_view(program, *reader));
    return views;
}

static bool any_on_cpu(const Program *program, const IntList *parts) {
    FOR_EACH (part, parts)
        if (runs_on_cpu(&program->parts.items[*part]))
            return true;
    return false;
}

Flow flow_analyse(Arena *arena, const Program *program) {
    Arena scratch = {0};
    int part_count = program->parts.count;
    int *cpu_parts_before = NEW_ARRAY(&scratch, int, part_count + 1);
    for (int p = 0; p < part_count; p++)
        cpu_parts_before[p + 1] = cpu_parts_before[p] + runs_on_cpu(&program->parts.items[p]);
    const BufferUses *uses = find_uses(&scratch, program);
    Flow flow = {program, NEW_ARRAY(arena, BufferFlow, program->buffers.count)};
    for (int b = 0; b < program->buffers.count; b++) {
        BufferFlow *use = &flow.buffers[b];
        *use = find_lifetime(arena, &uses[b], part_count);
        use->shared = is_interface(&uses[b]) || use->variable || any_on_cpu(program, &uses[b].cpu_readers) ||
                      any_on_cpu(program, &uses[b].cpu_writers);
        if (!is_computed(&flow, b))
            continue;
        ViewList views = views_of(&scratch, program, &uses[b]);
        use->spans_cpu = cpu_parts_before[max64(use->last, 0)] > cpu_parts_before[max64(use->first, 0)];
        find_grid(use, program->buffers.items[b].bytes, &views);
        use->brickable = can_brick(program, use, &views);
    }
    arena_free(&scratch);
    return flow;
}
