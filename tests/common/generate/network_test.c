#include "common/formats/tflite/tflite.h"
#include "common/generate/network.h"
#include "common/graph/values.h"
#include "common/image/load.h"
#include "common/ref/tflite/interpreter.h"
#include "tests/support/networks.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static Arena arena;
static Error error;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(network, .fini = free_arena);

static Model sample_model(int index) {
    return test_model(&arena, (const char *)sample_network_text(&arena, &sample_networks[index]).data);
}

static const Tensor *named(const Graph *graph, const char *name) {
    return &graph->tensors.items[test_tensor(graph, name)];
}

static Interpreter *run_on_random_data(const Model *model) {
    Interpreter *interpreter = interpreter_create(&arena, model, NULL, &error);
    cr_assert_not_null(interpreter, "%s", error.message);
    const Graph *graph = model->graphs.items;
    FOR_EACH (input, &graph->inputs)
        tensor_randomise(&graph->tensors.items[*input], &(Random){7}, interpreter_tensor(interpreter, *input));
    cr_assert(interpreter_run(interpreter, &error), "%s", error.message);
    return interpreter;
}

static void assert_well_spread(const Model *model, const char *label) {
    Interpreter *interpreter = run_on_random_data(model);
    const Graph *graph = model->graphs.items;
    FOR_EACH (op, &graph->operators) {
        const Tensor *output = operator_output(graph, op, 0);
        if (!output || !type_needs_scale(output->type) || op->code == OP_SOFTMAX || op->code == OP_RELU_N1_TO_1 ||
            op->code == OP_RELU_0_TO_1)
            continue;
        int64_t count = shape_elements(&output->shape), least = type_min(output->type), most = type_max(output->type);
        int64_t saturated = 0, low = most, high = least;
        for (int64_t i = 0; i < count; i++) {
            int64_t value = integer_load(interpreter_tensor(interpreter, op->outputs.items[0]), output->type, i);
            saturated += (value == least || value == most) && value != tensor_zero_point(output);
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        cr_expect_leq(saturated, count / 8, "'%s' saturates in %s", output->name, label);
        cr_expect_geq(high - low, (most - least) / 8, "'%s' vanishes in %s", output->name, label);
    }
}

Test(network, infers_the_shape_of_every_operator) {
    for (int i = 0; i < sample_network_count; i++) {
        const Graph *graph = sample_model(i).graphs.items;
        const Tensor *output = &graph->tensors.items[graph->outputs.items[graph->outputs.count - 1]];
        cr_expect_str_eq(shape_text(&arena, &output->shape), sample_networks[i].shape, "%s", sample_networks[i].layers);
    }
}

Test(network, activations_neither_saturate_nor_vanish) {
    for (int i = 0; i < sample_network_count; i++) {
        Model model = sample_model(i);
        assert_well_spread(&model, sample_networks[i].layers);
    }
}

Test(network, activations_stay_spread_through_sixty_layers) {
    const char *layers = "{'op':'CONV_2D','filters':32}";
    for (int i = 0; i < 30; i++)
        layers = arena_printf(
            &arena, "%s,{'op':'DEPTHWISE_CONV_2D','activation':'relu'},{'op':'CONV_2D','kernel':1,'activation':'relu'}",
            layers);
    Model model = test_model_printf(&arena, "{'inputs':[{'shape':[1,10,10,3]}],'layers':[%s]}", layers);
    assert_well_spread(&model, "a deep network");
}

Test(network, the_projects_own_networks_are_well_spread) {
    static const char *const paths[] = {"models/kws.json", "models/resnet.json", "models/mobilenet.json"};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        LoadedFile file;
        cr_assert(load_file(&arena, paths[i], &file, &error), "%s", error.message);
        assert_well_spread(&file.model, paths[i]);
    }
}

static const char *text_of(const Model *model) {
    Bytes text;
    cr_assert(network_write(&arena, model, &text, &error), "%s", error.message);
    return (const char *)text.data;
}

