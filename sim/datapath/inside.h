// Operands that are not simply in memory: chain buffers, rearranged outputs and accumulators that outlast an operation.
#pragma once

#include "sim/datapath/task.h"

enum { REGION_CHAIN_INPUT = REGION_COUNT, REGION_HELD_OUTPUT, INNER_REGION_COUNT };

// An operation whose chained and rearranged maps have been given plain addresses in regions of the datapath's own.
typedef struct {
    Operation operation;
    Region regions[INNER_REGION_COUNT];
} InnerRegions;

bool needs_inner_regions(const Operation *operation);

// Points the task at `inner`. Once it has run, the second hands the output on to the next link or to memory.
bool map_inner_regions(Task *task, InnerRegions *inner, Error *error);
void finish_inner_regions(Task *task, const Operation *original);

// Whether the operation works on `task->accumulators`, which are 64-bit and as large as its OFM. It then only adds to
// them, between start_accumulators and output_accumulators.
bool holds_accumulators(const Operation *operation);
bool start_accumulators(Task *task, Error *error);
void output_accumulators(Task *task);
int64_t *accumulators_at(const Task *task, int32_t y, int32_t x, int32_t c);
