#include "compiler/fit.h"

#include <inttypes.h>

static bool keeps_budget(const CompileOptions *options, const Draft *draft, int64_t bytes, Compilation *result,
                         Error *error) {
    int64_t budget = options->target.arena_cache_size;
    if (options->target.dedicated_cache || bytes <= budget)
        return true;
    result->least_bytes = bytes;
    return FAIL_CHECK(
        error,
        "the arena cannot be kept within %" PRId64 " bytes; the least that fits is %" PRId64 ", which is %" PRId64
        " more. The peak holds %s. Raise --arena-cache-size or shrink those tensors%s",
        budget, bytes, bytes - budget, draft_peak_text(draft),
        options->effort < MAX_EFFORT ? "; a higher --effort admits slower schedules, which may be smaller" : "");
}

// Where the fastest plans miss the budget, the smallest one decides whether it can be met.
static bool draft_network(const Graph *graph, const CompileOptions *options, Variant *variant, Error *error) {
    if (!choose_variant(graph, options, variant, error))
        return false;
    if (variant->draft)
        return true;
    variant_free(variant);
    CompileOptions smallest = *options;
    smallest.optimise = OPTIMISE_SIZE;
    return choose_variant(graph, &smallest, variant, error);
}

bool fit_network(const Graph *graph, const CompileOptions *options, Variant *variant, Schedule *schedule,
                 Compilation *result, Error *error) {
    return draft_network(graph, options, variant, error) && schedule_finish(variant->draft, schedule, error) &&
           keeps_budget(options, variant->draft, schedule->region_bytes[REGION_ARENA], result, error);
}
