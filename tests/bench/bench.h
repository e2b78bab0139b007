// The benchmark's parts. All work is on one thread, for the same target.
#pragma once

#include "tests/bench/networks.h"

#define BENCH_NPU "ethos-u55-128"

typedef struct {
    Arena *arena;
    const char *programs, *folder; // where npusim is, and where the benchmark keeps its files
    LIST(Network) networks;
    LIST(const Network *) pairs;
} Bench;

// Where the network has been saved as a .tflite.
const char *bench_path(const Bench *bench, const Network *network);

// Whole processes. The first is beside Vela.
void bench_commands(const Bench *bench);
void bench_growth(const Bench *bench);

// Opening, seeking, drawing and idling, on the networks and on both sides of each pair.
void bench_viewer(const Bench *bench);

// Calls to the library, beside TensorFlow Lite.
void bench_library(const Bench *bench);
