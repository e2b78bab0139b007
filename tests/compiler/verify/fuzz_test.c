#include "common/formats/network.h"
#include "compiler/passes/lowerings.h"
#include "compiler/program.h"
#include "compiler/verify/fuzz/fuzz.h"
#include "compiler/verify/fuzz/recipe.h"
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
        if (strcmp(pass, "reorder") == 0 && part->kind == OPERATION_DEPTHWISE && !part->on_cpu)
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
