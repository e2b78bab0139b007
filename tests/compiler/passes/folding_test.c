#include "compiler/ir/filters.h"
#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(folding, .fini = release);

// Compiles the network with and without the pass, requires the pass to save cycles, and returns the result with it.
static Lowered assert_saves(const char *pass, const char *network) {
    Lowered with = lower_exactly((Setup){.arena = &arena}, "%s", network);
    Lowered without = lower_exactly((Setup){.arena = &arena, .disabled = pass}, "%s", network);
    cr_assert_lt(lowered_cycles(&with), lowered_cycles(&without), "%s on %s", pass, network);
    return with;
}

Test(folding, a_wide_stride_becomes_one_part) {
    Lowered lowered = assert_saves("fold-stride", NETWORK("int8", "1, 8, 133, 1",
                                                          "{'op': 'CONV_2D', 'filters': 8, 'kernel': [1, 7], "
                                                          "'stride': [1, 14], 'padding': 'valid'}"));
    cr_assert_eq(lowered.program.parts.count, 1);
    cr_assert_eq(part_at(&lowered, 0)->input.extent.depth, 7);
}

Test(folding, thin_first_layers_get_faster) {
    assert_saves("fold-stride", NETWORK("int8", "1, 64, 64, 3", "{'op': 'CONV_2D', 'filters': 16, 'stride': 2}"));
    assert_saves("fold-stride", NETWORK("int8", "1, 65, 65, 3", "{'op': 'CONV_2D', 'filters': 32, 'stride': 2}"));
    assert_saves("fold-stride",
                 NETWORK("int8", "1, 49, 10, 1", "{'op': 'CONV_2D', 'filters': 64, 'kernel': [10, 4], 'stride': 2}"));
}

Test(folding, several_rows_of_taps_fill_the_channels) {
    static const char *const paddings[] = {"same", "valid"};
    for (int round = 0; round < 12; round++) {
        Lowered lowered =
            lower_exactly((Setup){.arena = &arena},
                          NETWORK("int8", "1, %d, 10, 1",
                                  "{'op': 'CONV_2D', 'filters': 96, 'kernel': [%d, 4], 'stride': [%d, 1], "
                                  "'padding': '%s'}"),
                          48 + round / 6, 9 + round % 4 / 2, 1 + round % 3, paddings[round % 2]);
        cr_assert_eq(lowered.program.parts.count, 2, "round %d", round);
        cr_assert_eq(part_at(&lowered, 1)->input.extent.depth, 8, "round %d", round);
    }
}

Test(folding, thin_layers_stay_one_part_for_the_smallest_arena) {
    Lowered lowered = lower_exactly((Setup){.arena = &arena, .optimise = OPTIMISE_SIZE},
                                    NETWORK("int8", "1, 33, 33, 1", "{'op': 'CONV_2D', 'filters': 16, 'kernel': 7}"));
    cr_assert_eq(lowered.program.parts.count, 1);
}

Test(folding, thin_outputs_are_packed) {
    assert_saves("pack-pixels", NETWORK("int8", "1, 32, 32, 4", "{'op': 'CONV_2D', 'kernel': 1}"));
    assert_saves("pack-pixels", NETWORK("int8", "1, 32, 32, 4", "{'op': 'DEPTHWISE_CONV_2D'}"));
    assert_saves("pack-pixels", NETWORK("int8", "1, 32, 33, 3", "{'op': 'ADD', 'other': {'shape': [1, 32, 33, 3]}}"));
}

Test(folding, planes_and_channels_change_places_by_convolution) {
    assert_saves("pack-pixels", NETWORK("int8", "1, 3, 31, 33", "{'op': 'TRANSPOSE', 'perm': [0, 2, 3, 1]}"));
    assert_saves("pack-pixels", NETWORK("int8", "1, 32, 32, 3", "{'op': 'TRANSPOSE', 'perm': [0, 3, 1, 2]}"));
}

Test(folding, a_sequence_down_the_height_turns_to_run_along_the_width) {
    Lowered lowered = assert_saves("swap-axes", NETWORK("int8", "1, 200, 1, 32",
                                                        "{'op': 'CONV_2D', 'kernel': [3, 1]},"
                                                        "{'op': 'CONV_2D', 'kernel': [5, 1]}"));
    cr_assert_eq(part_at(&lowered, 1)->arithmetic.x.taps, 5);
}

Test(folding, a_narrow_map_is_kept_transposed) {
    assert_saves(
        "swap-axes",
        NETWORK(
            "int8", "1, 40, 3, 8",
            "{'op': 'CONV_2D', 'filters': 32, 'kernel': [3, 2], 'name': 'a'},"
            "{'op': 'DEPTHWISE_CONV_2D', 'kernel': [7, 3]}, {'op': 'DEPTHWISE_CONV_2D', 'kernel': [5, 3], 'name': 'b'},"
            "{'op': 'ADD', 'inputs': ['a', 'b']}, {'op': 'MEAN', 'axes': [1, 2]}"));
}

Test(folding, sixteen_channels_become_twice_the_taps) {
    Lowered lowered = assert_saves("fold-stride", NETWORK("int8", "1, 32, 32, 16", "{'op': 'CONV_2D'}"));
    cr_assert_eq(part_at(&lowered, 0)->arithmetic.x.taps, 6);
}

Test(folding, taps_of_zero_are_trimmed) {
    Lowered lowered = lower_exactly(
        (Setup){.arena = &arena, .disabled = "fold-stride"},
        NETWORK("int8", "1, 6, 6, 1",
                "{'op': 'CONV_2D', 'weights': {'shape': [1, 3, 3, 1], 'values': [0, 0, 0, 5, 9, 0, -7, 3, 0]}}"));
    cr_assert_eq(filter_row_size(part_at(&lowered, 0)->filter), 4);
}

Test(folding, the_images_of_a_batch_share_their_folded_filter) {
    Lowered lowered = lower_exactly((Setup){.arena = &arena},
                                    NETWORK("int8", "2, 32, 32, 3", "{'op': 'CONV_2D', 'filters': 16, 'stride': 2}"));
    cr_assert_eq(part_at(&lowered, 0)->input.extent.depth, 6);
    cr_assert_eq(part_at(&lowered, 0)->filter, part_at(&lowered, 1)->filter);
}
