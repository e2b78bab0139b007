#include "compiler/compiler.h"
#include "compiler/import/default_arena.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>

// The input takes 1024 bytes, and each channel of a map of its size 64.
static int64_t bytes_with(const char *layers, bool dedicated_cache) {
    Arena arena = {0};
    Model model =
        test_model_printf(&arena, "{'inputs': [{'name': 'x', 'shape': [1, 8, 8, 16]}], 'layers': [%s]}", layers);
    int64_t bytes = default_arena_bytes(model.graphs.items, &(Target){npu_configs, .dedicated_cache = dedicated_cache});
    arena_free(&arena);
    return bytes;
}

static int64_t bytes_for(const char *layers) {
    return bytes_with(layers, false);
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

Test(default_arena, with_a_dedicated_sram_is_the_larger_of_the_arena_and_the_cache) {
    cr_assert_eq(bytes_with("{'op': 'CONV_2D', 'filters': 32}, {'op': 'CONV_2D', 'filters': 4}", true), 2048);
    cr_assert_eq(bytes_with("{'op': 'CONV_2D', 'filters': 32}", true), 1024 + 2048);
}

Test(default_arena, with_a_dedicated_sram_counts_whole_bricks_between_convolutions) {
    cr_assert_eq(bytes_with("{'op': 'CONV_2D', 'filters': 24}, {'op': 'CONV_2D', 'filters': 4}", true), 2048);
    cr_assert_eq(bytes_with("{'op': 'CONV_2D', 'filters': 24}, {'op': 'FULLY_CONNECTED', 'units': 4}", true), 1536);
}

Test(default_arena, with_a_dedicated_sram_leaves_room_for_two_slices_of_a_deep_filter) {
    int64_t bytes = bytes_with("{'op': 'FULLY_CONNECTED', 'units': 64}, {'op': 'FULLY_CONNECTED', 'units': 4}", true);
    cr_assert(bytes > 32 * 1024 / 4 && bytes < 32 * 1024 / 2);
}

// The default for a U65, whose memory mode offers 384 KiB.
static Compilation with_dedicated_sram(Arena *arena, const char *layers, bool invites_more) {
    Model model = test_model_printf(arena, "{'inputs': [{'shape': [1, 8, 8, 16]}], 'layers': [%s]}", layers);
    CompileOptions options = {.target = test_target(arena, "ethos-u65-256", "Ethos_U65_High_End", "Dedicated_Sram"),
                              .budget_is_only_a_limit = !invites_more};
    options.target.has_arena_cache_size = true;
    options.target.arena_cache_size = 384 * 1024;
    return test_compilation(arena, &model, &options);
}

Test(default_arena, bounds_the_cache_since_the_runtime_plans_it_too) {
    Arena arena = {0};
    const char *layers = "{'op': 'CONV_2D', 'filters': 32, 'kernel': 3}, {'op': 'CONV_2D', 'filters': 32, 'kernel': 3},"
                         "{'op': 'CONV_2D', 'filters': 32, 'kernel': 3}, {'op': 'CONV_2D', 'filters': 4}";
    Compilation result = with_dedicated_sram(&arena, layers, false);
    cr_assert(result.cache_bytes <= 2 * 2048 && result.arena_bytes <= 2 * 2048);
    cr_assert_gt(with_dedicated_sram(&arena, layers, true).cache_bytes, 2 * 2048);
    arena_free(&arena);
}

Test(default_arena, does_not_spill_a_map_that_just_misses_the_cache) {
    Arena arena = {0};
    Compilation result = with_dedicated_sram(
        &arena, "{'op': 'CONV_2D', 'filters': 32}, {'op': 'FULLY_CONNECTED', 'units': 4}, {'op': 'SOFTMAX'}", false);
    cr_assert_lt(result.arena_bytes, 2048);
    arena_free(&arena);
}

static Compilation by_default(Arena *arena, const char *network) {
    Model model = test_model_printf(arena, "%s", network);
    CompileOptions options = {.target =
                                  test_target(arena, "ethos-u55-128", "Ethos_U55_High_End_Embedded", "Shared_Sram"),
                              .budget_is_only_a_limit = true};
    return test_compilation(arena, &model, &options);
}

Test(default_arena, is_kept_by_a_slower_lowering_that_needs_no_scratch) {
    Arena arena = {0};
    Compilation result = by_default(&arena, "{'inputs': [{'shape': [1, 18, 19, 3]}], 'layers': ["
                                            "{'op': 'CONV_2D', 'filters': 4, 'kernel': 3, 'dilation': 5}]}");
    cr_assert_leq(result.arena_bytes, 1040 + 1376); // the input and the output
    arena_free(&arena);
}

Test(default_arena, spends_nothing_on_a_custom_operator_that_nothing_reads) {
    Arena arena = {0};
    Compilation result = by_default(&arena, "{'inputs': [{'shape': [1, 8, 8, 4]}], 'outputs': ['y'], 'layers': ["
                                            "{'op': 'CONV_2D', 'name': 'y', 'filters': 8},"
                                            "{'op': 'CUSTOM', 'custom_code': 'mine'}]}");
    cr_assert(result.cpu_operators.count == 0 && result.arena_bytes <= 256 + 512);
    arena_free(&arena);
}
