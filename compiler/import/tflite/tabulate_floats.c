// tabulate-floats: a converter wraps what it cannot quantise, such as SQUARE or NEG, in DEQUANTIZE and QUANTIZE. Where
// the floats depend on one 8-bit element each, the QUANTIZE is a table. The operators before it are left to the CPU,
// and die if nothing else reads them.
#include "common/ref/tflite/interpreter.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/tables.h"
#include "compiler/legalise/pointwise.h"

typedef struct FloatFunction {
    Array root;          // in the shape of the tensor
    const float *values; // for each value of the root, from the least up
} FloatFunction;

static bool is_float_pointwise(OpCode code) {
    static const OpCode codes[] = {OP_ABS,         OP_ADD,          OP_CEIL,
                                   OP_COS,         OP_DIV,          OP_ELU,
                                   OP_EXP,         OP_FLOOR,        OP_GELU,
                                   OP_HARD_SWISH,  OP_LEAKY_RELU,   OP_LOG,
                                   OP_LOGISTIC,    OP_MAXIMUM,      OP_MINIMUM,
                                   OP_MUL,         OP_NEG,          OP_POW,
                                   OP_RELU,        OP_RELU6,        OP_ROUND,
                                   OP_RSQRT,       OP_SIGN,         OP_SIN,
                                   OP_RELU_0_TO_1, OP_RELU_N1_TO_1, OP_SQRT,
                                   OP_SQUARE,      OP_SUB,          OP_TANH,
                                   OP_FLOOR_DIV,   OP_FLOOR_MOD,    OP_SQUARED_DIFFERENCE};
    for (int i = 0; i < COUNT_OF(codes); i++)
        if (codes[i] == code)
            return true;
    return false;
}

static void record(Builder *builder, int tensor, Array root, const void *values) {
    if (values)
        importer_of(builder)->float_functions[tensor] =
            arena_copy(builder->scratch, &(FloatFunction){root, values}, sizeof(FloatFunction));
}

static bool is_same_root(const Array *a, const Array *b) {
    return a->buffer == b->buffer && a->offset == b->offset; // their shapes are known to be equal
}

static void follow_pointwise(Builder *builder, const Operator *op) {
    const Tensor *output = operator_output(graph_of(builder), op, 0);
    const void *values[2] = {0};
    const FloatFunction *first = NULL;
    for (int i = 0; i < op->inputs.count; i++) {
        const Tensor *input = operator_input(graph_of(builder), op, i);
        const FloatFunction *function = importer_of(builder)->float_functions[op->inputs.items[i]];
        if (op->inputs.count > 1 && is_uniform_constant(input))
            continue;
        if (!function || !shape_equal(&input->shape, &output->shape) ||
            (first && !is_same_root(&first->root, &function->root)))
            return;
        first = function;
        values[i] = function->values;
    }
    if (first)
        record(builder, op->outputs.items[0], first->root, tabulate(builder, op, values));
}

// The first step of an unrolled LSTM has a SPLIT in floating point, because one of its gates is unused.
static void follow_split(Builder *builder, const Operator *op) {
    const Tensor *axes = operator_input(graph_of(builder), op, op->code == OP_SPLIT ? 0 : 2);
    const FloatFunction *function = importer_of(builder)->float_functions[op->inputs.items[op->code == OP_SPLIT]];
    if (!function || !axes->data)
        return;
    int axis = (int)(integer_load(axes->data, axes->type, 0) + function->root.rank) % function->root.rank;
    int64_t begin = 0;
    FOR_EACH (output, &op->outputs) {
        int64_t count = graph_of(builder)->tensors.items[*output].shape.dims[axis];
        record(builder, *output, array_slice(function->root, axis, begin, count, 1), function->values);
        begin += count;
    }
}

static bool add_quantize(Builder *builder, const Operator *op) {
    const FloatFunction *function = importer_of(builder)->float_functions[op->inputs.items[0]];
    if (!function || type_bytes(operator_output(graph_of(builder), op, 0)->type) != 1)
        return false;
    const uint8_t *table = tabulate(builder, op, (const void *[]){function->values});
    if (table)
        add_byte_table(builder, function->root, table, tensor_array(builder, op->outputs.items[0]));
    return table;
}

bool tabulate_floats(Builder *builder, const Operator *op) {
    const Tensor *floats = op->code == OP_QUANTIZE ? operator_input(graph_of(builder), op, 0)
                           : op->outputs.count     ? operator_output(graph_of(builder), op, 0)
                                                   : NULL;
    Error ignored; // the operator stays on the CPU for being in floating point
    if (!floats || floats->type != TYPE_FLOAT32 || !is_enabled(builder->options, SWITCH_TABULATE_FLOATS) ||
        !reference_supports(graph_of(builder), op, &ignored))
        return false;
    if (op->code == OP_DEQUANTIZE) {
        const Tensor *input = operator_input(graph_of(builder), op, 0);
        if (type_bytes(input->type) == 1 && input->quantisation.count == 1 && !input->data && !input->is_variable)
            record(builder, op->outputs.items[0], tensor_array(builder, op->inputs.items[0]),
                   tabulate(builder, op, NULL));
    } else if (op->code == OP_SPLIT || op->code == OP_SPLIT_V) {
        follow_split(builder, op);
    } else if (is_float_pointwise(op->code)) {
        follow_pointwise(builder, op);
    }
    return op->code == OP_QUANTIZE && operator_output(graph_of(builder), op, 0)->quantisation.count == 1 &&
           add_quantize(builder, op);
}
