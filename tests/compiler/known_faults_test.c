// Networks of the kinds that other Ethos-U compilers have left on the CPU, crashed on or miscompiled.
#include "tests/compiler/verify/proof.h"

TestSuite(known_faults, .fini = proof_finish);

// clang-format off
Test(known_faults, layout_transposes_and_attention_stay_in_one_npu_operator) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 3, 12, 10]}], "layers": [
        {"op": "TRANSPOSE", "perm": [0, 2, 3, 1]}, {"op": "CONV_2D", "filters": 5},
        {"op": "TRANSPOSE", "perm": [0, 3, 1, 2]}]}));
    Proof *attention = proof_of("ethos-u55-128", JSON({
        "inputs": [{"shape": [1, 197, 4, 16]}, {"name": "keys", "shape": [1, 4, 16, 5]}], "layers": [
        {"op": "TRANSPOSE", "input": "input", "perm": [0, 2, 1, 3]}, {"op": "BATCH_MATMUL", "other": "keys"}]}));
    proof_holds(attention, 0);
    cr_assert_eq(attention->compilation.npu_operators, 1);
}

Test(known_faults, the_shape_arithmetic_of_a_dynamic_batch_is_folded_away) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 4, 4, 3]}], "layers": [
        {"op": "CONV_2D", "name": "features", "filters": 8}, {"op": "SHAPE"},
        {"op": "STRIDED_SLICE", "name": "batch", "begin": [0], "end": [1], "shrink_axis_mask": 1},
        {"op": "PACK", "name": "sizes", "inputs": ["batch", {"type": "int32", "shape": [], "values": -1}]},
        {"op": "RESHAPE", "inputs": ["features", "sizes"], "outputs": [{"shape": [1, 128]}]},
        {"op": "FULLY_CONNECTED", "units": 4}]}));
}

Test(known_faults, a_mobilenet_v3_block_with_a_cpu_part_is_checked_on_the_host) {
    Proof *proof = proof_of("ethos-u55-128", JSON({"inputs": [{"shape": [1, 10, 10, 8]}], "layers": [
        {"op": "CONV_2D", "filters": 24, "kernel": 1}, {"op": "HARD_SWISH"},
        {"op": "DEPTHWISE_CONV_2D", "kernel": 5}, {"op": "HARD_SWISH", "name": "wide"},
        {"op": "MEAN", "axes": [1, 2], "keep_dims": true},
        {"op": "CONV_2D", "filters": 6, "kernel": 1, "activation": "relu"}, {"op": "CONV_2D", "filters": 24, "kernel": 1},
        {"op": "LOGISTIC"}, {"op": "MUL", "other": "wide"},
        {"op": "CONV_2D", "filters": 8, "kernel": 1}, {"op": "ADD", "other": "input"}]}));
    proof_holds(proof, 0);
    PUSH(proof_arena(), &proof->options.ignored_operators, "LOGISTIC");
    proof_holds(proof, 1);
    cr_assert_eq(proof->compilation.npu_operators, 2);
}

// The verdict covers the order, shapes and types of the outputs.
Test(known_faults, outputs_keep_their_order_and_shapes_after_a_last_transpose) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 5, 7, 3], "type": "uint8"}], "layers": [
        {"op": "CONV_2D", "name": "first", "filters": 4}, {"op": "QUANTIZE", "name": "signed", "type": "int8"},
        {"op": "TRANSPOSE", "name": "last", "input": "first", "perm": [0, 3, 1, 2]}],
        "outputs": ["last", "first", "signed"]}));
}

Test(known_faults, shared_weights_and_a_model_without_constants_compile) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 24]}], "layers": [
        {"op": "FULLY_CONNECTED", "units": 24, "weights": {"name": "w"}}, {"op": "FULLY_CONNECTED", "weights": "w"}]}));
    prove_everywhere(JSON({"inputs": [{"name": "a", "shape": [1, 9]}, {"name": "b", "shape": [1, 9]}],
        "layers": [{"op": "ADD", "inputs": ["a", "b"]}]}));
}

