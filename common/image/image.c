#include "common/image/image.h"

#include "common/base/integers.h"
#include "common/graph/calls.h"
#include "common/image/memory_plan.h"
#include "common/image/payload.h"
#include "common/isa/decoder.h"
#include "common/isa/dependency.h"
#include "common/isa/region_move.h"

#include <string.h>

bool file_is_compiled(const LoadedFile *file) {
    return file->kind == FILE_PAYLOAD || file->kind == FILE_NPZ || model_is_compiled(&file->model);
}

static bool read_payloads(Arena *arena, const ImageRequest *request, Image *compiled, Image *part, Error *error) {
    FOR_EACH (stream, &part->streams) {
        const Operator *op = &part->graph->operators.items[stream->operator_index];
        const Tensor *tensor = operator_input(part->graph, op, NPU_PAYLOAD);
        Payload payload;
        if (!payload_read(arena, (Bytes){tensor->data, tensor_bytes(tensor)}, &payload, error))
            return false;
        if (payload.npu && request->npu && !payload_check_npu(payload.npu, request->npu, error))
            return false;
        if (payload.npu && compiled->npu && !npu_same(payload.npu, compiled->npu))
            return FAIL(error, "it has streams for both %s and %s", compiled->npu->name, payload.npu->name);
        compiled->npu = payload.npu ? payload.npu : compiled->npu;
        compiled->cop2 |= payload.cop2;
        compiled->separate_io_regions |= payload.separate_io_regions;
        compiled->command_bytes += tensor_bytes(tensor);
        bool is_aligned = (uintptr_t)payload.commands.data % sizeof(uint32_t) == 0;
        stream->words = is_aligned ? (const void *)payload.commands.data
                                   : arena_copy(arena, payload.commands.data, payload.commands.size);
        stream->word_count = (int)(payload.commands.size / sizeof(uint32_t));
    }
    return true;
}

static unsigned regions_used(const Stream *stream) {
    unsigned used = 0;
    FOR_EACH (operation, &stream->operations)
        FOR_EACH_ACCESS (access, accesses_of(operation))
            used |= 1U << access_region(operation, access);
    return used;
}

int region_of_store(const Stream *stream, int store) {
    for (int region = 0; region < REGION_COUNT && store != NO_STORE; region++)
        if (stream->regions[region].store == store)
            return region;
    return -1;
}

static int first_region_of_store(const Stream *stream, int region) {
    int store = stream->regions[region].store;
    return store == NO_STORE ? region : region_of_store(stream, store);
}

static const Operation *unaliased_operations(Arena *arena, const Stream *stream, unsigned used) {
    bool has_alias = false;
    for (int region = 0; region < REGION_COUNT; region++)
        has_alias |= (used >> region & 1) && first_region_of_store(stream, region) != region;
    if (!has_alias)
        return stream->operations.items;
    Operation *copies = arena_copy(arena, stream->operations.items, stream->operations.count * sizeof *copies);
    RegionMove moves[REGION_COUNT];
    for (int region = 0; region < REGION_COUNT; region++)
        moves[region] = (RegionMove){(uint8_t)first_region_of_store(stream, region), stream->regions[region].offset};
    for (int i = 0; i < stream->operations.count; i++)
        operation_move(&copies[i], moves);
    return copies;
}

static bool decode_streams(Arena *arena, const Image *compiled, Image *part, bool *uses_cache, Error *error) {
    FOR_EACH (stream, &part->streams) {
        Error fault;
        if (!decode_stream(arena, compiled->npu, stream->words, stream->word_count, &stream->operations, &fault)) {
            if (fault.kind != ERROR_CHECK)
                return FAIL(error, "%s", fault.message);
            stream->fault = arena_printf(arena, "%s", fault.message);
        }
        unsigned used = regions_used(stream);
        stream->unaliased = unaliased_operations(arena, stream, used);
        *uses_cache |= (used >> REGION_CACHE & 1) && stream->regions[REGION_CACHE].store == compiled->cache_store;
    }
    return true;
}

