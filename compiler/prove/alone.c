// Tests the operators that are not proved on their own inputs, so that nothing before them can hide an error.
#include "compiler/prove/confirm.h"
#include "compiler/prove/witness.h"

enum { SAMPLES_AT_ONCE = 32, MOST_SAMPLES = 2048, MOST_CLAIMS = 4 };

static const int64_t work_wanted = INT64_C(3) << 20, most_work = INT64_C(32) << 20;

typedef LIST(Term) LeafList;

static LeafList inputs_of_unproved(Sides *sides, int only, const NetworkProof *proof) {
    const SymbolicNetwork *source = sides->request->source;
    LeafList leaves = {0};
    for (int index = 0; index < source->operators.count; index++)
        FOR_EACH (input, &source->operators.items[index].inputs) {
            if ((only == ALL_UNPROVED ? proof->proved[index] : index != only) || *input == NO_TENSOR ||
                !sides->source.tensors[*input])
                continue;
            const Tensor *tensor = &source->tensors.items[*input];
            for (int64_t i = 0, count = type_is_integer(tensor->type) && !tensor->data ? element_total(tensor) : 0;
                 i < count; i++)
                if (is_in_compiled(sides, sides->source.tensors[*input][i]))
                    PUSH(sides->arena, &leaves, sides->source.tensors[*input][i]);
        }
    return leaves;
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

typedef struct {
    Claim claim;
    int64_t gap;
} SizedClaim;

// Keeps the claims with the widest gaps, widest first.
static void rank_claim(SizedClaim widest[MOST_CLAIMS], SizedClaim claim) {
    for (int i = 0; i < MOST_CLAIMS; i++)
        if (claim.gap > widest[i].gap) {
            SizedClaim displaced = widest[i];
            widest[i] = claim;
            claim = displaced;
        }
}

// Returns whether every pair could be computed, and none differed.
static bool try_samples(Arena *arena, Sides *sides, Sampler *sampler, NetworkProof *proof) {
    SizedClaim widest[MOST_CLAIMS] = {0};
    bool tried_all = true;
    for (int i = 0; i < sides->unequal.count && (tried_all || sampler->work_left >= 0); i++) {
        TermPair pair = without_dequantising(sides, sides->unequal.items[i]);
        const int64_t *actual = sample_term(sampler, pair.compiled);
        const int64_t *expected = actual ? sample_term(sampler, pair.source) : NULL;
        int64_t gap = 0;
        int sample = expected ? worst_sample(expected, actual, sampler->count, &gap) : -1;
        rank_claim(widest, (SizedClaim){{pair, PAIRED_BY_PLACE, .sampler = sampler, .sample = sample}, gap});
        tried_all &= expected != NULL;
    }
    for (int i = 0; i < MOST_CLAIMS && widest[i].gap > (proof->differs ? proof->difference.largest : 0); i++)
        if (confirm_difference(arena, sides, &widest[i].claim, &proof->difference) == CLAIM_CONFIRMED) {
            proof->differs = true;
            proof->difference.largest = widest[i].gap;
            proof->difference.what = misplacement_text(arena, sides, widest[i].claim.pair.compiled, &proof->difference);
        }
    return tried_all && !widest->gap;
}

int test_alone(Arena *arena, Sides *sides, int only, NetworkProof *proof) {
    if (!sides->unequal.count)
        return 0;
    LeafList leaves = inputs_of_unproved(sides, only, proof);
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
