// All that differs between generations of the NPU. Code outside a generation's own folders asks this, and never tests
// which one it has.
#pragma once

#include "common/isa/buffers.h"
#include "common/isa/caution.h"
#include "common/isa/commands.h"
#include "common/isa/device.h"
#include "common/isa/limits.h"
#include "common/isa/weight_codec.h"

typedef struct {
    int32_t channel_group; // how many channels of one pixel the MAC array and the output unit take at a time
    int32_t (*channels_at_once)(const NpuConfig *npu); // of the OFM, in the whole NPU
} MacGeometry;

typedef struct Generation {
    uint32_t architecture; // the ID word of a driver payload
    Limits limits;
    MacGeometry mac;
    const struct Dialect *dialect;
    const CommandSet *commands;
    const BufferRules *buffers;
    const WeightCodec *weights;
    const ScaleCodec *scales;
    const DeviceRegisters *device;
    const Construct *unwitnessed; // up to the first without a test

    // For people, what it has besides its MACs: "1 core, 24 KiB of SHRAM".
    const char *(*describe)(Arena *arena, const NpuConfig *npu);
    // Gives a new operation the settings that the compiler uses wherever it has no choice to make.
    void (*prepare)(const NpuConfig *npu, Operation *operation);
    // Checks an operation of any kind against the rules that `limits` cannot state.
    void (*find_breaches)(const NpuConfig *npu, const Operation *operation, const BreachSink *sink);
} Generation;

extern const Generation u55_generation, u85_generation;

static const Generation *const generations[GENERATION_COUNT] = {
    [GENERATION_U55] = &u55_generation, [GENERATION_U85] = &u85_generation};

static inline const Generation *generation_of(const NpuConfig *npu) {
    return generations[npu->generation];
}

static inline const Limits *limits_of(const NpuConfig *npu) {
    return &generation_of(npu)->limits;
}

static inline int32_t channels_at_once(const NpuConfig *npu) {
    return generation_of(npu)->mac.channels_at_once(npu);
}

// Every operation that is not decoded from a stream goes through this, once its kind is set.
static inline void prepare_operation(const NpuConfig *npu, Operation *operation) {
    operation->generation = npu->generation;
    generation_of(npu)->prepare(npu, operation);
}
