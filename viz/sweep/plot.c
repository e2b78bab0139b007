#include "viz/sweep/plot.h"

#include "common/formats/escape.h"
#include "viz/report/svg.h"
#include "viz/report/terminal.h"
#include "viz/sweep/bars.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 900, PANEL_HEIGHT = 420, LEFT = 84, RIGHT = WIDTH - 230, TOP = 44, BOTTOM = PANEL_HEIGHT - 56 };

// Okabe and Ito's colours, which colour-blind people can tell apart, and then a few more.
static const char *const colours[] = {"#e69f00", "#56b4e9", "#009e73", "#0072b2", "#d55e00", "#cc79a7",
                                      "#000000", "#999999", "#882255", "#999933", "#332288"};

// SRAM is linear from zero. Time is logarithmic, since NPUs differ by factors.
typedef struct {
    double most_bytes, byte_step, least_seconds, most_seconds;
} Axes;

// A name joins the legend when its first point is drawn, and takes the next colour.
static const char *colour_of(Arena *arena, StringList *legend, const char *name) {
    int row = 0;
    while (row < legend->count && strcmp(legend->items[row], name) != 0)
        row++;
    if (row == legend->count)
        PUSH(arena, legend, name);
    return colours[row % COUNT_OF(colours)];
}

static double x_of(const Axes *axes, double bytes) {
    return LEFT + (RIGHT - LEFT) * bytes / axes->most_bytes;
}

static double y_of(const Axes *axes, double seconds) {
    return BOTTOM - (BOTTOM - TOP) * log(seconds / axes->least_seconds) / log(axes->most_seconds / axes->least_seconds);
}

// The series 1, 2, 5, 10, 20..., which goes on below 1 for negative steps.
static double round_number(int step) {
    static const double leads[] = {1, 2, 5};
    return leads[(step % 3 + 3) % 3] * pow(10, floor(step / 3.0));
}

static int step_below(double value) {
    int step = 3 * (int)ceil(log10(value));
    while (round_number(step) >= value)
        step--;
    return step;
}

static bool is_plotted(const Point *point, int model) {
    return point->model == model && point->result.status == POINT_OK && point->result.cycles > 0;
}

static bool fit_axes(const Sweep *sweep, int model, Axes *axes) {
    double bytes = isfinite(sweep->max_sram) ? sweep->max_sram : 0, least = INFINITY, most = 0;
    FOR_EACH (point, &sweep->points) {
        if (is_plotted(point, model)) {
            bytes = fmax(bytes, (double)point->result.sram_bytes);
            least = fmin(least, point_seconds(point));
            most = fmax(most, point_seconds(point));
        }
    }
    if (most == 0)
        return false;
    if (isfinite(sweep->max_seconds) && sweep->max_seconds > 0) {
        least = fmin(least, sweep->max_seconds);
        most = fmax(most, sweep->max_seconds);
    }
    axes->byte_step = exp2(ceil(log2(fmax(bytes, 64) / 8)));
    axes->most_bytes = (floor(bytes / axes->byte_step + 0.1) + 1) * axes->byte_step;
    axes->least_seconds = round_number(step_below(least / 1.03));
    axes->most_seconds = round_number(step_below(most * 1.03) + 1);
    return true;
}

