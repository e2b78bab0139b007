// How the U85's units take an operation, or a chain of them. Each function fills in its unit's part of the plan.
#pragma once

#include "sim/timing/pipeline/model.h"

void u85_plan_mac(const TimingMachine *machine, KernelPlan *plan);
void u85_plan_buffers(const TimingMachine *machine, KernelPlan *plan);
void u85_plan_decoder(const TimingMachine *machine, KernelPlan *plan);
void u85_plan_output(const TimingMachine *machine, KernelPlan *plan);

void u85_pmu_counters(const TimingCounters *counters, PmuCounter out[PMU_COUNTER_COUNT]);

extern const TimingModel u85_timing_model;
