// An output of an operator is taken to depend on all its inputs, and all of a model's state to be one thing.
#include "common/ref/tflite/blocked.h"

#include "common/graph/calls.h"
#include "common/graph/npu_operator.h"
#include "common/ref/tflite/interpreter.h"

typedef struct {
    const char **tensors; // NULL until the subgraph is visited
    const char *any_output;
    bool uses_state;
} SubgraphBlockers;

typedef struct {
    Arena *arena;
    const Model *model;
    const char *external_code;
    SubgraphBlockers *visits;
    const char *state; // what blocks variables and resources
} BlockerSearch;

static bool has_state_among(const Graph *graph, const IntList *tensors) {
    FOR_EACH (index, tensors)
        if (*index != NO_TENSOR &&
            (graph->tensors.items[*index].is_variable || graph->tensors.items[*index].type == TYPE_RESOURCE))
            return true;
    return false;
}

static const char *own_cause(const BlockerSearch *search, int index, const Operator *op) {
    const Graph *graph = &search->model->graphs.items[index];
    const char *name = op->code == OP_CUSTOM && op->custom_code ? op->custom_code : op_code_name(op->code);
    Error error;
    if (graph->is_tosa || // its reader takes only what its own reference runs
        (op->code == OP_CUSTOM && search->external_code && strcmp(name, search->external_code) == 0) ||
        reference_supports(graph, op, &error))
        return NULL;
    return arena_printf(search->arena, "%soperator %d (%s): %s",
                        index ? arena_printf(search->arena, "subgraph %d: ", index) : "",
                        (int)(op - graph->operators.items), name, error.message);
}

static const SubgraphBlockers *visit_graph(BlockerSearch *search, int index);

static void visit_operator(BlockerSearch *search, int index, const Operator *op) {
    const Graph *graph = &search->model->graphs.items[index];
    SubgraphBlockers *visit = &search->visits[index];
    const char *cause = NULL;
    FOR_EACH (input, &op->inputs)
        cause = cause || *input == NO_TENSOR ? cause : visit->tensors[*input];
    cause = cause ? cause : own_cause(search, index, op);
    bool uses_state = has_state_among(graph, &op->inputs) || has_state_among(graph, &op->outputs);
    Callees callees = operator_callees(op);
    for (int i = 0; i < callees.count; i++) {
        const SubgraphBlockers *callee = visit_graph(search, callees.graphs[i]);
        cause = cause ? cause : callee->any_output;
        uses_state |= callee->uses_state;
    }
    if (uses_state) {
        search->state = search->state ? search->state : cause;
        cause = cause ? cause : search->state;
        visit->uses_state = true;
    }
    FOR_EACH (output, &op->outputs)
        visit->tensors[*output] = cause ? cause : visit->tensors[*output];
}

static const SubgraphBlockers *visit_graph(BlockerSearch *search, int index) {
    const Graph *graph = &search->model->graphs.items[index];
    SubgraphBlockers *visit = &search->visits[index];
    if (visit->tensors)
        return visit;
    visit->tensors = NEW_ARRAY(search->arena, const char *, graph->tensors.count);
    FOR_EACH (op, &graph->operators)
        visit_operator(search, index, op);
    FOR_EACH (output, &graph->outputs)
        visit->any_output = visit->any_output ? visit->any_output : visit->tensors[*output];
    return visit;
}

const char *const *blocked_tensors(Arena *arena, const Model *model, int graph, const char *external_code) {
    BlockerSearch search = {arena, model, external_code, NEW_ARRAY(arena, SubgraphBlockers, model->graphs.count), NULL};
    // State carries a cause to the next inference, and so to earlier operators too.
    if (visit_graph(&search, graph)->uses_state && search.state)
        search.visits = NEW_ARRAY(arena, SubgraphBlockers, model->graphs.count);
    return visit_graph(&search, graph)->tensors;
}

const char *const *blocked_outputs(Arena *arena, const Model *model, int graph) {
    const IntList *outputs = &model->graphs.items[graph].outputs;
    const char *const *tensors = blocked_tensors(arena, model, graph, NPU_CUSTOM_CODE);
    const char **causes = NEW_ARRAY(arena, const char *, outputs->count);
    for (int i = 0; i < outputs->count; i++)
        causes[i] = tensors[outputs->items[i]];
    return causes;
}
