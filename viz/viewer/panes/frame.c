// Where the panes go.
#include "viz/viewer/panes/frame.h"

#include "common/base/integers.h"

enum { TIP_COLUMNS = 72, TIP_LINES = 16, TIMELINE_LINES = 13, MEMORY_LINES = 10 };

static void draw_pane(Frame *frame, Pane pane, Rect area) {
    static void (*const draw[PANE_COUNT])(Frame *, Rect) = {draw_commands, draw_registers, draw_tensors, draw_memory,
                                                            draw_timeline};
    Rect clip = frame->canvas->clip;
    canvas_outline(frame->canvas, area, frame->hair, GROUND_WINDOW);
    area = frame->canvas->clip = rect_inset(area, frame->hair, frame->hair);
    canvas_fill(frame->canvas, area, GROUND_PANE);
    draw[pane](frame, area);
    frame->canvas->clip = clip;
}

static void draw_panes(Frame *frame, Rect area) {
    if (frame->viewer->maximised != PANE_COUNT) {
        draw_pane(frame, frame->viewer->maximised, area);
        return;
    }
    Rect left = cut_left(&area, (int)clamp64(area.w / 4, 42 * frame->column, 64 * frame->column));
    draw_pane(frame, PANE_COMMANDS, cut_top(&left, left.h / 2));
    draw_pane(frame, PANE_REGISTERS, left);
    int height = area.h;
    draw_pane(frame, PANE_TIMELINE, cut_bottom(&area, (int)max64(TIMELINE_LINES * frame->line, height / 4)));
    draw_pane(frame, PANE_MEMORY, cut_bottom(&area, (int)max64(MEMORY_LINES * frame->line, height / 4)));
    draw_pane(frame, PANE_TENSORS, area);
}

static void draw_tip(Frame *frame) {
    Canvas *canvas = frame->canvas;
    StringList lines = canvas_wrap(canvas, frame->tip, TIP_COLUMNS * frame->column);
    Rect box = {.h = (int)min64(lines.count, TIP_LINES) * frame->line + frame->column};
    FOR_EACH (line, &lines)
        box.w = (int)max64(box.w, canvas_text_width(canvas, *line) + 2 * frame->column);
    int x = frame->viewer->pointer_x, y = frame->viewer->pointer_y, gap = frame->line + frame->column;
    box.x = (int)max64(min64(x + gap, canvas->width - box.w), 0);
    box.y = y + gap + box.h <= canvas->height ? y + gap : y - gap - box.h;
    canvas_fill(canvas, box, GROUND_TITLE);
    canvas_outline(canvas, box, frame->hair, INK_FAINT);
    box = rect_inset(box, frame->column, frame->column / 2);
    for (int i = 0; i < lines.count; i++)
        canvas_text(canvas, cut_top(&box, frame->line), ALIGN_LEFT, i ? INK : INK_BRIGHT, lines.items[i]);
}

static void withdraw_offers(Frame *frame) {
    frame->tip = NULL;
    for (MouseAction action = 0; action < MOUSE_COUNT; action++)
        frame_offer(frame, action, NULL);
}

void frame_draw(Viewer *viewer) {
    Canvas *canvas = &viewer->canvas;
    const Debugger *debugger = &viewer->debugger;
    canvas_begin(canvas);
    Frame frame = {
        viewer, &viewer->view,  debugger,       debugger->inference, debugger->cursor,    debugger_step(debugger),
        canvas, &canvas->arena, canvas->column, canvas->line,        .hair = canvas->hair};
    withdraw_offers(&frame);
    Rect area = canvas->clip;
    draw_toolbar(&frame, cut_top(&area, frame.line * 7 / 4));
    draw_status(&frame, cut_bottom(&area, 2 * frame.line + 4 * frame.hair));
    draw_panes(&frame, area);
    if (viewer->shows_help) {
        withdraw_offers(&frame);
        frame_offer(&frame, MOUSE_CLICK, "help");
        canvas->texts.count = 0;
        draw_help(&frame, canvas->clip);
    }
    if (frame.tip)
        draw_tip(&frame);
}
