#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/formats/flatbuffers/flexbuffer.h"
#include "common/formats/tflite/appended_zip.h"
#include "common/formats/tflite/composites.h"
#include "common/formats/tflite/int4.h"
#include "common/formats/tflite/options.h"
#include "common/formats/tflite/tflite.h"
#include "common/graph/npu_operator.h"
#include "common/graph/rules.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Bytes file;
    FlatRecord root;
    LIST(Bytes) buffers;
    Error *error;
} TfliteReader;

bool is_tflite(Bytes file) {
    return file.size >= 8 && memcmp(file.data + 4, TFLITE_IDENTIFIER, 4) == 0;
}

// NULL past the end.
static const FlatRecord *record_at(const FlatRecord *parent, int field, int64_t index) {
    FlatField vector = flat_vector(parent, field);
    return index >= 0 && index < vector.count ? (const FlatRecord *)vector.data + index : NULL;
}

static const char *name_of(const FlatRecord *record, int field) {
    const char *name = flat_string(record, field);
    return name ? name : "";
}

static IntList index_list(TfliteReader *reader, const FlatRecord *record, int field) {
    FlatField vector = flat_vector(record, field);
    int count = (int)vector.count;
    return (IntList){count ? arena_copy(reader->arena, vector.data, vector.count * sizeof(int)) : NULL, count, count};
}

// Large data may follow the FlatBuffer, named by an offset and a size. An offset of 1 is a converter's placeholder.
static bool read_bytes(TfliteReader *reader, const FlatRecord *record, int field, int offset_field, Bytes *bytes) {
    FlatField vector = flat_vector(record, field);
    uint64_t offset = (uint64_t)flat_integer(record, offset_field, 0);
    uint64_t size = (uint64_t)flat_integer(record, offset_field + 1, 0);
    if (offset > 1 && (offset > reader->file.size || size > reader->file.size - offset))
        return FAIL(reader->error, "its data lies past the end of the file, which is cut short or damaged");
    *bytes = offset > 1 ? (Bytes){reader->file.data + offset, size} : (Bytes){vector.data, vector.count};
    return true;
}

static bool read_buffers(TfliteReader *reader) {
    const FlatRecord *record;
    size_t total = 0;
    for (int i = 0; (record = record_at(&reader->root, MODEL_BUFFERS, i)); i++) {
        Bytes bytes;
        if (!read_bytes(reader, record, BUFFER_DATA, BUFFER_OFFSET, &bytes))
            return FAIL_IN(reader->error, "buffer %d", i);
        total += bytes.size;
        if (total > 8 * reader->file.size)
            return FAIL(reader->error, "its buffers overlap, so the file is damaged");
        PUSH(reader->arena, &reader->buffers, bytes);
    }
    if (reader->buffers.count == 0)
        PUSH(reader->arena, &reader->buffers, (Bytes){0});
    return true;
}

static Bytes *find_buffer(TfliteReader *reader, int64_t index) {
    if (index >= 0 && index < reader->buffers.count)
        return &reader->buffers.items[index];
    error_set(reader->error, ERROR_REQUEST, "it names buffer %u, and the file has %d", (uint32_t)index,
              reader->buffers.count);
    return NULL;
}

static bool read_quantisation(TfliteReader *reader, const FlatRecord *record, Tensor *tensor) {
    FlatField scales = flat_vector(record, QUANTISATION_SCALES), points = flat_vector(record, QUANTISATION_ZERO_POINTS);
    // A lone scale of 0 is how some converters say "not quantised", unless it is that of a quantised constant.
    bool may_be_zero = tensor->data && type_bytes(tensor->type) <= 2;
    if (scales.count == 0 || (scales.count == 1 && *(const float *)scales.data == 0 && !may_be_zero))
        return true;
    if (points.count > 1 && points.count != scales.count)
        return FAIL(reader->error, "it has %u scales but %u zero points", scales.count, points.count);
    int32_t *zero_points = NEW_ARRAY(reader->arena, int32_t, scales.count);
    for (uint32_t i = 0; points.count && i < scales.count; i++) {
        int64_t point = ((const int64_t *)points.data)[i % points.count];
        if (point != (int32_t)point)
            return FAIL(reader->error, "its zero point %lld is out of range", (long long)point);
        zero_points[i] = (int32_t)point;
    }
    // Some converters give a bias the axis of its weights.
    int axis = tensor->shape.rank > 1 && scales.count > 1 ? (int)flat_integer(record, QUANTISATION_AXIS, 0) : 0;
    tensor->quantisation = (Quantisation){(int)scales.count, axis, scales.data, zero_points};
    return true;
}

