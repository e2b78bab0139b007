// Branches and indexed copies on the U85.
#include "common/base/random.h"
#include "common/formats/tosa/flatten_branches.h"
#include "compiler/fuzz/fuzz.h"
#include "compiler/fuzz/tosa_builder.h"
#include "tests/compiler/verify/proof.h"

#include <inttypes.h>

TestSuite(link, .fini = proof_finish);

static const Shape single = {1, {1}}, rows = {2, {5, 7}};

static int add_call(TosaBuilder *builder, OpCode code, int first_block, IntList inputs) {
    Graph *graph = builder->graph;
    int skipped = code == OP_IF, first = graph->tensors.count, at = graph->operators.count;
    for (int i = skipped; i < inputs.count; i++) { // one operator for each output, which are then merged
        Tensor like = graph->tensors.items[inputs.items[i]];
        tosa_add_operator(builder, code, NULL, inputs, like.type, like.shape);
        if (i > skipped)
            PUSH(builder->arena, &graph->operators.items[at].outputs, graph->tensors.count - 1);
    }
    graph->operators.count = at + 1;
    graph->operators.items[at].options =
        skipped ? (Options){.then_subgraph = first_block, .else_subgraph = first_block + 1}
                : (Options){.cond_subgraph = first_block, .body_subgraph = first_block + 1};
    return first;
}

// Tensor 0 is a counter, and 1 and 2 are values.
static TosaBuilder block_named(const char *name) {
    TosaBuilder block = tosa_builder(proof_arena(), name);
    tosa_add_input(&block, TYPE_INT32, single);
    tosa_add_input(&block, TYPE_INT8, rows);
    tosa_add_input(&block, TYPE_INT8, rows);
    return block;
}

static void add_block(Model *model, TosaBuilder block, IntList outputs) {
    FOR_EACH (output, &outputs)
        PUSH(proof_arena(), &block.graph->outputs, *output);
    PUSH(proof_arena(), &model->graphs, *block.graph);
}

static int counter_with(TosaBuilder *block, OpCode code, int scalar) {
    return tosa_add_operator(block, code, NULL, TOSA_INPUTS(0, tosa_add_scalar(block, TYPE_INT32, scalar)),
                             code == TOSA_GREATER ? TYPE_BOOL : TYPE_INT32, single);
}

static Proof *proof_for(Model model) {
    Proof *proof =
        proof_of("ethos-u85-256", "{'inputs': [{'type': 'int8', 'shape': [1]}], 'layers': [{'op': 'RELU'}]}");
    Error error;
    cr_assert(tosa_validate(&model, &error) &&
                  trials_make(proof_arena(), model.graphs.items, 1, 12, &proof->verify.trials, &error),
              "%s", error.message);
    flatten_branches(proof_arena(), &model);
    proof->source = model;
    return proof;
}

// The body of the outer loop swaps the values, and in all turns but the last runs an inner loop that changes one.
static Proof *nested_loops(void) {
    Model model = {0};
    TosaBuilder main = block_named("main"), test = block_named("test"), outer = block_named("outer");
    TosaBuilder then = block_named("then"), inner_test = block_named("inner_test"), inner = block_named("inner");
    int before = tosa_add_rescale(&main, 1, 3, 1 << 30, 31, TYPE_INT8, 0);
    int loop = add_call(&main, OP_WHILE, 1, TOSA_INPUTS(counter_with(&main, TOSA_BITWISE_AND, 3), before, 2));
    add_block(&model, main, TOSA_INPUTS(loop + 1, tosa_add_transpose(&main, loop + 2, (int32_t[]){1, 0})));
    add_block(&model, test, TOSA_INPUTS(counter_with(&test, TOSA_GREATER, 0)));
    int chosen = add_call(&outer, OP_IF, 3, TOSA_INPUTS(counter_with(&outer, TOSA_GREATER, 1), 0, 1, 2));
    add_block(&model, outer, TOSA_INPUTS(counter_with(&outer, TOSA_SUB, 1), chosen + 2, chosen + 1));
    loop = add_call(&then, OP_WHILE, 5, TOSA_INPUTS(0, 1, 2));
    add_block(&model, then, TOSA_INPUTS(loop, loop + 1, loop + 2));
    add_block(&model, block_named("else"), TOSA_INPUTS(0, 1, 2));
    add_block(&model, inner_test, TOSA_INPUTS(counter_with(&inner_test, TOSA_GREATER, 0)));
    int counter = counter_with(&inner, TOSA_SUB, 1);
    add_block(&model, inner, TOSA_INPUTS(counter, tosa_add_rescale(&inner, 1, 9, 1 << 30, 30, TYPE_INT8, 2), 2));

    return proof_for(model);
}

Test(link, nested_loops_and_conditions_are_one_stream) {
    for (int separate = 0; separate < 2; separate++) {
        Proof *proof = nested_loops();
        proof->options.cop2 = proof->options.separate_io_regions = separate;
        proof_holds(proof, 0);
        cr_expect_eq(proof->compilation.model.graphs.count, 1);
        cr_expect_eq(proof->compiled.operators.count, 1);
        cr_expect_eq(proof_count(proof, OPERATION_BRANCH_IF), 3);
    }
}

Test(link, a_schedule_that_was_saved_without_branches_brings_none_back) {
    Proof *saved = nested_loops(), *proof = nested_loops();
    saved->options.disabled[SWITCH_BRANCH] = saved->options.saves_schedule = true;
    proof_compile(saved);
    proof->options.schedule_file = test_bytes(saved->compilation.schedule_file);
    proof_holds(proof, 3);
    cr_expect_eq(proof_count(proof, OPERATION_BRANCH_IF), 0);
}

