// Lets a proof go on behind an operator that it cannot prove. That operator's inputs are given made-up values. A result
// of the NPU that has the same values as one of the operator's, and as no other, takes that one's form. So the operator
// is tested alone.
#include "compiler/prove/samples.h"
#include "compiler/prove/sides.h"

enum { AMBIGUOUS = UINT32_MAX, LEAST_SAMPLES = 24, MOST_SAMPLES = 1024, VALUES_WANTED = 1 << 16 };

static const int64_t most_work = INT64_C(256) << 20, most_values_held = INT64_C(64) << 20;

// It is opened when the NPU first makes something of its inputs that the source has not.
typedef struct {
    int index;
    int next;        // another that reads some of the same terms, plus 1
    int64_t missing; // results that the NPU has yet to make
    bool is_open, is_touched;
    Arena arena;
    Sampler sampler;
    NumberTable signatures; // the source's terms, by their values
} CutOperator;

struct CutSearch {
    Sides *sides;
    LIST(CutOperator) cuts;
    NumberTable readers; // for the fingerprint of an input, the first of `cuts` that has it, plus 1
    NumberTable results; // for that of a result that is still missing, its cut plus 1
    NumberTable merged;  // for a term of the source, its place among the sides' merged pairs plus 1
    int64_t work_left;
};

enum { FOUND = UINT32_MAX }; // in `results`

static const SymbolicOperator *operator_at(const Sides *sides, int index) {
    return &sides->request->source->operators.items[index];
}

// How many terms a tensor has, if they are integers.
static int64_t integers_in(const Sides *sides, int tensor) {
    if (tensor == NO_TENSOR || !sides->source.tensors[tensor])
        return 0;
    const Tensor *own = &sides->request->source->tensors.items[tensor];
    return type_is_integer(own->type) && !own->data ? element_total(own) : 0;
}

// A call whose results only leave the network needs no search: their places say which is which.
static bool needs_cut(const Sides *sides, int index, const bool *is_read) {
    const SymbolicOperator *op = operator_at(sides, index);
    bool needs = (sides->lifted[index] == LIFTED_CALL || sides->method.is_suspect[index]) && op->outputs.count == 1 &&
                 is_read[op->outputs.items[0]] && integers_in(sides, op->outputs.items[0]);
    FOR_EACH (input, &op->inputs)
        needs &= *input == NO_TENSOR || type_is_integer(sides->request->source->tensors.items[*input].type);
    return needs;
}

static void add_cut(CutSearch *search, int index) {
    Sides *sides = search->sides;
    const SymbolicOperator *op = operator_at(sides, index);
    uint32_t number = (uint32_t)search->cuts.count + 1;
    CutOperator cut = {.index = index};
    FOR_EACH (input, &op->inputs)
        for (int64_t i = 0, count = integers_in(sides, *input); i < count; i++) {
            Term term = sides->source.tensors[*input][i];
            if (term_is_constant(sides->terms, term))
                continue;
            uint32_t *reader = number_slot(sides->arena, &search->readers, term_fingerprint(sides->terms, term));
            cut.next = *reader && *reader != number ? (int)*reader : cut.next;
            *reader = number;
        }
    for (int64_t i = 0, count = integers_in(sides, op->outputs.items[0]); i < count; i++) {
        Term term = sides->source.tensors[op->outputs.items[0]][i];
        Residue print = term_fingerprint(sides->terms, term);
        if (!term_is_constant(sides->terms, term) && !number_find(&search->results, print))
            *number_slot(sides->arena, &search->results, print) = number, cut.missing++;
    }
    PUSH(sides->arena, &search->cuts, cut);
}

