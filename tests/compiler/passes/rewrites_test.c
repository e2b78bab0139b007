#include "common/base/random.h"
#include "compiler/passes/relocate.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>

// Deep enough that no pass on windows changes the number of parts.
#define MAP "{'inputs': [{'name': 'x', 'shape': [1, 6, 8, 32]}], 'layers': ["
#define POINTWISE "'op': 'CONV_2D', 'kernel': 1"

static void assert_saves(const char *pass, int with, int without, const char *network) {
    cr_assert_eq(assert_on_npu("%s", network), with, "%s", network);
    cr_assert_eq(assert_on_npu_without(pass, "%s", network), without, "%s", network);
}

Test(rewrites, an_identity_goes_unless_it_joins_an_input_to_an_output) {
    assert_saves("remove-identity", 2, 4,
                 MAP "{" POINTWISE "}, {'op': 'RESHAPE', 'shape': [1, 8, 6, 32]}, {" POINTWISE
                     "}, {'op': 'RESHAPE', 'shape': [48, 32]}]}");
    assert_saves("remove-identity", 1, 1, MAP "{'op': 'RESHAPE', 'shape': [48, 32]}]}");
    assert_saves("remove-identity", 2, 2,
                 MAP "{" POINTWISE
                     ", 'name': 'a'}, {'op': 'RESHAPE', 'name': 'b', 'shape': [48, 32]}], 'outputs': ['a', 'b']}");
}

Test(rewrites, a_slice_is_read_in_place) {
    assert_saves("read-in-place", 1, 2,
                 MAP "{'op': 'SLICE', 'begin': [0, 1, 2, 16], 'size': [1, 4, 6, 16]}, {" POINTWISE "}]}");
}

Test(rewrites, a_concatenation_is_written_in_place) {
    assert_saves("write-in-place", 2, 4,
                 MAP "{" POINTWISE ", 'name': 'a'}, {" POINTWISE
                     ", 'name': 'b'}, {'op': 'CONCATENATION', 'inputs': ['a', 'b']}]}");
}

Test(rewrites, a_convolution_makes_the_channels_that_pad_it) {
    assert_saves("absorb-fills", 1, 3,
                 MAP "{" POINTWISE ", 'filters': 27, 'activation': 'relu'},"
                     " {'op': 'PAD', 'paddings': [[0, 0], [0, 0], [0, 0], [2, 3]]}]}");
    // The clamp would cut the border's value off.
    assert_saves("absorb-fills", 2, 2,
                 MAP "{" POINTWISE ", 'filters': 27, 'activation': 'relu', 'scale': 0.05, 'zero_point': 0},"
                     " {'op': 'PADV2', 'paddings': [[0, 0], [0, 0], [0, 0], [0, 5]], 'value': {'values': -100}}]}");
}

Test(rewrites, functions_of_one_tensor_end_up_in_its_producer) {
    const char *swish = MAP "{" POINTWISE ", 'name': 'y', 'activation': 'relu6'}, {'op': 'LOGISTIC', 'name': 's'}, "
                            "{'op': 'MUL', 'inputs': ['y', 's']}, {'op': 'QUANTIZE', 'type': 'uint8'}]}";
    assert_saves("fuse-activations", 1, 2, swish);
    cr_assert_geq(assert_on_npu_without("merge-functions", "%s", swish), 3);
    assert_saves("fuse-activations", 1, 3,
                 MAP "{" POINTWISE
                     "}, {'op': 'TANH'}, {'op': 'TRANSPOSE', 'perm': [0, 2, 1, 3]}, {'op': 'HARD_SWISH'}]}");
}

static Program exact_program(Arena *arena, const char *network) {
    Model model = test_model(arena, network);
    CompileOptions options = test_options(arena, NULL, NULL);
    assert_exact(arena, &model, &options);
    return test_program(arena, &model, &options);
}

