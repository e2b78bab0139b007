#include "common/isa/u85/rules.h"

#include "common/base/integers.h"
#include "common/isa/jobs.h"
#include "common/isa/u85/buffers.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CHAIN_INPUTS = 3, WIDEST_ARGMAX = 32768 };

static bool is_transposed(const FeatureMap *ofm) {
    return ofm->arrangement != STORE_AS_COMPUTED && ofm->arrangement < STORE_REVERSED_H;
}

static void check_buffer(const Operation *operation, const char *name, int64_t needed, int64_t size,
                         const BreachSink *sink) {
    const Extent block = operation->block;
    if (needed > size)
        report_breach(sink, BREACH_OVERRUN,
                      "its %dx%dx%d block needs %" PRId64 " bytes of the %s, which has %" PRId64
                      "; use a smaller block",
                      block.height, block.width, block.depth, needed, name, size);
}

static void check_block(const NpuConfig *npu, const Operation *operation, const BreachSink *sink) {
    const U85Execution *own = &operation->u85;
    const Extent block = operation->block;
    if (!u85_micro_block_is_allowed(npu, operation)) {
        report_breach(sink, BREACH_BUFFERS, "its micro-block is %dx%d, which the %s does not have for this operation",
                      own->micro_height, own->micro_width, npu->name);
        return;
    }
    if (!u85_block_shape_is_legal(npu, operation))
        report_breach(sink, BREACH_BUFFERS,
                      "its block is %dx%dx%d; make it a multiple of the %dx%d micro-block and of whole bricks, also "
                      "after any transposition",
                      block.height, block.width, block.depth, own->micro_height, own->micro_width);
    BufferNeeds needs = u85_buffer_needs(npu, operation);
    check_buffer(operation, "input buffer", needs.input, npu->input_buffer_bytes, sink);
    check_buffer(operation, "accumulators", needs.accumulators, npu->accumulator_bytes, sink);
    check_buffer(operation, "chain buffer", needs.chain, npu->chain_buffer_bytes, sink);
}

static void check_arrangement(const Operation *operation, const BreachSink *sink) {
    const FeatureMap *ofm = &operation->ofm;
    if (ofm->arrangement == STORE_AS_COMPUTED)
        return;
    if (ofm->is_chained || continues_chain(operation))
        report_unspecified(sink, "a transposed or reversed output in a chain", "rearrange it in a copy");
    else if (is_elementwise(operation->kind) && ofm->arrangement != STORE_HCW && ofm->arrangement != STORE_CHW)
        report_breach(sink, BREACH_ILLEGAL,
                      "an elementwise operation may store its output only as HCW or CHW; rearrange it in a copy");
    if (is_transposed(ofm) && (is_resize(operation->kind) || ofm->element_bytes == 8))
        report_breach(sink, BREACH_ILLEGAL,
                      "a resize or a 64-bit output may not be transposed; transpose it in a copy");
    if (ofm->arrangement == STORE_REVERSED_C && (ofm->layout != LAYOUT_NHWC || operation->block.depth > BRICK_DEPTH))
        report_breach(sink, BREACH_LIMIT,
                      "it reverses channels, which needs an NHWC output and a block at most 16 deep");
}

static void check_zero_point(const char *owner, const FeatureMap *map, bool is_output, const BreachSink *sink) {
    int32_t zero = map->zero_point, low = map->is_signed ? INT8_MIN : 0;
    bool is_byte = zero >= low && zero <= low + UINT8_MAX, is_middle = !map->is_signed && zero == -INT16_MIN;
    if (map->element_bytes >= 4 || zero == 0 || (is_byte && (is_output || map->element_bytes == 1)) ||
        (is_middle && map->element_bytes == 2))
        return;
    report_breach(sink, BREACH_LIMIT,
                  "its %d-bit %s has zero point %d, which the hardware does not support; use 0, and apply it in "
                  "another operation",
                  8 * map->element_bytes, owner, zero);
}

static void check_output_stage(const Operation *operation, const BreachSink *sink) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const FeatureMap *ofm = &operation->ofm;
    check_zero_point("OFM", ofm, true, sink);
    if (ofm->element_bytes >= 4 && !looks_up_table(arithmetic) && (!arithmetic->skips_clamp || ofm->zero_point != 0))
        report_unspecified(sink, "a clamp or a zero point on a 32-bit or 64-bit output",
                           "clamp with MIN and MAX operations");
    if (looks_up_table(arithmetic) && arithmetic->table_bytes != ofm->element_bytes)
        report_unspecified(sink, "a table whose results are not of the OFM's size",
                           "choose the function for that type");
    if (arithmetic->double_shift > 30 || arithmetic->a_double_shift > 30 || arithmetic->b_double_shift > 30)
        report_breach(sink, BREACH_LIMIT, "it has a double-rounding shift of 31, and the hardware supports 30");
    if (!arithmetic->global_scale && !reads_scale_records(operation))
        report_unspecified(sink, "this operation with scale records", "set the global scale in OFM_PRECISION");
    if (ofm->is_chained && ofm->element_bytes == 8)
        report_breach(sink, BREACH_LIMIT, "a chain buffer holds at most 32 bits; write the result to memory");
}

