// Random operators that only move values.
#include "compiler/fuzz/maker.h"

enum { MOST_AXES = 6, MOST_PIECES = 4 };

static int with_an_axis(Maker *maker, int input) {
    return maker_with_rank(maker, input, (int)max64(tensor_at(maker, input)->shape.rank, 1));
}

static int32_t either_way(Maker *maker, int axis, int rank) {
    return one_in(maker, 4) ? axis - rank : axis;
}

void random_pad(Maker *maker, OpCode code, int input) {
    input = with_an_axis(maker, input);
    Shape shape = tensor_at(maker, input)->shape;
    Options options = {.mirror_mode = code == OP_MIRROR_PAD ? (MirrorMode)maker_choose(maker, 2) : MIRROR_REFLECT};
    int32_t amounts[2 * MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        bool spatial = axis == shape.rank - 2 || axis == shape.rank - 3;
        if (spatial ? !maker_choose(maker, 4) : !one_in(maker, 3))
            continue;
        for (int side = 2 * axis; side < 2 * axis + 2; side++) {
            amounts[side] =
                spatial ? ONE_OF(maker, 0, 1, 1, 1, 2, 2, 3, 4, 31, 32, 33, 40) : ONE_OF(maker, 0, 0, 1, 2, 5, 16);
            if (code == OP_MIRROR_PAD)
                amounts[side] =
                    (int32_t)min64(amounts[side], shape.dims[axis] - (options.mirror_mode == MIRROR_REFLECT));
        }
    }
    int inputs[3] = {input, maker_add_integers(maker, (Shape){2, {shape.rank, 2}}, amounts)};
    Format format = maker_moved_format(maker, input);
    if (code == OP_PADV2)
        inputs[2] = maker_add_constant(maker, format, (Shape){0}, 2 * (int64_t)typical_steps(format.type));
    maker_add_operator(maker, code, options, inputs, 2 + (code == OP_PADV2), format, 1);
}

// Deals the prime factors of the size out among the axes.
static Shape choose_shape_of(Maker *maker, int64_t elements) {
    Shape shape = {ONE_OF(maker, 4, 4, 4, 2, 2, 3, 3, 1, 5, 6), {1, 1, 1, 1, 1, 1}};
    for (int32_t factor = 2; elements > 1; factor++)
        for (; elements % factor == 0; elements /= factor)
            shape.dims[maker_axis(maker, shape.rank - (shape.rank == 4)) + (shape.rank == 4)] *= factor;
    return shape;
}

// The batch comes from SHAPE, as in a Keras export with a dynamic batch size.
static void add_computed_reshape(Maker *maker, int input) {
    Shape shape = tensor_at(maker, input)->shape;
    Format index = {.type = TYPE_INT32};
    int32_t rest = (int32_t)(shape_elements(&shape) / shape.dims[0]);
    int values = maker->values.count,
        dims = ADD_OPERATOR(maker, OP_SHAPE, (Options){.output_type = TYPE_INT32}, index, input);
    int zero = maker_add_vector(maker, 1, &(int32_t){0}), one = maker_add_vector(maker, 1, &(int32_t){1});
    int batch = ADD_OPERATOR(maker, OP_STRIDED_SLICE, (Options){.shrink_axis_mask = 1}, index, dims, zero, one, one);
    int columns = maker_add_scalar(maker, rest),
        sizes = ADD_OPERATOR(maker, OP_PACK, (Options){.count = 2}, index, batch, columns);
    maker->values.count = values;
    ADD_OPERATOR(maker, OP_RESHAPE, ((Options){.dims = {2, {shape.dims[0], rest}}}), maker_format_of(maker, input),
                 input, sizes);
}

void random_reshape(Maker *maker, OpCode code, int input) {
    Shape shape = tensor_at(maker, input)->shape;
    Format format = maker_moved_format(maker, input);
    if (code == OP_SQUEEZE) {
        ADD_OPERATOR(maker, code, (Options){0}, format, input);
    } else if (code == OP_EXPAND_DIMS && shape.rank < MOST_AXES) {
        int axis = maker_add_scalar(maker, maker_choose(maker, shape.rank + 1));
        ADD_OPERATOR(maker, code, (Options){0}, format, input, axis);
    } else if (code == OP_SHAPE && shape.rank) {
        add_computed_reshape(maker, input);
    } else {
        shape = choose_shape_of(maker, shape_elements(&shape));
        int sizes = maker_add_vector(maker, shape.rank, shape.dims);
        ADD_OPERATOR(maker, OP_RESHAPE, (Options){0}, format, input, sizes);
    }
}