Test(network, survives_being_written_as_json_and_as_tflite) {
    for (int i = 0; i < sample_network_count; i++) {
        Model model = sample_model(i);
        model.description = "a sample";
        Model from_json = test_model(&arena, text_of(&model)), from_file;
        Bytes file;
        cr_assert(tflite_write(&arena, &model, &file, &error) && tflite_read(&arena, file, &from_file, &error), "%s",
                  error.message);
        cr_expect_str_eq(text_of(&from_json), text_of(&model));
        cr_expect_str_eq(text_of(&from_file), text_of(&model));
        int output = model.graphs.items->outputs.items[0];
        cr_expect_arr_eq(interpreter_tensor(run_on_random_data(&model), output),
                         interpreter_tensor(run_on_random_data(&from_json), from_json.graphs.items->outputs.items[0]),
                         (size_t)tensor_bytes(&model.graphs.items->tensors.items[output]));
    }
}

Test(network, keeps_what_is_given) {
    const Graph *graph = test_graph(
        &arena,
        "{'inputs':[{'shape':[1,2],'scale':0.5,'zero_point':-3}],'layers':["
        "{'op':'fully connected','name':'y','scale':0.125,'zero_point':5,'comment':'any text',"
        "'weights':{'name':'w','values':[[1,2],[3,4],[5,-6]],'scale':[0.25,0.5,1]},'bias':{'name':'b','values':7}}]}");
    cr_assert_eq(tensor_zero_point(named(graph, "input")), -3);
    cr_assert_eq(tensor_scale(named(graph, "y")), 0.125F);
    cr_assert_eq(tensor_zero_point(named(graph, "y")), 5);
    cr_assert_arr_eq(named(graph, "w")->data, ((int8_t[]){1, 2, 3, 4, 5, -6}), 6);
    cr_assert_arr_eq(named(graph, "b")->data, ((int32_t[]){7, 7, 7}), 12);
    cr_assert_arr_eq(named(graph, "b")->quantisation.scales, ((float[]){0.125F, 0.25F, 0.5F}), 12);
}

Test(network, joined_tensors_share_a_scale_and_biases_follow_it) {
    const Graph *graph =
        test_graph(&arena, "{'inputs':[{'shape':[1,4,4,8]}],'layers':["
                           "{'op':'CONV_2D','name':'a','activation':'relu'},{'op':'CONV_2D','name':'b'},"
                           "{'op':'CONCATENATION','name':'c','inputs':['a','b']}]}");
    cr_assert_eq(tensor_scale(named(graph, "a")), tensor_scale(named(graph, "c")));
    cr_assert_eq(tensor_zero_point(named(graph, "a")), tensor_zero_point(named(graph, "b")));
    cr_assert_eq(tensor_scale(named(graph, "b/bias")),
                 tensor_scale(named(graph, "a")) * tensor_scale(named(graph, "b/weights")));
}

Test(network, weights_are_bell_shaped_and_follow_the_seed) {
    const int8_t *weights[3];
    for (int i = 0; i < 3; i++) {
        Model model = test_model_printf(
            &arena, "{'seed':%d,'inputs':[{'shape':[1,4,4,32]}],'layers':[{'op':'CONV_2D','name':'c'}]}", i / 2);
        weights[i] = named(model.graphs.items, "c/weights")->data;
    }
    enum { COUNT = 32 * 9 * 32 };
    cr_assert_arr_eq(weights[0], weights[1], COUNT);
    cr_assert_arr_neq(weights[0], weights[2], COUNT);
    int small = 0, peaks = 0;
    for (int i = 0; i < COUNT; i++) {
        small += abs(weights[0][i]) <= 40;
        peaks += abs(weights[0][i]) == 127;
    }
    cr_assert(small > COUNT * 0.6 && small < COUNT * 0.85, "%d", small);
    cr_assert(peaks >= 32 && peaks < 64, "%d", peaks);
}

Test(network, holds_subgraphs_custom_operators_and_large_integers) {
    Model written = test_model(
        &arena,
        "{'description':'two graphs','inputs':[{'shape':[2]}],"
        "'constants':[{'name':'k','type':'int64','values':['-9223372036854775807']}],"
        "'layers':[{'op':'CALL_ONCE','subgraph':1},{'op':'CUSTOM','inputs':['input','k'],'custom_code':'mine','custom_"
        "options':[1,255]}],"
        "'subgraphs':[{'layers':[{'op':'VAR_HANDLE','name':'v'},{'op':'ASSIGN_VARIABLE','inputs':['v',[1,2]]}]}]}");
    Model model = test_model(&arena, text_of(&written));
    cr_assert_eq(model.graphs.count, 2);
    const Operator *custom = &model.graphs.items->operators.items[1];
    cr_assert_str_eq(custom->custom_code, "mine");
    cr_assert_arr_eq(custom->custom_options.data, "\x01\xFF", 2);
    cr_assert_eq(*(const int64_t *)named(model.graphs.items, "k")->data, -INT64_MAX);
}

