// Functions of one tensor. On 8 bits each is a table. On 16 bits each follows the way that TFLite computes it.
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/tables.h"

#include "compiler/import/tflite/quantisation.h"
#include "compiler/legalise/pointwise.h"
#include <math.h>

// The built-in functions take units of 1/12288. TFLite gets there with a factor that it truncates to 15 bits, unless
// the scale is close to one of the usual.
static Scale built_in_scale(OpCode code, float input_scale) {
    int exponent;
    if (scale_exponent(input_scale, &exponent) && (exponent == -12 || (exponent == -11 && code == OP_TANH)))
        return (Scale){3U << (exponent + 12), 0};
    double factor = input_scale * 12288.0;
    uint8_t shift = 0;
    for (; 2 * factor <= INT16_MAX && shift < 31; shift++)
        factor *= 2;
    return (Scale){(uint32_t)fmin(factor, INT32_MAX), shift};
}

static bool set_int16_function(Builder *builder, const Operator *op, Part *model, Array *from, Array *to) {
    const Tensor *input = operator_input(graph_of(builder), op, 0), *output = operator_output(graph_of(builder), op, 0);
    Arithmetic *arithmetic = &model->arithmetic;
    switch (op->code) {
    case OP_ABS:
    case OP_RELU:
    case OP_RELU6:
    case OP_RELU_N1_TO_1:
    case OP_RELU_0_TO_1:
        if (op->code == OP_ABS)
            model->kind = OPERATION_ABS;
        else
            set_real_range(arithmetic, op->code == OP_RELU_N1_TO_1 ? -1 : 0,
                           op->code == OP_RELU    ? INFINITY
                           : op->code == OP_RELU6 ? 6
                                                  : 1,
                           output);
        arithmetic->scale = scale_from_real(tensor_scale(input) / tensor_scale(output));
        return !scale_overflows(arithmetic->scale, largest_offset(from->type, from->zero_point)) ||
               GIVE_UP_ON_SCALE(builder);
    case OP_TANH:
    case OP_LOGISTIC:
        from->zero_point = to->zero_point = 0;
        set_tanh_or_sigmoid(builder, model, op->code == OP_TANH ? FUNCTION_TANH : FUNCTION_SIGMOID);
        arithmetic->scale = built_in_scale(op->code, tensor_scale(input));
        arithmetic->rounding = ROUND_NATURAL;
        return arithmetic->scale.multiplier < UINT16_MAX ||
               GIVE_UP(
                   builder,
                   "its input scale is so coarse that TFLite's own arithmetic overflows; calibrate the model again");
    default: {
        Curve curve;
        curve_of_operator(op, input, output, &curve);
        from->zero_point = to->zero_point = 0;
        return set_curve(builder, model, &curve);
    }
    }
}

bool lower_activation(Builder *builder, const Operator *op) {
    Array from = tensor_array(builder, op->inputs.items[0]), to = tensor_array(builder, op->outputs.items[0]);
    if (from.type == TYPE_INT32)
        return lower_integer(builder, op);
    if (type_bytes(from.type) == 1) {
        const uint8_t *table = tabulate(builder, op, NULL);
        if (table)
            add_byte_table(builder, from, table, to);
        return table;
    }
    if (!operator_input(graph_of(builder), op, 0)->quantisation.count)
        return GIVE_UP(builder, "its int16 tensors have no scales; quantise them, or use int32");
    if (op->code == OP_LEAKY_RELU)
        return lower_leaky_relu(builder, op);
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, to.type);
    if (!set_int16_function(builder, op, &model, &from, &to))
        return false;
    add_pointwise(builder, &model, from, NULL, to);
    return true;
}
