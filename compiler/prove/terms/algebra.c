#include "compiler/prove/terms/algebra.h"

#include <math.h>

enum { MOST_MONOMIALS = 24, MOST_BITS = 110, NO_ATOM = -1 };

// The value lies between `min` and `max`. It also lies within `error` of centre + slope * t, where t goes from -1 to 1
// with the leading variable. Ranges alone would widen at each step of an iteration that really converges.
typedef struct {
    WideSum min, max;
    double centre, slope, error;
} Enclosure;

typedef struct {
    int32_t atoms[2]; // the greater number first, and NO_ATOM for none
    WideSum factor;
} Monomial;

struct Polynomial {
    Enclosure bounds;
    WideSum constant;
    int count;
    Monomial monomials[]; // in the order of their atoms
};

typedef enum { ATOM_VARIABLE, ATOM_SHIFTED, ATOM_POSITIVE_PART, ATOM_MAPPED } AtomKind;

typedef struct Atom {
    AtomKind kind;
    uint64_t parameter; // the bits of the shift, or the fingerprint of the mapping's steps
    Quantity argument, itself;
    WideSum sample;
} Atom;

static double magnitude(const Enclosure *bounds) {
    return fabs(bounds->centre) + fabs(bounds->slope) + bounds->error;
}

// With ample room for the rounding of the few real operations that are done with it.
static double safe_error(const Enclosure *bounds) {
    return bounds->error + magnitude(bounds) * 0x1p-46;
}

static WideSum wide_min(WideSum a, WideSum b) {
    return a < b ? a : b;
}

static WideSum wide_max(WideSum a, WideSum b) {
    return a > b ? a : b;
}

static Enclosure between(WideSum min, WideSum max) {
    return (Enclosure){min, max, (double)(min + max) / 2, 0, (double)(max - min) / 2};
}

static double reach_of(Quantity a) {
    return (double)wide_max(wide_max(-a->bounds.min, a->bounds.max), 1);
}

// The greatest of all its numbers.
static double size_of(Quantity a) {
    double size = fmax(reach_of(a), fabs((double)a->constant));
    for (int i = 0; i < a->count; i++)
        size = fmax(size, fabs((double)a->monomials[i].factor));
    return size;
}

static bool is_too_large(double size) {
    return size > (double)((WideSum)1 << MOST_BITS);
}

static struct Polynomial *new_polynomial(Algebra *algebra, int room) {
    return arena_alloc(algebra->arena, sizeof(struct Polynomial) + (size_t)room * sizeof(Monomial));
}

Quantity quantity_constant(Algebra *algebra, WideSum value) {
    struct Polynomial *constant = new_polynomial(algebra, 0);
    constant->bounds = between(value, value);
    constant->constant = value;
    return constant;
}

Quantity quantity_undecided(Algebra *algebra) {
    algebra->is_undecided = true;
    return quantity_constant(algebra, 0);
}

bool quantity_is_constant(Quantity a) {
    return a->count == 0;
}

static int64_t rank_of(const Monomial *monomial) {
    return (int64_t)monomial->atoms[0] * (INT64_C(1) << 32) + monomial->atoms[1];
}

static void add_monomial(struct Polynomial *sum, Monomial monomial) {
    int at = sum->count;
    while (at && rank_of(&sum->monomials[at - 1]) >= rank_of(&monomial))
        at--;
    Monomial *place = &sum->monomials[at];
    if (at == sum->count || rank_of(place) != rank_of(&monomial)) {
        memmove(place + 1, place, (size_t)(sum->count++ - at) * sizeof *place);
        *place = (Monomial){{monomial.atoms[0], monomial.atoms[1]}, 0};
    }
    if (!(place->factor += monomial.factor))
        memmove(place, place + 1, (size_t)(--sum->count - at) * sizeof *place);
}

static void add_multiple(struct Polynomial *sum, Quantity a, WideSum weight) {
    for (const Monomial *monomial = a->monomials; monomial < a->monomials + a->count; monomial++)
        add_monomial(sum, (Monomial){{monomial->atoms[0], monomial->atoms[1]}, monomial->factor * weight});
}

static void tighten(Enclosure *bounds) {
    double spread = fabs(bounds->slope) + safe_error(bounds);
    if (is_too_large(magnitude(bounds)))
        return (void)(*bounds = between(bounds->min, bounds->max));
    bounds->min = wide_max(bounds->min, (WideSum)ceil(bounds->centre - spread));
    bounds->max = wide_min(bounds->max, (WideSum)floor(bounds->centre + spread));
}

