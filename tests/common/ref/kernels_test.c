// Kernels on values small enough to check by eye.
#include "common/graph/values.h"
#include "common/ref/tflite/interpreter.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <string.h>

// The outputs of a network without inputs, as "1 2 | 3", or the message with which it fails.
static const char *results_of(Arena *arena, const char *layers) {
    Model model = test_model_printf(arena, "{'layers':[{%s}]}", layers);
    const Graph *graph = model.graphs.items;
    Error error;
    Interpreter *interpreter = interpreter_create(arena, &model, NULL, &error);
    if (!interpreter || !interpreter_run(interpreter, &error)) {
        cr_assert_eq(error.kind, ERROR_REQUEST);
        return arena_printf(arena, "%s", error.message);
    }
    const char *text = "";
    FOR_EACH (output, &graph->outputs) {
        Tensor stored = {.type = graph->tensors.items[*output].type};
        text = arena_printf(arena, "%s%s", text, *text ? " |" : "");
        for (int64_t i = 0; i < shape_elements(&graph->tensors.items[*output].shape); i++)
            text = arena_printf(arena, "%s %.4g", text,
                                tensor_real_value(&stored, interpreter_tensor(interpreter, *output), i) + 0.0);
    }
    return text + 1;
}

typedef struct {
    const char *layers, *expected;
} Example;

static void check(const Example *examples, int count, bool whole) {
    for (const Example *example = examples; example < examples + count; example++) {
        Arena arena = {0};
        const char *results = results_of(&arena, example->layers);
        cr_expect(whole ? strcmp(results, example->expected) == 0 : strstr(results, example->expected) != NULL,
                  "%s gives \"%s\", not \"%s\"", example->layers, results, example->expected);
        arena_free(&arena);
    }
}

// clang-format off
#define INTS(...) "{'type':'int32','values':" #__VA_ARGS__ "}"
#define REALS(...) "{'type':'float32','values':" #__VA_ARGS__ "}"
#define BOOLS(...) "{'type':'bool','values':" #__VA_ARGS__ "}"
#define BYTES(...) "{'type':'int8','scale':0.5,'zero_point':7,'values':" #__VA_ARGS__ "}"
#define OP(name, operands) "'op':'" name "','inputs':[" operands "]"
#define GIVES(type, ...) ",'outputs':[{'type':'" type "','shape':" #__VA_ARGS__ "}]"
#define GRID INTS([[1,2,3],[4,5,6]])
#define IMAGE REALS([[[[1],[2]],[[3],[4]]]])
// A parameter that validation cannot see, since an operator computes it. It is named 'p'.
#define COMPUTED(...) OP("NEG", INTS(__VA_ARGS__)) "},{'op':'NEG','name':'p'},{"

