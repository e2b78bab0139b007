// Terms: what each element of a tensor is, as a function of the network's inputs.
//
// A term has a fingerprint and a recipe. Equal fingerprints mean equal functions, but for the chance of a collision;
// unequal ones mean nothing. A sum's fingerprint is the sum of its operands', so it is the linear form's value at a
// random point, whatever the order and the grouping. The recipe is the arithmetic that made the term, and serves to
// compute it for given inputs.
#pragma once

#include "compiler/prove/terms/outlines.h"

typedef uint32_t Term; // terms are numbered as they are made, so operands come before what uses them
enum { NO_TERM = 0 };

typedef enum {
    TERM_FREE,     // an input, a constant, or a value that nothing is known of
    TERM_APPLY,    // mapping(a)
    TERM_BINARY,   // mapping(a, b)
    TERM_SUM,      // mapping(constant + the weighted operands)
    TERM_LAYER,    // the same, as an element of a SumLayer
    TERM_PRODUCTS, // mapping(constant + the products of the operands, two by two)
    TERM_MAXIMUM,  // or, if the constant is not 0, the minimum
    TERM_PLACE,    // which operand is the first to be that
    TERM_CHOICE,   // the first operand is the number of one of the others
    TERM_RESULT,   // an element of what a TermCall gives
} TermKind;

// The term's value is its outline of a base. That is a sum, a maximum, a pair of bytes, or something free.
typedef struct {
    Residue base;
    uint32_t outline : 28, kind : 4;
    uint32_t recipe; // where it starts in the pages, or the number of a layer or a call
} TermRecord;

typedef struct {
    Term term;
    int32_t weight;
} Addend;

typedef LIST(Addend) AddendList;

// Sums over windows with constant weights: a convolution of any kind, or a matrix product.
typedef struct {
    const Term *inputs; // rows x columns x depth
    int32_t input_rows, input_columns, depth, zero_point;
    int32_t rows, columns, channels;
    int32_t taps_y, taps_x;
    const int32_t *tap_rows, *tap_columns; // for each output and each of its taps: the input's, or -1 for none
    int32_t group_inputs, group_outputs;   // each group of outputs reads its own group of inputs
    const int16_t *weights;                // channels x taps_y x taps_x x group_inputs
    const int64_t *biases;
    Mapping *const *mappings; // for each channel
    Term first;               // set by the store: the outputs follow it, row by row
} SumLayer;

// An operator that is not looked into.
typedef struct {
    const Term *inputs;
    int64_t input_count, result_count;
    // False if it cannot be computed on these values. It may be NULL.
    bool (*compute)(const void *context, const int64_t *inputs, int64_t *results);
    const void *context;
    Term first; // set by the store
} TermCall;

// What an index chooses among.
typedef struct {
    const Term *terms;
    Mapping *table; // in place of those, if they are constants
    int count;
    ValueRange range;
    Residue print;
} TermOptions;

// A function of two integers that has a formula, and all the values that a source can give it.
typedef struct {
    Mapping *mapping;
    ValueRange first, second; // the second is not negative
    const int32_t *values;    // of the first, or NULL for all in its range
    int value_count;
} FormulaModel;

typedef struct {
    const FormulaModel *model;
    Term first, result;
} FormulaUse;

// How to get the form of a ramp of an operand in some range. It has no outline if the mapping is to be listed.
typedef struct {
    OutlineId outline;
    uint64_t key;
} RampPlan;

// What a source has that its compiled model may do in other steps. The tables are by fingerprints.
typedef struct {
    bool is_complete;    // the terms from here on are the compiled model's
    NumberTable widened; // bytes that went into 32-bit arithmetic
    LIST(Term) pairs;
    const bool *is_twin;           // for each of the source's terms, whether the compiled model has made it; or NULL
    int indexed;                   // of those, so far
    NumberTable paired, pair_keys; // their operands: each, and both together
    LIST(FormulaUse) formulas;
    NumberTable formula_leaves, formula_keys;
    Map decided; // for a model and a program: the number of the line between them plus 1, or 0
    int refuted;
    NumberTable checked_indices;
    bool has_places;
    Map place_outlines;
    int64_t key_unit; // the last that keys had
    Residue key_inverse;
    NumberTable sums; // of products: their ranges' outlines, which are narrower than those of other ways to get them
    NumberTable ramps, planned_lines;
    LIST(RampPlan) ramp_plans;
    bool lists_ramps; // by their steps, like any other mapping
} SourcePatterns;

enum { TERMS_PER_CHUNK = 1 << 14 };

