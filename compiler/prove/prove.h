// Decides, from the bytes of a compiled model, whether it computes the same function as its source: both are run on
// terms, and the terms are compared. docs/internals/prover.md has the method.
#pragma once

#include "common/image/image.h"
#include "sim/check/finding.h"

struct SymbolicNetwork; // lift/network.h

// An operator that gives another result on some input of its own.
typedef struct {
    int operator_index;
    int last_operator; // a later one if the compiled model has fused them, so that the result is that one's
    const char *what;  // "weight [3,0,0,7] is 12, the source has 13", or NULL
    int tensor;        // with `element`, the result. NO_TENSOR if it is a step inside the operator
    int64_t element, expected, actual;
    int64_t largest;       // the greatest difference that the search met
    int stream, operation; // that computes it, or NO_STREAM
    // The input that shows it: the elements of each of the operator's inputs, with NULL for a constant. It is NULL
    // itself if the values that show it lie inside the operator.
    const void **inputs;
    const void **network_inputs;         // the same for those of the network, which show it if the operator reads them
    const struct DifferenceTrail *trail; // for locate_difference
} OperatorDifference;

typedef struct {
    int proved_count, tested_count; // of the source's operators
    bool *proved;                   // for each of them
    const char *obstacle;           // why no proof was tried, or NULL
    bool is_whole;                  // every output and all state are proved equal
    int inputs_alone;               // how many the operators that are not proved were tried on, apart from the rest
    bool has_doubts;                // made-up values gave a difference that could not be confirmed
    bool differs;
    OperatorDifference difference; // if so
} NetworkProof;

typedef struct {
    const struct SymbolicNetwork *source;
    const Image *compiled;             // with the source's inputs and outputs, and known to run
    const struct SymbolicNetwork *cpu; // the compiled model's own operators, or NULL if nothing is known of them
    const Findings *findings;          // the checker's
    uint64_t seed;
    bool is_hurried;     // it gives up on all but small networks
    bool is_known_wrong; // so a result that is nothing like the source's may still be its counterpart
    // Runs both sides on these inputs of the network. It may be NULL.
    bool (*outputs_differ)(const void *context, const void *const *inputs);
    const void *context;
} ProofRequest;

NetworkProof prove_network(Arena *arena, const ProofRequest *request);

// "[0,4,7,12]"
const char *element_label(Arena *arena, const Shape *shape, int64_t element);
