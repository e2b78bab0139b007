#include "common/graph/calls.h"

#include "common/base/limits.h"

Callees operator_callees(const Operator *op) {
    const Options *options = &op->options;
    switch (op->code) {
    case OP_CALL_ONCE:
        return (Callees){1, {options->subgraph}};
    case OP_IF:
        return (Callees){2, {options->then_subgraph, options->else_subgraph}};
    case OP_WHILE:
        return (Callees){2, {options->cond_subgraph, options->body_subgraph}};
    default:
        return (Callees){0};
    }
}

IntList operator_arguments(const Operator *op) {
    bool has_condition = op->code == OP_IF && op->inputs.count > 0;
    return has_condition ? (IntList){op->inputs.items + 1, op->inputs.count - 1, 0} : op->inputs;
}

static bool all_alike(const Graph *caller, const IntList *own, const Graph *callee, const IntList *theirs,
                      TensorComparison *alike) {
    for (int i = 0; i < own->count; i++)
        if (!alike(&caller->tensors.items[own->items[i]], &callee->tensors.items[theirs->items[i]]))
            return false;
    return true;
}

bool call_hands_over_alike(const Model *model, const Graph *caller, const Operator *op, TensorComparison *alike) {
    Callees callees = operator_callees(op);
    IntList arguments = operator_arguments(op);
    bool same = op->code != OP_WHILE || all_alike(caller, &arguments, caller, &op->outputs, alike);
    for (int i = 0; i < callees.count; i++) {
        const Graph *callee = &model->graphs.items[callees.graphs[i]];
        bool is_condition = op->code == OP_WHILE && i == 0;
        same &= all_alike(caller, &arguments, callee, &callee->inputs, alike) &&
                (is_condition || all_alike(caller, &op->outputs, callee, &callee->outputs, alike));
    }
    return same;
}

// Sets the flag of this subgraph, and of all that it may call.
static void mark_called_graphs(const Model *model, int graph, bool *marked) {
    if (marked[graph])
        return;
    marked[graph] = true;
    FOR_EACH (op, &model->graphs.items[graph].operators) {
        Callees callees = operator_callees(op);
        for (int i = 0; i < callees.count; i++)
            mark_called_graphs(model, callees.graphs[i], marked);
    }
}

bool *graphs_in_use(Arena *arena, const Model *model) {
    bool *used = NEW_ARRAY(arena, bool, model->graphs.count);
    if (model->graphs.count > 0)
        mark_called_graphs(model, 0, used);
    FOR_EACH (signature, &model->signatures)
        mark_called_graphs(model, signature->graph, used);
    return used;
}

static bool is_condition(const Tensor *tensor) {
    return tensor && tensor->type == TYPE_BOOL && shape_elements(&tensor->shape) == 1;
}

// Shapes are not compared: a converter stores 1 for an extent that is known only as the network runs.
static bool check_passed(const Graph *caller, const IntList *own, const Graph *callee, const IntList *theirs,
                         const char *what, Error *error) {
    if (own->count != theirs->count)
        return FAIL(error, "which has %d %ss instead of %d", theirs->count, what, own->count);
    for (int i = 0; i < own->count; i++) {
        if (own->items[i] == NO_TENSOR)
            return FAIL(error, "and leaves out its %s %d", what, i);
        DataType wanted = caller->tensors.items[own->items[i]].type,
                 type = callee->tensors.items[theirs->items[i]].type;
        if (type != wanted)
            return FAIL(error, "whose %s %d is %s instead of %s", what, i, type_name(type), type_name(wanted));
    }
    return true;
}

static bool check_interface(const Graph *caller, const Operator *op, const Graph *callee, bool is_test, Error *error) {
    IntList arguments = operator_arguments(op);
    if (op->code == OP_CALL_ONCE)
        return true;
    if (!check_passed(caller, &arguments, callee, &callee->inputs, "input", error))
        return false;
    if (is_test)
        return (callee->outputs.count == 1 && is_condition(&callee->tensors.items[callee->outputs.items[0]])) ||
               FAIL(error, "which must give a single bool");
    return check_passed(caller, &op->outputs, callee, &callee->outputs, "output", error) &&
           (op->code != OP_WHILE || check_passed(caller, &arguments, callee, &callee->outputs, "output", error));
}

static bool check_call(const Model *model, const Graph *caller, const Operator *op, Error *error) {
    if (op->code == OP_IF && !is_condition(operator_input(caller, op, 0)))
        return FAIL(error, "its first input must be a single bool");
    Callees callees = operator_callees(op);
    for (int i = 0; i < callees.count; i++) {
        int callee = callees.graphs[i];
        Error cause;
        if (callee < 1 || callee >= model->graphs.count)
            return FAIL(error, "it calls subgraph %d, which is missing or is the first", callee);
        if (!check_interface(caller, op, &model->graphs.items[callee], op->code == OP_WHILE && i == 0, &cause))
            return FAIL(error, "it calls subgraph %d, %s", callee, cause.message);
    }
    return true;
}

// The longest chain of subgraphs that starts with this one, or more than the limit. `heights` has those found so far.
static int call_height(const Model *model, int graph, int depth, int *heights) {
    if (heights[graph])
        return heights[graph];
    int height = 1;
    FOR_EACH (op, &model->graphs.items[graph].operators) {
        Callees callees = operator_callees(op);
        for (int i = 0; i < callees.count && height <= MAX_CALL_DEPTH; i++) {
            int below = depth < MAX_CALL_DEPTH ? call_height(model, callees.graphs[i], depth + 1, heights) : depth;
            height = below < height ? height : below + 1;
        }
    }
    return heights[graph] = height;
}

static bool check_depth(const Model *model, Error *error) {
    Arena arena = {0};
    int *heights = NEW_ARRAY(&arena, int, model->graphs.count), graph = 0;
    while (graph < model->graphs.count && call_height(model, graph, 1, heights) <= MAX_CALL_DEPTH)
        graph++;
    arena_free(&arena);
    return graph == model->graphs.count ||
           FAIL(error, "the calls from subgraph %d are recursive, or nest deeper than the limit of %d subgraphs", graph,
                MAX_CALL_DEPTH);
}

bool model_validate_calls(const Model *model, Error *error) {
    for (int i = 0; i < model->graphs.count; i++) {
        const Graph *graph = &model->graphs.items[i];
        FOR_EACH (op, &graph->operators) {
            if (check_call(model, graph, op, error))
                continue;
            error_prefix(error, "operator %d (%s)", (int)(op - graph->operators.items), op_code_name(op->code));
            return i > 0 && FAIL_IN(error, "subgraph %d", i);
        }
    }
    return check_depth(model, error);
}
