// What the project's own front doors, the command and the viewer, get from the library beyond npusim.h. They show more
// than its users need: operations, timelines, the graph. A description is read-only, and lives as long as its handle.
//
// A front door loads, compiles, simulates, checks and verifies only through these two headers, so that all get the same
// checks and figures. If one needs more, add it here. This header is not installed, and may change with any release.
#pragma once

#include "common/ref/tflite/micro.h"
#include "compiler/api/npusim.h"
#include "compiler/compiler.h"
#include "compiler/fuzz/fuzz.h"
#include "compiler/profile/profile.h"
#include "sim/simulator.h"

// For `return FROM_LIBRARY(error, &failure)` after a call to npusim.h has failed.
#define FROM_LIBRARY(error, failure) (error_set(error, (ErrorKind)(failure)->status, "%s", (failure)->message), false)

// Models

// What chose the memory that a model is timed on.
typedef enum { TIMING_REQUESTED, TIMING_RECORDED, TIMING_ASSUMED } TimingOrigin;

typedef struct {
    const char *path; // NULL if it came from memory
    Bytes file;
    bool is_c_source;     // `file` is an array that the file at `path` defines
    const Model *network; // as the file has it

    // The rest is zero for a source network.
    const Image *compiled;
    const Target *target; // its platform is the one that is simulated
    TimingOrigin timing_origin;
    const char *record_fault;       // why the file's record of its target is of no use, or NULL
    const Compilation *compilation; // if it was compiled here. Its model points into the source's
    const Findings *findings;       // likewise: what the checker found on its target's platform
} ModelDetails;

ModelDetails model_details(const NpusimModel *model);

// The SRAM that a compiled model takes: its arena, its cache and its own file, where the target puts those in SRAM.
int64_t model_sram_bytes(const NpusimModel *model);

// Fails with ERROR_CHECK if that is more than its platform has, or if its file is larger than the flash.
bool model_fits(const NpusimModel *model, Error *error);

// The largest budget that is of use: the platform's SRAM, or else as much as any network takes.
int64_t target_sram_limit(const Target *target);

typedef struct {
    const char *kind, *name;
    const char *reason; // NULL unless the model was compiled here
    int subgraph;
} CpuOperatorLine;

typedef LIST(CpuOperatorLine) CpuOperatorLines;

// Of a compiled model.
CpuOperatorLines model_cpu_operators(Arena *arena, const NpusimModel *model);

// The runtime, the driver and the CPU operators of one inference, in firmware that is built without optimisation.
typedef struct {
    int64_t instructions;
    int left_out; // operators that it has no rate for
} CpuEstimate;

CpuEstimate model_cpu_estimate(const NpusimModel *model);
void report_add_cpu_estimate(cJSON *report, const NpusimModel *model, const TimingCounters *counters);

// Where TFLite Micro would not compute what npusim does.
MicroDifferences model_runtime_differences(Arena *arena, const NpusimModel *model);

// Times a compiled model on other memory from now on. What the platform points to must outlive the model.
void model_set_platform(NpusimModel *model, const Platform *platform);

// Frees the model when the arena is freed. Returns `model`, which may be NULL.
NpusimModel *model_free_with(Arena *arena, NpusimModel *model);

// Compiling

// Reads the configuration and platform files, and checks every name. `options` may be NULL.
bool options_resolve(Arena *arena, const NpusimOptions *options, CompileOptions *resolved, Error *error);

// npusim_compile for options that are resolved already, and perhaps changed since. They must outlive the result.
NpusimModel *model_compile(const NpusimModel *source, const CompileOptions *options, Error *error);

// The same. On failure, `*too_big` says whether the cause was the budget or the platform's memory.
NpusimModel *model_compile_within(const NpusimModel *source, const CompileOptions *options, bool *too_big,
                                  Error *error);

// Simulations

// All zero before the first inference, and for NULL.
const RunResult *simulation_latest_result(const NpusimSimulation *simulation);

// One inference of a compiled model without values or checks. `observer` hears each event of each stream's timeline.
typedef void TimelineObserver(void *context, int stream, const TimingEvent *event);
bool model_time(const NpusimModel *model, TimelineObserver *observer, void *context, TimingCounters *counters,
                Error *error);

// The checker alone, for a compiled model whose CPU operators cannot be run.
bool model_check(Arena *arena, const NpusimModel *model, Findings *findings, Error *error);

// Whether the streams are legal and stay within their regions, as an analysis of their memory needs.
bool image_can_run(Arena *arena, const Image *compiled, Error *error);

double target_seconds(const Target *target, int64_t cycles);
double target_joules(const Target *target, const TimingCounters *counters);  // NAN if the platform has no coefficients
double target_mac_use(const Target *target, const TimingCounters *counters); // from 0 to 1

// Reports

typedef struct {
    const char *key;     // NULL if it is the first subgraph and no signature was chosen
    const Model *source; // both have the signature's subgraph as their entry
    const Image *compiled;
    TrialList trials; // the values of given inputs are still the caller's
    Verdict verdict;
} SignatureVerdict;

// What a report's JSON was made from. Each kind of report fills its own members.
typedef struct {
    // npusim_verify
    LIST(SignatureVerdict) signatures;
    const SignatureVerdict *telling; // the one that the JSON is about
    MicroDifferences runtime_differences;

    PassVerdicts passes;    // npusim_verify_passes
    const Profile *profile; // npusim_profile
    Table table;            // those two: a row for each pass or operator
    FuzzResult fuzz;        // npusim_fuzz
} ReportDetails;

const ReportDetails *report_details(const NpusimReport *report);

// Exact, but with nothing on the NPU.
bool verdict_is_unjudged(const Verdict *verdict);
const char *verdict_name(const Verdict *verdict);

// npusim_fuzz for any 64-bit seed. `npu` may be NULL, for a random one.
NpusimReport *report_fuzz_case(uint64_t seed, bool shrink, bool tosa, const char *npu, NpusimError *error);

// npusim_report_text as it comes, since a trace can be long.
bool report_write(NpusimReport *report, const char *format, FILE *stream, Error *error);

// Frees the report when the arena is freed. Returns `report`, which may be NULL.
NpusimReport *report_free_with(Arena *arena, NpusimReport *report);

// The parts of reports, for a command that adds keys of its own.
void report_add_heading(cJSON *report, const char *command, const char *path); // `path` may be NULL
void report_add_model(cJSON *report, const NpusimModel *model); // target, memory, CPU operators and signatures
void report_add_runtime(cJSON *report, const NpusimModel *model);
void report_add_timing(cJSON *report, const Target *target, const TimingCounters *counters);

// All of npusim_run_report but the heading, for a data set. `simulation` and `exact` may be NULL.
void report_add_run(cJSON *report, const NpusimModel *model, const NpusimSimulation *simulation, int samples,
                    const bool *exact);
