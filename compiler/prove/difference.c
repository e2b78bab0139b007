// Finds where the two sides part, and shows that they do.
//
// A term is *blamed* if an output that does not agree depends on it, and the other side has nothing equal. The first
// blamed terms have operands that both sides share. One of the compiled model's is paired with the source's that is
// most like it, and values of the operands are sought on which the two differ. confirm.c decides whether those count.
#include "compiler/prove/confirm.h"
#include "compiler/prove/steer.h"
#include "compiler/prove/witness.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BLAMED = 1,
    SHARED = 2,
    END_OF_CHAIN = 4, // something reads it that is not just a further function of the same base
    FIRST = 8,        // its operands are all shared
    FINISHED = 16,    // it is an output, or a window reads it, so it is no step inside an elementwise operator
    RESULT = 32,      // it is an element of one of the source's tensors
    READ_BY_CALL = 64,
    READ_BY_LONG_SUM = 128,
};
enum { MOST_PAIRS = 24, ROUNDS = 8, MOST_SAMPLES = 512, MOST_VALUES = 1 << 21 };

static const int64_t most_twin_work = INT64_C(8) << 20;

typedef LIST(Term) Suspects;

typedef struct {
    Sides *sides;
    const Terms *terms;
    uint8_t *marks;
    TermRecipe recipe; // scratch
    Random random;
    int64_t work_left; // in operands that may still be compared
} Inquiry;

static bool is_shared(Inquiry *inquiry, Term term) {
    uint8_t *mark = &inquiry->marks[term];
    Sides *sides = inquiry->sides;
    if (!(*mark & (BLAMED | SHARED)))
        *mark |= (term < sides->compiled_start ? is_in_compiled : is_in_source)(sides, term) ? SHARED : BLAMED;
    return *mark & SHARED;
}

// Returns whether all the operands are shared.
static bool blame_operands(Inquiry *inquiry, Term term) {
    const Terms *terms = inquiry->terms;
    const TermRecord *record = term_record(terms, term);
    if (record->kind == TERM_RESULT) {
        const TermCall *call = &terms->calls.items[record->recipe];
        bool is_done = term + 1 < call->first + call->result_count && inquiry->marks[term + 1] & BLAMED;
        for (int64_t i = 0; !is_done && i < call->input_count; i++)
            if (!is_shared(inquiry, call->inputs[i]))
                inquiry->marks[call->inputs[i]] |= END_OF_CHAIN | FINISHED | READ_BY_CALL;
        return false;
    }
    bool is_chain = chain_parent(terms, term), all_shared = record->kind != TERM_FREE;
    term_recipe(inquiry->sides->arena, terms, term, &inquiry->recipe);
    bool is_long = inquiry->recipe.operands.count > 3, is_sum = record->kind == TERM_SUM || record->kind == TERM_LAYER;
    FOR_EACH (operand, &inquiry->recipe.operands)
        if (!is_shared(inquiry, operand->term)) {
            inquiry->marks[operand->term] |=
                (is_chain ? 0 : END_OF_CHAIN) | (is_long ? FINISHED : 0) | (is_long && is_sum ? READ_BY_LONG_SUM : 0);
            all_shared = false;
        }
    return all_shared;
}

static Term root_of(const Inquiry *inquiry, Term term) {
    for (Term parent; (parent = chain_parent(inquiry->terms, term)) && inquiry->marks[parent] & BLAMED;)
        term = parent;
    return term;
}

static bool is_first(const Inquiry *inquiry, Term term) {
    return inquiry->marks[root_of(inquiry, term)] & FIRST;
}

static void mark_results(const Inquiry *inquiry) {
    const Lifting *source = &inquiry->sides->source;
    for (int tensor = 0; tensor < source->network->tensors.count; tensor++)
        for (int64_t i = 0,
                     count = source->tensors[tensor] ? element_total(&source->network->tensors.items[tensor]) : 0;
             i < count; i++)
            inquiry->marks[source->tensors[tensor][i]] |= RESULT;
}

