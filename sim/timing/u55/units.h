// How the U55's and U65's units take an operation. Each function fills in its unit's part of the plan.
#pragma once

#include "sim/timing/pipeline/model.h"

// Units reach the SHRAM through ports of this width, and a pixel in an input buffer takes whole words.
enum { SHRAM_WORD_BYTES = 8 };

static inline int cores_of(const TimingMachine *machine, const Operation *operation) {
    return (int)clamp64(operation->u55.cores, 1, machine->npu->cores);
}

void u55_plan_shram(KernelPlan *plan);
void u55_plan_mac(const TimingMachine *machine, KernelPlan *plan);
void u55_plan_decoder(const TimingMachine *machine, KernelPlan *plan);
void u55_plan_output(const TimingMachine *machine, KernelPlan *plan);

void u55_pmu_counters(const TimingCounters *counters, PmuCounter out[PMU_COUNTER_COUNT]);

extern const TimingModel u55_timing_model;
