#include "common/image/open_shapes.h"
#include "common/ref/tflite/blocked.h"
#include "common/ref/tflite/interpreter.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;
static Error error;
static Model model;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(control_flow, .fini = free_arena);

#define NUMBER "{'type':'int32','shape':[1]}"
#define GRAPH(layers) "{'inputs':[{'name':'x','type':'int32','shape':[1]}],'layers':[" layers "]"
#define BELOW_100 "{'op':'LESS','name':'small','other':{'values':[100]}}"
#define TRIPLE "{'op':'MUL','other':{'values':[3]}}"
#define LOOP "{'op':'WHILE','cond_subgraph':1,'body_subgraph':2,'outputs':[" NUMBER "]}"
#define LOOP_AROUND(body) GRAPH(LOOP) ",'subgraphs':[" GRAPH(BELOW_100) "}," GRAPH(body) "}]}"

static Interpreter *interpreter_for(const char *json, const InterpreterSetup *setup) {
    model = test_model(&arena, json);
    Interpreter *interpreter = interpreter_create(&arena, &model, setup, &error);
    cr_assert(interpreter, "%s", error.message);
    return interpreter;
}

// -1 if the inference fails.
static int32_t result_of(Interpreter *interpreter, int entry, int32_t input) {
    const Graph *graph = &model.graphs.items[entry];
    *(int32_t *)interpreter_tensor(interpreter, graph->inputs.items[0]) = input;
    return interpreter_run(interpreter, &error) ? *(int32_t *)interpreter_tensor(interpreter, graph->outputs.items[0])
                                                : -1;
}

Test(control_flow, takes_one_branch) {
    Interpreter *interpreter = interpreter_for(
        GRAPH(BELOW_100 ",{'op':'IF','inputs':['small','x'],'then_subgraph':1,'else_subgraph':2,'outputs':[" NUMBER
                        "]}") ",'subgraphs':[" GRAPH(TRIPLE) "}," GRAPH("{'op':'NEG'}") "}]}",
        NULL);
    cr_assert_eq(result_of(interpreter, 0, 99), 297);
    cr_assert_eq(result_of(interpreter, 0, 100), -100);
}

Test(control_flow, loops_until_the_condition_fails_or_the_limit_is_met) {
    Interpreter *interpreter = interpreter_for(LOOP_AROUND(TRIPLE), NULL);
    cr_assert_eq(result_of(interpreter, 0, 500), 500);
    cr_assert_eq(result_of(interpreter, 0, 0), -1);
    assert_contains(error.message, "more than the limit of 262144 times");
    cr_assert_eq(result_of(interpreter, 0, 2), 162);
}

Test(control_flow, enters_any_subgraph) {
    Interpreter *interpreter = interpreter_for(LOOP_AROUND(TRIPLE), &(InterpreterSetup){.entry = 2});
    cr_assert_eq(result_of(interpreter, 2, 2), 6);
    cr_assert(interpreter_enter(interpreter, 0, &error));
    cr_assert_eq(result_of(interpreter, 0, 2), 162);
    cr_assert_not(interpreter_enter(interpreter, 3, &error));
}

static bool add_seven(void *context, int graph, int operator_index, Error *cause) {
    int32_t *cells = context;
    cells[1] = cells[0] + 7;
    return (graph == 2 && operator_index == 0) || FAIL(cause, "the wrong operator");
}

Test(control_flow, hands_external_operators_in_a_body_to_the_caller) {
    int32_t cells[2];
    void *const *memory[] = {NULL, NULL, (void *[]){&cells[0], &cells[1]}};
    InterpreterSetup setup = {.memory = memory, .external_code = "npu", .run_external = add_seven, .context = cells};
    cr_assert_eq(result_of(interpreter_for(LOOP_AROUND("{'op':'CUSTOM','custom_code':'npu'}"), &setup), 0, 3), 101);
}

Test(control_flow, refuses_recursion_and_callees_that_do_not_fit) {
    model = test_model(&arena, LOOP_AROUND(TRIPLE));
    Operator *loop = model.graphs.items[0].operators.items, *step = model.graphs.items[2].operators.items;
    loop->options.cond_subgraph = 2;
    cr_assert_not(model_validate(&model, &error));
    assert_contains(error.message, "operator 0 (WHILE): it calls subgraph 2, which must give a single bool");
    loop->options.cond_subgraph = 1;
    *step = (Operator){.code = OP_WHILE, .inputs = loop->inputs, .outputs = step->outputs, .options = loop->options};
    cr_assert_not(model_validate(&model, &error));
    assert_contains(error.message, "recursive");
}

// As a converted GRU writes its output for one step.
Test(control_flow, joins_slices_whose_sizes_vary) {
    model = test_model(&arena,
                       "{'constants':[{'name':'list','type':'int32','values':[1,2,3]}],"
                       " 'inputs':[{'name':'x','type':'int32','shape':[1]}],"
                       " 'layers':[{'op':'SLICE','inputs':['list',[0],'x'],'outputs':[{'name':'head','shape':[1]}]},"
                       "           {'op':'SLICE','inputs':['list','x',[-1]],'outputs':[{'name':'tail','shape':[2]}]},"
                       "           {'op':'CONCATENATION','inputs':['tail','head']}]}");
    Graph *graph = model.graphs.items;
    mark_varying_shapes(graph, memset(NEW_ARRAY(&arena, bool, graph->tensors.count), 1, (size_t)graph->tensors.count));
    Interpreter *interpreter = interpreter_create(&arena, &model, NULL, &error);
    for (int turn = 0; turn <= 3; turn++)
        cr_assert_eq(result_of(interpreter, 0, turn), 1 + turn % 3);
    cr_assert_eq(result_of(interpreter, 0, 4), -1);
}

Test(control_flow, an_unknown_operator_blocks_only_what_depends_on_it) {
    Interpreter *interpreter = interpreter_for(
        GRAPH("{'op':'CUSTOM','custom_code':'Mine','name':'m'},{'op':'DIV','inputs':['x','m'],'name':'q'},"
              "{'op':'NEG','inputs':['x'],'name':'n'}") ",'outputs':['n','q']}",
        NULL);
    cr_assert_eq(result_of(interpreter, 0, 5), -5);
    const char *const *causes = blocked_outputs(&arena, &model, 0);
    cr_assert_null(causes[0]);
    assert_contains(causes[1], "operator 0 (Mine)");
    model = test_model(&arena, LOOP_AROUND("{'op':'CUSTOM','custom_code':'Mine'}"));
    cr_assert_null(interpreter_create(&arena, &model, NULL, &error));
    assert_contains(error.message, "subgraph 2: operator 0 (Mine)");
}

Test(control_flow, an_unknown_operator_blocks_the_next_inference_through_a_variable) {
    model = test_model(
        &arena, GRAPH("{'op':'VAR_HANDLE','name':'v'},"
                      "{'op':'READ_VARIABLE','inputs':['v'],'outputs':[{'name':'old','type':'int32','shape':[1]}]},"
                      "{'op':'CUSTOM','custom_code':'Mine','inputs':['x'],'name':'m'},"
                      "{'op':'ASSIGN_VARIABLE','inputs':['v','m']}") ",'outputs':['old']}");
    assert_contains(blocked_outputs(&arena, &model, 0)[0], "(Mine)");
}
