#include "common/target/parameters.h"

// clang-format off
const ParameterRow parameter_rows[PARAMETER_COUNT] = {
    [PARAMETER_START_CYCLES]        = {"start_cycles",        "cycles",        0, 1e5},
    [PARAMETER_COMMAND_BUFFER]      = {"command_buffer",      "bytes",         64, 1 << 20},
    [PARAMETER_WORD_CYCLES]         = {"word_cycles",         "cycles",        0, 1e5},
    [PARAMETER_KERNEL_SETUP]        = {"kernel_setup",        "cycles",        0, 1e5},
    [PARAMETER_JOB_QUEUE]           = {"job_queue",           "jobs",          1, 1024},
    [PARAMETER_BUS_LATENCY]         = {"bus_latency",         "cycles",        0, 1e5},
    [PARAMETER_READ_PIPELINE]       = {"read_pipeline",       "cycles",        0, 1e5},
    [PARAMETER_WRITE_PIPELINE]      = {"write_pipeline",      "cycles",        0, 1e5},
    [PARAMETER_COPY_SETUP]          = {"copy_setup",          "cycles",        0, 1e5},
    [PARAMETER_COPY_BURSTS]         = {"copy_bursts",         "bursts",        1, 1024},
    [PARAMETER_IFM_BURSTS]          = {"ifm_bursts",          "bursts",        1, 1024},
    [PARAMETER_OFM_BURSTS]          = {"ofm_bursts",          "bursts",        1, 1024},
    [PARAMETER_WEIGHT_BUFFER]       = {"weight_buffer",       "bytes/core",    64, 1 << 20},
    [PARAMETER_SCALE_BUFFER]        = {"scale_buffer",        "bytes/core",    64, 1 << 20},
    [PARAMETER_INPUT_FILL_RATE]     = {"input_fill_rate",     "bytes/cycle",   0.01, 1024},
    [PARAMETER_INPUT_JOB_CYCLES]    = {"input_job_cycles",    "cycles",        0, 1e5},
    [PARAMETER_DECODER_INPUT_RATE]  = {"decoder_input_rate",  "bytes/cycle",   0.01, 1024},
    [PARAMETER_DECODER_RATE]        = {"decoder_rate",        "weights/cycle", 0.01, 1024},
    [PARAMETER_DEPTHWISE_RATE]      = {"depthwise_rate",      "weights/cycle", 0.01, 1024},
    [PARAMETER_MAC_JOB_CYCLES]      = {"mac_job_cycles",      "cycles",        0, 1e5},
    [PARAMETER_MAC_PIPELINE]        = {"mac_pipeline",        "cycles",        0, 1e5},
    [PARAMETER_OUTPUT_LANES]        = {"output_lanes",        "lanes/core",    0.01, 1024},
    [PARAMETER_TABLE_RATE]          = {"table_rate",          "values/cycle",  0.01, 1024},
    [PARAMETER_OUTPUT_BLOCK_CYCLES] = {"output_block_cycles", "cycles",        0, 1e5},
};
// clang-format on
