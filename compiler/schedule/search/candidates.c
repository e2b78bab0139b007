#include "compiler/schedule/search/candidates.h"

#include "compiler/schedule/search/thresholds.h"

enum { MOST_HEIGHTS = 32 };

Candidates *candidates_create(const Planner *planner) {
    Arena *arena = planner->arena;
    int count = planner->flow->program->parts.count;
    Candidates *all = NEW(arena, Candidates);
    all->arena = arena;
    all->planner = planner;
    all->occupancy = planner_occupancy(arena, planner, planner->storage);
    all->estimator = estimator_create(arena, planner);
    all->whole_bytes = NEW_ARRAY(arena, int64_t, count);
    all->whole = NEW_ARRAY(arena, MemberEstimate, count);
    all->work_before = NEW_ARRAY(arena, int64_t, count + 1);
    all->lists = arena_alloc(arena, (size_t)count * sizeof *all->lists);
    all->work_left = (int64_t)CASCADE_WORK << planner->options->effort;
    for (int p = 0; p < count; p++) {
        all->whole_bytes[p] = part_bytes(&all->occupancy, p);
        all->whole[p] = estimate_whole_part(all->estimator, p);
        all->work_before[p + 1] = all->work_before[p] + all->whole[p].estimate.staged;
    }
    return all;
}

// Runs are asked for by growing length, so the last cascade can often be extended.
static bool look_at(Candidates *all, Group group) {
    Cascade *cascade = &all->cascade;
    const Group *last = &cascade->group;
    bool extends = last->count && last->first == group.first && last->axis == group.axis && last->count <= group.count;
    all->work_left -= group.count;
    if (extends ? last->count == group.count || cascade_extend(cascade, group.count)
                : cascade_init(cascade, all->planner->flow, all->occupancy.storage, group)) {
        cascade->group = group;
        return true;
    }
    cascade->group.count = 0;
    return false;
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

// The number of stripes grows by about a third each time.
static int stripe_heights(const Candidates *all, int32_t lines, Axis axis, int32_t heights[MOST_HEIGHTS]) {
    int32_t micro = (int32_t)min64(lines_of(all->planner->costs->npu->micro_block, axis), 2);
    int32_t granule = axis == AXIS_C ? BRICK_DEPTH : 1, count = 0;
    for (int64_t pieces = 2, previous = lines; previous > granule && pieces <= MOST_STRIPES;
         pieces += (pieces + 2) / 3) {
        int64_t stripe = divide_up(lines, pieces);
        stripe = round_up(stripe, stripe > 3 ? max64(granule, micro) : granule); // whole micro-blocks
        if (stripe < previous)
            previous = heights[count++] = (int32_t)stripe;
    }
    return count;
}

// Beside large tensors that stay alive, stripes through a few small ones are not worth the time to try them. The
// highest effort goes after every byte.
static bool may_save_enough(const Candidates *all, Group group, int64_t least) {
    int effort = all->planner->options->effort;
    int64_t unstriped = 0;
    for (int p = group.first; p < group.first + group.count; p++)
        unstriped = max64(unstriped, all->whole_bytes[p]);
    return unstriped - least > (effort < MAX_EFFORT ? unstriped / (LEAST_SAVING_DIVISOR << effort) : 0);
}

// Rows are the natural stripes. Columns take less only in a map that is wider than it is high.
static bool worth_trying(const Part *part, Axis axis) {
    return !part->is_opaque && (axis != AXIS_X || part->output.extent.width > part->output.extent.height);
}

const RunList *cascades_from(Candidates *all, int first, Axis axis, int longest) {
    const Program *program = all->planner->flow->program;
    RunList *list = &all->lists[first][axis];
    int most = is_enabled(all->planner->options, SWITCH_CASCADE) ? MAX_CASCADE_PARTS : 1;
    most = (int)min64(min64(all->work_left > 0 ? most : min64(most, SHORT_CASCADE), longest),
                      program->parts.count - first);
    list->is_complete |= !worth_trying(&program->parts.items[first], axis);
    while (!list->is_complete && list->listed < most) {
        Group group = {first, ++list->listed, axis, 0, false, false};
        list->is_complete = !look_at(all, group);
        if (list->is_complete || (group.count > 1 && !joins_the_others(&all->cascade)))
            continue;
        int32_t heights[MOST_HEIGHTS], lines = all->cascade.parts[group.count - 1].lines;
        CascadeRun run = {group, least_bytes(&all->occupancy, &all->cascade), lines,
                          stripe_heights(all, lines, axis, heights), NULL};
        if (run.heights && may_save_enough(all, group, run.least_bytes))
            PUSH(all->arena, &list->runs, run);
    }
    return list;
}

Striping *striping_of(Candidates *all, CascadeRun *run, int height, bool caps_all) {
    if (!run->stripings)
        run->stripings = NEW_ARRAY(all->arena, Striping, 2 * run->heights);
    caps_all &= run->group.count > 1 && run->group.axis != AXIS_C;
    Striping *striping = &run->stripings[2 * height + caps_all];
    if (striping->stripe_counts)
        return striping;
    int32_t heights[MOST_HEIGHTS];
    stripe_heights(all, run->lines, run->group.axis, heights);
    striping->group = run->group;
    striping->group.stripe = heights[height];
    striping->group.caps_all = caps_all;
    look_at(all, striping->group);
    CascadeNeeds needs;
    striping->bytes = cascade_bytes(&all->occupancy, &all->cascade, &needs);
    striping->stripe_counts = arena_copy(all->arena, needs.stripe_counts, run->group.count * sizeof(int32_t));
    all->work_left -= needs.stripes_walked;
    return striping;
}

int tallest_within(Candidates *all, CascadeRun *run, int64_t limit) {
    int too_tall = -1, fits = run->heights - 1;
    if (run->least_bytes > limit || striping_of(all, run, fits, true)->bytes > limit)
        return run->heights;
    while (fits - too_tall > 1) {
        int middle = (too_tall + fits) / 2;
        *(striping_of(all, run, middle, true)->bytes <= limit ? &fits : &too_tall) = middle;
    }
    return fits;
}

const MemberEstimate *striping_members(Candidates *all, Striping *striping) {
    if (!striping->members)
        striping->members = estimate_cascade(all->estimator, striping->group, striping->stripe_counts);
    return striping->members;
}
