#include "compiler/fit.h"

#include "common/base/integers.h"

#include <inttypes.h>

enum { MOST_SQUEEZES = 8 };

enum { WORTH_MENTIONING_DIVISOR = 50 }; // a saving of one cycle in this many

// Vela never quite fills a dedicated SRAM that is too small for the maps, so by default one byte in this many stays
// free.
enum { UNFILLED_CACHE_DIVISOR = 8 };

static CompileOptions with_budget(CompileOptions options, Optimise goal, int64_t bytes) {
    options.optimise = goal;
    options.target.arena_cache_size = bytes;
    return options;
}

static CompileOptions avoiding_scratch(CompileOptions options, int64_t bytes) {
    options.avoids_scratch = true;
    return with_budget(options, OPTIMISE_SIZE, bytes);
}

static int64_t least_arena(const Variant *variant) {
    return variant->draft ? draft_figures(variant->draft).arena_bytes : INT64_MAX;
}

// Drafts the network with these options too, and keeps the variant whose feature maps take less.
static bool keep_smaller(SourceNetwork source, CompileOptions options, Variant *best, Error *error) {
    Variant other;
    bool built = choose_variant(source, &options, &other, error);
    if (built && least_arena(&other) < least_arena(best)) {
        Variant old = *best;
        *best = other;
        other = old;
    }
    variant_free(&other);
    return built;
}

// Tries ever harder until the budget is met. No attempt depends on the budget or on the effort that was asked for, so
// where they all fail, their least is met by any compilation that is given it.
static bool shrink_to_budget(SourceNetwork source, CompileOptions options, Variant *best, Error *error) {
    int64_t budget = options.target.arena_cache_size;
    for (options.effort = 0; options.effort <= MAX_EFFORT && least_arena(best) > budget; options.effort++)
        if (!keep_smaller(source, with_budget(options, OPTIMISE_SIZE, budget), best, error))
            return false;
    for (options.effort = 0; options.effort <= MAX_EFFORT && least_arena(best) > budget; options.effort += MAX_EFFORT)
        if (!keep_smaller(source, avoiding_scratch(options, 0), best, error))
            return false;
    // The passes rewrite differently for speed, and now and then that takes less memory too.
    options.effort = 0;
    for (int64_t i = 0, least = INT64_MAX; i < MOST_SQUEEZES && least_arena(best) > budget && least_arena(best) < least;
         i++) {
        least = least_arena(best);
        if (!keep_smaller(source, with_budget(options, OPTIMISE_PERFORMANCE, least - 1), best, error))
            return false;
    }
    return true;
}

static bool takes_default_arena(const CompileOptions *options) {
    return options->optimise == OPTIMISE_PERFORMANCE &&
           (!options->target.has_arena_cache_size || options->budget_is_only_a_limit);
}

// The default arena is an aim and no limit: a network that needs more gets what --optimise Size gives it, with
// slower lowerings if those take less.
static bool draft_in_default_arena(SourceNetwork source, const CompileOptions *options, Variant *variant,
                                   Error *error) {
    const Target *target = &options->target;
    int64_t aim = source.front_end->default_arena_bytes(source.network, target), most = target->arena_cache_size;
    if (target->dedicated_cache)
        most -= most / UNFILLED_CACHE_DIVISOR;
    CompileOptions aimed = with_budget(*options, OPTIMISE_PERFORMANCE, min64(aim, most));
    if (!choose_variant(source, &aimed, variant, error))
        return false;
    if (aim >= most || least_arena(variant) <= aim)
        return true;
    if (!keep_smaller(source, with_budget(*options, OPTIMISE_SIZE, most), variant, error))
        return false;
    return least_arena(variant) <= aim ||
           keep_smaller(source, avoiding_scratch(*options, target->dedicated_cache ? most : aim), variant, error);
}

static bool draft_network(SourceNetwork source, const CompileOptions *options, Variant *variant, Error *error) {
    bool drafted = takes_default_arena(options) ? draft_in_default_arena(source, options, variant, error)
                                                : choose_variant(source, options, variant, error);
    if (!drafted)
        return false;
    if (options->target.dedicated_cache || least_arena(variant) <= options->target.arena_cache_size)
        return true;
    variant->draft = NULL;
    return shrink_to_budget(source, *options, variant, error);
}

// Whoever watches the passes sees those that were chosen, once.
static bool show_passes(SourceNetwork source, const CompileOptions *options, Variant *variant, Error *error) {
    if (!options->after_pass)
        return true;
    Variant chosen = *variant;
    chosen.options->after_pass = options->after_pass;
    chosen.options->context = options->context;
    chosen.options->search_memo = options->search_memo;
    bool built = draft_variant(source, chosen.options, variant, error);
    variant_free(&chosen);
    return built;
}

static bool keeps_budget(const CompileOptions *options, const Variant *variant, Compilation *result, Error *error) {
    int64_t budget = options->target.arena_cache_size, bytes = least_arena(variant);
    if (options->target.dedicated_cache || bytes <= budget)
        return true;
    result->least_bytes = bytes;
    return FAIL_CHECK(error,
                      "the arena cannot be kept within %" PRId64 " bytes; the least that fits is %" PRId64
                      ", which is %" PRId64
                      " more. The peak holds %s. Raise --arena-cache-size or shrink those tensors",
                      budget, bytes, bytes - budget, draft_peak_text(variant->draft));
}

// One more draft, with all the memory that the target allows, shows what the default arena costs.
static LargerArena weigh_larger_arena(SourceNetwork source, const CompileOptions *options, const Variant *chosen) {
    CompileOptions ample = with_budget(*chosen->options, OPTIMISE_PERFORMANCE, options->target.arena_cache_size);
    ample.effort = options->effort;
    ample.after_pass = NULL;
    ample.avoids_scratch = false;
    DraftFigures now = draft_figures(chosen->draft);
    int64_t to_beat = now.expected_cycles - now.expected_cycles / WORTH_MENTIONING_DIVISOR;
    LargerArena larger = {0};
    Variant variant;
    Error error;
    if (!draft_variant(source, &ample, &variant, &error))
        note_trial_error(options, &error); // and there is no advice
    else if (variant.draft && draft_figures(variant.draft).cycles < to_beat) {
        draft_keep_most_of_gain(variant.draft, now.expected_cycles);
        DraftFigures then = draft_figures(variant.draft);
        if (then.bytes > now.bytes)
            larger = (LargerArena){then.bytes, 1 - (double)then.cycles / (double)now.expected_cycles};
    }
    variant_free(&variant);
    return larger;
}

bool fit_network(SourceNetwork source, const CompileOptions *options, Variant *variant, Schedule *schedule,
                 Compilation *result, Error *error) {
    Arena scratch = {0};
    CompileOptions own = *options;
    own.search_memo = &(SearchMemo){&scratch, .base = NULL};
    CompileOptions unwatched = own;
    unwatched.after_pass = NULL;
    bool fitted = draft_network(source, &unwatched, variant, error) && show_passes(source, &own, variant, error) &&
                  keeps_budget(&own, variant, result, error) &&
                  schedule_finish(variant->draft, own.target.arena_cache_size, schedule, error);
    if (fitted && takes_default_arena(&own))
        result->larger_arena = weigh_larger_arena(source, &own, variant);
    arena_free(&scratch);
    return fitted;
}
