#include "common/ref/tosa/kernels.h"

#include <stdlib.h>

int64_t tosa_scale_wide(const TosaCall *call, int64_t value, int64_t multiplier, int shift, int64_t nudge) {
    __int128 result = ((__int128)value * multiplier + ((__int128)1 << shift) / 2 + nudge) >> shift;
    return saturated(call,
                     result > INT64_MAX   ? INT64_MAX
                     : result < INT64_MIN ? INT64_MIN
                                          : (int64_t)result,
                     TYPE_INT32);
}

// A caller may put more in the int64 that holds an int48.
static int64_t low_48_bits(int64_t value) {
    return (int64_t)((uint64_t)value << 16) >> 16;
}

static int64_t zero_point_as(const TosaCall *call, int position, DataType type) {
    int64_t stored = single_input(call, position);
    return type_min(type) == 0 ? stored & type_max(type) : stored;
}

void tosa_rescale(const TosaCall *call) {
    enum { ROWS_AT_ONCE = 32 };
    const TosaAttributes *attributes = call->attributes;
    const Tensor *input = call->inputs, *multipliers = input + RESCALE_MULTIPLIER, *shifts = input + RESCALE_SHIFT;
    DataType from = tosa_rescaled_type(input->type, attributes->input_unsigned);
    DataType to = tosa_rescaled_type(call->output->type, attributes->output_unsigned);
    int64_t input_zero = zero_point_as(call, RESCALE_INPUT_ZERO, from);
    int64_t output_zero = zero_point_as(call, RESCALE_OUTPUT_ZERO, to);
    int64_t count = shape_elements(&input->shape), channels = shape_elements(&shifts->shape);
    int64_t low = type_min(to), high = type_max(to);
    bool double_round = attributes->double_round;
    DataType stored = call->output->type;
    const void *values = input->data;
    void *results = call->result;
    // Each channel's scale is fetched once for as many rows as stay in the cache.
    for (int64_t first = 0; first < count; first += ROWS_AT_ONCE * channels)
        for (int64_t c = 0, end = min64(count, first + ROWS_AT_ONCE * channels); c < channels; c++) {
            int64_t multiplier = value_at(multipliers, c);
            int shift = (int)value_at(shifts, c) & 63;
            for (int64_t i = first + c; i < end; i += channels) {
                int64_t value = low_48_bits(integer_load(values, from, i)) - low_48_bits(input_zero);
                value = tosa_scale(call, value, multiplier, shift, double_round);
                integer_store(results, stored, i, clamp64(value + (int32_t)output_zero, low, high));
            }
        }
}

static int64_t look_up(const Tensor *table, int64_t value) {
    if (table->type == TYPE_INT8)
        return value_at(table, value - INT8_MIN);
    int64_t index = (value - INT16_MIN) >> 7, base = value_at(table, index);
    return base * 128 + (value_at(table, index + 1) - base) * (value & 127);
}

static int64_t multiply(const TosaCall *call, int64_t a, int64_t b) {
    int shift = (int)single_input(call, 2) & 63;
    return shift ? tosa_scale(call, a, b, shift, false) : a * b;
}

static int64_t shifted(const TosaCall *call, int64_t a, int64_t amount) {
    int bits = 8 * type_bytes(call->output->type);
    if (!require(call, amount >= 0 && amount < bits, "a shift amount is out of range"))
        return 0;
    if (call->code == TOSA_LOGICAL_LEFT_SHIFT)
        return (int64_t)((uint64_t)a << amount);
    if (call->code == TOSA_LOGICAL_RIGHT_SHIFT)
        return (a & ((INT64_C(1) << bits) - 1)) >> amount;
    return call->attributes->round ? tosa_scale(call, a, 1, (int)amount, false) : a >> amount;
}

// The caller keeps the low bits.
static int64_t combine(const TosaCall *call, int64_t a, int64_t b, int64_t c) {
    DataType type = call->output->type;
    switch (call->code) {
    case TOSA_ADD:
        return saturated(call, a + b, type);
    case TOSA_SUB:
        return saturated(call, a - b, type);
    case TOSA_MUL:
        return multiply(call, a, b);
    case TOSA_INTDIV:
        return require(call, b != 0, "it divides by 0") ? saturated(call, a / b, type) : 0;
    case TOSA_MAXIMUM:
        return max64(a, b);
    case TOSA_MINIMUM:
        return min64(a, b);
    case TOSA_ARITHMETIC_RIGHT_SHIFT:
    case TOSA_LOGICAL_LEFT_SHIFT:
    case TOSA_LOGICAL_RIGHT_SHIFT:
        return shifted(call, a, b);
    case TOSA_BITWISE_AND:
        return a & b;
    case TOSA_BITWISE_OR:
        return a | b;
    case TOSA_BITWISE_XOR:
        return a ^ b;
    case TOSA_BITWISE_NOT:
        return ~a;
    case TOSA_LOGICAL_AND:
        return a && b;
    case TOSA_LOGICAL_OR:
        return a || b;
    case TOSA_LOGICAL_XOR:
        return !a != !b;
    case TOSA_LOGICAL_NOT:
        return !a;
    case TOSA_EQUAL:
        return a == b;
    case TOSA_GREATER:
        return a > b;
    case TOSA_GREATER_EQUAL:
        return a >= b;
    case TOSA_SELECT:
        return a ? b : c;
    case TOSA_CLAMP:
        return clamp64(a, call->attributes->min, call->attributes->max);
    case TOSA_TABLE:
        return look_up(&call->inputs[1], a);
    case TOSA_ABS:
        return saturated(call, llabs(a), type);
    case TOSA_CLZ:
        return a ? __builtin_clz((uint32_t)a) : 32;
    case TOSA_NEGATE:
        return saturated(call, (int32_t)single_input(call, 1) - a + (int32_t)single_input(call, 2), type);
    default: // CAST
        return type == TYPE_BOOL || call->inputs->type == TYPE_BOOL ? a != 0 : a;
    }
}

void tosa_elementwise(const TosaCall *call) {
    const Shape *shape = &call->output->shape;
    int64_t position[MAX_RANK] = {0}, values[3] = {0}, count = shape_elements(shape);
    int operands = tosa_elementwise_operands(call->code);
    bool is_whole[COUNT_OF(values)] = {false};
    for (int i = 0; i < operands; i++)
        is_whole[i] = shape_elements(&call->inputs[i].shape) == count;
    for (int64_t index = 0; index < count; index++, next_position(shape, position)) {
        for (int i = 0; i < operands; i++)
            values[i] = value_at(&call->inputs[i], is_whole[i] ? index : index_of(&call->inputs[i].shape, position));
        store_result(call, index, combine(call, values[0], values[1], values[2]));
    }
}