static bool read_contents(TfliteReader *reader, const FlatRecord *record, Tensor *tensor) {
    if (flat_integer(record, TENSOR_EXTERNAL_BUFFER, 0))
        return FAIL(reader->error, "its data is in another file; convert the model with its weights inside");
    Bytes *buffer = find_buffer(reader, flat_integer(record, TENSOR_BUFFER, 0));
    if (!buffer || buffer->size == 0)
        return buffer;
    int element = type_bytes(tensor->type);
    if (element == 0 || flat_table(record, TENSOR_SPARSITY)) {
        tensor->packed = *buffer;
        return true;
    }
    if ((int64_t)buffer->size < tensor_bytes(tensor))
        return FAIL(reader->error, "its shape %s of %s needs %lld bytes, and its buffer has %zu",
                    shape_text(reader->arena, &tensor->shape), type_name(tensor->type), (long long)tensor_bytes(tensor),
                    buffer->size);
    // Some tools pad a buffer to their alignment. More than that means that the shape is wrong.
    // But Vela's legacy core stores a folded SHAPE as int64 under the type int32, and firmware runs such files.
    bool is_folded_shape = tensor->type == TYPE_INT32 && tensor->shape.rank == 1 && tensor->shape.dims[0] <= MAX_RANK &&
                           (int64_t)buffer->size == 2 * tensor_bytes(tensor);
    if ((int64_t)buffer->size > round_up(tensor_bytes(tensor), 16) && !is_folded_shape)
        return FAIL(reader->error, "its shape %s of %s accounts for only %lld of its buffer's %zu bytes",
                    shape_text(reader->arena, &tensor->shape), type_name(tensor->type), (long long)tensor_bytes(tensor),
                    buffer->size);
    if ((uintptr_t)buffer->data % (unsigned)element != 0)
        buffer->data = arena_copy(reader->arena, buffer->data, buffer->size);
    // Every runtime starts a variable at its zero point.
    tensor->data = tensor->is_variable ? NULL : buffer->data;
    return true;
}

static bool read_tensor(TfliteReader *reader, const FlatRecord *record, Tensor *tensor) {
    *tensor = (Tensor){.name = name_of(record, TENSOR_NAME),
                       .type = (DataType)(uint8_t)flat_integer(record, TENSOR_TYPE, 0),
                       .is_variable = flat_integer(record, TENSOR_IS_VARIABLE, 0) != 0,
                       .record = record};
    FlatField shape = flat_vector(record, TENSOR_SHAPE);
    if (shape.count > MAX_RANK)
        return FAIL(reader->error, "it has %u dimensions, and the limit is %d", shape.count, MAX_RANK);
    tensor->shape.rank = (int)shape.count;
    if (shape.count)
        memcpy(tensor->shape.dims, shape.data, shape.count * sizeof(int32_t));
    return tensor_validate(tensor, reader->error) && read_contents(reader, record, tensor) &&
           read_quantisation(reader, flat_table(record, TENSOR_QUANTISATION), tensor);
}

