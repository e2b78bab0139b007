#include "compiler/passes/windows/choice.h"

#include "compiler/schedule/cost.h"

#include <string.h>

static CostModel *builder_costs(Builder *builder) {
    if (!builder->costs) {
        builder->costs = NEW(builder->arena, CostModel);
        *builder->costs = cost_model(builder->arena, builder->options);
    }
    return builder->costs;
}

int64_t constant_load_cycles(Builder *builder, int64_t bytes) {
    return load_cycles(builder_costs(builder), bytes);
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

bool add_cheapest(Builder *builder, Route *route, const void *job, int count) {
    Checkpoint start = builder_checkpoint(builder);
    int best = -1;
    int64_t fewest = INT64_MAX;
    for (int variant = 0; variant < count; variant++) {
        if (route(builder, job, variant)) {
            const Part *parts = builder->program->parts.items + start.parts;
            int64_t cycles = cycles_up_to(builder, parts, builder->program->parts.count - start.parts, fewest);
            if (cycles < fewest) {
                fewest = cycles;
                best = variant;
            }
        }
        if (best == count - 1)
            return true;
        builder_roll_back(builder, start);
    }
    return best >= 0 && route(builder, job, best);
}

void rewrite_parts(Builder *builder, Rewrite *rewrite, const void *context) {
    __auto_type old = builder->program->parts;
    memset(&builder->program->parts, 0, sizeof old);
    FOR_EACH (part, &old) {
        builder->source = part->source;
        if (part->on_cpu || !rewrite(builder, part, context))
            add_part(builder, part);
    }
}
