#include "common/isa/u85/buffers.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"

enum { SUB_KERNEL = 8, UNIT_BYTES = 1024, RESIZE_SHARES = 6, SIZE_COUNT = 5 };

// What a micro-block may be used for. Pooling includes depthwise convolution.
enum {
    FOR_CONV = 1 << 0,
    FOR_WIDE_POINTWISE = 1 << 1, // a 1x1 convolution of 16 bits, depth first
    FOR_MATMUL = 1 << 2,
    FOR_REDUCE_SUM = 1 << 3,
    FOR_BYTE_POOLS = 1 << 4,
    FOR_WIDE_POOLS = 1 << 5,
    FOR_RESIZE = 1 << 6,
    FOR_ALL = (1 << 7) - 1,

    SMALL_SHALLOW = FOR_ALL & ~FOR_BYTE_POOLS,
    SMALL_DEEP = FOR_BYTE_POOLS | FOR_WIDE_POINTWISE | FOR_RESIZE,
    LARGE_SHALLOW = FOR_ALL & ~FOR_MATMUL,
    LARGE_DEEP = FOR_CONV | FOR_MATMUL,
};

typedef struct {
    Extent shape;
    unsigned uses;
} MicroBlock;

typedef struct {
    MicroBlock micro_blocks[MAX_MICRO_BLOCKS];
    Extent units[3]; // in which the input buffer is allotted, with bytes for depth: for steps of 16 bytes, 32, and more
} ArrayGeometry;

// From 128 MACs to 2048.
static const ArrayGeometry geometries[SIZE_COUNT] = {
    {{{{1, 2, 8}, SMALL_SHALLOW}, {{1, 1, 16}, SMALL_DEEP}}, {{1, 2, 16}, {1, 1, 32}, {1, 1, 32}}},
    {{{{2, 2, 8}, SMALL_SHALLOW}, {{1, 4, 8}, SMALL_SHALLOW}, {{1, 2, 16}, SMALL_DEEP}},
     {{2, 2, 16}, {1, 2, 32}, {1, 1, 64}}},
    {{{{2, 2, 16}, FOR_ALL}, {{1, 4, 16}, FOR_ALL}}, {{2, 2, 16}, {1, 2, 32}, {1, 1, 64}}},
    {{{{2, 2, 32}, LARGE_DEEP}, {{1, 4, 32}, LARGE_DEEP}, {{2, 4, 16}, LARGE_SHALLOW}},
     {{2, 4, 16}, {2, 2, 32}, {1, 2, 64}}},
    {{{{2, 2, 64}, LARGE_DEEP}, {{1, 4, 64}, LARGE_DEEP}, {{4, 4, 16}, LARGE_SHALLOW}},
     {{4, 4, 16}, {2, 4, 32}, {2, 2, 64}}},
};

static const ArrayGeometry *geometry_of(const NpuConfig *npu) {
    return &geometries[clamp64(__builtin_ctz((unsigned)npu->macs / 128), 0, SIZE_COUNT - 1)];
}

static MicroBlock find_micro_block(const NpuConfig *npu, int32_t height, int32_t width) {
    const MicroBlock *all = geometry_of(npu)->micro_blocks;
    for (int i = 0; i < MAX_MICRO_BLOCKS; i++)
        if (all[i].shape.height == height && all[i].shape.width == width)
            return all[i];
    return (MicroBlock){0};
}

uint8_t u85_micro_block_depth(const NpuConfig *npu, int32_t height, int32_t width) {
    return (uint8_t)find_micro_block(npu, height, width).shape.depth;
}

// A micro-block that has any of these uses will do.
static unsigned uses_wanted(const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool is_wide = operation->ifm.element_bytes > 1;
    switch (operation->kind) {
    case OPERATION_CONV:
        return is_wide && arithmetic->y.taps == 1 && arithmetic->x.taps == 1 && !operation->part_kernel_first
                   ? FOR_CONV | FOR_WIDE_POINTWISE
                   : FOR_CONV;
    case OPERATION_MATMUL:
        return FOR_MATMUL;
    case OPERATION_REDUCE_SUM:
        return FOR_REDUCE_SUM;
    case OPERATION_NULL_POOL:
        return operation->ofm.is_absent ? FOR_ALL : FOR_BYTE_POOLS;
    default:
        if (is_elementwise(operation->kind))
            return FOR_ALL;
        return is_resize(operation->kind) ? FOR_RESIZE : is_wide ? FOR_WIDE_POOLS : FOR_BYTE_POOLS;
    }
}

bool u85_micro_block_is_allowed(const NpuConfig *npu, const Operation *operation) {
    return find_micro_block(npu, operation->u85.micro_height, operation->u85.micro_width).uses & uses_wanted(operation);
}

static int micro_blocks(const NpuConfig *npu, const Operation *operation, Extent shapes[MAX_MICRO_BLOCKS]) {
    const MicroBlock *all = geometry_of(npu)->micro_blocks;
    int count = 0;
    for (int i = 0; i < MAX_MICRO_BLOCKS; i++)
        if (all[i].uses & uses_wanted(operation))
            shapes[count++] = all[i].shape;
    return count;
}