static bool read_operator(TfliteReader *reader, const FlatRecord *record, Operator *op) {
    int64_t code_index = flat_integer(record, OPERATOR_CODE, 0);
    const FlatRecord *code = record_at(&reader->root, MODEL_CODES, code_index);
    if (!code)
        return FAIL(reader->error, "it names operator code %u, which the file lacks", (uint32_t)code_index);
    int64_t builtin = max64(flat_integer(code, CODE_SHORT, 0), flat_integer(code, CODE_BUILTIN, 0));
    if (builtin < 0)
        return FAIL(reader->error, "its kind is number %lld, so the file is damaged", (long long)builtin);
    bool is_newer = builtin >= OP_CODE_COUNT;
    *op = (Operator){.code = is_newer ? OP_PLACEHOLDER_FOR_GREATER_OP_CODES : (OpCode)builtin,
                     .newer_code = is_newer ? (int)builtin : 0,
                     .version = (int)flat_integer(code, CODE_VERSION, 1),
                     .inputs = index_list(reader, record, OPERATOR_INPUTS),
                     .outputs = index_list(reader, record, OPERATOR_OUTPUTS),
                     .intermediates = index_list(reader, record, OPERATOR_INTERMEDIATES),
                     .custom_code = builtin == OP_CUSTOM ? name_of(code, CODE_CUSTOM) : NULL,
                     .record = record};
    return options_from_record(record, op, reader->error) &&
           read_bytes(reader, record, OPERATOR_CUSTOM_OPTIONS, OPERATOR_CUSTOM_OFFSET, &op->custom_options);
}

// An empty constant, such as the shape of a scalar, has no buffer to tell it from a computed tensor.
static void mark_empty_constants(Graph *graph, const Operator *op) {
    static const int64_t nothing = 0;
    const OperatorRule *rule = operator_rule(op->code);
    for (int i = 0; rule && i < op->inputs.count; i++) {
        int index = op->inputs.items[i];
        if (operand_role(rule, i) == ROLE_INDEX && index != NO_TENSOR &&
            shape_elements(&graph->tensors.items[index].shape) == 0)
            graph->tensors.items[index].data = &nothing;
    }
}

// Older converters leave out shapes that the runtime can work out. Whatever fails here, validation explains.
static void complete_shapes(Graph *graph, const Operator *op) {
    Error ignored;
    OutputShapes shapes;
    if (op->outputs.count == 0 || operator_output(graph, op, 0)->shape.rank > 0 ||
        !operator_infer(graph, op, &shapes, &ignored) || !shapes.known)
        return;
    for (int i = 0; i < op->outputs.count; i++) {
        Tensor *output = &graph->tensors.items[op->outputs.items[i]];
        Tensor completed = *output;
        completed.shape = output_shape(&shapes, i);
        if (output->shape.rank == 0 && !output->data && tensor_validate(&completed, &ignored))
            *output = completed;
    }
}

// The detection operator's outputs often have no shapes, which its kernel derives from its options.
static void complete_detections(Graph *graph, const Operator *op) {
    double detections, classes;
    if (op->code != OP_CUSTOM || strcmp(op->custom_code, "TFLite_Detection_PostProcess") != 0 ||
        op->outputs.count != 4 || !flexbuffer_number(op->custom_options, "max_detections", &detections) ||
        !flexbuffer_number(op->custom_options, "max_classes_per_detection", &classes) ||
        !(detections * classes >= 1 && detections * classes <= MAX_TENSOR_BYTES / 16.0))
        return;
    int32_t count = (int32_t)(detections * classes);
    const Shape shapes[] = {{3, {1, count, 4}}, {2, {1, count}}, {2, {1, count}}, {1, {1}}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        Tensor *output = &graph->tensors.items[op->outputs.items[i]];
        if (output->shape.rank == 0 && !output->data && output->type == TYPE_FLOAT32)
            output->shape = shapes[i];
    }
}

// Converters have left this option at 0 or worse, so runtimes go by the shapes.
static void complete_depth_multiplier(const Graph *graph, Operator *op) {
    const Tensor *input = operator_input(graph, op, 0), *weights = operator_input(graph, op, 1);
    if (op->code == OP_DEPTHWISE_CONV_2D && input && weights && input->shape.dims[3] > 0)
        op->options.depth_multiplier = weights->shape.dims[3] / input->shape.dims[3];
}

bool tflite_omits_shape(const Tensor *tensor) {
    return flat_vector(tensor->record, TENSOR_SHAPE).count == 0;
}

int tflite_last_open_axis(const Tensor *tensor) {
    FlatField signature = flat_vector(tensor->record, TENSOR_SHAPE_SIGNATURE);
    int axis = (int)signature.count - 1;
    while (axis >= 0 && ((const int32_t *)signature.data)[axis] >= 0)
        axis--;
    return axis;
}

