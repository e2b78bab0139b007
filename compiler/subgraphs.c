#include "compiler/subgraphs.h"

#include "common/base/integers.h"
#include "common/graph/calls.h"
#include "common/image/image.h"
#include "compiler/fit.h"
#include "compiler/replay.h"
#include "compiler/schedule/decisions/schedule_file.h"

#include "compiler/import/tflite/import.h"
#include "compiler/import/tosa/import.h"
#include <inttypes.h>

static bool have_same_size(const Tensor *a, const Tensor *b) {
    return tensor_bytes(a) == tensor_bytes(b);
}

static const char *reason_to_leave_callees(const Model *source, const Graph *caller, const Operator *op) {
    if (op->code == OP_CALL_ONCE)
        return "its subgraph runs only once, to initialise variables";
    if (!call_hands_over_alike(source, caller, op, have_same_size))
        return "the shapes in its subgraph are known only as it runs; export the model with fixed shapes";
    return NULL;
}

// What a subgraph calls is left with it, since it may be handed any shape.
static void leave(const Model *source, int index, const char *reason, const char **reasons) {
    if (reasons[index])
        return;
    reasons[index] = reason;
    FOR_EACH (op, &source->graphs.items[index].operators) {
        Callees callees = operator_callees(op);
        for (int i = 0; i < callees.count; i++)
            leave(source, callees.graphs[i], reason, reasons);
    }
}

const char **reasons_to_leave(Arena *arena, const Model *source, const CompileOptions *options) {
    const char **reasons = NEW_ARRAY(arena, const char *, source->graphs.count);
    const bool *used = graphs_in_use(arena, source);
    for (int g = 0; g < source->graphs.count; g++) {
        const Graph *graph = &source->graphs.items[g];
        if (!used[g])
            reasons[g] = "no signature runs its subgraph";
        else if (g > 0 && options->separate_io_regions && !options->joins_blocks)
            reasons[g] = "only the first subgraph can have --separate-io-regions; drop that option";
        FOR_EACH (op, &graph->operators) {
            Callees callees = used[g] ? operator_callees(op) : (Callees){0};
            const char *reason = callees.count ? reason_to_leave_callees(source, graph, op) : NULL;
            for (int i = 0; reason && i < callees.count; i++)
                leave(source, callees.graphs[i], reason, reasons);
        }
    }
    return reasons;
}

bool can_join_blocks(const Model *source, const CompileOptions *options) {
    return source->graphs.count > 1 && source->graphs.items->is_tosa && limits_of(options->target.npu)->has_branches &&
           is_enabled(options, SWITCH_BRANCH);
}

// Which subgraphs are made as small as they can be, to leave the budget to the others.
typedef enum { SHRINK_NONE, SHRINK_CALLED, SHRINK_ALL } Shrinking;

enum { NO_GRAPH = -1 };

typedef struct {
    bool is_entry;
    int calls; // the operators that call it
    bool lies_apart;
    int host, room; // the caller that it lies in, or NO_GRAPH, and the tensor that makes room for it there
} Role;

typedef struct {
    Arena *arena;
    const CompileOptions *options;
    Compilation *result;
    const char **reasons;
    bool is_shared; // more than one subgraph is compiled
    Shrinking shrinking;
    ModelSchedule *whole;
    Role *roles;
    int64_t apart_bytes; // those that lie apart come first in the arena
} Sharing;

static int64_t aligned(const Sharing *sharing, int64_t bytes) {
    return round_up(bytes, max64(sharing->options->cpu_tensor_alignment, ADDRESS_ALIGNMENT));
}

static int64_t arena_bytes_of(const Sharing *sharing, int index) {
    return sharing->whole->graphs[index].schedule->region_bytes[REGION_ARENA];
}

static bool has_planned_state(const Schedule *schedule) {
    for (int b = 0; b < schedule->flow.program->buffers.count; b++)
        if (schedule->flow.buffers[b].variable && is_computed(&schedule->flow, b))
            return true;
    return false;
}

// What the caller holds while an operator runs, with the operators in their own order.
static int64_t bytes_held(const Sharing *sharing, const Graph *graph, int op) {
    Arena scratch = {0};
    const TensorSpan *spans = graph_tensor_spans(&scratch, graph);
    int64_t bytes = 0;
    for (int t = 0; t < graph->tensors.count; t++)
        if (spans[t].first <= op && op <= spans[t].last)
            bytes += aligned(sharing, tensor_bytes(&graph->tensors.items[t]));
    arena_free(&scratch);
    return bytes;
}

static bool schedule_graph(Sharing *sharing, int index, int64_t held, Error *error);

