// What the compiler leaves alone although the model of the NPU gets it right: no stream from Vela does it, or the open
// sources disagree about it. The checker warns about the same things. docs/internals/simulator.md has the evidence.
#pragma once

#include "common/isa/dependency.h"

// Whether `next` broadcasts something that `previous` writes. Vela and Mesa then use a BLOCKDEP of 0.
bool broadcasts_output_of(const Operation *previous, const Operation *next);

// Whether `next` reads what `previous` transposes or reverses. No source says in which order that is written.
bool reads_rearranged_output_of(const Operation *previous, const Operation *next);

// A BLOCKDEP that is safe whichever source is right about the size of a job. `previous` is the kernel operation before.
int cautious_blockdep(const NpuConfig *npu, const Operation *previous, const Operation *next);

// Whether `load` fills the table area while `running` looks up in it, on an NPU where it doubles as buffers.
bool loads_beside_table(const NpuConfig *npu, const Operation *running, const Operation *load);

enum { DMAS_REMEMBERED = 8 };

// A point in a stream.
typedef struct {
    const NpuConfig *npu;
    const Operation *next;
    InFlight flight;
    bool has_started;                            // a kernel operation has been issued
    const Operation *unawaited[DMAS_REMEMBERED]; // the DMAs that no wait has covered, newest first
    int unawaited_count;
} StreamPoint;

// For the generations' lists of constructs.
const Operation *previous_kernel(const StreamPoint *point); // NULL if none may still be running
bool starts_with_blockdep(const StreamPoint *point);
bool runs_backwards(const FeatureMap *map);
bool reads_backwards(const StreamPoint *point);

// Something that a generation is not known to run as the model does.
typedef struct {
    int queue; // of the operations that can have it
    bool (*is_at)(const StreamPoint *point);
    const char *what, *fix;
} Construct;

enum { MAX_CONSTRUCTS = 16 };
