#include "compiler/variants.h"

#include "compiler/passes/passes.h"

// Below the highest effort, arenas that differ by less than one byte in this many count as equal.
enum { BYTES_PER_TOLERATED_BYTE = 100 };

// Each trial compiles the whole network again, so a large one gets fewer: this many parts in all at effort 0.
enum { PARTS_IN_TRIALS = 1500 };

void variant_free(Variant *variant) {
    if (variant->arena)
        arena_free(variant->arena);
    arena_free(&variant->holder);
}

void variant_hand_over(Variant *variant, Arena *owner) {
    arena_adopt(owner, variant->arena);
    arena_adopt(owner, &variant->holder);
}

static int parts_on_cpu(const Program *program) {
    int count = 0;
    FOR_EACH (part, &program->parts)
        count += part->on_cpu;
    return count;
}

static bool is_clearly_smaller(int64_t bytes, int64_t other) {
    return bytes < other - other / BYTES_PER_TOLERATED_BYTE;
}

// Fewer cycles win, unless --optimise Size sees a difference in memory.
static bool is_better(const Variant *variant, const Variant *best) {
    if (!variant->draft || !best->draft)
        return variant->draft != NULL;
    DraftFigures new = draft_figures(variant->draft), old = draft_figures(best->draft);
    if (best->options->optimise == OPTIMISE_SIZE) {
        bool both_timed = new.cycles < INT64_MAX &&old.cycles < INT64_MAX;
        if (best->options->effort == MAX_EFFORT && both_timed && new.map_bytes != old.map_bytes)
            return new.map_bytes < old.map_bytes;
        if (is_clearly_smaller(new.bytes, old.bytes) || is_clearly_smaller(old.bytes, new.bytes))
            return new.bytes < old.bytes;
    }
    return new.cycles < old.cycles;
}

// Replaces `best` if the network is better without that pass too.
static void try_without(SourceNetwork source, Switch pass, Variant *best) {
    CompileOptions options = *best->options;
    options.disabled[pass] = true;
    Variant variant;
    Error error;
    if (!build_variant(source, &options, &variant, &error))
        note_trial_error(&options, &error);
    else if (parts_on_cpu(variant.program) <= parts_on_cpu(best->program) &&
             !programs_alike(variant.program, best->program))
        variant.draft = schedule_draft(variant.arena, variant.program, variant.options);
    if (is_better(&variant, best)) {
        variant_free(best);
        *best = variant;
    } else {
        variant_free(&variant);
    }
}

bool choose_variant(SourceNetwork source, const CompileOptions *options, Variant *best, Error *error) {
    CompileOptions unwatched = *options;
    unwatched.after_pass = NULL;
    if (!draft_variant(source, &unwatched, best, error))
        return false;
    if (best->draft && draft_is_long(best->draft))
        return true;
    const Variant with_all = *best; // for its `changed`, once it has been replaced
    int trials = (PARTS_IN_TRIALS << options->effort) / (best->program->parts.count + 1);
    for (int i = pass_count - 1; i >= 0 && trials > 0 && is_enabled(options, SWITCH_TRY_VARIANTS); i--)
        if (passes[i].is_trial && with_all.changed[passes[i].enabled_by]) {
            try_without(source, passes[i].enabled_by, best);
            trials--;
        }
    return true;
}
