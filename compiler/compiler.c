#include "compiler/compiler.h"

#include "common/formats/tflite.h"
#include "compiler/emit/container.h"
#include "compiler/fit.h"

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

bool compile(Arena *arena, const Model *source, const CompileOptions *options, Compilation *result, Error *error) {
    Variant variant;
    Schedule schedule;
    *result = (Compilation){0};
    bool compiled = fit_network(&source->graphs.items[0], options, &variant, &schedule, result, error) &&
                    build_container(arena, source, &schedule, options, &result->model, error) &&
                    tflite_write(arena, &result->model, &result->file, error);
    if (compiled)
        summarise(arena, variant.program, &schedule, result);
    arena_adopt(arena, variant.arena);
    variant_free(&variant);
    return compiled;
}
