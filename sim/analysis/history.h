// Memory at any step of an inference, in either direction. The simulator runs once, and each step leaves the exclusive
// or of the bytes before and after it. Applying that again undoes or redoes the step, so nothing is computed twice.
#pragma once

#include "sim/simulator.h"

// The two copies of memory that move together.
typedef enum {
    MEMORY_NOW,   // all steps before the current one, and the blocks of that one which are written
    MEMORY_AFTER, // with all of the current step
} MemoryTime;

typedef struct History History;

// Call it between simulator_start and the first step. The history then takes over the simulator's memory.
// It fails if the inference writes more than a history may hold.
History *history_create(Arena *arena, const Image *compiled, Simulator *simulator, Error *error);

// Call it after each step, in order, and before any seek.
void history_record(History *history, Step step);

// How many steps were recorded. That is all of them, unless the simulator stopped at one.
int history_length(const History *history);

// `blocks` counts those of a kernel operation that are written. Any other step has one block.
void history_seek(History *history, int step, int64_t blocks);

const Memory *history_memory(const History *history, MemoryTime time, int stream);
const uint8_t *history_store(const History *history, MemoryTime time, int store);

// The bytes of a store that a step may change: one footprint for an operation, and one a tensor for a CPU operator.
// `index` counts them, and false means that there are no more. The store is NO_STORE for what lies in none.
bool step_write(const Image *compiled, Step step, int index, Place *place, Footprint *footprint);
