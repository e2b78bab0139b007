#include "common/isa/u55/binding.h"

#include "common/base/integers.h"

#include <inttypes.h>

// Every function below hands each member to a BIND macro, which stores the register's value in it when decoding, and
// leaves it alone when emitting. So a condition may only test members that have been bound before it.
typedef struct {
    const NpuConfig *npu;
    const RegisterFile *registers;
    RegisterValues *values; // NULL when decoding
    Error *error;
    bool failed;
} Binding;

// Keeps the first failure. The binding goes on, with harmless values.
#define REFUSE(binding, ...) ((binding)->failed = (binding)->failed || !FAIL_CHECK((binding)->error, __VA_ARGS__))

static uint64_t defined_bits(const CommandInfo *info) {
    uint64_t mask = 0;
    for (int i = 0; i < MAX_FIELDS; i++)
        mask |= info->fields[i].mask;
    return mask;
}

static int64_t read_field(Binding *binding, int id, int index, bool is_signed) {
    const CommandInfo *info = &u55_command_table[id];
    const Field *field = &info->fields[index];
    uint64_t raw = binding->registers->raw[id];
    // Producers leave sign bits and stale values in the spare bits of two-word commands.
    if (index == 0 && command_words(info) == 1 && (raw & ~field->mask) && (raw & ~defined_bits(info)))
        REFUSE(binding, "%s is 0x%04" PRIx64 " (word %d), which sets reserved bits", info->name, raw,
               binding->registers->set_at[id]);
    int64_t value = field_get(binding->npu, field, is_signed, raw);
    if (field->kind != FIELD_CHOICE || field->choices[value])
        return value;
    REFUSE(binding, "%s (word %d) has the reserved %s %" PRId64, info->name, binding->registers->set_at[id],
           field->name, value);
    return 0;
}

