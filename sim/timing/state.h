// The engine's state.
#pragma once

#include "sim/timing/timeline.h"

typedef struct {
    OperationTiming *records;
    TimingObserver *observer;
    void *observer_context;
    UnitState units[UNIT_COUNT];
} Timing;
