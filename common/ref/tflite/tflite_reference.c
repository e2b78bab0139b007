#include "common/ref/tflite/tflite_reference.h"

#include "common/graph/npu_operator.h"
#include "common/ref/tflite/interpreter.h"

typedef struct {
    Interpreter *interpreter;
    int operator_count; // of the entry
} TfliteReference;

static void *tensor_of(void *state, int tensor) {
    const TfliteReference *own = state;
    return interpreter_tensor(own->interpreter, tensor);
}

static bool run(void *state, Error *error) {
    TfliteReference *own = state;
    return interpreter_run(own->interpreter, error);
}

static bool run_operator(void *state, int index, int *next, Error *error) {
    TfliteReference *own = state;
    bool ran = interpreter_run_operator(own->interpreter, index, error);
    *next = interpreter_ended_early(own->interpreter) ? own->operator_count : index + 1;
    return ran;
}

static void reset(void *state) {
    TfliteReference *own = state;
    interpreter_reset(own->interpreter);
}

Reference *tflite_reference(Arena *arena, const Model *model, const ReferenceHost *host, Error *error) {
    static const ReferenceMethods methods = {tensor_of, run, run_operator, reset};
    InterpreterSetup setup = {.entry = model->entry};
    if (host)
        setup = (InterpreterSetup){.entry = host->entry,
                                   .memory = host->memory,
                                   .external_code = NPU_CUSTOM_CODE,
                                   .run_external = host->run_stream,
                                   .context = host->context};
    Interpreter *interpreter = interpreter_create(arena, model, &setup, error);
    if (!interpreter)
        return NULL;
    const Graph *entry = &model->graphs.items[setup.entry];
    TfliteReference *own = NEW(arena, TfliteReference);
    *own = (TfliteReference){interpreter, entry->operators.count};
    Reference *reference = NEW(arena, Reference);
    *reference = (Reference){&methods, own, entry->tensors, entry->inputs, .outputs = entry->outputs};
    return reference;
}
