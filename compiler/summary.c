#include "compiler/summary.h"

#include "common/graph/calls.h"

static void summarise_schedule(Arena *arena, int graph, const Schedule *schedule, const CompileOptions *options,
                               Compilation *result) {
    FOR_EACH (part, &schedule->flow.program->parts)
        if (runs_on_cpu(part) && !options->joins_blocks)
            PUSH(arena, &result->cpu_operators, (CpuOperator){part->source, part->cpu_reason, graph});
    FOR_EACH (stream, &schedule->streams)
        result->command_bytes += stream->words.count * (int64_t)sizeof(uint32_t);
    result->schedule_text = append_schedule_text(arena, result->schedule_text, graph, schedule->text);
    result->npu_operators += schedule->streams.count;
    result->constant_bytes += (int64_t)schedule->constants.size;
    result->raw_weight_bytes += schedule->raw_weight_bytes;
    result->encoded_weight_bytes += schedule->encoded_weight_bytes;
}

void summarise_compilation(Arena *arena, const ModelSchedule *whole, const CompileOptions *options,
                           Compilation *result) {
    const Model *source = whole->source;
    const bool *used = graphs_in_use(arena, source);
    const char **reasons = reasons_to_leave(arena, source, options);
    for (int g = 0; g < source->graphs.count; g++) {
        if (whole->graphs[g].schedule)
            summarise_schedule(arena, g, whole->graphs[g].schedule, options, result);
        for (int i = 0; used[g] && reasons[g] && i < source->graphs.items[g].operators.count; i++)
            PUSH(arena, &result->cpu_operators, (CpuOperator){i, reasons[g], g});
    }
    result->arena_bytes = whole->arena_bytes;
    result->cache_bytes = whole->cache_bytes;
}
