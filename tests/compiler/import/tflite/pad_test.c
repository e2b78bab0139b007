#include "tests/compiler/import/tflite/sampler.h"

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(padding, .fini = release);

#define PAD_TO_THE_LIMIT \
    NETWORK("int8", "1, 4, 4, 8", "{'op': 'PAD', 'paddings': [[0, 0], [%d, 32], [31, 32], [0, 0]]}")

Test(padding, within_the_limit_is_one_depthwise_convolution) {
    Lowered at = lower_exactly((Setup){.arena = &arena}, PAD_TO_THE_LIMIT, 31);
    cr_assert_eq(at.program.parts.count, 1);
    cr_assert_eq(part_at(&at, 0)->kind, OPERATION_DEPTHWISE);
    Lowered over = lower_exactly((Setup){.arena = &arena}, PAD_TO_THE_LIMIT, 32);
    cr_assert_gt(over.program.parts.count, 1);
}

Test(padding, is_exact_on_any_axes_of_any_rank) {
    static const char *const layers[] = {"'op': 'PAD'", "'op': 'PADV2', 'value': {'values': 17}",
                                         "'op': 'MIRROR_PAD', 'mirror_mode': 'reflect'",
                                         "'op': 'MIRROR_PAD', 'mirror_mode': 'symmetric'"};
    Random random = {4};
    for (int round = 0; round < 40; round++) {
        const char *shape = "", *amounts = "";
        for (int axis = 0; axis <= round % 5; axis++) {
            int length = draw(&random, 2, 4), most = draw(&random, 0, 1) * (length - 1);
            int before = draw(&random, 0, most), after = draw(&random, 0, most);
            shape = arena_printf(&arena, "%s%s%d", shape, axis ? ", " : "", length);
            amounts = arena_printf(&arena, "%s%s[%d, %d]", amounts, axis ? ", " : "", before, after);
        }
        lower_exactly(setup_in_turn(&arena, round), NETWORK("%s", "%s", "{%s, 'paddings': [%s]}"),
                      round % 7 ? type_in_turn(round) : "int32", shape, layers[round % 4], amounts);
    }
}

static const char *const windows[] = {"CONV_2D", "DEPTHWISE_CONV_2D", "AVERAGE_POOL_2D", "MAX_POOL_2D"};

// The zero point is the lowest value, as after a ReLU, so the borders cannot win a maximum.
#define PAD_AND_WINDOW                                                                                                \
    "{'inputs': [{'shape': [1, 8, 8, 16], 'scale': 0.1, 'zero_point': -128}], 'layers': ["                            \
    "{'op': 'PAD', 'paddings': [[0, 0], [1, 1], [1, 1], [0, 0]]}, {'op': '%s', 'kernel': 3, 'stride': 2, 'padding': " \
    "'valid'}]}"

Test(padding, folds_into_each_kind_of_window) {
    for (int i = 0; i < COUNT_OF(windows); i++) {
        Lowered folded = lower_exactly((Setup){.arena = &arena}, PAD_AND_WINDOW, windows[i]);
        cr_assert_eq(folded.program.parts.count, 1, "%s", windows[i]);
        // With a stride of 2 on 8 rows, the last window ends before the bottom border.
        const Window *y = &part_at(&folded, 0)->arithmetic.y;
        cr_assert(y->pad_before == 1 && y->pad_after == 0);
        Lowered apart = lower_exactly((Setup){.arena = &arena, .disabled = "fold-pad"}, PAD_AND_WINDOW, windows[i]);
        cr_assert_lt(lowered_cycles(&folded), lowered_cycles(&apart));
    }
}

