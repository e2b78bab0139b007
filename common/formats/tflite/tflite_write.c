#include "common/base/integers.h"
#include "common/base/map.h"
#include "common/formats/tflite/appended_zip.h"
#include "common/formats/tflite/int4.h"
#include "common/formats/tflite/options.h"
#include "common/formats/tflite/tflite.h"

#include <string.h>

typedef LIST(FlatRecord) RecordList;

typedef struct {
    Arena scratch;
    RecordList buffers, codes;
    Map buffer_indices, code_indices;
} TfliteWriter;

static void set_records(FlatRecord *record, int field, const RecordList *list) {
    flat_set_vector(record, field, list->items, (size_t)list->count);
}

// Runtimes read these lists without asking whether they are there.
static void set_required(FlatRecord *record, int field, const void *items, int count) {
    static const int64_t nothing = 0;
    flat_set_vector(record, field, count ? items : &nothing, (size_t)count);
}

static int add_buffer(TfliteWriter *writer, Bytes bytes, bool as_int4) {
    if (bytes.size == 0 && writer->buffers.count)
        return 0;
    int *index = map_slot(&writer->scratch, &writer->buffer_indices, (Bytes){(const uint8_t *)&bytes, sizeof bytes});
    if (*index < 0) {
        FlatRecord record = flat_record(&writer->scratch, &tflite_buffer_layout, NULL);
        if (as_int4)
            bytes = int4_pack(&writer->scratch, (const int8_t *)bytes.data, (int64_t)bytes.size);
        flat_set_vector(&record, BUFFER_DATA, bytes.data, bytes.size);
        *index = writer->buffers.count;
        PUSH(&writer->scratch, &writer->buffers, record);
    }
    return *index;
}

static int add_code(TfliteWriter *writer, const Operator *op) {
    int code = op->newer_code ? op->newer_code : (int)op->code, version = (int)max64(op->version, 1);
    const char *custom = op->code == OP_CUSTOM ? op->custom_code : NULL;
    const char *key = arena_printf(&writer->scratch, "%d %d %s", code, version, custom ? custom : "");
    int *index = map_slot(&writer->scratch, &writer->code_indices, map_text_key(key));
    if (*index < 0) {
        FlatRecord record = flat_record(&writer->scratch, &tflite_code_layout, NULL);
        flat_set_integer(&record, CODE_SHORT, min64(code, OP_PLACEHOLDER_FOR_GREATER_OP_CODES), 0);
        flat_set_integer(&record, CODE_BUILTIN, code, 0);
        flat_set_integer(&record, CODE_VERSION, version, 1);
        flat_set_string(&record, CODE_CUSTOM, custom);
        *index = writer->codes.count;
        PUSH(&writer->scratch, &writer->codes, record);
    }
    return *index;
}

static void set_block_tensors(TfliteWriter *writer, FlatRecord *quantisation, const IntList *tensors) {
    const FlatRecord *original = flat_table(quantisation, QUANTISATION_DETAILS);
    if (!original || tensors->count != BLOCK_TENSOR_COUNT)
        return;
    FlatRecord details = flat_record(&writer->scratch, original->layout, original);
    for (int field = 0; field < BLOCK_TENSOR_COUNT; field++)
        flat_set_integer(&details, field, tensors->items[field], 0);
    flat_set_table(&writer->scratch, quantisation, QUANTISATION_DETAILS, details);
}

static void set_quantisation(TfliteWriter *writer, FlatRecord *tensor, const Tensor *source) {
    const Quantisation *quantisation = &source->quantisation;
    const FlatRecord *original = flat_table(tensor, TENSOR_QUANTISATION);
    if (!original && quantisation->count == 0)
        return;
    FlatRecord record = flat_record(&writer->scratch, &tflite_quantisation_layout, original);
    size_t count = (size_t)quantisation->count;
    int64_t *zero_points = count ? NEW_ARRAY(&writer->scratch, int64_t, count) : NULL;
    for (size_t i = 0; i < count; i++)
        zero_points[i] = quantisation->zero_points[i];
    flat_set_vector(&record, QUANTISATION_SCALES, count ? quantisation->scales : NULL, count);
    flat_set_vector(&record, QUANTISATION_ZERO_POINTS, zero_points, count);
    flat_set_integer(&record, QUANTISATION_AXIS, quantisation->axis, 0);
    set_block_tensors(writer, &record, &source->block_tensors);
    flat_set_table(&writer->scratch, tensor, TENSOR_QUANTISATION, record);
}

