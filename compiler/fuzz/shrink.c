#include "compiler/fuzz/recipe.h"

#include <string.h>

enum { MOST_ATTEMPTS = 3000 };

typedef struct {
    Recipe *best;
    bool (*fails)(void *context, Recipe *recipe);
    void *context;
    int attempts;
    bool improved;
} Shrinker;

static bool attempt(Shrinker *shrinker, Recipe candidate) {
    if (shrinker->attempts++ >= MOST_ATTEMPTS || !shrinker->fails(shrinker->context, &candidate))
        return false;
    *shrinker->best = candidate;
    return shrinker->improved = true;
}

// Dropping a layer changes the shapes that follow it, and cutting it keeps them.
static void remove_layers(Shrinker *shrinker) {
    for (int i = shrinker->best->layer_count - 1; i >= 0; i--) {
        Recipe dropped = *shrinker->best, cut = dropped;
        dropped.layer_count--;
        memmove(&dropped.layers[i], &dropped.layers[i + 1], (size_t)(dropped.layer_count - i) * sizeof(Choices));
        cut.layers[i].cut = true;
        if (!attempt(shrinker, dropped) && !shrinker->best->layers[i].cut)
            attempt(shrinker, cut);
    }
}

static Choices *choices_at(Recipe *recipe, int index) {
    return index == 0 ? &recipe->target : index == 1 ? &recipe->input : &recipe->layers[index - 2];
}

static void lower_choice(Shrinker *shrinker, int list, int position) {
    uint32_t value = choices_at(shrinker->best, list)->values[position];
    const uint32_t lower[] = {0, value / 2, value * 3 / 4, value - 1};
    for (int i = 0; value > 0 && i < COUNT_OF(lower); i++) {
        Recipe candidate = *shrinker->best;
        choices_at(&candidate, list)->values[position] = lower[i];
        if ((i == 0 || lower[i] != lower[i - 1]) && attempt(shrinker, candidate))
            return;
    }
}

void recipe_shrink(Recipe *recipe, bool (*fails)(void *context, Recipe *recipe), void *context) {
    Shrinker shrinker = {recipe, fails, context, 0, true};
    while (shrinker.improved) {
        shrinker.improved = false;
        remove_layers(&shrinker);
        for (int list = 0; list < recipe->layer_count + 2; list++)
            for (int position = 0; position < MOST_CHOICES; position++)
                lower_choice(&shrinker, list, position);
    }
}
