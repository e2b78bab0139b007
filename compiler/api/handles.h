// What lies behind the handles of npusim.h. Only compiler/api includes this.
#pragma once

#include "common/image/target_record.h"
#include "common/ref/tflite/interpreter.h"
#include "compiler/api/details.h"
#include "sim/stream_runner.h"

// Every handle starts with this.
typedef struct {
    Heap *heap;
    Arena arena;
} Handle;

// Allocates `size` zeroed bytes and has `fill` make a handle of them, all under a new heap. NULL if that fails.
typedef bool HandleFill(void *handle, const void *request, Error *error);
void *handle_create(size_t size, HandleFill *fill, const void *request, NpusimError *error);

// Any later work that allocates. Once a handle has run out of memory, this always fails.
bool handle_run(Handle *handle, HeapWork *work, void *context, NpusimError *error);
void handle_free(void *object);

// Copies an error to the caller's, which may be NULL, and returns false.
bool hand_over(const Error *cause, NpusimError *error);

static inline bool within(int index, int count) {
    return index >= 0 && index < count;
}

// A new option is a member here and a row in settings.c.
struct NpusimSettings {
    Handle handle;
    NpusimOptions options; // those of release 0.1.0
    const char *signature;
    Bytes regions[REGION_COUNT]; // each takes the place of a region's file
    int64_t seed, count, tolerance;
    bool no_proof, each_pass, sram_curve, no_shrink, tosa;
    NpusimProgress *progress;
    void *progress_context;
};

// The defaults, with `options` unless that is NULL. They are not copied, so the result serves one call.
NpusimSettings settings_around(const NpusimOptions *options);

static inline NpusimSettings settings_or_defaults(const NpusimSettings *settings) {
    return settings ? *settings : settings_around(NULL);
}

struct NpusimModel {
    Handle handle;
    const char *path; // NULL if it came from memory
    LoadedFile file;
    const char *signature; // if one was chosen
    KernelChoice kernels;

    bool is_compiled; // if not, the rest is zero
    Image compiled;
    Target target;
    int cpu_operator_count;
    TimingOrigin timing_origin;
    const char *record_fault; // why the file's record of its target is of no use, or NULL

    // If it was compiled here. The compilation points into the source, which may be gone; the rest does not.
    const Compilation *compilation;
    const Findings *findings; // the checker's, on its target's platform
    CompileOptions options;
    CpuOperatorLines cpu_operators;
    MicroDifferences runtime_differences;
};

// The subgraph that inputs and outputs refer to.
const Graph *model_graph(const NpusimModel *model);

// Puts the model's path before the message, and returns false.
bool model_fail_in(const NpusimModel *model, Error *error);
bool model_must_be_source(const NpusimModel *model, Error *error);
bool model_must_be_compiled(const NpusimModel *model, Error *error);

// Keeps what a compiled model's reports say of its source.
void model_remember_source(NpusimModel *model, const Model *source);

// The tensor of model_graph with this name, or NO_TENSOR.
int model_find_tensor(const NpusimModel *model, const char *name);

// Fails with ERROR_CHECK, since the platform has too little of `memory`.
bool refuse_for_capacity(const Target *target, const char *memory, int64_t needed, int64_t capacity, Error *error);
void report_add_capacity(cJSON *report, const NpusimModel *model);

bool kernels_choose(const char *name, KernelChoice *choice, Error *error);

struct NpusimSimulation {
    Handle handle;
    const NpusimModel *model;
    NpusimMode mode;
    Simulator *simulator; // one of these two is NULL
    Reference *reference;
    bool under_way, has_result;
    Arena label;
    const char *const *blockers; // for each tensor of a reference, or each output of a simulator: see blocked.h
};

// Adds "runtime_differences", "inputs" and "outputs", and the findings about `streams`.
void report_add_differences(cJSON *report, const MicroDifferences *differences, bool compiled);
void report_add_tensors(cJSON *report, const NpusimModel *model, bool listed);
void report_add_findings(cJSON *report, const Stream *streams, const Findings *findings);

struct NpusimReport {
    Handle handle;
    cJSON *json;
    bool failed;
    ReportDetails details;
};

// Starts the report's JSON with the keys that all have.
cJSON *report_start(NpusimReport *report, const char *command, const char *path);

// Starts and fills the report of a stream with no model around it.
cJSON *report_stream_run(NpusimReport *report, const Target *target, const StreamRun *run);

// The target alone. What the options leave open comes from `record`, unless that is NULL.
bool options_resolve_target(Arena *arena, const NpusimOptions *options, const TargetRecord *record, Target *target,
                            Error *error);

// Whether any of the options says what memory to time.
bool options_name_timing(const NpusimOptions *options);
