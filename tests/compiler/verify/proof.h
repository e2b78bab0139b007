// Compiles a JSON network and holds it against the reference.
#pragma once

#include "compiler/verify/verify.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <string.h>

// For TestSuite(name, .fini = proof_finish): everything here lives until then.
Arena *proof_arena(void);
void proof_finish(void);

typedef struct {
    Model source;
    CompileOptions options;
    VerifyOptions verify; // two random inputs and the extreme ones, until a test sets others
    Compilation compilation;
    Image compiled;
} Proof;

// Ready to be compiled for this NPU, with weights in flash or DRAM.
Proof *proof_of(const char *npu, const char *json);

// Compiles it, and loads the file that results.
void proof_compile(Proof *proof);
Verdict proof_verdict(Proof *proof);

// Both of those. It fails the test unless the result is exact, with no finding and this many operators on the CPU.
void proof_holds(Proof *proof, int cpu_operators);

// The same with no operator on the CPU, on the smallest and the largest NPU, for speed and for size.
void prove_everywhere(const char *json);

// How many of its operations are of this kind.
int proof_count(const Proof *proof, OperationKind kind);
