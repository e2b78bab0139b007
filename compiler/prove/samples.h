// Computes terms for many values of their leaves at once, by their recipes. A leaf stands for all terms that have its
// fingerprint, so the two sides of a proof get the same values, whatever came before.
#pragma once

#include "compiler/prove/terms/terms.h"

enum { MOST_SAMPLED_DEPTH = 1000 }; // of operands within operands

typedef struct {
    Arena *arena;
    const Terms *terms;
    int count;         // of samples
    uint64_t seed;     // for the leaves that are not given values
    int64_t work_left; // in values
    NumberTable leaves, known;
    LIST(Term) leaf_terms;
    LIST(const int64_t *) values;
    int depth;
} Sampler;

// The values that a term may be given, within 32 bits. A function of its base skips some of its range, and a side that
// has dropped a comparison or a clamp may count on that.
typedef struct {
    const Outline *outline;
    int64_t count, first; // the second is a step, or else a value
} ValueChoices;

ValueChoices choices_of(const Outline *outline);
int64_t choice_at(const ValueChoices *choices, int64_t index);

// With NULL for `values`, they are made up: of many spreads, all within the term's range.
void sampler_add_leaf(Sampler *sampler, Term term, const int64_t *values);

// Makes leaves of terms, except those that are functions of others among them.
void sampler_add_leaves(Sampler *sampler, const Term *terms, int64_t count);

Term sampler_leaf(const Sampler *sampler, Term term); // that stands for it, or NO_TERM
bool sampler_has_leaf(const Sampler *sampler, Term term);
bool sampler_knows(const Sampler *sampler, Term term); // it is a leaf, or has been computed

// NULL if the term depends on more than the leaves, cannot be computed, or takes more work than is left.
const int64_t *sample_term(Sampler *sampler, Term term);

// The first operand of a function of one term, or of two that have the same base. Otherwise NO_TERM.
Term chain_parent(const Terms *terms, Term term);
