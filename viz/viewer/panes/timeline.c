// A lane for each unit. A column of pixels is a stack of what the unit did in those cycles: work solid, waits hatched.
#include "viz/viewer/panes/frame.h"

#include "common/base/integers.h"
#include "viz/viewer/stepping/listing.h"

#include <inttypes.h>
#include <math.h>

enum { TICK_COLUMNS = 14 };

static const char *state_text(Frame *frame, Unit unit, Cause cause) {
    if (cause == CAUSE_IDLE || unit >= UNIT_AXI0)
        return timing_model(frame->inference->compiled->npu)->cause_names[cause];
    // These two work in step, so the slower one paces the other and does not stop it.
    if ((unit == UNIT_MAC && cause == CAUSE_DECODER) || (unit == UNIT_DECODER && cause == CAUSE_MAC))
        return TEXT(frame, "paced by %s", timing_model(frame->inference->compiled->npu)->cause_names[cause]);
    return unit_is_working(unit, cause)
               ? "working"
               : TEXT(frame, "waits for %s", timing_model(frame->inference->compiled->npu)->cause_names[cause]);
}

// What a unit is at work on: "job 12", "block 3", or else the state itself.
static const char *work_text(Frame *frame, Unit unit, Cause cause, int64_t index) {
    if (!unit_is_working(unit, cause) || unit >= UNIT_AXI0)
        return state_text(frame, unit, cause);
    if (unit == UNIT_CONTROL || unit == UNIT_COPY)
        return unit == UNIT_CONTROL ? "parses commands" : "copies";
    static const char *const verbs[UNIT_AXI0] = {[UNIT_INPUT] = "reads job",
                                                 [UNIT_DECODER] = "decodes job",
                                                 [UNIT_MAC] = "sums job",
                                                 [UNIT_OUTPUT] = "scales block"};
    return TEXT(frame, "%s %" PRId64, verbs[unit], index + 1);
}

static const Activity *activity_for(Frame *frame, Rect plot) {
    PaneCache *cache = frame_cache(frame, PANE_TIMELINE, plot.w, 0);
    if (!cache->data) {
        Activity activity =
            replay_activity(&cache->arena, frame->inference->recording->replay, cache->from, cache->to, plot.w);
        cache->data = arena_copy(&cache->arena, &activity, sizeof activity);
    }
    return cache->data;
}

static void draw_stack(Frame *frame, Rect column, Unit unit, const float *shares) {
    float sum = 0;
    int height = column.h, drawn = 0;
    for (int working = 1; working >= 0; working--)
        for (Cause cause = CAUSE_IDLE + 1; cause < CAUSE_COUNT; cause++) {
            if (shares[cause] == 0 || unit_is_working(unit, cause) != working)
                continue;
            sum += shares[cause];
            Rect part = cut_bottom(&column, (int)max64(lroundf(sum * (float)height), 1) - drawn);
            drawn += part.h;
            if (working)
                canvas_fill(frame->canvas, part, cause_colour(cause));
            else
                frame_hatch(frame, part, cause_colour(cause));
        }
}

static void draw_spans(Frame *frame, Rect lane, Unit unit, const Activity *activity) {
    FOR_EACH (span, &activity->spans) {
        const TimingEvent *event = &span->event;
        int left = time_x(frame, lane, event->start);
        Rect rect = rect_meet((Rect){left, lane.y, time_x(frame, lane, event->end) - left, lane.h}, lane);
        if (event->unit != unit || rect.w < frame->column)
            continue;
        bool working = unit_is_working(unit, event->cause);
        canvas_fill(frame->canvas, cut_left(&rect, frame->hair), GROUND_PLOT);
        const char *text = work_text(frame, unit, event->cause, event->index);
        int width = canvas_text_width(frame->canvas, text) + frame->column;
        if (width > rect.w)
            continue;
        Rect label = time_label_place(frame, lane, rect, width);
        if (!working)
            canvas_fill(frame->canvas, label, colour_mix(GROUND_PLOT, cause_colour(event->cause), 50));
        canvas_text(frame->canvas, rect_inset(label, 0, -frame->hair), ALIGN_CENTRE,
                    working && event->cause != CAUSE_MAC ? INK_DARK : INK_BRIGHT, text);
    }
}

