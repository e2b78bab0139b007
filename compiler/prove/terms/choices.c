// One of a list of terms, chosen by another: an element of a gather whose indices are computed.
#include "compiler/prove/terms/terms.h"

static int32_t listed_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    return ((const int32_t *)parameters)[a];
}

// A choice among constants is only a function of the index.
static Mapping *table_of(Terms *terms, const Term *options, int count, ValueRange range) {
    Arena arena = {0};
    int32_t *values = NEW_ARRAY(&arena, int32_t, count);
    for (int i = 0; i < count; i++)
        values[i] = (int32_t)term_range(terms, options[i]).min;
    Mapping table = {listed_at, values, range, {0, count - 1}, .monotone = NO_VALUES};
    Mapping *mapping = mapping_of(&terms->outlines, table, (size_t)count * sizeof *values);
    arena_free(&arena);
    return mapping;
}

int terms_add_options(Terms *terms, const Term *options, int count) {
    TermOptions list = {.count = count, .range = term_range(terms, options[0]), .print = terms->outlines.seed + 8};
    bool are_constants = true;
    for (int i = 0; i < count; i++) {
        ValueRange range = term_range(terms, options[i]);
        are_constants &= range.min == range.max;
        list.range = (ValueRange){min64(list.range.min, range.min), max64(list.range.max, range.max)};
        list.print = field_mix(list.print, term_fingerprint(terms, options[i]));
    }
    if (are_constants && range_within(list.range, type_range(4, true)))
        list.table = table_of(terms, options, count, list.range);
    else
        list.terms = arena_copy(terms->arena, options, (size_t)count * sizeof *options);
    PUSH(terms->arena, &terms->options, list);
    terms->bytes_left -= INT64_C(8) * count;
    return terms->options.count - 1;
}

Term term_choice(Terms *terms, int options, Term index) {
    const TermOptions *list = &terms->options.items[options];
    if (list->table)
        return term_apply(terms, list->table, index);
    if (term_is_constant(terms, index))
        return list->terms[term_range(terms, index).min];
    return terms_add(terms, TERM_CHOICE, terms_add_recipe(terms, NULL, options, &(Addend){index, 1}, 1),
                     field_mix(list->print, term_fingerprint(terms, index)),
                     outline_line(&terms->outlines, list->range, 1, 0));
}

// The reference refuses an index outside its bounds. So does a compiled model's CPU operator, which is no fault if its
// source has that very index and those bounds.
Term term_checked_index(Terms *terms, Term index, int64_t count) {
    const ValueRange bounds = {0, count - 1};
    if (range_within(term_range(terms, index), bounds))
        return index;
    uint64_t key = field_mix(term_fingerprint(terms, index), (uint64_t)count);
    if (!range_within(term_range(terms, index), type_range(4, true)) ||
        (terms->patterns.is_complete && !number_find(&terms->patterns.checked_indices, key)))
        return NO_TERM;
    *number_slot(terms->arena, &terms->patterns.checked_indices, key) = 1;
    Term clamped = term_apply(terms, mapping_clamp(&terms->outlines, bounds), index);
    return range_within(term_range(terms, clamped), bounds) ? clamped : NO_TERM;
}
