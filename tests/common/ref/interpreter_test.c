#include "common/formats/flatbuffers/flexbuffer.h"
#include "common/graph/values.h"
#include "common/ref/tflite/fixed_point.h"
#include "common/ref/tflite/interpreter.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static Arena arena;
static Error error;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(interpreter, .fini = free_arena);

static Interpreter *interpreter_for(const char *json, const InterpreterSetup *setup, const Graph **graph) {
    Model *model = NEW(&arena, Model);
    *model = test_model(&arena, json);
    *graph = model->graphs.items;
    Interpreter *interpreter = interpreter_create(&arena, model, setup, &error);
    cr_assert(interpreter, "%s", error.message);
    return interpreter;
}

static void *run(Interpreter *interpreter, const Graph *graph) {
    cr_assert(interpreter_run(interpreter, &error), "%s", error.message);
    return interpreter_tensor(interpreter, graph->outputs.items[0]);
}

Test(interpreter, keeps_a_resource_variable_until_it_is_reset) {
    const Graph *graph;
    Interpreter *interpreter = interpreter_for(
        "{'layers':[{'op':'CALL_ONCE','subgraph':1},{'op':'VAR_HANDLE','name':'v','shared_name':'count'},"
        "           {'op':'READ_VARIABLE','inputs':['v'],'outputs':[{'type':'int32','shape':[1]}]},"
        "           {'op':'ADD','name':'sum','other':{'values':[1]}},{'op':'ASSIGN_VARIABLE','inputs':['v','sum']}],"
        " 'outputs':['sum'],"
        " 'subgraphs':[{'layers':[{'op':'VAR_HANDLE','name':'v','shared_name':'count'},"
        "                         {'op':'ASSIGN_VARIABLE','inputs':['v',{'type':'int32','values':[40]}]}]}]}",
        NULL, &graph);
    cr_assert_eq(*(int32_t *)run(interpreter, graph), 41);
    cr_assert_eq(*(int32_t *)run(interpreter, graph), 42);
    interpreter_reset(interpreter);
    cr_assert_eq(*(int32_t *)run(interpreter, graph), 41);
    cr_assert_not(reference_is_pure(graph, &graph->operators.items[2]));
    cr_assert(reference_is_pure(graph, &graph->operators.items[3]));
}

Test(interpreter, carries_an_lstm_state_between_inferences) {
    const Graph *graph;
    Interpreter *interpreter = interpreter_for("{'inputs':[{'shape':[1,1,8]}],'layers':[{'op':'UNIDIRECTIONAL_SEQUENCE_"
                                               "LSTM','units':16,'coupled_gates':true}]}",
                                               NULL, &graph);
    tensor_randomise(&graph->tensors.items[graph->inputs.items[0]], &(Random){1},
                     interpreter_tensor(interpreter, graph->inputs.items[0]));
    const void *first = arena_copy(&arena, run(interpreter, graph), 16);
    cr_assert_arr_neq(run(interpreter, graph), first, 16);
    interpreter_reset(interpreter);
    cr_assert_arr_eq(run(interpreter, graph), first, 16);
}

Test(interpreter, runs_a_float_lstm) {
    const Graph *graph;
    Interpreter *interpreter = interpreter_for(
        "{'constants':[{'name':'x','type':'float32','values':[[[1],[1]]]},{'name':'w','type':'float32','values':[[1]]},"
        "              {'name':'b','type':'float32','values':[0]}],"
        " 'layers':[{'op':'UNIDIRECTIONAL_SEQUENCE_LSTM','inputs':['x','w','w','w','w','w','w','w','w',null,null,null,"
        "  'b','b','b','b',null,null,{'type':'float32','shape':[1,1],'variable':true},"
        "  {'type':'float32','shape':[1,1],'variable':true},null,null,null,null]}]}",
        NULL, &graph);
    const float *results = run(interpreter, graph);
    double hidden = 0, cell = 0;
    for (int step = 0; step < 2; step++) {
        double gate = 1 / (1 + exp(-1 - hidden));
        cell = gate * (cell + tanh(1 + hidden));
        hidden = gate * tanh(cell);
        cr_assert_float_eq(results[step], hidden, 1e-6);
    }
}

Test(interpreter, works_in_the_callers_memory_and_leaves_external_operators_to_it) {
    int8_t between[2] = {-5, 9}, result[2];
    const char *json = "{'inputs':[{'shape':[2],'scale':1}],'layers':[{'op':'CUSTOM','custom_code':'npu','name':'a','"
                       "scale':1},{'op':'RELU','name':'b','scale':1}]}";
    const Graph *graph = test_graph(&arena, json);
    void **memory = NEW_ARRAY(&arena, void *, graph->tensors.count);
    memory[test_tensor(graph, "a")] = between;
    memory[test_tensor(graph, "b")] = result;
    Interpreter *interpreter =
        interpreter_for(json, &(InterpreterSetup){.memory = (void *const *[]){memory}, .external_code = "npu"}, &graph);
    cr_assert(interpreter_run_operator(interpreter, 1, &error));
    cr_assert_arr_eq(result, ((int8_t[]){0, 9}), 2);
}

