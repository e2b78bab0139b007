// SOFTMAX. Up to the sum of a row's exps it is made of the usual terms. Each result is then a function of one exp and
// that sum, with too many cases to try, so it is given as a formula.
#include "compiler/prove/terms/algebra.h"
#include "compiler/prove/tflite/lifters.h"

enum { BYTE_DISTANCES = 256, LONGEST_ROW = 4095 }; // the sum of a longer one may not fit 31 bits

// These take an element less its row's maximum, which is never above 0.

static int32_t byte_exp_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    return ((const int32_t *)parameters)[clamp64(-a, 0, BYTE_DISTANCES - 1)];
}

static int32_t wide_argument_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    return wide_softmax_argument(*(const Multiplier *)parameters, (int32_t)clamp64(-a, 0, UINT16_MAX));
}

static int32_t addend_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    return rounding_shift((int32_t)a, *(const int32_t *)parameters);
}

static int32_t on_curve_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    return curve_at(parameters, saturate16(a));
}

static Mapping *curve_mapping(Terms *terms, const Curve *curve) {
    return mapping_of(&terms->outlines,
                      (Mapping){on_curve_at, curve, type_range(2, true), ALL_VALUES, .monotone = NO_VALUES},
                      sizeof *curve);
}

typedef struct {
    int64_t low, high, output_bits;
    Mapping *reciprocal; // for int16
} SoftmaxEnd;

static int32_t byte_result_at(const void *parameters, int64_t exp, int64_t sum) {
    const SoftmaxEnd *end = parameters;
    return to_stored(rescale((int32_t)exp, byte_softmax_share(max64(sum, 1), (int)end->output_bits)),
                     (StoredRange){end->low, end->high, (int32_t)end->low});
}

static Quantity high_product_formula(Algebra *algebra, Quantity a, Quantity b) {
    return quantity_within(algebra, quantity_rounding_shift(algebra, quantity_product(algebra, a, b), 31),
                           type_range(4, true));
}

// fixed_reciprocal's mantissa, for a divisor from a half to 1.
static Quantity reciprocal_formula(Algebra *algebra, Quantity d) {
    const ValueRange word = type_range(4, true);
    Quantity estimate = high_product_formula(algebra, d, quantity_constant(algebra, -1010580540));
    estimate = quantity_within(algebra, quantity_line(algebra, estimate, 1, 1515870810), word);
    for (int step = 0; step < 3; step++) {
        Quantity error = quantity_line(algebra, high_product_formula(algebra, d, estimate), -1, 1 << 29);
        Quantity change = high_product_formula(algebra, estimate, quantity_within(algebra, error, word));
        change = quantity_within(algebra, quantity_line(algebra, change, 4, 0), word);
        estimate = quantity_within(algebra, quantity_sum(algebra, estimate, change, 1), word);
    }
    return quantity_clamp(algebra, quantity_line(algebra, estimate, 2, 0), word);
}

static Quantity byte_result_formula(Algebra *algebra, const void *parameters, Quantity exp, Quantity sum) {
    const SoftmaxEnd *end = parameters;
    int zeros = quantity_leading_zeros(algebra, sum), shift = 31 + SUM_OF_EXPS_BITS - (int)end->output_bits - zeros;
    if (shift < 0)
        return quantity_undecided(algebra);
    Quantity reciprocal = reciprocal_formula(algebra, quantity_line(algebra, sum, INT64_C(1) << (zeros - 1), 0));
    Quantity share =
        quantity_within(algebra, high_product_formula(algebra, exp, reciprocal), (ValueRange){0, INT32_MAX});
    return quantity_clamp(algebra, quantity_line(algebra, quantity_rounding_shift(algebra, share, shift), 1, end->low),
                          (ValueRange){end->low, end->high});
}

static int32_t wide_result_at(const void *parameters, int64_t exp, int64_t sum) {
    return wide_softmax_result(((const SoftmaxEnd *)parameters)->reciprocal->parameters, (int32_t)exp, sum);
}

