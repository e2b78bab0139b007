// The verbs that change how things are shown, and not where the cursor is.
#include "viz/viewer/script/verbs.h"

#include "common/base/integers.h"
#include "common/base/text.h"

#include <math.h>

enum { LEAST_PERCENT = 50, MOST_PERCENT = 400, PERCENT_STEP = 25, LEAST_PIXELS = 64 };

bool verb_zoom(ScriptLine *line) {
    enum { IN, OUT, OPERATION, ALL };
    static const char *const ways[] = {"in", "out", "operation", "all"};
    const ViewState *view = &line->viewer->view;
    const StepInfo *step = debugger_step(line->debugger);
    int64_t length = view->to - view->from, centre = clamp64(line->debugger->cursor.cycle, view->from, view->to);
    int way;
    if (!LINE_CHOICE(line, ways, &way) ||
        (way <= OUT && !line_optional_integer(line, 0, line->inference->cycles, &centre)))
        return false;
    if (way == ALL) {
        viewer_span(line->viewer, 0, line->inference->cycles);
    } else if (way == OPERATION) {
        int64_t margin = (step->end - step->issue) / 16 + 4;
        viewer_span(line->viewer, step->issue - margin, step->end - step->issue + 2 * margin);
    } else {
        // The cycle at the centre stays where it is on the screen.
        double part = (double)(centre - view->from) / (double)length;
        viewer_span(line->viewer, 0, way == IN ? length / 2 : length * 2);
        viewer_span(line->viewer, centre - llround(part * (double)view->to), view->to);
    }
    return true;
}

bool verb_pan(ScriptLine *line) {
    const ViewState *view = &line->viewer->view;
    int64_t length = view->to - view->from, centre = view->from + length / 2;
    if (line_accept(line, "left"))
        centre -= length / 4;
    else if (line_accept(line, "right"))
        centre += length / 4;
    else if (!line_integer(line, 0, line->inference->cycles, &centre))
        return false;
    viewer_span(line->viewer, centre - length / 2, length);
    return true;
}

bool verb_select(ScriptLine *line) {
    Element element;
    if (!line_element(line, &element))
        return false;
    line->viewer->view.selected = element;
    return true;
}

static bool change_channel(ScriptLine *line, KernelOperand role, int32_t *channel) {
    const Volume *volume = &line->debugger->operands.volumes[role];
    int64_t depth = volume->extent.depth, wanted = *channel;
    if (!volume->title)
        return FAIL(line->error, "this step has no channels");
    if (line_accept(line, "next"))
        wanted++;
    else if (line_accept(line, "previous"))
        wanted += depth - 1;
    else if (!line_integer(line, 0, INT32_MAX, &wanted))
        return false;
    *channel = (int32_t)(wanted % depth);
    return true;
}

bool verb_channel(ScriptLine *line) {
    return change_channel(line, OPERAND_OUTPUT, &line->viewer->view.selected.c);
}

bool verb_input(ScriptLine *line) {
    return change_channel(line, OPERAND_INPUT, &line->viewer->view.input_channel);
}

bool verb_magnify(ScriptLine *line) {
    static const char *const ways[] = {"out", "in"};
    int way, *magnification = &line->viewer->view.magnification;
    if (!LINE_CHOICE(line, ways, &way))
        return false;
    *magnification = (int)clamp64(*magnification + (way ? 1 : -1), 0, MOST_MAGNIFICATION);
    return true;
}

bool verb_expand(ScriptLine *line) {
    ViewState *view = &line->viewer->view;
    view->expanded = !view->expanded;
    view->list_follows = true;
    return true;
}

bool verb_store(ScriptLine *line) {
    const Image *compiled = line->inference->compiled;
    int *shown = &line->viewer->view.store;
    const char *name = "";
    if (!line_is_over(line))
        line_text(line, &name);
    for (int i = 1; i <= compiled->stores.count; i++) {
        int store = (*shown + i) % compiled->stores.count;
        if (*name ? text_same_name(compiled->stores.items[store].name, name) : compiled->stores.items[store].size > 0) {
            *shown = store;
            return true;
        }
    }
    return FAIL(line->error, "this model has no such memory");
}

bool verb_pane(ScriptLine *line) {
    Viewer *viewer = line->viewer;
    int pane = PANE_COUNT;
    if (!line_accept(line, "all") && !LINE_CHOICE(line, pane_names, &pane))
        return false;
    viewer->maximised = viewer->maximised == (Pane)pane ? PANE_COUNT : (Pane)pane;
    viewer->view.list_follows = true;
    return true;
}

bool verb_scroll(ScriptLine *line) {
    int pane;
    int64_t row;
    if (!line_choice(line, pane_names, PANE_REGISTERS + 1, &pane) || !line_integer(line, INT32_MIN, INT32_MAX, &row))
        return false;
    ViewState *view = &line->viewer->view;
    view->tops[pane] = (int)row;
    *(pane == PANE_COMMANDS ? &view->list_follows : &view->registers_follow) = false;
    return true;
}

bool verb_help(ScriptLine *line) {
    line->viewer->shows_help = !line->viewer->shows_help;
    return true;
}

bool verb_size(ScriptLine *line) {
    int64_t width, height;
    return line_integer(line, LEAST_PIXELS, MOST_PIXELS, &width) &&
           line_integer(line, LEAST_PIXELS, MOST_PIXELS, &height) &&
           viewer_resize(line->viewer, (int)width, (int)height, line->viewer->scale, line->error);
}

bool verb_scale(ScriptLine *line) {
    Viewer *viewer = line->viewer;
    int64_t percent = lround(viewer->scale * 100);
    if (line_accept(line, "up"))
        percent += PERCENT_STEP;
    else if (line_accept(line, "down"))
        percent -= PERCENT_STEP;
    else if (!line_integer(line, LEAST_PERCENT, MOST_PERCENT, &percent))
        return false;
    return viewer_resize(viewer, viewer->canvas.width, viewer->canvas.height,
                         (double)clamp64(percent, LEAST_PERCENT, MOST_PERCENT) / 100, line->error);
}
