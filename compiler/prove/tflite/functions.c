// Elementwise operators. The reference itself is run on every value of a narrow operand, and on each value that a wider
// one can take. Only int16 sums and products of two operands that vary are taken apart.
#include "common/ref/tflite/interpreter.h"
#include "compiler/prove/tflite/lifters.h"

enum { MOST_OPERANDS = 2 };

// An operator on vectors of any length.
typedef struct {
    Operator op;
    Tensor tensors[MOST_OPERANDS + 1]; // the output comes first
    int operands;
    bool has_failed;
} LoneOperator;

static LoneOperator *lone_operator(Arena *arena, const Operator *op, const Tensor *a, const Tensor *b,
                                   const Tensor *output) {
    static const int numbers[] = {0, 1, 2};
    LoneOperator *lone = NEW(arena, LoneOperator);
    *lone = (LoneOperator){{.code = op->code, .options = op->options}, .operands = b ? 2 : 1};
    lone->op.outputs = (IntList){(int *)numbers, 1, 0};
    lone->op.inputs = (IntList){(int *)numbers + 1, lone->operands, 0};
    const Tensor *given[] = {output, a, b};
    for (int i = 0; i <= lone->operands; i++)
        lone->tensors[i] = (Tensor){given[i]->name, given[i]->type, .quantisation = given[i]->quantisation};
    return lone;
}

static bool run_lone(LoneOperator *lone, int64_t count, const void *a, const void *b, void *results) {
    for (int i = 0; i <= lone->operands; i++)
        lone->tensors[i].shape = (Shape){1, {(int32_t)count}};
    Error error;
    lone->has_failed |= !reference_evaluate(&(Graph){.tensors = {lone->tensors, lone->operands + 1, 0}}, &lone->op,
                                            (const void *[]){a, b}, &results, &error);
    return !lone->has_failed;
}

// Each operand is the constant, or a range of values. Both ranges are tried in every combination.
typedef struct {
    LoneOperator *lone;
    ValueRange ranges[MOST_OPERANDS];
    const void *results; // or NULL, to run the operator on one value at a time
} OperatorCases;

static bool varies(ValueRange range) {
    return range.min != range.max;
}

static int32_t case_at(const void *parameters, int64_t a, int64_t b) {
    const OperatorCases *cases = parameters;
    const ValueRange *ranges = cases->ranges;
    int64_t first = clamp64(a, ranges[0].min, ranges[0].max);
    int64_t second = clamp64(varies(ranges[0]) ? b : a, ranges[1].min, ranges[1].max), result = 0;
    DataType type = cases->lone->tensors[0].type;
    if (cases->results)
        return (int32_t)element_load(cases->results, type,
                                     (first - ranges[0].min) * (ranges[1].max - ranges[1].min + 1) + second -
                                         ranges[1].min);
    run_lone(cases->lone, 1, &first, &second, &result);
    return (int32_t)element_load(&result, type, 0);
}

static Mapping *cases_mapping(Terms *terms, LoneOperator *lone, ValueRange a, ValueRange b) {
    OperatorCases cases = {lone, {a, b}, NULL};
    int64_t rows = a.max - a.min + 1, columns = b.max - b.min + 1;
    if (rows <= 1 << 16 && columns <= (1 << 16) / rows) {
        if ((terms->outlines.steps_left -= rows * columns) < 0)
            return lone->has_failed = true, NULL;
        Arena scratch = {0};
        void *firsts = NEW_ARRAY(&scratch, int32_t, rows * columns),
             *seconds = NEW_ARRAY(&scratch, int32_t, rows * columns);
        for (int64_t row = 0, at = 0; row < rows; row++)
            for (int64_t column = 0; column < columns; column++, at++) {
                element_store(firsts, lone->tensors[1].type, at, a.min + row);
                element_store(seconds, lone->tensors[lone->operands].type, at, b.min + column);
            }
        void *results = arena_alloc(terms->arena, (size_t)(rows * columns * type_bytes(lone->tensors[0].type)));
        run_lone(lone, rows * columns, firsts, seconds, results);
        cases.results = results;
        arena_free(&scratch);
    }
    Mapping mapping = {case_at, &cases, element_range(lone->tensors[0].type), ALL_VALUES, .monotone = NO_VALUES};
    return lone->has_failed ? NULL : mapping_of(&terms->outlines, mapping, sizeof cases);
}

