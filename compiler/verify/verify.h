// Holds a compiled model against its source: the same outputs on every trial, no hazard, and then a proof that they
// are the same on every input, as far as one is found.
#pragma once

#include "compiler/compiler.h"
#include "compiler/prove/prove.h"
#include "compiler/verify/error_size.h"
#include "compiler/verify/matching.h"
#include "compiler/verify/staging.h"
#include "compiler/verify/trials.h"
#include "sim/analysis/coverage.h"

typedef struct {
    TrialList trials;
    int threads;                  // 0: one per core
    uint64_t seed;                // of the proof's fingerprints and samples
    int64_t tolerance;            // in steps
    bool skip_proof, hurry_proof; // the second keeps it to small networks
    // For verify_compilation, or NULL: the last file that it found exact, which it need not try again.
    struct ProvenFile *proven;
} VerifyOptions;

typedef enum {
    VERDICT_EXACT,
    VERDICT_INTERFACE, // the inputs or outputs are not the source's
    VERDICT_BROKEN,    // it did not compile, or could not be run to the end
    VERDICT_MISMATCH,
    VERDICT_HAZARD,    // the values are right in order, but not with the overlap that the stream allows
    VERDICT_DIFFERS,   // an operator does on some input of its own, though no input of the network was found to show it
    VERDICT_TOLERATED, // a mismatch or a difference, and none that was found is beyond the tolerance
} VerdictKind;

typedef struct {
    VerdictKind kind;
    const char *message; // a sentence on what is wrong, or NULL
    int compared;        // trials; the rest are made-up ones that the reference refused
    int inferences;      // for each trial: more than one if the network has state
    Coverage coverage;
    Findings findings;
    int cpu_operators;   // if it was compiled here
    int64_t least_bytes; // if the budget could not be met: the least that can
    // With `has_mismatch`: the earliest trial, and the inference of it, that went wrong
    Trial trial;
    int inference;
    bool has_mismatch; // so with VERDICT_TOLERATED too
    Mismatch mismatch;
    ErrorSize error_size; // over all the trials
    NetworkProof proof;
    bool can_stage; // stage_difference gives the proof's difference
} Verdict;

static inline bool verdict_passes(const Verdict *verdict) {
    return verdict->kind == VERDICT_EXACT || verdict->kind == VERDICT_TOLERATED;
}

typedef struct ProvenFile {
    Arena arena; // the caller frees it
    Bytes file;
    Verdict verdict;
} ProvenFile;

// It fails only if there can be no verdict, as when the reference lacks an operator. `platform` may be NULL.
bool verify_compiled(Arena *arena, const Model *source, const Image *compiled, const Platform *platform,
                     const VerifyOptions *options, Verdict *verdict, Error *error);

// Compiles first, and verifies what reading the file back gives. A budget that cannot be met is a failure with
// ERROR_CHECK, and no verdict.
bool verify_compilation(Arena *arena, const Model *source, const CompileOptions *compile_options,
                        const VerifyOptions *options, Verdict *verdict, Error *error);

// Tries the proof alone, and fails unless it finds a difference that both sides can be run on. The two models must have
// the same inputs and outputs.
bool stage_difference(Arena *arena, const Model *source, const Image *compiled, const Platform *platform, uint64_t seed,
                      StagedDifference *staged, Error *error);

// "operator 3 (CONV_2D 'block1/conv')"
const char *source_operator_label(Arena *arena, const Graph *graph, int index);

// "in operator 3 (CONV_2D 'block1/conv'), weight [3,0,0,7] is 12, the source has 13"
const char *difference_text(Arena *arena, const Graph *graph, const OperatorDifference *difference);

typedef struct {
    const char *name;
    Verdict after;   // with the passes up to this one, and no later ones
    Verdict without; // with all the others
} PassVerdict;

typedef struct {
    Verdict before; // with every pass off
    LIST(PassVerdict) passes;
    const Verdict *failure; // the one that tells most, or NULL if all are exact
    const char *culprit;    // the pass that this points to, or NULL
    bool needed;            // the model breaks without that pass, and not with it
} PassVerdicts;

// Passes that `compile_options` disables stay off. Where a pass is needed to meet the budget, the budget is raised.
bool verify_each_pass(Arena *arena, const Model *source, const CompileOptions *compile_options,
                      const VerifyOptions *options, PassVerdicts *verdicts, Error *error);

// More than one if the network has state. The reference must accept them all for a trial to count.
int inferences_per_trial(const Graph *graph);