void random_transpose(Maker *maker, OpCode code, int input) {
    input = with_an_axis(maker, input);
    int rank = tensor_at(maker, input)->shape.rank, first = rank == 4 && !one_in(maker, 4);
    int32_t order[MAX_RANK] = {0};
    for (int axis = first; axis < rank; axis++) {
        int other = axis - maker_choose(maker, axis + 1 - first);
        order[axis] = order[other];
        order[other] = axis;
    }
    int permutation = maker_add_vector(maker, rank, order);
    ADD_OPERATOR(maker, code, (Options){0}, maker_moved_format(maker, input), input, permutation);
}

void random_slice(Maker *maker, OpCode code, int input) {
    input = with_an_axis(maker, input);
    Shape shape = tensor_at(maker, input)->shape;
    Options options = {0};
    int32_t begin[MAX_RANK], end[MAX_RANK], step[MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++) {
        int size = shape.dims[axis];
        bool whole = !maker_choose(maker, 2);
        begin[axis] = whole ? 0 : maker_choose(maker, (size + 1) / 2 + (size > 1));
        int count = whole ? size : size - begin[axis] - maker_choose(maker, size - begin[axis]);
        end[axis] = code == OP_SLICE ? count : begin[axis] + count;
        step[axis] = code == OP_SLICE ? 1 : ONE_OF(maker, 1, 1, 1, 1, 1, 2, 2, 3, 5, -1, -2);
        if (step[axis] < 0) {
            end[axis] = begin[axis] - 1 - size;
            begin[axis] += count - 1;
        } else if (code == OP_STRIDED_SLICE && step[axis] == 1 && one_in(maker, 8)) {
            options.shrink_axis_mask |= 1 << axis;
        } else if (code == OP_STRIDED_SLICE && whole) {
            options.begin_mask |= 1 << axis;
            options.end_mask |= 1 << axis;
        }
    }
    int inputs[4] = {input, maker_add_vector(maker, shape.rank, begin)};
    inputs[2] = maker_add_vector(maker, shape.rank, end);
    inputs[3] = maker_add_vector(maker, shape.rank, step);
    maker_add_operator(maker, code, options, inputs, code == OP_SLICE ? 3 : 4, maker_moved_format(maker, input), 1);
}

void random_join(Maker *maker, OpCode code, int input) {
    input = code == OP_PACK ? input : with_an_axis(maker, input);
    Shape shape = tensor_at(maker, input)->shape;
    Format format = maker_format_of(maker, input);
    int rank = shape.rank + (code == OP_PACK), axis = maker_axis(maker, rank);
    int count = ONE_OF(maker, 2, 2, 2, 3, 1, MOST_PIECES), own = maker_choose(maker, count), inputs[MOST_PIECES];
    for (int i = 0; i < count; i++) {
        Shape piece = shape;
        if (code == OP_CONCATENATION && maker_choose(maker, 2))
            piece.dims[axis] = axis == rank - 1 ? maker_depth(maker) : maker_extent(maker);
        inputs[i] = i == own ? input : maker_operand(maker, maker_moved_format(maker, input), piece);
    }
    Options options = {.axis = either_way(maker, axis, rank), .count = code == OP_PACK ? count : 0};
    maker->failed |= rank > MOST_AXES;
    maker_add_operator(maker, code, options, inputs, count, format, 1);
}

void random_split(Maker *maker, OpCode code, int input) {
    input = with_an_axis(maker, input);
    Shape shape = tensor_at(maker, input)->shape;
    Format format = maker_format_of(maker, input);
    int axis = maker_axis(maker, shape.rank), size = shape.dims[axis];
    int count = (int)min64(between(maker, 2, MOST_PIECES), size);
    if (code == OP_UNPACK && size <= MOST_PIECES) {
        maker_add_operator(maker, code, (Options){.axis = axis, .count = size}, &input, 1, format, size);
        return;
    }
    int which = maker_add_scalar(maker, either_way(maker, axis, shape.rank));
    if (code == OP_SPLIT && size % count == 0) {
        maker_add_operator(maker, code, (Options){.count = count}, (const int[]){which, input}, 2, format, count);
        return;
    }
    int32_t sizes[MOST_PIECES];
    for (int i = 0; i < count; size -= sizes[i++])
        sizes[i] = i == count - 1 ? size : between(maker, 1, size - (count - 1 - i));
    int list = maker_add_vector(maker, count, sizes);
    maker_add_operator(maker, OP_SPLIT_V, (Options){.count = count}, (const int[]){input, list, which}, 3, format,
                       count);
}

