// The inputs of each call are given made-up values. A result of the NPU that has the same values as one of the call's,
// and as no other, takes that one's place. So the call is tested alone, and what follows it can be proved.
#include "compiler/prove/samples.h"
#include "compiler/prove/sides.h"

enum { AMBIGUOUS = UINT32_MAX, LEAST_SAMPLES = 48, MOST_SAMPLES = 1024, VALUES_WANTED = 1 << 19 };

static const int64_t most_work = INT64_C(48) << 20;

typedef struct {
    int index;
    bool is_signed; // its results' signatures have been taken
} CutOperator;

struct CutSearch {
    Sides *sides;
    Sampler sampler;
    LIST(CutOperator) operators;
    NumberTable readers;    // for the fingerprint of an input, the last of `operators` that has it, plus 1
    NumberTable signatures; // the source's terms, by their values
};

static bool is_narrow(const Sides *sides, int tensor) {
    return type_needs_scale(sides->request->source->tensors.items[tensor].type);
}

// A call whose results only leave the network needs no search: their places say which is which.
static bool needs_cut(const Sides *sides, int index, const bool *is_read) {
    const SymbolicNetwork *source = sides->request->source;
    const SymbolicOperator *op = &source->operators.items[index];
    bool needs = sides->lifted[index] == LIFTED_CALL && op->outputs.count == 1 && is_read[op->outputs.items[0]] &&
                 is_narrow(sides, op->outputs.items[0]);
    FOR_EACH (input, &op->inputs)
        needs &= *input == NO_TENSOR || type_is_integer(source->tensors.items[*input].type);
    return needs;
}

CutSearch *cuts_create(Sides *sides) {
    const SymbolicNetwork *source = sides->request->source;
    Arena *arena = sides->arena;
    bool *is_read = NEW_ARRAY(arena, bool, source->tensors.count);
    for (int index = 0; index < source->operators.count; index++)
        FOR_EACH (input, &source->operators.items[index].inputs)
            if (*input != NO_TENSOR)
                is_read[*input] = true;
    CutSearch *cuts = NEW(arena, CutSearch);
    LIST(Term) leaves = {0};
    for (int index = 0; index < source->operators.count; index++) {
        if (!needs_cut(sides, index, is_read))
            continue;
        PUSH(arena, &cuts->operators, (CutOperator){.index = index});
        FOR_EACH (input, &source->operators.items[index].inputs)
            for (int64_t i = 0, count = *input == NO_TENSOR ? 0 : element_total(&source->tensors.items[*input]);
                 i < count; i++) {
                Term term = sides->source.tensors[*input][i];
                if (term_is_constant(sides->terms, term))
                    continue;
                PUSH(arena, &leaves, term);
                *number_slot(arena, &cuts->readers, term_fingerprint(sides->terms, term)) =
                    (uint32_t)cuts->operators.count;
            }
    }
    if (!leaves.count)
        return NULL;
    cuts->sides = sides;
    cuts->sampler =
        (Sampler){arena, sides->terms, (int)clamp64(VALUES_WANTED / leaves.count / 8, LEAST_SAMPLES, MOST_SAMPLES),
                  sides->request->seed, .work_left = most_work};
    sampler_add_leaves(&cuts->sampler, leaves.items, leaves.count);
    return cuts;
}

// 0 for values that hardly vary, and so tell too little.
static uint64_t signature_of(const Sampler *sampler, const int64_t *values) {
    enum { LEAST_CHANGES = 4 };
    int changes = 0;
    for (int i = 1; values && i < sampler->count; i++)
        changes += values[i] != values[i - 1];
    return changes < LEAST_CHANGES ? 0 : bytes_identity(0, values, (size_t)sampler->count * sizeof *values);
}

// The call that a term is a result of, or a function of a result of. Otherwise the term is no call's: -1.
static int call_behind(const Sides *sides, Term term) {
    while (chain_parent(sides->terms, term))
        term = chain_parent(sides->terms, term);
    return term_record(sides->terms, term)->kind == TERM_RESULT ? source_operator_of(sides, term) : -1;
}

// The functions of a call's results count too, since a compiler may fuse them into its last step.
static void sign_results(CutSearch *cuts, int index) {
    Sides *sides = cuts->sides;
    const SymbolicNetwork *source = sides->request->source;
    for (const SymbolicOperator *op = &source->operators.items[index];
         op < source->operators.items + source->operators.count; op++) {
        int tensor = op->outputs.count ? op->outputs.items[0] : NO_TENSOR;
        const Term *terms = tensor != NO_TENSOR && is_narrow(sides, tensor) ? sides->source.tensors[tensor] : NULL;
        int64_t count = terms ? element_total(&source->tensors.items[tensor]) : 0;
        for (int64_t i = 0; i < count && call_behind(sides, terms[i]) == index; i++) {
            uint64_t signature = signature_of(&cuts->sampler, sample_term(&cuts->sampler, terms[i]));
            uint32_t *slot = signature ? number_slot(sides->arena, &cuts->signatures, signature) : NULL;
            if (slot && !*slot)
                *slot = terms[i];
            else if (slot && *slot != AMBIGUOUS &&
                     term_record(sides->terms, *slot)->base != term_record(sides->terms, terms[i])->base)
                *slot = AMBIGUOUS;
        }
    }
}

static bool reads_samples(CutSearch *cuts, const Term *inputs, int64_t count) {
    bool reads = false;
    for (int64_t i = 0; i < count; i++) {
        uint32_t reader = number_find(&cuts->readers, term_fingerprint(cuts->sides->terms, inputs[i]));
        if (reader && !cuts->operators.items[reader - 1].is_signed) {
            cuts->operators.items[reader - 1].is_signed = true;
            sign_results(cuts, cuts->operators.items[reader - 1].index);
        }
        reads = reads || reader ||
                (!term_is_constant(cuts->sides->terms, inputs[i]) && sampler_knows(&cuts->sampler, inputs[i]));
    }
    return reads;
}

void cuts_review(void *context, const Term *inputs, int64_t input_count, Term *results, int64_t result_count) {
    CutSearch *cuts = context;
    Sides *sides = cuts->sides;
    if (cuts->sampler.work_left < 0 || !reads_samples(cuts, inputs, input_count))
        return;
    for (int64_t i = 0; i < result_count; i++) {
        uint64_t signature = signature_of(&cuts->sampler, sample_term(&cuts->sampler, results[i]));
        Term same = signature ? number_find(&cuts->signatures, signature) : NO_TERM;
        if (!same || same == AMBIGUOUS)
            continue;
        for (Term step = same; step; step = chain_parent(sides->terms, step)) // all that was fused is only tested
            sides->is_merged[source_operator_of(sides, step)] = true;
        TermRecord record = *term_record(sides->terms, same);
        results[i] = terms_add(sides->terms, TERM_FREE, 0, record.base, record.outline);
    }
}