static Quantity finished(Algebra *algebra, struct Polynomial *polynomial) {
    if (polynomial->count > MOST_MONOMIALS)
        return quantity_undecided(algebra);
    if (!polynomial->count)
        return quantity_constant(algebra, polynomial->constant);
    tighten(&polynomial->bounds);
    return polynomial;
}

static Quantity combination(Algebra *algebra, Quantity a, Quantity b, WideSum weight) {
    double real = (double)weight;
    if (is_too_large(size_of(a) + fabs(real) * size_of(b)))
        return quantity_undecided(algebra);
    struct Polynomial *sum = new_polynomial(algebra, a->count + b->count);
    add_multiple(sum, a, 1);
    add_multiple(sum, b, weight);
    sum->constant = a->constant + weight * b->constant;
    const Enclosure *x = &a->bounds, *y = &b->bounds;
    sum->bounds = (Enclosure){x->min + weight * (weight > 0 ? y->min : y->max),
                              x->max + weight * (weight > 0 ? y->max : y->min), x->centre + real * y->centre,
                              x->slope + real * y->slope, safe_error(x) + fabs(real) * safe_error(y)};
    return finished(algebra, sum);
}

Quantity quantity_sum(Algebra *algebra, Quantity a, Quantity b, int64_t b_weight) {
    return combination(algebra, a, b, b_weight);
}

Quantity quantity_line(Algebra *algebra, Quantity a, int64_t slope, WideSum offset) {
    return slope == 1 && !offset ? a : combination(algebra, quantity_constant(algebra, offset), a, slope);
}

static Enclosure product_bounds(const Enclosure *x, const Enclosure *y) {
    const WideSum corners[] = {x->min * y->min, x->min * y->max, x->max * y->min, x->max * y->max};
    return (Enclosure){wide_min(wide_min(corners[0], corners[1]), wide_min(corners[2], corners[3])),
                       wide_max(wide_max(corners[0], corners[1]), wide_max(corners[2], corners[3])),
                       x->centre * y->centre, x->centre * y->slope + x->slope * y->centre,
                       fabs(x->slope * y->slope) + safe_error(x) * magnitude(y) + safe_error(y) * magnitude(x)};
}

Quantity quantity_product(Algebra *algebra, Quantity a, Quantity b) {
    if (quantity_is_constant(a) || quantity_is_constant(b))
        return combination(algebra, quantity_constant(algebra, 0), a->count ? a : b, (a->count ? b : a)->constant);
    if (is_too_large(size_of(a) * size_of(b)))
        return quantity_undecided(algebra);
    struct Polynomial *product = new_polynomial(algebra, (a->count + 1) * (b->count + 1));
    add_multiple(product, a, b->constant);
    add_multiple(product, b, a->constant);
    for (const Monomial *x = a->monomials; x < a->monomials + a->count; x++)
        for (const Monomial *y = b->monomials; y < b->monomials + b->count; y++) {
            if (x->atoms[1] != NO_ATOM || y->atoms[1] != NO_ATOM)
                return quantity_undecided(algebra);
            int32_t greater = x->atoms[0] > y->atoms[0] ? x->atoms[0] : y->atoms[0];
            add_monomial(product, (Monomial){{greater, x->atoms[0] + y->atoms[0] - greater}, x->factor * y->factor});
        }
    product->constant = a->constant * b->constant;
    product->bounds = product_bounds(&a->bounds, &b->bounds);
    return finished(algebra, product);
}

// Its value where each variable has its sample. Partial sums may wrap.
static WideSum sample_of(const Algebra *algebra, Quantity a) {
    __extension__ unsigned __int128 sum = a->constant, product;
    for (const Monomial *monomial = a->monomials; monomial < a->monomials + a->count; monomial++) {
        product = monomial->factor;
        for (int i = 0; i < 2 && monomial->atoms[i] != NO_ATOM; i++)
            product *= algebra->atoms.items[monomial->atoms[i]]->sample;
        sum += product;
    }
    return (WideSum)sum;
}

static bool are_equal(Quantity a, Quantity b) {
    bool equal = a->count == b->count && a->constant == b->constant;
    for (int i = 0; equal && i < a->count; i++)
        equal =
            rank_of(&a->monomials[i]) == rank_of(&b->monomials[i]) && a->monomials[i].factor == b->monomials[i].factor;
    return equal;
}

