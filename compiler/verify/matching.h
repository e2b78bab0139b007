// Which tensor of the source network each operation of a compiled model computes, and so where a wrong result starts.
//
// It needs no help from the compiler. It follows the bytes from operation to operation, and looks for each output
// among the reference's tensors just downstream of those that the inputs were found in.
#pragma once

#include "common/ref/reference.h"
#include "sim/simulator.h"

typedef enum {
    MATCH_NONE,    // not a kernel operation, or a step inside an operator, with no counterpart in the source
    MATCH_EXACT,   // every element equals the reference's
    MATCH_DIFFERS, // only on the way to a wrong output
} MatchKind;

// Where an operation's OFM lies in a tensor of the source graph, in elements.
typedef struct {
    MatchKind kind;
    int tensor;
    int64_t first, step_y, step_x;
    const int32_t *channels; // where each channel of the OFM lies, if a compiler has reordered or dropped some; or NULL
} Match;

static inline int64_t match_element(const Match *match, int32_t y, int32_t x, int32_t c) {
    return match->first + y * match->step_y + x * match->step_x + (match->channels ? match->channels[c] : c);
}

typedef struct {
    int tensor;         // of the source graph
    int operator_index; // the source operator that computes it, or NO_SOURCE
    int64_t element;
    double expected, actual; // as stored
    // The operation that wrote the element. NO_STREAM if a CPU operator did, or nothing.
    int stream, operation;
    bool never_written;
    bool by_shape; // the writer's output is so unlike the reference that only its shape tells which element is which
    // Earlier operators whose results the compiled model never shows, since they were fused with others or could not be
    // matched. The fault may lie in any of them.
    IntList unchecked;
} Mismatch;

typedef struct {
    Match **streams; // for each stream, a match for each operation
    // The same, with the results that are nearly a tensor's although no wrong output came of them. Such a result may
    // also be a step inside an operator.
    Match **resemblances;
    bool differs;   // an output is wrong, or a tensor that passes between the NPU and the CPU
    Mismatch first; // if so
} Matching;

Match **no_matches(Arena *arena, const Image *compiled); // MATCH_NONE for each operation of each stream

// Runs one inference on `simulator`, which must compute values and hold the inputs that `reference` has just been run
// on. The two models must have the same inputs and outputs (see interface_difference).
bool match_operations(Arena *arena, const Model *source, const Reference *reference, const Image *compiled,
                      Simulator *simulator, Matching *matching, Error *error);

// How the inputs or outputs of a compiled model differ from its source's in number, type, shape or quantisation, or
// NULL.
const char *interface_difference(Arena *arena, const Graph *source, const Image *compiled);

// The first element at which two values of a tensor differ, or -1.
int64_t first_difference(const Tensor *tensor, const void *a, const void *b);
