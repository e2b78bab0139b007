// What the panes share.
#include "viz/viewer/panes/frame.h"

#include "common/base/integers.h"
#include "viz/viewer/state/keys.h"

#include <inttypes.h>
#include <math.h>

enum { WHEEL_ROWS = 3, LABEL_COLUMNS = 16, NOTE_COLUMNS = 31 };

bool frame_hovers(const Frame *frame, Rect rect) {
    return rect_holds(rect_meet(rect, frame->canvas->clip), frame->viewer->pointer_x, frame->viewer->pointer_y);
}

void frame_offer(Frame *frame, MouseAction action, const char *line) {
    frame->viewer->offers[action] = line;
}

static void offer_click(Frame *frame, const char *line, const char *help) {
    const char *key = key_for_line(line);
    frame_offer(frame, MOUSE_CLICK, line);
    frame->tip = key ? TEXT(frame, "%s (key: %s)", help, key) : help;
}

Rect frame_title(Frame *frame, Rect *area, Pane pane, const char *title) {
    Rect bar = cut_top(area, frame->line + 4 * frame->hair);
    canvas_fill(frame->canvas, bar, GROUND_TITLE);
    bar = rect_inset(bar, frame->column, 0);
    Rect name = bar;
    frame_label(frame, &bar, INK_BRIGHT, title);
    name.w -= bar.w;
    if (frame_hovers(frame, name))
        offer_click(frame, TEXT(frame, "pane %s", pane_names[pane]),
                    frame->viewer->maximised == pane ? "Show all panes" : "Show this pane alone");
    cut_left(&bar, frame->column);
    return bar;
}

void frame_label(Frame *frame, Rect *row, Colour colour, const char *text) {
    cut_left(row, canvas_text(frame->canvas, *row, ALIGN_LEFT, colour, text) + frame->column);
}

void frame_button(Frame *frame, Rect *row, Colour colour, const char *label, const char *line, const char *help) {
    int width = canvas_text_width(frame->canvas, label) + frame->column * 3 / 2;
    if (width > row->w)
        return;
    Rect button = cut_left(row, width);
    cut_left(row, frame->hair);
    bool hovered = frame_hovers(frame, button);
    canvas_fill(frame->canvas, button, hovered ? GROUND_HOVER : GROUND_BUTTON);
    canvas_text(frame->canvas, button, ALIGN_CENTRE, colour, label);
    if (hovered)
        offer_click(frame, line, help);
}

static const char *first_fitting(Frame *frame, int width, const char *const *texts, int count) {
    for (int i = 0; i < count; i++)
        if (canvas_text_width(frame->canvas, texts[i]) <= width)
            return texts[i];
    return NULL;
}

void frame_fit(Frame *frame, Rect rect, Colour colour, const char *const *texts, int count) {
    const char *text = first_fitting(frame, rect.w, texts, count);
    if (text)
        canvas_text(frame->canvas, rect, ALIGN_CENTRE, colour, text);
}

void frame_hatch(Frame *frame, Rect rect, Colour colour) {
    canvas_hatch(frame->canvas, rect, colour_mix(GROUND_PLOT, colour, 220), colour_mix(GROUND_PLOT, colour, 50));
}

void frame_legend(Frame *frame, Rect *row, Swatch swatch, Colour colour, const char *text) {
    int side = frame->line * 2 / 3;
    if (side + frame->column / 2 + canvas_text_width(frame->canvas, text) > row->w)
        return;
    Rect square = {cut_left(row, side + frame->column / 2).x, row->y + (row->h - side) / 2, side, side};
    if (swatch == SWATCH_HATCHED)
        frame_hatch(frame, square, colour);
    else
        canvas_outline(frame->canvas, square, swatch == SWATCH_SOLID ? side : frame->hair, colour);
    frame_label(frame, row, INK_FAINT, text);
    cut_left(row, frame->column / 2);
}

void frame_notice(Frame *frame, Rect area, const char *text) {
    area = rect_inset(area, 2 * frame->column, 0);
    StringList lines = canvas_wrap(frame->canvas, text, area.w);
    cut_top(&area, (area.h - lines.count * frame->line) / 2);
    FOR_EACH (line, &lines)
        canvas_text(frame->canvas, cut_top(&area, frame->line), ALIGN_CENTRE, INK_FAINT, *line);
}

