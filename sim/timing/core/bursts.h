// How a box of a feature map, or a run of bytes, becomes bursts on a port.
#pragma once

#include "common/isa/operation.h"
#include "sim/timing/core/port.h"

typedef struct {
    int beat_bytes, burst_bytes; // powers of two; no burst crosses a multiple of burst_bytes
    int write_channels;          // of an NHWC pixel, in one run of the output unit
} Bus;

// Boxes of one shape and alignment have one pattern, which is counted once. A cache serves one map; zeroed, it is
// empty.
enum { PATTERN_CACHE_SIZE = 16 };
typedef struct {
    unsigned filled; // a bit for each entry
    struct {
        uint64_t key;
        int32_t beats, bursts;
    } entries[PATTERN_CACHE_SIZE];
} PatternCache;

static inline void forget_patterns(PatternCache *cache) {
    cache->filled = 0;
}

Traffic bursts_of_run(Bus bus, int64_t offset, int64_t bytes);

// `box` is no larger than a job's. The output unit takes or makes an NHWC box a few channels at a time.
Traffic bursts_of_box(Bus bus, const FeatureMap *map, const Box *box, bool for_output_unit, PatternCache *cache);
