// Made-up values on which two terms differ show nothing yet: the network may never give them, and the terms may not be
// meant to be equal. Every difference that the prover reports has passed through here.
#pragma once

#include "compiler/prove/samples.h"
#include "compiler/prove/sides.h"

// How it is known that two terms should be equal.
typedef enum {
    PAIRED_BY_PLACE,   // they are the same element of an output or of the state
    PAIRED_BY_FAILURE, // a trial has failed, so all that is sought is its likeliest cause
    PAIRED_BY_READERS, // they are alike, and each is an operand of a long sum
    PAIRED_BY_LIKENESS,
} PairEvidence;

typedef struct {
    TermPair pair;
    PairEvidence pairing;
    bool differs_in_one_weight; // they are functions of sums, whose other weights are all the same
    Sampler *sampler;           // it has computed both
    int sample;                 // on which they differ
} Claim;

typedef enum {
    CLAIM_CONFIRMED,
    CLAIM_WEAK,     // other values of the same leaves may do
    CLAIM_HOPELESS, // none will
} ClaimStanding;

// How a difference was come by.
typedef struct DifferenceTrail {
    SidesMethod method;
    Term compiled;
    LIST(Residue) leaves; // the fingerprints of those that either side reads
} DifferenceTrail;

// If it is confirmed, this fills in all of `difference` but `what` and `largest`. If not, it notes the sides' doubt.
ClaimStanding confirm_difference(Arena *arena, Sides *sides, const Claim *claim, OperatorDifference *difference);
