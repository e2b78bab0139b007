#include "compiler/emit/describe.h"

#include "common/base/integers.h"
#include "common/graph/calls.h"
#include "common/graph/npu_operator.h"

typedef struct {
    Arena *arena;
    const ModelSchedule *whole;
    const Schedule *schedule;
    int64_t base;
    const Program *program;
    const CompileOptions *options;
    SubgraphDescription *result;
    IntList *seen_as; // for each buffer, the program's tensors through which the caller or the CPU knows it
    int *stand_ins;   // for each buffer, the uint8 tensor that holds it at present, or NO_TENSOR
    const ScheduledStream **listed_by; // for each buffer, the last stream that listed it
} Describer;

// The tensors and CPU operators of a program that the TFLite front end made.
static const Graph *source_graph(const Program *program) {
    return program->network;
}

// Returns the tensor's number. `offset` counts from the subgraph's base.
static int add_tensor(Describer *describer, Tensor tensor, int64_t offset) {
    PUSH(describer->arena, &describer->result->tensors, tensor);
    PUSH(describer->arena, &describer->result->offsets, offset == UNPLACED ? UNPLACED : describer->base + offset);
    return describer->result->tensors.count - 1;
}

static void add_source_tensors(Describer *describer) {
    const Graph *graph = source_graph(describer->program);
    for (int t = 0; t < graph->tensors.count; t++) {
        const Tensor *tensor = &graph->tensors.items[t];
        int buffer = describer->program->tensor_buffers.items[t];
        bool placed = buffer != NO_BUFFER && is_computed(&describer->schedule->flow, buffer) && !tensor->data;
        placed &= type_bytes(tensor->type) > 0; // only the runtime knows the size of the others
        add_tensor(describer, *tensor, placed ? describer->schedule->offsets[buffer] : UNPLACED);
    }
}

static void note_seen(Describer *describer, const IntList *tensors, bool *seen) {
    FOR_EACH (tensor, tensors)
        if (*tensor != NO_TENSOR && !seen[*tensor] && describer->program->tensor_buffers.items[*tensor] != NO_BUFFER) {
            seen[*tensor] = true;
            PUSH(describer->arena, &describer->seen_as[describer->program->tensor_buffers.items[*tensor]], *tensor);
        }
}

static void find_seen_tensors(Describer *describer) {
    const Graph *graph = source_graph(describer->program);
    bool *seen = NEW_ARRAY(describer->arena, bool, graph->tensors.count);
    note_seen(describer, &graph->inputs, seen);
    for (int t = 0; t < graph->tensors.count; t++)
        if (graph->tensors.items[t].is_variable)
            note_seen(describer, &(IntList){&t, 1, 1}, seen);
    FOR_EACH (part, &describer->program->parts)
        if (runs_on_cpu(part) && !describer->options->joins_blocks) {
            note_seen(describer, &graph->operators.items[part->cpu_operator].inputs, seen);
            note_seen(describer, &graph->operators.items[part->cpu_operator].outputs, seen);
        }
    note_seen(describer, &graph->outputs, seen);
}

static int add_stand_in(Describer *describer, int buffer, bool is_partial) {
    const Buffer *contents = &describer->program->buffers.items[buffer];
    const char *name = is_partial ? arena_printf(describer->arena, PARTIAL_PREFIX "%d/%s",
                                                 describer->result->operators.count, contents->name)
                                  : contents->name;
    return describer->stand_ins[buffer] =
               add_tensor(describer, (Tensor){name, TYPE_UINT8, .shape = {1, {(int32_t)contents->bytes}}},
                          describer->schedule->offsets[buffer]);
}

static bool is_written_in(const BufferFlow *use, int first_part, int end_part) {
    FOR_EACH (part, &use->writers)
        if (*part >= first_part && *part < end_part)
            return true;
    return false;
}

static void list_input(Describer *describer, int buffer, DescribedOperator *op) {
    int tensor = describer->stand_ins[buffer];
    PUSH(describer->arena, &op->operands,
         (StreamOperand){tensor != NO_TENSOR ? tensor : describer->seen_as[buffer].items[0], .is_output = false});
}

// A buffer that only passes from one stream to another gets a tensor too, so that the runtime keeps it alive.
static void list_outputs(Describer *describer, int buffer, bool is_partial, DescribedOperator *op) {
    if (is_partial || !describer->seen_as[buffer].count) {
        PUSH(describer->arena, &op->operands,
             (StreamOperand){add_stand_in(describer, buffer, is_partial), .is_output = true});
        return;
    }
    describer->stand_ins[buffer] = NO_TENSOR;
    FOR_EACH (tensor, &describer->seen_as[buffer])
        PUSH(describer->arena, &op->operands, (StreamOperand){*tensor, .is_output = true});
}

// LiteRT orders operators by the one writer of each tensor. So where several streams fill a buffer, or one reuses part
// of an input, each takes the buffer as one tensor and passes it on as another at the same place.
static void list_buffer(Describer *describer, const ScheduledStream *stream, int buffer, DescribedOperator *op) {
    const Flow *flow = &describer->schedule->flow;
    const BufferFlow *use = &flow->buffers[buffer];
    if (!is_computed(flow, buffer) || !(use->shared || use->spans_cpu) || describer->listed_by[buffer] == stream)
        return;
    describer->listed_by[buffer] = stream;
    bool is_given = use->first < 0, is_input = use->first < stream->first_part;
    if (is_input)
        list_input(describer, buffer, op);
    bool ends_here = is_input && use->last < stream->end_part; // and the stream may then reuse its bytes
    if (use->variable || ends_here || !is_written_in(use, stream->first_part, stream->end_part))
        return;
    list_outputs(describer, buffer, is_given || is_written_in(use, stream->end_part, INT32_MAX), op);
}

