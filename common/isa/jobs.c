#include "common/isa/jobs.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"

// Most axes are one piece, and divisions are much of the fixed cost of an operation.
static inline int32_t pieces(int32_t total, int32_t size) {
    return total > 0 && total <= size ? 1 : (int32_t)divide_up(total, size);
}

static inline int32_t taps_within(const Window *window, int32_t span) {
    return (int32_t)min64(window->taps, window->dilation == 1 ? span : span / window->dilation);
}

static JobGrid grid_of_shape(const Operation *operation, JobShape shape) {
    const Extent ofm = operation->ofm.extent, block = operation->block;
    const Window *y = &operation->arithmetic.y, *x = &operation->arithmetic.x;
    JobGrid grid = {
        .blocks = {pieces(ofm.height, block.height), pieces(ofm.width, block.width), pieces(ofm.depth, block.depth)},
        .slice_depth = reads_all_channels(operation->kind) ? shape.slice_depth : block.depth,
        .sub_taps_y = taps_within(y, shape.sub_kernel),
        .sub_taps_x = taps_within(x, shape.sub_kernel),
    };
    grid.slices = reads_all_channels(operation->kind) ? pieces(operation->ifm.extent.depth, grid.slice_depth) : 1;
    grid.sub_rows = pieces(y->taps, grid.sub_taps_y);
    grid.sub_columns = pieces(x->taps, grid.sub_taps_x);
    grid.jobs_per_slice = grid.sub_rows * grid.sub_columns;
    // Only operations far outside the hardware's limits saturate.
    grid.jobs_per_block = min64((int64_t)grid.jobs_per_slice * grid.slices, INT32_MAX);
    grid.block_count = (int64_t)grid.blocks.height * grid.blocks.width * grid.blocks.depth;
    if (__builtin_mul_overflow(grid.block_count, grid.jobs_per_block, &grid.job_count))
        grid.job_count = INT64_MAX;
    return grid;
}

JobGrid job_grid(const Operation *operation) {
    return grid_of_shape(operation, generations[operation->generation]->buffers->job_shape(operation));
}

JobGrid job_grid_sliced(const Operation *operation, int32_t slice_depth) {
    JobShape shape = generations[operation->generation]->buffers->job_shape(operation);
    shape.slice_depth = slice_depth;
    return grid_of_shape(operation, shape);
}

static Box clipped_block(const Operation *operation, int32_t y, int32_t x, int32_t c) {
    const Extent ofm = operation->ofm.extent, block = operation->block;
    Extent extent = {min64(block.height, ofm.height - y), min64(block.width, ofm.width - x),
                     min64(block.depth, ofm.depth - c)};
    return (Box){y, x, c, extent};
}

Box block_at(const Operation *operation, const JobGrid *grid, int64_t block_index) {
    if (block_index == 0)
        return clipped_block(operation, 0, 0, 0);
    int64_t position = block_index / grid->blocks.depth;
    return clipped_block(operation, position / grid->blocks.width * operation->block.height,
                         position % grid->blocks.width * operation->block.width,
                         block_index % grid->blocks.depth * operation->block.depth);
}

static Range piece(int32_t first, int32_t size, int32_t total) {
    return (Range){first, min64(size, total - first)};
}

static bool reaches(Range range, int32_t total) {
    return range.first + range.count >= total;
}

static Range job_channels(const Operation *operation, const JobGrid *grid, const Box *block, int32_t slice_start) {
    if (reads_all_channels(operation->kind))
        return piece(slice_start, grid->slice_depth, operation->ifm.extent.depth);
    return (Range){block->c, block->extent.depth};
}

static inline bool ends_block(const Operation *operation, const Job *job) {
    return reaches(job->taps_x, operation->arithmetic.x.taps) && reaches(job->taps_y, operation->arithmetic.y.taps) &&
           (!reads_all_channels(operation->kind) || reaches(job->channels, operation->ifm.extent.depth));
}

void job_start(const Operation *operation, const JobGrid *grid, Job *job) {
    job->index = job->block_index = 0;
    job->block = clipped_block(operation, 0, 0, 0);
    job->channels = job_channels(operation, grid, &job->block, 0);
    job->taps_y = piece(0, grid->sub_taps_y, operation->arithmetic.y.taps);
    job->taps_x = piece(0, grid->sub_taps_x, operation->arithmetic.x.taps);
    job->ends_block = ends_block(operation, job);
}

Job job_at(const Operation *operation, const JobGrid *grid, int64_t index) {
    int32_t within_block = index % grid->jobs_per_block, sub_kernel = within_block % grid->jobs_per_slice;
    Job job = {.index = index, .block_index = index / grid->jobs_per_block};
    job.block = block_at(operation, grid, job.block_index);
    job.channels = job_channels(operation, grid, &job.block, within_block / grid->jobs_per_slice * grid->slice_depth);
    job.taps_y =
        piece(sub_kernel / grid->sub_columns * grid->sub_taps_y, grid->sub_taps_y, operation->arithmetic.y.taps);
    job.taps_x =
        piece(sub_kernel % grid->sub_columns * grid->sub_taps_x, grid->sub_taps_x, operation->arithmetic.x.taps);
    job.ends_block = ends_block(operation, &job);
    return job;
}

// Moves to the next piece, or back to the first one, in which case it returns true.
static bool wraps(Range *range, int32_t size, int32_t total) {
    bool wrapped = reaches(*range, total);
    *range = piece(wrapped ? 0 : range->first + size, size, total);
    return wrapped;
}

