#include "compiler/schedule/search/shortest_path.h"

#include "compiler/schedule/search/candidates.h"
#include "compiler/schedule/search/thresholds.h"

// A way from a part to the end.
typedef struct {
    Outlook outlook;
    PlannedGroup first;
    int rest; // the way that it takes from the node after that group
} Way;

// No way is at least as good as another both with its backlog fetched and without. They go by rising cycles.
typedef struct {
    Way ways[WAYS_KEPT + 1];
    int count;
} PathNode;

typedef struct {
    Candidates *candidates;
    const CostModel *costs;
    MemoryTerms terms;
    PathNode *nodes;
    int *next_crowded; // for each part, the first from there on that is worth striping
} PathSearch;

static int64_t map_limit(const PathSearch *search) {
    return search->terms.limit - search->terms.kept_bytes;
}

static int64_t cycles_to_beat(const PathNode *node) {
    return node->count ? outlook_at_worst(node->ways[node->count - 1].outlook) : INT64_MAX;
}

static bool is_as_good(Outlook a, Outlook b) {
    return a.cycles <= b.cycles && outlook_at_worst(a) <= outlook_at_worst(b);
}

// Of too many ways, the inner one goes that adds least to its neighbours.
static void drop_a_way(PathNode *node) {
    int dropped = 1;
    int64_t least = INT64_MAX;
    for (int i = 1; i < node->count - 1; i++) {
        const Way *way = &node->ways[i];
        int64_t gain = min64(way[1].outlook.cycles - way->outlook.cycles,
                             outlook_at_worst(way[-1].outlook) - outlook_at_worst(way->outlook));
        dropped = gain < least ? i : dropped;
        least = min64(least, gain);
    }
    memmove(&node->ways[dropped], &node->ways[dropped + 1], (size_t)(--node->count - dropped) * sizeof(Way));
}

static void add_way(PathNode *node, const Way *way) {
    for (int i = 0; i < node->count; i++)
        if (is_as_good(node->ways[i].outlook, way->outlook))
            return;
    int kept = 0;
    for (int i = 0; i < node->count; i++)
        if (!is_as_good(way->outlook, node->ways[i].outlook))
            node->ways[kept++] = node->ways[i];
    for (node->count = kept + 1; kept > 0 && node->ways[kept - 1].outlook.cycles > way->outlook.cycles; kept--)
        node->ways[kept] = node->ways[kept - 1];
    node->ways[kept] = *way;
    if (node->count > WAYS_KEPT)
        drop_a_way(node);
}

// Returns whether the group would have gained from more room.
static bool add_ways(PathSearch *search, PlannedGroup planned, const MemberEstimate *members, int64_t room,
                     int64_t extra_cycles) {
    const Group *group = &planned.group;
    const PathNode *after = &search->nodes[group->first + group->count];
    GroupOption options[MOST_GROUP_OPTIONS];
    int count = group_options(search->costs, planned, members, room, options);
    for (const GroupOption *option = options; option < options + count; option++)
        for (int rest = 0; rest < after->count; rest++) {
            Way way = {outlook_before(&option->demand, after->ways[rest].outlook), option->planned, rest};
            way.outlook.cycles += extra_cycles;
            add_way(&search->nodes[group->first], &way);
        }
    int64_t wanted = 0;
    for (int i = 0; i < group->count; i++)
        wanted += members[i].room;
    int64_t ahead = search->terms.makes_headroom ? after->ways->outlook.backlog : 0;
    return port_cycles(search->costs, wanted) + ahead > port_cycles(search->costs, min64(room, AMPLE_ROOM));
}

// A dedicated SRAM is no hard limit for feature maps: those that do not fit go to the arena, there and back again.
static int64_t spill_cycles(const PathSearch *search, int index, int64_t excess) {
    const Occupancy *occupancy = &search->candidates->occupancy;
    const Part *part = &occupancy->flow->program->parts.items[index];
    int64_t operand = part->is_opaque ? 0
                                      : max64(occupied_bytes(occupancy, part->input.buffer),
                                              occupied_bytes(occupancy, part->output.buffer));
    return fetch_cycles(search->costs, 2 * max64(excess, operand));
}

static void add_whole_part(PathSearch *search, int p) {
    PlannedGroup planned = {.group = {.first = p, .count = 1}, .bytes = search->candidates->whole_bytes[p]};
    int64_t limit = search->terms.limit, excess = planned.bytes - map_limit(search);
    if (excess <= 0)
        add_ways(search, planned, &search->candidates->whole[p], limit - planned.bytes, 0);
    else if (search->terms.may_spill) // it is taken to leave half of the fast region to its constants
        add_ways(search, planned, &search->candidates->whole[p], limit / 2, spill_cycles(search, p, excess));
}

static int64_t least_work(const Striping *striping) {
    int64_t work = 0;
    for (int i = 0; i < striping->group.count; i++)
        work += striping->members[i].estimate.staged;
    return work;
}

