#include "common/isa/u55/shram.h"

#include "common/base/integers.h"
#include "common/isa/u55/limits.h"

static inline int32_t input_block_size(const Window *window, Upscale upscale, int32_t block, int32_t micro_block) {
    int64_t size = (int64_t)(block - 1) * window->stride + min64(window_span(window), SUB_KERNEL_SIZE) +
                   (upscale == UPSCALE_NEAREST);
    return round_up_to_unit(upscale == UPSCALE_NONE ? size : divide_up(size, 2), micro_block);
}

static int32_t input_block_depth(const Operation *operation) {
    if (!reads_all_channels(operation->kind))
        return operation->block.depth;
    if (operation->ifm.element_bytes == 2)
        return round_up(min64(operation->ifm.extent.depth, 16), 4);
    return round_up(min64(operation->ifm.extent.depth, operation->part_kernel_first ? 16 : 32), 8);
}

static int banks_for_pair(int64_t buffer_bytes, int granule) {
    return round_up_to_unit(2 * divide_up(buffer_bytes, BANK_BYTES), granule);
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
    ShramLayout layout = {
        .input_block = input,
        .input_banks = banks_for_pair(input_bytes, element_bytes == 4 ? npu->input32_granule : npu->input_granule),
        .top = shram_top(npu, operation),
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

static bool assign_shram(const NpuConfig *npu, Operation *operation) {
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

static bool fits_shram(const NpuConfig *npu, const Operation *operation) {
    return shram_layout(npu, operation).fits;
}

static InternalMemory shram_of(const NpuConfig *npu) {
    return (InternalMemory){npu->banks * BANK_BYTES, (npu->banks - TABLE_BANKS) * BANK_BYTES,
                            !reserves_table_banks(npu)};
}

static int32_t table_pitch(int32_t table_bytes) {
    (void)table_bytes;
    return 256;
}

static int bank_count(const NpuConfig *npu) {
    return npu->banks;
}

static int only_micro_block(const NpuConfig *npu, const Operation *operation, Extent shapes[MAX_MICRO_BLOCKS]) {
    (void)operation;
    shapes[0] = npu->micro_block;
    return 1;
}

static Traversal traversal_of(const NpuConfig *npu, const Operation *operation) {
    return (Traversal){npu->micro_block, .part_kernel_first = operation->part_kernel_first};
}

static Extent block_multiple(const NpuConfig *npu, const Operation *operation) {
    (void)operation;
    return npu->micro_block;
}

static JobShape job_shape(const Operation *operation) {
    int bytes = operation->ifm.element_bytes;
    return (JobShape){
        .slice_depth = bytes == 4                                   ? 8
                       : bytes == 2 || operation->part_kernel_first ? 16
                                                                    : 32,
        .sub_kernel = operation->u55.small_sub_kernels ? SUB_KERNEL_SIZE / 2 : SUB_KERNEL_SIZE,
    };
}

static BufferRange *add_pair(BufferRange *next, BufferUse use, const char *name, int first, int banks) {
    for (int half = 0; half < 2 && banks > 0; half++)
        *next++ = (BufferRange){use, name, half, first + banks * half / 2, first + banks * (half + 1) / 2};
    return next;
}

static int bank_ranges(const NpuConfig *npu, const Operation *operation, BufferRange ranges[MAX_BUFFER_RANGES]) {
    ShramLayout layout = shram_layout(npu, operation);
    BufferRange *next = ranges;
    *next++ = (BufferRange){BUFFER_OUTPUT, "output", .end = OUTPUT_BANKS};
    next = add_pair(next, BUFFER_INPUT, "input", OUTPUT_BANKS, layout.input_banks);
    if (reads_ifm2(operation))
        next = add_pair(next, BUFFER_INPUT, "second input", operation->u55.ib2_start, layout.input_banks);
    next = add_pair(next, BUFFER_ACCUMULATORS, "accumulators", operation->u55.ab_start, layout.accumulator_banks);
    if (layout.top < npu->banks)
        *next++ = (BufferRange){BUFFER_TABLES, "tables", .first = layout.top, .end = npu->banks};
    return (int)(next - ranges);
}

const BufferRules u55_buffers = {
    .memory_name = "SHRAM",
    .unit_name = "bank",
    .title = "SHRAM banks",
    .help = "The NPU's own memory: pairs of buffers, so that reading, summing and writing overlap",
    .unit_bytes = BANK_BYTES,
    .unit_count = bank_count,
    .memory = shram_of,
    .table_pitch = table_pitch,
    .micro_blocks = only_micro_block,
    .traversal = traversal_of,
    .block_multiple = block_multiple,
    .job_shape = job_shape,
    .block_fits = fits_shram,
    .assign = assign_shram,
    .ranges = bank_ranges,
};
