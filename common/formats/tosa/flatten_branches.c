#include "common/formats/tosa/flatten_branches.h"

#include "common/formats/tosa/editing.h"
#include "common/graph/calls.h"

// Blocks may be shared, so a small file could grow without bound. Past this, branches stay calls.
enum { MOST_ADDED_ITEMS = 1 << 16 };

typedef struct {
    Arena *arena;
    Model *model;
    bool *is_visited;
    int64_t room; // for more tensors and operands
} Flattener;

static IntList renumbered(Arena *arena, const IntList *tensors, const int *numbers) {
    IntList list = {NEW_ARRAY(arena, int, tensors->count), tensors->count, tensors->count};
    for (int i = 0; i < list.count; i++)
        list.items[i] = numbers[tensors->items[i]];
    return list;
}

// Returns the block's outputs, as tensors of the caller.
static IntList add_block(Arena *arena, Graph *caller, const Operator *call, const Graph *block) {
    int *numbers = NEW_ARRAY(arena, int, block->tensors.count);
    for (int i = 0; i < block->tensors.count; i++) {
        Tensor tensor = block->tensors.items[i];
        tensor.name = arena_printf(arena, "%.100s/%.100s#%d", block->name, tensor.name, caller->tensors.count);
        numbers[i] = append_tensor(arena, caller, tensor);
    }
    for (int i = 0; i < block->inputs.count; i++)
        numbers[block->inputs.items[i]] = operator_arguments(call).items[i];
    FOR_EACH (op, &block->operators) {
        Operator own = *op;
        own.inputs = renumbered(arena, &op->inputs, numbers);
        own.outputs = renumbered(arena, &op->outputs, numbers);
        append_operator(arena, caller, own);
    }
    return renumbered(arena, &block->outputs, numbers);
}

// The condition with as many axes as `output`.
static int add_condition(Arena *arena, Graph *graph, int condition, int output) {
    static const int64_t ones[TOSA_MAX_RANK] = {1, 1, 1, 1, 1, 1};
    Tensor like = graph->tensors.items[output];
    Tensor truth = {arena_printf(arena, "%.100s/condition", like.name), TYPE_BOOL, .shape = like.shape};
    Tensor shape = {arena_printf(arena, "%.100s/ones", like.name), TYPE_INT64, {1, {like.shape.rank}}, .data = ones};
    for (int axis = 0; axis < like.shape.rank; axis++)
        truth.shape.dims[axis] = 1;
    int inputs[] = {condition, append_tensor(arena, graph, shape)}, reshaped = append_tensor(arena, graph, truth);
    append_plain_operator(arena, graph, TOSA_RESHAPE, inputs, 2, reshaped);
    return reshaped;
}

static void add_both_branches(const Flattener *flattener, Graph *graph, const Operator *call) {
    Arena *arena = flattener->arena;
    IntList results[2];
    for (int i = 0; i < 2; i++)
        results[i] = add_block(arena, graph, call, &flattener->model->graphs.items[operator_callees(call).graphs[i]]);
    for (int i = 0; i < call->outputs.count; i++) {
        int output = call->outputs.items[i];
        int inputs[] = {add_condition(arena, graph, call->inputs.items[0], output), results[0].items[i],
                        results[1].items[i]};
        append_plain_operator(arena, graph, TOSA_SELECT, inputs, 3, output);
    }
}

// A condition may be there to keep a divisor from 0, or an index in range.
static bool may_need_its_guard(const Graph *block, const Operator *op) {
    return (op->code == TOSA_INTDIV || op->code == TOSA_GATHER || op->code == TOSA_SCATTER) &&
           !operator_input(block, op, 1)->data;
}

// SELECT does not take int48.
static bool can_flatten(Flattener *flattener, const Graph *graph, const Operator *call) {
    if (call->code != OP_IF || flattener->room < 0)
        return false;
    FOR_EACH (output, &call->outputs)
        if (graph->tensors.items[*output].type == TYPE_INT64)
            return false;
    for (int i = 0; i < 2; i++) {
        const Graph *block = &flattener->model->graphs.items[operator_callees(call).graphs[i]];
        flattener->room -= block->tensors.count;
        FOR_EACH (op, &block->operators) {
            flattener->room -= op->inputs.count;
            if (operator_callees(op).count || may_need_its_guard(block, op))
                return false;
        }
    }
    return flattener->room >= 0;
}

static void flatten_graph(Flattener *flattener, int index) {
    if (flattener->is_visited[index])
        return;
    flattener->is_visited[index] = true;
    Graph *graph = &flattener->model->graphs.items[index], before = *graph;
    graph->operators = (Graph){0}.operators;
    FOR_EACH (op, &before.operators) {
        Callees callees = operator_callees(op);
        for (int i = 0; i < callees.count; i++)
            flatten_graph(flattener, callees.graphs[i]);
        if (can_flatten(flattener, graph, op))
            add_both_branches(flattener, graph, op);
        else
            append_operator(flattener->arena, graph, *op);
    }
}

static void drop_uncalled_blocks(Arena *arena, Model *model) {
    const bool *is_used = graphs_in_use(arena, model);
    int *numbers = NEW_ARRAY(arena, int, model->graphs.count), kept = 0;
    for (int i = 0; i < model->graphs.count; i++)
        if (is_used[i])
            model->graphs.items[numbers[i] = kept++] = model->graphs.items[i];
    model->graphs.count = kept;
    FOR_EACH (graph, &model->graphs)
        FOR_EACH (op, &graph->operators) {
            Options *options = &op->options;
            *options = (Options){.then_subgraph = numbers[options->then_subgraph],
                                 .else_subgraph = numbers[options->else_subgraph],
                                 .cond_subgraph = numbers[options->cond_subgraph],
                                 .body_subgraph = numbers[options->body_subgraph]};
        }
}

void flatten_branches(Arena *arena, Model *model) {
    if (model->graphs.count == 1)
        return;
    flatten_graph(&(Flattener){arena, model, NEW_ARRAY(arena, bool, model->graphs.count), MOST_ADDED_ITEMS}, 0);
    drop_uncalled_blocks(arena, model);
}
