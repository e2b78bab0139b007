// What can be known of a TOSA graph's tensors when compiling: which are equal, which constant, and how large they get.
#include "common/base/integers.h"
#include "common/base/map.h"
#include "common/graph/calls.h"
#include "common/ref/tosa/tosa_reference.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/legalise/pointwise.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COMPARED_BYTES = 4096, MOST_FOLDED_ELEMENTS = 1 << 22, DEEPEST_MAPPING = 8 };

static bool has_side_effects(const Operator *op) {
    return operator_callees(op).count || op->code == TOSA_VARIABLE_WRITE;
}

// The first tensor whose description is the same.
static int first_alike(Arena *scratch, Map *seen, int tensor, const Tensor *info, Bytes first, Bytes second) {
    int32_t head[MAX_RANK + 2] = {(int32_t)info->type, info->shape.rank};
    memcpy(head + 2, info->shape.dims, (size_t)info->shape.rank * sizeof *head);
    size_t size = sizeof head + first.size + second.size;
    uint8_t *key = arena_alloc(scratch, size);
    memcpy(key, head, sizeof head);
    memcpy(key + sizeof head, first.data, first.size);
    memcpy(key + sizeof head + first.size, second.data, second.size);
    int *slot = map_slot(scratch, seen, (Bytes){key, size});
    return *slot = *slot < 0 ? tensor : *slot;
}

// share-results: exporters repeat whole chains of operators, such as the mean inside a layer norm.
static void find_equal_values(Builder *builder) {
    const Graph *graph = tosa_graph(builder);
    Map constants = {0}, results = {0};
    for (int index = 0; index < graph->tensors.count; index++) {
        const Tensor *tensor = tensor_at(builder, index);
        if (tensor->data && tensor_bytes(tensor) <= MOST_COMPARED_BYTES)
            value_of(builder, index)->same_as =
                first_alike(builder->scratch, &constants, index, tensor,
                            (Bytes){tensor->data, (size_t)tensor_bytes(tensor)}, (Bytes){tensor->data, 0});
    }
    FOR_EACH (op, &graph->operators) {
        if (has_side_effects(op))
            continue;
        int *words = NEW_ARRAY(builder->scratch, int, op->inputs.count + 1);
        for (int i = 0; i <= op->inputs.count; i++)
            words[i] = i < op->inputs.count ? input_of(builder, op, i) : (int)op->code;
        value_of(builder, output_of(op))->same_as =
            first_alike(builder->scratch, &results, output_of(op), tensor_at(builder, output_of(op)),
                        (Bytes){(const uint8_t *)op->attributes, sizeof *op->attributes},
                        (Bytes){(const uint8_t *)words, (op->inputs.count + 1) * sizeof *words});
    }
}

static void note_reader(const Builder *builder, int tensor, int reader) {
    TosaValue *value = value_of(builder, value_of(builder, tensor)->same_as);
    value->readers += value->last_reader != reader;
    value->last_reader = reader;
}

void survey_values(Builder *builder) {
    const Graph *graph = tosa_graph(builder);
    for (int index = 0; index < graph->tensors.count; index++) {
        const Tensor *tensor = tensor_at(builder, index);
        *value_of(builder, index) = (TosaValue){
            NO_OPERATOR,
            index,
            .last_reader = NO_OPERATOR,
            .constant = tensor->data,
            .magnitude = INT64_C(1) << min64(8 * type_bytes(tensor->type) - (tensor->type != TYPE_UINT8), 47),
            .array = {.buffer = NO_BUFFER},
            .copy = {.buffer = NO_BUFFER}};
    }
    if (is_enabled(builder->options, SWITCH_SHARE_RESULTS))
        find_equal_values(builder);
    FOR_EACH (output, &graph->outputs)
        note_reader(builder, *output, graph->operators.count);
    for (int index = graph->operators.count - 1; index >= 0; index--) {
        const Operator *op = &graph->operators.items[index];
        FOR_EACH (output, &op->outputs)
            value_of(builder, *output)->producer = index;
        if (has_side_effects(op) || value_of(builder, output_of(op))->readers)
            FOR_EACH (input, &op->inputs)
                note_reader(builder, *input, index);
    }
}

static Tensor *constant_operands(Builder *builder, const Operator *op) {
    Tensor *inputs = NEW_ARRAY(builder->scratch, Tensor, op->inputs.count);
    for (int i = 0; i < op->inputs.count; i++) {
        inputs[i] = *operator_input(tosa_graph(builder), op, i);
        inputs[i].data = value_of(builder, input_of(builder, op, i))->constant;
    }
    return inputs;
}

static const void *evaluate(Builder *builder, const Operator *op, const Tensor *inputs, const Tensor *output) {
    void *result = arena_alloc(builder->arena, (size_t)tensor_bytes(output));
    tosa_evaluate(
        &(TosaCall){op->code, op->attributes, inputs, op->inputs.count, output, result, &(const char *){NULL}});
    return result;
}

// Weights and scales must be constants, so this is not left out on request.
bool fold_tosa_constants(Builder *builder, const Operator *op) {
    const Tensor *output = tensor_at(builder, output_of(op));
    for (int i = 0; i < op->inputs.count; i++)
        if (!value_of(builder, input_of(builder, op, i))->constant)
            return false;
    if (shape_elements(&output->shape) >
        max64(MOST_FOLDED_ELEMENTS, shape_elements(&operator_input(tosa_graph(builder), op, 0)->shape)))
        return false;
    value_of(builder, output_of(op))->constant = evaluate(builder, op, constant_operands(builder, op), output);
    return true;
}

