// The confusion matrix as SVG: a row for each true class, and a column for each predicted one.
#include "common/formats/escape.h"
#include "viz/report/svg.h"
#include "viz/report/terminal.h"
#include "viz/request/accuracy.h"

#include <math.h>

enum { TOP = 84, MARGIN = 44, LETTER = 8, LONGEST_NAME = 28, MOST_WITH_COUNTS = 30, MOST_WITH_NAMES = 70 };

typedef struct {
    Arena *arena;
    FILE *stream;
    const Accuracy *accuracy;
    IntList classes; // those that are some sample's label or prediction
    int *places;     // of each class among them
    double cell, left, side;
} ConfusionPlot;

static const char *short_name(const ConfusionPlot *matrix, int class) {
    const char *name = matrix->accuracy->labels->classes.items[class];
    int length = 0;
    for (int letters = 0; name[length] && (letters += (name[length] & 0xc0) != 0x80) <= LONGEST_NAME;)
        length++;
    return name[length] ? arena_printf(matrix->arena, "%.*s...", length, name) : name;
}

static void lay_out(ConfusionPlot *matrix) {
    int count = matrix->accuracy->labels->classes.count;
    bool *used = NEW_ARRAY(matrix->arena, bool, count);
    FOR_EACH (cell, &matrix->accuracy->confusion)
        used[cell->actual] = used[cell->predicted] = true;
    matrix->places = NEW_ARRAY(matrix->arena, int, count);
    double widest = 0;
    for (int class = 0; class < count; class ++) {
        if (!used[class])
            continue;
        matrix->places[class] = matrix->classes.count;
        PUSH(matrix->arena, &matrix->classes, class);
        widest = fmax(widest, terminal_width(short_name(matrix, class)));
    }
    int shown = matrix->classes.count;
    matrix->cell = shown <= MOST_WITH_COUNTS ? 44 : shown <= MOST_WITH_NAMES ? 15 : fmax(1, floor(1000.0 / shown));
    matrix->left = MARGIN + (shown <= MOST_WITH_NAMES ? widest * LETTER : 0);
    matrix->side = shown * matrix->cell;
}

// Right answers are blue and mistakes orange, deeper for a larger share of the row.
static void draw_cell(const ConfusionPlot *matrix, const Confusion *cell) {
    const StringList *names = &matrix->accuracy->labels->classes;
    double x = matrix->left + matrix->places[cell->predicted] * matrix->cell;
    double y = TOP + matrix->places[cell->actual] * matrix->cell;
    double share = (double)cell->count / matrix->accuracy->totals[cell->actual], depth = 0.08 + 0.92 * share;
    fprintf(matrix->stream,
            "<rect x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" fill=\"%s\" fill-opacity=\"%.2f\"><title>", x,
            y, matrix->cell, matrix->cell, cell->actual == cell->predicted ? "#0072b2" : "#d55e00", depth);
    escape_markup(matrix->stream,
                  arena_printf(matrix->arena, "%s taken for %s: %d (%.1f%%)", names->items[cell->actual],
                               names->items[cell->predicted], cell->count, 100 * share));
    fputs("</title></rect>\n", matrix->stream);
    if (matrix->classes.count <= MOST_WITH_COUNTS)
        svg_text(matrix->stream, x + matrix->cell / 2, y + matrix->cell / 2 + 4,
                 depth > 0.7 ? "text-anchor=\"middle\" fill=\"white\"" : "text-anchor=\"middle\"",
                 arena_printf(matrix->arena, "%d", cell->count));
}

static void draw_names(const ConfusionPlot *matrix) {
    FILE *stream = matrix->stream;
    double right = matrix->left + matrix->side, bottom = TOP + matrix->side;
    svg_text(stream, right + 10, TOP - 8, "fill=\"#555\"", "Right");
    for (int place = 0; place < matrix->classes.count; place++) {
        int class = matrix->classes.items[place], total = matrix->accuracy->totals[class];
        double edge = place * matrix->cell, middle = edge + matrix->cell / 2 + 4;
        svg_line(stream, matrix->left, TOP + edge, right, TOP + edge, "stroke=\"#e4e4e4\"");
        svg_line(stream, matrix->left + edge, TOP, matrix->left + edge, bottom, "stroke=\"#e4e4e4\"");
        svg_text(stream, matrix->left - 8, TOP + middle, "text-anchor=\"end\"", short_name(matrix, class));
        svg_text(stream, -(bottom + 8), matrix->left + middle, "text-anchor=\"end\" transform=\"rotate(-90)\"",
                 short_name(matrix, class));
        if (total)
            svg_text(stream, right + 10, TOP + middle, "fill=\"#555\"",
                     arena_printf(matrix->arena, "%.1f%%", 100.0 * matrix->accuracy->correct[class] / total));
    }
}

void confusion_write_plot(Arena *arena, FILE *stream, const char *title, const Accuracy *accuracy) {
    ConfusionPlot matrix = {.arena = arena, .stream = stream, .accuracy = accuracy};
    lay_out(&matrix);
    double height = TOP + matrix.side + matrix.left + 8;
    svg_start(stream, fmax(matrix.left + matrix.side + 80, 540), height);
    svg_text(stream, 16, 28, "font-size=\"16\" font-weight=\"bold\"", title);
    svg_text(stream, 16, 50, "fill=\"#555\"",
             arena_printf(arena, "Top-1 %.2f%% of %s. Colour is the share of a row.",
                          100.0 * accuracy->top1 / accuracy->samples,
                          counted_text(arena, accuracy->samples, "sample")));
    if (matrix.classes.count <= MOST_WITH_NAMES)
        draw_names(&matrix);
    FOR_EACH (cell, &accuracy->confusion)
        draw_cell(&matrix, cell);
    fprintf(stream, "<rect x=\"%.0f\" y=\"%d\" width=\"%.0f\" height=\"%.0f\" fill=\"none\" stroke=\"#888\"/>\n",
            matrix.left, TOP, matrix.side, matrix.side);
    svg_text(stream, matrix.left + matrix.side / 2, height - 14, "text-anchor=\"middle\" font-weight=\"bold\"",
             "Predicted");
    svg_text(stream, -(TOP + matrix.side / 2), 24,
             "text-anchor=\"middle\" font-weight=\"bold\" transform=\"rotate(-90)\"", "Label");
    fputs("</svg>\n", stream);
}
