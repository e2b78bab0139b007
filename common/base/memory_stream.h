// A FILE that writes to memory. Unlike open_memstream's, it never leaves text out for want of memory.
#pragma once

#include "common/base/arena.h"

#include <stdio.h>

typedef struct {
    FILE *file; // write here
    char *text;
    size_t size, capacity;
    bool failed;
} MemoryStream;

MemoryStream *memory_stream_open(void) __attribute__((returns_nonnull));

// What was written, followed by a zero byte.
Bytes memory_stream_close(Arena *arena, MemoryStream *stream);