static const char *lane_tip(Frame *frame, Rect lane, Unit unit, const Activity *activity) {
    int64_t cycle = time_at_pointer(frame, lane);
    const char *tip = TEXT(frame, "%s at cycle %s", timing_model(frame->inference->compiled->npu)->unit_names[unit],
                           count_text(frame->arena, cycle));
    FOR_EACH (span, &activity->spans) {
        const TimingEvent *event = &span->event;
        if (event->unit != unit || cycle < event->start || cycle >= event->end)
            continue;
        int step = frame->inference->stream_steps[span->stream] + event->operation;
        return TEXT(frame, "%s\n%s\n%s of %s", tip, work_text(frame, unit, event->cause, event->index),
                    step_name(frame->inference, step), step_heading(frame->arena, frame->inference, step));
    }
    const float *shares =
        activity->columns[(int64_t)(frame->viewer->pointer_x - lane.x) * activity->column_count / lane.w][unit];
    float idle = 1;
    for (Cause cause = CAUSE_IDLE + 1; cause < CAUSE_COUNT; idle -= shares[cause++])
        if (shares[cause] >= 0.005F)
            tip = TEXT(frame, "%s\n%3.0f%% %s", tip, 100 * shares[cause], state_text(frame, unit, cause));
    return idle >= 0.005F ? TEXT(frame, "%s\n%3.0f%% idle", tip, 100 * idle) : tip;
}

// Operations overlap, so a unit may be at work on another than the cursor's.
static void draw_present_state(Frame *frame, Rect row, Unit unit) {
    const UnitSnapshot *moment = &frame->debugger->moment;
    const UnitState *state = &moment->units[unit];
    bool working = unit_is_working(unit, state->cause);
    frame_label(frame, &row, working ? INK_BRIGHT : INK_FAINT, work_text(frame, unit, state->cause, state->index));
    int step = frame->inference->stream_steps[moment->stream] + state->operation;
    if (frame->step->at.stream == moment->stream && state->operation == step_account(frame->step))
        step = frame->cursor.step;
    const char *whose = step < frame->cursor.step ? "(earlier op)" : "(later op)";
    if (working && unit != UNIT_CONTROL && step != frame->cursor.step &&
        canvas_text_width(frame->canvas, whose) <= row.w)
        frame_label(frame, &row, INK_FAINT, whose);
}

static void draw_unit(Frame *frame, TimeColumns row, Unit unit, const Activity *activity) {
    static const char *const meanings[UNIT_COUNT] = {
        "Reads the commands, and hands each operation to the other units",
        "Fetches each job's part of the input into one of two input buffers",
        "Carries out DMA operations, which often bring weights from flash to SRAM ahead of their use",
        "Expands the compressed weights for the MAC array",
        "Multiplies inputs by weights, and sums them in the accumulators",
        "Adds the bias, rescales, applies the activation and writes the output. It also does elementwise operations",
        "The first memory port, usually to SRAM",
        "The second memory port, usually to flash or DRAM"};
    canvas_text(frame->canvas, row.labels, ALIGN_RIGHT, INK,
                timing_model(frame->inference->compiled->npu)->unit_names[unit]);
    if (frame_hovers(frame, row.labels))
        frame->tip = meanings[unit];
    Rect lane = rect_inset(row.plot, 0, frame->hair);
    canvas_fill(frame->canvas, lane, GROUND_PLOT);
    for (int64_t i = 0, count = activity->column_count; i < count; i++) {
        int left = (int)(i * lane.w / count), right = (int)((i + 1) * lane.w / count);
        draw_stack(frame, (Rect){lane.x + left, lane.y, right - left, lane.h}, unit, activity->columns[i][unit]);
    }
    draw_spans(frame, lane, unit, activity);
    if (frame_hovers(frame, row.plot))
        frame->tip = lane_tip(frame, lane, unit, activity);
    draw_present_state(frame, row.notes, unit);
}

