#include "common/generate/network.h"
#include "compiler/fuzz/fuzz.h"
#include "compiler/fuzz/recipe.h"
#include "compiler/import/tflite/lowerings.h"
#include "compiler/ir/program.h"
#include "tests/compiler/verify/proof.h"

#include <inttypes.h>

TestSuite(fuzz, .fini = proof_finish);

static void try_seeds(uint64_t first, int count) {
    for (uint64_t seed = first; seed < first + (uint64_t)count; seed++) {
        FuzzResult result;
        Error error;
        cr_assert(fuzz_case(proof_arena(), seed, &(FuzzOptions){0}, &result, &error), "%s", error.message);
        cr_expect_null(result.fault, "npusim fuzz --count 1 --seed %" PRIu64 ": %s", seed, result.fault);
        proof_finish();
    }
}

Test(fuzz, random_networks_are_exact) {
    try_seeds(1, 150);
}

Test(fuzz, more_random_networks_are_exact) {
    try_seeds(151, 150);
}

Test(fuzz, networks_that_once_failed_are_exact) {
    static const struct {
        const char *npu;
        uint64_t seed;
        bool is_tosa;
    } cases[] = {
        {"ethos-u85-128", 2100849, false},  // one side computes again what the other reads
        {"ethos-u85-512", 5400234, false},  // the same, with a maximum
        {"ethos-u85-1024", 5802492, false}, // a RELU is dropped, as doing nothing to a scatter's results
        {"ethos-u85-2048", 6603010, false}, // an average of functions of one value is constant
        {"ethos-u85-1024", 5804167, false}, // a copy of an input is taken for a selection from it
        {"ethos-u85-256", 5207080, false},  // an ADD is fused with one that the hurried proof has no room for
        {"ethos-u85-512", 5409204, false},  // a comparison with a value that a rescale skips
        {"ethos-u85-256", 5209522, false},  // a concatenation rescales a reversed input
        {"ethos-u85-512", 9406976, false},  // a resize fits only in the micro-block that its output fills worst
        {"ethos-u85-128", 9108043, false},  // a convolution and a depthwise one have the same weights
        {"ethos-u85-256", 5201982, true},   // one filter for inputs of two widths, in a micro-block that suits only one
        {"ethos-u85-256", 5201082, true},   // a cut takes a copy of an input for a result
        {"ethos-u85-256", 5201699, true},   // a rescale that the hurried proof cannot follow
        {NULL, 31061675, false},            // the twin of a RESHAPE with computed sizes
        {NULL, 31098703, false},            // a buffer that two streams fill is not needed after the second
        {NULL, 102605, true},               // a gather counts on the high bytes being 0
        {NULL, 103449, true},               // a variable overflows in a later inference
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        FuzzOptions options = {.accelerator = cases[i].npu, .tosa = cases[i].is_tosa};
        FuzzResult result;
        Error error;
        cr_assert(fuzz_case(proof_arena(), cases[i].seed, &options, &result, &error), "%s", error.message);
        cr_expect_null(result.fault, "seed %" PRIu64 ": %s", cases[i].seed, result.fault);
        proof_finish();
    }
}

Test(fuzz, makes_every_operator_that_has_a_lowering) {
    bool made[OP_CODE_COUNT] = {0};
    for (uint64_t seed = 1; seed < 1500; seed++) {
        Recipe recipe = recipe_from_seed(seed);
        FuzzCase one;
        Error error;
        cr_assert(recipe_build(proof_arena(), &recipe, &one, &error), "%s", error.message);
        FOR_EACH (op, &one.model.graphs.items->operators)
            made[op->code] = true;
        proof_finish();
    }
    for (int i = 0; i < lowering_count; i++)
        cr_expect(made[lowerings[i].code], "no random layer makes %s", op_code_name(lowerings[i].code));
}

static void damage_depthwise(void *context, const char *pass, Program *program) {
    (void)context;
    FOR_EACH (part, &program->parts)
        if (strcmp(pass, "reorder") == 0 && part->kind == OPERATION_DEPTHWISE && !part->is_opaque)
            part->arithmetic.min = part->arithmetic.max;
}

Test(fuzz, a_failure_shrinks_to_a_small_network_that_can_be_read_back) {
    FuzzOptions options = {.after_pass = damage_depthwise};
    FuzzResult result = {0};
    Error error;
    uint64_t seed = 0;
    while (!result.fault || result.operators < 5)
        cr_assert(++seed < 500 && fuzz_case(proof_arena(), seed, &options, &result, &error));
    options.shrink = true;
    cr_assert(fuzz_case(proof_arena(), seed, &options, &result, &error));
    cr_assert_not_null(result.fault);
    cr_assert_leq(result.operators, 2);
    cr_assert_lt(result.network.size, 2000);
    assert_contains(result.options, "--accelerator-config ethos-u55-128");
    Model model;
    cr_assert(network_read(proof_arena(), result.network, &model, &error), "%s", error.message);
    cr_assert_eq(model.graphs.items->operators.count, result.operators);
}

// What the fuzzer has found, as networks, since a seed means another one once the generator changes.
Test(fuzz, lstm_state_is_kept_with_separate_io_regions) {
    Proof *proof =
        proof_of("ethos-u55-128",
                 "{'inputs': [{'shape': [1, 2, 4]}], 'layers': [{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', 'units': 3}]}");
    proof->options.cop2 = proof->options.separate_io_regions = true;
    proof_holds(proof, 0);
}

Test(fuzz, what_would_wrap_in_32_bits_stays_on_the_cpu) {
    static const char *const networks[][2] = {
        {"int8", "'op': 'MEAN', 'axes': [1, 2], 'scale': 1e-10"},
        {"int8", "'op': 'CONV_2D', 'weights': {'values': 0}, 'bias': {'values': -5000}, 'scale': 1e-12"},
        {"int16", "'op': 'CONV_2D', 'scale': 1e-10"},
        {"int16", "'op': 'CONV_2D', 'kernel': 9, 'weights': {'values': 127}, 'bias': {'type': 'int32'}"},
        {"int16", "'op': 'BATCH_MATMUL', 'other': 'input', 'adj_y': true, 'scale': 1e-10"},
    };
    for (int i = 0; i < COUNT_OF(networks); i++)
        proof_holds(proof_of("ethos-u55-128",
                             arena_printf(proof_arena(),
                                          "{'inputs': [{'shape': [1, 9, 9, 8], 'type': '%s'}], 'layers': [{%s}]}",
                                          networks[i][0], networks[i][1])),
                    1);
}

Test(fuzz, a_log_softmax_at_the_finest_scale_stays_on_the_cpu) {
    proof_holds(proof_of("ethos-u55-128",
                         "{'inputs': [{'shape': [1, 4], 'scale': 1.4901161e-08}], 'layers': [{'op': 'LOG_SOFTMAX'}]}"),
                1);
}
