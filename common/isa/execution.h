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
