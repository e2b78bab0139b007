#include "common/image/image.h"

#include "common/base/integers.h"
#include "common/image/container.h"
#include "common/image/payload.h"
#include "common/ref/tflite/blocked.h"

bool file_is_compiled(const LoadedFile *file) {
    return container_of(file->kind)->kind != FILE_TFLITE || model_is_compiled(&file->model);
}

static bool read_payloads(Arena *arena, const ImageRequest *request, Image *compiled, Image *part, Error *error) {
    FOR_EACH (stream, &part->streams) {
        Payload payload;
        if (!payload_read(arena, stream->payload, &payload, error))
            return false;
        if (payload.npu && request->npu && !payload_check_npu(payload.npu, request->npu, error))
            return false;
        if (payload.npu && compiled->npu && !npu_same(payload.npu, compiled->npu))
            return FAIL(error, "it has streams for both %s and %s", compiled->npu->name, payload.npu->name);
        compiled->npu = payload.npu ? payload.npu : compiled->npu;
        compiled->cop2 |= payload.cop2;
        compiled->separate_io_regions |= payload.separate_io_regions;
        compiled->command_bytes += (int64_t)stream->payload.size;
        bool is_aligned = (uintptr_t)payload.commands.data % sizeof(uint32_t) == 0;
        stream->words = is_aligned ? (const void *)payload.commands.data
                                   : arena_copy(arena, payload.commands.data, payload.commands.size);
        stream->word_count = (int)(payload.commands.size / sizeof(uint32_t));
    }
    return true;
}

static bool decode_streams(Arena *arena, const Image *compiled, Image *part, bool *uses_cache, Error *error) {
    FOR_EACH (stream, &part->streams) {
        if (!stream_read_words(arena, compiled->npu, stream, error))
            return false;
        stream_resolve_aliases(arena, stream);
        unsigned used = stream_regions_used(stream);
        *uses_cache |= (used >> REGION_CACHE & 1) && stream->regions[REGION_CACHE].store == compiled->cache_store;
    }
    return true;
}

static bool map_fits(const Image *compiled, const SourceMap *map) {
    if (map->streams.count != compiled->streams.count ||
        map->cpu_operators.count != compiled->operators.count - compiled->streams.count)
        return false;
    for (int i = 0; i < map->streams.count; i++) {
        int mapped = 0;
        FOR_EACH (operation, &compiled->streams.items[i].operations)
            mapped += is_queued(operation->kind);
        if (mapped != map->streams.items[i].count)
            return false;
    }
    return true;
}

static const int *spread_sources(Arena *arena, const Stream *stream, const IntList *mapped) {
    int *sources = NEW_ARRAY(arena, int, stream->operations.count);
    for (int i = 0, next = 0; i < stream->operations.count; i++) {
        sources[i] = mapped->count > 0 ? mapped->items[next < mapped->count ? next : next - 1] : NO_SOURCE;
        next += is_queued(stream->operations.items[i].kind);
    }
    return sources;
}

// The map only adds names, so a file whose map is damaged, newer or out of date still runs.
static void attach_sources(Arena *arena, Image *compiled) {
    SourceMap *map = &compiled->source_map;
    bool has_map = map_fits(compiled, map);
    if (!has_map)
        *map = (SourceMap){0};
    int *sources = NEW_ARRAY(arena, int, compiled->operators.count);
    for (int i = 0, next = 0; i < compiled->operators.count; i++) {
        bool on_cpu = compiled->operators.items[i].stream == NO_STREAM;
        sources[i] = has_map && on_cpu ? map->cpu_operators.items[next++] : NO_SOURCE;
    }
    compiled->operator_sources = sources;
    for (int i = 0; i < map->streams.count; i++)
        compiled->streams.items[i].sources = spread_sources(arena, &compiled->streams.items[i], &map->streams.items[i]);
}

