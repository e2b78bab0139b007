#include "common/formats/tflite/composites.h"

#include "common/base/limits.h"
#include "common/base/map.h"
#include "common/graph/calls.h"
#include "common/graph/rules.h"

#include <string.h>

typedef struct {
    Arena *arena, scratch;
    const Model *model;
    Graph graph;                // the one being built
    Map lasting;                // from a decomposition's constant or variable to the copy that all its calls share
    int64_t operators, tensors; // copied in the whole model, where nesting can multiply them
    Error *error;
} Inliner;

// One call of a decomposition.
typedef struct {
    Inliner *inliner;
    const Graph *body;
    int *numbers; // for each of its tensors, the one in the new graph, or NO_TENSOR
} Expansion;

static bool is_composite(const Operator *op) {
    return op->code == OP_STABLEHLO_COMPOSITE;
}

static int add_tensor(Inliner *inliner, Tensor tensor) {
    PUSH(inliner->arena, &inliner->graph.tensors, tensor);
    return inliner->graph.tensors.count - 1;
}

static IntList copy_tensors(Expansion *expansion, const IntList *tensors);

static int copy_tensor(Expansion *expansion, int index) {
    if (index == NO_TENSOR || expansion->numbers[index] != NO_TENSOR)
        return index == NO_TENSOR ? NO_TENSOR : expansion->numbers[index];
    Inliner *inliner = expansion->inliner;
    const Tensor *tensor = &expansion->body->tensors.items[index];
    uintptr_t address = (uintptr_t)tensor;
    Bytes key = {(const uint8_t *)&address, sizeof address};
    int number = map_find(&inliner->lasting, key);
    if (number < 0) {
        Tensor copy = *tensor;
        copy.block_tensors = copy_tensors(expansion, &tensor->block_tensors);
        number = add_tensor(inliner, copy);
    }
    if (tensor->data || tensor->packed.size || tensor->is_variable)
        *map_slot(&inliner->scratch, &inliner->lasting, key) = number;
    return expansion->numbers[index] = number;
}

static IntList copy_tensors(Expansion *expansion, const IntList *tensors) {
    IntList copies = {0};
    FOR_EACH (index, tensors)
        PUSH(expansion->inliner->arena, &copies, copy_tensor(expansion, *index));
    return copies;
}

// Runtimes hand bytes across the border as they are, whatever the scales on either side. So does a RESHAPE.
static void add_reshape(Inliner *inliner, int from, int to) {
    Shape shape = inliner->graph.tensors.items[to].shape;
    Tensor extents = {"composite/shape",
                      TYPE_INT32,
                      {1, {shape.rank}},
                      .data = arena_copy(inliner->arena, shape.dims, sizeof shape.dims)};
    Operator op = {.code = OP_RESHAPE, .version = 1, .source = inliner->graph.operators.count};
    PUSH(inliner->arena, &op.inputs, from);
    PUSH(inliner->arena, &op.inputs, add_tensor(inliner, extents));
    PUSH(inliner->arena, &op.outputs, to);
    PUSH(inliner->arena, &inliner->graph.operators, op);
}

static bool quantised_alike(const Quantisation *a, const Quantisation *b) {
    size_t count = (size_t)a->count;
    return a->count == b->count &&
           (count == 0 || (a->axis == b->axis && memcmp(a->scales, b->scales, count * sizeof *a->scales) == 0 &&
                           memcmp(a->zero_points, b->zero_points, count * sizeof *a->zero_points) == 0));
}

// Lets the caller's tensor stand for the decomposition's, if it can.
static bool stand_in(Expansion *expansion, int inner, int outer) {
    const Tensor *own = &expansion->body->tensors.items[inner];
    const Tensor *given = &expansion->inliner->graph.tensors.items[outer];
    if (expansion->numbers[inner] != NO_TENSOR || own->data || own->packed.size || own->is_variable ||
        own->type != given->type || !quantised_alike(&own->quantisation, &given->quantisation))
        return false;
    expansion->numbers[inner] = outer;
    return true;
}

static bool check_interface(const Graph *body, const Operator *composite, Error *error) {
    Operator ends = {.inputs = body->inputs, .outputs = body->outputs};
    if (composite->inputs.count != ends.inputs.count || composite->outputs.count != ends.outputs.count)
        return FAIL(error, "it has %d inputs and %d outputs, but its decomposition has %d and %d",
                    composite->inputs.count, composite->outputs.count, ends.inputs.count, ends.outputs.count);
    for (int i = 0; i < ends.inputs.count; i++)
        if (composite->inputs.items[i] == NO_TENSOR || ends.inputs.items[i] == NO_TENSOR)
            return FAIL(error, "input %d is left out", i);
    return operator_validate_indices(body, &ends, error) || FAIL_IN(error, "its decomposition");
}

static bool charge(Inliner *inliner, const Graph *body) {
    inliner->operators += body->operators.count + body->inputs.count + body->outputs.count;
    inliner->tensors += body->tensors.count;
    FOR_EACH (op, &body->operators)
        inliner->tensors += (op->inputs.count + op->outputs.count + op->intermediates.count) / 4;
    return graph_validate_size(inliner->tensors, inliner->operators, inliner->error);
}