// Schedules what an operator calls, and gives it one more output, which is the room for those subgraphs. They never run
// at once, and the operator copies each one's outputs away before the next starts.
static bool make_room(Sharing *sharing, int index, Graph *graph, int position, int64_t held, Error *error) {
    Operator *op = &graph->operators.items[position];
    Callees callees = operator_callees(op);
    int64_t bytes = 0;
    for (int i = 0; i < callees.count; i++) {
        int callee = callees.graphs[i];
        Role *role = &sharing->roles[callee];
        if (sharing->reasons[callee] || sharing->whole->graphs[callee].schedule)
            continue;
        const Graph *source = &sharing->whole->source->graphs.items[index];
        if (!schedule_graph(sharing, callee, held + bytes_held(sharing, source, position), error))
            return false;
        if (role->lies_apart)
            continue;
        role->host = index;
        role->room = graph->tensors.count;
        bytes = max64(bytes, max64(arena_bytes_of(sharing, callee), 1));
    }
    if (bytes == 0)
        return true;
    if (bytes > INT32_MAX)
        return FAIL(error, "a subgraph needs more than the 2 GiB that a .tflite can place");
    IntList outputs = {0};
    FOR_EACH (output, &op->outputs)
        PUSH(sharing->arena, &outputs, *output);
    PUSH(sharing->arena, &outputs, graph->tensors.count);
    op->outputs = outputs;
    const char *name = arena_printf(sharing->arena, "subgraphs %d and %d", callees.graphs[0], callees.graphs[1]);
    PUSH(sharing->arena, &graph->tensors, (Tensor){name, TYPE_UINT8, .shape = {1, {(int32_t)bytes}}});
    return true;
}

static CompileOptions options_for(const Sharing *sharing, int index, int64_t held) {
    CompileOptions options = *sharing->options;
    int64_t *budget = &options.target.arena_cache_size;
    if (!options.target.dedicated_cache)
        *budget = max64(*budget - held - sharing->apart_bytes, 0);
    if (sharing->shrinking >= (sharing->roles[index].calls ? SHRINK_CALLED : SHRINK_ALL)) {
        options.optimise = OPTIMISE_SIZE;
        *budget = 0;
    }
    if (index != sharing->whole->source->entry)
        options.after_pass = NULL;
    options.separate_io_regions &= index == 0;
    options.subgraph = index;
    if (options.schedule_file.data) // only the whole arena is held to the budget then
        *budget = sharing->options->target.arena_cache_size;
    return options;
}

static bool fit(Arena *arena, const Graph *graph, const CompileOptions *options, Schedule *schedule,
                Compilation *result, Error *error) {
    Variant variant;
    result->least_bytes = 0;
    SourceNetwork source = graph->is_tosa ? tosa_source(graph) : tflite_source(graph);
    bool fitted = options->schedule_file.data ? replay_schedule(source, options, &variant, schedule, error)
                                              : fit_network(source, options, &variant, schedule, result, error);
    if (fitted)
        variant_hand_over(&variant, arena);
    variant_free(&variant);
    return fitted;
}

// A subgraph's share of the budget is only an estimate, so one that misses it takes the least that it can.
static bool fit_or_overrun(Sharing *sharing, const Graph *graph, CompileOptions options, Schedule *schedule,
                           Error *error) {
    // What is said of one subgraph's budget is not true of a shared arena.
    Compilation unreported = {0}, *result = sharing->is_shared ? &unreported : sharing->result;
    if (fit(sharing->arena, graph, &options, schedule, result, error))
        return true;
    if (!sharing->is_shared || !result->least_bytes)
        return false;
    options.target.arena_cache_size = result->least_bytes;
    return fit(sharing->arena, graph, &options, schedule, result, error);
}

static bool schedule_graph(Sharing *sharing, int index, int64_t held, Error *error) {
    Arena *arena = sharing->arena;
    ModelSchedule *whole = sharing->whole;
    Graph graph = graph_copy(arena, &whole->source->graphs.items[index]);
    for (int i = 0; i < graph.operators.count; i++)
        if (!make_room(sharing, index, &graph, i, held, error))
            return false;
    Schedule *schedule = NEW(arena, Schedule);
    if (!fit_or_overrun(sharing, &graph, options_for(sharing, index, held), schedule, error))
        return index > 0 && FAIL_IN(error, "subgraph %d", index);
    whole->graphs[index].schedule = schedule;
    whole->cache_bytes = max64(whole->cache_bytes, schedule->region_bytes[REGION_CACHE]);

    Role *role = &sharing->roles[index];
    bool has_state = has_planned_state(schedule);
    whole->holds_state |= has_state;
    role->lies_apart = has_state || role->calls + role->is_entry > 1;
    if (role->lies_apart) {
        whole->graphs[index].base = sharing->apart_bytes;
        sharing->apart_bytes = aligned(sharing, sharing->apart_bytes + arena_bytes_of(sharing, index));
    }
    return true;
}