// A tensor that a pass made from another may still carry that one's record.
static bool record_fits(const Tensor *tensor) {
    FlatField shape = flat_vector(tensor->record, TENSOR_SHAPE);
    return tensor->record && (int)shape.count == tensor->shape.rank &&
           (shape.count == 0 || memcmp(shape.data, tensor->shape.dims, shape.count * sizeof(int32_t)) == 0);
}

static FlatRecord tensor_record(TfliteWriter *writer, const Tensor *tensor) {
    FlatRecord record =
        flat_record(&writer->scratch, &tflite_tensor_layout, record_fits(tensor) ? tensor->record : NULL);
    Bytes contents = tensor->data ? (Bytes){tensor->data, (size_t)tensor_bytes(tensor)} : tensor->packed;
    flat_set_vector(&record, TENSOR_SHAPE, tensor->shape.dims, (size_t)tensor->shape.rank);
    flat_set_integer(&record, TENSOR_TYPE, tensor_stored_type(tensor), 0);
    flat_set_integer(&record, TENSOR_BUFFER, add_buffer(writer, contents, tensor->is_int4), 0);
    flat_set_string(&record, TENSOR_NAME, tensor->name);
    flat_set_integer(&record, TENSOR_IS_VARIABLE, tensor->is_variable, 0);
    set_quantisation(writer, &record, tensor);
    return record;
}

// Such details may name tensors, whose numbers change.
static bool has_unknown_quantisation(const Tensor *tensor) {
    const FlatRecord *details = flat_table(flat_table(tensor->record, TENSOR_QUANTISATION), QUANTISATION_DETAILS);
    return details && details->unknown;
}

static FlatRecord operator_record(TfliteWriter *writer, const Operator *op) {
    FlatRecord record = flat_record(&writer->scratch, &tflite_operator_layout, op->record);
    flat_set_integer(&record, OPERATOR_CODE, add_code(writer, op), 0);
    set_required(&record, OPERATOR_INPUTS, op->inputs.items, op->inputs.count);
    set_required(&record, OPERATOR_OUTPUTS, op->outputs.items, op->outputs.count);
    flat_set_vector(&record, OPERATOR_INTERMEDIATES, op->intermediates.items, (size_t)op->intermediates.count);
    flat_set_vector(&record, OPERATOR_CUSTOM_OPTIONS, op->custom_options.data, op->custom_options.size);
    flat_set_integer(&record, OPERATOR_CUSTOM_OFFSET, 0, 0);
    flat_set_integer(&record, OPERATOR_CUSTOM_SIZE, 0, 0);
    options_to_record(&writer->scratch, op, &record);
    return record;
}

static bool add_graph(TfliteWriter *writer, const Graph *graph, RecordList *graphs, Error *error) {
    RecordList tensors = {0}, operators = {0};
    FOR_EACH (tensor, &graph->tensors) {
        if (has_unknown_quantisation(tensor))
            return FAIL(error, "'%.200s' is quantised in a way that is newer than this npusim, which would damage it",
                        tensor->name);
        PUSH(&writer->scratch, &tensors, tensor_record(writer, tensor));
    }
    FOR_EACH (op, &graph->operators)
        PUSH(&writer->scratch, &operators, operator_record(writer, op));
    FlatRecord record = flat_record(&writer->scratch, &tflite_graph_layout, NULL);
    set_required(&record, GRAPH_TENSORS, tensors.items, tensors.count);
    set_required(&record, GRAPH_OPERATORS, operators.items, operators.count);
    set_required(&record, GRAPH_INPUTS, graph->inputs.items, graph->inputs.count);
    set_required(&record, GRAPH_OUTPUTS, graph->outputs.items, graph->outputs.count);
    flat_set_string(&record, GRAPH_NAME, graph->name);
    PUSH(&writer->scratch, graphs, record);
    return true;
}

