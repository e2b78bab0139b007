#include "common/generate/network.h"
#include "tests/compiler/verify/proof.h"

TestSuite(composites, .fini = proof_finish);

#define VECTOR(name, scale) "{'name': '" name "', 'shape': [1, 8], 'scale': " #scale "}"
#define CALL(subgraph, name) \
    "{'op': 'STABLEHLO_COMPOSITE', 'subgraph': " #subgraph ", 'outputs': [" VECTOR(name, 0.5) "]}"
#define GRAPH(layers) "'inputs': [" VECTOR("x", 0.5) "], 'layers': [" layers "]"
#define DENSE "{'op': 'FULLY_CONNECTED', 'scale': 0.5, 'zero_point': 0}"

static const char *kinds_of(const Graph *graph) {
    const char *text = "";
    FOR_EACH (op, &graph->operators) {
        cr_assert_eq(op->source, op - graph->operators.items);
        text = arena_printf(proof_arena(), "%s%s ", text, op_code_name(op->code));
    }
    return text;
}

Test(composites, nested_and_repeated_ones_run_on_the_npu_and_share_their_weights) {
    Proof *proof =
        proof_of("ethos-u55-128", "{" GRAPH(CALL(2, "a") "," CALL(1, "b")) ", 'subgraphs': [{" GRAPH(
                                      DENSE) "}, {" GRAPH(CALL(1, "c") ", {'op': 'ABS', 'scale': 0.5}") "}]}");
    const Graph *graph = proof->source.graphs.items;
    const Operator *ops = graph->operators.items;
    cr_assert_eq(proof->source.graphs.count, 1);
    cr_assert_str_eq(kinds_of(graph), "FULLY_CONNECTED ABS FULLY_CONNECTED ");
    cr_assert_eq(ops[0].inputs.items[1], ops[2].inputs.items[1]);
    cr_assert_eq(ops[2].inputs.items[0], test_tensor(graph, "a"));
    cr_assert_eq(ops[2].outputs.items[0], test_tensor(graph, "b"));
    proof_holds(proof, 0);
}

Test(composites, bytes_cross_the_border_unchanged_whatever_the_scales) {
    Proof *proof = proof_of("ethos-u55-128", "{" GRAPH(CALL(1, "y")) ", 'subgraphs': [{'inputs': [" VECTOR(
                                                 "x", 0.1) "], 'layers': [{'op': 'TANH'}]}]}");
    const Graph *graph = proof->source.graphs.items;
    cr_assert_str_eq(kinds_of(graph), "RESHAPE TANH RESHAPE ");
    cr_assert_eq(tensor_scale(operator_input(graph, &graph->operators.items[1], 0)), 0.1F);
    proof_holds(proof, 0);
}

Test(composites, a_decomposition_may_return_its_input) {
    Proof *proof =
        proof_of("ethos-u55-128", "{" GRAPH(CALL(1, "y")) ", 'subgraphs': [{" GRAPH("") ", 'outputs': ['x']}]}");
    cr_assert_str_eq(kinds_of(proof->source.graphs.items), "RESHAPE ");
    proof_holds(proof, 0);
}

Test(composites, other_subgraphs_keep_their_numbers) {
    Proof *proof = proof_of(
        "ethos-u55-128",
        "{" GRAPH(CALL(1, "y") ", {'op': 'CALL_ONCE', 'subgraph': 2}") ","
                                                                       "'outputs': ['y'], 'subgraphs': [{" GRAPH(
                                                                           DENSE) "}, {'layers': []}]}");
    cr_assert_eq(proof->source.graphs.count, 3);
    cr_assert_eq(proof->source.graphs.items[1].tensors.count, 0);
    proof_holds(proof, 1);
}

static void assert_refused(const char *json, const char *part) {
    Model model;
    Error error;
    cr_assert_not(network_read(proof_arena(), test_json(proof_arena(), json), &model, &error));
    assert_contains(error.message, part);
}

Test(composites, refuses_what_cannot_be_inlined) {
    assert_refused("{" GRAPH(CALL(1, "y")) "}", "subgraph 1, which is missing");
    assert_refused("{" GRAPH(CALL(1, "y")) ", 'subgraphs': [{" GRAPH(CALL(1, "y")) "}]}", "recursive");
    assert_refused("{" GRAPH(CALL(1, "y")) ", 'subgraphs': [{'layers': []}]}", "its decomposition has 0 and 0");
}

Test(composites, nesting_cannot_multiply_past_the_limits) {
    const char *subgraphs = "";
    for (int level = 1; level < 15; level++) {
        const char *call = arena_printf(proof_arena(), "{'op': 'STABLEHLO_COMPOSITE', 'subgraph': %d}", level + 1);
        subgraphs = arena_printf(proof_arena(), "%s{" GRAPH("%s, %s, %s, %s") "}, ", subgraphs, call, call, call, call);
    }
    assert_refused(arena_printf(proof_arena(),
                                "{" GRAPH(CALL(1, "y")) ", 'subgraphs': [%s{" GRAPH("{'op': 'ABS'}") "}]}", subgraphs),
                   "more than the limit");
}
