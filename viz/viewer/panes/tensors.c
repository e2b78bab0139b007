// The current step's input, weights and output, with the block that is being made and the part of the input it needs.
#include "viz/viewer/panes/heat_map.h"

#include "common/base/integers.h"
#include "viz/viewer/stepping/element_text.h"
#include "viz/viewer/stepping/listing.h"

#include <inttypes.h>

enum { BANNER_LINES = 3, UNWRITTEN_SHADE = 176 };

typedef struct {
    Frame *frame;
    const Operation *kernel; // NULL unless the step is a kernel operation
    Box block;
    Element output; // under the pointer, or else selected
    HeatMap maps[OPERAND_COUNT];
    Rect cards[OPERAND_COUNT];
} TensorsPane;

static int32_t upscaling(const Operation *operation) {
    return operation->arithmetic.upscale == UPSCALE_NONE ? 1 : 2;
}

static void reach_into_padding(const Window *window, int32_t factor, int32_t output, int32_t outputs, int32_t *first,
                               int32_t *count) {
    int64_t start = (int64_t)output * window->stride - window->pad_before;
    int64_t last = start + (int64_t)(outputs - 1) * window->stride + window_span(window) - 1;
    *first = (int32_t)(start >> (factor - 1));
    *count = (int32_t)((last >> (factor - 1)) - *first + 1);
}

// What a box of the output reads of an operand, padding included.
static Box box_read(const TensorsPane *tensors, KernelOperand role, Box output) {
    const Operation *kernel = tensors->kernel;
    if (role == OPERAND_SECOND)
        return box_input2(kernel, output);
    Box box = box_input(kernel, output);
    if (is_padded(&kernel->arithmetic)) {
        reach_into_padding(&kernel->arithmetic.y, upscaling(kernel), output.y, output.extent.height, &box.y,
                           &box.extent.height);
        reach_into_padding(&kernel->arithmetic.x, upscaling(kernel), output.x, output.extent.width, &box.x,
                           &box.extent.width);
    }
    return box;
}

static Box element_box(Element at) {
    return (Box){at.y, at.x, at.c, {1, 1, 1}};
}

static bool has_own_channel(const TensorsPane *tensors, KernelOperand role) {
    return role != OPERAND_OUTPUT && (!tensors->kernel || reads_all_channels(tensors->kernel->kind));
}

static Rect map_area(const TensorsPane *tensors, KernelOperand role) {
    const Frame *frame = tensors->frame;
    Rect area = tensors->cards[role];
    cut_top(&area, frame->line);
    cut_bottom(&area, frame->line + frame->line / 2);
    return rect_inset(area, 2 * frame->hair, 4 * frame->hair);
}

static void lay_out(TensorsPane *tensors, KernelOperand role) {
    const ViewState *view = tensors->frame->view;
    const Operation *kernel = tensors->kernel;
    HeatMap *map = &tensors->maps[role];
    *map = (HeatMap){&tensors->frame->debugger->operands.volumes[role], tensors->output.c, view->selected,
                     .magnification = view->magnification};
    if (role != OPERAND_OUTPUT)
        map->focus.c = has_own_channel(tensors, role) ? view->input_channel : tensors->output.c;
    if (kernel && role != OPERAND_OUTPUT && !map->volume->is_weights) {
        Box window = box_read(tensors, role, element_box(view->selected));
        map->focus.y = window.y + window.extent.height / 2;
        map->focus.x = window.x + window.extent.width / 2;
    }
    if (kernel && role == OPERAND_INPUT) {
        const Window *y = &kernel->arithmetic.y, *x = &kernel->arithmetic.x;
        int32_t factor = upscaling(kernel);
        map->y = (HeatAxis){(int32_t)divide_up(y->pad_before, factor),
                            .pad_after = (int32_t)divide_up(y->pad_after, factor)};
        map->x = (HeatAxis){(int32_t)divide_up(x->pad_before, factor),
                            .pad_after = (int32_t)divide_up(x->pad_after, factor)};
    }
    heat_lay_out(tensors->frame, map, map_area(tensors, role));
}

static void shade_unwritten(const TensorsPane *tensors) {
    const HeatMap *map = &tensors->maps[OPERAND_OUTPUT];
    Box next = tensors->block;
    Extent all = map->volume->extent;
    if (tensors->frame->cursor.blocks == tensors->frame->step->block_count)
        return;
    for (int32_t c = map->first_channel; c < map->first_channel + map->tile_count; c++) {
        bool has_block = debugger_has_written(tensors->frame->debugger, (Element){next.y, next.x, c});
        int32_t x = next.x + (has_block ? next.extent.width : 0), y = next.y + next.extent.height;
        Box beside = {next.y, x, c, {next.extent.height, all.width - x, 1}},
            below = {y, 0, c, {all.height - y, all.width, 1}};
        canvas_tint(tensors->frame->canvas, heat_rect(map, beside, c), GROUND_UNWRITTEN, UNWRITTEN_SHADE);
        canvas_tint(tensors->frame->canvas, heat_rect(map, below, c), GROUND_UNWRITTEN, UNWRITTEN_SHADE);
    }
}

