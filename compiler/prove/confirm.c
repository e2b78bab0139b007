// A claim about an output, on values of the network's inputs, is settled by running both sides. Any other stands only
// if it has a form in which neither side can have used what it knows about earlier operators:
//
// - The leaves are elements of one operator's inputs, and both sides read the same ones. So neither has put a constant
//   or another element in a leaf's place.
// - Each value lies in every range that either side knows for it.
// - No leaf is a function of another, or of the same base, unless both sides only put them into one long sum.
// - Nothing rests on a cut. A cut takes terms to be equal that may only look alike, and what follows is simplified on
//   that belief. Only a single step from the leaves is safe from it, and only if its results' steps have moved.
#include "compiler/prove/confirm.h"

#include "compiler/prove/witness.h"

// For the claims that fail.
enum { MOST_RUNS = 8, MOST_WORK = 64 << 20, HURRY = 64 };

typedef LIST(Term) TermStack;

// All that a term is computed from, back to the leaves.
typedef struct {
    NumberTable leaves;
    TermStack stand_ins; // the terms that were taken for those
    Term first;          // the earliest of the others, or the term itself
    int joins;           // steps that are no function of one base
    bool is_direct;      // it is a function of one leaf, or of a join whose operands are all leaves
} TermCone;

typedef struct {
    Arena arena;
    Sides *sides;
    const Terms *terms;
    const Claim *claim;
    TermRecipe recipe; // scratch
    TermCone source, compiled;
    int64_t work; // in terms
} ClaimReview;

// Those that vary. A call's results share theirs, so only the first that is seen gives them.
static void push_operands(ClaimReview *review, Term term, NumberTable *seen, TermStack *stack) {
    const TermRecord *record = term_record(review->terms, term);
    const TermCall *call = record->kind == TERM_RESULT ? &review->terms->calls.items[record->recipe] : NULL;
    if ((*number_slot(&review->arena, seen, call ? call->first : term))++)
        return;
    term_recipe(&review->arena, review->terms, term, &review->recipe);
    int64_t count = call ? call->input_count : review->recipe.operands.count;
    for (int64_t i = 0; i < count; i++) {
        Term operand = call ? call->inputs[i] : review->recipe.operands.items[i].term;
        if (!term_is_constant(review->terms, operand))
            PUSH(&review->arena, stack, operand);
    }
    review->work += count + 1;
}

static TermCone cone_of(ClaimReview *review, Term top) {
    TermCone cone = {.first = top, .is_direct = true};
    NumberTable seen = {0};
    TermStack stack = {0};
    if (!term_is_constant(review->terms, top))
        PUSH(&review->arena, &stack, top);
    while (stack.count) {
        Term term = stack.items[--stack.count], leaf = sampler_leaf(review->claim->sampler, term);
        if (leaf) {
            *number_slot(&review->arena, &cone.leaves, leaf) = true;
            PUSH(&review->arena, &cone.stand_ins, term);
            continue;
        }
        int before = stack.count;
        push_operands(review, term, &seen, &stack);
        cone.first = term < cone.first ? term : cone.first;
        if (stack.count == before || chain_parent(review->terms, term))
            continue;
        cone.is_direct &= !cone.joins++ && term_record(review->terms, term)->kind != TERM_RESULT;
        for (int i = before; i < stack.count; i++)
            cone.is_direct &= sampler_has_leaf(review->claim->sampler, stack.items[i]);
    }
    return cone;
}

static bool is_read(const ClaimReview *review, Term leaf) {
    return number_find(&review->source.leaves, leaf) || number_find(&review->compiled.leaves, leaf);
}

static TermStack leaves_read(ClaimReview *review) {
    TermStack leaves = {0};
    FOR_EACH (leaf, &review->claim->sampler->leaf_terms)
        if (is_read(review, *leaf))
            PUSH(&review->arena, &leaves, *leaf);
    return leaves;
}