static void spread_blame(Inquiry *inquiry) {
    FOR_EACH (unequal, &inquiry->sides->unequal) {
        TermPair pair = without_dequantising(inquiry->sides, *unequal);
        const Term ends[] = {pair.source, pair.compiled};
        for (int i = 0; i < COUNT_OF(ends); i++)
            if (!is_shared(inquiry, ends[i]))
                inquiry->marks[ends[i]] |= END_OF_CHAIN | FINISHED;
    }
    for (Term term = inquiry->terms->count - 1; term >= inquiry->sides->source_start; term--)
        if (inquiry->marks[term] & BLAMED && blame_operands(inquiry, term))
            inquiry->marks[term] |= FIRST;
}

// Whether it comes before its operator's results. A compiler need not keep to such steps, unless they make state.
static bool is_inner_step(const Inquiry *inquiry, Term term) {
    return !(inquiry->marks[term] & RESULT) &&
           inquiry->sides->lifted[source_operator_of(inquiry->sides, term)] != LIFTED_STATE;
}

static Suspects suspects_between(const Inquiry *inquiry, Term first, Term end) {
    Suspects suspects = {0};
    for (Term term = first; term < end; term++)
        if (inquiry->marks[term] & END_OF_CHAIN && is_first(inquiry, term) &&
            (term >= inquiry->sides->compiled_start || !is_inner_step(inquiry, term)))
            PUSH(inquiry->sides->arena, &suspects, term);
    return suspects;
}

// The root of a chain, with its equal operands gathered and its constant ones moved into its constant.
typedef struct {
    Term term;
    TermRecipe recipe;
    bool is_sum;
    bool is_product;    // of two operands, which vary and are not equal
    int32_t zeros[2];   // of those
    NumberTable places; // of the operands, plus 1, by their fingerprints
} Root;

static Root gather_root(Inquiry *inquiry, Arena *arena, Term end) {
    Root root = {.term = root_of(inquiry, end)};
    term_recipe(inquiry->sides->arena, inquiry->terms, root.term, &inquiry->recipe);
    root.recipe = (TermRecipe){inquiry->recipe.kind, inquiry->recipe.mapping, .constant = inquiry->recipe.constant};
    root.is_sum = root.recipe.kind == TERM_SUM || root.recipe.kind == TERM_LAYER;
    FOR_EACH (operand, &inquiry->recipe.operands) {
        if (term_is_constant(inquiry->terms, operand->term)) {
            root.recipe.constant += operand->weight * term_range(inquiry->terms, operand->term).min;
            continue;
        }
        uint32_t *place = number_slot(arena, &root.places, term_fingerprint(inquiry->terms, operand->term));
        if (!*place) {
            PUSH(arena, &root.recipe.operands, (Addend){operand->term, !root.is_sum});
            *place = (uint32_t)root.recipe.operands.count;
        }
        root.recipe.operands.items[*place - 1].weight += root.is_sum ? operand->weight : 0;
    }
    root.is_product =
        root.recipe.kind == TERM_PRODUCTS && inquiry->recipe.operands.count == 2 && root.recipe.operands.count == 2;
    for (int i = 0; root.is_product && i < 2; i++) {
        root.zeros[i] = inquiry->recipe.operands.items[i].weight;
        root.is_product =
            range_within(term_range(inquiry->terms, root.recipe.operands.items[i].term), type_range(3, true));
    }
    inquiry->work_left -= inquiry->recipe.operands.count + 16;
    return root;
}

static int32_t weight_in(const Terms *terms, const Root *root, Term operand) {
    uint32_t place = number_find(&root->places, term_fingerprint(terms, operand));
    return place ? root->recipe.operands.items[place - 1].weight : 0;
}

