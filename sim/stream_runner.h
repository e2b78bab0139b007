// Runs command streams on memory that the caller owns, with no model around them: values, time and checks.
#pragma once

#include "common/target/platform.h"
#include "sim/check/reporter.h"
#include "sim/datapath/datapath.h"
#include "sim/timing/core/timeline.h"

typedef struct StreamRunner StreamRunner;

// Zeroed, it asks for values, timing and checks on the NPU's default platform.
typedef struct {
    const Platform *platform; // it is copied
    bool skip_values;         // memory is then neither read nor written
    bool skip_timing;         // the checker still times a stream that breaks a rule, to judge it
    bool skip_checks;         // a stream is still kept within its regions and the limit on work
    bool record_operations;   // fills StreamRun.records
    KernelChoice kernels;
    double work_limit; // 0: MAX_STREAM_WORK
} StreamRunnerOptions;

// It keeps decoded weights from one run to the next, and serves one thread at a time. `options` may be NULL. It fails
// if this processor cannot run the kernels.
StreamRunner *stream_runner_create(const NpuConfig *npu, const StreamRunnerOptions *given, Error *error);
void stream_runner_destroy(StreamRunner *runner);

// For Region.size where there is only a base pointer, as in hardware. The region then ends at the last byte that the
// stream touches, and the caller vouches for that much memory.
#define REGION_SIZE_UNKNOWN SIZE_MAX

// How far into each region the stream reaches, in bytes: 0 for one that it leaves alone. A caller that does not trust
// the stream maps that much, or checks that it has. It fails with ERROR_CHECK on an illegal command.
bool stream_region_sizes(const NpuConfig *npu, const uint32_t *words, int word_count, int64_t sizes[REGION_COUNT],
                         Error *error);

typedef struct {
    TimingCounters counters; // with skip_timing, only `macs`
    Findings findings;
    OperationList operations; // as they were executed
    OperationTiming *records; // one for each of those, or NULL
    int completed;            // how many of them have put their values in memory
} StreamRun;

// Runs the words up to the first STOP, on an idle NPU. Regions may overlap, and all their bytes count as written. One
// with NULL data is not mapped, except that with skip_values a size alone maps it.
//
// Hazards do not make it fail: look at the result. It fails with ERROR_CHECK on a stream that cannot be run (an illegal
// command, an access outside a region, a damaged weight stream), which is then among the hazards too. Only the last of
// these is found after memory has changed.
bool stream_runner_run(StreamRunner *runner, const uint32_t *words, int word_count, const Region regions[REGION_COUNT],
                       Error *error);

// Of the latest run, failed or not, and valid until the next starts.
const StreamRun *stream_runner_result(const StreamRunner *runner);

// The pieces of a run, for a caller with decoded streams that have passed guard_stream.

// The options, with the platform and the limit on work filled in.
const StreamRunnerOptions *stream_runner_options(const StreamRunner *runner);

// Who follows a stream's timeline, whose cycles start at 0. Any member may be NULL.
typedef struct {
    OperationTiming *records; // room for one for each operation
    void (*observer)(void *context, const TimingEvent *event);
    void *context;
} TimelineSink;

// The time and the MACs of these operations on an idle NPU. With skip_timing, only `macs`.
TimingCounters stream_runner_time(StreamRunner *runner, const OperationList *operations, TimelineSink sink);

// Computes operations [first, end) of the reporter's stream. Not with skip_values. `plans` may be NULL, or have one for
// each operation of a stream that runs again and again on this memory. Returns `end`, or the operation that failed.
int stream_runner_compute(StreamRunner *runner, const Reporter *reporter, int first, int end, KeptPlan *plans,
                          Memory *memory, Error *error);