static void mark_differences(const TensorsPane *tensors) {
    Frame *frame = tensors->frame;
    FOR_EACH (at, &frame->debugger->operands.differences) {
        Rect cell = heat_rect(&tensors->maps[OPERAND_OUTPUT], element_box(*at), at->c);
        if (cell.w == 0)
            continue;
        // The mark leaves the value in sight, but a tiny cell is filled and widened to be seen at all.
        int grow = cell.w < 3 * frame->hair ? frame->hair : 0;
        int thickness = grow ? 3 * frame->hair : frame->hair;
        canvas_outline(frame->canvas, rect_inset(cell, -grow, -grow), thickness, INK_HAZARD);
    }
}

static void draw_overlays(const TensorsPane *tensors, KernelOperand role) {
    Frame *frame = tensors->frame;
    const HeatMap *map = &tensors->maps[role];
    Box block = tensors->block, element = element_box(tensors->output);
    if (map->volume->is_weights) {
        if (map->volume->is_depthwise)
            heat_outline(frame, map, (Box){.c = element.c, {map->volume->extent.height, map->volume->extent.width, 1}},
                         INK_BRIGHT);
        return;
    }
    if (role == OPERAND_OUTPUT) {
        shade_unwritten(tensors);
        mark_differences(tensors);
    } else {
        block = box_read(tensors, role, block);
        element = box_read(tensors, role, element);
    }
    // Around each of many single values, outlines would hide the values.
    bool is_dots = map->y.count * map->x.count == 1;
    if (!is_dots || block.extent.depth < map->volume->extent.depth)
        heat_outline(frame, map, block, INK_BLOCK);
    if (!is_dots || element.extent.depth == 1)
        heat_outline(frame, map, element, INK_BRIGHT);
}

static Rect channel_part(Rect strip, int32_t depth, int32_t first, int32_t count) {
    int left = (int)((int64_t)first * strip.w / depth), right = (int)(((int64_t)first + count) * strip.w / depth);
    return (Rect){strip.x + left, strip.y, (int)max64(right - left, 2), strip.h};
}

// All the channels: which are in sight, which are in the block, and which are wrong.
static void draw_channel_strip(const TensorsPane *tensors, KernelOperand role, Rect strip) {
    Frame *frame = tensors->frame;
    const HeatMap *map = &tensors->maps[role];
    int32_t depth = map->volume->extent.depth;
    const char *verb = has_own_channel(tensors, role) ? "input" : "channel";
    if (depth > 1 && frame_hovers(frame, tensors->cards[role])) {
        int32_t page = map->tile_count < depth ? map->tile_count : 1;
        frame_offer(frame, MOUSE_WHEEL_UP, TEXT(frame, "%s %d", verb, (int32_t)max64(map->focus.c - page, 0)));
        frame_offer(frame, MOUSE_WHEEL_DOWN,
                    TEXT(frame, "%s %d", verb, (int32_t)min64(map->focus.c + page, depth - 1)));
    }
    if (map->tile_count == depth)
        return;
    if (frame_hovers(frame, strip)) {
        int32_t channel = (int32_t)((int64_t)(frame->viewer->pointer_x - strip.x) * depth / strip.w);
        frame->tip = TEXT(frame, "Channel %d of %d. Click or drag to show it", channel, depth);
        frame_offer(frame, MOUSE_CLICK, TEXT(frame, "%s %d", verb, channel));
        frame_offer(frame, MOUSE_DRAG, frame->viewer->offers[MOUSE_CLICK]);
    }
    Rect lower = cut_bottom(&strip, strip.h / 3);
    canvas_fill(frame->canvas, strip, GROUND_BUTTON);
    if (role == OPERAND_OUTPUT) {
        FOR_EACH (at, &frame->debugger->operands.differences)
            canvas_fill(frame->canvas, channel_part(strip, depth, at->c, 1), INK_HAZARD);
        if (tensors->kernel)
            canvas_fill(frame->canvas, channel_part(lower, depth, tensors->block.c, tensors->block.extent.depth),
                        INK_BLOCK);
    }
    canvas_fill(frame->canvas, channel_part(strip, depth, map->first_channel, map->tile_count), INK);
}

