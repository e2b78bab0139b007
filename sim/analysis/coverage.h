// How much of the NPU's work a comparison of outputs has put to the test.
#pragma once

#include "sim/simulator.h"

typedef struct {
    bool ran_npu;
    bool tests_npu; // a compared output comes from a stream that ran. If not, the reference only agrees with itself
    int streams_not_run;    // in branches and loops that no input took
    int operations_not_run; // the same for kernel operations and DMAs, within streams that ran
    int blocked_outputs;    // which were not compared
} Coverage;

// Over all the inferences of the simulators that gave `results`. `blockers` has, for each output, NULL or the reason
// why it was not compared.
Coverage coverage_of(const Image *image, const RunResult *const *results, int count, const char *const *blockers);