static void draw_layer(Frame *frame, Rect lane, Rect rect, int index, int number) {
    const StepInfo *step = &frame->inference->steps.items[index];
    bool is_current = step->layer == frame->step->layer;
    rect = rect_meet(rect, lane);
    canvas_fill(frame->canvas, rect, is_current ? OKABE_BLUE : number % 2 ? GROUND_HOVER : GROUND_BUTTON);
    if (frame_hovers(frame, rect))
        frame->tip = step_heading(frame->arena, frame->inference, index);
    if (rect.w < 2 * frame->column)
        return;
    const Layers *layers = &frame->inference->recording->layers;
    const char *brief = TEXT(frame, "%d", layer_number(layers, step->layer));
    const char *labels[] = {step_heading(frame->arena, frame->inference, index),
                            TEXT(frame, "%s %s", brief, layers->list.items[step->layer].kind), brief};
    time_fit(frame, lane, rect_inset(rect, frame->column / 4, -frame->hair), INK, labels, COUNT_OF(labels));
}

// A layer has the cycles from the end of the one before it to the end of its last kernel operation.
static void draw_layers(Frame *frame, TimeColumns row) {
    const Inference *inference = frame->inference;
    Rect lane = rect_inset(row.plot, 0, frame->hair);
    canvas_text(frame->canvas, row.labels, ALIGN_RIGHT, INK, "operator");
    int64_t start = 0, end = 0;
    for (int i = 0, open = NO_STEP, number = 0; i <= inference->steps.count && start <= frame->view->to; i++) {
        const StepInfo *step = inference->steps.items + i;
        bool is_past_last = i == inference->steps.count;
        if (is_past_last || step->starts_layer) {
            int left = time_x(frame, lane, start), right = time_x(frame, lane, end);
            if (open != NO_STEP && right > left)
                draw_layer(frame, lane, (Rect){left, lane.y, right - left, lane.h}, open, number);
            open = i;
            number++;
            start = end;
        }
        if (!is_past_last && step_is_work(step))
            end = step->end;
    }
}

static void draw_mark(Frame *frame, Rect ruler, int64_t cycle, Colour colour, const char *tip) {
    if (cycle < frame->view->from || cycle > frame->view->to)
        return;
    int side = frame->line / 3;
    Rect mark = {time_x(frame, ruler, cycle) - side / 2, ruler.y + ruler.h - side / 2, side, side};
    canvas_fill(frame->canvas, mark, colour);
    if (frame_hovers(frame, rect_inset(mark, -frame->hair, -frame->hair)))
        frame->tip = tip;
}

static void draw_marks(Frame *frame, Rect ruler, Rect legend) {
    const Inference *inference = frame->inference;
    for (int i = 0; i < inference->compiled->operators.count && inference->recording->liveness.step_count; i++)
        if (inference->compiled->operators.items[i].stream == NO_STREAM)
            draw_mark(frame, ruler, inference->steps.items[inference->recording->layers.first_steps[i]].issue,
                      INK_BRIGHT, "The CPU runs one or more operators here");
    if (inference->compiled->operators.count > inference->compiled->streams.count)
        frame_legend(frame, &legend, SWATCH_SOLID, INK_BRIGHT, "CPU");
    const Findings *findings = &inference->recording->result->findings;
    if (findings->hazards.count)
        frame_legend(frame, &legend, SWATCH_SOLID, INK_HAZARD, "hazard");
    if (findings->warnings.count)
        frame_legend(frame, &legend, SWATCH_SOLID, INK_WARNING, "warning");
    FOR_EACH (placed, &inference->findings)
        draw_mark(frame, ruler, inference->steps.items[placed->step].issue,
                  placed->is_hazard ? INK_HAZARD : INK_WARNING, placed->finding->message);
}

static void draw_ruler(Frame *frame, TimeColumns row) {
    const ViewState *view = frame->view;
    canvas_text(frame->canvas, row.labels, ALIGN_RIGHT, INK_FAINT, "cycle");

    double least = (double)(view->to - view->from) * TICK_COLUMNS * frame->column / (double)max64(row.plot.w, 1);
    int64_t pitch = 1;
    for (int i = 0; (double)pitch < least; i++)
        pitch = i % 3 == 1 ? pitch * 5 / 2 : pitch * 2;
    for (int64_t cycle = round_up(view->from, pitch); cycle < view->to; cycle += pitch) {
        Rect rest = row.plot;
        cut_left(&rest, time_x(frame, row.plot, cycle) - rest.x);
        canvas_fill(frame->canvas, cut_left(&rest, frame->hair), INK_RULE);
        cut_left(&rest, frame->column / 2);
        const char *text = count_text(frame->arena, cycle);
        if (canvas_text_width(frame->canvas, text) <= rest.w)
            canvas_text(frame->canvas, rest, ALIGN_LEFT, INK_FAINT, text);
    }
}

