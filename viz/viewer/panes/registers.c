// The registers in force: first those that the current operation sets, then the others that it uses.
#include "viz/viewer/panes/frame.h"

#include "common/isa/decoder.h"
#include "viz/viewer/stepping/listing.h"

#include <string.h>

enum { NAME_COLUMNS = 18, VALUE_COLUMNS = 62, WIDE_COLUMNS = 120, HELP_LINES = 2, NO_REGISTER = -1 };

typedef struct {
    int id;           // NO_REGISTER for a heading
    const char *text; // one line of the value
    const char *was;  // all of the old value, if it has changed
    bool is_first, is_changed;
} RegisterRow;

typedef struct {
    Frame *frame;
    RegisterFile now, before, complete; // at the cursor, before the step and at its end
    int first_word;                     // of those that set the step up
    int value_width;
    LIST(RegisterRow) rows;
    int explained;
} RegisterList;

static const char *value_of(const RegisterList *list, const RegisterFile *signs, int id, uint64_t raw) {
    return register_text(list->frame->arena, list->frame->inference->compiled->npu, signs, id, raw);
}

static bool is_set_here(const RegisterList *list, int id) {
    return list->now.is_set[id] && list->now.set_at[id] >= list->first_word;
}

static void add_register(RegisterList *list, int id) {
    Frame *frame = list->frame;
    const char *value = value_of(list, &list->complete, id, list->now.raw[id]);
    StringList lines = canvas_wrap(frame->canvas, value, list->value_width);
    bool is_changed = is_set_here(list, id) && (!list->before.is_set[id] || list->before.raw[id] != list->now.raw[id]);
    const char *was =
        is_changed && list->before.is_set[id] ? value_of(list, &list->before, id, list->before.raw[id]) : NULL;
    for (int i = 0; i < lines.count; i++)
        PUSH(frame->arena, &list->rows, (RegisterRow){id, lines.items[i], was, i == 0, is_changed});
}

static void add_group(RegisterList *list, const char *heading, bool set_here) {
    const StepInfo *step = list->frame->step;
    const NpuConfig *npu = list->frame->inference->compiled->npu;
    bool used[MAX_COMMANDS] = {0}, has_own = step->operation && is_queued(step->operation->kind);
    if (has_own)
        registers_used(npu, step->operation, used);
    int start = list->rows.count;
    PUSH(list->frame->arena, &list->rows, (RegisterRow){NO_REGISTER, .text = heading});
    for (int id = 0; id < npu_command_count(npu); id++)
        if (!command_info(npu, id)->issues && is_set_here(list, id) == set_here && list->now.is_set[id] &&
            (set_here || used[id] || !has_own))
            add_register(list, id);
    list->rows.count -= list->rows.count == start + 1;
}

// Of a register with several fields, only those that changed stand out.
static void draw_value(Frame *frame, Rect rect, const RegisterRow *row) {
    if (row->was && strchr(row->text, '=')) {
        const char *old = TEXT(frame, " %s ", row->was);
        for (char *rest = TEXT(frame, "%s", row->text), *field; (field = strsep(&rest, " "));)
            frame_label(frame, &rect, strstr(old, TEXT(frame, " %s ", field)) ? INK : INK_CHANGED, field);
        return;
    }
    frame_label(frame, &rect, row->is_changed ? INK_CHANGED : INK, row->text);
    const char *was = row->was && row->is_first ? TEXT(frame, "was %s", row->was) : "";
    const char *unit = *was ? strrchr(was + strlen("was "), ' ') : NULL;
    if (unit && !strchr(was, '(') && canvas_text_width(frame->canvas, was) > rect.w)
        was = TEXT(frame, "%.*s", (int)(unit - was), was);
    if (canvas_text_width(frame->canvas, was) <= rect.w)
        canvas_text(frame->canvas, rect, ALIGN_LEFT, INK_FAINT, was);
}