static bool map_fits(const Image *compiled, const SourceMap *map) {
    if (map->streams.count != compiled->streams.count ||
        map->cpu_operators.count != compiled->graph->operators.count - compiled->streams.count)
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
    const Metadata *entry = model_metadata(compiled->model, source_map_metadata(arena, compiled->subgraph));
    SourceMap *map = &compiled->source_map;
    Error unusable;
    bool has_map = entry && source_map_read(arena, entry->value, map, &unusable) && map_fits(compiled, map);
    if (!has_map)
        *map = (SourceMap){0};

    int count = compiled->graph->operators.count;
    int *streams = NEW_ARRAY(arena, int, count), *sources = NEW_ARRAY(arena, int, count);
    for (int i = 0, stream = 0; i < count; i++) {
        bool on_npu = is_npu_operator(&compiled->graph->operators.items[i]);
        sources[i] = has_map && !on_npu ? map->cpu_operators.items[i - stream] : NO_SOURCE;
        streams[i] = on_npu ? stream++ : NO_STREAM;
    }
    compiled->operator_streams = streams;
    compiled->operator_sources = sources;
    for (int i = 0; i < map->streams.count; i++)
        compiled->streams.items[i].sources = spread_sources(arena, &compiled->streams.items[i], &map->streams.items[i]);
}