Test(reference, moves_elements) {
    static const Example examples[] = {
        {OP("PAD", BYTES([[1,2]]) ",[[1,0],[0,1]]"), "7 7 7 1 2 7"},
        {OP("PADV2", INTS([1,2]) ",[[1,2]]," INTS(9)), "9 1 2 9 9"},
        {OP("MIRROR_PAD", INTS([1,2,3]) ",[[2,2]]") ",'mirror_mode':'reflect'", "3 2 1 2 3 2 1"},
        {OP("MIRROR_PAD", INTS([1,2,3]) ",[[2,3]]") ",'mirror_mode':'symmetric'", "2 1 1 2 3 3 2 1"},
        {OP("SLICE", GRID ",[0,1],[-1,2]"), "2 3 5 6"},
        {OP("STRIDED_SLICE", GRID ",[0,-1],[0,0],[1,-2]") ",'end_mask':3", "3 1 6 4"},
        {OP("STRIDED_SLICE", GRID ",[0,0,1],[0,0,2],[1,1,1]") ",'ellipsis_mask':1,'new_axis_mask':2,'shrink_axis_mask':4", "2 5"},
        {OP("STRIDED_SLICE", GRID ",[1,1],[1,2],[1,1]") ",'end_is_offset':true", "5 6"},
        {OP("TRANSPOSE", GRID ",[1,0]"), "1 4 2 5 3 6"},
        {OP("TILE", INTS([[1],[2]]) ",[2,2]"), "1 1 2 2 1 1 2 2"},
        {OP("REVERSE_V2", GRID ",[-1]"), "3 2 1 6 5 4"},
        {OP("BROADCAST_TO", INTS([[1],[2]]) ",[2,2,2]"), "1 1 2 2 1 1 2 2"},
        {OP("SPACE_TO_DEPTH", INTS([[[[1],[2],[3],[4]],[[5],[6],[7],[8]]]])), "1 2 5 6 3 4 7 8"},
        {OP("DEPTH_TO_SPACE", INTS([[[[1,2,5,6],[3,4,7,8]]]])), "1 2 3 4 5 6 7 8"},
        {OP("SPACE_TO_BATCH_ND", BYTES([[[[1],[2],[3]]]]) ",[1,2],[[0,0],[1,0]]"), "7 2 1 3"},
        {OP("BATCH_TO_SPACE_ND", INTS([[[[7],[2]]],[[[1],[3]]]]) ",[1,2],[[0,0],[1,0]]"), "1 2 3"},
        {OP("CONCATENATION", GRID "," INTS([[7],[8]])), "1 2 3 7 4 5 6 8"},
        {OP("PACK", INTS([1,2]) "," INTS([3,4])) ",'axis':1", "1 3 2 4"},
        {OP("UNPACK", GRID) ",'axis':1", "1 4 | 2 5 | 3 6"},
        {OP("SPLIT", "0," GRID), "1 2 3 | 4 5 6"},
        {OP("SPLIT_V", GRID ",[1,-1],1"), "1 4 | 2 3 5 6"},
        {OP("GATHER", GRID ",[2,0]") ",'axis':1", "3 1 6 4"},
        {OP("GATHER", GRID ",[[2],[0]]") ",'axis':1,'batch_dims':1", "3 4"},
        {OP("SCATTER_ND", "[[1],[1]]," GRID ",[2,3]"), "0 0 0 5 7 9"},
        {OP("GATHER_ND", GRID ",[[1,2],[0,1]]"), "6 2"},
        {OP("EMBEDDING_LOOKUP", INTS([1]) "," GRID) GIVES("int32", [1,3]), "4 5 6"},
        {OP("SELECT", BOOLS([0,1]) "," GRID "," INTS([[0,0,0],[0,0,0]])) GIVES("int32", [2,3]), "0 0 0 4 5 6"},
        {OP("SELECT_V2", BOOLS([0,1,0]) "," GRID "," INTS(9)), "9 2 9 9 5 9"},
    };
    check(examples, COUNT_OF(examples), true);
}

Test(reference, makes_tensors_from_shapes) {
    static const Example examples[] = {
        {OP("SHAPE", GRID), "2 3"},
        {OP("RANK", GRID) GIVES("int32", []), "2"},
        {OP("ZEROS_LIKE", GRID), "0 0 0 0 0 0"},
        {OP("FILL", INTS([3]) "," REALS(1.5)) GIVES("float32", [3]), "1.5 1.5 1.5"},
        {OP("RANGE", INTS(2) "," INTS(9) "," INTS(3)) GIVES("int32", [3]), "2 5 8"},
        {OP("RANGE", REALS(1) "," REALS(2) "," REALS(0.5)) GIVES("float32", [2]), "1 1.5"},
        {OP("ONE_HOT", INTS([2,-1]) "," INTS(3) "," INTS(1) "," INTS(0)) ",'axis':-1" GIVES("int32", [2,3]), "0 0 1 0 0 0"},
        {OP("BROADCAST_ARGS", INTS([4,1,3]) "," INTS([2,1])) GIVES("int32", [3]), "4 2 3"},
    };
    check(examples, COUNT_OF(examples), true);
}

