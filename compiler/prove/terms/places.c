// The place of the first greatest of some terms. It depends only on how far each lies from the first, so those
// distances, in order, make its fingerprint.
#include "compiler/prove/terms/terms.h"

#include <stdlib.h>

static Residue chained(const Terms *terms, Residue chain, Residue print, Residue first) {
    return field_mix(chain ^ (terms->outlines.seed + 6), field_reduce((WideSum)print - first));
}

static OutlineId outline_of_places(Terms *terms, int count) {
    return outline_line(&terms->outlines, (ValueRange){0, count - 1}, 1, 0);
}

// Whether one operand is at least as far as another in every case. With `strictly`, further.
static bool always_leads(const Terms *terms, Term a, Term b, bool of_least, bool strictly) {
    ValueRange high = term_range(terms, of_least ? b : a), low = term_range(terms, of_least ? a : b);
    return high.min >= low.max + strictly || (!strictly && terms_are_equal(terms, a, b));
}

// The place, if it is the same in every case, as among constants. Otherwise -1.
static int certain_place(const Terms *terms, const Term *operands, int count, bool of_least) {
    int best = 0;
    for (int i = 1; i < count; i++)
        best = always_leads(terms, operands[i], operands[best], of_least, true) ? i : best;
    for (int i = 0; i < count; i++)
        if (!always_leads(terms, operands[best], operands[i], of_least, i < best))
            return -1;
    return best;
}

Term term_place(Terms *terms, const Term *operands, int count, bool of_least) {
    int certain = certain_place(terms, operands, count, of_least);
    if (certain >= 0)
        return term_constant(terms, certain);
    Residue base = 0, first = term_fingerprint(terms, operands[0]);
    terms->scratch.count = 0;
    for (int i = 0; i < count; i++) {
        Residue print = term_fingerprint(terms, operands[i]);
        base = chained(terms, base, of_least ? first : print, of_least ? print : first);
        PUSH(terms->arena, &terms->scratch, (Addend){operands[i], 1});
    }
    terms->patterns.has_places = true;
    return terms_add(terms, TERM_PLACE, terms_add_recipe(terms, NULL, of_least, terms->scratch.items, count), base,
                     outline_of_places(terms, count));
}

// Without such an operation, a compiler makes keys: a multiple of each value, plus a remainder that falls from one to
// the next. Any function of the greatest key's remainder is then a function of the place.

enum { MOST_KEYS = 256 };

typedef struct {
    int32_t count;
    int32_t values[MOST_KEYS];
} PlaceTable;

typedef struct {
    int32_t remainder;
    Term term;
} SearchKey;

static int32_t place_table_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    return ((const PlaceTable *)parameters)->values[a];
}

static int by_falling_remainder(const void *a, const void *b) {
    return ((const SearchKey *)b)->remainder - ((const SearchKey *)a)->remainder;
}

// The maximum that the term is a function of, or NO_TERM.
static Term maximum_behind(Terms *terms, Term term, TermRecipe *recipe) {
    Residue base = term_record(terms, term)->base;
    while (term && operand_count(terms, term) <= MOST_KEYS) {
        term_recipe(terms->arena, terms, term, recipe);
        terms->scratch = recipe->operands;
        if (recipe->kind == TERM_MAXIMUM)
            return recipe->constant ? NO_TERM : term;
        term = NO_TERM;
        FOR_EACH (operand, &recipe->operands)
            term = term_record(terms, operand->term)->base == base ? operand->term : term;
    }
    return NO_TERM;
}

// Returns what they are multiples of, or 0 if they are no keys.
static int64_t sort_keys(const Terms *terms, const AddendList *members, SearchKey *keys) {
    int64_t unit = 0;
    FOR_EACH (member, members)
        unit = greatest_common_divisor(unit, term_outline(terms, member->term)->stride);
    if (unit < members->count || unit > UINT16_MAX)
        return 0;
    for (int i = 0; i < members->count; i++) {
        Term term = members->items[i].term;
        keys[i] = (SearchKey){(int32_t)((term_range(terms, term).min % unit + unit) % unit), term};
    }
    qsort(keys, (size_t)members->count, sizeof *keys, by_falling_remainder);
    for (int i = 1; i < members->count; i++)
        if (keys[i].remainder == keys[i - 1].remainder)
            return 0;
    return unit;
}

