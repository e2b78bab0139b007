#include "sim/datapath/results.h"

#include <stdlib.h>

typedef struct {
    int32_t bias, left, nudge, half, right;
    uint32_t multiplier;
    bool heeds_sign; // a negative value's tie goes down
} NarrowLane;

// Puts a scale in the form of NarrowScale. False if some step of that could overflow.
static bool narrow_lane(const LanePlan *plan, Rounding rounding, NarrowLane *lane) {
    uint64_t multiplier = plan->channel.scale.multiplier;
    int shift = multiplier ? plan->channel.scale.shift : DOUBLE_ROUNDING_SHIFT + 1;
    int64_t bound = plan->bound + llabs(plan->channel.bias);
    // The lanes can take 1 off a negative value once the product is exact, and can heed its sign in no other way.
    if (rounding == ROUND_SYMMETRIC && multiplier == 1 && shift > 0 && shift < DOUBLE_ROUNDING_SHIFT) {
        *lane = (NarrowLane){(int32_t)(plan->channel.bias + plan->correction),
                             .left = 1,
                             .multiplier = 1 << 30,
                             .half = 1 << (shift - 1),
                             .heeds_sign = true,
                             .right = shift};
        return bound < 1 << 30;
    }
    bool heeds_sign = rounding == ROUND_TRUNCATE || rounding == ROUND_SYMMETRIC;
    if (bound > INT32_MAX || shift > 2 * DOUBLE_ROUNDING_SHIFT || (heeds_sign && !is_exact(plan->channel.scale)))
        return false;
    // A small shift is made up to 31 by the multiplier as far as that has room, and by the value after that.
    int missing = (int)max64(0, DOUBLE_ROUNDING_SHIFT - shift);
    int raised = (int)clamp64(leading_zeros((int32_t)multiplier) - 1, 0, missing);
    int right = shift + missing - DOUBLE_ROUNDING_SHIFT;
    bool rounds_twice = (rounding == ROUND_DOUBLE || rounding == ROUND_DOUBLE_UP) && right > 0;
    bool floors = rounding == ROUND_FLOOR;
    multiplier <<= raised;
    *lane = (NarrowLane){
        .bias = (int32_t)(plan->channel.bias + plan->correction),
        .left = missing - raised,
        .multiplier = (uint32_t)multiplier,
        .nudge = rounds_twice || (right == 0 && !floors) ? 1 << 30 : 0,
        .half = floors ? 0 : (int32_t)(1LL << right >> 1),
        .heeds_sign = rounds_twice && rounding == ROUND_DOUBLE && multiplier != 0,
        .right = right,
    };
    bound <<= lane->left;
    return bound <= INT32_MAX && (int64_t)(bound * multiplier >> 31) + 1 + lane->half <= INT32_MAX;
}

static inline void set_narrow_lanes(NarrowScale *scale, int first, int end, NarrowLane lane) {
    bool adds_bias_first = scale->steps == STEPS_BIAS || scale->steps == STEPS_ALL;
    uint64_t addend = (uint64_t)lane.nudge + ((uint64_t)lane.half << 31) +
                      (adds_bias_first ? 0 : (uint64_t)lane.bias * lane.multiplier);
    for (int i = first; i < end; i++) {
        scale->bias.lane[i] = adds_bias_first ? lane.bias : 0;
        scale->left.lane[i] = lane.left;
        scale->multiplier.lane[i] = (int32_t)lane.multiplier;
        scale->addend_low.lane[i] = (int32_t)addend;
        scale->addend_high.lane[i] = (int32_t)(addend >> 32);
        scale->ties_below.lane[i] = lane.heeds_sign ? lane.half : INT32_MIN;
        scale->right.lane[i] = lane.right;
    }
}

static bool plan_narrow(const LanePlan *plans, int count, Rounding rounding, NarrowScale *scale) {
    NarrowLane lanes[LANES];
    bool is_unit = true, needs_all = false, shifts_right = true, heeds_sign = false;
    for (int i = 0; i < count; i++) {
        if (!narrow_lane(&plans[i], rounding, &lanes[i]))
            return false;
        is_unit &= is_unit_scale(plans[i].channel.scale);
        needs_all |= lanes[i].left > 0 || lanes[i].multiplier > INT32_MAX;
        shifts_right &= lanes[i].right > 0;
        heeds_sign |= lanes[i].heeds_sign;
    }
    scale->steps_above_zero = is_unit        ? STEPS_BIAS
                              : needs_all    ? STEPS_ALL
                              : shifts_right ? STEPS_HIGH_WORD
                                             : STEPS_PRODUCT;
    scale->steps = scale->steps_above_zero == STEPS_HIGH_WORD && heeds_sign ? STEPS_PRODUCT : scale->steps_above_zero;
    if (count == 1)
        set_narrow_lanes(scale, 0, LANES, lanes[0]);
    else
        for (int i = 0; i < count; i++)
            set_narrow_lanes(scale, i, i + 1, lanes[i]);
    return true;
}

