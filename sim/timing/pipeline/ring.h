// The input buffers and the accumulators are each a ring, through which strips pass in order.
#pragma once

#include "common/isa/jobs.h"

enum { RING_SIZE = 16 };

// A job, or some of its rows or output channels. `job.block` has just those.
typedef struct {
    int64_t kernel, ready;
    int64_t room; // that it takes in its ring
    Job job;
    bool starts_job, ends_job;
    bool is_top;         // it has the first rows of its channels, so their weights are still to come
    float share_of_rows; // of its block, down to its own last row
} JobStrip;

typedef struct {
    int64_t added, removed, room_taken;
    JobStrip strips[RING_SIZE];
} Ring;

static inline bool ring_is_empty(const Ring *ring) {
    return ring->added == ring->removed;
}

static inline bool ring_is_full(const Ring *ring) {
    return ring->added - ring->removed == RING_SIZE;
}

// An empty ring takes anything, so that a block too large to be legal can still be timed.
static inline bool ring_has_room(const Ring *ring, int slots, int64_t room, int64_t wanted) {
    return ring_is_empty(ring) || (ring->added - ring->removed < slots && ring->room_taken + wanted <= room);
}

static inline const JobStrip *ring_oldest(const Ring *ring) {
    return &ring->strips[ring->removed & (RING_SIZE - 1)];
}

static inline void ring_add(Ring *ring, const JobStrip *strip, int64_t ready, int64_t room) {
    JobStrip *added = &ring->strips[ring->added++ & (RING_SIZE - 1)];
    *added = *strip;
    added->ready = ready;
    added->room = room;
    ring->room_taken += room;
}

// The strip can be read until the next ring_add.
static inline const JobStrip *ring_remove(Ring *ring) {
    const JobStrip *strip = ring_oldest(ring);
    ring->removed++;
    ring->room_taken -= strip->room;
    return strip;
}
