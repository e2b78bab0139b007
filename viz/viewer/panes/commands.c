// The command list: a heading for each run of one layer, a row for each step, and the current step's commands.
#include "viz/viewer/panes/frame.h"

#include "common/base/integers.h"
#include "viz/viewer/stepping/listing.h"

#include <string.h>

enum { COMMAND_COLUMNS = 19, WIDE_COLUMNS = 100, MARGIN_ROWS = 2 };

typedef struct {
    Frame *frame;
    IntList words; // of the current step's commands, if they are shown. They follow its row
    RegisterFile registers;
    bool is_wide;
} CommandList;

static bool has_breakpoint(const Frame *frame, Breakpoint breakpoint) {
    return breakpoint_find(&frame->debugger->breakpoints, breakpoint) >= 0;
}

// Marks the row, and takes the gutter for breakpoints off its left. Returns whether the pointer is on it.
static bool begin_row(Frame *frame, Rect *row, bool is_current, bool is_marked, const char *place) {
    bool hovered = frame_hovers(frame, *row);
    if (is_current || hovered)
        canvas_fill(frame->canvas, *row, is_current ? GROUND_CURRENT : GROUND_TITLE);
    Rect gutter = cut_left(row, 2 * frame->column);
    if (is_marked || frame_hovers(frame, gutter))
        canvas_text(frame->canvas, gutter, ALIGN_CENTRE, is_marked ? OKABE_PURPLE : INK_RULE, "●");
    if (hovered) {
        frame_offer(frame, MOUSE_RIGHT_CLICK, TEXT(frame, "break %s", place));
        frame_offer(frame, MOUSE_CLICK, TEXT(frame, "%s %s", frame_hovers(frame, gutter) ? "break" : "goto", place));
    }
    return hovered;
}

static bool begin_layer_row(Frame *frame, Rect *row, bool is_current, int index) {
    int layer = frame->inference->steps.items[index].layer;
    return begin_row(frame, row, is_current, has_breakpoint(frame, (Breakpoint){BREAK_OPERATOR, .layer = layer}),
                     TEXT(frame, "step %d", index));
}

static bool begin_word_row(Frame *frame, Rect *row, bool is_current, const StepInfo *step, int word) {
    int stream = step->at.stream;
    bool is_marked = has_breakpoint(frame, (Breakpoint){BREAK_WORD, stream, .word = word});
    bool hovered = begin_row(frame, row, is_current, is_marked, TEXT(frame, "word %d %d", word, stream));
    int digits = (int)strlen(TEXT(frame, "%d", step->stream->word_count)) + 1;
    canvas_text(frame->canvas, cut_left(row, digits * frame->column), ALIGN_RIGHT, INK_FAINT, TEXT(frame, "%d", word));
    cut_left(row, frame->column);
    return hovered;
}

static Colour ink_for(const Frame *frame, const char *text, Colour usual) {
    return frame->viewer->search[0] && strcasestr(text, frame->viewer->search) ? INK_CHANGED : usual;
}

static void draw_heading(Frame *frame, Rect row, int index) {
    const StepInfo *steps = frame->inference->steps.items;
    while (steps[index].layer != steps[index].heading)
        index++;
    const char *heading = step_heading(frame->arena, frame->inference, index);
    if (steps[index].layer == NO_LAYER_INDEX) {
        cut_left(&row, 2 * frame->column);
    } else if (begin_layer_row(frame, &row, false, index)) {
        frame->tip = heading;
    }
    canvas_fill(frame->canvas, (Rect){row.x, row.y, row.w, frame->hair}, GROUND_TITLE);
    canvas_text(frame->canvas, row, ALIGN_LEFT, ink_for(frame, heading, INK_HEADING), heading);
}

static const char *progress_of(const Frame *frame, const StepInfo *step) {
    const UnitSnapshot *moment = &frame->debugger->moment;
    if (!step->operation || moment->stream != step->at.stream)
        return "";
    if (frame->cursor.cycle >= step->issue && frame->cursor.cycle < step->end)
        return is_queued(step->operation->kind) ? "running" : "waiting";
    return moment->progress.control == step->at.operation ? "next" : "";
}

static const char *step_tip(Frame *frame, int index) {
    const StepInfo *step = &frame->inference->steps.items[index];
    const char *tip =
        TEXT(frame, "%s %s", step_name(frame->inference, index), step_detail(frame->arena, frame->inference, index));
    if (step->operation && frame->inference->cycles)
        tip = TEXT(frame, "%s\nIssued at cycle %s, ended at %s", tip, count_text(frame->arena, step->issue),
                   count_text(frame->arena, step->end));
    FOR_EACH (placed, &frame->inference->findings)
        if (placed->step == index)
            tip = TEXT(frame, "%s\n%s", tip, placed->finding->message);
    return tip;
}

// Once an output is wrong, what is known to be right narrows the search as much as what is not.
static void draw_comparison(Frame *frame, Rect place, const Match *match) {
    static const struct {
        const char *sign, *meaning;
        Colour ink;
    } marks[] = {[MATCH_NONE] = {"?", "Not compared: its output matches no tensor of the source", INK_FAINT},
                 [MATCH_EXACT] = {"✓", "Its output equals the reference", INK_GOOD},
                 [MATCH_DIFFERS] = {"≠", "Its output differs from the reference", INK_HAZARD}};
    MatchKind kind = match ? match->kind : MATCH_NONE;
    canvas_text(frame->canvas, place, ALIGN_CENTRE, marks[kind].ink, marks[kind].sign);
    if (frame_hovers(frame, place))
        frame->tip = marks[kind].meaning;
}

