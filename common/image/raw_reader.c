// Reads Vela's raw output: an .npz with one driver payload, its constants, and where its tensors lie.
#include "common/image/container.h"

#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/formats/arrays/npy.h"
#include "common/formats/arrays/pickle.h"
#include "common/image/raw_output.h"
#include "common/isa/jobs.h"

#include <float.h>
#include <inttypes.h>

typedef struct {
    Arena *arena;
    Image *compiled;
    Image *graph; // its only subgraph
    ImageOperator *op;
    Stream *stream;
    LIST(Place) places;
    Bytes npz;
    TensorList arrays;
} RawReader;

static int add_tensor(RawReader *reader, Tensor tensor, Place place) {
    PUSH(reader->arena, &reader->graph->tensors, tensor);
    PUSH(reader->arena, &reader->places, place);
    reader->graph->places = reader->places.items;
    return reader->places.count - 1;
}

static Store *map_region(RawReader *reader, int region, int64_t size) {
    return map_own_store(reader->arena, reader->compiled, reader->stream, region, size);
}

static int64_t array_length(const Tensor *array) {
    return array ? shape_elements(&array->shape) : 0;
}

static const Tensor *find_array(const RawReader *reader, const char *group, const char *field) {
    return npz_find(&reader->arrays, arena_printf(reader->arena, "%s_%s", group, field));
}

// Element `index` of the array named `group`_`field`, which must lie in [0, limit].
static bool read_number(const RawReader *reader, const char *group, const char *field, int64_t index, int64_t limit,
                        int64_t *value, Error *error) {
    const Tensor *array = find_array(reader, group, field);
    if (index >= array_length(array) || (array->type != TYPE_INT64 && array->type != TYPE_INT32))
        return FAIL(error, "the raw model lacks the integer %s_%s[%" PRId64 "]", group, field, index);
    *value = integer_load(array->data, array->type, index);
    if (*value < 0 || *value > limit)
        return FAIL(error, "the raw model's %s_%s[%" PRId64 "] is %" PRId64 ", outside 0 to %" PRId64, group, field,
                    index, *value, limit);
    return true;
}

static bool read_region(const RawReader *reader, const char *group, int index, int64_t *region, Error *error) {
    if (!read_number(reader, group, "region", index, REGION_COUNT - 1, region, error))
        return false;
    int store = reader->stream->regions[*region].store;
    if (store != NO_STORE && reader->compiled->stores.items[store].read_only)
        return FAIL(error, "the raw model puts its %s in region %d, which holds its constants", group, (int)*region);
    return true;
}

static bool map_scratch(RawReader *reader, const char *group, Error *error) {
    int64_t size, region;
    if (!find_array(reader, group, "shape"))
        return true;
    if (!read_number(reader, group, "shape", 0, MAX_FILE_BYTES, &size, error))
        return false;
    if (size == 0)
        return true;
    return read_region(reader, group, 0, &region, error) && map_region(reader, (int)region, size);
}

static bool read_shape(const RawReader *reader, const char *group, int index, int count, Tensor *tensor, Error *error) {
    int64_t rank = array_length(find_array(reader, group, "shape")) / count, bytes = type_bytes(tensor->type), size;
    if (rank > MAX_RANK)
        return FAIL(error, "the raw model's %s shapes have more than %d axes", group, MAX_RANK);
    tensor->shape.rank = (int)rank;
    for (int axis = 0; axis < rank; axis++) {
        if (!read_number(reader, group, "shape", index * rank + axis, MAX_TENSOR_BYTES / max64(bytes, 1), &size, error))
            return false;
        tensor->shape.dims[axis] = (int32_t)size;
        bytes *= max64(size, 1);
    }
    return true;
}

// One dict for each of the group's tensors, or none. Older files lack them, and the stream runs without them.
static PickleValues quantisation_dicts(const RawReader *reader, const char *group, int count) {
    Bytes pickle;
    PickleValues dicts;
    const char *name = arena_printf(reader->arena, "%s_quantization", group);
    bool found = npz_pickle(reader->arena, reader->npz, name, &pickle) && pickle_dicts(reader->arena, pickle, &dicts) &&
                 dicts.count == count;
    return found ? dicts : (PickleValues){0};
}

// Per-channel scales are left out, since the file does not say along which axis they run.
static Quantisation read_quantisation(Arena *arena, const PickleValue *dict) {
    double scale, zero_point;
    if (!pickle_lone_number(dict, "scale", &scale) || !pickle_lone_number(dict, "zero_point", &zero_point) ||
        !(scale >= FLT_MIN && scale <= FLT_MAX && zero_point >= INT16_MIN && zero_point <= INT16_MAX))
        return (Quantisation){0};
    return (Quantisation){.count = 1,
                          .scales = arena_copy(arena, &(float){(float)scale}, sizeof(float)),
                          .zero_points = arena_copy(arena, &(int32_t){(int32_t)zero_point}, sizeof(int32_t))};
}

