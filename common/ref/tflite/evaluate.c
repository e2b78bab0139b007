// One operator on data that the caller gives.
#include "common/ref/tflite/interpreter.h"
#include "common/ref/tflite/kernel.h"

static Operand *operands_of(Arena *arena, const Graph *graph, const IntList *tensors, const void *const *data) {
    Operand *operands = NEW_ARRAY(arena, Operand, tensors->count);
    for (int i = 0; i < tensors->count; i++) {
        if (tensors->items[i] == NO_TENSOR)
            continue;
        const Tensor *tensor = &graph->tensors.items[tensors->items[i]];
        operands[i] = (Operand){tensor, (void *)(data && data[i] ? data[i] : tensor->data)};
        if (!operands[i].data && tensor_bytes(tensor) == 0)
            operands[i].data = operands; // any address will do
    }
    return operands;
}

static bool can_evaluate(const Graph *graph, const Operator *op, Error *error) {
    return reference_supports(graph, op, error) &&
           (reference_is_pure(graph, op) || FAIL(error, "%s depends on more than its inputs", op_code_name(op->code)));
}

static bool has_all_data(const Call *call) {
    for (int i = 0; i < call->op->inputs.count && !kernel_ignores_data(call->op); i++)
        if (call->inputs[i].tensor && !call->inputs[i].data)
            return FAIL(call->error, "tensor '%s' is not a constant", call->inputs[i].tensor->name);
    return true;
}

bool reference_evaluate(const Graph *graph, const Operator *op, const void *const *inputs, void *const *outputs,
                        Error *error) {
    Arena scratch = {0};
    Call call = {op,
                 operands_of(&scratch, graph, &op->inputs, inputs),
                 operands_of(&scratch, graph, &op->outputs, (const void *const *)outputs),
                 &scratch,
                 error,
                 NULL};
    bool ok = can_evaluate(graph, op, error) && has_all_data(&call) && kernel_run(&call);
    arena_free(&scratch);
    return ok;
}
