// One memory over time, with addresses running down; the bytes on the ports at the cursor; and the buffers.
#include "viz/viewer/panes/frame.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "viz/viewer/stepping/traffic.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { NO_CONTENT = -1, MOST_RUNS = 512, SHOWN_BYTES = 8, LEAST_LABEL_COLUMNS = 3 };

typedef struct {
    int content;
    Rect rect; // within the plot
} MemoryPatch;

// Lifetimes come in many pieces, so they are merged by painting them.
typedef struct {
    int *owners; // the content at each pixel, or NO_CONTENT
    Colour *pixels;
    LIST(MemoryPatch) patches; // a solid rectangle of each content that has room for a name
} MemoryPicture;

static int address_y(const Frame *frame, Rect plot, int64_t address) {
    int64_t size = frame->inference->compiled->stores.items[frame->view->store].size;
    return plot.y + (int)((double)address * plot.h / (double)max64(size, 1));
}

static Rect lifetime_rect(const Frame *frame, Rect plot, const Lifetime *lifetime) {
    Interval cycles = lifetime_cycles(frame->inference, lifetime);
    int left = time_x(frame, plot, cycles.start), right = time_x(frame, plot, cycles.end);
    int top = address_y(frame, plot, lifetime->bytes.start), bottom = address_y(frame, plot, lifetime->bytes.end);
    return rect_meet((Rect){left, top, (int)max64(right - left, 1), (int)max64(bottom - top, 1)}, plot);
}

static Colour content_colour(const Liveness *liveness, int index) {
    const Content *content = &liveness->contents.items[index];
    Colour hue = content->kind == CONTENT_CONSTANTS ? OKABE_ORANGE
                 : content->kind == CONTENT_TENSOR  ? INK_FAINT
                                                    : OKABE_BLUE;
    return colour_mix(GROUND_PLOT, hue, (content->kind == CONTENT_RESULT ? 130 : 100) + (content->layer + 3) % 3 * 30);
}

// The run of one content's pixels through `at`, as its first position and its length.
static void find_run(const int *line, int stride, int count, int at, int *first, int *length) {
    int end = at;
    for (*first = at; *first > 0 && line[(*first - 1) * stride] == line[at * stride];)
        --*first;
    while (end < count && line[end * stride] == line[at * stride])
        end++;
    *length = end - *first;
}

// Tries a few rows of each content for the widest place that is a line high.
static void find_patches(const Frame *frame, Arena *arena, Rect plot, MemoryPicture *picture) {
    int count = frame->inference->recording->liveness.contents.count;
    Rect *best = NEW_ARRAY(frame->arena, Rect, count);
    for (int y = frame->line / 2; y < plot.h; y += frame->line / 2)
        for (Rect rect = {0}; rect.x < plot.w; rect.x += rect.w) {
            const int *row = picture->owners + y * plot.w;
            find_run(row, 1, plot.w, rect.x, &rect.x, &rect.w);
            int content = row[rect.x];
            if (content == NO_CONTENT || rect.w < LEAST_LABEL_COLUMNS * frame->column || rect.w <= best[content].w)
                continue;
            Rect left = rect, right = rect;
            find_run(picture->owners + rect.x + 1, plot.w, plot.h, y, &left.y, &left.h);
            find_run(picture->owners + rect.x + rect.w - 2, plot.w, plot.h, y, &right.y, &right.h);
            if (rect_meet(left, right).h >= frame->line - frame->hair)
                best[content] = rect_meet(left, right);
        }
    for (int content = 0; content < count; content++)
        if (best[content].w)
            PUSH(arena, &picture->patches, (MemoryPatch){content, best[content]});
}

