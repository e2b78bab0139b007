// What lies behind npusim.h, for the project's own commands, which show more than the library's users need.
#pragma once

#include "common/target/target_record.h"
#include "compiler/api/npusim.h"
#include "compiler/compiler.h"
#include "sim/simulator.h"

// What chose the memory that a model is timed on.
typedef enum { TIMING_REQUESTED, TIMING_RECORDED, TIMING_ASSUMED } TimingOrigin;

struct NpusimModel {
    Arena arena;      // holds this struct too
    const char *path; // NULL if it came from memory
    LoadedFile file;

    bool is_compiled; // if not, the rest is zero
    Image compiled;
    Target target;
    TimingOrigin timing_origin;
    const char *record_fault; // why the file's record of its target is of no use, or NULL
    KernelChoice kernels;
    // If it was compiled here. Its model, unlike `compiled`, points into the source's.
    const Compilation *compilation;
};

struct NpusimSimulation {
    const NpusimModel *model;
    Simulator *simulator;
    bool under_way, has_result;
    Arena label;
    Arena arena;                 // holds the next
    const char *const *blockers; // for each output: see blocked_outputs
};

// Reads the configuration and platform files, and checks every name. `options` may be NULL.
bool options_resolve(Arena *arena, const NpusimOptions *options, CompileOptions *resolved, Error *error);

// The target alone. What the options leave open comes from `record`, unless that is NULL.
bool options_resolve_target(Arena *arena, const NpusimOptions *options, const TargetRecord *record, Target *target,
                            Error *error);

// Whether any of the options says what memory to time.
bool options_name_timing(const NpusimOptions *options);

// npusim_compile for options that are resolved already, and perhaps changed since. They must outlive the result.
NpusimModel *model_compile(const NpusimModel *source, const CompileOptions *options, Error *error);

// The same. On failure, `*least_bytes` is the least budget that fits, or 0 if the budget was not the cause.
NpusimModel *model_compile_within(const NpusimModel *source, const CompileOptions *options, int64_t *least_bytes,
                                  Error *error);

// The SRAM that a compiled model takes: its arena, its cache and its own file, where the target puts those in SRAM.
int64_t model_sram_bytes(const NpusimModel *model);

// All zero before the first inference, and for NULL.
const RunResult *simulation_latest_result(const NpusimSimulation *simulation);

// For `return FROM_LIBRARY(error, &failure)` after a call to npusim.h has failed.
#define FROM_LIBRARY(error, failure) (error_set(error, (ErrorKind)(failure)->status, "%s", (failure)->message), false)
