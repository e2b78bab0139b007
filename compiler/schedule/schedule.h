// From a program to command streams: the fewest cycles in the memory allowed, or the least memory.
#pragma once

#include "compiler/emit/registers.h"
#include "compiler/options.h"
#include "compiler/schedule/storage.h"

// A run of parts between CPU operators.
typedef struct {
    int first_part, end_part;
    WordList words;
    IntList sources; // of each kernel operation and DMA
} ScheduledStream;

typedef struct {
    Flow flow;
    const Storage *storage; // for each buffer
    LIST(ScheduledStream) streams;
    Bytes constants;
    int64_t region_bytes[REGION_COUNT];
    int64_t cycles;
    int64_t raw_weight_bytes, encoded_weight_bytes;
    const char *text;    // with describe_schedule
    int64_t least_bytes; // only when the budget cannot be met: the least that can
} Schedule;

// It may put the program's parts in another order. A budget that cannot be met is an ERROR_CHECK.
bool schedule_program(Arena *arena, Program *program, const CompileOptions *options, Schedule *schedule, Error *error);
