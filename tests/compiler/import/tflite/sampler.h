// Short ways to write the networks of these suites, and to draw them at random.
#pragma once

#include "common/base/random.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>

// A network of one input. The arguments are JSON text, and may hold printf's conversions.
#define NETWORK(type, shape, layers) "{'inputs': [{'type': '" type "', 'shape': [" shape "]}], 'layers': [" layers "]}"

typedef struct {
    Arena *arena;
    const char *accelerator; // NULL for the Ethos-U55-128
    const char *disabled;    // a pass, or NULL
    Optimise optimise;
} Setup;

typedef struct {
    Arena *arena;
    Model model;
    CompileOptions options;
    Program program;
} Lowered;

// Fails the test unless the network is wholly on the NPU and exact there.
Lowered lower_exactly(Setup setup, const char *format, ...) PRINTF_LIKE(2);

int64_t lowered_cycles(const Lowered *lowered);
int64_t lowered_weight_bytes(const Lowered *lowered);

static inline int draw(Random *random, int low, int high) {
    return (int)random_between(random, low, high);
}

// Takes every type in turn.
static inline const char *type_in_turn(int round) {
    return (const char *[]){"int8", "uint8", "int16"}[round % 3];
}

// Takes every NPU in turn, out of step with the types.
static inline Setup setup_in_turn(Arena *arena, int round) {
    return (Setup){.arena = arena, .accelerator = npu_configs[round / 3 % npu_config_count].name};
}

static inline const Part *part_at(const Lowered *lowered, int index) {
    cr_assert(index < lowered->program.parts.count);
    return &lowered->program.parts.items[index];
}
