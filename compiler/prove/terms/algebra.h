// Fixed-point arithmetic on symbols, for functions with too many cases to try. A Quantity is a polynomial in one normal
// form, with bounds. What is no polynomial, such as a rounded shift, becomes a further variable, which equal arguments
// share. So two ways to write the same steps come to the same Quantity, wherever the bounds show that nothing
// overflows.
#pragma once

#include "compiler/prove/terms/outlines.h"

// Zeroed but for the first two, it is empty.
struct Algebra {
    Arena *arena;
    Outlines *outlines;
    LIST(struct Atom *) atoms;
    bool is_undecided; // a step has no one form over these ranges, so all results since mean nothing
};

// Bounds follow the one leading variable closely, and the others only by their ranges. `sample` lies in the range.
Quantity quantity_variable(Algebra *algebra, ValueRange range, int64_t sample, bool is_leading);
Quantity quantity_constant(Algebra *algebra, WideSum value);
Quantity quantity_undecided(Algebra *algebra);

Quantity quantity_sum(Algebra *algebra, Quantity a, Quantity b, int64_t b_weight);
Quantity quantity_line(Algebra *algebra, Quantity a, int64_t slope, WideSum offset);
Quantity quantity_product(Algebra *algebra, Quantity a, Quantity b);
Quantity quantity_floor_shift(Algebra *algebra, Quantity a, int bits);
Quantity quantity_rounding_shift(Algebra *algebra, Quantity a, int bits); // halves go up
Quantity quantity_clamp(Algebra *algebra, Quantity a, ValueRange range);
// By the mapping's formula or, if it has none, by its steps.
Quantity quantity_mapped(Algebra *algebra, Mapping *mapping, Quantity a, Quantity b);

// These are undecided unless the bounds show the answer.
Quantity quantity_within(Algebra *algebra, Quantity a, ValueRange range); // `a` itself
bool quantity_is_negative(Algebra *algebra, Quantity a);
int quantity_leading_zeros(Algebra *algebra, Quantity a); // of an int32 above 0
int64_t quantity_value(Algebra *algebra, Quantity a);

bool quantity_is_constant(Quantity a);