Test(rewrites, clamps_need_no_table) {
    Arena arena = {0};
    const char *networks[] = {MAP "{" POINTWISE
                                  ", 'scale': 0.1, 'zero_point': 5}, {'op': 'RELU6', 'scale': 0.1, 'zero_point': 5}, "
                                  "{'op': 'QUANTIZE', 'type': 'uint8', 'scale': 0.1, 'zero_point': 133}]}",
                              "{'inputs': [{'shape': [1, 6, 8, 32], 'type': 'int16'}], 'layers': [{" POINTWISE
                              ", 'scale': 0.001}, {'op': 'RELU_N1_TO_1', 'scale': 0.001}]}"};
    for (int i = 0; i < COUNT_OF(networks); i++) {
        Program program = exact_program(&arena, networks[i]);
        cr_assert_eq(program.parts.count, 1);
        cr_assert_eq(program.parts.items[0].arithmetic.function, FUNCTION_NONE);
    }
    arena_free(&arena);
}

Test(rewrites, an_int16_table_follows_only_an_open_clamp) {
    const char *start = "{'inputs': [{'shape': [1, 6, 8, 32], 'type': 'int16'}], 'layers': [{" POINTWISE;
    cr_assert_eq(assert_on_npu("%s}, {'op': 'GELU'}]}", start), 1);
    cr_assert_eq(assert_on_npu("%s, 'activation': 'relu'}, {'op': 'GELU'}]}", start), 2);
}

Test(rewrites, every_requantisation_is_a_straight_line) {
    Arena arena = {0};
    Random random = {3};
    for (int round = 0; round < 12; round++) {
        Program program =
            exact_program(&arena, arena_printf(&arena,
                                               "{'inputs': [{'shape': [40, 64], 'scale': 0.05, 'zero_point': %d}], "
                                               "'layers': [{'op': 'QUANTIZE', 'scale': %.6f, 'zero_point': %d}]}",
                                               (int)random_between(&random, -128, 127),
                                               0.01 * (1 + round * round * random_unit(&random)),
                                               (int)random_between(&random, -128, 127)));
        cr_assert_eq(program.parts.items[0].arithmetic.function, FUNCTION_NONE, "round %d", round);
    }
    arena_free(&arena);
}

#define SHUFFLE(from, name)                                                                          \
    "{'op': 'CONCATENATION', 'inputs': " from                                                        \
    "}, {'op': 'RESHAPE', 'shape': [1, 6, 8, 2, 32]}, {'op': 'TRANSPOSE', 'perm': [0, 1, 2, 4, 3]}," \
    "{'op': 'RESHAPE', 'shape': [1, 6, 8, 64]}, {'op': 'SPLIT', 'axis': 3, 'name': '" name "'},"

Test(rewrites, channel_shuffles_leave_no_thin_copy) {
    Arena arena = {0};
    const char *networks[] = {
        MAP "{" POINTWISE ", 'name': 'a'}, {" POINTWISE
            ", 'name': 'b'}," SHUFFLE("['a', 'b']", "s") "{" POINTWISE ", 'name': 'c', 'inputs': ['s:1']}," SHUFFLE(
                "['s:0', 'c']", "t") "{'op': 'DEPTHWISE_CONV_2D', 'inputs': ['t:1']}, {" POINTWISE
                                     ", 'name': 'd'}], 'outputs': ['d', 't:0']}",
        MAP "{" POINTWISE "}, {'op': 'REVERSE_V2', 'axes': [3]}, {" POINTWISE "}]}",
        MAP "{'op': 'GATHER', 'axis': 3, 'indices': [9, 3, 3, 30, 1, 9, 17, 0, 4, 22]}]}"};
    for (int i = 0; i < COUNT_OF(networks); i++) {
        Program program = exact_program(&arena, networks[i]);
        FOR_EACH (part, &program.parts)
            cr_assert_geq(part->output.extent.depth, 8, "%s", program_text(&arena, &program));
        cr_assert(i != 1 || program.parts.count == 2);
    }
    arena_free(&arena);
}

