// A point of an inference, and the ways to move it. These functions change nothing.
//
// The NPU overlaps its operations, so a cycle alone does not say which of them is meant. A cursor has both a place in
// the program and a cycle: moving either one brings the other along.
#pragma once

#include "viz/viewer/stepping/inference.h"

typedef struct {
    int step;
    int word;       // where the latest command that has been parsed starts
    int64_t blocks; // of the step, that are written
    int64_t cycle;
} Cursor;

typedef enum { BY_CYCLE, BY_BLOCK, BY_COMMAND, BY_OPERATION, BY_OPERATOR, STRIDE_COUNT } Stride;

extern const char *const stride_names[STRIDE_COUNT];

// Negative, 0 or positive, by the order of the program alone.
int cursor_compare(Cursor a, Cursor b);

Cursor cursor_at_start(const Inference *inference);
Cursor cursor_at_end(const Inference *inference);

// As control issues the step.
Cursor cursor_at_step(const Inference *inference, int step);

// At the step's command that holds `word`.
Cursor cursor_at_word(const Inference *inference, int index, int word);

// At the first cycle when the step has written this many blocks.
Cursor cursor_at_block(const Inference *inference, int index, int64_t blocks);

// On the step `kept`, if that is under way at the cycle. Otherwise, as with NO_STEP, on the oldest unfinished kernel
// operation or, without one, on the step that was issued last.
Cursor cursor_at_cycle(const Inference *inference, int64_t cycle, int kept);

// `count` is negative to go back. It stops at either end.
Cursor cursor_move(const Inference *inference, Cursor from, Stride stride, int64_t count);

// The first kernel operation or CPU operator of a layer, or failing that its first step.
int layer_first_step(const Inference *inference, int layer);
