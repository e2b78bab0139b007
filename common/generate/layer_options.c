// A layer's options, with their defaults and shorthands.
#include "common/base/limits.h"
#include "common/generate/layer.h"

bool draft_read_pair(const cJSON *item, int32_t *height, int32_t *width, Error *error) {
    if (!item || !cJSON_IsArray(item))
        return json_int(item, 1, MAX_WINDOW, height, error) && json_int(item, 1, MAX_WINDOW, width, error);
    if (cJSON_GetArraySize(item) != 2)
        return FAIL(error, "\"%s\" must be one number, or [height, width]", item->string);
    return (json_int(item->child, 1, MAX_WINDOW, height, error) &&
            json_int(item->child->next, 1, MAX_WINDOW, width, error)) ||
           FAIL_IN(error, "\"%s\"", item->string);
}

const char *const *draft_option_choices(int kind, int *count) {
    static const char *const paddings[] = {"same", "valid"}, *const mirrors[] = {"reflect", "symmetric"};
    static const char *const activations[] = {"none", "relu", "relu_n1_to_1", "relu6", "tanh"};
    *count = kind == OPTION_ACTIVATION ? COUNT_OF(activations) : 2;
    return kind == OPTION_ACTIVATION ? activations
           : kind == OPTION_PADDING  ? paddings
           : kind == OPTION_MIRROR   ? mirrors
                                     : NULL;
}

static bool read_option(NetworkDraft *draft, const cJSON *item, OptionKind kind, void *member) {
    double real = 0;
    int count;
    const char *const *choices = draft_option_choices(kind, &count);
    switch (kind) {
    case OPTION_INT:
        return json_int(item, INT32_MIN, INT32_MAX, member, draft->error);
    case OPTION_TYPE:
        return draft_read_type(item, member, draft->error);
    case OPTION_FLOAT:
        if (!json_real(item, &real, draft->error))
            return false;
        *(float *)member = (float)real;
        return true;
    case OPTION_BOOL:
        return json_bool(item, member, draft->error);
    case OPTION_DIMS:
        return draft_read_shape(item, INT32_MIN, member, draft->error);
    case OPTION_STRING:
        return json_string(draft->arena, item, member, draft->error);
    default:
        return json_choice(item, choices, count, member, draft->error);
    }
}

static Options default_options(OpCode code) {
    int32_t stride = code == OP_TRANSPOSE_CONV ? 2 : 1;
    return (Options){
        .padding = is_pool(code) ? PADDING_VALID : PADDING_SAME,
        .activation = code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM ? FUSED_TANH : FUSED_NONE,
        .stride_h = stride,
        .stride_w = stride,
        .dilation_h = 1,
        .dilation_w = 1,
        .depth_multiplier = code == OP_DEPTHWISE_CONV_2D,
        .axis = code == OP_CONCATENATION ? -1 : 0,
        .block_size = has_option(code, "block_size") ? 2 : 0,
        .alpha = code == OP_LEAKY_RELU ? 0.2F : 0,
        .beta = code == OP_SOFTMAX ? 1 : 0,
    };
}

bool layer_read_options(JsonLayer *layer) {
    Options *options = &layer->op.options;
    Error *error = layer->draft->error;
    *options = default_options(layer->op.code);
    const cJSON *pool_kernel = is_pool(layer->op.code) ? json_get(layer->json, "kernel") : NULL;
    if (!draft_read_pair(pool_kernel, &options->filter_h, &options->filter_w, error) ||
        !draft_read_pair(pool_kernel, &options->stride_h, &options->stride_w, error) ||
        !draft_read_pair(json_get(layer->json, "stride"), &options->stride_h, &options->stride_w, error) ||
        !draft_read_pair(json_get(layer->json, "dilation"), &options->dilation_h, &options->dilation_w, error))
        return false;
    for (const OptionField *field = option_set(layer->op.code)->fields; field->name; field++) {
        const cJSON *item = json_get(layer->json, field->name);
        if (item && !read_option(layer->draft, item, field->kind, option_member(options, field)))
            return false;
    }
    return true;
}

// Fills in the options that follow from the operands.
void layer_complete_options(JsonLayer *layer) {
    Options *options = &layer->op.options;
    const Graph *graph = &layer->draft->graph;
    const Tensor *input = data_operand(layer), *second = operator_input(graph, &layer->op, 1);
    OpCode code = layer->op.code;
    if (!input)
        return;
    const Shape *in = &input->shape;
    if (is_pool(code) && options->filter_h == 0 && options->filter_w == 0) {
        options->filter_h = in->dims[1];
        options->filter_w = in->dims[2];
    }
    if (code == OP_DEPTHWISE_CONV_2D && second && in->dims[3] > 0)
        options->depth_multiplier = second->shape.dims[3] / in->dims[3];
    const Tensor *bias = operator_input(graph, &layer->op, code == OP_TRANSPOSE_CONV ? 3 : 2);
    if (has_option(code, "bias_type") && !json_get(layer->json, "bias_type") && input->type == TYPE_INT16 && bias &&
        bias->type == TYPE_INT32)
        options->bias_type = TYPE_INT32;
    if (!has_option(code, "count") || json_get(layer->json, "count"))
        return;
    const cJSON *outputs = json_get(layer->json, "outputs");
    if (code == OP_PACK)
        options->count = layer->op.inputs.count;
    else if (code == OP_UNPACK && options->axis >= -in->rank && options->axis < in->rank)
        options->count = in->dims[(options->axis + in->rank) % in->rank];
    else if (code == OP_SPLIT_V && second)
        options->count = (int32_t)shape_elements(&second->shape);
    else
        options->count = outputs ? cJSON_GetArraySize(outputs) : 2;
}
