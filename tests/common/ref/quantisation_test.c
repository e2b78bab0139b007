// Quantisation that converters seldom write. The expected values follow the rules that
// tests/peers/compare_quantisation.py finds in TensorFlow Lite and TFLite Micro, and the NPU must give them too.
#include "common/ref/tflite/interpreter.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>

// The first output element, when every element of the one input is `stored`.
static int64_t first_result(const char *input, const char *layer, int stored) {
    static const char format[] = "{'inputs':[{'name':'x',%s}],'layers':[{%s}]}";
    assert_on_npu(format, input, layer);
    Arena arena = {0};
    Model model = test_model_printf(&arena, format, input, layer);
    const Graph *graph = model.graphs.items;
    Error error;
    Interpreter *interpreter = interpreter_create(&arena, &model, NULL, &error);
    cr_assert(interpreter, "%s", error.message);
    int x = graph->inputs.items[0], y = graph->outputs.items[0];
    for (int64_t i = 0; i < shape_elements(&graph->tensors.items[x].shape); i++)
        integer_store(interpreter_tensor(interpreter, x), graph->tensors.items[x].type, i, stored);
    cr_assert(interpreter_run(interpreter, &error), "%s", error.message);
    int64_t result = integer_load(interpreter_tensor(interpreter, y), graph->tensors.items[y].type, 0);
    arena_free(&arena);
    return result;
}

#define UNIT "'scale':1,'zero_point':0"
#define PIXEL(type) "'type':'" type "','shape':[1,1,1,1]," UNIT
#define FIVE(type) "{'type':'" type "','values':[[[[5]]]],'scale':1,'zero_point':2}"

Test(quantisation, convolutions_ignore_the_zero_point_of_int8_weights) {
    cr_expect_eq(first_result(PIXEL("int8"), "'op':'CONV_2D','inputs':['x'," FIVE("int8") ",null]," UNIT, 3), 15);
    cr_expect_eq(first_result(PIXEL("int16"), "'op':'CONV_2D','inputs':['x'," FIVE("int8") ",null]," UNIT, 3), 15);
    cr_expect_eq(first_result(PIXEL("uint8"), "'op':'CONV_2D','inputs':['x'," FIVE("uint8") ",null]," UNIT, 3), 9);
    cr_expect_eq(first_result(PIXEL("int8"), "'op':'DEPTHWISE_CONV_2D','inputs':['x'," FIVE("int8") ",null]," UNIT, 3),
                 15);
    cr_expect_eq(
        first_result(PIXEL("int8"), "'op':'TRANSPOSE_CONV','inputs':[[1,1,1,1]," FIVE("int8") ",'x',null]," UNIT, 3),
        15);
}

Test(quantisation, a_matrix_product_heeds_it_with_one_scale) {
    static const char one[] = "'op':'FULLY_CONNECTED','inputs':['x',{'values':[[5],[5]],'type':'int8',"
                              "'scale':1,'zero_point':2},null]," UNIT;
    static const char each[] = "'op':'FULLY_CONNECTED','inputs':['x',{'values':[[5],[5]],'type':'int8',"
                               "'scale':[1,1],'zero_point':[2,2],'axis':0},null]," UNIT;
    cr_expect_eq(first_result(PIXEL("int8"), one, 3), 9);
    cr_expect_eq(first_result(PIXEL("int8"), each, 3), 15);
}

Test(quantisation, an_input_may_be_its_own_weights) {
    static const char batch[] = "'shape':[2,2,2,1],'scale':1,'zero_point':1";
    cr_expect_eq(first_result(batch, "'op':'CONV_2D','inputs':['x','x',null]," UNIT, 3), 4 * (3 - 1) * 3);
}

Test(quantisation, only_bytes_are_rescaled_when_joined) {
    static const char join[] = "'op':'CONCATENATION','inputs':['x','x'],'scale':2,'zero_point':0";
    cr_expect_eq(first_result(PIXEL("uint8"), join, 100), 50);
    cr_expect_eq(first_result(PIXEL("int16"), join, 100), 100);
}

Test(quantisation, hard_swish_keeps_only_the_sign_of_a_far_finer_input) {
    static const char input[] = "'shape':[4],'scale':0.00003,'zero_point':0";
    static const char layer[] = "'op':'HARD_SWISH','scale':0.06,'zero_point':0";
    cr_expect_eq(first_result(input, layer, 100), 1);
    cr_expect_eq(first_result(input, layer, -100), -1);
}

Test(quantisation, a_split_may_have_an_empty_piece) {
    cr_expect_eq(first_result(PIXEL("int8"),
                              "'op':'SPLIT_V','inputs':['x',[1,0],3],'name':'s'},{'op':'RELU','inputs':['s:0']," UNIT,
                              7),
                 7);
}