// An atom keeps the bounds that it was first given, so that all who meet it draw the same conclusions.
static Quantity atom_for(Algebra *algebra, Atom wanted, Enclosure bounds) {
    FOR_EACH (known, &algebra->atoms)
        if (wanted.argument && (*known)->kind == wanted.kind && (*known)->parameter == wanted.parameter &&
            are_equal((*known)->argument, wanted.argument))
            return (*known)->itself;
    struct Polynomial *itself = new_polynomial(algebra, 1);
    add_monomial(itself, (Monomial){{algebra->atoms.count, NO_ATOM}, 1});
    tighten(&bounds);
    itself->bounds = bounds;
    wanted.itself = bounds.min == bounds.max ? quantity_constant(algebra, bounds.min) : itself;
    PUSH(algebra->arena, &algebra->atoms, arena_copy(algebra->arena, &wanted, sizeof wanted));
    return wanted.itself;
}

Quantity quantity_variable(Algebra *algebra, ValueRange range, int64_t sample, bool is_leading) {
    Enclosure bounds = between(range.min, range.max);
    if (is_leading)
        bounds.slope = bounds.error, bounds.error = 0;
    return atom_for(algebra, (Atom){ATOM_VARIABLE, .sample = sample}, bounds);
}

// floor(a / 2^bits), where every factor is a multiple of that.
static Quantity divided(Algebra *algebra, Quantity a, int bits) {
    struct Polynomial *quotient = new_polynomial(algebra, a->count);
    for (const Monomial *monomial = a->monomials; monomial < a->monomials + a->count; monomial++)
        add_monomial(quotient, (Monomial){{monomial->atoms[0], monomial->atoms[1]}, monomial->factor >> bits});
    quotient->constant = a->constant >> bits;
    const Enclosure *x = &a->bounds;
    quotient->bounds = (Enclosure){x->min >> bits, x->max >> bits, ldexp(x->centre, -bits) - 0.5,
                                   ldexp(x->slope, -bits), ldexp(safe_error(x), -bits) + 0.5};
    return finished(algebra, quotient);
}

static int common_twos(Quantity a, int most) {
    WideSum all = (WideSum)1 << most;
    for (int i = 0; i < a->count; i++)
        all |= a->monomials[i].factor;
    return (uint64_t)all ? __builtin_ctzll((uint64_t)all) : 64 + __builtin_ctzll((uint64_t)(all >> 64));
}

// In the normal form, the shifted polynomial has an odd factor, a constant below 2^bits, and is no shift itself.
Quantity quantity_floor_shift(Algebra *algebra, Quantity a, int bits) {
    if (bits > MOST_BITS)
        return quantity_undecided(algebra);
    int twos = common_twos(a, bits);
    a = twos ? divided(algebra, a, twos) : a;
    if (!(bits -= twos))
        return a;
    const Monomial *first = a->monomials;
    const Atom *lone = a->count == 1 && first->factor == 1 && first->atoms[1] == NO_ATOM
                           ? algebra->atoms.items[first->atoms[0]]
                           : NULL;
    if (lone && lone->kind == ATOM_SHIFTED) {
        Quantity unit = quantity_constant(algebra, (WideSum)1 << lone->parameter);
        return quantity_floor_shift(algebra, combination(algebra, lone->argument, unit, a->constant),
                                    bits + (int)lone->parameter);
    }
    WideSum whole = a->constant >> bits;
    a = quantity_line(algebra, a, 1, -whole * ((WideSum)1 << bits));
    const Enclosure *x = &a->bounds;
    Enclosure bounds = {x->min >> bits, x->max >> bits, ldexp(x->centre, -bits) - 0.5, ldexp(x->slope, -bits),
                        ldexp(safe_error(x), -bits) + 0.5};
    Atom atom = {ATOM_SHIFTED, (uint64_t)bits, a, .sample = sample_of(algebra, a) >> bits};
    return quantity_line(algebra, atom_for(algebra, atom, bounds), 1, whole);
}

Quantity quantity_rounding_shift(Algebra *algebra, Quantity a, int bits) {
    return quantity_floor_shift(algebra, quantity_line(algebra, a, 1, (WideSum)1 << bits >> 1), bits);
}

static Quantity positive_part(Algebra *algebra, Quantity a) {
    if (a->bounds.min >= 0 || a->bounds.max <= 0)
        return a->bounds.min >= 0 ? a : quantity_constant(algebra, 0);
    return atom_for(algebra, (Atom){ATOM_POSITIVE_PART, 0, a, .sample = wide_max(sample_of(algebra, a), 0)},
                    between(0, a->bounds.max));
}

