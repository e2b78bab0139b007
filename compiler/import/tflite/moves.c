// compose-moves: a move that reads another's output reads that one's input instead, through both sets of strides. The
// first is then dead, and transposes that cancel leave an identity copy.
#include "compiler/import/tflite/moves.h"

#include "compiler/import/tflite/lowerings.h"

#include "compiler/legalise/pointwise.h"
static bool reads_through_strides(const Builder *builder, const Operator *op) {
    static const Switch moves[] = {SWITCH_LOWER_RESHAPE, SWITCH_LOWER_TRANSPOSE, SWITCH_LOWER_SLICE,
                                   SWITCH_LOWER_GATHER, SWITCH_LOWER_JOIN};
    const Lowering *lowering = lowering_for(op->code);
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
        if (!reads_through_strides(builder, op))
            continue;
        FOR_EACH (input, &op->inputs)
            if (*input != NO_TENSOR && ++moves[*input] == importer_of(builder)->readers[*input] &&
                tensor_producer(builder, *input)) {
                importer_of(builder)->origins[*input] = NEW(builder->scratch, Array);
                importer_of(builder)->origins[*input]->buffer = NO_BUFFER;
            }
    }
}

Array moved_input(const Builder *builder, const Operator *op, int position) {
    const Array *origin = importer_of(builder)->origins[op->inputs.items[position]];
    return origin && origin->buffer != NO_BUFFER ? *origin : tensor_array(builder, op->inputs.items[position]);
}

// Gives `array` the shape of `like` without moving anything, if strides can say that.
static bool restride(Array *array, const Array *like) {
    Array result = *array;
    result.rank = like->rank;
    int source = array->rank;
    int64_t left = 1, stride = type_bytes(array->type); // of the run of evenly spaced elements that is being cut up
    for (int axis = like->rank - 1; axis >= 0; axis--) {
        while (left % like->dims[axis] != 0) {
            if (array->dims[--source] == 1)
                continue;
            if (left > 1 && array->strides[source] != stride * left)
                return false;
            stride = left > 1 ? stride : array->strides[source];
            left *= array->dims[source];
        }
        result.dims[axis] = like->dims[axis];
        result.strides[axis] = stride;
        stride *= like->dims[axis];
        left /= like->dims[axis];
    }
    *array = result;
    return true;
}

// A variable may be written again before the next move reads it.
static bool may_change(const Builder *builder, int buffer) {
    return buffer < graph_of(builder)->tensors.count && graph_of(builder)->tensors.items[buffer].is_variable;
}

void add_move(Builder *builder, Array from, int tensor) {
    Array to = tensor_array(builder, tensor);
    bool same_shape = restride(&from, &to);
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
