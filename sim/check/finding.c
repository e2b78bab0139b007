#include "sim/check/finding.h"

const char *finding_kind_name(FindingKind kind) {
    static const char *const names[FINDING_KIND_COUNT] = {
        [FINDING_ILLEGAL] = "illegal",
        [FINDING_LIMIT] = "limit",
        [FINDING_BUFFER_LAYOUT] = "shram-layout",
        [FINDING_UNSPECIFIED] = "unspecified",
        [FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
        [FINDING_WRITES_CONSTANTS] = "writes-constants",
        [FINDING_UNDEFINED_READ] = "undefined-read",
        [FINDING_UNWRITTEN_OUTPUT] = "unwritten-output",
        [FINDING_OVERWRITES_LIVE] = "overwrites-live",
        [FINDING_SELF_OVERLAP] = "self-overlap",
        [FINDING_MISSING_WAIT] = "missing-wait",
        [FINDING_BLOCKDEP] = "blockdep",
        [FINDING_UNWITNESSED] = "unwitnessed",
    };
    return names[kind];
}

static FindingList copy_list(Arena *arena, const FindingList *findings) {
    FindingList copies = {0};
    FOR_EACH (finding, findings) {
        PUSH(arena, &copies, *finding);
        copies.items[copies.count - 1].message = arena_printf(arena, "%s", finding->message);
    }
    return copies;
}

Findings findings_copy(Arena *arena, const Findings *findings) {
    return (Findings){copy_list(arena, &findings->hazards), copy_list(arena, &findings->warnings), findings->omitted,
                      findings->not_judged};
}
