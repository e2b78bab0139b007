// C source with which a user settles on a real board, or on Arm's FVP, whether what npusim compiles runs right there.
#pragma once

#include "compiler/api/details.h"

#define SELF_TEST_BANNER "/* The self-test of npusim " // how the file starts

typedef struct {
    const char *name;
    const Image *compiled;
    uint32_t checksum; // of the reference interpreter's output
    int64_t cycles;
} SelfTestStream;

typedef struct {
    const Target *target;
    LIST(SelfTestStream) streams;
    StringList left_out; // the constructs that their networks do not bring about on this target
} SelfTest;

bool self_test_make(Arena *arena, const NpusimOptions *options, SelfTest *test, Error *error);
void self_test_write(FILE *stream, const SelfTest *test);
