// The checker's four parts. Each looks at the reporter's stream and its survey.
#pragma once

#include "common/target/platform.h"
#include "sim/check/reporter.h"

// Each operation on its own: the hardware's limits, and constructs whose behaviour is not publicly known.
void check_limits(const Reporter *reporter);

// The operations in stream order: what is read was written, outputs are written, and other tensors are left alone.
// Streams must be checked in order, starting from the first.
typedef struct MemoryCheck MemoryCheck;
MemoryCheck *memory_check_create(Arena *arena, const NpuConfig *npu, const StoreList *stores, Error *error);
void memory_check_add_tensors(Arena *arena, MemoryCheck *check, const Image *compiled); // if the streams are an image's
void check_memory(MemoryCheck *check, const Reporter *reporter);

// The operations as they overlap in time. To judge those that break a rule, it compares at most `work_limit` pairs of
// jobs and blocks.
enum { MAX_ORDER_WORK = 1 << 25 };
void check_order(const Reporter *reporter, const Platform *platform, int64_t work_limit);

// What a chip may run differently, though the stream breaks no rule.
void check_unwitnessed(const Reporter *reporter);
