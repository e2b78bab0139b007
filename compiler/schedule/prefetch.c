// Takes the steps' constants in the order of use, and starts each load as soon as both the port and some memory are
// free, however many steps ahead that is. Time is kept as a cursor into the port's idle cycles during earlier steps.
#include "compiler/schedule/loads.h"
#include "compiler/schedule/skyline.h"

#include "common/base/integers.h"

#include <limits.h>

enum { COMMAND_BYTES = 80 }; // of a typical step, fetched through the same port

enum { MOST_WAITING = 256 }; // loads that have arrived early; it keeps the search for a place short

// A buffer of the fast region, in steps.
typedef struct {
    int64_t start, end;
    int first, last;
} Occupant;

typedef struct {
    int step;
    int64_t used; // of that step's idle cycles
} PortTime;

typedef struct {
    Arena *arena, *scratch;
    const CostModel *costs;
    const Steps *steps;
    PrefetchPolicy policy;
    Loads *loads;

    LIST(Occupant) occupants; // by first step
    int next_occupant;
    Skyline skyline, trial;

    int *next_uses;    // for each step, the next in its stream with the same chunk, or 0
    int64_t *idle;     // for each step so far, the cycles in which the port has nothing else to do
    bool *loads_table; // for each step, whether a table's load is issued behind it
    PortTime cursor;
    int stream_start;
} Prefetcher;

static void find_occupants(Prefetcher *prefetcher, const Planner *planner, const Plan *plan) {
    const Flow *flow = planner->flow;
    const Program *program = flow->program;
    int step_count = prefetcher->steps->steps.count;
    int *indices = NEW_ARRAY(prefetcher->scratch, int, program->buffers.count); // plus one
    IntList buffers = {0};
    for (int b = 0; b < program->buffers.count; b++)
        if (is_computed(flow, b) && flow->buffers[b].first < 0)
            PUSH(prefetcher->scratch, &buffers, b);
    for (int s = -1; s < step_count; s++, buffers.count = 0) {
        if (s >= 0)
            part_buffers(prefetcher->scratch, program, &program->parts.items[prefetcher->steps->steps.items[s].part],
                         &buffers, &buffers);
        FOR_EACH (b, &buffers) {
            const Storage *storage = &plan->storage[*b];
            if (storage->region != planner->costs->fast_region)
                continue;
            if (!indices[*b]) {
                Occupant occupant = {storage->offset, storage->offset + storage_bytes(flow, *b, storage), s, s};
                PUSH(prefetcher->scratch, &prefetcher->occupants, occupant);
                indices[*b] = prefetcher->occupants.count;
            }
            prefetcher->occupants.items[indices[*b] - 1].last =
                flow->buffers[*b].last == program->parts.count ? step_count : s;
        }
    }
}

static void link_uses(Prefetcher *prefetcher) {
    const Steps *steps = prefetcher->steps;
    int *later = NEW_ARRAY(prefetcher->scratch, int, steps->constants.chunks.count);
    for (int s = steps->steps.count - 1, stream_end = s + 1; s >= 0; s--) {
        int chunk = stageable_chunk(&steps->steps.items[s]);
        stream_end = steps->steps.items[s].on_cpu ? s : stream_end;
        if (chunk != NO_CHUNK) {
            prefetcher->next_uses[s] = later[chunk] < stream_end ? later[chunk] : 0;
            later[chunk] = s;
        }
    }
}

static int64_t transfer_cycles(const Prefetcher *prefetcher, int64_t bytes) {
    return (int64_t)(prefetcher->policy.pace * (double)load_cycles(prefetcher->costs, bytes));
}

static bool is_nudged(const Prefetcher *prefetcher, int step, Nudge nudge) {
    return prefetcher->policy.nudges && prefetcher->policy.nudges[step] & nudge;
}

// A place that is free from `first` or sooner until `last`.
static bool find_place(Prefetcher *prefetcher, int64_t bytes, int first, int last, Ledge *place) {
    const Skyline *skyline = &prefetcher->skyline;
    for (int i = prefetcher->next_occupant; i < prefetcher->occupants.count; i++) {
        const Occupant *occupant = &prefetcher->occupants.items[i];
        if (occupant->first > last)
            break;
        if (skyline != &prefetcher->trial) {
            prefetcher->trial.count = 0;
            FOR_EACH (ledge, skyline)
                PUSH(prefetcher->scratch, &prefetcher->trial, *ledge);
            skyline = &prefetcher->trial;
        }
        skyline_raise(prefetcher->scratch, &prefetcher->trial, occupant->start, occupant->end, INT_MAX);
        skyline_level(&prefetcher->trial, -1);
    }
    int64_t limit = prefetcher->policy.limit / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT;
    return skyline_find(skyline, bytes, limit, first, is_nudged(prefetcher, first, NUDGE_FROM_TOP), place);
}

