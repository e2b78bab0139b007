// The passes on a whole program, in the order they run.
#pragma once

#include "compiler/ir/builder.h"

typedef struct {
    Switch enabled_by;
    bool (*run)(Builder *builder); // whether it changed anything
    bool is_trial;                 // it may cost more than it saves, so the network is also drafted without it
} Pass;

extern const Pass passes[];
extern const int pass_count;
