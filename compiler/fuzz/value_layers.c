// Random elementwise operators and reductions, and the layers that tie a graph in knots.
#include "compiler/fuzz/maker.h"

#include <math.h>

Shape maker_broadcast_shape(Maker *maker, Shape shape) {
    int style = maker_choose(maker, 8), dropped = 0;
    for (int axis = 0; style >= 4 && axis < shape.rank; axis++) {
        if (style == 4 || (style == 5 && axis < shape.rank - 1))
            shape.dims[axis] = 1;
        else if (style > 5 && maker_choose(maker, 2))
            shape.dims[axis] = shape.dims[axis] > 1 ? 1 : between(maker, 1, 3);
    }
    while (style >= 4 && dropped < shape.rank && shape.dims[dropped] == 1 && maker_choose(maker, 2))
        dropped++;
    Shape result = {.rank = shape.rank - dropped};
    for (int axis = 0; axis < result.rank; axis++)
        result.dims[axis] = shape.dims[dropped + axis];
    return result;
}

void random_binary(Maker *maker, OpCode code, int input) {
    Format own = maker_format_of(maker, input), other = own, format = own;
    bool picks = code == OP_MAXIMUM || code == OP_MINIMUM || code == OP_BITWISE_XOR,
         adds = code == OP_ADD || code == OP_SUB;
    double steps = typical_steps(own.type);
    if (!picks && maker_choose(maker, 4))
        other = maker_format(maker, own.type, code == OP_PRELU || code == OP_MUL ? 1 / steps : own.scale);
    int second = maker_operand(maker, other, maker_broadcast_shape(maker, tensor_at(maker, input)->shape));
    double a = own.scale, b = maker_format_of(maker, second).scale;
    if (!picks)
        format = maker_format(maker, own.type,
                              adds                            ? a + b
                              : code == OP_SQUARED_DIFFERENCE ? (a + b) * (a + b) * steps
                              : code == OP_MUL                ? a * b * steps * 1.5
                                                              : a);
    Options options = {.activation = adds || code == OP_MUL ? maker_activation(maker) : FUSED_NONE};
    options.pot_scale_int16 = adds && own.type == TYPE_INT16 && maker_choose(maker, 2);
    bool swapped = code != OP_PRELU && one_in(maker, 3);
    ADD_OPERATOR(maker, code, options, format, swapped ? second : input, swapped ? input : second);
}

// The quantisation that TensorFlow Lite requires of results that span `span`, with 0 at `zero` of the way up.
static Format fixed_format(DataType type, float span, double zero) {
    if (type == TYPE_INT16)
        return (Format){type, 0x1p-15F, 0};
    return (Format){type, span / 256, (int32_t)(type_min(type) + (int)fmin(256 * zero, 255))};
}

// Brings a tensor to a range in which curves are not flat, by relabelling it.
static int with_span(Maker *maker, int input, double span) {
    Format format = maker_format_of(maker, input);
    double now = format.scale * 4 * typical_steps(format.type);
    if ((now > span / 8 && now < span * 4) || one_in(maker, 8))
        return input;
    Shape shape = tensor_at(maker, input)->shape;
    format = maker_format(maker, format.type, span / 4 / typical_steps(format.type));
    if (!shape.rank)
        shape = (Shape){1, {1}};
    int sizes = maker_add_vector(maker, shape.rank, shape.dims);
    return ADD_OPERATOR(maker, OP_RESHAPE, (Options){0}, format, input, sizes);
}

