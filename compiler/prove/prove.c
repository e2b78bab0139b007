// Which operators a comparison of the two sides proves, and where to cut the network when it proves too few.
#include "compiler/prove/prove.h"

#include "compiler/prove/sides.h"

enum { MOST_TERMS_AGAIN = 48 << 20, MOST_ATTEMPTS = 12, MOST_RAMPS_LISTED = 256 };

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

static bool has_failed(const Sides *sides, const NetworkProof *proof, int index) {
    return !proof->proved[index] && !sides->is_merged[index] &&
           (sides->lifted[index] == LIFTED_EXACT || sides->lifted[index] == LIFTED_STATE);
}

static bool has_failure(const Sides *sides, const NetworkProof *proof) {
    for (int index = 0; index < sides->request->source->operators.count; index++)
        if (has_failed(sides, proof, index))
            return true;
    return false;
}

static bool has_computed_inputs(Sides *sides, int index) {
    const SymbolicNetwork *source = sides->request->source;
    FOR_EACH (input, &source->operators.items[index].inputs)
        if (*input != NO_TENSOR && !source->tensors.items[*input].data && !source->tensors.items[*input].is_variable &&
            !is_computed(sides, *input))
            return false;
    return true;
}

// An operator is suspected if it fails although its inputs are computed, and something behind it fails too. So are the
// later ones of its kind, which are likely to have been lowered in the same way. Returns whether any is new.
static bool add_suspects(Sides *sides, const NetworkProof *proof, bool *is_suspect) {
    const SymbolicNetwork *source = sides->request->source;
    const SymbolicOperator *ops = source->operators.items;
    bool *spoils = NEW_ARRAY(sides->arena, bool, source->tensors.count), any_new = false;
    for (int index = source->operators.count - 1; index >= 0; index--) {
        bool is_spoiling = false, fails = has_failed(sides, proof, index);
        FOR_EACH (output, &ops[index].outputs)
            is_spoiling |= spoils[*output];
        FOR_EACH (input, &ops[index].inputs)
            if (*input != NO_TENSOR)
                spoils[*input] |= !proof->proved[index] && (fails || is_spoiling);
        if (!fails || !is_spoiling || is_suspect[index] || sides->lifted[index] != LIFTED_EXACT ||
            !has_computed_inputs(sides, index))
            continue;
        any_new = true;
        for (int later = index; later < source->operators.count; later++)
            is_suspect[later] |= has_failed(sides, proof, later) && strcmp(ops[later].kind, ops[index].kind) == 0;
    }
    return any_new;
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

// What each attempt leaves for the next.
typedef struct {
    SidesMethod method;
    int64_t terms;   // that all have made
    bool has_doubts; // about the operator `doubted`, which an attempt without cuts may settle
    int doubted;
} ProofTactics;

// Returns whether it has changed the tactics, so that another attempt may prove more.
static bool attempt(Arena *arena, const ProofRequest *request, ProofTactics *tactics, NetworkProof *proof) {
    Arena working = {0};
    Sides sides = sides_create(&working, request, tactics->method);
    bool may_prove_more = false;
    if (!(proof->obstacle = run_sides(&sides))) {
        judge_operators(&sides, proof);
        if (has_failure(&sides, proof) || sides.merged.count)
            proof->differs = find_difference(arena, &sides, &proof->difference);
        if (!proof->differs)
            proof->inputs_alone = test_alone(arena, &sides, ALL_UNPROVED, proof);
        if (sides.has_doubts && !tactics->has_doubts)
            tactics->has_doubts = true, tactics->doubted = sides.doubted;
        size_t ramps = sides.terms->patterns.ramps.count;
        if (!proof->differs && !request->is_known_wrong && has_failure(&sides, proof))
            may_prove_more = ramps && ramps <= MOST_RAMPS_LISTED && !request->is_hurried
                                 ? (tactics->method.lists_ramps = true)
                                 : add_suspects(&sides, proof, tactics->method.is_suspect);
    }
    tactics->terms += sides.terms->count;
    arena_free(&working);
    return may_prove_more;
}

// Gives made-up values to one operator alone, and computes all that follows from those. Without cuts that is the
// doubted one only if its inputs are proved, and otherwise the first that is not.
static void test_without_cuts(Arena *arena, const ProofRequest *request, int doubted, NetworkProof *proof) {
    Arena working = {0};
    Sides sides = sides_create(&working, request, (SidesMethod){0});
    NetworkProof uncut = {.proved = NEW_ARRAY(&working, bool, request->source->operators.count)};
    if (!run_sides(&sides)) {
        judge_operators(&sides, &uncut);
        int first = 0;
        while (first < doubted && (uncut.proved[first] || sides.lifted[first] == LIFTED_MOVE))
            first++;
        test_alone(arena, &sides, has_computed_inputs(&sides, doubted) ? doubted : first, proof);
    }
    arena_free(&working);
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
    ProofTactics tactics = {.method.is_suspect = NEW_ARRAY(arena, bool, count)};
    int64_t most_terms = request->is_hurried ? MOST_TERMS_AGAIN / 256 : MOST_TERMS_AGAIN;
    bool goes_on = attempt(arena, request, &tactics, &proof);
    for (int attempts = 1; goes_on && attempts < MOST_ATTEMPTS && tactics.terms < most_terms; attempts++) {
        NetworkProof again = {0, count, .proved = NEW_ARRAY(arena, bool, count)};
        goes_on = attempt(arena, request, &tactics, &again);
        proof = again.differs || again.proved_count > proof.proved_count ? again : proof;
    }
    if (!proof.differs && (proof.has_doubts = tactics.has_doubts))
        test_without_cuts(arena, request, tactics.doubted, &proof);
    if (proof.differs)
        forget_differing(&proof);
    return proof;
}