static void list_operands(Describer *describer, const ScheduledStream *stream, DescribedOperator *op) {
    Arena *arena = describer->arena;
    IntList buffers = {0};
    for (int p = stream->first_part; p < stream->end_part; p++)
        part_buffers(arena, describer->program, &describer->program->parts.items[p], &buffers, &buffers);
    // The caller's tensors come first and in the caller's order, as a raw stream's do.
    const Graph *graph = source_graph(describer->program);
    bool *touched = NEW_ARRAY(arena, bool, describer->program->buffers.count);
    FOR_EACH (buffer, &buffers)
        touched[*buffer] = true;
    for (int side = 0; side < 2; side++)
        FOR_EACH (tensor, side ? &graph->outputs : &graph->inputs) {
            int buffer = describer->program->tensor_buffers.items[*tensor];
            if (buffer != NO_BUFFER && touched[buffer])
                list_buffer(describer, stream, buffer, op);
        }
    FOR_EACH (buffer, &buffers) // what passes to a block that is joined stays within the stream
        if (!describer->options->joins_blocks || describer->schedule->flow.buffers[*buffer].variable)
            list_buffer(describer, stream, *buffer, op);
}

static Bytes bytes_of(WordList words) {
    return (Bytes){(const uint8_t *)words.items, words.count * sizeof(uint32_t)};
}

static void add_stream(Describer *describer, const ScheduledStream *stream) {
    DescribedOperator op = {.commands = bytes_of(stream->words)};
    list_operands(describer, stream, &op);
    PUSH(describer->arena, &describer->result->operators, op);
    PUSH(describer->arena, &describer->result->map.streams, stream->sources);
}

static void add_cpu_operator(Describer *describer, const Part *part) {
    Operator *op = NEW(describer->arena, Operator);
    *op = source_graph(describer->program)->operators.items[part->cpu_operator];
    // Without the output that made room for its subgraphs.
    if (op->code == OP_IF || op->code == OP_WHILE)
        op->outputs.count = describer->whole->source->graphs.items[operator_callees(op).graphs[1]].outputs.count;
    PUSH(describer->arena, &describer->result->operators, (DescribedOperator){.cpu = op});
    PUSH(describer->arena, &describer->result->map.cpu_operators, part->source);
}

static void add_operators(Describer *describer) {
    const Part *parts = describer->program->parts.items;
    int next = 0;
    FOR_EACH (stream, &describer->schedule->streams) {
        while (next < stream->first_part)
            add_cpu_operator(describer, &parts[next++]);
        add_stream(describer, stream);
        next = stream->end_part;
    }
    while (next < describer->program->parts.count)
        add_cpu_operator(describer, &parts[next++]);
}

static void describe_subgraph(Arena *arena, const ModelSchedule *whole, int index, const CompileOptions *options,
                              SubgraphDescription *result) {
    const Schedule *schedule = whole->graphs[index].schedule;
    const Program *program = schedule->flow.program;
    const Graph *graph = source_graph(program);
    *result = (SubgraphDescription){true, graph->name, .inputs = graph->inputs, .outputs = graph->outputs,
                                    .constants = schedule->constants};
    Describer describer = {arena,
                           whole,
                           schedule,
                           whole->graphs[index].base,
                           program,
                           options,
                           result,
                           .seen_as = NEW_ARRAY(arena, IntList, program->buffers.count),
                           .stand_ins = NEW_ARRAY(arena, int, program->buffers.count),
                           .listed_by = NEW_ARRAY(arena, const ScheduledStream *, program->buffers.count)};
    for (int buffer = 0; buffer < program->buffers.count; buffer++)
        describer.stand_ins[buffer] = NO_TENSOR;
    add_source_tensors(&describer);
    find_seen_tensors(&describer);
    add_operators(&describer);
}

bool describe_image(Arena *arena, const Model *named, const ModelSchedule *whole, const CompileOptions *options,
                    ImageDescription *description, Error *error) {
    *description = (ImageDescription){&options->target,
                                      options->cop2,
                                      options->separate_io_regions,
                                      options->omit_source_map,
                                      options->separate_persistent_region,
                                      whole->arena_bytes,
                                      whole->cache_bytes,
                                      .source = whole->source};
    for (int g = 0; g < (options->joins_blocks ? 1 : whole->source->graphs.count); g++) {
        SubgraphDescription subgraph = {0};
        if (whole->graphs[g].schedule) {
            describe_subgraph(arena, whole, g, options, &subgraph);
            source_map_name_operators(arena, &subgraph.map, &named->graphs.items[g]);
        }
        PUSH(arena, &description->subgraphs, subgraph);
    }
    WordList words = {0};
    Operation stop = {OPERATION_STOP, .parameter = UINT16_MAX};
    if (whole->holds_state && !emit_registers(arena, options->target.npu, &(OperationList){&stop, 1, 1}, &words, error))
        return false;
    description->state_keeper = bytes_of(words);
    return true;
}
