// What the checker reports.
#pragma once

#include "common/isa/footprint.h"

typedef enum {
    FINDING_ILLEGAL,       // a command or value that the hardware does not accept
    FINDING_LIMIT,         // beyond a limit that the hardware is documented to have
    FINDING_BUFFER_LAYOUT, // a block that is misshapen or does not fit its buffers
    FINDING_UNSPECIFIED,   // what it computes is not publicly known
    FINDING_OUT_OF_BOUNDS, // outside a region, or in one that is not mapped
    FINDING_WRITES_CONSTANTS,
    FINDING_UNDEFINED_READ,
    FINDING_UNWRITTEN_OUTPUT,
    FINDING_OVERWRITES_LIVE, // a tensor that a later operator needs, or data in the unused channels of a brick
    FINDING_SELF_OVERLAP,    // an operation's output with its own input
    FINDING_MISSING_WAIT,
    FINDING_BLOCKDEP,
    FINDING_UNWITNESSED, // right in the model, but no stream from Vela shows that it is on a chip
    FINDING_KIND_COUNT,
} FindingKind;

const char *finding_kind_name(FindingKind kind); // "missing-wait"

enum { NO_OPERATION = -1 };

typedef struct {
    FindingKind kind;
    int stream;
    int operation, other; // the operation at fault and the other party, or NO_OPERATION
    uint8_t region;       // with `bytes`, which is empty if the finding is not about memory
    Interval bytes;
    const char *message; // names all of these, and the fix
    bool not_judged;     // a warning that may be a hazard: the checker reached its work limit first
} Finding;

typedef LIST(Finding) FindingList;

typedef struct {
    FindingList hazards;  // it computes a wrong value on this timeline, or touches memory that it must not
    FindingList warnings; // it breaks a rule and is safe only by luck, or does something unspecified
    int omitted;          // those beyond MAX_FINDINGS in either list
    int not_judged;       // the warnings, listed or not, that may be hazards
} Findings;

enum { MAX_FINDINGS = 100 };

// To keep findings beyond the run that made them.
Findings findings_copy(Arena *arena, const Findings *findings);
