#include "common/base/random.h"
#include "common/image/source_map.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <string.h>

static SourceMap named_map(Arena *arena) {
    SourceMap map = {0};
    source_map_name_operators(
        arena, &map,
        test_graph(arena, "{'inputs': [{'shape': [1, 4]}], 'layers': ["
                          "{'op': 'RELU', 'name': 'net/block_1/expand/Relu6;net/block_1/bn/FusedBatchNorm'},"
                          "{'op': 'TANH', 'name': 'net/block_1/project/BiasAdd'},"
                          "{'op': 'RELU', 'name': 'ééééééééééééééééééééx'}]}"));
    return map;
}

Test(source_map, keeps_the_part_of_a_name_that_tells_layers_apart) {
    Arena arena = {0};
    SourceMap map = named_map(&arena);
    cr_assert_str_eq(map.operators.items[0].name, "block_1/expand");
    cr_assert_str_eq(map.operators.items[2].name, "éééééééééééééééx");
    arena_free(&arena);
}

Test(source_map, round_trips_and_refuses_every_cut) {
    Arena arena = {0};
    Random random = {3};
    SourceMap map = named_map(&arena), read;
    IntList stream = {0};
    for (int run = 0; run < 40; run++)
        for (int source = (int)random_between(&random, NO_SOURCE, 2), left = run * run / 8; left >= 0; left--)
            PUSH(&arena, &stream, source);
    PUSH(&arena, &map.streams, stream);
    PUSH(&arena, &map.cpu_operators, 1);
    Bytes bytes = source_map_write(&arena, &map);
    cr_assert_lt(bytes.size, 150);

    Error error;
    cr_assert(source_map_read(&arena, bytes, &read, &error), "%s", error.message);
    cr_assert_eq(read.streams.items[0].count, stream.count);
    cr_assert_arr_eq(read.streams.items[0].items, stream.items, stream.count * sizeof(int));
    cr_assert_eq(read.cpu_operators.items[0], 1);
    cr_assert_eq(read.operators.items[1].code, OP_TANH);
    cr_assert_str_eq(read.operators.items[1].name, "block_1/project");
    for (size_t size = 0; size < bytes.size; size++)
        cr_assert_not(source_map_read(&arena, (Bytes){bytes.data, size}, &read, &error));
    arena_free(&arena);
}

// Files in the field hold these bytes, so they must always mean the same.
Test(source_map, reads_version_1_and_names_a_later_one) {
    uint8_t bytes[] = {1, 2, 3, 0, 2, 'c', '1', 0, 1, 1, '2', 1, 6, 3, 1, 8, 0};
    Arena arena = {0};
    SourceMap map;
    Error error;
    cr_assert(source_map_read(&arena, (Bytes){bytes, sizeof bytes}, &map, &error), "%s", error.message);
    cr_assert_eq(map.operators.items[0].code, OP_CONV_2D);
    cr_assert_str_eq(map.operators.items[1].name, "c2");
    const int sources[] = {0, 0, 0, 0, 0, 1};
    cr_assert_arr_eq(map.streams.items[0].items, sources, sizeof sources);
    bytes[0] = 2;
    cr_assert_not(source_map_read(&arena, (Bytes){bytes, sizeof bytes}, &map, &error));
    assert_contains(error.message, "version 2");
    arena_free(&arena);
}