Test(padding, folds_exactly_whatever_the_amounts_and_the_value) {
    Random random = {5};
    for (int round = 0; round < 96; round++) {
        int n[4], most = round % 11 ? 3 : 36, channels = round % 7 == 0;
        for (int i = 0; i < COUNT_OF(n); i++)
            n[i] = draw(&random, 0, most);
        int kernel = draw(&random, 1, 4), stride = draw(&random, 1, 5), size = draw(&random, kernel, 7);
        const char *pad = draw(&random, 0, 1) ? "'op': 'PAD'" : "'op': 'PADV2', 'value': {'values': 90}";
        const char *padding = draw(&random, 0, 2) ? "valid" : "same";
        lower_exactly(setup_in_turn(&arena, round),
                      NETWORK("%s", "1, %d, %d, 3",
                              "{'op': 'PAD', 'paddings': [[0, 0], [0, %d], [0, 0], [0, 0]]},"
                              "{%s, 'paddings': [[0, 0], [%d, %d], [%d, %d], [%d, 0]]},"
                              "{'op': '%s', 'kernel': %d, 'stride': %d, 'padding': '%s'}"),
                      type_in_turn(round), size, size, round % 5 == 0, pad, n[0], n[1], n[2], n[3], channels,
                      windows[round % 4], kernel, stride, padding);
    }
}

Test(padding, folds_where_every_window_misses_the_input) {
    lower_exactly((Setup){.arena = &arena}, NETWORK("int8", "1, 1, 1, 1",
                                                    "{'op': 'PAD', 'paddings': [[0, 0], [0, 0], [1, 3], [0, 0]]},"
                                                    "{'op': 'CONV_2D', 'kernel': 1, 'stride': [1, 4]}"));
}

#define AS_IMAGE "{'op': 'EXPAND_DIMS', 'axis': %d}, {'op': '%s', 'kernel': [%d, %d], 'stride': 1, 'padding': 'valid'}"

Test(padding, of_a_sequence_is_folded_past_its_reshape) {
    for (int round = 0; round < 12; round++) {
        int axis = 1 + round % 2;
        Lowered lowered =
            lower_exactly(setup_in_turn(&arena, round),
                          NETWORK("%s", "1, 20, 16", "{'op': 'PAD', 'paddings': [[0, 0], [2, 0], [0, 0]]}, " AS_IMAGE),
                          type_in_turn(round), axis, windows[round / 2 % 4], axis == 1 ? 1 : 3, axis == 1 ? 3 : 1);
        cr_assert(round >= 4 || lowered.program.parts.count == 1, "round %d", round);
    }
}

#define BLOCKS(op, input, blocks, margins) "{'op': '" op "', 'inputs': ['" input "', [" blocks "], [" margins "]]}"

Test(padding, a_sequence_in_blocks_is_one_dilated_convolution) {
    Random random = {9};
    for (int round = 0; round < 24; round++) {
        int axis = 1 + round % 2, block = draw(&random, 2, 5), taps = draw(&random, 1, 3);
        int before = draw(&random, 0, 4), after = (block - (22 + before) % block) % block, crop = draw(&random, 0, 3);
        Lowered lowered =
            lower_exactly(setup_in_turn(&arena, round),
                          NETWORK("%s", "%d, 20, 16",
                                  "{'op': 'PAD', 'name': 'p', 'paddings': [[0, 0], [2, 0], [0, 0]]}, " BLOCKS(
                                      "SPACE_TO_BATCH_ND", "p", "%d",
                                      "[%d, %d]") ", " AS_IMAGE
                                                  ", {'op': 'SQUEEZE', 'name': 's', 'dims': [%d]}, " BLOCKS(
                                                      "BATCH_TO_SPACE_ND", "s", "%d", "[%d, 1]")),
                          type_in_turn(round), 1 + (round % 5 == 0), block, before, after, axis, windows[round / 2 % 2],
                          axis == 1 ? 1 : taps, axis == 1 ? taps : 1, axis, block, crop);
        FOR_EACH (part, &lowered.program.parts)
            cr_assert_eq(part->source, 3, "round %d", round);
    }
}

Test(padding, an_image_in_blocks_is_one_dilated_convolution) {
    const char *network = NETWORK(
        "int8", "1, 8, 9, 16",
        BLOCKS("SPACE_TO_BATCH_ND", "input", "2, 2",
               "[2, 2], [2, 3]") ", {'op': 'CONV_2D', 'name': 'c', 'padding': 'valid'}, " BLOCKS("BATCH_TO_SPACE_ND",
                                                                                                 "c", "2, 2",
                                                                                                 "[0, 0], [0, 1]"));
    cr_assert_eq(assert_on_npu("%s", network), 1);
    cr_assert_gt(assert_on_npu_without("fold-dilation", "%s", network), 1);
}
