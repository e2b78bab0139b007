// The toolbar above the panes, and the status lines below them.
#include "viz/viewer/panes/frame.h"

#include <string.h>

static void draw_stride(Frame *frame, Rect *row, Stride stride) {
    static const char *const meanings[STRIDE_COUNT] = {
        "clock cycle", "block, the piece of an output that the NPU makes at a time",
        "command, which sets a register or starts an operation", "operation, such as a convolution, a DMA or a wait",
        "operator of the source network"};
    const char *name = stride_names[stride];
    frame_button(frame, row, INK, "◀", TEXT(frame, "back %s", name), TEXT(frame, "Back one %s", meanings[stride]));
    frame_button(frame, row, INK, TEXT(frame, "%s ▶", name), TEXT(frame, "step %s", name),
                 TEXT(frame, "Forward one %s", meanings[stride]));
    cut_left(row, frame->column / 2);
}

static const char *speed_text(Frame *frame) {
    double speed = frame->debugger->speed;
    return speed >= 1e6   ? TEXT(frame, "%gM cycles/s", speed / 1e6)
           : speed >= 1e3 ? TEXT(frame, "%gk cycles/s", speed / 1e3)
                          : TEXT(frame, "%g cycles/s", speed);
}

void draw_toolbar(Frame *frame, Rect area) {
    canvas_fill(frame->canvas, area, GROUND_WINDOW);
    Rect row = rect_inset(area, frame->column / 2, 3 * frame->hair), help = cut_right(&row, 6 * frame->column);
    frame_button(frame, &help, INK, "Help", "help", "List the keys and explain the terms");
    for (Stride stride = 0; stride < STRIDE_COUNT; stride++)
        draw_stride(frame, &row, stride);
    cut_left(&row, frame->column);
    frame_button(frame, &row, INK_BRIGHT, frame->debugger->playing ? "Pause" : "Play", "play", "Play or pause");
    frame_button(frame, &row, INK, "-", "speed slower", "Play slower");
    canvas_text(frame->canvas, cut_left(&row, 14 * frame->column), ALIGN_CENTRE, INK_FAINT, speed_text(frame));
    frame_button(frame, &row, INK, "+", "speed faster", "Play faster");
    cut_left(&row, frame->column);
    frame_button(frame, &row, INK, "◀", "continue back", "Run backwards to a breakpoint");
    frame_button(frame, &row, INK, "breakpoint ▶", "continue", "Run to the next breakpoint");
    cut_left(&row, frame->column);
    frame_button(frame, &row, INK, "Search", "prompt /", "Search the commands");
    frame_button(frame, &row, INK, "Script", "prompt :", "Type a line of script");
}

static void draw_verdict(Frame *frame, Rect *row, Colour colour, const char *text, const char *line, const char *help) {
    Rect place = cut_right(row, canvas_text_width(frame->canvas, text) + 2 * frame->column);
    if (line) {
        frame_button(frame, &place, colour, text, line, help);
        return;
    }
    canvas_text(frame->canvas, place, ALIGN_CENTRE, colour, text);
    if (frame_hovers(frame, place))
        frame->tip = help;
}

static void draw_verdicts(Frame *frame, Rect *row) {
    const Inference *inference = frame->inference;
    const Findings *findings = &inference->recording->result->findings;
    if (inference->recording->uncompared)
        draw_verdict(frame, row, INK_FAINT, "not compared", NULL, inference->recording->uncompared);
    else if (inference->recording->matching.differs)
        draw_verdict(frame, row, INK_HAZARD, "≠ differs from the reference", "goto mismatch", "The first wrong value");
    else
        draw_verdict(frame, row, INK_GOOD, "✓ equals the reference", NULL, "On this input, every output is right");
    const char *more = findings->omitted ? " listed" : "";
    if (findings->warnings.count)
        draw_verdict(frame, row, INK_WARNING,
                     TEXT(frame, "▲ %s%s", counted_text(frame->arena, findings->warnings.count, "warning"), more),
                     "next finding", "Go to the next finding");
    if (findings->hazards.count)
        draw_verdict(frame, row, INK_HAZARD,
                     TEXT(frame, "✖ %s%s", counted_text(frame->arena, findings->hazards.count, "hazard"), more),
                     "next finding", "Go to the next finding");
    if (inference->findings.count == 0 && inference->recording->liveness.step_count)
        draw_verdict(frame, row, INK_FAINT, "no findings", NULL, "The checker found no hazard and no broken rule");
    const Breakpoints *breakpoints = &frame->debugger->breakpoints;
    const char *list = "Breakpoints:";
    for (int i = 0; i < breakpoints->count; i++)
        list = TEXT(frame, "%s\n%s", list, breakpoint_text(frame->arena, inference, &breakpoints->items[i]));
    if (breakpoints->count)
        draw_verdict(frame, row, OKABE_PURPLE,
                     TEXT(frame, "● %s", counted_text(frame->arena, breakpoints->count, "breakpoint")), NULL, list);
}

void draw_status(Frame *frame, Rect area) {
    const Viewer *viewer = frame->viewer;
    const Inference *inference = frame->inference;
    Arena *arena = frame->arena;
    canvas_fill(frame->canvas, area, GROUND_WINDOW);
    area = rect_inset(area, frame->column, 2 * frame->hair);
    Rect row = cut_top(&area, frame->line);
    draw_verdicts(frame, &row);
    const Platform *platform = inference->recording->platform;
    double hertz = platform->clock_mhz * 1e6;
    frame_label(frame, &row, INK_BRIGHT, TEXT(frame, "Cycle %s", count_text(arena, frame->cursor.cycle)));
    frame_label(frame, &row, INK_FAINT,
                TEXT(frame, "of %s · %s of %s · %s · %s", count_text(arena, inference->cycles),
                     seconds_text(arena, (double)frame->cursor.cycle / hertz),
                     seconds_text(arena, (double)inference->cycles / hertz), inference->compiled->npu->name,
                     basename(viewer->path)));
    const char *checked = TEXT(frame, "platform checked against %s", platform_checked_against(platform));
    if (frame_hovers(frame, row))
        frame->tip = TEXT(frame, "%s: %s", platform->name, checked);
    frame_label(frame, &row, INK_FAINT, TEXT(frame, "· %s", checked));
    if (viewer->prompt) {
        canvas_fill(frame->canvas, area, GROUND_CURRENT);
        frame_label(frame, &area, INK_HEADING, viewer->prompt == '/' ? "Search:" : "Script:");
        frame_label(frame, &area, INK_BRIGHT, TEXT(frame, "%s▏", viewer->typed));
        return;
    }
    canvas_text(frame->canvas, area, ALIGN_LEFT, viewer->message_is_error ? INK_HAZARD : INK, viewer->message);
    if (frame_hovers(frame, area) && canvas_text_width(frame->canvas, viewer->message) > area.w)
        frame->tip = viewer->message;
}