// Moves the cursor past a transfer, and returns how many of its cycles are left when `user` could start. If `load` is
// given, it is issued, in pieces that let the loads of tables through.
static int64_t pass_transfer(Prefetcher *prefetcher, PortTime *cursor, int64_t cycles, int user, Load *load) {
    int64_t left = cycles, whole = load ? load->bytes : 0;
    while (cursor->step < user) {
        int64_t idle = cursor->step < 0 ? 0 : prefetcher->idle[cursor->step] - cursor->used;
        if (idle > left) {
            cursor->used += left;
            left = 0;
            break;
        }
        left -= idle;
        *cursor = (PortTime){cursor->step + 1, 0};
        if (!load || cursor->step == user || !prefetcher->loads_table[cursor->step])
            continue;
        int64_t piece = whole * (cycles - left) / cycles / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT - load->skip;
        if (piece > 0 && piece < load->bytes) {
            Load head = *load;
            head.bytes = piece;
            PUSH(prefetcher->arena, &prefetcher->loads->constants, head);
            *load =
                (Load){0, user, head.chunk, head.skip + piece, load->bytes - piece, head.region, head.address + piece};
        }
        load->after = cursor->step;
    }
    if (load)
        PUSH(prefetcher->arena, &prefetcher->loads->constants, *load);
    return left;
}

// Loads are issued in order, within their user's stream and before it.
static int issue_step(const Prefetcher *prefetcher, int start, int free_from, int user) {
    const LoadList *issued = &prefetcher->loads->constants;
    int64_t earliest = max64(prefetcher->stream_start - 1, issued->count ? issued->items[issued->count - 1].after : -1);
    start +=
        is_nudged(prefetcher, user, NUDGE_LATER) - (is_nudged(prefetcher, user, NUDGE_SOONER) && start > free_from);
    return (int)clamp64(start, earliest, user - 1);
}

// Stages the chunk for the steps from `first` to `last` that use it, if there is room and it pays.
static bool try_staging(Prefetcher *prefetcher, int first, int last) {
    const PlannedStep *steps = prefetcher->steps->steps.items;
    int chunk = stageable_chunk(&steps[first]);
    int64_t bytes = prefetcher->steps->constants.chunks.items[chunk].bytes, saving = 0;
    Ledge place;
    if (!find_place(prefetcher, bytes, first, last, &place))
        return false;
    for (int s = first; s <= last; s = prefetcher->next_uses[s] ? prefetcher->next_uses[s] : last + 1)
        saving += steps[s].direct.cycles - steps[s].staged.cycles;
    PortTime start = place.free_from > prefetcher->cursor.step ? (PortTime){place.free_from, 0} : prefetcher->cursor;
    int64_t cycles = transfer_cycles(prefetcher, bytes);
    int64_t stall = pass_transfer(prefetcher, &(PortTime){start.step, start.used}, cycles, first, NULL);
    // A transfer's own commands are about half a step's, and starting early must repay that overhead a few times.
    int64_t commands = (int64_t)(prefetcher->costs->cycles_per_byte * COMMAND_BYTES / 2);
    bool hides_enough = cycles - stall > 4 * (prefetcher->costs->dma_cycles + commands);
    bool pays = saving > stall + commands || (prefetcher->policy.eager && hides_enough);
    if (pays == is_nudged(prefetcher, first, NUDGE_OVERRULE))
        return false;

    Load load = {issue_step(prefetcher, start.step, place.free_from, first),
                 first,
                 chunk,
                 0,
                 bytes,
                 prefetcher->costs->fast_region,
                 place.start};
    prefetcher->cursor = start;
    pass_transfer(prefetcher, &prefetcher->cursor, cycles, first, &load);
    skyline_raise(prefetcher->scratch, &prefetcher->skyline, place.start, place.start + bytes, last + 1);
    prefetcher->loads->end = max64(prefetcher->loads->end, place.start + bytes);
    for (int s = first; s <= last; s = prefetcher->next_uses[s] ? prefetcher->next_uses[s] : last + 1)
        prefetcher->loads->addresses[s] = place.start;
    return true;
}

