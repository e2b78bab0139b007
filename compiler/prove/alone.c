// Tests the operators that are not proved on their own inputs, so that nothing before them can hide an error.
#include "compiler/prove/independence.h"
#include "compiler/prove/witness.h"

enum { SAMPLES_AT_ONCE = 32, MOST_SAMPLES = 2048 };

static const int64_t work_wanted = INT64_C(3) << 20, most_work = INT64_C(32) << 20;

typedef LIST(Term) LeafList;

static LeafList inputs_of_unproved(Sides *sides, const NetworkProof *proof) {
    const SymbolicNetwork *source = sides->request->source;
    LeafList leaves = {0};
    for (int index = 0; index < source->operators.count; index++)
        FOR_EACH (input, &source->operators.items[index].inputs) {
            if (proof->proved[index] || *input == NO_TENSOR || !sides->source.tensors[*input])
                continue;
            const Tensor *tensor = &source->tensors.items[*input];
            for (int64_t i = 0, count = type_is_integer(tensor->type) && !tensor->data ? element_total(tensor) : 0;
                 i < count; i++)
                if (is_in_compiled(sides, sides->source.tensors[*input][i]))
                    PUSH(sides->arena, &leaves, sides->source.tensors[*input][i]);
        }
    return leaves;
}

// Of the operators whose results went into the samples so far, the earliest.
static int first_sampled(const Sides *sides, const Sampler *sampler, const NetworkProof *proof, Term term) {
    const SymbolicNetwork *source = sides->request->source;
    for (int index = 0; index < source->operators.count; index++)
        FOR_EACH (output, &source->operators.items[index].outputs) {
            const Term *terms = proof->proved[index] ? NULL : sides->source.tensors[*output];
            for (int64_t i = 0, count = terms ? element_total(&source->tensors.items[*output]) : 0; i < count; i++)
                if (sampler_knows(sampler, terms[i]) && !sampler_has_leaf(sampler, terms[i]) &&
                    !term_is_constant(sides->terms, terms[i]))
                    return index;
        }
    return source_operator_of(sides, term);
}

// Says so if the compiled model has the right result in the wrong place, as when two classes are exchanged.
static const char *misplacement_text(Arena *arena, const Sides *sides, Term compiled,
                                     const OperatorDifference *difference) {
    if (difference->tensor == NO_TENSOR || term_is_constant(sides->terms, compiled))
        return NULL;
    const Tensor *tensor = &sides->request->source->tensors.items[difference->tensor];
    for (int64_t i = 0, count = element_total(tensor); i < count; i++)
        if (terms_are_equal(sides->terms, sides->source.tensors[difference->tensor][i], compiled))
            return arena_printf(arena,
                                "element %s is what the source has at %s, so it, an operator before it or one that "
                                "moves its results has "
                                "put them in another order",
                                element_label(arena, &tensor->shape, difference->element),
                                element_label(arena, &tensor->shape, i));
    return NULL;
}

static void report(Arena *arena, Sides *sides, const Sampler *used, TermPair pair, int sample, NetworkProof *proof) {
    Sampler sampler = {used->arena, used->terms, used->count, used->seed, INT64_MAX, .leaves = used->leaves};
    sample_term(&sampler, pair.source);
    describe_witness(arena, sides, &sampler, pair, sample, first_sampled(sides, &sampler, proof, pair.source),
                     &proof->difference);
    proof->difference.what = misplacement_text(arena, sides, pair.compiled, &proof->difference);
    proof->differs = true;
}

// The sample on which the two differ most, or -1.
static int compare_pair(Sampler *sampler, TermPair pair, int64_t *gap) {
    return worst_sample(sample_term(sampler, pair.source), sample_term(sampler, pair.compiled), sampler->count, gap);
}

// Returns whether every pair could be computed.
static bool try_samples(Arena *arena, Sides *sides, Sampler *sampler, NetworkProof *proof) {
    bool tried_all = true;
    TermPair worst = {0};
    Sampler *shows_worst = NULL;
    int64_t largest = proof->differs ? proof->difference.largest : 0, gap = 0;
    FOR_EACH (unequal, &sides->unequal) {
        TermPair pair = without_dequantising(sides, *unequal);
        // A range may hold values that never occur, so a made-up one says nothing against a constant.
        if (term_is_constant(sides->terms, pair.compiled) && sampler_has_leaf(sampler, pair.source))
            continue;
        Sampler *own = sample_term(sampler, pair.compiled) && sample_term(sampler, pair.source) ? sampler : NULL;
        if (own && compare_pair(own, pair, &gap) >= 0 && gap > largest)
            own = sample_independently(sides, sampler, pair, &sampler->work_left);
        if (own && compare_pair(own, pair, &gap) >= 0 && gap > largest)
            worst = pair, shows_worst = own, largest = gap;
        tried_all &= own != NULL;
        if (sampler->work_left < 0)
            break;
    }
    if (shows_worst) {
        report(arena, sides, shows_worst, worst, compare_pair(shows_worst, worst, &gap), proof);
        proof->difference.largest = largest;
    }
    return tried_all;
}

int test_alone(Arena *arena, Sides *sides, NetworkProof *proof) {
    if (!sides->unequal.count)
        return 0;
    LeafList leaves = inputs_of_unproved(sides, proof);
    Sampler with_leaves = {.arena = sides->arena, .terms = sides->terms};
    sampler_add_leaves(&with_leaves, leaves.items, leaves.count);
    int samples = 0;
    bool tried_all = true;
    for (int64_t work = 0; work < work_wanted / (sides->request->is_hurried ? 32 : 1) && samples < MOST_SAMPLES;
         samples += SAMPLES_AT_ONCE) {
        Arena scratch = {0};
        Sampler sampler = {&scratch,
                           sides->terms,
                           SAMPLES_AT_ONCE,
                           field_mix(sides->request->seed, (uint64_t)samples),
                           most_work,
                           .leaves = with_leaves.leaves,
                           .leaf_terms = with_leaves.leaf_terms};
        tried_all &= try_samples(arena, sides, &sampler, proof);
        work += most_work - sampler.work_left;
        arena_free(&scratch);
    }
    return tried_all ? samples : 0;
}
