// Turns one layer of the text into an operator, filling in what it leaves out.
#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/formats/network/draft.h"
#include "common/formats/options.h"

typedef struct {
    Draft *draft;
    const cJSON *json;
    const OperatorRule *rule; // or NULL
    const char *name;         // for the tensors that belong to it
    Operator op;
} Layer;

static bool has_weights(OpCode code) {
    return code == OP_CONV_2D || code == OP_DEPTHWISE_CONV_2D || code == OP_TRANSPOSE_CONV ||
           code == OP_FULLY_CONNECTED;
}

static bool is_pool(OpCode code) {
    return option_set(code)->table == OPTIONS_POOL_2D;
}

static bool has_option(OpCode code, const char *name) {
    const OptionField *field = option_set(code)->fields;
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    return field->name;
}

static bool check_keys(const Layer *layer) {
    OpCode code = layer->op.code;
    bool lstm = code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM;
    const struct {
        const char *name;
        bool applies;
    } shorthands[] = {
        {"kernel", has_option(code, "stride_h")},
        {"stride", has_option(code, "stride_h")},
        {"dilation", has_option(code, "dilation_h")},
        {"filters", code == OP_CONV_2D || code == OP_TRANSPOSE_CONV},
        {"groups", code == OP_CONV_2D},
        {"units", code == OP_FULLY_CONNECTED || lstm},
        {"per_channel", has_weights(code)},
        {"sparsity", has_weights(code)},
        {"coupled_gates", lstm},
        {"intermediates", lstm || !layer->rule},
        {"custom_code", code == OP_CUSTOM},
        {"custom_options", code == OP_CUSTOM},
    };
    const char *keys[32] = {"op", "name", "inputs", "outputs", "type", "scale", "zero_point"};
    int count = 7;
    for (int i = 0; i < COUNT_OF(shorthands); i++)
        if (shorthands[i].applies)
            keys[count++] = shorthands[i].name;
    for (const OptionField *field = option_set(code)->fields; field->name; field++)
        keys[count++] = field->name;
    for (int i = 0; layer->rule && i < MOST_NAMED_OPERANDS; i++)
        if (layer->rule->operands[i].name)
            keys[count++] = layer->rule->operands[i].name;
    return json_check_keys(layer->json, keys, count, layer->draft->error);
}

static bool read_code(Layer *layer) {
    const char *names[OP_CODE_COUNT];
    for (int i = 0; i < OP_CODE_COUNT; i++)
        names[i] = op_code_name((OpCode)i);
    const cJSON *item = json_get(layer->json, "op");
    if (!item)
        return FAIL(layer->draft->error, "a layer is an object with an \"op\", such as \"CONV_2D\"");
    int code = 0;
    if (!json_choice(item, names, OP_CODE_COUNT, &code, layer->draft->error))
        return false;
    layer->op.code = (OpCode)code;
    layer->rule = operator_rule(layer->op.code);
    return true;
}