Mapping *tabulated_operator(Terms *terms, const Operator *op, const Tensor *input, const Tensor *output) {
    return cases_mapping(terms, lone_operator(terms->arena, op, input, NULL, output), element_range(input->type),
                         (ValueRange){0});
}

// A quantised operator of two operands that vary, in parts.
typedef struct {
    RowFunction *function;
    Scaling scaling;
    StoredRange range;
    int32_t zero_points[MOST_OPERANDS];
} QuantisedPair;

static int32_t pair_at(const void *parameters, int64_t a, int64_t b) {
    const QuantisedPair *pair = parameters;
    int32_t first = (int32_t)a - pair->zero_points[0], second = (int32_t)b - pair->zero_points[1];
    pair->function(&pair->scaling, &first, &second, 1);
    return to_stored(first, pair->range);
}

static int32_t first_share_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const QuantisedPair *pair = parameters;
    int32_t centred = (int32_t)a - pair->zero_points[0];
    return pair->scaling.uses_shifts ? rounding_shift(centred, pair->scaling.a_shift)
                                     : aligned_operand(centred, pair->scaling.lift, pair->scaling.a);
}

typedef struct {
    const LiftedOperator *lifted;
    LoneOperator *lone;
    ValueRange types[MOST_OPERANDS];
    NumberTable with_constant; // mappings, by the constant and which operand it is
    Mapping *both;
    // For an int16 ADD, SUB or MUL:
    QuantisedPair pair;
    Mapping *shares[MOST_OPERANDS], *finish;
} FunctionWork;

static void prepare_int16_parts(FunctionWork *work) {
    const Call *call = &work->lifted->call;
    Terms *terms = work->lifted->terms;
    QuantisedPair *pair = &work->pair;
    pair->function = prepare_quantised_binary(call, &pair->scaling);
    pair->range = fused_range(call);
    for (int i = 0; i < MOST_OPERANDS; i++)
        pair->zero_points[i] = tensor_zero_point(call->inputs[i].tensor);
    Mapping mapping = {pair_at, pair, work->types[0], ALL_VALUES, .monotone = NO_VALUES};
    work->both = mapping_of(&terms->outlines, mapping, sizeof *pair);
    QuantisedPair sides[] = {*pair, *pair};
    sides[1].zero_points[0] = pair->zero_points[1];
    sides[1].scaling.a = pair->scaling.b;
    sides[1].scaling.a_shift = pair->scaling.b_shift;
    for (int i = 0; i < MOST_OPERANDS; i++)
        work->shares[i] = mapping_of(
            &terms->outlines,
            (Mapping){first_share_at, &sides[i], type_range(4, true), ALL_VALUES, .monotone = NO_VALUES}, sizeof *pair);
    work->finish =
        rescaling(terms, pair->scaling.uses_shifts ? multiplier_of(1) : pair->scaling.result, false, pair->range);
}

static Term of_int16_parts(const FunctionWork *work, Term a, Term b) {
    Terms *terms = work->lifted->terms;
    const QuantisedPair *pair = &work->pair;
    if (work->lifted->op->code == OP_MUL)
        return term_products(terms, work->finish, &a, pair->zero_points[0], &b, pair->zero_points[1], 1, 0);
    Addend addends[] = {{term_apply(terms, work->shares[0], a), 1},
                        {term_apply(terms, work->shares[1], b), pair->scaling.sign}};
    return term_sum(terms, work->finish, addends, COUNT_OF(addends), 0);
}

// Whether a mapping that is not known to be monotone can be applied to it.
static bool has_few_values(const Terms *terms, Term term) {
    const Outline *outline = term_outline(terms, term);
    return outline->kind == OUTLINE_STAIRS || range_within(outline->domain, (ValueRange){INT16_MIN, UINT16_MAX});
}