static void stage_step(Prefetcher *prefetcher, int s, int *refused_until) {
    for (; prefetcher->next_occupant < prefetcher->occupants.count; prefetcher->next_occupant++) {
        const Occupant *occupant = &prefetcher->occupants.items[prefetcher->next_occupant];
        if (occupant->first > s)
            break;
        skyline_raise(prefetcher->scratch, &prefetcher->skyline, occupant->start, occupant->end, occupant->last + 1);
    }
    const LoadList *issued = &prefetcher->loads->constants;
    if (issued->count > MOST_WAITING && issued->items[issued->count - MOST_WAITING].user > prefetcher->cursor.step)
        prefetcher->cursor = (PortTime){issued->items[issued->count - MOST_WAITING].user, 0};
    skyline_level(&prefetcher->skyline, prefetcher->cursor.step);
    const PlannedStep *step = &prefetcher->steps->steps.items[s];
    int chunk = stageable_chunk(step);
    if (chunk == NO_CHUNK || prefetcher->loads->addresses[s] != NOT_STAGED)
        return;
    // A chunk that is used again stays, if it can. Otherwise it may still be worth loading for each use.
    if (prefetcher->next_uses[s] && step->has_room && s >= refused_until[chunk]) {
        int last = s;
        while (prefetcher->next_uses[last])
            last = prefetcher->next_uses[last];
        if (try_staging(prefetcher, s, last))
            return;
        refused_until[chunk] = s + (last - s) / 4;
    }
    try_staging(prefetcher, s, s);
}

static int64_t idle_cycles(const Prefetcher *prefetcher, int s) {
    const PlannedStep *step = &prefetcher->steps->steps.items[s];
    int chunk = stageable_chunk(step);
    int64_t cycles = step->staged.cycles, bytes = COMMAND_BYTES;
    if (chunk != NO_CHUNK && prefetcher->loads->addresses[s] == NOT_STAGED) {
        const Extent *output = &step->operation.ofm.extent, *block = &step->direct.block;
        cycles = step->direct.cycles;
        bytes += prefetcher->steps->constants.chunks.items[chunk].bytes *
                 (step->stageable == ROLE_WEIGHTS
                      ? divide_up(output->height, block->height) * divide_up(output->width, block->width)
                      : 1);
    }
    // Steps overlap, so each adds less than it takes alone.
    return max64(cycles - prefetcher->costs->start_cycles / 2 - transfer_cycles(prefetcher, bytes) +
                     prefetcher->costs->dma_cycles,
                 0);
}

void prefetch_constants(Arena *arena, const Planner *planner, const Plan *plan, const Steps *steps,
                        PrefetchPolicy policy, Loads *loads) {
    int count = steps->steps.count;
    loads->addresses = NEW_ARRAY(arena, int64_t, count);
    for (int s = 0; s < count; s++)
        loads->addresses[s] = NOT_STAGED;
    if (!planner->costs->can_stage)
        return;
    Arena scratch = {0};
    Prefetcher prefetcher = {arena,
                             &scratch,
                             planner->costs,
                             steps,
                             policy,
                             loads,
                             .next_uses = NEW_ARRAY(&scratch, int, count),
                             .idle = NEW_ARRAY(&scratch, int64_t, count),
                             .loads_table = NEW_ARRAY(&scratch, bool, count),
                             .cursor = {-1, 0}};
    skyline_raise(&scratch, &prefetcher.skyline, 0, 0, -1);
    find_occupants(&prefetcher, planner, plan);
    link_uses(&prefetcher);
    FOR_EACH (table, &loads->tables)
        prefetcher.loads_table[max64(table->after, 0)] = true;
    int *refused_until = NEW_ARRAY(&scratch, int, steps->constants.chunks.count);
    for (int s = 0; s < count; s++) {
        if (steps->steps.items[s].on_cpu) {
            prefetcher.cursor = (PortTime){s, 0};
            prefetcher.stream_start = s + 1;
            continue;
        }
        stage_step(&prefetcher, s, refused_until);
        prefetcher.idle[s] = idle_cycles(&prefetcher, s);
    }
    arena_free(&scratch);
}
