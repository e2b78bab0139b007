// The settings of an operation that only one generation has. Only that generation's own folders look inside them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint8_t cores;                       // that share the output channels
    uint8_t ib_end, ib2_start, ab_start; // SHRAM banks
    uint8_t core_mask;                   // of a DMA into SHRAM
    bool small_sub_kernels;
    bool has_stale_register; // the decoder's note for the checker
} U55Execution;

typedef struct {
    uint8_t micro_height, micro_width; // of the micro-block
    uint8_t micro_depth;               // which follows from those and the NPU
    uint8_t decoders;                  // the NPU's standard weight decoders
    bool fast_weights, sparse_weights; // the fast format is one stream, and the standard one has one for each decoder
    bool small_sub_kernels;
    bool has_stale_register, has_wrong_steps; // the decoder's notes for the checker
} U85Execution;
