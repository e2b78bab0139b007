#include "compiler/variants.h"

#include "common/base/parallel.h"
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

static int opaque_parts(const Program *program) {
    int count = 0;
    FOR_EACH (part, &program->parts)
        count += part->is_opaque;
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

// The network without one more pass. It has no draft if that changes nothing, or leaves more to the CPU.
static void draft_without(SourceNetwork source, Switch pass, const Variant *from, SearchMemo *memo, Variant *variant) {
    CompileOptions options = *from->options;
    options.disabled[pass] = true;
    options.search_memo = memo;
    Error error;
    if (!build_variant(source, &options, variant, &error))
        note_trial_error(&options, &error);
    else if (opaque_parts(variant->program) <= opaque_parts(from->program) &&
             !programs_alike(variant->program, from->program))
        variant->draft = schedule_draft(variant->arena, variant->program, variant->options);
}

static void keep_better(Variant *variant, Variant *best) {
    if (is_better(variant, best)) {
        variant_free(best);
        *best = *variant;
    } else {
        variant_free(variant);
    }
}

// The network without each trial pass in turn. They are drafted side by side.
typedef struct {
    SourceNetwork source;
    const Variant *with_all;
    Switch passes[SWITCH_COUNT];
    Variant variants[SWITCH_COUNT];
    int count;
} PassTrials;

// Each has a memo of its own on top of the common one, which none of them changes.
static void draft_trial(void *context, int index, int worker) {
    (void)worker;
    PassTrials *trials = context;
    Arena holder = {0};
    SearchMemo *memo = NEW(&holder, SearchMemo);
    *memo = (SearchMemo){NEW(&holder, Arena), .base = trials->with_all->options->search_memo};
    Variant *variant = &trials->variants[index];
    draft_without(trials->source, trials->passes[index], trials->with_all, memo, variant);
    arena_adopt(variant->arena, memo->arena);
    arena_adopt(&variant->holder, &holder);
    memo->arena = variant->arena;
}

// Starts from the best of the trials, and then also leaves out the other passes that the network was better without.
static void combine_trials(PassTrials *trials, SearchMemo *memo, Variant *best) {
    bool gains[SWITCH_COUNT] = {0};
    for (int i = 0; i < trials->count; i++)
        gains[i] = is_better(&trials->variants[i], best);
    for (int i = 0; i < trials->count; i++)
        keep_better(&trials->variants[i], best);
    for (int i = 0; i < trials->count; i++)
        if (gains[i] && is_enabled(best->options, trials->passes[i])) {
            Variant variant;
            draft_without(trials->source, trials->passes[i], best, memo, &variant);
            keep_better(&variant, best);
        }
}

bool choose_variant(SourceNetwork source, const CompileOptions *options, Variant *best, Error *error) {
    CompileOptions unwatched = *options;
    unwatched.after_pass = NULL;
    if (!draft_variant(source, &unwatched, best, error))
        return false;
    if ((best->draft && draft_is_long(best->draft)) || !is_enabled(options, SWITCH_TRY_VARIANTS))
        return true;
    PassTrials trials = {source, best, .count = 0};
    int most = (PARTS_IN_TRIALS << options->effort) / (best->program->parts.count + 1);
    for (int i = pass_count - 1; i >= 0 && trials.count < most; i--)
        if (passes[i].is_trial && best->changed[passes[i].enabled_by])
            trials.passes[trials.count++] = passes[i].enabled_by;
    parallel_for(options->strict ? 1 : options->threads, trials.count, draft_trial, &trials);
    combine_trials(&trials, options->search_memo, best);
    return true;
}
