// The reference interpreter: what a network computes, by the rules of TensorFlow Lite 2.19.1's reference kernels
// (TFLite Micro's for LSTM). Every graph given to it must have passed graph_validate.
#pragma once

#include "common/graph/graph.h"
#include "common/ref/reference.h"

typedef struct Interpreter Interpreter;

// For a caller that runs some operators itself, as the simulator does. Zeroed, it asks for nothing special.
typedef struct {
    int entry; // the subgraph that an inference runs
    // For each subgraph, and in it for each tensor, the caller's memory, aligned for its type. The interpreter
    // allocates where any level is NULL, and only for a subgraph's inputs and outputs and what its own operators touch.
    // IF and WHILE copy their operands to and from their subgraphs' tensors in the order that TFLite Micro does.
    void *const *const *memory;
    // Custom operators with this code ("ethos-u") are the caller's to run, so they are not refused as unknown.
    const char *external_code;
    OperatorHook *run_external; // runs one of those, in whichever subgraph the interpreter meets it
    OperatorHook *before_own;   // if not NULL, hears of each of the other operators just before it runs
    void *context;              // for both
} InterpreterSetup;

// Fails, naming the operator and its types, if one is not supported. A NULL `setup` runs the model's entry. The
// interpreter lives in `arena`, keeps pointing at `model` and starts out reset. It serves one thread at a time.
Interpreter *interpreter_create(Arena *arena, const Model *model, const InterpreterSetup *setup, Error *error);

// Makes another subgraph the entry, such as a signature's. Variables are kept, and shared between entries. It fails
// as interpreter_create does, and the interpreter must then not be used again.
bool interpreter_enter(Interpreter *interpreter, int graph, Error *error);

// The elements of a tensor of the entry. Write the inputs here; after a run, every tensor that the interpreter
// allocated still holds its value. A constant's must not be written. NULL for a tensor that has no memory.
void *interpreter_tensor(const Interpreter *interpreter, int tensor);

// An unknown operator gives zeros, and blocked.h says what then has no meaning. A model is refused only if that is
// true of every output.

// One inference. Variables keep their values for the next. It fails on data that an operator cannot use, such as an
// index out of range or a division by zero.
bool interpreter_run(Interpreter *interpreter, Error *error);

// The same for operator `index` of the entry alone, with all that it calls.
bool interpreter_run_operator(Interpreter *interpreter, int index, Error *error);

// Whether a CIRCULAR_BUFFER that waits for more input ended the last run. The outputs then hold their zero point.
bool interpreter_ended_early(const Interpreter *interpreter);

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
