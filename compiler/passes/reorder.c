// reorder: tries a few orders that respect every dependency, and keeps the best. CPU operators that may share
// state which no tensor shows keep their own order.
#include "compiler/passes/optimisations.h"

#include "common/base/integers.h"
#include "compiler/ir/flow.h"

typedef struct {
    const Program *program;
    Flow flow;
    IntList *reads, *writes; // buffers, for each part
    IntList *needs, *feeds;  // parts, for each part
} Dependencies;

static void depend(Arena *arena, Dependencies *graph, int later, int earlier) {
    if (earlier == NO_PART || earlier == later)
        return;
    PUSH(arena, &graph->needs[later], earlier);
    PUSH(arena, &graph->feeds[earlier], later);
}

// The writers of a buffer keep their order, so a reader need only follow the last one before it.
static Dependencies find_dependencies(Arena *arena, const Program *program) {
    int count = program->parts.count;
    Dependencies graph = {program,
                          flow_analyse(arena, program),
                          NEW_ARRAY(arena, IntList, count),
                          NEW_ARRAY(arena, IntList, count),
                          NEW_ARRAY(arena, IntList, count),
                          NEW_ARRAY(arena, IntList, count)};
    int *last_writers = NEW_ARRAY(arena, int, program->buffers.count);
    for (int buffer = 0; buffer < program->buffers.count; buffer++)
        last_writers[buffer] = NO_PART;
    IntList *readers_since = NEW_ARRAY(arena, IntList, program->buffers.count);
    for (int p = 0, last_stateful = NO_PART; p < count; p++) {
        part_buffers(arena, program, &program->parts.items[p], &graph.reads[p], &graph.writes[p]);
        if (runs_on_cpu(&program->parts.items[p])) {
            if (cpu_operator_of(program, &program->parts.items[p])->has_hidden_state) {
                depend(arena, &graph, p, last_stateful);
                last_stateful = p;
            }
            FOR_EACH (buffer, &graph.reads[p]) // a CPU operator updates a variable that it takes as an input
                if (graph.flow.buffers[*buffer].variable)
                    PUSH(arena, &graph.writes[p], *buffer);
        }
        FOR_EACH (buffer, &graph.reads[p]) {
            depend(arena, &graph, p, last_writers[*buffer]);
            PUSH(arena, &readers_since[*buffer], p);
        }
        FOR_EACH (buffer, &graph.writes[p]) {
            depend(arena, &graph, p, last_writers[*buffer]);
            FOR_EACH (reader, &readers_since[*buffer])
                depend(arena, &graph, p, *reader);
            readers_since[*buffer].count = 0;
            last_writers[*buffer] = p;
        }
    }
    return graph;
}

// Each part comes as late as the parts that need it allow: depth first from the outputs.
static int *demand_order(Arena *arena, const Dependencies *graph, bool last_input_first) {
    int count = graph->program->parts.count, done = 0;
    int *order = NEW_ARRAY(arena, int, count), *visited = NEW_ARRAY(arena, int, count);
    IntList stack = {0};
    for (int i = 0; i < count; i++) {
        int root = last_input_first ? count - 1 - i : i;
        if (!graph->feeds[root].count)
            PUSH(arena, &stack, root);
        while (stack.count) {
            int part = stack.items[stack.count - 1];
            const IntList *needs = &graph->needs[part];
            int next = visited[part]++;
            if (next == needs->count) {
                order[done++] = part;
                stack.count--;
                continue;
            }
            int need = needs->items[last_input_first ? needs->count - 1 - next : next];
            if (!visited[need])
                PUSH(arena, &stack, need);
        }
    }
    return order;
}

typedef struct {
    const Dependencies *graph;
    int *waiting;  // for each part, its needs that have not run; -1 once it has run itself
    int *unread;   // for each buffer, the reads that are still to come
    bool *written; // for each buffer
    IntList ready, order;
} Hoisting;

static bool frees_memory(const Hoisting *state, int part) {
    const Dependencies *graph = state->graph;
    const Buffer *buffers = graph->program->buffers.items;
    int64_t growth = 0;
    FOR_EACH (buffer, &graph->writes[part])
        growth += state->written[*buffer] || graph->flow.buffers[*buffer].first < 0 ? 0 : buffers[*buffer].bytes;
    FOR_EACH (buffer, &graph->reads[part])
        if (state->unread[*buffer] == 1 && !buffers[*buffer].constant &&
            graph->flow.buffers[*buffer].last < graph->program->parts.count)
            growth -= buffers[*buffer].bytes;
    return growth <= 0;
}

static void run_part(Arena *arena, Hoisting *state, int part) {
    state->waiting[part] = -1;
    PUSH(arena, &state->order, part);
    FOR_EACH (buffer, &state->graph->reads[part])
        state->unread[*buffer]--;
    FOR_EACH (buffer, &state->graph->writes[part])
        state->written[*buffer] = true;
    FOR_EACH (later, &state->graph->feeds[part])
        if (--state->waiting[*later] == 0)
            PUSH(arena, &state->ready, *later);
}

