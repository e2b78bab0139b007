// The performance monitor: a cycle counter and a few event counters, each with an enable, an overflow and an interrupt.
#pragma once

#include "common/isa/register_map.h"
#include "sim/timing/core/timeline.h"

// Zeroed but for `npu` and `map`, it is as after a reset.
typedef struct {
    const NpuConfig *npu;
    const PmuMap *map;
    uint32_t control, enabled, overflowed, interrupting, cycle_events;
    uint64_t cycles;
    uint32_t counts[MAX_EVENT_COUNTERS], events[MAX_EVENT_COUNTERS];
} Pmu;

// Each returns false if the offset is not one of the PMU's.
bool pmu_read(const Pmu *pmu, uint32_t offset, uint32_t *value);
bool pmu_write(Pmu *pmu, uint32_t offset, uint32_t value);

void pmu_count_idle(Pmu *pmu, uint64_t cycles);
void pmu_count_run(Pmu *pmu, const TimingCounters *counters);

// Appends a sentence for each thing that the PMU is set to count, and will not.
void pmu_list_gaps(Arena *arena, const Pmu *pmu, StringList *gaps);

static inline bool pmu_interrupts(const Pmu *pmu) {
    return pmu->overflowed & pmu->interrupting;
}
