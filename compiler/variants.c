#include "compiler/variants.h"

#include "common/base/integers.h"
#include "common/base/random.h"
#include "compiler/passes/passes.h"

#include <string.h>

// Below the highest effort, arenas this close count as equal, and then the cycles decide.
enum { SAME_SIZE = 100 };

static uint64_t mix(uint64_t hash, int64_t value) {
    return random_next(&(Random){hash ^ (uint64_t)value});
}

// Tells programs apart as far as the scheduler would.
static uint64_t fingerprint(const Program *program) {
    uint64_t hash = 0;
    FOR_EACH (part, &program->parts) {
        const View *views[] = {&part->input, &part->input2, &part->output};
        hash = mix(hash, (int64_t)part->kind << 8 | part->arithmetic.function);
        for (int i = 0; i < COUNT_OF(views) && !part->on_cpu; i++) {
            const View *view = views[i];
            hash = mix(mix(mix(mix(hash, view->buffer), view->offset), view->stride_y), view->stride_x);
            hash = mix(mix(hash, (int64_t)view->extent.height << 32 | view->extent.width), view->extent.depth);
        }
    }
    return hash;
}

typedef struct {
    uint64_t last;
    bool *idle; // for each pass: it ran on its own and changed nothing
} Watch;

static void watch_pass(void *context, const char *name, Program *program) {
    Watch *watch = context;
    int index = 0;
    while (strcmp(program_passes[index].name, name) != 0)
        index++;
    if (!program_passes[index].run && watch->last)
        return;
    uint64_t now = fingerprint(program);
    watch->idle[index] = now == watch->last;
    watch->last = now;
}

// The arena lies in its own memory, so that it keeps its address when the variant is moved.
void variant_free(Variant *variant) {
    Arena last = *variant->arena;
    arena_free(&last);
}

static bool build(const Graph *graph, CompileOptions options, const char *without, Variant *variant, Error *error) {
    Arena first = {0};
    Arena *arena = variant->arena = NEW(&first, Arena);
    *arena = first;
    StringList disabled = {0};
    FOR_EACH (name, &options.disabled_passes)
        PUSH(arena, &disabled, *name);
    if (without)
        PUSH(arena, &disabled, without);
    options.disabled_passes = disabled;
    variant->options = arena_copy(arena, &options, sizeof options);
    variant->program = NEW(arena, Program);
    return program_build(arena, graph, variant->options, variant->program, error);
}

static int parts_on_cpu(const Program *program) {
    int count = 0;
    FOR_EACH (part, &program->parts)
        count += part->on_cpu;
    return count;
}

static bool is_better(const Variant *variant, const Variant *best) {
    if (!variant->draft || !best->draft)
        return variant->draft != NULL;
    DraftFigures new = draft_figures(variant->draft), old = draft_figures(best->draft);
    bool smallest = best->options->optimise == OPTIMISE_SIZE;
    if (smallest && best->options->effort == MAX_EFFORT &&
        new.map_bytes != old.map_bytes &&max64(new.cycles, old.cycles) < INT64_MAX)
        return new.map_bytes < old.map_bytes;
    if (smallest && (new.bytes < old.bytes - old.bytes / SAME_SIZE || old.bytes < new.bytes - new.bytes / SAME_SIZE))
        return new.bytes < old.bytes;
    return new.cycles < old.cycles;
}

static void try_without(const Graph *graph, const Pass *pass, Variant *best) {
    Variant variant = {0};
    Error ignored; // the best so far stands
    if (build(graph, *best->options, pass->name, &variant, &ignored) &&
        parts_on_cpu(variant.program) <= parts_on_cpu(best->program) &&
        fingerprint(variant.program) != fingerprint(best->program))
        variant.draft = schedule_draft(variant.arena, variant.program, variant.options);
    if (is_better(&variant, best)) {
        Variant old = *best;
        *best = variant;
        variant = old;
    }
    variant_free(&variant);
}

bool choose_variant(const Graph *graph, const CompileOptions *options, Variant *best, Error *error) {
    bool idle[MAX_PASSES] = {0};
    Watch watch = {0, idle};
    CompileOptions watched = *options;
    watched.after_pass = watch_pass;
    watched.context = &watch;
    if (!draft_variant(graph, &watched, best, error))
        return false;
    best->options->after_pass = NULL;
    for (int i = program_pass_count - 1; i >= 0 && pass_enabled(options, "try-variants"); i--)
        if (program_passes[i].kind == PASS_TRIAL && !idle[i] && pass_enabled(options, program_passes[i].name))
            try_without(graph, &program_passes[i], best);
    return true;
}

bool draft_variant(const Graph *graph, const CompileOptions *options, Variant *variant, Error *error) {
    *variant = (Variant){0};
    if (!build(graph, *options, NULL, variant, error))
        return false;
    variant->draft = schedule_draft(variant->arena, variant->program, variant->options);
    return true;
}
