#include "tests/sim/timing/sample.h"

#include <criterion/criterion.h>

static const Bus bus = {8, 64, BRICK_DEPTH};

static void assert_traffic(Traffic traffic, int64_t beats, int64_t bursts) {
    cr_assert(traffic.beats == beats && traffic.bursts == bursts, "%ld beats in %ld bursts, not %ld in %ld",
              traffic.beats, traffic.bursts, beats, bursts);
}

static Traffic traffic_of(FeatureMap map, Box box, bool writes) {
    return bursts_of_box(bus, &map, &box, writes, &(PatternCache){0});
}

Test(bursts, runs_widen_to_beats_and_split_at_boundaries) {
    assert_traffic(bursts_of_run(bus, 0, 64), 8, 1);
    assert_traffic(bursts_of_run(bus, 63, 2), 2, 2);
    assert_traffic(bursts_of_run(bus, -1, 2), 2, 2);
    assert_traffic(bursts_of_run(bus, 5, 0), 0, 0);
}

Test(bursts, bricks_move_whole) {
    FeatureMap map = sample_map((Extent){2, 4, 17}, LAYOUT_NHCWB16, 1);
    assert_traffic(traffic_of(map, (Box){.extent = map.extent}, false), 32, 4);
    assert_traffic(traffic_of(map, (Box){.c = 8, .extent = {1, 4, 8}}, true), 8, 1);
}

Test(bursts, pixels_join_only_when_the_box_has_every_channel) {
    FeatureMap map = sample_map((Extent){1, 4, 32}, LAYOUT_NHWC, 1);
    assert_traffic(traffic_of(map, (Box){.extent = map.extent}, false), 16, 2);
    assert_traffic(traffic_of(map, (Box){.extent = {1, 4, 24}}, false), 12, 4);
}

Test(bursts, pixels_are_written_16_channels_at_a_time) {
    FeatureMap deep = sample_map((Extent){1, 4, 32}, LAYOUT_NHWC, 1),
               thin = sample_map((Extent){1, 4, 16}, LAYOUT_NHWC, 1);
    assert_traffic(traffic_of(deep, (Box){.extent = deep.extent}, true), 16, 8);
    assert_traffic(traffic_of(thin, (Box){.extent = thin.extent}, true), 8, 1);
}

// Walks the bytes of each row of each brick, and starts a new beat or burst whenever they call for one.
static Traffic read_byte_by_byte(const FeatureMap *map, Box box) {
    bool bricks = map->layout == LAYOUT_NHCWB16, joins = bricks || box.extent.depth == map->extent.depth;
    int depth = bricks ? BRICK_DEPTH : box.extent.depth;
    Traffic sum = {0};
    for (int y = box.y; y < box.y + box.extent.height; y++)
        for (int c = bricks ? box.c / depth * depth : box.c; c < box.c + box.extent.depth; c += depth)
            for (int x = box.x; x < box.x + box.extent.width; x++)
                for (int i = 0; i < depth * map->element_bytes; i++) {
                    int64_t offset = element_offset(map, y, x, c) + i;
                    bool starts_run = i == 0 && (!joins || x == box.x || x == map->width0);
                    sum.beats += starts_run || offset % bus.beat_bytes == 0;
                    sum.bursts += starts_run || offset % bus.burst_bytes == 0;
                }
    return sum;
}

Test(bursts, closed_form_equals_walking_the_bytes) {
    Random random = {2};
    for (int i = 0; i < 150; i++) {
        Operation operation = sample_any(&random, &npu_configs[3]);
        if (!is_kernel_operation(operation.kind))
            continue;
        JobGrid grid = job_grid(&operation);
        PatternCache cache = {0};
        for (int j = 0; j < 20; j++) {
            Job job = job_at(&operation, &grid, random_between(&random, 0, grid.job_count - 1));
            Box box = job_input(&operation, &job);
            Traffic expected = read_byte_by_byte(&operation.ifm, box);
            assert_traffic(bursts_of_box(bus, &operation.ifm, &box, false, &cache), expected.beats, expected.bursts);
        }
    }
}
