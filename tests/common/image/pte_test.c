#include "common/base/random.h"
#include "tests/fuzz/targets.h"

#include <criterion/criterion.h>

// Under the sanitizers this shows that no offset, index or shape is trusted.
Test(pte, damaged_programs_are_refused_or_run_within_bounds) {
    Arena arena = {0};
    Seeds seeds = {0};
    seed_pte(&arena, &seeds);
    Random random = {1};
    int refused = 0, ran = 0;
    for (int round = 0; round < 600; round++) {
        Arena scratch = {0};
        Bytes seed = seeds.items[round % seeds.count];
        uint8_t *copy = arena_copy(&scratch, seed.data, seed.size);
        for (int i = 0; i < 3; i++)
            copy[random_between(&random, 0, (int64_t)seed.size / 4 - 1) * 4] += (uint8_t)random_between(&random, -2, 2);
        ++*(fuzz_run_program(&scratch, (Bytes){copy, seed.size}) ? &ran : &refused);
        arena_free(&scratch);
    }
    cr_assert(refused > 50 && ran > 50, "%d were refused and %d ran", refused, ran);
    arena_free(&arena);
}
