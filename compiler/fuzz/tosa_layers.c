#include "compiler/fuzz/tosa_layers.h"

#include "compiler/fuzz/tosa_builder.h"

#include <math.h>

typedef struct {
    Maker *maker;
    TosaBuilder builder;
    Random random; // for the values of constants
} TosaMaker;

static Shape shape_of(const TosaMaker *tosa, int tensor) {
    return tensor_at(tosa->maker, tensor)->shape;
}

static DataType type_of(const TosaMaker *tosa, int tensor) {
    return tensor_at(tosa->maker, tensor)->type;
}

static int add(TosaMaker *tosa, OpCode code, const TosaAttributes *attributes, IntList inputs, DataType type,
               Shape shape) {
    return tosa_add_operator(&tosa->builder, code, attributes, inputs, type, shape);
}

static int random_constant(TosaMaker *tosa, DataType type, Shape shape, int64_t low, int64_t high) {
    int64_t count = shape_elements(&shape), *values = NEW_ARRAY(tosa->maker->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_between(&tosa->random, low, high);
    return tosa_add_constant(&tosa->builder, type, shape, values);
}

static int32_t random_zero_point(TosaMaker *tosa, DataType type) {
    return type == TYPE_INT8 ? (int32_t)random_between(&tosa->random, INT8_MIN, INT8_MAX) : 0;
}

static int zero_point_for(TosaMaker *tosa, DataType type) {
    return tosa_add_scalar(&tosa->builder, type, random_zero_point(tosa, type));
}

// Multiplies by about 2^-bits.
static int rescaled(TosaMaker *tosa, int input, int bits, DataType type) {
    DataType from = type_of(tosa, input);
    Shape shape = shape_of(tosa, input);
    TosaAttributes attributes = {.scale32 = from != TYPE_INT64 && !one_in(tosa->maker, 8)};
    attributes.per_channel = one_in(tosa->maker, 4);
    attributes.double_round = attributes.scale32 && one_in(tosa->maker, 6);
    attributes.input_unsigned = type_bytes(from) <= 2 && type_bytes(type) <= 2 && one_in(tosa->maker, 4);
    attributes.output_unsigned =
        type_bytes(from) <= 2 && type_bytes(type) <= 2 && !attributes.input_unsigned && one_in(tosa->maker, 4);
    int precision = attributes.scale32 ? 31 : 15, shift = (int)clamp64(precision + bits, 3, 61);
    Shape channels = {1, {attributes.per_channel ? shape.dims[shape.rank - 1] : 1}};
    int first = random_constant(tosa, attributes.scale32 ? TYPE_INT32 : TYPE_INT16, channels,
                                INT64_C(1) << (precision - 1), (INT64_C(1) << precision) - 1);
    random_constant(tosa, TYPE_INT8, channels, shift - 1, shift + 1);
    zero_point_for(tosa, from);
    zero_point_for(tosa, type);
    return add(tosa, TOSA_RESCALE, &attributes, TOSA_INPUTS(input, first, first + 1, first + 2, first + 3), type,
               shape);
}

static int cast(TosaMaker *tosa, int input, DataType type) {
    return type_of(tosa, input) == type ? input
                                        : add(tosa, TOSA_CAST, NULL, TOSA_INPUTS(input), type, shape_of(tosa, input));
}

static int narrow(TosaMaker *tosa, int input) {
    if (type_of(tosa, input) == TYPE_INT32)
        return rescaled(tosa, input, ONE_OF(tosa->maker, 22, 8), TYPE_INT8);
    return type_of(tosa, input) == TYPE_BOOL ? cast(tosa, input, TYPE_INT8) : input;
}

static int integer(TosaMaker *tosa, int input) {
    return type_of(tosa, input) == TYPE_BOOL ? cast(tosa, input, TYPE_INT16) : input;
}

static int with_rank(TosaMaker *tosa, int input, int rank) {
    Shape own = shape_of(tosa, input), shape = {rank, {1, 1, 1, 1, 1}};
    for (int axis = 0; axis < own.rank; axis++)
        shape.dims[max64(axis + rank - own.rank, rank > 3)] *= own.dims[axis];
    return own.rank == rank ? input : tosa_add_reshape(&tosa->builder, input, shape);
}

// An earlier value of the same shape, or else a new input or constant that broadcasts to it.
static int partner(TosaMaker *tosa, int input, DataType type) {
    Maker *maker = tosa->maker;
    Shape shape = shape_of(tosa, input);
    int kind = maker_choose(maker, 4), broadcast = maker_choose(maker, 2) ? maker_choose(maker, 1 << shape.rank) : 0;
    FOR_EACH (value, &maker->values)
        if (kind == 3 && type_of(tosa, *value) == type && shape_equal(&tensor_at(maker, *value)->shape, &shape))
            return *value;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = has_bit(broadcast, axis) ? 1 : shape.dims[axis];
    return kind == 2 ? random_constant(tosa, type, shape, type_min(type), type_max(type))
                     : tosa_add_input(&tosa->builder, type, shape);
}

// Keeps shift amounts in range, and divisors from 0.
static int masked(TosaMaker *tosa, OpCode code, int input, int mask) {
    Shape shape = shape_of(tosa, input), single = {shape.rank, {1, 1, 1, 1, 1, 1}};
    int bits = random_constant(tosa, type_of(tosa, input), single, mask, mask);
    return add(tosa, code, NULL, TOSA_INPUTS(input, bits), type_of(tosa, input), shape);
}

// To int32, times 2^bits exactly or a little less.
static int widened_by(TosaMaker *tosa, int input, int bits, bool is_exact) {
    int32_t multiplier = is_exact ? 1 << 30 : (int32_t)random_between(&tosa->random, 1 << 30, INT32_MAX);
    int32_t zero_point = random_zero_point(tosa, type_of(tosa, input));
    return tosa_add_rescale(&tosa->builder, input, zero_point, multiplier, 30 - bits + !is_exact, TYPE_INT32, 0);
}

static int add_sandwich(TosaMaker *tosa, int input) {
    Maker *maker = tosa->maker;
    OpCode code = (OpCode)ONE_OF(maker, TOSA_ADD, TOSA_SUB, TOSA_MUL, TOSA_MAXIMUM, TOSA_MINIMUM, TOSA_ABS);
    int a = narrow(tosa, input), b = partner(tosa, a, type_of(tosa, a)), bits = 8 * type_bytes(type_of(tosa, a));
    DataType type = type_of(tosa, a);
    Shape shape = shape_of(tosa, a);
    int lift = code > TOSA_ADD && code != TOSA_SUB ? 0
               : bits == 8                         ? 19
                                                   : ONE_OF(maker, 11, 14),
        exact = maker_choose(maker, 4);
    bool swaps = one_in(maker, 2);
    a = widened_by(tosa, a, lift, code == TOSA_MUL || exact < 2);
    b = code == TOSA_ABS ? a : widened_by(tosa, b, lift, code == TOSA_MUL || exact % 2 == 0);
    IntList inputs =
        TOSA_INPUTS(swaps && code != TOSA_ABS ? b : a, swaps ? a : b, tosa_add_scalar(&tosa->builder, TYPE_INT8, 0));
    inputs.count = code == TOSA_MUL ? 3 : code == TOSA_ABS ? 1 : 2;
    int result = add(tosa, code, NULL, inputs, TYPE_INT32, shape);
    return one_in(maker, 8) ? result : rescaled(tosa, result, code == TOSA_MUL ? bits - 1 : lift, type);
}

static int add_stored_arithmetic(TosaMaker *tosa, int input) {
    OpCode code = (OpCode)ONE_OF(tosa->maker, TOSA_ADD, TOSA_SUB, TOSA_MUL, TOSA_MAXIMUM, TOSA_MINIMUM, TOSA_INTDIV,
                                 TOSA_EQUAL, TOSA_GREATER, TOSA_GREATER_EQUAL, TOSA_ABS, TOSA_CLZ);
    if (code == TOSA_INTDIV && !one_in(tosa->maker, 8)) // each bit of the dividend takes several parts
        input = narrow(tosa, input);
    int a = code == TOSA_MUL ? integer(tosa, input) : cast(tosa, input, TYPE_INT32);
    if (code == TOSA_ABS || code == TOSA_CLZ)
        return add(tosa, code, NULL, TOSA_INPUTS(a), TYPE_INT32, shape_of(tosa, a));
    bool is_small = code != TOSA_MUL && one_in(tosa->maker, 2);
    int b = cast(tosa, partner(tosa, a, is_small ? TYPE_INT8 : type_of(tosa, a)), type_of(tosa, a));
    b = code == TOSA_INTDIV ? masked(tosa, TOSA_BITWISE_OR, b, 1) : b;
    int shift = type_of(tosa, a) == TYPE_INT32 ? ONE_OF(tosa->maker, 0, 31, 9) : 0;
    IntList inputs = TOSA_INPUTS(a, b, tosa_add_scalar(&tosa->builder, TYPE_INT8, shift));
    inputs.count = code == TOSA_MUL ? 3 : 2;
    return add(tosa, code, NULL, inputs, code >= TOSA_EQUAL ? TYPE_BOOL : TYPE_INT32, shape_of(tosa, a));
}

static int add_logic(TosaMaker *tosa, int input) {
    DataType type = type_of(tosa, input);
    Shape shape = shape_of(tosa, input);
    OpCode code = (OpCode)(type == TYPE_BOOL ? ONE_OF(tosa->maker, TOSA_SELECT, TOSA_LOGICAL_NOT, TOSA_LOGICAL_AND,
                                                      TOSA_LOGICAL_OR, TOSA_LOGICAL_XOR)
                                             : ONE_OF(tosa->maker, TOSA_SELECT, TOSA_BITWISE_NOT, TOSA_BITWISE_AND,
                                                      TOSA_BITWISE_OR, TOSA_BITWISE_XOR, TOSA_ARITHMETIC_RIGHT_SHIFT,
                                                      TOSA_LOGICAL_LEFT_SHIFT, TOSA_LOGICAL_RIGHT_SHIFT));
    if (code == TOSA_LOGICAL_NOT || code == TOSA_BITWISE_NOT)
        return add(tosa, code, NULL, TOSA_INPUTS(input), type, shape);
    int other = partner(tosa, input, type);
    if (code == TOSA_ARITHMETIC_RIGHT_SHIFT || code == TOSA_LOGICAL_LEFT_SHIFT || code == TOSA_LOGICAL_RIGHT_SHIFT)
        other = masked(tosa, TOSA_BITWISE_AND, other, 8 * type_bytes(type) - 1);
    if (code == TOSA_SELECT)
        return add(tosa, code, NULL, TOSA_INPUTS(partner(tosa, input, TYPE_BOOL), other, input), type, shape);
    return add(tosa, code, &(TosaAttributes){.round = one_in(tosa->maker, 2)}, TOSA_INPUTS(input, other), type, shape);
}

static int add_table(TosaMaker *tosa, int input) {
    input = narrow(tosa, input);
    bool is_wide = type_of(tosa, input) == TYPE_INT16;
    int64_t most = !is_wide ? INT8_MAX : one_in(tosa->maker, 4) ? INT16_MAX : INT16_MAX / 2;
    int table = random_constant(tosa, type_of(tosa, input),
                                (Shape){1, {is_wide ? TOSA_TABLE_16_ENTRIES : UINT8_MAX + 1}}, -most, most);
    int result =
        add(tosa, TOSA_TABLE, NULL, TOSA_INPUTS(input, table), is_wide ? TYPE_INT32 : TYPE_INT8, shape_of(tosa, input));
    return is_wide && !one_in(tosa->maker, 4) ? tosa_add_rescale(&tosa->builder, result, 0, 1 << 30, 37, TYPE_INT16, 0)
                                              : result;
}

static int add_conversion(TosaMaker *tosa, int input) {
    int kind = maker_choose(tosa->maker, 4);
    DataType type = (DataType)ONE_OF(tosa->maker, TYPE_INT8, TYPE_INT16, TYPE_INT32);
    if (kind == 0)
        return add(tosa, TOSA_CAST, NULL, TOSA_INPUTS(input), one_in(tosa->maker, 3) ? TYPE_BOOL : type,
                   shape_of(tosa, input));
    input = kind == 1 ? narrow(tosa, input) : integer(tosa, input);
    DataType own = type_of(tosa, input);
    if (kind == 1) {
        TosaAttributes attributes = {.min = (int32_t)random_between(&tosa->random, type_min(own), 0)};
        attributes.max = (int32_t)random_between(&tosa->random, attributes.min, type_max(own));
        return add(tosa, TOSA_CLAMP, &attributes, TOSA_INPUTS(input), own, shape_of(tosa, input));
    }
    if (kind == 2)
        return rescaled(tosa, input, (int)max64(8 * (type_bytes(own) - type_bytes(type)), -12), type);
    int zero = zero_point_for(tosa, own);
    return add(tosa, TOSA_NEGATE, NULL, TOSA_INPUTS(input, zero, zero_point_for(tosa, own)), own,
               shape_of(tosa, input));
}

// Chooses the window along a spatial axis, padded so that it fits exactly, and returns the output's extent.
static int32_t choose_window(Maker *maker, OpCode code, int axis, int32_t length, int32_t *taps,
                             TosaAttributes *attributes) {
    bool is_pool = code == TOSA_AVG_POOL2D || code == TOSA_MAX_POOL2D;
    int32_t *pad = &attributes->pad[2 * axis], stride = attributes->stride[axis] = ONE_OF(maker, 1, 1, 1, 2, 2, 3, 4);
    *taps = ONE_OF(maker, 1, 3, 3, 2, 5);
    attributes->dilation[axis] = is_pool ? 1 : ONE_OF(maker, 1, 1, 1, 2, 3);
    pad[0] = maker_choose(maker, *taps);
    if (code == TOSA_TRANSPOSE_CONV2D) {
        pad[0] = one_in(maker, 4) ? pad[0] : -pad[0];
        pad[1] = 1 - maker_choose(maker, *taps + 1);
        return (int32_t)max64(1, (length - 1) * stride + pad[0] + pad[1] + *taps);
    }
    int32_t room = length + pad[0] - 1 - (*taps - 1) * attributes->dilation[axis];
    pad[1] = one_in(maker, 2) ? *taps / 2 : 0;
    while (room + pad[1] < 0 || (room + pad[1]) % stride)
        pad[1]++;
    return (room + pad[1]) / stride + 1;
}

static int sum_bits(int64_t terms) {
    return 6 + (int)log2((double)terms) / 2;
}

static int add_convolution(TosaMaker *tosa, int input) {
    Maker *maker = tosa->maker;
    OpCode code = (OpCode)ONE_OF(maker, TOSA_CONV2D, TOSA_CONV2D, TOSA_DEPTHWISE_CONV2D, TOSA_DEPTHWISE_CONV2D,
                                 TOSA_TRANSPOSE_CONV2D, TOSA_CONV3D);
    int last = code == TOSA_CONV3D ? 4 : 3;
    bool is_depthwise = code == TOSA_DEPTHWISE_CONV2D;
    input = with_rank(tosa, narrow(tosa, input), last + 1);
    DataType type = type_of(tosa, input), sums = type == TYPE_INT8 ? TYPE_INT32 : TYPE_INT64;
    Shape shape = shape_of(tosa, input), filter = shape;
    TosaAttributes attributes = {0};
    for (int axis = 0; axis < last - 1; axis++)
        shape.dims[1 + axis] =
            choose_window(maker, code, axis, shape.dims[1 + axis], &filter.dims[axis + !is_depthwise], &attributes);
    if (is_depthwise) {
        filter.dims[2] = shape.dims[last];
        shape.dims[last] *= filter.dims[3] = ONE_OF(maker, 1, 1, 2, 5);
    } else
        shape.dims[last] = filter.dims[0] = maker_depth(maker);
    if (shape_elements(&filter) > maker->most_elements) {
        maker->failed = true;
        return input;
    }
    bool is_computed = code != TOSA_TRANSPOSE_CONV2D && one_in(maker, 8), is_int4 = !is_computed && one_in(maker, 8);
    int weights = is_computed
                      ? tosa_add_input(&tosa->builder, TYPE_INT8, filter)
                      : random_constant(tosa, TYPE_INT8, filter, is_int4 ? -7 : INT8_MIN, is_int4 ? 7 : INT8_MAX);
    maker->graph->tensors.items[weights].is_int4 = is_int4;
    Shape biases = {1, {one_in(maker, 8) ? 1 : shape.dims[last]}};
    if (one_in(maker, 12))
        tosa_add_input(&tosa->builder, sums, biases);
    else
        random_constant(tosa, sums, biases, -5000, 5000);
    zero_point_for(tosa, type);
    tosa_add_scalar(&tosa->builder, TYPE_INT8, one_in(maker, 6) && !is_int4 ? 17 : 0);
    int result =
        add(tosa, code, &attributes, TOSA_INPUTS(input, weights, weights + 1, weights + 2, weights + 3), sums, shape);
    return type == TYPE_INT8 && one_in(maker, 8)
               ? result
               : rescaled(tosa, result, sum_bits(shape_elements(&filter) / shape.dims[last]), type);
}

static int add_pool(TosaMaker *tosa, int input) {
    OpCode code = (OpCode)ONE_OF(tosa->maker, TOSA_MAX_POOL2D, TOSA_AVG_POOL2D);
    input = with_rank(tosa, narrow(tosa, input), 4);
    Shape shape = shape_of(tosa, input);
    TosaAttributes attributes = {0};
    for (int axis = 0; axis < 2; axis++)
        shape.dims[1 + axis] =
            choose_window(tosa->maker, code, axis, shape.dims[1 + axis], &attributes.kernel[axis], &attributes);
    int zero = zero_point_for(tosa, type_of(tosa, input));
    IntList inputs = TOSA_INPUTS(input, zero, zero_point_for(tosa, type_of(tosa, input)));
    inputs.count = code == TOSA_AVG_POOL2D ? 3 : 1;
    return add(tosa, code, &attributes, inputs, type_of(tosa, input), shape);
}

static int add_matmul(TosaMaker *tosa, int input) {
    input = with_rank(tosa, narrow(tosa, input), 3);
    DataType type = type_of(tosa, input);
    Shape shape = shape_of(tosa, input), other = {3, {shape.dims[0], shape.dims[2], maker_extent(tosa->maker)}};
    int b = one_in(tosa->maker, 3) ? random_constant(tosa, type, other, type_min(type), type_max(type))
                                   : tosa_add_input(&tosa->builder, type, other);
    int zero = zero_point_for(tosa, type);
    shape.dims[2] = other.dims[2];
    int result = add(tosa, TOSA_MATMUL, NULL, TOSA_INPUTS(input, b, zero, zero_point_for(tosa, type)),
                     type == TYPE_INT8 ? TYPE_INT32 : TYPE_INT64, shape);
    return type == TYPE_INT8 && one_in(tosa->maker, 6)
               ? result
               : rescaled(tosa, result, sum_bits(other.dims[1]) + (type == TYPE_INT16 ? 8 : 0), type);
}

static int reduced(TosaMaker *tosa, OpCode code, int input) {
    Shape shape = shape_of(tosa, input);
    int axis = maker_axis(tosa->maker, shape.rank);
    shape.dims[axis] = 1;
    if (code == TOSA_ARGMAX && shape.rank > 1) {
        for (int i = axis; i < shape.rank; i++)
            shape.dims[i] = shape.dims[i + 1];
        shape.rank--;
    }
    return add(tosa, code, &(TosaAttributes){.axis = axis}, TOSA_INPUTS(input),
               code == TOSA_ARGMAX ? TYPE_INT32 : type_of(tosa, input), shape);
}

static int add_reduction(TosaMaker *tosa, int input) {
    Maker *maker = tosa->maker;
    if (type_of(tosa, input) == TYPE_BOOL)
        return reduced(tosa, (OpCode)ONE_OF(maker, TOSA_REDUCE_ANY, TOSA_REDUCE_ALL), input);
    OpCode code =
        (OpCode)ONE_OF(maker, TOSA_REDUCE_SUM, TOSA_REDUCE_SUM, TOSA_REDUCE_MAX, TOSA_REDUCE_MIN, TOSA_ARGMAX);
    if (code != TOSA_REDUCE_SUM)
        return reduced(tosa, code, code == TOSA_ARGMAX ? narrow(tosa, input) : input);
    input = narrow(tosa, input);
    int sum = reduced(tosa, code, widened_by(tosa, input, 0, !one_in(maker, 4)));
    sum = one_in(maker, 3) ? reduced(tosa, code, sum) : sum;
    return one_in(maker, 5) ? sum : rescaled(tosa, sum, 3, type_of(tosa, input));
}

static int add_resize(TosaMaker *tosa, int input) {
    Maker *maker = tosa->maker;
    input = with_rank(tosa, narrow(tosa, input), 4);
    Shape shape = shape_of(tosa, input);
    int64_t scale[4], offset[2], border[2], fineness = one_in(maker, 4) ? 255 : 1;
    for (int axis = 0; axis < 2; axis++) {
        int64_t unit = scale[2 * axis] = fineness * ONE_OF(maker, 2, 1, 4, 3, 8);
        int64_t step = scale[2 * axis + 1] = fineness * ONE_OF(maker, 1, 2, 2, 3);
        offset[axis] = -maker_choose(maker, (int)unit + 1);
        int64_t room = (shape.dims[1 + axis] - 1) * unit - offset[axis];
        border[axis] = unit - 1 - (room + unit - 1) % step;
        shape.dims[1 + axis] = (int32_t)((room + border[axis]) / step + 1);
    }
    int first = tosa_add_shape(&tosa->builder, 4, scale);
    tosa_add_shape(&tosa->builder, 2, offset);
    tosa_add_shape(&tosa->builder, 2, border);
    TosaAttributes attributes = {.is_bilinear = one_in(maker, 2)};
    DataType type = type_of(tosa, input), wide = type == TYPE_INT8 ? TYPE_INT32 : TYPE_INT64;
    int result = add(tosa, TOSA_RESIZE, &attributes, TOSA_INPUTS(input, first, first + 1, first + 2),
                     attributes.is_bilinear ? wide : type, shape);
    return attributes.is_bilinear ? rescaled(tosa, result, (int)log2((double)(scale[0] * scale[2])), type) : result;
}

static int add_transpose(TosaMaker *tosa, int input) {
    int32_t perms[TOSA_MAX_RANK] = {0};
    for (int axis = 0; axis < shape_of(tosa, input).rank; axis++) {
        int place = maker_choose(tosa->maker, axis + 1);
        perms[axis] = perms[place];
        perms[place] = axis;
    }
    return tosa_add_transpose(&tosa->builder, input, perms);
}

static int add_reshape(TosaMaker *tosa, int input) {
    if (one_in(tosa->maker, 8))
        return add(tosa, TOSA_IDENTITY, NULL, TOSA_INPUTS(input), type_of(tosa, input), shape_of(tosa, input));
    Shape own = shape_of(tosa, input), shape = {between(tosa->maker, 1, 5), {1, 1, 1, 1, 1}};
    for (int axis = 0, place = 0; axis < own.rank; axis++) {
        int32_t outer = own.dims[axis] % 2 == 0 && one_in(tosa->maker, 2) ? 2 : 1;
        shape.dims[place] *= outer;
        place = (int)min64(place + maker_choose(tosa->maker, 2), shape.rank - 1);
        shape.dims[place] *= own.dims[axis] / outer;
    }
    return tosa_add_reshape(&tosa->builder, input, shape);
}

// SLICE, PAD and TILE.
static int add_box(TosaMaker *tosa, int input) {
    Maker *maker = tosa->maker;
    OpCode code = (OpCode)ONE_OF(maker, TOSA_SLICE, TOSA_PAD, TOSA_TILE);
    Shape shape = shape_of(tosa, input);
    DataType type = type_of(tosa, input);
    int64_t first[2 * TOSA_MAX_RANK] = {0}, sizes[TOSA_MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        int32_t a = ONE_OF(maker, 0, 0, 0, 1, 2), b = ONE_OF(maker, 0, 0, 0, 1, 3), *dim = &shape.dims[axis];
        if (code == TOSA_PAD) {
            first[2 * axis] = a;
            first[2 * axis + 1] = b;
            *dim += a + b;
        } else if (code == TOSA_TILE)
            *dim *= (int32_t)(first[axis] = 1 + a);
        else {
            first[axis] = min64(a, *dim - 1);
            *dim = (int32_t)(sizes[axis] = max64(1, *dim - first[axis] - b));
        }
    }
    int operand = tosa_add_shape(&tosa->builder, code == TOSA_PAD ? 2 * shape.rank : shape.rank, first);
    if (code == TOSA_TILE)
        return add(tosa, code, NULL, TOSA_INPUTS(input, operand), type, shape);
    int last = code == TOSA_PAD ? random_constant(tosa, type, (Shape){1, {1}}, type_min(type), type_max(type))
                                : tosa_add_shape(&tosa->builder, shape.rank, sizes);
    return add(tosa, code, NULL, TOSA_INPUTS(input, operand, last), type, shape);
}

static int add_along_axis(TosaMaker *tosa, int input) {
    Shape shape = shape_of(tosa, input), piece = shape;
    DataType type = type_of(tosa, input);
    TosaAttributes attributes = {.axis = maker_axis(tosa->maker, shape.rank)};
    if (one_in(tosa->maker, 3))
        return add(tosa, TOSA_REVERSE, &attributes, TOSA_INPUTS(input), type, shape);
    piece.dims[attributes.axis] = between(tosa->maker, 1, 9);
    int kind = maker_choose(tosa->maker, 3);
    int other = kind == 0   ? input
                : kind == 1 ? tosa_add_input(&tosa->builder, type, piece)
                            : random_constant(tosa, type, piece, type_min(type), type_max(type));
    shape.dims[attributes.axis] += shape_of(tosa, other).dims[attributes.axis];
    return add(tosa, TOSA_CONCAT, &attributes, TOSA_INPUTS(other, input), type, shape);
}

// Computed indices come from an ARGMAX, which keeps them in range.
static int add_indexing(TosaMaker *tosa, int input) {
    input = with_rank(tosa, integer(tosa, input), 3);
    DataType type = type_of(tosa, input);
    Shape shape = shape_of(tosa, input), picked = shape;
    picked.dims[1] = between(tosa->maker, 1, 6);
    Shape places = {2, {shape.dims[0], picked.dims[1]}};
    int indices;
    if (one_in(tosa->maker, 2))
        indices = random_constant(tosa, TYPE_INT32, places, 0, shape.dims[1] - 1);
    else {
        int scores =
            tosa_add_input(&tosa->builder, TYPE_INT8, (Shape){3, {shape.dims[0], picked.dims[1], shape.dims[1]}});
        indices = add(tosa, TOSA_ARGMAX, &(TosaAttributes){.axis = 2}, TOSA_INPUTS(scores), TYPE_INT32, places);
    }
    if (one_in(tosa->maker, 2))
        return add(tosa, TOSA_SCATTER, NULL, TOSA_INPUTS(input, indices, tosa_add_input(&tosa->builder, type, picked)),
                   type, shape);
    return add(tosa, TOSA_GATHER, NULL, TOSA_INPUTS(input, indices), type, picked);
}

// A delay: the result has the last inference's state, which becomes the input or a mixture of the two.
static int add_state(TosaMaker *tosa, int input) {
    Shape shape = shape_of(tosa, input);
    DataType type = type_of(tosa, input);
    int variable = one_in(tosa->maker, 2) ? tosa_add_variable(&tosa->builder, type, shape, NULL)
                                          : random_constant(tosa, type, shape, type_min(type), type_max(type));
    tosa->builder.graph->tensors.items[variable].is_variable = true;
    int old = add(tosa, TOSA_VARIABLE_READ, NULL, TOSA_INPUTS(variable), type, shape), next = input;
    if (one_in(tosa->maker, 2)) {
        int choices = random_constant(tosa, TYPE_BOOL, shape, 0, 1);
        int reversed = add(tosa, TOSA_REVERSE, &(TosaAttributes){.axis = maker_axis(tosa->maker, shape.rank)},
                           TOSA_INPUTS(old), type, shape);
        next = add(tosa, TOSA_SELECT, NULL, TOSA_INPUTS(choices, input, reversed), type, shape);
    }
    tosa_write_variable(&tosa->builder, next, variable);
    return add(tosa, TOSA_IDENTITY, NULL, TOSA_INPUTS(old), type, shape);
}

void tosa_add_first_input(Maker *maker, Shape shape) {
    DataType type = (DataType)ONE_OF(maker, TYPE_INT8, TYPE_INT8, TYPE_INT8, TYPE_INT8, TYPE_INT16, TYPE_INT16,
                                     TYPE_INT32, TYPE_BOOL);
    PUSH(maker->arena, &maker->values, tosa_add_input(&(TosaBuilder){maker->arena, maker->graph}, type, shape));
}

// Nothing is too large, and each window fits.
static bool is_fit(const Maker *maker) {
    Error error;
    FOR_EACH (tensor, &maker->graph->tensors)
        if (shape_elements(&tensor->shape) > maker->most_elements)
            return false;
    return tosa_validate(&(Model){.graphs = {maker->graph, 1, 1}}, &error);
}

void tosa_add_layer(Maker *maker, OpCode unused, int input) {
    (void)unused;
    static int (*const layers[])(TosaMaker *, int) = {
        add_transpose,         add_transpose, add_transpose,  add_convolution, add_convolution, add_sandwich,
        add_sandwich,          add_sandwich,  add_conversion, add_conversion,  add_table,       add_pool,
        add_reduction,         add_reshape,   add_box,        add_along_axis,  add_matmul,      add_resize,
        add_stored_arithmetic, add_logic,     add_indexing,   add_state};
    TosaMaker tosa = {maker, {maker->arena, maker->graph}, {(uint64_t)maker_choose(maker, 1 << 16)}};
    int result = layers[maker_choose(maker, COUNT_OF(layers))](&tosa, input);
    maker->failed |= !is_fit(maker);
    PUSH(maker->arena, &maker->values, result);
}