Test(interpreter, evaluates_one_operator) {
    const Graph *graph = test_graph(
        &arena,
        "{'inputs':[{'shape':[1,2],'scale':1}],'layers':[{'op':'MUL','other':{'values':[3,3],'scale':1},'scale':1}]}");
    const Operator *op = graph->operators.items;
    int8_t values[2] = {2, -50}, results[2];
    cr_assert(reference_evaluate(graph, op, (const void *[]){values, NULL}, (void *[]){results}, &error));
    cr_assert_arr_eq(results, ((int8_t[]){6, -128}), 2);
    cr_assert_not(reference_evaluate(graph, op, NULL, (void *[]){results}, &error));
    assert_contains(error.message, "'input' is not a constant");
}

Test(interpreter, reads_a_flexbuffer_within_its_bounds) {
    Bytes map = test_flexbuffer(&arena, (const char *[]){"a", "bc"}, (const float[]){1.5F, -2}, 2);
    double value;
    cr_assert(flexbuffer_number(map, "bc", &value) && value == -2);
    cr_assert_not(flexbuffer_number(map, "b", &value));
    int found = 0;
    for (size_t at = 0; at < map.size; at++)
        for (int byte = 0; byte < 256; byte += 5) {
            uint8_t *damaged = arena_copy(&arena, map.data, map.size);
            damaged[at] = (uint8_t)byte;
            found += flexbuffer_number((Bytes){damaged, map.size}, "bc", &value);
        }
    cr_assert(found > 0 && found < (int)map.size * 52);
}

// Boxes 0 and 1 nearly coincide, and box 2 lies apart. The first score of each is the background's.
static void detect(bool by_class, const float *labels, const float *scores, float count) {
    static const char *const keys[] = {"max_detections",
                                       "max_classes_per_detection",
                                       "nms_score_threshold",
                                       "nms_iou_threshold",
                                       "num_classes",
                                       "y_scale",
                                       "x_scale",
                                       "h_scale",
                                       "w_scale",
                                       "use_regular_nms"};
    Model model = test_model(&arena, "{'layers':[{'op':'CUSTOM','custom_code':'later','inputs':["
                                     " {'type':'float32','values':[[[0,0,0,0],[1,0,0,0],[0,0,0,0]]]},"
                                     " {'type':'float32','values':[[[1,0.5,0.25],[1,0.375,0.75],[1,0.125,0]]]},"
                                     " {'type':'float32','values':[[1,1,2,2],[1,1,2,2],[9,9,2,2]]}],"
                                     " 'outputs':[{'type':'float32','shape':[1,3,4]},{'type':'float32','shape':[1,3]},"
                                     "            {'type':'float32','shape':[1,3]},{'type':'float32','shape':[1]}]}]}");
    const Graph *graph = model.graphs.items;
    graph->operators.items->custom_code = "TFLite_Detection_PostProcess";
    graph->operators.items->custom_options =
        test_flexbuffer(&arena, keys, (const float[]){3, 1, 0.1F, 0.5F, 2, 10, 10, 5, 5, by_class}, COUNT_OF(keys));
    Interpreter *interpreter = interpreter_create(&arena, &model, NULL, &error);
    cr_assert(interpreter, "%s", error.message);
    const float *best = run(interpreter, graph);
    cr_assert(fabsf(best[0] - 0.2F) < 1e-6F && best[1] == 0 && fabsf(best[2] - 2.2F) < 1e-6F && best[3] == 2);
    cr_assert_arr_eq(interpreter_tensor(interpreter, graph->outputs.items[1]), labels, 3 * sizeof *labels);
    cr_assert_arr_eq(interpreter_tensor(interpreter, graph->outputs.items[2]), scores, 3 * sizeof *scores);
    cr_assert_eq(*(float *)interpreter_tensor(interpreter, graph->outputs.items[3]), count);
}

Test(interpreter, suppresses_overlapping_detections) {
    detect(false, (const float[]){1, 0, 0}, (const float[]){0.75F, 0.125F, 0}, 2);
    detect(true, (const float[]){1, 0, 0}, (const float[]){0.75F, 0.5F, 0.125F}, 3);
}

Test(fixed_point, rounds_twice_and_wraps) {
    cr_assert_eq(rescale(3, multiplier_of(0.5)), 2);
    cr_assert_eq(rescale(-3, multiplier_of(0.5)), -1);  // the first rounding takes halves up
    cr_assert_eq(rescale(-6, multiplier_of(0.25)), -2); // and the second away from zero
    cr_assert_eq(rescale(5, multiplier_of(0.25)), 2);
    cr_assert_eq(rescale_wide(5, multiplier_of(0.25)), 1);
    cr_assert_eq(rescale(1 << 30, multiplier_of(2)), 0);
    cr_assert_eq(multiplier_of(1e-10).mantissa, 0);
    cr_assert_eq(multiplier_of(1 - 1e-12).exponent, 1);
}

static double real_of_multiplier(Multiplier multiplier) {
    return ldexp(multiplier.mantissa, multiplier.exponent - 31);
}

Test(fixed_point, functions_are_close_to_the_real_ones) {
    Random random = {1};
    for (int i = 0; i < 2000; i++) {
        int32_t x = (int32_t)random_between(&random, 2, INT32_MAX >> i % 29);
        cr_assert_float_eq(ldexp(fixed_exp(-x), -31), exp(ldexp(-x, -26)), 1e-6);
        cr_assert_float_eq(real_of_multiplier(fixed_reciprocal((uint32_t)x, 0)) * x, 1, 1e-7);
        cr_assert_float_eq(real_of_multiplier(fixed_inverse_sqrt(x)) * sqrt(x), 1, 1e-4);
        if (x >= 1 << 19)
            cr_assert_float_eq(ldexp(fixed_log(x), -26), log(ldexp(x, -19)), 1e-6);
    }
}
