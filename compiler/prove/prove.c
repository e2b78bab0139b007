// Which operators a comparison of the two sides proves, and where to cut the network when it proves too few.
#include "compiler/prove/prove.h"

#include "compiler/prove/sides.h"

enum { NO_CUT = -1, MOST_TERMS_AGAIN = 4 << 20, MOST_CUTS = 16 };

static bool is_computed(Sides *sides, int tensor) {
    const Tensor *own = &sides->request->source->tensors.items[tensor];
    const Term *terms = sides->source.tensors[tensor];
    int64_t count = element_total(own), found = 0;
    while (terms && found < count && is_in_compiled(sides, terms[count - 1 - found]))
        found++;
    return found == shape_elements(&own->shape);
}

// An operator is proved if all that reads its results is, or else if the compiled model computes every one of them.
// The first covers results that were fused away, or that nothing depends on. The second says nothing about a move,
// whose results are its inputs.
static bool is_proved(Sides *sides, int index, const bool *is_wrong_output, const bool *has_unproved_reader) {
    Lifted lifted = sides->lifted[index];
    bool proved = lifted == LIFTED_STATE ? sides->state_agrees
                                         : (lifted == LIFTED_EXACT || lifted == LIFTED_MOVE || lifted == LIFTED_CALL) &&
                                               !sides->is_merged[index];
    FOR_EACH (output, &sides->request->source->operators.items[index].outputs)
        proved = proved && !is_wrong_output[*output] &&
                 (!has_unproved_reader[*output] || (lifted != LIFTED_MOVE && is_computed(sides, *output)));
    return proved;
}

static void judge_operators(Sides *sides, NetworkProof *proof) {
    const SymbolicNetwork *source = sides->request->source;
    bool *is_wrong_output = NEW_ARRAY(sides->arena, bool, source->tensors.count);
    bool *has_unproved_reader = NEW_ARRAY(sides->arena, bool, source->tensors.count);
    bool all_agree = sides->state_agrees;
    for (int i = 0; i < source->outputs.count; i++) {
        is_wrong_output[source->outputs.items[i]] |= !sides->output_agrees[i];
        all_agree &= sides->output_agrees[i];
    }
    proof->proved_count = 0;
    for (int index = source->operators.count - 1; index >= 0; index--) {
        proof->proved[index] = is_proved(sides, index, is_wrong_output, has_unproved_reader);
        proof->proved_count += proof->proved[index];
        FOR_EACH (input, &source->operators.items[index].inputs)
            if (*input != NO_TENSOR)
                has_unproved_reader[*input] |= !proof->proved[index];
    }
    if (proof->proved_count == source->operators.count && !all_agree) { // as when an input is an output too
        memset(proof->proved, 0, (size_t)proof->proved_count);
        proof->proved_count = 0;
        proof->obstacle = "an output or a variable that no operator writes could not be followed";
    }
    proof->tested_count = source->operators.count - proof->proved_count;
    proof->is_whole = all_agree && proof->tested_count == 0;
}

// The first operator that was looked into and is not proved, although its inputs are computed.
static int first_failure(Sides *sides, const NetworkProof *proof) {
    const SymbolicNetwork *source = sides->request->source;
    for (int index = 0; index < source->operators.count; index++) {
        bool fails = !proof->proved[index] && !sides->is_merged[index] &&
                     (sides->lifted[index] == LIFTED_EXACT || sides->lifted[index] == LIFTED_STATE);
        FOR_EACH (input, &source->operators.items[index].inputs)
            fails = fails && (*input == NO_TENSOR || source->tensors.items[*input].data ||
                              source->tensors.items[*input].is_variable || is_computed(sides, *input));
        if (fails)
            return index;
    }
    return NO_CUT;
}

static bool has_failure(const Sides *sides, const NetworkProof *proof, int from) {
    for (int index = from; index < sides->request->source->operators.count; index++)
        if (!proof->proved[index] && !sides->is_merged[index] &&
            (sides->lifted[index] == LIFTED_EXACT || sides->lifted[index] == LIFTED_STATE))
            return true;
    return false;
}

static const char *obstacle_in(const ProofRequest *request) {
    const Findings *findings = request->findings;
    if (findings->hazards.count)
        return "the stream has a hazard";
    if (findings->not_judged || findings->omitted)
        return "the checker could not judge or list all that it found";
    FOR_EACH (stream, &request->compiled->streams)
        FOR_EACH (operation, &stream->operations)
            if (has_trait(operation->kind, TRAIT_BRANCH))
                return "a command stream has branches";
    FOR_EACH (op, &request->compiled->operators)
        if (op->may_jump)
            return "which operators run depends on the values";
    return NULL;
}

// Returns the operator to cut out next, if that may prove more, and counts the terms. Differences are sought only
// before any cut: a cut operator's results lose their ranges, which the compiler may have relied on.
static int attempt(Arena *arena, const ProofRequest *request, const bool *as_call, bool is_first, NetworkProof *proof,
                   int64_t *terms) {
    Arena working = {0};
    Sides sides = {&working, request, terms_create(&working, request->seed, request->is_hurried), .as_call = as_call};
    int cut = NO_CUT;
    if (!(proof->obstacle = run_sides(&sides))) {
        judge_operators(&sides, proof);
        if (is_first && has_failure(&sides, proof, 0))
            proof->differs = find_difference(arena, &sides, &proof->difference);
        if (is_first && !proof->differs)
            proof->inputs_alone = test_alone(arena, &sides, proof);
        cut = proof->differs || request->is_known_wrong ? NO_CUT : first_failure(&sides, proof);
        cut = cut != NO_CUT && sides.lifted[cut] == LIFTED_EXACT && has_failure(&sides, proof, cut + 1) ? cut : NO_CUT;
    }
    *terms += sides.terms->count;
    arena_free(&working);
    return cut;
}

// An operator can compute all the right results and still differ, by putting them in the wrong places.
static void forget_differing(NetworkProof *proof) {
    const int differing[] = {proof->difference.operator_index, proof->difference.last_operator};
    for (int i = 0; i < COUNT_OF(differing); i++) {
        proof->proved_count -= proof->proved[differing[i]];
        proof->tested_count += proof->proved[differing[i]];
        proof->proved[differing[i]] = false;
    }
}

NetworkProof prove_network(Arena *arena, const ProofRequest *request) {
    int count = request->source->operators.count;
    NetworkProof proof = {0, count, NEW_ARRAY(arena, bool, count), .obstacle = obstacle_in(request)};
    if (proof.obstacle)
        return proof;
    bool *as_call = NEW_ARRAY(arena, bool, count);
    int64_t terms = 0;
    int cut = attempt(arena, request, as_call, true, &proof, &terms);
    for (int cuts = 0; cut != NO_CUT && cuts < MOST_CUTS && terms < MOST_TERMS_AGAIN; cuts++) {
        NetworkProof again = {0, count, NEW_ARRAY(arena, bool, count), .inputs_alone = proof.inputs_alone};
        as_call[cut] = true;
        cut = attempt(arena, request, as_call, false, &again, &terms);
        proof = again.proved_count > proof.proved_count ? again : proof;
    }
    if (proof.differs)
        forget_differing(&proof);
    return proof;
}