static bool plan_wide(const LanePlan *lanes, int count, Rounding rounding, WideScale *scale) {
    for (int i = 0; i < count; i++) {
        const ChannelScale channel = lanes[i].channel;
        if (channel.scale.shift > 63)
            return false;
        RoundingTerms terms = rounding_terms(rounding, channel.scale.shift, 0);
        Product128 largest = ((Product128)lanes[i].bound + llabs(channel.bias)) * channel.scale.multiplier;
        if (largest + terms.always > INT64_MAX)
            return false;
        for (int lane = i; lane < (count == 1 ? LANES : i + 1); lane++) {
            scale->bias.lane[lane] = channel.bias;
            scale->multiplier.lane[lane] = channel.scale.multiplier;
            scale->half.lane[lane] = (int64_t)terms.always;
            scale->if_negative.lane[lane] = (int64_t)terms.if_negative;
            scale->shift.lane[lane] = channel.scale.shift;
        }
    }
    return true;
}

void plan_brick_scale(const LanePlan *lanes, int count, Rounding rounding, Tier least, BrickScale *scale) {
    scale->rounding = rounding;
    scale->tier = TIER_NARROW;
    if (least == TIER_NARROW && plan_narrow(lanes, count, rounding, &scale->narrow))
        return;
    scale->tier = least <= TIER_WIDE && plan_wide(lanes, count, rounding, &scale->wide) ? TIER_WIDE : TIER_EXACT;
    for (int i = 0; i < LANES; i++) {
        scale->correction.lane[i] = lanes[count == 1 ? 0 : i].correction;
        if (scale->tier == TIER_EXACT)
            scale->exact[i] = lanes[count == 1 ? 0 : i].channel;
    }
}

const BrickScale *uniform_scale(const Task *task, LanePlan lane, Rounding rounding, Tier least, BrickScale *spare) {
    if (!task->is_kept) {
        plan_brick_scale(&lane, 1, rounding, least, spare);
        return spare;
    }
    const Scale scale = lane.channel.scale;
    const int64_t settings[] = {lane.correction, lane.bound, lane.channel.bias, scale.multiplier, scale.shift,
                                rounding,        least};
    const CacheKey key = {{{(const uint8_t *)settings, sizeof settings}}};
    Cache *plans = &task->datapath->plans;
    const CacheEntry *found = cache_find(plans, &key);
    if (found)
        return found->value;
    BrickScale *shared = cache_alloc(plans, sizeof *shared);
    if (!shared)
        out_of_memory();
    plan_brick_scale(&lane, 1, rounding, least, shared);
    return cache_add(plans, &key, shared)->value;
}

static void scale_wide_sums(const Task *task, const BrickScale *scale, const WideCell *sums, int count, int lanes,
                            Cell *results) {
    if (scale->tier == TIER_WIDE) {
        task->datapath->kernels->scale_wide(&scale->wide, sums, count, task->stage.wraps, results);
        return;
    }
    for (int lane = 0; lane < lanes; lane++) {
        const ChannelScale channel = scale->exact[lane];
        for (int i = 0; i < count; i++) {
            int64_t value = sums[i].lane[lane] + channel.bias;
            if (!is_unit_scale(channel.scale))
                value = scale_value(value, channel.scale.multiplier, channel.scale.shift, scale->rounding);
            results[i].lane[lane] = task->stage.wraps ? (int32_t)value : saturate32(value);
        }
    }
}

void scale_sums(const Task *task, const BrickScale *scale, const Cell *sums, int count, Cell *results) {
    const Kernels *kernels = task->datapath->kernels;
    WideCell *wide = task->datapath->batch->wide[0];
    if (scale->tier == TIER_NARROW) {
        kernels->scale(&scale->narrow, sums, count, results);
    } else {
        kernels->accumulate_wide(sums, &scale->correction, count, wide);
        scale_wide_sums(task, scale, wide, count, LANES, results);
    }
}

static bool kernels_apply(const OutputStage *stage) {
    return stage->kind == OUTPUT_CLAMP ||
           (stage->kind == OUTPUT_TABLE && stage->element_bytes == 1 && stage->table_bytes == 1);
}

void store_results(const Task *task, Cell *results, int count, const Destination *destination) {
    static const NarrowScale unit = {.steps = STEPS_BIAS, .steps_above_zero = STEPS_BIAS};
    OutputStage stage = task->stage;
    if (!kernels_apply(&stage)) {
        task->datapath->kernels->apply_stage(&task->stage, count, destination->lanes, results);
        stage = (OutputStage){.element_bytes = stage.element_bytes, .low = INT32_MIN, .high = INT32_MAX};
    }
    task->datapath->kernels->store(&unit, &stage, results, count, destination);
}

void store_sums(const Task *task, const BrickScale *scale, Cell *sums, int count, const Destination *destination) {
    if (scale->tier == TIER_NARROW && kernels_apply(&task->stage)) {
        task->datapath->kernels->store(&scale->narrow, &task->stage, sums, count, destination);
    } else {
        scale_sums(task, scale, sums, count, sums);
        store_results(task, sums, count, destination);
    }
}

void store_wide_sums(const Task *task, const BrickScale *scale, const WideCell *sums, int count,
                     const Destination *destination) {
    Cell *results = task->datapath->batch->sums[0];
    scale_wide_sums(task, scale, sums, count, destination->lanes, results);
    store_results(task, results, count, destination);
}

void check_overflow(Task *task, const WideCell *sums, int count, int lanes) {
    uint64_t limit = accumulator_limit(task->operation), excess = 0;
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < lanes; lane++)
            excess |= (uint64_t)sums[i].lane[lane] + limit + 1;
    task->overflowed |= excess > 2 * limit + 1;
}
