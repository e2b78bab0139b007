// However many operators lie between an 8-bit tensor and a result that depends on it alone, as in x * sigmoid(x), that
// result is one table. Each operator is tabulated over the values of that root, and those that lead to it die.
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/tables.h"
#include "compiler/legalise/pointwise.h"

typedef struct ByteFunction {
    int root;
    const uint8_t *values; // for each value of the root; NULL if the tensor is the root itself
} ByteFunction;

static bool is_pointwise(const Operator *op) {
    static LowerFunction *const pointwise[] = {
        lower_add, lower_mul, lower_squared_difference, lower_min_max, lower_quantize, lower_activation, lower_prelu};
    for (int i = 0; i < COUNT_OF(pointwise); i++)
        if (lowering_for(op->code)->lower == pointwise[i])
            return true;
    return false;
}

bool merge_functions(Builder *builder, const Operator *op) {
    const Tensor *output = operator_output(graph_of(builder), op, 0);
    if (type_bytes(output->type) != 1 || !is_pointwise(op) || !is_enabled(builder->options, SWITCH_MERGE_FUNCTIONS))
        return false;
    const void *values[2] = {0};
    int root = NO_TENSOR, direct = NO_TENSOR;
    for (int i = 0; i < op->inputs.count; i++) {
        int index = op->inputs.items[i];
        const Tensor *input = operator_input(graph_of(builder), op, i);
        if (type_bytes(input->type) != 1 || input->is_variable || (input->data && !is_uniform_constant(input)))
            return false;
        if (input->data)
            continue;
        ByteFunction function = importer_of(builder)->functions[index] ? *importer_of(builder)->functions[index]
                                                                       : (ByteFunction){index, NULL};
        if (!shape_equal(&input->shape, &output->shape) || (root != NO_TENSOR && root != function.root))
            return false;
        values[i] = function.values;
        direct = root == NO_TENSOR || direct == index ? index : NO_TENSOR;
        root = function.root;
    }
    const uint8_t *table = root == NO_TENSOR ? NULL : tabulate(builder, op, values);
    if (!table)
        return false;
    importer_of(builder)->functions[op->outputs.items[0]] =
        arena_copy(builder->scratch, &(ByteFunction){root, table}, sizeof(ByteFunction));
    // An input that others read too will exist anyway. Reading it lets the root die sooner.
    bool reads_input = direct != NO_TENSOR && direct != root && importer_of(builder)->readers[direct] > 1;
    table = reads_input ? tabulate(builder, op, NULL) : table;
    add_byte_table(builder, tensor_array(builder, reads_input ? direct : root), table,
                   tensor_array(builder, op->outputs.items[0]));
    return true;
}
