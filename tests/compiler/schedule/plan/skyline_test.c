#include "compiler/schedule/plan/skyline.h"

#include <criterion/criterion.h>

Test(skyline, finds_the_place_that_is_free_soonest) {
    Arena arena = {0};
    Skyline skyline = {0};
    skyline_raise(&arena, &skyline, 0, 100, 9);
    skyline_raise(&arena, &skyline, 100, 200, 5);
    skyline_raise(&arena, &skyline, 150, 300, 3);
    SkylineSegment place;
    cr_assert(skyline_find(&skyline, 100, 300, 9, false, &place));
    cr_assert(place.start == 200 && place.free_from == 3);
    cr_assert(skyline_find(&skyline, 101, 300, 9, false, &place));
    cr_assert(place.start == 100 && place.free_from == 5);
    cr_assert_not(skyline_find(&skyline, 201, 300, 8, false, &place));

    // Once a load cannot start before step 5 anyway, the lowest place wins.
    skyline_level(&skyline, 5);
    cr_assert(skyline_find(&skyline, 100, 300, 9, false, &place));
    cr_assert(place.start == 100 && place.free_from == 5);
    cr_assert(skyline_find(&skyline, 50, 400, 9, true, &place));
    cr_assert(place.start == 350 && place.free_from == 5);
    arena_free(&arena);
}

Test(skyline, stays_short_and_frees_nothing_early) {
    enum { ITEMS = 5 * MOST_SKYLINE_SEGMENTS };
    Arena arena = {0};
    Skyline skyline = {0};
    for (int i = 0; i < ITEMS; i++) {
        skyline_raise(&arena, &skyline, i, i + 1, 1 + i * 7 % 100);
        skyline_level(&skyline, 0);
        cr_assert_leq(skyline.count, MOST_SKYLINE_SEGMENTS);
    }
    for (int i = 0; i < ITEMS; i++)
        cr_assert_geq(skyline_free_from(&skyline, i, i + 1), 1 + i * 7 % 100);
    cr_assert_eq(skyline_free_from(&skyline, ITEMS, INT32_MAX), 0);
    arena_free(&arena);
}
