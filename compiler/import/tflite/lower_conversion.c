// QUANTIZE and CAST between integer types.
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/quantisation.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/logic.h"
#include "compiler/legalise/pointwise.h"

bool lower_quantize(Builder *builder, const Operator *op) {
    const Tensor *input = operator_input(graph_of(builder), op, 0), *output = operator_output(graph_of(builder), op, 0);
    Array from = tensor_array(builder, op->inputs.items[0]), to = tensor_array(builder, op->outputs.items[0]);
    if (from.zero_point != tensor_zero_point(input) || to.zero_point != tensor_zero_point(output))
        return GIVE_UP(builder, "an int32 tensor has a zero point, which the NPU ignores; quantise it symmetrically");
    Scale scale = scale_from_real((double)tensor_scale(input) / tensor_scale(output));
    if (scale_overflows(scale, largest_offset(from.type, from.zero_point)))
        return GIVE_UP_ON_SCALE(builder);
    bool is_wide = from.type == TYPE_INT32; // pools take no such input, and MUL then applies only the shift
    Part model = pointwise_model(is_wide ? OPERATION_MUL : OPERATION_AVERAGE_POOL, to.type);
    Array multiplier = int32_constant(builder, (int32_t)scale.multiplier);
    model.arithmetic.scale = (Scale){is_wide ? 1 : scale.multiplier, scale.shift};
    add_pointwise(builder, &model, from, is_wide ? &multiplier : NULL, to);
    return true;
}

// 0, or for a negative value one that is too large for a shift by 31 bits to round away.
static Array wide_signs(Builder *builder, Array values) {
    if (has_operation(builder, OPERATION_AND, TYPE_INT32))
        return int32_compute(builder, OPERATION_AND, values, int32_constant(builder, INT32_MIN), 0);
    return int32_compute(builder, OPERATION_MUL, int32_negative_part(builder, values),
                         int32_constant(builder, INT32_MAX), 0);
}

// Each int64 is the int32 and then its sign.
static void add_extension(Builder *builder, Array from, Array to) {
    Array signs = wide_signs(builder, from);
    to.type = TYPE_INT32;
    add_copy(builder, from, to);
    to.offset += type_bytes(TYPE_INT32);
    add_copy(builder, int32_shift_right(builder, signs, 31), to);
}

// A narrower type keeps the low bytes.
bool lower_cast(Builder *builder, const Operator *op) {
    Array from = tensor_array(builder, op->inputs.items[0]), to = tensor_array(builder, op->outputs.items[0]);
    if (to.type == TYPE_BOOL && has_operation(builder, OPERATION_NOT_EQUAL, from.type)) {
        Part model = pointwise_model(OPERATION_NOT_EQUAL, TYPE_INT8);
        add_comparison(builder, &model, as_bits(from), scalar_array(builder, as_bits(from).type, 0), to);
        return true;
    }
    if (to.type == TYPE_BOOL || !type_is_among(to.type, TYPES_MOVABLE))
        return GIVE_UP(builder, "the NPU cannot convert to %s; use an integer type", type_name(to.type));
    from.zero_point = 0;
    from.type = from.type == TYPE_BOOL ? TYPE_UINT8 : from.type;
    if (type_bytes(from.type) < type_bytes(to.type) && from.type != TYPE_INT32)
        from = widened(builder, from, to.type == TYPE_INT64 ? TYPE_INT32 : to.type);
    if (type_bytes(from.type) < type_bytes(to.type))
        add_extension(builder, from, to);
    else
        add_copy(builder, from, to);
    return true;
}
