#include "common/isa/jobs.h"

#include "common/base/integers.h"

static int32_t own_slice_depth(const Operation *operation) {
    if (operation->ifm.element_bytes == 4)
        return 8;
    return operation->ifm.element_bytes == 2 || operation->part_kernel_first ? 16 : 32;
}

static int32_t sub_kernel_taps(const Operation *operation, const Window *window) {
    int32_t span = operation->u55.small_sub_kernels ? SUB_KERNEL_SIZE / 2 : SUB_KERNEL_SIZE;
    return min64(window->taps, span / window->dilation);
}

JobGrid job_grid(const Operation *operation) {
    return job_grid_sliced(operation, own_slice_depth(operation));
}

JobGrid job_grid_sliced(const Operation *operation, int32_t slice_depth) {
    const Extent ofm = operation->ofm.extent, block = operation->block;
    const Window *y = &operation->arithmetic.y, *x = &operation->arithmetic.x;
    JobGrid grid = {
        .blocks = {divide_up(ofm.height, block.height), divide_up(ofm.width, block.width),
                   divide_up(ofm.depth, block.depth)},
        .slice_depth = reads_all_channels(operation->kind) ? slice_depth : block.depth,
        .sub_taps_y = sub_kernel_taps(operation, y),
        .sub_taps_x = sub_kernel_taps(operation, x),
    };
    grid.slices = reads_all_channels(operation->kind) ? divide_up(operation->ifm.extent.depth, grid.slice_depth) : 1;
    grid.sub_rows = divide_up(y->taps, grid.sub_taps_y);
    grid.sub_columns = divide_up(x->taps, grid.sub_taps_x);
    grid.jobs_per_slice = grid.sub_rows * grid.sub_columns;
    // Only operations far outside the hardware's limits saturate.
    grid.jobs_per_block = min64((int64_t)grid.jobs_per_slice * grid.slices, INT32_MAX);
    grid.block_count = (int64_t)grid.blocks.height * grid.blocks.width * grid.blocks.depth;
    if (__builtin_mul_overflow(grid.block_count, grid.jobs_per_block, &grid.job_count))
        grid.job_count = INT64_MAX;
    return grid;
}

static Box clipped_block(const Operation *operation, int32_t y, int32_t x, int32_t c) {
    const Extent ofm = operation->ofm.extent, block = operation->block;
    Extent extent = {min64(block.height, ofm.height - y), min64(block.width, ofm.width - x),
                     min64(block.depth, ofm.depth - c)};
    return (Box){y, x, c, extent};
}