// Input 0 counts through all bytes, and input 1 through all of them for each of those.
static void try_every_value(Proof *proof) {
    uint8_t *fast = arena_alloc(proof_arena(), 65536), *slow = arena_alloc(proof_arena(), 65536);
    for (int i = 0; i < 65536; i++) {
        fast[i] = (uint8_t)i;
        slow[i] = (uint8_t)(i / 256);
    }
    const void *inputs[] = {fast, slow};
    proof->verify.trials.items[0].inputs = arena_copy(proof_arena(), inputs, sizeof inputs);
    proof->verify.trials.count = 1;
}

Test(known_faults, requantisation_rounds_halves_as_the_reference_does) {
    static const double scales[] = {2, 4, 8, 2.0 / 3, 4.0 / 3, 0.4, 6};
    for (int i = 0; i < COUNT_OF(scales); i++) {
        Proof *proof = proof_of("ethos-u55-128", arena_printf(proof_arena(),
            "{'inputs': [{'shape': [1, 256], 'scale': 1, 'zero_point': -3}],"
            " 'layers': [{'op': 'QUANTIZE', 'scale': %.9g, 'zero_point': 5}]}", scales[i]));
        try_every_value(proof);
        proof_holds(proof, 0);
    }
}

Test(known_faults, an_absolute_value_loads_no_table) {
    static const int zero_points[] = {-100, -3, 0, 90};
    for (int i = 0; i < COUNT_OF(zero_points); i++) {
        Proof *proof = proof_of("ethos-u55-128", arena_printf(proof_arena(),
            "{'inputs': [{'shape': [1, 256], 'scale': 0.05, 'zero_point': %d}],"
            " 'layers': [{'op': 'ABS', 'scale': 0.03, 'zero_point': -128}]}", zero_points[i]));
        try_every_value(proof);
        proof_holds(proof, 0);
        cr_assert_eq(proof_count(proof, OPERATION_DMA), 0);
    }
}

Test(known_faults, buffered_weights_and_a_table_load_have_their_waits) {
    Proof *proof = proof_of("ethos-u55-32", JSON({"inputs": [{"shape": [1, 16, 16, 16]}], "layers": [
        {"op": "CONV_2D", "filters": 24}, {"op": "CONV_2D", "name": "second", "filters": 24},
        {"op": "TANH", "name": "curve"}], "outputs": ["second", "curve"]}));
    proof->options.target.platform.ports[1] = (PortTiming){.maxr = 1, .rlatency = 200}; // flash too slow to read twice
    proof_holds(proof, 0);
    cr_assert_gt(proof_count(proof, OPERATION_DMA), 1);
    cr_assert_gt(proof_count(proof, OPERATION_DMA_WAIT), 0);
}

Test(known_faults, block_dependencies_cover_the_second_input_and_stepped_reads) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 9, 9, 16]}], "layers": [
        {"op": "CONV_2D", "name": "c", "kernel": 1}, {"op": "ADD", "inputs": ["input", "c"]},
        {"op": "STRIDED_SLICE", "begin": [0, 8, 0, 0], "end": [1, 0, 9, 16], "strides": [1, -2, 4, 1]},
        {"op": "DEPTHWISE_CONV_2D"}]}));
}

static void prove_cascade(const char *json) {
    Proof *proof = proof_of("ethos-u55-128", json);
    proof->options.optimise = OPTIMISE_SIZE;
    proof_holds(proof, 0);
    cr_assert_gt(proof_count(proof, OPERATION_CONV), 4, "it was not cut into stripes");
}

Test(known_faults, cascades_hold_a_wide_producer_and_swapped_operands) {
    prove_cascade(JSON({"inputs": [{"shape": [1, 24, 24, 4]}], "layers": [{"op": "CONV_2D", "filters": 32},
        {"op": "CONV_2D", "filters": 4, "kernel": 1, "stride": 2, "padding": "valid"}]}));
    prove_cascade(JSON({"inputs": [{"shape": [1, 24, 24, 4]}], "layers": [{"op": "CONV_2D", "name": "x", "filters": 32},
        {"op": "SUB", "inputs": [{"shape": [32]}, "x"]}, {"op": "CONV_2D", "filters": 4}]}));
}

