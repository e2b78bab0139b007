// Runs a graph's operators in order, and keeps what lasts between inferences: variables and calls already made.
#include "common/ref/tflite/interpreter.h"

#include "common/base/limits.h"
#include "common/graph/calls.h"
#include "common/ref/tflite/blocked.h"
#include "common/ref/tflite/kernel.h"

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
    const Graph *graph;         // NULL if nothing calls it
    void **memory;              // for each tensor
    Resource **resources;       // for each tensor that is a handle
    KernelState *states;        // for each operator
    bool *is_unknown;           // for each operator
    const char *const *blocked; // for each tensor, in an entry
    Tensor *tensors;            // the graph's, or a copy if some change their shapes
    bool prepared, called;
} CallFrame;

struct Interpreter {
    const Model *model;
    Arena *arena;
    InterpreterSetup setup;
    int calls; // in this inference
    bool ended_early;
    CallFrame *frames; // one for each graph
    LIST(Resource *) resources;
};

static bool blame(const Interpreter *interpreter, const Graph *graph, int index, Error *error) {
    const Operator *op = &graph->operators.items[index];
    error_prefix(error, "operator %d (%s)", index,
                 op->code == OP_CUSTOM && op->custom_code ? op->custom_code : op_code_name(op->code));
    if (graph != interpreter->model->graphs.items)
        error_prefix(error, "subgraph %d", (int)(graph - interpreter->model->graphs.items));
    return false;
}

static bool allocate(Arena *arena, int64_t bytes, const Tensor *tensor, void **memory, Error *error) {
    *memory = arena_try_alloc(arena, (size_t)bytes);
    return *memory ||
           FAIL(error, "there is not enough memory for the %" PRId64 " bytes of tensor '%s'", bytes, tensor->name);
}

