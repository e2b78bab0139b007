#include "common/isa/u85/binding.h"

#include "common/base/integers.h"
#include "common/isa/footprint.h"
#include "common/isa/u85/buffers.h"

// Binds a member that is one of `options`, to a field that holds its place among them.
static int bind_option(Binding *binding, int id, int field, const int *options, int count, int member) {
    int place = 0;
    while (place < count && options[place] != member)
        place++;
    if (binding->values && place == count)
        REFUSE(binding, "%s has no such %s", u85_command_table[id].name, u85_command_table[id].fields[field].name);
    place %= count;
    return options[BIND_FIELD(binding, id, field, place)];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is assigned to
#define BIND_OPTION(binding, id, field, options, member) \
    (member = bind_option(binding, id, field, options, COUNT_OF(options), (int)member))
// NOLINTEND(bugprone-macro-parentheses)

// The operands' scales have only the first two.
static const int roundings[] = {ROUND_DOUBLE,    ROUND_NATURAL,  ROUND_DOUBLE_UP,
                                ROUND_SYMMETRIC, ROUND_TRUNCATE, ROUND_FLOOR};

static void bind_rounding(Binding *binding, int id, uint8_t *double_shift, Rounding *rounding) {
    BIND_FIELD(binding, id, SCALE_DOUBLE_SHIFT, *double_shift);
    BIND_OPTION(binding, id, SCALE_ROUNDING, roundings, *rounding);
}

// Three bands are one tile if the first holds every row.
static void require_one_band(Binding *binding, int first, const FeatureMap *map) {
    if (map->height0 < map->extent.height || map->width0 < map->extent.width)
        REFUSE(binding, "%s stores the map in three bands of rows, which npusim does not model; use 2x2 tiles",
               u85_command_table[first + MAP_PRECISION].name);
}

// A map's type and storage, and whatever addresses that needs. Its extent has been bound.
static void bind_map(Binding *binding, int first, FeatureMap *map) {
    int storage = map->is_absent ? STORED_NOWHERE : map->is_chained ? STORED_IN_CHAIN : STORED_IN_TILES;
    bind_type(binding, first, map);
    BIND_ELEMENT(binding, first + MAP_ZERO_POINT, map->is_signed, map->zero_point);
    BIND_FIELD(binding, first + MAP_PRECISION, PRECISION_STORAGE, storage);
    map->is_chained = storage == STORED_IN_CHAIN;
    map->is_absent = storage == STORED_NOWHERE;
    if (map->is_chained)
        BIND(binding, first + MAP_REGION, map->region);
    if (map->is_chained || map->is_absent)
        return;
    FeatureMap stored = stored_map(map);
    bind_addresses(binding, first, &stored, false);
    if (storage == STORED_IN_BANDS)
        require_one_band(binding, first, &stored);
    stored.extent = map->extent;
    stored.arrangement = map->arrangement;
    *map = stored;
}

static void bind_map_in_memory(Binding *binding, int first, FeatureMap *map) {
    bind_map(binding, first, map);
    if (map_storage(map) != STORAGE_MEMORY)
        REFUSE(binding, "%s puts the map %s, but this operation reads it from memory",
               u85_command_table[first + MAP_PRECISION].name, map->is_chained ? "in a chain buffer" : "nowhere");
}

static void bind_arrangement(Binding *binding, FeatureMap *ofm) {
    static const int reversals[] = {STORE_AS_COMPUTED, STORE_REVERSED_H, STORE_REVERSED_W, STORE_REVERSED_C};
    static const int transposes[] = {STORE_AS_COMPUTED, STORE_WHC, STORE_HCW, STORE_WCH, -1, -1, STORE_CHW, STORE_CWH};
    int reversal = ofm->arrangement >= STORE_REVERSED_H ? ofm->arrangement : STORE_AS_COMPUTED;
    int transpose = ofm->arrangement - reversal;
    BIND_OPTION(binding, U85_OFM + MAP_PRECISION, PRECISION_REVERSE, reversals, reversal);
    BIND_OPTION(binding, U85_OFM + MAP_PRECISION, PRECISION_TRANSPOSE, transposes, transpose);
    if (reversal && transpose)
        REFUSE(binding, "OFM_PRECISION both reverses and transposes, but only one may apply");
    ofm->arrangement = (uint8_t)max64(reversal, transpose);
}

// The functions of ACTIVATION, by their codes.
static const struct {
    OutputFunction function;
    ClipType input;
    uint8_t result_bytes;
} functions[] = {
    [0] = {FUNCTION_NONE, CLIP_OFM, 0},
    [1] = {FUNCTION_TABLE, CLIP_UINT8, 1},
    [4] = {FUNCTION_TABLE, CLIP_INT8, 1},
    [5] = {FUNCTION_TABLE, CLIP_INT8, 2},
    [7] = {FUNCTION_TABLE, CLIP_INT8, 4},
    [8] = {FUNCTION_TABLE, CLIP_INT16, 2},
    [9] = {FUNCTION_TABLE, CLIP_INT16, 4},
    [10] = {FUNCTION_TANH_TABLE, CLIP_INT16, 2},
    [11] = {FUNCTION_SIGMOID_TABLE, CLIP_INT16, 2},
};

static int function_code(Binding *binding, const Arithmetic *arithmetic) {
    for (int code = 0; code < COUNT_OF(functions); code++)
        if (functions[code].function == arithmetic->function &&
            (arithmetic->function == FUNCTION_NONE ||
             (functions[code].input == arithmetic->clip && functions[code].result_bytes == arithmetic->table_bytes)))
            return code;
    REFUSE(binding, "ACTIVATION has no such function");
    return 0;
}

static void bind_output_stage(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    const FeatureMap *ofm = &operation->ofm;
    BIND_FIELD(binding, U85_OFM + MAP_PRECISION, PRECISION_GLOBAL, arithmetic->global_scale);
    if (ofm->is_absent)
        return;
    if (arithmetic->global_scale)
        bind_scale(binding, U85_OFM_SCALE, &arithmetic->scale);
    bind_rounding(binding, U85_OFM_SCALE, &arithmetic->double_shift, &arithmetic->rounding);

    int code = function_code(binding, arithmetic);
    BIND_FIELD(binding, U85_ACTIVATION, TABLE_FUNCTION, code);
    arithmetic->function = functions[code].function;
    arithmetic->clip = functions[code].input;
    arithmetic->table_bytes = functions[code].result_bytes;
    if (looks_up_table(arithmetic))
        BIND_FIELD(binding, U85_ACTIVATION, TABLE_NUMBER, operation->table_index);
    if (BIND_FIELD(binding, U85_ACTIVATION, TABLE_NO_CLIP, arithmetic->skips_clamp))
        return;
    if (code == 0 && ofm->element_bytes >= 4) // the clamp has 16 bits all the same
        arithmetic->clip = CLIP_INT16;
    bool signed_clamp = code == 0 ? ofm->is_signed : arithmetic->clip != CLIP_UINT8;
    BIND_ELEMENT(binding, U85_ACTIVATION_MIN, signed_clamp, arithmetic->min);
    BIND_ELEMENT(binding, U85_ACTIVATION_MAX, signed_clamp, arithmetic->max);
}

static void bind_blocks(Binding *binding, Operation *operation) {
    static const int micro_blocks[] = {0x11, 0x12, 0x14, 0x22, 0x24, 0x44}; // height and width
    U85Execution *own = &operation->u85;
    int micro_block = own->micro_height << 4 | own->micro_width;
    BIND_OPTION(binding, U85_ACC_FORMAT, ACC_MICRO_BLOCK, micro_blocks, micro_block);
    own->micro_height = (uint8_t)(micro_block >> 4);
    own->micro_width = micro_block & 15;
    own->micro_depth = u85_micro_block_depth(binding->npu, own->micro_height, own->micro_width);
    if (!own->micro_depth)
        REFUSE(binding, "ACC_FORMAT asks for a %dx%d micro-block, which the %s lacks", own->micro_height,
               own->micro_width, binding->npu->name);
    own->decoders = (uint8_t)binding->npu->decoders;
    BIND(binding, U85_BLOCK_HEIGHT, operation->block.height);
    BIND(binding, U85_BLOCK_WIDTH, operation->block.width);
    BIND(binding, U85_BLOCK_DEPTH, operation->block.depth);
}

static void bind_weights(Binding *binding, Operation *operation) {
    U85Execution *own = &operation->u85;
    BIND_FIELD(binding, U85_WEIGHT_FORMAT, WEIGHT_FORMAT_FAST, own->fast_weights);
    BIND_FIELD(binding, U85_WEIGHT_FORMAT, WEIGHT_FORMAT_SPARSE, own->sparse_weights);
    if (operation->kind != OPERATION_CONV && (own->fast_weights || own->sparse_weights))
        REFUSE(binding, "WEIGHT_FORMAT is not 0, but only a convolution's own weights may be fast or sparse");
    if (!has_weights(operation->kind))
        return;
    Span *spans = operation->weights;
    BIND(binding, U85_WEIGHT_REGION, spans[0].region);
    for (int stream = 0; stream < (own->fast_weights ? 1 : own->decoders); stream++) {
        spans[stream].region = spans[0].region;
        if (BIND(binding, U85_WEIGHTS + 2 * stream + 1, spans[stream].length))
            BIND(binding, U85_WEIGHTS + 2 * stream, spans[stream].offset);
    }
}

static void bind_accumulators(Binding *binding, Operation *operation) {
    static const int sizes[] = {ACCUMULATOR_INT32, ACCUMULATOR_INT48};
    Arithmetic *arithmetic = &operation->arithmetic;
    bool has_no_output = operation->ofm.is_absent;
    BIND_OPTION(binding, U85_ACC_FORMAT, ACC_SIZE, sizes, arithmetic->accumulator);
    BIND_FIELD(binding, U85_ACC_FORMAT, ACC_START, arithmetic->start);
    if (BIND_FIELD(binding, U85_ACC_FORMAT, ACC_NO_OUTPUT, has_no_output) != operation->ofm.is_absent)
        REFUSE(binding, "ACC_FORMAT and OFM_PRECISION disagree on whether it has an output");
    if (operation->kind == OPERATION_MATMUL && arithmetic->start == START_FROM_IFM2)
        REFUSE(binding, "it takes both its weights and its accumulators from the IFM2");
}

static void bind_window_operands(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    FeatureMap *ifm = &operation->ifm;
    const Extent output = operation->ofm.extent;
    bind_accumulators(binding, operation);
    bind_windows(binding, U85_PADS, U85_KERNEL_HEIGHT, operation, &operation->u85.small_sub_kernels);
    arithmetic->always_divides = operation->kind == OPERATION_AVERAGE_POOL;
    derive_ifm_area(binding, operation);
    if (reads_all_channels(operation->kind))
        BIND(binding, U85_IFM_DEPTH, ifm->extent.depth);
    else
        ifm->extent.depth = output.depth;
    if (operation->kind == OPERATION_NULL_POOL)
        *ifm = (FeatureMap){ifm->extent, .element_bytes = 1, .is_signed = true, .is_absent = true};
    else
        bind_map_in_memory(binding, U85_IFM, ifm);
    if (reads_ifm2(operation)) {
        operation->ifm2.extent =
            operation->kind == OPERATION_MATMUL ? (Extent){1, output.depth, ifm->extent.depth} : output;
        bind_map_in_memory(binding, U85_IFM2, &operation->ifm2);
    }
    if (has_weights(operation->kind) || operation->kind == OPERATION_MATMUL)
        bind_weights(binding, operation);
    if (reads_scale_records(operation)) {
        BIND(binding, U85_SCALE_REGION, operation->scales[0].region);
        BIND(binding, U85_SCALE_BASE, operation->scales[0].offset);
        BIND(binding, U85_SCALE_LENGTH, operation->scales[0].length);
    }
}

// An operand that `is_absent` is the scalar.
static void bind_operand(Binding *binding, int first, int broadcast, FeatureMap *map, Operation *operation) {
    bool is_scalar = map->is_absent;
    if (BIND_FIELD(binding, broadcast, BROADCAST_IS_SCALAR, is_scalar)) {
        BIND(binding, U85_SCALAR, operation->arithmetic.scalar);
        map->extent = operation->ofm.extent;
    } else {
        bind_broadcast(binding, broadcast, &map->extent, operation->ofm.extent);
    }
    bind_map(binding, first, map);
    if (is_scalar != map->is_absent)
        REFUSE(binding, "%s and %s disagree on whether the operand is the scalar", u85_command_table[broadcast].name,
               u85_command_table[first + MAP_PRECISION].name);
}

static bool is_whole(const FeatureMap *map, const FeatureMap *ofm) {
    return !map->is_absent && same_extent(map->extent, ofm->extent);
}

// The U85 has no bit to swap operands, but either may be broadcast or be the scalar. The operation has the one that is
// whole as its `ifm`, if there is one.
static void bind_operands(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    bool has_two = is_binary(operation->kind), swap = has_two && arithmetic->swap_operands;
    operation->ifm2.is_absent = has_two && arithmetic->uses_scalar;
    FeatureMap a = swap ? operation->ifm2 : operation->ifm, b = swap ? operation->ifm : operation->ifm2;
    bind_operand(binding, U85_IFM, U85_IFM_BROADCAST, &a, operation);
    if (has_two)
        bind_operand(binding, U85_IFM2, U85_IFM2_BROADCAST, &b, operation);
    if (has_two && a.is_absent && b.is_absent)
        REFUSE(binding, "both of its operands are the scalar");
    swap = has_two && (a.is_absent || (!is_whole(&a, &operation->ofm) && is_whole(&b, &operation->ofm)));
    arithmetic->swap_operands = swap;
    arithmetic->uses_scalar = a.is_absent || b.is_absent;
    operation->ifm = swap ? b : a;
    operation->ifm2 = swap ? a : b;

    arithmetic->operand_scaling = SCALE_EACH;
    bind_scale(binding, U85_IFM_SCALE, &arithmetic->a_scale);
    bind_rounding(binding, U85_IFM_SCALE, &arithmetic->a_double_shift, &arithmetic->operand_rounding);
    if (has_two || operation->kind == OPERATION_LRELU) {
        bind_scale(binding, U85_IFM2_SCALE, &arithmetic->b_scale);
        bind_rounding(binding, U85_IFM2_SCALE, &arithmetic->b_double_shift, &arithmetic->b_rounding);
    }
}

// Returns whether the step across a block agrees with the ratio.
static bool bind_ratio(Binding *binding, int first, ResizeRatio *ratio, int32_t block) {
    int numerator = (int)max64(BIND(binding, first + RESIZE_NUMERATOR, ratio->numerator), 1);
    int whole = ratio->denominator / numerator, remainder = ratio->denominator % numerator;
    BIND_FIELD(binding, first + RESIZE_STEP, STEP_WHOLE, whole);
    BIND_FIELD(binding, first + RESIZE_STEP, STEP_REMAINDER, remainder);
    BIND(binding, first + RESIZE_OFFSET, ratio->offset);
    ratio->denominator = (int16_t)(whole * numerator + remainder);
    int across = (block - 1) * ratio->denominator;
    whole = across / numerator;
    remainder = across % numerator;
    BIND_FIELD(binding, first + RESIZE_STEP, STEP_BLOCK_WHOLE, whole);
    BIND_FIELD(binding, first + RESIZE_STEP, STEP_BLOCK_REMAINDER, remainder);
    return whole * numerator + remainder == across;
}

static void bind_resize(Binding *binding, Operation *operation) {
    FeatureMap *ifm = &operation->ifm;
    BIND(binding, U85_KERNEL_HEIGHT, ifm->extent.height);
    BIND(binding, U85_KERNEL_WIDTH, ifm->extent.width);
    ifm->extent.depth = operation->ofm.extent.depth;
    bind_map_in_memory(binding, U85_IFM, ifm);
    BIND_ELEMENT(binding, U85_IFM2 + MAP_ZERO_POINT, true, operation->ifm2.zero_point);
    bool rows_agree = bind_ratio(binding, U85_RESIZE_Y, &operation->arithmetic.resize_y, operation->block.height);
    bool columns_agree = bind_ratio(binding, U85_RESIZE_X, &operation->arithmetic.resize_x, operation->block.width);
    operation->u85.has_wrong_steps = !rows_agree || !columns_agree;
}

static void bind_kernel_operation(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    FeatureMap *ofm = &operation->ofm;
    BIND(binding, U85_OFM_HEIGHT, ofm->extent.height);
    BIND(binding, U85_OFM_WIDTH, ofm->extent.width);
    BIND(binding, U85_OFM_DEPTH, ofm->extent.depth);
    bind_arrangement(binding, ofm);
    bind_map(binding, U85_OFM, ofm);
    bind_output_stage(binding, operation);
    bind_blocks(binding, operation);
    BIND(binding, U85_IFM_UPSCALE, arithmetic->upscale);
    if (uses_accumulators(operation->kind)) {
        bind_window_operands(binding, operation);
    } else {
        arithmetic->y = arithmetic->x = ONE_TAP;
        (is_resize(operation->kind) ? bind_resize : bind_operands)(binding, operation);
        if (ofm->is_absent)
            REFUSE(binding, "OFM_PRECISION gives it no output, though it has no accumulators to hand on");
    }
    if (!continues_chain(operation)) // it is set once, before the chain
        BIND(binding, U85_BLOCKDEP, operation->blockdep);
}

static void bind_transfer_side(Binding *binding, Transfer *dma, bool destination) {
    enum { TABLE_REGION_NUMBER = 3 }; // what Vela writes
    int first = destination ? U85_DMA_DESTINATION : U85_DMA_SOURCE;
    Span *span = destination ? &dma->destination : &dma->source;
    int64_t *strides = destination ? dma->destination_strides : dma->source_strides;
    bool in_tables = span->region == REGION_INTERNAL, is_indexed = side_is_indexed(dma, destination);
    int region = in_tables ? TABLE_REGION_NUMBER : span->region;
    BIND_FIELD(binding, first + SIDE_REGION, SIDE_TABLES, in_tables);
    BIND_FIELD(binding, first + SIDE_REGION, SIDE_NUMBER, region);
    span->region = (uint8_t)(in_tables ? REGION_INTERNAL : region);
    BIND(binding, first + SIDE_OFFSET, span->offset);
    if (BIND_FIELD(binding, first + SIDE_REGION, SIDE_INDEXED, is_indexed)) {
        if (side_is_indexed(dma, !destination))
            REFUSE(binding, "both sides of the copy are indexed, but only one may be");
        dma->indexing = destination ? INDEXED_DESTINATION : INDEXED_SOURCE;
    }
    for (int axis = 0; axis < max64(dma->dimensions - 1, is_indexed) && axis < 2; axis++)
        BIND(binding, first + SIDE_STRIDE0 + axis, strides[axis]);
}

static void bind_indices(Binding *binding, Transfer *dma) {
    BIND(binding, U85_DMA_IDX_REGION, dma->indices.region);
    BIND(binding, U85_DMA_IDX, dma->indices.offset);
    BIND(binding, U85_DMA_IDX_MAX, dma->largest_index);
    dma->indices.length = (int64_t)sizeof(int32_t) * transfer_rows(dma);
    int64_t skip = dma->index_stride - dma->indices.length;
    if (dma->dimensions > 2)
        dma->index_stride = dma->indices.length + BIND(binding, U85_DMA_IDX_SKIP, skip);
}

static void bind_transfer(Binding *binding, Transfer *dma) {
    int extra_dimensions = dma->dimensions > 1 ? dma->dimensions - 1 : 0, rows = transfer_rows(dma);
    dma->dimensions = 1 + (int)BIND_FIELD(binding, U85_DMA_SOURCE + SIDE_REGION, SIDE_DIMENSIONS, extra_dimensions);
    bind_transfer_side(binding, dma, false);
    bind_transfer_side(binding, dma, true);
    dma->destination.length = BIND(binding, U85_DMA_LEN, dma->source.length);
    BIND(binding, U85_DMA_SIZE0, rows); // Vela also sets it for a 1D copy
    dma->sizes[0] = dma->dimensions > 1 ? rows : 0;
    if (dma->dimensions > 2)
        BIND(binding, U85_DMA_SIZE1, dma->sizes[1]);
    if (dma->indexing != INDEXED_NONE)
        bind_indices(binding, dma);
    if (dma->source.region == REGION_INTERNAL)
        REFUSE(binding, "DMA0_SRC_REGION names the table memory, and what a copy reads there is not publicly known");
}

static void bind_branch(Binding *binding, Operation *operation) {
    int64_t bytes = INT64_C(4) * operation->parameter;
    BIND_FIELD(binding, U85_BRANCH, BRANCH_TARGET, bytes);
    if (bytes % 4)
        REFUSE(binding, "its target is byte %u of the stream, which is within a word", (unsigned)bytes);
    operation->parameter = (int32_t)(bytes / 4);
}

// clang-format off
static const Issuer issuers[] = {
    {OPERATION_CONV, U85_CONV, 0},                 {OPERATION_MATMUL, U85_CONV, 1},
    {OPERATION_DEPTHWISE, U85_DEPTHWISE, 0},
    {OPERATION_DMA, U85_DMA_START, 0},             {OPERATION_DMA_WAIT, U85_DMA_WAIT, 0},
    {OPERATION_KERNEL_WAIT, U85_KERNEL_WAIT, 0},
    {OPERATION_MAX_POOL, U85_POOL, 0},             {OPERATION_AVERAGE_POOL, U85_POOL, 1},
    {OPERATION_REDUCE_SUM, U85_POOL, 2},           {OPERATION_SUM_POOL, U85_POOL, 3},
    {OPERATION_NULL_POOL, U85_POOL, 4},            {OPERATION_MIN_POOL, U85_POOL, 5},
    {OPERATION_ARGMAX_X, U85_POOL, 6},             {OPERATION_ARGMAX_Y, U85_POOL, 7},
    {OPERATION_MUL, U85_ELEMENTWISE, 0},           {OPERATION_ADD, U85_ELEMENTWISE, 1},
    {OPERATION_SUB, U85_ELEMENTWISE, 2},           {OPERATION_MIN, U85_ELEMENTWISE, 3},
    {OPERATION_MAX, U85_ELEMENTWISE, 4},           {OPERATION_LRELU, U85_ELEMENTWISE, 5},
    {OPERATION_ABS, U85_ELEMENTWISE, 6},           {OPERATION_CLZ, U85_ELEMENTWISE, 7},
    {OPERATION_SHR, U85_ELEMENTWISE, 8},           {OPERATION_SHL, U85_ELEMENTWISE, 9},
    {OPERATION_LSR, U85_ELEMENTWISE, 10},          {OPERATION_DIV, U85_ELEMENTWISE, 11},
    {OPERATION_EQUAL, U85_ELEMENTWISE, 16},        {OPERATION_NOT_EQUAL, U85_ELEMENTWISE, 17},
    {OPERATION_GREATER_EQUAL, U85_ELEMENTWISE, 18}, {OPERATION_GREATER, U85_ELEMENTWISE, 19},
    {OPERATION_AND, U85_ELEMENTWISE, 33},          {OPERATION_OR, U85_ELEMENTWISE, 34},
    {OPERATION_XOR, U85_ELEMENTWISE, 35},          {OPERATION_NOT, U85_ELEMENTWISE, 36},
    {OPERATION_AND_NOT, U85_ELEMENTWISE, 42},
    {OPERATION_RESIZE_BILINEAR, U85_RESIZE, 0},    {OPERATION_RESIZE_REPLICATE, U85_RESIZE, 1},
    {OPERATION_RESIZE_NEAREST, U85_RESIZE, 2},
    {OPERATION_BRANCH, U85_BRANCH, 0},             {OPERATION_BRANCH_IF, U85_BRANCH, 1},
    {OPERATION_IRQ, U85_IRQ, 0},                   {OPERATION_PMU_MASK, U85_PMU_MASK, 0},
    {OPERATION_STOP, U85_STOP, 0},
};
// clang-format on

static int bind_mode(Binding *binding, int command, int mode) {
    bool has_modes = command == U85_CONV || command == U85_POOL || command == U85_ELEMENTWISE ||
                     command == U85_RESIZE || command == U85_BRANCH;
    return has_modes ? (int)BIND(binding, command, mode) : 0;
}

static bool bind_operation(Binding *binding, int command, Operation *operation) {
    if (is_kernel_operation(operation->kind))
        bind_kernel_operation(binding, operation);
    else if (operation->kind == OPERATION_DMA)
        bind_transfer(binding, &operation->dma);
    else if (command == U85_BRANCH)
        bind_branch(binding, operation);
    else
        BIND(binding, command, operation->parameter);
    return !binding->failed;
}

bool u85_to_operation(const NpuConfig *npu, const RegisterFile *registers, int command, Operation *operation,
                      Error *error) {
    Binding binding = {npu, u85_command_table, registers, .error = error};
    int mode = bind_mode(&binding, command, 0), row = 0;
    while (issuers[row].command != command || issuers[row].mode != mode)
        row++;
    operation->kind = issuers[row].kind;
    operation->generation = GENERATION_U85;
    if (!bind_operation(&binding, command, operation))
        return false;
    operation->u85.has_stale_register = is_kernel_operation(operation->kind) && binding.has_read_unset;
    return true;
}

bool u85_to_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                      RegisterValues *values, Error *error) {
    Operation copy = *operation;
    if (is_kernel_operation(copy.kind))
        u85_restate(&copy);
    int row = 0;
    while (issuers[row].kind != copy.kind)
        row++;
    *values = (RegisterValues){.command = issuers[row].command};
    Binding binding = {npu, u85_command_table, registers, values, .error = error};
    bind_mode(&binding, issuers[row].command, issuers[row].mode);
    return bind_operation(&binding, issuers[row].command, &copy);
}