static void check_elementwise(const Operation *operation, const BreachSink *sink) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    OperationKind kind = operation->kind;
    bool scales_operand =
        !scale_is_unit(arithmetic->a_scale) || (is_binary(kind) && !scale_is_unit(arithmetic->b_scale));
    if (scales_operand && (kind == OPERATION_MUL || kind == OPERATION_DIV || operation->ifm.element_bytes == 4))
        report_breach(sink, BREACH_LIMIT,
                      "it scales an operand, which MUL, DIV and 32-bit inputs do not support; use the output's scale");
    bool shifts = kind == OPERATION_SHR || kind == OPERATION_SHL || kind == OPERATION_LSR;
    if ((shifts || kind == OPERATION_DIV) && !scale_is_unit(arithmetic->scale))
        report_breach(sink, BREACH_LIMIT,
                      "it scales its output, which shifts and DIV do not support; scale it in another operation");
    if (is_binary(kind))
        check_zero_point("IFM2", &operation->ifm2, false, sink);
}

static void check_resize(const Operation *operation, const BreachSink *sink) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (operation->kind == OPERATION_RESIZE_REPLICATE)
        report_unspecified(sink, "a resize in mode REPLICATE", "use NEAREST");
    if (operation->ifm.zero_point || operation->ifm2.zero_point || operation->ofm.zero_point)
        report_unspecified(sink, "a resize with zero points", "set all three to 0");
    if (arithmetic->scale.multiplier != 1)
        report_breach(sink, BREACH_LIMIT, "its multiplier is %" PRIu32 ", and a resize supports only 1",
                      arithmetic->scale.multiplier);
    if (operation->u85.has_wrong_steps)
        report_breach(
            sink, BREACH_ILLEGAL,
            "its steps across a block disagree with its ratios and its block; correct RESIZE_X_STEP and RESIZE_Y_STEP");
    const ResizeRatio ratios[] = {arithmetic->resize_y, arithmetic->resize_x};
    for (const ResizeRatio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++)
        if (ratio->offset < -ratio->numerator || ratio->offset >= ratio->numerator)
            report_breach(sink, BREACH_LIMIT,
                          "it has an offset of %d, and its ratio allows %d to %d; move the IFM's base", ratio->offset,
                          -ratio->numerator, ratio->numerator - 1);
}

// An average divides, and ignores the scale. Vela 5.0 gave it one over the taps and Vela 5.2 gives it 1, and only this
// reading makes both right.
static bool has_known_average_scale(const Arithmetic *arithmetic) {
    double product =
        ldexp(arithmetic->scale.multiplier, -arithmetic->scale.shift) * arithmetic->y.taps * arithmetic->x.taps;
    return scale_is_unit(arithmetic->scale) || fabs(product - 1) < 0x1p-12;
}

static void check_pool(const Operation *operation, const BreachSink *sink) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    OperationKind kind = operation->kind;
    bool is_argmax = kind == OPERATION_ARGMAX_X || kind == OPERATION_ARGMAX_Y;
    if (kind == OPERATION_AVERAGE_POOL && arithmetic->global_scale && !has_known_average_scale(arithmetic))
        report_unspecified(sink, "an average pool that rescales", "scale a SUM");
    if ((is_argmax || kind == OPERATION_AVERAGE_POOL) && (arithmetic->start != START_RESET || operation->ofm.is_absent))
        report_unspecified(sink, "an average or an argmax with kept or loaded accumulators",
                           "give it the whole window");
    const Window *along = kind == OPERATION_ARGMAX_X ? &arithmetic->x : &arithmetic->y;
    if (is_argmax && (arithmetic->y.taps * (int64_t)arithmetic->x.taps != along->taps || along->taps > WIDEST_ARGMAX))
        report_unspecified(sink, "an argmax with a 2D kernel or more than 32768 taps", "search one axis at a time");
    bool upscales = arithmetic->upscale != UPSCALE_NONE,
         selects = kind == OPERATION_MAX_POOL || kind == OPERATION_MIN_POOL;
    if ((upscales && (is_argmax || kind == OPERATION_REDUCE_SUM)) || (selects && arithmetic->upscale == UPSCALE_ZEROS))
        report_breach(sink, BREACH_ILLEGAL, "it cannot upscale in this way; resize its input first");
    if (kind == OPERATION_REDUCE_SUM && operation->ifm.element_bytes == 4 && operation->ifm.layout != LAYOUT_NHWC)
        report_breach(sink, BREACH_LIMIT, "it sums 32-bit data only from NHWC; change the IFM's layout");
    if (kind == OPERATION_REDUCE_SUM && arithmetic->accumulator != ACCUMULATOR_INT32)
        report_breach(sink, BREACH_LIMIT, "it supports only 32-bit accumulators; change ACC_FORMAT");
}

