#include "compiler/legalise/portable_logic.h"

#include "compiler/legalise/int32.h"
#include "compiler/legalise/logic.h"
#include "compiler/legalise/pointwise.h"

static Array computed_as(Builder *builder, const Part *model, Array a, Array b, int32_t zero_point) {
    Array shape = array_joint_shape(&a, &b), result = temporary_array(builder, &shape, model->output.type, zero_point);
    add_pointwise(builder, model, a, &b, result);
    result.zero_point = 0;
    return result;
}

Array combined(Builder *builder, OperationKind kind, Array a, Array b) {
    Part model = pointwise_model(kind, a.type);
    return computed_as(builder, &model, a, b, 0);
}

// a - b + offset, as an int8 from `least` to 1.
static Array clamped_difference(Builder *builder, Array a, Array b, int32_t offset, int32_t least) {
    Part model = pointwise_model(OPERATION_SUB, TYPE_INT8);
    model.arithmetic.min = least;
    model.arithmetic.max = 1;
    return computed_as(builder, &model, a, b, offset);
}

static Array through_table(Builder *builder, Array bytes, const uint8_t *table) {
    Array result = temporary_array(builder, &bytes, TYPE_INT8, 0);
    add_byte_table(builder, bytes, table, result);
    return result;
}

Array compared(Builder *builder, Comparison comparison, Array a, Array b) {
    static const OperationKind kinds[] = {[COMPARE_EQUAL] = OPERATION_EQUAL,
                                          [COMPARE_UNEQUAL] = OPERATION_NOT_EQUAL,
                                          [COMPARE_GREATER] = OPERATION_GREATER,
                                          [COMPARE_AT_LEAST] = OPERATION_GREATER_EQUAL};
    if (has_operation(builder, kinds[comparison], a.type)) {
        Array shape = array_joint_shape(&a, &b), truth = temporary_array(builder, &shape, TYPE_INT8, 0);
        Part model = pointwise_model(kinds[comparison], TYPE_INT8);
        add_comparison(builder, &model, a, b, truth);
        return truth;
    }
    if (comparison == COMPARE_GREATER || comparison == COMPARE_AT_LEAST)
        return clamped_difference(builder, a, b, comparison == COMPARE_AT_LEAST, 0);
    uint8_t *table = arena_alloc(builder->arena, BYTE_VALUES);
    for (int i = 0; i < BYTE_VALUES; i++)
        table[i] = (i == -INT8_MIN) == (comparison == COMPARE_EQUAL);
    return through_table(builder, clamped_difference(builder, a, b, 0, -1), table);
}

Array selected(Builder *builder, Array truth, Array if_true, Array if_false) {
    if (has_operation(builder, OPERATION_XOR, if_true.type)) {
        Array values = array_joint_shape(&if_true, &if_false), shape = array_joint_shape(&values, &truth);
        Array result = temporary_array(builder, &shape, if_true.type, 0);
        add_selection(builder, truth, if_true, if_false, result);
        return result;
    }
    if (if_true.type != truth.type)
        truth = widened(builder, truth, if_true.type);
    Array falsehood = combined(builder, OPERATION_SUB, scalar_array(builder, truth.type, 1), truth);
    Array first = combined(builder, OPERATION_MUL, if_true, truth);
    return combined(builder, OPERATION_ADD, first, combined(builder, OPERATION_MUL, if_false, falsehood));
}

// The bytes of a dense array of that shape, which holds `values`.
static Array spread_bytes(Builder *builder, Array values, const Array *shape) {
    Array dense = temporary_array(builder, shape, values.type, 0);
    add_copy(builder, values, dense);
    dense.dims[dense.rank - 1] *= type_bytes(dense.type);
    dense.type = TYPE_INT8;
    return array_reshape(dense, dense.rank, dense.dims);
}

// Half a byte of each operand makes the index into a table of results, which stay in that half.
static Array nibbles_combined(Builder *builder, BitsFunction function, Array a, Array b, int shift) {
    uint8_t *tables = arena_alloc(builder->arena, 3 * (size_t)BYTE_VALUES);
    uint8_t *as_high = tables, *as_low = as_high + BYTE_VALUES, *results = as_low + BYTE_VALUES;
    for (int i = 0; i < BYTE_VALUES; i++) {
        int nibble = (i ^ 0x80) >> shift & 15, high = i >> 4, low = i & 15;
        as_high[i] = (uint8_t)(nibble * 16 + INT8_MIN);
        as_low[i] = (uint8_t)nibble;
        results[i] = (uint8_t)((function == BITS_AND  ? high & low
                                : function == BITS_OR ? high | low
                                                      : high ^ low)
                               << shift);
    }
    a = through_table(builder, a, as_high);
    return through_table(builder, combined(builder, OPERATION_ADD, a, through_table(builder, b, as_low)), results);
}

Array bits_combined(Builder *builder, BitsFunction function, Array a, Array b) {
    OperationKind kind = function == BITS_AND ? OPERATION_AND : function == BITS_OR ? OPERATION_OR : OPERATION_XOR;
    if (has_operation(builder, kind, a.type))
        return combined(builder, kind, a, b);
    Array shape = array_joint_shape(&a, &b);
    a = spread_bytes(builder, a, &shape);
    b = spread_bytes(builder, b, &shape);
    Array high = nibbles_combined(builder, function, a, b, 4);
    Array result = combined(builder, OPERATION_ADD, high, nibbles_combined(builder, function, a, b, 0));
    result.type = shape.type;
    return array_reshape(result, shape.rank, shape.dims);
}

