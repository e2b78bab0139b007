// Hands each call to the model of the NPU's generation.
#include "sim/timing/timing.h"

#include "sim/timing/u55/units.h"
#include "sim/timing/u85/units.h"

const TimingModel *timing_model(const NpuConfig *npu) {
    static const TimingModel *const models[GENERATION_COUNT] = {
        [GENERATION_U55] = &u55_timing_model, [GENERATION_U85] = &u85_timing_model};
    return models[npu->generation];
}

void timing_start(Timing *timing, const NpuConfig *npu, const Platform *platform, const Operation *operations,
                  int count) {
    pipeline_start(&timing->pipeline, timing_model(npu), npu, platform, operations, count);
}

int64_t timing_next_event(const Timing *timing) {
    return engine_next_event(&timing->core);
}

bool timing_run(Timing *timing, int64_t until) {
    TimingCore *core = &timing->core;
    pipeline_run(&timing->pipeline, until);
    core->paused_at = core->has_ended ? core->now : max64(core->paused_at, until);
    return core->has_ended;
}

TimingProgress timing_progress(const Timing *timing) {
    return pipeline_progress(&timing->pipeline);
}

OperationDemand operation_demand(const NpuConfig *npu, const Platform *platform, const Operation *operation) {
    return pipeline_demand(timing_model(npu), npu, platform, operation);
}

int64_t timing_now(const Timing *timing) {
    return timing->core.paused_at;
}

TimingCounters timing_counters(const Timing *timing) {
    TimingCounters counters = timing->core.counters;
    counters.cycles = timing->core.paused_at;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        counters.unit_cycles[unit][timing->core.units[unit].cause] +=
            timing->core.paused_at - timing->core.units[unit].since;
    return counters;
}

int64_t timing_cycles(const NpuConfig *npu, const Platform *platform, const Operation *operations, int count,
                      int64_t limit) {
    Timing timing;
    timing_start(&timing, npu, platform, operations, count);
    return timing_run(&timing, limit) ? timing.core.now : timing_next_event(&timing);
}
