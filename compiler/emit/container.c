#include "compiler/emit/container.h"

#include "common/base/integers.h"
#include "common/formats/target_record.h"
#include "common/graph/npu_operator.h"
#include "common/isa/payload.h"
#include "common/isa/source_map.h"

#include <inttypes.h>
#include <string.h>

enum { UNPLACED = -1 };

typedef struct {
    Arena *arena;
    const Schedule *schedule;
    const Program *program;
    const CompileOptions *options;
    Graph graph;
    IntList offsets;              // for each new tensor
    int *new_tensors;             // for each of the program's tensors, or NO_TENSOR
    IntList *seen_as;             // for each buffer, the program's tensors through which the caller or the CPU knows it
    int *stand_ins;               // for each buffer that is known through none, a new tensor, or NO_TENSOR
    int *listed_by;               // for each buffer, the last stream that listed it, plus one
    int regions[NPU_FIRST_INPUT]; // the tensors that stand for the constants, the arena and the cache
} Container;

static int add_tensor(Container *container, Tensor tensor, int64_t offset) {
    PUSH(container->arena, &container->graph.tensors, tensor);
    PUSH(container->arena, &container->offsets, (int)offset);
    return container->graph.tensors.count - 1;
}

static int add_bytes(Container *container, const char *name, const void *data, int64_t size, int64_t offset) {
    return add_tensor(container, (Tensor){name, TYPE_UINT8, {1, {(int32_t)size}}, .data = data}, offset);
}

static IntList keep_tensors(Container *container, const IntList *tensors);

static int keep_tensor(Container *container, int tensor) {
    if (tensor == NO_TENSOR)
        return NO_TENSOR;
    if (container->new_tensors[tensor] == NO_TENSOR) {
        int buffer = container->program->tensor_buffers.items[tensor];
        Tensor kept = container->program->graph.tensors.items[tensor];
        bool placed = buffer != NO_BUFFER && is_computed(&container->schedule->flow, buffer) && !kept.data;
        placed &= type_bytes(kept.type) > 0; // only the runtime knows the size of the others
        kept.block_tensors = keep_tensors(container, &kept.block_tensors);
        container->new_tensors[tensor] =
            add_tensor(container, kept, placed ? container->schedule->offsets[buffer] : UNPLACED);
    }
    return container->new_tensors[tensor];
}

static IntList keep_tensors(Container *container, const IntList *tensors) {
    IntList kept = {0};
    FOR_EACH (tensor, tensors)
        PUSH(container->arena, &kept, keep_tensor(container, *tensor));
    return kept;
}

static void note_seen(Container *container, const IntList *tensors, bool *seen) {
    FOR_EACH (tensor, tensors)
        if (*tensor != NO_TENSOR && !seen[*tensor] && container->program->tensor_buffers.items[*tensor] != NO_BUFFER) {
            seen[*tensor] = true;
            PUSH(container->arena, &container->seen_as[container->program->tensor_buffers.items[*tensor]], *tensor);
        }
}

static void find_seen_tensors(Container *container) {
    const Graph *graph = &container->program->graph;
    bool *seen = NEW_ARRAY(container->arena, bool, graph->tensors.count);
    note_seen(container, &graph->inputs, seen);
    for (int t = 0; t < graph->tensors.count; t++)
        if (graph->tensors.items[t].is_variable)
            note_seen(container, &(IntList){&t, 1, 1}, seen);
    FOR_EACH (part, &container->program->parts)
        if (part->on_cpu) {
            note_seen(container, &graph->operators.items[part->cpu_operator].inputs, seen);
            note_seen(container, &graph->operators.items[part->cpu_operator].outputs, seen);
        }
    note_seen(container, &graph->outputs, seen);
}

// A buffer that only passes from one stream to another gets a tensor too, so that the runtime keeps it alive.
static int tensor_for(Container *container, int buffer) {
    if (container->seen_as[buffer].count)
        return keep_tensor(container, container->seen_as[buffer].items[0]);
    const Buffer *contents = &container->program->buffers.items[buffer];
    if (container->stand_ins[buffer] == NO_TENSOR)
        container->stand_ins[buffer] =
            add_bytes(container, contents->name, NULL, contents->bytes, container->schedule->offsets[buffer]);
    return container->stand_ins[buffer];
}

