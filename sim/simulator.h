// Runs a whole image: its streams on a stream runner, its CPU operators on its container's reference, and the checker
// over both.
#pragma once

#include "common/image/image.h"
#include "common/target/platform.h"
#include "sim/check/finding.h"
#include "sim/datapath/datapath.h"
#include "sim/timing/core/timeline.h"

typedef struct Simulator Simulator;

// One step of an inference: an operation of a stream, waits included, or a whole CPU operator with all that it calls.
typedef struct {
    int operator_index; // in the graph
    int stream;         // NO_STREAM for a CPU operator
    int operation;      // NO_OPERATION for a CPU operator
} Step;

// Zeroed, it asks for values, timing and checks on the NPU's default platform.
typedef struct {
    const Platform *platform; // it is copied
    bool skip_values;         // CPU operators then need not be supported
    bool skip_timing;         // the checker still times a stream that breaks a rule, to judge it
    bool skip_checks;         // a stream is still kept within its regions and the limit on work
    bool record_operations;   // fills StreamTiming.operations
    KernelChoice kernels;
    double work_limit; // 0: MAX_STREAM_WORK
    // What simulator_check found on this platform, or NULL. It serves the first inference, and must outlive that.
    const Findings *known_findings;

    // Called after each step, when memory holds its result. Returning false ends simulator_run early, with success.
    bool (*after_step)(void *context, Simulator *simulator, Step step);
    // Told of each event on each stream's timeline, whose cycles start at 0.
    void (*observer)(void *context, int stream, const TimingEvent *event);
    void *context;
} SimulatorOptions;

typedef struct {
    int64_t start;               // the cycles of the streams before it
    TimingCounters counters;     // of one run
    int runs;                    // 1, unless the image may jump
    OperationTiming *operations; // one for each operation, or NULL
} StreamTiming;

// The streams that one IF or WHILE of the entry ran in other subgraphs, each as often as it ran.
typedef struct {
    int operator_index;
    TimingCounters counters;
} CallTiming;

typedef struct {
    TimingCounters counters; // over all that ran; `cycles` is the NPU's active time. With skip_timing, only `macs`
    StreamTiming *streams;   // the entry's
    LIST(CallTiming) calls;  // these grow as the steps are taken. With skip_values they are those for inputs of 0
    Findings findings;
    bool **has_run;       // by subgraph and stream: whether it has computed values, in this inference or an earlier one
    bool ***has_executed; // the same by operation, for a stream that branches. NULL for any other
} RunResult;

// It keeps pointing at `compiled`, and serves one thread at a time. `options` may be NULL. It fails on a CPU operator
// that the reference interpreter lacks.
Simulator *simulator_create(const Image *compiled, const SimulatorOptions *options, Error *error);
void simulator_destroy(Simulator *simulator);

// Where to put the graph's input `index`. It starts as zeros, and runs leave it alone. NULL with skip_values.
void *simulator_input(Simulator *simulator, int index);

// The graph's output `index` after a run. NULL with skip_values.
const void *simulator_output(const Simulator *simulator, int index);

// One inference. Each call simulates everything again; only decoded commands and packed weights are kept. Variables
// keep their values from one call to the next.
//
// Hazards do not make it fail: look at the result. It fails with ERROR_CHECK on a stream that cannot be run at all (an
// illegal command, an access outside a region, a damaged weight stream), which is then among the hazards too.
bool simulator_run(Simulator *simulator, Error *error);

// The checker alone, with no values and no timing. It fails as simulator_run does.
bool simulator_check(Arena *arena, const Image *compiled, const Platform *platform, Findings *findings, Error *error);

// Of the latest inference, and valid until the next starts.
const RunResult *simulator_result(const Simulator *simulator);

// Returns variables to their state before the first inference.
void simulator_reset(Simulator *simulator);

// Times and most findings do not depend on values, so later inferences take them from the first. After this call, the
// next one works them out again.
void simulator_forget(Simulator *simulator);

// Whether the inferences that start from now on fill StreamTiming.operations, as far as `record_operations` allows.
// That takes a tenth of the timing engine's time.
void simulator_keep_records(Simulator *simulator, bool keeps);

// simulator_run in pieces. Starting does all that does not depend on values, so the result has the timing and nearly
// all findings before the first step. To go back, reset, start again and step forward.
bool simulator_start(Simulator *simulator, Error *error);
bool simulator_finished(const Simulator *simulator);
Step simulator_next_step(const Simulator *simulator); // unless finished
bool simulator_step(Simulator *simulator, Error *error);
bool simulator_finish(Simulator *simulator, Error *error); // all the steps that are left

// If the latest step ended a stream that branches, the operations that it executed, until the next step. Else NULL.
const Stream *simulator_ended_path(const Simulator *simulator);

// Memory as it is now; NULL with skip_values. A stream's has its regions, for datapath_read_element and the like.
Memory *simulator_memory(Simulator *simulator, int stream);
uint8_t *simulator_store(Simulator *simulator, int store); // a read-only one must not be written
const void *simulator_tensor(const Simulator *simulator, int tensor);