typedef struct {
    int64_t distance, size; // the sums of the differences in weight, and of the source's weights
    int64_t offset;         // between the constants
    int differing, common;  // operands
    Term example;           // one that differs
} RootLikeness;

static RootLikeness likeness_of(const Terms *terms, const Root *source, const Root *compiled) {
    RootLikeness likeness = {.offset = llabs(source->recipe.constant - compiled->recipe.constant)};
    for (const Root *root = source; root; root = root == source ? compiled : NULL)
        FOR_EACH (operand, &root->recipe.operands) {
            int64_t other = weight_in(terms, root == source ? compiled : source, operand->term);
            if (root == compiled && other)
                continue;
            likeness.size += root == source ? llabs(operand->weight) : 0;
            likeness.common += other != 0;
            likeness.distance += llabs(operand->weight - other);
            likeness.differing += operand->weight != other;
            likeness.example = operand->weight != other ? operand->term : likeness.example;
        }
    return likeness;
}

static const char *weight_text(Arena *arena, const Inquiry *inquiry, const Root *source, const Root *compiled,
                               RootLikeness likeness) {
    const Terms *terms = inquiry->terms;
    const SymbolicNetwork *network = inquiry->sides->request->source;
    const SumLayer *layer = &terms->layers.items[term_record(terms, source->term)->recipe];
    int64_t element = source->term - layer->first, pixel = element / layer->channels;
    int32_t channel = (int32_t)(element % layer->channels), taps = layer->taps_y * layer->taps_x, zero_point = 0;
    int32_t change = weight_in(terms, compiled, likeness.example) - weight_in(terms, source, likeness.example);
    for (int32_t at = 0; network->name_weight && at < taps * layer->group_inputs; at++) {
        int32_t tap = at / layer->group_inputs, input = at % layer->group_inputs;
        int64_t row = layer->tap_rows[pixel / layer->columns * layer->taps_y + tap / layer->taps_x];
        int64_t column = layer->tap_columns[pixel % layer->columns * layer->taps_x + tap % layer->taps_x];
        int64_t place = (row * layer->input_columns + column) * layer->depth +
                        channel / layer->group_outputs * layer->group_inputs + input;
        if (row < 0 || column < 0 ||
            term_fingerprint(terms, layer->inputs[place]) != term_fingerprint(terms, likeness.example))
            continue;
        const char *name = network->name_weight(arena, network, source_operator_of(inquiry->sides, source->term),
                                                channel, tap, input, &zero_point);
        int32_t weight = layer->weights[(int64_t)channel * taps * layer->group_inputs + at] + zero_point;
        if (name)
            return arena_printf(arena, "%s is %d, the source has %d%s", name, weight + change, weight,
                                likeness.differing > 1 ? ", and more of that channel's weights differ" : "");
    }
    return arena_printf(arena, "channel %d sums other inputs, or weighs them otherwise", channel);
}

static const char *sum_text(Arena *arena, const Inquiry *inquiry, const Root *source, const Root *compiled,
                            Sampler *sampler, int sample, const OperatorDifference *difference) {
    const Terms *terms = inquiry->terms;
    RootLikeness likeness = likeness_of(terms, source, compiled);
    if (source->recipe.kind != TERM_LAYER || !compiled->is_sum)
        return NULL;
    if (likeness.differing)
        return weight_text(arena, inquiry, source, compiled, likeness);
    const SumLayer *layer = &terms->layers.items[term_record(terms, source->term)->recipe];
    int channel = (int)((source->term - layer->first) % (uint32_t)layer->channels);
    int64_t sum = source->recipe.constant, change = compiled->recipe.constant - source->recipe.constant;
    FOR_EACH (operand, &source->recipe.operands)
        sum += operand->weight * sample_term(sampler, operand->term)[sample];
    if (change)
        return arena_printf(arena, "the bias of channel %d comes to %" PRId64 ", the source has %" PRId64, channel,
                            layer->biases[channel] + change, layer->biases[channel]);
    return arena_printf(
        arena, "channel %d %s when the sum is %" PRId64, channel,
        llabs(difference->actual - difference->expected) == 1 ? "rounds differently" : "gives another result", sum);
}

