#include "common/isa/footprint.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

typedef struct {
    uint8_t bytes[RANDOM_MAP_REACH];
} Marks;

static bool mark_run(void *context, Interval run) {
    memset(((Marks *)context)->bytes + run.start, 1, run.end - run.start);
    return true;
}

static Box random_box(Random *random, Extent extent) {
    Box box;
    box.y = (int32_t)random_between(random, 0, extent.height - 1);
    box.x = (int32_t)random_between(random, 0, extent.width - 1);
    box.c = (int32_t)random_between(random, 0, extent.depth - 1);
    box.extent.height = (int32_t)random_between(random, 1, extent.height - box.y);
    box.extent.width = (int32_t)random_between(random, 1, extent.width - box.x);
    box.extent.depth = (int32_t)random_between(random, 1, extent.depth - box.c);
    return box;
}

static void random_footprint(Random *random, Footprint *footprint, Marks *marks) {
    FeatureMap map = random_map(random, random_extent(random));
    Box box = random_between(random, 0, 1) ? whole_box(&map) : random_box(random, map.extent);
    footprint_of_box(footprint, &map, box);
    *marks = (Marks){0};
    mark_box(marks->bytes, &map, box);
}

Test(footprint, holds_exactly_the_bytes_of_its_elements) {
    Random random = {1};
    for (int round = 0; round < 3000; round++) {
        Footprint footprint;
        Marks wanted, got = {0};
        random_footprint(&random, &footprint, &wanted);
        footprint_each_run(&footprint, mark_run, &got);
        if (memcmp(&got, &wanted, sizeof got) != 0 || !wanted.bytes[footprint.bounds.start] ||
            !wanted.bytes[footprint.bounds.end - 1])
            cr_assert_fail("round %d", round);
    }
}

Test(footprint, overlap_is_exact) {
    Random random = {2};
    int near_misses = 0;
    for (int round = 0; round < 6000; round++) {
        Footprint a, b;
        Marks in_a, in_b;
        random_footprint(&random, &a, &in_a);
        random_footprint(&random, &b, &in_b);
        bool shares = false;
        for (int64_t i = a.bounds.start; i < a.bounds.end; i++)
            shares |= in_a.bytes[i] & in_b.bytes[i];
        Interval shared = {0, 0};
        bool right = footprints_overlap(&a, &b, &shared) == shares;
        for (int64_t i = shared.start; i < shared.end; i++)
            right &= in_a.bytes[i] & in_b.bytes[i];
        if (!right)
            cr_assert_fail("round %d", round);
        near_misses += !shares && intervals_meet(a.bounds, b.bounds);
    }
    cr_assert_gt(near_misses, 500);
}

static FeatureMap plain_map(Extent extent, int64_t base, int64_t stride_x) {
    return (FeatureMap){extent,
                        .element_bytes = 1,
                        .width0 = extent.width,
                        .height0 = extent.height,
                        .base = {base},
                        .stride_x = stride_x,
                        .stride_y = stride_x * extent.width};
}

Test(footprint, huge_interleaved_maps_are_told_apart) {
    FeatureMap even = plain_map((Extent){65536, 65536, 3}, 0, 6), odd = plain_map(even.extent, 3, 6);
    Footprint a, b;
    footprint_of_box(&a, &even, whole_box(&even));
    footprint_of_box(&b, &odd, whole_box(&odd));
    cr_assert_not(footprints_overlap(&a, &b, NULL));
    cr_assert_eq(footprint_bytes(&a), INT64_C(3) << 32);
}

Test(footprint, a_write_takes_the_whole_last_brick) {
    FeatureMap map = plain_map((Extent){1, 2, 17}, 0, 32);
    map.layout = LAYOUT_NHCWB16;
    map.stride_c = 32;
    Footprint footprint;
    footprint_of_box(&footprint, &map, whole_box(&map));
    cr_assert_eq(footprint_bytes(&footprint), 34);
    footprint_of_write(&footprint, &map, whole_box(&map));
    cr_assert_eq(footprint_bytes(&footprint), 64);
    footprint_of_write(&footprint, &map, (Box){0, 0, 0, {1, 2, 8}});
    cr_assert_eq(footprint_bytes(&footprint), 16);
}

Test(footprint, only_one_side_of_a_copy_has_gaps) {
    Transfer dma = {{1, 0, 16},   {1, 1000, 16},          .dimensions = 2,
                    .sizes = {3}, .source_strides = {64}, .destination_strides = {16}};
    Footprint footprint;
    footprint_of_transfer(&footprint, &dma, false);
    cr_assert_eq(footprint.bounds.end, 144);
    cr_assert_eq(footprint_bytes(&footprint), 48);
    footprint_of_transfer(&footprint, &dma, true);
    cr_assert_eq(footprint.bounds.end, 1048);
}
