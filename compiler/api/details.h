// What the project's own front doors, the command and the viewer, get from the library beyond npusim.h. They show more
// than its users need: operations, timelines, the graph. A description is read-only, and lives as long as its handle.
//
// A front door loads, compiles, simulates, checks and verifies only through these two headers, so that all get the same
// checks and figures. If one needs more, add it here. This header is not installed, and may change with any release.
#pragma once

#include "compiler/api/npusim.h"
#include "compiler/compiler.h"
#include "sim/simulator.h"

// For `return FROM_LIBRARY(error, &failure)` after a call to npusim.h has failed.
#define FROM_LIBRARY(error, failure) (error_set(error, (ErrorKind)(failure)->status, "%s", (failure)->message), false)

// Models

// What chose the memory that a model is timed on.
typedef enum { TIMING_REQUESTED, TIMING_RECORDED, TIMING_ASSUMED } TimingOrigin;

typedef struct {
    const char *path; // NULL if it came from memory
    Bytes file;
    const Model *network; // as the file has it

    // The rest is zero for a source network.
    const Image *compiled;
    const Target *target; // its platform is the one that is simulated
    TimingOrigin timing_origin;
    const char *record_fault;       // why the file's record of its target is of no use, or NULL
    const Compilation *compilation; // if it was compiled here. Its model points into the source's
} ModelDetails;

ModelDetails model_details(const NpusimModel *model);

// The SRAM that a compiled model takes: its arena, its cache and its own file, where the target puts those in SRAM.
int64_t model_sram_bytes(const NpusimModel *model);

// Frees the model when the arena is freed. Returns `model`, which may be NULL.
NpusimModel *model_free_with(Arena *arena, NpusimModel *model);

// Compiling

// Reads the configuration and platform files, and checks every name. `options` may be NULL.
bool options_resolve(Arena *arena, const NpusimOptions *options, CompileOptions *resolved, Error *error);

// npusim_compile for options that are resolved already, and perhaps changed since. They must outlive the result.
NpusimModel *model_compile(const NpusimModel *source, const CompileOptions *options, Error *error);

// The same. On failure, `*least_bytes` is the least budget that fits, or 0 if the budget was not the cause.
NpusimModel *model_compile_within(const NpusimModel *source, const CompileOptions *options, int64_t *least_bytes,
                                  Error *error);

// Simulations

// All zero before the first inference, and for NULL.
const RunResult *simulation_latest_result(const NpusimSimulation *simulation);
