#include "common/formats/tosa/variables.h"

#include "common/base/limits.h"
#include "common/base/map.h"
#include "common/formats/tosa/editing.h"
#include "common/graph/calls.h"

enum { NO_VARIABLE = -1 };

typedef struct {
    Arena *arena;
    Map names;
    TensorList variables;
    int passed; // the first so many are used in called blocks, so every call hands them on and takes them back
    Error *error;

    // Of the block in hand
    Graph *graph;
    int *variable_of; // for each tensor of the file
    int *values;      // for each variable, the tensor that has its value so far
} Isolator;

static bool declare(Isolator *isolator, const Tensor *tensor) {
    int *slot = map_slot(isolator->arena, &isolator->names, map_text_key(tensor->name));
    if (*slot < 0) {
        *slot = isolator->variables.count;
        PUSH(isolator->arena, &isolator->variables, *tensor);
    }
    Tensor *variable = &isolator->variables.items[*slot];
    variable->data = variable->data ? variable->data : tensor->data;
    if (tensor->type == TYPE_INT64)
        return FAIL(isolator->error, "variable '%.100s' is int48, which no variable may be", tensor->name);
    return (variable->type == tensor->type && shape_equal(&variable->shape, &tensor->shape)) ||
           FAIL(isolator->error, "the tensors of variable '%.100s' differ in type or shape", tensor->name);
}

static bool declare_all(Isolator *isolator, const Model *model) {
    int64_t handovers = 0;
    for (int g = model->graphs.count - 1; g >= 0; g--) {
        isolator->passed = isolator->variables.count;
        FOR_EACH (tensor, &model->graphs.items[g].tensors)
            if (tensor->is_variable && !declare(isolator, tensor))
                return false;
        FOR_EACH (op, &model->graphs.items[g].operators)
            handovers += operator_callees(op).count;
    }
    return (handovers + model->graphs.count) * isolator->passed <= MAX_TENSORS ||
           FAIL(isolator->error, "handing its variables to its blocks takes more than the limit of %d tensors",
                MAX_TENSORS);
}

static int add_like(const Isolator *isolator, int variable, DataType type, const void *data) {
    const Tensor *like = &isolator->variables.items[variable];
    const char *name = arena_printf(isolator->arena, "%.100s#%d", like->name, isolator->graph->tensors.count);
    return append_tensor(isolator->arena, isolator->graph, (Tensor){name, type, like->shape, .data = data});
}

static int next_value(const Isolator *isolator, int variable) {
    return isolator->values[variable] = add_like(isolator, variable, isolator->variables.items[variable].type, NULL);
}

// The second operand may be NO_TENSOR.
static int add_step(const Isolator *isolator, int variable, OpCode code, int first, int second, DataType type) {
    int result = add_like(isolator, variable, type, NULL);
    append_plain_operator(isolator->arena, isolator->graph, code, (int[]){first, second}, 1 + (second != NO_TENSOR),
                          result);
    return result;
}

static bool starts_at_zero(const Tensor *variable) {
    for (int64_t i = 0, bytes = tensor_bytes(variable); variable->data && i < bytes; i++)
        if (((const uint8_t *)variable->data)[i])
            return false;
    return true;
}

// Every runtime starts state at zero, and few can do otherwise. So what is stored is the difference from the first
// value, which wraps around. `code` is ADD after loading that, and SUB before storing it.
static int offset_by_first_value(const Isolator *isolator, int variable, OpCode code, int value) {
    const Tensor *own = &isolator->variables.items[variable];
    if (starts_at_zero(own))
        return value;
    if (own->type == TYPE_BOOL || own->type == TYPE_INT32)
        return add_step(isolator, variable, own->type == TYPE_BOOL ? TOSA_LOGICAL_XOR : TOSA_BITWISE_XOR, value,
                        add_like(isolator, variable, own->type, own->data), own->type);
    int64_t count = shape_elements(&own->shape);
    int32_t *first = NEW_ARRAY(isolator->arena, int32_t, count);
    for (int64_t i = 0; i < count; i++)
        first[i] = (int32_t)integer_load(own->data, own->type, i);
    int wide = add_step(isolator, variable, TOSA_CAST, value, NO_TENSOR, TYPE_INT32);
    wide = add_step(isolator, variable, code, wide, add_like(isolator, variable, TYPE_INT32, first), TYPE_INT32);
    return add_step(isolator, variable, TOSA_CAST, wide, NO_TENSOR, own->type);
}

static void rename_reads(const Isolator *isolator, IntList *tensors) {
    FOR_EACH (tensor, tensors)
        if (isolator->variable_of[*tensor] != NO_VARIABLE)
            *tensor = isolator->values[isolator->variable_of[*tensor]];
}

