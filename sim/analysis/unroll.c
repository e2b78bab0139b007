#include "sim/analysis/unroll.h"

#include "sim/simulator.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Stream *streams;
} Unrolling;

static bool keep_path(void *context, Simulator *simulator, Step step) {
    const Unrolling *unrolling = context;
    const Stream *executed = simulator_ended_path(simulator);
    if (!executed || step.stream == NO_STREAM)
        return true;
    Stream *kept = &unrolling->streams[step.stream];
    int count = executed->operations.count;
    *kept = *executed;
    kept->operations = (OperationList){
        arena_copy(unrolling->arena, executed->operations.items, count * sizeof(Operation)), count, count};
    if (executed->sources)
        kept->sources = arena_copy(unrolling->arena, executed->sources, count * sizeof *executed->sources);
    stream_resolve_aliases(unrolling->arena, kept);
    return true;
}

const Image *unroll_branches(Arena *arena, const Image *compiled, const void *const *inputs, Error *error) {
    if (!compiled_branches(compiled))
        return compiled;
    Image *unrolled = arena_copy(arena, compiled, sizeof *compiled);
    unrolled->streams.items = arena_copy(arena, compiled->streams.items, compiled->streams.count * sizeof(Stream));
    Unrolling unrolling = {arena, unrolled->streams.items};
    SimulatorOptions options = {.skip_timing = true, .skip_checks = true, .after_step = keep_path, .context = &unrolling};
    Simulator *simulator = simulator_create(compiled, &options, error);
    for (int i = 0; simulator && inputs && i < compiled->inputs.count; i++)
        memcpy(simulator_input(simulator, i), inputs[i], tensor_bytes(&compiled->tensors.items[compiled->inputs.items[i]]));
    bool has_run = simulator && simulator_run(simulator, error);
    simulator_destroy(simulator);
    if (!has_run)
        error_prefix(error, "only values tell the way through its branches%s", inputs ? "" : ", and it cannot be run on zeros");
    return has_run ? unrolled : NULL;
}
