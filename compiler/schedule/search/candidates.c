// Lists every part alone, and cascades of each length and stripe height wherever a part alone needs too much memory.
// A candidate's cycles are estimated only when a plan first weighs it, from the best blocks of a few stripe heights.
#include "compiler/schedule/search/candidates.h"

#include "common/base/integers.h"
#include "compiler/schedule/search/thresholds.h"

#include <stdlib.h>

static void add_cascade(Planner *planner, Cascade *cascade, int64_t *bytes_to_beat) {
    Candidates *all = planner->candidates;
    CascadeNeeds needs;
    int64_t bytes = cascade_bytes(&all->occupancy, cascade, &needs);
    for (int p = 0; p < cascade->group.count; p++)
        all->stripes_left -= needs.stripe_counts[p];
    if (bytes >= *bytes_to_beat)
        return;
    *bytes_to_beat = bytes;
    const int32_t *counts = arena_copy(planner->arena, needs.stripe_counts, cascade->group.count * sizeof(int32_t));
    PUSH(planner->arena, &all->lists[cascade->group.first],
         (GroupCandidate){cascade->group, bytes, counts, NULL, 0, 0});
}

// From the tallest stripe down, for as long as a thinner one saves memory and there is need to.
static void add_stripe_heights(Planner *planner, Cascade *cascade, int64_t unstriped_bytes) {
    Group *group = &cascade->group;
    int32_t granule = group->axis == AXIS_C ? BRICK_DEPTH : 1;
    int32_t lines = cascade->parts[group->count - 1].lines;
    // The number of stripes grows by about a third each time.
    for (int64_t pieces = 2, previous = lines; previous > granule && pieces <= MOST_STRIPES;
         pieces += (pieces + 2) / 3) {
        int64_t stripe = divide_up(lines, pieces);
        stripe = round_up(stripe, stripe > 3 ? max64(granule, 2) : granule); // whole micro-blocks
        if (stripe >= previous)
            continue;
        previous = group->stripe = (int32_t)stripe;
        for (int caps_all = 0; caps_all <= (group->count > 1 && group->axis != AXIS_C); caps_all++) {
            group->caps_all = caps_all;
            add_cascade(planner, cascade, &unstriped_bytes);
        }
        if (unstriped_bytes < planner->candidates->floor / 2) // ample room for its weights too
            break;
    }
}

static bool joins_the_others(const Cascade *cascade) {
    uint32_t newest = 1U << (cascade->group.count - 1);
    for (int s = 0; s < cascade->slot_count; s++) {
        uint32_t users = cascade->slots[s].readers | cascade->slots[s].writers;
        if (users & newest && users != newest)
            return true;
    }
    return false;
}

// What the group needs even if its rolling buffers take nothing and its output lies wholly in place of its input.
static int64_t least_bytes(const Occupancy *occupancy, const Cascade *cascade) {
    int64_t bytes = bytes_alive(occupancy, cascade->group.first, cascade->group.count);
    for (int s = 0; s < cascade->slot_count; s++)
        bytes -= cascade->slots[s].rolls ? occupied_bytes(occupancy, cascade->slots[s].buffer) : 0;
    if (cascade->in_place_input >= 0)
        bytes -= min64(occupied_bytes(occupancy, cascade->slots[cascade->in_place_input].buffer),
                       occupied_bytes(occupancy, cascade->slots[cascade->in_place_output].buffer));
    return bytes;
}

// Beside large tensors that stay alive, stripes through a few small ones are not worth the time to try them. The
// highest effort goes after every byte.
static bool may_save_enough(const Planner *planner, const Cascade *cascade, int64_t unstriped_bytes) {
    int effort = planner->options->effort;
    int64_t saving = unstriped_bytes - least_bytes(&planner->candidates->occupancy, cascade);
    return saving > (effort < MAX_EFFORT ? unstriped_bytes / (LEAST_SAVING_DIVISOR << effort) : 0);
}

