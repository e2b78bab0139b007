// What a paused run has in hand, for showing it: operations in flight, the contents of buffers, and trains of bursts.
#pragma once

#include "sim/timing/core/timeline.h"

// Each buffer comes as a pair. Things that pass through a pair are numbered, and number n takes slot n % PAIR.
enum { PAIR = 2 };

typedef struct {
    bool present;
    int operation;
    int64_t index;
} WorkItem;

typedef struct {
    WorkItem work; // the index is a job on CHANNEL_IFM and a block on CHANNEL_OFM
    int port;
    bool of_ifm2;
    int64_t first_byte, end_byte; // for weights and scales: how far into the operation's stream it reads
} TrainProgress;

typedef struct {
    int control;                 // the operation that control parses or waits to issue; `count` after the last
    WorkItem kernels[PAIR];      // issued and unfinished; the index counts the blocks that have been written
    WorkItem inputs[PAIR];       // the job that each input buffer holds or is being filled with
    WorkItem accumulators[PAIR]; // the block that each accumulator buffer holds
    WorkItem output;             // the block that passes through the output buffers
    TrainProgress trains[CHANNEL_COUNT];
} TimingProgress;
