// Most results of a compiled model equal a run of one of the source's tensors. They are replaced by the source's own
// terms, their twins, so that a proof holds each layer once and not twice.
#include "compiler/prove/sides.h"

// Of the elements that are indexed, from which the others are found. It is a prime, so that they fall on all channels.
enum { SPACING = 61 };

typedef struct {
    const Term *terms;
    int64_t count;
    uint32_t first_mark; // those of all tensors are numbered in a row, from 1
} MarkedTensor;

struct TwinSearch {
    Sides *sides;
    LIST(MarkedTensor) tensors;
    NumberTable marks; // by their fingerprints
};

TwinSearch *twins_create(Sides *sides) {
    const SymbolicNetwork *source = sides->request->source;
    TwinSearch *search = NEW(sides->arena, TwinSearch);
    search->sides = sides;
    sides->is_twin = NEW_ARRAY(sides->arena, bool, sides->compiled_start);
    sides->terms->patterns.is_twin = sides->is_twin;
    uint32_t marks = 1;
    for (int index = 0; index < source->operators.count; index++)
        FOR_EACH (output, &source->operators.items[index].outputs) {
            int64_t count = element_total(&source->tensors.items[*output]);
            if (sides->lifted[index] != LIFTED_EXACT || !count)
                continue;
            PUSH(sides->arena, &search->tensors, (MarkedTensor){sides->source.tensors[*output], count, marks});
            marks += (uint32_t)divide_up(count, SPACING);
        }
    number_reserve(sides->arena, &search->marks, marks);
    FOR_EACH (tensor, &search->tensors)
        for (int64_t i = 0; i < tensor->count; i += SPACING)
            *number_slot(sides->arena, &search->marks, term_fingerprint(sides->terms, tensor->terms[i])) =
                tensor->first_mark + (uint32_t)(i / SPACING);
    return search;
}

// The tensor that some early result is a marked element of, or NULL. `*at` is then where the first is likely to be.
static const MarkedTensor *find_mark(const TwinSearch *search, const Term *results, int64_t count, int64_t *at) {
    const Terms *terms = search->sides->terms;
    for (int64_t i = 0; i < min64(count, INT64_C(8) * SPACING); i++) {
        uint32_t mark =
            term_is_constant(terms, results[i]) ? 0 : number_find(&search->marks, term_fingerprint(terms, results[i]));
        if (!mark)
            continue;
        int low = 0, high = search->tensors.count;
        while (high - low > 1) {
            int middle = (low + high) / 2;
            *(search->tensors.items[middle].first_mark <= mark ? &low : &high) = middle;
        }
        *at = (int64_t)(mark - search->tensors.items[low].first_mark) * SPACING - i;
        return &search->tensors.items[low];
    }
    return NULL;
}

static inline bool is_twin_at(const Terms *terms, const MarkedTensor *tensor, int64_t at, Term result) {
    if (at < 0 || at >= tensor->count)
        return false;
    const TermRecord *own = term_record(terms, result), *other = term_record(terms, tensor->terms[at]);
    return own->base == other->base &&
           (own->outline == other->outline || terms_are_equal(terms, tensor->terms[at], result));
}

// Looks ever further from `*at`, for as long as there are tries left.
static bool look_around(const Terms *terms, const MarkedTensor *tensor, int64_t *at, Term result, int64_t *tries) {
    for (int64_t step = 0; --*tries >= 0; step = step > 0 ? -step : 1 - step)
        if (is_twin_at(terms, tensor, *at + step, result))
            return *at += step, true;
    return false;
}

// Channels may have been dropped or put in another order, but that is the same in each pixel.
bool twins_find(void *context, const Term *results, Term *twins, int64_t count, int32_t depth) {
    TwinSearch *search = context;
    Terms *terms = search->sides->terms;
    int64_t at = 0, pitch = depth, tries = 2 * count + INT64_C(8) * SPACING;
    const MarkedTensor *tensor = find_mark(search, results, count, &at);
    Arena arena = {0};
    int64_t *places = NEW_ARRAY(&arena, int64_t, depth); // in the pixel before
    bool found = tensor;
    for (int64_t i = 0, c = 0; found && i < count; i++, places[c] = at++, c = c + 1 < depth ? c + 1 : 0) {
        at = i < depth ? at : places[c] + pitch;
        if (term_is_constant(terms, results[i])) {
            twins[i] = term_constant(terms, term_range(terms, results[i]).min);
            continue;
        }
        if (!is_twin_at(terms, tensor, at, results[i])) {
            int64_t marked = at;
            at = i >= depth && find_mark(search, results + i, count - i, &marked) == tensor ? marked : at;
            found = (tries -= SPACING) > 0 && look_around(terms, tensor, &at, results[i], &tries);
            pitch = i < depth ? pitch : at - places[c];
        }
        twins[i] = found ? tensor->terms[at] : NO_TERM;
    }
    arena_free(&arena);
    for (int64_t i = 0; found && i < count; i++)
        if (twins[i] < search->sides->compiled_start)
            search->sides->is_twin[twins[i]] = true;
    return found;
}