Test(reference, computes_with_plain_integers) {
    static const Example examples[] = {
        {OP("ADD", INTS([2147483647,1]) "," INTS(1)), "-2.147e+09 2"},
        {OP("SUB", INTS([1,5,20]) "," INTS(3)) ",'activation':'relu6'", "0 2 6"},
        {OP("DIV", INTS([7,-7,-2147483648]) "," INTS([2,2,-1])), "3 -3 -2.147e+09"},
        {OP("FLOOR_DIV", INTS([7,-7,7,-8]) "," INTS([2,2,-2,2])), "3 -4 -4 -4"},
        {OP("FLOOR_MOD", INTS([7,-7,7]) "," INTS([3,3,-3])), "1 2 -2"},
        {OP("POW", INTS([3,-2]) "," INTS([4,3])), "81 -8"},
        {OP("SQUARED_DIFFERENCE", INTS([3,-2]) "," INTS(1)), "4 9"},
        {OP("MAXIMUM", BYTES([3,-2]) "," BYTES(1)), "3 1"},
        {OP("RIGHT_SHIFT", INTS([-9,9]) "," INTS(2)), "-3 2"},
        {OP("BITWISE_XOR", INTS([5]) "," INTS(3)), "6"},
        {OP("ADD_N", GRID "," GRID "," GRID), "3 6 9 12 15 18"},
        {OP("ABS", INTS([-3,2])) "},{'op':'NEG'},{'op':'SIGN'", "-1 -1"},
        {OP("LOGICAL_AND", BOOLS([0,1,1]) "," BOOLS([1,1,0])) "},{'op':'LOGICAL_NOT'", "1 0 1"},
        {OP("LOGICAL_OR", BOOLS([[0,1],[0,0]]) "," BOOLS(0)) "},{'op':'REDUCE_ANY','axes':[1]", "1 0"},
        {OP("GREATER", GRID "," INTS(2)) "},{'op':'REDUCE_ALL','axes':[1]", "0 1"},
        {OP("EQUAL", GRID "," INTS(2)), "0 1 0 0 0 0"},
        {OP("NOT_EQUAL", REALS([1,2]) "," REALS(2)), "1 0"},
        {OP("LESS", REALS([1,2,3]) "," REALS(2)), "1 0 0"},
        {OP("GREATER_EQUAL", GRID "," INTS(4)), "0 0 0 1 1 1"},
        {OP("MEAN", GRID ",[0]"), "2 3 4"},
        {OP("REDUCE_PROD", GRID ",[1]"), "6 120"},
        {OP("REDUCE_MIN", GRID ",[1,0]"), "1"},
        {OP("ARG_MAX", BYTES([[1,5,5],[9,0,2]]) ",1"), "1 0"},
        {OP("ARG_MIN", REALS([[1,5,5],[9,0,5]]) ",0"), "0 1 0"},
        {OP("TOPK_V2", INTS([4,9,4,1]) "," INTS(3)) ",'outputs':[{'type':'int32','shape':[3]},{'type':'int32','shape':[3]}]", "9 4 4 | 1 0 2"},
        {OP("CAST", REALS([-2.7,300])) ",'type':'int32'", "-2 300"},
        {OP("CAST", INTS([0,256])) ",'type':'bool'},{'op':'CAST','type':'float32'", "0 1"},
    };
    check(examples, COUNT_OF(examples), true);
}

Test(reference, computes_with_floats) {
    static const Example examples[] = {
        {OP("CONV_2D", IMAGE "," REALS([[[[1],[10]],[[100],[-1]]]]) "," REALS([0.5])), "317.5 402.5 43.5 4.5"},
        {OP("DEPTHWISE_CONV_2D", IMAGE "," REALS([[[[1,-1]]]]) "," REALS([0,2])) ",'depth_multiplier':2,'activation':'relu'", "1 1 2 0 3 0 4 0"},
        {OP("TRANSPOSE_CONV", "[1,2,3,1]," REALS([[[[1],[10]]]]) "," IMAGE) ",'stride':1,'padding':'valid','bias':false", "1 12 20 3 34 40"},
        {OP("FULLY_CONNECTED", REALS([[1,2]]) "," REALS([[3,4],[5,6]]) "," REALS([1,0])), "12 17"},
        {OP("BATCH_MATMUL", REALS([[1,2]]) "," REALS([[3,4],[5,6]])), "13 16"},
        {OP("AVERAGE_POOL_2D", IMAGE) ",'kernel':2,'stride':1,'padding':'same'", "2.5 3 3.5 4"},
        {OP("MAX_POOL_2D", IMAGE), "4"},
        {OP("L2_POOL_2D", IMAGE), "2.739"},
        {OP("RESIZE_BILINEAR", IMAGE ",[1,3]") ",'align_corners':true", "1 1.5 2"},
        {OP("MEAN", IMAGE ",[1]"), "2 3"},
        {OP("REDUCE_MAX", IMAGE ",[2]") "},{'op':'REDUCE_PROD','axes':[1]", "8"},
        {OP("MUL", REALS([1.5,-4]) "," REALS(2)) "},{'op':'DIV','other':" REALS(4), "0.75 -2"},
        {OP("FLOOR_DIV", REALS([7,-7]) "," REALS(2)) "},{'op':'FLOOR_MOD','other':" REALS(3), "0 2"},
        {OP("POW", REALS([2,3]) "," REALS(2)) "},{'op':'MINIMUM','other':" REALS(5), "4 5"},
        {OP("PRELU", REALS([2,-3]) "," REALS(0.5)) "},{'op':'SQUARED_DIFFERENCE','other':" REALS(1), "1 6.25"},
        {OP("ADD_N", IMAGE "," IMAGE), "2 4 6 8"},
        {OP("ROUND", REALS([0.5,1.5,-2.5])), "0 2 -2"},
        {OP("FLOOR", REALS([-0.5])) "},{'op':'ELU'},{'op':'CEIL'},{'op':'COS'},{'op':'SIN'", "0.8415"},
        {OP("SQUARE", REALS([-4])) "},{'op':'SQRT'},{'op':'RSQRT'},{'op':'NEG'},{'op':'LEAKY_RELU'", "-0.1"},
        {OP("HARD_SWISH", REALS([-4,1,4])) "},{'op':'RELU_0_TO_1'", "0 0.6667 1"},
        {OP("GELU", REALS([1])) "},{'op':'TANH'", "0.6865"},
        {OP("SOFTMAX", REALS([0,1])), "0.2689 0.7311"},
        {OP("LOG_SOFTMAX", REALS([0,1])), "-1.313 -0.3133"},
        {OP("L2_NORMALIZATION", REALS([3,4])), "0.6 0.8"},
        {OP("QUANTIZE", REALS([0.25,-0.25,1e30])) ",'scale':0.5,'zero_point':7", "8 6 127"},
        {OP("DEQUANTIZE", "{'scale':[1,0.25],'axis':1,'values':[[1,2],[3,4]]}"), "1 0.5 3 1"},
        {OP("SQRT", BYTES([0,7,11,15,127])) ",'scale':0.25,'zero_point':0", "0 0 5 8 30"},
        {OP("SQRT", "{'type':'int16','scale':1,'values':[-1,3,32767]}") ",'scale':0.125", "0 13 1448"},
        {OP("DIV", BYTES([27,-13,7]) "," BYTES(11)) ",'scale':0.25,'zero_point':0", "20 -20 0"},
    };
    check(examples, COUNT_OF(examples), true);
}

