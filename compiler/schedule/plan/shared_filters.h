// Which parts have the same weights, as the steps of a recurrent layer do.
#pragma once

#include "compiler/ir/program.h"

// Both have an entry for each part.
typedef struct {
    int *first_users; // the first part with its weights, which may be itself
    int *uses;        // for a first user, how many parts have them
} FilterUsers;

FilterUsers find_filter_users(Arena *arena, const Program *program);
