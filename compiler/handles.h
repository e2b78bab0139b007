// What lies behind npusim.h, for the project's own commands, which show more than the library's users need.
#pragma once

#include "compiler/compiler.h"
#include "compiler/npusim.h"
#include "sim/simulator.h"

struct NpusimModel {
    Arena arena;      // holds this struct too
    const char *path; // NULL if it came from memory
    LoadedFile file;

    bool is_compiled; // if not, the rest is zero
    CompiledModel compiled;
    Target target;
    KernelChoice kernels;
    // If it was compiled here. Its model, unlike `compiled`, points into the source's.
    const Compilation *compilation;
};

struct NpusimSimulation {
    const NpusimModel *model;
    Simulator *simulator;
    bool under_way, has_result;
    Arena label;
};

// Reads the configuration and platform files, and checks every name. `options` may be NULL.
bool options_resolve(Arena *arena, const NpusimOptions *options, CompileOptions *resolved, Error *error);

// npusim_compile for options that are resolved already, and perhaps changed since. They must outlive the result.
NpusimModel *model_compile(const NpusimModel *source, const CompileOptions *options, Error *error);

// All zero before the first inference, and for NULL.
const RunResult *simulation_latest_result(const NpusimSimulation *simulation);

// For `return FROM_LIBRARY(error, &failure)` after a call to npusim.h has failed.
#define FROM_LIBRARY(error, failure) (error_set(error, (ErrorKind)(failure)->status, "%s", (failure)->message), false)