void random_unary(Maker *maker, OpCode code, int input) {
    bool curved = code == OP_LOGISTIC || code == OP_TANH || code == OP_EXP || code == OP_GELU || code == OP_HARD_SWISH;
    input = curved ? with_span(maker, input, 12) : input;

    Format from = maker_format_of(maker, input), format = from;
    Options options = {0};
    if (code == OP_LEAKY_RELU)
        options.alpha = (float)ONE_OF(maker, 10, 20, 1, 50, 0, 100, 150, -30) / 100;
    options.approximate = code == OP_GELU && maker_choose(maker, 2);
    if (code == OP_LOGISTIC || code == OP_TANH)
        format = code == OP_TANH ? fixed_format(from.type, 2, 0.5) : fixed_format(from.type, 1, 0);
    else if (code == OP_EXP || code == OP_LOG || code == OP_RSQRT)
        format = maker_format(maker, from.type,
                              (code == OP_RSQRT ? 1 / sqrt(from.scale * typical_steps(from.type)) : 3) /
                                  typical_steps(from.type));
    else if (code == OP_SQRT)
        format = maker_format(maker, from.type, sqrt(from.scale / typical_steps(from.type)));
    else if (maker_choose(maker, 2))
        format = maker_format(maker, from.type, from.scale);
    ADD_OPERATOR(maker, code, options, format, input);
}

// Arithmetic on plain integers, as in the decoding of a detector's coordinates.
void random_integers(Maker *maker, OpCode code, int input) {
    Format plain = {.type = TYPE_INT32};
    if (tensor_at(maker, input)->type != TYPE_INT32)
        input = ADD_OPERATOR(maker, OP_CAST, (Options){.output_type = TYPE_INT32}, plain, input);
    if (code == OP_FLOOR_DIV || code == OP_FLOOR_MOD) {
        int divisor = maker_add_scalar(maker, ONE_OF(maker, 2, 1, 3, 7, 48, 256, 1000, 65537, 1 << 30, INT32_MAX, -5));
        ADD_OPERATOR(maker, code, (Options){0}, plain, input, divisor);
    } else if (code == OP_NEG) {
        ADD_OPERATOR(maker, (OpCode)ONE_OF(maker, OP_NEG, OP_ABS), (Options){0}, plain, input);
    } else {
        random_binary(maker,
                      (OpCode)ONE_OF(maker, OP_ADD, OP_SUB, OP_MUL, OP_MINIMUM, OP_SQUARED_DIFFERENCE, OP_BITWISE_XOR),
                      input);
    }
}

void random_softmax(Maker *maker, OpCode code, int input) {
    input = with_span(maker, input, 16);
    DataType type = tensor_at(maker, input)->type;
    Options options = {.beta = code == OP_SOFTMAX ? (float)ONE_OF(maker, 10, 10, 10, 3, 25) / 10 : 0};
    Format format = code == OP_SOFTMAX       ? fixed_format(type, 1, 0)
                    : code == OP_LOG_SOFTMAX ? fixed_format(type, 16, 1)
                                             : fixed_format(type, 2, 0.5);
    if (code == OP_SOFTMAX && type == TYPE_INT8 && one_in(maker, 5))
        format = (Format){TYPE_INT16, 0x1p-16F, INT16_MIN};
    ADD_OPERATOR(maker, code, options, format, input);
    // Few operators take an int16 whose zero point is not 0.
    maker->values.count -= format.type != type;
}

void random_conversion(Maker *maker, OpCode code, int input) {
    Format from = maker_format_of(maker, input);
    DataType type = (DataType)ONE_OF(maker, from.type, from.type, TYPE_INT8, TYPE_UINT8, TYPE_INT16, TYPE_INT32);
    if (code == OP_CAST) {
        Format format = maker_format(maker, type, 0.05);
        ADD_OPERATOR(maker, code, (Options){.output_type = type}, format, input);
        return;
    }
    type = type == TYPE_INT32 ? TYPE_INT8 : type;
    Format format = maker_format(maker, type, from.scale * typical_steps(from.type) / typical_steps(type));
    if (type != from.type && type_bytes(type) == type_bytes(from.type) && maker_choose(maker, 2))
        format = (Format){type, from.scale, from.zero_point + (type == TYPE_UINT8 ? 128 : -128)};
    ADD_OPERATOR(maker, code, (Options){0}, format, input);
}

