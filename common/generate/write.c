#include "common/base/memory_stream.h"
#include "common/formats/tflite/options.h"
#include "common/generate/draft.h"
#include "common/generate/network.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Arena scratch;
    const Graph *graph;
    const char **names; // unique, for each tensor
    FILE *text;
} NetworkWriter;

// The shortest decimal that reads back as the same float.
static cJSON *float_item(float value) {
    char digits[32];
    for (int precision = 1; precision < 9; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, (double)value);
        if ((float)strtod(digits, NULL) == value)
            return cJSON_CreateNumber(strtod(digits, NULL));
    }
    snprintf(digits, sizeof digits, "%.9g", (double)value);
    return cJSON_CreateNumber(strtod(digits, NULL));
}

static cJSON *integer_item(int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return value > -(INT64_C(1) << 53) && value < INT64_C(1) << 53 ? cJSON_CreateRaw(digits)
                                                                   : cJSON_CreateString(digits);
}

static cJSON *list_item(const void *values, DataType type, int64_t count) {
    cJSON *list = cJSON_CreateArray();
    for (int64_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, type == TYPE_FLOAT32 ? float_item(((const float *)values)[i])
                                                        : integer_item(integer_load(values, type, i)));
    return list;
}

static cJSON *tensor_item(const NetworkWriter *writer, int index) {
    const Tensor *tensor = &writer->graph->tensors.items[index];
    const Quantisation *quantisation = &tensor->quantisation;
    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "name", writer->names[index]);
    cJSON_AddStringToObject(item, "type", type_name(tensor_stored_type(tensor)));
    cJSON_AddItemToObject(item, "shape", list_item(tensor->shape.dims, TYPE_INT32, tensor->shape.rank));
    if (quantisation->count == 1) {
        cJSON_AddItemToObject(item, "scale", float_item(tensor_scale(tensor)));
        cJSON_AddNumberToObject(item, "zero_point", tensor_zero_point(tensor));
    } else if (quantisation->count || type_needs_scale(tensor->type) || !tensor->data) {
        cJSON_AddItemToObject(item, "scale", list_item(quantisation->scales, TYPE_FLOAT32, quantisation->count));
    }
    if (quantisation->count > 1) {
        cJSON_AddItemToObject(item, "zero_point",
                              list_item(quantisation->zero_points, TYPE_INT32, quantisation->count));
        cJSON_AddNumberToObject(item, "axis", quantisation->axis);
    }
    if (tensor->is_variable)
        cJSON_AddTrueToObject(item, "variable");
    if (tensor->data && shape_elements(&tensor->shape) > 0)
        cJSON_AddItemToObject(item, "values", list_item(tensor->data, tensor->type, shape_elements(&tensor->shape)));
    return item;
}

static cJSON *option_item(OptionKind kind, const void *member) {
    int count;
    const char *const *choices = draft_option_choices(kind, &count);
    switch (kind) {
    case OPTION_INT:
        return cJSON_CreateNumber(*(const int32_t *)member);
    case OPTION_TYPE:
        return cJSON_CreateString(type_name(*(const DataType *)member));
    case OPTION_FLOAT:
        return float_item(*(const float *)member);
    case OPTION_BOOL:
        return cJSON_CreateBool(*(const bool *)member);
    case OPTION_DIMS:
        return list_item(((const Shape *)member)->dims, TYPE_INT32, ((const Shape *)member)->rank);
    case OPTION_STRING:
        return *(const char *const *)member ? cJSON_CreateString(*(const char *const *)member) : cJSON_CreateNull();
    default:
        return cJSON_CreateString(choices[*(const int *)member]);
    }
}

static cJSON *names_item(const NetworkWriter *writer, const IntList *tensors) {
    cJSON *list = cJSON_CreateArray();
    FOR_EACH (index, tensors)
        cJSON_AddItemToArray(list,
                             *index == NO_TENSOR ? cJSON_CreateNull() : cJSON_CreateString(writer->names[*index]));
    return list;
}

static cJSON *layer_item(const NetworkWriter *writer, const Operator *op) {
    const OperatorRule *rule = operator_rule(op->code);
    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "op", op_code_name(op->code));
    cJSON_AddItemToObject(item, "inputs", names_item(writer, &op->inputs));
    if (rule && operand_role(rule, op->inputs.count) == ROLE_BIAS)
        cJSON_AddFalseToObject(item, "bias");
    for (const OptionField *field = option_set(op->code)->fields; field->name; field++)
        cJSON_AddItemToObject(item, field->name, option_item(field->kind, option_member(&op->options, field)));
    if (op->code == OP_CUSTOM) {
        cJSON_AddStringToObject(item, "custom_code", op->custom_code ? op->custom_code : "");
        cJSON_AddItemToObject(item, "custom_options",
                              list_item(op->custom_options.data, TYPE_UINT8, (int64_t)op->custom_options.size));
    }
    if (op->intermediates.count)
        cJSON_AddItemToObject(item, "intermediates", names_item(writer, &op->intermediates));
    cJSON *outputs = cJSON_AddArrayToObject(item, "outputs");
    FOR_EACH (index, &op->outputs)
        cJSON_AddItemToArray(outputs, tensor_item(writer, *index));
    return item;
}

