// Functions of one integer. A Mapping is one as either side of a proof computes it; an Outline is what a chain of them
// comes to over the values that its argument, the base, can take. Outlines that give the same values have the same
// fingerprint, however they were made.
#pragma once

#include "common/base/list.h"
#include "common/base/map.h"
#include "compiler/prove/terms/field.h"
#include "compiler/prove/terms/number_table.h"
#include "sim/datapath/kernels/arithmetic.h"

#define ALL_VALUES ((ValueRange){INT64_MIN, INT64_MAX})
#define NO_VALUES ((ValueRange){1, 0})

// Ranges stay within this, so that integers that differ also differ in the field.
#define LARGEST_VALUE (INT64_C(1) << 58)

static inline bool range_within(ValueRange inner, ValueRange outer) {
    return inner.min >= outer.min && inner.max <= outer.max;
}

// A function by its steps: it is values[i] from starts[i] until the next start.
typedef struct {
    uint32_t number;
    int count;
    int64_t *starts;
    int32_t *values;
} Staircase;

// A function of one operand ignores `b`.
typedef int32_t MappingFunction(const void *parameters, int64_t a, int64_t b);

// The same function on symbols, for algebra.h.
typedef struct Algebra Algebra;
typedef const struct Polynomial *Quantity;
typedef Quantity MappingFormula(Algebra *algebra, const void *parameters, Quantity a, Quantity b);

// ((a - zero) * multiplier + nudge, with `if_negative` where a < zero) >> shift, plus the offset, clamped to the
// results. The multiplier is 0 in a mapping that is not said to be one.
typedef struct {
    int64_t zero, multiplier, nudge, if_negative, offset;
    int shift;
} Ramp;

typedef struct {
    MappingFunction *at;
    const void *parameters;
    ValueRange results;
    ValueRange defined;      // beyond this, what the real thing gives is not known
    ValueRange monotone;     // within this it only rises, or only falls
    bool is_linear;          // it is a straight line between two clamps
    MappingFormula *formula; // or NULL
    Ramp ramp;               // where it is monotone
    // Set by the store:
    uint32_t number;
    const Staircase *stairs; // over all of `monotone`, once that has been needed
} Mapping;

// What a function of two bytes needs to fingerprint any function of its result.
typedef struct {
    int32_t first; // the result for the lowest operands
    bool is_signed[2];
    ValueRange results;
    Residue *shares;            // for each result, the sum of a random point for each pair of operands that gives it
    const Staircase *occurring; // a step at each result that has a share
} PairShares;

typedef enum {
    OUTLINE_LINE,   // slope * base + offset; a constant has no slope
    OUTLINE_STAIRS, // stairs, over the domain
    OUTLINE_WIDE,   // outer(inner(base)): monotone, with too many values to list until a later mapping narrows it
} OutlineKind;

typedef uint32_t OutlineId;
enum { NO_OUTLINE = 0 };

// Stairs as they are met from one end.
typedef struct {
    int64_t offset, origin; // the value at first, and the base at the first step
    Residue print;          // of the steps' heights and their distances from the origin
} StepPrint;

typedef struct {
    OutlineKind kind;
    OutlineId inner;
    ValueRange range, domain; // of the value, and of the base
    int64_t stride;           // every value is range.min plus a multiple of this
    int64_t slope, offset;    // of a line
    StepPrint ends[2];        // as the base goes up, and down. Only stairs that are no pair's have the second
    union {
        const Staircase *stairs;
        const Mapping *outer;
    };
    const PairShares *pair; // if the base is the result of a function of two bytes
} Outline;

// Zeroed but for the first three, it is empty.
typedef struct {
    Arena *arena;
    uint64_t seed;
    int64_t steps_left; // that may still be listed. Once they run out, no new function is outlined
    LIST(Outline *) outlines;
    LIST(Mapping *) mappings;
    LIST(Staircase *) staircases;
    Map known_parameters, known_mappings, known_combinations;
    NumberTable lines, searched, applied, composed, sliced, stretched;
} Outlines;

// The store's own copy. Mappings with the same function and the same bytes of parameters are one.
Mapping *mapping_of(Outlines *store, Mapping mapping, size_t parameter_bytes);

// slope * a + offset, which must fit 32 bits wherever it is used.
Mapping *mapping_line(Outlines *store, int64_t slope, int64_t offset);
// Alone among mappings it keeps values of more than 32 bits, so it has no function to call.
Mapping *mapping_identity(Outlines *store, ValueRange defined);
Mapping *mapping_wrap(Outlines *store); // the low 32 bits, signed
Mapping *mapping_clamp(Outlines *store, ValueRange range);

static inline int64_t mapping_at(const Mapping *mapping, int64_t a, int64_t b) {
    return mapping->at ? mapping->at(mapping->parameters, a, b) : a;
}

static inline const Outline *outline_at(const Outlines *store, OutlineId id) {
    return store->outlines.items[id - 1];
}

OutlineId outline_line(Outlines *store, ValueRange domain, int64_t slope, int64_t offset);
OutlineId outline_constant(Outlines *store, int64_t value);

// These give NO_OUTLINE where the result cannot be listed.
OutlineId outline_apply(Outlines *store, Mapping *mapping, OutlineId id);
// mapping(a(base), b(base)), for two outlines of the same base.
OutlineId outline_combine(Outlines *store, const Mapping *mapping, OutlineId a, OutlineId b);
// A function of two bytes of these ranges, from all its cases. With `swapped` it is fingerprinted as of (b, a).
OutlineId outline_pair(Outlines *store, const Mapping *mapping, ValueRange a, ValueRange b, bool swapped);

// The fingerprint of the value, from that of the base. Stairs are read from the end that gives the lower point, so a
// function of a sum has the same fingerprint as its mirror image has of the negated sum.
static inline Residue outline_fingerprint(const Outline *outline, Residue base) {
    if (outline->kind == OUTLINE_LINE)
        return field_reduce((WideSum)outline->slope * base + outline->offset);
    const StepPrint *ends = outline->ends;
    const Residue points[] = {field_add_small(base, -ends[0].origin),
                              field_add_small(FIELD_PRIME - base, ends[1].origin)};
    int end = (ends[1].print != 0) & (points[1] < points[0]); // a branch would be a guess
    return field_add_small(field_product(field_scramble(points[end]), ends[end].print), ends[end].offset);
}

// The step on which a base lies.
int staircase_step(const Staircase *stairs, int64_t base);
