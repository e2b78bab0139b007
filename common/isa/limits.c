#include "common/isa/limits.h"

#include "common/base/integers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

Computation computation_of(const Operation *operation) {
    const FeatureMap *ifm = &operation->ifm, *ifm2 = &operation->ifm2, *ofm = &operation->ofm;
    bool has_operand = reads_ifm2(operation) && operation->arithmetic.start != START_FROM_IFM2;
    return (Computation){
        operation->kind,
        &operation->arithmetic,
        {ifm->extent, ifm->element_bytes, ifm->is_signed, ifm->zero_point},
        {ifm2->extent, has_operand || ifm2->is_chained ? ifm2->element_bytes : 0, ifm2->is_signed, ifm2->zero_point},
        {ofm->extent, ofm->element_bytes, ofm->is_signed, ofm->zero_point},
    };
}

void report_breach(const BreachSink *sink, Breach breach, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sink->found(sink->context, breach, text);
}

void report_unspecified(const BreachSink *sink, const char *construct, const char *instead) {
    report_breach(sink, BREACH_UNSPECIFIED,
                  "what the hardware computes for %s is not publicly known, so a chip may differ from this result; %s",
                  construct, instead);
}

void require_aligned(const BreachSink *sink, const char *owner, const char *what, int64_t value, int multiple) {
    if (value & (multiple - 1))
        report_breach(sink, BREACH_ILLEGAL, "the %s of its %s is %" PRId64 ", and must be a multiple of %d", what,
                      owner, value, multiple);
}

static void check_extent(const Limits *limits, const char *owner, Extent extent, const BreachSink *sink) {
    if (max64(max64(extent.height, extent.width), extent.depth) > limits->extent)
        report_breach(sink, BREACH_UNTRIED, "its %s is %dx%dx%d, and an axis may have %d elements; split it", owner,
                      extent.height, extent.width, extent.depth, limits->extent);
}

static void check_padding(const char *side, int32_t padding, int32_t limit, const BreachSink *sink) {
    if (padding > limit)
        report_breach(sink, BREACH_LIMIT,
                      "its %s padding is %d, and the hardware supports %d; write the border to memory", side, padding,
                      limit);
}

static inline void check_steps(const Limits *limits, OperationKind kind, const Window *window, const char *axis,
                               const BreachSink *sink) {
    if (window->stride > limits->stride)
        report_breach(sink, BREACH_LIMIT,
                      "its %s stride is %d, and the hardware supports 1 to %d; step with the IFM's address strides",
                      axis, window->stride, limits->stride);
    if (window->dilation > 1 && !has_weights(kind))
        report_breach(sink, BREACH_LIMIT,
                      "it has %s dilation, which only convolutions support; use a depthwise convolution", axis);
    else if (window->dilation > limits->dilation)
        report_breach(sink, BREACH_LIMIT,
                      "its %s dilation is %d, and the hardware supports %d; put zeros in the kernel", axis,
                      window->dilation, limits->dilation);
}

static void check_kernel(const Limits *limits, const Computation *computation, const BreachSink *sink) {
    const Window *y = &computation->arithmetic->y, *x = &computation->arithmetic->x;
    check_steps(limits, computation->kind, y, "vertical", sink);
    check_padding("top", y->pad_before, limits->pad_before, sink);
    check_padding("bottom", y->pad_after, limits->pad_after, sink);
    check_steps(limits, computation->kind, x, "horizontal", sink);
    check_padding("left", x->pad_before, limits->pad_before, sink);
    check_padding("right", x->pad_after, limits->pad_after, sink);
    int32_t height = window_span(y), width = window_span(x);
    if (divides_by_taps(computation->kind, computation->arithmetic)) {
        if (!limits->knows_padded_average)
            report_unspecified(sink, "a padded average pool", "pool each area of equal tap count without padding");
        if (max64(height, width) > limits->sub_kernel)
            report_breach(sink, BREACH_LIMIT, "its kernel is %dx%d, and %s average pool supports %dx%d; %s", height,
                          width, computation->arithmetic->always_divides ? "an" : "a padded", limits->sub_kernel,
                          limits->sub_kernel,
                          computation->arithmetic->always_divides ? "scale a sum" : "pool without padding");
    }
    KernelLimit most = kernel_limit(limits, computation->kind);
    if (!kernel_is_within(limits, computation->kind, height, width))
        report_breach(sink, BREACH_LIMIT,
                      "its kernel spans %dx%d, and the hardware supports a height of %d and an area of %d; split it",
                      height, width, most.height, most.area);
}

static const char *sizes_text(unsigned sizes) {
    static const char *const texts[SIZES_ANY + 1] = {
        "no",     "8-bit",           "16-bit",           "8-bit or 16-bit",
        "32-bit", "8-bit or 32-bit", "16-bit or 32-bit", "8-bit, 16-bit or 32-bit"};
    return texts[sizes & SIZES_ANY]; // no set that can be breached has 64 bits
}