// From the tallest stripes that fit, down for as long as the room that thinner ones leave may repay them.
static void add_cascade(PathSearch *search, CascadeRun *run) {
    Candidates *all = search->candidates;
    const PathNode *node = &search->nodes[run->group.first], *after = node + run->group.count;
    int64_t work = all->work_before[after - search->nodes] - all->work_before[run->group.first];
    if (!after->count ||
        after->ways->outlook.cycles + work + run->group.count * search->costs->link_cycles >= cycles_to_beat(node))
        return;
    int64_t limit = search->terms.limit, bytes_before[2] = {map_limit(search) + 1, map_limit(search) + 1};
    bool wants_room[2] = {true, run->group.count > 1 && run->group.axis != AXIS_C};
    for (int height = tallest_within(all, run, map_limit(search));
         height < run->heights && (wants_room[0] || wants_room[1]); height++)
        for (int caps_all = 0; caps_all < 2; caps_all++) {
            Striping *striping = wants_room[caps_all] ? striping_of(all, run, height, caps_all) : NULL;
            if (!striping || striping->bytes >= min64(bytes_before[0], bytes_before[caps_all]))
                continue;
            bytes_before[caps_all] = striping->bytes;
            const MemberEstimate *members = striping_members(all, striping);
            wants_room[caps_all] = after->ways->outlook.cycles + least_work(striping) < cycles_to_beat(node) &&
                                   add_ways(search, (PlannedGroup){striping->group, striping->bytes, 0, 0, false},
                                            members, limit - striping->bytes, 0);
            wants_room[1] &= wants_room[0];
        }
}

// A cascade starts and ends within a few parts of those that are crowded, to find small buffers for its ends.
static void add_cascades(PathSearch *search, int first, int part_count) {
    int end = first;
    while (end < min64(part_count, first + MAX_CASCADE_PARTS) && search->next_crowded[end] - end <= CASCADE_REACH)
        end = search->next_crowded[end] + 1;
    if (end == first)
        return;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int longest = end + CASCADE_REACH - first;
        FOR_EACH (run, &cascades_from(search->candidates, first, axis, longest)->runs)
            if (run->group.count <= longest && first + run->group.count > search->next_crowded[first])
                add_cascade(search, run);
    }
}

// A part is crowded if its maps leave too little room for its own constants, or for the backlog that there would be if
// maps took no room at all.
static void find_crowded_parts(PathSearch *search, int count) {
    const Candidates *all = search->candidates;
    int64_t limit = search->terms.limit, negligible = all->work_before[count] / HEADROOM_WORTH_DIVISOR;
    Outlook ideal = {0};
    search->next_crowded[count] = INT32_MAX;
    for (int p = count - 1; p >= 0; p--) {
        int64_t bytes = all->whole_bytes[p], room = port_cycles(search->costs, min64(limit - bytes, AMPLE_ROOM));
        GroupOption options[MOST_GROUP_OPTIONS];
        int last = group_options(search->costs, (PlannedGroup){.group = {.first = p, .count = 1}}, &all->whole[p],
                                 limit, options) -
                   1;
        ideal = outlook_before(&options[last].demand, ideal);
        bool is_crowded = bytes + max64(all->whole[p].room, search->terms.kept_bytes) > limit ||
                          (search->terms.makes_headroom && ideal.backlog - room > negligible);
        search->next_crowded[p] = is_crowded ? p : search->next_crowded[p + 1];
    }
}

bool shortest_path(Planner *planner, MemoryTerms terms, Plan *plan) {
    Arena scratch = {0};
    int count = planner->flow->program->parts.count;
    PathSearch search = {planner->candidates, planner->costs, terms, NEW_ARRAY(&scratch, PathNode, count + 1),
                         NEW_ARRAY(&scratch, int, count + 1)};
    find_crowded_parts(&search, count);
    search.nodes[count].count = 1;
    // No group is longer than a cascade, so a gap of that length ends the search.
    for (int p = count - 1, reached = count; p >= 0 && reached - p <= MAX_CASCADE_PARTS; p--) {
        if (search.nodes[p + 1].count)
            add_whole_part(&search, p);
        add_cascades(&search, p, count);
        reached = search.nodes[p].count ? p : reached;
    }
    bool found = search.nodes->count > 0;
    *plan = (Plan){.cycles = cycles_to_beat(search.nodes)};
    for (int p = 0, taken = search.nodes->count - 1; found && p < count;) {
        const Way *way = &search.nodes[p].ways[taken];
        PUSH(planner->arena, &plan->groups, way->first);
        plan->peak = max64(plan->peak, way->first.bytes);
        plan->least_limit = max64(plan->least_limit, way->first.bytes + way->first.constant_bytes);
        p += way->first.group.count;
        taken = way->rest;
    }
    arena_free(&scratch);
    return found;
}
