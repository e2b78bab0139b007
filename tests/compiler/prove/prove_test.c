#include "compiler/fuzz/tosa_builder.h"
#include "compiler/prove/lift/operations.h"
#include "compiler/prove/tflite/tflite_network.h"
#include "tests/compiler/verify/proof.h"
#include "tests/support/compiled.h"

TestSuite(prove, .fini = proof_finish);

static const char *const block =
    "{'inputs': [{'shape': [1, 6, 6, 3]}], 'layers': [{'op': 'CONV_2D', 'name': 'stem', 'filters': 8, 'activation': "
    "'relu6'},"
    "{'op': 'DEPTHWISE_CONV_2D'}, {'op': 'TANH', 'name': 'bent'}, {'op': 'ADD', 'inputs': ['stem', 'bent']},"
    "{'op': 'MAX_POOL_2D', 'kernel': 2}, {'op': 'MEAN', 'axes': [1, 2]}, {'op': 'FULLY_CONNECTED', 'units': 5}]}";

// With one trial, of zeros, so that it is the proof that must find a fault.
static Proof *compiled_for(const char *npu, const char *json) {
    Proof *proof = proof_of("ethos-u55-128", json);
    proof->options.target = test_options(proof_arena(), npu, NULL).target;
    proof->options.disabled[SWITCH_PREFETCH_WEIGHTS] = true;
    proof_compile(proof);
    proof->verify.trials.items += proof->verify.trials.count - 1;
    proof->verify.trials.count = 1;
    proof->verify.skip_proof = false;
    return proof;
}

static Proof *of_layers(const char *input, const char *layers) {
    return compiled_for("ethos-u55-128",
                        arena_printf(proof_arena(), "{'inputs': [{'name': 'x', %s}], 'layers': [%s]}", input, layers));
}

static void assert_whole(Proof *proof) {
    Verdict verdict = proof_verdict(proof);
    cr_assert_eq(verdict.kind, VERDICT_EXACT, "%s", verdict.message);
    cr_assert(verdict.proof.is_whole, "%d operators are only tested", verdict.proof.tested_count);
}

Test(prove, proves_a_block_on_small_and_large_npus) {
    assert_whole(compiled_for("ethos-u55-32", block));
    assert_whole(compiled_for("ethos-u65-512", block));
    assert_whole(compiled_for("ethos-u85-256", block));
}

Test(prove, proves_int16_arithmetic_products_moves_and_state) {
    assert_whole(
        of_layers("'shape': [1, 2, 2, 2], 'type': 'int16'",
                  "{'op': 'CONV_2D', 'name': 'c', 'filters': 2}, {'op': 'MUL', 'inputs': ['x', 'c'], 'name': 'm'},"
                  "{'op': 'ADD', 'inputs': ['m', 'c']}"));
    assert_whole(of_layers("'shape': [1, 4, 5, 3]",
                           "{'op': 'TRANSPOSE', 'perm': [0, 3, 1, 2]}, {'op': 'AVERAGE_POOL_2D', 'kernel': 2}"));
    assert_whole(of_layers("'shape': [1, 2, 3]", "{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', 'units': 2}"));
}

Test(prove, proves_an_operator_that_may_wrap_if_it_stays_on_the_cpu) {
    assert_whole(of_layers(
        "'shape': [1, 9, 9, 8], 'type': 'int16'",
        "{'op': 'CONV_2D', 'filters': 2, 'kernel': 9, 'weights': {'values': 127}, 'bias': {'type': 'int32'}}"));
}

static void assert_whole_on_both_generations(const char *input, const char *layers) {
    const char *json = arena_printf(proof_arena(), "{'inputs': [{'name': 'x', %s}], 'layers': [%s]}", input, layers);
    assert_whole(compiled_for("ethos-u55-128", json));
    assert_whole(compiled_for("ethos-u85-256", json));
}

Test(prove, proves_a_uint8_resize_whose_floats_are_exact) {
    assert_whole_on_both_generations("'shape': [1, 3, 3, 2], 'type': 'uint8'",
                                     "{'op': 'RESIZE_BILINEAR', 'size': [9, 9], 'align_corners': true}");
}

Test(prove, proves_a_search_among_more_values_than_a_byte_can_number) {
    assert_whole_on_both_generations("'shape': [1, 300]", "{'op': 'ARG_MAX', 'axis': 1}");
}

