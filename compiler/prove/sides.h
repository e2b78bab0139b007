// The two sides of a proof, run on terms in one store: first the inputs' terms, then the source's, then the compiled
// model's.
#pragma once

#include "compiler/prove/lift/network.h"
#include "compiler/prove/lift/operations.h"
#include "compiler/prove/prove.h"
#include "sim/simulator.h"

// Where the terms of an operation or a CPU operator start.
typedef struct {
    Term first;
    int stream, operation;
} TermOrigin;

// Terms by their fingerprints. It is filled from the last term backwards, and only as far as the questions need.
typedef struct {
    Term first, unread; // terms [first, unread) are not in the table yet
    NumberTable table;
} TermIndex;

typedef struct {
    Term source, compiled;
} TermPair;

// The same request and method give the same terms.
typedef struct {
    bool *is_suspect; // for each source operator: the network is cut there, if need be. NULL for no cuts at all
    bool lists_ramps;
} SidesMethod;

typedef struct {
    Arena *arena;
    const ProofRequest *request;
    Terms *terms;
    SidesMethod method;
    // Told of each step of the compiled model once it is done, or NULL. Returning false ends the run, as a failure.
    bool (*watch)(void *watcher, const ShadowMemory *shadow, Step step);
    void *watcher;
    Term source_start, compiled_start;

    Lifting source;
    Lifted *lifted;        // for each source operator
    Term *starts;          // of each one's terms
    bool *is_merged;       // its results were found by their values on samples, and not by their fingerprints
    LIST(TermPair) merged; // such results, each with the last term that had its values
    TermIndex source_index;

    Lifting cpu;
    LIST(TermOrigin) origins;
    bool *is_twin; // for each term of the source: it stands for one of the compiled model's too
    TermIndex compiled_index;
    int untold_operators; // LIFTED_TESTED, in the compiled model less in the source

    bool *output_agrees; // for each output
    bool state_agrees;
    LIST(TermPair) unequal; // the elements of outputs and state that do not agree

    bool has_doubts; // made-up values gave a difference that could not be confirmed
    int doubted;     // in this operator, most lately
    int vain_runs;   // with `vain_work`, what has been spent on such differences
    int64_t vain_work;
} Sides;

Sides sides_create(Arena *arena, const ProofRequest *request, SidesMethod method);

// NULL, or why it could not be done.
const char *run_sides(Sides *sides);

// Whether the compiled model computes something equal to a term of the source, and the other way round.
bool is_in_compiled(Sides *sides, Term term);
bool is_in_source(Sides *sides, Term term);

int source_operator_of(const Sides *sides, Term term);
TermOrigin origin_of(const Sides *sides, Term term);

// twins.c

typedef struct TwinSearch TwinSearch;

TwinSearch *twins_create(Sides *sides);
TwinFinder twins_find;

// cuts.c: finds the results of calls and suspects among those of the NPU, so that the proof can go on behind them.

typedef struct CutSearch CutSearch;

CutSearch *cuts_create(Sides *sides); // NULL if none needs it
void cuts_destroy(CutSearch *search);
void cuts_review(void *context, const TermRun inputs[2], Term *results, int64_t count);

// These two look for a difference. The first compares the earliest terms that do not agree, exactly; the second tries
// the operators that are not proved, or `only` one, on samples of their own inputs, and returns how many.
enum { ALL_UNPROVED = -1 };
bool find_difference(Arena *arena, Sides *sides, OperatorDifference *difference); // difference.c
int test_alone(Arena *arena, Sides *sides, int only, NetworkProof *proof);        // alone.c
