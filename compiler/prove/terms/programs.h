// The steps by which a term is made from two others, its leaves, gathered into one function of those.
#pragma once

#include "compiler/prove/terms/terms.h"

enum { PROGRAM_LEAVES = 2 };

typedef struct {
    Mapping *mapping; // of the leaves. Equal steps give the same one
    Term leaves[PROGRAM_LEAVES];
} TermProgram;

// The leaves are the terms whose fingerprints are in the table. The function gives the low `bytes` of the term. False
// unless that depends on just two leaves, by at most `most_steps` steps of one or two operands.
bool gather_program(Terms *terms, Term term, const NumberTable *leaves, int most_steps, int bytes, bool is_signed,
                    TermProgram *program);

// equivalence.c: whether program(a, b) - model->mapping(a, b) is one number, `*offset`, over the model's domain. With
// `swapped` the program takes (b, a).
bool differs_by_constant(Outlines *store, const FormulaModel *model, Mapping *program, bool swapped, int64_t *offset);