// What a function of the maximum is for each key, or NO_OUTLINE if that depends on more than the remainder.
static OutlineId outline_by_place(Terms *terms, const Outline *function, const Outline *maximum, const SearchKey *keys,
                                  int count, int64_t unit) {
    PlaceTable table = {count, {0}};
    for (int i = 0; i < count; i++) {
        int64_t first = ((keys[i].remainder - maximum->offset) % unit + unit) % unit;
        for (int64_t base = first; base <= maximum->domain.max; base += unit) {
            int32_t value = function->stairs->values[staircase_step(function->stairs, base)];
            if (base != first && value != table.values[i])
                return NO_OUTLINE;
            table.values[i] = value;
        }
    }
    Mapping mapping = {place_table_at, &table, type_range(4, true), {0, count - 1}, .monotone = NO_VALUES};
    return outline_apply(&terms->outlines, mapping_of(&terms->outlines, mapping, sizeof table),
                         outline_of_places(terms, count));
}

static Term place_by_remainder(Terms *terms, Term term) {
    const Outline *function = term_outline(terms, term);
    if (function->kind != OUTLINE_STAIRS || function->pair || function->domain.min != 0 ||
        function->domain.max > UINT16_MAX)
        return term;
    TermRecipe recipe = {.operands = terms->scratch};
    Term maximum = maximum_behind(terms, term, &recipe);
    SearchKey keys[MOST_KEYS];
    int64_t unit = maximum ? sort_keys(terms, &recipe.operands, keys) : 0;
    if (!unit || function->domain.max != term_outline(terms, maximum)->domain.max)
        return term;
    if (unit != terms->patterns.key_unit)
        terms->patterns.key_unit = unit, terms->patterns.key_inverse = field_inverse((Residue)unit);
    int count = recipe.operands.count;
    uint32_t question[MOST_KEYS + 3] = {term_record(terms, term)->outline, term_record(terms, maximum)->outline,
                                        (uint32_t)unit};
    Residue base = 0, first = 0;
    for (int i = 0; i < count; i++) {
        Residue multiple = field_reduce((WideSum)term_fingerprint(terms, keys[i].term) - keys[i].remainder);
        Residue print = field_product(multiple, terms->patterns.key_inverse);
        base = chained(terms, base, print, first = i ? first : print);
        question[3 + i] = (uint32_t)keys[i].remainder;
    }
    int *outline = map_slot(terms->arena, &terms->patterns.place_outlines,
                            (Bytes){(const uint8_t *)question, (size_t)(3 + count) * sizeof *question});
    if (*outline < 0)
        *outline = (int)outline_by_place(terms, function, term_outline(terms, maximum), keys, count, unit);
    return *outline ? term_restated(terms, term, (TermForm){base, (OutlineId)*outline}) : term;
}

// Where value and place do not fit one key, the maximum is found first. Each key is then a function of one value and
// that maximum, and is high only where the two are equal.

typedef struct {
    int64_t if_equal; // its value then
    Term value;
} MatchKey;

static int by_falling_match(const void *a, const void *b) {
    int64_t first = ((const MatchKey *)a)->if_equal, second = ((const MatchKey *)b)->if_equal;
    return (first < second) - (first > second);
}

// The step that joins two terms, of which the key is a function.
static Term joining_step(const Terms *terms, Term key) {
    while (term_record(terms, key)->kind == TERM_APPLY &&
           term_record(terms, unweighted_operands(terms, key)[0])->base == term_record(terms, key)->base)
        key = unweighted_operands(terms, key)[0];
    return term_record(terms, key)->kind == TERM_BINARY && term_outline(terms, key)->pair ? key : NO_TERM;
}

