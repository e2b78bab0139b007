// What lies behind the handles of npusim.h. Only compiler/api includes this.
#pragma once

#include "common/image/target_record.h"
#include "compiler/api/details.h"
#include "sim/simulator.h"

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

// The target alone. What the options leave open comes from `record`, unless that is NULL.
bool options_resolve_target(Arena *arena, const NpusimOptions *options, const TargetRecord *record, Target *target,
                            Error *error);

// Whether any of the options says what memory to time.
bool options_name_timing(const NpusimOptions *options);
