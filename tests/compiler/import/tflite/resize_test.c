#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(resizing, .fini = release);

static const char *const modes[] = {"", ", 'align_corners': true", ", 'half_pixel_centers': true"};

#define RESIZE NETWORK("%s", "%d, %d, %d, %d", "{'op': 'RESIZE_%s', 'size': [%d, %d]%s}")

Test(resizing, is_exact_at_any_ratio) {
    Random random = {7};
    for (int round = 0; round < 54; round++) {
        int n[5];
        for (int i = 0; i < COUNT_OF(n); i++)
            n[i] = draw(&random, 1, i < 3 ? 9 : 20);
        const char *type = type_in_turn(round),
                   *kind = round % 3 == 1 || round % 5 == 0 ? "NEAREST_NEIGHBOR" : "BILINEAR";
        lower_exactly(setup_in_turn(&arena, round), RESIZE, type, 1 + round % 7 / 6, n[0], n[1], n[2], kind, n[3], n[4],
                      modes[round / 3 % 3]);
    }
}

Test(resizing, is_exact_by_powers_of_two) {
    for (int round = 0; round < 27; round++) {
        int factor = 2 << round / 9, mode = round / 3 % 3, aligned = mode == 1;
        lower_exactly(setup_in_turn(&arena, round), RESIZE, type_in_turn(round), 1, 5, 6, 16, "BILINEAR",
                      (5 - aligned) * factor + aligned, (6 - aligned) * factor + aligned, modes[mode]);
    }
}

Test(resizing, doubling_and_halving_are_one_part) {
    Lowered doubled =
        lower_exactly((Setup){.arena = &arena}, RESIZE, "int8", 1, 6, 6, 32, "NEAREST_NEIGHBOR", 12, 12, "");
    cr_assert_eq(doubled.program.parts.count, 1);
    cr_assert_eq(part_at(&doubled, 0)->arithmetic.upscale, UPSCALE_NEAREST);
    Lowered halved = lower_exactly((Setup){.arena = &arena}, RESIZE, "int8", 1, 12, 12, 32, "BILINEAR", 6, 6, modes[2]);
    cr_assert_eq(halved.program.parts.count, 1);
}

Test(resizing, a_large_factor_takes_one_axis_at_a_time) {
    Lowered lowered =
        lower_exactly((Setup){.arena = &arena}, RESIZE, "uint8", 1, 5, 5, 8, "BILINEAR", 65, 65, modes[1]);
    cr_assert_leq(lowered.program.parts.count, 32);
}

Test(resizing, uint8_needs_a_ratio_that_floats_round_exactly) {
    lower_exactly((Setup){.arena = &arena}, RESIZE, "uint8", 1, 5, 4, 8, "BILINEAR", 15, 20, "");
    assert_on_cpu("quantise to int8", RESIZE, "uint8", 1, 5, 4, 8, "BILINEAR", 30, 24, "");
}