static bool read_streams(Arena *arena, const ImageRequest *request, Image *compiled, Error *error) {
    Image *parts = compiled->subgraphs, *end = parts + compiled->subgraph_count;
    for (Image *part = parts; part < end; part++)
        if (!read_payloads(arena, request, compiled, part, error))
            return false;
    if (!compiled->npu)
        compiled->npu = request->npu ? request->npu : npu_config_named("ethos-u55-128");
    bool uses_cache = false;
    for (Image *part = parts; part < end; part++)
        if (!decode_streams(arena, compiled, part, &uses_cache, error))
            return false;
    // Some compilers name a cache even when all is in the arena.
    if (!uses_cache)
        compiled->cache_store = NO_STORE;
    return true;
}

// Gives a subgraph's description what is common to the file.
static void complete_subgraph(Arena *arena, const Image *whole, int index) {
    Image *part = &whole->subgraphs[index], own = *part;
    *part = *whole;
    part->subgraph = index;
    part->is_unused = own.is_unused;
    part->tensors = own.tensors;
    part->places = own.places;
    part->inputs = own.inputs;
    part->outputs = own.outputs;
    part->operators = own.operators;
    part->streams = own.streams;
    part->source_map = own.source_map;
    Graph tensors_only = {"main", own.tensors, .inputs = own.inputs, .outputs = own.outputs};
    part->graph = own.graph ? own.graph : arena_copy(arena, &tensors_only, sizeof tensors_only);
    attach_sources(arena, part);
}

bool image_load(Arena *arena, const LoadedFile *file, const ImageRequest *request, Image *image, Error *error) {
    const Container *container = container_of(file->kind);
    request = request ? request : &(ImageRequest){0};
    for (int region = 0; region < REGION_COUNT && file->kind != FILE_PAYLOAD; region++)
        if (request->regions[region].data)
            return FAIL(error, "it brings its own regions; --region is for a bare driver payload, so use --input");
    *image = (Image){.format = container->kind,
                     .arena_store = NO_STORE,
                     .cache_store = NO_STORE,
                     .model = arena_copy(arena, &file->model, sizeof file->model)};
    if (!container->read(arena, file, request, image, error) || !read_streams(arena, request, image, error))
        return false;
    image->arena_bytes = whole_store(image, image->arena_store).size;
    image->cache_bytes = whole_store(image, image->cache_store).size;
    FOR_EACH (store, &image->stores)
        image->constant_bytes += store->read_only ? store->size : 0;
    for (int g = 0; g < image->subgraph_count; g++)
        complete_subgraph(arena, image, g);
    *image = image->subgraphs[image->subgraph];
    if (container->complete)
        container->complete(image);
    return true;
}

bool image_from_model(Arena *arena, const Model *model, const ImageRequest *request, Image *image, Error *error) {
    return image_load(arena, &(LoadedFile){FILE_TFLITE, .model = *model}, request, image, error);
}

void image_mark_called(const Image *image, int subgraph, bool *marked) {
    if (marked[subgraph])
        return;
    marked[subgraph] = true;
    FOR_EACH (op, &compiled_subgraph(image, subgraph)->operators)
        for (int i = 0; i < op->callees.count; i++)
            image_mark_called(image, op->callees.graphs[i], marked);
}

int compiled_cpu_operators(const Image *compiled) {
    int count = 0;
    for (int g = 0; g < compiled->subgraph_count; g++) {
        const Image *part = compiled_subgraph(compiled, g);
        FOR_EACH (op, &part->operators)
            count += !part->is_unused && op->stream == NO_STREAM && !op->is_bookkeeping;
    }
    return count;
}

int compiled_npu_operators(const Image *compiled) {
    Arena arena = {0};
    bool *called = NEW_ARRAY(&arena, bool, compiled->subgraph_count);
    image_mark_called(compiled, compiled->subgraph, called);
    int count = 0;
    for (int g = 0; g < compiled->subgraph_count; g++)
        count += called[g] ? compiled_subgraph(compiled, g)->streams.count : 0;
    arena_free(&arena);
    return count;
}

