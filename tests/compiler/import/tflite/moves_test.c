#include "common/base/random.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>

static const char *const types[] = {"int8", "uint8", "int16", "int32", "int64", "bool"};

// `layers` work on an input 'x', in every type.
static void assert_moves(const char *shape, const char *layers) {
    for (int i = 0; i < COUNT_OF(types); i++)
        assert_on_npu("{'inputs': [{'name': 'x', 'shape': %s, 'type': '%s'}], 'layers': [%s]}", shape, types[i],
                      layers);
}

static const char *list_text(Arena *arena, const int *values, int count) {
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = arena_printf(arena, "%s%s%d", text, i ? ", " : "", values[i]);
    return text;
}

Test(moves, random_permutations_up_to_rank_7) {
    Arena arena = {0};
    Random random = {5};
    for (int round = 0; round < 36; round++) {
        int rank = 2 + round % 6, dims[MAX_RANK], order[MAX_RANK] = {0};
        for (int axis = 0; axis < rank; axis++) {
            int other = (int)random_between(&random, 0, axis);
            dims[axis] = (int)random_between(&random, 1, rank > 4 ? 4 : 9);
            order[axis] = order[other];
            order[other] = axis;
        }
        assert_on_npu("{'inputs': [{'shape': [%s], 'type': '%s'}], 'layers': [{'op': 'TRANSPOSE', 'perm': [%s]}]}",
                      list_text(&arena, dims, rank), types[round / 6], list_text(&arena, order, rank));
    }
    arena_free(&arena);
}

Test(moves, height_and_width_swap_in_one_part) {
    cr_assert_eq(
        assert_on_npu("{'inputs': [{'shape': [1, 5, 7, 16]}], 'layers': [{'op': 'TRANSPOSE', 'perm': [0, 2, 1, 3]}]}"),
        1);
}

Test(moves, a_permutation_of_many_axes_takes_stages_instead_of_many_parts) {
    cr_assert_leq(assert_on_npu("{'inputs': [{'shape': [2, 2, 2, 2, 2, 2, 2, 16]}], 'layers': [{'op': 'TRANSPOSE', "
                                "'perm': [6, 5, 4, 3, 2, 1, 0, 7]}]}"),
                  6);
}

Test(moves, transposes_that_cancel_leave_nothing) {
    const char *network =
        "{'inputs': [{'shape': [1, 5, 7, 6]}], 'layers': [{'op': 'CONV_2D'}, {'op': 'TRANSPOSE', 'perm': [0, 3, 1, 2]},"
        "{'op': 'RESHAPE', 'shape': [1, 6, 35]}, {'op': 'TRANSPOSE', 'perm': [0, 2, 1]}]}";
    int convolution = assert_on_npu("{'inputs': [{'shape': [1, 5, 7, 6]}], 'layers': [{'op': 'CONV_2D'}]}");
    cr_assert_eq(assert_on_npu("%s", network), convolution);
    assert_on_npu_without("compose-moves", "%s", network);
}

Test(moves, reshapes_at_every_rank) {
    assert_moves("[60]", "{'op': 'RESHAPE', 'shape': [6, 10]}, {'op': 'EXPAND_DIMS', 'axis': 1}, {'op': 'SQUEEZE'}");
    assert_moves("[3, 4, 5]", "{'op': 'TRANSPOSE', 'perm': [1, 0, 2]}, {'op': 'RESHAPE', 'shape': [1, 2, 3, 10]}");
}

Test(moves, slices) {
    assert_moves("[2, 5, 6, 7]", "{'op': 'SLICE', 'begin': [1, 1, 2, 3], 'size': [1, 3, -1, 2]}");
    assert_moves(
        "[4, 5, 6]",
        "{'op': 'STRIDED_SLICE', 'begin': [-1, 0, 9], 'end': [0, 0, 0], 'strides': [-2, 2, -1], 'end_mask': 6}");
    assert_moves("[4, 5, 6]", "{'op': 'STRIDED_SLICE', 'begin': [0, 0, 2], 'end': [0, 0, 3], 'new_axis_mask': 1, "
                              "'ellipsis_mask': 2, 'shrink_axis_mask': 4}");
    assert_moves("[4, 5, 6]", "{'op': 'REVERSE_V2', 'axes': [1, 2]}");
}

