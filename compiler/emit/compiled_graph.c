#include "compiler/emit/compiled_graph.h"

#include "common/base/integers.h"
#include "common/graph/calls.h"
#include "common/graph/npu_operator.h"
#include "common/image/payload.h"
#include "common/isa/decoder.h"
#include "common/isa/region_move.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    const ModelSchedule *whole;
    const Schedule *schedule;
    int64_t base;
    const Program *program;
    const CompileOptions *options;
    Graph graph;
    SourceMap map;
    IntList offsets;              // for each new tensor
    int *new_tensors;             // for each of the program's tensors, or NO_TENSOR
    IntList *seen_as;             // for each buffer, the program's tensors through which the caller or the CPU knows it
    int *stand_ins;               // for each buffer, the uint8 tensor that holds it at present, or NO_TENSOR
    int *listed_by;               // for each buffer, the last stream that listed it, plus one
    int regions[NPU_FIRST_INPUT]; // the tensors that stand for the constants, the arena and the cache
} GraphWriter;

// This container is written only for programs that the TFLite front end made.
static const Graph *source_graph(const Program *program) {
    return program->network;
}

static int add_tensor(GraphWriter *writer, Tensor tensor, int64_t offset) {
    PUSH(writer->arena, &writer->graph.tensors, tensor);
    PUSH(writer->arena, &writer->offsets, offset == UNPLACED ? UNPLACED : (int)(writer->base + offset));
    return writer->graph.tensors.count - 1;
}

static int add_bytes(GraphWriter *writer, const char *name, const void *data, int64_t size, int64_t offset) {
    return add_tensor(writer, (Tensor){name, TYPE_UINT8, {1, {(int32_t)size}}, .data = data}, offset);
}

static IntList keep_tensors(GraphWriter *writer, const IntList *tensors);

static int keep_tensor(GraphWriter *writer, int tensor) {
    if (tensor == NO_TENSOR)
        return NO_TENSOR;
    if (writer->new_tensors[tensor] == NO_TENSOR) {
        int buffer = writer->program->tensor_buffers.items[tensor];
        Tensor kept = source_graph(writer->program)->tensors.items[tensor];
        bool placed = buffer != NO_BUFFER && is_computed(&writer->schedule->flow, buffer) && !kept.data;
        placed &= type_bytes(kept.type) > 0; // only the runtime knows the size of the others
        kept.block_tensors = keep_tensors(writer, &kept.block_tensors);
        writer->new_tensors[tensor] = add_tensor(writer, kept, placed ? writer->schedule->offsets[buffer] : UNPLACED);
    }
    return writer->new_tensors[tensor];
}

static IntList keep_tensors(GraphWriter *writer, const IntList *tensors) {
    IntList kept = {0};
    FOR_EACH (tensor, tensors)
        PUSH(writer->arena, &kept, keep_tensor(writer, *tensor));
    return kept;
}

static void note_seen(GraphWriter *writer, const IntList *tensors, bool *seen) {
    FOR_EACH (tensor, tensors)
        if (*tensor != NO_TENSOR && !seen[*tensor] && writer->program->tensor_buffers.items[*tensor] != NO_BUFFER) {
            seen[*tensor] = true;
            PUSH(writer->arena, &writer->seen_as[writer->program->tensor_buffers.items[*tensor]], *tensor);
        }
}

static void find_seen_tensors(GraphWriter *writer) {
    const Graph *graph = source_graph(writer->program);
    bool *seen = NEW_ARRAY(writer->arena, bool, graph->tensors.count);
    note_seen(writer, &graph->inputs, seen);
    for (int t = 0; t < graph->tensors.count; t++)
        if (graph->tensors.items[t].is_variable)
            note_seen(writer, &(IntList){&t, 1, 1}, seen);
    FOR_EACH (part, &writer->program->parts)
        if (part->on_cpu) {
            note_seen(writer, &graph->operators.items[part->cpu_operator].inputs, seen);
            note_seen(writer, &graph->operators.items[part->cpu_operator].outputs, seen);
        }
    note_seen(writer, &graph->outputs, seen);
}

