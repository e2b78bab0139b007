// Maxima, which are sets: their order, their grouping and repeats make no difference. A minimum is the negated maximum
// of the negated operands.
#include "compiler/prove/terms/terms.h"

#include <stdlib.h>

enum { MOST_FLATTENED = 4096 }; // members; a larger set stays one member of the sets that take it in

typedef struct SetMember {
    Residue print; // with the sign
    Term term;
} SetMember;

typedef struct {
    Terms *terms;
    int sign;
    int64_t floor; // the greatest constant
} MemberSet;

static bool is_set_of_sign(const Terms *terms, Term term, int sign, Arena *arena, TermRecipe *recipe) {
    if (term_record(terms, term)->kind != TERM_MAXIMUM)
        return false;
    term_recipe(arena, terms, term, recipe);
    return (recipe->constant ? -1 : 1) == sign && recipe->operands.count <= MOST_FLATTENED;
}

static void add_member(MemberSet *set, Term term) {
    if (term_is_constant(set->terms, term))
        set->floor = max64(set->floor, set->sign * term_range(set->terms, term).min);
    else
        PUSH(set->terms->arena, &set->terms->members,
             (SetMember){field_reduce((WideSum)set->sign * term_fingerprint(set->terms, term)), term});
}

static int by_print(const void *a, const void *b) {
    Residue first = ((const SetMember *)a)->print, second = ((const SetMember *)b)->print;
    return (first > second) - (first < second);
}

// The base is taken from the least value that the maximum can have, so adding a number to all members changes only
// the outline.
static Term term_of_members(MemberSet *set) {
    Terms *terms = set->terms;
    qsort(terms->members.items, (size_t)terms->members.count, sizeof(SetMember), by_print);
    ValueRange reach = {INT64_MIN, INT64_MIN};
    AddendList *kept = &terms->scratch;
    kept->count = 0;
    FOR_EACH (member, &terms->members) {
        if (kept->count && member->print == terms->members.items[kept->count - 1].print)
            continue;
        ValueRange range = term_range(terms, member->term);
        reach.min = max64(reach.min, set->sign > 0 ? range.min : -range.max);
        reach.max = max64(reach.max, set->sign > 0 ? range.max : -range.min);
        terms->members.items[kept->count].print = member->print;
        PUSH(terms->arena, kept, (Addend){member->term, 1});
    }
    if (kept->count == 1)
        return kept->items[0].term;
    WideSum base = 0;
    for (int i = 0; i < kept->count; i++)
        base += field_mix(terms->outlines.seed + 4, field_reduce((WideSum)terms->members.items[i].print - reach.min));
    OutlineId outline =
        outline_line(&terms->outlines, (ValueRange){0, reach.max - reach.min}, set->sign, set->sign * reach.min);
    return terms_add(terms, TERM_MAXIMUM, terms_add_recipe(terms, NULL, set->sign < 0, kept->items, kept->count),
                     field_mix(field_reduce(base), 0), outline);
}

static int32_t extreme_at(const void *parameters, int64_t a, int64_t b) {
    return (int32_t)(*(const int *)parameters > 0 ? max64(a, b) : min64(a, b));
}

static Term extreme_of_one_base(Terms *terms, int sign, Term a, Term b) {
    if (term_record(terms, a)->base != term_record(terms, b)->base)
        return NO_TERM;
    Mapping extreme = {extreme_at, &sign, type_range(4, true), ALL_VALUES, .monotone = NO_VALUES};
    return term_combine(terms, mapping_of(&terms->outlines, extreme, sizeof sign), a, b);
}

// The operands fit an int32.
static Term term_extreme(Terms *terms, int sign, const Term *operands, int count) {
    Term result = count == 1   ? operands[0]
                  : count == 2 ? extreme_of_one_base(terms, sign, operands[0], operands[1])
                               : 0;
    if (result)
        return result;
    MemberSet set = {terms, sign, .floor = INT64_MIN};
    terms->members.count = 0;
    for (int i = 0; i < count; i++) {
        TermRecipe recipe = {.operands = terms->scratch};
        if (!is_set_of_sign(terms, operands[i], sign, terms->arena, &recipe))
            add_member(&set, operands[i]);
        else
            FOR_EACH (operand, &recipe.operands)
                add_member(&set, operand->term);
        terms->scratch = recipe.operands;
    }
    if (!terms->members.count)
        return term_constant(terms, sign * set.floor);
    result = term_of_members(&set);
    if (set.floor == INT64_MIN)
        return result;
    ValueRange limit = sign > 0 ? (ValueRange){set.floor, INT32_MAX} : (ValueRange){INT32_MIN, -set.floor};
    return term_apply(terms, mapping_clamp(&terms->outlines, limit), result);
}

Term term_maximum(Terms *terms, const Term *operands, int count) {
    return term_extreme(terms, 1, operands, count);
}

Term term_minimum(Terms *terms, const Term *operands, int count) {
    return term_extreme(terms, -1, operands, count);
}
