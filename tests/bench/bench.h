// The benchmark's parts. All work is on one thread.
#pragma once

#include "compiler/report/table.h"
#include "tests/bench/networks.h"

#define BENCH_NPU "ethos-u55-128"

typedef struct {
    Arena *arena;
    const char *programs, *folder; // where npusim is, and where the benchmark keeps its files
    const char *npu;
    LIST(Network) networks, files; // the user's files are also networks, unless they are .tosa or .pte
    LIST(const Network *) pairs;
    unsigned features; // a bit for each one that was chosen
} Bench;

// Where the network has been saved as a .tflite.
const char *bench_path(const Bench *bench, const Network *network);

void print_titled(const char *title, const Table *table);

// The U85, TOSA, .pte, proofs, boot, Python, pictures and the assembler. Each has its own NPU.
void bench_features(const Bench *bench);
int feature_index(const char *name); // or -1

// Whole processes. The first is beside Vela.
void bench_commands(const Bench *bench);
void bench_growth(const Bench *bench);

// Opening, seeking, drawing and idling, on the networks and on both sides of each pair.
void bench_viewer(const Bench *bench);

// Calls to the library, beside TensorFlow Lite.
void bench_library(const Bench *bench);