static int add_stand_in(GraphWriter *writer, int buffer, bool is_partial) {
    const Buffer *contents = &writer->program->buffers.items[buffer];
    const char *name =
        is_partial ? arena_printf(writer->arena, PARTIAL_PREFIX "%d/%s", writer->graph.operators.count, contents->name)
                   : contents->name;
    return writer->stand_ins[buffer] =
               add_bytes(writer, name, NULL, contents->bytes, writer->schedule->offsets[buffer]);
}

static bool is_written_in(const BufferFlow *use, int first_part, int end_part) {
    FOR_EACH (part, &use->writers)
        if (*part >= first_part && *part < end_part)
            return true;
    return false;
}

static void list_input(GraphWriter *writer, int buffer, Operator *op) {
    int tensor = writer->stand_ins[buffer];
    PUSH(writer->arena, &op->inputs,
         tensor != NO_TENSOR ? tensor : keep_tensor(writer, writer->seen_as[buffer].items[0]));
}

// A buffer that only passes from one stream to another gets a tensor too, so that the runtime keeps it alive.
static void list_outputs(GraphWriter *writer, int buffer, bool is_partial, Operator *op) {
    if (is_partial || !writer->seen_as[buffer].count) {
        PUSH(writer->arena, &op->outputs, add_stand_in(writer, buffer, is_partial));
        return;
    }
    writer->stand_ins[buffer] = NO_TENSOR;
    FOR_EACH (tensor, &writer->seen_as[buffer])
        PUSH(writer->arena, &op->outputs, keep_tensor(writer, *tensor));
}

// LiteRT orders operators by the one writer of each tensor. So where several streams fill a buffer, or one reuses part
// of an input, each takes the buffer as one tensor and passes it on as another at the same place.
static void list_buffer(GraphWriter *writer, const ScheduledStream *stream, int buffer, Operator *op) {
    const Flow *flow = &writer->schedule->flow;
    const BufferFlow *use = &flow->buffers[buffer];
    if (!is_computed(flow, buffer) || !(use->exposed || use->spans_cpu) ||
        writer->listed_by[buffer] == stream->end_part)
        return;
    writer->listed_by[buffer] = stream->end_part;
    bool is_given = use->first < 0;
    if (use->first < stream->first_part)
        list_input(writer, buffer, op);
    if (use->variable || !is_written_in(use, stream->first_part, stream->end_part) ||
        (is_given && use->last < stream->end_part))
        return;
    list_outputs(writer, buffer, is_given || is_written_in(use, stream->end_part, INT32_MAX), op);
}

// The schedule counts from 0, and a stream from the start of the whole arena.
static bool placed_words(const GraphWriter *writer, const ScheduledStream *stream, WordList *words, Error *error) {
    if (writer->base == 0) {
        *words = stream->words;
        return true;
    }
    const NpuConfig *npu = writer->options->target.npu;
    OperationList operations = {0};
    if (!decode_stream(writer->arena, npu, stream->words.items, stream->words.count, &operations, error))
        return false;
    RegionMove moves[REGION_COUNT];
    for (int region = 0; region < REGION_COUNT; region++)
        moves[region] = (RegionMove){(uint8_t)region, region == REGION_ARENA ? writer->base : 0};
    FOR_EACH (operation, &operations)
        operation_move(operation, moves);
    return emit_registers(writer->arena, npu, &operations, words, error);
}

static void list_operands(GraphWriter *writer, const ScheduledStream *stream, Operator *op) {
    Arena *arena = writer->arena;
    IntList buffers = {0};
    for (int p = stream->first_part; p < stream->end_part; p++)
        part_buffers(arena, writer->program, &writer->program->parts.items[p], &buffers, &buffers);
    // The caller's tensors come first and in the caller's order, as a raw stream's do.
    const Graph *graph = source_graph(writer->program);
    bool *touched = NEW_ARRAY(arena, bool, writer->program->buffers.count);
    FOR_EACH (buffer, &buffers)
        touched[*buffer] = true;
    for (int side = 0; side < 2; side++)
        FOR_EACH (tensor, side ? &graph->outputs : &graph->inputs) {
            int buffer = writer->program->tensor_buffers.items[*tensor];
            if (buffer != NO_BUFFER && touched[buffer])
                list_buffer(writer, stream, buffer, op);
        }
    FOR_EACH (buffer, &buffers)
        list_buffer(writer, stream, *buffer, op);
}