Test(prove, proves_a_gather_whose_indices_are_computed) {
    assert_whole_on_both_generations("'shape': [5, 3]",
                                     "{'op': 'ARG_MAX', 'axis': 0, 'name': 'best', 'type': 'int32'}, {'op': 'GATHER', "
                                     "'inputs': ['x', 'best'], 'axis': 0}, {'op': 'TANH'}");
}

Test(prove, proves_a_search_among_constants) {
    assert_whole_on_both_generations(
        "'shape': [1, 4, 2, 3]",
        "{'op': 'PAD', 'paddings': [[0, 0], [0, 0], [0, 2], [0, 0]]}, {'op': 'ARG_MIN', 'axis': 1}");
}

// The steps of a function are listed over all its operands, and none of those may lie beyond their type.
Test(prove, proves_a_tosa_sum_of_a_truth_value_and_a_constant) {
    TosaBuilder builder = tosa_builder(proof_arena(), "main");
    const Shape one = {1, {1}};
    int truth = tosa_add_input(&builder, TYPE_BOOL, one);
    int number = tosa_add_operator(&builder, TOSA_CAST, NULL, TOSA_INPUTS(truth), TYPE_INT32, one);
    tosa_add_operator(&builder, TOSA_ADD, NULL, TOSA_INPUTS(number, tosa_add_scalar(&builder, TYPE_INT32, -81932881)),
                      TYPE_INT32, one);
    Proof proof = {.options = test_options(proof_arena(), "ethos-u85-128", NULL), .verify.threads = 1};
    PUSH(proof_arena(), &proof.source.graphs, tosa_finish(&builder));
    Error error;
    cr_assert(trials_make(proof_arena(), proof.source.graphs.items, 1, 2, &proof.verify.trials, &error));
    proof_compile(&proof);
    assert_whole(&proof);
}

Test(prove, proves_softmaxes) {
    assert_whole_on_both_generations("'shape': [2, 5]", "{'op': 'SOFTMAX'}");
    assert_whole_on_both_generations("'shape': [2, 2]", "{'op': 'SOFTMAX'}");
    assert_whole_on_both_generations("'shape': [1, 9], 'type': 'int16'", "{'op': 'SOFTMAX'}");
}

Test(prove, proves_searches_and_products_of_two_computed_matrices) {
    assert_whole_on_both_generations("'shape': [1, 2, 4, 5]", "{'op': 'ARG_MAX', 'axis': 3}");
    assert_whole_on_both_generations("'shape': [1, 2, 4, 5]", "{'op': 'ARG_MIN', 'axis': 2}");
    assert_whole_on_both_generations("'shape': [1, 6, 6]",
                                     "{'op': 'TANH', 'name': 't'}, {'op': 'BATCH_MATMUL', 'inputs': ['x', 't']}");
}

Test(prove, proves_functions_that_are_lowered_in_several_steps) {
    assert_whole_on_both_generations("'shape': [1, 4, 4, 8]",
                                     "{'op': 'CONV_2D', 'filters': 8}, {'op': 'PRELU', 'alpha': {'shape': [8]}}");
    assert_whole_on_both_generations(
        "'shape': [1, 4, 4]",
        "{'op': 'TRANSPOSE', 'perm': [0, 2, 1], 'name': 't'}, {'op': 'SQUARED_DIFFERENCE', 'inputs': ['x', 't']}");
}

Test(prove, tests_an_operator_alone_and_proves_what_follows) {
    Verdict verdict = proof_verdict(of_layers(
        "'shape': [1, 6]",
        "{'op': 'FULLY_CONNECTED', 'units': 5}, {'op': 'L2_NORMALIZATION'}, {'op': 'FULLY_CONNECTED', 'units': 4}"));
    cr_assert_eq(verdict.kind, VERDICT_EXACT, "%s", verdict.message);
    cr_assert(!verdict.proof.is_whole && verdict.proof.proved[0] && !verdict.proof.proved[1] &&
              verdict.proof.proved[2]);
}

Test(prove, finds_a_fault_in_an_operator_that_is_only_tested) {
    Proof *proof = of_layers("'shape': [1, 6]", "{'op': 'FULLY_CONNECTED', 'units': 5}, {'op': 'LOG_SOFTMAX'}");
    cr_assert_gt(proof_verdict(proof).proof.inputs_alone, 100);
    proof->source.graphs.items->operators.items[1].code = OP_L2_NORMALIZATION;
    Verdict verdict = proof_verdict(proof);
    cr_assert(verdict.proof.differs && !verdict_passes(&verdict));
    cr_assert_eq(verdict.proof.difference.operator_index, 1);
}

