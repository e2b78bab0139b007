#include "common/isa/u55/binding.h"

#include "common/base/integers.h"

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

static void bind_ifm(Binding *binding, Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    Extent output = operation->ofm.extent;
    FeatureMap *ifm = &operation->ifm;
    BIND(binding, CMD_IFM_UPSCALE, arithmetic->upscale);
    if (is_elementwise(operation->kind))
        arithmetic->y = arithmetic->x = ONE_TAP;
    else
        bind_windows(binding, CMD_PAD_TOP, CMD_KERNEL_HEIGHT, operation, &operation->u55.small_sub_kernels);
    derive_ifm_area(binding, operation);
    int32_t depth = reads_all_channels(operation->kind) ? ifm->extent.depth : output.depth;
    BIND(binding, CMD_IFM_DEPTH, depth);
    ifm->extent.depth = reads_all_channels(operation->kind) ? depth : output.depth;
    bind_type(binding, CMD_IFM, ifm);
    BIND_ELEMENT(binding, CMD_IFM + MAP_ZERO_POINT, ifm->is_signed, ifm->zero_point);
    bind_addresses(binding, CMD_IFM, ifm, true); // Vela's streams show a stale tile only here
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
    bind_broadcast(binding, CMD_IFM2_BROADCAST, &ifm2->extent, operation->ofm.extent);
    bind_addresses(binding, CMD_IFM2, ifm2, false);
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
    bind_addresses(binding, CMD_OFM, ofm, false);
    bind_output_stage(binding, operation);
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

static const Issuer issuers[] = {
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
    Binding binding = {npu, u55_command_table, registers, .error = error};
    int mode = bind_mode(&binding, command, 0), row = 0;
    while (issuers[row].command != command || issuers[row].mode != mode)
        row++;
    operation->kind = issuers[row].kind;
    operation->generation = GENERATION_U55;
    if (!bind_operation(&binding, command, operation))
        return false;
    operation->u55.has_stale_register =
        is_kernel_operation(operation->kind) && leaves_register_stale(npu, registers, operation);
    return true;
}

static bool needs_later_generation(const Operation *operation) {
    return continues_chain(operation) || !writes_ofm(operation) || operation->ofm.arrangement != STORE_AS_COMPUTED ||
           operation->arithmetic.start != START_RESET;
}

bool u55_to_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                      RegisterValues *values, Error *error) {
    int row = 0;
    while (row < COUNT_OF(issuers) && issuers[row].kind != operation->kind)
        row++;
    *values = (RegisterValues){0};
    if (row == COUNT_OF(issuers))
        return FAIL_CHECK(error, "the %s has no such operation", npu->name);
    if (needs_later_generation(operation))
        return FAIL_CHECK(error, "the %s has no chains, kept accumulators or rearranged outputs", npu->name);
    Binding binding = {npu, u55_command_table, registers, values, .error = error};
    Operation copy = *operation;
    values->command = issuers[row].command;
    bind_mode(&binding, issuers[row].command, issuers[row].mode);
    return bind_operation(&binding, issuers[row].command, &copy);
}
