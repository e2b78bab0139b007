// What the files that lift TOSA's operators share. Each lifter sets the output's terms, or returns false to have the
// operator lifted as a call.
//
// TOSA leaves the result of an overflow open, and the NPUs differ on it. So no mapping is defined there: an operator
// that could overflow is not proved, and no difference is reported on values that make it do so.
#pragma once

#include "common/ref/tosa/kernels.h"
#include "compiler/prove/lift/network.h"
#include "compiler/prove/lift/shadow.h"

typedef struct {
    Lifting *lifting;
    Terms *terms;
    const Operator *op;
    const TosaCall *call; // it lasts, and has the data of constants only
    Term *results;
} LiftedTosa;

typedef bool TosaLifter(const LiftedTosa *lifted);

TosaLifter lift_tosa_elementwise, lift_tosa_rescale;                                                    // elementwise.c
TosaLifter lift_tosa_convolution, lift_tosa_matmul, lift_tosa_pool, lift_tosa_resize, lift_tosa_reduce; // windows.c

static inline const Term *tosa_input(const LiftedTosa *lifted, int position) {
    return lifted_tensor(lifted->lifting, lifted->op->inputs.items[position]);
}

// Whether the inputs from this position on are all constants.
bool has_constants_from(const TosaCall *call, int position);

// What an accumulator of this type can hold.
static inline ValueRange accumulator_range(const TosaCall *call) {
    return (ValueRange){saturated(call, INT64_MIN, call->output->type), saturated(call, INT64_MAX, call->output->type)};
}