Test(reference, refuses_data_that_would_take_it_out_of_bounds) {
    static const Example examples[] = {
        {COMPUTED([3]) OP("GATHER", GRID ",'p'") ",'axis':1", "is 3, but an index must be from 0 to 2"},
        {COMPUTED([-1]) OP("GATHER", GRID ",'p'"), "operator 2 (GATHER): element 0 of 'p' is -1"},
        {COMPUTED([[0,3]]) OP("GATHER_ND", GRID ",'p'"), "an index must be from 0 to 2"},
        {COMPUTED([0,2]) OP("SLICE", GRID ",'p',[2,2]") GIVES("int32", [2,2]), "reaches outside axis 1"},
        {COMPUTED([1,0]) OP("STRIDED_SLICE", GRID ",[0,0],[2,3],'p'") GIVES("int32", [2,3]), "stride of axis 1 is 0"},
        {COMPUTED([[0,0],[0,-1]]) OP("PAD", GRID ",'p'") GIVES("int32", [2,2]), "padding of axis 1 is negative"},
        {COMPUTED([[0,0],[0,99]]) OP("PAD", GRID ",'p'") GIVES("int32", [2,4]), "do not give its output's shape"},
        {COMPUTED([1,1]) OP("TRANSPOSE", GRID ",'p'") GIVES("int32", [3,2]), "names axis 1 twice"},
        {COMPUTED([2,1]) OP("TILE", GRID ",'p'") GIVES("int32", [2,3]), "12 elements are needed"},
        {COMPUTED([2]) OP("SUM", GRID ",'p'") GIVES("int32", [2]), "there is no axis 2"},
        {COMPUTED([1,3]) OP("SPACE_TO_BATCH_ND", IMAGE ",'p',[[0,0],[0,0]]") GIVES("float32", [2,2,1,1]), "do not fit"},
        {OP("DIV", GRID "," INTS([1,0,1])), "divides by zero"},
    };
    check(examples, COUNT_OF(examples), false);
}

Test(reference, names_what_it_has_no_kernel_for) {
    static const Example examples[] = {
        {OP("SEGMENT_SUM", GRID "," INTS(0)), "operator 0 (SEGMENT_SUM): the reference interpreter has no kernel for SEGMENT_SUM"},
        {OP("CUSTOM", GRID) ",'custom_code':'Mystery'", "does not know the custom operator 'Mystery'"},
        {OP("SIN", BYTES([1])), "no kernel for SIN from (int8) to (int8)"},
        {OP("FULLY_CONNECTED", REALS([[1]]) ",{'type':'int8','scale':1,'values':[[1]]},null"), "from (float32, int8) to (float32); quantise"},
    };
    check(examples, COUNT_OF(examples), false);
}
// clang-format on
