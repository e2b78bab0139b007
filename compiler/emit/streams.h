// What the scheduler hands to the container: command streams, constants and the place of each buffer.
#pragma once

#include "compiler/emit/registers.h"
#include "compiler/ir/flow.h"

// A run of parts between CPU operators.
typedef struct {
    int first_part, end_part;
    WordList words;
    IntList sources; // of each kernel operation and DMA
} ScheduledStream;

typedef struct {
    Flow flow;
    const int64_t *offsets; // of each buffer in its region
    LIST(ScheduledStream) streams;
    Bytes constants;
    int64_t region_bytes[REGION_COUNT];
    int64_t cycles;
    int64_t raw_weight_bytes, encoded_weight_bytes;
    const char *text; // with describe_schedule
} Schedule;
