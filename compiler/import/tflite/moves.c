// compose-moves: a move that reads another's output reads that one's input instead, through both sets of strides. The
// first is then dead, and transposes that cancel leave an identity copy.
#include "compiler/import/tflite/moves.h"

#include "compiler/import/tflite/lowerings.h"

#include "compiler/legalise/pointwise.h"
static bool reads_through_strides(const Builder *builder, const Operator *op, int position) {
    if (op->code == OP_BATCH_MATMUL)
        return position == 1;
    static const Switch moves[] = {SWITCH_LOWER_RESHAPE, SWITCH_LOWER_TRANSPOSE, SWITCH_LOWER_SLICE,
                                   SWITCH_LOWER_GATHER, SWITCH_LOWER_JOIN};
    const Lowering *lowering = op->code == OP_SCATTER_ND ? NULL : lowering_for(op->code);
    for (int i = 0; lowering && i < COUNT_OF(moves); i++)
        if (lowering->enabled_by == moves[i])
            return is_enabled(builder->options, moves[i]);
    return false;
}

// A tensor that something else reads must be written anyway, and is then the better place to read from. The others
// get an origin, which has no buffer until a move fills it in.
void find_composable_moves(Builder *builder) {
    const Graph *graph = graph_of(builder);
    int *moves = NEW_ARRAY(builder->scratch, int, graph->tensors.count);
    importer_of(builder)->origins = NEW_ARRAY(builder->scratch, Array *, graph->tensors.count);
    if (!is_enabled(builder->options, SWITCH_COMPOSE_MOVES))
        return;
    FOR_EACH (op, &graph->operators) {
        FOR_EACH (input, &op->inputs)
            if (*input != NO_TENSOR && reads_through_strides(builder, op, (int)(input - op->inputs.items)) &&
                ++moves[*input] == importer_of(builder)->readers[*input] && tensor_producer(builder, *input)) {
                importer_of(builder)->origins[*input] = NEW(builder->scratch, Array);
                importer_of(builder)->origins[*input]->buffer = NO_BUFFER;
            }
    }
}

Array moved_input(const Builder *builder, const Operator *op, int position) {
    const Array *origin = importer_of(builder)->origins[op->inputs.items[position]];
    return origin && origin->buffer != NO_BUFFER ? *origin : tensor_array(builder, op->inputs.items[position]);
}

// A variable may be written again before the next move reads it.
static bool may_change(const Builder *builder, int buffer) {
    return buffer < graph_of(builder)->tensors.count && graph_of(builder)->tensors.items[buffer].is_variable;
}

void add_move(Builder *builder, Array from, int tensor) {
    Array to = tensor_array(builder, tensor);
    bool same_shape = array_restride(&from, &to);
    add_permuting_copy(builder, from, array_reshape(to, from.rank, from.dims));
    if (same_shape && importer_of(builder)->origins[tensor] && !may_change(builder, from.buffer))
        *importer_of(builder)->origins[tensor] = from;
}

bool require_constant(Builder *builder, const Operator *op, int position, const char *what) {
    if (operator_input(graph_of(builder), op, position)->data)
        return true;
    return GIVE_UP(builder,
                   "its %s computed, and the NPU's addresses are fixed when compiling; export the model with "
                   "constants there",
                   what);
}

int64_t constant_at(const Builder *builder, const Operator *op, int position, int64_t index) {
    const Tensor *tensor = operator_input(graph_of(builder), op, position);
    return integer_load(tensor->data, tensor->type, index);
}
