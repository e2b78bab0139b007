// What makes running out of memory an error. Code allocates without checking. If the host has no memory left, control
// returns to the heap_run that is under way, and the Heap, which knows every block that was allocated under it, frees
// them all. Each handle of the library has one. Outside heap_run, running out of memory aborts.
//
// So memory must come from an arena or from here, and what another library allocates must be watched.
#pragma once

#include "common/base/error.h"

#include <stddef.h>

typedef struct Heap Heap;

// NULL if there is no memory even for that.
Heap *heap_create(void);

// Does `work` with what it allocates belonging to `heap`. Several threads may run under one heap. It fails as `work`
// does, and if any allocation was refused, even one that `work` got over: no result may depend on how much memory there
// was. The heap is then exhausted: what it holds may be half made, and it runs nothing more. A NULL heap is exhausted.
typedef bool HeapWork(void *context, Error *error);
bool heap_run(Heap *heap, HeapWork *work, void *context, Error *error);
bool heap_is_exhausted(const Heap *heap);
bool error_is_for_memory(const Error *error);

// The heap that this thread is running under, or NULL.
Heap *heap_current(void);

// An exhausted heap frees its blocks. Any other leaves them to their owners, so that a leak still shows as one.
void heap_destroy(Heap *heap);

// Ends the work under way.
_Noreturn void out_of_memory(void);

// 16-byte aligned memory, or NULL. It belongs to the same heap as the block `beside` or, if that is NULL, the current.
void *heap_try_alloc(size_t size, bool zeroed, const void *beside);
void *heap_alloc(size_t size) __attribute__((returns_nonnull)); // zeroed
void heap_free(void *block);

// Has `release` called on `object` when `block` is freed.
typedef void Release(void *object);
void heap_on_free(void *block, Release *release, void *object);

// For an object that another library allocated, and that is held across allocations of ours: if memory runs out before
// heap_unwatch, it is released. A NULL object means that it has run out already.
void *heap_watch(void *object, Release *release) __attribute__((returns_nonnull));
void heap_unwatch(const void *object);