static MemoryPicture *paint(const Frame *frame, Arena *arena, Rect plot) {
    const Liveness *liveness = &frame->inference->recording->liveness;
    MemoryPicture *picture = NEW(arena, MemoryPicture);
    int *owners = picture->owners = NEW_ARRAY(arena, int, plot.w *plot.h);
    picture->pixels = NEW_ARRAY(arena, Colour, plot.w * plot.h);
    memset(owners, NO_CONTENT, sizeof *owners * plot.w * plot.h);
    plot.x = plot.y = 0;
    FOR_EACH (lifetime, &liveness->lifetimes) {
        Rect rect = lifetime->store == frame->view->store ? lifetime_rect(frame, plot, lifetime) : (Rect){0};
        for (int y = rect.y; rect.w > 0 && y < rect.y + rect.h; y++)
            for (int x = rect.x; x < rect.x + rect.w; x++)
                owners[y * plot.w + x] = lifetime->content;
    }
    Colour colour = GROUND_PLOT;
    for (int i = 0, owner = NO_CONTENT; i < plot.w * plot.h; i++) {
        bool is_edge = owners[i] != owner;
        if (is_edge)
            colour = (owner = owners[i]) == NO_CONTENT ? GROUND_PLOT : content_colour(liveness, owner);
        is_edge |= i < plot.w || owners[i - plot.w] != owner;
        picture->pixels[i] = is_edge && owner != NO_CONTENT ? colour_mix(colour, INK_BRIGHT, 60) : colour;
    }
    find_patches(frame, arena, plot, picture);
    return picture;
}

static void draw_name(Frame *frame, Rect plot, Rect rect, const Content *content) {
    const Layers *layers = &frame->inference->recording->layers;
    rect = rect_inset(rect, frame->hair, -frame->hair);
    if (content->layer < 0) {
        const char *names[] = {content->name, TEXT(frame, "%.*s", (int)strcspn(content->name, " "), content->name)};
        time_fit(frame, plot, rect, INK_BRIGHT, names, COUNT_OF(names));
        return;
    }
    const char *kind = content->kind == CONTENT_CONSTANTS ? "weights" : "output";
    const char *number = TEXT(frame, "%d", layer_number(layers, content->layer));
    const char *names[] = {content->name,
                           TEXT(frame, "%s of %s '%s'", kind, number, layers->list.items[content->layer].name),
                           TEXT(frame, "%s of %s", kind, number), TEXT(frame, "%s %s", kind, number), number};
    time_fit(frame, plot, rect, INK_BRIGHT, names, COUNT_OF(names));
}

static const char *bytes_at(Frame *frame, int store, int64_t address) {
    const History *history = frame->inference->recording->history;
    const char *text = "";
    int64_t end = min64(address + SHOWN_BYTES, frame->inference->compiled->stores.items[store].size);
    for (int64_t at = address; history && at < end; at++)
        text = TEXT(frame, "%s %02x", text, history_store(history, MEMORY_NOW, store)[at]);
    return *text ? TEXT(frame, "\nAt the cursor:%s", text) : "";
}

static void explain_pointer(Frame *frame, Rect plot, const MemoryPicture *picture) {
    const Store *store = &frame->inference->compiled->stores.items[frame->view->store];
    int y = frame->viewer->pointer_y - plot.y,
        content = picture->owners[y * plot.w + frame->viewer->pointer_x - plot.x];
    int64_t address = (int64_t)((y + 0.5) / plot.h * (double)store->size) / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT;
    const char *name = store->read_only ? "read-only" : "free";
    if (content != NO_CONTENT)
        name = frame->inference->recording->liveness.contents.items[content].name;
    frame->tip = TEXT(frame, "%s\n%s 0x%" PRIx64 "%s", name, store->name, (uint64_t)address,
                      bytes_at(frame, frame->view->store, address));
    frame_offer(frame, MOUSE_RIGHT_CLICK, TEXT(frame, "break write %" PRId64 " %d", address, ADDRESS_ALIGNMENT));
}

static void draw_lifetimes(Frame *frame, Rect plot) {
    PaneCache *cache = frame_cache(frame, PANE_MEMORY, plot.w, plot.h);
    const MemoryPicture *picture = cache->data = cache->data ? cache->data : paint(frame, &cache->arena, plot);
    canvas_copy(frame->canvas, plot, picture->pixels);
    FOR_EACH (patch, &picture->patches)
        draw_name(frame, plot, (Rect){plot.x + patch->rect.x, plot.y + patch->rect.y, patch->rect.w, patch->rect.h},
                  &frame->inference->recording->liveness.contents.items[patch->content]);
    if (frame_hovers(frame, plot))
        explain_pointer(frame, plot, picture);
}

typedef struct {
    Frame *frame;
    Rect strip;
    int64_t offset;
    Colour colour;
    int runs;
} RunMarker;

