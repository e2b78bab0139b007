// The reference interpreter: what a network computes, by the rules of TensorFlow Lite 2.19.1's reference kernels
// (TFLite Micro's for LSTM). Every graph given to it must have passed graph_validate.
#pragma once

#include "common/graph/graph.h"

typedef struct Interpreter Interpreter;

// For a caller that runs some operators itself, as the simulator does. Zeroed, it asks for nothing special.
typedef struct {
    // For each tensor of the first graph, the caller's memory for it, aligned for its type. The interpreter allocates
    // where this or an entry is NULL, and only for the graph's inputs and outputs and what its own operators touch.
    void *const *memory;
    // Custom operators with this code ("ethos-u") are the caller's to run, so they are not refused as unknown.
    const char *external_code;
} InterpreterSetup;

// Fails, naming the operator and its types, if one is not supported. `setup` may be NULL. The interpreter lives in
// `arena`, keeps pointing at `model` and starts out reset. It serves one thread at a time.
Interpreter *interpreter_create(Arena *arena, const Model *model, const InterpreterSetup *setup, Error *error);

// The elements of a tensor of the first graph. Write the inputs here; after a run, every tensor that the interpreter
// allocated still holds its value. A constant's must not be written. NULL for a tensor that has no memory.
void *interpreter_tensor(const Interpreter *interpreter, int tensor);

// One inference. Variables keep their values for the next. It fails on data that an operator cannot use, such as an
// index out of range or a division by zero.
bool interpreter_run(Interpreter *interpreter, Error *error);

// The same for operator `index` of the first graph alone, which must not be an external one.
bool interpreter_run_operator(Interpreter *interpreter, int index, Error *error);

// Back to the state before the first inference: variable tensors hold their zero point (the caller's memory too),
// resource variables are unassigned, and CALL_ONCE will run again.
void interpreter_reset(Interpreter *interpreter);

// One operator on its own, for the compiler.

// Whether the interpreter has a kernel for this operator with these types. If not, `error` says what is missing.
bool reference_supports(const Graph *graph, const Operator *op, Error *error);

// Whether the outputs depend on the inputs alone: not so with variables, resources and calls. The next function
// takes only such operators.
bool reference_is_pure(const Graph *graph, const Operator *op);

// Computes `op` into `outputs`, one buffer for each. `inputs` has the data of each input, by position; where it or an
// entry is NULL, the tensor's constant data serves. SHAPE, RANK and ZEROS_LIKE need no data.
bool reference_evaluate(const Graph *graph, const Operator *op, const void *const *inputs, void *const *outputs,
                        Error *error);
