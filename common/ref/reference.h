// A reference interpreter of any source format, as those that compare with it or hand it CPU operators see it. Each
// format has a folder beside this file, with a function that creates one.
#pragma once

#include "common/graph/tensor.h"

// Returning false, with the cause in `error`, ends the inference.
typedef bool OperatorHook(void *context, int graph, int operator_index, Error *error);

// What a simulator lends to a reference that runs a compiled model's CPU operators.
typedef struct {
    int entry; // the subgraph that an inference runs
    // For each subgraph, and in it for each tensor: where it lies, or NULL if the reference is to find it room.
    void *const *const *memory;
    OperatorHook *run_stream; // for an NPU operator in a subgraph that a CPU operator calls
    void *context;
} ReferenceHost;

typedef struct {
    // The elements of a tensor of the entry, as the last run left them. NULL for one that has no memory.
    void *(*tensor)(void *state, int tensor);
    // One inference. Variables keep their values for the next.
    bool (*run)(void *state, Error *error);
    // One operator of the entry, with all that it calls. `*next` is the operator to run then: the following one, the
    // target of a jump, or the number of operators if the inference is over.
    bool (*run_operator)(void *state, int index, int *next, Error *error);
    // Back to the state before the first inference.
    void (*reset)(void *state);
} ReferenceMethods;

// It lives in the arena that it was created in, and serves one thread at a time.
typedef struct {
    const ReferenceMethods *methods;
    void *state;
    TensorList tensors; // the entry's
    IntList inputs, outputs;
    const int *calls; // how many blocks the last inference ran, where a stream may hold those as branches; or NULL
} Reference;

static inline void *reference_tensor(const Reference *reference, int tensor) {
    return reference->methods->tensor(reference->state, tensor);
}

static inline void *reference_input(const Reference *reference, int index) {
    return reference_tensor(reference, reference->inputs.items[index]);
}

static inline const void *reference_output(const Reference *reference, int index) {
    return reference_tensor(reference, reference->outputs.items[index]);
}

static inline bool reference_run(Reference *reference, Error *error) {
    return reference->methods->run(reference->state, error);
}

static inline bool reference_run_operator(Reference *reference, int index, int *next, Error *error) {
    return reference->methods->run_operator(reference->state, index, next, error);
}

static inline void reference_reset(Reference *reference) {
    reference->methods->reset(reference->state);
}
