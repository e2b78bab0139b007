// Four kinds of leaf are in doubt, and are computed instead of made up:
//
// - One that follows from other leaves, of which the pair reads some too. A side may have worked it out again from
//   those, in a form that has another fingerprint.
// - One that has the same base as another. Ranges, and so constants and dropped clamps, rest on that tie.
// - One that only one side reads. The other may know it to be constant, or equal to some other leaf.
// - One at a cut, if the compiled model's term for it has a narrower range. What follows may count on that.
#include "compiler/prove/independence.h"

enum { MOST_ROUNDS = 4, SOURCE_READS = 1, COMPILED_READS = 2, BOTH_READ = 3 };

// What decides a term: one of these, or a leaf that the pair reads, maybe with other leaves.
#define UNDECIDED UINT32_MAX
#define BY_UNREAD_LEAVES (UINT32_MAX - 1)

typedef LIST(Term) Operands;

typedef struct {
    Arena arena;
    const Sides *sides;
    Sampler *old, *next;
    int64_t *work_left;
    bool is_first; // later rounds doubt only leaves that are tied to others, or there would be no end to it
    NumberTable readers, deciders, in_doubt, placed; // all by terms
    Operands read;                                   // the leaves
    int depth;
} LeafReview;

// A call's results share their operands, so a walk visits only the first.
static Term visited_as(const LeafReview *review, Term term) {
    const TermRecord *record = term_record(review->old->terms, term);
    return record->kind == TERM_RESULT ? review->old->terms->calls.items[record->recipe].first : term;
}

// Those that vary. There are none once the work has run out.
static Operands operands_of(LeafReview *review, Arena *arena, Term term) {
    const Terms *terms = review->old->terms;
    const TermRecord *record = term_record(terms, term);
    Operands operands = {0};
    if (*review->work_left < 0 || review->depth >= MOST_SAMPLED_DEPTH)
        return operands;
    const TermCall *call = record->kind == TERM_RESULT ? &terms->calls.items[record->recipe] : NULL;
    TermRecipe recipe = {0};
    term_recipe(arena, terms, term, &recipe);
    int64_t count = !call ? recipe.operands.count : call->compute ? call->input_count : 0;
    for (int64_t i = 0; i < count; i++) {
        Term operand = call ? call->inputs[i] : recipe.operands.items[i].term;
        if (!term_is_constant(terms, operand))
            PUSH(arena, &operands, operand);
    }
    *review->work_left -= count + 8;
    return operands;
}

static void mark_read(LeafReview *review, Term term, uint32_t side) {
    if (term_is_constant(review->old->terms, term))
        return;
    Term leaf = sampler_leaf(review->old, term);
    // The marks of a call are kept apart from those of its first result, which may be a leaf.
    uint32_t *readers =
        number_slot(&review->arena, &review->readers, leaf ? leaf : ~(uint64_t)visited_as(review, term));
    if (*readers & side)
        return;
    if (leaf && !*readers)
        PUSH(&review->arena, &review->read, leaf);
    *readers |= side;
    if (leaf)
        return;
    Arena scratch = {0};
    Operands operands = operands_of(review, &scratch, term);
    review->depth++;
    FOR_EACH (operand, &operands)
        mark_read(review, *operand, side);
    review->depth--;
    arena_free(&scratch);
}

static Term read_leaf(const LeafReview *review, Term term) {
    Term leaf = sampler_leaf(review->old, term);
    return leaf && number_find(&review->readers, leaf) ? leaf : NO_TERM;
}

static bool is_read_leaf(uint32_t decider) {
    return decider < BY_UNREAD_LEAVES;
}

// What decides the term by way of its operands, whether or not it is a leaf itself.
static uint32_t decider_of(LeafReview *review, Term term) {
    uint32_t decider = number_find(&review->deciders, visited_as(review, term));
    if (decider)
        return decider;
    Arena scratch = {0};
    Operands operands = operands_of(review, &scratch, term);
    decider = operands.count ? BY_UNREAD_LEAVES : UNDECIDED;
    review->depth++;
    for (int i = 0; i < operands.count && decider != UNDECIDED; i++) {
        Term leaf = read_leaf(review, operands.items[i]);
        uint32_t own = leaf ? leaf : decider_of(review, operands.items[i]);
        if (own == UNDECIDED ? !sampler_has_leaf(review->old, operands.items[i]) : is_read_leaf(own))
            decider = own;
    }
    review->depth--;
    arena_free(&scratch);
    return *number_slot(&review->arena, &review->deciders, visited_as(review, term)) = decider;
}

