#include "common/formats/tflite/tflite_schema.h"

#include "common/base/list.h"

// clang-format off
#define ONE(layout) {&(layout), 1}
#define ANY_OF(layouts) {layouts, COUNT_OF(layouts)}
#define OPTION_TABLE_LAYOUT(name, letters) {.fields = (letters)},

const FlatLayout tflite_option_layouts[OPTION_TABLE_COUNT] = {OPTION_TABLES(OPTION_TABLE_LAYOUT)};

// The BuiltinOptions2 union, which serves the StableHLO operators.
static const FlatLayout option2_layouts[] = {
    {0}, {.fields = "8"}, {.fields = "l"}, {.fields = "lll"}, {.fields = "llllb88l88l88l88i"}, {.fields = "s1s4ib"}, 
    {.fields = "l4"}, {.fields = "1lll814"}, {.fields = "44"}, {.fields = "l"}, {.fields = "lll"}, {.fields = "8"}, 
    {.fields = "lllli"}, {.fields = "lllll4"}, {.fields = "814"}, {.fields = "44"}, {.fields = "lll8l1"}, 
    {.fields = "l"}, {.fields = ""}, {.fields = "1"}, {.fields = "4"}, {.fields = "s4b14"}, {.fields = ""}, 
    {.fields = "i"},
};

static const FlatLayout quantisation_details[] = {{0}, {.fields = "a"}, {.fields = "444"}, {.fields = "444i"}};
static const FlatLayout sparse_indices[] = {{0}, {.fields = "i"}, {.fields = "h"}, {.fields = "b"}};
static const FlatLayout sparse_dimension = {"141U1U", {ANY_OF(sparse_indices), ANY_OF(sparse_indices)}};
static const FlatLayout sparsity = {"iiV", {ONE(sparse_dimension)}};
static const FlatLayout variant_type = {.fields = "i11"};

const FlatLayout tflite_quantisation_layout = {"iiil1U4", {ANY_OF(quantisation_details)}};
const FlatLayout tflite_tensor_layout = {"i14sT1Ti1V4", {ONE(tflite_quantisation_layout), ONE(sparsity), ONE(variant_type)}};
const FlatLayout tflite_code_layout = {.fields = "1s44"};
const FlatLayout tflite_operator_layout = {"4ii1Ub1bi881U4", {ANY_OF(tflite_option_layouts), ANY_OF(option2_layouts)}};
const FlatLayout tflite_graph_layout = {"ViiVs", {ONE(tflite_tensor_layout), ONE(tflite_operator_layout)}};
const FlatLayout tflite_buffer_layout = {.fields = "a88"};
const FlatLayout tflite_entry_layout = {.fields = "s4"};
const FlatLayout tflite_signature_layout = {"VVss4", {ONE(tflite_entry_layout), ONE(tflite_entry_layout)}};
const FlatLayout tflite_model_layout = {
    "4VVsViVV", {ONE(tflite_code_layout), ONE(tflite_graph_layout), ONE(tflite_buffer_layout), ONE(tflite_entry_layout), ONE(tflite_signature_layout)}};
// clang-format on