static bool is_written_by(const BufferFlow *use, const ScheduledStream *stream) {
    FOR_EACH (writer, &use->writers)
        if (*writer >= stream->first_part && *writer < stream->end_part)
            return true;
    return false;
}

// A buffer that several streams fill is an output of each of them. An input of the graph stays an input, even
// where a stream reuses its bytes.
static void list_buffer(Container *container, const ScheduledStream *stream, int buffer, Operator *op) {
    const Flow *flow = &container->schedule->flow;
    const BufferFlow *use = &flow->buffers[buffer];
    if (!is_computed(flow, buffer) || !(use->exposed || use->spans_cpu) ||
        container->listed_by[buffer] == stream->end_part)
        return;
    container->listed_by[buffer] = stream->end_part;
    if (use->variable || use->first < 0 || !is_written_by(use, stream)) {
        PUSH(container->arena, &op->inputs, tensor_for(container, buffer));
    } else {
        PUSH(container->arena, &op->outputs, tensor_for(container, buffer));
        for (int i = 1; i < container->seen_as[buffer].count; i++)
            PUSH(container->arena, &op->outputs, keep_tensor(container, container->seen_as[buffer].items[i]));
    }
}

static bool add_npu_operator(Container *container, const ScheduledStream *stream, Error *error) {
    static const uint8_t flexbuffer_one[] = {1, 4, 1}; // the kind of custom operator that the runtime expects
    Arena *arena = container->arena;
    const CompileOptions *options = container->options;
    Payload payload = {options->target.npu,
                       {(const uint8_t *)stream->words.items, stream->words.count * sizeof(uint32_t)},
                       options->cop2,
                       options->separate_io_regions,
                       container->schedule->region_bytes[REGION_CACHE]};
    Bytes bytes;
    if (!payload_write(arena, &payload, &bytes, error))
        return false;
    Operator op = {OP_CUSTOM, 1, .custom_code = NPU_CUSTOM_CODE,
                   .custom_options = {flexbuffer_one, sizeof flexbuffer_one},
                   .source = container->program->parts.items[stream->first_part].source};
    PUSH(arena, &op.inputs, add_bytes(container, "ethos_u_command_stream", bytes.data, (int64_t)bytes.size, UNPLACED));
    for (int i = NPU_CONSTANTS; i < NPU_FIRST_INPUT; i++)
        PUSH(arena, &op.inputs, container->regions[i]);
    IntList buffers = {0};
    for (int p = stream->first_part; p < stream->end_part; p++)
        part_buffers(arena, container->program, &container->program->parts.items[p], &buffers, &buffers);
    // The caller's tensors come first and in the caller's order, as a raw stream's do.
    const Graph *graph = &container->program->graph;
    bool *touched = NEW_ARRAY(arena, bool, container->program->buffers.count);
    FOR_EACH (buffer, &buffers)
        touched[*buffer] = true;
    for (int side = 0; side < 2; side++)
        FOR_EACH (tensor, side ? &graph->outputs : &graph->inputs) {
            int buffer = container->program->tensor_buffers.items[*tensor];
            if (buffer != NO_BUFFER && touched[buffer])
                list_buffer(container, stream, buffer, &op);
        }
    FOR_EACH (buffer, &buffers)
        list_buffer(container, stream, *buffer, &op);
    PUSH(arena, &container->graph.operators, op);
    return true;
}

static void add_cpu_operator(Container *container, const Part *part) {
    Operator op = container->program->graph.operators.items[part->cpu_operator];
    op.inputs = keep_tensors(container, &op.inputs);
    op.outputs = keep_tensors(container, &op.outputs);
    op.intermediates = keep_tensors(container, &op.intermediates);
    PUSH(container->arena, &container->graph.operators, op);
}

static void add_regions(Container *container) {
    const Schedule *schedule = container->schedule;
    int *regions = container->regions;
    regions[NPU_CONSTANTS] =
        add_bytes(container, "read_only", schedule->constants.data, (int64_t)schedule->constants.size, UNPLACED);
    regions[NPU_ARENA] = regions[NPU_CACHE] =
        add_bytes(container, "scratch", NULL, schedule->region_bytes[REGION_ARENA], 0);
    if (container->options->target.dedicated_cache)
        regions[NPU_CACHE] = add_bytes(container, "scratch_fast", NULL, schedule->region_bytes[REGION_CACHE], 0);
}

