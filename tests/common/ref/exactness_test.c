// The quantised kernels, to the bit. Each checksum is that of the output of TensorFlow 2.19.1's reference kernels (for
// LSTM, of TFLite Micro) on the inputs that fill_inputs makes. Weights are inputs too, so that nothing is made up
// elsewhere.
#include "common/base/random.h"
#include "common/ref/tflite/interpreter.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

// clang-format off
#define TENSOR(name, type, shape, scale, zero) \
    "{'name':'" name "','type':'" type "','shape':[" shape "],'scale':" #scale ",'zero_point':" #zero "}"
#define I8(shape) TENSOR("x", "int8", shape, 0.0431, -19)
#define U8(shape) TENSOR("x", "uint8", shape, 0.0377, 141)
#define I16(shape) TENSOR("x", "int16", shape, 0.000213, 0)
#define WITH(name, type, shape, scale, zero) "," TENSOR(name, type, shape, scale, zero)
#define CHANNELS(shape, axis) ",{'name':'w','shape':[" shape "],'scale':[0.011,0.007,0.0042,0.013],'axis':" #axis "}"
#define BIAS(type) ",{'name':'b','type':'" type "','shape':[4],'scale':[]}"
#define TO(scale, zero) ",'scale':" #scale ",'zero_point':" #zero
#define XW "'inputs':['x','w']"
#define XWB "'inputs':['x','w','b']"
#define GATE(n, depth) WITH(n, "int8", "5," depth, 0.0031, 0)
#define GATE_BIAS(n) WITH(n, "int32", "5", 0.00013361, 0)
#define GATES GATE("i", "6") GATE("f", "6") GATE("c", "6") GATE("o", "6") GATE("I", "5") GATE("F", "5") GATE("C", "5") \
    GATE("O", "5") GATE_BIAS("bi") GATE_BIAS("bf") GATE_BIAS("bc") GATE_BIAS("bo")
#define LSTM(batches, cell_scale) "'op':'UNIDIRECTIONAL_SEQUENCE_LSTM','inputs':['x','i','f','c','o','I','F','C','O'," \
    "null,null,null,'bi','bf','bc','bo',null,null,{'shape':[" #batches ",5],'variable':true" TO(0.007, 3) "}," \
    "{'type':'int16','shape':[" #batches ",5],'variable':true" TO(cell_scale, 0) "},null,null,null,null]" TO(0.007, 3)

