// Where the input that shows an operator's difference lies in a compiled model's memory, and where its result does.
// With that a simulator can run the real operations on it, although the operators before may never give it.
#pragma once

#include "compiler/prove/prove.h"
#include "sim/simulator.h"

// A byte to overwrite as soon as a step has written it.
typedef struct {
    int operator_index, operation; // of the step
    int store;
    uint8_t value;
    int64_t offset;
} PlantedByte;

typedef struct {
    LIST(PlantedByte) bytes; // in the order of the steps
    int32_t y, x, c;         // the result, in the OFM of the difference's operation
} DifferenceScene;

// `request` is the one that gave the difference. False if some of the input or the result is in no tensor of the
// source, or never reaches memory, as inside a U85's chain. It takes about as long as the proof.
bool locate_difference(Arena *arena, const ProofRequest *request, const OperatorDifference *difference,
                       DifferenceScene *scene);
