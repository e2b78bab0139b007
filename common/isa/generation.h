// All that differs between generations of the NPU. Code outside a generation's own folders asks this, and never tests
// which one it has.
#pragma once

#include "common/isa/limits.h"

typedef struct Generation {
    Limits limits;
    // Gives a new operation the settings that the compiler uses wherever it has no choice to make.
    void (*prepare)(const NpuConfig *npu, Operation *operation);
} Generation;

extern const Generation u55_generation;

static const Generation *const generations[GENERATION_COUNT] = {[GENERATION_U55] = &u55_generation};

static inline const Generation *generation_of(const NpuConfig *npu) {
    return generations[npu->generation];
}

static inline const Limits *limits_of(const NpuConfig *npu) {
    return &generation_of(npu)->limits;
}

// Every operation that is not decoded from a stream goes through this, once its kind is set.
static inline void prepare_operation(const NpuConfig *npu, Operation *operation) {
    operation->generation = npu->generation;
    generation_of(npu)->prepare(npu, operation);
}
