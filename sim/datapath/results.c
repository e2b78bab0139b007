#include "sim/datapath/results.h"

#include <stdlib.h>

typedef struct {
    int32_t bias, left, multiplier, nudge, half, sign_shift, right;
} NarrowLane;

// Puts a scale in the form of NarrowScale. False if some step of that could overflow.
static bool narrow_lane(const LanePlan *plan, Rounding rounding, NarrowLane *lane) {
    uint64_t multiplier = plan->channel.scale.multiplier;
    int shift = multiplier ? plan->channel.scale.shift : DOUBLE_ROUNDING_SHIFT;
    int64_t bound = plan->bound + llabs(plan->channel.bias);
    // The lanes can take 1 off a negative value once the product is exact, and can heed its sign in no other way.
    if (rounding == ROUND_SYMMETRIC && multiplier == 1 && shift > 0 && shift < DOUBLE_ROUNDING_SHIFT) {
        *lane = (NarrowLane){(int32_t)(plan->channel.bias + plan->correction),
                             .left = 1,
                             .multiplier = 1 << 30,
                             .half = 1 << (shift - 1),
                             .sign_shift = 31,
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
        .multiplier = (int32_t)multiplier,
        .nudge = rounds_twice || (right == 0 && !floors) ? 1 << 30 : 0,
        .half = floors ? 0 : (int32_t)(1LL << right >> 1),
        .sign_shift = rounds_twice && rounding == ROUND_DOUBLE ? 31 : 32,
        .right = right,
    };
    bound <<= lane->left;
    return bound <= INT32_MAX && (int64_t)(bound * multiplier >> 31) + 1 + lane->half <= INT32_MAX;
}

static void set_narrow_lanes(NarrowScale *scale, int first, int end, NarrowLane lane) {
    for (int i = first; i < end; i++) {
        scale->bias.lane[i] = lane.bias;
        scale->left.lane[i] = lane.left;
        scale->multiplier.lane[i] = lane.multiplier;
        scale->nudge.lane[i] = lane.nudge;
        scale->half.lane[i] = lane.half;
        scale->sign_shift.lane[i] = lane.sign_shift;
        scale->right.lane[i] = lane.right;
    }
}

static bool plan_narrow(const LanePlan *lanes, int count, Rounding rounding, NarrowScale *scale) {
    scale->is_unit = true;
    scale->large_multiplier = scale->shifts_left = scale->heeds_sign = false;
    for (int i = 0; i < count; i++) {
        NarrowLane lane;
        if (!narrow_lane(&lanes[i], rounding, &lane))
            return false;
        if (count == 1)
            set_narrow_lanes(scale, 0, LANES, lane);
        else
            set_narrow_lanes(scale, i, i + 1, lane);
        scale->is_unit &= is_unit_scale(lanes[i].channel.scale);
        scale->large_multiplier |= lane.multiplier < 0;
        scale->shifts_left |= lane.left > 0;
        scale->heeds_sign |= lane.sign_shift == 31;
    }
    return true;
}

static bool plan_wide(const LanePlan *lanes, int count, Rounding rounding, WideScale *scale) {
    for (int i = 0; i < LANES; i++) {
        const LanePlan *plan = &lanes[count == 1 ? 0 : i];
        int shift = plan->channel.scale.shift;
        if (shift > 63)
            return false;
        RoundingTerms terms = rounding_terms(rounding, shift, 0);
        scale->bias.lane[i] = plan->channel.bias;
        scale->multiplier.lane[i] = plan->channel.scale.multiplier;
        scale->half.lane[i] = (int64_t)terms.always;
        scale->if_negative.lane[i] = (int64_t)terms.if_negative;
        scale->shift.lane[i] = shift;
        Product128 largest = ((Product128)plan->bound + llabs(plan->channel.bias)) * plan->channel.scale.multiplier;
        if (largest + terms.always > INT64_MAX)
            return false;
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
    static const NarrowScale unit = {.is_unit = true};
    OutputStage stage = task->stage;
    if (!kernels_apply(&stage)) {
        for (int i = 0; i < count; i++)
            output_values(&task->stage, results[i].lane, destination->lanes);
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