// `group` is "input", "output" or "variable". The last has no list in the graph.
static bool add_operands(RawReader *reader, const char *group, IntList *of_graph, IntList *of_operator, Error *error) {
    static const DataType types[] = {[1] = TYPE_INT8, [2] = TYPE_INT16, [4] = TYPE_INT32, [8] = TYPE_INT64};
    int count = (int)min64(array_length(find_array(reader, group, "offset")), MAX_TENSORS);
    PickleValues dicts = quantisation_dicts(reader, group, count);
    for (int i = 0; i < count; i++) {
        int64_t size, region, offset;
        if (!read_number(reader, group, "elem_size", i, COUNT_OF(types) - 1, &size, error) ||
            !read_number(reader, group, "offset", i, MAX_FILE_BYTES, &offset, error) ||
            !read_region(reader, group, i, &region, error))
            return false;
        Tensor tensor = {arena_printf(reader->arena, "%s_%d", group, i), types[size], .is_variable = !of_graph};
        if (tensor.type == TYPE_FLOAT32 || offset % size != 0)
            return FAIL(error, "the raw model's %s has %d-byte elements at offset %" PRId64, tensor.name, (int)size,
                        offset);
        if (!read_shape(reader, group, i, count, &tensor, error))
            return false;
        if (dicts.count)
            tensor.quantisation = read_quantisation(reader->arena, dicts.items[i]);
        map_region(reader, (int)region, offset + tensor_bytes(&tensor));
        Place place = {reader->stream->regions[region].store, offset, tensor_bytes(&tensor)};
        int index = add_tensor(reader, tensor, place);
        PUSH(reader->arena, of_operator, index);
        if (of_graph)
            PUSH(reader->arena, of_graph, index);
    }
    return true;
}

static bool read_raw(Arena *arena, const LoadedFile *file, const ImageRequest *request, Image *compiled, Error *error) {
    (void)request;
    Bytes npz = file->bytes;
    TensorList arrays;
    if (!npz_read(arena, npz, &arrays, error))
        return false;
    const Tensor *commands = npz_find(&arrays, "cmd_data"), *weights = npz_find(&arrays, "weight_data");
    if (!commands)
        return FAIL(error, "this .npz has no cmd_data, so it is not a compiler's raw output; give data with --input");
    Image *graph = add_subgraphs(arena, compiled, 1);
    Stream *stream = add_stream(arena, graph, (Bytes){commands->data, tensor_bytes(commands)});
    RawReader reader = {arena, compiled, graph, graph->operators.items, stream, .npz = npz, .arrays = arrays};
    int64_t region;
    if (array_length(weights) > 0) {
        if (!read_region(&reader, "weight", 0, &region, error))
            return false;
        Store *store = map_region(&reader, (int)region, tensor_bytes(weights));
        store->contents = weights->data;
        store->read_only = true;
    }
    return map_scratch(&reader, "scratch", error) && map_scratch(&reader, "scratch_fast", error) &&
           add_operands(&reader, "input", &reader.graph->inputs, &reader.op->inputs, error) &&
           add_operands(&reader, "output", &reader.graph->outputs, &reader.op->outputs, error) &&
           add_operands(&reader, "variable", NULL, &reader.op->inputs, error);
}

static bool map_lies_in(const Stream *stream, const FeatureMap *map, Place place) {
    return stream->regions[map->region].store == place.store && map->base[0] >= place.offset &&
           map->base[0] < place.offset + place.size;
}

// An input has the sign of the first map that reads it, and an output that of the last that writes it.
static bool is_unsigned(const Stream *stream, Place place, bool is_output) {
    for (int i = 0; i < stream->operations.count; i++) {
        const Operation *operation = &stream->operations.items[is_output ? stream->operations.count - 1 - i : i];
        if (!is_kernel_operation(operation->kind))
            continue;
        const FeatureMap *map = is_output ? &operation->ofm : &operation->ifm;
        if (!is_output && reads_ifm2(operation) && !map_lies_in(stream, map, place))
            map = &operation->ifm2;
        if (map_lies_in(stream, map, place))
            return !map->is_signed;
    }
    return false;
}

// A raw file records only the sizes of its elements. This takes their signs from the decoded stream.
static void infer_raw_types(Image *compiled) {
    for (int is_output = 0; is_output < 2; is_output++)
        FOR_EACH (index, is_output ? &compiled->outputs : &compiled->inputs) {
            Tensor *tensor = &compiled->tensors.items[*index];
            if (tensor->type == TYPE_INT8 && is_unsigned(compiled->streams.items, compiled->places[*index], is_output))
                tensor->type = TYPE_UINT8;
        }
}

static Bytes find_target_record(Arena *arena, const LoadedFile *file) {
    Arena scratch = {0};
    TensorList arrays;
    Error unusable;
    Bytes record = {0};
    const Tensor *array =
        npz_read(&scratch, file->bytes, &arrays, &unusable) ? npz_find(&arrays, TARGET_METADATA) : NULL;
    if (array && array->data) {
        record.size = (size_t)tensor_bytes(array);
        record.data = arena_copy(arena, array->data, record.size);
    }
    arena_free(&scratch);
    return record;
}

static bool replace_payload(Arena *arena, const Image *image, Bytes file, const Bytes *payloads, Bytes *result,
                            Error *error) {
    (void)image;
    Bytes array;
    return npy_wrap(arena, arena_printf(arena, "|S%zu", payloads->size), &(Shape){0}, *payloads, &array, error) &&
           npz_replace(arena, file, "cmd_data", array, result, error);
}

const Container raw_container = {FILE_NPZ,
                                 "raw",
                                 "a raw .npz",
                                 is_npz,
                                 read_raw,
                                 .replace_payloads = replace_payload,
                                 .write = raw_image_write,
                                 .complete = infer_raw_types,
                                 .target_record = find_target_record};
