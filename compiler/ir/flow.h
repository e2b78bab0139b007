// What follows from the uses of each buffer: how long it lives, and what shape its views agree on.
#pragma once

#include "compiler/ir/program.h"

typedef enum {
    GRID_NONE,  // the views disagree, so the bytes stay as they are
    GRID_ROWS,  // they agree on the rows, though some may skip rows: it can roll by rows
    GRID_BOXES, // each is a box of one array: it can roll along any axis
} Grid;

typedef struct {
    IntList readers, writers; // parts, the NPU's first
    int first, last;          // the parts between which it lives; -1 and parts.count stand for the caller
    bool exposed;             // its bytes keep their order, for the caller, a CPU operator or an indexed copy
    bool shared;              // with the caller or a CPU operator
    bool variable;
    bool spans_cpu; // it lives while a CPU operator runs
    bool brickable;
    Grid grid;
    Extent extent; // with GRID_ROWS, a row counts as one pixel of bytes
    int element_bytes;
} BufferFlow;

typedef struct {
    const Program *program;
    BufferFlow *buffers;
} Flow;

Flow flow_analyse(Arena *arena, const Program *program);

// Whether the buffer needs a place in writable memory.
static inline bool is_computed(const Flow *flow, int buffer) {
    return !flow->program->buffers.items[buffer].constant && flow->buffers[buffer].first <= flow->buffers[buffer].last;
}

// Where a view lies in a buffer that has a grid.
Box box_in_grid(const BufferFlow *use, const View *view);

// How many rows of its buffer lie from one row of the view to the next.
int32_t row_step(const BufferFlow *use, const View *view);
