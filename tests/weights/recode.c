// Usage: npusim-recode COMPILED-MODEL...
// Decodes each distinct weight stream and encodes it again, in the same order, to compare the encoder with the one
// that made the file.
#include "common/isa/weight_codec.h"
#include "sim/datapath/cache.h"
#include "sim/simulator.h"

#include <stdio.h>
#include <time.h>

typedef struct {
    double weights, theirs, ours, decoding, encoding; // the last two are seconds
    int streams, larger;
} Totals;

typedef struct {
    Image compiled;
    Cache seen;
    Totals *totals;
} Recoder;

static double seconds_since(clock_t start) {
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

static void recode_stream(const WeightOrder *order, Bytes stream, int core, Totals *totals) {
    Arena arena = {0};
    Error error;
    int16_t *weights =
        NEW_ARRAY(&arena, int16_t, (size_t)order->outputs * order->height * order->width * order->inputs);
    clock_t start = clock();
    if (weights_decode(order, stream, core, weights, &error)) {
        totals->decoding += seconds_since(start);
        start = clock();
        size_t size = weights_encode(&arena, order, weights, 0, core).size;
        totals->encoding += seconds_since(start);
        totals->weights += (double)weight_order_length(order, core);
        totals->theirs += (double)stream.size;
        totals->ours += (double)size;
        totals->streams++;
        totals->larger += size > stream.size;
    }
    arena_free(&arena);
}

// Weights may reach their place by DMA, so they are read while the model runs.
static bool recode_step(void *context, Simulator *simulator, Step step) {
    Recoder *recoder = context;
    if (step.stream == NO_STREAM)
        return true;
    const Operation *operation = &recoder->compiled.streams.items[step.stream].operations.items[step.operation];
    for (int core = 0; has_weights(operation->kind) && core < operation->u55.cores; core++) {
        Span span = operation->weights[core];
        const Region *region = &simulator_memory(simulator, step.stream)->regions[span.region];
        CacheKey key = {{{region->data + span.offset, (size_t)span.length}}};
        if (span.length == 0 || cache_find(&recoder->seen, &key))
            continue;
        cache_add(&recoder->seen, &key, cache_alloc(&recoder->seen, 1));
        WeightOrder order = weight_order_of(recoder->compiled.npu, operation);
        recode_stream(&order, key.parts[0], core, recoder->totals);
    }
    return true;
}

static bool recode_file(const char *path, Totals *totals, Error *error) {
    Arena arena = {0};
    LoadedFile file;
    Recoder recoder = {.totals = totals};
    SimulatorOptions options = {
        .skip_timing = true, .skip_checks = true, .after_step = recode_step, .context = &recoder};
    bool loaded = load_file(&arena, path, &file, error) && image_load(&arena, &file, NULL, &recoder.compiled, error);
    Simulator *simulator = loaded ? simulator_create(&recoder.compiled, &options, error) : NULL;
    bool ran = simulator && simulator_run(simulator, error);
    if (simulator)
        simulator_destroy(simulator);
    cache_clear(&recoder.seen);
    arena_free(&arena);
    return ran;
}

int main(int argc, char **argv) {
    Totals totals = {0};
    int status = 0;
    for (int i = 1; i < argc; i++) {
        Totals before = totals;
        Error error;
        if (!recode_file(argv[i], &totals, &error)) {
            fprintf(stderr, "%s: %s\n", argv[i], error.message);
            status = error.kind;
        } else if (totals.streams > before.streams) {
            double theirs = totals.theirs - before.theirs, ours = totals.ours - before.ours;
            printf("%10.0f -> %10.0f bytes %+6.1f%%  %s\n", theirs, ours, 100 * (ours / theirs - 1), argv[i]);
        }
    }
    if (totals.streams)
        printf("%10.0f -> %10.0f bytes %+6.1f%%  in all; %d of %d streams grew; %.1f ns a weight to encode, %.1f to "
               "decode\n",
               totals.theirs, totals.ours, 100 * (totals.ours / totals.theirs - 1), totals.larger, totals.streams,
               1e9 * totals.encoding / totals.weights, 1e9 * totals.decoding / totals.weights);
    return status;
}