static void draw_register(RegisterList *list, Rect rect, const RegisterRow *row, bool is_wide) {
    Frame *frame = list->frame;
    if (row->id == NO_REGISTER) {
        canvas_text(frame->canvas, rect_inset(rect, frame->column, 0), ALIGN_LEFT, INK_HEADING, row->text);
        return;
    }
    int word = list->now.set_at[row->id];
    if (frame_hovers(frame, rect) || word == frame->cursor.word)
        canvas_fill(frame->canvas, rect, word == frame->cursor.word ? GROUND_CURRENT : GROUND_TITLE);
    if (frame_hovers(frame, rect)) {
        list->explained = row->id;
        frame_offer(frame, MOUSE_CLICK, TEXT(frame, "goto word %d %d", word, frame->step->at.stream));
        frame_offer(frame, MOUSE_RIGHT_CLICK,
                    TEXT(frame, "break command %s", command_info(frame->inference->compiled->npu, row->id)->name));
    }
    cut_left(&rect, frame->column);
    canvas_text(frame->canvas, cut_left(&rect, NAME_COLUMNS * frame->column), ALIGN_LEFT, INK_FAINT,
                row->is_first ? command_info(frame->inference->compiled->npu, row->id)->name : "");
    draw_value(frame, cut_left(&rect, list->value_width), row);
    if (is_wide && row->is_first)
        canvas_text(frame->canvas, rect, ALIGN_LEFT, INK_FAINT,
                    command_info(frame->inference->compiled->npu, row->id)->help);
}

static void draw_explanation(const RegisterList *list, Rect area) {
    Frame *frame = list->frame;
    int id = list->explained;
    canvas_fill(frame->canvas, area, GROUND_PLOT);
    area = rect_inset(area, frame->column, 2 * frame->hair);
    const char *text = id == NO_REGISTER ? "Point at a register for its meaning, and click to see where it was set."
                                         : TEXT(frame, "Set at word %d. %s.", list->now.set_at[id],
                                                command_info(frame->inference->compiled->npu, id)->help);
    canvas_paragraph(frame->canvas, &area, HELP_LINES, id == NO_REGISTER ? INK_FAINT : INK, text);
    if (id != NO_REGISTER && canvas_wrap(frame->canvas, text, area.w).count > HELP_LINES)
        frame->tip = frame->tip ? frame->tip : text;
}

// Stepping by command brings the register that was just set into sight.
static void follow_command(RegisterList *list, int shown) {
    int *top = &list->frame->view->tops[PANE_REGISTERS];
    for (int i = 0; i < list->rows.count; i++) {
        int id = list->rows.items[i].id;
        if (id == NO_REGISTER || list->now.set_at[id] != list->frame->cursor.word)
            continue;
        list->explained = id;
        if (list->frame->view->registers_follow && (i < *top || i >= *top + shown))
            *top = i - shown / 2;
    }
    list->frame->view->registers_follow = false;
}

// Compilers often put an operation's waits between its registers and the command that starts it.
static int first_of_setup(const Inference *inference, int index) {
    const StepInfo *steps = inference->steps.items;
    while (steps[index].first_word > 0 && !is_queued(steps[index - 1].operation->kind))
        index--;
    return index;
}

void draw_registers(Frame *frame, Rect area) {
    Rect bar = frame_title(frame, &area, PANE_REGISTERS, "Registers");
    if (!frame->step->stream) {
        frame_notice(frame, area, "The NPU's registers play no part in a CPU operator.");
        return;
    }
    frame_legend(frame, &bar, SWATCH_SOLID, INK_CHANGED, "changed");
    bool is_wide = area.w > WIDE_COLUMNS * frame->column;
    int index = frame->cursor.step, first = first_of_setup(frame->inference, index);
    int first_word = frame->inference->steps.items[first].first_word;
    RegisterList list = {frame,
                         inference_registers(frame->inference, index, frame->cursor.word),
                         inference_registers(frame->inference, first, first_word - 1),
                         inference_registers(frame->inference, index, frame->step->last_word),
                         first_word,
                         is_wide ? VALUE_COLUMNS * frame->column : area.w - (NAME_COLUMNS + 2) * frame->column,
                         .explained = NO_REGISTER};
    add_group(&list, "Set for this operation", true);
    add_group(&list, "Still in force", false);
    Rect footer = cut_bottom(&area, HELP_LINES * frame->line + 4 * frame->hair);
    area = rect_inset(area, 0, 2 * frame->hair);
    follow_command(&list, area.h / frame->line);
    for (int row = frame_scroll(frame, &area, PANE_REGISTERS, list.rows.count);
         row < list.rows.count && area.h >= frame->line; row++)
        draw_register(&list, cut_top(&area, frame->line), &list.rows.items[row], is_wide);
    draw_explanation(&list, footer);
}
