#include "compiler/prove/tosa/lifters.h"

#include <stdlib.h>

typedef struct {
    const TosaCall *call;
    int64_t input_zero, output_zero, multiplier, low, high;
    int32_t shift, double_round;
} ChannelRescale;

static int32_t rescale_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const ChannelRescale *by = parameters;
    return (int32_t)clamp64(tosa_scale(by->call, a - by->input_zero, by->multiplier, by->shift, by->double_round) +
                                by->output_zero,
                            by->low, by->high);
}

// The operands for which a product with `factor`, shifted right, keeps within 31 bits.
static ValueRange without_overflow(int64_t factor, int shift) {
    WideSum most = factor ? ((WideSum)(INT32_MAX - 1) << shift) / llabs(factor) : LARGEST_VALUE;
    return most < LARGEST_VALUE ? (ValueRange){(int64_t)-most, (int64_t)most}
                                : (ValueRange){-LARGEST_VALUE, LARGEST_VALUE};
}

static int64_t zero_point_as(const TosaCall *call, int position, DataType type) {
    return type_min(type) == 0 ? single_input(call, position) & type_max(type) : single_input(call, position);
}

static Mapping *channel_mapping(const LiftedTosa *lifted, DataType from, DataType to, int64_t channel) {
    const TosaCall *call = lifted->call;
    ChannelRescale by = {call,
                         zero_point_as(call, RESCALE_INPUT_ZERO, from),
                         (int32_t)zero_point_as(call, RESCALE_OUTPUT_ZERO, to),
                         value_at(&call->inputs[RESCALE_MULTIPLIER], channel),
                         type_min(to),
                         type_max(to),
                         (int)value_at(&call->inputs[RESCALE_SHIFT], channel) & 63,
                         call->attributes->double_round};
    bool is_whole = by.shift <= 31 && by.multiplier % (INT64_C(1) << by.shift) == 0;
    ValueRange defined = without_overflow(by.multiplier, by.shift), int48 = type_range(6, true);
    defined =
        (ValueRange){max64(defined.min + by.input_zero, int48.min), min64(defined.max + by.input_zero, int48.max)};
    if (by.multiplier >= 0 && by.multiplier <= INT64_C(1) << min64(by.shift, 31) && type_bytes(from) == 4 &&
        !by.input_zero)
        defined = type_range(4, true);
    Mapping mapping = {
        rescale_at,           &by, {by.low, by.high}, defined, by.multiplier >= 0 ? ALL_VALUES : NO_VALUES,
        .is_linear = is_whole};
    int64_t nudge = by.double_round && by.shift > 31 ? 1 << 30 : 0;
    if (element_total(&call->inputs[RESCALE_SHIFT]) > 1 && type_bytes(to) == 2 && by.shift > 0 && by.shift < 62)
        mapping.ramp = (Ramp){by.input_zero, by.multiplier,  (INT64_C(1) << (by.shift - 1)) + nudge,
                              -2 * nudge,    by.output_zero, by.shift};
    return mapping_of(&lifted->terms->outlines, mapping, sizeof by);
}

static void note_widening(const LiftedTosa *lifted, int position, const Term *terms, bool is_signed) {
    const Tensor *input = &lifted->call->inputs[position];
    if (type_bytes(input->type) == 1 && type_bytes(lifted->call->output->type) == 4)
        terms_note_widening(lifted->terms, terms, element_total(input), is_signed);
}

static Term stored_result(const LiftedTosa *lifted, Term result) {
    DataType type = lifted->call->output->type;
    bool is_signed = element_range(type).min < 0;
    if (type_bytes(type) <= 2 && type_bytes(lifted->call->inputs->type) == 4)
        result = term_narrowed(lifted->terms, result, type_bytes(type), is_signed);
    return stored_term(lifted->terms, result, type_bytes(type), is_signed);
}

bool lift_tosa_rescale(const LiftedTosa *lifted) {
    const TosaCall *call = lifted->call;
    DataType from = tosa_rescaled_type(call->inputs->type, call->attributes->input_unsigned);
    DataType to = tosa_rescaled_type(call->output->type, call->attributes->output_unsigned);
    if (!has_constants_from(call, 1) || type_bytes(to) > 4 ||
        (type_bytes(from) > 2 && single_input(call, RESCALE_INPUT_ZERO)) ||
        type_bytes(from) != type_bytes(call->inputs->type))
        return false;
    int64_t count = element_total(call->output), channels = element_total(&call->inputs[RESCALE_SHIFT]);
    const Term *inputs = tosa_input(lifted, 0);
    for (int64_t i = 0; i < count; i++)
        lifted->results[i] = stored_term(lifted->terms, inputs[i], type_bytes(from), type_min(from) < 0);
    note_widening(lifted, 0, lifted->results, type_min(from) < 0);
    Mapping **mappings = NEW_ARRAY(lifted->terms->arena, Mapping *, channels);
    for (int64_t c = 0; c < channels; c++)
        mappings[c] = channel_mapping(lifted, from, to, c);
    for (int64_t i = 0; i < count; i++)
        lifted->results[i] =
            stored_result(lifted, term_apply(lifted->terms, mappings[i % channels], lifted->results[i]));
    return true;
}

