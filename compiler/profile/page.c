#include "compiler/profile/page.h"

#include "common/base/embedded.h"
#include "common/base/integers.h"
#include "sim/timing/timing.h"

#include <math.h>

static const EmbeddedFile assets[] = {
#include "compiler/profile/assets.inc"
};

// The memory map and the row of operators are drawn on a grid, so that the page's size has a bound.
enum { MAP_COLUMNS = LANE_SLOTS, MAP_ROWS = 256 };

static void append_numbers(cJSON *array, const int *numbers, int count) {
    json_add(array, NULL, cJSON_CreateIntArray(numbers, count));
}

static int column_at(const Profile *profile, int step) {
    return (int)((double)profile->step_cycles[step] * MAP_COLUMNS / (double)max64(profile->total.cycles, 1));
}

// [first column, end column, layer] for each stretch of one layer.
static void add_spans(cJSON *array, const Profile *profile) {
    const Layers *layers = &profile->layers;
    int span[3] = {0, 0, -1};
    for (int step = 0; step < layers->step_count; step++) {
        int end = column_at(profile, step + 1), layer = layers->step_layers[step];
        if (end == span[1])
            continue;
        if (layer != span[2] && span[2] >= 0) {
            append_numbers(array, span, COUNT_OF(span));
            span[0] = span[1];
        }
        span[1] = end;
        span[2] = layer;
    }
    if (span[2] >= 0)
        append_numbers(array, span, COUNT_OF(span));
}

static void add_lanes(Arena *arena, cJSON *array, const Profile *profile) {
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        cJSON *object = json_append_object(array);
        int port = lane - LANE_PORTS, percents[LANE_SLOTS];
        json_add_text(object, "name",
                      port < 0 ? profile_bound_name(arena, profile, (Bound)lane)
                               : arena_printf(arena, "%s (%s)", port_name(profile->compiled->npu, port),
                                              profile_port_name(profile, port)));
        for (int slot = 0; slot < LANE_SLOTS; slot++)
            percents[slot] = (int)lround(100 * fmin(profile->lanes[lane][slot], 1));
        json_add(object, "utilisation", cJSON_CreateIntArray(percents, LANE_SLOTS));
    }
}

typedef struct {
    int contents[MAP_COLUMNS][MAP_ROWS]; // one more than the index, or 0
} MemoryMapGrid;

static void paint(MemoryMapGrid *grid, const Profile *profile, int store) {
    int64_t size = profile->compiled->stores.items[store].size;
    FOR_EACH (lifetime, &profile->liveness.lifetimes) {
        if (lifetime->store != store)
            continue;
        int left = (int)min64(column_at(profile, lifetime->first_step), MAP_COLUMNS - 1);
        int right = (int)max64(column_at(profile, lifetime->last_step + 1), left + 1);
        for (int column = left; column < right; column++)
            for (int64_t row = lifetime->bytes.start * MAP_ROWS / size; row * size < lifetime->bytes.end * MAP_ROWS;
                 row++)
                grid->contents[column][row] = lifetime->content + 1;
    }
}

// Takes the largest rectangle of one content that grows up and then right from a cell, and clears it.
static void take_rectangle(cJSON *array, MemoryMapGrid *grid, int column, int row) {
    int *first = &grid->contents[column][row], height = 1, width = 1;
    while (row + height < MAP_ROWS && first[height] == *first)
        height++;
    for (; column + width < MAP_COLUMNS && !memcmp(&grid->contents[column + width][row], first, height * sizeof *first);
         width++)
        memset(&grid->contents[column + width][row], 0, height * sizeof *first);
    append_numbers(array, (int[]){column, row, width, height, *first - 1}, 5);
    memset(first, 0, height * sizeof *first);
}

static void add_memory_map(Arena *arena, cJSON *maps, const Profile *profile, int store) {
    if (store == NO_STORE || profile->compiled->stores.items[store].size == 0)
        return;
    cJSON *map = json_append_object(maps);
    json_add_text(map, "name", profile->compiled->stores.items[store].name);
    json_add_integer(map, "bytes", profile->compiled->stores.items[store].size);
    cJSON *rectangles = json_add_array(map, "rectangles");
    MemoryMapGrid *grid = NEW(arena, MemoryMapGrid);
    paint(grid, profile, store);
    for (int column = 0; column < MAP_COLUMNS; column++)
        for (int row = 0; row < MAP_ROWS; row++)
            if (grid->contents[column][row])
                take_rectangle(rectangles, grid, column, row);
}

static void add_series(Arena *arena, cJSON *page, const Profile *profile) {
    json_add_integer(page, "columns", MAP_COLUMNS);
    json_add_integer(page, "rows", MAP_ROWS);
    json_add_integer(page, "peak_macs", profile->compiled->npu->macs);
    add_spans(json_add_array(page, "spans"), profile);
    add_lanes(arena, json_add_array(page, "lanes"), profile);

    cJSON *ports = json_add_array(page, "ports");
    for (int port = 0; port < PORT_COUNT; port++) {
        cJSON *object = json_append_object(ports);
        json_add_text(object, "name", profile_port_name(profile, port));
        json_add_real(object, "bytes_per_cycle",
                      port_beat_rate(&profile->platform->ports[port]) * profile->compiled->npu->beat_bytes);
    }
    cJSON *contents = json_add_array(page, "contents");
    FOR_EACH (content, &profile->liveness.contents) {
        cJSON *object = json_append_object(contents);
        json_add_text(object, "name", content->name);
        json_add_integer(object, "layer", content->layer);
        json_add_bool(object, "weights", content->kind == CONTENT_CONSTANTS);
    }
    cJSON *maps = json_add_array(page, "maps");
    add_memory_map(arena, maps, profile, profile->compiled->cache_store);
    add_memory_map(arena, maps, profile, profile->compiled->arena_store);
}

static const char *asset(const char *name) {
    return (const char *)embedded_file(assets, COUNT_OF(assets), name)->contents.data;
}

void page_write(FILE *stream, const Profile *profile, cJSON *report) {
    Arena arena = {0};
    add_series(&arena, json_add_object(report, "page"), profile);
    arena_free(&arena);
    fprintf(stream, "%s<style>\n%s</style>\n<script id=\"report\" type=\"application/json\">\n", asset("page.html"),
            asset("page.css"));
    json_write(stream, report, false);
    fprintf(stream, "</script>\n<script>\n%s</script>\n", asset("page.js"));
    cJSON_DeleteItemFromObject(report, "page");
}