// Whether a pair has one result where its operands are equal, and one other wherever the first is less.
static bool tells_equal(const Terms *terms, Term pair, const Mapping *mapping, int64_t results[2]) {
    const bool *is_signed = term_outline(terms, pair)->pair->is_signed;
    ValueRange type = type_range(1, is_signed[0]);
    results[0] = mapping_at(mapping, type.min, type.max), results[1] = mapping_at(mapping, type.max, type.max);
    bool tells = is_signed[0] == is_signed[1];
    for (int64_t b = type.min; tells && b <= type.max; b++)
        for (int64_t a = type.min; a <= b; a++)
            tells &= mapping_at(mapping, a, b) == results[a == b];
    return tells;
}

static int64_t value_for_pair(const Terms *terms, Term key, int64_t result) {
    const Staircase *stairs = term_outline(terms, key)->stairs;
    return stairs->values[staircase_step(stairs, result)];
}

// Returns the maximum that all the members compare a value with, or NO_TERM if they are no such keys.
static Term read_match_keys(Arena *arena, Terms *terms, const AddendList *members, MatchKey *keys) {
    TermRecipe step = {0};
    const Mapping *compare = NULL;
    Term maximum = NO_TERM;
    int64_t results[2] = {0}, highest_miss = INT64_MIN, lowest_match = INT64_MAX;
    for (int i = 0; i < members->count; i++) {
        Term key = members->items[i].term, pair = joining_step(terms, key);
        if (!pair || term_outline(terms, key)->pair != term_outline(terms, pair)->pair)
            return NO_TERM;
        term_recipe(arena, terms, pair, &step);
        Term other = step.operands.items[1].term;
        if (term_record(terms, step.operands.items[0].term)->base == term_record(terms, other)->base ||
            (maximum && !terms_are_equal(terms, maximum, other)) ||
            (step.mapping != compare && !tells_equal(terms, pair, step.mapping, results)))
            return NO_TERM;
        compare = step.mapping, maximum = other;
        keys[i] = (MatchKey){value_for_pair(terms, key, results[1]), step.operands.items[0].term};
        highest_miss = max64(highest_miss, value_for_pair(terms, key, results[0]));
        lowest_match = min64(lowest_match, keys[i].if_equal);
    }
    return highest_miss < lowest_match ? maximum : NO_TERM;
}

static Term place_by_match(Arena *arena, Terms *terms, Term greatest) {
    TermRecipe set = {0};
    term_recipe(arena, terms, greatest, &set);
    int count = set.operands.count;
    MatchKey *keys = NEW_ARRAY(arena, MatchKey, count);
    Term maximum = read_match_keys(arena, terms, &set.operands, keys);
    if (!maximum)
        return greatest;
    qsort(keys, (size_t)count, sizeof *keys, by_falling_match);
    Term *values = NEW_ARRAY(arena, Term, count), *results = NEW_ARRAY(arena, Term, count);
    for (int i = 0; i < count; i++)
        values[i] = keys[i].value, results[i] = term_constant(terms, keys[i].if_equal);
    if (!terms_are_equal(terms, maximum, term_maximum(terms, values, count)))
        return greatest;
    Term result = term_choice(terms, terms_add_options(terms, results, count), term_place(terms, values, count, false));
    return term_restated(terms, greatest, term_form(terms, result));
}

Term term_as_matched_place(Terms *terms, Term term) {
    if (!terms->patterns.has_places || term_record(terms, term)->kind != TERM_MAXIMUM ||
        term_outline(terms, term)->slope < 0)
        return term;
    Arena arena = {0};
    term = place_by_match(&arena, terms, term);
    arena_free(&arena);
    return term;
}

Term term_as_place(Terms *terms, Term term) {
    return terms->patterns.has_places ? place_by_remainder(terms, term) : term;
}
