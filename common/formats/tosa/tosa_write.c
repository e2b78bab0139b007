#include "common/formats/tosa/tosa_file.h"
#include "common/formats/tosa/tosa_schema.h"
#include "common/graph/calls.h"

#include <string.h>

typedef LIST(FlatRecord) RecordList;

static void set_names(Arena *arena, FlatRecord *record, int field, const Graph *graph, const IntList *tensors) {
    const char **names = NEW_ARRAY(arena, const char *, tensors->count);
    for (int i = 0; i < tensors->count; i++)
        names[i] = graph->tensors.items[tensors->items[i]].name;
    flat_set_vector(record, field, (const void *)names, (size_t)tensors->count);
}

static TosaType stored_type(const Tensor *tensor) {
    static const TosaType by_size[] = {[1] = DTYPE_INT8, [2] = DTYPE_INT16, [4] = DTYPE_INT32, [8] = DTYPE_INT48};
    return tensor->type == TYPE_BOOL ? DTYPE_BOOL : tensor->is_int4 ? DTYPE_INT4 : by_size[type_bytes(tensor->type)];
}

static Bytes stored_data(Arena *arena, const Tensor *tensor) {
    int64_t count = shape_elements(&tensor->shape);
    if (!tensor->data || (!tensor->is_int4 && tensor->type != TYPE_INT64))
        return (Bytes){tensor->data, (size_t)tensor_bytes(tensor)};
    size_t size = (size_t)(tensor->is_int4 ? (count + 1) / 2 : count * INT48_BYTES);
    uint8_t *data = arena_alloc(arena, size);
    for (int64_t i = 0; i < count; i++) {
        int64_t value = integer_load(tensor->data, tensor->type, i);
        if (tensor->is_int4)
            data[i / 2] |= (uint8_t)((value & 15) << i % 2 * 4);
        else
            memcpy(data + i * INT48_BYTES, &value, INT48_BYTES);
    }
    return (Bytes){data, size};
}

static FlatRecord value_record(Arena *arena, const Tensor *tensor) {
    FlatRecord record = flat_record(arena, &tosa_value, NULL);
    Bytes data = stored_data(arena, tensor);
    flat_set_string(&record, VALUE_NAME, tensor->name);
    flat_set_vector(&record, VALUE_SHAPE, tensor->shape.dims, (size_t)tensor->shape.rank);
    flat_set_integer(&record, VALUE_TYPE, stored_type(tensor), 0);
    flat_set_vector(&record, VALUE_DATA, data.data, data.data ? data.size : 0);
    flat_set_integer(&record, VALUE_VARIABLE, tensor->is_variable, 0);
    return record;
}

static FlatRecord shape_record(Arena *arena, const Tensor *tensor) {
    FlatRecord record = flat_record(arena, &tosa_shape, NULL);
    flat_set_string(&record, SHAPE_NAME, tensor->name);
    flat_set_integer(&record, SHAPE_RANK, tensor->shape.dims[0], 0);
    flat_set_vector(&record, SHAPE_DATA, tensor->data, (size_t)tensor_bytes(tensor));
    return record;
}

static FlatRecord node_record(Arena *arena, const Model *model, const Graph *graph, const Operator *op) {
    OpCode code = op->code == OP_IF ? TOSA_COND_IF : op->code == OP_WHILE ? TOSA_WHILE_LOOP : op->code;
    FlatRecord record = flat_record(arena, &tosa_node, NULL);
    FlatRecord attribute = tosa_write_attributes(arena, code, operator_input(graph, op, 0),
                                                 op->attributes ? op->attributes : &(TosaAttributes){0});
    Callees callees = operator_callees(op);
    for (int i = 0; i < callees.count; i++)
        flat_set_string(&attribute, i, model->graphs.items[callees.graphs[i]].name);
    flat_set_integer(&record, NODE_OP, code - TOSA_UNKNOWN, 0);
    flat_set_integer(&record, NODE_ATTRIBUTE_TYPE, code - TOSA_UNKNOWN, 0);
    flat_set_table(arena, &record, NODE_ATTRIBUTE, attribute);
    set_names(arena, &record, NODE_INPUTS, graph, &op->inputs);
    set_names(arena, &record, NODE_OUTPUTS, graph, &op->outputs);
    return record;
}

// Shapes are the int64 operands of the operators that take no int48 there.
static const bool *find_shapes(Arena *arena, const Graph *graph) {
    bool *is_shape = NEW_ARRAY(arena, bool, graph->tensors.count);
    FOR_EACH (op, &graph->operators)
        for (int i = 1; op->code >= TOSA_PAD && op->code <= TOSA_RESIZE && i < op->inputs.count; i++)
            is_shape[op->inputs.items[i]] = operator_input(graph, op, i)->type == TYPE_INT64;
    return is_shape;
}

static FlatRecord region_record(Arena *arena, const Model *model, const Graph *graph) {
    RecordList nodes = {0}, values = {0}, shapes = {0};
    const bool *is_shape = find_shapes(arena, graph);
    for (int index = 0; index < graph->tensors.count; index++) {
        const Tensor *tensor = &graph->tensors.items[index];
        Operator constant = {is_shape[index] ? TOSA_CONST_SHAPE : TOSA_CONST, .outputs = {&index, 1, 1}};
        if (is_shape[index])
            PUSH(arena, &shapes, shape_record(arena, tensor));
        else
            PUSH(arena, &values, value_record(arena, tensor));
        if (tensor->data && !tensor->is_variable)
            PUSH(arena, &nodes, node_record(arena, model, graph, &constant));
    }
    FOR_EACH (op, &graph->operators)
        PUSH(arena, &nodes, node_record(arena, model, graph, op));
    FlatRecord block = flat_record(arena, &tosa_block, NULL), region = flat_record(arena, &tosa_region, NULL);
    flat_set_string(&block, BLOCK_NAME, graph->name);
    flat_set_vector(&block, BLOCK_OPERATORS, nodes.items, (size_t)nodes.count);
    flat_set_vector(&block, BLOCK_TENSORS, values.items, (size_t)values.count);
    flat_set_vector(&block, BLOCK_SHAPES, shapes.items, (size_t)shapes.count);
    set_names(arena, &block, BLOCK_INPUTS, graph, &graph->inputs);
    set_names(arena, &block, BLOCK_OUTPUTS, graph, &graph->outputs);
    flat_set_string(&region, REGION_NAME, graph->name);
    flat_set_table(arena, &region, REGION_BLOCKS, block);
    return region;
}

bool tosa_write(Arena *arena, const Model *model, Bytes *file, Error *error) {
    Arena scratch = {0};
    RecordList regions = {0};
    FOR_EACH (graph, &model->graphs)
        PUSH(&scratch, &regions, region_record(&scratch, model, graph));
    FlatRecord root = flat_record(&scratch, &tosa_root, NULL), version = flat_record(&scratch, &tosa_version, NULL);
    for (int field = VERSION_MAJOR; field <= VERSION_DRAFT; field++)
        flat_set_integer(&version, field, field == VERSION_MAJOR, -1);
    flat_set_table(&scratch, &root, ROOT_VERSION, version);
    flat_set_vector(&root, ROOT_REGIONS, regions.items, (size_t)regions.count);
    bool written = flat_write(arena, &root, TOSA_IDENTIFIER, file, error);
    arena_free(&scratch);
    return written;
}
