// When things happen: a deterministic event simulation of one command stream. It looks at no values, allocates nothing
// and keeps all of its state in one struct, so a copy of that struct is a snapshot.
//
// Operations must have extents, taps, strides, dilations and blocks of at least 1, and valid regions and element sizes.
// Nothing else need be legal. Of weights and scales only the region and length count. An operation whose end_word is 0
// has not been emitted, and is taken to need the usual number of command words for its kind.
#pragma once

#include "common/isa/operation.h"
#include "common/target/platform.h"
#include "sim/timing/core/timeline.h"
#include "sim/timing/pipeline/state.h"

typedef union {
    TIMING_OPEN_MEMBERS;
    TimingCore core;
    Pipeline pipeline;
} Timing;

// Reports take the names of units, causes and counters from here.
const TimingModel *timing_model(const NpuConfig *npu);

static inline const char *port_name(const NpuConfig *npu, int port) {
    return timing_model(npu)->unit_names[UNIT_AXI0 + port];
}

// The total for a list of operations, which need not end in STOP. Gives up, with some value above `limit`, as soon as
// the total is known to exceed it.
int64_t timing_cycles(const NpuConfig *npu, const Platform *platform, const Operation *operations, int count,
                      int64_t limit);

// The operations must outlive the Timing and its copies. Afterwards, and between runs, the caller may set:
//   timing->records    room for `count` items; each is written whole when its operation ends, so replays do no harm
//   timing->observer   and timing->observer_context
// and read timing->units, which says what each unit is doing. Records and EVENT_OPERATION cover only the part of a run
// for which one of the two was set.
void timing_start(Timing *timing, const NpuConfig *npu, const Platform *platform, const Operation *operations,
                  int count);

// Runs up to cycle `until`, with all that happens at that cycle, and returns whether the stream has ended. Where a run
// pauses makes no difference to it.
bool timing_run(Timing *timing, int64_t until);

// The cycle that the run has reached: the total, once it has ended.
int64_t timing_now(const Timing *timing);
// The next cycle at which something changes, or TIMING_FOREVER after the end.
int64_t timing_next_event(const Timing *timing);
// Up to timing_now. A train's beats count when its last burst is accepted.
TimingCounters timing_counters(const Timing *timing);

TimingProgress timing_progress(const Timing *timing);

OperationDemand operation_demand(const NpuConfig *npu, const Platform *platform, const Operation *operation);
