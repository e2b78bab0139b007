#include "sim/analysis/liveness.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(analysis, .fini = release);

static const char chain[] =
    "{'inputs': [{'shape': [1, 32, 32, 8]}], 'layers': [{'op': 'CONV_2D', 'filters': 64}, {'op': 'DEPTHWISE_CONV_2D'}, "
    "{'op': 'MAX_POOL_2D', 'kernel': 2}, {'op': 'CONV_2D', 'filters': 256}, {'op': 'CONV_2D', 'filters': 8}]}";

Test(analysis, guessed_layers_match_the_source_map) {
    for (Optimise goal = OPTIMISE_PERFORMANCE; goal <= OPTIMISE_SIZE; goal++) {
        CompileOptions options = test_options(&arena, NULL, NULL);
        options.optimise = goal;
        Image *compiled = test_compiled(&arena, &options, chain);
        Layers named = layers_of(&arena, compiled);
        compiled->streams.items[0].sources = NULL;
        Layers guessed = layers_of(&arena, compiled);
        cr_assert_eq(named.list.count, 5);
        cr_assert_eq(guessed.list.count, 5);
        for (int step = 0; step < named.step_count; step++)
            if (is_kernel_operation(compiled->streams.items[0].operations.items[step].kind))
                cr_assert_eq(guessed.step_layers[step], named.step_layers[step]);
    }
}

Test(analysis, lifetimes_never_share_a_byte_and_a_step) {
    CompileOptions options = test_options(&arena, NULL, NULL);
    options.optimise = OPTIMISE_SIZE;
    Image *compiled = test_compiled(&arena, &options, chain);
    Layers layers = layers_of(&arena, compiled);
    Liveness liveness;
    Error error;
    cr_assert(liveness_of(&arena, compiled, &layers, &liveness, &error));
    bool shared = false;
    FOR_EACH (a, &liveness.lifetimes)
        for (const Lifetime *b = liveness.lifetimes.items; b < a; b++)
            shared |=
                intervals_meet(a->bytes, b->bytes) && a->first_step <= b->last_step && b->first_step <= a->last_step;
    cr_assert_not(shared);

    const int64_t *live = live_bytes_by_step(&arena, &liveness, compiled->arena_store);
    cr_assert_eq(live[layers.step_count - 1], 16 * 16 * 8); // only the output
    int64_t peak = live[peak_step(live, layers.step_count)];
    cr_assert(peak <= compiled->arena_bytes && peak > compiled->arena_bytes / 2);
}
