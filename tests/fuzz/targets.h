// What libFuzzer drives, and what `make test` replays its findings through. A target aborts on a fault that no
// sanitizer would see, such as a compiled network that differs from the reference.
#pragma once

#include "common/base/list.h"
#include "common/isa/weight_codec.h"

#include <stdio.h>
#include <stdlib.h>

typedef LIST(Bytes) Seeds;

typedef struct {
    const char *name;
    void (*run)(Arena *arena, Bytes input);
    void (*add_seeds)(Arena *arena, Seeds *seeds); // valid inputs to start from
} FuzzTarget;

extern const FuzzTarget fuzz_targets[];
extern const int fuzz_target_count;

// seeds.c
void seed_tflite(Arena *arena, Seeds *seeds);
void seed_tosa(Arena *arena, Seeds *seeds);
void seed_network(Arena *arena, Seeds *seeds);
void seed_arrays(Arena *arena, Seeds *seeds);
void seed_c_array(Arena *arena, Seeds *seeds);
void seed_config(Arena *arena, Seeds *seeds);
void seed_compiled(Arena *arena, Seeds *seeds);
void seed_payload(Arena *arena, Seeds *seeds);
void seed_weights(Arena *arena, Seeds *seeds);

// pte_target.c
void seed_pte(Arena *arena, Seeds *seeds);
bool fuzz_run_program(Arena *arena, Bytes input); // whether all its methods ran

// A payload input is this many bytes of constants, then the payload. A weight input starts with the bytes of its order.
enum { FUZZ_CONSTANT_BYTES = 1024, FUZZ_ORDER_BYTES = 6 };

WeightOrder fuzz_weight_order(const uint8_t *bytes);

static inline void fuzz_require(bool condition, const char *what, const Error *error) {
    if (condition)
        return;
    fprintf(stderr, "%s: %s\n", what, error ? error->message : "");
    abort();
}
