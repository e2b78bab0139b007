#include "compiler/legalise/choice.h"

#include "common/base/integers.h"
#include "compiler/cost/cost.h"

#include <string.h>

static CostModel *builder_costs(Builder *builder) {
    if (!builder->costs) {
        builder->costs = NEW(builder->arena, CostModel);
        *builder->costs = cost_model(builder->arena, builder->options);
    }
    return builder->costs;
}

int64_t constant_load_cycles(Builder *builder, int64_t bytes) {
    return fetch_cycles(builder_costs(builder), bytes);
}

// Whether two parts differ in little but their addresses, as the many pieces of a split part do.
static bool alike(const Part *a, const Part *b) {
    return a->kind == b->kind && a->arrangement == b->arrangement && a->filter == b->filter &&
           a->input.type == b->input.type && a->output.type == b->output.type &&
           memcmp(&a->input.extent, &b->input.extent, sizeof(Extent)) == 0 &&
           memcmp(&a->output.extent, &b->output.extent, sizeof(Extent)) == 0;
}

static int64_t cycles_up_to(Builder *builder, const Part *parts, int count, int64_t enough) {
    int64_t total = 0, each = 0;
    for (int i = 0; i < count && total < enough; i++) {
        if (i == 0 || !alike(&parts[i - 1], &parts[i]))
            each = estimate_part_cycles(builder_costs(builder), &parts[i]);
        total += each;
    }
    return total;
}

int64_t parts_cycles(Builder *builder, const Part *parts, int count) {
    return cycles_up_to(builder, parts, count, INT64_MAX);
}

typedef struct {
    int64_t excess_bytes; // of scratch buffers, over what is spare; 0 unless the compilation avoids scratch
    int64_t cycles;
} RouteCost;

static int64_t excess_scratch(const Builder *builder, const Program *trial) {
    int64_t bytes = 0;
    for (int b = builder->program->buffers.count; builder->options->avoids_scratch && b < trial->buffers.count; b++)
        bytes += trial->buffers.items[b].constant ? 0 : trial->buffers.items[b].bytes;
    return max64(bytes - builder->spare_bytes, 0);
}

// Builds the route aside, in an arena of its own, since the filters of the routes that lose can be large. True if it
// applies and beats `best`, which it then replaces.
static bool try_route(Builder *builder, Route *route, const void *job, int variant, RouteCost *best) {
    Arena arena = {0};
    Program program = *builder->program;
    memset(&program.parts, 0, sizeof program.parts);
    Builder trial = *builder;
    trial.arena = &arena;
    trial.program = &program;
    trial.costs = builder_costs(builder);
    bool wins = false;
    if (route(&trial, job, variant)) {
        int64_t excess = excess_scratch(builder, &program);
        int64_t to_beat = excess < best->excess_bytes ? INT64_MAX : excess == best->excess_bytes ? best->cycles : 0;
        int64_t cycles = cycles_up_to(&trial, program.parts.items, program.parts.count, to_beat);
        wins = cycles < to_beat;
        if (wins)
            *best = (RouteCost){excess, cycles};
    }
    cost_model_forget_filters(trial.costs);
    arena_free(&arena);
    return wins;
}

bool add_cheapest(Builder *builder, Route *route, const void *job, int count) {
    // Trials add their buffers in the list's spare room, and would each copy a list that had none.
    enum { SPARE_BUFFERS = 32 };
    Checkpoint start = builder_checkpoint(builder);
    for (int i = 0; i < SPARE_BUFFERS; i++)
        add_buffer(builder, NULL, 0);
    builder_roll_back(builder, start);

    int best = 0;
    RouteCost least = {INT64_MAX, INT64_MAX};
    for (int variant = 0; variant < count; variant++)
        if (try_route(builder, route, job, variant, &least))
            best = variant;
    if (route(builder, job, best)) // if none applies, the first says why
        return true;
    builder_roll_back(builder, start);
    return false;
}