// Without one of its own, a tensor of bytes maps itself.
static ByteMapping mapping_of(Builder *builder, int tensor) {
    DataType type = tensor_at(builder, tensor)->type;
    if (value_of(builder, tensor)->mapping.values || type_bytes(type) > 1)
        return value_of(builder, tensor)->mapping;
    uint8_t *values = arena_alloc(builder->scratch, BYTE_VALUES);
    for (int i = 0; i < BYTE_VALUES; i++)
        values[i] = (uint8_t)(type == TYPE_UINT8 ? i : i + INT8_MIN);
    return (ByteMapping){tensor, values, 0};
}

// merge-functions: any elementwise work on one tensor of bytes and single values is a table.
bool find_byte_mapping(Builder *builder, const Operator *op) {
    int count = tosa_elementwise_operands(op->code);
    if (count == 0 || (op->code == TOSA_TABLE && !value_of(builder, input_of(builder, op, 1))->constant))
        return false;
    Tensor *inputs = constant_operands(builder, op), output = *tensor_at(builder, output_of(op));
    ByteMapping result = {.base = NO_TENSOR};
    for (int i = 0; i < count; i++) {
        ByteMapping own = inputs[i].data ? (ByteMapping){0} : mapping_of(builder, input_of(builder, op, i));
        if (inputs[i].data ? !tensor_is_uniform(&inputs[i])
                           : !own.values || (result.base != NO_TENSOR && own.base != result.base))
            return false;
        inputs[i].shape = (Shape){1, {own.values ? BYTE_VALUES : 1}};
        if (own.values) {
            inputs[i].data = own.values;
            result = (ByteMapping){own.base, .depth = (int)max64(result.depth, own.depth + 1)};
        }
    }
    if (result.base == NO_TENSOR || !shape_equal(&output.shape, &tensor_at(builder, result.base)->shape) ||
        (op->code == TOSA_RESCALE && shape_elements(&inputs[RESCALE_SHIFT].shape) > 1) ||
        (type_bytes(output.type) > 1 &&
         (result.depth > DEEPEST_MAPPING || !is_enabled(builder->options, SWITCH_MERGE_FUNCTIONS))))
        return false;
    output.shape = (Shape){1, {BYTE_VALUES}};
    result.values = evaluate(builder, op, inputs, &output);
    value_of(builder, output_of(op))->mapping = result;
    return true;
}

// A table that only the next table reads is dropped as dead. One with more readers is the better place to start from.
bool lower_byte_mapping(Builder *builder, const Operator *op) {
    TosaValue *value = value_of(builder, output_of(op));
    AxisOrder order = common_order(builder, &value->mapping.base, 1);
    Array input = ordered_array(builder, value->mapping.base, &order);
    add_byte_table(builder, input, value->mapping.values, new_result(builder, output_of(op), TYPE_INT8, &order));
    value->mapping.depth = 0;
    if (value->readers > 1 || !is_enabled(builder->options, SWITCH_MERGE_FUNCTIONS))
        value->mapping.values = NULL;
    return true;
}

static double largest_of(const void *values, DataType type, int64_t count) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fmax(largest, fabs((double)integer_load(values, type, i)));
    return largest;
}

static double input_magnitude(const Builder *builder, const Operator *op, int position) {
    int tensor = input_of(builder, op, position);
    const TosaValue *value = value_of(builder, tensor);
    const Tensor *info = tensor_at(builder, tensor);
    return value->constant ? largest_of(value->constant, info->type, shape_elements(&info->shape))
                           : (double)value->magnitude;
}

static double bound_of(Builder *builder, const Operator *op) {
    switch (op->code) {
    case TOSA_RESCALE: {
        Rescaling rescaling = rescaling_of(builder, op);
        double factor = 0;
        for (int64_t c = 0; c < rescaling.count; c++)
            factor = fmax(factor, ldexp(rescaling.scales[c].multiplier, -rescaling.scales[c].shift));
        return (input_magnitude(builder, op, 0) + input_magnitude(builder, op, RESCALE_INPUT_ZERO)) * factor + 1;
    }
    case TOSA_ADD:
    case TOSA_SUB:
        return input_magnitude(builder, op, 0) + input_magnitude(builder, op, 1);
    case TOSA_MUL:
        return 1 + ldexp(input_magnitude(builder, op, 0) * input_magnitude(builder, op, 1),
                         -(int)(constant_input(builder, op, 2, 0) & 63));
    case TOSA_MAXIMUM:
    case TOSA_MINIMUM:
        return fmax(input_magnitude(builder, op, 0), input_magnitude(builder, op, 1));
    case TOSA_REDUCE_SUM:
        return input_magnitude(builder, op, 0) *
               operator_input(tosa_graph(builder), op, 0)->shape.dims[op->attributes->axis];
    case TOSA_INTDIV:
    case TOSA_ABS:
    case TOSA_NEGATE:
    case TOSA_CAST:
    case TOSA_RESHAPE:
    case TOSA_IDENTITY:
    case TOSA_TRANSPOSE:
    case TOSA_SLICE:
    case TOSA_TILE:
    case TOSA_REVERSE:
    case TOSA_REDUCE_MAX:
    case TOSA_REDUCE_MIN:
        return input_magnitude(builder, op, 0);
    default:
        return INFINITY;
    }
}

// Only for int32 and int48, where it decides whether a result may wrap or saturate.
void find_magnitude(Builder *builder, const Operator *op) {
    TosaValue *value = value_of(builder, output_of(op));
    if (type_bytes(tensor_at(builder, output_of(op))->type) > 2)
        value->magnitude = (int64_t)fmin((double)value->magnitude, bound_of(builder, op));
}