static const struct {
    uint32_t checksum;
    const char *inputs, *layer;
} cases[] = {
    {0xE8E162E7, I8("2,9,8,6") CHANNELS("4,3,2,3", 0) BIAS("int32"), "'op':'CONV_2D'," XWB ",'stride':[2,1],'dilation':[1,2],'activation':'relu6'" TO(0.09, -100)},
    {0x46D14093, U8("1,7,7,3") WITH("w", "uint8", "4,3,3,3", 0.0107, 120) WITH("b", "int32", "4", 0.00040339, 0), "'op':'CONV_2D'," XWB TO(0.21, 133)},
    {0xB1F5F73B, I16("1,5,5,40") CHANNELS("4,3,3,40", 0) BIAS("int64"), "'op':'CONV_2D'," XWB ",'padding':'valid'" TO(0.0047, 0)},
    {0x4F60D2EC, I16("1,5,5,4") CHANNELS("4,3,3,4", 0) BIAS("int32"), "'op':'CONV_2D'," XWB ",'bias_type':'int32'" TO(0.0017, 0)},
    {0xDBA8A201, I8("1,9,8,2") CHANNELS("1,3,3,4", 3) BIAS("int32"), "'op':'DEPTHWISE_CONV_2D'," XWB ",'depth_multiplier':2,'stride':2" TO(0.09, 7)},
    {0xC129C52E, I16("1,18,18,4") CHANNELS("1,17,17,4", 3) BIAS("int64"), "'op':'DEPTHWISE_CONV_2D'," XWB TO(0.004, 0)},
    {0x8EAF31CF, I8("1,4,5,3") CHANNELS("4,3,4,3", 0) BIAS("int32"), "'op':'TRANSPOSE_CONV','inputs':[[1,8,10,4],'w','x','b']" TO(0.09, 7)},
    {0x9A47160E, I8("40,19") WITH("w", "int8", "4,19", 0.0107, 0) WITH("b", "int32", "4", 0.00046117, 0), "'op':'FULLY_CONNECTED'," XWB TO(0.2, 5)},
    {0x2D325958, I8("2,1,5,7") WITH("w", "int8", "3,5,6", 0.02, 9), "'op':'BATCH_MATMUL'," XW ",'adj_x':true" TO(0.2, 5)},
    {0xBE1EAE1B, I16("2,5,7") WITH("w", "int16", "2,6,7", 0.0001, 0), "'op':'BATCH_MATMUL'," XW ",'adj_y':true" TO(0.002, 0)},
    {0x75D4E719, I8("1,9,9,5"), "'op':'AVERAGE_POOL_2D','kernel':[4,3],'stride':2,'padding':'same'"},
    {0x48FEF8FC, U8("1,9,9,5"), "'op':'MAX_POOL_2D','kernel':2,'padding':'same','activation':'relu_n1_to_1'"},
    {0xFCF278FE, I8("40,30") WITH("w", "int8", "30", 0.0213, 40), "'op':'ADD'," XW TO(0.06, -3)},
    {0x3F217205, I16("40,30") WITH("w", "int16", "40,1", 0.0001, 0), "'op':'SUB'," XW TO(0.0003, 0)},
    {0x8261EEE7, TENSOR("x", "int16", "99", 0.25, 0) WITH("w", "int16", "99", 0.03125, 0), "'op':'ADD'," XW ",'pot_scale_int16':true" TO(0.25, 0)},
    {0x5C413758, U8("40,30") WITH("w", "uint8", "40,30", 0.0213, 40), "'op':'MUL'," XW ",'activation':'relu'" TO(0.1, 77)},
    {0xED230522, I8("40,30") WITH("w", "int8", "30", 0.0213, 40), "'op':'SQUARED_DIFFERENCE'," XW TO(0.3, -128)},
    {0xEDC99A88, I8("1,8,5,30") WITH("w", "int8", "30", 0.004, -20), "'op':'PRELU'," XW TO(0.05, 9)},
    {0xDAD2CDE1, I8("40,30") WITH("w", "int8", "30", 0.0213, 40), "'op':'LESS_EQUAL'," XW},
    {0x8E9B8B79, I8("2000"), "'op':'RELU6'" TO(0.031, -120)},
    {0xFEA7082E, I16("2000"), "'op':'LEAKY_RELU','alpha':0.13" TO(0.00017, 0)},
    {0x9C446661, I16("2000"), "'op':'ABS'" TO(0.00031, 0)},
    {0x5FA39740, I8("2000"), "'op':'HARD_SWISH'" TO(0.027, -114)},
    {0x2F1B9E7F, TENSOR("x", "uint8", "2000", 0.004, 128), "'op':'HARD_SWISH'" TO(0.002, 110)},
    {0xDF0F9CF6, U8("2000"), "'op':'LOGISTIC'"},
    {0x93F91ECD, I8("2000"), "'op':'GELU','approximate':true" TO(0.027, -114)},
    {0x18F0B3CF, I8("2000"), "'op':'LOG'" TO(0.027, 40)},
    {0x48AB65A8, TENSOR("x", "int8", "2000", 0.04, -128), "'op':'RSQRT'" TO(0.01, -128)},
    {0x6415E5B0, I16("9000"), "'op':'TANH'"},
    {0x3E6A94B8, TENSOR("x", "int16", "9000", 0.000244140625, 0), "'op':'LOGISTIC'"},
    {0xEC6A4F56, TENSOR("x", "int16", "9000", 0.000244140625, 0), "'op':'EXP'" TO(0.05, 0)},
    {0xD55EBC44, I8("50,37"), "'op':'SOFTMAX','beta':1.5"},
    {0xEF8B6D8A, I8("50,37"), "'op':'SOFTMAX','type':'int16'" TO(0.0000152587890625, -32768)},
    {0x2CADC93F, I16("50,37"), "'op':'SOFTMAX'"},
    {0x87D404CD, I8("50,37"), "'op':'LOG_SOFTMAX'" TO(0.0625, 127)},
    {0xC1F48126, I8("50,7"), "'op':'L2_NORMALIZATION'" TO(0.0078125, 0)},
    {0x4A853CD1, U8("50,7"), "'op':'L2_NORMALIZATION'" TO(0.0078125, 128)},
    {0xED0F3BBC, I8("6,7,3,20"), "'op':'MEAN','axes':[1,-2]" TO(0.013, 30)},
    {0xE32B67C9, U8("30,7,5"), "'op':'SUM','axes':[1]" TO(0.13, 130)},
    {0x7A93E00A, I16("30,7"), "'op':'SUM','axes':[1]" TO(0.000213, 0)},
    {0xD325BC02, I16("2000"), "'op':'QUANTIZE','type':'int8'" TO(0.05, 11)},
    {0x24C38FAE, U8("20,7") WITH("w", "uint8", "20,3", 0.02, 10), "'op':'CONCATENATION'," XW TO(0.05, 100)},
    {0x0EB4BB0C, I8("1,5,4,3"), "'op':'RESIZE_BILINEAR','size':[11,7],'half_pixel_centers':true"},
    {0x085F7219, U8("1,5,3,3"), "'op':'RESIZE_BILINEAR','size':[17,5],'align_corners':true"},
    {0x2634ED12, I16("1,5,4,3"), "'op':'RESIZE_NEAREST_NEIGHBOR','size':[3,11],'align_corners':true"},
    {0x29E2DD7E, I8("2,9,6") GATES, LSTM(2, 0.00048828125) ",'cell_clip':0.8"},
    {0xFE76AB79, I8("9,3,6") GATES, LSTM(3, 0.0001220703125) ",'time_major':true"},
};
// clang-format on

