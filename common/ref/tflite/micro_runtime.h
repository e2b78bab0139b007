// What TensorFlow Lite Micro needs in order to run a compiled model.
#pragma once

#include "common/graph/npu_operator.h"

// The parts of its tensor arena. All but the first are upper bounds, which hold for its reference kernels on 32-bit
// and 64-bit processors.
typedef struct {
    int64_t planned;     // the tensors that the compiler placed
    int64_t unplanned;   // those that it left to the runtime, and variables
    int64_t scratch;     // the most that one kernel asks for
    int64_t bookkeeping; // records of tensors and operators, and kernels' own data
    int64_t total;
} RuntimeArena;

RuntimeArena runtime_arena(const Model *model);

typedef struct {
    const char *kind;   // "CONV_2D", "ethos-u"
    const char *method; // of MicroMutableOpResolver: "AddConv2D". NULL if the runtime has no such kernel
} ResolverEntry;

typedef LIST(ResolverEntry) ResolverEntries;

// One for each kind of operator in any of the model's graphs.
ResolverEntries runtime_resolver_entries(Arena *arena, const Model *model);

// How many resource variables the interpreter must be given room for.
int runtime_resource_variables(const Model *model);
