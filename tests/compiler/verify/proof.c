#include "tests/compiler/verify/proof.h"

static Arena arena;

Arena *proof_arena(void) {
    return &arena;
}

void proof_finish(void) {
    arena_free(&arena);
}

Proof *proof_of(const char *npu, const char *json) {
    Proof *proof = NEW(&arena, Proof);
    Error error;
    proof->source = test_model(&arena, json);
    proof->options.target = test_target(
        &arena, npu, strstr(npu, "u65") ? "Ethos_U65_High_End" : "Ethos_U55_High_End_Embedded", "Shared_Sram");
    proof->options.threads = proof->verify.threads = 1;
    proof->verify.skip_proof = true; // it has tests of its own, and would slow the many others
    cr_assert(trials_make(&arena, proof->source.graphs.items, 1, 2, &proof->verify.trials, &error));
    return proof;
}

void proof_compile(Proof *proof) {
    Error error;
    LoadedFile *file = NEW(&arena, LoadedFile);
    cr_assert(compile(&arena, &proof->source, &proof->options, &proof->compilation, &error) &&
                  load_bytes(&arena, proof->compilation.file, file, &error) &&
                  image_load(&arena, file, NULL, &proof->compiled, &error),
              "%s", error.message);
}

Verdict proof_verdict(Proof *proof) {
    Verdict verdict;
    Error error;
    cr_assert(verify_compiled(&arena, &proof->source, &proof->compiled, NULL, &proof->verify, &verdict, &error), "%s",
              error.message);
    return verdict;
}

void proof_holds(Proof *proof, int cpu_operators) {
    proof_compile(proof);
    Verdict verdict = proof_verdict(proof);
    const Compilation *made = &proof->compilation;
    cr_assert_eq(verdict.kind, VERDICT_EXACT, "%s", verdict.message);
    cr_assert_eq(verdict.compared, proof->verify.trials.count);
    cr_assert_eq(verdict.findings.warnings.count, 0, "%s", verdict.findings.warnings.items[0].message);
    cr_assert_eq(made->cpu_operators.count, cpu_operators, "%d on the CPU: %s", made->cpu_operators.count,
                 made->cpu_operators.count ? made->cpu_operators.items[0].reason : "");
}

void prove_everywhere(const char *json) {
    for (int i = 0; i < 4; i++) {
        Proof *proof = proof_of(i / 2 ? "ethos-u65-512" : "ethos-u55-32", json);
        proof->options.optimise = i % 2 ? OPTIMISE_SIZE : OPTIMISE_PERFORMANCE;
        proof_holds(proof, 0);
        cr_assert_eq(proof->compilation.npu_operators, 1);
    }
}

int proof_count(const Proof *proof, OperationKind kind) {
    int count = 0;
    FOR_EACH (stream, &proof->compiled.streams)
        FOR_EACH (operation, &stream->operations)
            count += operation->kind == kind;
    return count;
}
