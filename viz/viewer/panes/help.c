#include "common/isa/generation.h"
#include "viz/viewer/panes/frame.h"

#include "common/base/integers.h"
#include "viz/viewer/state/keys.h"

enum { KEY_COLUMNS = 24, TERM_COLUMNS = 13, HELP_COLUMNS = 128, HELP_LINES = 40 };

typedef struct {
    const char *term, *meaning;
} Entry;

static const Entry mouse[] = {
    {"Click, drag", "Move the cursor on the timeline, memory or command list; select a value on a heat map"},
    {"Wheel", "Zoom time, scroll a list, or change a heat map's channel. Shift pans, and Ctrl magnifies"},
    {"Right click", "Break on that command or operator, or on a write to that address or output"},
    {"Hover, drop", "Anything under the pointer explains itself. A file dropped on the window opens"},
};

static const Entry terms[] = {
    {"Command", "A word or two of the stream. Most set a register; the rest start an operation with those registers"},
    {"Operation", "A convolution, pool or elementwise step, a DMA copy or a wait. An operator takes one or more"},
    {"IFM, OFM", "An operation's input and output feature map: height × width × channels"},
    {"Block, job", "The NPU makes the OFM a block at a time. A job adds one slice of the input to a block"},
    {"Arena, AXI", "The arena is the RAM that holds the tensors. The NPU reaches it, and flash, through AXI ports"},
    {"MAC, DMA", "The MAC array multiplies and accumulates. A DMA moves bytes while the other units compute"},
    {"Finding", "From the checker. A hazard ✖ gives wrong values; a warning ▲ is safe only by luck"},
};

static void draw_entry(Frame *frame, Rect *area, int term_columns, Entry entry) {
    Rect row = cut_top(area, frame->line);
    canvas_text(frame->canvas, cut_left(&row, term_columns * frame->column), ALIGN_LEFT, INK_CHANGED, entry.term);
    canvas_text(frame->canvas, row, ALIGN_LEFT, INK, entry.meaning);
}

static void draw_heading(Frame *frame, Rect *area, const char *text) {
    cut_top(area, frame->line / 2);
    canvas_text(frame->canvas, cut_top(area, frame->line), ALIGN_LEFT, INK_HEADING, text);
}

// The last group has the right-hand column to itself.
static void draw_keys(Frame *frame, Rect *area) {
    Rect right = *area, left = cut_left(&right, right.w / 2);
    int last_group = key_binding_count - 1;
    while (!key_bindings[last_group].group)
        last_group--;
    for (int i = 0; i < key_binding_count; i++) {
        const KeyBinding *binding = &key_bindings[i];
        Rect *side = i < last_group ? &left : &right;
        if (binding->group)
            draw_heading(frame, side, binding->group);
        const char *keys = TEXT(frame, "%s  %s", binding->keys[0], binding->keys[1] ? binding->keys[1] : "");
        draw_entry(frame, side, KEY_COLUMNS + 1, (Entry){keys, binding->help});
    }
    cut_top(area, (int)max64(left.y, right.y) - area->y);
}

void draw_help(Frame *frame, Rect area) {
    canvas_tint(frame->canvas, area, INK_DARK, 190);
    area = rect_inset(area, (int)max64(area.w - HELP_COLUMNS * frame->column, 0) / 2,
                      (int)max64(area.h - HELP_LINES * frame->line, 0) / 2);
    canvas_fill(frame->canvas, area, GROUND_PANE);
    canvas_outline(frame->canvas, area, frame->hair, INK_FAINT);
    area = rect_inset(area, 3 * frame->column, frame->line / 2);
    canvas_text(frame->canvas, cut_bottom(&area, frame->line), ALIGN_RIGHT, INK_FAINT, "Any key closes this");
    draw_keys(frame, &area);
    draw_heading(frame, &area, "Mouse");
    for (int i = 0; i < COUNT_OF(mouse); i++)
        draw_entry(frame, &area, TERM_COLUMNS, mouse[i]);
    draw_heading(frame, &area, "Terms");
    for (int i = 0; i < COUNT_OF(terms); i++)
        draw_entry(frame, &area, TERM_COLUMNS, terms[i]);
    const BufferRules *buffers = generation_of(frame->inference->compiled->npu)->buffers;
    draw_entry(frame, &area, TERM_COLUMNS, (Entry){buffers->title, buffers->help});
}
