// Turns one layer of the text into an operator, filling in what it leaves out.
#include "common/generate/layer.h"

static bool check_keys(const JsonLayer *layer) {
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

static bool read_code(JsonLayer *layer) {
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

static bool read_custom(JsonLayer *layer) {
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

static bool add_intermediates(JsonLayer *layer) {
    const cJSON *listed = json_get(layer->json, "intermediates");
    for (const cJSON *item = listed ? listed->child : NULL; item; item = item->next) {
        int index;
        if (!draft_find_tensor(layer->draft, item, &index))
            return FAIL_IN(layer->draft->error, "its intermediates");
        PUSH(layer->draft->arena, &layer->op.intermediates, index);
    }
    return true;
}

static DataType default_output_type(const JsonLayer *layer) {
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
static bool describe_output(JsonLayer *layer, const cJSON *item, int position, Description *output) {
    NetworkDraft *draft = layer->draft;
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

static bool add_outputs(JsonLayer *layer) {
    NetworkDraft *draft = layer->draft;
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

static bool check_lists(const JsonLayer *layer) {
    static const char *const keys[] = {"inputs", "outputs", "intermediates"};
    const cJSON *first;
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (!json_list(json_get(layer->json, keys[i]), &first, layer->draft->error))
            return false;
    return true;
}

static bool build_operator(JsonLayer *layer) {
    NetworkDraft *draft = layer->draft;
    if (!json_string(draft->scratch, json_get(layer->json, "name"), &layer->name, draft->error) || !check_keys(layer) ||
        !check_lists(layer) || !layer_read_options(layer) || (layer->op.code == OP_CUSTOM && !read_custom(layer)) ||
        !layer_add_operands(layer) || !add_intermediates(layer))
        return false;
    layer_complete_options(layer);
    return add_outputs(layer) && operator_validate(&draft->graph, &layer->op, draft->error);
}

bool draft_add_layer(NetworkDraft *draft, const cJSON *json) {
    JsonLayer layer = {.draft = draft, .json = json, .op.source = draft->graph.operators.count};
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