Test(network, says_what_is_wrong_with_the_file) {
    static const char *const cases[][2] = {
        {"[1]", "one JSON object"},
        {"{'layers':[],\n'seed':1,}", "line 2"},
        {"{'layers':[1,]}", "comma after the last"},
        {"{// why\n}", "no comments"},
        {"{'seed': NaN}", "NaN or infinite"},
        {"{'seed': -Infinity}", "NaN or infinite"},
        {"```json\n{}\n```", "Markdown"},
        {" \n", "empty"},
        {"{}", "needs a list of \"layers\""},
        {"{'layer':[]}", "did you mean 'layers'?"},
        {"{'layers':[],'Layers':[]}", "given twice"},
        {"{'layers':3}", "must be a list"},
        {"{'version':2,'novelty':1}", "newer npusim"},
        {"{'layers':[],'inputs':[{'type':'int8'}]}", "with a \"shape\""},
        {"{'layers':[],'inputs':[{'shape':[1.5]}]}", "whole number"},
        {"{'layers':[],'inputs':[{'shape':[1],'type':'in8'}]}", "did you mean 'int8'?"},
        {"{'layers':[],'inputs':[{'shape':[1],'scale':-1}]}", "positive"},
        {"{'layers':[],'inputs':[{'shape':[1],'zero_point':300}]}", "outside the range of int8"},
        {"{'layers':[],'inputs':[{'shape':[65536,65536]}]}", "limit of 1024 MiB"},
        {"{'layers':[],'constants':[{'name':'k','shape':[30000,30000]}]}", "limit of 256 MiB"},
        {"{'layers':[],'constants':[{'name':'k','shape':[3],'values':[1,2]}]}", "2 values for the shape [3]"},
        {"{'layers':[],'constants':[{'name':'k','values':[[1,2],[3],[4,5,6]]}]}", "rows differ"},
        {"{'layers':[],'constants':[{'name':'k','values':[128]}]}", "from -128 to 127"},
        {"{'layers':[],'constants':[{'name':'k','values':1},{'name':'k','values':1}]}", "'k' is taken"},
        {"{'layers':[{'op':'RELU'}]}", "has no input"},
        {"{'layers':[{'op':'CALL_ONCE'}]}", "calls subgraph 0"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Model model;
        cr_assert_not(network_read(&arena, test_json(&arena, cases[i][0]), &model, &error), "%s", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
}

Test(network, refuses_deep_nesting) {
    Model model;
    cr_assert_not(network_read(&arena, (Bytes){memset(arena_alloc(&arena, 5000), '[', 5000), 5000}, &model, &error));
    assert_contains(error.message, "deeper than the limit");
}

Test(network, says_what_is_wrong_with_a_layer) {
    static const char *const cases[][2] = {
        {"{'op':'CONV2D'}", "did you mean 'CONV_2D'?"},
        {"{'name':'a'}", "with an \"op\""},
        {"{'op':'CONV_2D','name':'c','filter':3}",
         "layer 0 'c' (CONV_2D): unknown key 'filter'; did you mean 'filters'?"},
        {"{'op':'CONV_2D','kernel':[1,2,3]}", "[height, width]"},
        {"{'op':'CONV_2D','groups':3}", "into 3 groups"},
        {"{'op':'CONV_2D','sparsity':2}", "from 0 to 1"},
        {"{'op':'RELU','inputs':['y']}", "did you mean 'x'?"},
        {"{'op':'RELU','inputs':'x'}", "must be a list"},
        {"{'op':'RELU','outputs':'y'}", "must be a list"},
        {"{'op':'ADD','inputs':['x','x'],'other':'x'}", "keep one"},
        {"{'op':'ADD','other':{'scale':1}}", "needs a \"shape\" or \"values\""},
        {"{'op':'RESHAPE'}", "does not follow from constants"},
        {"{'op':'UNIDIRECTIONAL_SEQUENCE_LSTM'}", "3 dimensions"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Model model;
        SampleNetwork sample = {.input = "'shape':[1,8,6,4]", .layers = cases[i][0]};
        cr_assert_not(network_read(&arena, sample_network_text(&arena, &sample), &model, &error), "%s", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
}
