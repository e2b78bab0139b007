#include "common/image/raw_output.h"

#include "common/base/integers.h"
#include "common/formats/arrays/npy.h"
#include "common/formats/arrays/pickle.h"
#include "common/image/tflite_writer.h"

enum { RAW_RANK = 6 }; // shapes are padded with leading ones

typedef struct {
    Arena *arena;
    const Image *compiled;
    StringList names;
    LIST(Bytes) members;
    bool failed;
    Error *error;
} Archive;

static void add_member(Archive *archive, const char *name, const char *dtype, Shape shape, Bytes data) {
    Bytes member = {0};
    archive->failed |= !npy_wrap(archive->arena, dtype, &shape, data, &member, archive->error);
    PUSH(archive->arena, &archive->names, name);
    PUSH(archive->arena, &archive->members, member);
}

static void add_bytes(Archive *archive, const char *name, const Tensor *tensor) {
    size_t size = tensor->data ? (size_t)tensor_bytes(tensor) : 0;
    add_member(archive, name, arena_printf(archive->arena, "|S%zu", size), (Shape){0}, (Bytes){tensor->data, size});
}

// NumPy makes an empty list an array of float64.
static void add_integers(Archive *archive, const char *name, Shape shape, const int64_t *values) {
    size_t count = (size_t)shape_elements(&shape);
    add_member(archive, name, count ? "<i8" : "<f8", count ? shape : (Shape){1, {0}},
               (Bytes){(const uint8_t *)values, count * sizeof *values});
}

static void add_region(Archive *archive, const char *name, int64_t region, int64_t size) {
    add_integers(archive, arena_printf(archive->arena, "%s_shape", name), (Shape){1, {1}}, &size);
    add_integers(archive, arena_printf(archive->arena, "%s_region", name), (Shape){0}, &region);
    add_integers(archive, arena_printf(archive->arena, "%s_size", name), (Shape){0}, &size);
}

static int region_of(const Stream *stream, const Place *place) {
    for (int region = REGION_ARENA; region < REGION_COUNT; region++)
        if (stream->regions[region].store == place->store)
            return region;
    return REGION_ARENA;
}

static void add_places(Archive *archive, const char *kind, const IntList *tensors) {
    Arena *arena = archive->arena;
    const Image *compiled = archive->compiled;
    int count = tensors->count, rank = RAW_RANK;
    FOR_EACH (index, tensors)
        rank = (int)max64(rank, compiled->tensors.items[*index].shape.rank);
    int64_t *shapes = NEW_ARRAY(arena, int64_t, count * rank), *sizes = NEW_ARRAY(arena, int64_t, count);
    int64_t *regions = NEW_ARRAY(arena, int64_t, count), *offsets = NEW_ARRAY(arena, int64_t, count);
    for (int i = 0; i < count; i++) {
        const Tensor *tensor = &compiled->tensors.items[tensors->items[i]];
        const Place *place = &compiled->places[tensors->items[i]];
        for (int axis = 0, own = tensor->shape.rank - rank; axis < rank; axis++, own++)
            shapes[i * rank + axis] = own < 0 ? 1 : tensor->shape.dims[own];
        sizes[i] = type_bytes(tensor->type);
        regions[i] = region_of(compiled->streams.items, place);
        offsets[i] = place->offset - compiled->streams.items->regions[regions[i]].offset;
    }
    add_integers(archive, arena_printf(arena, "%s_shape", kind), (Shape){2, {count, rank}}, shapes);
    add_integers(archive, arena_printf(arena, "%s_elem_size", kind), (Shape){1, {count}}, sizes);
    add_integers(archive, arena_printf(arena, "%s_region", kind), (Shape){1, {count}}, regions);
    add_integers(archive, arena_printf(arena, "%s_offset", kind), (Shape){1, {count}}, offsets);
}

static void add_quantisations(Archive *archive, const char *kind, const IntList *tensors) {
    const char *name = arena_printf(archive->arena, "%s_quantization", kind);
    if (!tensors->count) {
        add_integers(archive, name, (Shape){1, {0}}, NULL);
        return;
    }
    Bytes pickle = pickle_quantisations(archive->arena, &archive->compiled->tensors, tensors);
    add_member(archive, name, "|O", (Shape){1, {tensors->count}}, pickle);
}

static bool check_wholly_on_npu(const Image *compiled, Error *error) {
    FOR_EACH (op, &compiled->graph->operators)
        if (!is_npu_operator(op))
            return FAIL(error,
                        "raw output cannot hold CPU operators, and %s is one; --output-format tflite can, and "
                        "says why it is not on the NPU",
                        op->code == OP_CUSTOM ? op->custom_code : op_code_name(op->code));
    FOR_EACH (signature, &compiled->model->signatures)
        if (signature->graph != 0)
            return FAIL(error, "raw output holds one signature, and this model has more; --output-format tflite can");
    if (compiled->streams.count != 1)
        return FAIL(error, "raw output holds one command stream, and this model has %d", compiled->streams.count);
    FOR_EACH (index, &compiled->graph->outputs)
        if (compiled->places[*index].store == NO_STORE)
            return FAIL(error, "raw output cannot hold output '%s', which the NPU does not write",
                        compiled->tensors.items[*index].name);
    return true;
}

bool raw_output_make(Arena *arena, const Image *compiled, Bytes *file, Error *error) {
    if (!check_wholly_on_npu(compiled, error))
        return false;
    const Graph *graph = compiled->graph;
    const Operator *op = graph->operators.items;
    IntList variables = {0};
    for (int i = 0; i < graph->tensors.count; i++)
        if (graph->tensors.items[i].is_variable)
            PUSH(arena, &variables, i);
    const struct {
        const char *kind;
        const IntList *tensors;
    } groups[] = {{"input", &graph->inputs}, {"output", &graph->outputs}, {"variable", &variables}};

    Archive archive = {.arena = arena, .compiled = compiled, .error = error};
    add_bytes(&archive, "cmd_data", operator_input(graph, op, NPU_PAYLOAD));
    add_bytes(&archive, "weight_data", operator_input(graph, op, NPU_CONSTANTS));
    add_integers(&archive, "weight_region", (Shape){0}, &(int64_t){REGION_CONSTANTS});
    add_region(&archive, "scratch", REGION_ARENA, compiled->arena_bytes);
    add_region(&archive, "scratch_fast", REGION_CACHE, compiled->cache_bytes);
    for (int i = 0; i < COUNT_OF(groups); i++)
        add_places(&archive, groups[i].kind, groups[i].tensors);
    for (int i = 0; i < COUNT_OF(groups); i++)
        add_quantisations(&archive, groups[i].kind, groups[i].tensors);
    const Metadata *target = model_metadata(compiled->model, TARGET_METADATA);
    if (target)
        add_member(&archive, TARGET_METADATA, "|u1", (Shape){1, {(int32_t)target->value.size}}, target->value);
    return !archive.failed &&
           npz_pack(arena, archive.names.items, archive.members.items, archive.members.count, file, error);
}

// A raw file has the regions that TFLite Micro's driver would give the stream, so it is made from that layout.
bool raw_image_write(Arena *arena, const ImageDescription *description, Bytes *file, Error *error) {
    Model model;
    Image image;
    return tflite_model_of(arena, description, &model, error) &&
           image_from_model(arena, &model, &(ImageRequest){.npu = description->target->npu}, &image, error) &&
           raw_output_make(arena, &image, file, error);
}