static const char *caption_note(Frame *frame, const HeatMap *map, KernelOperand role, int room) {
    if (map->volume->count)
        return role == OPERAND_OUTPUT && frame->cursor.blocks == 0 ? "not written yet" : "";
    if (!map->volume->is_weights || map->volume->is_depthwise)
        return map->volume->type;
    const char *note = TEXT(frame, "for output channel %d", map->filter);
    return canvas_text_width(frame->canvas, note) <= room ? note : TEXT(frame, "for output %d", map->filter);
}

static void draw_captions(const TensorsPane *tensors, KernelOperand role) {
    Frame *frame = tensors->frame;
    const HeatMap *map = &tensors->maps[role];
    const Volume *volume = map->volume;
    Rect card = tensors->cards[role], top = cut_top(&card, frame->line), bottom = cut_bottom(&card, frame->line);
    frame_label(frame, &top, INK_BRIGHT, volume->title);
    frame_label(frame, &top, INK,
                volume->count ? bytes_text(frame->arena, volume->count) : extent_label(frame->arena, volume->extent));
    const char *note = caption_note(frame, map, role, top.w);
    if (canvas_text_width(frame->canvas, note) <= top.w)
        frame_label(frame, &top, INK_FAINT, note);
    int32_t first = map->first_channel, last = first + map->tile_count - 1;
    if (volume->extent.depth > 1 && last >= first)
        frame_label(frame, &bottom, INK_FAINT,
                    last > first ? TEXT(frame, "channels %d-%d", first, last) : TEXT(frame, "channel %d", first));
    heat_draw_scale(frame, map, bottom);
    draw_channel_strip(tensors, role, cut_bottom(&card, frame->line / 2));
}

static void explain_pointer(const TensorsPane *tensors, KernelOperand role) {
    Frame *frame = tensors->frame;
    Element at;
    if (!heat_hovered(frame, &tensors->maps[role], &at))
        return;
    frame->tip = element_text(frame->arena, frame->debugger, role, tensors->output.c, at);
    if (role != OPERAND_OUTPUT)
        return;
    frame_offer(frame, MOUSE_CLICK, TEXT(frame, "select %d %d %d", at.y, at.x, at.c));
    frame_offer(frame, MOUSE_RIGHT_CLICK, TEXT(frame, "break element %d %d %d", at.y, at.x, at.c));
}

static void draw_banner(Frame *frame, Rect *area, Colour ground, Colour ink, const char *text) {
    int lines = canvas_wrap(frame->canvas, text, area->w - 2 * frame->column).count;
    Rect banner = cut_top(area, (int)min64(lines, BANNER_LINES) * frame->line + 4 * frame->hair);
    canvas_fill(frame->canvas, banner, ground);
    if (lines > BANNER_LINES && frame_hovers(frame, banner))
        frame->tip = text;
    banner = rect_inset(banner, frame->column, 2 * frame->hair);
    canvas_paragraph(frame->canvas, &banner, BANNER_LINES, ink, text);
}

static const char *staged_text(Frame *frame) {
    const Recording *recording = frame->inference->recording;
    const Mismatch *element = &recording->matching.first;
    const char *cause = recording->staged->difference.what;
    return TEXT(frame,
                "≠ On an input chosen for operator %d, the orange output is %.10g and the reference has %.10g%s%s. No "
                "other output is compared.",
                recording->staged->difference.operator_index, element->actual, element->expected, cause ? ": " : "",
                cause ? cause : "");
}

// What is wrong with the step takes the place of what it does.
static void draw_summary(Frame *frame, Rect *area) {
    const PlacedFinding *first = NULL;
    int count = 0;
    FOR_EACH (placed, &frame->inference->findings)
        if (placed->step == frame->cursor.step && count++ == 0)
            first = placed;
    int64_t wrong = frame->debugger->operands.difference_count;
    if (first)
        draw_banner(frame, area, first->is_hazard ? GROUND_HAZARD : GROUND_WARNING, INK_BRIGHT,
                    TEXT(frame, "%s%s: %s", first->is_hazard ? "✖ Hazard" : "▲ Warning",
                         count > 1 ? TEXT(frame, " (1 of %d; point at its command for all)", count) : "",
                         first->finding->message));
    if (wrong && frame->inference->recording->staged)
        draw_banner(frame, area, GROUND_HAZARD, INK_BRIGHT, staged_text(frame));
    else if (wrong)
        draw_banner(frame, area, GROUND_HAZARD, INK_BRIGHT,
                    TEXT(frame, "≠ This operation has %s. They are marked in orange; point at one for both values.%s",
                         counted_text(frame->arena, wrong, "wrong output"),
                         step_suspects(frame->arena, frame->inference, frame->cursor.step)));
    if (!first && !wrong)
        draw_banner(frame, area, GROUND_PANE, INK,
                    step_explanation(frame->arena, frame->inference, frame->cursor.step));
}

