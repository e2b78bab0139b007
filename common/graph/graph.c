#include "common/graph/graph.h"

#include "common/base/text.h"

#include <string.h>

const char *op_code_name(OpCode code) {
#define OP_CODE_NAME(name) #name,
    static const char *const names[] = {OP_CODES(OP_CODE_NAME)};
    static const char *const tosa_names[] = {TOSA_CODES(OP_CODE_NAME)};
#undef OP_CODE_NAME
    if (code > TOSA_UNKNOWN && code < TOSA_CODE_END)
        return tosa_names[code - TOSA_UNKNOWN - 1];
    return (unsigned)code < OP_CODE_COUNT && code != OP_PLACEHOLDER_FOR_GREATER_OP_CODES ? names[code] : "UNKNOWN";
}

static const Tensor *listed_tensor(const Graph *graph, const IntList *list, int position) {
    if (position < 0 || position >= list->count || list->items[position] == NO_TENSOR)
        return NULL;
    return &graph->tensors.items[list->items[position]];
}

const Tensor *operator_input(const Graph *graph, const Operator *op, int position) {
    return listed_tensor(graph, &op->inputs, position);
}

const Tensor *operator_output(const Graph *graph, const Operator *op, int position) {
    return listed_tensor(graph, &op->outputs, position);
}

const Metadata *model_metadata(const Model *model, const char *name) {
    FOR_EACH (entry, &model->metadata)
        if (strcmp(entry->name, name) == 0)
            return entry;
    return NULL;
}

bool model_choose_signature(Model *model, const char *key, Error *error) {
    FOR_EACH (signature, &model->signatures)
        if (strcmp(signature->key, key) == 0) {
            model->entry = signature->graph;
            return true;
        }
    Arena arena = {0};
    StringList keys = {0};
    FOR_EACH (signature, &model->signatures)
        PUSH(&arena, &keys, signature->key);
    error_set(error, ERROR_REQUEST, "it has no signature '%s'; %s", key,
              keys.count ? text_suggestion(&arena, key, keys.items, keys.count) : "it names none, so leave that out");
    arena_free(&arena);
    return false;
}

Graph graph_copy(Arena *arena, const Graph *graph) {
    Graph copy = {.name = graph->name, .inputs = graph->inputs, .outputs = graph->outputs, .is_tosa = graph->is_tosa};
    FOR_EACH (tensor, &graph->tensors)
        PUSH(arena, &copy.tensors, *tensor);
    FOR_EACH (op, &graph->operators) {
        PUSH(arena, &copy.operators, *op);
        copy.operators.items[copy.operators.count - 1].source = copy.operators.count - 1;
    }
    return copy;
}
