// SVDF, the signal operators and their like. The expected values are TFLite Micro's, for inferences in a row.
#include "common/graph/values.h"
#include "common/ref/tflite/interpreter.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Arena arena;
static Error error;
static Model model;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(micro_operators, .fini = free_arena);

typedef struct {
    const char *network;
    const char *options;          // of a custom operator, as "a=1 b=2"
    const char *inputs, *outputs; // all their elements, for one inference after another
} Example;

// clang-format off
static const Example examples[] = {
    // This one is TensorFlow Lite 2.19.1's. The scales give 0.25 in single precision, and just less in double.
    {"{'inputs':[{'name':'a','shape':[3,1],'scale':0.05,'zero_point':0}],'layers':[{'op':'SVDF','rank':1,'inputs':['a',"
     "{'type':'int8','values':[[1]],'scale':0.01,'zero_point':0},{'type':'int16','values':[[1]],'scale':1},null,"
     "{'type':'int16','shape':[3,1],'scale':0.002,'variable':true}],'outputs':[{'scale':0.002,'zero_point':0}]}]}",
     "", "-2 1 5", "-1 1 2"},
    {"{'inputs':[{'name':'a','type':'int8','shape':[1,2],'scale':0.05,'zero_point':3}],'layers':[{'op':'SVDF',"
     "'rank':2,'inputs':['a',{'type':'int8','values':[[127,100],[-94,-7],[115,61],[-122,3]],'scale':0.01,"
     "'zero_point':0},{'type':'int16','values':[[10342,16722],[5819,29521],[-26419,-30484],[9462,-23321]],"
     "'scale':0.0001,'zero_point':0},{'type':'int32','values':[338630,470443],'scale':1e-07,'zero_point':0},"
     "{'type':'int16','shape':[1,8],'scale':0.001,'zero_point':0,'variable':true}],'outputs':[{'type':'int8',"
     "'shape':[1,2],'scale':0.4,'zero_point':-5}]}]}",
     "",
     "74 -70 -52 -58 -86 122",
     "-24 7 -14 -8 11 15"},
    {"{'inputs':[{'name':'a','type':'int8','shape':[1,2],'scale':0.05,'zero_point':3}],'layers':[{'op':'SVDF',"
     "'rank':1,'inputs':['a',{'type':'int8','values':[[41,-14],[77,-65]],'scale':0.01,'zero_point':0},"
     "{'type':'int8','values':[[32,-81],[84,-49]],'scale':0.01,'zero_point':0},{'type':'int32',"
     "'values':[188,-40],'scale':0.001,'zero_point':0},{'type':'int8','shape':[1,4],'scale':0.1,"
     "'zero_point':4,'variable':true}],'outputs':[{'type':'int8','shape':[1,2],'scale':0.2,'zero_point':-5}]}]}",
     "",
     "-126 -84 -30 -126 -78 -99",
     "4 0 -8 -21 0 6"},
    {"{'inputs':[{'name':'a','type':'float32','shape':[1,2]}],'layers':[{'op':'SVDF','rank':2,"
     "'inputs':['a',{'type':'float32','values':[[1.0,2.0],[-1.0,0.5]]},{'type':'float32',"
     "'values':[[0.5,1.0],[2.0,1.0]]},{'type':'float32','values':[0.25]},{'type':'float32','shape':[1,4],"
     "'variable':true}],'outputs':[{'type':'float32','shape':[1,1]}]}]}",
     "",
     "0.5 0.125 -0.375 0.625 -0.375 -0.125",
     "0.5625 1.3125 1.75"},
    {"{'inputs':[{'name':'a','type':'int8','shape':[2,2],'scale':0.05,'zero_point':7}],"
     "'layers':[{'op':'CUMSUM','exclusive':false,'inputs':['a',{'type':'int32','values':0}],"
     "'outputs':[{'type':'int8','shape':[2,2],'scale':0.12,'zero_point':-3}]}]}",
     "",
     "-117 2 -106 122 1 14 -48 -94 -35 53 -96 -30",
     "-58 -8 -105 40 -8 -3 -31 -45 -23 13 -66 -2"},
    {"{'inputs':[{'name':'a','type':'float32','shape':[3]}],'layers':[{'op':'CUMSUM','exclusive':true,"
     "'reverse':true,'inputs':['a',{'type':'int32','values':-1}],'outputs':[{'type':'float32','shape':[3]}]}]}",
     "",
     "-0.625 -0.5 0.5 -0.5 -0 1 0.875 0.5 0.125",
     "0 0.5 0 1 1 0 0.625 0.125 0"},
    {"{'inputs':[{'name':'a','type':'int32','shape':[2,3]},{'name':'b','type':'int32','shape':[1,2]},"
     "{'name':'c','type':'int32','shape':[2]}],'layers':[{'op':'DYNAMIC_UPDATE_SLICE','inputs':['a','b','c'],"
     "'outputs':[{'type':'int32','shape':[2,3]}]}]}",
     "",
     "-2 6 -4 3 -6 -3 481 -81 0 -2 -7 -2 1 -1 4 -3 115 279 3 -1 -8 3 0 5 -1 -3 -449 -44 1 2",
     "481 -81 -4 3 -6 -3 -7 -2 1 115 279 -3 -8 3 0 5 -449 -44"},
    {"{'layers':[{'op':'EMBEDDING_LOOKUP','inputs':[{'type':'int32','values':[2,0]},{'type':'int8',"
     "'values':[[-92],[-19],[110]],'scale':0.25,'zero_point':0}],'outputs':[{'type':'float32','shape':[2,1]}]}]}",
     "",
     "",
     "27.5 -23"},
    {"{'inputs':[{'name':'a','type':'int8','shape':[1,1,1,2],'scale':0.5,'zero_point':0}],"
     "'layers':[{'op':'CUSTOM','custom_code':'CIRCULAR_BUFFER','inputs':['a'],'outputs':[{'type':'int8',"
     "'shape':[1,2,1,2],'scale':0.5,'zero_point':3,'variable':true}]}]}",
     "cycles_max=1",
     "-52 -91 -86 -125 9 123",
     "3 3 -52 -91 -52 -91 -86 -125 -86 -125 9 123"},
    {"{'inputs':[{'name':'a','type':'int8','shape':[2],'scale':0.05,'zero_point':7},{'name':'b','type':'int8',"
     "'shape':[2],'scale':0.05,'zero_point':7},{'name':'c','type':'int8','shape':[2],'scale':0.05,"
     "'zero_point':7}],'layers':[{'op':'ADD_N','inputs':['a','b','c'],'outputs':[{'type':'int8','shape':[2],"
     "'scale':0.12,'zero_point':-3}]}]}",
     "",
     "-89 125 -113 63 -33 -95 49 -7 -36 -123 -12 -46 -64 -22 -86 29 -10 120",
     "-113 24 -14 -88 -81 38"},
    {"{'inputs':[{'name':'a','type':'uint32','shape':[1]}],'layers':[{'op':'CAST','inputs':['a'],"
     "'outputs':[{'type':'int16','shape':[1]}]}]}",
     "",
     "1617120057 4847 880067488",
     "19257 4847 -15456"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[2,2]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalDelay','inputs':['a'],'outputs':[{'type':'int16','shape':[2,2]}]}]}",
     "delay_length=3",
     "25603 12011 -18882 17006 -20634 18815 6528 24467 17245 -20211 24734 3622",
     "0 0 0 0 0 25603 0 -18882 12011 -20634 17006 6528"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[2]}],'layers':[{'op':'CUSTOM','custom_code':'SignalFramer',"
     "'inputs':['a'],'outputs':[{'type':'int16','shape':[1,3]},{'type':'bool','shape':[]}]}]}",
     "frame_size=3 frame_step=2 prefill=0",
     "15575 19815 14637 -9307 6869 -20230",
     "0 0 0 0 15575 19815 14637 1 14637 -9307 6869 1"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[2]}],'layers':[{'op':'CUSTOM','custom_code':'SignalFramer',"
     "'inputs':['a'],'outputs':[{'type':'int16','shape':[2,2]},{'type':'bool','shape':[]}]}]}",
     "frame_size=2 frame_step=1 prefill=1",
     "18532 -1345 8672 -27424 24921 -18351",
     "0 18532 18532 -1345 1 -1345 8672 8672 -27424 1 -27424 24921 24921 -18351 1"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[1]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalStacker','inputs':['a'],'outputs':[{'type':'int16','shape':[3]},{'type':'bool',"
     "'shape':[]}]}]}",
     "num_channels=1 stacker_left_context=1 stacker_right_context=1 stacker_step=1",
     "-22611 6711 -27840",
     "0 0 0 0 -22611 -22611 6711 1 -22611 6711 -27840 1"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[1,3]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalOverlapAdd','inputs':['a'],'outputs':[{'type':'int16','shape':[2]}]}]}",
     "T=7 frame_step=2",
     "-29298 22283 15410 13195 -12417 -27829 -22130 7695 -30462",
     "-29298 22283 28605 -12417 -32768 7695"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[2,2]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalWindow','inputs':['a',{'type':'int16','values':[-11981,21476]}],"
     "'outputs':[{'type':'int16','shape':[2,2]}]}]}",
     "shift=13",
     "-19922 27488 17699 -32304 -8048 22166 30448 9549 -26276 -16164 31546 14411",
     "29136 32767 -25886 -32768 11770 32767 -32768 25033 32767 -32768 -32768 32767"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[2]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalFftAutoScale','inputs':['a'],'outputs':[{'type':'int16','shape':[2]},{'type':'int32',"
     "'shape':[]}]}]}",
     "",
     "135 -45 186 171 164 255",
     "17280 -5760 7 23808 21888 7 20992 32640 7"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[5]}],'layers':[{'op':'CUSTOM','custom_code':'SignalRfft',"
     "'inputs':['a'],'outputs':[{'type':'int16','shape':[18]}]}]}",
     "T=7 fft_length=16",
     "-23247 -14295 -26863 -1964 2477 -7997 12618 -18264 9131 11931 -27949 19992 16347 31255 -23966",
     "-3992 0 -3511 1487 -2152 2397 -495 2119 380 771 -37 -563 -1062 -960 -1767 -577 -1960 0 464 0 -360 -767 -1091 "
     "179 82 1042 1387 -218 532 -2062 -1399 -2102 -2253 -890 -2254 0 980 0 876 -1506 -747 -3286 -3794 -2627 -4265 "
     "704 -1143 1812 249 -1243 -2926 -3057 -5424 0"},
    {"{'inputs':[{'name':'a','type':'int32','shape':[10]}],'layers':[{'op':'CUSTOM','custom_code':'SignalIrfft',"
     "'inputs':['a'],'outputs':[{'type':'int32','shape':[8]}]}]}",
     "T=2 fft_length=8",
     "414086 -366452 -480031 -18652 -162521 413889 311352 -81038 79218 93849 409865 -498608 -10776 181885 -49230 "
     "439446 472424 342701 -37310 404247 -447445 168144 -243165 -266808 188199 281560 407346 -302331 389722 347366",
     "-21136 -183889 86696 302851 63202 60661 117890 -12191 149674 -232116 99080 158442 -81150 124188 18672 173074 "
     "80879 -189420 -63144 181349 -1211 -160652 -45384 -249861"},
    {"{'inputs':[{'name':'a','type':'float32','shape':[4]}],'layers':[{'op':'CUSTOM','custom_code':'SignalRfft',"
     "'inputs':['a'],'outputs':[{'type':'float32','shape':[8]}]}]}",
     "T=0 fft_length=6",
     "-0.875 0.625 -0.625 -0.25 -0.375 0.375 -0.625 -0.25 -1 -0.5 -0.125 -0.75",
     "-1.125 0 0 0 -1.125 -1.08253 -1.875 0 -0.875 0 0.375 0.216506 -0.5 -0.866025 -1.125 0 -2.375 0 -0.4375 "
     "0.541266 -1.4375 0.324759 0.125 0"},
    {"{'inputs':[{'name':'a','type':'float32','shape':[6]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalIrfft','inputs':['a'],'outputs':[{'type':'float32','shape':[4]}]}]}",
     "T=0 fft_length=4",
     "0.25 -0.25 0.5 0.25 -0.125 0.75 0.25 0.625 -0.375 0.125 -0.625 1 -0.5 -0.5 -0.875 -0.5 0.5 0.375",
     "0.28125 -0.03125 -0.21875 0.21875 -0.28125 0.15625 0.09375 0.28125 -0.4375 0 0.4375 -0.5"},
    {"{'inputs':[{'name':'a','type':'int16','shape':[4]}],'layers':[{'op':'CUSTOM','custom_code':'SignalEnergy',"
     "'inputs':['a'],'outputs':[{'type':'uint32','shape':[2]}]}]}",
     "start_index=0 end_index=2",
     "5704 17924 14918 -24336 28778 -24268 -21861 -8111 -17993 -28265 296 -5183",
     "353805392 814787620 1417109108 543691642 1122658274 26951105"},
    {"{'inputs':[{'name':'a','type':'uint32','shape':[4]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalFilterBank','inputs':['a',{'type':'int16','values':[9,5,3,1]},{'type':'int16',"
     "'values':[1,5,7,9]},{'type':'int16','values':[0,1,3]},{'type':'int16','values':[0,1,3]},{'type':'int16',"
     "'values':[1,2,1]}],'outputs':[{'type':'uint64','shape':[2]}]}]}",
     "num_channels=2",
     "503136 10895 149971 29 732618 190440 9366 382737 76709 115065 46043 213114",
     "1007524 1104301 1712916 1400499 790163 1110740"},
    {"{'inputs':[{'name':'a','type':'uint64','shape':[3]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalFilterBankSquareRoot','inputs':['a',{'type':'int32','values':1}],"
     "'outputs':[{'type':'uint32','shape':[3]}]}]}",
     "",
     "80 18897 34188301657193 12439 2 962270 268626813 2712145400307 17185779352279",
     "4 68 2923538 56 0 490 8195 823429 2072786"},
    {"{'inputs':[{'name':'a','type':'uint32','shape':[4]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalFilterBankLog','inputs':['a'],'outputs':[{'type':'int16','shape':[4]}]}]}",
     "input_correction_bits=1 output_scale=1400",
     "16 3 4245180 4 206365597 852503985 2 119361 12 93 158502684 1",
     "4852 2508 22334 2911 27774 29760 1941 17336 4449 7316 27404 970"},
    {"{'inputs':[{'name':'a','type':'uint32','shape':[2]}],'layers':[{'op':'CUSTOM',"
     "'custom_code':'SignalFilterBankSpectralSubtraction','inputs':['a'],'outputs':[{'type':'uint32',"
     "'shape':[2]},{'type':'uint32','shape':[2]}]}]}",
     "smoothing=4000 one_minus_smoothing=12384 alternate_smoothing=9000 alternate_one_minus_smoothing=7384 "
     "min_signal_remaining=800 clamping=1 num_channels=2 smoothing_bits=6 spectral_subtraction_bits=14",
     "3004 5 1607 3855 3445 1",
     "2270 2 46937 175 660 1736 60587 135606 1888 0 99623 64"},
    {"{'inputs':[{'name':'a','type':'uint32','shape':[4]},{'name':'b','type':'uint32','shape':[4]}],"
     "'layers':[{'op':'CUSTOM','custom_code':'SignalPCAN','inputs':['a','b',{'type':'int16',"
     "'values':[900,800,700,-200,40,0,540,-150,30,0,420,-90,20]}],'outputs':[{'type':'uint32','shape':[4]}]}]}",
     "snr_shift=5",
     "998 11 640 827 1 0 6 11 1011 21 776 833 6 5 6 11 505 614 497 12 7 11 3 7",
     "325 0 83 93 169 0 115 94 46 53 84 0"},
    {"{'layers':[{'op':'CUSTOM','custom_code':'TFLM_DECODE','inputs':[{'type':'uint8','values':[27,0,0,0]},"
     "{'type':'uint8','values':[0,1,0,0,1,2,4,0,0,0,0,0,0,0,0,0,5,6,7,8,255,254,253,252]}],"
     "'outputs':[{'type':'int8','shape':[2,2],'scale':[0.5,0.5],'axis':1,'zero_point':0}]}]}",
     "",
     "",
     "5 -2 7 -4"},
    {"{'layers':[{'op':'CUSTOM','custom_code':'TFLM_DECODE','inputs':[{'type':'uint8','values':[96,0,0,0]},"
     "{'type':'uint8','values':[2,1,0,0,1,0,0,0,0,0,0,0,0,0,0,0,5,6]}],'outputs':[{'type':'int8','shape':[4],"
     "'scale':0.5,'zero_point':-7}]}]}",
     "",
     "",
     "-7 5 6 -7"},
    {"{'layers':[{'op':'CUSTOM','custom_code':'TFLM_DECODE','inputs':[{'type':'uint8','values':[116,0,0,0]},"
     "{'type':'uint8','values':[1,1,0,0,1,0,0,0,0,0,0,0,0,0,0,0,9,136,1,0,4,136,6,136]}],"
     "'outputs':[{'type':'int8','shape':[4]}]}]}",
     "",
     "",
     "9 6 4 4"},
};
// clang-format on