Test(known_faults, a_buffer_is_not_reused_while_it_is_needed) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 6, 6, 16]}], "layers": [{"op": "CONV_2D", "name": "x"},
        {"op": "RESHAPE", "name": "flat", "shape": [1, 36, 1, 16]},
        {"op": "ADD", "name": "sum", "inputs": ["x", {"shape": [16]}]},
        {"op": "MUL", "name": "product", "inputs": ["flat", {"shape": [16]}]}], "outputs": ["sum", "product"]}));
    prove_everywhere(JSON({"inputs": [{"shape": [1, 6, 6, 16]}], "layers": [{"op": "CONV_2D", "name": "x"},
        {"op": "ADD", "name": "sum", "inputs": ["x", "input"]}], "outputs": ["x", "sum"]}));
}

Test(known_faults, a_folded_slice_reads_its_own_window) {
    static const char *const consumers[] = {
        "{'op': 'CONV_2D', 'stride': 2}", "{'op': 'MUL', 'other': {'shape': [1, 7, 1, 1]}}",
        "{'op': 'SLICE', 'begin': [0, 2, 0, 1], 'size': [1, 1, 8, 1]}, {'op': 'MUL', 'other': {'shape': [1, 3, 8, 5]}}",
        "{'op': 'SPLIT', 'axis': 3}"};
    for (int i = 0; i < COUNT_OF(consumers); i++)
        prove_everywhere(arena_printf(proof_arena(), "{'inputs': [{'shape': [1, 11, 12, 20]}], 'layers': ["
            "{'op': 'SLICE', 'begin': [0, 3, 1, 5], 'size': [1, 7, 8, 12]}, %s]}", consumers[i]));
}

Test(known_faults, a_concatenation_is_filled_across_a_cpu_operator) {
    Proof *proof = proof_of("ethos-u55-128", JSON({"inputs": [{"shape": [1, 6, 6, 8]}], "layers": [
        {"op": "CONV_2D", "name": "three", "filters": 3}, {"op": "CONV_2D", "input": "input", "filters": 5},
        {"op": "MAX_POOL_2D", "kernel": 2, "stride": 1, "padding": "same"},
        {"op": "CONV_2D", "name": "five", "filters": 5},
        {"op": "CONCATENATION", "inputs": ["three", "five"]}, {"op": "CONV_2D"}]}));
    PUSH(proof_arena(), &proof->options.ignored_operators, "MAX_POOL_2D");
    proof_holds(proof, 1);
    proof->options.disabled[SWITCH_REORDER] = true;
    proof_holds(proof, 1);
}

// Scales that are powers of two put many sums on halves.
Test(known_faults, a_convolution_and_its_fully_connected_twin_keep_their_own_rounding) {
    static const char *const types[][2] = {{"int8", "int32"}, {"int16", "int64"}, {"int16", "int32"}};
    static const char *const scales[] = {"0.125", "0.1"};
    for (int i = 0; i < 2 * COUNT_OF(types); i++)
        prove_everywhere(arena_printf(proof_arena(),
            "{'inputs': [{'shape': [1, 1, 1, 2], 'type': '%s', 'scale': 0.5}], 'layers': ["
            " {'op': 'CONV_2D', 'name': 'c', 'weights': {'shape': [200, 1, 1, 2], 'scale': %s},"
            "  'bias': {'type': '%s'}, 'scale': 4},"
            " {'op': 'FULLY_CONNECTED', 'name': 'f', 'input': 'input', 'weights': {'shape': [200, 2], 'scale': %s},"
            "  'bias': {'type': '%s'}, 'scale': 4}], 'outputs': ['c', 'f']}",
            types[i / 2][0], scales[i % 2], types[i / 2][1], scales[i % 2], types[i / 2][1]));
}