int64_t image_state_bytes(const Image *image) {
    int64_t bytes = 0;
    FOR_EACH (store, &image->stores)
        bytes += store->is_state ? store->size : 0;
    return bytes;
}

bool image_may_jump(const Image *image) {
    FOR_EACH (op, &image->operators)
        if (op->may_jump)
            return true;
    return false;
}

bool compiled_branches(const Image *compiled) {
    for (int g = 0; g < compiled->subgraph_count; g++)
        FOR_EACH (stream, &compiled_subgraph(compiled, g)->streams)
            if (stream->has_branches)
                return true;
    return false;
}

bool compiled_calls_streams(const Image *compiled) {
    return compiled_npu_operators(compiled) > compiled->streams.count;
}

static void join_partial_tensors(const Image *image, const ImageOperator *op, TensorSpan *spans) {
    const Place *places = image->places;
    FOR_EACH (input, &op->inputs) {
        if (*input == NO_TENSOR || !is_partial_tensor(&image->tensors.items[*input]))
            continue;
        Place place = places[*input];
        spans[*input].last_write = image->operators.count;
        FOR_EACH (output, &op->outputs)
            if (places[*output].store == place.store && places[*output].offset == place.offset &&
                places[*output].size == place.size && spans[*input].last <= spans[*output].last_write)
                spans[*output].begun = spans[*input].begun;
    }
}

TensorSpan *tensor_spans(Arena *arena, const Image *image, bool join_partial) {
    int end = image->operators.count;
    TensorSpan *spans = NEW_ARRAY(arena, TensorSpan, image->tensors.count);
    for (int i = 0; i < image->tensors.count; i++)
        spans[i] = image->tensors.items[i].is_variable ? (TensorSpan){-1, -1, .last = end}
                                                       : (TensorSpan){end + 1, -1, .last = -1};
    FOR_EACH (input, &image->inputs)
        spans[*input].first = -1;
    for (int i = 0; i < end; i++) {
        FOR_EACH (input, &image->operators.items[i].inputs)
            if (*input != NO_TENSOR)
                spans[*input].last = (int)max64(spans[*input].last, i);
        FOR_EACH (output, &image->operators.items[i].outputs)
            spans[*output] =
                (TensorSpan){(int)min64(spans[*output].first, i), i, .last = (int)max64(spans[*output].last, i)};
    }
    FOR_EACH (output, &image->outputs)
        spans[*output].last = end;
    for (int i = 0; i < image->tensors.count; i++)
        spans[i].begun = spans[i].first;
    FOR_EACH (op, &image->operators)
        if (join_partial && op->stream != NO_STREAM)
            join_partial_tensors(image, op, spans);
    return spans;
}

TensorSpan *graph_tensor_spans(Arena *arena, const Graph *source) {
    Image on_cpu = {.tensors = source->tensors, .inputs = source->inputs, .outputs = source->outputs};
    FOR_EACH (op, &source->operators)
        PUSH(arena, &on_cpu.operators,
             (ImageOperator){.stream = NO_STREAM, .inputs = op->inputs, .outputs = op->outputs});
    return tensor_spans(arena, &on_cpu, false);
}

const char *const *image_blocked_outputs(Arena *arena, const Image *image) {
    return image->model->graphs.count ? blocked_outputs(arena, image->model, image->subgraph)
                                      : NEW_ARRAY(arena, const char *, image->outputs.count);
}

int operation_source(const Image *compiled, int stream, int operation) {
    const int *sources = compiled->streams.items[stream].sources;
    return sources ? sources[operation] : NO_SOURCE;
}

StreamName image_stream_name(const Image *image, int stream) {
    return (StreamName){stream, image->subgraph, image->streams.count > 1, &image->source_map};
}

const char *stream_label(Arena *arena, const Image *compiled, int stream) {
    return stream_name_text(arena, image_stream_name(compiled, stream));
}

const char *operation_label(Arena *arena, const Image *compiled, int stream, int operation) {
    return stream_operation_text(arena, &compiled->streams.items[stream], image_stream_name(compiled, stream),
                                 operation);
}