// TILE, BROADCAST_TO and REVERSE_V2.
void random_repeat(Maker *maker, OpCode code, int input) {
    input = with_an_axis(maker, input);
    Shape shape = tensor_at(maker, input)->shape;
    int32_t values[MAX_RANK], count = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        int repeats = ONE_OF(maker, 1, 1, 1, 2, 3);
        if (code != OP_REVERSE_V2)
            values[count++] = code == OP_TILE || shape.dims[axis] == 1 ? repeats : shape.dims[axis];
        else if (repeats > 1 || (axis == shape.rank - 1 && !count))
            values[count++] = axis;
    }
    int list = maker_add_vector(maker, count, values);
    ADD_OPERATOR(maker, code, (Options){0}, maker_format_of(maker, input), input, list);
}

// An ARG_MAX keeps them in range.
static int computed_indices(Maker *maker, Shape list, int32_t count) {
    list.dims[list.rank++] = count;
    int scores = maker_add_input(maker, maker_format(maker, TYPE_INT8, 1), list);
    int axis = maker_add_scalar(maker, list.rank - 1);
    DataType type = one_in(maker, 3) ? TYPE_INT64 : TYPE_INT32;
    return ADD_OPERATOR(maker, OP_ARG_MAX, (Options){.output_type = type}, (Format){.type = type}, scores, axis);
}

void random_gather(Maker *maker, OpCode code, int input) {
    enum { MOST_PICKS = 14 };
    input = with_an_axis(maker, input);
    Shape shape = tensor_at(maker, input)->shape;
    int axis = code == OP_GATHER ? maker_axis(maker, shape.rank) : 0, picks = between(maker, 1, MOST_PICKS);
    int axes = code == OP_GATHER ? 1 : between(maker, 1, (int)min64(shape.rank, 3));
    int32_t indices[3 * MOST_PICKS], shortest = INT32_MAX;
    for (int i = 0; i < picks * axes; i++) {
        indices[i] = maker_choose(maker, shape.dims[axis + i % axes]);
        shortest = (int32_t)min64(shortest, shape.dims[axis + i % axes]);
    }
    Shape places = {code == OP_GATHER ? 1 : 2, {picks, code == OP_GATHER ? 0 : axes}};
    int list =
        one_in(maker, 2) ? computed_indices(maker, places, shortest) : maker_add_integers(maker, places, indices);
    ADD_OPERATOR(maker, code, (Options){.axis = axis}, maker_format_of(maker, input), input, list);
}

static int add_batch_blocks(Maker *maker, OpCode code, int input, const int32_t block[2]) {
    int32_t margins[4];
    for (int axis = 0; axis < 2; axis++) {
        int32_t *margin = &margins[2 * axis];
        margin[0] = maker_choose(maker, block[axis]);
        margin[1] =
            code == OP_SPACE_TO_BATCH_ND
                ? block[axis] - 1 -
                      (tensor_at(maker, input)->shape.dims[axis + 1] + margin[0] + block[axis] - 1) % block[axis]
                : maker_choose(maker, 2);
    }
    int sizes = maker_add_vector(maker, 2, block), amounts = maker_add_integers(maker, (Shape){2, {2, 2}}, margins);
    return ADD_OPERATOR(maker, code, (Options){0}, maker_format_of(maker, input), input, sizes, amounts);
}

// The operators between pixels and channels or batches. A BATCH_TO_SPACE_ND comes with its opposite.
void random_block(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, 4);
    Shape shape = tensor_at(maker, input)->shape;
    int32_t block[2] = {between(maker, 2, 3)};
    block[1] = between(maker, 1, 3);
    if (code == OP_SPACE_TO_BATCH_ND || code == OP_BATCH_TO_SPACE_ND) {
        int batches = add_batch_blocks(maker, OP_SPACE_TO_BATCH_ND, input, block);
        if (code == OP_SPACE_TO_BATCH_ND || maker->failed)
            return;
        if (maker_format_of(maker, input).scale > 0 && maker_choose(maker, 2))
            random_convolution(maker, (OpCode)ONE_OF(maker, OP_DEPTHWISE_CONV_2D, OP_CONV_2D), batches);
        if (!maker->failed)
            add_batch_blocks(maker, code, maker->values.items[maker->values.count - 1], block);
        return;
    }
    // Padding makes the shape divisible.
    int32_t amounts[8] = {0}, divisor = code == OP_SPACE_TO_DEPTH ? block[0] : block[0] * block[0], added = 0;
    for (int axis = 1; axis < 4; axis++)
        if ((axis == 3) == (code == OP_DEPTH_TO_SPACE))
            added += amounts[2 * axis + 1] = (int32_t)round_up(shape.dims[axis], divisor) - shape.dims[axis];
    if (added) {
        int paddings = maker_add_integers(maker, (Shape){2, {4, 2}}, amounts);
        input = ADD_OPERATOR(maker, OP_PAD, (Options){0}, maker_format_of(maker, input), input, paddings);
    }
    ADD_OPERATOR(maker, code, (Options){.block_size = block[0]}, maker_format_of(maker, input), input);
}
