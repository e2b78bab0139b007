#include "common/formats/tosa/editing.h"

int append_tensor(Arena *arena, Graph *graph, Tensor tensor) {
    PUSH(arena, &graph->tensors, tensor);
    return graph->tensors.count - 1;
}

void append_operator(Arena *arena, Graph *graph, Operator op) {
    op.source = graph->operators.count;
    PUSH(arena, &graph->operators, op);
}

static IntList listed(Arena *arena, const int *tensors, int count) {
    return (IntList){arena_copy(arena, tensors, (size_t)count * sizeof *tensors), count, count};
}

void append_plain_operator(Arena *arena, Graph *graph, OpCode code, const int *inputs, int count, int output) {
    static const TosaAttributes no_attributes = {0};
    append_operator(
        arena, graph,
        (Operator){code, 1, listed(arena, inputs, count), listed(arena, &output, 1), .attributes = &no_attributes});
}

// For each tensor, the operator that writes it, or -1. A variable has its value from the start.
static const int *find_writers(Arena *scratch, const Graph *graph) {
    int *writers = NEW_ARRAY(scratch, int, graph->tensors.count);
    for (int tensor = 0; tensor < graph->tensors.count; tensor++)
        writers[tensor] = -1;
    FOR_EACH (op, &graph->operators)
        FOR_EACH (output, &op->outputs)
            if (!graph->tensors.items[*output].is_variable)
                writers[*output] = (int)(op - graph->operators.items);
    return writers;
}

bool sort_operators(Arena *scratch, Graph *graph, Error *error) {
    enum { UNSEEN, OPEN, PLACED };
    int count = graph->operators.count, placed = 0, depth = 0;
    const int *writers = find_writers(scratch, graph);
    const Operator *given = count ? arena_copy(scratch, graph->operators.items, count * sizeof *given) : NULL;
    int *states = NEW_ARRAY(scratch, int, count), *stack = NEW_ARRAY(scratch, int, count);
    int *inputs_seen = NEW_ARRAY(scratch, int, count);
    for (int root = 0; root < count; root++) {
        if (states[root] == UNSEEN)
            stack[depth++] = root;
        while (depth > 0) {
            int top = stack[depth - 1];
            states[top] = OPEN;
            if (inputs_seen[top] == given[top].inputs.count) {
                states[stack[--depth]] = PLACED;
                graph->operators.items[placed] = given[top];
                graph->operators.items[placed].source = placed;
                placed++;
                continue;
            }
            int writer = writers[given[top].inputs.items[inputs_seen[top]++]];
            if (writer >= 0 && states[writer] == OPEN)
                return FAIL(error, "operator %d (%s) depends on its own output", writer,
                            op_code_name(given[writer].code));
            if (writer >= 0 && states[writer] == UNSEEN)
                stack[depth++] = writer;
        }
    }
    return true;
}
