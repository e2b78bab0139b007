#include "viz/sweep/bars.h"

#include "viz/report/svg.h"
#include "viz/report/terminal.h"
#include "viz/sweep/verdict.h"

#include <stdlib.h>
#include <string.h>

enum { TOP = 62, ROW = 40, BAR = 22, LEFT = 220, LABELS = 270, FOOT = 44 };

static int points_per_model(const Sweep *sweep) {
    return sweep->points.count / sweep->arguments->files.count;
}

bool suits_bars(const Sweep *sweep) {
    const Point *points = sweep->points.items;
    for (int i = 1; i < points_per_model(sweep); i++)
        if (strcmp(points[i - 1].options.target.platform.name, points[i].options.target.platform.name) == 0)
            return false;
    return sweep->compares_platforms && sweep->arguments->sweep.system_configs.count <= 1;
}

int bars_height(const Sweep *sweep) {
    return TOP + ROW * points_per_model(sweep) + FOOT;
}

// Those that do not fit come last.
static int by_time(const void *first, const void *second) {
    const Point *a = first, *b = second;
    double a_time = a->result.status == POINT_OK ? point_seconds(a) : INFINITY;
    double b_time = b->result.status == POINT_OK ? point_seconds(b) : INFINITY;
    return a_time != b_time ? (a_time > b_time) - (a_time < b_time)
                            : strcmp(a->options.target.platform.name, b->options.target.platform.name);
}

static void draw_bar(Arena *arena, FILE *stream, const Sweep *sweep, const Point *point, double y, double scale) {
    const Target *target = &point->options.target;
    const PointResult *result = &point->result;
    svg_text(stream, LEFT - 10, y + 9, "text-anchor=\"end\"", target->platform.name);
    svg_text(stream, LEFT - 10, y + 23, "text-anchor=\"end\" font-size=\"11\" fill=\"#555\"", target->npu->name);
    if (result->status != POINT_OK) {
        svg_text(stream, LEFT + 8, y + 16, "fill=\"#d55e00\"", point_status_name(result->status));
        return;
    }
    double length = point_seconds(point) * scale;
    bool missed = limit_verdict(sweep, point) == LIMITS_MISSED;
    fprintf(stream, "<rect x=\"%d\" y=\"%.0f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", LEFT, y, length, BAR,
            missed        ? "#c8c8c8"
            : point->best ? "#0072b2"
                          : "#9ccbe8");
    const char *label = arena_printf(arena, "%s%s, %s of SRAM", seconds_text(arena, point_seconds(point)),
                                     result->cpu_operators ? " + CPU" : "", bytes_text(arena, result->sram_bytes));
    // A white outline keeps the text readable where the limit's line crosses it. It is drawn apart, since renderers
    // without SVG 2's paint-order would paint it over the letters.
    svg_text(stream, LEFT + length + 8, y + 16, "stroke=\"white\" stroke-width=\"5\" aria-hidden=\"true\"", label);
    svg_text(stream, LEFT + length + 8, y + 16, "", label);
}

void draw_bars(Arena *arena, FILE *stream, const Sweep *sweep, int model, int width) {
    int count = points_per_model(sweep), bottom = TOP + ROW * count - (ROW - BAR) / 2;
    Point *points = arena_copy(arena, sweep->points.items + model * count, (size_t)count * sizeof *points);
    qsort(points, (size_t)count, sizeof *points, by_time);
    double longest = 1e-9;
    for (int i = 0; i < count; i++)
        longest = fmax(longest, point_seconds(&points[i]));
    // A limit far beyond every bar would only shrink them.
    bool shows_limit = sweep->max_seconds < 3 * longest;
    double scale = (width - LEFT - LABELS) / (shows_limit ? fmax(longest, sweep->max_seconds) : longest);
    svg_line(stream, LEFT, TOP - 8, LEFT, bottom, "stroke=\"#888\"");
    if (shows_limit) {
        double x = LEFT + sweep->max_seconds * scale;
        svg_line(stream, x, TOP - 8, x, bottom, "stroke=\"#444\" stroke-dasharray=\"6 4\"");
        svg_text(stream, x, TOP - 14, "text-anchor=\"middle\"",
                 arena_printf(arena, "Limit: %s", seconds_text(arena, sweep->max_seconds)));
    }
    for (int i = 0; i < count; i++)
        draw_bar(arena, stream, sweep, &points[i], TOP + ROW * i, scale);
    svg_text(stream, LEFT, bottom + 26, "fill=\"#555\"",
             "The NPU's time. Dark blue: on the front of NPU size and time. Grey: over a limit.");
}
