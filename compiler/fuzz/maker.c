#include "compiler/fuzz/maker.h"

#include "common/formats/tflite/int4.h"
#include "common/graph/rules.h"
#include "common/ref/tflite/interpreter.h"

#include <math.h>

int maker_choose(Maker *maker, int count) {
    if (maker->used == MOST_CHOICES || count < 1)
        return 0;
    uint32_t *value = &maker->choices->values[maker->used++];
    return (int)(*value %= (uint32_t)count);
}

int maker_extent(Maker *maker) {
    return ONE_OF(maker, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 12, 13, 15, 16, 17, 20, 24, 31, 33, 40,
                  65);
}

int maker_depth(Maker *maker) {
    return ONE_OF(maker, 1, 1, 2, 3, 3, 4, 5, 7, 8, 8, 9, 12, 15, 16, 16, 17, 24, 31, 32, 33, 48, 65, 129);
}

int maker_axis(Maker *maker, int rank) {
    return (int)max64(rank - 1 - maker_choose(maker, rank), 0);
}

FusedActivation maker_activation(Maker *maker) {
    return (FusedActivation)ONE_OF(maker, FUSED_NONE, FUSED_NONE, FUSED_NONE, FUSED_NONE, FUSED_RELU, FUSED_RELU,
                                   FUSED_RELU6, FUSED_RELU_N1_TO_1);
}

Format maker_format_of(const Maker *maker, int tensor) {
    const Tensor *of = tensor_at(maker, tensor);
    return (Format){of->type, tensor_scale(of), tensor_zero_point(of)};
}

Format maker_format(Maker *maker, DataType type, double scale) {
    Format format = {.type = type};
    if (type_bytes(type) > 2)
        return format;
    int style = maker_choose(maker, 16), exponent = 0;
    if (style == 15)
        exponent = ONE_OF(maker, 2, -2, 4, -4, 7, -7, 8, -8, 12, -12, 16, -16, 24, -24, 33, -33);
    scale = ldexp(scale, exponent) * (style < 3 ? 1 : 0.6 + maker_choose(maker, 1000) / 997.0);
    // A power of two puts many results exactly on halves.
    format.scale = (float)fmin(fmax(style == 0 || style == 1 ? exp2(round(log2(scale))) : scale, 1e-15), 1e12);
    if (type == TYPE_INT16)
        return format;
    int above_least = ONE_OF(maker, 128, 0, 0, 255, -1, -1, -1, -1, -1, -1);
    format.zero_point = (int32_t)type_min(type) + (above_least < 0 ? between(maker, 32, 223) : above_least);
    return format;
}

Format maker_moved_format(Maker *maker, int input) {
    Format format = maker_format_of(maker, input);
    return one_in(maker, 24) ? maker_format(maker, format.type, format.scale) : format;
}

double typical_steps(DataType type) {
    return type_bytes(type) == 1 ? 64 : 16384;
}

static int add_tensor(Maker *maker, const char *kind, Format format, Shape shape) {
    Arena *arena = maker->arena;
    Tensor tensor = {
        .name = arena_printf(arena, "%s%d", kind, maker->graph->tensors.count), .type = format.type, .shape = shape};
    if (format.scale > 0)
        tensor.quantisation = (Quantisation){1, 0, arena_copy(arena, &format.scale, sizeof format.scale),
                                             arena_copy(arena, &format.zero_point, sizeof format.zero_point)};
    if (shape_elements(&shape) > maker->most_elements || shape_elements(&shape) < 1) {
        maker->failed = true;
        for (int axis = 0; axis < shape.rank; axis++)
            tensor.shape.dims[axis] = 1;
    }
    PUSH(arena, &maker->graph->tensors, tensor);
    return maker->graph->tensors.count - 1;
}

int maker_add_input(Maker *maker, Format format, Shape shape) {
    int input = add_tensor(maker, "x", format, shape);
    PUSH(maker->arena, &maker->values, input);
    return input;
}

int maker_add_variable(Maker *maker, Format format, Shape shape) {
    int variable = add_tensor(maker, "state", format, shape);
    maker->graph->tensors.items[variable].is_variable = true;
    return variable;
}

int maker_add_integers(Maker *maker, Shape shape, const int32_t *values) {
    int index = add_tensor(maker, "p", (Format){.type = TYPE_INT32}, shape);
    Tensor *tensor = &maker->graph->tensors.items[index];
    tensor->data = arena_copy(maker->arena, values, maker->failed ? 0 : (size_t)tensor_bytes(tensor));
    return index;
}

int maker_add_vector(Maker *maker, int count, const int32_t *values) {
    return maker_add_integers(maker, (Shape){1, {count}}, values);
}

int maker_add_scalar(Maker *maker, int32_t value) {
    return maker_add_integers(maker, (Shape){0}, &value);
}

typedef enum {
    DATA_UNIFORM,
    DATA_SPARSE,
    DATA_FEW,
    DATA_EXTREME,
    DATA_GREATEST,
    DATA_ZERO_ROWS,
    DATA_ZERO_COLUMNS,
    DATA_ZERO_ENDS
} DataStyle;

static int64_t styled_value(DataStyle style, const Shape *shape, int64_t index, int64_t most, Random *random) {
    int64_t value = random_between(random, -most, most), count = shape_elements(shape);
    int64_t columns = shape->rank ? shape->dims[shape->rank - 1] : 1,
            row_length = shape->rank ? count / shape->dims[0] : 1;
    // clang-format off
    switch (style) {
    case DATA_SPARSE:       return random_next(random) % 6 ? 0 : value;
    case DATA_FEW:          return value % 3 * (most / 2);
    case DATA_EXTREME:      return value < 0 ? -most : most;
    case DATA_GREATEST:     return most;
    case DATA_ZERO_ROWS:    return index / row_length % 3 ? 0 : value;
    case DATA_ZERO_COLUMNS: return index % columns % 3 == 1 ? value : 0;
    case DATA_ZERO_ENDS:    return index % row_length * 3 / row_length == 1 ? value : 0;
    default:                return value;
    }
    // clang-format on
}

