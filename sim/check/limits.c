#include "sim/check/checks.h"

#include "common/base/integers.h"
#include "common/isa/dependency.h"
#include "common/isa/jobs.h"

#include <inttypes.h>

typedef struct {
    const Reporter *reporter;
    const NpuConfig *npu;
    const Operation *operation;
    int index;
} CheckedOperation;

#define ILLEGAL(subject, ...) report((subject)->reporter, HAZARD, about(FINDING_ILLEGAL, (subject)->index), __VA_ARGS__)
#define BEYOND(subject, ...) report((subject)->reporter, WARNING, about(FINDING_LIMIT, (subject)->index), __VA_ARGS__)

static void unspecified(const CheckedOperation *subject, const char *construct, const char *instead) {
    report(subject->reporter, WARNING, about(FINDING_UNSPECIFIED, subject->index),
           "what the hardware computes for %s is not publicly known, so a chip may differ from this result; %s",
           construct, instead);
}

static void check_aligned(const CheckedOperation *subject, const char *owner, const char *what, int64_t value,
                          int multiple) {
    if (value & (multiple - 1))
        ILLEGAL(subject, "the %s of its %s is %" PRId64 ", and must be a multiple of %d", what, owner, value, multiple);
}

static void check_map(const CheckedOperation *subject, Access access, const FeatureMap *map) {
    int multiple = map->layout == LAYOUT_NHCWB16 ? ADDRESS_ALIGNMENT : map->element_bytes;
    const char *owner = access_name(access);
    for (int tile = 0; tile < COUNT_OF(map->base); tile++)
        check_aligned(subject, owner, "base", map->base[tile], multiple);
    if (map->extent.height > 1)
        check_aligned(subject, owner, "row stride", map->stride_y, multiple);
    if (map->extent.width > 1)
        check_aligned(subject, owner, "column stride", map->stride_x, multiple);
    if (map->extent.depth > BRICK_DEPTH)
        check_aligned(subject, owner, "brick stride", map->stride_c, multiple);
    if (access != ACCESS_OFM && map->element_bytes == 4 && map->zero_point != 0)
        BEYOND(subject, "its 32-bit %s has zero point %d; use 0, and subtract it in another operation", owner,
               map->zero_point);
}

static void check_span(const CheckedOperation *subject, Access access, Span span) {
    check_aligned(subject, access_name(access), "offset", span.offset, ADDRESS_ALIGNMENT);
    check_aligned(subject, access_name(access), "length", span.length, ADDRESS_ALIGNMENT);
}

static void check_window(const CheckedOperation *subject, const Window *window, const char *axis, const char *before,
                         const char *after) {
    if (window->stride > LIMIT_STRIDE)
        BEYOND(subject, "its %s stride is %d, and the hardware supports 1 to %d; step with the IFM's address strides",
               axis, window->stride, LIMIT_STRIDE);
    if (window->pad_before > LIMIT_PAD_BEFORE)
        BEYOND(subject, "its %s padding is %d, and the hardware supports %d; write the border to memory", before,
               window->pad_before, LIMIT_PAD_BEFORE);
    if (window->pad_after > LIMIT_PAD_AFTER)
        BEYOND(subject, "its %s padding is %d, and the hardware supports %d; write the border to memory", after,
               window->pad_after, LIMIT_PAD_AFTER);
    if (window->dilation > 1 && !has_weights(subject->operation->kind))
        BEYOND(subject, "it has %s dilation, which only convolutions support; use a depthwise convolution", axis);
}

static void check_kernel(const CheckedOperation *subject) {
    const Operation *operation = subject->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    check_window(subject, &arithmetic->y, "vertical", "top", "bottom");
    check_window(subject, &arithmetic->x, "horizontal", "left", "right");
    int64_t height = window_span(&arithmetic->y), width = window_span(&arithmetic->x);
    int max_height = has_weights(operation->kind) ? LIMIT_CONV_KERNEL_HEIGHT : LIMIT_POOL_KERNEL_HEIGHT;
    int max_area = has_weights(operation->kind) ? LIMIT_CONV_KERNEL_AREA : LIMIT_POOL_KERNEL_AREA;
    if (operation->kind == OPERATION_AVERAGE_POOL && is_padded(arithmetic)) {
        unspecified(subject, "a padded average pool", "pool each area of equal tap count without padding");
        if (max64(height, width) > SUB_KERNEL_SIZE)
            BEYOND(subject, "its kernel is %dx%d, and a padded average pool supports %dx%d; pool without padding",
                   (int)height, (int)width, SUB_KERNEL_SIZE, SUB_KERNEL_SIZE);
    }
    if (height > max_height || height * width > max_area)
        BEYOND(subject, "its kernel spans %dx%d, and the hardware supports a height of %d and an area of %d; split it",
               (int)height, (int)width, max_height, max_area);
    if (operation->u55.small_sub_kernels)
        unspecified(subject, "4x4 sub-kernels", "clear bit 5 of KERNEL_STRIDE");
}

