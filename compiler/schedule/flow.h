// How a program uses each buffer: which parts touch it, how long it lives, and what shape they agree on.
#pragma once

#include "compiler/program.h"

typedef enum { AXIS_Y, AXIS_X, AXIS_C, AXIS_COUNT } Axis;

typedef enum {
    GRID_NONE,  // the views disagree, so the bytes stay as they are
    GRID_ROWS,  // they agree on the rows, though some may skip rows: it can roll by rows
    GRID_BOXES, // each is a box of one array: it can roll along any axis
} Grid;

typedef struct {
    IntList readers, writers; // parts, in order
    int first, last;          // the parts between which it lives; -1 and parts.count stand for the caller
    bool exposed;             // the caller or a CPU operator sees its bytes
    bool variable;
    bool spans_cpu; // it lives while a CPU operator runs
    bool brickable;
    Grid grid;
    Extent extent; // with GRID_ROWS, a row counts as one pixel of bytes
    int element_bytes;
} BufferUse;

typedef struct {
    const Program *program;
    BufferUse *uses; // for each buffer
} Flow;

Flow flow_analyse(Arena *arena, const Program *program);

// Whether the buffer needs a place in writable memory.
static inline bool is_computed(const Flow *flow, int buffer) {
    return !flow->program->buffers.items[buffer].constant && flow->uses[buffer].first <= flow->uses[buffer].last;
}

// Where a view lies in a buffer that has a grid.
Box box_in_grid(const BufferUse *use, const View *view);

// How many rows of its buffer lie from one row of the view to the next.
int32_t row_step(const BufferUse *use, const View *view);

// Stores the views that an NPU part reads, and returns how many there are.
int part_inputs(const Part *part, const View *views[2]);

// Appends the buffers that any part, on the CPU too, reads or writes.
void part_buffers(Arena *arena, const Program *program, const Part *part, IntList *reads, IntList *writes);

static inline int32_t *extent_along(Extent *extent, Axis axis) {
    return axis == AXIS_Y ? &extent->height : axis == AXIS_X ? &extent->width : &extent->depth;
}

static inline int32_t lines_of(Extent extent, Axis axis) {
    return *extent_along(&extent, axis);
}

static inline int32_t *origin_along(Box *box, Axis axis) {
    return axis == AXIS_Y ? &box->y : axis == AXIS_X ? &box->x : &box->c;
}