static void check_sizes(const Limits *limits, const Computation *computation, const BreachSink *sink) {
    SizeLimit sizes = limits->sizes[computation->kind];
    int input = computation->ifm.element_bytes, input2 = computation->ifm2.element_bytes;
    if (!sizes.inputs) {
        report_breach(sink, BREACH_ILLEGAL, "the NPU has no such operation");
        return;
    }
    if (!(sizes.known_inputs & input)) {
        unsigned allowed = sizes.inputs & input ? sizes.known_inputs : sizes.inputs;
        report_breach(sink, sizes.inputs & input ? BREACH_UNTRIED : BREACH_ILLEGAL,
                      "it takes only %s input, and its IFM has %d bits; %s the input first", sizes_text(allowed),
                      8 * input, allowed > (unsigned)input ? "widen" : "narrow");
    }
    if (!(sizes.outputs & computation->ofm.element_bytes))
        report_breach(sink, BREACH_LIMIT, "it gives only %s output; narrow the result in another operation",
                      sizes_text(sizes.outputs));
    if (input2 && input2 != input)
        report_breach(sink, BREACH_LIMIT, "its IFM has %d bits and its IFM2 %d; give both the same size", 8 * input,
                      8 * input2);
    if (is_binary(computation->kind) && computation->arithmetic->uses_scalar && input == 4 &&
        !limits->knows_32_bit_scalar)
        report_unspecified(sink, "a 32-bit scalar", "broadcast a one-element IFM2");
}

static void check_zero_point(const char *owner, int element_bytes, int32_t zero_point, const BreachSink *sink) {
    if (element_bytes >= 4 && zero_point != 0)
        report_breach(sink, BREACH_LIMIT,
                      "its %d-bit %s has zero point %d; use 0, and subtract it in another operation", 8 * element_bytes,
                      owner, zero_point);
}

static bool clamp_narrows(const Computation *computation) {
    const Arithmetic *arithmetic = computation->arithmetic;
    int bits = 8 * clamp_bytes(arithmetic->clip, computation->ofm.element_bytes);
    if (bits >= 32 || arithmetic->skips_clamp)
        return false;
    int32_t low = clamp_is_signed(arithmetic->clip, computation->ofm.is_signed) ? -(1 << (bits - 1)) : 0;
    return arithmetic->min > low || arithmetic->max < low + (1 << bits) - 1;
}

static void check_output_stage(const Limits *limits, const Computation *computation, const BreachSink *sink) {
    const Arithmetic *arithmetic = computation->arithmetic;
    unsigned roundings = 1U << arithmetic->rounding;
    if (arithmetic->operand_scaling != SCALE_BOTH_16)
        roundings |= 1U << arithmetic->operand_rounding;
    if (roundings & ~limits->known_roundings)
        report_unspecified(sink, "truncating rounding", "use double or natural rounding");
    if ((arithmetic->function == FUNCTION_TANH || arithmetic->function == FUNCTION_SIGMOID) &&
        computation->ofm.element_bytes == 1)
        report_unspecified(sink, "the built-in tanh or sigmoid with 8-bit output", "use a table");
    if (arithmetic->function == FUNCTION_TABLE && clamp_narrows(computation))
        report_unspecified(sink, "a clamp before a table", "open the clamp fully and fold it into the table");
}

void find_breaches(const Limits *limits, const Computation *computation, const BreachSink *sink) {
    check_extent(limits, "IFM", computation->ifm.extent, sink);
    check_extent(limits, "OFM", computation->ofm.extent, sink);
    check_zero_point("IFM", computation->ifm.element_bytes, computation->ifm.zero_point, sink);
    check_zero_point("IFM2", computation->ifm2.element_bytes, computation->ifm2.zero_point, sink);
    check_kernel(limits, computation, sink);
    check_sizes(limits, computation, sink);
    if (computation->kind == OPERATION_REDUCE_SUM && computation->ofm.extent.depth != 1)
        report_breach(sink, BREACH_ILLEGAL, "its OFM has depth %d, and must have depth 1",
                      computation->ofm.extent.depth);
    check_output_stage(limits, computation, sink);
}

typedef struct {
    Error *error;
    bool is_within;
} FirstBreach;

static void keep_first(void *context, Breach breach, const char *text) {
    (void)breach;
    FirstBreach *first = context;
    first->is_within = first->is_within && FAIL_CHECK(first->error, "%s", text);
}

bool is_within_limits(const Limits *limits, const Computation *computation, Error *error) {
    FirstBreach first = {error, true};
    find_breaches(limits, computation, &(BreachSink){keep_first, &first});
    return first.is_within;
}