static Quantity wide_result_formula(Algebra *algebra, const void *parameters, Quantity exp, Quantity sum) {
    const SoftmaxEnd *end = parameters;
    int top_bit = 31 - quantity_leading_zeros(algebra, quantity_within(algebra, sum, (ValueRange){2, INT32_MAX}));
    Quantity mantissa =
        quantity_rounding_shift(algebra, quantity_line(algebra, sum, INT64_C(1) << (30 - top_bit), 0), 14);
    mantissa = quantity_clamp(algebra, quantity_line(algebra, mantissa, 1, INT16_MIN - (1 << 16)), type_range(2, true));
    Quantity product = quantity_product(algebra, exp, quantity_mapped(algebra, end->reciprocal, mantissa, NULL));
    return quantity_clamp(algebra, quantity_rounding_shift(algebra, product, top_bit), (ValueRange){0, INT16_MAX});
}

typedef struct {
    Terms *terms;
    Mapping *steps[2]; // from an element less the maximum to its exp; the second may be NULL
    Mapping *addend;   // from there to what it adds to the sum
    FormulaModel *model;
    // For two classes of bytes, which are a pair, as is all that is recognised as a function of them:
    Mapping *of_two, *greater; // the result, from its own element and the other; their maximum
} SoftmaxWork;

// One element of each row is its maximum, so the sum has at least that one's addend.
static void find_domain(const SoftmaxWork *work, ValueRange distances, int64_t length) {
    ValueRange exps = {INT32_MAX, INT32_MIN};
    int64_t at_maximum = 0;
    for (int64_t a = distances.min; a <= distances.max; a++) {
        at_maximum = mapping_at(work->steps[0], a, 0);
        at_maximum = work->steps[1] ? mapping_at(work->steps[1], at_maximum, 0) : at_maximum;
        exps = (ValueRange){min64(exps.min, at_maximum), max64(exps.max, at_maximum)};
    }
    int64_t own = mapping_at(work->addend, at_maximum, 0);
    work->model->first = exps;
    work->model->second = (ValueRange){own + (length - 1) * mapping_at(work->addend, exps.min, 0),
                                       own + (length - 1) * mapping_at(work->addend, exps.max, 0)};
}

static void prepare_work(SoftmaxWork *work, const Normaliser *normaliser, bool is_wide, int64_t length) {
    Terms *terms = work->terms;
    Outlines *store = &terms->outlines;
    const ValueRange word = type_range(4, true);
    SoftmaxEnd end = {normaliser->range.low, normaliser->range.high, normaliser->output_bits, NULL};
    Mapping result = {byte_result_at, &end, {end.low, end.high}, ALL_VALUES, NO_VALUES, .formula = byte_result_formula};
    int32_t bits = is_wide ? 0 : SUM_OF_EXPS_BITS;
    work->addend = mapping_of(store, (Mapping){addend_at, &bits, word, word, .monotone = word}, sizeof bits);
    if (is_wide) {
        Mapping argument = {wide_argument_at, &normaliser->multiplier, type_range(2, true), ALL_VALUES,
                            .monotone = NO_VALUES};
        if (normaliser->multiplier.exponent < 16) // nothing wraps
            argument.monotone = ALL_VALUES;
        work->steps[0] = mapping_of(store, argument, sizeof(Multiplier));
        work->steps[1] = curve_mapping(terms, &normaliser->exp);
        end.reciprocal = curve_mapping(terms, &normaliser->reciprocal);
        result.at = wide_result_at, result.formula = wide_result_formula, result.results.min = 0;
    } else {
        work->steps[0] =
            mapping_of(store, (Mapping){byte_exp_at, normaliser->exps, word, ALL_VALUES, .monotone = NO_VALUES},
                       sizeof normaliser->exps);
        work->model->values = work->steps[0]->parameters;
        work->model->value_count = BYTE_DISTANCES;
    }
    work->model->mapping = mapping_of(store, result, sizeof end);
    find_domain(work, (ValueRange){is_wide ? -UINT16_MAX : -UINT8_MAX, 0}, length);
}

typedef struct {
    int32_t by_lead[2 * BYTE_DISTANCES - 1];
} TwoClasses;

