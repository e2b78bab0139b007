#include "compiler/ir/written.h"

#include <string.h>

enum { LARGEST_MAP = 16 << 20 }; // a larger buffer counts as full after any write

typedef struct WrittenBuffer {
    bool is_full;
    int64_t count;               // of the bytes written
    LIST(const View *) unmapped; // the writes that are not in the map yet
    uint8_t *map;                // for each byte, whether it is written; NULL until it is needed
    int64_t first_gap;           // all of the map before it is written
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
static inline bool visit_runs(uint8_t *map, const View *view, bool (*visit)(uint8_t *run, size_t bytes)) {
    int64_t rows = view->stride_y ? view->extent.height : 1, columns = view->stride_x ? view->extent.width : 1;
    int64_t run = (int64_t)view->extent.depth * type_bytes(view->type);
    int64_t stride_y = view->stride_y, stride_x = view->stride_x;
    if (stride_x == run) {
        run *= columns;
        columns = 1;
    }
    if (columns == 1 && stride_y == run) {
        run *= rows;
        rows = 1;
    }
    uint8_t *first = map + view->offset;
    for (int64_t y = 0; y < rows; y++)
        for (int64_t x = 0; x < columns; x++)
            if (!visit(first + y * stride_y + x * stride_x, (size_t)run))
                return false;
    return true;
}

// Parts that interleave channels write a byte or two at a time.
static inline bool set_run(uint8_t *run, size_t bytes) {
    if (bytes <= 2)
        run[0] = run[bytes - 1] = 1;
    else
        memset(run, 1, bytes);
    return true;
}

static inline bool run_is_set(uint8_t *run, size_t bytes) {
    return bytes <= 2 ? run[0] && run[bytes - 1] : !memchr(run, 0, bytes);
}

// Also notices that the buffer has become full, which spares all later reads the map.
static void update_map(Written *written, int index) {
    WrittenBuffer *buffer = &written->buffers[index];
    int64_t size = written->program->buffers.items[index].bytes;
    if (buffer->is_full || !buffer->unmapped.count)
        return;
    if (!buffer->map)
        buffer->map = arena_alloc(written->arena, (size_t)size);
    FOR_EACH (view, &buffer->unmapped)
        visit_runs(buffer->map, *view, set_run);
    buffer->unmapped.count = 0;
    const uint8_t *gap = memchr(buffer->map + buffer->first_gap, 0, (size_t)(size - buffer->first_gap));
    buffer->is_full = !gap;
    buffer->first_gap = gap ? gap - buffer->map : size;
}

bool view_is_written(Written *written, const View *view) {
    const WrittenBuffer *buffer = &written->buffers[view->buffer];
    update_map(written, view->buffer);
    return buffer->is_full || (buffer->map && visit_runs(buffer->map, view, run_is_set));
}

bool buffer_is_written(Written *written, int buffer) {
    update_map(written, buffer);
    return written->buffers[buffer].is_full;
}
