// Does for command streams what a sanitizer does for C. It looks at addresses and times, and never at values.
#pragma once

#include "common/target/platform.h"
#include "sim/check/reporter.h"

// The most that a model's streams may ask for together, in about the effort of one multiply-accumulate.
#define MAX_STREAM_WORK 0x1p39

// Whether the streams can be simulated at all. An undecodable stream or an access outside a region is a hazard and an
// ERROR_CHECK; too much work is an ERROR_REQUEST. All else here and in the simulator counts on it.
bool guard_streams(const ImageReporter *reporter, double work_limit, Error *error);

// The same for one stream, whose work is added to `*work`.
bool guard_stream(const Reporter *reporter, double work_limit, double *work, Error *error);

// And for one operation.
bool guard_operation(const Reporter *reporter, int operation, double work_limit, double *work, Error *error);

// Scratch memory for checking one model. It remembers nothing from one check to the next.
typedef struct Checker Checker;

Checker *checker_create(Arena *arena, const Image *compiled, Error *error);

// Checks limits, memory and order. A stream that breaks a rule of order is timed on `platform`, to tell a hazard from
// luck; a clean one needs no timing.
void check_streams(Checker *checker, const ImageReporter *reporter, const Platform *platform);

// Of a stream that branches, that leaves out memory and order. This checks them, and the limits again, on the
// operations that one run executed. What is known of memory holds only at the first stream; for another, `checker` may
// be NULL.
void check_path(Checker *checker, const Reporter *reporter, const Platform *platform);

// The same as check_streams for a stream that belongs to no image, so that nothing is known of tensors. It fails only
// for want of memory.
bool check_lone_stream(const Reporter *reporter, const Platform *platform, Error *error);
