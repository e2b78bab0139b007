#include "compiler/prove/terms/terms.h"

// Limits on the memory of one proof: about 3 GB of terms, and 0.75 GB of steps for each side.
static const int64_t most_bytes = INT64_C(3) << 30, most_steps = INT64_C(64) << 20;

enum { HURRY = 128 };

Terms *terms_create(Arena *arena, uint64_t seed, bool is_hurried) {
    int share = is_hurried ? HURRY : 1;
    Terms *terms = NEW(arena, Terms);
    *terms = (Terms){arena,
                     {arena, field_mix(seed, 0), .steps_left = most_steps / share},
                     .bytes_left = most_bytes / share,
                     .is_hurried = is_hurried};
    term_unknown(terms, type_range(1, true)); // takes the number of NO_TERM
    return terms;
}

void terms_start_side(Terms *terms) {
    terms->outlines.steps_left = 0;
    terms->steps_in_reserve = most_steps / (terms->is_hurried ? HURRY : 1);
}

void terms_start_operator(Terms *terms) {
    if (terms->is_hurried && terms->outlines.steps_left < 0)
        return;
    int64_t left = terms->steps_in_reserve + max64(terms->outlines.steps_left, 0);
    terms->steps_in_reserve = terms->is_hurried ? 0 : left / 2;
    terms->outlines.steps_left = left - terms->steps_in_reserve;
}

bool terms_have_room(const Terms *terms, int64_t count, int64_t operands) {
    return (terms->outlines.steps_left >= 0 || !terms->is_hurried) &&
           (double)count * (double)(sizeof(TermRecord) + 16 * operands) < (double)terms->bytes_left;
}

TermsMark terms_mark(const Terms *terms) {
    return (TermsMark){terms->count, terms->recipe_words, terms->layers.count, terms->constants.count,
                       terms->bytes_left};
}

bool terms_roll_back(Terms *terms, TermsMark mark) {
    if (terms->constants.count != mark.constants)
        return false;
    terms->count = mark.count;
    terms->recipe_words = mark.recipe_words;
    terms->layers.count = mark.layers;
    terms->bytes_left = mark.bytes_left;
    return true;
}

TermForm form_unknown(Terms *terms, ValueRange range) {
    return (TermForm){field_mix(terms->outlines.seed + 2, terms->unknowns++),
                      outline_line(&terms->outlines, range, 1, 0)};
}

Term term_unknown(Terms *terms, ValueRange range) {
    TermForm form = form_unknown(terms, range);
    return terms_add(terms, TERM_FREE, 0, form.base, form.outline);
}

Term term_constant(Terms *terms, int64_t value) {
    if (value > LARGEST_VALUE || value < -LARGEST_VALUE)
        return terms_add(terms, TERM_FREE, 0, field_mix(terms->outlines.seed + 3, (uint64_t)value),
                         outline_line(&terms->outlines, ALL_VALUES, 1, 0));
    uint32_t *slot = number_slot(terms->arena, &terms->constants, (uint64_t)value);
    if (!*slot)
        *slot = terms_add(terms, TERM_FREE, 0, 0, outline_constant(&terms->outlines, value));
    return *slot;
}

TermForm form_unlisted(Terms *terms, const Mapping *mapping, ValueRange range, Residue operand) {
    TermForm form = form_unknown(terms, mapping->results);
    if (range_within(range, mapping->defined))
        form.base = field_mix(field_mix(terms->outlines.seed + 5, mapping->number), operand);
    return form;
}

TermForm form_apply(Terms *terms, Mapping *mapping, TermForm form) {
    const Outline *inner = outline_at(&terms->outlines, form.outline);
    RampPlan ramp = inner->kind == OUTLINE_LINE && may_be_ramp(mapping) ? ramp_for_line(terms, mapping, form.outline)
                                                                        : (RampPlan){0};
    if (ramp.outline)
        return form_of_ramp(&ramp, mapping, outline_fingerprint(inner, form.base));
    OutlineId outline = outline_apply(&terms->outlines, mapping, form.outline);
    return outline ? (TermForm){form.base, outline}
                   : form_unlisted(terms, mapping, inner->range, outline_fingerprint(inner, form.base));
}

static Term add_made(Terms *terms, TermKind kind, const Mapping *mapping, Term a, Term b, TermForm form) {
    ValueRange range = outline_at(&terms->outlines, form.outline)->range;
    if (range.min == range.max)
        return term_constant(terms, range.min);
    uint32_t recipe = terms_add_recipe(terms, mapping, 0, (Addend[]){{a, 1}, {b, 1}}, kind == TERM_APPLY ? 1 : 2);
    return terms_add(terms, kind, recipe, form.base, form.outline);
}