// Prints and frees `item`.
static void print_item(NetworkWriter *writer, const char *before, cJSON *item) {
    char *text = cJSON_PrintUnformatted(item);
    cJSON_Delete(item);
    if (!text)
        out_of_memory();
    fprintf(writer->text, "%s%s", before, text);
    cJSON_free(text);
}

// Each entry of a list has a line of its own.
static const char *separator(int position) {
    return position ? ",\n    " : "\n    ";
}

static void choose_names(NetworkWriter *writer) {
    Map taken = {0};
    writer->names = NEW_ARRAY(&writer->scratch, const char *, writer->graph->tensors.count);
    for (int i = 0; i < writer->graph->tensors.count; i++) {
        const char *name = writer->graph->tensors.items[i].name;
        name = name && *name ? name : "tensor";
        while (map_find(&taken, map_text_key(name)) >= 0)
            name = arena_printf(&writer->scratch, "%s_%d", name, i);
        *map_slot(&writer->scratch, &taken, map_text_key(name)) = i;
        writer->names[i] = name;
    }
}

// The tensors that are used but are neither inputs nor computed.
static IntList constants_of(NetworkWriter *writer) {
    const Graph *graph = writer->graph;
    bool *listed = NEW_ARRAY(&writer->scratch, bool, graph->tensors.count + 1) + 1; // so that NO_TENSOR has a place
    FOR_EACH (index, &graph->outputs)
        listed[*index] = true;
    FOR_EACH (op, &graph->operators) {
        FOR_EACH (index, &op->inputs)
            listed[*index] = true;
        FOR_EACH (index, &op->intermediates)
            listed[*index] = true;
    }
    FOR_EACH (index, &graph->inputs)
        listed[*index] = false;
    FOR_EACH (op, &graph->operators)
        FOR_EACH (index, &op->outputs)
            listed[*index] = false;
    IntList constants = {0};
    for (int i = 0; i < graph->tensors.count; i++)
        if (listed[i])
            PUSH(&writer->scratch, &constants, i);
    return constants;
}

static void print_tensors(NetworkWriter *writer, const char *key, const IntList *tensors) {
    fprintf(writer->text, ",\n  \"%s\": [", key);
    for (int i = 0; i < tensors->count; i++)
        print_item(writer, separator(i), tensor_item(writer, tensors->items[i]));
    fputs("\n  ]", writer->text);
}

static void print_graph(NetworkWriter *writer, const Graph *graph) {
    writer->graph = graph;
    choose_names(writer);
    IntList constants = constants_of(writer);
    print_item(writer, "\n  \"name\": ", cJSON_CreateString(graph->name ? graph->name : ""));
    print_tensors(writer, "inputs", &graph->inputs);
    print_tensors(writer, "constants", &constants);
    fputs(",\n  \"layers\": [", writer->text);
    for (int i = 0; i < graph->operators.count; i++)
        print_item(writer, separator(i), layer_item(writer, &graph->operators.items[i]));
    print_item(writer, "\n  ],\n  \"outputs\": ", names_item(writer, &graph->outputs));
}

static bool has_text_form(const Tensor *tensor) {
    int64_t floats = tensor->data && tensor->type == TYPE_FLOAT32 ? shape_elements(&tensor->shape) : 0;
    for (int64_t i = 0; i < floats; i++)
        if (!isfinite(((const float *)tensor->data)[i]))
            return false;
    return !tensor->packed.size && !tensor->block_tensors.count && tensor->type < TYPE_COUNT &&
           (!tensor->data || draft_can_be_constant(tensor->type));
}

static bool check_expressible(const Graph *graph, Error *error) {
    FOR_EACH (tensor, &graph->tensors)
        if (!has_text_form(tensor))
            return FAIL(error, "a JSON network cannot hold the values of '%.200s'", tensor->name);
    FOR_EACH (op, &graph->operators) {
        const FlatRecord *options = flat_table(op->record, OPERATOR_OPTIONS);
        bool unknown = options && options->layout->fields && *options->layout->fields && !option_set(op->code)->table;
        if (unknown || op->newer_code || flat_table(op->record, OPERATOR_OPTIONS2))
            return FAIL(error, "a JSON network cannot hold the options of %s", op_code_name(op->code));
    }
    return true;
}

bool network_write(Arena *arena, const Model *model, Bytes *text, Error *error) {
    FOR_EACH (graph, &model->graphs)
        if (!check_expressible(graph, error))
            return false;
    MemoryStream *memory = memory_stream_open();
    NetworkWriter writer = {.text = memory->file};
    fprintf(writer.text, "{\n  \"version\": %d,", NETWORK_VERSION);
    if (model->description) {
        print_item(&writer, "\n  \"description\": ", cJSON_CreateString(model->description));
        fputc(',', writer.text);
    }
    for (int i = 0; i < model->graphs.count; i++) {
        fputs(i == 0 ? "" : i == 1 ? ",\n  \"subgraphs\": [{" : "}, {", writer.text);
        print_graph(&writer, &model->graphs.items[i]);
    }
    fputs(model->graphs.count > 1 ? "}]\n}\n" : "\n}\n", writer.text);
    *text = memory_stream_close(arena, memory);
    arena_free(&writer.scratch);
    return true;
}