static bool add_npu_operator(GraphWriter *writer, const ScheduledStream *stream, Error *error) {
    static const uint8_t flexbuffer_one[] = {1, 4, 1}; // the kind of custom operator that the runtime expects
    Arena *arena = writer->arena;
    const CompileOptions *options = writer->options;
    WordList words = {0};
    if (!placed_words(writer, stream, &words, error))
        return false;
    Payload payload = {options->target.npu,
                       {(const uint8_t *)words.items, words.count * sizeof(uint32_t)},
                       options->cop2,
                       options->separate_io_regions,
                       writer->whole->cache_bytes};
    Bytes bytes;
    if (!payload_write(arena, &payload, &bytes, error))
        return false;
    Operator op = {OP_CUSTOM, 1, .custom_code = NPU_CUSTOM_CODE,
                   .custom_options = {flexbuffer_one, sizeof flexbuffer_one}};
    PUSH(arena, &op.inputs, add_bytes(writer, "ethos_u_command_stream", bytes.data, (int64_t)bytes.size, UNPLACED));
    for (int i = NPU_CONSTANTS; i < NPU_FIRST_INPUT; i++)
        PUSH(arena, &op.inputs, writer->regions[i]);
    list_operands(writer, stream, &op);
    PUSH(arena, &writer->graph.operators, op);
    PUSH(arena, &writer->map.streams, stream->sources);
    return true;
}

static void add_cpu_operator(GraphWriter *writer, const Part *part) {
    Operator op = source_graph(writer->program)->operators.items[part->cpu_operator];
    // Without the output that made room for its subgraphs.
    if (op.code == OP_IF || op.code == OP_WHILE)
        op.outputs.count = writer->whole->source->graphs.items[operator_callees(&op).graphs[1]].outputs.count;
    op.inputs = keep_tensors(writer, &op.inputs);
    op.outputs = keep_tensors(writer, &op.outputs);
    op.intermediates = keep_tensors(writer, &op.intermediates);
    PUSH(writer->arena, &writer->graph.operators, op);
    PUSH(writer->arena, &writer->map.cpu_operators, part->source);
}

// The arena's tensor spans all subgraphs' memory. It has no writer, so TFLite Micro keeps its own buffers out of that
// until the last operator that lists it.
static void add_regions(GraphWriter *writer) {
    const Schedule *schedule = writer->schedule;
    int *regions = writer->regions;
    regions[NPU_CONSTANTS] =
        add_bytes(writer, "read_only", schedule->constants.data, (int64_t)schedule->constants.size, UNPLACED);
    regions[NPU_ARENA] = regions[NPU_CACHE] = add_bytes(writer, "scratch", NULL, writer->whole->arena_bytes, 0);
    if (writer->options->target.dedicated_cache)
        regions[NPU_CACHE] = add_bytes(writer, "scratch_fast", NULL, writer->whole->cache_bytes, 0);
    writer->offsets.items[regions[NPU_ARENA]] = writer->offsets.items[regions[NPU_CACHE]] = 0;
}

// These ask TFLite Micro for no scratch memory, in any of its sets of kernels.
static bool needs_no_scratch(const Operator *op) {
    return op->code == OP_QUANTIZE || op->code == OP_DEQUANTIZE || op->code == OP_RESHAPE;
}

// TFLite Micro takes a planned variable for dead after its last reader, and hands its bytes to later kernels.
static bool leaves_state_exposed(const Program *program) {
    for (int p = program->parts.count - 1; p >= 0 && program->parts.items[p].on_cpu; p--)
        if (!needs_no_scratch(&source_graph(program)->operators.items[program->parts.items[p].cpu_operator]))
            return true;
    return false;
}