static bool mark_run(void *context, Interval run) {
    RunMarker *marker = context;
    int top = address_y(marker->frame, marker->strip, marker->offset + run.start);
    int bottom = address_y(marker->frame, marker->strip, marker->offset + run.end);
    top = (int)min64(top, marker->strip.y + marker->strip.h - marker->frame->hair);
    Rect rect = {marker->strip.x, top, marker->strip.w, (int)max64(bottom - top, 2 * marker->frame->hair)};
    canvas_fill(marker->frame->canvas, rect_meet(rect, marker->strip), marker->colour);
    return ++marker->runs < MOST_RUNS;
}

// Reads are marked to the left of the cursor, and writes to the right.
static void draw_transit(Frame *frame, TimeColumns *columns, const Transit *transit) {
    static const Cause causes[CHANNEL_COUNT] = {CAUSE_COMMAND_READ, CAUSE_IFM_READ, CAUSE_WEIGHT_READ,
                                                CAUSE_SCALE_READ,   CAUSE_COPY,     CAUSE_OFM_WRITE,
                                                CAUSE_COPY};
    bool writes = channel_writes(transit->channel);
    Colour colour = cause_colour(causes[transit->channel]);
    const Footprint *footprint = &transit->footprint;
    Rect plot = columns->plot, row = cut_top(&columns->notes, frame->line);
    int x = time_x(frame, plot, frame->cursor.cycle);
    RunMarker marker = {
        frame, rect_meet((Rect){writes ? x + frame->hair : x - frame->column, plot.y, frame->column, plot.h}, plot),
        transit->region.offset, .colour = colour};
    if (transit->region.store == frame->view->store && !footprint_each_run(footprint, mark_run, &marker))
        mark_run(&marker, footprint->bounds);

    const char *store = frame->inference->compiled->stores.items[transit->region.store].name;
    uint64_t first = transit->region.offset + footprint->bounds.start;
    if (frame_hovers(frame, row))
        frame->tip = TEXT(frame, "%s %s %s of %s\nin %s, from 0x%" PRIx64 " up to 0x%" PRIx64 "%s",
                          port_name(frame->inference->compiled->npu, transit->port), writes ? "writes" : "reads",
                          bytes_text(frame->arena, footprint_bytes(footprint)), transit->what, store, first,
                          (uint64_t)(transit->region.offset + footprint->bounds.end),
                          bytes_at(frame, transit->region.store, (int64_t)first));
    frame_legend(frame, &row, SWATCH_SOLID, colour, TEXT(frame, "%s %s", transit->what, writes ? "→" : "←"));
    row.x -= frame->column / 2;
    row.w += frame->column * 3 / 2;
    canvas_text(frame->canvas, row, ALIGN_LEFT, INK, TEXT(frame, "%.5s 0x%" PRIx64, store, first));
}

static void draw_plot(Frame *frame, Rect area) {
    TimeColumns columns = time_columns(frame, area);
    const Store *store = &frame->inference->compiled->stores.items[frame->view->store];
    Rect labels = columns.labels;
    canvas_text(frame->canvas, cut_top(&labels, frame->line), ALIGN_RIGHT, INK_FAINT, "0x0");
    canvas_text(frame->canvas, cut_bottom(&labels, frame->line), ALIGN_RIGHT, INK_FAINT,
                TEXT(frame, "0x%" PRIx64, (uint64_t)store->size));
    canvas_text(frame->canvas, labels, ALIGN_RIGHT, INK, "address");
    draw_lifetimes(frame, columns.plot);
    const Breakpoints *breakpoints = &frame->debugger->breakpoints;
    for (const Breakpoint *item = breakpoints->items; item < breakpoints->items + breakpoints->count; item++)
        if (item->kind == BREAK_WRITE && item->store == frame->view->store)
            mark_run(&(RunMarker){frame, columns.plot, .colour = OKABE_PURPLE}, item->bytes);
    time_cursor(frame, columns.plot);
    Transit transits[CHANNEL_COUNT];
    int count = transits_at(frame->inference, &frame->debugger->moment, transits);
    for (int i = 0; i < count; i++)
        draw_transit(frame, &columns, &transits[i]);
    if (count == 0)
        canvas_text(frame->canvas, cut_top(&columns.notes, frame->line), ALIGN_LEFT, INK_FAINT, "nothing");
}