static int64_t bind_element(Binding *binding, int id, int index, bool is_signed, int64_t value) {
    if (!binding->values)
        return read_field(binding, id, index, is_signed);
    const CommandInfo *info = &u55_command_table[id];
    binding->values->used[id] = true;
    if (npu_lacks(binding->npu, info))
        REFUSE(binding, "it needs %s, which the %s lacks", info->name, binding->npu->name);
    if (!field_put(binding->npu, &info->fields[index], is_signed, value, &binding->values->raw[id]))
        REFUSE(binding, "%s cannot hold %" PRId64 " as its %s", info->name, value, info->fields[index].name);
    return value;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is assigned to
#define BIND_FIELD(binding, id, index, member) (member = bind_element(binding, id, index, false, member))
#define BIND(binding, id, member) BIND_FIELD(binding, id, 0, member)
#define BIND_ELEMENT(binding, id, is_signed, member) (member = bind_element(binding, id, 0, is_signed, member))
// NOLINTEND(bugprone-macro-parentheses)

static void bind_scale(Binding *binding, int id, Scale *scale) {
    BIND_FIELD(binding, id, SCALE_MULTIPLIER, scale->multiplier);
    BIND_FIELD(binding, id, SCALE_SHIFT, scale->shift);
}

static void bind_type(Binding *binding, int first, FeatureMap *map) {
    int size = map->element_bytes == 1 ? 0 : map->element_bytes == 2 ? 1 : map->element_bytes == 4 ? 2 : 3;
    BIND_FIELD(binding, first + MAP_PRECISION, PRECISION_SIGNED, map->is_signed);
    map->element_bytes = 1 << BIND_FIELD(binding, first + MAP_PRECISION, PRECISION_SIZE, size);
    BIND_FIELD(binding, first + MAP_PRECISION, PRECISION_LAYOUT, map->layout);
}

// A tile that covers its whole axis may have any size that does, but Vela's streams show that only for the IFM.
static int32_t bind_tile_size(Binding *binding, int id, int32_t size, int32_t extent) {
    if (binding->values && (size == 0 || size >= extent)) {
        bool may_stay = binding->registers->is_set[id] && id < CMD_IFM + MAP_REGISTER_COUNT;
        size = (int32_t)max64(extent, may_stay ? read_field(binding, id, 0, false) : 0);
    }
    return (int32_t)min64(BIND(binding, id, size), extent);
}

static void bind_addresses(Binding *binding, int first, FeatureMap *map) {
    Extent extent = map->extent;
    BIND(binding, first + MAP_REGION, map->region);
    map->width0 = bind_tile_size(binding, first + MAP_WIDTH0, map->width0, extent.width);
    map->height0 = bind_tile_size(binding, first + MAP_HEIGHT0, map->height0, extent.height);
    bool has_right = map->width0 < extent.width;
    map->height1 = has_right ? bind_tile_size(binding, first + MAP_HEIGHT1, map->height1, extent.height) : map->height0;

    bool has_tile[4] = {true, has_right, map->height0 < extent.height, has_right && map->height1 < extent.height};
    for (int tile = 0; tile < 4; tile++)
        if (has_tile[tile])
            BIND(binding, first + MAP_BASE0 + tile, map->base[tile]);

    // Each layout fixes one stride at the size of a brick.
    BIND(binding, first + MAP_STRIDE_Y, map->stride_y);
    if (map->layout == LAYOUT_NHWC) {
        BIND(binding, first + MAP_STRIDE_X, map->stride_x);
        map->stride_c = BRICK_DEPTH * map->element_bytes;
    } else {
        BIND(binding, first + MAP_STRIDE_C, map->stride_c);
        map->stride_x = BRICK_DEPTH * map->element_bytes;
    }
}

static void bind_output_stage(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    FeatureMap *ofm = &operation->ofm;
    BIND_FIELD(binding, CMD_OFM + MAP_PRECISION, PRECISION_SCALING, arithmetic->global_scale);
    BIND_FIELD(binding, CMD_OFM + MAP_PRECISION, PRECISION_ROUNDING, arithmetic->rounding);
    if (arithmetic->global_scale)
        bind_scale(binding, CMD_OFM_SCALE, &arithmetic->scale);

    int function = (int)arithmetic->function + (arithmetic->function == FUNCTION_TABLE ? operation->table_index : 0);
    BIND_FIELD(binding, CMD_ACTIVATION, ACTIVATION_FUNCTION, function);
    arithmetic->function = min64(function, FUNCTION_TABLE);
    operation->table_index = (uint8_t)(function - (int)arithmetic->function);
    BIND_FIELD(binding, CMD_ACTIVATION, ACTIVATION_CLIP, arithmetic->clip);

    if (ofm->element_bytes == 4 && arithmetic->clip == CLIP_OFM)
        return;
    bool signed_clamp = clamp_is_signed(arithmetic->clip, ofm->is_signed);
    BIND_ELEMENT(binding, CMD_OFM + MAP_ZERO_POINT, ofm->is_signed, ofm->zero_point);
    BIND_ELEMENT(binding, CMD_ACTIVATION_MIN, signed_clamp, arithmetic->min);
    BIND_ELEMENT(binding, CMD_ACTIVATION_MAX, signed_clamp, arithmetic->max);
}

typedef struct {
    CommandId span, pad_before, pad_after;
    int stride, dilation;
} AxisRegisters;

static void bind_window(Binding *binding, AxisRegisters axis, Window *window) {
    BIND_FIELD(binding, CMD_KERNEL_STRIDE, axis.stride, window->stride);
    BIND_FIELD(binding, CMD_KERNEL_STRIDE, axis.dilation, window->dilation);
    BIND(binding, axis.pad_before, window->pad_before);
    BIND(binding, axis.pad_after, window->pad_after);
    int32_t span = window_span(window);
    BIND(binding, axis.span, span);
    if (window->dilation == 2 && span % 2 == 0)
        REFUSE(binding, "%s gives a span of %d, but with dilation 2 it must be odd", u55_command_table[axis.span].name,
               span);
    window->taps = window->dilation == 2 ? (span + 1) / 2 : span;
}

static void bind_windows(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    BIND(binding, CMD_IFM_UPSCALE, arithmetic->upscale);
    if (is_elementwise(operation->kind)) {
        arithmetic->y = arithmetic->x = ONE_TAP;
        return;
    }
    bind_window(binding,
                (AxisRegisters){CMD_KERNEL_HEIGHT, CMD_PAD_TOP, CMD_PAD_BOTTOM, KERNEL_STRIDE_Y, KERNEL_DILATION_Y},
                &arithmetic->y);
    bind_window(binding,
                (AxisRegisters){CMD_KERNEL_WIDTH, CMD_PAD_LEFT, CMD_PAD_RIGHT, KERNEL_STRIDE_X, KERNEL_DILATION_X},
                &arithmetic->x);
    BIND_FIELD(binding, CMD_KERNEL_STRIDE, KERNEL_TRAVERSAL, operation->part_kernel_first);
    BIND_FIELD(binding, CMD_KERNEL_STRIDE, KERNEL_SUB_SIZE, operation->u55.small_sub_kernels);
}

// The IFM's height and width have no registers.
static int32_t stored_inputs(Binding *binding, const Window *window, Upscale upscale, int32_t outputs) {
    int32_t inputs = binding->failed ? 1 : window_inputs(window, outputs);
    if (inputs < 1)
        REFUSE(binding, "padding of %d and %d leaves the windows no input to read", window->pad_before,
               window->pad_after);
    return upscale == UPSCALE_NONE ? inputs : (inputs + 1) / 2;
}

static void bind_ifm(Binding *binding, Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    Extent output = operation->ofm.extent;
    FeatureMap *ifm = &operation->ifm;
    ifm->extent.height = stored_inputs(binding, &arithmetic->y, arithmetic->upscale, output.height);
    ifm->extent.width = stored_inputs(binding, &arithmetic->x, arithmetic->upscale, output.width);
    int32_t depth = reads_all_channels(operation->kind) ? ifm->extent.depth : output.depth;
    BIND(binding, CMD_IFM_DEPTH, depth);
    ifm->extent.depth = reads_all_channels(operation->kind) ? depth : output.depth;
    bind_type(binding, CMD_IFM, ifm);
    BIND_ELEMENT(binding, CMD_IFM + MAP_ZERO_POINT, ifm->is_signed, ifm->zero_point);
    bind_addresses(binding, CMD_IFM, ifm);
}

static int32_t bind_broadcast(Binding *binding, int axis, int32_t extent, int32_t output) {
    bool repeats = extent < output;
    return BIND_FIELD(binding, CMD_IFM2_BROADCAST, axis, repeats) ? 1 : output;
}

static void bind_ifm2(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    FeatureMap *ifm2 = &operation->ifm2;
    BIND_FIELD(binding, CMD_IFM2_BROADCAST, BROADCAST_SWAP, arithmetic->swap_operands);
    BIND_FIELD(binding, CMD_IFM2_BROADCAST, BROADCAST_SCALAR, arithmetic->uses_scalar);
    bind_type(binding, CMD_IFM2, ifm2);
    BIND_ELEMENT(binding, CMD_IFM2 + MAP_ZERO_POINT, ifm2->is_signed, ifm2->zero_point);
    if (arithmetic->uses_scalar) {
        BIND_ELEMENT(binding, CMD_IFM2_SCALAR, ifm2->is_signed, arithmetic->scalar);
        return;
    }
    Extent output = operation->ofm.extent;
    ifm2->extent.height = bind_broadcast(binding, BROADCAST_HEIGHT, ifm2->extent.height, output.height);
    ifm2->extent.width = bind_broadcast(binding, BROADCAST_WIDTH, ifm2->extent.width, output.width);
    ifm2->extent.depth = bind_broadcast(binding, BROADCAST_DEPTH, ifm2->extent.depth, output.depth);
    bind_addresses(binding, CMD_IFM2, ifm2);
    BIND(binding, CMD_IB2_START, operation->u55.ib2_start);
}

static void bind_operand_scales(Binding *binding, Arithmetic *arithmetic) {
    BIND_FIELD(binding, CMD_IFM + MAP_PRECISION, PRECISION_SCALING, arithmetic->operand_scaling);
    BIND_FIELD(binding, CMD_IFM + MAP_PRECISION, PRECISION_ROUNDING, arithmetic->operand_rounding);
    bind_scale(binding, CMD_OPA_SCALE, &arithmetic->a_scale);
    if (arithmetic->operand_scaling == SCALE_BOTH_16)
        BIND(binding, CMD_OPB_SCALE, arithmetic->b_scale.multiplier);
}

// `base` is CORE_WEIGHT_BASE or CORE_SCALE_BASE; the length's register follows it.
static void bind_streams(Binding *binding, CommandId region, int base, int cores, Span spans[MAX_STREAMS]) {
    BIND(binding, region, spans[0].region);
    for (int core = 0; core < cores && core < MAX_STREAMS; core++) {
        int id = (core ? CMD_CORE1 : CMD_CORE0) + base;
        spans[core].region = spans[0].region;
        if (BIND(binding, id + 1, spans[core].length))
            BIND(binding, id, spans[core].offset);
    }
}

static void bind_blocks(Binding *binding, Operation *operation) {
    BIND(binding, CMD_BLOCK_HEIGHT, operation->block.height);
    BIND(binding, CMD_BLOCK_WIDTH, operation->block.width);
    BIND(binding, CMD_BLOCK_DEPTH, operation->block.depth);
    BIND(binding, CMD_IB_END, operation->u55.ib_end);
    BIND(binding, CMD_AB_START, operation->u55.ab_start);
    BIND(binding, CMD_ACC_FORMAT, operation->arithmetic.accumulator);
    BIND(binding, CMD_BLOCKDEP, operation->blockdep);
    if (binding->npu->product == PRODUCT_U65)
        BIND(binding, CMD_PARALLEL_MODE, operation->u55.cores);
    else
        operation->u55.cores = 1;
    if (operation->u55.cores > binding->npu->cores)
        REFUSE(binding, "PARALLEL_MODE asks for two cores, but the %s has one", binding->npu->name);
}

static void bind_kernel_operation(Binding *binding, Operation *operation) {
    FeatureMap *ofm = &operation->ofm;
    BIND(binding, CMD_OFM_HEIGHT, ofm->extent.height);
    BIND(binding, CMD_OFM_WIDTH, ofm->extent.width);
    BIND(binding, CMD_OFM_DEPTH, ofm->extent.depth);
    bind_type(binding, CMD_OFM, ofm);
    bind_addresses(binding, CMD_OFM, ofm);
    bind_output_stage(binding, operation);
    bind_windows(binding, operation);
    bind_ifm(binding, operation);
    bind_blocks(binding, operation);
    if (is_binary(operation->kind))
        bind_ifm2(binding, operation);
    if (operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUB)
        bind_operand_scales(binding, &operation->arithmetic);
    if (has_weights(operation->kind))
        bind_streams(binding, CMD_WEIGHT_REGION, CORE_WEIGHT_BASE, operation->u55.cores, operation->weights);
    if (reads_scale_records(operation))
        bind_streams(binding, CMD_SCALE_REGION, CORE_SCALE_BASE, operation->u55.cores, operation->scales);
}

// Returns the side's dimensions. Its offset's register follows `id`.
static int bind_transfer_side(Binding *binding, CommandId id, Span *span, uint8_t *core_mask, int dimensions) {
    bool in_shram = span->region == REGION_INTERNAL;
    int region = in_shram ? *core_mask : span->region, extra_dimensions = dimensions > 1 ? dimensions - 1 : 0;
    BIND_FIELD(binding, id, DMA_SHRAM, in_shram);
    BIND_FIELD(binding, id, DMA_REGION, region);
    span->region = (uint8_t)(in_shram ? REGION_INTERNAL : region);
    *core_mask = (uint8_t)(in_shram ? region : 0);
    BIND(binding, id + 1, span->offset);
    return 1 + BIND_FIELD(binding, id, DMA_DIMENSIONS, extra_dimensions);
}

// The stride of rows or planes that lie side by side.
static int64_t dense_stride(const Transfer *dma, int axis) {
    return axis == 0 ? dma->source.length : dma->source.length * transfer_rows(dma);
}

static bool has_gaps(const Transfer *dma, const int64_t strides[2]) {
    return (dma->dimensions > 1 && strides[0] != dense_stride(dma, 0)) ||
           (dma->dimensions > 2 && strides[1] != dense_stride(dma, 1));
}

static void bind_transfer(Binding *binding, Operation *operation) {
    Transfer *dma = &operation->dma;
    uint8_t no_mask = 0;
    bool source_has_gaps = has_gaps(dma, dma->source_strides);
    int read =
        bind_transfer_side(binding, CMD_DMA_SRC_REGION, &dma->source, &no_mask, source_has_gaps ? dma->dimensions : 1);
    int written = bind_transfer_side(binding, CMD_DMA_DST_REGION, &dma->destination, &operation->u55.core_mask,
                                     source_has_gaps && !has_gaps(dma, dma->destination_strides) ? 1 : dma->dimensions);
    dma->dimensions = (int)max64(read, written);
    int64_t *spaced = read > 1 ? dma->source_strides : dma->destination_strides;
    dma->destination.length = BIND(binding, CMD_DMA_LEN, dma->source.length);
    for (int i = 0; i < dma->dimensions - 1 && i < 2; i++) {
        BIND(binding, CMD_DMA_SIZE0 + i, dma->sizes[i]);
        int64_t skip = spaced[i] - dense_stride(dma, i);
        BIND(binding, CMD_DMA_SKIP0 + i, skip);
        dma->source_strides[i] = dma->destination_strides[i] = dense_stride(dma, i);
        spaced[i] += skip;
    }
    if (dma->source.region == REGION_INTERNAL)
        REFUSE(binding, "DMA0_SRC_REGION names SHRAM, which a copy cannot read");
    if (read > 1 && written > 1)
        REFUSE(binding, "both sides of the copy are 2D or 3D, but only one may be");
    if (dma->dimensions > 1 && binding->npu->product != PRODUCT_U65)
        REFUSE(binding, "the copy is %dD, which the %s lacks", dma->dimensions, binding->npu->name);
}

// The command that issues each kind. POOL and ELEMENTWISE have several modes.
static const struct {
    OperationKind kind;
    CommandId command;
    int mode;
} issuers[] = {
    {OPERATION_CONV, CMD_CONV, 0},         {OPERATION_DEPTHWISE, CMD_DEPTHWISE, 0},
    {OPERATION_MAX_POOL, CMD_POOL, 0},     {OPERATION_AVERAGE_POOL, CMD_POOL, 1},
    {OPERATION_REDUCE_SUM, CMD_POOL, 2},   {OPERATION_MUL, CMD_ELEMENTWISE, 0},
    {OPERATION_ADD, CMD_ELEMENTWISE, 1},   {OPERATION_SUB, CMD_ELEMENTWISE, 2},
    {OPERATION_MIN, CMD_ELEMENTWISE, 3},   {OPERATION_MAX, CMD_ELEMENTWISE, 4},
    {OPERATION_LRELU, CMD_ELEMENTWISE, 5}, {OPERATION_ABS, CMD_ELEMENTWISE, 6},
    {OPERATION_CLZ, CMD_ELEMENTWISE, 7},   {OPERATION_SHR, CMD_ELEMENTWISE, 8},
    {OPERATION_SHL, CMD_ELEMENTWISE, 9},   {OPERATION_DMA, CMD_DMA_START, 0},
    {OPERATION_DMA_WAIT, CMD_DMA_WAIT, 0}, {OPERATION_KERNEL_WAIT, CMD_KERNEL_WAIT, 0},
    {OPERATION_IRQ, CMD_IRQ, 0},           {OPERATION_PMU_MASK, CMD_PMU_MASK, 0},
    {OPERATION_STOP, CMD_STOP, 0},
};

static int bind_mode(Binding *binding, CommandId command, int mode) {
    return command == CMD_POOL || command == CMD_ELEMENTWISE ? (int)BIND(binding, command, mode) : 0;
}

static bool bind_operation(Binding *binding, CommandId command, Operation *operation) {
    if (is_kernel_operation(operation->kind))
        bind_kernel_operation(binding, operation);
    else if (operation->kind == OPERATION_DMA)
        bind_transfer(binding, operation);
    else
        BIND(binding, command, operation->parameter);
    return !binding->failed;
}

bool u55_to_operation(const NpuConfig *npu, const RegisterFile *registers, int command, Operation *operation,
                      Error *error) {
    Binding binding = {.npu = npu, .registers = registers, .error = error};
    int mode = bind_mode(&binding, command, 0), row = 0;
    while ((int)issuers[row].command != command || issuers[row].mode != mode)
        row++;
    operation->kind = issuers[row].kind;
    operation->generation = GENERATION_U55;
    if (!bind_operation(&binding, command, operation))
        return false;
    operation->u55.has_stale_register =
        is_kernel_operation(operation->kind) && leaves_register_stale(npu, registers, operation);
    return true;
}

bool u55_to_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                      RegisterValues *values, Error *error) {
    int row = 0;
    while (row < COUNT_OF(issuers) && issuers[row].kind != operation->kind)
        row++;
    *values = (RegisterValues){0};
    if (row == COUNT_OF(issuers))
        return FAIL_CHECK(error, "the %s has no such operation", npu->name);
    Binding binding = {.npu = npu, .registers = registers, .values = values, .error = error};
    Operation copy = *operation;
    values->command = issuers[row].command;
    bind_mode(&binding, issuers[row].command, issuers[row].mode);
    return bind_operation(&binding, issuers[row].command, &copy);
}