CutSearch *cuts_create(Sides *sides) {
    const SymbolicNetwork *source = sides->request->source;
    bool *is_read = NEW_ARRAY(sides->arena, bool, source->tensors.count);
    for (int index = 0; index < source->operators.count; index++)
        FOR_EACH (input, &source->operators.items[index].inputs)
            if (*input != NO_TENSOR)
                is_read[*input] = true;
    CutSearch *search = NEW(sides->arena, CutSearch);
    *search = (CutSearch){sides, .work_left = most_work / (sides->request->is_hurried ? 256 : 1)};
    for (int index = 0; index < source->operators.count; index++)
        if (needs_cut(sides, index, is_read))
            add_cut(search, index);
    return search->cuts.count ? search : NULL;
}

static void close_cut(CutOperator *cut) {
    arena_free(&cut->arena);
    cut->is_open = false;
    cut->missing = 0;
}

void cuts_destroy(CutSearch *search) {
    if (search)
        FOR_EACH (cut, &search->cuts)
            close_cut(cut);
}

// A term is known by its values with its base or, if they vary enough to tell anything, by its values alone. 0 is none.
static void signatures_of(CutOperator *cut, Term term, uint64_t signatures[2]) {
    enum { LEAST_CHANGES = 4 };
    const int64_t *values = sample_term(&cut->sampler, term);
    int changes = 0;
    for (int i = 1; values && i < cut->sampler.count; i++)
        changes += values[i] != values[i - 1];
    uint64_t identity = values ? bytes_identity(0, values, (size_t)cut->sampler.count * sizeof *values) : 0;
    signatures[0] = values ? field_mix(identity, term_record(cut->sampler.terms, term)->base) : 0;
    signatures[1] = changes < LEAST_CHANGES ? 0 : identity;
}

static void sign(CutOperator *cut, Term term) {
    const Terms *terms = cut->sampler.terms;
    uint64_t signatures[2];
    signatures_of(cut, term, signatures);
    for (int i = 0; i < COUNT_OF(signatures) && signatures[i]; i++) {
        uint32_t *slot = number_slot(&cut->arena, &cut->signatures, signatures[i]);
        if (!*slot)
            *slot = term;
        else if (*slot != AMBIGUOUS && term_record(terms, *slot)->base != term_record(terms, term)->base)
            *slot = AMBIGUOUS;
    }
}

static bool follows_from(const Sides *sides, Term term, int index) {
    while (term && source_operator_of(sides, term) > index)
        term = chain_parent(sides->terms, term);
    return term >= sides->starts[index] && term;
}

// The functions of an operator's results count too, since a compiler may fuse them into its last step.
static void sign_results(const Sides *sides, CutOperator *cut) {
    for (int index = cut->index; index < sides->request->source->operators.count; index++) {
        const IntList *outputs = &operator_at(sides, index)->outputs;
        int64_t count =
            outputs->count && sides->lifted[index] != LIFTED_MOVE ? integers_in(sides, outputs->items[0]) : 0;
        for (int64_t i = 0; i < count; i++) {
            Term term = sides->source.tensors[outputs->items[0]][i];
            if (term_is_constant(sides->terms, term))
                continue;
            if (index > cut->index && !follows_from(sides, term, cut->index))
                break;
            sign(cut, term);
        }
    }
}

static void open_cut(CutSearch *search, CutOperator *cut) {
    Sides *sides = search->sides;
    LIST(Term) leaves = {0};
    FOR_EACH (input, &operator_at(sides, cut->index)->inputs)
        for (int64_t i = 0, count = integers_in(sides, *input); i < count; i++)
            PUSH(&cut->arena, &leaves, sides->source.tensors[*input][i]);
    int samples = (int)clamp64(VALUES_WANTED / max64(leaves.count, 1), LEAST_SAMPLES, MOST_SAMPLES);
    int64_t work = min64(search->work_left, most_values_held);
    cut->sampler = (Sampler){&cut->arena, sides->terms, samples, sides->request->seed, .work_left = work};
    cut->is_open = true;
    sampler_add_leaves(&cut->sampler, leaves.items, leaves.count);
    sign_results(sides, cut);
    search->work_left -= work - cut->sampler.work_left;
}