Test(link, without_the_pass_the_cpu_takes_the_branches) {
    Proof *proof = nested_loops();
    proof->options.disabled[SWITCH_BRANCH] = true;
    proof_holds(proof, 3);
    cr_expect_eq(proof_count(proof, OPERATION_BRANCH_IF), 0);
}

Test(link, a_division_does_not_run_where_its_condition_forbids_it) {
    Model model = {0};
    TosaBuilder main = block_named("main"), then = block_named("then");
    int chosen = add_call(&main, OP_IF, 1, TOSA_INPUTS(counter_with(&main, TOSA_GREATER, 0), 0, 1, 2));
    add_block(&model, main, TOSA_INPUTS(chosen, chosen + 1, chosen + 2));
    IntList operands = TOSA_INPUTS(tosa_add_scalar(&then, TYPE_INT32, 1 << 24), 0);
    add_block(&model, then,
              TOSA_INPUTS(tosa_add_operator(&then, TOSA_INTDIV, NULL, operands, TYPE_INT32, single), 2, 1));
    add_block(&model, block_named("else"), TOSA_INPUTS(0, 1, 2));
    proof_holds(proof_for(model), 0);
}

Test(link, a_loop_too_long_to_simulate_is_left_out_and_no_fault) {
    Model model = {0};
    TosaBuilder main = block_named("main"), test = block_named("test"), body = block_named("body");
    int loop = add_call(&main, OP_WHILE, 1, TOSA_INPUTS(0, 1, 2));
    add_block(&model, main, TOSA_INPUTS(loop, loop + 1, loop + 2));
    add_block(&model, test, TOSA_INPUTS(counter_with(&test, TOSA_GREATER, 0)));
    add_block(&model, body, TOSA_INPUTS(counter_with(&body, TOSA_SUB, 1), 2, 1));
    Proof *proof = proof_for(model);
    proof->verify.trials.count = 2;
    *(int32_t *)proof->verify.trials.items[0].inputs[0] = 3;
    *(int32_t *)proof->verify.trials.items[1].inputs[0] = 100000;
    proof_compile(proof);
    Verdict verdict = proof_verdict(proof);
    cr_expect_eq(verdict.kind, VERDICT_EXACT);
    cr_expect_eq(verdict.compared, 1);
}

Test(link, random_tosa_graphs_are_wholly_on_the_npu) {
    int loops = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        FuzzResult result;
        Error error;
        FuzzOptions options = {.tosa = true, .accelerator = "ethos-u85-512"};
        cr_assert(fuzz_case(proof_arena(), seed, &options, &result, &error), "%s", error.message);
        cr_expect_null(result.fault, "seed %" PRIu64 ": %s", seed, result.fault);
        loops += result.operator_kinds[OP_WHILE / 64] >> OP_WHILE % 64 & 1 && !result.cpu_operators;
        proof_finish();
    }
    cr_expect_gt(loops, 0);
}

static Proof *gather_of(const char *table, const char *indices, const char *layer) {
    return proof_of("ethos-u85-128", arena_printf(proof_arena(),
                                                  "{'inputs': [{'name': 'table', %s}, {'name': 'at', %s}], "
                                                  "'layers': [{%s, 'inputs': ['table', 'at']}]}",
                                                  table, indices, layer));
}

Test(link, computed_indices_are_gathered_by_the_dma) {
    static const char *const cases[][3] = {
        {"'type': 'int8', 'shape': [9, 5]", "'type': 'int32', 'shape': [2, 3]", "'op': 'GATHER'"},
        {"'type': 'int16', 'shape': [2, 3, 4, 5]", "'type': 'int64', 'shape': [2, 7]",
         "'op': 'GATHER', 'axis': 2, 'batch_dims': 1"},
        {"'type': 'int8', 'shape': [4, 3]", "'type': 'int32', 'shape': [70000]", "'op': 'GATHER', 'axis': 1"},
        {"'type': 'uint8', 'shape': [3, 4, 5]", "'type': 'int32', 'shape': [6, 2]", "'op': 'GATHER_ND'"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Proof *proof = gather_of(cases[i][0], cases[i][1], cases[i][2]);
        const Tensor *indices = &proof->source.graphs.items->tensors.items[proof->source.graphs.items->inputs.items[1]];
        Random random = {1};
        FOR_EACH (trial, &proof->verify.trials)
            for (int64_t n = 0; n < shape_elements(&indices->shape); n++)
                integer_store((void *)trial->inputs[1], indices->type, n, random_between(&random, 0, 2));
        proof_holds(proof, 0);
        cr_expect_eq(proof_count(proof, OPERATION_DMA), i == 2 ? 2 : 1);
    }
}

Test(link, an_index_out_of_range_takes_the_nearest_row) {
    Proof *proof = gather_of("'type': 'int8', 'shape': [3, 2]", "'type': 'int32', 'shape': [4]", "'op': 'GATHER'");
    proof_compile(proof);
    Error error;
    Simulator *simulator = simulator_create(&proof->compiled, NULL, &error);
    memcpy(simulator_input(simulator, 0), (int8_t[]){1, 2, 3, 4, 5, 6}, 6);
    memcpy(simulator_input(simulator, 1), (int32_t[]){INT32_MIN, 1, 3, INT32_MAX}, 4 * sizeof(int32_t));
    cr_assert(simulator_run(simulator, &error), "%s", error.message);
    cr_expect_arr_eq(simulator_output(simulator, 0), ((int8_t[]){1, 2, 3, 4, 5, 6, 5, 6}), 8);
    simulator_destroy(simulator);
}
