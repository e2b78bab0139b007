#include "sim/analysis/unroll.h"

#include "sim/simulator.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Stream *streams;
} KeptPaths;

static bool keep_path(void *context, Simulator *simulator, Step step) {
    const KeptPaths *paths = context;
    const Stream *executed = simulator_ended_path(simulator);
    if (!executed || step.stream == NO_STREAM)
        return true;
    Stream *kept = &paths->streams[step.stream];
    int count = executed->operations.count;
    *kept = *executed;
    kept->operations =
        (OperationList){arena_copy(paths->arena, executed->operations.items, count * sizeof(Operation)), count, count};
    if (executed->sources)
        kept->sources = arena_copy(paths->arena, executed->sources, count * sizeof *executed->sources);
    stream_resolve_aliases(paths->arena, kept);
    return true;
}

const Image *unroll_branches(Arena *arena, const Image *compiled, const void *const *inputs, Error *error) {
    if (!compiled_branches(compiled))
        return compiled;
    Image *unrolled = arena_copy(arena, compiled, sizeof *compiled);
    unrolled->streams.items = arena_copy(arena, compiled->streams.items, compiled->streams.count * sizeof(Stream));
    KeptPaths paths = {arena, unrolled->streams.items};
    SimulatorOptions options = {.skip_timing = true, .skip_checks = true, .after_step = keep_path, .context = &paths};
    Simulator *simulator = simulator_create(compiled, &options, error);
    for (int i = 0; simulator && inputs && i < compiled->inputs.count; i++)
        memcpy(simulator_input(simulator, i), inputs[i],
               tensor_bytes(&compiled->tensors.items[compiled->inputs.items[i]]));
    bool has_run = simulator && simulator_run(simulator, error);
    simulator_destroy(simulator);
    if (!has_run)
        error_prefix(error, "only values tell the way through its branches%s",
                     inputs ? "" : ", and it cannot be run on zeros");
    return has_run ? unrolled : NULL;
}
