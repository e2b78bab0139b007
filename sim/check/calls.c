#include "sim/check/calls.h"

#include "common/base/integers.h"
#include "common/isa/dependency.h"

#include <inttypes.h>

static bool any_meets(const Image *compiled, const IntList *tensors, Place place) {
    FOR_EACH (tensor, tensors)
        if (places_overlap(compiled->places[*tensor], place))
            return true;
    return false;
}

static bool stream_writes(const Image *compiled, const Stream *stream, Place place) {
    int region = region_of_store(stream, place.store);
    if (region < 0)
        return false;
    Footprint held, written;
    footprint_of_span(&held, (Span){(uint8_t)region, place.offset, place.size});
    for (int i = 0; i < stream->operations.count; i++)
        FOR_EACH_BIT (access, accesses_of(&stream->unaliased[i]) & WRITE_ACCESSES)
            if (access_footprint(compiled->npu, &stream->unaliased[i], access, &written) &&
                footprints_overlap(&held, &written, NULL))
                return true;
    return false;
}

static bool subgraph_writes(const Image *callee, Place place) {
    FOR_EACH (op, &callee->operators)
        if (op->stream == NO_STREAM && any_meets(callee, &op->outputs, place))
            return true;
    FOR_EACH (stream, &callee->streams)
        if (stream_writes(callee, stream, place))
            return true;
    return any_meets(callee, &callee->inputs, place);
}

static void check_call(const ImageReporter *reporter, Arena *scratch, const TensorSpan *spans, int index,
                       Callees callees) {
    const Image *compiled = reporter->compiled;
    Reporter lists = {reporter->arena, .findings = reporter->findings};
    bool *called = NEW_ARRAY(scratch, bool, compiled->subgraph_count);
    for (int i = 0; i < callees.count; i++)
        image_mark_called(compiled, callees.graphs[i], called);
    for (int t = 0; t < compiled->tensors.count; t++) {
        Place place = compiled->places[t];
        bool is_held = spans[t].first < index && spans[t].last > index && place.store != NO_STORE;
        for (int g = 0; is_held && g < compiled->subgraph_count; g++) {
            if (!called[g] || !subgraph_writes(compiled_subgraph(compiled, g), place) || !report_wanted(&lists, HAZARD))
                continue;
            const char *message =
                arena_printf(reporter->arena,
                             "operator %d (%s) of subgraph %d: subgraph %d overwrites tensor '%s' at offset 0x%" PRIx64
                             ", which is needed afterwards; move one of the two",
                             index, compiled->operators.items[index].kind, compiled->subgraph, g,
                             compiled->tensors.items[t].name, (uint64_t)place.offset);
            PUSH(reporter->arena, &reporter->findings->hazards,
                 (Finding){FINDING_OVERWRITES_LIVE, NO_STREAM, NO_OPERATION, NO_OPERATION, .message = message});
        }
    }
}

void check_calls(const ImageReporter *reporter) {
    const Image *compiled = reporter->compiled;
    Arena scratch = {0};
    const TensorSpan *spans = NULL;
    for (int i = 0; i < compiled->operators.count; i++) {
        const ImageOperator *op = &compiled->operators.items[i];
        if (!op->callees.count || op->runs_once)
            continue;
        spans = spans ? spans : tensor_spans(&scratch, compiled, false);
        check_call(reporter, &scratch, spans, i, op->callees);
    }
    arena_free(&scratch);
}