static bool add_operators(Container *container, SourceMap *map, Error *error) {
    const ScheduledStream *stream = container->schedule->streams.items;
    if (container->schedule->streams.count)
        add_regions(container);
    for (int p = 0; p < container->program->parts.count;) {
        const Part *part = &container->program->parts.items[p];
        if (part->on_cpu) {
            add_cpu_operator(container, part);
            PUSH(container->arena, &map->cpu_operators, part->source);
            p++;
            continue;
        }
        if (!add_npu_operator(container, stream, error))
            return false;
        PUSH(container->arena, &map->streams, stream->sources);
        p = (stream++)->end_part;
    }
    return true;
}

// Only the first graph is planned. The runtime still wants an entry for each tensor of the others.
static Bytes arena_plan(const Container *container, const Model *model) {
    IntList words = {0};
    int tensors = 0;
    FOR_EACH (graph, &model->graphs)
        tensors += graph->tensors.count;
    PUSH(container->arena, &words, 0);
    PUSH(container->arena, &words, model->graphs.count);
    PUSH(container->arena, &words, tensors);
    for (int t = 0; t < tensors; t++)
        PUSH(container->arena, &words, t < container->offsets.count ? container->offsets.items[t] : UNPLACED);
    return (Bytes){(const uint8_t *)words.items, words.count * sizeof(int32_t)};
}

static Signature keep_signature(Container *container, const Signature *signature) {
    if (signature->graph != 0)
        return *signature;
    Signature kept = {.key = signature->key};
    FOR_EACH (entry, &signature->inputs)
        PUSH(container->arena, &kept.inputs, (SignatureEntry){entry->name, keep_tensor(container, entry->tensor)});
    FOR_EACH (entry, &signature->outputs)
        PUSH(container->arena, &kept.outputs, (SignatureEntry){entry->name, keep_tensor(container, entry->tensor)});
    return kept;
}

static int *filled(Arena *arena, int count, int value) {
    int *array = NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++)
        array[i] = value;
    return array;
}

bool build_container(Arena *arena, const Model *source, const Schedule *schedule, const CompileOptions *options,
                     Model *model, Error *error) {
    for (int region = 0; region < REGION_COUNT; region++)
        if (schedule->region_bytes[region] > INT32_MAX)
            return FAIL(error, "the tensors need %" PRId64 " bytes at once, and a .tflite can place only 2 GiB",
                        schedule->region_bytes[region]);
    const Program *program = schedule->flow.program;
    Container container = {arena,
                           schedule,
                           program,
                           options,
                           {.name = program->graph.name},
                           .new_tensors = filled(arena, program->graph.tensors.count, NO_TENSOR),
                           .seen_as = NEW_ARRAY(arena, IntList, program->buffers.count),
                           .stand_ins = filled(arena, program->buffers.count, NO_TENSOR),
                           .listed_by = NEW_ARRAY(arena, int, program->buffers.count)};
    SourceMap map = {0};
    source_map_name_operators(arena, &map, &source->graphs.items[0]);
    find_seen_tensors(&container);
    container.graph.inputs = keep_tensors(&container, &program->graph.inputs);
    if (!add_operators(&container, &map, error))
        return false;
    container.graph.outputs = keep_tensors(&container, &program->graph.outputs);

    *model = (Model){.description = source->description};
    FOR_EACH (signature, &source->signatures)
        PUSH(arena, &model->signatures, keep_signature(&container, signature));
    for (int g = 0; g < source->graphs.count; g++)
        PUSH(arena, &model->graphs, g ? source->graphs.items[g] : container.graph);
    FOR_EACH (entry, &source->metadata)
        if (strcmp(entry->name, ARENA_PLAN_METADATA) != 0 && strcmp(entry->name, SOURCE_MAP_METADATA) != 0 &&
            strcmp(entry->name, TARGET_METADATA) != 0)
            PUSH(arena, &model->metadata, *entry);
    PUSH(arena, &model->metadata, (Metadata){ARENA_PLAN_METADATA, .value = arena_plan(&container, model)});
    PUSH(arena, &model->metadata, (Metadata){TARGET_METADATA, .value = target_record_write(arena, &options->target)});
    if (!options->omit_source_map)
        PUSH(arena, &model->metadata, (Metadata){SOURCE_MAP_METADATA, .value = source_map_write(arena, &map)});
    return true;
}
