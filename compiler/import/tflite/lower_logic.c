// lower-logic: comparisons, selection and logic, on an NPU that has them.
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/quantisation.h"
#include "compiler/legalise/logic.h"
#include "compiler/legalise/pointwise.h"

enum { COMPARED_FRACTION_BITS = 8 };

// TFLite compares quantised bytes as real numbers with 8 bits after the point, and other integers as they are stored.
static bool read_compared(Builder *builder, const Operator *op, int position, Array *array, Scale *scale) {
    const Tensor *tensor = operator_input(graph_of(builder), op, position);
    *array = tensor_array(builder, op->inputs.items[position]);
    *scale = UNIT_SCALE;
    if (tensor->type != TYPE_INT8 && tensor->type != TYPE_UINT8) {
        *array = as_bits(*array);
        return true;
    }
    if (!tensor->quantisation.count)
        return true;
    *scale = scale_from_real(tensor_scale(tensor));
    if (tensor_scale(tensor) < 0 || scale_overflows(*scale, UINT8_MAX << COMPARED_FRACTION_BITS))
        return GIVE_UP(builder, "an input's scale is outside what TFLite's own arithmetic holds; quantise it again");
    scale->shift -= COMPARED_FRACTION_BITS;
    return true;
}

static OperationKind comparison_kind(OpCode code) {
    if (code == OP_EQUAL || code == OP_NOT_EQUAL)
        return code == OP_EQUAL ? OPERATION_EQUAL : OPERATION_NOT_EQUAL;
    return code == OP_LESS || code == OP_GREATER ? OPERATION_GREATER : OPERATION_GREATER_EQUAL;
}

bool lower_comparison(Builder *builder, const Operator *op) {
    int first = op->code == OP_LESS || op->code == OP_LESS_EQUAL; // these are the others, with operands exchanged
    Part model = pointwise_model(comparison_kind(op->code), TYPE_INT8);
    Arithmetic *arithmetic = &model.arithmetic;
    Array a, b;
    if (!read_compared(builder, op, first, &a, &arithmetic->a_scale) ||
        !read_compared(builder, op, !first, &b, &arithmetic->b_scale))
        return false;
    arithmetic->operand_scaling = SCALE_EACH;
    if (type_bytes(a.type) == 1)
        arithmetic->a_double_shift = arithmetic->b_double_shift = COMPARED_FRACTION_BITS;
    add_comparison(builder, &model, a, b, tensor_array(builder, op->outputs.items[0]));
    return true;
}

bool lower_select(Builder *builder, const Operator *op) {
    Array conditions = tensor_array(builder, op->inputs.items[0]), output = tensor_array(builder, op->outputs.items[0]);
    if (output.type == TYPE_INT64)
        return GIVE_UP(builder, "the NPU has no operands of 64 bits; select among int32 values");
    // In the older SELECT, a vector of conditions runs along the first axis and not the last.
    for (bool runs_down = op->code == OP_SELECT && conditions.rank == 1; runs_down && conditions.rank < output.rank;)
        conditions = array_insert_axis(conditions, conditions.rank, 1);
    add_selection(builder, conditions, tensor_array(builder, op->inputs.items[1]),
                  tensor_array(builder, op->inputs.items[2]), output);
    return true;
}

bool lower_logic(Builder *builder, const Operator *op) {
    Array a = as_bits(tensor_array(builder, op->inputs.items[0]));
    Array b = op->code == OP_LOGICAL_NOT ? scalar_array(builder, TYPE_INT8, 1)
                                         : as_bits(tensor_array(builder, op->inputs.items[1]));
    Part model = pointwise_model(op->code == OP_LOGICAL_AND  ? OPERATION_AND
                                 : op->code == OP_LOGICAL_OR ? OPERATION_OR
                                                             : OPERATION_XOR,
                                 a.type);
    add_pointwise(builder, &model, a, &b, as_bits(tensor_array(builder, op->outputs.items[0])));
    return true;
}
