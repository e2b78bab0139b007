#include "common/isa/parameters.h"

#define ALL(value) \
    { value, value, value, value, value, value }
#define BY_PRODUCT(u55, u65) \
    { u55, u55, u55, u55, u65, u65 }

const ParameterRow parameter_rows[PARAMETER_COUNT] = {
    [PARAMETER_START_CYCLES] = {"start_cycles", "cycles", ALL(100)},
    [PARAMETER_COMMAND_BUFFER] = {"command_buffer", "bytes", ALL(128)},
    [PARAMETER_WORD_CYCLES] = {"word_cycles", "cycles", ALL(1)},
    [PARAMETER_KERNEL_SETUP] = {"kernel_setup", "cycles", ALL(10)},
    [PARAMETER_COPY_SETUP] = {"copy_setup", "cycles", ALL(4)},
    [PARAMETER_BUS_LATENCY] = {"bus_latency", "cycles", ALL(2)},
    [PARAMETER_READ_PIPELINE] = {"read_pipeline", "cycles", ALL(4)},
    [PARAMETER_WRITE_PIPELINE] = {"write_pipeline", "cycles", ALL(8)},
    [PARAMETER_IFM_BURSTS] = {"ifm_bursts", "bursts", BY_PRODUCT(32, 64)},
    [PARAMETER_OFM_BURSTS] = {"ofm_bursts", "bursts", BY_PRODUCT(16, 32)},
    [PARAMETER_COPY_BURSTS] = {"copy_bursts", "bursts", BY_PRODUCT(16, 32)},
    [PARAMETER_WEIGHT_BUFFER] = {"weight_buffer", "bytes", BY_PRODUCT(512, 1024)},
    [PARAMETER_SCALE_BUFFER] = {"scale_buffer", "bytes", ALL(256)},
    [PARAMETER_INPUT_JOB_CYCLES] = {"input_job_cycles", "cycles", ALL(2)},
    [PARAMETER_DECODER_RATE] = {"decoder_rate", "weights/cycle", ALL(8)},
    [PARAMETER_DECODER_INPUT] = {"decoder_input", "bytes/cycle", ALL(16)},
    [PARAMETER_MAC_JOB_CYCLES] = {"mac_job_cycles", "cycles", ALL(2)},
    [PARAMETER_MAC_PIPELINE] = {"mac_pipeline", "cycles", ALL(10)},
    [PARAMETER_OUTPUT_BLOCK_CYCLES] = {"output_block_cycles", "cycles", ALL(4)},
    [PARAMETER_OUTPUT_SLOWNESS] = {"output_slowness", "ratio", ALL(1)},
};