static Interpreter *interpreter_for(const char *network, const char *options) {
    enum { MOST = 9 };
    const char *keys[MOST];
    float values[MOST];
    int count = 0;
    for (char *at = arena_printf(&arena, "%s", options), *sign; (sign = strchr(at, '=')); count++) {
        *sign = '\0';
        keys[count] = at + (*at == ' ');
        values[count] = strtof(sign + 1, &at);
    }
    model = test_model(&arena, network);
    model.graphs.items->operators.items->custom_options = test_flexbuffer(&arena, keys, values, count);
    Interpreter *interpreter = interpreter_create(&arena, &model, NULL, &error);
    cr_assert(interpreter, "%s: %s", network, error.message);
    return interpreter;
}

static void feed(Interpreter *interpreter, char **text) {
    FOR_EACH (input, &model.graphs.items->inputs) {
        const Tensor *tensor = &model.graphs.items->tensors.items[*input];
        void *data = interpreter_tensor(interpreter, *input);
        for (int64_t i = 0; i < shape_elements(&tensor->shape); i++) {
            if (tensor->type == TYPE_FLOAT32)
                ((float *)data)[i] = strtof(*text, text);
            else
                integer_store(data, tensor->type, i, strtoll(*text, text, 10));
        }
    }
}

static void expect_outputs(const Interpreter *interpreter, char **text, const char *network) {
    FOR_EACH (output, &model.graphs.items->outputs) {
        const Tensor *tensor = &model.graphs.items->tensors.items[*output];
        for (int64_t i = 0; i < shape_elements(&tensor->shape); i++) {
            double got =
                tensor_real_value(&(Tensor){.type = tensor->type}, interpreter_tensor(interpreter, *output), i);
            double want = strtod(*text, text);
            cr_expect(fabs(got - want) < 1e-5, "%s gives %g, not %g", network, got, want);
        }
    }
}

