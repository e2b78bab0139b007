#include "compiler/link/joined_stream.h"

#include "compiler/emit/waits.h"

#include <string.h>

// A block is written out for each of its callers, so a small graph can ask for a stream of any length.
enum { MOST_STREAM_MIB = 16, MOST_WORDS = (MOST_STREAM_MIB << 20) / sizeof(uint32_t) };

static void emit(JoinedStream *stream, OperationList operations, WordList *words) {
    stream->has_failed =
        stream->has_failed || !emit_registers(stream->arena, stream->npu, &operations, words, stream->error);
    if (!stream->has_failed && words->count > MOST_WORDS)
        stream->has_failed = !FAIL(
            stream->error, "the command stream would be longer than the %d MiB that the NPU takes", MOST_STREAM_MIB);
}

static void end_run(JoinedStream *stream, const Operation *closing, int count) {
    Arena scratch = {0};
    OperationList operations = insert_waits(&scratch, stream->npu, &stream->run);
    for (int i = 0; i < count; i++)
        PUSH(&scratch, &operations, closing[i]);
    emit(stream, operations, &stream->words);
    stream->run.count = 0;
    arena_free(&scratch);
}

void joined_add(JoinedStream *stream, const Operation *operation, int source) {
    if (stream->has_failed)
        return;
    PUSH(stream->scratch, &stream->run, *operation);
    PUSH(stream->arena, &stream->sources, source);
}

int joined_label(JoinedStream *stream) {
    static const Operation waits[] = {{.kind = OPERATION_KERNEL_WAIT}, {.kind = OPERATION_DMA_WAIT}};
    if (stream->run.count)
        end_run(stream, waits, COUNT_OF(waits));
    return stream->words.count;
}

Branch joined_branch(JoinedStream *stream, OperationKind kind) {
    Branch branch = {kind, joined_label(stream)};
    end_run(stream, &(Operation){.kind = kind}, 1);
    return branch;
}

void joined_aim(JoinedStream *stream, Branch branch, int label) {
    WordList words = {0};
    emit(stream, (OperationList){&(Operation){branch.kind, .parameter = label}, 1, 1}, &words);
    if (!stream->has_failed)
        memcpy(stream->words.items + branch.word, words.items, (size_t)words.count * sizeof *words.items);
}

bool joined_finish(JoinedStream *stream) {
    end_run(stream, &(Operation){OPERATION_STOP, .parameter = UINT16_MAX}, 1);
    return !stream->has_failed;
}
