// One layer on its way to being an operator.
#pragma once

#include "common/formats/tflite/options.h"
#include "common/generate/draft.h"

typedef struct {
    NetworkDraft *draft;
    const cJSON *json;
    const OperatorRule *rule; // or NULL
    const char *name;         // for the tensors that belong to it
    Operator op;
} JsonLayer;

static inline bool has_weights(OpCode code) {
    return code == OP_CONV_2D || code == OP_DEPTHWISE_CONV_2D || code == OP_TRANSPOSE_CONV ||
           code == OP_FULLY_CONNECTED;
}

static inline bool is_pool(OpCode code) {
    return option_set(code)->table == OPTIONS_POOL_2D;
}

static inline bool has_option(OpCode code, const char *name) {
    const OptionField *field = option_set(code)->fields;
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    return field->name;
}

// NULL until it has been added, and for operators without one.
static inline const Tensor *data_operand(const JsonLayer *layer) {
    return operator_input(&layer->draft->graph, &layer->op, operator_data_position(layer->op.code));
}

// In the order they are called.
bool layer_read_options(JsonLayer *layer);
bool layer_add_operands(JsonLayer *layer);
void layer_complete_options(JsonLayer *layer);
