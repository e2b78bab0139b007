// How the NPU cuts a kernel operation into work.
//
// The OFM is made in blocks: depth changes fastest, then width, then height. A block takes one or more slices of
// IFM depth, and BLOCKDEP's rule for compilers counts those. A slice takes one job for each sub-kernel,
// rows outermost. A job fills and consumes one input buffer, and the timeline counts those.
#pragma once

#include "common/base/integers.h"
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
// The same as job_at(0) and job_at(job->index + 1), without the divisions.
void job_start(const Operation *operation, const JobGrid *grid, Job *job);
void job_advance(const Operation *operation, const JobGrid *grid, Job *job);

// The same where a slice is one job, if the next job is at the same height and width. Returns whether it is.
static inline bool job_advance_in_depth(const Operation *operation, const JobGrid *grid, Job *job) {
    int32_t first = job->channels.first + grid->slice_depth;
    if (job->ends_block) {
        int32_t c = job->block.c + job->block.extent.depth, left = operation->ofm.extent.depth - c;
        if (left <= 0)
            return false;
        job->block_index++;
        job->block.c = c;
        job->block.extent.depth = (int32_t)min64(operation->block.depth, left);
        first = 0;
    }
    job->index++;
    if (reads_all_channels(operation->kind)) {
        int32_t left = operation->ifm.extent.depth - first;
        job->channels = (Range){first, (int32_t)min64(grid->slice_depth, left)};
        job->ends_block = left <= grid->slice_depth;
    } else {
        job->channels = (Range){job->block.c, job->block.extent.depth};
    }
    return true;
}

// These give boxes of the IFM as stored, so without padding. One that lies wholly in the padding has an extent of 0.
Box job_input(const Operation *operation, const Job *job);
Box slice_input(const Operation *operation, const JobGrid *grid, int64_t slice_index);
Box box_input(const Operation *operation, Box output); // all that a box of the OFM depends on

// What a box of the OFM reads of IFM2, if reads_ifm2.
Box box_input2(const Operation *operation, Box output);
// The same for a job, of which a matrix product reads only the slice's weights.
Box job_input2(const Operation *operation, const Job *job);

// The inputs on either side of one output of a resize, and how far past the first it lies, out of the numerator.
typedef struct {
    int32_t before, after, fraction;
} ResizePosition;

ResizePosition resize_position(ResizeRatio ratio, int32_t output, int32_t inputs);