static Box next_block(const Operation *operation, const Box *block) {
    const Extent ofm = operation->ofm.extent;
    if (block->c + block->extent.depth < ofm.depth)
        return clipped_block(operation, block->y, block->x, block->c + block->extent.depth);
    if (block->x + block->extent.width < ofm.width)
        return clipped_block(operation, block->y, block->x + block->extent.width, 0);
    return clipped_block(operation, block->y + operation->block.height, 0, 0);
}

void job_advance(const Operation *operation, const JobGrid *grid, Job *job) {
    job->index++;
    if (grid->jobs_per_slice == 1 || (wraps(&job->taps_x, grid->sub_taps_x, operation->arithmetic.x.taps) &&
                                      wraps(&job->taps_y, grid->sub_taps_y, operation->arithmetic.y.taps))) {
        if (job->ends_block) {
            job->block_index++;
            job->block = next_block(operation, &job->block);
        }
        int32_t slice_start = job->ends_block ? 0 : job->channels.first + grid->slice_depth;
        job->channels = job_channels(operation, grid, &job->block, slice_start);
    }
    job->ends_block = ends_block(operation, job);
}

// The stored positions that `outputs` read through `taps` along one axis.
static inline __attribute__((always_inline)) Range input_range(const Window *window, Upscale upscale, int32_t stored,
                                                               Range outputs, Range taps) {
    int64_t first = (int64_t)outputs.first * window->stride + taps.first * window->dilation - window->pad_before;
    int64_t end = first + (int64_t)(outputs.count - 1) * window->stride + (taps.count - 1) * window->dilation + 1;
    first = max64(first, 0);
    if (upscale != UPSCALE_NONE) {
        // Inserted zeros lie at the odd positions, and need no read.
        first = (first + (upscale == UPSCALE_ZEROS)) / 2;
        end = (end + 1) / 2;
    }
    first = min64(first, stored);
    return (Range){first, clamp64(end, first, stored) - first};
}

// The inputs that a resize reads for `outputs` along one axis: the two around each position.
static Range resize_range(ResizeRatio ratio, int32_t stored, Range outputs) {
    int32_t first = resize_position(ratio, outputs.first, stored).before;
    return (Range){first, resize_position(ratio, outputs.first + outputs.count - 1, stored).after - first + 1};
}

ResizePosition resize_position(ResizeRatio ratio, int32_t output, int32_t inputs) {
    int64_t position = (int64_t)output * ratio.denominator + ratio.offset;
    int64_t before = position / ratio.numerator - (position % ratio.numerator < 0);
    return (ResizePosition){(int32_t)clamp64(before, 0, inputs - 1), (int32_t)clamp64(before + 1, 0, inputs - 1),
                            (int32_t)(position - before * ratio.numerator)};
}

static Box broadcast_box(Extent stored, Box output) {
    if (stored.height == 1)
        output.y = 0, output.extent.height = 1;
    if (stored.width == 1)
        output.x = 0, output.extent.width = 1;
    if (stored.depth == 1)
        output.c = 0, output.extent.depth = 1;
    return output;
}

static inline __attribute__((always_inline)) Box input_of(const Operation *operation, const Box *output, Range channels,
                                                          Range taps_y, Range taps_x) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (arithmetic->operand_scaling == SCALE_EACH && arithmetic->upscale == UPSCALE_NONE) // it may broadcast its IFM
        return broadcast_box(operation->ifm.extent, *output);
    if (is_resize(operation->kind)) {
        const Extent stored = operation->ifm.extent;
        Range y = resize_range(arithmetic->resize_y, stored.height, (Range){output->y, output->extent.height});
        Range x = resize_range(arithmetic->resize_x, stored.width, (Range){output->x, output->extent.width});
        return (Box){y.first, x.first, channels.first, {y.count, x.count, channels.count}};
    }
    Range y = input_range(&arithmetic->y, arithmetic->upscale, operation->ifm.extent.height,
                          (Range){output->y, output->extent.height}, taps_y);
    Range x = input_range(&arithmetic->x, arithmetic->upscale, operation->ifm.extent.width,
                          (Range){output->x, output->extent.width}, taps_x);
    return (Box){y.first, x.first, channels.first, {y.count, x.count, channels.count}};
}

static Box whole_kernel_input(const Operation *operation, const Box *output, Range channels) {
    return input_of(operation, output, channels, (Range){0, operation->arithmetic.y.taps},
                    (Range){0, operation->arithmetic.x.taps});
}

Box job_input(const Operation *operation, const Job *job) {
    return input_of(operation, &job->block, job->channels, job->taps_y, job->taps_x);
}

Box slice_input(const Operation *operation, const JobGrid *grid, int64_t slice_index) {
    Job job;
    if (slice_index == 0)
        job_start(operation, grid, &job);
    else
        job = job_at(operation, grid, slice_index * grid->jobs_per_slice);
    return whole_kernel_input(operation, &job.block, job.channels);
}

Box box_input(const Operation *operation, Box output) {
    Range all = {0, operation->ifm.extent.depth}, own = {output.c, output.extent.depth};
    return whole_kernel_input(operation, &output, reads_all_channels(operation->kind) ? all : own);
}

static Box input2_of(const Operation *operation, Box output, Range channels) {
    if (operation->kind == OPERATION_MATMUL)
        return (Box){0, output.c, channels.first, {1, output.extent.depth, channels.count}};
    return broadcast_box(operation->ifm2.extent, output);
}

Box box_input2(const Operation *operation, Box output) {
    return input2_of(operation, output, (Range){0, operation->ifm.extent.depth});
}

Box job_input2(const Operation *operation, const Job *job) {
    return input2_of(operation, job->block, job->channels);
}