Array low_bits(Builder *builder, Array values, DataType narrower) {
    Array result = temporary_array(builder, &values, narrower, 0);
    values.type = narrower;
    add_copy(builder, values, result);
    return result;
}

// -1 for a negative value, and otherwise 0.
static Array sign_bits(Builder *builder, Array values) {
    return int32_floor_shift(builder, values, 31);
}

Array zero_extended(Builder *builder, Array values) {
    if (type_bytes(values.type) == 1) {
        values.type = TYPE_UINT8;
        return widened(builder, values, TYPE_INT32);
    }
    values = widened(builder, values, TYPE_INT32);
    return int32_sub(builder, values, int32_shift_left(builder, sign_bits(builder, values), 16));
}

// The U55's shift rounds, so half of what it drops is taken off first. A negative value's copied sign bits are taken
// off afterwards if it counts as unsigned.
static Array floor_shifted(Builder *builder, Array values, Array amounts, bool is_unsigned) {
    if (has_operation(builder, OPERATION_LSR, TYPE_INT32)) {
        Part model = pointwise_model(is_unsigned ? OPERATION_LSR : OPERATION_SHR, TYPE_INT32);
        model.arithmetic.rounding = ROUND_FLOOR;
        return computed_as(builder, &model, values, amounts, 0);
    }
    Array ones = int32_constant(builder, -1), kept = int32_compute(builder, OPERATION_SHL, ones, amounts, 0);
    Array dropped = int32_sub(builder, ones, kept), spare = int32_compute(builder, OPERATION_CLZ, dropped, dropped, 0);
    Array lowered = int32_sub(builder, values, int32_shift_right(builder, dropped, 1));
    Array result =
        int32_compute(builder, OPERATION_SHR, lowered, int32_sub(builder, int32_constant(builder, 32), spare), 0);
    if (!is_unsigned)
        return result;
    Array signs = sign_bits(builder, values);
    signs = int32_compute(builder, OPERATION_SHL, signs, int32_add(builder, spare, ones), 0);
    return int32_sub(builder, result, int32_shift_left(builder, signs, 1));
}

Array bits_shifted(Builder *builder, ShiftKind kind, Array values, Array amounts) {
    DataType type = values.type;
    if (type != TYPE_INT32) {
        values = kind == SHIFT_RIGHT_UNSIGNED ? zero_extended(builder, values) : widened(builder, values, TYPE_INT32);
        amounts = widened(builder, amounts, TYPE_INT32);
    }
    Array result = kind == SHIFT_LEFT || kind == SHIFT_RIGHT_ROUNDING
                       ? int32_compute(builder, kind == SHIFT_LEFT ? OPERATION_SHL : OPERATION_SHR, values, amounts, 0)
                       : floor_shifted(builder, values, amounts, kind == SHIFT_RIGHT_UNSIGNED && type == TYPE_INT32);
    return type == TYPE_INT32 ? result : low_bits(builder, result, type);
}

Array int32_negative_magnitude(Builder *builder, Array a) {
    Array negative = int32_negative_part(builder, a);
    return int32_sub(builder, negative, int32_sub(builder, a, negative));
}

static Array sign_of(Builder *builder, Array a) {
    return widened(builder, clamped_difference(builder, a, int32_constant(builder, 0), 0, -1), TYPE_INT32);
}

// Without DIV, long division, a bit at a time, on negative magnitudes.
Array int32_divide(Builder *builder, Array a, Array b, int64_t magnitude) {
    if (has_operation(builder, OPERATION_DIV, TYPE_INT32))
        return combined(builder, OPERATION_DIV, a, b);
    Array rest = int32_negative_magnitude(builder, a), divisor = int32_negative_magnitude(builder, b);
    Array quotient = int32_constant(builder, 0);
    for (int bit = 63 - __builtin_clzll((uint64_t)magnitude | 1); bit >= 0; bit--) {
        Array top =
            bit ? int32_compute(builder, OPERATION_ADD, rest, int32_constant(builder, (1 << (bit - 1)) - 1), bit)
                : rest;
        Array fits = widened(builder, compared(builder, COMPARE_AT_LEAST, divisor, top), TYPE_INT32);
        rest = int32_sub(builder, rest,
                         int32_shift_left(builder, int32_compute(builder, OPERATION_MUL, fits, divisor, 0), bit));
        quotient = int32_sub(builder, quotient, int32_shift_left(builder, fits, bit < 31 ? bit : 30));
        if (bit == 31) // 2^31 does not fit
            quotient = int32_add(builder, quotient, quotient);
    }
    Array sign = sign_of(builder, a);
    sign = int32_compute(builder, OPERATION_MUL, sign, sign_of(builder, b), 0);
    return int32_compute(builder, OPERATION_MUL, quotient, int32_sub(builder, int32_constant(builder, 0), sign), 0);
}
