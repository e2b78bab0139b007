#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/base/map.h"
#include "common/formats/tosa/editing.h"
#include "common/formats/tosa/flatten_branches.h"
#include "common/formats/tosa/tosa_file.h"
#include "common/formats/tosa/tosa_schema.h"
#include "common/formats/tosa/variables.h"
#include "common/graph/rules.h"

// What the file says of a tensor beyond its Tensor.
typedef struct {
    TosaType type;
    Bytes data;
    bool has_value;
    const char *variable_name;
    const char *fault; // why no operator can have it, or NULL. Exporters leave such tensors lying about
} StoredTensor;

typedef struct {
    Arena *arena, *scratch;
    Bytes file;
    const Map *blocks; // by name
    Graph *graph;
    Map names; // of tensors and shapes
    StoredTensor *stored;
    Error *error;
} BlockReader;

bool is_tosa_file(Bytes file) {
    return file.size >= 8 && memcmp(file.data + 4, TOSA_IDENTIFIER, 4) == 0;
}

static const char *name_in(const FlatRecord *record, int field) {
    return flat_string(record, field) ? flat_string(record, field) : "";
}

static Bytes bytes_in(const FlatRecord *record, int field) {
    return (Bytes){flat_vector(record, field).data, flat_vector(record, field).count};
}

static bool add_tensor(BlockReader *reader, Tensor tensor, StoredTensor stored) {
    int *slot = map_slot(reader->scratch, &reader->names, map_text_key(tensor.name));
    if (*slot >= 0)
        return FAIL(reader->error, "another has the same name");
    *slot = reader->graph->tensors.count;
    PUSH(reader->arena, &reader->graph->tensors, tensor);
    reader->stored[*slot] = stored;
    return tensor_validate(&tensor, reader->error);
}

// These two return the tensor's fault, or NULL.
static const char *read_type(Arena *scratch, int64_t number, Tensor *tensor) {
    static const DataType types[] = {TYPE_BOOL, TYPE_INT8, TYPE_INT8, TYPE_INT16, TYPE_INT32, TYPE_INT64};
    enum { LAST_FLOAT = 12 };
    if (number == DTYPE_FP32)
        tensor->type = TYPE_FLOAT32;
    if (number > DTYPE_INT48 && number <= LAST_FLOAT && number != DTYPE_SHAPE)
        return "it is in floating point, and npusim reads TOSA's integer profile; quantise the model";
    if (number < DTYPE_BOOL || number > DTYPE_INT48)
        return arena_printf(scratch, "its type, number %d, is none of the integer types of TOSA 1.0", (int)number);
    tensor->type = types[number - DTYPE_BOOL];
    return NULL;
}

static const char *read_dims(Arena *scratch, const FlatRecord *record, Tensor *tensor) {
    FlatField dims = flat_vector(record, VALUE_SHAPE);
    if (dims.count > TOSA_MAX_RANK || flat_integer(record, VALUE_UNRANKED, 0))
        return arena_printf(scratch, "its rank must be known, and at most %d", TOSA_MAX_RANK);
    for (int axis = 0; axis < (int)dims.count; axis++) {
        tensor->shape.rank = axis + 1;
        tensor->shape.dims[axis] = ((const int32_t *)dims.data)[axis];
        if (tensor->shape.dims[axis] == 0)
            return arena_printf(scratch, "its axis %d is empty", axis);
    }
    return NULL;
}

static bool read_tensor(BlockReader *reader, const FlatRecord *record) {
    Error *error = reader->error;
    Tensor tensor = {name_in(record, VALUE_NAME), TYPE_INT8, .shape = {1, {1}},
                     .is_variable = flat_integer(record, VALUE_VARIABLE, 0)};
    // A large file keeps its constants after the FlatBuffer.
    Bytes data = bytes_in(record, VALUE_DATA);
    uint64_t offset = (uint64_t)flat_integer(record, VALUE_OFFSET, 0),
             size = (uint64_t)flat_integer(record, VALUE_SIZE, 0);
    if (offset > 1 && (offset > reader->file.size || size > reader->file.size - offset))
        return FAIL(error, "its data lies beyond the end of the file");
    int64_t type = flat_integer(record, VALUE_TYPE, 0);
    StoredTensor stored = {(TosaType)type, offset > 1 ? (Bytes){reader->file.data + offset, size} : data,
                           .variable_name = name_in(record, VALUE_VARIABLE_NAME)};
    stored.fault = read_dims(reader->scratch, record, &tensor);
    if (!stored.fault)
        stored.fault = read_type(reader->scratch, type, &tensor);
    return stored.fault && tensor.is_variable ? FAIL(error, "%s", stored.fault) : add_tensor(reader, tensor, stored);
}