// Whether it is a result of a cut operator, which is then no longer missing.
static bool take_result(CutSearch *search, Term term) {
    Residue print = term_fingerprint(search->sides->terms, term);
    uint32_t number = number_find(&search->results, print);
    if (number && number != FOUND) {
        search->cuts.items[number - 1].missing--;
        *number_slot(search->sides->arena, &search->results, print) = FOUND;
    }
    return number;
}

// Marks the cuts whose inputs the operation reads, or what has been made of those. False if there is none.
static bool touch_cuts(CutSearch *search, const Term *inputs, int64_t count) {
    enum { LOOKED_AT = 64 };
    const Terms *terms = search->sides->terms;
    bool touches = false;
    for (int64_t i = 0; i < count; i++)
        for (int number = (int)number_find(&search->readers, term_fingerprint(terms, inputs[i])); number;
             number = search->cuts.items[number - 1].next)
            search->cuts.items[number - 1].is_touched = true;
    FOR_EACH (cut, &search->cuts) {
        for (int64_t i = 0; cut->is_open && !cut->is_touched && i < count; i += count / LOOKED_AT + 1)
            cut->is_touched = !term_is_constant(terms, inputs[i]) && sampler_knows(&cut->sampler, inputs[i]);
        touches |= cut->is_touched &= cut->missing > 0;
    }
    return touches;
}

static Term counterpart_in(CutSearch *search, CutOperator *cut, Term result) {
    if (!cut->is_open)
        open_cut(search, cut);
    uint64_t signatures[2];
    int64_t before = cut->sampler.work_left;
    signatures_of(cut, result, signatures);
    search->work_left -= before - cut->sampler.work_left;
    // A doubted result may be a constant to the simulator, as that of a dead channel is.
    Term same = chain_parent(search->sides->terms, result);
    same = same && term_is_constant(search->sides->terms, same) ? same : NO_TERM;
    for (int i = 0; i < COUNT_OF(signatures) && signatures[i] && !same; i++)
        same = number_find(&cut->signatures, signatures[i]);
    return same == AMBIGUOUS ? NO_TERM : same;
}

static Term merged(CutSearch *search, const CutOperator *cut, Term result, Term same) {
    Sides *sides = search->sides;
    if (term_fingerprint(sides->terms, result) == term_fingerprint(sides->terms, same))
        return result;
    sides->is_merged[cut->index] = true;
    uint32_t *place = number_slot(sides->arena, &search->merged, same);
    if (!*place)
        PUSH(sides->arena, &sides->merged, (TermPair){.source = same}), *place = (uint32_t)sides->merged.count;
    sides->merged.items[*place - 1].compiled = result;
    for (Term step = same; step >= sides->starts[cut->index] && !term_is_constant(sides->terms, step);
         step = chain_parent(sides->terms, step)) {
        sides->is_merged[source_operator_of(sides, step)] = true; // all that was fused is only tested
        take_result(search, step);
    }
    return term_restated(sides->terms, result, term_form(sides->terms, same));
}

void cuts_review(void *context, const TermRun inputs[2], Term *results, int64_t count) {
    CutSearch *search = context;
    bool touches = touch_cuts(search, inputs[0].terms, inputs[0].count);
    touches |= touch_cuts(search, inputs[1].terms, inputs[1].count);
    for (int64_t i = 0; touches && i < count && search->work_left > 0; i++) {
        if (term_is_constant(search->sides->terms, results[i]) || take_result(search, results[i]))
            continue;
        FOR_EACH (cut, &search->cuts) {
            Term same = cut->is_touched ? counterpart_in(search, cut, results[i]) : NO_TERM;
            if (same) {
                results[i] = merged(search, cut, results[i], same);
                break;
            }
        }
    }
    FOR_EACH (cut, &search->cuts) {
        cut->is_touched = false;
        if (cut->is_open && cut->missing <= 0)
            close_cut(cut);
    }
}