static bool add_operator(Inliner *inliner, Operator op, int depth);

static bool expand(Inliner *inliner, const Operator *composite, const Graph *body, int depth) {
    Expansion expansion = {inliner, body, NEW_ARRAY(&inliner->scratch, int, body->tensors.count)};
    for (int i = 0; i < body->tensors.count; i++)
        expansion.numbers[i] = NO_TENSOR;
    for (int i = 0; i < body->inputs.count; i++)
        if (!stand_in(&expansion, body->inputs.items[i], composite->inputs.items[i]))
            add_reshape(inliner, composite->inputs.items[i], copy_tensor(&expansion, body->inputs.items[i]));
    for (int i = 0; i < body->outputs.count; i++)
        stand_in(&expansion, body->outputs.items[i], composite->outputs.items[i]);
    FOR_EACH (op, &body->operators) {
        Operator copy = *op;
        copy.inputs = copy_tensors(&expansion, &op->inputs);
        copy.outputs = copy_tensors(&expansion, &op->outputs);
        copy.intermediates = copy_tensors(&expansion, &op->intermediates);
        if (!add_operator(inliner, copy, depth + 1))
            return false;
    }
    for (int i = 0; i < body->outputs.count; i++) {
        int result = copy_tensor(&expansion, body->outputs.items[i]);
        if (result != composite->outputs.items[i])
            add_reshape(inliner, result, composite->outputs.items[i]);
    }
    return true;
}

static bool add_operator(Inliner *inliner, Operator op, int depth) {
    if (!is_composite(&op)) {
        op.source = inliner->graph.operators.count;
        PUSH(inliner->arena, &inliner->graph.operators, op);
        return true;
    }
    int index = op.options.subgraph;
    if (index < 1 || index >= inliner->model->graphs.count)
        return FAIL(inliner->error, "its decomposition is subgraph %d, which is missing or is the first", index);
    if (depth >= MAX_CALL_DEPTH)
        return FAIL(inliner->error, "its decompositions are recursive, or nest deeper than the limit of %d subgraphs",
                    MAX_CALL_DEPTH);
    const Graph *body = &inliner->model->graphs.items[index];
    return check_interface(body, &op, inliner->error) && charge(inliner, body) && expand(inliner, &op, body, depth);
}

static bool inline_into(Inliner *inliner, const Graph *graph) {
    inliner->graph = (Graph){.name = graph->name, .inputs = graph->inputs, .outputs = graph->outputs};
    map_clear(&inliner->lasting);
    FOR_EACH (tensor, &graph->tensors)
        add_tensor(inliner, *tensor);
    FOR_EACH (op, &graph->operators)
        if (!add_operator(inliner, *op, 1))
            return FAIL_IN(inliner->error, "operator %d (%s)", op->source, op_code_name(op->code));
    return true;
}

static void set_flag(const Model *model, bool *flags, int graph, bool value) {
    if (graph > 0 && graph < model->graphs.count)
        flags[graph] = value;
}

// Which subgraphs serve as decompositions and as nothing else.
static bool *find_spent_graphs(Arena *arena, const Model *model) {
    bool *spent = NEW_ARRAY(arena, bool, model->graphs.count);
    FOR_EACH (graph, &model->graphs)
        FOR_EACH (op, &graph->operators)
            if (is_composite(op))
                set_flag(model, spent, op->options.subgraph, true);
    FOR_EACH (graph, &model->graphs)
        FOR_EACH (op, &graph->operators) {
            Callees callees = operator_callees(op);
            for (int i = 0; i < callees.count; i++)
                set_flag(model, spent, callees.graphs[i], false);
        }
    FOR_EACH (signature, &model->signatures)
        set_flag(model, spent, signature->graph, false);
    return spent;
}

static bool inline_all(Inliner *inliner, Model *model) {
    const bool *spent = find_spent_graphs(&inliner->scratch, model);
    Graph *graphs = NEW_ARRAY(inliner->arena, Graph, model->graphs.count);
    int count = 0;
    for (int i = 0; i < model->graphs.count; i++) {
        if (spent[i])
            continue;
        if (!inline_into(inliner, &model->graphs.items[i]))
            return i ? FAIL_IN(inliner->error, "subgraph %d", i) : false;
        graphs[i] = inliner->graph;
        count = i + 1;
    }
    model->graphs.items = graphs;
    model->graphs.count = model->graphs.capacity = count;
    return true;
}

static bool has_composites(const Model *model) {
    FOR_EACH (graph, &model->graphs)
        FOR_EACH (op, &graph->operators)
            if (is_composite(op))
                return true;
    return false;
}

bool inline_composites(Arena *arena, Model *model, Error *error) {
    Inliner inliner = {.arena = arena, .model = model, .error = error};
    bool ok = !has_composites(model) || inline_all(&inliner, model);
    arena_free(&inliner.scratch);
    return ok;
}