static void add_cascades_from(Planner *planner, int first, Axis axis) {
    const Candidates *all = planner->candidates;
    int longest = is_enabled(planner->options, SWITCH_CASCADE) ? MAX_CASCADE_PARTS : 1;
    longest = (int)min64(longest, planner->flow->program->parts.count - first);
    int64_t unstriped_bytes = 0,
            stop_at = all->stripes_left - max64(all->stripes_left / STRIPES_PER_PART_DIVISOR, LEAST_STRIPES_PER_PART);
    Cascade cascade;
    for (int count = 1, parts_that_fit = 0; count <= longest && all->stripes_left > stop_at; count++) {
        int64_t alone = all->lists[first + count - 1].items[0].bytes;
        unstriped_bytes = max64(unstriped_bytes, alone);
        parts_that_fit = alone > all->floor ? 0 : parts_that_fit + 1;
        if (parts_that_fit > CASCADE_REACH)
            break;
        if (!cascade_init(&cascade, planner->flow, planner->storage, (Group){first, count, axis, 0, false, false}))
            break;
        bool worth_ending = count == 1 || joins_the_others(&cascade);
        if (worth_ending && unstriped_bytes > all->floor && may_save_enough(planner, &cascade, unstriped_bytes))
            add_stripe_heights(planner, &cascade, unstriped_bytes);
    }
}

// Rows are the natural stripes. Columns take less only in a map that is wider than it is high.
static bool worth_trying(const Part *part, Axis axis) {
    return !part->on_cpu && (axis != AXIS_X || part->output.extent.width > part->output.extent.height);
}

void list_candidates(Planner *planner, int64_t floor) {
    if (planner->candidates && planner->candidates->floor <= floor)
        return;
    const Program *program = planner->flow->program;
    Candidates *all = planner->candidates = NEW(planner->arena, Candidates);
    all->occupancy = planner_occupancy(planner->arena, planner, planner->storage);
    all->floor = floor;
    all->stripes_left = (int64_t)STRIPES_TO_WALK << planner->options->effort;
    all->lists = NEW_ARRAY(planner->arena, CandidateList, program->parts.count);
    for (int p = 0; p < program->parts.count; p++)
        PUSH(planner->arena, &all->lists[p],
             (GroupCandidate){.group = {.first = p, .count = 1}, .bytes = part_bytes(&all->occupancy, p)});
    for (int p = 0; p < program->parts.count; p++)
        for (Axis axis = 0; axis < AXIS_COUNT; axis++)
            if (worth_trying(&program->parts.items[p], axis))
                add_cascades_from(planner, p, axis);
}

typedef enum { CYCLES_DIRECT, CYCLES_STAGED, CONSTANT_BYTES } Figure;

static int64_t measure_stripe(const Planner *planner, const Part *part, Axis axis, int32_t lines, Figure figure) {
    if (figure == CONSTANT_BYTES)
        return part_constant_bytes(planner, part);
    Box box = whole_output(part);
    *extent_along(&box.extent, axis) = lines;
    Operation operation = planner_operation(planner, part, box);
    return choose_block(planner->costs, part, &operation, (BlockRequest){.staged = figure == CYCLES_STAGED}).cycles;
}

static int64_t stripe_figure(const Planner *planner, int part, Axis axis, int32_t lines, Figure figure) {
    Candidates *all = planner->candidates;
    int32_t key[] = {part, axis, lines, figure};
    int *index = map_slot(planner->arena, &all->stripe_index, (Bytes){(const uint8_t *)key, sizeof key});
    if (*index < 0) {
        *index = all->stripe_cycles.count;
        PUSH(planner->arena, &all->stripe_cycles,
             measure_stripe(planner, &planner->flow->program->parts.items[part], axis, lines, figure));
    }
    return all->stripe_cycles.items[*index];
}

