// reorder: tries a few orders that respect every dependency, and keeps the best. CPU operators keep their own order,
// since they may share state that no tensor shows.
#include "compiler/passes/optimisations.h"

#include "common/base/integers.h"
#include "compiler/flow.h"

typedef struct {
    const Program *program;
    Flow flow;
    IntList *reads, *writes; // buffers, for each part
    IntList *needs, *feeds;  // parts, for each part
} Dependencies;

static void depend(Arena *arena, Dependencies *graph, int later, int earlier) {
    if (earlier < 0 || earlier == later)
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
    int *last_writers = NEW_ARRAY(arena, int, program->buffers.count); // plus one
    IntList *readers_since = NEW_ARRAY(arena, IntList, program->buffers.count);
    for (int p = 0, last_on_cpu = -1; p < count; p++) {
        part_buffers(arena, program, &program->parts.items[p], &graph.reads[p], &graph.writes[p]);
        if (program->parts.items[p].on_cpu) {
            depend(arena, &graph, p, last_on_cpu);
            last_on_cpu = p;
            FOR_EACH (buffer, &graph.reads[p]) // a CPU operator updates a variable that it takes as an input
                if (graph.flow.buffers[*buffer].variable)
                    PUSH(arena, &graph.writes[p], *buffer);
        }
        FOR_EACH (buffer, &graph.reads[p]) {
            depend(arena, &graph, p, last_writers[*buffer] - 1);
            PUSH(arena, &readers_since[*buffer], p);
        }
        FOR_EACH (buffer, &graph.writes[p]) {
            depend(arena, &graph, p, last_writers[*buffer] - 1);
            FOR_EACH (reader, &readers_since[*buffer])
                depend(arena, &graph, p, *reader);
            readers_since[*buffer].count = 0;
            last_writers[*buffer] = p + 1;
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

// Keeps the order, except that each side goes on for as long as it has a part that is ready.
static int *group_by_processor(Arena *arena, const Dependencies *graph, const int *order, bool cpu_first) {
    int count = graph->program->parts.count;
    int *turns = NEW_ARRAY(arena, int, count), *starts = NEW_ARRAY(arena, int, count + 3);
    for (int i = 0; i < count; i++) {
        int part = order[i];
        FOR_EACH (need, &graph->needs[part])
            turns[part] = (int)max64(turns[part], turns[*need]);
        turns[part] += (turns[part] % 2 == 0) != (graph->program->parts.items[part].on_cpu == cpu_first);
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
// NPU has its cost too.
static double burden(Arena *arena, const Dependencies *graph, const int *order) {
    const Program *program = graph->program;
    int count = program->parts.count, switches = 0;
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
        switches += !program->parts.items[order[i]].on_cpu && (!i || program->parts.items[order[i - 1]].on_cpu);
    }
    return ((double)peak + mean / 4) * (1 + switches / 8.0);
}

void reorder_parts(Builder *builder) {
    Program *program = builder->program;
    Arena *scratch = builder->scratch;
    int count = program->parts.count;
    Dependencies graph = find_dependencies(scratch, program);
    int *given = NEW_ARRAY(scratch, int, count);
    for (int i = 0; i < count; i++)
        given[i] = i;
    const int *bases[] = {given, demand_order(scratch, &graph, false), demand_order(scratch, &graph, true)};
    const int *best = given;
    double least = burden(scratch, &graph, given);
    for (int i = 0; i < 3 * COUNT_OF(bases); i++) {
        const int *order = i % 3 ? group_by_processor(scratch, &graph, bases[i / 3], i % 3 == 1) : bases[i / 3];
        double weight = burden(scratch, &graph, order);
        if (weight < least) {
            least = weight;
            best = order;
        }
    }
    const Part *parts = program->parts.items;
    program->parts.items = NEW_ARRAY(builder->arena, Part, program->parts.capacity = count);
    for (int i = 0; i < count; i++)
        program->parts.items[i] = parts[best[i]];
}
