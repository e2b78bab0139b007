#include "tests/support/networks.h"

#include "common/base/list.h"

#include <string.h>

#define MAP "'shape':[1,8,6,4]"
#define MAP16 MAP ",'type':'int16'"
#define MAPU8 MAP ",'type':'uint8'"

// clang-format off
const SampleNetwork sample_networks[] = {
    {MAP, "{'op':'CONV_2D','filters':5,'kernel':[3,2],'stride':2,'activation':'relu6'}", "[1,4,3,5]"},
    {MAPU8, "{'op':'CONV_2D','filters':6,'dilation':[3,1],'padding':'valid','sparsity':0.5}", "[1,2,4,6]"},
    {MAP16, "{'op':'CONV_2D','filters':6,'groups':2,'bias':{'type':'int32'}}", "[1,8,6,6]"},
    {MAP, "{'op':'CONV_2D','weights':{'name':'w'}},{'op':'CONV_2D','weights':'w','bias':false}", "[1,8,6,4]"},
    {MAP ",'type':'float32'", "{'op':'CONV_2D','filters':3},{'op':'QUANTIZE'}", "[1,8,6,3]"},
    {MAP, "{'op':'DEPTHWISE_CONV_2D','depth_multiplier':2,'stride_h':3,'activation':'relu'}", "[1,3,6,8]"},
    {MAP, "{'op':'TRANSPOSE_CONV','filters':3}", "[1,16,12,3]"},
    {MAP16, "{'op':'TRANSPOSE_CONV','kernel':4,'padding':'valid','bias':false}", "[1,18,14,4]"},
    {MAP, "{'op':'FULLY_CONNECTED','units':24}", "[1,24]"},
    {MAP16, "{'op':'FULLY_CONNECTED','units':7,'keep_dims':true,'per_channel':true}", "[1,8,6,7]"},
    {MAP, "{'op':'BATCH_MATMUL','inputs':['x','x'],'adj_y':true}", "[1,8,6,6]"},
    {MAP, "{'op':'BATCH_MATMUL','other':{'shape':[6,3]},'adj_x':true}", "[1,8,4,3]"},
    {"'shape':[2,5,6]", "{'op':'UNIDIRECTIONAL_SEQUENCE_LSTM','units':9}", "[2,5,9]"},
    {"'shape':[5,2,6]", "{'op':'UNIDIRECTIONAL_SEQUENCE_LSTM','time_major':true,'coupled_gates':true,'cell_clip':2}",
     "[5,2,6]"},
    {MAP, "{'op':'MAX_POOL_2D','kernel':2},{'op':'AVERAGE_POOL_2D','kernel':3,'stride':1,'padding':'same'}",
     "[1,4,3,4]"},
    {"'shape':[1,3,3,32]", "{'op':'AVERAGE_POOL_2D'}", "[1,1,1,32]"},
    {MAP, "{'op':'MEAN','axes':[1],'keep_dims':true}", "[1,1,6,4]"},
    {MAP, "{'op':'SUM','axes':[-1,-1]}", "[1,8,6]"},
    {MAP, "{'op':'REDUCE_MAX','axes':3},{'op':'REDUCE_MIN','axes':[0]}", "[8,6]"},
    {MAP, "{'op':'ARG_MAX','axis':3}", "[1,8,6]"},
    {MAP, "{'op':'ARG_MIN','axis':1,'type':'int64'}", "[1,6,4]"},
    {MAP, "{'op':'RESIZE_BILINEAR','size':[16,12],'half_pixel_centers':true}", "[1,16,12,4]"},
    {MAP, "{'op':'RESIZE_NEAREST_NEIGHBOR','size':[5,11],'align_corners':true}", "[1,5,11,4]"},
    {MAP, "{'op':'ADD','other':{'shape':[2,1,1,4]}},{'op':'SUB','other':'x','activation':'relu'}", "[2,8,6,4]"},
    {MAP16, "{'op':'LOGISTIC','name':'gate'},{'op':'MUL','inputs':['x','gate']}", "[1,8,6,4]"},
    {MAP, "{'op':'SQUARED_DIFFERENCE','other':{'shape':[6,1]}}", "[1,8,6,4]"},
    {MAPU8, "{'op':'MAXIMUM','other':40},{'op':'MINIMUM','other':[200,210,220,230]}", "[1,8,6,4]"},
    {MAP ",'type':'int32'", "{'op':'MUL','other':{'shape':[4]}},{'op':'FLOOR_DIV','other':7}", "[1,8,6,4]"},
    {MAP, "{'op':'DEQUANTIZE'},{'op':'DIV','other':1.5},{'op':'NEG'},{'op':'QUANTIZE','type':'uint8'}", "[1,8,6,4]"},
    {MAP, "{'op':'GREATER','other':{'shape':[4]}},{'op':'CAST','type':'int32'}", "[1,8,6,4]"},
    {MAP, "{'op':'PRELU','alpha':{'shape':[4]}},{'op':'LEAKY_RELU','alpha':0.5},{'op':'HARD_SWISH'}", "[1,8,6,4]"},
    {MAP ",'scale':0.01", "{'op':'GELU'},{'op':'TANH'},{'op':'EXP'},{'op':'LOG'},{'op':'ABS'}", "[1,8,6,4]"},
    {MAP, "{'op':'RELU'},{'op':'RELU6'},{'op':'RELU_N1_TO_1'},{'op':'RELU_0_TO_1'}", "[1,8,6,4]"},
    {MAP ",'zero_point':-128", "{'op':'RSQRT'}", "[1,8,6,4]"},
    {MAP, "{'op':'SOFTMAX','beta':0.5}", "[1,8,6,4]"},
    {MAP, "{'op':'SOFTMAX','type':'int16'}", "[1,8,6,4]"},
    {MAP, "{'op':'LOG_SOFTMAX'}", "[1,8,6,4]"},
    {MAP, "{'op':'L2_NORMALIZATION'}", "[1,8,6,4]"},
    {MAP, "{'op':'RESHAPE','shape':[-1,1,3]},{'op':'SQUEEZE'},{'op':'EXPAND_DIMS','axis':-1}", "[64,3,1]"},
    {MAP, "{'op':'SQUEEZE','dims':[0]},{'op':'TRANSPOSE','perm':[2,0,1]},{'op':'REVERSE_V2','axes':[1]}", "[4,8,6]"},
    {MAP, "{'op':'PAD','paddings':[[0,0],[1,0],[0,1],[0,0]]},{'op':'CONV_2D','padding':'valid'}", "[1,7,5,4]"},
    {MAP, "{'op':'PADV2','paddings':[[0,0],[0,0],[0,0],[1,0]],'value':9}", "[1,8,6,5]"},
    {MAP, "{'op':'MIRROR_PAD','paddings':[[0,0],[2,1],[0,6],[0,0]],'mirror_mode':'symmetric'}", "[1,11,12,4]"},
    {MAP, "{'op':'TILE','multiples':[1,2,1,3]},{'op':'BROADCAST_TO','shape':[2,16,6,12]}", "[2,16,6,12]"},
    {MAP, "{'op':'SHAPE','name':'s'},{'op':'RESHAPE','inputs':['x','s'],'outputs':[{" MAP "}]}", "[1,8,6,4]"},
    {MAP, "{'op':'SPACE_TO_DEPTH'},{'op':'DEPTH_TO_SPACE','block_size':4}", "[1,16,12,1]"},
    {MAP, "{'op':'SPACE_TO_BATCH_ND','block':[3,2],'paddings':[[0,1],[0,0]]},"
          "{'op':'BATCH_TO_SPACE_ND','block':[2,1],'crops':[[1,0],[0,1]]}", "[3,5,2,4]"},
    {MAP, "{'op':'CONV_2D','name':'a','activation':'relu'},{'op':'CONV_2D','name':'b','filters':3},"
          "{'op':'CONCATENATION','inputs':['a','b']}", "[1,8,6,7]"},
    {MAP, "{'op':'UNPACK','name':'u','axis':3},{'op':'PACK','inputs':['u:3','u:0'],'axis':1}", "[1,2,8,6]"},
    {MAP, "{'op':'SPLIT','axis':2,'count':3}", "[1,8,2,4]"},
    {MAP, "{'op':'SPLIT_V','sizes':[3,-1],'axis':1,'outputs':['top','rest']}", "[1,5,6,4]"},
    {MAP, "{'op':'SLICE','begin':[0,2,1,0],'size':[1,3,-1,4]}", "[1,3,5,4]"},
    {MAP, "{'op':'STRIDED_SLICE','begin':[0,-1,1],'end':[1,0,6],'strides':[1,-3,2],'shrink_axis_mask':1}", "[3,3,4]"},
    {MAP, "{'op':'STRIDED_SLICE','begin':[0,0,1],'end':[0,0,0],'ellipsis_mask':1,'new_axis_mask':2,'end_mask':4}",
     "[1,8,6,1,3]"},
    {MAP, "{'op':'GATHER','indices':[[5,0],[2,2]],'axis':2}", "[1,8,2,2,4]"},
    {MAP, "{'op':'SCATTER_ND','indices':[[2]],'shape':[3,8,6,4]}", "[3,8,6,4]"},
    {MAP, "{'op':'GATHER_ND','indices':[[0,7],[0,1],[0,2]]}", "[3,6,4]"},
    {MAP, "{'op':'VAR_HANDLE','name':'v','shared_name':'state'},{'op':'ASSIGN_VARIABLE','variable':'v'},"
          "{'op':'READ_VARIABLE','variable':'v','outputs':[{" MAP "}]}", "[1,8,6,4]"},
};
// clang-format on

const int sample_network_count = COUNT_OF(sample_networks);

Bytes sample_network_text(Arena *arena, const SampleNetwork *sample) {
    char *text = arena_printf(arena, "{'inputs':[{'name':'x',%s}],'layers':[%s]}", sample->input, sample->layers);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return (Bytes){(const uint8_t *)text, strlen(text)};
}