// Narrow integers take any value, and biases are within 2000 of 0.
static void fill_inputs(const Graph *graph, const Interpreter *interpreter) {
    Random random = {1};
    FOR_EACH (input, &graph->inputs) {
        const Tensor *tensor = &graph->tensors.items[*input];
        bool is_bias = type_bytes(tensor->type) > 2;
        for (int64_t i = 0; i < shape_elements(&tensor->shape); i++)
            integer_store(interpreter_tensor(interpreter, *input), tensor->type, i,
                          random_between(&random, is_bias ? -2000 : type_min(tensor->type),
                                         is_bias ? 2000 : type_max(tensor->type)));
    }
}

static uint32_t fnv1a(const uint8_t *bytes, int64_t count) {
    uint32_t hash = 2166136261U;
    for (int64_t i = 0; i < count; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    return hash;
}

Test(reference, equals_tensorflow_lite_to_the_bit) {
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Error error;
        Model model = test_model_printf(&arena, "{'inputs':[%s],'layers':[{%s}]}", cases[i].inputs, cases[i].layer);
        const Graph *graph = model.graphs.items;
        Interpreter *interpreter = interpreter_create(&arena, &model, NULL, &error);
        cr_assert(interpreter, "%s", error.message);
        fill_inputs(graph, interpreter);
        cr_assert(interpreter_run(interpreter, &error), "%s", error.message);
        int output = graph->outputs.items[0];
        cr_expect_eq(fnv1a(interpreter_tensor(interpreter, output), tensor_bytes(&graph->tensors.items[output])),
                     cases[i].checksum, "%s", cases[i].layer);
        arena_free(&arena);
    }
}
