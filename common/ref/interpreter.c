// Runs a graph's operators in order, and keeps what lasts between inferences: variables and calls already made.
#include "common/ref/interpreter.h"

#include "common/ref/kernel.h"

#include <inttypes.h>
#include <string.h>

// A resource variable. Handles are resolved before the first run, so a handle's tensor needs no memory.
typedef struct {
    const Options *handle;
    int64_t bytes;
    void *data;
    bool assigned;
} Resource;

typedef struct {
    const Graph *graph;   // NULL if nothing calls it
    void **memory;        // for each tensor
    Resource **resources; // for each tensor that is a handle
    bool called;
} Frame;

struct Interpreter {
    const Model *model;
    Arena *arena;
    const char *external_code;
    Frame *frames; // one for each graph
    LIST(Resource *) resources;
};

static bool blame(const Interpreter *interpreter, const Graph *graph, int index, Error *error) {
    const Operator *op = &graph->operators.items[index];
    error_prefix(error, "operator %d (%s)", index, op_code_name(op->code));
    if (graph != interpreter->model->graphs.items)
        error_prefix(error, "subgraph %d", (int)(graph - interpreter->model->graphs.items));
    return false;
}

static bool allocate(Arena *arena, int64_t bytes, const Tensor *tensor, void **memory, Error *error) {
    *memory = arena_try_alloc(arena, (size_t)bytes);
    return *memory ||
           FAIL(error, "there is not enough memory for the %" PRId64 " bytes of tensor '%s'", bytes, tensor->name);
}

static bool give_memory(Arena *arena, Frame *frame, const IntList *tensors, Error *error) {
    FOR_EACH (index, tensors) {
        if (*index == NO_TENSOR || frame->memory[*index])
            continue;
        const Tensor *tensor = &frame->graph->tensors.items[*index];
        if (!allocate(arena, tensor_bytes(tensor), tensor, &frame->memory[*index], error))
            return false;
    }
    return true;
}

static bool same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static Resource *resource_named(Interpreter *interpreter, const Options *handle) {
    FOR_EACH (known, &interpreter->resources)
        if (same_text((*known)->handle->shared_name, handle->shared_name) &&
            same_text((*known)->handle->container, handle->container))
            return *known;
    Resource *resource = NEW(interpreter->arena, Resource);
    resource->handle = handle;
    PUSH(interpreter->arena, &interpreter->resources, resource);
    return resource;
}

static bool prepare_access(Interpreter *interpreter, const Frame *frame, const Operator *op, Error *error) {
    Resource *resource = frame->resources[op->inputs.items[0]];
    const Tensor *value =
        op->code == OP_READ_VARIABLE ? operator_output(frame->graph, op, 0) : operator_input(frame->graph, op, 1);
    if (!resource)
        return FAIL(error, "its variable does not come from a VAR_HANDLE");
    if (resource->data && resource->bytes != tensor_bytes(value))
        return FAIL(error, "tensor '%s' is not the size that its variable has elsewhere", value->name);
    resource->bytes = tensor_bytes(value);
    return resource->data || allocate(interpreter->arena, resource->bytes, value, &resource->data, error);
}

static bool prepare_graph(Interpreter *interpreter, int index, void *const *memory, Error *error);

static bool prepare_operator(Interpreter *interpreter, Frame *frame, const Operator *op, Error *error) {
    bool is_main = frame == interpreter->frames;
    if (is_main && op->code == OP_CUSTOM && interpreter->external_code &&
        same_text(op->custom_code, interpreter->external_code))
        return true;
    if (!reference_supports(frame->graph, op, error) || !give_memory(interpreter->arena, frame, &op->inputs, error) ||
        !give_memory(interpreter->arena, frame, &op->outputs, error))
        return false;
    if (op->code == OP_VAR_HANDLE)
        frame->resources[op->outputs.items[0]] = resource_named(interpreter, &op->options);
    if (op->code == OP_READ_VARIABLE || op->code == OP_ASSIGN_VARIABLE)
        return prepare_access(interpreter, frame, op, error);
    if (op->code != OP_CALL_ONCE)
        return true;
    int callee = op->options.subgraph;
    if (!is_main || callee < 1 || callee >= interpreter->model->graphs.count)
        return FAIL(error, "only the first subgraph may call, and only one of the others");
    return interpreter->frames[callee].graph || prepare_graph(interpreter, callee, NULL, error);
}

