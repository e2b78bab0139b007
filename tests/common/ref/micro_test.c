// Each verdict is what tests/peers/compare_quantisation.py sees TFLite Micro do with such an operator.
#include "common/ref/tflite/micro.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

#define INPUT(type, scale, zero) "'shape':[1,4,4,2],'type':'" type "','scale':" #scale ",'zero_point':" #zero
#define TO(scale, zero) ",'scale':" #scale ",'zero_point':" #zero

Test(micro, judges_each_operator) {
    static const struct {
        MicroOutcome outcome;
        const char *input, *layer;
    } examples[] = {
        {MICRO_AGREES, INPUT("int8", 0.05, 3), "'op':'CONV_2D'"},
        {MICRO_REFUSES, INPUT("uint8", 0.05, 3), "'op':'CONV_2D'"},
        {MICRO_REFUSES, INPUT("int8", 0.05, 3), "'op':'GELU'"},
        {MICRO_AGREES, INPUT("int8", 0.05, 3), "'op':'CONV_2D','weights':{'type':'int4'}"},
        {MICRO_REFUSES, INPUT("int16", 0.05, 0), "'op':'CONV_2D','weights':{'type':'int4'}"},
        {MICRO_REFUSES, INPUT("int8", 0.05, 3), "'op':'FULLY_CONNECTED','weights':{'type':'int4'},'per_channel':true"},
        {MICRO_AGREES, INPUT("int8", 0.05, 3), "'op':'SOFTMAX'"},
        {MICRO_REFUSES, INPUT("int8", 0.05, 3), "'op':'SOFTMAX'" TO(0.0078, 0)},
        {MICRO_AGREES, INPUT("int8", 0.05, 3), "'op':'RELU6'" TO(0.05, 3)},
        {MICRO_DIFFERS, INPUT("int8", 0.05, 3), "'op':'RELU6'" TO(0.03, -128)},
        {MICRO_DIFFERS, INPUT("int8", 0.05, 3), "'op':'TANH'" TO(0.01, 0)},
        {MICRO_REFUSES, INPUT("int8", 0.05, 3), "'op':'MAX_POOL_2D'" TO(0.05, 4)},
        {MICRO_REFUSES, INPUT("int8", 0.05, 3), "'op':'CONCATENATION','inputs':['x','x']" TO(0.06, 3)},
        {MICRO_AGREES, INPUT("int16", 0.05, 0), "'op':'CONCATENATION','inputs':['x','x']" TO(0.06, 0)},
        {MICRO_REFUSES, INPUT("int16", 0.05, 9), "'op':'RELU'"},
        {MICRO_AGREES, INPUT("int16", 0.25, 0), "'op':'MUL','inputs':['x','x']" TO(512, 0)},
        {MICRO_MAY_DIFFER, INPUT("int16", 0.0003, 0), "'op':'MUL','inputs':['x','x']" TO(0.0007, 0)},
        {MICRO_AGREES, INPUT("uint8", 0.05, 3), "'op':'QUANTIZE','type':'int8'"},
        {MICRO_REFUSES, INPUT("uint8", 0.05, 3), "'op':'QUANTIZE','type':'uint8'"},
    };
    for (int i = 0; i < COUNT_OF(examples); i++) {
        Arena arena = {0};
        Model model = test_model_printf(&arena, "{'inputs':[{'name':'x',%s}],'layers':[{%s}]}", examples[i].input,
                                        examples[i].layer);
        MicroVerdict verdict = micro_verdict(model.graphs.items, model.graphs.items->operators.items);
        cr_expect_eq(verdict.outcome, examples[i].outcome, "%s on %s", examples[i].layer, examples[i].input);
        cr_expect_eq(verdict.reason == NULL, verdict.outcome == MICRO_AGREES);
        arena_free(&arena);
    }
}

Test(micro, counts_what_is_left_to_the_runtime) {
    Arena arena = {0};
    Model source = test_model_printf(&arena, "{'inputs':[{'shape':[4]}],'layers':[{'op':'GELU','name':'first'},"
                                             "{'op':'RELU'},{'op':'GELU'},{'op':'EXP'}]}");
    Model left = test_model_printf(&arena, "{'inputs':[{'shape':[4]}],'layers':[{'op':'GELU'}]}");
    MicroDifferences list = micro_differences(&arena, &source, &left);
    cr_assert_eq(list.count, 2);
    cr_expect_str_eq(list.items[0].first_name, "first");
    cr_expect(list.items[0].count == 2 && list.items[0].left_to_runtime == 1);
    cr_expect(list.items[1].code == OP_EXP && list.items[1].count == 1 && list.items[1].left_to_runtime == 0);
    list = micro_differences(&arena, NULL, &left);
    cr_expect(list.count == 1 && list.items[0].count == 1 && list.items[0].left_to_runtime == 1);
    arena_free(&arena);
}
