// The NPU's rates, depths and fixed costs: all that the timing engine knows besides its structure.
// docs/timing.md says where each value comes from.
#pragma once

#include "common/isa/npu_config.h"

typedef enum {
    PARAMETER_START_CYCLES,
    PARAMETER_COMMAND_BUFFER,
    PARAMETER_WORD_CYCLES,
    PARAMETER_KERNEL_SETUP,
    PARAMETER_COPY_SETUP,
    PARAMETER_BUS_LATENCY,
    PARAMETER_READ_PIPELINE,
    PARAMETER_WRITE_PIPELINE,
    PARAMETER_IFM_BURSTS,
    PARAMETER_OFM_BURSTS,
    PARAMETER_COPY_BURSTS,
    PARAMETER_WEIGHT_BUFFER,
    PARAMETER_SCALE_BUFFER,
    PARAMETER_INPUT_JOB_CYCLES,
    PARAMETER_DECODER_RATE,
    PARAMETER_DECODER_INPUT,
    PARAMETER_MAC_JOB_CYCLES,
    PARAMETER_MAC_PIPELINE,
    PARAMETER_OUTPUT_BLOCK_CYCLES,
    PARAMETER_OUTPUT_SLOWNESS,
    PARAMETER_COUNT,
} Parameter;

typedef struct {
    const char *name, *unit;
    float values[NPU_CONFIG_COUNT]; // in the order of npu_configs
} ParameterRow;

extern const ParameterRow parameter_rows[PARAMETER_COUNT];