static void check_product(const Operation *operation, const BreachSink *sink) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (operation->ofm.is_absent)
        return;
    if (has_weights(operation->kind) && arithmetic->global_scale)
        report_unspecified(sink, "a convolution with a global scale", "give it scale records");
    if (operation->kind == OPERATION_MATMUL && !arithmetic->global_scale)
        report_unspecified(sink, "a matrix product with scale records", "load the bias into the accumulators first");
}

static void check_accumulators(const Operation *operation, const BreachSink *sink) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool is_wide = arithmetic->accumulator == ACCUMULATOR_INT48;
    if (operation->u85.small_sub_kernels)
        report_unspecified(sink, "4x4 sub-kernels", "clear bit 5 of KERNEL_STRIDE");
    if (arithmetic->upscale != UPSCALE_NONE && (arithmetic->y.stride > 1 || arithmetic->x.stride > 1))
        report_breach(sink, BREACH_ILLEGAL, "it upscales with a stride above 1; resize its input first");
    if (is_wide && arithmetic->global_scale && arithmetic->scale.multiplier > INT16_MAX &&
        !scale_is_unit(arithmetic->scale))
        report_unspecified(sink, "a multiplier of more than 15 bits on 48-bit accumulators",
                           "scale in a second operation");
    if (arithmetic->start == START_FROM_IFM2 && operation->ifm2.element_bytes != (is_wide ? 8 : 4))
        report_breach(sink, BREACH_ILLEGAL, "it loads its accumulators from an IFM2 of %d bits, and they take %d",
                      8 * operation->ifm2.element_bytes, is_wide ? 64 : 32);
    if ((arithmetic->start == START_KEPT || operation->ofm.is_absent) && job_grid(operation).block_count > 1)
        report_unspecified(sink, "accumulators that are kept over more than one block", "split the OFM into blocks");
    if (operation->kind == OPERATION_MATMUL && (!has_one_tap(arithmetic) || operation->part_kernel_first))
        report_unspecified(sink, "a matrix product with a window", "give it a 1x1 kernel, depth first");
    (has_weights(operation->kind) || operation->kind == OPERATION_MATMUL ? check_product : check_pool)(operation, sink);
}

static void check_link(const Operation *operation, const BreachSink *sink) {
    const Operation *first = first_link(operation);
    int number = 0, inputs = reads_ifm(operation) + reads_ifm2(operation);
    for (const Operation *link = previous_link(operation); link; link = previous_link(link), number++)
        inputs += reads_ifm(link) + reads_ifm2(link);
    if (operation->ofm.is_chained && operation->ofm.region != number)
        report_unspecified(sink, "a link that writes another link's chain buffer", "number the buffers from 0");
    if (operation->ifm.is_chained && operation->ifm2.is_chained)
        report_unspecified(sink, "a chain buffer that is read twice", "pass the value through memory");
    if (operation == first && (is_resize(first->kind) || first->kind == OPERATION_NULL_POOL))
        report_breach(sink, BREACH_LIMIT, "it cannot start a chain; write its result to memory");
    if (!operation->ofm.is_chained && inputs > MOST_CHAIN_INPUTS)
        report_breach(sink, BREACH_ILLEGAL,
                      "its chain reads %d feature maps from memory, and may read %d; split the chain", inputs,
                      MOST_CHAIN_INPUTS);
    if (!same_extent(operation->block, first->block) || operation->u85.micro_height != first->u85.micro_height ||
        operation->u85.micro_width != first->u85.micro_width)
        report_breach(sink, BREACH_ILLEGAL,
                      "its block or micro-block is not that of its chain's first operation; give all links the same");
}

static void check_kernel_operation(const NpuConfig *npu, const Operation *operation, const BreachSink *sink) {
    check_zero_point("IFM", &operation->ifm, false, sink);
    if (!operation->ofm.is_absent)
        check_output_stage(operation, sink);
    check_arrangement(operation, sink);
    if (is_elementwise(operation->kind))
        check_elementwise(operation, sink);
    else if (is_resize(operation->kind))
        check_resize(operation, sink);
    else
        check_accumulators(operation, sink);
    if (operation->arithmetic.upscale != UPSCALE_NONE && !uses_accumulators(operation->kind))
        report_unspecified(sink, "upscaling without a window", "use a resize");
    if (operation->ofm.is_chained || continues_chain(operation))
        check_link(operation, sink);
    if (!continues_chain(operation))
        check_block(npu, operation, sink);
}

static void check_transfer(const Transfer *dma, const BreachSink *sink) {
    if (dma->destination.region == REGION_INTERNAL) {
        require_aligned(sink, "destination", "offset", dma->destination.offset, ADDRESS_ALIGNMENT);
        require_aligned(sink, "destination", "length", dma->destination.length, ADDRESS_ALIGNMENT);
    }
}

void u85_find_breaches(const NpuConfig *npu, const Operation *operation, const BreachSink *sink) {
    if (is_kernel_operation(operation->kind))
        check_kernel_operation(npu, operation, sink);
    else if (operation->kind == OPERATION_DMA)
        check_transfer(&operation->dma, sink);
}