static bool prepare_graph(Interpreter *interpreter, int index, void *const *memory, Error *error) {
    const Graph *graph = &interpreter->model->graphs.items[index];
    Arena *arena = interpreter->arena;
    Frame *frame = &interpreter->frames[index];
    *frame = (Frame){.graph = graph,
                     .memory = NEW_ARRAY(arena, void *, graph->tensors.count),
                     .resources = NEW_ARRAY(arena, Resource *, graph->tensors.count)};
    for (int i = 0; i < graph->tensors.count; i++) {
        const Tensor *tensor = &graph->tensors.items[i];
        frame->memory[i] = memory && memory[i] ? memory[i] : tensor->is_variable ? NULL : (void *)tensor->data;
    }
    for (int i = 0; i < graph->operators.count; i++)
        if (!prepare_operator(interpreter, frame, &graph->operators.items[i], error))
            return blame(interpreter, graph, i, error);
    return give_memory(arena, frame, &graph->inputs, error) && give_memory(arena, frame, &graph->outputs, error);
}

Interpreter *interpreter_create(Arena *arena, const Model *model, const InterpreterSetup *setup, Error *error) {
    Interpreter *interpreter = NEW(arena, Interpreter);
    *interpreter = (Interpreter){.model = model,
                                 .arena = arena,
                                 .external_code = setup ? setup->external_code : NULL,
                                 .frames = NEW_ARRAY(arena, Frame, model->graphs.count)};
    if (!prepare_graph(interpreter, 0, setup ? setup->memory : NULL, error))
        return NULL;
    interpreter_reset(interpreter);
    return interpreter;
}

void *interpreter_tensor(const Interpreter *interpreter, int tensor) {
    return interpreter->frames[0].memory[tensor];
}

void interpreter_reset(Interpreter *interpreter) {
    FOR_EACH (resource, &interpreter->resources)
        (*resource)->assigned = false;
    for (Frame *frame = interpreter->frames; frame < interpreter->frames + interpreter->model->graphs.count; frame++) {
        frame->called = false;
        for (int i = 0; frame->graph && i < frame->graph->tensors.count; i++)
            if (frame->graph->tensors.items[i].is_variable && frame->memory[i])
                fill_with_zero_point(&frame->graph->tensors.items[i], frame->memory[i]);
    }
}

static const Operand *operands_of(Arena *arena, const Frame *frame, const IntList *tensors) {
    Operand *operands = NEW_ARRAY(arena, Operand, tensors->count);
    for (int i = 0; i < tensors->count; i++)
        if (tensors->items[i] != NO_TENSOR)
            operands[i] = (Operand){&frame->graph->tensors.items[tensors->items[i]], frame->memory[tensors->items[i]]};
    return operands;
}

// As in TFLite Micro, a variable that was never assigned reads as zero.
static void access_variable(const Frame *frame, const Operator *op) {
    Resource *resource = frame->resources[op->inputs.items[0]];
    if (op->code == OP_ASSIGN_VARIABLE) {
        memcpy(resource->data, frame->memory[op->inputs.items[1]], (size_t)resource->bytes);
        resource->assigned = true;
    } else if (resource->assigned) {
        memcpy(frame->memory[op->outputs.items[0]], resource->data, (size_t)resource->bytes);
    } else {
        fill_with_zero_point(operator_output(frame->graph, op, 0), frame->memory[op->outputs.items[0]]);
    }
}

static bool run_graph(Interpreter *interpreter, const Frame *frame, Error *error);

static bool run_operator(Interpreter *interpreter, const Frame *frame, int index, Error *error) {
    const Operator *op = &frame->graph->operators.items[index];
    bool ok = true;
    if (op->code == OP_READ_VARIABLE || op->code == OP_ASSIGN_VARIABLE) {
        access_variable(frame, op);
    } else if (op->code == OP_CALL_ONCE) {
        Frame *callee = &interpreter->frames[op->options.subgraph];
        ok = callee->called = callee->called || run_graph(interpreter, callee, error);
    } else if (op->code != OP_VAR_HANDLE) {
        Arena scratch = {0};
        ok = kernel_run(&(Call){op, operands_of(&scratch, frame, &op->inputs),
                                operands_of(&scratch, frame, &op->outputs), &scratch, error});
        arena_free(&scratch);
    }
    return ok || blame(interpreter, frame->graph, index, error);
}

static bool run_graph(Interpreter *interpreter, const Frame *frame, Error *error) {
    for (int i = 0; i < frame->graph->operators.count; i++)
        if (!run_operator(interpreter, frame, i, error))
            return false;
    return true;
}

bool interpreter_run(Interpreter *interpreter, Error *error) {
    return run_graph(interpreter, interpreter->frames, error);
}

bool interpreter_run_operator(Interpreter *interpreter, int index, Error *error) {
    return run_operator(interpreter, interpreter->frames, index, error);
}