// Only stripes of a power of two are measured, and the rest lie on the line between them.
static int64_t striped_cycles(const Planner *planner, int part, Axis axis, int32_t stripes, Figure figure) {
    int32_t lines = lines_of(planner->flow->program->parts.items[part].output.extent, axis);
    if (stripes <= 1)
        return stripes * stripe_figure(planner, part, axis, lines, figure);
    int32_t low = axis == AXIS_C ? BRICK_DEPTH : 1;
    while ((int64_t)2 * low * stripes <= lines)
        low *= 2;
    int32_t high = (int32_t)min64(2 * low, lines);
    int64_t thin = stripe_figure(planner, part, axis, low, figure);
    int64_t extra_lines = lines - (int64_t)low * stripes;
    if (extra_lines <= 0)
        return thin * stripes;
    return thin * stripes + (stripe_figure(planner, part, axis, high, figure) - thin) * extra_lines / (high - low);
}

// Stripes across the map each need all the weights. Slices of its depth need only their own, and the next slice's.
static int64_t room_to_stage(const GroupCandidate *candidate, const Part *part, int64_t bytes) {
    const Group *group = &candidate->group;
    bool sliced = part->filter && (!group->stripe || group->axis == AXIS_C);
    int64_t channels = 2 * (int64_t)(group->stripe ? group->stripe : BRICK_DEPTH), depth = part->output.extent.depth;
    return sliced && channels < depth ? bytes * channels / depth : bytes;
}

static double saving_per_byte(const Staging *staging) {
    return (double)staging->saving / (double)(staging->room + 1);
}

static int by_saving_per_byte(const void *a, const void *b) {
    const Staging *x = a, *y = b;
    double lead = saving_per_byte(x) - saving_per_byte(y);
    return lead != 0 ? (lead < 0) - (lead > 0) : x->index - y->index;
}

static void estimate_candidate(const Planner *planner, GroupCandidate *candidate) {
    const Group *group = &candidate->group;
    candidate->stagings = NEW_ARRAY(planner->arena, Staging, group->count);
    for (int i = 0; i < group->count; i++) {
        int p = group->first + i;
        const Part *part = &planner->flow->program->parts.items[p];
        Staging staging = {.index = i};
        if (!part->on_cpu) {
            int32_t stripes = candidate->stripe_counts ? candidate->stripe_counts[i] : 1;
            int64_t direct = striped_cycles(planner, p, group->axis, stripes, CYCLES_DIRECT);
            int64_t bytes = planner->costs->can_stage ? stripe_figure(planner, p, AXIS_Y, 0, CONSTANT_BYTES) : 0;
            candidate->direct_cycles += direct;
            if (bytes) {
                staging.saving = direct - striped_cycles(planner, p, group->axis, stripes, CYCLES_STAGED);
                staging.room = room_to_stage(candidate, part, bytes);
                candidate->fetch_cycles += fetch_cycles(planner->costs, bytes);
            }
        }
        candidate->stagings[i] = staging;
    }
    qsort(candidate->stagings, group->count, sizeof(Staging), by_saving_per_byte);
}

int64_t cost_candidate(const Planner *planner, GroupCandidate *candidate, int64_t limit, PlannedGroup *planned) {
    if (!candidate->stagings)
        estimate_candidate(planner, candidate);
    *planned = (PlannedGroup){candidate->group, candidate->bytes, 0, 0};
    int64_t cycles = candidate->direct_cycles;
    for (int i = 0; i < candidate->group.count; i++) {
        const Staging *staging = &candidate->stagings[i];
        if (staging->saving > 0 &&
            planned->bytes + planned->constant_bytes + staging->room <= limit + planner->staging.reserved_bytes) {
            planned->constant_bytes += staging->room;
            planned->staged |= 1U << staging->index;
            cycles -= planner->staging.saves_nothing ? 0 : staging->saving;
        }
    }
    return max64(cycles, candidate->fetch_cycles) + min64(cycles, candidate->fetch_cycles) / UNHIDDEN_DIVISOR;
}
