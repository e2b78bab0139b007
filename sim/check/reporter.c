#include "sim/check/reporter.h"

#include "common/isa/buffers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Reporter stream_reporter(const ImageReporter *reporter, int stream) {
    const Image *image = reporter->compiled;
    return (Reporter){reporter->arena,
                      reporter->findings,
                      image->npu,
                      &image->streams.items[stream],
                      &image->stores,
                      image_stream_name(image, stream),
                      reporter->is_elsewhere,
                      .survey = reporter->surveys ? &reporter->surveys[stream] : NULL};
}

static FindingList *list_for(const Reporter *reporter, Severity severity) {
    return severity == HAZARD ? &reporter->findings->hazards : &reporter->findings->warnings;
}

bool report_wanted(const Reporter *reporter, Severity severity) {
    bool wanted = list_for(reporter, severity)->count < MAX_FINDINGS;
    reporter->findings->omitted += !wanted;
    return wanted;
}

static bool is_listed(const FindingList *list, const char *message) {
    FOR_EACH (finding, list)
        if (strcmp(finding->message, message) == 0)
            return true;
    return false;
}

void report(const Reporter *reporter, Severity severity, Finding finding, const char *format, ...) {
    if (!report_wanted(reporter, severity))
        return;
    char text[sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    finding.stream = reporter->name.index;
    finding.message = arena_printf(reporter->arena, "%s: %s", label_of(reporter, finding.operation), text);
    if (reporter->places) {
        if (is_listed(list_for(reporter, severity), finding.message)) // a loop meets it on each turn
            return;
        finding.operation = finding.operation == NO_OPERATION ? NO_OPERATION : reporter->places[finding.operation];
        finding.other = finding.other == NO_OPERATION ? NO_OPERATION : reporter->places[finding.other];
    }
    if (reporter->is_elsewhere) {
        finding.stream = NO_STREAM;
        finding.operation = finding.other = NO_OPERATION;
    }
    PUSH(reporter->arena, list_for(reporter, severity), finding);
}

const char *label_of(const Reporter *reporter, int operation) {
    if (operation == NO_OPERATION)
        return stream_name_text(reporter->arena, reporter->name);
    return stream_operation_text(reporter->arena, reporter->stream, reporter->name, operation);
}

static const char *offset_text(Arena *arena, int64_t offset) {
    return arena_printf(arena, "%s0x%" PRIx64, offset < 0 ? "-" : "", (uint64_t)(offset < 0 ? -offset : offset));
}

const char *range_text(const Reporter *reporter, uint8_t region, Interval bytes) {
    Arena *arena = reporter->arena;
    const char *range =
        arena_printf(arena, "bytes %s..%s", offset_text(arena, bytes.start), offset_text(arena, bytes.end - 1));
    if (region == REGION_INTERNAL)
        return arena_printf(arena, "%s of %s", range, internal_memory_name(reporter->npu));
    int store = reporter->stream->regions[region].store;
    if (store == NO_STORE)
        return arena_printf(arena, "%s of region %d", range, region);
    return arena_printf(arena, "%s of region %d (%s)", range, region, reporter->stores->items[store].name);
}