static const char *operands_text(Arena *arena, const Root *source, Sampler *sampler, int sample) {
    const AddendList *operands = &source->recipe.operands;
    if (operands->count == 1)
        return arena_printf(arena, "it gives another result for an input of %" PRId64,
                            sample_term(sampler, operands->items[0].term)[sample]);
    if (operands->count != 2)
        return NULL;
    return arena_printf(arena, "it gives another result for inputs of %" PRId64 " and %" PRId64,
                        sample_term(sampler, operands->items[0].term)[sample],
                        sample_term(sampler, operands->items[1].term)[sample]);
}

// All the cases of the operands, or 0 if there are too many.
static int count_cases(const Terms *terms, const AddendList *operands) {
    int64_t cases = 1;
    FOR_EACH (operand, operands) {
        const Outline *outline = term_outline(terms, operand->term);
        if (!range_within(outline->range, type_range(4, true)) || (cases *= choices_of(outline).count) > 1 << 16)
            return 0;
    }
    return (int)cases;
}

// The source's operands get all their cases, or values that steer their sum, or made-up ones.
static Sampler choose_values(Inquiry *inquiry, Arena *arena, const Root *source, const Root *compiled, int round) {
    const Terms *terms = inquiry->terms;
    const AddendList *operands = &source->recipe.operands;
    int cases = count_cases(terms, operands);
    bool steers = !cases && (source->is_sum || source->is_product);
    Sampler sampler = {arena, terms,
                       cases ? cases : (int)clamp64(MOST_VALUES / max64(operands->count, 1), 2, MOST_SAMPLES),
                       random_next(&inquiry->random), .work_left = INT64_MAX};
    int64_t **values = NEW_ARRAY(arena, int64_t *, operands->count), period = 1;
    for (int i = 0; (cases || steers) && i < operands->count; i++) {
        ValueChoices choices = choices_of(term_outline(terms, operands->items[i].term));
        values[i] = NEW_ARRAY(arena, int64_t, sampler.count);
        for (int sample = 0; sample < cases; sample++)
            values[i][sample] = choice_at(&choices, sample / period % choices.count);
        period *= cases ? choices.count : 1;
    }
    if (steers && source->is_product) {
        TermRecipe product = source->recipe;
        product.operands.items =
            (Addend[]){{operands->items[0].term, source->zeros[0]}, {operands->items[1].term, source->zeros[1]}};
        steer_product(terms, &product, sampler.count, &inquiry->random, values);
    } else if (steers)
        steer_to_steps(arena, terms, &source->recipe, sampler.count, round, &inquiry->random, values);
    for (int i = 0; i < operands->count; i++)
        sampler_add_leaf(&sampler, operands->items[i].term, values[i]);
    FOR_EACH (operand, &compiled->recipe.operands)
        sampler_add_leaf(&sampler, operand->term, NULL);
    return sampler;
}

// A step on the way to a result can have the same operands as the result itself, but hardly ever its values. That both
// are at the same end of the range says nothing, since a clamp may hold them there.
static bool are_alike(const int64_t *expected, const int64_t *actual, int count, ValueRange range) {
    int close = 0, far = 0;
    for (int i = 0; i < count; i++)
        if (expected[i] != actual[i] || (expected[i] != range.min && expected[i] != range.max))
            ++*(llabs(expected[i] - actual[i]) <= 1 ? &close : &far);
    return close >= 3 * far;
}

