#include "compiler/fuzz/tosa_builder.h"

#include "common/formats/tosa/editing.h"

TosaBuilder tosa_builder(Arena *arena, const char *name) {
    Graph *graph = NEW(arena, Graph);
    *graph = (Graph){name, .is_tosa = true};
    return (TosaBuilder){arena, graph};
}

static int add_tensor(TosaBuilder *builder, DataType type, Shape shape, const void *data) {
    const char *name = arena_printf(builder->arena, "t%d", builder->graph->tensors.count);
    return append_tensor(builder->arena, builder->graph, (Tensor){name, type, shape, .data = data});
}

int tosa_add_input(TosaBuilder *builder, DataType type, Shape shape) {
    int tensor = add_tensor(builder, type, shape, NULL);
    PUSH(builder->arena, &builder->graph->inputs, tensor);
    return tensor;
}

int tosa_add_constant(TosaBuilder *builder, DataType type, Shape shape, const int64_t *values) {
    int64_t count = shape_elements(&shape);
    void *data = arena_alloc(builder->arena, (size_t)(count * type_bytes(type)));
    for (int64_t i = 0; i < count; i++)
        integer_store(data, type, i, values[i]);
    return add_tensor(builder, type, shape, data);
}

int tosa_add_scalar(TosaBuilder *builder, DataType type, int64_t value) {
    return tosa_add_constant(builder, type, (Shape){1, {1}}, &value);
}

int tosa_add_shape(TosaBuilder *builder, int count, const int64_t *values) {
    return tosa_add_constant(builder, TYPE_INT64, (Shape){1, {count}}, values);
}

int tosa_add_operator(TosaBuilder *builder, OpCode code, const TosaAttributes *attributes, IntList inputs,
                      DataType type, Shape shape) {
    Arena *arena = builder->arena;
    Operator op = {code, .version = 1, .source = builder->graph->operators.count};
    op.attributes = attributes ? arena_copy(arena, attributes, sizeof *attributes) : NEW(arena, TosaAttributes);
    FOR_EACH (input, &inputs)
        PUSH(arena, &op.inputs, *input);
    int output = add_tensor(builder, type, shape, NULL);
    PUSH(arena, &op.outputs, output);
    PUSH(arena, &builder->graph->operators, op);
    return output;
}

int tosa_add_rescale(TosaBuilder *builder, int input, int32_t input_zero, int32_t multiplier, int shift, DataType type,
                     int32_t output_zero) {
    Tensor from = builder->graph->tensors.items[input];
    TosaAttributes attributes = {.scale32 = from.type != TYPE_INT64};
    int first = tosa_add_scalar(builder, attributes.scale32 ? TYPE_INT32 : TYPE_INT16, multiplier);
    tosa_add_scalar(builder, TYPE_INT8, shift);
    tosa_add_scalar(builder, from.type, input_zero);
    tosa_add_scalar(builder, type, output_zero);
    return tosa_add_operator(builder, TOSA_RESCALE, &attributes,
                             TOSA_INPUTS(input, first, first + 1, first + 2, first + 3), type, from.shape);
}

int tosa_add_transpose(TosaBuilder *builder, int input, const int32_t *perms) {
    Tensor from = builder->graph->tensors.items[input];
    TosaAttributes attributes = {0};
    Shape shape = from.shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        attributes.perms[axis] = perms[axis];
        shape.dims[axis] = from.shape.dims[perms[axis]];
    }
    return tosa_add_operator(builder, TOSA_TRANSPOSE, &attributes, TOSA_INPUTS(input), from.type, shape);
}

int tosa_add_reshape(TosaBuilder *builder, int input, Shape shape) {
    int64_t dims[MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        dims[axis] = shape.dims[axis];
    int wanted = tosa_add_shape(builder, shape.rank, dims);
    return tosa_add_operator(builder, TOSA_RESHAPE, NULL, TOSA_INPUTS(input, wanted),
                             builder->graph->tensors.items[input].type, shape);
}

int tosa_add_variable(TosaBuilder *builder, DataType type, Shape shape, const int64_t *first_values) {
    int tensor =
        first_values ? tosa_add_constant(builder, type, shape, first_values) : add_tensor(builder, type, shape, NULL);
    builder->graph->tensors.items[tensor].is_variable = true;
    return tensor;
}

void tosa_write_variable(TosaBuilder *builder, int value, int variable) {
    append_plain_operator(builder->arena, builder->graph, TOSA_VARIABLE_WRITE, &value, 1, variable);
}

Graph tosa_finish(TosaBuilder *builder) {
    Graph graph = *builder->graph;
    bool *is_read = NEW_ARRAY(builder->arena, bool, graph.tensors.count);
    FOR_EACH (op, &graph.operators)
        FOR_EACH (input, &op->inputs)
            is_read[*input] = true;
    FOR_EACH (op, &graph.operators)
        FOR_EACH (output, &op->outputs)
            if (!is_read[*output] && !graph.tensors.items[*output].is_variable)
                PUSH(builder->arena, &graph.outputs, *output);
    return graph;
}
