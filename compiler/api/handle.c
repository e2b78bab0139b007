// What all handles share: each has its own heap, so that running out of memory harms no other.
#include "compiler/api/handles.h"

#include <stdio.h>

typedef struct {
    size_t size;
    HandleFill *fill;
    const void *request;
    Handle *made;
} Making;

static bool allocate_and_fill(void *context, Error *error) {
    Making *making = context;
    making->made = heap_alloc(making->size);
    making->made->heap = heap_current();
    return making->fill(making->made, making->request, error);
}

void *handle_create(size_t size, HandleFill *fill, const void *request, NpusimError *error) {
    Making making = {size, fill, request, NULL};
    Heap *heap = heap_create();
    Error cause;
    if (heap_run(heap, allocate_and_fill, &making, &cause))
        return making.made;
    if (making.made)
        handle_free(making.made);
    else
        heap_destroy(heap);
    hand_over(&cause, error);
    return NULL;
}

bool handle_run(Handle *handle, HeapWork *work, void *context, NpusimError *error) {
    Error cause;
    return heap_run(handle->heap, work, context, &cause) || hand_over(&cause, error);
}

void handle_free(void *object) {
    Handle *handle = object;
    Heap *heap = handle ? handle->heap : NULL;
    if (!heap_is_exhausted(heap)) {
        arena_free(&handle->arena);
        heap_free(handle);
    }
    heap_destroy(heap);
}

bool hand_over(const Error *cause, NpusimError *error) {
    if (error) {
        error->status = (int)cause->kind;
        snprintf(error->message, sizeof error->message, "%s", cause->message);
    }
    return false;
}
