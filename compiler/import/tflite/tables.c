#include "compiler/import/tflite/tables.h"

#include "common/ref/tflite/interpreter.h"

bool is_uniform_constant(const Tensor *tensor) {
    return tensor->data && !tensor->is_variable && tensor_is_uniform(tensor);
}

const void *tabulate(Builder *builder, const Operator *op, const void *const *inputs) {
    enum { MOST_INPUTS = 2 };
    Tensor tensors[MOST_INPUTS + 1];
    int indices[] = {0, 1, 2}, count = op->inputs.count;
    _Alignas(float) uint8_t values[MOST_INPUTS][BYTE_VALUES * sizeof(float)];
    void *results =
        arena_alloc(builder->arena, BYTE_VALUES * (size_t)type_bytes(operator_output(graph_of(builder), op, 0)->type));
    const void *data[MOST_INPUTS] = {0};
    for (int i = 0; i <= count && i <= MOST_INPUTS; i++) {
        tensors[i] =
            *(i < count ? operator_input(graph_of(builder), op, i) : operator_output(graph_of(builder), op, 0));
        tensors[i].shape = (Shape){1, {BYTE_VALUES}};
    }
    for (int i = 0; i < count && i < MOST_INPUTS; i++) {
        const uint8_t *constant = count > 1 ? tensors[i].data : NULL;
        int bytes = type_bytes(tensors[i].type);
        data[i] = inputs && inputs[i] ? inputs[i] : values[i];
        for (int x = 0; x < BYTE_VALUES * bytes && data[i] == values[i]; x++)
            values[i][x] = constant ? constant[x % bytes] : (uint8_t)(x + type_min(tensors[i].type));
    }
    Graph graph = {.tensors = {tensors, count + 1, 0}};
    Operator vector_op = *op;
    vector_op.inputs = (IntList){indices, count, 0};
    vector_op.outputs = (IntList){indices + count, 1, 0};
    Error error;
    if (reference_evaluate(&graph, &vector_op, data, (void *[]){results}, &error))
        return results;
    builder_set_reason(builder, "%s", error.message);
    return NULL;
}

bool set_curve(Builder *builder, Part *part, const Curve *curve) {
    int16_t *entries = NEW_ARRAY(builder->arena, int16_t, 2 * CURVE_SEGMENTS);
    for (int i = 0; i < CURVE_SEGMENTS; i++) {
        entries[2 * i] = curve->points[i];
        entries[2 * i + 1] = (int16_t)(curve->points[i + 1] - curve->points[i]);
        // TFLite's difference wraps in 16 bits too, but then so does its sum, where the NPU's behaviour is not known.
        if (entries[2 * i + 1] != curve->points[i + 1] - curve->points[i])
            return GIVE_UP(builder, "its function is too steep for an int16 table; give its input a finer scale");
    }
    part->arithmetic.function = FUNCTION_TABLE;
    part->table = (Bytes){(const uint8_t *)entries, sizeof(int16_t[2 * CURVE_SEGMENTS])};
    return true;
}

// The logistic function less a half, as bases and slopes. Tanh is the same curve, read in steps of half the size.
static Bytes curve_table(Arena *arena, OutputFunction function) {
    enum { HALF = CURVE_SEGMENTS / 2 };
    Sigmoid sigmoid;
    sigmoid_tabulate(&sigmoid);
    int16_t(*entries)[2] = arena_alloc(arena, sizeof(int16_t[CURVE_SEGMENTS][2]));
    for (int i = 1; i < HALF; i++) {
        entries[HALF + i][0] = (int16_t)(sigmoid.points[i] + INT16_MIN);
        entries[HALF - i][0] = (int16_t)-entries[HALF + i][0];
    }
    for (int i = 1; i + 1 < CURVE_SEGMENTS; i++)
        entries[i][1] = (int16_t)(entries[i + 1][0] - entries[i][0]);
    entries[0][0] = entries[1][0];
    entries[0][1] = function == FUNCTION_SIGMOID;
    return (Bytes){(const uint8_t *)entries, sizeof(int16_t[CURVE_SEGMENTS][2])};
}

void set_tanh_or_sigmoid(Builder *builder, Part *part, OutputFunction function) {
    Bytes *table = &importer_of(builder)->curve_tables[function == FUNCTION_SIGMOID];
    if (!target_dialect(builder)->has_built_in_curves && !table->size)
        *table = curve_table(builder->arena, function);
    part->arithmetic.function = function;
    part->table = *table;
}