// A quick look at a few of them.
static bool shares_an_operand(Inquiry *inquiry, const Root *root, Term end) {
    enum { LOOKED_AT = 8 };
    term_recipe(inquiry->sides->arena, inquiry->terms, root_of(inquiry, end), &inquiry->recipe);
    inquiry->work_left -= inquiry->recipe.operands.count / 8 + 1;
    for (int i = 0, looked = 0; i < inquiry->recipe.operands.count && looked < LOOKED_AT; i++) {
        Term operand = inquiry->recipe.operands.items[i].term;
        if (weight_in(inquiry->terms, root, operand))
            return true;
        looked += !term_is_constant(inquiry->terms, operand);
    }
    return false;
}

// The same leaves, with only one of their values each.
static Sampler one_sample_of(Sampler *sampler, int sample) {
    Sampler one = {sampler->arena, sampler->terms, 1, .work_left = most_twin_work};
    FOR_EACH (leaf, &sampler->leaf_terms)
        sampler_add_leaf(&one, *leaf, sample_term(sampler, *leaf) + sample);
    return one;
}

static bool has_values(Sampler *sampler, Term term, const int64_t *values) {
    const int64_t *own = sample_term(sampler, term);
    return own && memcmp(own, values, (size_t)sampler->count * sizeof *own) == 0;
}

// Whether a leaf, which both sides have, or a term in [first, end) has just these values, on all samples.
static bool has_twin(Sampler *sampler, int sample, const int64_t *values, Term first, Term end) {
    FOR_EACH (leaf, &sampler->leaf_terms)
        if (has_values(sampler, *leaf, values))
            return true;
    Sampler one = one_sample_of(sampler, sample);
    for (Term other = first; other < end && one.work_left > 0; other++) {
        const int64_t *own = sample_term(&one, other);
        if (own && *own == values[sample] && has_values(sampler, other, values))
            return true;
    }
    return false;
}

// Whether the compiled model's term may be the result of a call that reads the source's. No twin of it can be computed.
static bool may_include_call(const Inquiry *inquiry, TermPair pair) {
    return inquiry->marks[pair.source] & READ_BY_CALL && !(inquiry->marks[pair.compiled] & READ_BY_CALL) &&
           chain_parent(inquiry->terms, pair.compiled);
}

// Two terms were paired wrongly if either has its equal on the other side. A constant may have been folded away there.
static bool is_mispaired(const Inquiry *inquiry, Sampler *sampler, int sample, TermPair pair) {
    Sides *sides = inquiry->sides;
    const int64_t *expected = sample_term(sampler, pair.source), *actual = sample_term(sampler, pair.compiled);
    Term first = sides->starts[source_operator_of(sides, root_of(inquiry, pair.source))];
    return is_in_source(sides, pair.compiled) || may_include_call(inquiry, pair) ||
           memcmp(actual, actual + 1, (size_t)(sampler->count - 1) * sizeof *actual) == 0 ||
           has_twin(sampler, sample, actual, first, sides->compiled_start) ||
           has_twin(sampler, sample, expected, sides->compiled_start, sides->terms->count);
}

// What is known of a pair before its values are.
typedef struct {
    PairEvidence pairing;
    bool is_sure; // the weights are so alike that the values need not be
    bool is_cut;  // the compiled model's term may take any steps from the source's operands
} PairGrounds;

static ClaimStanding try_values(Arena *arena, Inquiry *inquiry, Claim *claim, PairGrounds grounds,
                                OperatorDifference *difference) {
    Sampler *sampler = claim->sampler;
    TermPair pair = claim->pair;
    const int64_t *expected = sample_term(sampler, pair.source), *actual = sample_term(sampler, pair.compiled);
    if (!expected || !actual ||
        (!grounds.is_sure && !are_alike(expected, actual, sampler->count, term_range(inquiry->terms, pair.source))))
        return CLAIM_HOPELESS;
    int64_t largest;
    if ((claim->sample = worst_sample(expected, actual, sampler->count, &largest)) < 0)
        return CLAIM_WEAK;
    if (grounds.pairing != PAIRED_BY_PLACE && is_mispaired(inquiry, sampler, claim->sample, pair))
        return CLAIM_HOPELESS;
    ClaimStanding standing = confirm_difference(arena, inquiry->sides, claim, difference);
    if (standing == CLAIM_CONFIRMED)
        difference->largest = largest;
    return standing;
}