static void check_types(const CheckedOperation *subject) {
    const Operation *operation = subject->operation;
    OperationKind kind = operation->kind;
    int input_bits = 8 * operation->ifm.element_bytes;
    if (has_trait(kind, TRAIT_BITWISE) && input_bits != 32)
        ILLEGAL(subject, "it takes only 32-bit input, and its IFM has %d bits; widen the input first", input_bits);
    if (has_weights(kind) && input_bits == 32)
        ILLEGAL(subject, "it takes only 8-bit or 16-bit input, and its IFM has 32 bits; narrow the input first");
    if (kind == OPERATION_SHL && operation->ofm.element_bytes != 4)
        BEYOND(subject, "it gives only 32-bit output; narrow the result in another operation");
    if (reads_ifm2(operation) && operation->ifm2.element_bytes != operation->ifm.element_bytes)
        BEYOND(subject, "its IFM has %d bits and its IFM2 %d; give both the same size", input_bits,
               8 * operation->ifm2.element_bytes);
    if (kind == OPERATION_REDUCE_SUM && input_bits == 32 && operation->ifm.layout != LAYOUT_NHWC)
        BEYOND(subject, "it sums 32-bit data only from NHWC; change the IFM's layout");
    if (kind == OPERATION_REDUCE_SUM && operation->ofm.extent.depth != 1)
        ILLEGAL(subject, "its OFM has depth %d, and must have depth 1", operation->ofm.extent.depth);
    if (is_binary(kind) && operation->arithmetic.uses_scalar && input_bits == 32)
        unspecified(subject, "a 32-bit scalar", "broadcast a one-element IFM2");
    if (!is_elementwise(kind) && operation->arithmetic.accumulator == ACCUMULATOR_FLOAT16)
        unspecified(subject, "floating-point accumulators", "set ACC_FORMAT to an integer format");
}

static bool clamp_narrows(const Operation *operation) {
    ClipType clip = operation->arithmetic.clip;
    int bits = clip == CLIP_OFM ? 8 * operation->ofm.element_bytes : clip == CLIP_INT16 ? 16 : 8;
    if (bits == 32)
        return false;
    int32_t low = clip == CLIP_UINT8 || (clip == CLIP_OFM && !operation->ofm.is_signed) ? 0 : -(1 << (bits - 1));
    return operation->arithmetic.min > low || operation->arithmetic.max < low + (1 << bits) - 1;
}

static void check_output_stage(const CheckedOperation *subject) {
    const Operation *operation = subject->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (arithmetic->rounding == ROUND_TRUNCATE ||
        (arithmetic->operand_rounding == ROUND_TRUNCATE && arithmetic->operand_scaling != SCALE_BOTH_16))
        unspecified(subject, "truncating rounding", "use double or natural rounding");
    if ((arithmetic->function == FUNCTION_TANH || arithmetic->function == FUNCTION_SIGMOID) &&
        operation->ofm.element_bytes == 1)
        unspecified(subject, "the built-in tanh or sigmoid with 8-bit output", "use a table");
    Footprint table;
    if (arithmetic->function != FUNCTION_TABLE || !access_footprint(subject->npu, operation, ACCESS_TABLE, &table))
        return;
    if (clamp_narrows(operation))
        unspecified(subject, "a clamp before a table", "open the clamp fully and fold it into the table");
    check_aligned(subject, "table", "offset", table.bounds.start - table_area(subject->npu).offset,
                  (int)(table.bounds.end - table.bounds.start));
}

// The rule doubles each buffer and rounds it up to a granule, and the hardware may allow less. Where not even one block
// fits, it cannot.
static void check_banks(const CheckedOperation *subject, const char *buffer, int start, int end, int needed,
                        int64_t block_bytes, const char *fix) {
    if (end - start < needed)
        report(subject->reporter, max64(end - start, 0) * BANK_BYTES < block_bytes ? HAZARD : WARNING,
               about(FINDING_SHRAM_LAYOUT, subject->index),
               "its %dx%dx%d block needs %d banks of %s, and has the %d from bank %d; %s, or use a smaller block",
               subject->operation->block.height, subject->operation->block.width, subject->operation->block.depth,
               needed, buffer, (int)max64(end - start, 0), start, fix);
}

