// A layer's operands: named, written in place or made up.
#include "common/base/integers.h"
#include "common/generate/layer.h"

static bool add_indices(JsonLayer *layer, const int32_t *values, int count, const char *name, int *index) {
    Tensor tensor = {.type = TYPE_INT32,
                     .shape = {1, {count}},
                     .data = arena_copy(layer->draft->arena, values, (size_t)count * sizeof *values)};
    return draft_add_tensor(layer->draft, &tensor, name, index);
}

// The output that the forward convolution maps back to the input, as in Keras.
static bool add_transposed_shape(JsonLayer *layer, const char *name, int *index) {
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

static bool add_default_operand(JsonLayer *layer, int position, const char *name, int *index) {
    static const int32_t ones[MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    const Tensor *second = operator_input(&layer->draft->graph, &layer->op, 1);
    if (layer->op.code == OP_TRANSPOSE_CONV && second)
        return add_transposed_shape(layer, name, index);
    if (layer->op.code == OP_STRIDED_SLICE && position == 3 && second)
        return add_indices(layer, ones, (int)min64(shape_elements(&second->shape), MAX_RANK), name, index);
    return true;
}

static bool add_literal_operand(JsonLayer *layer, const cJSON *item, OperandRole role, const char *name, int *index) {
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

static bool add_operand(JsonLayer *layer, int position, const cJSON *item) {
    NetworkDraft *draft = layer->draft;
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
static bool gather_operands(const JsonLayer *layer, ItemList *items) {
    const cJSON *listed = json_get(layer->json, "inputs");
    NetworkDraft *draft = layer->draft;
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

bool layer_add_operands(JsonLayer *layer) {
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
