// A random test case as the list of choices that made it. Any list gives a valid case, and smaller numbers give a
// simpler one, so a failure shrinks by lowering numbers and dropping layers.
#pragma once

#include "common/graph/graph.h"
#include "compiler/ir/options.h"

enum { MOST_CHOICES = 96, MOST_LAYERS = 10 };

typedef struct {
    uint32_t values[MOST_CHOICES];
    bool cut; // of a layer: it is left out, and its results become inputs of the graph
} Choices;

typedef struct {
    Choices target, input, layers[MOST_LAYERS];
    int layer_count;
    bool is_tosa;
    const NpuConfig *npu; // in place of the one that `target` chooses, or NULL
} Recipe;

typedef struct {
    Model model;
    Bytes tosa_file; // that a TOSA model was read from
    TargetOptions target;
    CompileOptions options;
} FuzzCase;

Recipe recipe_from_seed(uint64_t seed);

// Builds the case, and reduces each choice to the range that it was used in. The network may have no operator.
bool recipe_build(Arena *arena, Recipe *recipe, FuzzCase *made, Error *error);

// Simplifies `recipe` for as long as `fails` still says so.
void recipe_shrink(Recipe *recipe, bool (*fails)(void *context, Recipe *recipe), void *context);