// One resize's results are the pool's inputs, and so get made-up values, which the other's cannot be held to.
Test(prove, finds_no_fault_in_two_equal_operators_that_are_only_tested) {
    Proof *proof = compiled_for(
        "ethos-u85-128",
        "{'inputs': [{'name': 'x', 'shape': [1, 33, 5, 3], 'type': 'uint8'}], 'outputs': ['a', 'p', 'b'], 'layers': ["
        "{'op': 'RESIZE_BILINEAR', 'name': 'a', 'size': [97, 13], 'align_corners': true},"
        "{'op': 'AVERAGE_POOL_2D', 'name': 'p', 'kernel': 5, 'stride': 1, 'padding': 'same'},"
        "{'op': 'RESIZE_BILINEAR', 'name': 'b', 'inputs': ['x'], 'size': [97, 13], 'align_corners': true}]}");
    Verdict verdict = proof_verdict(proof);
    cr_assert_eq(verdict.kind, VERDICT_EXACT, "%s", verdict.message);
}

static Proof *on_u85(const char *npu, const char *json) {
    Proof *proof = proof_of("ethos-u55-128", json);
    proof->options.target = test_target(proof_arena(), npu, "Ethos_U85_SYS_DRAM_Low", "Shared_Sram");
    proof->verify.skip_proof = false;
    proof->verify.seed = 1;
    return proof;
}

static void expect_exact(Proof *proof) {
    proof_compile(proof);
    Verdict verdict = proof_verdict(proof);
    cr_expect_eq(verdict.kind, VERDICT_EXACT, "%s", verdict.message);
    cr_expect_not(verdict.proof.differs);
}

static void expect_no_fault(const char *npu, const char *json) {
    expect_exact(on_u85(npu, json));
}

// Nearly all results saturate, so on samples a cut takes a maximum for one of its operands.
Test(prove, finds_no_fault_where_a_cut_has_mistaken_a_result) {
    expect_no_fault("ethos-u85-2048",
                    "{'inputs': [{'name': 'x', 'shape': [1, 17, 16, 16], 'scale': 0.036051907, 'zero_point': -9},"
                    "{'name': 'a', 'shape': [1, 1, 1, 16], 'scale': 0.011725802, 'zero_point': 7}], 'layers': ["
                    "{'op': 'PRELU', 'inputs': ['x', 'a'], 'scale': 0.030996684, 'zero_point': 127},"
                    "{'op': 'MAX_POOL_2D', 'kernel': 2, 'stride': 1, 'padding': 'valid'}]}");
}

// A cut finds the first of the pool's equal rows. The convolution reads the others, which are computed from the input.
Test(prove, finds_no_fault_where_a_value_is_computed_again_behind_a_cut) {
    Proof *proof =
        on_u85("ethos-u85-128",
               "{'inputs': [{'shape': [1, 9, 6, 16], 'scale': 0.03686685, 'zero_point': -95}], 'outputs': ['c', 'h'], "
               "'layers': [{'op': 'MAX_POOL_2D', 'kernel': 17, 'stride': 1, 'padding': 'same', 'activation': 'relu'},"
               "{'op': 'MEAN', 'axes': [0, 2], 'scale': 0.03686685, 'zero_point': -95},"
               "{'op': 'RESHAPE', 'name': 'r', 'shape': [1, 1, 9, 16]},"
               "{'op': 'CONV_2D', 'name': 'c', 'filters': 3, 'kernel': [33, 5], 'stride': 2, 'dilation': [3, 1], "
               "'scale': 0.25, 'zero_point': -84, 'weights': {'scale': 0.0078125}},"
               "{'op': 'HARD_SWISH', 'name': 'h', 'inputs': ['r'], 'scale': 0.03686685, 'zero_point': -95}]}");
    proof->options.optimise = OPTIMISE_SIZE;
    expect_exact(proof);
}