static void take_traversal(Operation *operation, const Traversal *traversal) {
    operation->u85.micro_height = (uint8_t)traversal->micro_block.height;
    operation->u85.micro_width = (uint8_t)traversal->micro_block.width;
    operation->u85.micro_depth = (uint8_t)traversal->micro_block.depth;
    operation->u85.fast_weights = traversal->encoding & WEIGHTS_FAST;
    operation->u85.sparse_weights = traversal->encoding & WEIGHTS_SPARSE;
}

static Traversal traversal_of(const NpuConfig *npu, const Operation *operation) {
    (void)npu;
    const U85Execution *own = &operation->u85;
    return (Traversal){{own->micro_height, own->micro_width, own->micro_depth},
                       operation->part_kernel_first,
                       (own->fast_weights ? WEIGHTS_FAST : 0) | (own->sparse_weights ? WEIGHTS_SPARSE : 0)};
}

static JobShape job_shape(const Operation *operation) {
    const U85Execution *own = &operation->u85;
    int bytes = operation->ifm.element_bytes;
    bool is_small_and_deep = own->decoders == 1 && own->micro_depth == 16;
    int32_t step = bytes == 4 || is_small_and_deep ? 32 : 64;
    if (operation->kind == OPERATION_CONV && operation->part_kernel_first)
        step = 16;
    else if (operation->kind == OPERATION_CONV && own->sparse_weights)
        step = bytes == 1 ? 128 : 64;
    return (JobShape){step, own->small_sub_kernels ? SUB_KERNEL / 2 : SUB_KERNEL};
}

// The side of the block that a transposition turns into the channels of bricks must fill them.
static Extent block_multiple(const NpuConfig *npu, const Operation *operation) {
    Extent multiple = traversal_of(npu, operation).micro_block;
    bool is_product = operation->kind == OPERATION_CONV || operation->kind == OPERATION_MATMUL;
    multiple.depth = (int32_t)max64(BRICK_DEPTH, is_product ? multiple.depth : 0);
    Arrangement arrangement = operation->ofm.layout == LAYOUT_NHCWB16 ? operation->ofm.arrangement : STORE_AS_COMPUTED;
    if (arrangement == STORE_WCH || arrangement == STORE_CWH)
        multiple.height = BRICK_DEPTH;
    if (arrangement == STORE_HCW || arrangement == STORE_CHW)
        multiple.width = BRICK_DEPTH;
    return multiple;
}

static bool is_within(Extent block, Extent most) {
    return block.height <= most.height && block.width <= most.width && block.depth <= most.depth;
}

bool u85_block_shape_is_legal(const NpuConfig *npu, const Operation *operation) {
    Extent block = operation->block, multiple = block_multiple(npu, operation), most = limits_of(npu)->block;
    if (!operation->u85.micro_depth || !is_within(block, most) ||
        !is_within(stored_box(&operation->ofm, (Box){.extent = block}).extent, most) ||
        (operation->ofm.arrangement == STORE_REVERSED_C && block.depth > BRICK_DEPTH))
        return false;
    if (is_resize(operation->kind))
        return block.height == 1 && block.width % multiple.width == 0 && block.depth <= BRICK_DEPTH;
    return block.height % multiple.height == 0 && block.width % multiple.width == 0 &&
           block.depth % (block.depth >= operation->ofm.extent.depth ? 8 : multiple.depth) == 0;
}

static int64_t input_length(const Window *window, Upscale upscale, int32_t block, int32_t stored, int32_t unit) {
    int64_t length = (int64_t)(block - 1) * window->stride + min64(window_span(window), SUB_KERNEL);
    return round_up(min64(upscale == UPSCALE_NONE ? length : length / 2 + 1, stored), unit);
}

static int64_t input_bytes(const NpuConfig *npu, const Operation *operation, int32_t rows) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const FeatureMap *ifm = &operation->ifm;
    int32_t step = reads_all_channels(operation->kind) ? job_shape(operation).slice_depth : operation->block.depth;
    int64_t step_bytes = (int64_t)step * ifm->element_bytes;
    Extent unit = geometry_of(npu)->units[(step_bytes > 16) + (step_bytes > 32)];
    if (unit.height == 2 && unit.width == 2 && operation->u85.micro_height == 1 && operation->u85.micro_width == 4)
        unit = (Extent){1, 4, unit.depth};
    return input_length(&arithmetic->y, arithmetic->upscale, operation->block.height, rows, unit.height) *
           input_length(&arithmetic->x, arithmetic->upscale, operation->block.width, ifm->extent.width, unit.width) *
           round_up(min64(step, ifm->extent.depth) * ifm->element_bytes, unit.depth);
}

