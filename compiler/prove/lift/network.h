// A network's operators as the prover sees them: it asks for each to be *lifted*, which is to be run on terms. A source
// format, or a container's CPU operators, can be proved once it has a function that makes a SymbolicNetwork.
#pragma once

#include "common/graph/tensor.h"
#include "compiler/prove/terms/terms.h"

typedef enum {
    LIFTED_TESTED, // its results are named, but what it does is not known: the default, and never proved
    LIFTED_CALL,   // a function of its inputs that is not looked into, so it equals only the same call
    LIFTED_MOVE,   // its results are its inputs' own terms
    LIFTED_EXACT,
    LIFTED_STATE, // exact, and it reads or writes what lasts from one inference to the next
} Lifted;

// State that is not a tensor of the network, under a name that both sides of a proof give it.
typedef struct {
    uint64_t name;
    const Term *terms; // NULL if it has only been read
    int64_t count;
    DataType type;
    int64_t fill;           // what a read gives before any assignment
    const Term *first_read; // what it held at the start of the inference, if that was read
    const char *holder;     // the name of the variable tensor that a compiled model may keep it in, or NULL
} NamedState;

typedef struct SymbolicNetwork SymbolicNetwork;

// One run of a network on terms.
typedef struct {
    Terms *terms;
    const SymbolicNetwork *network;
    const Term **tensors; // the elements of each, or NULL if it has none yet
    LIST(NamedState) states;
} Lifting;

typedef struct {
    const char *kind; // "CONV_2D"
    IntList inputs, outputs;
} SymbolicOperator;

struct SymbolicNetwork {
    TensorList tensors;
    IntList inputs, outputs;
    LIST(SymbolicOperator) operators; // in the order that they run
    // Sets the terms of the operator's outputs, and of the variables that it changes. The caller has made sure that
    // there is room for the outputs.
    Lifted (*lift)(Lifting *lifting, int index);
    // For messages: the weight that an element of a layer of this operator gives to input `input` of tap `tap`, as
    // "weight [3,0,0,7]", and what the file adds to each weight. NULL if the format has no words for it.
    const char *(*name_weight)(Arena *arena, const SymbolicNetwork *network, int index, int32_t channel, int32_t tap,
                               int32_t input, int32_t *zero_point);
    const void *context;
};

// The values of a type's elements. Those that are not integers count by their bits, as signed.
ValueRange element_range(DataType type);
int64_t element_load(const void *data, DataType type, int64_t index);
void element_store(void *data, DataType type, int64_t index, int64_t value);

// 0 for a tensor that is no plain array.
int64_t element_total(const Tensor *tensor);

// Where element `index` of `result` comes from in an operand that is broadcast to it.
int64_t broadcast_index(const Shape *operand, const Shape *result, int64_t index);

// A tensor's elements if they are all known, or NULL.
const void *lifted_constant(Lifting *lifting, int index);

// A constant's terms are made when they are first asked for. Those of any other tensor without terms are unknown.
const Term *lifted_tensor(Lifting *lifting, int index);

// Room for a tensor's new terms, which the caller fills in.
Term *lifted_output(Lifting *lifting, int tensor);

// For terms that are numbered in a row.
void lifted_run(Lifting *lifting, int tensor, Term first);

// Lifts an operator as a call. `identity` must stand for all that its results depend on besides the values of its
// inputs. `evaluate` takes and gives plain arrays, by position, and may be NULL.
typedef bool OperatorEvaluation(const SymbolicNetwork *network, int index, const void *const *inputs,
                                void *const *outputs);
void lift_as_call(Lifting *lifting, int index, uint64_t identity, OperatorEvaluation *evaluate);

// Mixes in what a tensor is: its type, shape and quantisation.
uint64_t tensor_identity(uint64_t identity, const Tensor *tensor);
uint64_t bytes_identity(uint64_t identity, const void *data, size_t size);

// A network of which nothing is known but its tensors and which operators use them: all of it is tested.
Lifted lift_unknown(Lifting *lifting, int index);