Term term_apply(Terms *terms, Mapping *mapping, Term a) {
    TermForm form = form_apply(terms, mapping, term_form(terms, a));
    if (outline_fingerprint(outline_at(&terms->outlines, form.outline), form.base) == term_fingerprint(terms, a))
        return a;
    return add_made(terms, TERM_APPLY, mapping, a, NO_TERM, form);
}

Term term_combine(Terms *terms, const Mapping *mapping, Term a, Term b) {
    TermForm first = term_form(terms, a), second = term_form(terms, b);
    if (first.base != second.base || term_is_constant(terms, a) || term_is_constant(terms, b))
        return NO_TERM;
    OutlineId outline = outline_combine(&terms->outlines, mapping, first.outline, second.outline);
    return outline ? add_made(terms, TERM_BINARY, mapping, a, b, (TermForm){first.base, outline}) : NO_TERM;
}

Term term_binary(Terms *terms, const Mapping *mapping, Term a, Term b) {
    return add_made(terms, TERM_BINARY, mapping, a, b, form_unknown(terms, mapping->results));
}

typedef struct {
    const Mapping *mapping;
    int64_t constant, is_first;
} BoundOperand;

static int32_t bound_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const BoundOperand *bound = parameters;
    return (int32_t)mapping_at(bound->mapping, bound->is_first ? bound->constant : a,
                               bound->is_first ? a : bound->constant);
}

Term term_function(Terms *terms, const Mapping *mapping, Term a, Term b) {
    bool is_first = term_is_constant(terms, a);
    if (is_first || term_is_constant(terms, b)) {
        BoundOperand bound = {mapping, term_range(terms, is_first ? a : b).min, is_first};
        Mapping of_one = {bound_at, &bound, mapping->results, ALL_VALUES, .monotone = NO_VALUES};
        return term_apply(terms, mapping_of(&terms->outlines, of_one, sizeof bound), is_first ? b : a);
    }
    Term combined = term_combine(terms, mapping, a, b);
    if (combined)
        return combined;
    Residue operands = field_mix(term_fingerprint(terms, a), term_fingerprint(terms, b));
    return add_made(terms, TERM_BINARY, mapping, a, b, form_unlisted(terms, mapping, mapping->defined, operands));
}

Term term_restated(Terms *terms, Term term, TermForm form) {
    return add_made(terms, TERM_APPLY, mapping_identity(&terms->outlines, ALL_VALUES), term, NO_TERM, form);
}

void terms_doubt(Terms *terms, TermsMark mark) {
    for (Term term = mark.count; term < terms->count; term++)
        if (!term_is_constant(terms, term))
            term_record(terms, term)->base = form_unknown(terms, term_range(terms, term)).base;
}

Term term_doubted(Terms *terms, Term a, ValueRange range) {
    return term_restated(terms, a, form_unknown(terms, range));
}

// The operand with the lower fingerprint counts as the first, so that their order makes no difference.
Term term_pair(Terms *terms, const Mapping *mapping, Term a, ValueRange a_type, Term b, ValueRange b_type) {
    Residue first = term_fingerprint(terms, a), second = term_fingerprint(terms, b);
    bool swapped = first > second;
    OutlineId outline = NO_OUTLINE;
    if (range_within(term_range(terms, a), a_type) && range_within(term_range(terms, b), b_type))
        outline = outline_pair(&terms->outlines, mapping, a_type, b_type, swapped);
    if (!outline)
        return term_binary(terms, mapping, a, b);
    Residue base = swapped ? field_mix(second, first) : field_mix(first, second);
    Term pair = add_made(terms, TERM_BINARY, mapping, a, b, (TermForm){base, outline});
    if (!terms->patterns.is_complete && !term_is_constant(terms, pair))
        PUSH(terms->arena, &terms->patterns.pairs, pair);
    return pair;
}

Term terms_of_call(Terms *terms, TermCall call, uint64_t identity, const ValueRange *ranges, const int64_t *sizes,
                   int pieces) {
    for (int64_t i = 0; i < call.input_count; i++)
        identity = field_mix(identity, term_fingerprint(terms, call.inputs[i]));
    identity = field_mix(identity, terms->outlines.seed);
    call.first = terms->count;
    for (int piece = 0; piece < pieces; piece++) {
        OutlineId outline = outline_line(&terms->outlines, ranges[piece], 1, 0);
        for (int64_t i = 0; i < sizes[piece]; i++)
            terms_add(terms, TERM_RESULT, (uint32_t)terms->calls.count, field_mix(identity, terms->count - call.first),
                      outline);
    }
    call.result_count = terms->count - call.first;
    PUSH(terms->arena, &terms->calls, call);
    return call.first;
}
