#include "viz/viewer/state/viewer.h"

#include "common/base/integers.h"

#include <stdarg.h>
#include <stdlib.h>

enum { LEAST_SPAN = 16 };

const char *const pane_names[PANE_COUNT] = {"commands", "registers", "tensors", "memory", "timeline"};

static void free_arena(Arena *arena) {
    if (arena)
        arena_free(arena);
    free(arena);
}

static void close_file(Viewer *viewer) {
    for (Pane pane = 0; pane < PANE_COUNT; pane++) {
        arena_free(&viewer->caches[pane].arena);
        viewer->caches[pane] = (PaneCache){0};
    }
    debugger_free(&viewer->debugger);
    inference_destroy(viewer->debugger.inference);
    free_arena(viewer->file_arena);
}

static void show_inference(Viewer *viewer, Inference *inference) {
    debugger_start(&viewer->debugger, inference);
    viewer->view = (ViewState){.to = max64(inference->cycles, 1), .store = sram_store(inference->compiled)};
    for (int i = inference->compiled->stores.count - 1; i >= 0 && sram_store(inference->compiled) == NO_STORE; i--)
        viewer->view.store = inference->compiled->stores.items[i].read_only ? viewer->view.store : i;
    viewer_follow(viewer, (Cursor){.step = NO_STEP});
    viewer_tell(viewer, "Right and Left step by a block, Down and Up by an operation. Space plays. ? lists all keys.");
}

// Without a `request`, it loads the file.
static bool open_file(Viewer *viewer, const char *path, const RecordingRequest *request, Error *error) {
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return FAIL(error, "there is not enough memory to open %s", path);
    path = arena_printf(arena, "%s", path);
    RecordingRequest loaded;
    if (!request && viewer->settings.load(viewer->settings.context, arena, path, &loaded, error))
        request = &loaded;
    Inference *inference = request ? inference_create(arena, request, error) : NULL;
    if (!inference) {
        free_arena(arena);
        return false;
    }
    close_file(viewer);
    viewer->file_arena = arena;
    viewer->path = path;
    show_inference(viewer, inference);
    return true;
}

bool viewer_start(Viewer *viewer, const ViewerSettings *settings, const char *path, const RecordingRequest *request,
                  Error *error) {
    *viewer = (Viewer){*settings, .maximised = PANE_COUNT, .pointer_x = -1, .pointer_y = -1};
    return open_file(viewer, path, request, error) && viewer_resize(viewer, USUAL_WIDTH, USUAL_HEIGHT, 1, error);
}

bool viewer_open(Viewer *viewer, const char *path, Error *error) {
    return open_file(viewer, path, NULL, error);
}

void viewer_free(Viewer *viewer) {
    close_file(viewer);
    canvas_free(&viewer->canvas);
}

bool viewer_resize(Viewer *viewer, int width, int height, double scale, Error *error) {
    if (!canvas_resize(&viewer->canvas, width, height, scale, error))
        return false;
    viewer->scale = scale;
    viewer->view.list_follows = true;
    return true;
}

void viewer_span(Viewer *viewer, int64_t from, int64_t length) {
    int64_t total = max64(viewer->debugger.inference->cycles, 1);
    length = min64(max64(length, LEAST_SPAN), total);
    viewer->view.from = clamp64(from, 0, total - length);
    viewer->view.to = viewer->view.from + length;
}

// The selection moves to the middle of the current block, and keeps its channel if the block has that.
static void select_in_block(Viewer *viewer) {
    Box block = debugger_block(&viewer->debugger);
    Element *selected = &viewer->view.selected;
    if (box_holds(block, *selected) && (selected->y || selected->x))
        return;
    bool keeps_channel = selected->c >= block.c && selected->c < block.c + block.extent.depth;
    *selected = (Element){block.y + block.extent.height / 2, block.x + block.extent.width / 2,
                          keeps_channel ? selected->c : block.c};
}

void viewer_follow(Viewer *viewer, Cursor before) {
    ViewState *view = &viewer->view;
    Cursor cursor = viewer->debugger.cursor;
    view->list_follows = view->registers_follow = true;
    if (cursor.step != before.step) {
        view->selected = (Element){0};
        view->input_channel = view->tops[PANE_REGISTERS] = 0;
    }
    if (step_is_kernel(debugger_step(&viewer->debugger)) &&
        (cursor.step != before.step || cursor.blocks != before.blocks))
        select_in_block(viewer);
    int64_t length = view->to - view->from;
    if (cursor.cycle < view->from || cursor.cycle > view->to)
        viewer_span(viewer, cursor.cycle - (cursor.cycle > view->to ? length / 4 : length - length / 4), length);
}

void viewer_seek(Viewer *viewer, Cursor cursor) {
    Cursor before = viewer->debugger.cursor;
    debugger_seek(&viewer->debugger, cursor);
    viewer_follow(viewer, before);
}

void viewer_advance(Viewer *viewer, double seconds) {
    if (!viewer->debugger.playing)
        return;
    Cursor before = viewer->debugger.cursor;
    const Breakpoint *hit = debugger_advance(&viewer->debugger, seconds);
    viewer_follow(viewer, before);
    if (hit)
        viewer_tell_hit(viewer, hit);
}

void viewer_tell(Viewer *viewer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(viewer->message, sizeof viewer->message, format, values);
    va_end(values);
    viewer->message_is_error = false;
}

void viewer_tell_hit(Viewer *viewer, const Breakpoint *hit) {
    Arena arena = {0};
    viewer_tell(viewer, "Stopped at %s.", breakpoint_text(&arena, viewer->debugger.inference, hit));
    arena_free(&arena);
}

void viewer_complain(Viewer *viewer, const Error *error) {
    viewer_tell(viewer, "%s", error->message);
    viewer->message_is_error = true;
}
