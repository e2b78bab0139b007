#include "common/base/limits.h"
#include "common/graph/calls.h"
#include "common/ref/tosa/kernels.h"

#include <string.h>

// No block calls itself, so each needs one set of tensors.
typedef struct {
    const Model *model;
    void ***memory;   // for each block and tensor
    Tensor *operands; // room for those of any one operator
    int calls;        // in this inference
} TosaInterpreter;

void tosa_evaluate(const TosaCall *call) {
    switch (call->code) {
    case TOSA_CONV2D:
    case TOSA_CONV3D:
    case TOSA_DEPTHWISE_CONV2D:
    case TOSA_TRANSPOSE_CONV2D:
        tosa_convolve(call);
        break;
    case TOSA_MATMUL:
        tosa_matmul(call);
        break;
    case TOSA_AVG_POOL2D:
    case TOSA_MAX_POOL2D:
        tosa_pool(call);
        break;
    case TOSA_RESIZE:
        tosa_resize(call);
        break;
    case TOSA_ARGMAX:
    case TOSA_REDUCE_ALL:
    case TOSA_REDUCE_ANY:
    case TOSA_REDUCE_MAX:
    case TOSA_REDUCE_MIN:
    case TOSA_REDUCE_SUM:
        tosa_reduce(call);
        break;
    case TOSA_RESCALE:
        tosa_rescale(call);
        break;
    case TOSA_CONCAT:
        tosa_concat(call);
        break;
    case TOSA_GATHER:
    case TOSA_SCATTER:
        tosa_gather_scatter(call);
        break;
    case TOSA_RESHAPE:
    case TOSA_IDENTITY:
    case TOSA_VARIABLE_READ:
    case TOSA_VARIABLE_WRITE:
        memcpy(call->result, call->inputs->data, (size_t)tensor_bytes(call->output));
        break;
    default:
        (tosa_elementwise_operands(call->code) ? tosa_elementwise : tosa_move)(call);
    }
}

static void pass_values(const TosaInterpreter *interpreter, int from, const IntList *sources, int to,
                        const IntList *targets) {
    for (int i = 0; i < sources->count; i++)
        memmove(interpreter->memory[to][targets->items[i]], interpreter->memory[from][sources->items[i]],
                (size_t)tensor_bytes(&interpreter->model->graphs.items[to].tensors.items[targets->items[i]]));
}

static bool run_block(TosaInterpreter *interpreter, int block, Error *error);

// The results go to the caller's `results`, unless that is NULL.
static bool call_block(TosaInterpreter *interpreter, int caller, const IntList *arguments, int callee,
                       const IntList *results, Error *error) {
    const Graph *graph = &interpreter->model->graphs.items[callee];
    if (++interpreter->calls > MAX_CALLS)
        return FAIL(error, "it has run blocks %d times in one inference, which is the limit; a loop may never end",
                    MAX_CALLS);
    pass_values(interpreter, caller, arguments, callee, &graph->inputs);
    if (!run_block(interpreter, callee, error))
        return false;
    if (results)
        pass_values(interpreter, callee, &graph->outputs, caller, results);
    return true;
}

static bool is_true(const TosaInterpreter *interpreter, int block, int tensor) {
    return *(const uint8_t *)interpreter->memory[block][tensor];
}

static bool run_loop(TosaInterpreter *interpreter, int block, const Operator *op, Error *error) {
    int test = op->options.cond_subgraph;
    pass_values(interpreter, block, &op->inputs, block, &op->outputs);
    while (call_block(interpreter, block, &op->outputs, test, NULL, error)) {
        if (!is_true(interpreter, test, interpreter->model->graphs.items[test].outputs.items[0]))
            return true;
        if (!call_block(interpreter, block, &op->outputs, op->options.body_subgraph, &op->outputs, error))
            return false;
    }
    return false;
}

