// Constructs that the model of the NPU gets right and that a chip may not; see common/isa/caution.h. A compiler that
// uses one tends to use it all over, so each is reported once for a stream, with a count.
#include "sim/check/checks.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"

static void move_past_next(StreamPoint *point) {
    const Operation *next = point->next;
    in_flight_issue(point->npu, &point->flight, next);
    point->has_started |= is_kernel_operation(next->kind);
    if (next->kind == OPERATION_DMA_WAIT && next->parameter < point->unawaited_count)
        point->unawaited_count = next->parameter;
    if (next->kind == OPERATION_DMA) {
        for (int age = DMAS_REMEMBERED - 1; age > 0; age--)
            point->unawaited[age] = point->unawaited[age - 1];
        point->unawaited[0] = next;
        point->unawaited_count += point->unawaited_count < DMAS_REMEMBERED;
    }
}

void check_unwitnessed(const Reporter *reporter) {
    const Stream *stream = reporter->stream;
    int first[MAX_CONSTRUCTS] = {0}, count[MAX_CONSTRUCTS] = {0};
    StreamPoint point = {.npu = reporter->npu};
    const Construct *constructs = generation_of(point.npu)->unwitnessed;
    unsigned of_queue[QUEUE_COUNT] = {0}; // a bit for each construct
    for (int c = 0; constructs[c].is_at; c++)
        of_queue[constructs[c].queue] |= 1U << c;
    for (int i = 0; i < stream->operations.count; i++) {
        point.next = &stream->unaliased[i];
        if (is_queued(point.next->kind)) {
            FOR_EACH_BIT (c, of_queue[queue_of(point.next)])
                if (constructs[c].is_at(&point) && count[c]++ == 0)
                    first[c] = i;
        }
        move_past_next(&point);
    }
    for (int c = 0; constructs[c].is_at; c++)
        if (count[c] > 0)
            report(reporter, WARNING, about(FINDING_UNWITNESSED, first[c]),
                   "it %s (%d in this stream). Vela is not known to do that, so a chip may differ from this result; "
                   "compile the model again, or %s",
                   constructs[c].what, count[c], constructs[c].fix);
}