enum { NEITHER = -1 };

typedef struct {
    const TosaCall *call;
    int64_t constant, fixed; // which operand is the constant, or NEITHER
} TosaFunction;

// The reference's kernel, on one element.
static int32_t function_at(const void *parameters, int64_t a, int64_t b) {
    enum { MOST_INPUTS = 3 };
    const TosaFunction *function = parameters;
    TosaCall call = *function->call;
    const int64_t values[] = {function->fixed == 0 ? function->constant : a, function->fixed == NEITHER ? b
                                                                             : function->fixed == 0
                                                                                 ? a
                                                                                 : function->constant};
    Tensor inputs[MOST_INPUTS], output = {.type = call.output->type};
    for (int i = 0, operands = tosa_elementwise_operands(call.code); i < call.input_count && i < MOST_INPUTS; i++)
        inputs[i] = i < operands && i < COUNT_OF(values) ? (Tensor){.type = call.inputs[i].type, .data = &values[i]}
                                                         : call.inputs[i];
    int64_t result = 0;
    call.inputs = inputs, call.output = &output, call.result = &result;
    tosa_elementwise(&call);
    return (int32_t)element_load(&result, output.type, 0);
}

static ValueRange shifted_range(ValueRange range, int64_t by) {
    return (ValueRange){range.min + by, range.max + by};
}

// Sets where a function of one operand is defined, and what is known of its shape there.
static void describe_shape(const TosaFunction *function, Mapping *mapping) {
    const TosaCall *call = function->call;
    ValueRange results = mapping->results;
    int64_t constant = function->constant, bits = 8 * (int64_t)type_bytes(call->output->type);
    bool is_amount = function->fixed == 1 && constant >= 0 && constant < bits;
    mapping->is_linear = true;
    switch (call->code) {
    case TOSA_ADD:
        mapping->monotone = mapping->defined = shifted_range(results, -constant);
        break;
    case TOSA_SUB:
        mapping->monotone = mapping->defined =
            shifted_range(function->fixed ? results : (ValueRange){-results.max, -results.min}, constant);
        break;
    case TOSA_MUL:
        mapping->is_linear = single_input(call, 2) == 0;
        mapping->monotone = mapping->defined = without_overflow(constant, (int)single_input(call, 2) & 63);
        break;
    case TOSA_MAXIMUM:
    case TOSA_MINIMUM:
    case TOSA_CLAMP:
        mapping->monotone = results;
        break;
    case TOSA_NEGATE:
    case TOSA_ABS:
        mapping->defined = bits == 32 ? (ValueRange){-INT32_MAX, INT32_MAX} : ALL_VALUES;
        mapping->monotone = call->code == TOSA_NEGATE ? results : NO_VALUES;
        break;
    case TOSA_CAST:
        if (call->output->type != TYPE_BOOL && call->inputs->type != TYPE_BOOL)
            mapping->monotone = results;
        break;
    case TOSA_ARITHMETIC_RIGHT_SHIFT:
    case TOSA_LOGICAL_LEFT_SHIFT:
    case TOSA_LOGICAL_RIGHT_SHIFT:
        mapping->is_linear = call->code == TOSA_LOGICAL_LEFT_SHIFT;
        mapping->defined = function->fixed == 0 ? (ValueRange){0, bits - 1} : is_amount ? ALL_VALUES : NO_VALUES;
        if (is_amount && call->code != TOSA_LOGICAL_RIGHT_SHIFT)
            mapping->monotone =
                mapping->is_linear ? (ValueRange){results.min >> constant, results.max >> constant} : results;
        break;
    case TOSA_INTDIV:
        mapping->is_linear = false;
        mapping->defined = function->fixed == 0 ? (ValueRange){1, INT32_MAX} : constant > 0 ? ALL_VALUES : NO_VALUES;
        mapping->monotone = mapping->defined;
        break;
    default:
        break;
    }
}

static Mapping *function_mapping(const LiftedTosa *lifted, int fixed, int64_t constant) {
    TosaFunction function = {lifted->call, constant, fixed};
    Mapping mapping = {function_at, &function, element_range(lifted->call->output->type), ALL_VALUES,
                       .monotone = NO_VALUES};
    if (fixed != NEITHER)
        describe_shape(&function, &mapping);
    // The kernel reads its operand as of its type, so beyond that it wraps.
    ValueRange type = element_range(lifted->call->inputs->type);
    mapping.monotone = (ValueRange){max64(mapping.monotone.min, type.min), min64(mapping.monotone.max, type.max)};
    return mapping_of(&lifted->terms->outlines, mapping, sizeof function);
}