typedef struct {
    Arena *arena;
    Outlines outlines;
    LIST(TermRecord *) chunks;
    Term count;
    LIST(uint32_t *) recipe_pages;
    uint32_t recipe_words; // in use, or passed over
    uint64_t unknowns;
    LIST(SumLayer) layers;
    LIST(TermCall) calls;
    LIST(TermOptions) options;
    NumberTable constants;
    SourcePatterns patterns;
    AddendList scratch;
    LIST(struct SetMember) members; // scratch too
    int64_t bytes_left;             // once they run out, those who make terms should stop
    int64_t steps_in_reserve;
    bool is_hurried;
} Terms;

Terms *terms_create(Arena *arena, uint64_t seed, bool is_hurried);

// Each side of a proof may list so many steps, and each of its operators half of what is left. So one that needs too
// many leaves some for the rest.
void terms_start_side(Terms *terms);
void terms_start_operator(Terms *terms);

// Whether there is room for this many more terms, each with this many operands of its own.
bool terms_have_room(const Terms *terms, int64_t count, int64_t operands);

static inline TermRecord *term_record(const Terms *terms, Term term) {
    return &terms->chunks.items[term / TERMS_PER_CHUNK][term % TERMS_PER_CHUNK];
}

static inline const Outline *term_outline(const Terms *terms, Term term) {
    return outline_at(&terms->outlines, term_record(terms, term)->outline);
}

static inline ValueRange term_range(const Terms *terms, Term term) {
    return term_outline(terms, term)->range;
}

static inline bool term_is_constant(const Terms *terms, Term term) {
    ValueRange range = term_range(terms, term);
    return range.min == range.max;
}

static inline Residue term_fingerprint(const Terms *terms, Term term) {
    return outline_fingerprint(term_outline(terms, term), term_record(terms, term)->base);
}

// The same as comparing their fingerprints, but quicker where they were made alike.
static inline bool terms_are_equal(const Terms *terms, Term a, Term b) {
    const Outline *x = term_outline(terms, a), *y = term_outline(terms, b);
    return (term_record(terms, a)->base == term_record(terms, b)->base && x->kind == OUTLINE_STAIRS &&
            y->kind == OUTLINE_STAIRS && !memcmp(x->ends, y->ends, sizeof x->ends)) ||
           term_fingerprint(terms, a) == term_fingerprint(terms, b);
}

// How far the store had got.
typedef struct {
    Term count;
    uint32_t recipe_words;
    int layers;
    size_t constants;
    int64_t bytes_left;
} TermsMark;

TermsMark terms_mark(const Terms *terms);
// Forgets the terms made since, which nothing may still refer to. It does nothing and fails if one is a new constant.
bool terms_roll_back(Terms *terms, TermsMark mark);

Term term_constant(Terms *terms, int64_t value);
Term term_unknown(Terms *terms, ValueRange range); // equal to no other
Term term_apply(Terms *terms, Mapping *mapping, Term a);

// mapping(a, b), if both are functions of one base. Otherwise NO_TERM.
Term term_combine(Terms *terms, const Mapping *mapping, Term a, Term b);
// mapping(a, b) by all its cases, for operands of these two types of byte.
Term term_pair(Terms *terms, const Mapping *mapping, Term a, ValueRange a_type, Term b, ValueRange b_type);
// mapping(a, b), which can be computed but equals nothing that was made otherwise.
Term term_binary(Terms *terms, const Mapping *mapping, Term a, Term b);

// The same for all who give the same mapping and equal operands. The mapping is defined for them.
Term term_function(Terms *terms, const Mapping *mapping, Term a, Term b);
// These are computed as before, but equal nothing: all terms since a mark, and one that stands for `a`.
void terms_doubt(Terms *terms, TermsMark mark);
Term term_doubted(Terms *terms, Term a, ValueRange range);

// sums.c

Term term_sum(Terms *terms, Mapping *mapping, const Addend *addends, int count, int64_t constant);
// mapping(constant + the sum of (a[i] - a_zero) * (b[i] - b_zero))
Term term_products(Terms *terms, Mapping *mapping, const Term *a, int32_t a_zero, const Term *b, int32_t b_zero,
                   int count, int64_t constant);
// Returns the first output. The store keeps pointing at the layer's arrays.
Term terms_of_layer(Terms *terms, SumLayer layer);

// recognition.c