// Keeps the order, except that a part which takes no more memory than it frees runs as soon as it can.
static const int *hoist_releases(Arena *arena, const Dependencies *graph, const int *order) {
    enum { MOST_WATCHED = 16 }; // of the parts that became ready last
    int count = graph->program->parts.count, buffers = graph->program->buffers.count;
    Hoisting state = {graph, NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, int, buffers),
                      .written = NEW_ARRAY(arena, bool, buffers)};
    for (int p = 0; p < count; p++) {
        state.waiting[p] = graph->needs[p].count;
        FOR_EACH (buffer, &graph->reads[p])
            state.unread[*buffer]++;
    }
    for (int next = 0; state.order.count < count;) {
        while (state.waiting[order[next]] < 0)
            next++;
        int part = order[next];
        for (int i = (int)max64(state.ready.count - MOST_WATCHED, 0); i < state.ready.count; i++)
            if (state.waiting[state.ready.items[i]] == 0 && frees_memory(&state, state.ready.items[i]))
                part = state.ready.items[i];
        run_part(arena, &state, part);
    }
    return count ? state.order.items : order;
}

// Keeps the order, except that each side goes on for as long as it has a part that is ready.
static int *group_by_processor(Arena *arena, const Dependencies *graph, const int *order, bool cpu_first) {
    int count = graph->program->parts.count;
    int *turns = NEW_ARRAY(arena, int, count), *starts = NEW_ARRAY(arena, int, count + 3);
    for (int i = 0; i < count; i++) {
        int part = order[i];
        FOR_EACH (need, &graph->needs[part])
            turns[part] = (int)max64(turns[part], turns[*need]);
        turns[part] += (turns[part] % 2 == 0) != (runs_on_cpu(&graph->program->parts.items[part]) == cpu_first);
        starts[turns[part] + 1]++;
    }
    for (int turn = 0; turn <= count; turn++)
        starts[turn + 1] += starts[turn];
    int *grouped = NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++)
        grouped[starts[turns[order[i]]]++] = order[i];
    return grouped;
}

// The peak counts most, then the mean, as cascades can lower a peak only where little else lives. Each switch to the
// NPU has its cost too, except where memory is all that counts.
static double burden(Arena *arena, const Dependencies *graph, const int *order, bool only_memory) {
    const Program *program = graph->program;
    int count = program->parts.count, handovers = 0;
    int *positions = NEW_ARRAY(arena, int, count);
    int64_t *changes = NEW_ARRAY(arena, int64_t, count + 1), live = 0, peak = 0;
    for (int i = 0; i < count; i++)
        positions[order[i]] = i;
    for (int b = 0; b < program->buffers.count; b++) {
        const BufferFlow *use = &graph->flow.buffers[b];
        int64_t first = use->first < 0 ? 0 : count, last = use->last == count ? count - 1 : -1;
        for (int side = 0; side < 2; side++)
            FOR_EACH (part, side ? &use->readers : &use->writers) {
                first = min64(first, positions[*part]);
                last = max64(last, positions[*part]);
            }
        if (is_computed(&graph->flow, b) && first <= last) {
            changes[first] += program->buffers.items[b].bytes;
            changes[last + 1] -= program->buffers.items[b].bytes;
        }
    }
    double mean = 0;
    for (int i = 0; i < count; i++) {
        live += changes[i];
        peak = max64(peak, live);
        mean += (double)live / count;
        handovers +=
            !runs_on_cpu(&program->parts.items[order[i]]) && (!i || runs_on_cpu(&program->parts.items[order[i - 1]]));
    }
    double weight = ((double)peak + mean / 4) * (1 + handovers / 8.0);
    return only_memory ? (double)peak + weight / (weight + (double)peak + 1) : weight;
}

bool reorder_parts(Builder *builder) {
    enum { PLAIN_ORDERS = 3, HOISTING_MARGIN = 8 };
    Program *program = builder->program;
    Arena *scratch = builder->scratch;
    int count = program->parts.count;
    Dependencies graph = find_dependencies(scratch, program);
    int *given = NEW_ARRAY(scratch, int, count);
    for (int i = 0; i < count; i++)
        given[i] = i;
    const int *first = demand_order(scratch, &graph, false), *last = demand_order(scratch, &graph, true);
    const int *bases[] = {given,
                          first,
                          last,
                          hoist_releases(scratch, &graph, given),
                          hoist_releases(scratch, &graph, first),
                          hoist_releases(scratch, &graph, last)};
    const int *best = given;
    bool only_memory = builder->options->optimise == OPTIMISE_SIZE && builder->options->effort == MAX_EFFORT;
    double least = burden(scratch, &graph, given, only_memory);
    for (int i = 0; i < 3 * COUNT_OF(bases); i++) {
        const int *order = i % 3 ? group_by_processor(scratch, &graph, bases[i / 3], i % 3 == 1) : bases[i / 3];
        double weight = burden(scratch, &graph, order, only_memory);
        // Hoisting breaks up the chains that cascades need, so it has to pay clearly.
        if (i / 3 >= PLAIN_ORDERS && !only_memory)
            weight += weight / HOISTING_MARGIN;
        if (weight < least) {
            least = weight;
            best = order;
        }
    }
    const Part *parts = arena_copy(scratch, program->parts.items, sizeof(Part) * (size_t)count);
    bool changed = false;
    for (int i = 0; i < count; i++) {
        program->parts.items[i] = parts[best[i]];
        changed |= best[i] != i;
    }
    return changed;
}
