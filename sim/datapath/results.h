// From a batch of sums to the OFM, in the narrowest arithmetic that is exact for them.
#pragma once

#include "sim/datapath/kernels/kernels.h"
#include "sim/datapath/task.h"

// Room for one batch on its way through the kernels.
typedef struct Batch {
    Cell sums[BATCH_BRICKS][BATCH_CELLS];
    WideCell wide[BATCH_BRICKS][BATCH_CELLS];
    uint8_t *inputs[2][BATCH_CELLS];
    uint8_t *outputs[BATCH_CELLS];
} Batch;

static inline void list_addresses(uint8_t **addresses, int count, uint8_t *first, int64_t pitch) {
    typedef uintptr_t Two __attribute__((vector_size(2 * sizeof(uintptr_t))));
    Two two = {(uintptr_t)first, (uintptr_t)first + pitch};
#pragma GCC unroll 2
    for (int i = 0; i + 1 < count; i += 2, two += 2 * (uintptr_t)pitch)
        memcpy(&addresses[i], &two, sizeof two);
    if (count % 2)
        addresses[count - 1] = first + (count - 1) * pitch;
}

static inline bool is_unit_scale(Scale scale) {
    return scale.shift < 32 && scale.multiplier == 1U << scale.shift;
}

// Whether the scale is a whole number, so that no rounding changes its results.
static inline bool is_exact(Scale scale) {
    return scale.shift < 32 && scale.multiplier % (1U << scale.shift) == 0;
}

// What is known of one channel's sums before they are computed.
typedef struct {
    int64_t correction; // to add to what the kernels give, which leave in the input's zero point
    int64_t bound;      // on the magnitude, after that
    ChannelScale channel;
} LanePlan;

typedef enum {
    TIER_NARROW, // all in 32-bit lanes
    TIER_WIDE,   // 64-bit lanes
    TIER_EXACT,  // one value at a time
} Tier;

// How to scale 16 channels.
typedef struct {
    Tier tier;
    Rounding rounding;
    union {
        NarrowScale narrow; // its bias includes the correction
        struct {
            WideCell correction;
            union {
                WideScale wide;
                ChannelScale exact[LANES];
            };
        };
    };
} BrickScale;

// `count` is LANES, or 1 if all lanes are alike. The tier is at least `least`.
void plan_brick_scale(const LanePlan *lanes, int count, Rounding rounding, Tier least, BrickScale *scale);

// The same for lanes that are all alike. Kept tasks share such scales, and any other has its own in `spare`.
const BrickScale *uniform_scale(const Task *task, LanePlan lane, Rounding rounding, Tier least, BrickScale *spare);

// Scales sums that fit 32 bits. `results` may be `sums`.
void scale_sums(const Task *task, const BrickScale *scale, const Cell *sums, int count, Cell *results);

// Scales sums, applies the output stage and stores them. Both use the batch as scratch: the first overwrites `sums` and
// wide[0], and the second, whose sums are already corrected, overwrites sums[0].
void store_sums(const Task *task, const BrickScale *scale, Cell *sums, int count, const Destination *destination);
void store_wide_sums(const Task *task, const BrickScale *scale, const WideCell *sums, int count,
                     const Destination *destination);

// The same for results that need no scaling.
void store_results(const Task *task, Cell *results, int count, const Destination *destination);

// Notes in the task if one of the first `lanes` of a cell does not fit the accumulator.
void check_overflow(Task *task, const WideCell *sums, int count, int lanes);
