// Remembers who last wrote each byte of a compiled model's memory. Writers are numbered from 1, in order.
#pragma once

#include "common/image/image.h"

enum { NO_WRITER = 0 };

typedef struct {
    const Image *compiled;
    int **stores;         // for each store, a writer for each byte; NULL if it is read-only
    IntList last_readers; // for each writer
    int last_kernel;      // the writer whose result a chain or a kept sum continues
} Writers;

bool writers_create(Arena *arena, const Image *compiled, Writers *writers, Error *error);

// The writers of a tensor's bytes, or NULL if it has no place in writable memory.
int *writers_of_tensor(const Writers *writers, int tensor);

// Adds the writers of what a kernel operation or DMA reads to `sources`, each once, and then records its own writes.
void writers_follow(Arena *arena, Writers *writers, const Stream *stream, const Operation *operation, int writer,
                    IntList *sources);
