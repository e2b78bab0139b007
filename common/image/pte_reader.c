// One method of an ExecuTorch program as an image. Its arena is all the RAM that the method runs in: the NPU's scratch
// region, then the planned buffers, then any inputs and outputs that the plan leaves to the application.
#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/formats/json.h"
#include "common/formats/pte/rewrite.h"
#include "common/image/container.h"
#include "common/isa/dependency.h"
#include "common/ref/pte/pte_reference.h"

#include <string.h>

enum { BUFFER_ALIGNMENT = 16 };

static int64_t take_room(Store *arena_store, int64_t bytes) {
    int64_t offset = arena_store->size;
    arena_store->size += round_up(bytes, BUFFER_ALIGNMENT);
    return offset;
}

static const Place *place_tensors(Arena *arena, const PteMethod *method, Image *image) {
    const Image *part = image->subgraphs;
    image->arena_store = add_store(arena, image, (Store){"arena", .is_scratch = true});
    Store *store = &image->stores.items[image->arena_store];
    int64_t *starts = NEW_ARRAY(arena, int64_t, method->buffer_bytes.count);
    for (int i = 0; i < method->buffer_bytes.count; i++)
        starts[i] = take_room(store, method->buffer_bytes.items[i]);
    Place *places = NEW_ARRAY(arena, Place, method->tensors.count);
    for (int i = 0; i < method->tensors.count; i++) {
        const PteLayout *layout = &method->layouts.items[i];
        places[i] = layout->buffer == NO_PTE_BUFFER
                        ? (Place){.store = NO_STORE}
                        : (Place){image->arena_store, starts[layout->buffer] + layout->offset,
                                  tensor_bytes(&method->tensors.items[i])};
    }
    for (int is_output = 0; is_output < 2; is_output++)
        FOR_EACH (index, is_output ? &part->outputs : &part->inputs) {
            const Tensor *tensor = &method->tensors.items[*index];
            if (places[*index].store == NO_STORE && !tensor->data)
                places[*index] =
                    (Place){image->arena_store, take_room(store, tensor_bytes(tensor)), tensor_bytes(tensor)};
        }
    return places;
}

static bool check_ram(const PteMethod *method, const Image *image, Error *error) {
    int64_t bytes = image->stores.items[image->arena_store].size + pte_memory(method).state;
    for (int i = 0; i < method->tensors.count; i++)
        if (image->subgraphs->places[i].store == NO_STORE && !method->tensors.items[i].data)
            bytes += tensor_bytes(&method->tensors.items[i]);
    return bytes <= MAX_FILE_BYTES || FAIL(error, "it needs more than the 2 GiB of RAM that npusim gives a program");
}

// Each call of a delegate is a stream, and they all have these regions.
static bool map_regions(Arena *arena, const PteDelegate *delegate, Image *image, Stream *stream, Error *error) {
    *stream = unmapped_stream(0);
    stream->regions[REGION_ARENA] = (Place){image->arena_store, 0, delegate->scratch_bytes};
    stream->regions[REGION_CACHE] = whole_store(image, image->cache_store);
    if (delegate->weights.size) {
        Store *store = map_own_store(arena, image, stream, REGION_CONSTANTS, (int64_t)delegate->weights.size);
        store->contents = delegate->weights.data;
        store->read_only = true;
    }
    if (!delegate->persistent_bytes)
        return true;
    uint8_t *contents = arena_try_alloc(arena, (size_t)delegate->persistent_bytes);
    if (!contents)
        return FAIL(error, "there is not enough memory for a delegate's state");
    if (delegate->persistent_start.size)
        memcpy(contents, delegate->persistent_start.data, delegate->persistent_start.size);
    Store *store = map_own_store(arena, image, stream, REGION_PERSISTENT, delegate->persistent_bytes);
    *store = (Store){"state", store->size, contents, .is_state = true};
    return true;
}

static bool add_operators(Arena *arena, const PteMethod *method, Image *image, Error *error) {
    Image *part = image->subgraphs;
    Stream *mapped = NEW_ARRAY(arena, Stream, method->delegates.count);
    for (int i = 0; i < method->delegates.count; i++)
        if (!map_regions(arena, &method->delegates.items[i], image, &mapped[i], error))
            return false;
    FOR_EACH (instruction, &method->instructions) {
        if (instruction->kind == PTE_STREAM) {
            Stream *stream = add_stream(arena, part, method->delegates.items[instruction->target].payload);
            memcpy(stream->regions, mapped[instruction->target].regions, sizeof stream->regions);
        } else {
            PUSH(arena, &part->operators,
                 (ImageOperator){instruction->name, NO_STREAM, .may_jump = instruction->kind == PTE_JUMP_IF_FALSE,
                                 .is_bookkeeping = instruction->kind != PTE_KERNEL});
        }
        part->operators.items[part->operators.count - 1].inputs = instruction->reads;
        part->operators.items[part->operators.count - 1].outputs = instruction->writes;
    }
    return true;
}