Test(known_faults, multipliers_have_their_full_precision) {
    prove_everywhere(JSON({"inputs": [{"shape": [64, 30], "type": "int16"}], "layers": [
        {"op": "FULLY_CONNECTED", "name": "logits", "units": 40, "per_channel": true, "bias": {"type": "int32"}},
        {"op": "SOFTMAX", "name": "scores", "beta": 1.3}], "outputs": ["logits", "scores"]}));
}

Test(known_faults, zero_points_survive_dilation_and_pooling) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 11, 11, 6], "type": "uint8"}], "layers": [
        {"op": "DEPTHWISE_CONV_2D", "dilation": 3, "weights": {"scale": 0.004, "zero_point": 128}}]}));
    prove_everywhere(JSON({"inputs": [{"shape": [1, 9, 9, 6], "scale": 0.1, "zero_point": 37}], "layers": [
        {"op": "AVERAGE_POOL_2D", "kernel": 3, "stride": 2, "padding": "same", "activation": "relu",
         "scale": 0.1, "zero_point": 37}]}));
}

Test(known_faults, a_removed_reshape_keeps_both_its_quantisations) {
    prove_everywhere(JSON({"inputs": [{"shape": [1, 4, 6, 8]}], "layers": [
        {"op": "CONV_2D", "scale": 0.03, "zero_point": -9},
        {"op": "RESHAPE", "shape": [1, 24, 1, 8], "scale": 0.05, "zero_point": 30},
        {"op": "ADD", "other": {"shape": [8]}}]}));
}

// There is no quantised NEG, so a product with -1 stands in for it.
Test(known_faults, rescaling_before_an_add_is_exact_on_every_pair) {
    static const char *const before[] = {"'op': 'QUANTIZE'", "'op': 'MUL', 'other': {'values': [-1], 'scale': 1}"};
    for (int i = 0; i < COUNT_OF(before); i++) {
        Proof *proof = proof_of("ethos-u55-128", arena_printf(proof_arena(),
            "{'inputs': [{'name': 'a', 'shape': [1, 64, 64, 16]}, {'name': 'b', 'shape': [1, 64, 64, 16], 'scale': 0.02}],"
            " 'layers': [{%s, 'input': 'a', 'scale': 0.037, 'zero_point': 11}, {'op': 'ADD', 'other': 'b'}]}", before[i]));
        try_every_value(proof);
        proof_holds(proof, 0);
    }
    prove_everywhere(JSON({"inputs": [{"shape": [1, 6, 2, 8]}, {"name": "b", "shape": [2, 8, 5]}], "layers": [
        {"op": "TRANSPOSE", "input": "input", "perm": [0, 2, 1, 3]}, {"op": "RESHAPE", "shape": [2, 6, 8]},
        {"op": "BATCH_MATMUL", "other": "b"}]}));
}

Test(known_faults, a_mean_of_rows_and_a_resize_with_aligned_corners) {
    prove_everywhere(JSON({"inputs": [{"shape": [4, 10]}], "layers": [{"op": "MEAN", "axes": [1]}]}));
    prove_everywhere(JSON({"inputs": [{"shape": [1, 3, 3, 4]}], "layers": [
        {"op": "RESIZE_BILINEAR", "size": [5, 5], "align_corners": true}]}));
}

Test(known_faults, weights_in_depth_slices_and_on_an_idle_core) {
    Proof *proof = proof_of("ethos-u55-256", JSON({"inputs": [{"shape": [1, 12, 12, 32]}], "layers": [
        {"op": "CONV_2D", "filters": 128}]}));
    proof->options.target.arena_cache_size = 48 * 1024;
    proof->options.target.platform.ports[1] = (PortTiming){.maxr = 1, .rlatency = 200};
    proof_holds(proof, 0);
    cr_assert_gt(proof_count(proof, OPERATION_CONV), 1);
    cr_assert_gt(proof_count(proof, OPERATION_DMA), 1);
    prove_everywhere(JSON({"inputs": [{"shape": [1, 6, 6, 8]}], "layers": [{"op": "CONV_2D", "filters": 1}]}));
}
// clang-format on