typedef struct {
    const LiftedTosa *lifted;
    Mapping *both, *finish; // the second follows a sum or a product
    NumberTable with_constant;
} TosaWork;

static Term with_constant(TosaWork *work, int fixed, Term term, int64_t constant) {
    Terms *terms = work->lifted->terms;
    uint32_t *slot = number_slot(terms->arena, &work->with_constant, 2 * (uint64_t)constant + (uint64_t)fixed);
    if (!*slot)
        *slot = function_mapping(work->lifted, fixed, constant)->number + 1;
    return term_apply(terms, terms->outlines.mappings.items[*slot - 1], term);
}

// Whether TOSA defines it for all values of both.
static bool is_defined_for(const LiftedTosa *lifted, ValueRange a, ValueRange b) {
    const int64_t ends[] = {b.min, b.max};
    bool is_defined = lifted->call->code != TOSA_INTDIV || b.min > 0;
    for (int i = 0; i < COUNT_OF(ends); i++) {
        Mapping mapping = {.results = element_range(lifted->call->output->type), .defined = ALL_VALUES};
        describe_shape(&(TosaFunction){lifted->call, ends[i], 1}, &mapping);
        is_defined &= range_within(a, mapping.defined);
    }
    return is_defined;
}

// NO_TERM if it cannot be lifted.
static Term of_two_terms(TosaWork *work, Term a, Term b) {
    const TosaCall *call = work->lifted->call;
    Terms *terms = work->lifted->terms;
    if (term_is_constant(terms, b))
        return with_constant(work, 1, a, term_range(terms, b).min);
    if (term_is_constant(terms, a))
        return with_constant(work, 0, b, term_range(terms, a).min);
    if (call->code == TOSA_MAXIMUM || call->code == TOSA_MINIMUM)
        return (call->code == TOSA_MAXIMUM ? term_maximum : term_minimum)(terms, (Term[]){a, b}, 2);
    bool is_defined = is_defined_for(work->lifted, term_range(terms, a), term_range(terms, b));
    Term combined = is_defined ? term_combine(terms, work->both, a, b) : NO_TERM;
    if (combined)
        return combined;
    if (call->code == TOSA_ADD || call->code == TOSA_SUB)
        return term_sum(terms, work->finish, (Addend[]){{a, 1}, {b, call->code == TOSA_ADD ? 1 : -1}}, 2, 0);
    if (call->code == TOSA_MUL)
        return term_products(terms, work->finish, &a, 0, &b, 0, 1, 0);
    if (!is_defined)
        return NO_TERM;
    ValueRange type = element_range(call->inputs->type);
    return type_bytes(call->inputs->type) == 1 ? term_pair(terms, work->both, a, type, b, type)
                                               : term_binary(terms, work->both, a, b);
}

static Mapping *finish_mapping(const LiftedTosa *lifted) {
    int shift = lifted->call->code == TOSA_MUL ? (int)single_input(lifted->call, 2) & 63 : 0;
    ChannelRescale by = {lifted->call, .multiplier = 1, .low = INT32_MIN, .high = INT32_MAX, .shift = shift};
    ValueRange defined = shift ? without_overflow(1, shift) : type_range(4, true);
    Mapping mapping = {rescale_at, &by, type_range(4, true), defined, defined, .is_linear = !shift};
    return mapping_of(&lifted->terms->outlines, mapping, sizeof by);
}

bool lift_tosa_elementwise(const LiftedTosa *lifted) {
    const TosaCall *call = lifted->call;
    int operands = tosa_elementwise_operands(call->code);
    bool is_arithmetic = call->code == TOSA_ADD || call->code == TOSA_SUB || call->code == TOSA_MUL;
    if (operands > 2 || !has_constants_from(call, operands) || type_bytes(call->inputs->type) > 4 ||
        type_bytes(call->output->type) > 4 || (is_arithmetic && call->output->type != TYPE_INT32))
        return false;
    TosaWork work = {lifted, function_mapping(lifted, NEITHER, 0), .finish = finish_mapping(lifted)};
    const Term *inputs[2] = {tosa_input(lifted, 0), tosa_input(lifted, operands - 1)};
    for (int i = 0; i < operands; i++)
        note_widening(lifted, i, inputs[i], element_range(call->inputs[i].type).min < 0);
    const Shape *shape = &call->output->shape;
    for (int64_t i = 0, count = shape_elements(shape); i < count; i++) {
        Term a = inputs[0][broadcast_index(&call->inputs[0].shape, shape, i)];
        Term result = operands == 1
                          ? with_constant(&work, 1, a, 0)
                          : of_two_terms(&work, a, inputs[1][broadcast_index(&call->inputs[1].shape, shape, i)]);
        if (!result)
            return false;
        lifted->results[i] = stored_result(lifted, result);
    }
    return true;
}
