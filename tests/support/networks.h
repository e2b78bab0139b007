// Small JSON networks that between them use every operator with a shape rule. The suites and the fuzzers start here.
#pragma once

#include "common/base/arena.h"

typedef struct {
    const char *input;  // the keys of the one input, which is named "x"
    const char *layers; // with ' for "
    const char *shape;  // of the last output
} SampleNetwork;

extern const SampleNetwork sample_networks[];
extern const int sample_network_count;

// The JSON text of a network of one input.
Bytes sample_network_text(Arena *arena, const SampleNetwork *sample);
