#include "compiler/fuzz/tosa_calls.h"

#include "compiler/fuzz/tosa_builder.h"

enum { MOST_TURNS = 3 };

static const Shape single = {1, {1}};

static int add_input_like(TosaBuilder *builder, const Graph *graph, int tensor) {
    Tensor like = graph->tensors.items[tensor];
    return tosa_add_input(builder, like.type, like.shape);
}

static int with_scalar(TosaBuilder *builder, OpCode code, int counter, int scalar, DataType type) {
    int operand = tosa_add_scalar(builder, TYPE_INT32, scalar);
    return tosa_add_operator(builder, code, NULL, TOSA_INPUTS(counter, operand), type, single);
}

// What an input is in the next turn: itself, or another value that fits.
static int successor(Maker *maker, const Graph *graph, int input) {
    const Tensor *own = &graph->tensors.items[input];
    const IntList *candidates = maker_choose(maker, 2) ? &graph->outputs : &graph->inputs;
    FOR_EACH (other, candidates)
        if (graph->tensors.items[*other].type == own->type &&
            shape_equal(&graph->tensors.items[*other].shape, &own->shape))
            return *other;
    return input;
}

// It carries its inputs, then its outputs, then a counter.
static Graph as_body(Maker *maker, Graph graph, const char *name) {
    TosaBuilder builder = {maker->arena, &graph};
    IntList outputs = {0};
    graph.name = name;
    for (int t = 0; t < graph.tensors.count; t++) // as the builder names them, so that no two are alike
        graph.tensors.items[t].name = arena_printf(maker->arena, "t%d", t);
    FOR_EACH (input, &graph.inputs) {
        int next = successor(maker, &graph, *input);
        PUSH(maker->arena, &outputs, next);
    }
    FOR_EACH (output, &graph.outputs) {
        add_input_like(&builder, &graph, *output);
        PUSH(maker->arena, &outputs, *output);
    }
    int counter = with_scalar(&builder, TOSA_SUB, tosa_add_input(&builder, TYPE_INT32, single), 1, TYPE_INT32);
    PUSH(maker->arena, &outputs, counter);
    graph.outputs = outputs;
    return graph;
}

// A loop's condition, or an else that changes nothing.
static Graph other_block(Arena *arena, const Graph *body, OpCode code) {
    TosaBuilder builder = tosa_builder(arena, arena_printf(arena, "beside_%s", body->name));
    int counter = NO_TENSOR;
    FOR_EACH (input, &body->inputs)
        counter = add_input_like(&builder, body, *input);
    if (code == OP_IF)
        builder.graph->outputs = builder.graph->inputs;
    else
        with_scalar(&builder, TOSA_GREATER, counter, 0, TYPE_BOOL);
    return tosa_finish(&builder);
}

// Some work around the call, or none.
static int maybe_reversed(Maker *maker, TosaBuilder *builder, int tensor) {
    Tensor like = builder->graph->tensors.items[tensor];
    if (like.type == TYPE_INT64 || !one_in(maker, 3))
        return tensor;
    return tosa_add_operator(builder, TOSA_REVERSE, NULL, TOSA_INPUTS(tensor), like.type, like.shape);
}

static int first_value(Maker *maker, TosaBuilder *builder, const Tensor *like, bool is_result) {
    if (is_result && (like->type == TYPE_INT64 || maker_choose(maker, 2)))
        return tosa_add_constant(builder, like->type, like->shape,
                                 NEW_ARRAY(maker->arena, int64_t, shape_elements(&like->shape)));
    return maybe_reversed(maker, builder, tosa_add_input(builder, like->type, like->shape));
}

static int turns(Maker *maker, TosaBuilder *builder) {
    if (maker_choose(maker, 2))
        return with_scalar(builder, TOSA_BITWISE_AND, tosa_add_input(builder, TYPE_INT32, single), MOST_TURNS,
                           TYPE_INT32);
    return tosa_add_scalar(builder, TYPE_INT32, between(maker, 1, MOST_TURNS));
}

// Adds the call, and returns the first of its outputs.
static int add_call(TosaBuilder *builder, Operator call, const Graph *body) {
    Graph *graph = builder->graph;
    int first = graph->tensors.count;
    FOR_EACH (input, &body->inputs) {
        int output = add_input_like(builder, body, *input);
        graph->inputs.count--;
        PUSH(builder->arena, &call.outputs, output);
    }
    call.source = graph->operators.count;
    call.attributes = NEW(builder->arena, TosaAttributes);
    PUSH(builder->arena, &graph->operators, call);
    return first;
}

void tosa_wrap_in_call(Maker *maker, Model *model) {
    Arena *arena = maker->arena;
    Graph inner = model->graphs.items[0];
    int index = model->graphs.count;
    Graph body = as_body(maker, inner, arena_printf(arena, "block_%d", index));
    TosaBuilder builder = tosa_builder(arena, "main");
    Operator call = {OP_WHILE, 1, .options = {.body_subgraph = index, .cond_subgraph = index + 1}};
    if (one_in(maker, 3)) {
        call = (Operator){OP_IF, 1, .options = {.then_subgraph = index, .else_subgraph = index + 1}};
        int truth = tosa_add_input(&builder, TYPE_BOOL, single);
        PUSH(arena, &call.inputs, truth);
    }
    for (int i = 0; i < body.inputs.count; i++) {
        const Tensor *like = &body.tensors.items[body.inputs.items[i]];
        int value = i + 1 < body.inputs.count ? first_value(maker, &builder, like, i >= inner.inputs.count)
                                              : turns(maker, &builder);
        PUSH(arena, &call.inputs, value);
    }
    int results = add_call(&builder, call, &body) + inner.inputs.count;
    for (int i = 0; i < inner.outputs.count; i++) {
        int result = maybe_reversed(maker, &builder, results + i);
        PUSH(arena, &builder.graph->outputs, result);
    }
    model->graphs.items[0] = *builder.graph;
    PUSH(arena, &model->graphs, body);
    PUSH(arena, &model->graphs, other_block(arena, &body, call.code));
}