static bool are_elements_of(ClaimReview *review, const TermStack *leaves, const IntList *tensors) {
    const Lifting *source = &review->sides->source;
    NumberTable found = {0};
    FOR_EACH (number, tensors) {
        const Tensor *tensor = *number == NO_TENSOR ? NULL : &source->network->tensors.items[*number];
        int64_t count = tensor && !tensor->data && source->tensors[*number] ? element_total(tensor) : 0;
        for (int64_t i = 0; i < count; i++) {
            Term leaf = sampler_leaf(review->claim->sampler, source->tensors[*number][i]);
            if (leaf && is_read(review, leaf))
                *number_slot(&review->arena, &found, leaf) = true;
        }
        review->work += count;
    }
    return found.count == (size_t)leaves->count;
}

static bool have_own_bases(ClaimReview *review, const TermStack *leaves) {
    NumberTable bases = {0};
    FOR_EACH (leaf, leaves)
        if ((*number_slot(&review->arena, &bases, term_record(review->terms, *leaf)->base))++)
            return false;
    return true;
}

// Terms are numbered as they are made, so the search need not go back past each side's earliest leaf.
static bool has_leaf_behind_leaf(ClaimReview *review) {
    const TermCone *cones[] = {&review->source, &review->compiled};
    Term compiled_start = review->sides->compiled_start, earliest[] = {compiled_start, review->terms->count};
    NumberTable seen = {0};
    TermStack stack = {0};
    for (int i = 0; i < COUNT_OF(cones); i++)
        FOR_EACH (term, &cones[i]->stand_ins)
            earliest[*term >= compiled_start] = (Term)min64(earliest[*term >= compiled_start], *term);
    for (int i = 0; i < COUNT_OF(cones); i++)
        FOR_EACH (stand_in, &cones[i]->stand_ins) {
            Term own = sampler_leaf(review->claim->sampler, *stand_in);
            for (push_operands(review, *stand_in, &seen, &stack); stack.count;) {
                Term term = stack.items[--stack.count], leaf = sampler_leaf(review->claim->sampler, term);
                if ((leaf && leaf != own && is_read(review, leaf)) || review->work > MOST_WORK)
                    return true;
                if (leaf == own || term >= earliest[term >= compiled_start]) // the first is a copy
                    push_operands(review, term, &seen, &stack);
            }
        }
    return false;
}

// Equal terms can have different ranges. One that was folded away for its narrow range is in neither cone.
static bool are_in_all_ranges(ClaimReview *review) {
    const Claim *claim = review->claim;
    for (Term term = NO_TERM + 1; term < review->terms->count; term++) {
        Term leaf = sampler_leaf(claim->sampler, term);
        if (!leaf || !is_read(review, leaf))
            continue;
        int64_t value = sample_term(claim->sampler, leaf)[claim->sample];
        if (!range_within((ValueRange){value, value}, term_range(review->terms, term)))
            return false;
    }
    review->work += review->terms->count;
    return true;
}

// Partial sums and real numbers take few of the values in their ranges.
static bool are_narrow(const Terms *terms, const TermStack *leaves) {
    FOR_EACH (leaf, leaves)
        if (!range_within(term_range(terms, *leaf), (ValueRange){INT16_MIN, UINT16_MAX}))
            return false;
    return true;
}

static bool has_sound_form(ClaimReview *review, const TermStack *leaves, int operator_index) {
    const Sides *sides = review->sides;
    const TermCone *source = &review->source, *compiled = &review->compiled;
    bool is_direct = source->is_direct && compiled->is_direct;
    bool is_long_sum = is_direct && source->leaves.count > 2 && compiled->leaves.count > 2;
    bool read_the_same =
        source->leaves.count == compiled->leaves.count && source->leaves.count == (size_t)leaves->count;
    bool has_zero_weight = is_long_sum && review->claim->differs_in_one_weight && !sides->merged.count;
    if (!(read_the_same || has_zero_weight) || !are_narrow(review->terms, leaves))
        return false;
    if (sides->merged.count && !(is_direct && leaves->count > 1))
        return false;
    if (!is_long_sum && (!have_own_bases(review, leaves) || (!is_direct && has_leaf_behind_leaf(review))))
        return false;
    return (is_direct && sides->lifted[operator_index] == LIFTED_STATE) || // its steps are not tensors
           are_elements_of(review, leaves, &sides->request->source->operators.items[operator_index].inputs);
}