// A clamp is the part above its lower end, less the part above its upper one. So a clamp of a clamp has no form of its
// own, and should be given as one.
Quantity quantity_clamp(Algebra *algebra, Quantity a, ValueRange range) {
    if (range.min > range.max)
        return quantity_undecided(algebra);
    if (a->bounds.min >= range.min && a->bounds.max <= range.max)
        return a;
    Quantity above_min = positive_part(algebra, quantity_line(algebra, a, 1, -(WideSum)range.min));
    Quantity above_max = positive_part(algebra, quantity_line(algebra, a, 1, -(WideSum)range.max));
    Quantity clamped = quantity_line(algebra, quantity_sum(algebra, above_min, above_max, -1), 1, range.min);
    struct Polynomial *bounded =
        arena_copy(algebra->arena, clamped, sizeof *clamped + (size_t)clamped->count * sizeof(Monomial));
    bounded->bounds = between(wide_min(wide_max(a->bounds.min, range.min), range.max),
                              wide_max(wide_min(a->bounds.max, range.max), range.min));
    return finished(algebra, bounded);
}

static Quantity by_steps(Algebra *algebra, Mapping *mapping, Quantity a) {
    Outlines *store = algebra->outlines;
    ValueRange range = {(int64_t)a->bounds.min, (int64_t)a->bounds.max};
    OutlineId id =
        range.max - range.min < 1 << 16 ? outline_apply(store, mapping, outline_line(store, range, 1, 0)) : 0;
    const Outline *outline = id ? outline_at(store, id) : NULL;
    if (!outline || outline->kind != OUTLINE_STAIRS)
        return outline && outline->kind == OUTLINE_LINE ? quantity_line(algebra, a, outline->slope, outline->offset)
                                                        : quantity_undecided(algebra);
    const StepPrint *steps = outline->ends;
    Atom atom = {ATOM_MAPPED, steps->print, quantity_line(algebra, a, 1, -(WideSum)steps->origin),
                 .sample = mapping_at(mapping, (int64_t)sample_of(algebra, a), 0) - steps->offset};
    Enclosure bounds = between(outline->range.min - steps->offset, outline->range.max - steps->offset);
    return quantity_line(algebra, atom_for(algebra, atom, bounds), 1, steps->offset);
}

// A formula is a second statement of its mapping, so each use holds it against the first on the samples.
Quantity quantity_mapped(Algebra *algebra, Mapping *mapping, Quantity a, Quantity b) {
    if (!mapping->at)
        return a;
    a = quantity_within(algebra, a, (ValueRange){-(INT64_C(1) << 62), INT64_C(1) << 62});
    if (algebra->is_undecided)
        return a;
    int64_t expected = mapping_at(mapping, (int64_t)sample_of(algebra, a), b ? (int64_t)sample_of(algebra, b) : 0);
    if (quantity_is_constant(a) && (!b || quantity_is_constant(b)))
        return quantity_constant(algebra, expected);
    Quantity result = mapping->formula ? mapping->formula(algebra, mapping->parameters, a, b)
                      : b              ? quantity_undecided(algebra)
                                       : by_steps(algebra, mapping, a);
    bool agrees =
        sample_of(algebra, result) == expected && result->bounds.min <= expected && expected <= result->bounds.max;
    return agrees ? result : quantity_undecided(algebra);
}

Quantity quantity_within(Algebra *algebra, Quantity a, ValueRange range) {
    return a->bounds.min >= range.min && a->bounds.max <= range.max ? a : quantity_undecided(algebra);
}

bool quantity_is_negative(Algebra *algebra, Quantity a) {
    algebra->is_undecided |= a->bounds.min < 0 && a->bounds.max >= 0;
    return a->bounds.max < 0;
}

int quantity_leading_zeros(Algebra *algebra, Quantity a) {
    a = quantity_within(algebra, a, (ValueRange){1, INT32_MAX});
    int zeros = leading_zeros((int32_t)a->bounds.max);
    algebra->is_undecided |= zeros != leading_zeros((int32_t)a->bounds.min);
    return algebra->is_undecided ? 1 : zeros;
}

int64_t quantity_value(Algebra *algebra, Quantity a) {
    algebra->is_undecided |= !quantity_is_constant(a);
    return (int64_t)quantity_within(algebra, a, ALL_VALUES)->constant;
}
