#include "compiler/link/link.h"

#include "common/base/integers.h"
#include "common/graph/calls.h"
#include "common/image/source_map.h"
#include "common/isa/decoder.h"
#include "common/isa/region_move.h"
#include "compiler/link/transfers.h"

typedef struct {
    Arena *arena, *scratch;
    const CompileOptions *options;
    const ModelSchedule *whole;
    CostModel *costs;
    JoinedStream stream;
    LIST(Bytes) pieces; // of the constant region, each padded
    int64_t constant_bytes;
    Map constant_places; // in units of ADDRESS_ALIGNMENT, by the address of their bytes
} Linker;

// A subgraph while it is written into a stream.
typedef struct {
    Linker *linker;
    const Schedule *schedule;
    int64_t base;
    int caller; // the operator of the first subgraph that all its work counts for, or NO_SOURCE
} Block;

static Block block_of(Linker *linker, int graph, int caller) {
    const PlacedSchedule *placed = &linker->whole->graphs[graph];
    return (Block){linker, placed->schedule, placed->base, caller};
}

static const Program *program_of(const Block *block) {
    return block->schedule->flow.program;
}

static int source_in(const Block *block, int own) {
    return block->caller == NO_SOURCE ? own : block->caller;
}

static TransferWriter writer_for(const Block *block, int source) {
    return (TransferWriter){&block->linker->stream, block->linker->costs, source_in(block, source)};
}

static int64_t place_constant(Linker *linker, Bytes bytes) {
    int *place = map_slot(linker->scratch, &linker->constant_places, (Bytes){(const uint8_t *)&bytes, sizeof bytes});
    if (*place < 0) {
        *place = (int)(linker->constant_bytes / ADDRESS_ALIGNMENT);
        PUSH(linker->scratch, &linker->pieces, bytes);
        linker->constant_bytes += round_up((int64_t)bytes.size, ADDRESS_ALIGNMENT);
    }
    return (int64_t)*place * ADDRESS_ALIGNMENT;
}

static Span buffer_span(const Block *block, int index) {
    const Buffer *buffer = &program_of(block)->buffers.items[index];
    if (buffer->constant)
        return (Span){REGION_CONSTANTS, place_constant(block->linker, (Bytes){buffer->constant, (size_t)buffer->bytes}),
                      buffer->bytes};
    uint8_t region = block->schedule->regions[index];
    return (Span){region, block->schedule->offsets[index] + (region == REGION_ARENA ? block->base : 0), buffer->bytes};
}

static Span tensor_span(const Block *block, int tensor) {
    return buffer_span(block, program_of(block)->tensor_buffers.items[tensor]);
}

static void add_scheduled(const Block *block, const ScheduledStream *scheduled) {
    Arena scratch = {0};
    JoinedStream *stream = &block->linker->stream;
    RegionMove moves[REGION_COUNT];
    for (int region = 0; region < REGION_COUNT; region++)
        moves[region] = (RegionMove){(uint8_t)region, 0};
    moves[REGION_ARENA].shift = block->base;
    moves[REGION_CONSTANTS].shift = place_constant(block->linker, block->schedule->constants);
    OperationList operations = {0};
    stream->has_failed |= !decode_stream(&scratch, stream->npu, scheduled->words.items, scheduled->words.count,
                                         &operations, stream->error);
    const int *source = scheduled->sources.items;
    FOR_EACH (operation, &operations)
        if (is_queued(operation->kind)) {
            operation_move(operation, moves);
            joined_add(stream, operation, source_in(block, *source++));
        }
    arena_free(&scratch);
}

static void add_indexed_copy(const Block *block, const Part *part) {
    Span operands[INDEXED_OPERANDS] = {0};
    for (int i = 0; i < INDEXED_OPERANDS; i++)
        if (part->indexed->buffers[i] != NO_BUFFER)
            operands[i] = buffer_span(block, part->indexed->buffers[i]);
    TransferWriter writer = writer_for(block, part->source);
    write_indexed_copy(&writer, part->indexed, operands);
}