static bool is_function_of(Arena *arena, const int64_t *results, const int64_t *arguments, int count) {
    NumberTable samples = {0};
    for (int i = 0; i < count; i++) {
        uint32_t *earlier = number_slot(arena, &samples, (uint64_t)arguments[i]);
        if (*earlier && results[*earlier - 1] != results[i])
            return false;
        *earlier = (uint32_t)i + 1;
    }
    return true;
}

// A right file has steps on the way to the source's term, and steps beyond it, and those can be much like it. But if
// neither is a function of the other, the compiled model has lost what it needs. A sum takes a mere offset in its
// stride.
static bool rules_out_a_step(ClaimReview *review) {
    const Claim *claim = review->claim;
    const int64_t *expected = sample_term(claim->sampler, claim->pair.source);
    const int64_t *actual = sample_term(claim->sampler, claim->pair.compiled);
    int count = claim->sampler->count;
    bool is_offset = true;
    for (int i = 1; i < count; i++)
        is_offset &= (uint64_t)actual[i] - (uint64_t)expected[i] == (uint64_t)actual[0] - (uint64_t)expected[0];
    if (!review->sides->merged.count && claim->pairing != PAIRED_BY_LIKENESS &&
        (claim->pairing != PAIRED_BY_READERS || !is_offset))
        return true;
    return !is_function_of(&review->arena, actual, expected, count) &&
           !is_function_of(&review->arena, expected, actual, count);
}

static bool differs_when_run(ClaimReview *review) {
    Sides *sides = review->sides;
    const ProofRequest *request = sides->request;
    const Claim *claim = review->claim;
    bool differs =
        sides->vain_runs < MOST_RUNS &&
        request->outputs_differ(request->context, sampled_inputs(&review->arena, sides, claim->sampler, claim->sample));
    sides->vain_runs += !differs;
    return differs;
}

static ClaimStanding standing_of(ClaimReview *review, const TermStack *leaves, int operator_index) {
    const ProofRequest *request = review->sides->request;
    if (review->claim->pairing == PAIRED_BY_PLACE && request->outputs_differ &&
        are_elements_of(review, leaves, &request->source->inputs))
        return differs_when_run(review) ? CLAIM_CONFIRMED : CLAIM_HOPELESS;
    if (!has_sound_form(review, leaves, operator_index))
        return CLAIM_HOPELESS;
    return rules_out_a_step(review) && are_in_all_ranges(review) ? CLAIM_CONFIRMED : CLAIM_WEAK;
}

static const DifferenceTrail *trail_of(Arena *arena, const ClaimReview *review, const TermStack *leaves) {
    DifferenceTrail *trail = NEW(arena, DifferenceTrail);
    *trail = (DifferenceTrail){review->sides->method, .compiled = review->claim->pair.compiled};
    FOR_EACH (leaf, leaves)
        PUSH(arena, &trail->leaves, term_fingerprint(review->terms, *leaf));
    return trail;
}

ClaimStanding confirm_difference(Arena *arena, Sides *sides, const Claim *claim, OperatorDifference *difference) {
    if (sides->vain_work > MOST_WORK / (sides->request->is_hurried ? HURRY : 1))
        return CLAIM_HOPELESS;
    ClaimReview review = {.sides = sides, .terms = sides->terms, .claim = claim};
    review.source = cone_of(&review, claim->pair.source);
    review.compiled = cone_of(&review, claim->pair.compiled);
    int operator_index = source_operator_of(sides, review.source.first);
    TermStack leaves = leaves_read(&review);
    ClaimStanding standing = standing_of(&review, &leaves, operator_index);
    if (standing == CLAIM_CONFIRMED) {
        describe_witness(arena, sides, claim->sampler, claim->pair, claim->sample, operator_index, difference);
        difference->trail = trail_of(arena, &review, &leaves);
    } else {
        sides->has_doubts = true;
        sides->doubted = operator_index;
        sides->vain_work += review.work;
    }
    arena_free(&review.arena);
    return standing;
}
