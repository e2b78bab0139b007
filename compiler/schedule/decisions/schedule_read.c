#include "compiler/schedule/decisions/names.h"
#include "compiler/schedule/decisions/schedule_file.h"

#define HAS_KEYS(object, error, ...) \
    json_check_keys(object, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})), error)

enum { MOST_LINES = 1 << 24 }; // more than any map has, and few enough that no sum of them overflows
#define MOST_OFFSET (INT64_C(1) << 40)

static bool has_key(const cJSON *object, const char *key, Error *error) {
    return json_get(object, key) || FAIL(error, "'%s' is missing", key);
}

static bool required_int(const cJSON *object, const char *key, int low, int high, int *value, Error *error) {
    return has_key(object, key, error) && json_int(json_get(object, key), low, high, value, error);
}

static bool read_triple(const cJSON *object, const char *key, int32_t *a, int32_t *b, int32_t *c, Error *error) {
    const cJSON *list = json_get(object, key), *item;
    if (!json_list(list, &item, error))
        return false;
    if (list && cJSON_GetArraySize(list) != 3)
        return FAIL(error, "'%s' must have three numbers", key);
    int32_t *values[] = {a, b, c};
    for (int i = 0; item && i < COUNT_OF(values); item = item->next, i++)
        if (!json_int(item, 0, MOST_LINES, values[i], error))
            return FAIL_IN(error, "'%s'", key);
    return true;
}

static bool read_extent(const cJSON *object, const char *key, Extent *extent, Error *error) {
    return read_triple(object, key, &extent->height, &extent->width, &extent->depth, error);
}

static bool read_axis(const cJSON *object, Axis *axis, Error *error) {
    int index = AXIS_Y;
    bool read = json_choice(json_get(object, "of"), axis_names, COUNT_OF(axis_names), &index, error);
    *axis = (Axis)index;
    return read;
}

static bool read_lowering(const cJSON *object, CompileOptions *options, Error *error) {
    int goal = OPTIMISE_PERFORMANCE;
    const cJSON *item;
    if (!HAS_KEYS(object, error, "optimise", "budget", "effort", "avoids_scratch", "disabled") ||
        !json_choice(json_get(object, "optimise"), goal_names, COUNT_OF(goal_names), &goal, error) ||
        !json_integer(json_get(object, "budget"), 0, MOST_OFFSET, &options->target.arena_cache_size, error) ||
        !json_int(json_get(object, "effort"), 0, MAX_EFFORT, &options->effort, error) ||
        !json_bool(json_get(object, "avoids_scratch"), &options->avoids_scratch, error) ||
        !json_list(json_get(object, "disabled"), &item, error))
        return false;
    options->optimise = (Optimise)goal;
    for (; item; item = item->next) {
        Switch which = cJSON_IsString(item) ? switch_named(item->valuestring) : NO_SWITCH;
        if (which == NO_SWITCH)
            return FAIL(error, "'disabled' must list the names of passes");
        options->disabled[which] = true;
    }
    return true;
}

bool schedule_file_section(Arena *arena, Bytes file, CompileOptions *options, const cJSON **section, Error *error) {
    cJSON *parsed = json_parse(file, error);
    if (!parsed)
        return false;
    const cJSON *root = json_owned(arena, cJSON_Duplicate(parsed, true));
    json_free(parsed);
    if (!json_check_version(root, SCHEDULE_FILE_VERSION, error) || !HAS_KEYS(root, error, "version", "schedules") ||
        !json_list(json_get(root, "schedules"), section, error))
        return false;
    for (; *section; *section = (*section)->next) {
        int subgraph = 0;
        if (!HAS_KEYS(*section, error, "subgraph", "parts", "lowered_for", "groups", "buffers", "tiles", "fetches") ||
            !json_int(json_get(*section, "subgraph"), 0, INT32_MAX, &subgraph, error))
            return false;
        if (subgraph == options->subgraph)
            return has_key(*section, "lowered_for", error) &&
                   read_lowering(json_get(*section, "lowered_for"), options, error);
    }
    return FAIL(error, "it has no schedule for subgraph %d", options->subgraph);
}

typedef struct {
    Arena *arena;
    const Flow *flow;
    Decisions *decisions;
} ScheduleReader;

static bool read_group(const ScheduleReader *reader, const cJSON *object, Error *error) {
    int parts = reader->flow->program->parts.count;
    Group group = {0};
    if (!HAS_KEYS(object, error, "first", "parts", "stripe", "of", "caps_all", "backwards") ||
        !required_int(object, "first", 0, parts - 1, &group.first, error) ||
        !required_int(object, "parts", 1, parts, &group.count, error) ||
        !json_int(json_get(object, "stripe"), 0, MOST_LINES, &group.stripe, error) ||
        !read_axis(object, &group.axis, error) || !json_bool(json_get(object, "caps_all"), &group.caps_all, error) ||
        !json_bool(json_get(object, "backwards"), &group.backwards, error))
        return false;
    PUSH(reader->arena, &reader->decisions->groups, group);
    return true;
}