static bool show_difference(Arena *arena, Inquiry *inquiry, TermPair pair, PairGrounds grounds,
                            OperatorDifference *difference) {
    ClaimStanding standing = CLAIM_WEAK;
    for (int round = 0; round < ROUNDS && standing == CLAIM_WEAK; round++) {
        Arena scratch = {0};
        Root source = gather_root(inquiry, &scratch, pair.source),
             compiled = gather_root(inquiry, &scratch, pair.compiled);
        Sampler sampler = choose_values(inquiry, &scratch, &source, grounds.is_cut ? &source : &compiled, round);
        inquiry->work_left -= (int64_t)sampler.count * source.recipe.operands.count / 4;
        bool are_sums = source.is_sum && compiled.is_sum && !grounds.is_cut;
        Claim claim = {pair, grounds.pairing,
                       are_sums && likeness_of(inquiry->terms, &source, &compiled).differing == 1, .sampler = &sampler};
        standing = try_values(arena, inquiry, &claim, grounds, difference);
        if (standing == CLAIM_CONFIRMED && !grounds.is_cut)
            difference->what = sum_text(arena, inquiry, &source, &compiled, &sampler, claim.sample, difference);
        if (standing == CLAIM_CONFIRMED && !difference->what)
            difference->what = operands_text(arena, &source, &sampler, claim.sample);
        if (standing == CLAIM_WEAK && count_cases(inquiry->terms, &source.recipe.operands))
            standing = CLAIM_HOPELESS;
        arena_free(&scratch);
    }
    return standing == CLAIM_CONFIRMED;
}

static PairGrounds grounds_for(const Inquiry *inquiry, TermPair pair, bool is_sure) {
    FOR_EACH (unequal, &inquiry->sides->unequal) {
        TermPair placed = without_dequantising(inquiry->sides, *unequal);
        if (placed.source == pair.source && placed.compiled == pair.compiled)
            return (PairGrounds){PAIRED_BY_PLACE, .is_sure = true};
    }
    if (inquiry->sides->request->is_known_wrong)
        return (PairGrounds){PAIRED_BY_FAILURE, .is_sure = true};
    bool are_summed = inquiry->marks[pair.source] & inquiry->marks[pair.compiled] & READ_BY_LONG_SUM;
    return (PairGrounds){are_summed ? PAIRED_BY_READERS : PAIRED_BY_LIKENESS, .is_sure = is_sure};
}

static bool is_byte(const Terms *terms, Term term) {
    return range_within(term_range(terms, term), (ValueRange){INT8_MIN, UINT8_MAX});
}

// The source's suspect with the most similar weights, if they are similar at all and no other's are as much so.
// `*is_sure` says that they are too many to be so by chance.
static Term counterpart_of(Inquiry *inquiry, Term compiled, const Suspects *suspects, bool *is_sure) {
    enum { ENOUGH_OPERANDS = 4 };
    Arena arena = {0};
    Root own = gather_root(inquiry, &arena, compiled);
    Term best = NO_TERM;
    bool is_tied = false;
    bool may_be_a_step = own.recipe.operands.count <= 2 && !(inquiry->marks[compiled] & FINISHED);
    RootLikeness nearest = {.distance = INT64_MAX};
    for (int i = 0; !may_be_a_step && i < suspects->count && inquiry->work_left > 0; i++) {
        if (is_byte(inquiry->terms, suspects->items[i]) != is_byte(inquiry->terms, compiled))
            continue;
        if (!shares_an_operand(inquiry, &own, suspects->items[i]))
            continue;
        Arena scratch = {0};
        Root other = gather_root(inquiry, &scratch, suspects->items[i]);
        RootLikeness likeness = likeness_of(inquiry->terms, &other, &own);
        bool is_as_near = likeness.common && likeness.distance == nearest.distance;
        is_tied |= is_as_near && likeness.offset == nearest.offset && other.term != root_of(inquiry, best);
        if ((likeness.common && likeness.distance < nearest.distance) ||
            (is_as_near && likeness.offset < nearest.offset)) {
            best = suspects->items[i], nearest = likeness, is_tied = false;
            *is_sure = other.recipe.kind == TERM_LAYER && own.recipe.kind == TERM_LAYER &&
                       likeness.common >= ENOUGH_OPERANDS && likeness.differing == 1 &&
                       is_byte(inquiry->terms, compiled);
        }
        arena_free(&scratch);
    }
    arena_free(&arena);
    return !is_tied && (nearest.differing <= 1 || 4 * nearest.distance <= nearest.size) ? best : NO_TERM;
}