Test(moves, splits_and_joins) {
    assert_moves("[2, 3, 8]",
                 "{'op': 'SPLIT', 'name': 's', 'axis': -1}, {'op': 'CONCATENATION', 'inputs': ['s:1', 'x', 's:0']}");
    assert_moves("[2, 6, 3]", "{'op': 'SPLIT_V', 'sizes': [1, -1, 2], 'axis': 1}");
    assert_moves("[3, 2, 5]",
                 "{'op': 'UNPACK', 'name': 'u', 'axis': 1}, {'op': 'PACK', 'inputs': ['u:1', 'u:0'], 'axis': 2}");
}

Test(moves, a_concatenation_rescales_bytes_only) {
#define JOIN(type)                                                    \
    "{'inputs': [{'name': 'a', 'shape': [4, 9], 'type': '" type       \
    "', 'scale': 0.1}, {'name': 'b', 'shape': [4, 3], 'type': '" type \
    "', 'scale': 0.03}], 'layers': [{'op': 'CONCATENATION', 'inputs': ['a', 'b'], 'scale': 0.07}]}"
    assert_on_npu(JOIN("uint8"));
    assert_on_npu(JOIN("int16"));
#undef JOIN
}

Test(moves, repeats) {
    assert_moves("[2, 3, 4]", "{'op': 'TILE', 'multiples': [2, 1, 3]}");
    assert_moves("[3, 1, 4]", "{'op': 'BROADCAST_TO', 'shape': [2, 3, 5, 4]}");
    cr_assert_leq(
        assert_on_npu("{'inputs': [{'shape': [2, 2, 2, 16]}], 'layers': [{'op': 'TILE', 'multiples': [7, 7, 7, 7]}]}"),
        8);
}

Test(moves, blocks) {
    assert_moves("[2, 4, 6, 3]", "{'op': 'SPACE_TO_DEPTH'}");
    assert_moves("[2, 2, 3, 18]", "{'op': 'DEPTH_TO_SPACE', 'block_size': 3}");
    assert_moves("[2, 5, 1, 3]", "{'op': 'SPACE_TO_BATCH_ND', 'block': [2, 3], 'paddings': [[3, 2], [1, 1]]}");
    assert_moves("[6, 3, 1, 3]", "{'op': 'BATCH_TO_SPACE_ND', 'block': [2, 3], 'crops': [[1, 2], [1, 1]]}");
}

Test(moves, gathers) {
    assert_moves("[3, 9, 4]", "{'op': 'GATHER', 'axis': 1, 'indices': [[8, 6, 4], [0, 0, 5]]}");
    assert_moves("[2, 5, 4]", "{'op': 'GATHER', 'axis': 2, 'batch_dims': 1, 'indices': [[3, 1, 1], [0, 2, 3]]}");
    assert_moves("[3, 5, 4]", "{'op': 'GATHER_ND', 'indices': [[0, 0], [1, 1], [2, 2], [0, 4]]}");
}

Test(moves, extents_past_the_hardware_limit_are_split) {
    assert_on_npu("{'inputs': [{'shape': [65537]}], 'layers': [{'op': 'REVERSE_V2', 'axes': [0]}]}");
    cr_assert_eq(assert_on_npu("{'inputs': [{'shape': [1, 131072]}], 'layers': [{'op': 'RESHAPE', 'shape': [-1]}]}"),
                 1);
}

Test(moves, computed_addresses_stay_on_the_cpu) {
    assert_on_cpu("its permutation is computed",
                  "{'inputs': [{'name': 'x', 'shape': [3, 3]}, {'name': 'p', 'shape': [2], 'type': 'int32'}],"
                  "'layers': [{'op': 'TRANSPOSE', 'inputs': ['x', 'p'], 'outputs': [{'shape': [3, 3]}]}]}");
}
