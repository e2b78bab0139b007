#include "compiler/legalise/choice.h"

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
    return a->kind == b->kind && a->filter == b->filter && a->input.type == b->input.type &&
           a->output.type == b->output.type && memcmp(&a->input.extent, &b->input.extent, sizeof(Extent)) == 0 &&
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

// Builds the route aside, in an arena of its own, since the filters of the routes that lose can be large. INT64_MAX if
// it does not apply.
static int64_t try_route(Builder *builder, Route *route, const void *job, int variant, int64_t enough) {
    Arena arena = {0};
    Program program = *builder->program;
    memset(&program.parts, 0, sizeof program.parts);
    Builder trial = *builder;
    trial.arena = &arena;
    trial.program = &program;
    trial.costs = builder_costs(builder);
    int64_t cycles = INT64_MAX;
    if (route(&trial, job, variant))
        cycles = cycles_up_to(&trial, program.parts.items, program.parts.count, enough);
    cost_model_forget_filters(trial.costs);
    arena_free(&arena);
    return cycles;
}

bool add_cheapest(Builder *builder, Route *route, const void *job, int count) {
    // Trials add their buffers in the list's spare room, and would each copy a list that had none.
    enum { SPARE_BUFFERS = 32 };
    Checkpoint start = builder_checkpoint(builder);
    for (int i = 0; i < SPARE_BUFFERS; i++)
        add_buffer(builder, NULL, 0);
    builder_roll_back(builder, start);

    int best = 0;
    int64_t fewest = INT64_MAX;
    for (int variant = 0; variant < count; variant++) {
        int64_t cycles = try_route(builder, route, job, variant, fewest);
        if (cycles < fewest) {
            fewest = cycles;
            best = variant;
        }
    }
    if (route(builder, job, best)) // if none applies, the first says why
        return true;
    builder_roll_back(builder, start);
    return false;
}