static void draw_axes(Arena *arena, FILE *stream, const Sweep *sweep, const Axes *axes) {
    const char *grid = "stroke=\"#ddd\"", *limit = "stroke=\"#444\" stroke-dasharray=\"6 4\"";
    for (int i = 0; i * axes->byte_step <= axes->most_bytes; i++) {
        double x = x_of(axes, i * axes->byte_step);
        svg_line(stream, x, TOP, x, BOTTOM, grid);
        svg_text(stream, x, BOTTOM + 18, "text-anchor=\"middle\"",
                 arena_printf(arena, "%g", i * axes->byte_step / 1024));
    }
    for (int step = step_below(axes->least_seconds * 1.01); round_number(step) < axes->most_seconds * 1.01; step++) {
        double y = y_of(axes, round_number(step));
        svg_line(stream, LEFT, y, RIGHT, y, grid);
        svg_text(stream, LEFT - 8, y + 4, "text-anchor=\"end\"", arena_printf(arena, "%g", round_number(step) * 1e3));
    }
    svg_text(stream, (LEFT + RIGHT) / 2.0, BOTTOM + 40, "text-anchor=\"middle\"", "SRAM (KiB)");
    svg_text(stream, -(TOP + BOTTOM) / 2.0, 24, "text-anchor=\"middle\" transform=\"rotate(-90)\"", "NPU time (ms)");
    if (isfinite(sweep->max_sram))
        svg_line(stream, x_of(axes, sweep->max_sram), TOP, x_of(axes, sweep->max_sram), BOTTOM, limit);
    if (isfinite(sweep->max_seconds) && sweep->max_seconds > 0)
        svg_line(stream, LEFT, y_of(axes, sweep->max_seconds), RIGHT, y_of(axes, sweep->max_seconds), limit);
}

static void draw_dot(FILE *stream, double x, double y, const char *colour, bool filled, const char *tip) {
    fprintf(stream,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\" stroke=\"%s\" stroke-width=\"2\" fill=\"%s\" "
            "fill-opacity=\"%d\"><title>",
            x, y, colour, colour, filled);
    escape_markup(stream, tip);
    fputs("</title></circle>\n", stream);
}

static void draw_points(Arena *arena, FILE *stream, const Sweep *sweep, int model, const Axes *axes) {
    StringList legend = {0};
    FOR_EACH (point, &sweep->points) {
        if (!is_plotted(point, model))
            continue;
        const Target *target = &point->options.target;
        const char *tip =
            arena_printf(arena, "%s, %s, %s: %s, %s", target->npu->name, target->memory_mode, target->platform.name,
                         seconds_text(arena, point_seconds(point)), bytes_text(arena, point->result.sram_bytes));
        draw_dot(stream, x_of(axes, (double)point->result.sram_bytes), y_of(axes, point_seconds(point)),
                 colour_of(arena, &legend, sweep->compares_platforms ? target->platform.name : target->npu->name),
                 point->best, tip);
    }
    double y = TOP + 6;
    for (int row = 0; row < legend.count; row++) {
        const char *name = legend.items[row];
        draw_dot(stream, RIGHT + 28, y, colour_of(arena, &legend, name), true, name);
        svg_text(stream, RIGHT + 42, y + 4, "", name);
        y += 22;
    }
    svg_text(stream, RIGHT + 22, y + 16, "fill=\"#555\"", "Filled: on the front");
    if (isfinite(sweep->max_sram) || isfinite(sweep->max_seconds))
        svg_text(stream, RIGHT + 22, y + 36, "fill=\"#555\"", "Dashed: a limit");
}

void sweep_write_plot(Arena *arena, FILE *stream, const Sweep *sweep) {
    const StringList *paths = &sweep->arguments->files;
    bool as_bars = suits_bars(sweep);
    int height = as_bars ? bars_height(sweep) : PANEL_HEIGHT;
    svg_start(stream, WIDTH, (double)height * paths->count);
    for (int model = 0; model < paths->count; model++) {
        Axes axes;
        fprintf(stream, "<g transform=\"translate(0 %d)\">\n", model * height);
        svg_text(stream, LEFT, 28, "font-size=\"16\" font-weight=\"bold\"", paths->items[model]);
        if (as_bars) {
            draw_bars(arena, stream, sweep, model, WIDTH);
        } else if (fit_axes(sweep, model, &axes)) {
            draw_axes(arena, stream, sweep, &axes);
            draw_points(arena, stream, sweep, model, &axes);
        } else {
            svg_text(stream, LEFT, TOP + 20, "", "No point fits and has work on the NPU.");
        }
        fputs("</g>\n", stream);
    }
    fputs("</svg>\n", stream);
}