int maker_add_constant(Maker *maker, Format format, Shape shape, int64_t most) {
    int index = add_tensor(maker, "c", format, shape);
    Tensor *tensor = &maker->graph->tensors.items[index];
    DataStyle style = one_in(maker, 3) ? (DataStyle)between(maker, DATA_SPARSE, DATA_ZERO_ENDS) : DATA_UNIFORM;
    Random random = {(uint64_t)maker_choose(maker, 64) + 64 * (uint64_t)maker->used};
    void *data = arena_alloc(maker->arena, (size_t)tensor_bytes(tensor));
    int64_t low = type_min(format.type), high = type_max(format.type);
    for (int64_t i = 0, count = shape_elements(&tensor->shape); i < count; i++)
        integer_store(data, format.type, i,
                      clamp64(format.zero_point + styled_value(style, &tensor->shape, i, most, &random), low, high));
    tensor->data = data;
    return index;
}

int maker_add_weights(Maker *maker, DataType input, Shape shape, int axis) {
    bool is_unsigned = input == TYPE_UINT8;
    Format format = maker_format(maker, is_unsigned ? TYPE_UINT8 : TYPE_INT8, 0.01);
    format.zero_point = is_unsigned ? format.zero_point : 0;
    int most = ONE_OF(maker, 127, 127, 127, 128, 255, INT4_MOST);
    int weights = maker_add_constant(maker, format, shape, most);
    maker->graph->tensors.items[weights].is_int4 = most == INT4_MOST && !is_unsigned;
    if (is_unsigned || axis < 0 || !maker_choose(maker, 3) || maker->failed)
        return weights;
    int count = shape.dims[axis];
    float *scales = NEW_ARRAY(maker->arena, float, count);
    Random random = {(uint64_t)maker_choose(maker, 64)};
    // Trained networks have dead channels with tiny scales, and signs folded in from batch normalisation.
    bool odd = one_in(maker, 10) && count > 1;
    for (int i = 0; i < count; i++) {
        scales[i] = format.scale * (float)(0.3 + random_unit(&random));
        if (odd && random_next(&random) % 3 == 0)
            scales[i] *= random_next(&random) % 2 ? -1 : ldexpf(1, -(int)random_between(&random, 8, 40));
    }
    maker->graph->tensors.items[weights].quantisation =
        (Quantisation){count, axis, scales, NEW_ARRAY(maker->arena, int32_t, count)};
    return weights;
}

int maker_operand(Maker *maker, Format format, Shape shape) {
    int kind = maker_choose(maker, 4);
    if (kind == 0)
        return maker_add_constant(maker, format, shape, 2 * (int64_t)typical_steps(format.type));
    int found = NO_TENSOR, skip = maker_choose(maker, 3);
    for (int i = 0; kind > 1 && i < maker->values.count; i++) {
        const Tensor *tensor = tensor_at(maker, maker->values.items[i]);
        if (tensor->type == format.type && shape_equal(&tensor->shape, &shape) && skip-- >= 0)
            found = maker->values.items[i];
    }
    return found == NO_TENSOR ? maker_add_input(maker, format, shape) : found;
}

int maker_add_operator(Maker *maker, OpCode code, Options options, const int *inputs, int input_count, Format format,
                       int outputs) {
    Graph *graph = maker->graph;
    Operator op = {.code = code, .options = options};
    int first = graph->tensors.count;
    for (int i = 0; i < input_count; i++)
        PUSH(maker->arena, &op.inputs, inputs[i]);
    for (int i = 0; i < outputs; i++)
        PUSH(maker->arena, &op.outputs, first + i);
    OutputShapes shapes = {0};
    Error error;
    maker->failed = maker->failed || !operator_infer(graph, &op, &shapes, &error);
    Shape *sizes = NEW_ARRAY(maker->arena, Shape, outputs);
    // Where the rules cannot tell the shape, the layer gives it in the options.
    for (int i = 0; i < outputs && !maker->failed; i++)
        sizes[i] = shapes.known ? output_shape(&shapes, i) : options.dims;
    if (!shapes.known)
        op.options.dims = (Shape){0};
    for (int i = 0; i < outputs; i++) {
        add_tensor(maker, "t", format, sizes[i]);
        if (format.type != TYPE_RESOURCE && format.type != TYPE_FLOAT32)
            PUSH(maker->arena, &maker->values, first + i);
    }
    maker->failed = maker->failed || !operator_validate(graph, &op, &error) || !reference_supports(graph, &op, &error);
    PUSH(maker->arena, &graph->operators, op);
    return outputs ? first : NO_TENSOR;
}

int maker_add_reshape(Maker *maker, int input, Shape shape) {
    int sizes = maker_add_vector(maker, shape.rank, shape.dims);
    return ADD_OPERATOR(maker, OP_RESHAPE, (Options){0}, maker_format_of(maker, input), input, sizes);
}

int maker_with_rank(Maker *maker, int input, int rank) {
    Shape from = tensor_at(maker, input)->shape, to = {.rank = rank};
    if (from.rank == rank)
        return input;
    for (int axis = 0; axis < rank; axis++)
        to.dims[axis] = 1;
    for (int axis = 0; axis < from.rank; axis++)
        to.dims[max64(axis + rank - from.rank, 0)] *= from.dims[axis];
    int result = maker_add_reshape(maker, input, to);
    return maker->failed ? maker_add_input(maker, maker_format_of(maker, input), to) : result;
}
