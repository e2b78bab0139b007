// For the passes' suites: a JSON network through the compiler and the simulator, against the reference.
#pragma once

#include "compiler/options.h"
#include "compiler/program.h"
#include "tests/support/support.h"

typedef struct {
    Arena *arena;
    const char *accelerator; // NULL for the Ethos-U55-128
    const char *disabled;    // a pass, or NULL
    Optimise optimise;
} Setup;

typedef struct {
    Program program;
    int64_t cycles, file_bytes;
} Lowered;

// Fails the test unless the network is wholly on the NPU, bit-exact on random and extreme inputs, and has no hazard.
Lowered lower_exactly(Setup setup, const char *format, ...) PRINTF_LIKE(2);

// Why the network's first CPU operator is there. Fails the test if it has none.
const char *cpu_reason_of(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
