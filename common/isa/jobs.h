// How the NPU cuts a kernel operation into work, and the SHRAM that this takes.
//
// The OFM is made in blocks: depth changes fastest, then width, then height. A block takes one or more slices of
// IFM depth, and BLOCKDEP's rule for compilers counts those. A slice takes one job for each sub-kernel,
// rows outermost. A job fills and consumes one input buffer, and the timeline counts those.
#pragma once

#include "common/isa/operation.h"

typedef struct {
    Extent blocks;                  // along each axis of the OFM
    int32_t slice_depth, slices;    // of the IFM; one slice unless reads_all_channels
    int32_t sub_taps_y, sub_taps_x; // of a whole sub-kernel
    int32_t sub_rows, sub_columns;
    int32_t jobs_per_slice, jobs_per_block;
    int64_t block_count, job_count;
} JobGrid;

typedef struct {
    int32_t first, count;
} Range;

typedef struct {
    int64_t index, block_index;
    Box block;            // of the OFM, clipped to it
    Range channels;       // of the IFM
    Range taps_y, taps_x; // the sub-kernel
    bool ends_block;
} Job;

// The operation's extents, taps and block must be at least 1.
JobGrid job_grid(const Operation *operation);
// The same if a slice of a convolution or a sum took `slice_depth` channels of the IFM.
JobGrid job_grid_sliced(const Operation *operation, int32_t slice_depth);

Box block_at(const Operation *operation, const JobGrid *grid, int64_t block_index);
Job job_at(const Operation *operation, const JobGrid *grid, int64_t index);
// The same as job_at(job->index + 1), without the divisions.
void job_advance(const Operation *operation, const JobGrid *grid, Job *job);

// These give boxes of the IFM as stored, so without padding. One that lies wholly in the padding has an extent of 0.
Box job_input(const Operation *operation, const Job *job);
Box slice_input(const Operation *operation, const JobGrid *grid, int64_t slice_index);
Box box_input(const Operation *operation, Box output); // all that a box of the OFM depends on

// What a box of the OFM reads of IFM2, if reads_ifm2.
Box box_input2(const Operation *operation, Box output);

enum { OUTPUT_BANKS = 2, TABLE_BANKS = 2 };

// With only 16 banks, an operation without a table works in the tables' banks too.
static inline bool reserves_table_banks(const NpuConfig *npu) {
    return npu->banks > 16;
}

typedef struct {
    Extent input_block;                 // the most that one input buffer holds
    int input_banks, accumulator_banks; // for both buffers of a pair; IFM2 takes input_banks again
    int top;                            // the first bank that belongs to the tables
    int ib_end, ib2_start, ab_start;    // register values that make it so
    bool fits;
} ShramLayout;

// Reads the operation's kind, element size, extents, arithmetic, block and traversal, and none of its addresses.
ShramLayout shram_layout(const NpuConfig *npu, const Operation *operation);

// Whether each axis is a multiple of the micro-block and within its limit.
bool block_shape_is_legal(const NpuConfig *npu, Extent block);

// Sets ib_end, ib2_start and ab_start. Returns false, and leaves them, if the block is illegal or does not fit.
bool assign_shram(const NpuConfig *npu, Operation *operation);