// The resize repeats values, so that a side computes again, in another form, what is also some operator's input.
Test(prove, finds_no_fault_on_inputs_that_contradict_each_other) {
    expect_no_fault(
        "ethos-u85-128",
        "{'inputs': [{'shape': [1, 4, 1, 1], 'scale': 0.01875, 'zero_point': -96}], 'layers': ["
        "{'op': 'RESIZE_BILINEAR', 'size': [16, 4]}, {'op': 'PAD', 'paddings': [[0, 0], [0, 2], [0, 0], [0, 0]]},"
        "{'op': 'AVERAGE_POOL_2D', 'kernel': 3, 'stride': 1, 'padding': 'same'}, {'op': 'CONV_2D', 'filters': 1}]}");
}

// All results are functions of one value, and take so few values themselves that they are easily mistaken.
Test(prove, finds_no_fault_between_results_that_only_look_alike) {
    expect_no_fault(
        "ethos-u85-512",
        "{'inputs': [{'shape': [1, 1, 1, 4], 'scale': 0.03125, 'zero_point': 0}], 'layers': ["
        "{'op': 'RESIZE_BILINEAR', 'size': [15, 2]}, {'op': 'ADD', 'other': {'shape': [1], 'values': -128, "
        "'scale': 0.03125, 'zero_point': -96}, 'scale': 0.0625, 'zero_point': 0},"
        "{'op': 'DEPTHWISE_CONV_2D', 'name': 'd', 'kernel': [12, 2], 'stride': [3, 1], 'depth_multiplier': 3, "
        "'weights': {'scale': 0.006}, 'scale': 0.25, 'zero_point': 0},"
        "{'op': 'MUL', 'inputs': ['d', 'd'], 'scale': 8, 'zero_point': 0}]}");
}

Test(prove, finds_a_softmax_that_is_slightly_off) {
    Proof *proof = of_layers("'shape': [1, 6]", "{'op': 'FULLY_CONNECTED', 'units': 5}, {'op': 'SOFTMAX'}");
    proof->source.graphs.items->operators.items[1].options.beta *= 1.001F;
    Verdict verdict = proof_verdict(proof);
    cr_assert(verdict.proof.differs && !verdict_passes(&verdict));
    cr_assert_eq(verdict.proof.difference.operator_index, 1);
}

static Tensor *source_input(Proof *proof, int operator_index, int position) {
    const Graph *graph = proof->source.graphs.items;
    return &graph->tensors.items[graph->operators.items[operator_index].inputs.items[position]];
}

static void assert_difference(Proof *proof, int operator_index, const char *what) {
    Verdict verdict = proof_verdict(proof);
    cr_assert(verdict.proof.differs && !verdict_passes(&verdict) && !verdict.proof.proved[operator_index]);
    cr_assert_eq(verdict.proof.difference.operator_index, operator_index, "%s", verdict.message);
    cr_assert(strstr(verdict.message, what), "%s", verdict.message);
}

Test(prove, names_the_weight_bias_or_scale_that_differs) {
    Proof *proof = compiled_for("ethos-u55-128", block);
    int8_t *weight = (int8_t *)source_input(proof, 0, 1)->data + 3 * 27 + 1 * 9 + 2 * 3 + 1, before = *weight;
    *weight = (int8_t)(before > 0 ? before - 1 : before + 1);
    assert_difference(proof, 0,
                      arena_printf(proof_arena(), "weight [3,1,2,1] is %d, the source has %d", before, *weight));
    *weight = before;
    int32_t *bias = (int32_t *)source_input(proof, 6, 2)->data + 4;
    ++*bias;
    assert_difference(
        proof, 6, arena_printf(proof_arena(), "bias of channel 4 comes to %d, the source has %d", *bias - 1, *bias));
    --*bias;
    ((float *)source_input(proof, 0, 1)->quantisation.scales)[5] *= 1 + 0x1p-12F;
    assert_difference(proof, 0, "channel 5 rounds differently when the sum is");
}

// The compiled model then reads a value that the source does not, or the other way round.
Test(prove, finds_a_weight_that_is_zero_on_one_side_only) {
    for (int built = 0; built < 2; built++) {
        Proof *proof = compiled_for("ethos-u55-128", block);
        int8_t *weight = (int8_t *)source_input(proof, 1, 1)->data + 4 * 8 + 2;
        *weight = (int8_t)built;
        proof_compile(proof);
        *weight = (int8_t)!built;
        assert_difference(proof, 1, arena_printf(proof_arena(), "is %d, the source has %d", built, !built));
    }
}

