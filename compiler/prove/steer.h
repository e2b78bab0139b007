// Chooses the values of a sum's operands so that the sum lands where its result steps. There, the least change in a
// weight, a bias or a scale shows.
#pragma once

#include "compiler/prove/terms/terms.h"

// Sets values[operand][sample], within each operand's range. The operands are distinct and vary. Each `round` takes
// other steps, or the same ones from other starts.
void steer_to_steps(Arena *arena, const Terms *terms, const TermRecipe *sum, int samples, int round, Random *random,
                    int64_t *const *values);

// The same for one product of two operands, whose weights are their zero points.
void steer_product(const Terms *terms, const TermRecipe *product, int samples, Random *random, int64_t *const *values);