static void draw_buffer(Frame *frame, Rect strip, int units, const BufferState *state) {
    const BufferRange *range = &state->range;
    const char *unit = generation_of(frame->inference->compiled->npu)->buffers->unit_name;
    static const Colour colours[] = {OKABE_YELLOW, OKABE_SKY, OKABE_BLUE, OKABE_PURPLE, OKABE_GREEN};
    static const char *const brief_names[] = {"out", "in", "acc", "LUT", "ch"};
    int left = range->first * strip.w / units, right = (int)min64(range->end, units) * strip.w / units;
    Rect rect = rect_meet((Rect){strip.x + left, strip.y, right - left - frame->hair, strip.h}, strip);
    canvas_fill(frame->canvas, rect, colour_mix(GROUND_PLOT, colours[range->use], state->occupied ? 256 : 60));
    const char *full = state->content ? TEXT(frame, "%s: %s", range->name, state->content) : range->name;
    const char *brief = brief_names[range->use];
    const char *labels[] = {full, state->content ? TEXT(frame, "%s: %s", brief, state->content) : full, range->name,
                            brief};
    Colour ink = !state->occupied ? INK : range->use == BUFFER_ACCUMULATORS ? INK_BRIGHT : INK_DARK;
    frame_fit(frame, rect_inset(rect, frame->hair, 0), ink, labels, COUNT_OF(labels));
    if (frame_hovers(frame, rect))
        frame->tip = TEXT(frame, "%c%ss %d to %d\n%s%s", toupper(*unit), unit + 1, range->first, range->end - 1, full,
                          state->occupied ? "" : ": not in use now");
}

// For a step that is no kernel operation, the buffers are still as the last one had them.
static void draw_buffers(Frame *frame, Rect area) {
    TimeColumns columns = time_columns(frame, area);
    const NpuConfig *npu = frame->inference->compiled->npu;
    const BufferRules *rules = generation_of(npu)->buffers;
    int units = rules->unit_count(npu);
    Rect strip = columns.plot;
    strip.w = columns.notes.x + columns.notes.w - strip.x;
    canvas_text(frame->canvas, columns.labels, ALIGN_RIGHT, INK, rules->title);
    if (frame_hovers(frame, area))
        frame->tip =
            TEXT(frame, "%s\n%d %ss of %g KiB", rules->help, units, rules->unit_name, rules->unit_bytes / 1024.0);
    for (int unit = 0; unit < units; unit++)
        canvas_fill(frame->canvas,
                    (Rect){strip.x + unit * strip.w / units, strip.y, strip.w / units - frame->hair, strip.h},
                    GROUND_TITLE);
    int step = step_is_kernel(frame->step) ? frame->cursor.step : frame->step->previous_kernel;
    BufferState states[MAX_BUFFER_RANGES];
    int count =
        step == NO_STEP ? 0 : buffer_states(frame->arena, frame->inference, step, &frame->debugger->moment, states);
    for (int i = 0; i < count; i++)
        draw_buffer(frame, rect_inset(strip, 0, 2 * frame->hair), units, &states[i]);
}

void draw_memory(Frame *frame, Rect area) {
    const Inference *inference = frame->inference;
    Rect whole = area, bar = frame_title(frame, &area, PANE_MEMORY, "Memory");
    area = rect_inset(area, 0, 3 * frame->hair);
    draw_buffers(frame, cut_bottom(&area, frame->line + 4 * frame->hair));
    cut_bottom(&area, 4 * frame->hair);
    if (frame->view->store == NO_STORE || inference->cycles == 0) {
        frame_notice(frame, area, "Memory is shown over the cycles of the NPU, and there are none.");
        return;
    }
    whole.h = bar.h;
    TimeColumns title = time_columns(frame, whole);
    const Store *store = &inference->compiled->stores.items[frame->view->store];
    bar = rect_inset(title.plot, 0, frame->hair);
    frame_button(frame, &bar, INK, TEXT(frame, "%s, %s", store->name, bytes_text(frame->arena, store->size)), "store",
                 "Show the next memory");
    cut_left(&bar, frame->column);
    frame_legend(frame, &bar, SWATCH_SOLID, colour_mix(GROUND_PLOT, OKABE_BLUE, 190), "results");
    frame_legend(frame, &bar, SWATCH_SOLID, colour_mix(GROUND_PLOT, OKABE_ORANGE, 160), "copied weights");
    frame_legend(frame, &bar, SWATCH_SOLID, colour_mix(GROUND_PLOT, INK_FAINT, 160), "inputs and state");
    canvas_text(frame->canvas, title.notes, ALIGN_LEFT, INK_HEADING, "Being read ← or written →");
    draw_plot(frame, area);
}