static bool run_in_block(TosaInterpreter *interpreter, int block, const Operator *op, Error *error) {
    const Graph *graph = &interpreter->model->graphs.items[block];
    if (op->code == OP_WHILE)
        return run_loop(interpreter, block, op, error);
    if (op->code == OP_IF) {
        IntList arguments = operator_arguments(op);
        int branch = operator_callees(op).graphs[!is_true(interpreter, block, op->inputs.items[0])];
        return call_block(interpreter, block, &arguments, branch, &op->outputs, error);
    }
    for (int i = 0; i < op->inputs.count; i++) {
        interpreter->operands[i] = *operator_input(graph, op, i);
        interpreter->operands[i].data = interpreter->memory[block][op->inputs.items[i]];
    }
    const char *cause = NULL;
    tosa_evaluate(&(TosaCall){op->code, op->attributes, interpreter->operands, op->inputs.count,
                              operator_output(graph, op, 0), interpreter->memory[block][op->outputs.items[0]], &cause});
    return !cause || FAIL(error, "operator %d (%s): %s on this input, which TOSA calls unpredictable", op->source,
                          op_code_name(op->code), cause);
}

static bool run_block(TosaInterpreter *interpreter, int block, Error *error) {
    FOR_EACH (op, &interpreter->model->graphs.items[block].operators)
        if (!run_in_block(interpreter, block, op, error))
            return false;
    return true;
}

static void *tensor_of(void *state, int tensor) {
    const TosaInterpreter *interpreter = state;
    return interpreter->memory[0][tensor];
}

static void reset(void *state) {
    const TensorList *tensors = &((const TosaInterpreter *)state)->model->graphs.items->tensors;
    for (int i = 0; i < tensors->count; i++)
        if (tensors->items[i].is_variable)
            memset(tensor_of(state, i), 0, (size_t)tensor_bytes(&tensors->items[i]));
}

static bool run(void *state, Error *error) {
    ((TosaInterpreter *)state)->calls = 0;
    return run_block(state, 0, error);
}

static bool run_operator(void *state, int index, int *next, Error *error) {
    TosaInterpreter *interpreter = state;
    if (index == 0)
        interpreter->calls = 0;
    *next = index + 1;
    return run_in_block(interpreter, 0, &interpreter->model->graphs.items->operators.items[index], error);
}

static void **allocate_block(Arena *arena, const Graph *graph) {
    void **memory = NEW_ARRAY(arena, void *, graph->tensors.count);
    for (int i = 0; i < graph->tensors.count; i++) {
        const Tensor *tensor = &graph->tensors.items[i];
        memory[i] = tensor->data ? (void *)tensor->data : arena_try_alloc(arena, (size_t)tensor_bytes(tensor) + 1);
        if (!memory[i])
            return NULL;
    }
    return memory;
}

Reference *tosa_reference(Arena *arena, const Model *model, Error *error) {
    static const ReferenceMethods methods = {tensor_of, run, run_operator, reset};
    TosaInterpreter *interpreter = NEW(arena, TosaInterpreter);
    *interpreter = (TosaInterpreter){model, .memory = NEW_ARRAY(arena, void **, model->graphs.count)};
    int64_t most_operands = 0;
    for (int block = 0; block < model->graphs.count; block++) {
        FOR_EACH (op, &model->graphs.items[block].operators)
            most_operands = max64(most_operands, op->inputs.count);
        interpreter->memory[block] = allocate_block(arena, &model->graphs.items[block]);
        if (!interpreter->memory[block]) {
            error_set(error, ERROR_REQUEST, "there is not enough memory for its tensors");
            return NULL;
        }
    }
    interpreter->operands = NEW_ARRAY(arena, Tensor, most_operands);
    reset(interpreter);
    const Graph *entry = model->graphs.items;
    Reference *reference = NEW(arena, Reference);
    *reference = (Reference){&methods, interpreter, entry->tensors, entry->inputs, entry->outputs, &interpreter->calls};
    return reference;
}