static void doubt(LeafReview *review, Term leaf) {
    *number_slot(&review->arena, &review->in_doubt, leaf) = true;
}

static void doubt_leaves_of_one_base(LeafReview *review) {
    NumberTable by_base = {0};
    FOR_EACH (leaf, &review->read) {
        uint32_t *other = number_slot(&review->arena, &by_base, term_record(review->old->terms, *leaf)->base);
        if (*other)
            doubt(review, *other), doubt(review, *leaf);
        *other = *leaf;
    }
}

// Returns whether there are any.
static bool find_leaves_in_doubt(LeafReview *review) {
    FOR_EACH (leaf, &review->read) {
        uint32_t decider = decider_of(review, *leaf);
        bool follows = is_read_leaf(decider) && decider != *leaf; // a copy follows from itself
        if (follows || (review->is_first && number_find(&review->readers, *leaf) != BOTH_READ))
            doubt(review, *leaf);
    }
    doubt_leaves_of_one_base(review);
    FOR_EACH (pair, &review->sides->merged) {
        const Terms *terms = review->sides->terms;
        Term leaf = read_leaf(review, pair->source);
        if (leaf && review->is_first && !range_within(term_range(terms, leaf), term_range(terms, pair->compiled)))
            doubt(review, leaf);
    }
    *review->work_left -= review->sides->merged.count;
    return review->in_doubt.count;
}

// Gives the new sampler the leaves that the term needs. A function of a base is as much in doubt as the base is.
static void place_leaves(LeafReview *review, Term term, bool has_doubted_base) {
    const Terms *terms = review->old->terms;
    Term leaf = read_leaf(review, term);
    if (leaf && !number_find(&review->in_doubt, leaf)) {
        sampler_add_leaf(review->next, leaf, sample_term(review->old, leaf));
        return;
    }
    if (number_find(&review->placed, visited_as(review, term)))
        return;
    Arena scratch = {0};
    Operands operands = {0};
    if (leaf || has_doubted_base || is_read_leaf(decider_of(review, term)))
        operands = operands_of(review, &scratch, term);
    if (operands.count)
        *number_slot(&review->arena, &review->placed, visited_as(review, term)) = true;
    else
        sampler_add_leaf(review->next, term, NULL);
    review->depth++;
    FOR_EACH (operand, &operands)
        place_leaves(review, *operand,
                     (leaf || has_doubted_base) &&
                         term_record(terms, *operand)->base == term_record(terms, term)->base);
    review->depth--;
    arena_free(&scratch);
}

// Returns whether any leaf was in doubt, and `next` has been given others.
static bool review_leaves(const Sides *sides, Sampler *old, TermPair pair, bool is_first, int64_t *work_left,
                          Sampler *next) {
    LeafReview review = {.sides = sides, .old = old, .next = next, .work_left = work_left, .is_first = is_first};
    mark_read(&review, pair.source, SOURCE_READS);
    mark_read(&review, pair.compiled, COMPILED_READS);
    bool any_in_doubt = find_leaves_in_doubt(&review);
    for (int i = 0; any_in_doubt && i < review.read.count; i++)
        place_leaves(&review, review.read.items[i], false);
    arena_free(&review.arena);
    return any_in_doubt;
}

// The new leaves may follow from each other in turn.
Sampler *sample_independently(const Sides *sides, Sampler *made_up, TermPair pair, int64_t *work_left) {
    Sampler *old = made_up;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        Sampler *next = NEW(old->arena, Sampler);
        *next = (Sampler){old->arena, old->terms, old->count, .seed = old->seed};
        if (!review_leaves(sides, old, pair, round == 0, work_left, next))
            return *work_left >= 0 ? old : NULL;
        next->work_left = *work_left;
        bool is_computed = sample_term(next, pair.source) && sample_term(next, pair.compiled);
        *work_left = next->work_left;
        if (!is_computed)
            return NULL;
        old = next;
    }
    return NULL;
}
