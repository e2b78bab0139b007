#include "common/generate/network.h"
#include "common/graph/rules.h"
#include "tests/support/networks.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <math.h>

static Arena arena;
static Error error;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(validate, .fini = free_arena);

static Graph *two_layers(void) {
    return test_graph(&arena, "{'inputs':[{'name':'x','shape':[1,4,4,2]}],'layers':[{'op':'CONV_2D','name':'a'},"
                              "{'op':'ADD','name':'b','other':'x'}]}");
}

static Tensor *named(Graph *graph, const char *name) {
    return &graph->tensors.items[test_tensor(graph, name)];
}

// Damages a fresh `graph` by `change`, and expects a refusal that holds `message_part`.
#define REFUSES(change, message_part)                                \
    do {                                                             \
        Graph *graph = two_layers();                                 \
        (change);                                                    \
        cr_assert_not(graph_validate(graph, &error), "%s", #change); \
        assert_contains(error.message, message_part);                \
    } while (0)

Test(validate, refuses_bad_tensors) {
    REFUSES(named(graph, "a")->quantisation.scales = &(float){-0.5F}, "'a': its scale is -0.5");
    REFUSES(named(graph, "a")->quantisation.scales = &(float){0}, "positive");
    REFUSES(named(graph, "a/weights")->quantisation.scales = ((float[]){1, NAN}), "positive");
    REFUSES(named(graph, "x")->quantisation.zero_points = &(int32_t){128}, "outside the range");
    REFUSES(named(graph, "a/weights")->quantisation.axis = 1, "not the extent of their axis");
    REFUSES(named(graph, "a/weights")->quantisation.axis = 3, "output channels are axis 0");
    REFUSES(named(graph, "x")->shape.dims[0] = -1, "fixed shapes");
    REFUSES(named(graph, "x")->shape.rank = 9, "the limit is 8");
    REFUSES(named(graph, "x")->type = (DataType)99, "unknown");
}

Test(validate, refuses_bad_flow) {
    REFUSES(graph->operators.items[0].inputs.items[0] = test_tensor(graph, "b"), "cycle");
    REFUSES(graph->operators.items[1].inputs.items[0] = test_tensor(graph, "b"), "cycle");
    REFUSES(graph->operators.items[1].inputs.items[1] = 99, "operator 1 (ADD): input 1 is tensor 99");
    REFUSES(graph->operators.items[1].outputs.items[0] = test_tensor(graph, "a"), "has written already");
    REFUSES(graph->operators.items[1].outputs.items[0] = test_tensor(graph, "x"), "an input of the graph");
    REFUSES(named(graph, "a/weights")->data = NULL, "no operator writes");
    REFUSES(graph->operators.count = 1, "graph's output 'b'");
    REFUSES(graph->outputs.items[0] = -1, "the graph: output 0");
    REFUSES(graph->inputs.items[0] = test_tensor(graph, "a/bias"), "a constant");
    REFUSES(graph->operators.count = 2000000, "limit of 1000000 operators");
}

Test(validate, refuses_bad_operators) {
    REFUSES(graph->operators.items[0].options.stride_w = 0, "stride is 1x0");
    REFUSES(graph->operators.items[0].options.dilation_h = -1, "dilation is -1x1");
    REFUSES(graph->operators.items[0].options.stride_h = 2, "but its inputs give [1,2,4,2]");
    REFUSES(graph->operators.items[0].options.padding = (PaddingMode)2, "padding mode");
    REFUSES(graph->operators.items[0].options.activation = (FusedActivation)5, "fused activation");
    REFUSES(graph->operators.items[0].options.beta = INFINITY, "finite");
    REFUSES(graph->operators.items[0].inputs.count = 1, "has no weights");
    REFUSES(graph->operators.items[0].outputs.count = 0, "0 outputs instead of 1");
    REFUSES(graph->operators.items[1].code = OP_RELU, "more than it takes");
    REFUSES(graph->operators.items[1].code = OP_CODE_COUNT, "unknown");
    REFUSES(named(graph, "a/bias")->type = TYPE_INT64, "bias is int64");
    REFUSES(named(graph, "b")->type = TYPE_INT16, "one type");
    REFUSES(named(graph, "x")->quantisation.count = 0, "has no scale");
}

Test(validate, accepts_the_odd_scales_of_real_constants) {
    Graph *graph = two_layers();
    named(graph, "a/weights")->quantisation.scales = (float[]){-0.02F, 0};
    cr_assert(graph_validate(graph, &error), "%s", error.message);
}

static bool reads(const char *input, const char *layers) {
    Model model;
    return network_read(&arena, sample_network_text(&arena, &(SampleNetwork){.input = input, .layers = layers}), &model,
                        &error);
}

Test(validate, finds_the_first_accumulator_that_can_overflow) {
    // 255 * 127 * 66311 is the last such product below 2^31.
    const char *layer = "{'op':'FULLY_CONNECTED','units':1,'weights':{'values':127}}";
    cr_assert(reads("'shape':[1,66311],'zero_point':-128", layer), "%s", error.message);
    cr_assert_not(reads("'shape':[1,66312],'zero_point':-128", layer));
    assert_contains(error.message, "can overflow");
}

Test(validate, holds_each_operator_to_its_rule) {
    static const char *const cases[][2] = {
        {"{'op':'CONV_2D','kernel':7,'padding':'valid'}", "window does not fit"},
        {"{'op':'CONV_2D','weights':{'shape':[2,1,1,3]}}", "do not go with"},
        {"{'op':'CONV_2D','weights':{'shape':[2,4]}}", "must have 4 dimensions"},
        {"{'op':'CONV_2D','bias':{'shape':[3]}}", "bias must have 4 elements"},
        {"{'op':'DEPTHWISE_CONV_2D','weights':{'shape':[1,3,3,6]}}", "do not go with"},
        {"{'op':'TRANSPOSE_CONV','shape':[1,16,12,5]}", "4 channels"},
        {"{'op':'FULLY_CONNECTED','weights':{'shape':[2,5]}}", "do not go with"},
        {"{'op':'BATCH_MATMUL','other':'x'}", "rows of 4 elements"},
        {"{'op':'UNIDIRECTIONAL_SEQUENCE_LSTM','inputs':['x','x']}", "2 inputs instead"},
        {"{'op':'ADD','other':{'shape':[3]}}", "do not broadcast"},
        {"{'op':'ADD','other':{'shape':[4],'scale':[1,1,1,1]}}", "only weights"},
        {"{'op':'ADD','other':{'shape':[0]}}", "no elements"},
        {"{'op':'MEAN','axes':[4]}", "no axis 4"},
        {"{'op':'MEAN','axes':{'type':'float32','values':1}}", "int32 or int64"},
        {"{'op':'ARG_MAX','axis':1,'type':'int8'}", "int32 or int64"},
        {"{'op':'RESHAPE','shape':[5,-1]}", "cannot be reshaped"},
        {"{'op':'RESHAPE','shape':[-1,-1]}", "cannot be reshaped"},
        {"{'op':'RESHAPE','outputs':[{'shape':[500]}]}", "its inputs give"},
        {"{'op':'SQUEEZE','dims':[1]}", "cannot be squeezed"},
        {"{'op':'TRANSPOSE','perm':[0,1,1,3]}", "an axis twice"},
        {"{'op':'PAD','paddings':[[0,0],[-1,0],[0,0],[0,0]]}", "negative"},
        {"{'op':'MIRROR_PAD','paddings':[[0,0],[8,0],[0,0],[0,0]]}", "too few to mirror"},
        {"{'op':'TILE','multiples':[1,0,1,1]}", "would be 0"},
        {"{'op':'BROADCAST_TO','shape':[6,4]}", "cannot be broadcast"},
        {"{'op':'RESIZE_BILINEAR','size':[2,2],'align_corners':true,'half_pixel_centers':true}", "both"},
        {"{'op':'SPACE_TO_DEPTH','block_size':4}", "blocks of 4"},
        {"{'op':'DEPTH_TO_SPACE','block_size':0}", "blocks of 0"},
        {"{'op':'CONCATENATION','inputs':['x',{'shape':[1,8,5,4]}]}", "does not go with"},
        {"{'op':'CONCATENATION','inputs':['x',null]}", "left out"},
        {"{'op':'PACK','inputs':['x','x'],'count':3}", "count is 3"},
        {"{'op':'SPLIT','axis':2,'count':4}", "4 equal pieces"},
        {"{'op':'SPLIT_V','axis':2,'sizes':[2,3]}", "do not add up"},
        {"{'op':'SPLIT_V','axis':2,'sizes':[-1,-1]}", "one -1"},
        {"{'op':'SLICE','begin':[0,6,0,0],'size':[1,3,1,1]}", "do not lie within"},
        {"{'op':'STRIDED_SLICE','begin':[0],'end':[1],'strides':[0]}", "strides is 0"},
        {"{'op':'STRIDED_SLICE','begin':[1],'end':[2],'shrink_axis_mask':1}", "outside an axis"},
        {"{'op':'STRIDED_SLICE','begin':[0,0,0,0,0],'end':[1,1,1,1,1]}", "5 entries"},
        {"{'op':'GATHER','indices':[6],'axis':2}", "index 6"},
        {"{'op':'GATHER','indices':[0],'batch_dims':1}", "batch_dims"},
        {"{'op':'GATHER_ND','indices':[0,0,0,0,0]}", "does not go with"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not(reads("'shape':[1,8,6,4]", cases[i][0]), "%s", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
}

Test(tensor, counts_saturate_instead_of_overflowing) {
    Tensor huge = {.type = TYPE_INT64, .shape = {4, {INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX}}};
    cr_assert_gt(tensor_bytes(&huge), INT64_C(1) << 50);
}

Test(tensor, integers_keep_their_extremes) {
    for (DataType type = 0; type < TYPE_COUNT; type++) {
        int64_t storage[2] = {0};
        if (!type_is_integer(type))
            continue;
        integer_store(storage, type, 0, type_min(type));
        integer_store(storage, type, 1, type_max(type));
        cr_assert_eq(integer_load(storage, type, 0), type_min(type));
        cr_assert_eq(integer_load(storage, type, 1), type_max(type));
    }
}

Test(validate, refuses_more_work_than_can_be_simulated) {
    static const char *const networks[][2] = {
        {"1,8000,8000,8", "'CONV_2D','filters':8,'kernel':13"},
        {"1,8000,8000,8", "'DEPTHWISE_CONV_2D','kernel':35"},
        {"1,4000,4000,8", "'TRANSPOSE_CONV','filters':8,'kernel':25,'stride':1"},
        {"1,1000,1000,8", "'MAX_POOL_2D','kernel':500,'stride':1,'padding':'same'"},
        {"1,10000,10000", "'BATCH_MATMUL','other':'x'"},
    };
    for (int i = 0; i < COUNT_OF(networks); i++) {
        char *json = arena_printf(&arena, "{'inputs':[{'name':'x','shape':[%s]}],'layers':[{'op':%s}]}", networks[i][0],
                                  networks[i][1]);
        for (char *quote = json; (quote = strchr(quote, '\''));)
            *quote = '"';
        Model model;
        cr_assert_not(network_read(&arena, test_bytes(json), &model, &error), "%s", json);
        assert_contains(error.message, "multiply-accumulates, more than the limit");
    }
}