// A thin first layer reads copies of the input that a convolution has made.
Test(prove, names_a_bias_behind_computed_copies_of_the_input) {
    Proof *proof = of_layers(
        "'shape': [1, 30, 10, 1]",
        "{'op': 'CONV_2D', 'filters': 28, 'kernel': [10, 4], 'padding': 'valid'}, {'op': 'MEAN', 'axes': [1, 2]}");
    ++*(int32_t *)source_input(proof, 0, 2)->data;
    assert_difference(proof, 0, "the bias of channel 0");
}

Test(prove, says_that_two_classes_are_exchanged) {
    Proof *proof = of_layers(
        "'shape': [1, 4]",
        "{'op': 'FULLY_CONNECTED', 'units': 40, 'bias': {'values': 0}, 'per_channel': false}, {'op': 'SOFTMAX'}");
    int8_t *weights = (int8_t *)source_input(proof, 0, 1)->data, row[4];
    memcpy(row, weights + sizeof row * 7, sizeof row);
    memcpy(weights + sizeof row * 7, weights + sizeof row * 31, sizeof row);
    memcpy(weights + sizeof row * 31, row, sizeof row);
    assert_difference(proof, 1, "is what the source has at [0,");
}

// A hurried proof has no room to list the steps of so many channels.
Test(prove, compares_many_int16_channels_by_their_arithmetic) {
    Proof *proof =
        of_layers("'shape': [1, 2, 2, 4], 'type': 'int16'", "{'op': 'CONV_2D', 'filters': 64, 'activation': 'relu'}");
    proof->verify.hurry_proof = true;
    assert_whole(proof);
    ((float *)source_input(proof, 0, 1)->quantisation.scales)[40] *= 1 + 0x1p-13F;
    assert_difference(proof, 0, "channel 40");
}

Test(prove, a_tolerance_tells_off_by_one_from_garbage) {
    Proof *proof = of_layers("'shape': [1, 16]", "{'op': 'FULLY_CONNECTED', 'units': 5}");
    int32_t *bias = (int32_t *)source_input(proof, 0, 2)->data;
    proof->verify.tolerance = 1;
    ++*bias;
    Verdict verdict = proof_verdict(proof);
    cr_assert_eq(verdict.kind, VERDICT_TOLERATED);
    cr_assert_eq(verdict.error_size.largest, 1);
    *bias += 1 << 20;
    cr_assert_eq(proof_verdict(proof).kind, VERDICT_MISMATCH);
}

Test(prove, given_inputs_decide_the_verdict_but_the_difference_is_known) {
    Proof *proof = of_layers("'shape': [1, 16]", "{'op': 'FULLY_CONNECTED', 'units': 5}");
    *(int8_t *)source_input(proof, 0, 1)->data ^= 1;
    proof->verify.trials.items->made_up = false;
    Verdict verdict = proof_verdict(proof);
    cr_assert(verdict.kind == VERDICT_EXACT && verdict.proof.differs && !verdict.proof.is_whole);
}

enum { MUTATION_KINDS = 15 };

// False if it does not apply.
static bool mutate(const Proof *proof, Operation *operation, int kind, uint8_t **byte) {
    Arithmetic *arithmetic = &operation->arithmetic;
    Span constants = kind == 0 ? operation->dma.source : operation->scales[0];
    if (kind <= 1) { // a table or a bias
        Place place = proof->compiled.streams.items->regions[REGION_CONSTANTS];
        *byte = (uint8_t *)proof->compiled.stores.items[place.store].contents + place.offset + constants.offset +
                (kind ? 0 : constants.length / 2);
        return constants.length && constants.region == REGION_CONSTANTS && (**byte ^= 1, true);
    }
    // clang-format off
    switch (is_kernel_operation(operation->kind) ? kind : 0) {
    case 2:  return arithmetic->max--, true;
    case 3:  return arithmetic->min++, true;
    case 4:  return arithmetic->rounding = arithmetic->rounding == ROUND_DOUBLE ? ROUND_NATURAL : ROUND_DOUBLE, true;
    case 5:  return operation->ifm.zero_point++, true;
    case 6:  return operation->ofm.zero_point--, true;
    case 7:  return arithmetic->x.pad_before && (arithmetic->x.pad_before--, arithmetic->x.pad_after++, true);
    case 8:  return operation->ifm.stride_y = 0, true;
    case 9:  return operation->ifm.base[0] = operation->ofm.base[0], true;
    case 10: return arithmetic->scale.multiplier += arithmetic->scale.multiplier / 512, true;
    case 11: return is_binary(operation->kind) && (arithmetic->swap_operands ^= true, true);
    case 12: return arithmetic->uses_scalar && (arithmetic->scalar++, true);
    case 13: return arithmetic->scale.shift++, true;
    case 14: return arithmetic->rounding != ROUND_TRUNCATE && (arithmetic->rounding = ROUND_TRUNCATE, true);
    default: return false;
    }
    // clang-format on
}