Test(micro_operators, give_tflite_micros_values_and_again_after_a_reset) {
    for (const Example *example = examples; example < examples + COUNT_OF(examples); example++) {
        Interpreter *interpreter = interpreter_for(example->network, example->options);
        for (int round = 0; round < 2; round++) {
            for (char *in = (char *)example->inputs, *out = (char *)example->outputs; *out;) {
                feed(interpreter, &in);
                cr_assert(interpreter_run(interpreter, &error), "%s: %s", example->network, error.message);
                expect_outputs(interpreter, &out, example->network);
            }
            interpreter_reset(interpreter);
        }
    }
}

// With a sanitizer, this also shows that none of them leaves its tensors.
Test(micro_operators, name_the_operator_when_an_option_is_wrong) {
    int refused = 0;
    for (const Example *example = examples; example < examples + COUNT_OF(examples); example++)
        for (const char *sign = example->options; (sign = strchr(sign, '=')); sign++)
            for (const char *const *value = (const char *[]){"-1", "0", "7", "64", "1e12", NULL}; *value; value++) {
                const char *options = arena_printf(&arena, "%.*s=%s%s", (int)(sign - example->options),
                                                   example->options, *value, sign + strcspn(sign, " "));
                if (interpreter_run(interpreter_for(example->network, options), &error))
                    continue;
                assert_contains(error.message, model.graphs.items->operators.items->custom_code);
                refused++;
            }
    cr_assert_gt(refused, 50);
}

Test(micro_operators, a_circular_buffer_ends_the_inferences_between_its_periods) {
    Interpreter *interpreter =
        interpreter_for("{'inputs':[{'shape':[1,1,1,1],'scale':1}],'layers':[{'op':'CUSTOM','custom_code':"
                        "'CIRCULAR_BUFFER','outputs':[{'shape':[1,2,1,1],'scale':1,'variable':true}]},"
                        "{'op':'RELU','scale':1,'zero_point':0}]}",
                        "cycles_max=2");
    char *in = (char *)"1 2 3 4", *out = (char *)"0 0 1 2 0 0 3 4";
    for (int i = 0; i < 4; i++) {
        feed(interpreter, &in);
        cr_assert(interpreter_run(interpreter, &error));
        cr_assert_eq(interpreter_ended_early(interpreter), i % 2 == 0);
        expect_outputs(interpreter, &out, "the buffer");
    }
}