static Reference *create_cpu(Arena *arena, const Image *image, const ReferenceHost *host, Error *error) {
    return pte_reference(arena, image->method, host, error);
}

static bool read_program(Arena *arena, const LoadedFile *loaded, const ImageRequest *request, Image *image,
                         Error *error) {
    (void)request;
    PteFile *file = NEW(arena, PteFile);
    PteMethod *method = NEW(arena, PteMethod);
    if (!pte_open(arena, loaded->bytes, loaded->external_data, file, error) ||
        !pte_read_method(arena, file, loaded->method, method, error))
        return false;
    image->method = method;
    image->create_cpu = create_cpu;
    Image *part = add_subgraphs(arena, image, 1);
    part->tensors = method->tensors;
    part->inputs = pte_tensors_among(arena, method, &method->inputs);
    part->outputs = pte_tensors_among(arena, method, &method->outputs);
    part->places = place_tensors(arena, method, image);
    image->cache_store = add_store(arena, image, (Store){"cache", .is_scratch = true});
    return check_ram(method, image, error) && add_operators(arena, method, image, error);
}

static int64_t cache_bytes_used(const NpuConfig *npu, const Stream *stream) {
    int64_t end = 0;
    Footprint bytes;
    FOR_EACH (operation, &stream->operations)
        FOR_EACH_BIT (access, accesses_of(operation))
            if (access_region(operation, access) == REGION_CACHE && access_footprint(npu, operation, access, &bytes))
                end = max64(end, bytes.bounds.end);
    return end;
}

// The file leaves out the size of the fast scratch region, so that is as much as the streams use.
static void size_cache(Image *image) {
    if (image->cache_store == NO_STORE)
        return;
    int64_t bytes = 0;
    FOR_EACH (stream, &image->streams)
        bytes = max64(bytes, min64(cache_bytes_used(image->npu, stream), MAX_TENSOR_BYTES));
    bytes = round_up(bytes, BUFFER_ALIGNMENT);
    FOR_EACH (stream, &image->streams)
        stream->regions[REGION_CACHE].size = bytes;
    image->stores.items[image->cache_store].size = image->cache_bytes = image->subgraphs->cache_bytes = bytes;
}

// The first delegate's compile flags, as the record that npusim's own files hold.
static Bytes find_target_record(Arena *arena, const LoadedFile *loaded) {
    static const char *const keys[][2] = {
        {"--accelerator-config", "npu"}, {"--system-config", "system_config"}, {"--memory-mode", "memory_mode"}};
    PteFile file;
    Error unusable;
    const FlatRecord *method = pte_open(arena, loaded->bytes, (Bytes){0}, &file, &unusable)
                                   ? pte_find_method(&file, loaded->method, &unusable)
                                   : NULL;
    const FlatRecord *delegate = table_at(flat_vector(method, METHOD_DELEGATES), 0);
    cJSON *record = json_owned(arena, cJSON_CreateObject());
    json_add_real(record, "version", 1);
    for (int i = 0; i < COUNT_OF(keys); i++) {
        const char *value = delegate_flag(arena, delegate, keys[i][0]);
        if (!value)
            return (Bytes){0};
        json_add_text(record, keys[i][1], value);
    }
    const char *config = delegate_flag(arena, delegate, "--config");
    if (config && strcmp(config, "Arm/vela.ini") != 0 && strcmp(config, "vela.ini") != 0)
        json_add_text(record, "missing_config", config);
    return map_text_key(json_text(arena, record));
}

static bool replace_payloads(Arena *arena, const Image *image, Bytes file, const Bytes *payloads, Bytes *result,
                             Error *error) {
    const PteMethod *method = image->method;
    Bytes *claimed = NEW_ARRAY(arena, Bytes, method->delegates.count);
    FOR_EACH (instruction, &method->instructions)
        if (instruction->kind == PTE_STREAM && !claim_payload(&claimed[instruction->target], *payloads++, error))
            return false;
    return pte_replace_payloads(arena, method, file, claimed, result, error);
}

const Container pte_container = {FILE_PTE,
                                 "pte",
                                 "an ExecuTorch program",
                                 is_pte_file,
                                 read_program,
                                 .replace_payloads = replace_payloads,
                                 .complete = size_cache,
                                 .target_record = find_target_record};