static void add_entry(TfliteWriter *writer, RecordList *entries, const char *name, int index) {
    FlatRecord record = flat_record(&writer->scratch, &tflite_entry_layout, NULL);
    flat_set_string(&record, ENTRY_NAME, name);
    flat_set_integer(&record, ENTRY_INDEX, index, 0);
    PUSH(&writer->scratch, entries, record);
}

static FlatRecord signature_record(TfliteWriter *writer, const Signature *signature) {
    RecordList inputs = {0}, outputs = {0};
    FOR_EACH (entry, &signature->inputs)
        add_entry(writer, &inputs, entry->name, entry->tensor);
    FOR_EACH (entry, &signature->outputs)
        add_entry(writer, &outputs, entry->name, entry->tensor);
    FlatRecord record = flat_record(&writer->scratch, &tflite_signature_layout, NULL);
    set_required(&record, SIGNATURE_INPUTS, inputs.items, inputs.count);
    set_required(&record, SIGNATURE_OUTPUTS, outputs.items, outputs.count);
    flat_set_string(&record, SIGNATURE_KEY, signature->key);
    flat_set_integer(&record, SIGNATURE_GRAPH, signature->graph, 0);
    return record;
}

static bool model_record(TfliteWriter *writer, const Model *model, FlatRecord *root, Error *error) {
    RecordList graphs = {0}, metadata = {0}, signatures = {0};
    IntList unnamed = {0};
    add_buffer(writer, (Bytes){0}, false); // the format keeps buffer 0 empty, for computed tensors
    FOR_EACH (graph, &model->graphs)
        if (!add_graph(writer, graph, &graphs, error))
            return false;
    FOR_EACH (entry, &model->metadata) {
        if (entry->kind == METADATA_NAMED)
            add_entry(writer, &metadata, entry->name, add_buffer(writer, entry->value, false));
        else if (entry->kind == METADATA_UNNAMED)
            PUSH(&writer->scratch, &unnamed, add_buffer(writer, entry->value, false));
    }
    FOR_EACH (signature, &model->signatures)
        PUSH(&writer->scratch, &signatures, signature_record(writer, signature));
    *root = flat_record(&writer->scratch, &tflite_model_layout, NULL);
    flat_set_integer(root, MODEL_VERSION, TFLITE_VERSION, 0);
    // Some parsers read the description without asking whether there is one.
    flat_set_string(root, MODEL_DESCRIPTION,
                    model->description && *model->description ? model->description : "Written by npusim");
    flat_set_vector(root, MODEL_UNNAMED_METADATA, unnamed.items, (size_t)unnamed.count);
    set_required(root, MODEL_CODES, writer->codes.items, writer->codes.count);
    set_records(root, MODEL_GRAPHS, &graphs);
    set_records(root, MODEL_BUFFERS, &writer->buffers);
    set_records(root, MODEL_METADATA, &metadata);
    set_records(root, MODEL_SIGNATURES, &signatures);
    return true;
}

bool tflite_write(Arena *arena, const Model *model, Bytes *file, Error *error) {
    TfliteWriter writer = {0};
    FlatRecord root;
    bool ok = model_record(&writer, model, &root, error) && flat_write(arena, &root, TFLITE_IDENTIFIER, file, error);
    FOR_EACH (entry, &model->metadata)
        if (ok && entry->kind == METADATA_ARCHIVE)
            ok = appended_zip_join(arena, *file, entry->value, file, error);
    arena_free(&writer.scratch);
    return ok;
}
