// Which bytes of a program's buffers have been written so far, for the validator.
//
// No byte is written twice, so a buffer is full once its writes add up to its size. Most buffers are read only then,
// which takes no more than a count. A map of the bytes is made for one that is read earlier.
#pragma once

#include "compiler/ir/program.h"

typedef struct {
    Arena *arena;
    const Program *program;
    bool distrusts_counts; // then writes that overlap cannot hide a gap
    struct WrittenBuffer *buffers;
} Written;

// With only the constants written.
Written written_at_start(Arena *arena, const Program *program, bool distrusts_counts);

// A view must lie within its buffer, and one that is marked must outlive `written`.
void mark_view_written(Written *written, const View *view);
void mark_buffer_written(Written *written, int buffer);
bool view_is_written(Written *written, const View *view);
bool buffer_is_written(Written *written, int buffer);