static Role *find_roles(Arena *arena, const Model *source, const char **reasons) {
    Role *roles = NEW_ARRAY(arena, Role, source->graphs.count);
    roles[0].is_entry = true;
    FOR_EACH (signature, &source->signatures)
        roles[signature->graph].is_entry = true;
    for (int g = 0; g < source->graphs.count; g++) {
        roles[g].host = NO_GRAPH;
        FOR_EACH (op, &source->graphs.items[g].operators) {
            Callees callees = reasons[g] ? (Callees){0} : operator_callees(op);
            for (int i = 0; i < callees.count; i++)
                roles[callees.graphs[i]].calls++;
        }
    }
    return roles;
}

static int64_t base_of(const Sharing *sharing, int index) {
    const Role *role = &sharing->roles[index];
    if (role->host == NO_GRAPH)
        return role->lies_apart ? sharing->whole->graphs[index].base : sharing->apart_bytes;
    const Schedule *host = sharing->whole->graphs[role->host].schedule;
    return base_of(sharing, role->host) + host->offsets[host->flow.program->tensor_buffers.items[role->room]];
}

static bool share_arena(Sharing sharing, const Model *source, Error *error) {
    ModelSchedule *whole = sharing.whole;
    int count = source->graphs.count;
    *whole = (ModelSchedule){source, .graphs = NEW_ARRAY(sharing.arena, PlacedSchedule, count)};
    sharing.roles = find_roles(sharing.arena, source, sharing.reasons);
    for (int g = 0; g < count; g++)
        if (sharing.roles[g].is_entry && !sharing.reasons[g] && !whole->graphs[g].schedule &&
            !schedule_graph(&sharing, g, 0, error))
            return false;
    for (int g = 0; g < count; g++) {
        if (!whole->graphs[g].schedule)
            continue;
        whole->graphs[g].base = base_of(&sharing, g);
        whole->arena_bytes = max64(whole->arena_bytes, whole->graphs[g].base + arena_bytes_of(&sharing, g));
    }
    return true;
}

static bool refuse_budget(const Sharing *sharing, Error *error) {
    const ModelSchedule *whole = sharing->whole;
    int largest = 0;
    for (int g = 1; g < whole->source->graphs.count; g++)
        if (whole->graphs[g].schedule && arena_bytes_of(sharing, g) > arena_bytes_of(sharing, largest))
            largest = g;
    int64_t budget = sharing->options->target.arena_cache_size;
    sharing->result->least_bytes = whole->arena_bytes;
    return FAIL_CHECK(error,
                      "the arena cannot be kept within %" PRId64 " bytes; the least that fits is %" PRId64
                      ", which is %" PRId64 " more. Subgraph %d takes %" PRId64 " with what it calls, and 'npusim "
                      "inspect' shows its peak. Raise --arena-cache-size or shrink those tensors",
                      budget, whole->arena_bytes, whole->arena_bytes - budget, largest,
                      arena_bytes_of(sharing, largest));
}

static const char *file_of_schedules(Arena *arena, const ModelSchedule *whole) {
    StringList sections = {0};
    for (int g = 0; g < whole->source->graphs.count; g++)
        if (whole->graphs[g].schedule)
            PUSH(arena, &sections, whole->graphs[g].schedule->section);
    return schedule_file_text(arena, &sections);
}

bool schedule_model(Arena *arena, const Model *source, const CompileOptions *options, ModelSchedule *whole,
                    Compilation *result, Error *error) {
    Sharing sharing = {arena, options, result, reasons_to_leave(arena, source, options), .whole = whole};
    if (source->graphs.items->is_tosa && source->graphs.count > 1 && sharing.reasons[1])
        return FAIL(error, "its blocks cannot go to the NPU, and TOSA has no CPU kernels: %s", sharing.reasons[1]);
    for (int g = 1; g < source->graphs.count; g++)
        sharing.is_shared |= !sharing.reasons[g];
    for (; share_arena(sharing, source, error); sharing.shrinking++) {
        if (!sharing.is_shared || options->target.dedicated_cache ||
            whole->arena_bytes <= options->target.arena_cache_size) {
            result->schedule_file = options->saves_schedule ? file_of_schedules(arena, whole) : NULL;
            return true;
        }
        if (sharing.shrinking == SHRINK_ALL)
            return refuse_budget(&sharing, error);
    }
    return false;
}
