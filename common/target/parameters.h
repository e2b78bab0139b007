// The NPU's rates, depths and fixed costs: all that the timing engine knows besides its structure.
// The values are in models/npus, and docs/internals/timing.md says where each comes from.
#pragma once

typedef enum {
    PARAMETER_START_CYCLES,   // to start and to stop
    PARAMETER_COMMAND_BUFFER, // read ahead of the parser
    PARAMETER_WORD_CYCLES,    // to parse one word
    PARAMETER_KERNEL_SETUP,   // from issue to the first job
    PARAMETER_JOB_QUEUE,      // jobs that control hands out ahead of time

    PARAMETER_BUS_LATENCY,    // of a port, besides its adapter's
    PARAMETER_READ_PIPELINE,  // from the last beat until the data can be used
    PARAMETER_WRITE_PIPELINE, // from the output unit to the port, and from the response to control
    PARAMETER_COPY_SETUP,     // from DMA_START to the first burst
    PARAMETER_COPY_BURSTS,    // this and the next two: open at once on that channel
    PARAMETER_IFM_BURSTS,
    PARAMETER_OFM_BURSTS,
    PARAMETER_OFM_BURST_CYCLES, // the least for a write of NHWC pixels, however short
    PARAMETER_WEIGHT_BUFFER,    // this and the next: read ahead, and so also the most in flight
    PARAMETER_SCALE_BUFFER,
    PARAMETER_FAST_WEIGHT_BUFFER, // this and the next two: read buffers, whose room limits what is in flight
    PARAMETER_COPY_BUFFER,
    PARAMETER_IFM_BUFFER,
    PARAMETER_INPUT_FILL_RATE,  // into the input buffers
    PARAMETER_INPUT_JOB_CYCLES, // to set up each fill

    PARAMETER_DECODER_INPUT_RATE, // this and the next two: of one core
    PARAMETER_DECODER_RATE,
    PARAMETER_DEPTHWISE_RATE,
    PARAMETER_DECODER_BUFFER, // that each decoder takes in ahead of the MAC array
    PARAMETER_FAST_DECODER_RATE,
    PARAMETER_MAC_JOB_CYCLES, // between jobs
    PARAMETER_MAC_PIPELINE,   // from a block's last job to the output unit

    PARAMETER_OUTPUT_LANES,
    PARAMETER_OUTPUT_RATE,         // into the output buffer
    PARAMETER_TABLE_RATE,          // of one core; also of tanh and sigmoid
    PARAMETER_OUTPUT_BLOCK_CYCLES, // between blocks
    PARAMETER_COUNT,
} Parameter;

enum { FOR_U55 = 1, FOR_U85 = 2, FOR_BOTH = FOR_U55 | FOR_U85 }; // a bit for each GenerationId

typedef struct {
    const char *name, *unit;
    double least, most;
    unsigned generations; // that have it
} ParameterRow;

extern const ParameterRow parameter_rows[PARAMETER_COUNT];