// Such tensors are read by no operator, so only this list keeps them in a compiled model.
static bool read_block_tensors(TfliteReader *reader, const Graph *graph, Tensor *tensor) {
    const FlatRecord *quantisation = flat_table(tensor->record, TENSOR_QUANTISATION);
    const FlatRecord *details = flat_table(quantisation, QUANTISATION_DETAILS);
    int64_t type = flat_integer(quantisation, QUANTISATION_DETAILS_TYPE, DETAILS_NONE);
    if (!details || (type != DETAILS_BLOCKWISE && type != DETAILS_MULTI_AXIS))
        return true;
    for (int field = 0; field < BLOCK_TENSOR_COUNT; field++) {
        int64_t index = flat_integer(details, field, 0);
        if (index < NO_TENSOR || index >= graph->tensors.count)
            return FAIL(reader->error, "its block scales or zero points are tensor %lld, and the graph has %d",
                        (long long)index, graph->tensors.count);
        // A converter that has no zero points may leave the field out, which reads as tensor 0.
        bool is_left_out =
            field == BLOCK_ZERO_POINTS && index == 0 &&
            (tensor == graph->tensors.items || !(graph->tensors.items->data || graph->tensors.items->packed.size));
        PUSH(reader->arena, &tensor->block_tensors, is_left_out ? NO_TENSOR : (int)index);
    }
    return true;
}

// This rules out cycles, so that a tensor can be copied with those that it lists.
static bool check_block_tensors(const Graph *graph, Error *error) {
    FOR_EACH (tensor, &graph->tensors)
        FOR_EACH (index, &tensor->block_tensors)
            if (*index != NO_TENSOR && graph->tensors.items[*index].block_tensors.count)
                return FAIL(error, "the block scales or zero points of '%.200s' have block scales themselves",
                            tensor->name);
    return true;
}

static bool read_graph(TfliteReader *reader, const FlatRecord *record, Graph *graph) {
    uint32_t tensors = flat_vector(record, GRAPH_TENSORS).count, operators = flat_vector(record, GRAPH_OPERATORS).count;
    if (!graph_validate_size(tensors, operators, reader->error))
        return false;
    *graph = (Graph){.name = flat_string(record, GRAPH_NAME),
                     .inputs = index_list(reader, record, GRAPH_INPUTS),
                     .outputs = index_list(reader, record, GRAPH_OUTPUTS),
                     .tensors = {arena_try_alloc(reader->arena, tensors * sizeof(Tensor)), tensors, tensors},
                     .operators = {arena_try_alloc(reader->arena, operators * sizeof(Operator)), operators, operators}};
    if (!graph->tensors.items || !graph->operators.items)
        return FAIL(reader->error, "there is not enough memory for a graph of %u operators", operators);
    for (int i = 0; i < graph->tensors.count; i++)
        if (!read_tensor(reader, record_at(record, GRAPH_TENSORS, i), &graph->tensors.items[i]) ||
            !read_block_tensors(reader, graph, &graph->tensors.items[i]))
            return FAIL_IN(reader->error, "tensor %d '%.200s'", i, graph->tensors.items[i].name);
    for (int i = 0; i < graph->operators.count; i++) {
        Operator *op = &graph->operators.items[i];
        if (!read_operator(reader, record_at(record, GRAPH_OPERATORS, i), op) ||
            !operator_validate_indices(graph, op, reader->error))
            return FAIL_IN(reader->error, "operator %d", i);
        op->source = i;
        mark_empty_constants(graph, op);
        complete_depth_multiplier(graph, op);
        complete_detections(graph, op);
        complete_shapes(graph, op);
    }
    return check_block_tensors(graph, reader->error);
}

