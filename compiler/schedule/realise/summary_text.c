#include "compiler/schedule/realise/summary_text.h"

#include "common/base/memory_stream.h"
#include "compiler/schedule/decisions/names.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    int count, staged;
    int64_t cycles, most_cycles;
    const Tile *slowest;
} PartTally;

static PartTally *tally_parts(Arena *arena, int part_count, const Decisions *decisions, const TileTiming *timings) {
    PartTally *tallies = NEW_ARRAY(arena, PartTally, part_count);
    for (int t = 0; t < decisions->tiles.count; t++) {
        const Tile *tile = &decisions->tiles.items[t];
        PartTally *tally = &tallies[tile->part];
        tally->count++;
        tally->staged += tile->staged_at != NOT_STAGED;
        tally->cycles += timings[t].cycles;
        if (!tally->slowest || timings[t].cycles > tally->most_cycles) {
            tally->slowest = tile;
            tally->most_cycles = timings[t].cycles;
        }
    }
    return tallies;
}

static void print_group(FILE *out, const Group *group) {
    if (group->stripe)
        fprintf(out, "%d parts in stripes of %d %s%s\n", group->count, group->stripe, axis_names[group->axis],
                group->backwards ? ", backwards" : "");
    else
        fputs("1 part, whole\n", out);
}

static void print_part(FILE *out, const Flow *flow, const Decisions *decisions, int index, const PartTally *tally) {
    const Part *part = &flow->program->parts.items[index];
    fprintf(out, "  part %d, %s #%d", index, flow->program->operators.items[part->source].name, part->source);
    if (part->is_opaque) {
        fputs(part->indexed ? " by indexed DMA\n" : " on the CPU\n", out);
        return;
    }
    if (!tally->slowest) {
        fputs(": nothing reads its output\n", out);
        return;
    }
    const Storage *storage = &decisions->storage[part->output.buffer];
    Extent extent = part->output.extent, block = tally->slowest->block;
    fprintf(out, ": %dx%dx%d to %s at %" PRId64, extent.height, extent.width, extent.depth,
            layout_names[storage->layout], storage->offset);
    if (storage->ring_lines)
        fprintf(out, " rolling by %d", storage->ring_lines);
    fprintf(out, "; %d tiles, %d staged, block %dx%dx%d%s, %" PRId64 " cycles\n", tally->count, tally->staged,
            block.height, block.width, block.depth, tally->slowest->traversal.part_kernel_first ? " kernel first" : "",
            tally->cycles);
}

const char *summary_text(Arena *arena, const Flow *flow, const Decisions *decisions, const TileTiming *timings) {
    const PartTally *tallies = tally_parts(arena, flow->program->parts.count, decisions, timings);
    MemoryStream *memory = memory_stream_open();
    FILE *out = memory->file;
    FOR_EACH (group, &decisions->groups) {
        print_group(out, group);
        for (int p = group->first; p < group->first + group->count; p++)
            print_part(out, flow, decisions, p, &tallies[p]);
    }
    return (const char *)memory_stream_close(arena, memory).data;
}
