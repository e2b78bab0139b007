// Random comparisons, with what can be made of their results, and scatters.
#include "compiler/fuzz/maker.h"

static const Format boolean = {.type = TYPE_BOOL};

// Against values of the same size, so that both results are common.
static int random_condition(Maker *maker, int input) {
    Format format = maker_format_of(maker, input);
    OpCode code =
        (OpCode)ONE_OF(maker, OP_LESS, OP_LESS_EQUAL, OP_GREATER, OP_GREATER_EQUAL, OP_EQUAL, OP_NOT_EQUAL, OP_CAST);
    if (code == OP_CAST)
        return ADD_OPERATOR(maker, code, (Options){.output_type = TYPE_BOOL}, boolean, input);
    if (maker_choose(maker, 2))
        format = maker_format(maker, format.type, format.scale);
    int other = maker_operand(maker, format, maker_broadcast_shape(maker, tensor_at(maker, input)->shape));
    bool swapped = one_in(maker, 3);
    return ADD_OPERATOR(maker, code, (Options){0}, boolean, swapped ? other : input, swapped ? input : other);
}

// No later layer reads a boolean.
void random_logic(Maker *maker, OpCode code, int input) {
    Format format = maker_format_of(maker, input);
    int values = maker->values.count, condition = random_condition(maker, input);
    if (code == OP_LOGICAL_NOT) {
        condition = ADD_OPERATOR(maker, code, (Options){0}, boolean, condition);
    } else if (code == OP_LOGICAL_AND || code == OP_LOGICAL_OR) {
        int second = random_condition(maker, input);
        condition = ADD_OPERATOR(maker, code, (Options){0}, boolean, condition, second);
    } else if (code == OP_REDUCE_ANY || code == OP_REDUCE_ALL) {
        int axis = maker_add_scalar(maker, maker_axis(maker, (int)max64(tensor_at(maker, condition)->shape.rank, 1)));
        condition = ADD_OPERATOR(maker, code, (Options){.keep_dims = true}, boolean, condition, axis);
    }
    Shape shape = tensor_at(maker, input)->shape;
    bool is_alike = shape_equal(&shape, &tensor_at(maker, condition)->shape);
    maker->values.count = values;
    int other = maker_operand(maker, format, code == OP_SELECT ? shape : maker_broadcast_shape(maker, shape));
    ADD_OPERATOR(maker, code == OP_SELECT && is_alike ? OP_SELECT : OP_SELECT_V2, (Options){0}, format, condition,
                 input, other);
}

// Its input's rows go to every second or third row of the output, from some row on and round to the start.
void random_scatter(Maker *maker, OpCode code, int input) {
    input = maker_with_rank(maker, input, (int)clamp64(tensor_at(maker, input)->shape.rank, 1, 3));
    Shape shape = tensor_at(maker, input)->shape;
    int32_t count = shape.dims[0], step = between(maker, 1, 3), start = maker_choose(maker, count * step);
    int32_t *rows = NEW_ARRAY(maker->arena, int32_t, count);
    shape.dims[0] *= step;
    for (int32_t i = 0; i < count; i++)
        rows[i] = (start + i * step) % shape.dims[0];
    int indices = maker_add_integers(maker, (Shape){2, {count, 1}}, rows);
    int size = maker_add_vector(maker, shape.rank, shape.dims);
    ADD_OPERATOR(maker, code, (Options){0}, maker_format_of(maker, input), indices, input, size);
}