// The first of a list, and then others from all over it.
static int spread_index(Inquiry *inquiry, int turn, int count) {
    return turn == 0 || count <= MOST_PAIRS ? turn : (int)random_between(&inquiry->random, 0, count - 1);
}

// A cut pairs results that are equal on made-up values. Those of a sum are then tried on values steered to its steps.
static bool try_merged(Arena *arena, Inquiry *inquiry, OperatorDifference *difference) {
    enum { MOST_MERGED_PAIRS = 128 };
    Sides *sides = inquiry->sides;
    int turns = (int)min64(sides->merged.count, sides->request->is_hurried ? 2 : MOST_MERGED_PAIRS);
    inquiry->work_left = 8 << 20;
    for (int turn = 0; turn < turns && inquiry->work_left > 0; turn++) {
        TermPair pair =
            sides->merged
                .items[turns == sides->merged.count ? turn
                                                    : random_between(&inquiry->random, 0, sides->merged.count - 1)];
        Term step = chain_parent(sides->terms, pair.source);
        while (step && !is_shared(inquiry, step)) // this marks the steps back to the sum
            step = chain_parent(sides->terms, step);
        TermKind kind = term_record(sides->terms, root_of(inquiry, pair.source))->kind;
        if ((kind == TERM_LAYER || kind == TERM_SUM) &&
            show_difference(arena, inquiry, pair, (PairGrounds){PAIRED_BY_LIKENESS, .is_cut = true}, difference))
            return true;
    }
    return false;
}

bool find_difference(Arena *arena, Sides *sides, OperatorDifference *difference) {
    Inquiry inquiry = {sides, sides->terms, NEW_ARRAY(sides->arena, uint8_t, sides->terms->count),
                       .random = {sides->request->seed}, .work_left = 64 << 20};
    mark_results(&inquiry);
    spread_blame(&inquiry);
    Suspects own = suspects_between(&inquiry, sides->source_start, sides->compiled_start);
    Suspects theirs = suspects_between(&inquiry, sides->compiled_start, sides->terms->count);
    for (int turn = 0; turn < MOST_PAIRS && turn < theirs.count && inquiry.work_left > 0; turn++) {
        bool is_sure = false;
        TermPair pair = {.compiled = theirs.items[spread_index(&inquiry, turn, theirs.count)]};
        if ((pair.source = counterpart_of(&inquiry, pair.compiled, &own, &is_sure)) &&
            show_difference(arena, &inquiry, pair, grounds_for(&inquiry, pair, is_sure), difference))
            return true;
    }
    for (int turn = 0; turn < MOST_PAIRS && turn < sides->unequal.count; turn++) {
        TermPair pair =
            without_dequantising(sides, sides->unequal.items[spread_index(&inquiry, turn, sides->unequal.count)]);
        if (is_first(&inquiry, pair.source) && is_first(&inquiry, pair.compiled) &&
            show_difference(arena, &inquiry, pair, (PairGrounds){PAIRED_BY_PLACE, .is_sure = true}, difference))
            return true;
    }
    return try_merged(arena, &inquiry, difference);
}