static int64_t accumulator_bytes(const Operation *operation) {
    Extent block = operation->block;
    return (int64_t)block.height * block.width * round_up(block.depth, BRICK_DEPTH) *
           (operation->arithmetic.accumulator == ACCUMULATOR_INT32 ? 4 : 8);
}

static BufferNeeds needs_for_rows(const NpuConfig *npu, const Operation *operation, int32_t rows) {
    if (is_resize(operation->kind)) {
        ResizeRatio x = operation->arithmetic.resize_x;
        int64_t columns = 2 + divide_up((int64_t)(operation->block.width - 1) * x.denominator, max64(x.numerator, 1));
        return (BufferNeeds){.chain = RESIZE_SHARES * columns * BRICK_DEPTH * operation->ifm.element_bytes};
    }
    if (!uses_accumulators(operation->kind))
        return (BufferNeeds){0};
    return (BufferNeeds){operation->kind == OPERATION_NULL_POOL ? 0 : input_bytes(npu, operation, rows),
                         .accumulators = accumulator_bytes(operation)};
}

BufferNeeds u85_buffer_needs(const NpuConfig *npu, const Operation *operation) {
    return needs_for_rows(npu, operation, operation->ifm.extent.height);
}

// The compiler counts rows of padding, so that stripes with and without them can share a block. No limit is known for
// an elementwise block, and it keeps to those that a link of a chain could have.
static bool fits_buffers(const NpuConfig *npu, const Operation *operation) {
    const Window *y = &operation->arithmetic.y;
    BufferNeeds needs = needs_for_rows(npu, operation, operation->ifm.extent.height + y->pad_before + y->pad_after);
    if (is_elementwise(operation->kind))
        needs.accumulators = accumulator_bytes(operation);
    return needs.input <= npu->input_buffer_bytes && needs.accumulators <= npu->accumulator_bytes &&
           needs.chain <= npu->chain_buffer_bytes;
}

static bool assign(const NpuConfig *npu, Operation *operation) {
    return u85_block_shape_is_legal(npu, operation) && fits_buffers(npu, operation);
}

static InternalMemory table_memory(const NpuConfig *npu) {
    (void)npu;
    return (InternalMemory){.bytes = TABLE_AREA_BYTES};
}

static int32_t table_pitch(int32_t table_bytes) {
    return table_bytes;
}

static int unit_count(const NpuConfig *npu) {
    int bytes = npu->output_buffer_bytes + npu->input_buffer_bytes + npu->accumulator_bytes + TABLE_AREA_BYTES;
    return (int)divide_up(bytes + npu->chain_buffer_bytes, UNIT_BYTES);
}

// Shows as many blocks in a buffer as it holds, up to two. Returns where the next range goes.
static BufferRange *add_blocks(BufferRange *next, BufferRange buffer, int64_t block_bytes) {
    int units = (int)min64(divide_up(block_bytes, UNIT_BYTES), buffer.end - buffer.first);
    for (int half = 0; half < 2 && units > 0 && buffer.first + (half + 1) * units <= buffer.end; half++)
        *next++ = (BufferRange){buffer.use, buffer.name, half, buffer.first + half * units,
                                buffer.first + (half + 1) * units};
    return next;
}

// The buffers are drawn side by side.
static int buffer_ranges(const NpuConfig *npu, const Operation *operation, BufferRange ranges[MAX_BUFFER_RANGES]) {
    BufferNeeds needs = u85_buffer_needs(npu, operation);
    int input = npu->output_buffer_bytes / UNIT_BYTES, sums = input + npu->input_buffer_bytes / UNIT_BYTES;
    int chain = sums + npu->accumulator_bytes / UNIT_BYTES, tables = unit_count(npu) - TABLE_AREA_BYTES / UNIT_BYTES;
    BufferRange *next = ranges;
    *next++ = (BufferRange){BUFFER_OUTPUT, "output", .end = input};
    next = add_blocks(next, (BufferRange){BUFFER_INPUT, "input", 0, input, sums}, needs.input);
    next = add_blocks(next, (BufferRange){BUFFER_ACCUMULATORS, "accumulators", 0, sums, chain}, needs.accumulators);
    *next++ = (BufferRange){BUFFER_CHAIN, "chain", .first = chain, .end = tables};
    *next++ = (BufferRange){BUFFER_TABLES, "tables", .first = tables, .end = unit_count(npu)};
    return (int)(next - ranges);
}

const BufferRules u85_buffers = {
    .memory_name = "table memory",
    .unit_name = "unit",
    .title = "Buffers",
    .help = "Fixed memories for inputs, sums, outputs and tables. A chain hands results on without memory",
    .unit_bytes = UNIT_BYTES,
    .unit_count = unit_count,
    .memory = table_memory,
    .table_pitch = table_pitch,
    .micro_blocks = micro_blocks,
    .traversal = traversal_of,
    .set_traversal = take_traversal,
    .block_multiple = block_multiple,
    .job_shape = job_shape,
    .block_fits = fits_buffers,
    .assign = assign,
    .ranges = buffer_ranges,
};
