#include "compiler/compiler.h"

#include "common/formats/tflite.h"
#include "compiler/emit/container.h"
#include "compiler/variants.h"

#include <inttypes.h>

static void summarise(Arena *arena, const Program *program, const Schedule *schedule, Compilation *result) {
    FOR_EACH (part, &program->parts)
        if (part->on_cpu)
            PUSH(arena, &result->cpu_operators, (CpuOperator){part->source, part->cpu_reason});
    FOR_EACH (stream, &schedule->streams)
        result->command_bytes += stream->words.count * (int64_t)sizeof(uint32_t);
    result->schedule_text = schedule->text;
    result->npu_operators = schedule->streams.count;
    result->arena_bytes = schedule->region_bytes[REGION_ARENA];
    result->cache_bytes = schedule->region_bytes[REGION_CACHE];
    result->constant_bytes = (int64_t)schedule->constants.size;
    result->raw_weight_bytes = schedule->raw_weight_bytes;
    result->encoded_weight_bytes = schedule->encoded_weight_bytes;
}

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

bool compile(Arena *arena, const Model *source, const CompileOptions *options, Compilation *result, Error *error) {
    Variant variant;
    Schedule schedule;
    *result = (Compilation){0};
    bool compiled = draft_network(&source->graphs.items[0], options, &variant, error) &&
                    schedule_finish(variant.draft, &schedule, error) &&
                    keeps_budget(options, variant.draft, schedule.region_bytes[REGION_ARENA], result, error) &&
                    build_container(arena, source, &schedule, options, &result->model, error) &&
                    tflite_write(arena, &result->model, &result->file, error);
    if (compiled)
        summarise(arena, variant.program, &schedule, result);
    arena_adopt(arena, variant.arena);
    variant_free(&variant);
    return compiled;
}