// A mutant may be harmless, and then it may be proved. Trials check those that are: a proof beside a mismatch is a
// failure of verify_compiled.
static void assert_no_harmful_mutant_is_proved(Proof *proof) {
    Error error;
    cr_assert(trials_make(proof_arena(), proof->source.graphs.items, 1, 24, &proof->verify.trials, &error));
    int mutants = 0, refused = 0;
    FOR_EACH (operation, &proof->compiled.streams.items->operations)
        for (int kind = 0; kind < MUTATION_KINDS; kind++) {
            Operation good = *operation;
            uint8_t *byte = NULL;
            if (!mutate(proof, operation, kind, &byte))
                continue;
            Verdict verdict = proof_verdict(proof);
            mutants++;
            refused += !verdict_passes(&verdict);
            cr_assert(verdict_passes(&verdict) || !verdict.proof.is_whole);
            *operation = good;
            if (byte)
                *byte ^= 1;
        }
    cr_assert_gt(refused, mutants / 4, "%d of %d", refused, mutants);
}

Test(prove, no_mutant_of_a_stream_that_changes_an_output_is_proved) {
    assert_no_harmful_mutant_is_proved(compiled_for("ethos-u55-128", block));
}

Test(prove, no_mutant_of_a_search_that_changes_an_output_is_proved) {
    assert_no_harmful_mutant_is_proved(of_layers("'shape': [1, 2, 4, 5]", "{'op': 'ARG_MAX', 'axis': 3}"));
}

// Newton's method mends small errors, so these change few results, if any. None may pass for the reference's steps.
Test(prove, a_softmax_with_any_step_rounded_otherwise_is_not_proved) {
    Proof *proof = of_layers("'shape': [1, 3]", "{'op': 'SOFTMAX'}");
    int mutants = 0;
    FOR_EACH (operation, &proof->compiled.streams.items->operations) {
        Arithmetic good = operation->arithmetic;
        if (operation->kind != OPERATION_MUL || good.scale.shift < 31)
            continue;
        operation->arithmetic.rounding = ROUND_TRUNCATE;
        cr_assert_not(proof_verdict(proof).proof.is_whole);
        operation->arithmetic = good;
        mutants++;
    }
    cr_assert_geq(mutants, 8);
}

static bool never_differ(const void *context, const void *const *inputs) {
    (void)context, (void)inputs;
    return false;
}

Test(prove, an_output_differs_on_inputs_of_the_network_only_if_a_run_says_so) {
    Proof *proof = of_layers("'shape': [1, 16]", "{'op': 'FULLY_CONNECTED', 'units': 5}");
    ++*(int32_t *)source_input(proof, 0, 2)->data;
    cr_assert_eq(proof_verdict(proof).kind, VERDICT_MISMATCH);
    Findings findings = {0};
    ProofRequest request = {tflite_symbolic_network(proof_arena(), &proof->source, proof->source.graphs.items),
                            &proof->compiled, .findings = &findings, .outputs_differ = never_differ};
    NetworkProof result = prove_network(proof_arena(), &request);
    cr_assert(!result.differs && result.has_doubts && result.proved_count == 0);
}

Test(prove, running_both_sides_on_an_operators_input_bears_out_only_a_real_difference) {
    Proof *proof = compiled_for("ethos-u55-128", block);
    int32_t *bias = (int32_t *)source_input(proof, 1, 2)->data + 3;
    ++*bias;
    StagedDifference staged;
    Error error;
    cr_assert(stage_difference(proof_arena(), &proof->source, &proof->compiled, NULL, 1, &staged, &error), "%s",
              error.message);
    cr_assert(staged.difference.operator_index == 1 && staged.scene.bytes.count > 0);
    --*bias;
    cr_assert(staging_refutes(&staged, &proof->source, &proof->compiled, NULL));
}