Test(rewrites, a_layer_that_is_read_in_slices_is_split_for_size) {
    Arena arena = {0};
    Model model = test_model(
        &arena, "{'inputs': [{'shape': [1, 16]}], 'layers': [{'op': 'FULLY_CONNECTED', 'units': 96}, {'op': 'SPLIT', "
                "'name': 's', 'axis': 1, 'count': 3},"
                "{'op': 'MUL', 'name': 'p', 'inputs': ['s:0', 's:1']}, {'op': 'ADD', 'inputs': ['p', 's:2']}]}");
    CompileOptions options = test_options(&arena, NULL, NULL);
    for (options.optimise = OPTIMISE_PERFORMANCE; options.optimise <= OPTIMISE_SIZE; options.optimise++) {
        assert_exact(&arena, &model, &options);
        Program program = test_program(&arena, &model, &options);
        cr_assert_eq(count_parts(&program, OPERATION_CONV), options.optimise == OPTIMISE_SIZE ? 3 : 1);
    }
    arena_free(&arena);
}

static View random_view(Random *random, Extent extent) {
    return (View){0,
                  random_between(random, 30, 40),
                  random_between(random, -14, 14),
                  random_between(random, -5, 5),
                  extent,
                  TYPE_INT8,
                  0};
}

static int64_t address(const View *view, int64_t index) {
    Extent extent = view->extent;
    return view->offset + index / extent.depth / extent.width * view->stride_y +
           index / extent.depth % extent.width * view->stride_x + index % extent.depth;
}

static Extent random_extent(Random *random, int most) {
    return (Extent){(int32_t)random_between(random, 1, most), (int32_t)random_between(random, 1, most),
                    (int32_t)random_between(random, 1, most)};
}

Test(rewrites, a_relocated_view_reads_the_partner_of_each_byte) {
    Random random = {1};
    int relocated = 0;
    for (int round = 0; round < 100000; round++) {
        Extent extent = random_extent(&random, 4);
        View from = random_view(&random, extent), to = random_view(&random, extent),
             view = random_view(&random, random_extent(&random, 2)), moved = view;
        if (!relocate_view(&moved, &from, &to))
            continue;
        relocated++;
        for (int i = 0; i < view.extent.height * view.extent.width * view.extent.depth; i++) {
            int partner = 0, count = extent.height * extent.width * extent.depth;
            while (partner < count && address(&from, partner) != address(&view, i))
                partner++;
            if (partner == count || address(&to, partner) != address(&moved, i))
                cr_assert_fail("round %d", round);
        }
    }
    cr_assert_gt(relocated, 1000);
}

Test(rewrites, a_gate_that_is_multiplied_by_zero_is_not_computed) {
    Arena arena = {0};
    Program program = exact_program(
        &arena, "{'inputs': [{'shape': [1, 64], 'type': 'int16'}], 'layers': [{'op': 'FULLY_CONNECTED', 'units': 64},"
                "{'op': 'SPLIT', 'name': 's', 'axis': 1}, {'op': 'LOGISTIC', 'inputs': ['s:0']}, {'op': 'MUL', 'name': "
                "'kept', 'other': {'shape': [32], 'values': 0}, 'scale': 0.001},"
                "{'op': 'ADD', 'inputs': ['kept', 's:1']}]}");
    cr_assert_eq(program.parts.count, 2);
    cr_assert_eq(program.parts.items[0].filter->outputs, 32);
    arena_free(&arena);
}

Test(rewrites, no_part_moves_single_elements_where_it_could_move_lines) {
    Arena arena = {0};
    const char *networks[] = {
        "{'inputs': [{'shape': [20, 1]}], 'layers': [{'op': 'MUL', 'other': {'shape': [32], 'values': 127}}]}",
        "{'inputs': [{'shape': [1, 20, 40, 1]}], 'layers': [{'op': 'SLICE', 'begin': [0, 0, 3, 0], 'size': [1, 20, 32, "
        "1]}]}"};
    for (int i = 0; i < COUNT_OF(networks); i++) {
        Program program = exact_program(&arena, networks[i]);
        cr_assert_eq(program.parts.count, 1);
        cr_assert_geq(program.parts.items[0].output.extent.depth, 32, "%s", program_text(&arena, &program));
    }
    arena_free(&arena);
}