// For a source. Tell of bytes that an operator widens to 32 bits, and of each result that one narrows from there. If
// that is a short function of two such bytes, it is replaced by its pair, which has only the low `bytes` of it.
void terms_note_widening(Terms *terms, const Term *bytes, int64_t count, bool is_signed);
Term term_narrowed(Terms *terms, Term term, int bytes, bool is_signed);
// Tells that `result` is model->mapping(a, b). The model must last.
void terms_note_formula(Terms *terms, const FormulaModel *model, Term a, Term b, Term result);

// For a compiled model's narrow results. Each gives the term itself, unless it finds the steps to be a function of the
// operands of one of the source's pairs, or the same as one of its formulas.
Term term_as_pair(Terms *terms, Term term, int bytes, bool is_signed);
Term term_as_formula(Terms *terms, Term term, int bytes, bool is_signed);

// choices.c

int terms_add_options(Terms *terms, const Term *options, int count); // returns their number
Term term_choice(Terms *terms, int options, Term index);             // the index lies within them
// An index below `count` that equals this one wherever the reference takes it, or NO_TERM.
Term term_checked_index(Terms *terms, Term index, int64_t count);

// places.c

Term term_place(Terms *terms, const Term *operands, int count, bool of_least);
Term term_as_place(Terms *terms, Term term); // the term itself, unless it is a function of such a place

Term term_as_matched_place(Terms *terms, Term term); // the same, for a maximum that has just been made

// extremes.c

Term term_maximum(Terms *terms, const Term *operands, int count);
Term term_minimum(Terms *terms, const Term *operands, int count);

// Returns the first result. Calls with the same `identity` and equal inputs give equal results. `ranges` has one for
// each of `pieces` runs of results, and `sizes` their lengths.
Term terms_of_call(Terms *terms, TermCall call, uint64_t identity, const ValueRange *ranges, const int64_t *sizes,
                   int pieces);

// recipes.c

// How a term was made, but for a TERM_RESULT's operands, which are its call's.
typedef struct {
    TermKind kind;
    const Mapping *mapping;
    int64_t constant;
    AddendList operands; // those of a product have their zero points for weights; unweighted ones have 1
} TermRecipe;

// It reuses the recipe's list. Operands of weight 0 are left out of sums.
void term_recipe(Arena *arena, const Terms *terms, Term term, TermRecipe *recipe);

// The operands of a TERM_APPLY or a TERM_BINARY.
const Term *unweighted_operands(const Terms *terms, Term term);

// For the files of this folder.
int operand_count(const Terms *terms, Term term); // at most

static inline Term terms_add(Terms *terms, TermKind kind, uint32_t recipe, Residue base, OutlineId outline) {
    if (terms->count / TERMS_PER_CHUNK == (Term)terms->chunks.count)
        PUSH(terms->arena, &terms->chunks, NEW_ARRAY(terms->arena, TermRecord, TERMS_PER_CHUNK));
    terms->bytes_left -= (int64_t)(sizeof(TermRecord) + sizeof(Term));
    *term_record(terms, terms->count) = (TermRecord){base, outline, kind, recipe};
    return terms->count++;
}

uint32_t terms_add_recipe(Terms *terms, const Mapping *mapping, int64_t constant, const Addend *operands, int count);
void layer_operands(Arena *arena, const SumLayer *layer, int64_t element, AddendList *operands, int64_t *constant);

// The base and outline of mapping(outline(base)). What cannot be outlined becomes a base of its own.
typedef struct {
    Residue base;
    OutlineId outline;
} TermForm;

TermForm form_apply(Terms *terms, Mapping *mapping, TermForm form);
// Where the mapping is defined, that base is the same for the same mapping of the same operand.
TermForm form_unlisted(Terms *terms, const Mapping *mapping, ValueRange range, Residue operand);
TermForm form_unknown(Terms *terms, ValueRange range);

// ramps.c

enum { LEAST_RAMP_STEPS = 1 << 12 };

static inline bool may_be_ramp(const Mapping *mapping) {
    return mapping->ramp.multiplier > 0 && mapping->results.max - mapping->results.min >= LEAST_RAMP_STEPS;
}

RampPlan plan_ramp(Terms *terms, const Mapping *mapping, ValueRange range);
RampPlan ramp_for_line(Terms *terms, const Mapping *mapping, OutlineId line); // the same, remembered
TermForm form_of_ramp(const RampPlan *plan, const Mapping *mapping, Residue operand);

// It is computed as `term` is, and has this form.
Term term_restated(Terms *terms, Term term, TermForm form);

static inline TermForm term_form(const Terms *terms, Term term) {
    return (TermForm){term_record(terms, term)->base, term_record(terms, term)->outline};
}