int frame_scroll(Frame *frame, Rect *area, Pane pane, int count) {
    int shown = area->h / frame->line, *top = &frame->view->tops[pane];
    *top = (int)clamp64(*top, 0, max64(count - shown, 0));
    if (frame_hovers(frame, *area)) {
        frame_offer(frame, MOUSE_WHEEL_UP, TEXT(frame, "scroll %s %d", pane_names[pane], *top - WHEEL_ROWS));
        frame_offer(frame, MOUSE_WHEEL_DOWN, TEXT(frame, "scroll %s %d", pane_names[pane], *top + WHEEL_ROWS));
    }
    Rect track = cut_right(area, frame->column);
    if (count <= shown || shown == 0)
        return *top;
    int length = (int)max64((int64_t)track.h * shown / count, frame->line), travel = (int)max64(track.h - length, 1);
    Rect thumb = {track.x, track.y + (int)((int64_t)travel * *top / (count - shown)), track.w, length};
    canvas_fill(frame->canvas, rect_inset(thumb, frame->hair, 0), GROUND_HOVER);
    if (frame_hovers(frame, track)) {
        int64_t row = (int64_t)(frame->viewer->pointer_y - track.y - length / 2) * (count - shown) / travel;
        const char *line = TEXT(frame, "scroll %s %" PRId64, pane_names[pane], row);
        frame_offer(frame, MOUSE_CLICK, line);
        frame_offer(frame, MOUSE_DRAG, line);
    }
    return *top;
}

PaneCache *frame_cache(Frame *frame, Pane pane, int width, int height) {
    PaneCache *cache = &frame->viewer->caches[pane];
    const ViewState *view = frame->view;
    if (cache->from != view->from || cache->to != view->to || cache->width != width || cache->height != height ||
        cache->store != view->store) {
        arena_free(&cache->arena);
        *cache = (PaneCache){.from = view->from, view->to, width, height, view->store};
    }
    return cache;
}

TimeColumns time_columns(const Frame *frame, Rect area) {
    TimeColumns columns = {.labels = rect_inset(cut_left(&area, LABEL_COLUMNS * frame->column), frame->column, 0)};
    columns.notes = rect_inset(cut_right(&area, NOTE_COLUMNS * frame->column), frame->column, 0);
    columns.plot = area;
    return columns;
}

int time_x(const Frame *frame, Rect plot, int64_t cycle) {
    double x = (double)(cycle - frame->view->from) * plot.w / (double)(frame->view->to - frame->view->from);
    return plot.x + (int)floor(fmin(fmax(x, -frame->line), plot.w + frame->line));
}

int64_t time_at_pointer(const Frame *frame, Rect plot) {
    double part = (frame->viewer->pointer_x - plot.x + 0.5) / plot.w;
    return frame->view->from + (int64_t)(part * (double)(frame->view->to - frame->view->from));
}

Rect time_label_place(const Frame *frame, Rect plot, Rect rect, int width) {
    Rect place = {rect.x + (rect.w - width) / 2, rect.y, width, rect.h};
    int x = time_x(frame, plot, frame->cursor.cycle), margin = frame->column + 2 * frame->hair;
    int beside = x < rect.x + rect.w / 2 ? x + margin : x - margin - width;
    if (x > place.x - margin && x < place.x + width + margin && beside >= rect.x && beside + width <= rect.x + rect.w)
        place.x = beside;
    return place;
}

void time_fit(Frame *frame, Rect plot, Rect rect, Colour colour, const char *const *texts, int count) {
    const char *text = first_fitting(frame, rect.w, texts, count);
    if (text)
        canvas_text(frame->canvas, time_label_place(frame, plot, rect, canvas_text_width(frame->canvas, text)),
                    ALIGN_LEFT, colour, text);
}

void time_cursor(Frame *frame, Rect plot) {
    int64_t cycle = frame->cursor.cycle;
    if (cycle >= frame->view->from && cycle <= frame->view->to) {
        Rect stroke = {(int)min64(time_x(frame, plot, cycle), plot.x + plot.w - frame->hair), plot.y, frame->hair,
                       plot.h};
        canvas_tint(frame->canvas, rect_inset(stroke, -frame->hair, 0), INK_DARK, 160);
        canvas_fill(frame->canvas, stroke, INK_BRIGHT);
    }
    if (!frame_hovers(frame, plot))
        return;
    cycle = time_at_pointer(frame, plot);
    frame_offer(frame, MOUSE_CLICK, TEXT(frame, "goto cycle %" PRId64, cycle));
    frame_offer(frame, MOUSE_DRAG, frame->viewer->offers[MOUSE_CLICK]);
    frame_offer(frame, MOUSE_WHEEL_UP, TEXT(frame, "zoom in %" PRId64, cycle));
    frame_offer(frame, MOUSE_WHEEL_DOWN, TEXT(frame, "zoom out %" PRId64, cycle));
}

Colour cause_colour(Cause cause) {
    static const Colour colours[CAUSE_COUNT] = {
        [CAUSE_MAC] = OKABE_BLUE,           [CAUSE_DECODER] = OKABE_PURPLE,   [CAUSE_OUTPUT] = OKABE_GREEN,
        [CAUSE_IFM_READ] = OKABE_SKY,       [CAUSE_OFM_WRITE] = OKABE_YELLOW, [CAUSE_COPY] = OKABE_VERMILION,
        [CAUSE_WEIGHT_READ] = OKABE_ORANGE, [CAUSE_SCALE_READ] = OKABE_ORANGE};
    return colours[cause] ? colours[cause] : INK_FAINT;
}