static void draw_legend(const TensorsPane *tensors, Rect row) {
    Frame *frame = tensors->frame;
    Box block = tensors->block;
    int64_t count = frame->step->block_count;
    if (frame->debugger->operands.difference_count)
        frame_legend(frame, &row, SWATCH_OUTLINE, INK_HAZARD, "wrong value");
    frame_legend(frame, &row, SWATCH_OUTLINE, INK_BLOCK,
                 TEXT(frame, "block %" PRId64 " of %" PRId64 " (%s%s) and its input",
                      min64(frame->cursor.blocks + 1, count), count, extent_label(frame->arena, block.extent),
                      frame->cursor.blocks == count ? ", written" : ""));
    frame_legend(frame, &row, SWATCH_OUTLINE, INK_BRIGHT, "one output and its window");
    if (is_padded(&tensors->kernel->arithmetic))
        frame_legend(frame, &row, SWATCH_HATCHED, OKABE_PURPLE, "padding");
    frame_legend(frame, &row, SWATCH_SOLID, GROUND_UNWRITTEN, "not written yet");
}

static bool share_room(TensorsPane *tensors, Rect area) {
    const Volume *volumes = tensors->frame->debugger->operands.volumes;
    int total = 0, width = area.w;
    for (KernelOperand role = 0; role < OPERAND_COUNT; role++)
        total += volumes[role].title != NULL;
    for (KernelOperand role = 0; role < OPERAND_COUNT; role++)
        if (volumes[role].title)
            tensors->cards[role] = rect_inset(cut_left(&area, width / total), tensors->frame->column, 0);
    return total > 0;
}

// For a wait, what it cost.
static const char *absence(Frame *frame) {
    const StepInfo *step = frame->step;
    if (frame->inference->recording->trouble && !inference_has_values(frame->inference, frame->cursor.step))
        return frame->inference->recording->trouble;
    if (step_is_kernel(step) && !writes_ofm(step->operation))
        return "Its operands stay inside the NPU. The operation that ends the chain shows the result.";
    if (!step->operation || is_queued(step->operation->kind))
        return "There are no numbers to show.";
    return TEXT(frame, "It reads and writes no tensor, and holds control up for %s.",
                counted_text(frame->arena, step->end - step->issue, "cycle"));
}

static void draw_counterpart(Frame *frame, Rect bar) {
    const char *full = step_counterpart(frame->arena, frame->inference, frame->cursor.step, true);
    const char *text = canvas_text_width(frame->canvas, full) <= bar.w
                           ? full
                           : step_counterpart(frame->arena, frame->inference, frame->cursor.step, false);
    if (canvas_text_width(frame->canvas, text) <= bar.w)
        frame_label(frame, &bar, INK_FAINT, text);
}

void draw_tensors(Frame *frame, Rect area) {
    Rect bar = frame_title(frame, &area, PANE_TENSORS, "Tensors"), buttons = cut_right(&bar, 6 * frame->column);
    buttons = rect_inset(buttons, 0, frame->hair);
    frame_button(frame, &buttons, INK, "+", "magnify in", "Magnify around the selected output");
    frame_button(frame, &buttons, INK, "-", "magnify out", "Magnify less");
    frame_label(frame, &bar, INK, TEXT(frame, "%s in", step_name(frame->inference, frame->cursor.step)));
    frame_label(frame, &bar, INK_HEADING, step_heading(frame->arena, frame->inference, frame->cursor.step));
    draw_counterpart(frame, bar);
    draw_summary(frame, &area);
    TensorsPane tensors = {frame, step_is_kernel(frame->step) ? frame->step->operation : NULL,
                           .output = frame->view->selected};
    Rect legend = rect_inset(cut_bottom(&area, frame->line + 4 * frame->hair), frame->column, 0);
    if (!share_room(&tensors, area)) {
        frame_notice(frame, area, absence(frame));
        return;
    }
    if (tensors.kernel) {
        tensors.block = debugger_block(frame->debugger);
        draw_legend(&tensors, legend);
    }
    // The output comes first, since the pointer on it decides what the others show.
    for (int role = OPERAND_OUTPUT; role >= 0; role--) {
        if (!frame->debugger->operands.volumes[role].title)
            continue;
        lay_out(&tensors, role);
        if (role == OPERAND_OUTPUT)
            heat_hovered(frame, &tensors.maps[role], &tensors.output);
        heat_paint(frame, &tensors.maps[role]);
        if (tensors.kernel)
            draw_overlays(&tensors, role);
        heat_write_values(frame, &tensors.maps[role]);
        draw_captions(&tensors, role);
        explain_pointer(&tensors, role);
    }
}