// Where the span lies in the whole inference.
static void draw_overview(Frame *frame, Rect track) {
    const ViewState *view = frame->view;
    double scale = track.w / (double)frame->inference->cycles;
    if (view->to - view->from == frame->inference->cycles)
        return;
    Rect thumb = {track.x + (int)((double)view->from * scale), track.y,
                  (int)fmax((double)(view->to - view->from) * scale, 3 * frame->hair), track.h};
    canvas_fill(frame->canvas, rect_inset(track, 0, track.h / 3), GROUND_PLOT);
    canvas_fill(frame->canvas, rect_inset(thumb, 0, track.h / 3), INK_FAINT);
    if (!frame_hovers(frame, track))
        return;
    const char *line = TEXT(frame, "pan %" PRId64, (int64_t)((frame->viewer->pointer_x - track.x) / scale));
    frame->tip = "The part of the inference that is in view. Click or drag to move it";
    frame_offer(frame, MOUSE_CLICK, line);
    frame_offer(frame, MOUSE_DRAG, line);
}

static void draw_legend(Frame *frame, Rect row) {
    static const struct {
        Cause cause;
        const char *name;
    } entries[] = {{CAUSE_MAC, "MAC"},           {CAUSE_DECODER, "decoder"},     {CAUSE_OUTPUT, "output"},
                   {CAUSE_IFM_READ, "IFM read"}, {CAUSE_WEIGHT_READ, "weights"}, {CAUSE_OFM_WRITE, "OFM write"},
                   {CAUSE_COPY, "copy"},         {CAUSE_CONTROL, "control"}};
    frame_legend(frame, &row, SWATCH_SOLID, INK, "work");
    frame_legend(frame, &row, SWATCH_HATCHED, INK, "stall");
    frame_label(frame, &row, INK, " Cause:");
    for (int i = 0; i < COUNT_OF(entries); i++)
        frame_legend(frame, &row, SWATCH_SOLID, cause_colour(entries[i].cause), entries[i].name);
}

void draw_timeline(Frame *frame, Rect area) {
    Rect whole = area, bar = frame_title(frame, &area, PANE_TIMELINE, "Timeline");
    if (frame->inference->cycles == 0) {
        frame_notice(frame, area,
                     frame->inference->compiled->streams.count ? "A stream that cannot run has no timeline."
                                                               : "No operator runs on the NPU.");
        return;
    }
    whole.h = bar.h;
    TimeColumns title = time_columns(frame, whole);
    draw_overview(frame, title.plot);
    title.notes = rect_inset(title.notes, 0, frame->hair);
    frame_button(frame, &title.notes, INK, "+", "zoom in", "Zoom in; the wheel does too");
    frame_button(frame, &title.notes, INK, "-", "zoom out", "Zoom out");
    frame_button(frame, &title.notes, INK, "operation", "zoom operation", "Zoom to this operation");
    frame_button(frame, &title.notes, INK, "all", "zoom all", "Show the whole inference");
    draw_legend(frame, rect_inset(cut_bottom(&area, frame->line + 4 * frame->hair), frame->column, 0));
    Rect plot = time_columns(frame, area).plot;
    TimeColumns ruler = time_columns(frame, cut_top(&area, frame->line + 2 * frame->hair));
    draw_ruler(frame, ruler);
    const Activity *activity = activity_for(frame, plot);
    int pitch = area.h / (UNIT_COUNT + 1);
    TimeColumns layers = time_columns(frame, cut_top(&area, pitch));
    draw_layers(frame, layers);
    for (Unit unit = 0; unit < UNIT_COUNT; unit++)
        draw_unit(frame, time_columns(frame, cut_top(&area, pitch)), unit, activity);
    draw_marks(frame, ruler.plot, ruler.notes);
    canvas_text(frame->canvas, layers.notes, ALIGN_LEFT, INK_HEADING, "At the cursor");
    plot.h -= area.h;
    time_cursor(frame, plot);
}
