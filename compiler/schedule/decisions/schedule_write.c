#include "common/base/memory_stream.h"
#include "compiler/schedule/decisions/names.h"
#include "compiler/schedule/decisions/schedule_file.h"

#include <inttypes.h>

static void start_item(FILE *out, int index) {
    fputs(index ? ",\n    {" : "\n    {", out);
}

static void print_flag(FILE *out, const char *key, bool is_set) {
    if (is_set)
        fprintf(out, ", \"%s\": true", key);
}

static void print_triple(FILE *out, const char *key, int32_t a, int32_t b, int32_t c) {
    fprintf(out, ", \"%s\": [%d, %d, %d]", key, a, b, c);
}

static void print_extent(FILE *out, const char *key, Extent extent) {
    print_triple(out, key, extent.height, extent.width, extent.depth);
}

static void print_lowering(FILE *out, const CompileOptions *options) {
    fprintf(out, "  \"lowered_for\": {\"optimise\": \"%s\", \"budget\": %" PRId64 ", \"effort\": %d",
            goal_names[options->optimise], options->target.arena_cache_size, options->effort);
    print_flag(out, "avoids_scratch", options->avoids_scratch);
    fputs(", \"disabled\": [", out);
    for (int which = 0, count = 0; which < SWITCH_COUNT; which++)
        if (options->disabled[which])
            fprintf(out, "%s\"%s\"", count++ ? ", " : "", switches[which].name);
    fputs("]}", out);
}

static void print_groups(FILE *out, const Decisions *decisions) {
    fputs(",\n  \"groups\": [", out);
    for (int g = 0; g < decisions->groups.count; g++) {
        const Group *group = &decisions->groups.items[g];
        start_item(out, g);
        fprintf(out, "\"first\": %d, \"parts\": %d", group->first, group->count);
        if (group->stripe)
            fprintf(out, ", \"stripe\": %d, \"of\": \"%s\"", group->stripe, axis_names[group->axis]);
        print_flag(out, "caps_all", group->caps_all);
        print_flag(out, "backwards", group->backwards);
        putc('}', out);
    }
    putc(']', out);
}

static void print_buffers(FILE *out, const Flow *flow, const Decisions *decisions) {
    fputs(",\n  \"buffers\": [", out);
    for (int b = 0, count = 0; b < flow->program->buffers.count; b++) {
        const Storage *storage = &decisions->storage[b];
        if (!is_computed(flow, b))
            continue;
        start_item(out, count++);
        fprintf(out, "\"buffer\": %d, \"region\": %d, \"offset\": %" PRId64 ", \"layout\": \"%s\"", b, storage->region,
                storage->offset, layout_names[storage->layout]);
        if (storage->ring_lines)
            fprintf(out, ", \"ring\": %d, \"of\": \"%s\"", storage->ring_lines, axis_names[storage->ring_axis]);
        putc('}', out);
    }
    putc(']', out);
}

static void print_tile(FILE *out, const Tile *tile) {
    const int32_t *origins = tile->ring_origins;
    print_triple(out, "at", tile->box.y, tile->box.x, tile->box.c);
    print_extent(out, "size", tile->box.extent);
    if (origins[0] || origins[1] || origins[2])
        print_triple(out, "ring_origins", origins[0], origins[1], origins[2]);
    print_extent(out, "block", tile->block);
    print_extent(out, "micro_block", tile->traversal.micro_block);
    print_flag(out, "kernel_first", tile->traversal.part_kernel_first);
    if (tile->traversal.encoding)
        fprintf(out, ", \"weights\": \"%s\"", encoding_names[tile->traversal.encoding]);
    if (tile->staged_at != NOT_STAGED)
        fprintf(out, ", \"staged_at\": %" PRId64, tile->staged_at);
}

static void print_tiles(FILE *out, const Flow *flow, const Decisions *decisions) {
    fputs(",\n  \"tiles\": [", out);
    for (int t = 0; t < decisions->tiles.count; t++) {
        const Tile *tile = &decisions->tiles.items[t];
        start_item(out, t);
        fprintf(out, "\"part\": %d", tile->part);
        if (!part_of_tile(flow, tile)->is_opaque)
            print_tile(out, tile);
        putc('}', out);
    }
    putc(']', out);
}

static void print_fetches(FILE *out, const Decisions *decisions) {
    fputs(",\n  \"fetches\": [", out);
    for (int f = 0; f < decisions->fetches.count; f++) {
        const StagingFetch *fetch = &decisions->fetches.items[f];
        start_item(out, f);
        fprintf(out, "\"for\": %d, \"after\": %d", fetch->user, fetch->after);
        if (fetch->skip)
            fprintf(out, ", \"from_byte\": %" PRId64, fetch->skip);
        putc('}', out);
    }
    putc(']', out);
}

const char *schedule_section_text(Arena *arena, const ScheduleSetting *setting, const Decisions *decisions) {
    MemoryStream *memory = memory_stream_open();
    FILE *out = memory->file;
    fprintf(out, "{\n  \"subgraph\": %d,\n  \"parts\": %d,\n", setting->options->subgraph,
            setting->flow->program->parts.count);
    print_lowering(out, setting->options);
    print_groups(out, decisions);
    print_buffers(out, setting->flow, decisions);
    print_tiles(out, setting->flow, decisions);
    print_fetches(out, decisions);
    fputs("\n}", out);
    return (const char *)memory_stream_close(arena, memory).data;
}

const char *schedule_file_text(Arena *arena, const StringList *sections) {
    MemoryStream *memory = memory_stream_open();
    fprintf(memory->file, "{\"version\": %d, \"schedules\": [", SCHEDULE_FILE_VERSION);
    for (int i = 0; i < sections->count; i++)
        fprintf(memory->file, "%s%s", i ? ", " : "", sections->items[i]);
    fputs("]}\n", memory->file);
    return (const char *)memory_stream_close(arena, memory).data;
}