void random_reduction(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, (int)max64(tensor_at(maker, input)->shape.rank, 1));
    Shape shape = tensor_at(maker, input)->shape;
    Format format = maker_format_of(maker, input);
    if (code == OP_ARG_MAX || code == OP_ARG_MIN) {
        Format index = {.type = one_in(maker, 3) ? TYPE_INT64 : TYPE_INT32};
        int axis = maker_add_scalar(maker, maker_axis(maker, shape.rank));
        ADD_OPERATOR(maker, code, (Options){.output_type = index.type}, index, input, axis);
        maker->values.count -= index.type == TYPE_INT64;
        return;
    }
    int32_t axes[MAX_RANK], count = 0;
    double terms = 1;
    for (int axis = 0, mask = between(maker, 1, (1 << shape.rank) - 1); axis < shape.rank; axis++)
        if (mask >> (shape.rank - 1 - axis) & 1) {
            axes[count++] = one_in(maker, 4) ? axis - shape.rank : axis;
            terms *= shape.dims[axis];
        }
    Options options = {.keep_dims = !maker_choose(maker, 2)};
    if ((code == OP_MEAN || code == OP_SUM) && maker_choose(maker, 4))
        format = maker_format(maker, format.type, format.scale * (code == OP_SUM ? terms : 1) * 0.7);
    int list = maker_add_vector(maker, count, axes);
    ADD_OPERATOR(maker, code, options, format, input, list);
}

// A stretch that only the CPU can run.
void random_float(Maker *maker, OpCode code, int input) {
    Format real = {.type = TYPE_FLOAT32}, format = maker_format_of(maker, input);
    int value = ADD_OPERATOR(maker, OP_DEQUANTIZE, (Options){0}, real, input);
    if (maker_choose(maker, 2))
        value = ADD_OPERATOR(maker, code, (Options){0}, real, value);
    if (!one_in(maker, 4))
        ADD_OPERATOR(maker, OP_QUANTIZE, (Options){0}, maker_format(maker, format.type, format.scale), value);
}

// An earlier operator again, with the same constants, and on this input if it fits.
void random_twin(Maker *maker, OpCode code, int input) {
    const Graph *graph = maker->graph;
    if (!graph->operators.count) {
        random_unary(maker, code, input);
        return;
    }
    Operator op = graph->operators.items[graph->operators.count - 1 - maker_choose(maker, graph->operators.count)];
    if (op.outputs.count != 1 || !op.inputs.count || op.code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM ||
        op.code == OP_READ_VARIABLE) {
        maker->failed = true;
        return;
    }
    int *inputs = arena_copy(maker->arena, op.inputs.items, (size_t)op.inputs.count * sizeof *inputs);
    const Tensor *first = tensor_at(maker, inputs[0]), *own = tensor_at(maker, input);
    if (!first->data && first->type == own->type && shape_equal(&first->shape, &own->shape))
        inputs[0] = input;
    Format format = maker_format_of(maker, op.outputs.items[0]);
    bool has_weights = op.code == OP_CONV_2D || op.code == OP_DEPTHWISE_CONV_2D || op.code == OP_FULLY_CONNECTED;
    if (has_weights && maker_choose(maker, 2))
        format = maker_format(maker, format.type, format.scale);
    if (op.code == OP_RESHAPE) // whose sizes may be computed
        op.options.dims = tensor_at(maker, op.outputs.items[0])->shape;
    int values = maker->values.count;
    maker_add_operator(maker, op.code, op.options, inputs, op.inputs.count, format, 1);
    if (format.type == TYPE_INT64 || (format.type == TYPE_INT16 && format.zero_point))
        maker->values.count = values;
}

// A running sum in a resource variable, as streaming networks keep their history.
void random_state(Maker *maker, OpCode code, int input) {
    Format format = maker_format_of(maker, input), none = {.type = TYPE_RESOURCE};
    Options named = {.container = "", .shared_name = arena_printf(maker->arena, "v%d", maker->graph->tensors.count)};
    int handle = maker_add_operator(maker, OP_VAR_HANDLE, named, NULL, 0, none, 1);
    int before =
        ADD_OPERATOR(maker, OP_READ_VARIABLE, (Options){.dims = tensor_at(maker, input)->shape}, format, handle);
    int after = ADD_OPERATOR(maker, code, (Options){0}, format, input, before);
    maker_add_operator(maker, OP_ASSIGN_VARIABLE, (Options){0}, (const int[]){handle, after}, 2, none, 0);
}
