#include "tests/compiler/import/tflite/sampler.h"
#include "tests/compiler/verify/proof.h"

#include <criterion/criterion.h>

#define LSTM "{'inputs': [{'shape': %s, 'type': '%s'}], 'layers': [{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', %s}]}"

Test(lstm, variants) {
    assert_on_npu(LSTM, "[2, 3, 7]", "int8", "'units': 9");
    assert_on_npu(LSTM, "[3, 2, 7]", "int8", "'units': 9, 'time_major': true, 'cell_clip': 0.7");
    assert_on_npu(LSTM, "[1, 3, 7]", "int8", "'units': 9, 'coupled_gates': true");
    assert_on_npu(LSTM, "[1, 3, 7]", "int16", "'units': 9");
}

Test(lstm, weights_may_have_a_zero_point) {
    Arena arena = {0};
    Model model = test_model_printf(&arena, LSTM, "[2, 3, 7]", "int8", "'units': 9");
    Graph *graph = model.graphs.items;
    const int *operands = graph->operators.items[0].inputs.items;
    graph->tensors.items[operands[1]].quantisation.zero_points = (const int32_t[]){-20};
    graph->tensors.items[operands[6]].quantisation.zero_points = (const int32_t[]){33};
    CompileOptions options = test_options(&arena, NULL, NULL);
    assert_exact(&arena, &model, &options);
    arena_free(&arena);
}

Test(lstm, beside_a_dedicated_sram_only_the_last_step_writes_the_cell) {
    Arena arena = {0};
    Lowered lowered = lower_exactly((Setup){.arena = &arena, .accelerator = "ethos-u65-256"}, LSTM, "[1, 4, 7]", "int8",
                                    "'units': 9, 'cell_clip': 0.7");
    const Program *program = &lowered.program;
    int writes = 0;
    FOR_EACH (part, &program->parts)
        FOR_EACH (variable, &program->variables)
            writes += part->output.buffer == program->tensor_buffers.items[*variable];
    cr_assert(lowered.options.target.dedicated_cache);
    cr_assert_eq(writes, 2); // of the cell, and of the hidden state
    arena_free(&arena);
}

Test(lstm, the_maps_of_a_step_share_their_strides) {
    Proof *proof = proof_of("ethos-u55-128", "{'inputs': [{'shape': [1, 1, 7]}],"
                                             " 'layers': [{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', 'units': 9}]}");
    proof_holds(proof, 0);
    FOR_EACH (operation, &proof->compiled.streams.items->operations)
        if (is_kernel_operation(operation->kind))
            cr_assert(operation->ifm.stride_y == 256 && operation->ofm.stride_y == 256);
    proof_finish();
}

Test(lstm, a_step_is_eight_parts_and_the_projections_one) {
    cr_assert_eq(assert_on_npu(LSTM, "[1, 5, 16]", "int8", "'units': 16"), 1 + 5 * 8 + 1);
    cr_assert_eq(assert_on_npu_without("batch-lstm-steps", LSTM, "[1, 5, 16]", "int8", "'units': 16"), 5 * 9 + 1);
}

Test(lstm, every_budget_is_exact_and_a_tighter_one_takes_more_parts) {
    Arena arena = {0};
    Model model = test_model_printf(&arena, LSTM, "[1, 6, 24]", "int8", "'units': 16");
    int fewest = 0;
    for (int budget = 1500; budget >= 500; budget -= 250) {
        CompileOptions options = test_options(&arena, NULL, NULL);
        options.target.arena_cache_size = budget;
        assert_exact(&arena, &model, &options);
        int parts = test_program(&arena, &model, &options).parts.count;
        cr_assert_geq(parts, fewest);
        fewest = parts;
    }
    arena_free(&arena);
}

Test(lstm, the_least_memory_takes_the_units_in_shares) {
    Arena arena = {0};
    Model model = test_model_printf(&arena, LSTM, "[1, 2, 8]", "int8", "'units': 40, 'coupled_gates': true");
    CompileOptions options = test_options(&arena, NULL, NULL);
    options.optimise = OPTIMISE_SIZE;
    assert_exact(&arena, &model, &options);
    Program program = test_program(&arena, &model, &options);
    cr_assert_eq(count_parts(&program, OPERATION_CONV), 2 * 2 * 3 * 2); // steps, shares, gates, products
    arena_free(&arena);
}