static bool read_shape(BlockReader *reader, const FlatRecord *record) {
    Tensor tensor = {name_in(record, SHAPE_NAME), TYPE_INT64,
                     .shape = {1, {(int32_t)flat_integer(record, SHAPE_RANK, 0)}}};
    return add_tensor(reader, tensor, (StoredTensor){DTYPE_SHAPE, .data = bytes_in(record, SHAPE_DATA)});
}

static bool read_values(BlockReader *reader, FlatField records, bool (*read)(BlockReader *, const FlatRecord *)) {
    for (uint32_t i = 0; i < records.count; i++) {
        const FlatRecord *record = (const FlatRecord *)records.data + i;
        if (!read(reader, record))
            return FAIL_IN(reader->error, "tensor '%.100s'", name_in(record, VALUE_NAME));
    }
    return true;
}

static int64_t stored_element(const StoredTensor *stored, int64_t index, int bytes) {
    if (stored->type == DTYPE_INT4)
        return ((stored->data.data[index / 2] >> index % 2 * 4 & 15) ^ 8) - 8;
    uint64_t bits = 0;
    memcpy(&bits, stored->data.data + index * bytes, (size_t)bytes);
    return stored->type == DTYPE_BOOL ? bits != 0 : (int64_t)(bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

static bool load_constant(BlockReader *reader, int index) {
    Tensor *tensor = &reader->graph->tensors.items[index];
    const StoredTensor *stored = &reader->stored[index];
    if (stored->fault)
        return true;
    int bytes = stored->type == DTYPE_INT48 ? INT48_BYTES : type_bytes(tensor->type);
    tensor->is_int4 = stored->type == DTYPE_INT4;
    int64_t count = shape_elements(&tensor->shape), needed = tensor->is_int4 ? divide_up(count, 2) : count * bytes;
    if ((int64_t)stored->data.size < needed)
        return FAIL(reader->error, "constant '%.100s' has %zu bytes, and its shape needs %lld", tensor->name,
                    stored->data.size, (long long)needed);
    if (stored->type == DTYPE_INT8) {
        tensor->data = stored->data.data;
        return true;
    }
    void *values = arena_try_alloc(reader->arena, (size_t)tensor_bytes(tensor) + 1);
    for (int64_t i = 0; values && i < count; i++)
        integer_store(values, tensor->type, i, stored_element(stored, i, bytes));
    tensor->data = values;
    return values || FAIL(reader->error, "there is not enough memory for constant '%.100s'", tensor->name);
}

static bool find_tensors(BlockReader *reader, FlatField names, IntList *tensors) {
    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = ((const char *const *)names.data)[i];
        int tensor = map_find(&reader->names, map_text_key(name));
        if (tensor < 0)
            return FAIL(reader->error, "it names tensor '%.100s', which its block lacks", name);
        PUSH(reader->arena, tensors, tensor);
    }
    return true;
}

static bool are_usable(const BlockReader *reader, const IntList *tensors, bool allow_float32) {
    FOR_EACH (index, tensors) {
        const Tensor *tensor = &reader->graph->tensors.items[*index];
        if (reader->stored[*index].fault && !(allow_float32 && tensor->type == TYPE_FLOAT32))
            return FAIL(reader->error, "tensor '%.100s': %s", tensor->name, reader->stored[*index].fault);
    }
    return true;
}

static bool note_written(BlockReader *reader, const IntList *tensors) {
    FOR_EACH (index, tensors) {
        StoredTensor *stored = &reader->stored[*index];
        const Tensor *tensor = &reader->graph->tensors.items[*index];
        if (stored->has_value && !tensor->is_variable)
            return FAIL(reader->error, "tensor '%.100s' gets its value twice", tensor->name);
        if (stored->type == DTYPE_SHAPE && !tensor->data)
            return FAIL(reader->error, "shape '%.100s' is no constant; export the model with fixed shapes",
                        tensor->name);
        stored->has_value = true;
    }
    return true;
}

static bool read_call(BlockReader *reader, const FlatRecord *attribute, Operator *op) {
    int blocks[2];
    for (int i = 0; i < 2; i++)
        if ((blocks[i] = map_find(reader->blocks, map_text_key(name_in(attribute, i)))) < 0)
            return FAIL(reader->error, "it calls block '%.100s', which is missing", name_in(attribute, i));
    op->options = op->code == TOSA_COND_IF ? (Options){.then_subgraph = blocks[0], .else_subgraph = blocks[1]}
                                           : (Options){.cond_subgraph = blocks[0], .body_subgraph = blocks[1]};
    op->code = op->code == TOSA_COND_IF ? OP_IF : OP_WHILE;
    return true;
}

static bool read_operator(BlockReader *reader, const FlatRecord *record, OpCode code) {
    Graph *graph = reader->graph;
    const FlatRecord *attribute = flat_table(record, NODE_ATTRIBUTE);
    if (!tosa_attribute_layout(code)->fields)
        attribute = NULL;
    if (attribute && attribute->layout != tosa_attribute_layout(code))
        return FAIL(reader->error, "it has the attributes of another kind of operator");
    Operator op = {code, .version = 1};
    if (!find_tensors(reader, flat_vector(record, NODE_INPUTS), &op.inputs) ||
        !find_tensors(reader, flat_vector(record, NODE_OUTPUTS), &op.outputs))
        return false;
    if (code == TOSA_CONST || code == TOSA_CONST_SHAPE)
        return (op.outputs.count == 1 || FAIL(reader->error, "it must have one output")) &&
               load_constant(reader, op.outputs.items[0]) && note_written(reader, &op.outputs);
    if (!are_usable(reader, &op.inputs, false) || !are_usable(reader, &op.outputs, false))
        return false;
    if (code == TOSA_VARIABLE) // its tensor says as much
        return true;
    if (code == TOSA_VARIABLE_READ || code == TOSA_VARIABLE_WRITE)
        op.code = TOSA_IDENTITY;
    TosaAttributes *attributes = NEW(reader->arena, TosaAttributes);
    op.attributes = attributes;
    const Tensor *input = operator_input(graph, &op, 0);
    if (code == TOSA_COND_IF || code == TOSA_WHILE_LOOP
            ? !read_call(reader, attribute, &op)
            : input && !tosa_read_attributes(code, attribute, input, attributes, reader->error))
        return false;
    PUSH(reader->arena, &graph->operators, op);
    return note_written(reader, &op.outputs);
}

static bool read_operators(BlockReader *reader, FlatField records) {
    for (uint32_t i = 0; i < records.count; i++) {
        const FlatRecord *record = (const FlatRecord *)records.data + i;
        int64_t number = flat_integer(record, NODE_OP, 0);
        int index = reader->graph->operators.count;
        if (number < 1 || number >= TOSA_CODE_END - TOSA_UNKNOWN)
            return FAIL(reader->error, "operator %d is of kind %d, which TOSA 1.0 lacks", index, (int)number);
        OpCode code = (OpCode)(TOSA_UNKNOWN + number);
        if (!read_operator(reader, record, code))
            return FAIL_IN(reader->error, "operator %d (%s)", index, op_code_name(code));
    }
    return true;
}

// A constant needs no CONST, if it has data.
static bool have_values(BlockReader *reader, const IntList *tensors) {
    FOR_EACH (index, tensors) {
        StoredTensor *stored = &reader->stored[*index];
        if (!stored->has_value && !stored->data.size && stored->type != DTYPE_SHAPE)
            return FAIL(reader->error, "nothing gives tensor '%.100s' a value",
                        reader->graph->tensors.items[*index].name);
        if (!stored->has_value && !load_constant(reader, *index))
            return false;
        stored->has_value = true;
    }
    return true;
}

// Gives each its first value, and the name by which all blocks know it.
static bool read_variables(BlockReader *reader) {
    for (int index = 0; index < reader->graph->tensors.count; index++) {
        Tensor *tensor = &reader->graph->tensors.items[index];
        StoredTensor *stored = &reader->stored[index];
        if (!tensor->is_variable)
            continue;
        if (stored->has_value)
            return FAIL(reader->error, "tensor '%.100s' is both an input and a variable", tensor->name);
        if (stored->data.size && !load_constant(reader, index))
            return false;
        stored->has_value = true;
        tensor->name = *stored->variable_name ? stored->variable_name : tensor->name;
    }
    return true;
}

static bool read_block(BlockReader *reader, const FlatRecord *block) {
    Graph *graph = reader->graph;
    FlatField tensors = flat_vector(block, BLOCK_TENSORS), shapes = flat_vector(block, BLOCK_SHAPES);
    FlatField operators = flat_vector(block, BLOCK_OPERATORS);
    *graph = (Graph){name_in(block, BLOCK_NAME), .is_tosa = true};
    int count = (int)(tensors.count + shapes.count);
    if (!graph_validate_size(count, operators.count, reader->error))
        return false;
    graph->tensors = (TensorList){NEW_ARRAY(reader->arena, Tensor, count), 0, count};
    reader->stored = NEW_ARRAY(reader->scratch, StoredTensor, count);
    if (!read_values(reader, tensors, read_tensor) || !read_values(reader, shapes, read_shape) ||
        !find_tensors(reader, flat_vector(block, BLOCK_INPUTS), &graph->inputs) ||
        !find_tensors(reader, flat_vector(block, BLOCK_OUTPUTS), &graph->outputs) ||
        !are_usable(reader, &graph->inputs, true) || !are_usable(reader, &graph->outputs, false) ||
        !note_written(reader, &graph->inputs) || !read_variables(reader) || !read_operators(reader, operators))
        return false;
    FOR_EACH (op, &graph->operators)
        if (!have_values(reader, &op->inputs))
            return false;
    return have_values(reader, &graph->outputs);
}

static void mark_unsigned_inputs(Arena *scratch, Graph *graph) {
    enum { AS_UNSIGNED = 1, AS_SIGNED = 2 };
    uint8_t *reads = NEW_ARRAY(scratch, uint8_t, graph->tensors.count);
    FOR_EACH (op, &graph->operators)
        FOR_EACH (input, &op->inputs)
            reads[*input] |= op->attributes->input_unsigned && input == op->inputs.items ? AS_UNSIGNED : AS_SIGNED;
    FOR_EACH (output, &graph->outputs)
        reads[*output] |= AS_SIGNED;
    FOR_EACH (input, &graph->inputs)
        if (reads[*input] == AS_UNSIGNED && graph->tensors.items[*input].type == TYPE_INT8)
            graph->tensors.items[*input].type = TYPE_UINT8;
}

// ExecuTorch expects a command stream, even of a graph that only hands on its constants or inputs.
static void give_some_work(Arena *arena, Graph *graph) {
    if (graph->operators.count)
        return;
    FOR_EACH (output, &graph->outputs) {
        Tensor from = graph->tensors.items[*output];
        int copy = append_tensor(arena, graph, (Tensor){from.name, from.type, .shape = from.shape});
        append_plain_operator(arena, graph, TOSA_IDENTITY, output, 1, copy);
        *output = copy;
    }
}

// An output that is reshaped to rank 0 is asked for as such.
static void keep_scalar_outputs(Arena *scratch, Graph *graph) {
    bool *is_read = NEW_ARRAY(scratch, bool, graph->tensors.count);
    FOR_EACH (op, &graph->operators)
        FOR_EACH (input, &op->inputs)
            is_read[*input] = true;
    FOR_EACH (op, &graph->operators) {
        if (op->code != TOSA_RESHAPE || is_read[op->outputs.items[0]])
            continue;
        Shape *shape = &graph->tensors.items[op->outputs.items[0]].shape;
        if (shape_elements(&operator_input(graph, op, 1)->shape) == 0 && shape_elements(shape) == 1)
            *shape = (Shape){0};
    }
}

// Only the version is where it always was.
static bool check_version(Arena *scratch, Bytes file, Error *error) {
    static const FlatLayout any_version = {"T", {{&tosa_version, 1}}};
    FlatRecord root;
    if (!flat_read(scratch, file, &any_version, &root, error))
        return false;
    const FlatRecord *version = flat_table(&root, ROOT_VERSION);
    int major = (int)flat_integer(version, VERSION_MAJOR, -1), minor = (int)flat_integer(version, VERSION_MINOR, -1);
    if (major == 1)
        return true;
    if (major > 1)
        return FAIL(error, "this is TOSA %d.%d, and npusim reads TOSA 1.0", major, minor);
    // Some older writers left out the numbers that were their schema's defaults.
    const char *name = minor < 0 ? "before 1.0" : arena_printf(scratch, "0.%d", minor);
    return FAIL(error,
                "this is TOSA %s, whose operators differ from those of TOSA 1.0, which npusim reads; export the "
                "model again, for example with ExecuTorch 1.0 or later",
                name);
}

typedef LIST(const FlatRecord *) BlockList;

// The network starts in the block named "main", or else in the first.
static BlockList list_blocks(Arena *scratch, const FlatRecord *root) {
    BlockList blocks = {0};
    FlatField regions = flat_vector(root, ROOT_REGIONS);
    for (uint32_t r = 0; r < regions.count; r++) {
        FlatField own = flat_vector((const FlatRecord *)regions.data + r, REGION_BLOCKS);
        for (uint32_t b = 0; b < own.count; b++) {
            const FlatRecord *block = (const FlatRecord *)own.data + b;
            PUSH(scratch, &blocks, block);
            if (strcmp(name_in(block, BLOCK_NAME), "main") == 0) {
                blocks.items[blocks.count - 1] = blocks.items[0];
                blocks.items[0] = block;
            }
        }
    }
    return blocks;
}

static bool read_model(Arena *arena, Arena *scratch, Bytes file, Model *model, Error *error) {
    FlatRecord root;
    if (!check_version(scratch, file, error) || !flat_read(scratch, file, &tosa_root, &root, error))
        return false;
    BlockList blocks = list_blocks(scratch, &root);
    if (blocks.count < 1 || blocks.count > MAX_GRAPHS)
        return FAIL(error, "it has %d blocks, and must have from 1 to %d", blocks.count, MAX_GRAPHS);
    Map names = {0};
    for (int i = 0; i < blocks.count; i++) {
        int *slot = map_slot(scratch, &names, map_text_key(name_in(blocks.items[i], BLOCK_NAME)));
        if (*slot >= 0)
            return FAIL(error, "it has two blocks named '%.100s'", name_in(blocks.items[i], BLOCK_NAME));
        *slot = i;
    }
    *model =
        (Model){.description = "TOSA", .graphs = {NEW_ARRAY(arena, Graph, blocks.count), blocks.count, blocks.count}};
    for (int i = 0; i < blocks.count; i++) {
        BlockReader reader = {arena, scratch, file, &names, &model->graphs.items[i], .error = error};
        if (!read_block(&reader, blocks.items[i]))
            return i > 0 && FAIL_IN(error, "block '%.100s'", reader.graph->name);
    }
    if (!isolate_variables(arena, model, error))
        return false;
    give_some_work(arena, model->graphs.items);
    for (int i = 0; i < blocks.count; i++) {
        Graph *graph = &model->graphs.items[i];
        if (!graph_validate_size(graph->tensors.count, graph->operators.count, error) ||
            !sort_operators(scratch, graph, error))
            return i > 0 && FAIL_IN(error, "block '%.100s'", graph->name);
    }
    mark_unsigned_inputs(scratch, model->graphs.items);
    if (!tosa_validate(model, error))
        return false;
    flatten_branches(arena, model);
    keep_scalar_outputs(scratch, model->graphs.items);
    return true;
}

bool tosa_read(Arena *arena, Bytes file, Model *model, Error *error) {
    Arena scratch = {0};
    bool read = read_model(arena, &scratch, file, model, error);
    arena_free(&scratch);
    return read;
}
