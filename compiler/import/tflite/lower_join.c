// Each input of a CONCATENATION or PACK is copied into its box of the output.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/tables.h"
#include "compiler/legalise/pointwise.h"

static bool is_rescaled(const Tensor *input, const Tensor *output) {
    return input->quantisation.count && output->quantisation.count && type_bytes(output->type) == 1 &&
           (tensor_scale(input) != tensor_scale(output) || tensor_zero_point(input) != tensor_zero_point(output));
}

// TFLite rescales bytes in floating point, so the table comes from the reference, on a concatenation of this input
// alone.
static bool add_rescaled(Builder *builder, const Operator *op, int position, Array to) {
    Operator alone = *op;
    alone.inputs.items += position;
    alone.inputs.count = 1;
    alone.options.axis = 0;
    const uint8_t *table = tabulate(builder, &alone, NULL);
    if (table)
        add_byte_table(builder, moved_input(builder, op, position), table, to);
    return table;
}

bool lower_concatenation(Builder *builder, const Operator *op) {
    const Tensor *output = operator_output(graph_of(builder), op, 0);
    Array whole = tensor_array(builder, op->outputs.items[0]);
    int axis = positive_axis(op->options.axis, whole.rank);
    int64_t at = 0;
    for (int i = 0; i < op->inputs.count; i++) {
        Array from = moved_input(builder, op, i), to = array_slice(whole, axis, at, from.dims[axis], 1);
        if (!is_rescaled(operator_input(graph_of(builder), op, i), output))
            add_permuting_copy(builder, from, to);
        else if (!add_rescaled(builder, op, i, to))
            return false;
        at += from.dims[axis];
    }
    return true;
}

bool lower_pack(Builder *builder, const Operator *op) {
    Array whole = tensor_array(builder, op->outputs.items[0]);
    int axis = positive_axis(op->options.axis, whole.rank);
    for (int i = 0; i < op->inputs.count; i++)
        add_permuting_copy(builder, array_insert_axis(moved_input(builder, op, i), axis, 1),
                           array_slice(whole, axis, i, 1, 1));
    return true;
}
