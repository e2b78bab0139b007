// The tests that a .bpte holds beside its program.
#pragma once

#include "common/formats/pte/pte_file.h"

// Only the tensors, with their axes in the order of memory. Other inputs are fixed in the program.
typedef struct {
    const char *method;
    int number; // among the method's tests
    TensorList inputs, outputs;
} BundledTest;

typedef LIST(BundledTest) BundledTests;

bool bundle_read_tests(Arena *arena, const PteFile *file, BundledTests *tests, Error *error);
