// Records and words findings, for the checker and the simulator.
#pragma once

#include "common/image/image.h"
#include "sim/check/finding.h"
#include "sim/check/survey.h"

// All that the checks of one stream look at.
typedef struct {
    Arena *arena;
    Findings *findings;
    const NpuConfig *npu;
    const Stream *stream;
    const StoreList *stores; // those that its regions name
    StreamName name;
    bool is_elsewhere; // not in the entry, to whose streams a finding's numbers refer, so only its message says where
    const int *places; // if the stream holds what was executed, the number that a finding gives each operation
    const Survey *survey; // of the stream, or NULL
} Reporter;

// The same for all of one subgraph.
typedef struct {
    Arena *arena;
    const Image *compiled;
    Findings *findings;
    bool is_elsewhere;
    const Survey *surveys; // one for each stream, or NULL
} ImageReporter;

Reporter stream_reporter(const ImageReporter *reporter, int stream);

typedef enum { WARNING, HAZARD } Severity;

static inline Finding about(FindingKind kind, int operation) {
    return (Finding){.kind = kind, .operation = operation, .other = NO_OPERATION};
}

static inline Finding about_bytes(FindingKind kind, int operation, int other, uint8_t region, Interval bytes) {
    return (Finding){.kind = kind, .operation = operation, .other = other, .region = region, .bytes = bytes};
}

// Whether a finding of this severity would still be listed. If not, it is counted as omitted, and needs no wording.
bool report_wanted(const Reporter *reporter, Severity severity);

// The message is the operation's label, a colon, and then this text.
void report(const Reporter *reporter, Severity severity, Finding finding, const char *format, ...) PRINTF_LIKE(4);

const char *label_of(const Reporter *reporter, int operation);
const char *range_text(const Reporter *reporter, uint8_t region,
                       Interval bytes); // "bytes 0x10..0x1f of region 1 (arena)"