static bool give_memory(Arena *arena, CallFrame *frame, const IntList *tensors, Error *error) {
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

static bool prepare_access(Interpreter *interpreter, const CallFrame *frame, const Operator *op, Error *error) {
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

static CallFrame *frame_of(Interpreter *interpreter, int index) {
    CallFrame *frame = &interpreter->frames[index];
    if (frame->graph)
        return frame;
    const Graph *graph = &interpreter->model->graphs.items[index];
    void *const *memory = interpreter->setup.memory ? interpreter->setup.memory[index] : NULL;
    *frame = (CallFrame){.graph = graph,
                         .memory = NEW_ARRAY(interpreter->arena, void *, graph->tensors.count),
                         .resources = NEW_ARRAY(interpreter->arena, Resource *, graph->tensors.count),
                         .states = NEW_ARRAY(interpreter->arena, KernelState, graph->operators.count),
                         .is_unknown = NEW_ARRAY(interpreter->arena, bool, graph->operators.count),
                         .tensors = graph->tensors.items};
    for (int i = 0; i < graph->tensors.count; i++) {
        const Tensor *tensor = &graph->tensors.items[i];
        frame->memory[i] = memory && memory[i] ? memory[i] : tensor->is_variable ? NULL : (void *)tensor->data;
    }
    return frame;
}

// Tensors of one frame that are handed to as many of another.
static bool connect(const CallFrame *from, const IntList *sources, CallFrame *to, const IntList *targets,
                    Error *error) {
    for (int i = 0; i < sources->count; i++) {
        const Tensor *source = &from->graph->tensors.items[sources->items[i]];
        const Tensor *target = &to->graph->tensors.items[targets->items[i]];
        Resource *resource = from->resources[sources->items[i]], **bound = &to->resources[targets->items[i]];
        if (tensor_bytes(source) != tensor_bytes(target))
            return FAIL(error, "it hands '%s' to '%s', which has another size; export the model with fixed shapes",
                        source->name, target->name);
        if (*bound && *bound != resource)
            return FAIL(error, "'%s' stands for more than one resource variable", target->name);
        *bound = resource;
    }
    return true;
}

static bool prepare_graph(Interpreter *interpreter, CallFrame *frame, Error *error);

static bool prepare_calls(Interpreter *interpreter, CallFrame *frame, const Operator *op, Error *error) {
    Callees callees = operator_callees(op);
    IntList arguments = operator_arguments(op);
    if (op->code == OP_WHILE && !connect(frame, &arguments, frame, &op->outputs, error))
        return false;
    for (int i = 0; i < callees.count; i++) {
        CallFrame *callee = frame_of(interpreter, callees.graphs[i]);
        bool gives_outputs = op->code == OP_IF || (op->code == OP_WHILE && i == 1);
        if (!connect(frame, &arguments, callee, &callee->graph->inputs, error) ||
            !prepare_graph(interpreter, callee, error) ||
            (gives_outputs && !connect(callee, &callee->graph->outputs, frame, &op->outputs, error)))
            return false;
    }
    return true;
}

static bool is_external(const Interpreter *interpreter, const Operator *op) {
    const char *code = interpreter->setup.external_code;
    return op->code == OP_CUSTOM && code && same_text(op->custom_code, code);
}

// A slice whose size varies gets room for all of its input.
static bool prepare_varying_slice(Interpreter *interpreter, CallFrame *frame, const Operator *op, Error *error) {
    const Graph *graph = frame->graph;
    if (frame->tensors == graph->tensors.items)
        frame->tensors = arena_copy(interpreter->arena, frame->tensors, (size_t)graph->tensors.count * sizeof(Tensor));
    return allocate(interpreter->arena, tensor_bytes(operator_input(graph, op, 0)), operator_output(graph, op, 0),
                    &frame->memory[op->outputs.items[0]], error);
}

static bool prepare_operator(Interpreter *interpreter, CallFrame *frame, const Operator *op, Error *error) {
    if (is_external(interpreter, op))
        return true;
    if (!give_memory(interpreter->arena, frame, &op->inputs, error) ||
        !give_memory(interpreter->arena, frame, &op->outputs, error))
        return false;
    Error ignored;
    if (!reference_supports(frame->graph, op, &ignored)) {
        frame->is_unknown[op - frame->graph->operators.items] = true;
        return true;
    }
    if (op->code == OP_SLICE && operator_output(frame->graph, op, 0)->shape_varies)
        return prepare_varying_slice(interpreter, frame, op, error);
    if (op->code == OP_VAR_HANDLE)
        frame->resources[op->outputs.items[0]] = resource_named(interpreter, &op->options);
    if (op->code == OP_READ_VARIABLE || op->code == OP_ASSIGN_VARIABLE)
        return prepare_access(interpreter, frame, op, error);
    return prepare_calls(interpreter, frame, op, error);
}

static void reset_frame(CallFrame *frame) {
    frame->called = false;
    for (int i = 0; frame->graph && i < frame->graph->operators.count; i++)
        if (frame->states[i].data)
            memset(frame->states[i].data, 0, (size_t)frame->states[i].bytes);
    for (int i = 0; frame->graph && i < frame->graph->tensors.count; i++)
        if (frame->graph->tensors.items[i].is_variable && frame->memory[i])
            fill_with_zero_point(&frame->graph->tensors.items[i], frame->memory[i]);
}

static bool prepare_graph(Interpreter *interpreter, CallFrame *frame, Error *error) {
    const Graph *graph = frame->graph;
    if (frame->prepared)
        return true;
    frame->prepared = true;
    for (int i = 0; i < graph->operators.count; i++)
        if (!prepare_operator(interpreter, frame, &graph->operators.items[i], error))
            return blame(interpreter, graph, i, error);
    if (!give_memory(interpreter->arena, frame, &graph->inputs, error) ||
        !give_memory(interpreter->arena, frame, &graph->outputs, error))
        return false;
    reset_frame(frame);
    return true;
}

static bool check_some_output(Interpreter *interpreter, CallFrame *frame, Error *error) {
    const IntList *outputs = &frame->graph->outputs;
    if (!frame->blocked)
        frame->blocked = blocked_tensors(interpreter->arena, interpreter->model, (int)(frame - interpreter->frames),
                                         interpreter->setup.external_code);
    FOR_EACH (output, outputs)
        if (!frame->blocked[*output])
            return true;
    return outputs->count == 0 || FAIL(error, "%s", frame->blocked[outputs->items[0]]);
}

bool interpreter_enter(Interpreter *interpreter, int graph, Error *error) {
    if (graph < 0 || graph >= interpreter->model->graphs.count)
        return FAIL(error, "the model has no subgraph %d", graph);
    interpreter->setup.entry = graph;
    CallFrame *frame = frame_of(interpreter, graph);
    return check_some_output(interpreter, frame, error) && prepare_graph(interpreter, frame, error);
}

Interpreter *interpreter_create(Arena *arena, const Model *model, const InterpreterSetup *setup, Error *error) {
    Interpreter *interpreter = NEW(arena, Interpreter);
    *interpreter = (Interpreter){.model = model,
                                 .arena = arena,
                                 .setup = setup ? *setup : (InterpreterSetup){.entry = model->entry},
                                 .frames = NEW_ARRAY(arena, CallFrame, model->graphs.count)};
    return interpreter_enter(interpreter, interpreter->setup.entry, error) ? interpreter : NULL;
}

void *interpreter_tensor(const Interpreter *interpreter, int tensor) {
    const CallFrame *frame = &interpreter->frames[interpreter->setup.entry];
    return frame->graph ? frame->memory[tensor] : NULL;
}

void interpreter_reset(Interpreter *interpreter) {
    FOR_EACH (resource, &interpreter->resources)
        (*resource)->assigned = false;
    for (int i = 0; i < interpreter->model->graphs.count; i++)
        reset_frame(&interpreter->frames[i]);
}

static const Operand *operands_of(Arena *arena, const CallFrame *frame, const IntList *tensors) {
    Operand *operands = NEW_ARRAY(arena, Operand, tensors->count);
    for (int i = 0; i < tensors->count; i++)
        if (tensors->items[i] != NO_TENSOR)
            operands[i] = (Operand){&frame->tensors[tensors->items[i]], frame->memory[tensors->items[i]]};
    return operands;
}

// As in TFLite Micro, a variable that was never assigned reads as zero.
static void access_variable(const CallFrame *frame, const Operator *op) {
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

static bool run_graph(Interpreter *interpreter, const CallFrame *frame, Error *error);

static bool call_graph(Interpreter *interpreter, const CallFrame *callee, Error *error) {
    if (++interpreter->calls > MAX_CALLS)
        return FAIL(error, "the inference calls subgraphs more than the limit of %d times; a loop may never end",
                    MAX_CALLS);
    return run_graph(interpreter, callee, error);
}

static void hand_over(const CallFrame *from, const IntList *sources, const CallFrame *to, const IntList *targets) {
    for (int i = 0; i < sources->count; i++)
        memmove(to->memory[targets->items[i]], from->memory[sources->items[i]],
                (size_t)tensor_bytes(&from->graph->tensors.items[sources->items[i]]));
}

static bool is_true(const CallFrame *frame, int tensor) {
    return *(const uint8_t *)frame->memory[tensor] != 0;
}

static bool run_if(Interpreter *interpreter, const CallFrame *frame, const Operator *op, Error *error) {
    int chosen = is_true(frame, op->inputs.items[0]) ? op->options.then_subgraph : op->options.else_subgraph;
    const CallFrame *branch = &interpreter->frames[chosen];
    IntList arguments = operator_arguments(op);
    hand_over(frame, &arguments, branch, &branch->graph->inputs);
    if (!call_graph(interpreter, branch, error))
        return false;
    hand_over(branch, &branch->graph->outputs, frame, &op->outputs);
    return true;
}

// The operator's outputs hold the loop's state between turns.
static bool run_while(Interpreter *interpreter, const CallFrame *frame, const Operator *op, Error *error) {
    const CallFrame *test = &interpreter->frames[op->options.cond_subgraph];
    const CallFrame *body = &interpreter->frames[op->options.body_subgraph];
    hand_over(frame, &op->inputs, test, &test->graph->inputs);
    if (!call_graph(interpreter, test, error))
        return false;
    bool again = is_true(test, test->graph->outputs.items[0]);
    hand_over(frame, &op->inputs, frame, &op->outputs);
    while (again && !interpreter->ended_early) {
        hand_over(frame, &op->outputs, body, &body->graph->inputs);
        if (!call_graph(interpreter, body, error))
            return false;
        hand_over(body, &body->graph->outputs, frame, &op->outputs);
        hand_over(frame, &op->outputs, test, &test->graph->inputs);
        if (!call_graph(interpreter, test, error))
            return false;
        again = is_true(test, test->graph->outputs.items[0]);
    }
    return true;
}

static bool run_once(Interpreter *interpreter, CallFrame *callee, Error *error) {
    callee->called = callee->called || call_graph(interpreter, callee, error);
    return callee->called;
}

static bool run_kernel(Interpreter *interpreter, const CallFrame *frame, const Operator *op, Error *error) {
    Arena scratch = {0};
    KernelState *state = &frame->states[op - frame->graph->operators.items];
    state->arena = interpreter->arena;
    Call call = {
        op,   operands_of(&scratch, frame, &op->inputs), operands_of(&scratch, frame, &op->outputs), &scratch, error,
        state};
    bool resizes = op->code == OP_SLICE && call.outputs->tensor->shape_varies;
    bool ok = (!resizes || slice_shape(&call, &frame->tensors[op->outputs.items[0]].shape)) && kernel_run(&call);
    arena_free(&scratch);
    interpreter->ended_early = state->ends_inference;
    return ok;
}

// Gives tensors that were not computed a value, the same in the reference and in a simulation.
static void clear_tensors(const CallFrame *frame, const IntList *tensors) {
    FOR_EACH (index, tensors) {
        const Tensor *tensor = &frame->graph->tensors.items[*index];
        if (!tensor->data && !tensor->is_variable && tensor_bytes(tensor) > 0)
            fill_with_zero_point(tensor, frame->memory[*index]);
    }
}

static bool run_own(Interpreter *interpreter, const CallFrame *frame, const Operator *op, Error *error) {
    if (frame->is_unknown[op - frame->graph->operators.items]) {
        clear_tensors(frame, &op->outputs);
        return true;
    }
    switch (op->code) {
    case OP_VAR_HANDLE:
        return true;
    case OP_READ_VARIABLE:
    case OP_ASSIGN_VARIABLE:
        access_variable(frame, op);
        return true;
    case OP_CALL_ONCE:
        return run_once(interpreter, &interpreter->frames[op->options.subgraph], error);
    case OP_IF:
        return run_if(interpreter, frame, op, error);
    case OP_WHILE:
        return run_while(interpreter, frame, op, error);
    default:
        return run_kernel(interpreter, frame, op, error);
    }
}

// An operator may well fail on what stands in for an unknown operator's result.
static bool run_or_excuse(Interpreter *interpreter, const CallFrame *frame, const Operator *op, Error *error) {
    if (run_own(interpreter, frame, op, error))
        return true;
    if (!frame->blocked || op->outputs.count == 0 || !frame->blocked[op->outputs.items[0]])
        return false;
    clear_tensors(frame, &op->outputs);
    return true;
}

static bool run_operator(Interpreter *interpreter, const CallFrame *frame, int index, Error *error) {
    const InterpreterSetup *setup = &interpreter->setup;
    const Operator *op = &frame->graph->operators.items[index];
    int graph = (int)(frame - interpreter->frames);
    bool ok;
    if (is_external(interpreter, op))
        ok = setup->run_external ? setup->run_external(setup->context, graph, index, error)
                                 : FAIL(error, "nothing was given to run it");
    else
        ok = (!setup->before_own || setup->before_own(setup->context, graph, index, error)) &&
             run_or_excuse(interpreter, frame, op, error);
    if (interpreter->ended_early && graph == setup->entry)
        clear_tensors(frame, &frame->graph->outputs);
    return ok || blame(interpreter, frame->graph, index, error);
}

static bool run_graph(Interpreter *interpreter, const CallFrame *frame, Error *error) {
    for (int i = 0; i < frame->graph->operators.count && !interpreter->ended_early; i++)
        if (!run_operator(interpreter, frame, i, error))
            return false;
    return true;
}

bool interpreter_run(Interpreter *interpreter, Error *error) {
    interpreter->calls = 0;
    interpreter->ended_early = false;
    return run_graph(interpreter, &interpreter->frames[interpreter->setup.entry], error);
}

bool interpreter_run_operator(Interpreter *interpreter, int index, Error *error) {
    interpreter->calls = 0;
    interpreter->ended_early = false;
    return run_operator(interpreter, &interpreter->frames[interpreter->setup.entry], index, error);
}

bool interpreter_ended_early(const Interpreter *interpreter) {
    return interpreter->ended_early;
}