// NO_TERM if it cannot be lifted, here and below.
static Term with_constant(FunctionWork *work, int varying, Term term, int64_t constant) {
    Terms *terms = work->lifted->terms;
    uint64_t key = 2 * (uint64_t)constant + (uint64_t)varying;
    if (!has_few_values(terms, term))
        return NO_TERM;
    uint32_t known = number_find(&work->with_constant, key);
    if (!known) {
        ValueRange fixed = {constant, constant};
        Mapping *mapping =
            cases_mapping(terms, work->lone, varying ? fixed : work->types[0], varying ? work->types[1] : fixed);
        if (!mapping)
            return NO_TERM;
        known = *number_slot(terms->arena, &work->with_constant, key) = mapping->number + 1;
    }
    return term_apply(terms, terms->outlines.mappings.items[known - 1], term);
}

// Plain int32 arithmetic, which wraps.
static Term of_words(const FunctionWork *work, Term a, Term b) {
    Terms *terms = work->lifted->terms;
    OpCode code = work->lifted->op->code;
    Mapping *wrap = mapping_wrap(&terms->outlines);
    if (code != OP_MUL)
        return term_sum(terms, wrap, (Addend[]){{a, 1}, {b, code == OP_ADD ? 1 : -1}}, 2, 0);
    ValueRange x = term_range(terms, a), y = term_range(terms, b);
    bool fits = max64(-x.min, x.max) * max64(-y.min, y.max) <= LARGEST_VALUE;
    return fits ? term_products(terms, wrap, &a, 0, &b, 0, 1, 0) : NO_TERM;
}

static Term of_two_terms(FunctionWork *work, Term a, Term b) {
    Terms *terms = work->lifted->terms;
    const Operator *op = work->lifted->op;
    DataType type = work->lone->tensors[0].type;
    if ((op->code == OP_MAXIMUM || op->code == OP_MINIMUM) && op->options.activation == FUSED_NONE &&
        (type_needs_scale(type) || type == TYPE_INT32))
        return (op->code == OP_MAXIMUM ? term_maximum : term_minimum)(terms, (Term[]){a, b}, 2);
    if ((op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL) && op->options.activation == FUSED_NONE &&
        type == TYPE_INT32 && !is_quantised(work->lone->tensors))
        return of_words(work, a, b);
    if (term_is_constant(terms, b))
        return with_constant(work, 0, a, term_range(terms, b).min);
    if (term_is_constant(terms, a))
        return with_constant(work, 1, b, term_range(terms, a).min);
    if (!work->both && !(work->both = cases_mapping(terms, work->lone, work->types[0], work->types[1])))
        return NO_TERM;
    Term combined = term_combine(terms, work->both, a, b);
    if (combined)
        return combined;
    if (type_bytes(type) == 1)
        return term_pair(terms, work->both, a, work->types[0], b, work->types[1]);
    return work->finish ? of_int16_parts(work, a, b) : NO_TERM;
}

static bool is_simple(const Tensor *tensor) {
    return type_bytes(tensor->type) <= 4 && tensor->quantisation.count <= 1;
}

bool lift_function(const LiftedOperator *lifted) {
    const Operator *op = lifted->op;
    const Tensor *a = lifted->call.inputs[0].tensor, *b = optional_input(&lifted->call, 1).tensor;
    const Tensor *output = lifted->call.outputs[0].tensor;
    int64_t count = element_total(output);
    if (!is_simple(a) || !is_simple(output) || (b ? !is_simple(b) : element_total(a) != count))
        return false;
    FunctionWork work = {lifted, lone_operator(lifted->terms->arena, op, a, b, output),
                         .types = {element_range(a->type), element_range((b ? b : a)->type)}};
    if (b && output->type == TYPE_INT16 && is_quantised(output) &&
        (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL))
        prepare_int16_parts(&work);
    const Term *firsts = input_terms(lifted, 0), *seconds = b ? input_terms(lifted, 1) : NULL;
    bool repeats[] = {element_total(a) != count, b && element_total(b) != count};
    Term *results = output_terms(lifted);
    for (int64_t i = 0; i < count; i++) {
        Term first = firsts[repeats[0] ? broadcast_index(&a->shape, &output->shape, i) : i];
        results[i] =
            b ? of_two_terms(&work, first, seconds[repeats[1] ? broadcast_index(&b->shape, &output->shape, i) : i])
              : with_constant(&work, 0, first, 0);
        if (!results[i] || work.lone->has_failed)
            return false;
    }
    return true;
}