static int64_t clipped_volume(Extent block, Extent map) {
    return min64(block.height, map.height) * min64(block.width, map.width) * min64(block.depth, map.depth);
}

static void check_shram(const CheckedOperation *subject) {
    const Operation *operation = subject->operation;
    const Extent block = operation->block, micro = subject->npu->micro_block;
    if (!block_shape_is_legal(subject->npu, block))
        report(subject->reporter, WARNING, about(FINDING_SHRAM_LAYOUT, subject->index),
               "its block is %dx%dx%d; make it a multiple of the %dx%dx%d micro-block", block.height, block.width,
               block.depth, micro.height, micro.width, micro.depth);
    ShramLayout layout = shram_layout(subject->npu, operation);
    int64_t input_bytes = clipped_volume(layout.input_block, operation->ifm.extent) * operation->ifm.element_bytes;
    bool has_ifm2 = reads_ifm2(operation);
    check_banks(subject, "input buffer", OUTPUT_BANKS, has_ifm2 ? operation->u55.ib2_start : operation->u55.ib_end,
                layout.input_banks, input_bytes, has_ifm2 ? "raise IFM2_IB_START" : "raise IFM_IB_END");
    if (has_ifm2) {
        // Vela leaves an operand of one element no banks at all, and Arm's own tests run that on the FVP.
        const Extent stored = operation->ifm2.extent;
        bool is_one_element = stored.height == 1 && stored.width == 1 && stored.depth == 1;
        check_banks(subject, "IFM2 buffer", operation->u55.ib2_start, operation->u55.ib_end, layout.input_banks,
                    is_one_element ? 0 : clipped_volume(block, stored) * operation->ifm2.element_bytes,
                    "raise IFM_IB_END");
    }
    int limit = is_elementwise(operation->kind) ? layout.top : operation->u55.ab_start;
    if (operation->u55.ib_end > limit)
        report(subject->reporter, HAZARD, about(FINDING_SHRAM_LAYOUT, subject->index),
               "its input buffer runs up to bank %d, past the start of the %s at bank %d; lower IFM_IB_END",
               operation->u55.ib_end, is_elementwise(operation->kind) ? "tables" : "accumulators", limit);
    if (!is_elementwise(operation->kind))
        check_banks(subject, "accumulators", operation->u55.ab_start, layout.top, layout.accumulator_banks,
                    clipped_volume(block, operation->ofm.extent) * 4 / operation->u55.cores, "lower AB_START");
}

static void check_kernel_operation(const CheckedOperation *subject) {
    const Operation *operation = subject->operation;
    check_map(subject, ACCESS_IFM, &operation->ifm);
    if (reads_ifm2(operation))
        check_map(subject, ACCESS_IFM2, &operation->ifm2);
    check_map(subject, ACCESS_OFM, &operation->ofm);
    for (int core = 0; core < MAX_STREAMS; core++) {
        check_span(subject, ACCESS_WEIGHTS + core, operation->weights[core]);
        check_span(subject, ACCESS_SCALES + core, operation->scales[core]);
    }
    check_kernel(subject);
    check_types(subject);
    check_output_stage(subject);
    check_shram(subject);
}

static void check_transfer(const CheckedOperation *subject) {
    const Transfer *dma = &subject->operation->dma;
    bool to_shram = dma->destination.region == REGION_INTERNAL;
    if (subject->npu->product == PRODUCT_U55)
        check_aligned(subject, "source", "offset", dma->source.offset, ADDRESS_ALIGNMENT);
    if (subject->npu->product == PRODUCT_U55 || to_shram)
        check_span(subject, ACCESS_DMA_DESTINATION, dma->destination);
    if (dma->dimensions > 1)
        unspecified(subject, "a 2D or 3D copy", "copy each row on its own, or use a 1x1 pool");
    int all_cores = (1 << subject->npu->cores) - 1;
    if (to_shram && (subject->operation->u55.core_mask & all_cores) != all_cores)
        BEYOND(subject, "its core mask %d leaves a core's SHRAM unwritten; use the mask 3",
               subject->operation->u55.core_mask);
}

void check_limits(const Reporter *reporter) {
    const OperationList *operations = &reporter->stream->operations;
    for (int i = 0; i < operations->count; i++) {
        CheckedOperation subject = {reporter, reporter->npu, &operations->items[i], i};
        if (is_kernel_operation(subject.operation->kind))
            check_kernel_operation(&subject);
        else if (subject.operation->kind == OPERATION_DMA)
            check_transfer(&subject);
    }
}
