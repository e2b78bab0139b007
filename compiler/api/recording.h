// One inference, simulated once and kept, so that a debugger can look at any step or cycle of it in any order: its
// timing, memory and findings, and how it compares with the source network. Like details.h, this is not installed.
#pragma once

#include "compiler/api/details.h"
#include "compiler/verify/verify.h"
#include "sim/analysis/history.h"
#include "sim/analysis/liveness.h"
#include "sim/analysis/replay.h"

typedef struct {
    const NpusimModel *compiled;
    const NpusimModel *source; // the network to compare with, or NULL
    const void *const *inputs; // one for each of the model's
    // In place of those: the input of one operator on which a proof with this seed finds that operator to differ
    bool stages_difference;
    uint64_t seed;
} RecordingRequest;

typedef struct {
    const Image *compiled; // where it can be, a file without a source map is given its source's operators
    const Platform *platform;
    const RunResult *result; // 0 cycles if the streams cannot run
    Layers layers;
    Liveness liveness;
    Replay *replay;
    History *history;    // NULL without values
    const char *trouble; // why time or values are missing or end early, or NULL

    const Model *source;    // or NULL
    const char *uncompared; // why there is no `matching`, or NULL if there is one
    Matching matching;
    const StagedDifference *staged; // or NULL. With it, `matching` holds one element of one operation

    // For the functions below only.
    Simulator *simulator;
    Reference *reference;
} Recording;

// A stream that cannot be run is no failure: it has what can be known of it, and `trouble`. The recording lives in
// `arena`, and the models must outlive it. Messages name the file.
Recording *recording_create(Arena *arena, const RecordingRequest *request, Error *error);
void recording_destroy(Recording *recording);

// A tensor of the compiled graph, once the step that the history stands at is done. NULL if it has no value.
const void *recording_tensor(const Recording *recording, int tensor);

// A tensor of the source graph, as the reference computed it. NULL if it has no value.
const void *recording_reference_tensor(const Recording *recording, int tensor);
