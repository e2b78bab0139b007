#include "compiler/default_arena.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>

// The input takes 1024 bytes, and each channel of a map of its size 64.
static int64_t bytes_for(const char *layers) {
    Arena arena = {0};
    Model model =
        test_model_printf(&arena, "{'inputs': [{'name': 'x', 'shape': [1, 8, 8, 16]}], 'layers': [%s]}", layers);
    int64_t bytes = default_arena_bytes(model.graphs.items);
    arena_free(&arena);
    return bytes;
}

Test(default_arena, holds_the_input_and_the_output_of_a_convolution) {
    cr_assert_eq(bytes_for("{'op': 'CONV_2D', 'filters': 32}, {'op': 'CONV_2D', 'filters': 4}"), 1024 + 2048);
}

Test(default_arena, holds_a_shortcut) {
    cr_assert_eq(bytes_for("{'op': 'CONV_2D', 'filters': 16}, {'op': 'CONV_2D', 'name': 'y', 'filters': 16},"
                           "{'op': 'ADD', 'inputs': ['x', 'y']}"),
                 3 * 1024);
}

Test(default_arena, leaves_out_what_may_be_merged_or_done_in_place) {
    cr_assert_eq(bytes_for("{'op': 'TANH'}, {'op': 'RESHAPE', 'shape': [1, 1024]}"), 1024);
    cr_assert_eq(bytes_for("{'op': 'PAD', 'paddings': [[0, 0], [1, 1], [1, 1], [0, 0]]},"
                           "{'op': 'CONV_2D', 'filters': 16, 'padding': 'valid'}"),
                 2 * 1024);
}

Test(default_arena, leaves_out_what_no_output_depends_on) {
    cr_assert_eq(bytes_for("{'op': 'CONV_2D', 'filters': 64}, {'op': 'CONV_2D', 'inputs': ['x'], 'filters': 16}"),
                 2048);
}

Test(default_arena, does_not_count_on_an_order_of_branches) {
    cr_assert_eq(bytes_for("{'op': 'CONV_2D', 'name': 'a', 'inputs': ['x'], 'filters': 64},"
                           "{'op': 'CONV_2D', 'name': 'b', 'inputs': ['x'], 'filters': 64},"
                           "{'op': 'CONV_2D', 'name': 'c', 'inputs': ['a'], 'filters': 1},"
                           "{'op': 'CONV_2D', 'name': 'd', 'inputs': ['b'], 'filters': 1},"
                           "{'op': 'ADD', 'inputs': ['c', 'd']}"),
                 1024 + 4096);
}
