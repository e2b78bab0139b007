// What a convolution or pool needs before its loops start: weights as the kernels read them, and scales by brick.
#pragma once

#include "sim/datapath/results.h"

// Even with the largest inputs and weights, this many terms cannot overflow a 32-bit sum.
enum { SAFE_TERMS = 128 };

typedef struct {
    int patch_bytes; // of an element in the patch
    int32_t zero;    // the zero point, as the patch holds it
    uint16_t flip;   // what turns an element of the IFM into one of the patch

    // A window is `segments` stretches of `segment_terms` terms: whole rows of taps where they lie side by side. That
    // of a depthwise convolution is one stretch, of pairs of taps.
    int32_t segments, segment_terms;
    const Cell *weights;      // NULL for a pool
    const ExtraTerms *extras; // for each brick, or NULL

    const BrickScale *scales;
    bool scales_alike; // so that there is only one
    bool in_pieces;    // 32-bit sums could overflow, so they are added up in 64 bits every SAFE_TERMS
    bool may_overflow; // the NPU's accumulator

    // The bytes that the weights and the scales were made from. NULL where those cannot change.
    const CacheKey *weights_key, *scales_key;
} WindowPlan;

static inline ValueRange patch_range(const FeatureMap *ifm) {
    return type_range(ifm->element_bytes, ifm->element_bytes == 2);
}

static inline bool picks_one_tap(OperationKind kind) {
    return kind == OPERATION_MAX_POOL || kind == OPERATION_MIN_POOL;
}

// Whether it has kernels, and they can pad its IFM, whose zero point may lie outside its type.
bool can_plan_windows(const Operation *operation);

// `spare` holds the scale if there is only one.
bool plan_windows(Task *task, WindowPlan *plan, BrickScale *spare, Error *error);

// Whether the task's weight and scale streams still hold the bytes that the plan was made from.
bool plan_is_current(const Task *task, const WindowPlan *plan);
