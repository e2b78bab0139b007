// Differential testing: a random network, compiled with random options, must equal the reference and draw no finding.
#pragma once

#include "compiler/verify/verify.h"

typedef struct {
    bool shrink;
    bool tosa;               // a TOSA graph in place of a TFLite network
    const char *accelerator; // as npu_load takes it, or NULL for a real NPU at random
    // As in CompileOptions, for a test that damages the compiler.
    void (*after_pass)(void *context, const char *pass, struct Program *program);
    void *context;
} FuzzOptions;

typedef struct {
    const char *fault; // what went wrong, or NULL
    // Of the case, or of what it shrank to
    int operators, cpu_operators, proved_operators;
    uint64_t operator_kinds[(TOSA_CODE_END + 63) / 64]; // a bit for each OpCode
    // With a fault: the network as JSON or .tosa, and the options of `npusim verify` that show it
    Bytes network;
    const char *options;
} FuzzResult;

// Tries the case that `seed` stands for. It is the same on every host, within one release.
bool fuzz_case(Arena *arena, uint64_t seed, const FuzzOptions *options, FuzzResult *result, Error *error);
