// How an operation divides the SHRAM: two banks for output, then pairs of input buffers and of accumulators, and the
// tables at the top.
#pragma once

#include "common/isa/buffers.h"

enum { OUTPUT_BANKS = 2, TABLE_BANKS = 2 };

// With only 16 banks, an operation without a table works in the tables' banks too.
static inline bool reserves_table_banks(const NpuConfig *npu) {
    return npu->banks > 16;
}

// The first bank that belongs to the tables.
static inline int shram_top(const NpuConfig *npu, const Operation *operation) {
    bool keeps_tables = reserves_table_banks(npu) || operation->arithmetic.function == FUNCTION_TABLE;
    return npu->banks - (keeps_tables ? TABLE_BANKS : 0);
}

typedef struct {
    Extent input_block;                 // the most that one input buffer holds
    int input_banks, accumulator_banks; // for both buffers of a pair; IFM2 takes input_banks again
    int top;                            // from shram_top
    int ib_end, ib2_start, ab_start;    // register values that make it so
    bool fits;
} ShramLayout;

ShramLayout shram_layout(const NpuConfig *npu, const Operation *operation);

extern const BufferRules u55_buffers;
