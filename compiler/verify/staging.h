// Runs both sides on the input that the prover chose for one operator. The network runs as usual up to there, and then
// that input takes the place of what it has computed.
#pragma once

#include "common/ref/reference.h"
#include "compiler/prove/scene.h"
#include "compiler/verify/matching.h"

typedef struct {
    OperatorDifference difference;
    DifferenceScene scene;
} StagedDifference;

// Runs one inference as far as the differing operation, and gives its element beside the reference's. `reference` and
// `simulator` are at their start, and the second calls staging_plant after each step.
bool staging_run(const StagedDifference *staged, const Model *source, const Image *compiled, Reference *reference,
                 Simulator *simulator, Mismatch *outcome, Error *error);

void staging_plant(const StagedDifference *staged, Simulator *simulator, Step step);

// Whether the two sides, when they are really run, give the same value after all.
bool staging_refutes(const StagedDifference *staged, const Model *source, const Image *compiled,
                     const Platform *platform);