// A last operator whose stream only stops keeps the arena's tensor alive, and with it the state.
static bool add_state_keeper(GraphWriter *writer, Error *error) {
    ScheduledStream stream = {0};
    Operation stop = {OPERATION_STOP, .parameter = UINT16_MAX};
    return emit_registers(writer->arena, writer->options->target.npu, &(OperationList){&stop, 1, 1}, &stream.words,
                          error) &&
           add_npu_operator(writer, &stream, error);
}

static bool add_operators(GraphWriter *writer, bool keeps_state, Error *error) {
    const ScheduledStream *stream = writer->schedule->streams.items;
    if (writer->schedule->streams.count || keeps_state)
        add_regions(writer);
    for (int p = 0; p < writer->program->parts.count;) {
        const Part *part = &writer->program->parts.items[p];
        if (part->on_cpu) {
            add_cpu_operator(writer, part);
            p++;
            continue;
        }
        if (!add_npu_operator(writer, stream, error))
            return false;
        p = (stream++)->end_part;
    }
    return !keeps_state || add_state_keeper(writer, error);
}

// Variables come first in a later subgraph, so that few spacers are needed in the first.
static void add_leading_tensors(GraphWriter *writer, int index, int spacers) {
    for (int t = 0; t < spacers; t++)
        add_bytes(writer, "spacer", NULL, 0, UNPLACED);
    for (int t = 0; index > 0 && t < source_graph(writer->program)->tensors.count; t++)
        if (source_graph(writer->program)->tensors.items[t].is_variable)
            keep_tensor(writer, t);
}

static void keep_signature_tensors(GraphWriter *writer, const Signature *signature) {
    FOR_EACH (entry, &signature->inputs)
        keep_tensor(writer, entry->tensor);
    FOR_EACH (entry, &signature->outputs)
        keep_tensor(writer, entry->tensor);
}

static int *filled(Arena *arena, int count, int value) {
    int *array = NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++)
        array[i] = value;
    return array;
}

bool build_graph(Arena *arena, const ModelSchedule *whole, int index, int spacers, const CompileOptions *options,
                 CompiledGraph *result, Error *error) {
    const Schedule *schedule = whole->graphs[index].schedule;
    for (int region = 0; region < REGION_COUNT; region++) {
        int64_t bytes = region == REGION_ARENA ? whole->arena_bytes : schedule->region_bytes[region];
        if (bytes > INT32_MAX)
            return FAIL(error, "the tensors need %" PRId64 " bytes at once, and a .tflite can place only 2 GiB", bytes);
    }
    const Program *program = schedule->flow.program;
    GraphWriter writer = {arena,
                          whole,
                          schedule,
                          whole->graphs[index].base,
                          program,
                          options,
                          {.name = source_graph(program)->name},
                          .new_tensors = filled(arena, source_graph(program)->tensors.count, NO_TENSOR),
                          .seen_as = NEW_ARRAY(arena, IntList, program->buffers.count),
                          .stand_ins = filled(arena, program->buffers.count, NO_TENSOR),
                          .listed_by = NEW_ARRAY(arena, int, program->buffers.count)};
    source_map_name_operators(arena, &writer.map, &whole->source->graphs.items[index]);
    find_seen_tensors(&writer);
    add_leading_tensors(&writer, index, spacers);
    writer.graph.inputs = keep_tensors(&writer, &source_graph(program)->inputs);
    if (!add_operators(&writer, index == 0 && whole->holds_state && leaves_state_exposed(program), error))
        return false;
    writer.graph.outputs = keep_tensors(&writer, &source_graph(program)->outputs);
    FOR_EACH (signature, &whole->source->signatures)
        if (signature->graph == index)
            keep_signature_tensors(&writer, signature);
    *result = (CompiledGraph){writer.graph, writer.offsets, writer.new_tensors, writer.map};
    return true;
}