// An IF or a WHILE. Its blocks lie on top of each other and may overwrite their inputs, so values are copied in and out
// each time.
typedef struct {
    const Block *caller;
    const Operator *op;
    TransferWriter writer;
    Block blocks[2];
} BlockCall;

// Whether a loop's body hands that value on as it is.
static bool is_invariant(const BlockCall *call, const Block *block, int position) {
    const Program *program = program_of(block);
    return call->op->code == OP_WHILE && block == &call->blocks[1] &&
           program->inputs.items[position] == program->outputs.items[position];
}

static bool uses_input(const BlockCall *call, const Block *block, int position) {
    const Program *program = program_of(block);
    int tensor = program->inputs.items[position];
    for (int i = 0; i < program->outputs.count; i++)
        if (program->outputs.items[i] == tensor && !is_invariant(call, block, i))
            return true;
    return block->schedule->flow.buffers[program->tensor_buffers.items[tensor]].readers.count > 0;
}

static void add_parts(const Block *block, int first, int end);

static void run_block(const BlockCall *call, const Block *block, IntList arguments) {
    const Program *program = program_of(block);
    for (int i = 0; i < arguments.count; i++)
        if (uses_input(call, block, i))
            write_copy(&call->writer, tensor_span(call->caller, arguments.items[i]),
                       tensor_span(block, program->inputs.items[i]));
    add_parts(block, 0, program->parts.count);
}

static void take_results(const BlockCall *call, const Block *block) {
    for (int i = 0; i < call->op->outputs.count; i++)
        if (!is_invariant(call, block, i))
            write_copy(&call->writer, tensor_span(block, program_of(block)->outputs.items[i]),
                       tensor_span(call->caller, call->op->outputs.items[i]));
}

static void add_if(const BlockCall *call) {
    JoinedStream *stream = call->writer.stream;
    const Operator *op = call->op;
    write_condition(&call->writer, tensor_span(call->caller, op->inputs.items[0]),
                    tensor_span(call->caller, op->outputs.items[0]));
    Branch to_then = joined_branch(stream, OPERATION_BRANCH_IF);
    run_block(call, &call->blocks[1], operator_arguments(op));
    take_results(call, &call->blocks[1]);
    Branch to_end = joined_branch(stream, OPERATION_BRANCH);
    joined_aim(stream, to_then, joined_label(stream));
    run_block(call, &call->blocks[0], operator_arguments(op));
    take_results(call, &call->blocks[0]);
    joined_aim(stream, to_end, joined_label(stream));
}

// The operator's outputs carry the values. The condition comes after the body, so that a turn takes one branch.
static void add_while(const BlockCall *call) {
    JoinedStream *stream = call->writer.stream;
    const Operator *op = call->op;
    const Block *condition = &call->blocks[0], *body = &call->blocks[1];
    for (int i = 0; i < op->outputs.count; i++)
        write_copy(&call->writer, tensor_span(call->caller, op->inputs.items[i]),
                   tensor_span(call->caller, op->outputs.items[i]));
    Branch to_condition = joined_branch(stream, OPERATION_BRANCH);
    int top = joined_label(stream);
    run_block(call, body, op->outputs);
    take_results(call, body);
    joined_aim(stream, to_condition, joined_label(stream));
    run_block(call, condition, op->outputs);
    write_condition(&call->writer, tensor_span(condition, program_of(condition)->outputs.items[0]),
                    tensor_span(condition, program_of(condition)->inputs.items[0]));
    joined_aim(stream, joined_branch(stream, OPERATION_BRANCH_IF), top);
}

static void add_call(const Block *block, const Part *part) {
    const Graph *graph = program_of(block)->network;
    Operator op = graph->operators.items[part->cpu_operator];
    BlockCall call = {block, &op, .writer = writer_for(block, part->source)};
    for (int i = 0; i < COUNT_OF(call.blocks); i++)
        call.blocks[i] = block_of(block->linker, operator_callees(&op).graphs[i], call.writer.source);
    op.outputs.count = program_of(&call.blocks[1])->outputs.count; // without the room for its blocks
    if (op.outputs.count)
        (op.code == OP_IF ? add_if : add_while)(&call);
}

