#include "sim/check/byte_set.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

static bool search_agrees(const ByteSet *set, const uint8_t *members, const Footprint *footprint, const uint8_t *marked,
                          bool wanted) {
    bool exists = false;
    for (int64_t i = footprint->bounds.start; i < footprint->bounds.end; i++)
        exists |= marked[i] && members[i] == wanted;
    Interval found = {0, 0};
    bool agrees = byte_set_find(set, footprint, wanted, &found) == exists && (found.start < found.end) == exists;
    for (int64_t i = found.start; i < found.end; i++)
        agrees &= marked[i] && members[i] == wanted;
    return agrees;
}

Test(byte_set, agrees_with_an_array_of_flags) {
    Arena arena = {0};
    Random random = {5};
    ByteSet set;
    cr_assert(byte_set_create(&arena, &set, RANDOM_MAP_REACH));
    uint8_t members[RANDOM_MAP_REACH] = {0};
    for (int round = 0; round < 4000; round++) {
        FeatureMap map = random_map(&random, random_extent(&random));
        uint8_t marked[RANDOM_MAP_REACH] = {0};
        mark_box(marked, &map, whole_box(&map));
        Footprint footprint;
        footprint_of_box(&footprint, &map, whole_box(&map));
        if (!search_agrees(&set, members, &footprint, marked, true) ||
            !search_agrees(&set, members, &footprint, marked, false))
            cr_assert_fail("round %d", round);

        int64_t action = random_between(&random, 0, 20);
        if (action == 0) {
            byte_set_clear(&set);
            memset(members, 0, sizeof members);
        } else if (action == 1) {
            byte_set_copy(&set, map.base[0] - 1500, &set, map.base[1], 200);
            memcpy(members + map.base[0] - 1500, members + map.base[1], 200);
        } else {
            (action > 8 ? byte_set_add : byte_set_remove)(&set, &footprint);
            for (int64_t i = footprint.bounds.start; i < footprint.bounds.end; i++)
                members[i] = marked[i] ? action > 8 : members[i];
        }
    }
    arena_free(&arena);
}