static void add_renamed(const Isolator *isolator, Operator op) {
    int passed = operator_callees(&op).count ? isolator->passed : 0;
    rename_reads(isolator, &op.inputs);
    for (int variable = 0; variable < passed; variable++)
        PUSH(isolator->arena, &op.inputs, isolator->values[variable]);
    int own_outputs = op.outputs.count;
    for (int variable = 0; variable < passed; variable++)
        PUSH(isolator->arena, &op.outputs, next_value(isolator, variable));
    for (int *output = op.outputs.items, i = 0; i < own_outputs; i++)
        if (isolator->variable_of[output[i]] != NO_VARIABLE)
            output[i] = next_value(isolator, isolator->variable_of[output[i]]);
    append_operator(isolator->arena, isolator->graph, op);
}

// Returns the block's operators, which it no longer has. Its own tensors for the variables fall out of use.
static Graph start_block(Isolator *isolator, Graph *graph) {
    Graph before = *graph;
    graph->operators = (Graph){0}.operators;
    isolator->graph = graph;
    isolator->variable_of = NEW_ARRAY(isolator->arena, int, graph->tensors.count);
    for (int index = 0; index < graph->tensors.count; index++) {
        Tensor *tensor = &graph->tensors.items[index];
        isolator->variable_of[index] =
            tensor->is_variable ? map_find(&isolator->names, map_text_key(tensor->name)) : NO_VARIABLE;
        if (tensor->is_variable)
            *tensor = (Tensor){"", TYPE_INT8, .shape = {1, {1}}};
    }
    return before;
}

static void rename_block(const Isolator *isolator, const Graph *before) {
    FOR_EACH (op, &before->operators)
        add_renamed(isolator, *op);
    rename_reads(isolator, &isolator->graph->outputs);
}

static void isolate_in_main(Isolator *isolator, Graph *graph) {
    Graph before = start_block(isolator, graph);
    int count = isolator->variables.count;
    int *stored = NEW_ARRAY(isolator->arena, int, count), *loaded = NEW_ARRAY(isolator->arena, int, count);
    for (int variable = 0; variable < count; variable++) {
        Tensor state = isolator->variables.items[variable];
        state.data = NULL;
        stored[variable] = append_tensor(isolator->arena, graph, state);
        int value = add_step(isolator, variable, TOSA_VARIABLE_READ, stored[variable], NO_TENSOR, state.type);
        loaded[variable] = isolator->values[variable] = offset_by_first_value(isolator, variable, TOSA_ADD, value);
    }
    rename_block(isolator, &before);
    for (int variable = 0; variable < count; variable++) {
        if (isolator->values[variable] == loaded[variable])
            continue;
        int value = offset_by_first_value(isolator, variable, TOSA_SUB, isolator->values[variable]);
        append_plain_operator(isolator->arena, graph, TOSA_VARIABLE_WRITE, &value, 1, stored[variable]);
    }
}

static bool isolate_in_called(Isolator *isolator, Graph *graph, bool is_condition) {
    Graph before = start_block(isolator, graph);
    for (int variable = 0; variable < isolator->passed; variable++)
        PUSH(isolator->arena, &graph->inputs, next_value(isolator, variable));
    rename_block(isolator, &before);
    for (int variable = 0; variable < isolator->passed; variable++) {
        if (!is_condition)
            PUSH(isolator->arena, &graph->outputs, isolator->values[variable]);
        else if (isolator->values[variable] != graph->inputs.items[before.inputs.count + variable])
            return FAIL(isolator->error, "block '%.100s' is a loop's condition, and may change variable '%.100s'",
                        graph->name, isolator->variables.items[variable].name);
    }
    return true;
}

bool isolate_variables(Arena *arena, Model *model, Error *error) {
    Isolator isolator = {arena, .error = error};
    if (!declare_all(&isolator, model))
        return false;
    if (!isolator.variables.count)
        return true;
    isolator.values = NEW_ARRAY(arena, int, isolator.variables.count);
    bool *is_condition = NEW_ARRAY(arena, bool, model->graphs.count);
    FOR_EACH (graph, &model->graphs)
        FOR_EACH (op, &graph->operators)
            if (op->code == OP_WHILE)
                is_condition[op->options.cond_subgraph] = true;
    isolate_in_main(&isolator, model->graphs.items);
    for (int g = 1; g < model->graphs.count; g++)
        if (!isolate_in_called(&isolator, &model->graphs.items[g], is_condition[g]))
            return false;
    return true;
}
