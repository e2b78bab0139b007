#include "common/graph/graph.h"

#include <string.h>

const char *op_code_name(OpCode code) {
#define OP_CODE_NAME(name) #name,
    static const char *const names[] = {OP_CODES(OP_CODE_NAME)};
#undef OP_CODE_NAME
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