static int32_t two_classes_at(const void *parameters, int64_t own, int64_t other) {
    return ((const TwoClasses *)parameters)->by_lead[own - other + UINT8_MAX];
}

static int32_t greater_at(const void *parameters, int64_t a, int64_t b) {
    (void)parameters;
    return (int32_t)max64(a, b);
}

// A compiler may look their results up in a table.
static void prepare_two_classes(SoftmaxWork *work, ValueRange type) {
    TwoClasses table;
    for (int lead = -UINT8_MAX; lead <= UINT8_MAX; lead++) {
        int64_t own = mapping_at(work->steps[0], lead, 0), other = mapping_at(work->steps[0], -lead, 0);
        int64_t sum = mapping_at(work->addend, own, 0) + mapping_at(work->addend, other, 0);
        table.by_lead[lead + UINT8_MAX] = (int32_t)mapping_at(work->model->mapping, own, sum);
    }
    Mapping mapping = {two_classes_at, &table, work->model->mapping->results, ALL_VALUES, .monotone = NO_VALUES};
    work->of_two = mapping_of(&work->terms->outlines, mapping, sizeof table);
    work->greater = mapping_of(&work->terms->outlines,
                               (Mapping){greater_at, &type, type, ALL_VALUES, .monotone = NO_VALUES}, sizeof type);
}

static void lift_row(const SoftmaxWork *work, const Term *row, int length, ValueRange type, Addend *room,
                     Term *results) {
    Terms *terms = work->terms;
    bool is_pair = work->of_two && !term_is_constant(terms, row[0]) && !term_is_constant(terms, row[1]);
    Term maximum =
        is_pair ? term_pair(terms, work->greater, row[0], type, row[1], type) : term_maximum(terms, row, length);
    Term *exps = results;
    for (int i = 0; i < length; i++) {
        exps[i] = term_sum(terms, work->steps[0], (Addend[]){{row[i], 1}, {maximum, -1}}, 2, 0);
        exps[i] = work->steps[1] ? term_apply(terms, work->steps[1], exps[i]) : exps[i];
        room[i] = (Addend){term_apply(terms, work->addend, exps[i]), 1};
    }
    Term sum = term_sum(terms, mapping_line(&terms->outlines, 1, 0), room, length, 0);
    for (int i = 0; i < length; i++) {
        Term exp = exps[i];
        results[i] = is_pair ? term_pair(terms, work->of_two, row[i], type, row[1 - i], type)
                             : term_function(terms, work->model->mapping, exp, sum);
        terms_note_formula(terms, work->model, exp, sum, results[i]);
    }
}

bool lift_softmax(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    const Tensor *input = call->inputs[0].tensor, *output = call->outputs[0].tensor;
    Terms *terms = lifted->terms;
    int64_t count = element_total(input), length = last_dimension(call->inputs[0]);
    bool is_wide = input->type == TYPE_INT16;
    if (!is_quantised(input) || !type_needs_scale(input->type) || !type_needs_scale(output->type) ||
        (is_wide && output->type != TYPE_INT16) || element_total(output) != count ||
        length > (is_wide ? UINT16_MAX : LONGEST_ROW) || !(lifted->op->options.beta >= 0) ||
        !terms_have_room(terms, 4 * count, 4))
        return false;
    Normaliser normaliser;
    prepare_softmax(call, &normaliser);
    SoftmaxWork work = {terms, .model = NEW(terms->arena, FormulaModel)};
    prepare_work(&work, &normaliser, is_wide, length);
    if (work.model->first.min < 0 || work.model->second.min < 2)
        return false;
    if (length == 2 && !is_wide)
        prepare_two_classes(&work, element_range(input->type));
    const Term *inputs = input_terms(lifted, 0);
    Term *results = output_terms(lifted);
    Addend *room = NEW_ARRAY(call->scratch, Addend, length);
    for (int64_t first = 0; first < count; first += length)
        lift_row(&work, inputs + first, (int)length, element_range(input->type), room, results + first);
    return true;
}
