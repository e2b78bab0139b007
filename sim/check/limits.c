// Holds each operation, on its own, to its generation's limits and to the alignment of addresses.
#include "sim/check/checks.h"

#include "common/isa/generation.h"

typedef struct {
    const Reporter *reporter;
    int index; // of the operation
} CheckedOperation;

static void report_as_finding(void *context, Breach breach, const char *text) {
    static const struct {
        Severity severity;
        FindingKind kind;
    } findings[] = {
        [BREACH_ILLEGAL] = {HAZARD, FINDING_ILLEGAL},          [BREACH_LIMIT] = {WARNING, FINDING_LIMIT},
        [BREACH_UNSPECIFIED] = {WARNING, FINDING_UNSPECIFIED}, [BREACH_BUFFERS] = {WARNING, FINDING_BUFFER_LAYOUT},
        [BREACH_OVERRUN] = {HAZARD, FINDING_BUFFER_LAYOUT},
    };
    const CheckedOperation *subject = context;
    if (breach != BREACH_UNTRIED)
        report(subject->reporter, findings[breach].severity, about(findings[breach].kind, subject->index), "%s", text);
}

static void report_alignment(Access access, const FeatureMap *map, int multiple, const BreachSink *sink) {
    const Extent stored = stored_map(map).extent;
    const char *owner = access_name(access);
    for (int tile = 0; tile < COUNT_OF(map->base); tile++)
        require_aligned(sink, owner, "base", map->base[tile], multiple);
    if (stored.height > 1)
        require_aligned(sink, owner, "row stride", map->stride_y, multiple);
    if (stored.width > 1)
        require_aligned(sink, owner, "column stride", map->stride_x, multiple);
    if (stored.depth > BRICK_DEPTH)
        require_aligned(sink, owner, "brick stride", map->stride_c, multiple);
}

static inline void check_map(Access access, const FeatureMap *map, const BreachSink *sink) {
    int multiple = map->layout == LAYOUT_NHCWB16 ? ADDRESS_ALIGNMENT : map->element_bytes;
    int64_t all =
        map->base[0] | map->base[1] | map->base[2] | map->base[3] | map->stride_y | map->stride_x | map->stride_c;
    if (all & (multiple - 1))
        report_alignment(access, map, multiple, sink);
}

static inline void check_span(Access access, Span span, const BreachSink *sink) {
    if (((span.offset | span.length) & (ADDRESS_ALIGNMENT - 1)) == 0)
        return;
    require_aligned(sink, access_name(access), "offset", span.offset, ADDRESS_ALIGNMENT);
    require_aligned(sink, access_name(access), "length", span.length, ADDRESS_ALIGNMENT);
}

static void check_addresses(const NpuConfig *npu, const Operation *operation, const Footprint *table,
                            const BreachSink *sink) {
    if (reads_ifm(operation))
        check_map(ACCESS_IFM, &operation->ifm, sink);
    if (reads_ifm2(operation))
        check_map(ACCESS_IFM2, &operation->ifm2, sink);
    if (writes_ofm(operation))
        check_map(ACCESS_OFM, &operation->ofm, sink);
    for (int stream = 0; stream < MAX_STREAMS; stream++) {
        check_span(ACCESS_WEIGHTS + stream, operation->weights[stream], sink);
        check_span(ACCESS_SCALES + stream, operation->scales[stream], sink);
    }
    if (table)
        require_aligned(sink, "table", "offset", table->bounds.start - table_area(npu).offset,
                        (int)(table->bounds.end - table->bounds.start));
}

void check_limits(const Reporter *reporter) {
    const NpuConfig *npu = reporter->npu;
    const OperationList *operations = &reporter->stream->operations;
    for (int i = 0; i < operations->count; i++) {
        const Operation *operation = &operations->items[i];
        CheckedOperation subject = {reporter, i};
        BreachSink sink = {report_as_finding, &subject};
        if (is_kernel_operation(operation->kind)) {
            Computation computation = computation_of(operation);
            check_addresses(npu, operation, reporter->survey->operations[i].footprints[ACCESS_TABLE], &sink);
            find_breaches(limits_of(npu), &computation, &sink);
        }
        generation_of(npu)->find_breaches(npu, operation, &sink);
    }
}