static const ScheduledStream *stream_from(const Schedule *schedule, int part) {
    int low = 0;
    for (int high = schedule->streams.count; low < high;) {
        int middle = (low + high) / 2;
        if (schedule->streams.items[middle].first_part < part)
            low = middle + 1;
        else
            high = middle;
    }
    return &schedule->streams.items[low];
}

static void add_parts(const Block *block, int first, int end) {
    for (int p = first; p < end && !block->linker->stream.has_failed;) {
        const Part *part = &program_of(block)->parts.items[p];
        if (part->is_opaque) {
            (part->indexed ? add_indexed_copy : add_call)(block, part);
            p++;
        } else {
            const ScheduledStream *scheduled = stream_from(block->schedule, p);
            add_scheduled(block, scheduled);
            p = scheduled->end_part;
        }
    }
}

static bool link_stream(const Block *block, ScheduledStream *linked, Error *error) {
    Linker *linker = block->linker;
    if (block->base == 0 && !program_of(block)->parts.items[linked->first_part].is_opaque) {
        const ScheduledStream *scheduled = stream_from(block->schedule, linked->first_part);
        if (scheduled->end_part == linked->end_part) {
            *linked = *scheduled;
            return true;
        }
    }
    linker->stream = (JoinedStream){linker->arena, linker->scratch, linker->options->target.npu, .error = error};
    add_parts(block, linked->first_part, linked->end_part);
    if (!joined_finish(&linker->stream))
        return false;
    linked->words = linker->stream.words;
    linked->sources = linker->stream.sources;
    return true;
}

static Bytes constant_region(const Linker *linker) {
    if (linker->pieces.count == 1)
        return linker->pieces.items[0];
    uint8_t *region = arena_alloc(linker->arena, (size_t)linker->constant_bytes), *next = region;
    FOR_EACH (piece, &linker->pieces) {
        if (piece->size)
            memcpy(next, piece->data, piece->size);
        next += round_up((int64_t)piece->size, ADDRESS_ALIGNMENT);
    }
    return (Bytes){region, (size_t)linker->constant_bytes};
}

static bool link_graph(Linker linker, int graph, Schedule *linked, Error *error) {
    Block block = block_of(&linker, graph, NO_SOURCE);
    const Program *program = program_of(&block);
    *linked = *block.schedule;
    linked->streams = (Schedule){0}.streams;
    place_constant(&linker, block.schedule->constants); // first, so that a stream that joins nothing can stay as it is
    for (int first = 0, end = 0; first < program->parts.count; first = ++end) {
        while (end < program->parts.count && (linker.options->joins_blocks || !runs_on_cpu(&program->parts.items[end])))
            end++;
        ScheduledStream stream = {first, .end_part = end};
        if (first == end)
            continue;
        if (!link_stream(&block, &stream, error))
            return false;
        PUSH(linker.arena, &linked->streams, stream);
    }
    linked->constants = constant_region(&linker);
    return true;
}

static void absorb_blocks(Arena *arena, ModelSchedule *whole, Schedule *linked) {
    for (int g = 1; g < whole->source->graphs.count; g++) {
        const Schedule *block = whole->graphs[g].schedule;
        if (!block)
            continue;
        linked->raw_weight_bytes += block->raw_weight_bytes;
        linked->encoded_weight_bytes += block->encoded_weight_bytes;
        linked->text = append_schedule_text(arena, linked->text, g, block->text);
        whole->graphs[g].schedule = NULL;
    }
}

bool link_model(Arena *arena, ModelSchedule *whole, const CompileOptions *options, Error *error) {
    Arena scratch = {0};
    CostModel costs = cost_model(&scratch, options);
    bool ok = true;
    for (int g = 0; g < whole->source->graphs.count && ok; g++) {
        if (!whole->graphs[g].schedule)
            continue;
        Schedule *linked = NEW(arena, Schedule);
        ok = link_graph((Linker){arena, &scratch, options, whole, .costs = &costs}, g, linked, error);
        if (options->joins_blocks)
            absorb_blocks(arena, whole, linked);
        whole->graphs[g].schedule = linked;
    }
    arena_free(&scratch);
    return ok;
}
