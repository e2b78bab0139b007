#include "common/target/parameters.h"

// clang-format off
const ParameterRow parameter_rows[PARAMETER_COUNT] = {
    //                                                                         U55                       U65
    //                                                                         32    64    128   256     256   512
    [PARAMETER_START_CYCLES]        = {"start_cycles",        "cycles",        {375,  375,  375,  375,    375,  375}},
    [PARAMETER_COMMAND_BUFFER]      = {"command_buffer",      "bytes",         {64,   64,   64,   64,     256,  256}},
    [PARAMETER_WORD_CYCLES]         = {"word_cycles",         "cycles",        {1,    1,    1,    1,      1,    1}},
    [PARAMETER_KERNEL_SETUP]        = {"kernel_setup",        "cycles",        {16,   16,   16,   16,     16,   16}},
    [PARAMETER_JOB_QUEUE]           = {"job_queue",           "jobs",          {4,    4,    4,    4,      4,    4}},
    [PARAMETER_BUS_LATENCY]         = {"bus_latency",         "cycles",        {2,    2,    2,    2,      2,    2}},
    [PARAMETER_READ_PIPELINE]       = {"read_pipeline",       "cycles",        {8,    8,    8,    8,      8,    8}},
    [PARAMETER_WRITE_PIPELINE]      = {"write_pipeline",      "cycles",        {24,   24,   24,   24,     24,   24}},
    [PARAMETER_COPY_SETUP]          = {"copy_setup",          "cycles",        {8,    8,    8,    8,      8,    8}},
    [PARAMETER_COPY_BURSTS]         = {"copy_bursts",         "bursts",        {4,    4,    4,    4,      24,   24}},
    [PARAMETER_IFM_BURSTS]          = {"ifm_bursts",          "bursts",        {4,    4,    4,    4,      24,   24}},
    [PARAMETER_OFM_BURSTS]          = {"ofm_bursts",          "bursts",        {8,    8,    8,    8,      16,   16}},
    [PARAMETER_WEIGHT_BUFFER]       = {"weight_buffer",       "bytes/core",    {256,  256,  256,  256,    2048, 2048}},
    [PARAMETER_SCALE_BUFFER]        = {"scale_buffer",        "bytes/core",    {256,  256,  256,  256,    256,  256}},
    [PARAMETER_INPUT_FILL_RATE]     = {"input_fill_rate",     "bytes/cycle",   {8,    8,    8,    8,      8,    12.5F}},
    [PARAMETER_INPUT_JOB_CYCLES]    = {"input_job_cycles",    "cycles",        {8,    8,    8,    8,      8,    8}},
    [PARAMETER_DECODER_INPUT_RATE]  = {"decoder_input_rate",  "bytes/cycle",   {7,    7,    7,    7,      7,    7}},
    [PARAMETER_DECODER_RATE]        = {"decoder_rate",        "weights/cycle", {8,    8,    8,    8,      8,    8}},
    [PARAMETER_DEPTHWISE_RATE]      = {"depthwise_rate",      "weights/cycle", {1,    1,    1,    1,      1,    1}},
    [PARAMETER_MAC_JOB_CYCLES]      = {"mac_job_cycles",      "cycles",        {4,    4,    4,    4,      4,    4}},
    [PARAMETER_MAC_PIPELINE]        = {"mac_pipeline",        "cycles",        {16,   16,   16,   16,     16,   16}},
    [PARAMETER_OUTPUT_LANES]        = {"output_lanes",        "lanes/core",    {1,    2,    4,    8,      8,    8}},
    [PARAMETER_TABLE_RATE]          = {"table_rate",          "values/cycle",  {1,    1,    1,    1,      1,    1}},
    [PARAMETER_OUTPUT_BLOCK_CYCLES] = {"output_block_cycles", "cycles",        {4,    4,    4,    4,      4,    4}},
};
// clang-format on
