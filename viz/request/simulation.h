// A compiled model run on samples and, if its source is at hand, compared with the reference.
#pragma once

#include "sim/analysis/coverage.h"
#include "viz/request/samples.h"
#include "viz/request/subject.h"

typedef struct {
    int sample, count;
} SampleFindings;

typedef struct {
    const Arguments *arguments;
    const Subject *subject;
    const Samples *inputs;
    Samples outputs;
    // Time does not depend on values, so only the first sample is timed. For the rest, each worker has a simulation.
    NpusimSimulation *first, **others;
    SampleFindings *most_findings;
    int workers;
    bool compared;
    Coverage coverage;    // of that comparison, over all the samples
    const char *mismatch; // the first difference from the reference, or NULL
} Simulation;

// With no `inputs` it only counts cycles. Hazards and a mismatch do not make it fail; simulation_judge does that.
// Call simulation_free whether or not it succeeds.
bool simulation_run(Arena *arena, const Arguments *arguments, const Subject *subject, const Samples *inputs,
                    Simulation *simulation, Error *error);
void simulation_free(Simulation *simulation);

// Also valid after simulation_run has failed with ERROR_CHECK.
const RunResult *simulation_result(const Simulation *simulation);

// Tells the findings on standard error, and fails with ERROR_CHECK on a hazard or a mismatch.
bool simulation_judge(const Simulation *simulation, Error *error);