static bool read_metadata(TfliteReader *reader, Model *model) {
    const FlatRecord *record;
    for (int i = 0; (record = record_at(&reader->root, MODEL_METADATA, i)); i++) {
        const Bytes *buffer = find_buffer(reader, flat_integer(record, ENTRY_INDEX, 0));
        if (!buffer)
            return FAIL_IN(reader->error, "metadata '%.200s'", name_of(record, ENTRY_NAME));
        // This one names operators by number, and would mislead a runtime once they are compiled.
        if (strcmp(name_of(record, ENTRY_NAME), "model_control_dependencies") != 0)
            PUSH(reader->arena, &model->metadata, (Metadata){name_of(record, ENTRY_NAME), .value = *buffer});
    }
    FlatField unnamed = flat_vector(&reader->root, MODEL_UNNAMED_METADATA);
    for (uint32_t i = 0; i < unnamed.count; i++) {
        const Bytes *buffer = find_buffer(reader, ((const int32_t *)unnamed.data)[i]);
        if (!buffer)
            return FAIL_IN(reader->error, "its list of metadata");
        PUSH(reader->arena, &model->metadata, (Metadata){"", *buffer, METADATA_UNNAMED});
    }
    Bytes archive = appended_zip_find(reader->file);
    if (archive.size)
        PUSH(reader->arena, &model->metadata, (Metadata){"", archive, METADATA_ARCHIVE});
    return true;
}

static SignatureEntry read_entry(const FlatRecord *record) {
    return (SignatureEntry){name_of(record, ENTRY_NAME), (int)flat_integer(record, ENTRY_INDEX, 0)};
}

static void read_signatures(TfliteReader *reader, Model *model) {
    const FlatRecord *record, *entry;
    for (int i = 0; (record = record_at(&reader->root, MODEL_SIGNATURES, i)); i++) {
        Signature signature = {.key = name_of(record, SIGNATURE_KEY),
                               .graph = (int)flat_integer(record, SIGNATURE_GRAPH, 0)};
        for (int j = 0; (entry = record_at(record, SIGNATURE_INPUTS, j)); j++)
            PUSH(reader->arena, &signature.inputs, read_entry(entry));
        for (int j = 0; (entry = record_at(record, SIGNATURE_OUTPUTS, j)); j++)
            PUSH(reader->arena, &signature.outputs, read_entry(entry));
        PUSH(reader->arena, &model->signatures, signature);
    }
}

static bool read_graphs(TfliteReader *reader, Model *model) {
    for (int i = 0; i < model->graphs.count; i++) {
        if (read_graph(reader, record_at(&reader->root, MODEL_GRAPHS, i), &model->graphs.items[i]))
            continue;
        if (i)
            error_prefix(reader->error, "subgraph %d", i);
        return model_metadata(model, "COMPRESSION_METADATA") &&
               FAIL_IN(reader->error, "its weights are compressed for TFLite Micro; give the model as it was before");
    }
    return true;
}

bool tflite_parse(Arena *arena, Bytes file, Model *model, Error *error) {
    if (!is_tflite(file))
        return FAIL(error, "this is not a TensorFlow Lite model: bytes 4 to 7 are not \"" TFLITE_IDENTIFIER "\"");
    TfliteReader reader = {.arena = arena, .file = file, .error = error};
    if (!flat_read(arena, file, &tflite_model_layout, &reader.root, error) || !read_buffers(&reader))
        return false;
    int64_t version = flat_integer(&reader.root, MODEL_VERSION, 0);
    if (version != TFLITE_VERSION)
        return FAIL(error, "the file has schema version %lld, and npusim reads %d", (long long)version, TFLITE_VERSION);
    uint32_t graphs = flat_vector(&reader.root, MODEL_GRAPHS).count;
    if (graphs > MAX_GRAPHS)
        return FAIL(error, "the file has %u subgraphs, and the limit is %d", graphs, MAX_GRAPHS);
    *model = (Model){.description = flat_string(&reader.root, MODEL_DESCRIPTION),
                     .graphs = {NEW_ARRAY(arena, Graph, graphs), graphs, graphs}};
    read_signatures(&reader, model);
    if (!read_metadata(&reader, model) || !read_graphs(&reader, model))
        return false;
    // A compiled model's plan and source map count its tensors and operators as they stand.
    return (model_is_compiled(model) || inline_composites(arena, model, error)) &&
           int4_unpack_constants(arena, model, error);
}