Box block_at(const Operation *operation, const JobGrid *grid, int64_t block_index) {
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

static bool ends_block(const Operation *operation, const Job *job) {
    return reaches(job->taps_x, operation->arithmetic.x.taps) && reaches(job->taps_y, operation->arithmetic.y.taps) &&
           (!reads_all_channels(operation->kind) || reaches(job->channels, operation->ifm.extent.depth));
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
static Range input_range(const Window *window, Upscale upscale, int32_t stored, Range outputs, Range taps) {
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

static Box input_of(const Operation *operation, const Box *output, Range channels, Range taps_y, Range taps_x) {
    const Arithmetic *arithmetic = &operation->arithmetic;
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
    Job job = job_at(operation, grid, slice_index * grid->jobs_per_slice);
    return whole_kernel_input(operation, &job.block, job.channels);
}

Box box_input(const Operation *operation, Box output) {
    Range all = {0, operation->ifm.extent.depth}, own = {output.c, output.extent.depth};
    return whole_kernel_input(operation, &output, reads_all_channels(operation->kind) ? all : own);
}

Box box_input2(const Operation *operation, Box output) {
    const Extent stored = operation->ifm2.extent;
    if (stored.height == 1)
        output.y = 0, output.extent.height = 1;
    if (stored.width == 1)
        output.x = 0, output.extent.width = 1;
    if (stored.depth == 1)
        output.c = 0, output.extent.depth = 1;
    return output;
}

static int32_t input_block_size(const Window *window, Upscale upscale, int32_t block, int32_t micro_block) {
    int64_t size = (int64_t)(block - 1) * window->stride + min64(window_span(window), SUB_KERNEL_SIZE) +
                   (upscale == UPSCALE_NEAREST);
    return round_up(upscale == UPSCALE_NONE ? size : divide_up(size, 2), micro_block);
}

static int32_t input_block_depth(const Operation *operation) {
    if (!reads_all_channels(operation->kind))
        return operation->block.depth;
    if (operation->ifm.element_bytes == 2)
        return round_up(min64(operation->ifm.extent.depth, 16), 4);
    return round_up(min64(operation->ifm.extent.depth, operation->part_kernel_first ? 16 : 32), 8);
}

static int banks_for_pair(int64_t buffer_bytes, int granule) {
    return round_up(2 * divide_up(buffer_bytes, BANK_BYTES), granule);
}

static int accumulator_banks(const NpuConfig *npu, const Operation *operation) {
    bool is_one_row = operation->ofm.extent.height == 1 && operation->arithmetic.y.taps == 1;
    int64_t height = npu->micro_block.height == 2 && is_one_row ? 1 : operation->block.height;
    int64_t count = height * operation->block.width * round_up(operation->block.depth, 8);
    if (operation->arithmetic.accumulator == ACCUMULATOR_INT40)
        return banks_for_pair(count * 5, npu->accumulator40_granule);
    return banks_for_pair(count * 4, npu->accumulator32_granule);
}

ShramLayout shram_layout(const NpuConfig *npu, const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    Extent input = {
        input_block_size(&arithmetic->y, arithmetic->upscale, operation->block.height, npu->micro_block.height),
        input_block_size(&arithmetic->x, arithmetic->upscale, operation->block.width, npu->micro_block.width),
        input_block_depth(operation),
    };
    int element_bytes = operation->ifm.element_bytes;
    int64_t input_bytes = (int64_t)input.height * input.width * round_up(input.depth * element_bytes, 8);
    bool keeps_tables = reserves_table_banks(npu) || arithmetic->function == FUNCTION_TABLE;
    ShramLayout layout = {
        .input_block = input,
        .input_banks = banks_for_pair(input_bytes, element_bytes == 4 ? npu->input32_granule : npu->input_granule),
        .top = npu->banks - (keeps_tables ? TABLE_BANKS : 0),
    };
    layout.ib2_start = OUTPUT_BANKS + layout.input_banks;
    if (is_elementwise(operation->kind)) {
        layout.ib_end = layout.ab_start = layout.top;
        layout.fits = layout.ib2_start + (reads_ifm2(operation) ? layout.input_banks : 0) <= layout.top;
    } else {
        layout.accumulator_banks = accumulator_banks(npu, operation);
        layout.ib_end = layout.ib2_start;
        layout.ab_start = layout.top - layout.accumulator_banks;
        layout.fits = layout.ib_end <= layout.ab_start;
    }
    return layout;
}

static bool axis_is_legal(int32_t size, int32_t micro_block, int32_t limit) {
    return size > 0 && size <= limit && size % micro_block == 0;
}

bool block_shape_is_legal(const NpuConfig *npu, Extent block) {
    return axis_is_legal(block.height, npu->micro_block.height, LIMIT_BLOCK_HEIGHT) &&
           axis_is_legal(block.width, npu->micro_block.width, LIMIT_BLOCK_WIDTH) &&
           axis_is_legal(block.depth, npu->micro_block.depth, LIMIT_BLOCK_DEPTH);
}

bool assign_shram(const NpuConfig *npu, Operation *operation) {
    if (!block_shape_is_legal(npu, operation->block))
        return false;
    ShramLayout layout = shram_layout(npu, operation);
    if (!layout.fits)
        return false;
    operation->u55.ib_end = layout.ib_end;
    operation->u55.ib2_start = layout.ib2_start;
    operation->u55.ab_start = layout.ab_start;
    return true;
}