bool draft_read_pair(const cJSON *item, int32_t *height, int32_t *width, Error *error) {
    if (!cJSON_IsArray(item))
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

static bool read_option(Draft *draft, const cJSON *item, OptionKind kind, void *member) {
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

static bool read_options(Layer *layer) {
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

static bool read_custom(Layer *layer) {
    const cJSON *bytes = json_get(layer->json, "custom_options");
    Description description = {.tensor.type = TYPE_UINT8};
    layer->op.custom_code = "";
    if (!json_string(layer->draft->arena, json_get(layer->json, "custom_code"), &layer->op.custom_code,
                     layer->draft->error) ||
        !draft_describe_tensor(layer->draft, bytes, &description))
        return false;
    if (description.tensor.data)
        layer->op.custom_options = (Bytes){description.tensor.data, (size_t)tensor_bytes(&description.tensor)};
    return true;
}

// NULL until it has been added, and for operators without one.
static const Tensor *data_operand(const Layer *layer) {
    return operator_input(&layer->draft->graph, &layer->op, operator_data_position(layer->op.code));
}

static bool add_indices(Layer *layer, const int32_t *values, int count, const char *name, int *index) {
    Tensor tensor = {.type = TYPE_INT32,
                     .shape = {1, {count}},
                     .data = arena_copy(layer->draft->arena, values, (size_t)count * sizeof *values)};
    return draft_add_tensor(layer->draft, &tensor, name, index);
}

// The output that the forward convolution maps back to the input, as in Keras.
static bool add_transposed_shape(Layer *layer, const char *name, int *index) {
    const Options *options = &layer->op.options;
    Shape shape = data_operand(layer)->shape, filter = operator_input(&layer->draft->graph, &layer->op, 1)->shape;
    for (int axis = 1; axis <= 2; axis++) {
        int64_t stride = axis == 1 ? options->stride_h : options->stride_w;
        int64_t overhang = options->padding == PADDING_VALID ? max64(filter.dims[axis] - stride, 0) : 0;
        shape.dims[axis] = (int32_t)clamp64(shape.dims[axis] * stride + overhang, 0, INT32_MAX);
    }
    shape.dims[3] = filter.dims[0];
    return add_indices(layer, shape.dims, 4, name, index);
}

static bool add_default_operand(Layer *layer, int position, const char *name, int *index) {
    static const int32_t ones[MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    const Tensor *second = operator_input(&layer->draft->graph, &layer->op, 1);
    if (layer->op.code == OP_TRANSPOSE_CONV && second)
        return add_transposed_shape(layer, name, index);
    if (layer->op.code == OP_STRIDED_SLICE && position == 3 && second)
        return add_indices(layer, ones, (int)min64(shape_elements(&second->shape), MAX_RANK), name, index);
    return true;
}

static bool add_literal_operand(Layer *layer, const cJSON *item, OperandRole role, const char *name, int *index) {
    const Tensor *input = data_operand(layer);
    Description description = {.tensor.type = role == ROLE_INDEX ? TYPE_INT32 : input ? input->type : TYPE_INT8};
    Quantisation like = input ? input->quantisation : (Quantisation){0};
    if (!draft_describe_tensor(layer->draft, item, &description))
        return false;
    bool follows = input && role == ROLE_DATA && !(layer->rule->flags & RULE_RESCALES) && like.count == 1;
    if (layer->op.code == OP_PRELU && !description.has_scale) {
        draft_cover_range(layer->draft, &description, -0.1, 0.5);
        description.has_scale = true;
    }
    return add_constant_tensor(layer->draft, &description, follows ? &like : NULL, name, index);
}

static bool add_operand(Layer *layer, int position, const cJSON *item) {
    Draft *draft = layer->draft;
    Operator *op = &layer->op;
    int *index = &op->inputs.items[position];
    OperandRole role = layer->rule ? operand_role(layer->rule, position) : ROLE_OTHER;
    const char *part = layer->rule && position < MOST_NAMED_OPERANDS ? layer->rule->operands[position].name : NULL;
    part = part ? part : arena_printf(draft->scratch, "input %d", position);
    const char *name = arena_printf(draft->scratch, "%s/%s", layer->name, part);
    item = cJSON_IsTrue(item) ? NULL : item;
    bool ok = true;
    if (cJSON_IsNull(item) || cJSON_IsFalse(item))
        *index = NO_TENSOR;
    else if (cJSON_IsString(item))
        ok = draft_find_tensor(draft, item, index);
    else if (!item && position == operator_data_position(op->code))
        *index = draft->previous;
    else if (has_weights(op->code) && role == ROLE_WEIGHTS && data_operand(layer))
        ok = draft_add_weights(draft, layer->json, item, op, name, index);
    else if (role == ROLE_BIAS && data_operand(layer) && op->inputs.items[1] != NO_TENSOR)
        ok = draft_add_bias(draft, item, op, name, index);
    else if (item)
        ok = add_literal_operand(layer, item, role, name, index);
    else if (role == ROLE_INDEX && data_operand(layer))
        ok = add_default_operand(layer, position, name, index);
    return ok || FAIL_IN(draft->error, "its %s", part);
}

typedef LIST(const cJSON *) ItemList;

// What the text says of each operand, by its place in "inputs" or by its name. NULL where it says nothing.
static bool gather_operands(const Layer *layer, ItemList *items) {
    const cJSON *listed = json_get(layer->json, "inputs");
    Draft *draft = layer->draft;
    while (cJSON_GetArraySize(listed) == 1 && items->count < operator_data_position(layer->op.code))
        PUSH(draft->scratch, items, NULL);
    for (const cJSON *item = listed ? listed->child : NULL; item; item = item->next)
        PUSH(draft->scratch, items, item);
    if (!layer->rule && !listed)
        PUSH(draft->scratch, items, NULL);
    for (int i = 0; layer->rule && i < MOST_NAMED_OPERANDS && layer->rule->operands[i].name; i++) {
        const cJSON *named = json_get(layer->json, layer->rule->operands[i].name);
        if (i == items->count)
            PUSH(draft->scratch, items, NULL);
        if (named && items->items[i])
            return FAIL(draft->error, "\"%s\" is also given in \"inputs\"; keep one", named->string);
        if (named)
            items->items[i] = named;
    }
    return true;
}

static bool add_operands(Layer *layer) {
    Operator *op = &layer->op;
    ItemList items = {0};
    if (!gather_operands(layer, &items))
        return false;
    for (int i = 0; i < items.count; i++)
        PUSH(layer->draft->arena, &op->inputs, NO_TENSOR);
    // The others' defaults follow from the data, and those before it (an axis, a shape) from all the rest.
    int data = operator_data_position(op->code);
    for (int step = 0; step < items.count; step++) {
        int position = step <= data ? data - step : step;
        if (!add_operand(layer, position, items.items[position]))
            return false;
    }
    bool keeps_gap = has_weights(op->code) && op->code != OP_TRANSPOSE_CONV; // runtimes expect a place for the bias
    int last = op->inputs.count - 1;
    if (layer->rule && last > 0 && op->inputs.items[last] == NO_TENSOR && !keeps_gap &&
        !(layer->rule->flags & RULE_MANY_INPUTS))
        op->inputs.count--;
    if (op->code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM && op->inputs.count == 1 && data_operand(layer))
        return draft_add_lstm_operands(layer->draft, layer->json, op, layer->name);
    return true;
}

static bool add_intermediates(Layer *layer) {
    const cJSON *listed = json_get(layer->json, "intermediates");
    for (const cJSON *item = listed ? listed->child : NULL; item; item = item->next) {
        int index;
        if (!draft_find_tensor(layer->draft, item, &index))
            return FAIL_IN(layer->draft->error, "its intermediates");
        PUSH(layer->draft->arena, &layer->op.intermediates, index);
    }
    return true;
}

// Fills in the options that follow from the operands.
static void complete_options(Layer *layer) {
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

static DataType default_output_type(const Layer *layer) {
    const Tensor *input = data_operand(layer);
    switch (layer->op.code) {
    case OP_QUANTIZE:
    case OP_READ_VARIABLE:
        return TYPE_INT8;
    case OP_DEQUANTIZE:
        return TYPE_FLOAT32;
    case OP_CAST:
        return layer->op.options.output_type;
    case OP_ARG_MAX:
    case OP_ARG_MIN:
    case OP_SHAPE:
        return layer->op.options.output_type == TYPE_INT64 ? TYPE_INT64 : TYPE_INT32;
    case OP_VAR_HANDLE:
        return TYPE_RESOURCE;
    case OP_EQUAL:
    case OP_NOT_EQUAL:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
        return TYPE_BOOL;
    default:
        return input ? input->type : TYPE_INT8;
    }
}

// `item` is the entry of "outputs", if there is one: a name or a description.
static bool describe_output(Layer *layer, const cJSON *item, int position, Description *output) {
    Draft *draft = layer->draft;
    output->tensor.type = default_output_type(layer);
    if (json_get(layer->json, "name"))
        output->tensor.name = layer->rule && layer->rule->flags & RULE_MANY_OUTPUTS
                                  ? arena_printf(draft->arena, "%s:%d", layer->name, position)
                              : position ? NULL
                                         : arena_printf(draft->arena, "%s", layer->name);
    if (!draft_read_type(json_get(layer->json, "type"), &output->tensor.type, draft->error))
        return false;
    if (item && !(cJSON_IsObject(item) ? draft_describe_tensor(draft, item, output)
                                       : json_string(draft->arena, item, &output->tensor.name, draft->error)))
        return false;
    if (!output->has_scale && !output->has_zero_point && !draft_describe_quantisation(draft, layer->json, output))
        return false;
    const Tensor *hidden = operator_input(&draft->graph, &layer->op, LSTM_OPERAND_HIDDEN);
    if (layer->op.code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM && hidden && !output->has_scale) {
        output->tensor.quantisation = hidden->quantisation;
        output->has_scale = true;
    }
    return !output->tensor.data || FAIL(draft->error, "an output takes no \"values\"");
}

static bool add_outputs(Layer *layer) {
    Draft *draft = layer->draft;
    Operator *op = &layer->op;
    const cJSON *listed = json_get(layer->json, "outputs");
    int flags = layer->rule ? layer->rule->flags : 0;
    int count = listed                      ? cJSON_GetArraySize(listed)
                : flags & RULE_MANY_OUTPUTS ? op->options.count
                                            : !(flags & RULE_NO_OUTPUT);
    OutputShapes shapes;
    op->outputs.count = count;
    if (!graph_validate_size(count, 0, draft->error) || !operator_infer(&draft->graph, op, &shapes, draft->error))
        return false;
    op->outputs.count = 0;
    const cJSON *item = listed ? listed->child : NULL;
    for (int i = 0, index; i < count; i++, item = item ? item->next : NULL) {
        Description output = {0};
        if (shapes.known || (!layer->rule && data_operand(layer)))
            output.tensor.shape = shapes.known ? output_shape(&shapes, i) : data_operand(layer)->shape;
        if (!describe_output(layer, item, i, &output))
            return FAIL_IN(draft->error, "its output");
        if (layer->rule && !shapes.known && !output.has_shape && op->code != OP_VAR_HANDLE)
            return FAIL(draft->error,
                        "its output's shape does not follow from constants; give \"outputs\": [{\"shape\": [...]}]");
        if (!draft_add_tensor(draft, &output.tensor,
                              i ? arena_printf(draft->scratch, "%s:%d", layer->name, i) : layer->name, &index))
            return FAIL_IN(draft->error, "its output");
        PUSH(draft->arena, &op->outputs, index);
        estimate_output(draft, op, index);
        draft_choose_output_scale(draft, op, &output, index);
    }
    if (count > 0 && has_option(op->code, "output_type"))
        op->options.output_type = operator_output(&draft->graph, op, 0)->type;
    return true;
}

static bool check_lists(const Layer *layer) {
    static const char *const keys[] = {"inputs", "outputs", "intermediates"};
    const cJSON *first;
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (!json_list(json_get(layer->json, keys[i]), &first, layer->draft->error))
            return false;
    return true;
}

static bool build_operator(Layer *layer) {
    Draft *draft = layer->draft;
    if (!json_string(draft->scratch, json_get(layer->json, "name"), &layer->name, draft->error) || !check_keys(layer) ||
        !check_lists(layer) || !read_options(layer) || (layer->op.code == OP_CUSTOM && !read_custom(layer)) ||
        !add_operands(layer) || !add_intermediates(layer))
        return false;
    complete_options(layer);
    return add_outputs(layer) && operator_validate(&draft->graph, &layer->op, draft->error);
}

bool draft_add_layer(Draft *draft, const cJSON *json) {
    Layer layer = {.draft = draft, .json = json, .op.source = draft->graph.operators.count};
    if (!read_code(&layer))
        return FAIL_IN(draft->error, "layer %d", layer.op.source);
    char *name = arena_printf(draft->scratch, "%s_%d", op_code_name(layer.op.code), layer.op.source);
    for (char *letter = name; *letter; letter++)
        *letter += *letter >= 'A' && *letter <= 'Z' ? 'a' - 'A' : 0;
    layer.name = name;
    if (!build_operator(&layer)) {
        const char *given = layer.name == name ? "" : arena_printf(draft->scratch, " '%.200s'", layer.name);
        return FAIL_IN(draft->error, "layer %d%s (%s)", layer.op.source, given, op_code_name(layer.op.code));
    }
    layer.op.version = operator_version(&draft->graph, &layer.op);
    PUSH(draft->arena, &draft->graph.operators, layer.op);
    if (layer.op.outputs.count && layer.op.code != OP_VAR_HANDLE)
        draft->previous = layer.op.outputs.items[0];
    return true;
}
