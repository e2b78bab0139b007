// The verbs that give something back: text, a verdict, a picture or timings.
#include "viz/viewer/script/verbs.h"

#include "common/base/integers.h"
#include "common/base/random.h"
#include "viz/viewer/panes/frame.h"
#include "viz/viewer/stepping/element_text.h"
#include "viz/viewer/stepping/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { USUAL_BYTES = 16, MOST_BYTES = 256, MEASURED_SEEKS = 60, MEASURED_ZOOMS = 12 };

static const char *cursor_text(ScriptLine *line) {
    Cursor cursor = line->debugger->cursor;
    const StepInfo *step = debugger_step(line->debugger);
    const char *text =
        arena_printf(line->arena, "cycle %" PRId64 ", %s in %s", cursor.cycle, step_name(line->inference, cursor.step),
                     step_heading(line->arena, line->inference, cursor.step));
    if (step->stream)
        text = arena_printf(line->arena, "%s, word %d of stream %d", text, cursor.word, step->at.stream);
    if (step_is_kernel(step))
        text = arena_printf(line->arena, "%s, %" PRId64 " of %" PRId64 " blocks written", text, cursor.blocks,
                            step->block_count);
    return text;
}

static const char *memory_text(ScriptLine *line) {
    Interval bytes;
    if (!line_bytes(line, USUAL_BYTES, &bytes))
        return NULL;
    if (!line->inference->recording->history || bytes.end - bytes.start > MOST_BYTES) {
        error_set(line->error, ERROR_REQUEST, "%s",
                  line->inference->recording->history ? "it shows at most 256 bytes"
                                                      : line->inference->recording->trouble);
        return NULL;
    }
    const uint8_t *store = history_store(line->inference->recording->history, MEMORY_NOW, line->viewer->view.store);
    const char *text = arena_printf(line->arena, "0x%" PRIx64 ":", (uint64_t)bytes.start);
    for (int64_t at = bytes.start; at < bytes.end; at++)
        text = arena_printf(line->arena, "%s %02x", text, store[at]);
    return text;
}

static const char *register_value_text(ScriptLine *line) {
    Cursor cursor = line->debugger->cursor;
    int id;
    if (!line_command(line, &id))
        return NULL;
    RegisterFile registers = inference_registers(line->inference, cursor.step, cursor.word);
    if (!registers.is_set[id])
        return arena_printf(line->arena, "%s has not been set", command_info(line->inference->compiled->npu, id)->name);
    return arena_printf(line->arena, "%s %s, set at word %d", command_info(line->inference->compiled->npu, id)->name,
                        register_text(line->arena, line->inference->compiled->npu, &registers, id, registers.raw[id]),
                        registers.set_at[id]);
}

static const char *list_text(ScriptLine *line, bool of_findings) {
    const Breakpoints *breakpoints = &line->debugger->breakpoints;
    int count = of_findings ? line->inference->findings.count : breakpoints->count;
    const char *text = counted_text(line->arena, count, of_findings ? "finding" : "breakpoint");
    for (int i = 0; i < count; i++)
        text = arena_printf(line->arena, "%s\n%s", text,
                            of_findings ? line->inference->findings.items[i].finding->message
                                        : breakpoint_text(line->arena, line->inference, &breakpoints->items[i]));
    return text;
}

static const char *printed_text(ScriptLine *line) {
    enum { CURSOR, ELEMENT, MEMORY, REGISTER, FINDINGS };
    static const char *const kinds[] = {"cursor", "element", "memory", "register", "findings", "breakpoints"};
    int kind;
    Element element;
    if (!LINE_CHOICE(line, kinds, &kind))
        return NULL;
    switch (kind) {
    case CURSOR:
        return cursor_text(line);
    case ELEMENT:
        return line_element(line, &element) ? element_text(line->arena, line->debugger, OPERAND_OUTPUT, 0, element)
                                            : NULL;
    case MEMORY:
        return memory_text(line);
    case REGISTER:
        return register_value_text(line);
    default:
        return list_text(line, kind == FINDINGS);
    }
}

// On the terminal, and as one line in the window.
static void report(ScriptLine *line, const char *text) {
    say(line->viewer->settings.results, "%s\n", text);
    fflush(line->viewer->settings.results);
    viewer_tell(line->viewer, "%s", text);
    for (char *at = line->viewer->message; (at = strchr(at, '\n'));)
        *at = ' ';
}

bool verb_print(ScriptLine *line) {
    const char *text = printed_text(line);
    if (text)
        report(line, text);
    return text != NULL;
}

bool line_drawn_text(ScriptLine *line, Rect *rect) {
    const char *text;
    if (!line_text(line, &text))
        return false;
    frame_draw(line->viewer);
    const DrawnText *drawn = canvas_find(&line->viewer->canvas, text);
    if (!drawn)
        return FAIL_CHECK(line->error, "'%s' is not in the window, which is at %s", text, cursor_text(line));
    *rect = drawn->rect;
    return true;
}

bool verb_expect(ScriptLine *line) {
    Rect rect;
    return line_drawn_text(line, &rect);
}

bool script_save_screenshot(Viewer *viewer, const char *path, Error *error) {
    Arena arena = {0};
    Bytes file;
    frame_draw(viewer);
    bool saved = canvas_encode(&arena, &viewer->canvas, &file, error) &&
                 viewer->settings.save(viewer->settings.context, path, file, viewer->path, error);
    arena_free(&arena);
    return saved;
}

bool verb_screenshot(ScriptLine *line) {
    const char *path;
    return line_text(line, &path) && script_save_screenshot(line->viewer, path, line->error);
}

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// With a window, the copy through SDL's renderer counts too.
static double frame_seconds(Viewer *viewer) {
    double start = processor_seconds();
    Error error;
    if (!viewer->window)
        frame_draw(viewer);
    else if (!viewer->present(viewer->window, viewer, &error))
        return INFINITY;
    return processor_seconds() - start;
}

// Seeks go from end to end and then at random, each with its frame. Zooms go from the whole down to a few cycles.
bool verb_measure(ScriptLine *line) {
    Viewer *viewer = line->viewer;
    const Inference *inference = line->inference;
    Cursor home = line->debugger->cursor;
    Random random = {1};
    double seek = 0, frame = 0, frames = 0, zoom = 0;
    frame_seconds(viewer); // the first fits the window and fills the caches
    for (int i = 0; i < MEASURED_SEEKS; i++) {
        int64_t cycle = i < 3 ? i % 2 * inference->cycles : random_between(&random, 0, inference->cycles);
        double start = processor_seconds();
        viewer_seek(viewer, cursor_move(inference, cursor_at_cycle(inference, cycle, NO_STEP), BY_BLOCK, i >= 3));
        seek = fmax(seek, processor_seconds() - start);
        double seconds = frame_seconds(viewer);
        frame = fmax(frame, seconds);
        frames += seconds;
    }
    for (int i = 1; i <= MEASURED_ZOOMS; i++) {
        viewer_span(viewer, random_between(&random, 0, inference->cycles), inference->cycles >> i);
        zoom = fmax(zoom, frame_seconds(viewer));
    }
    viewer_span(viewer, 0, inference->cycles);
    viewer_seek(viewer, home);
    report(line, arena_printf(line->arena,
                              "slowest seek %.2f ms, mean frame %.2f ms, slowest frame %.2f ms, slowest zoom %.2f ms",
                              seek * 1e3, frames / MEASURED_SEEKS * 1e3, frame * 1e3, zoom * 1e3));
    return true;
}
