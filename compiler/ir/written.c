#include "compiler/ir/written.h"

#include <string.h>

enum { LARGEST_MAP = 16 << 20 }; // a larger buffer counts as full after any write

typedef struct WrittenBuffer {
    bool is_full;
    int64_t count;               // of the bytes written
    LIST(const View *) unmapped; // the writes that are not in the map yet
    uint8_t *map;                // for each byte, whether it is written; NULL until it is needed
} WrittenBuffer;

Written written_at_start(Arena *arena, const Program *program, bool distrusts_counts) {
    WrittenBuffer *buffers = NEW_ARRAY(arena, WrittenBuffer, program->buffers.count);
    for (int i = 0; i < program->buffers.count; i++)
        buffers[i].is_full = program->buffers.items[i].constant || program->buffers.items[i].bytes == 0;
    return (Written){arena, program, distrusts_counts, buffers};
}

void mark_buffer_written(Written *written, int buffer) {
    written->buffers[buffer].is_full = true;
}

void mark_view_written(Written *written, const View *view) {
    WrittenBuffer *buffer = &written->buffers[view->buffer];
    int64_t size = written->program->buffers.items[view->buffer].bytes;
    buffer->count += view_bytes(view);
    buffer->is_full |= size > LARGEST_MAP || view_is_whole(written->program, view) ||
                       (buffer->count >= size && !written->distrusts_counts);
    if (!buffer->is_full)
        PUSH(written->arena, &buffer->unmapped, view);
}

// Calls `visit` on each run of neighbouring bytes of the view, until it returns false.
static bool visit_runs(uint8_t *map, const View *view, bool (*visit)(uint8_t *run, size_t bytes)) {
    int64_t rows = view->stride_y ? view->extent.height : 1, columns = view->stride_x ? view->extent.width : 1;
    int64_t run = (int64_t)view->extent.depth * type_bytes(view->type);
    if (view->stride_x == run) {
        run *= columns;
        columns = 1;
    }
    for (int64_t y = 0; y < rows; y++)
        for (int64_t x = 0; x < columns; x++)
            if (!visit(map + view->offset + y * view->stride_y + x * view->stride_x, (size_t)run))
                return false;
    return true;
}

static bool set_run(uint8_t *run, size_t bytes) {
    memset(run, 1, bytes);
    return true;
}

static bool run_is_set(uint8_t *run, size_t bytes) {
    return !memchr(run, 0, bytes);
}

static uint8_t *current_map(Written *written, int index) {
    WrittenBuffer *buffer = &written->buffers[index];
    if (!buffer->map)
        buffer->map = arena_alloc(written->arena, (size_t)written->program->buffers.items[index].bytes);
    FOR_EACH (view, &buffer->unmapped)
        visit_runs(buffer->map, *view, set_run);
    buffer->unmapped.count = 0;
    return buffer->map;
}

bool view_is_written(Written *written, const View *view) {
    const WrittenBuffer *buffer = &written->buffers[view->buffer];
    return buffer->is_full || (buffer->count > 0 && visit_runs(current_map(written, view->buffer), view, run_is_set));
}

bool buffer_is_written(Written *written, int buffer) {
    const WrittenBuffer *state = &written->buffers[buffer];
    int64_t size = written->program->buffers.items[buffer].bytes;
    return state->is_full || (state->count >= size && run_is_set(current_map(written, buffer), (size_t)size));
}
