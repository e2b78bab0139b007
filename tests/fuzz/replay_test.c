// The targets abort or crash on a fault, which Criterion reports as a failure.
#include "common/base/file.h"
#include "tests/fuzz/targets.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <unistd.h>

static void replay(const FuzzTarget *target, Bytes input) {
    Arena arena = {0};
    target->run(&arena, (Bytes){arena_copy(&arena, input.data, input.size), input.size});
    arena_free(&arena);
}

Test(fuzz_targets, run_their_seeds, .timeout = 300) {
    for (const FuzzTarget *target = fuzz_targets; target < fuzz_targets + fuzz_target_count; target++) {
        Arena arena = {0};
        Seeds seeds = {0};
        target->add_seeds(&arena, &seeds);
        cr_assert_gt(seeds.count, 0, "%s", target->name);
        FOR_EACH (seed, &seeds)
            replay(target, *seed);
        arena_free(&arena);
    }
}

Test(fuzz_targets, survive_what_once_broke_them, .timeout = 300) {
    Arena arena = {0};
    cr_assert_eq(access("tests/fuzz", R_OK), 0, "run the tests from the project's root");
    for (const FuzzTarget *target = fuzz_targets; target < fuzz_targets + fuzz_target_count; target++) {
        glob_t found = {0};
        glob(arena_printf(&arena, "tests/fuzz/findings/%s-*", target->name), 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            Bytes input;
            Error error;
            cr_assert(file_read(&arena, found.gl_pathv[i], &input, &error), "%s", error.message);
            cr_log_info("%s", found.gl_pathv[i]); // --verbose then names the one that fails
            replay(target, input);
        }
        globfree(&found);
    }
    arena_free(&arena);
}
