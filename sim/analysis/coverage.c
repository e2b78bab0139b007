#include "sim/analysis/coverage.h"

typedef struct {
    Arena arena;
    const Image *image;
    const RunResult *const *results;
    int count;
} Runs;

typedef struct {
    int run, not_run, operations_not_run;
} StreamCounts;

static bool any_has_run(const Runs *runs, int subgraph, int stream) {
    for (int i = 0; i < runs->count; i++)
        if (runs->results[i]->has_run && runs->results[i]->has_run[subgraph][stream])
            return true;
    return false;
}

static int count_skipped_operations(const Runs *runs, int subgraph, int index) {
    const Stream *stream = &compiled_subgraph(runs->image, subgraph)->streams.items[index];
    int skipped = 0;
    for (int op = 0; stream->has_branches && op < stream->operations.count; op++) {
        OperationKind kind = stream->operations.items[op].kind;
        bool is_skipped = is_kernel_operation(kind) || kind == OPERATION_DMA;
        for (int i = 0; is_skipped && i < runs->count; i++)
            is_skipped = !runs->results[i]->has_executed || !runs->results[i]->has_executed[subgraph][index][op];
        skipped += is_skipped;
    }
    return skipped;
}

// In these subgraphs and all that they may call.
static StreamCounts count_streams(Runs *runs, Callees callees) {
    StreamCounts counts = {0};
    if (!callees.count)
        return counts;
    bool *called = NEW_ARRAY(&runs->arena, bool, runs->image->subgraph_count);
    for (int i = 0; i < callees.count; i++)
        image_mark_called(runs->image, callees.graphs[i], called);
    for (int g = 0; g < runs->image->subgraph_count; g++)
        for (int i = 0; called[g] && i < compiled_subgraph(runs->image, g)->streams.count; i++) {
            bool has_run = any_has_run(runs, g, i);
            ++*(has_run ? &counts.run : &counts.not_run);
            counts.operations_not_run += has_run ? count_skipped_operations(runs, g, i) : 0;
        }
    return counts;
}

static bool ran_a_stream(Runs *runs, const ImageOperator *op) {
    return op->stream == NO_STREAM ? count_streams(runs, op->callees).run > 0
                                   : any_has_run(runs, runs->image->subgraph, op->stream);
}

// Walks back from the outputs that were compared. State is not followed, which errs toward claiming less.
static bool npu_reaches_compared_output(Runs *runs, const char *const *blockers) {
    const Image *image = runs->image;
    bool *is_seen = NEW_ARRAY(&runs->arena, bool, image->tensors.count);
    for (int i = 0; i < image->outputs.count; i++)
        is_seen[image->outputs.items[i]] |= !blockers[i];
    for (int i = image->operators.count - 1; i >= 0; i--) {
        const ImageOperator *op = &image->operators.items[i];
        bool shows = false;
        FOR_EACH (output, &op->outputs)
            shows |= *output != NO_TENSOR && is_seen[*output];
        if (shows && ran_a_stream(runs, op))
            return true;
        FOR_EACH (input, &op->inputs)
            if (shows && *input != NO_TENSOR)
                is_seen[*input] = true;
    }
    return false;
}

Coverage coverage_of(const Image *image, const RunResult *const *results, int count, const char *const *blockers) {
    Runs runs = {.image = image, .results = results, .count = count};
    StreamCounts streams = count_streams(&runs, (Callees){1, {image->subgraph}});
    Coverage coverage = {.ran_npu = streams.run > 0,
                         .streams_not_run = streams.not_run,
                         .operations_not_run = streams.operations_not_run};
    for (int i = 0; i < image->outputs.count; i++)
        coverage.blocked_outputs += blockers[i] != NULL;
    coverage.tests_npu = coverage.blocked_outputs ? npu_reaches_compared_output(&runs, blockers) : coverage.ran_npu;
    arena_free(&runs.arena);
    return coverage;
}