static bool read_buffer(const ScheduleReader *reader, const cJSON *object, Error *error) {
    int buffer = 0, region = 0, layout = LAYOUT_NHWC;
    Storage storage = {0};
    if (!HAS_KEYS(object, error, "buffer", "region", "offset", "layout", "ring", "of") ||
        !required_int(object, "buffer", 0, reader->flow->program->buffers.count - 1, &buffer, error) ||
        !required_int(object, "region", 0, REGION_COUNT - 1, &region, error) || !has_key(object, "offset", error) ||
        !json_integer(json_get(object, "offset"), 0, MOST_OFFSET, &storage.offset, error) ||
        !json_choice(json_get(object, "layout"), layout_names, COUNT_OF(layout_names), &layout, error) ||
        !json_int(json_get(object, "ring"), 0, MOST_LINES, &storage.ring_lines, error) ||
        !read_axis(object, &storage.ring_axis, error))
        return false;
    if (reader->decisions->storage[buffer].region != REGION_CONSTANTS) // where a buffer lies until it is listed
        return FAIL(error, "buffer %d is listed twice", buffer);
    storage.region = (uint8_t)region;
    storage.layout = (Layout)layout;
    reader->decisions->storage[buffer] = storage;
    return true;
}

static bool read_tile(const ScheduleReader *reader, const cJSON *object, Error *error) {
    Tile tile = {.staged_at = NOT_STAGED};
    int32_t *origins = tile.ring_origins;
    int encoding = 0;
    if (!HAS_KEYS(object, error, "part", "at", "size", "ring_origins", "block", "micro_block", "kernel_first",
                  "weights", "staged_at") ||
        !required_int(object, "part", 0, reader->flow->program->parts.count - 1, &tile.part, error) ||
        !read_triple(object, "at", &tile.box.y, &tile.box.x, &tile.box.c, error) ||
        !read_extent(object, "size", &tile.box.extent, error) ||
        !read_triple(object, "ring_origins", &origins[0], &origins[1], &origins[2], error) ||
        !read_extent(object, "block", &tile.block, error) ||
        !read_extent(object, "micro_block", &tile.traversal.micro_block, error) ||
        !json_bool(json_get(object, "kernel_first"), &tile.traversal.part_kernel_first, error) ||
        !json_choice(json_get(object, "weights"), encoding_names, COUNT_OF(encoding_names), &encoding, error) ||
        !json_integer(json_get(object, "staged_at"), 0, MOST_OFFSET, &tile.staged_at, error))
        return false;
    tile.traversal.encoding = (uint8_t)encoding;
    PUSH(reader->arena, &reader->decisions->tiles, tile);
    return true;
}

static bool read_fetch(const ScheduleReader *reader, const cJSON *object, Error *error) {
    int last = reader->decisions->tiles.count - 1;
    StagingFetch fetch = {0};
    if (!HAS_KEYS(object, error, "for", "after", "from_byte") ||
        !required_int(object, "for", 0, last, &fetch.user, error) ||
        !required_int(object, "after", -1, last, &fetch.after, error) ||
        !json_integer(json_get(object, "from_byte"), 0, MOST_OFFSET, &fetch.skip, error))
        return false;
    PUSH(reader->arena, &reader->decisions->fetches, fetch);
    return true;
}

static bool read_list(const ScheduleReader *reader, const cJSON *section, const char *key,
                      bool (*read_item)(const ScheduleReader *, const cJSON *, Error *), Error *error) {
    const cJSON *item;
    if (!json_list(json_get(section, key), &item, error))
        return false;
    for (int index = 0; item; item = item->next, index++)
        if (!read_item(reader, item, error))
            return FAIL_IN(error, "%s[%d]", key, index);
    return true;
}

bool schedule_section_read(Arena *arena, const cJSON *section, const Flow *flow, Decisions *decisions, Error *error) {
    const Program *program = flow->program;
    int parts = 0;
    if (!required_int(section, "parts", 0, INT32_MAX, &parts, error))
        return false;
    if (parts != program->parts.count)
        return FAIL(error,
                    "it is for a program of %d parts, and this one has %d; it was saved for another network, target or "
                    "release of npusim",
                    parts, program->parts.count);
    *decisions = (Decisions){.storage = NEW_ARRAY(arena, Storage, program->buffers.count)};
    ScheduleReader reader = {arena, flow, decisions};
    return read_list(&reader, section, "groups", read_group, error) &&
           read_list(&reader, section, "buffers", read_buffer, error) &&
           read_list(&reader, section, "tiles", read_tile, error) &&
           read_list(&reader, section, "fetches", read_fetch, error);
}
