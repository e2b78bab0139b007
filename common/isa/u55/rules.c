#include "common/isa/u55/rules.h"

#include "common/base/integers.h"
#include "common/isa/u55/shram.h"

// The banks that the registers give to a buffer, and what it needs.
typedef struct {
    const char *name;
    int start, end, needed;
    int64_t block_bytes;
    const char *fix;
} Area;

// The rule doubles each buffer and rounds it up to a granule, and the hardware may allow less. Where not even one block
// fits, it cannot.
static void check_area(Extent block, Area area, const BreachSink *sink) {
    int banks = (int)max64(area.end - area.start, 0);
    if (area.end - area.start < area.needed)
        report_breach(
            sink, (int64_t)banks * BANK_BYTES < area.block_bytes ? BREACH_OVERRUN : BREACH_BUFFERS,
            "its %dx%dx%d block needs %d banks of %s, and has the %d from bank %d; %s, or use a smaller block",
            block.height, block.width, block.depth, area.needed, area.name, banks, area.start, area.fix);
}

static int64_t clipped_volume(Extent block, Extent map) {
    return min64(block.height, map.height) * min64(block.width, map.width) * min64(block.depth, map.depth);
}

static void check_input_buffers(const Operation *operation, const ShramLayout *layout, const BreachSink *sink) {
    const U55Execution *own = &operation->u55;
    int64_t bytes = clipped_volume(layout->input_block, operation->ifm.extent) * operation->ifm.element_bytes;
    bool has_ifm2 = reads_ifm2(operation);
    check_area(operation->block,
               (Area){"input buffer", OUTPUT_BANKS, has_ifm2 ? own->ib2_start : own->ib_end, layout->input_banks, bytes,
                      has_ifm2 ? "raise IFM2_IB_START" : "raise IFM_IB_END"},
               sink);
    if (!has_ifm2)
        return;
    // Vela leaves an operand of one element no banks at all, and Arm's own tests run that on the FVP.
    const Extent stored = operation->ifm2.extent;
    bool is_one_element = stored.height == 1 && stored.width == 1 && stored.depth == 1;
    bytes = is_one_element ? 0 : clipped_volume(operation->block, stored) * operation->ifm2.element_bytes;
    check_area(operation->block,
               (Area){"IFM2 buffer", own->ib2_start, own->ib_end, layout->input_banks, bytes, "raise IFM_IB_END"},
               sink);
}

static void check_shram(const NpuConfig *npu, const Operation *operation, const BreachSink *sink) {
    const U55Execution *own = &operation->u55;
    const Extent block = operation->block, micro = npu->micro_block;
    if (!block_shape_is_legal(npu, block))
        report_breach(sink, BREACH_BUFFERS, "its block is %dx%dx%d; make it a multiple of the %dx%dx%d micro-block",
                      block.height, block.width, block.depth, micro.height, micro.width, micro.depth);
    ShramLayout layout = shram_layout(npu, operation);
    check_input_buffers(operation, &layout, sink);
    int limit = is_elementwise(operation->kind) ? layout.top : own->ab_start;
    if (own->ib_end > limit)
        report_breach(sink, BREACH_OVERRUN,
                      "its input buffer runs up to bank %d, past the start of the %s at bank %d; lower IFM_IB_END",
                      own->ib_end, is_elementwise(operation->kind) ? "tables" : "accumulators", limit);
    if (!is_elementwise(operation->kind))
        check_area(block,
                   (Area){"accumulators", own->ab_start, layout.top, layout.accumulator_banks,
                          clipped_volume(block, operation->ofm.extent) * 4 / own->cores, "lower AB_START"},
                   sink);
}

static void check_kernel_operation(const NpuConfig *npu, const Operation *operation, const BreachSink *sink) {
    if (operation->u55.small_sub_kernels)
        report_unspecified(sink, "4x4 sub-kernels", "clear bit 5 of KERNEL_STRIDE");
    if (operation->kind == OPERATION_REDUCE_SUM && operation->ifm.element_bytes == 4 &&
        operation->ifm.layout != LAYOUT_NHWC)
        report_breach(sink, BREACH_LIMIT, "it sums 32-bit data only from NHWC; change the IFM's layout");
    if (!is_elementwise(operation->kind) && operation->arithmetic.accumulator == ACCUMULATOR_FLOAT16)
        report_unspecified(sink, "floating-point accumulators", "set ACC_FORMAT to an integer format");
    check_shram(npu, operation, sink);
}

static void check_transfer(const NpuConfig *npu, const Operation *operation, const BreachSink *sink) {
    const Transfer *dma = &operation->dma;
    bool to_shram = dma->destination.region == REGION_INTERNAL;
    if (npu->product == PRODUCT_U55)
        require_aligned(sink, "source", "offset", dma->source.offset, ADDRESS_ALIGNMENT);
    if (npu->product == PRODUCT_U55 || to_shram) {
        require_aligned(sink, "destination", "offset", dma->destination.offset, ADDRESS_ALIGNMENT);
        require_aligned(sink, "destination", "length", dma->destination.length, ADDRESS_ALIGNMENT);
    }
    if (dma->dimensions > 1)
        report_unspecified(sink, "a 2D or 3D copy", "copy each row on its own, or use a 1x1 pool");
    int all_cores = (1 << npu->cores) - 1, mask = operation->u55.core_mask;
    if (to_shram && (mask & all_cores) != all_cores)
        report_breach(sink, BREACH_LIMIT, "its core mask %d leaves a core's SHRAM unwritten; use the mask 3", mask);
}

void u55_find_breaches(const NpuConfig *npu, const Operation *operation, const BreachSink *sink) {
    if (is_kernel_operation(operation->kind))
        check_kernel_operation(npu, operation, sink);
    else if (operation->kind == OPERATION_DMA)
        check_transfer(npu, operation, sink);
}