static void draw_step(const CommandList *list, Rect row, int index) {
    Frame *frame = list->frame;
    const StepInfo *step = &frame->inference->steps.items[index];
    bool is_current = index == frame->cursor.step;
    if (!step->stream && !step->cpu)
        return;
    if (step->stream ? begin_word_row(frame, &row, is_current, step, step->last_word)
                     : begin_layer_row(frame, &row, is_current, index)) {
        frame->tip = step_tip(frame, index);
        if (is_current && frame->viewer->pointer_x >= row.x)
            frame_offer(frame, MOUSE_CLICK, "expand");
    }
    if (step->has_hazard || step->has_warning)
        canvas_text(frame->canvas, cut_right(&row, 2 * frame->column), ALIGN_CENTRE,
                    step->has_hazard ? INK_HAZARD : INK_WARNING, step->has_hazard ? "✖" : "▲");
    const Recording *recording = frame->inference->recording;
    if (recording->matching.differs && step_is_kernel(step) && (step->match || !recording->staged))
        draw_comparison(frame, cut_right(&row, 2 * frame->column), step->match);
    const char *name = step_name(frame->inference, index), *progress = progress_of(frame, step);
    const char *summary = (list->is_wide ? step_detail : step_brief)(frame->arena, frame->inference, index);
    if (step->layer != step->heading && step->operation && step->operation->kind == OPERATION_DMA)
        summary =
            TEXT(frame, "%s for operator %d", summary, layer_number(&frame->inference->recording->layers, step->layer));
    Colour ink = is_current ? INK_BRIGHT : step_is_work(step) ? INK : INK_FAINT;
    frame_label(frame, &row, ink_for(frame, name, ink), name);
    frame_label(frame, &row, is_current ? INK : INK_FAINT, summary);
    cut_right(&row, frame->column / 2);
    if (canvas_text_width(frame->canvas, progress) <= row.w)
        canvas_text(frame->canvas, row, ALIGN_RIGHT, INK_GOOD, progress);
}

static void draw_command(const CommandList *list, Rect row, int word) {
    Frame *frame = list->frame;
    CommandLine line = command_line(frame->arena, frame->inference, frame->step->stream, &list->registers, word);
    if (begin_word_row(frame, &row, word == frame->cursor.word, frame->step, word))
        frame->tip = TEXT(frame, "%s %s\n%s", line.name, line.value, line.help);
    bool is_parsed = word <= frame->cursor.word;
    cut_left(&row, frame->column);
    canvas_text(frame->canvas, cut_left(&row, (COMMAND_COLUMNS - 1) * frame->column), ALIGN_LEFT,
                ink_for(frame, line.name, is_parsed ? INK : INK_FAINT), line.name);
    frame_label(frame, &row, ink_for(frame, line.value, is_parsed ? INK : INK_FAINT), line.value);
    if (list->is_wide)
        frame_label(frame, &row, INK_FAINT, TEXT(frame, " · %s", line.help));
}

// The step that has this row or, if it is a heading, the row after it.
static int step_at_row(const Inference *inference, int row) {
    int low = 0, high = inference->steps.count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (inference->steps.items[middle].row >= row)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void draw_row(const CommandList *list, Rect rect, int row) {
    Frame *frame = list->frame;
    int command = row - frame->step->row - 1;
    if (command >= 0 && command < list->words.count) {
        draw_command(list, rect, list->words.items[command]);
        return;
    }
    row -= command >= 0 ? list->words.count : 0;
    int index = step_at_row(frame->inference, row);
    if (frame->inference->steps.items[index].row == row)
        draw_step(list, rect, index);
    else
        draw_heading(frame, rect, index);
}

// As opposed to being on an operation as a whole.
static bool is_among_commands(const Frame *frame) {
    return frame->cursor.word != frame->step->last_word || !frame->step->operation;
}

static void follow_cursor(const CommandList *list, int shown) {
    Frame *frame = list->frame;
    int row = frame->step->row, *top = &frame->view->tops[PANE_COMMANDS];
    for (int i = 0; i < list->words.count && is_among_commands(frame); i++)
        row += list->words.items[i] <= frame->cursor.word;
    int below = (int)max64(MARGIN_ROWS, row == frame->step->row ? list->words.count : 0);
    if (row < *top || row >= *top + shown)
        *top = row - shown / 3;
    *top = (int)min64(max64(*top, row + below + 1 - shown), row - MARGIN_ROWS);
    frame->view->list_follows = false;
}

void draw_commands(Frame *frame, Rect area) {
    const StepInfo *step = frame->step;
    const Inference *inference = frame->inference;
    Rect bar = frame_title(frame, &area, PANE_COMMANDS, "Commands");
    if (step->stream && inference->compiled->streams.count > 1)
        frame_label(frame, &bar, INK_FAINT, TEXT(frame, "stream %d,", step->at.stream));
    if (step->stream)
        frame_label(frame, &bar, INK_FAINT, TEXT(frame, "word %d of %d", frame->cursor.word, step->stream->word_count));
    CommandList list = {frame, .is_wide = area.w > WIDE_COLUMNS * frame->column};
    if (step->stream && (frame->view->expanded || is_among_commands(frame))) {
        list.registers = inference_registers(inference, frame->cursor.step, step->last_word);
        for (int word = step->first_word; word <= step->last_word; word = command_after(step->stream, word))
            PUSH(frame->arena, &list.words, word);
    }
    area = rect_inset(area, 0, 2 * frame->hair);
    if (frame->view->list_follows)
        follow_cursor(&list, area.h / frame->line);
    int count = inference->steps.items[inference->steps.count - 1].row + 1 + list.words.count;
    for (int row = frame_scroll(frame, &area, PANE_COMMANDS, count); row < count && area.h >= frame->line; row++)
        draw_row(&list, cut_top(&area, frame->line), row);
}
