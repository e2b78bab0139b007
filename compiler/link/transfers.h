// The operations that the linker adds between scheduled streams, on bytes whose addresses are settled.
#pragma once

#include "compiler/cost/cost.h"
#include "compiler/link/joined_stream.h"

typedef struct {
    JoinedStream *stream;
    CostModel *costs;
    int source; // the operator that they count for
} TransferWriter;

// Both spans are whole buffers of one size, with the padding that follows any buffer.
void write_copy(const TransferWriter *writer, Span from, Span to);

// `operands` has the place of each of the copy's buffers.
void write_indexed_copy(const TransferWriter *writer, const IndexedCopy *copy, const Span operands[INDEXED_OPERANDS]);

// Makes the next BRANCH_IF depend on the boolean at `truth`. It may overwrite the first byte of `spare`.
void write_condition(const TransferWriter *writer, Span truth, Span spare);
