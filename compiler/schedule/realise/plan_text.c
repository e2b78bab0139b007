#include "compiler/schedule/realise/plan_text.h"

#include "common/base/memory_stream.h"
#include "common/image/source_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAMED_BUFFERS = 4 };

typedef struct {
    int count, staged;
    int64_t cycles;
    BlockChoice block; // of the slowest tile
} PartTally;

static PartTally *tally_parts(Arena *arena, int part_count, const Tiling *tiling, const Fetches *fetches) {
    PartTally *tallies = NEW_ARRAY(arena, PartTally, part_count);
    for (int t = 0; t < tiling->tiles.count; t++) {
        const Tile *tile = &tiling->tiles.items[t];
        PartTally *tally = &tallies[tile->part];
        bool staged = fetches->addresses[t] != NOT_STAGED;
        const BlockChoice *block = staged ? &tile->staged : &tile->direct;
        tally->count++;
        tally->staged += staged;
        tally->cycles += block->cycles;
        tally->block = block->cycles > tally->block.cycles ? *block : tally->block;
    }
    return tallies;
}

static void print_group(FILE *out, const PlannedGroup *planned) {
    static const char *const line_names[] = {"rows", "columns", "channels"};
    const Group *group = &planned->group;
    if (group->stripe)
        fprintf(out, "%d parts in stripes of %d %s%s", group->count, group->stripe, line_names[group->axis],
                group->backwards ? ", backwards" : "");
    else
        fputs("1 part, whole", out);
    fprintf(out, ": %" PRId64 " bytes of maps, %" PRId64 " kept for constants\n", planned->bytes,
            planned->constant_bytes);
}

static void print_part(FILE *out, const Flow *flow, const Plan *plan, int index, const PartTally *tally) {
    const Part *part = &flow->program->parts.items[index];
    fprintf(out, "  part %d, %s #%d", index, flow->program->operators.items[part->source].name, part->source);
    if (part->on_cpu) {
        fputs(" on the CPU\n", out);
        return;
    }
    const Storage *storage = &plan->storage[part->output.buffer];
    Extent extent = part->output.extent, block = tally->block.block;
    fprintf(out, ": %dx%dx%d to %s at %" PRId64, extent.height, extent.width, extent.depth,
            storage->layout == LAYOUT_NHWC ? "NHWC" : "bricks", storage->offset);
    if (storage->ring_lines)
        fprintf(out, " rolling by %d", storage->ring_lines);
    fprintf(out, "; %d tiles, %d staged, block %dx%dx%d%s, %" PRId64 " cycles alone\n", tally->count, tally->staged,
            block.height, block.width, block.depth, tally->block.traversal.part_kernel_first ? " kernel first" : "",
            tally->cycles);
}

const char *plan_text(Arena *arena, const Flow *flow, const Plan *plan, const Tiling *tiling, const Fetches *fetches) {
    const PartTally *tallies = tally_parts(arena, flow->program->parts.count, tiling, fetches);
    MemoryStream *memory = memory_stream_open();
    FILE *out = memory->file;
    FOR_EACH (planned, &plan->groups) {
        print_group(out, planned);
        for (int p = planned->group.first; p < planned->group.first + planned->group.count; p++)
            print_part(out, flow, plan, p, &tallies[p]);
    }
    return (const char *)memory_stream_close(arena, memory).data;
}

const char *plan_peak_text(Arena *arena, const Flow *flow, const Plan *plan) {
    const PlannedGroup *peak = plan->groups.items;
    FOR_EACH (planned, &plan->groups)
        peak = planned->bytes > peak->bytes ? planned : peak;
    int first = peak ? peak->group.first : -1, end = peak ? first + peak->group.count : 1;
    bool *named = NEW_ARRAY(arena, bool, flow->program->buffers.count);
    const char *text = "";
    int64_t sum = 0;
    for (int n = 0; n <= NAMED_BUFFERS; n++) {
        int largest = NO_BUFFER;
        int64_t most = 0;
        for (int b = 0; b < flow->program->buffers.count; b++) {
            bool lives = is_computed(flow, b) && flow->buffers[b].first < end && flow->buffers[b].last >= first;
            if (lives && !named[b] && storage_bytes(flow, b, &plan->storage[b]) > most)
                most = storage_bytes(flow, largest = b, &plan->storage[b]);
        }
        if (largest == NO_BUFFER)
            break;
        if (n == NAMED_BUFFERS) {
            text = arena_printf(arena, "%s and smaller ones", text);
            break;
        }
        sum += most;
        named[largest] = true;
        text = arena_printf(arena, "%s%s'%s' (%" PRId64 " bytes%s)", text, n ? ", " : "",
                            short_tensor_name(arena, flow->program->buffers.items[largest].name), most,
                            plan->storage[largest].ring_lines ? ", rolling" : "");
    }
    return peak && sum > peak->bytes ? arena_printf(arena, "%s, some of them in the same space by turns", text) : text;
}