static bool read_streams(Arena *arena, const ImageRequest *request, Image *compiled, Error *error) {
    Image *parts = compiled->subgraphs, *end = parts + compiled->model->graphs.count;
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

// Gives each subgraph's description what is common to the file.
static void complete_subgraphs(Arena *arena, Image *compiled) {
    for (int g = 0; g < compiled->model->graphs.count; g++) {
        Image *part = &compiled->subgraphs[g], own = *part;
        *part = *compiled;
        part->subgraph = g;
        part->graph = own.graph;
        part->streams = own.streams;
        part->places = own.places;
        attach_sources(arena, part);
    }
    *compiled = compiled->subgraphs[compiled->model->entry];
}

static bool finish(Arena *arena, const ImageRequest *request, Image *compiled, Error *error) {
    if (compiled->format != COMPILED_TFLITE) {
        compiled->graph = compiled->model->graphs.items;
        compiled->subgraphs = arena_copy(arena, compiled, sizeof *compiled);
    }
    if (!read_streams(arena, request ? request : &(ImageRequest){0}, compiled, error))
        return false;
    compiled->arena_bytes = whole_store(compiled, compiled->arena_store).size;
    compiled->cache_bytes = whole_store(compiled, compiled->cache_store).size;
    FOR_EACH (store, &compiled->stores)
        compiled->constant_bytes += store->read_only ? store->size : 0;
    complete_subgraphs(arena, compiled);
    if (compiled->format == COMPILED_RAW)
        infer_raw_types(compiled);
    return true;
}

static Image empty_model(CompiledFormat format) {
    return (Image){.format = format, .arena_store = NO_STORE, .cache_store = NO_STORE};
}

bool image_from_model(Arena *arena, const Model *model, const ImageRequest *request, Image *compiled, Error *error) {
    *compiled = empty_model(COMPILED_TFLITE);
    return plan_tflite(arena, model, compiled, error) && finish(arena, request, compiled, error);
}

bool image_load(Arena *arena, const LoadedFile *file, const ImageRequest *request, Image *compiled, Error *error) {
    request = request ? request : &(ImageRequest){0};
    if (file->kind == FILE_PAYLOAD) {
        *compiled = empty_model(COMPILED_PAYLOAD);
        return plan_payload(arena, file->bytes, request->regions, compiled, error) &&
               finish(arena, request, compiled, error);
    }
    for (int region = 0; region < REGION_COUNT; region++)
        if (request->regions[region].data)
            return FAIL(error, "it brings its own regions; --region is for a bare driver payload, so use --input");
    if (file->kind != FILE_NPZ)
        return image_from_model(arena, arena_copy(arena, &file->model, sizeof file->model), request, compiled, error);
    *compiled = empty_model(COMPILED_RAW);
    return plan_raw(arena, file->bytes, compiled, error) && finish(arena, request, compiled, error);
}

int compiled_cpu_operators(const Image *compiled) {
    Arena arena = {0};
    const bool *used = graphs_in_use(&arena, compiled->model);
    int count = 0;
    for (int g = 0; g < compiled->model->graphs.count; g++) {
        const Image *part = compiled_subgraph(compiled, g);
        count += used[g] ? part->graph->operators.count - part->streams.count : 0;
    }
    arena_free(&arena);
    return count;
}

int compiled_npu_operators(const Image *compiled) {
    Arena arena = {0};
    bool *called = NEW_ARRAY(&arena, bool, compiled->model->graphs.count);
    mark_called_graphs(compiled->model, compiled->subgraph, called);
    int count = 0;
    for (int g = 0; g < compiled->model->graphs.count; g++)
        count += called[g] ? compiled_subgraph(compiled, g)->streams.count : 0;
    arena_free(&arena);
    return count;
}

bool compiled_calls_streams(const Image *compiled) {
    return compiled_npu_operators(compiled) > compiled->streams.count;
}

static void join_partial_tensors(const Graph *graph, const Operator *op, const Place *places, TensorSpan *spans) {
    FOR_EACH (input, &op->inputs) {
        if (*input == NO_TENSOR || !is_partial_tensor(&graph->tensors.items[*input]))
            continue;
        Place place = places[*input];
        spans[*input].last_write = graph->operators.count;
        FOR_EACH (output, &op->outputs)
            if (places[*output].store == place.store && places[*output].offset == place.offset &&
                places[*output].size == place.size && spans[*input].last <= spans[*output].last_write)
                spans[*output].begun = spans[*input].begun;
    }
}

TensorSpan *tensor_spans(Arena *arena, const Graph *graph, const Place *places) {
    int end = graph->operators.count;
    TensorSpan *spans = NEW_ARRAY(arena, TensorSpan, graph->tensors.count);
    for (int i = 0; i < graph->tensors.count; i++)
        spans[i] = graph->tensors.items[i].is_variable ? (TensorSpan){-1, -1, .last = end}
                                                       : (TensorSpan){end + 1, -1, .last = -1};
    FOR_EACH (input, &graph->inputs)
        spans[*input].first = -1;
    for (int i = 0; i < end; i++) {
        FOR_EACH (input, &graph->operators.items[i].inputs)
            if (*input != NO_TENSOR)
                spans[*input].last = (int)max64(spans[*input].last, i);
        FOR_EACH (output, &graph->operators.items[i].outputs)
            spans[*output] =
                (TensorSpan){(int)min64(spans[*output].first, i), i, .last = (int)max64(spans[*output].last, i)};
    }
    FOR_EACH (output, &graph->outputs)
        spans[*output].last = end;
    for (int i = 0; i < graph->tensors.count; i++)
        spans[i].begun = spans[i].first;
    FOR_EACH (op, &graph->operators)
        if (places && is_npu_operator(op))
            join_partial_tensors(graph, op, places, spans);
    return spans;
}

int operation_source(const Image *compiled, int stream, int operation) {
    const int *sources = compiled->streams.items[stream].sources;
    return sources ? sources[operation] : NO_SOURCE;
}

const char *stream_label(Arena *arena, const Image *compiled, int stream) {
    return compiled->subgraph ? arena_printf(arena, "stream %d in subgraph %d", stream, compiled->subgraph)
                              : arena_printf(arena, "stream %d", stream);
}

const char *operation_label(Arena *arena, const Image *compiled, int stream, int operation) {
    const Operation *issued = &compiled->streams.items[stream].operations.items[operation];
    const char *label = arena_printf(arena, "%s at word %d", operation_name(issued->kind), operation_word(issued));
    if (compiled->streams.count > 1 || compiled->subgraph > 0)
        label = arena_printf(arena, "%s of %s", label, stream_label(arena, compiled, stream));
    int source = operation_source(compiled, stream, operation);
    if (source == NO_SOURCE)
        return label;
    const SourceOperator *op = &compiled->source_map.operators.items[source];
    return arena_printf(arena, "%s (operator %d, %s '%s')", label, source, op_code_name(op->code), op->name);
}