Test(prove, finds_a_fault_in_a_layer_behind_a_cut) {
    Proof *proof =
        of_layers("'shape': [1, 6]", "{'op': 'FULLY_CONNECTED', 'units': 5}, {'op': 'L2_NORMALIZATION'}, "
                                     "{'op': 'FULLY_CONNECTED', 'units': 8}, {'op': 'FULLY_CONNECTED', 'units': 4}");
    ++*(int32_t *)source_input(proof, 2, 2)->data;
    assert_difference(proof, 2, "the bias of channel 0");
}

Test(prove, a_stream_with_a_hazard_is_not_proved) {
    Proof *proof = compiled_for("ethos-u55-128", block);
    Findings findings = {0};
    PUSH(proof_arena(), &findings.hazards, (Finding){.kind = FINDING_MISSING_WAIT});
    ProofRequest request = {tflite_symbolic_network(proof_arena(), &proof->source, proof->source.graphs.items),
                            &proof->compiled, .findings = &findings};
    NetworkProof result = prove_network(proof_arena(), &request);
    cr_assert(result.obstacle && !result.is_whole && result.proved_count == 0);
    findings.hazards.count = 0;
    cr_assert(prove_network(proof_arena(), &request).is_whole);
}

// What follows is proved, from results that are only tested.
Test(prove, an_operator_whose_result_is_unspecified_is_never_proved) {
    Proof *proof = of_layers("'shape': [1, 4, 4, 3]", "{'op': 'AVERAGE_POOL_2D', 'kernel': 2}, {'op': 'CONV_2D', "
                                                      "'filters': 2, 'kernel': 1}, {'op': 'DEPTHWISE_CONV_2D'}");
    const Operation *operations = proof->compiled.streams.items->operations.items;
    int first = 0;
    while (!is_kernel_operation(operations[first].kind))
        first++;
    Findings findings = {0};
    PUSH(proof_arena(), &findings.warnings, (Finding){.kind = FINDING_UNSPECIFIED, .operation = first});
    ProofRequest request = {tflite_symbolic_network(proof_arena(), &proof->source, proof->source.graphs.items),
                            &proof->compiled, .findings = &findings};
    NetworkProof result = prove_network(proof_arena(), &request);
    cr_assert(!result.differs && !result.is_whole && !result.proved[0] && result.proved[1] && result.proved[2]);
}

Test(prove, finds_a_rare_fault_in_a_sum_that_it_can_only_test) {
    Proof *proof =
        of_layers("'shape': [1, 300]", "{'op': 'FULLY_CONNECTED', 'units': 2}, {'op': 'FULLY_CONNECTED', 'units': 2}");
    Findings findings = {0};
    FOR_EACH (operation, &proof->compiled.streams.items->operations)
        if (!findings.warnings.count && is_kernel_operation(operation->kind))
            PUSH(proof_arena(), &findings.warnings,
                 (Finding){.kind = FINDING_UNSPECIFIED,
                           .operation = (int)(operation - proof->compiled.streams.items->operations.items)});
    ++*(int32_t *)source_input(proof, 0, 2)->data;
    ProofRequest request = {tflite_symbolic_network(proof_arena(), &proof->source, proof->source.graphs.items),
                            &proof->compiled, .findings = &findings};
    NetworkProof result = prove_network(proof_arena(), &request);
    cr_assert(result.differs && result.difference.operator_index == 0 && result.difference.largest == 1);
}

Test(prove, a_setting_that_it_does_not_know_makes_an_operation_unknown) {
    Arithmetic arithmetic;
    memset(&arithmetic, 0, sizeof arithmetic);
    cr_assert(is_known_arithmetic(&arithmetic));
    ((uint8_t *)&arithmetic)[sizeof arithmetic - 1] = 1; // where the next member would go
    cr_assert_not(is_known_arithmetic(&arithmetic));
}

// Functions are compared by steps that are found by bisection, which takes these to be monotone.
Test(prove, the_built_in_curves_are_monotone) {
    uint16_t curve[CURVE_POINTS];
    fill_sigmoid_curve(curve);
    for (int is_tanh = 0; is_tanh < 2; is_tanh++) {
        OutputStage stage = {is_tanh ? OUTPUT_TANH : OUTPUT_SIGMOID, .low = INT16_MIN, .high = INT16_MAX,
                             .curve = curve};
        int falls = 0;
        for (int32_t x = -(1 << 18); x < 1 << 18; x++)
            falls += output_value(&stage, x + 1) < output_value(&stage, x);
        cr_assert_eq(falls, 0);
    }
}
