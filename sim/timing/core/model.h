// What a generation gives the timing engine: its units' behaviour, and the names under which it reports.
#pragma once

#include "sim/timing/core/engine.h"
#include "sim/timing/core/progress.h"

// What one operation asks of each unit, from the engine's own rates, in time that does not depend on its size.
typedef struct {
    int64_t mac, decoder, output;
    int64_t ports[PORT_COUNT]; // at the port's sustained rate; one block stands for all of its size, so not exact
    int64_t bound;             // the operation's pace if its units overlap perfectly: no less than any of the above
} OperationDemand;

// Each `core` is the first member of the generation's own state. timing.h says what the functions do.
typedef struct {
    const char *unit_names[UNIT_COUNT], *cause_names[CAUSE_COUNT];
    void (*pmu_counters)(const TimingCounters *counters, PmuCounter out[PMU_COUNTER_COUNT]);
    void (*start)(TimingCore *core, const NpuConfig *npu, const Platform *platform, const Operation *operations,
                  int count);
    void (*run)(TimingCore *core, int64_t until);
    TimingProgress (*progress)(const TimingCore *core);
    OperationDemand (*operation_demand)(const NpuConfig *npu, const Platform *platform, const Operation *operation);
} TimingModel;
