#include "common/base/heap.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// What lies just before each allocation.
typedef struct BlockHeader {
    alignas(16) Heap *heap; // or NULL
    struct BlockHeader *newer, *older;
    Release *release;
    void *object;
} BlockHeader;

struct Heap {
    pthread_mutex_t lock; // for the list
    BlockHeader *newest;
    atomic_bool exhausted;
};

typedef struct {
    Heap *heap;
    jmp_buf way_out;
} HeapRun;

// It points into the stack of heap_run, so nothing outlasts a call to the library.
static _Thread_local HeapRun *current_run;

Heap *heap_create(void) {
    Heap *heap = calloc(1, sizeof *heap);
    if (heap)
        pthread_mutex_init(&heap->lock, NULL);
    return heap;
}

Heap *heap_current(void) {
    return current_run ? current_run->heap : NULL;
}

bool heap_is_exhausted(const Heap *heap) {
    return !heap || heap->exhausted;
}

static bool fail_for_memory(Error *error) {
    return FAIL(error, "there is not enough memory; allow more, or use fewer threads");
}

bool error_is_for_memory(const Error *error) {
    return error->kind == ERROR_REQUEST && strstr(error->message, "there is not enough memory");
}

// Apart from heap_run, whose variables would otherwise be undefined after the jump.
static __attribute__((noinline)) bool attempt(HeapRun *run, HeapWork *work, void *context, Error *error) {
    if (setjmp(run->way_out))
        return fail_for_memory(error);
    return work(context, error);
}

bool heap_run(Heap *heap, HeapWork *work, void *context, Error *error) {
    if (heap_is_exhausted(heap))
        return fail_for_memory(error);
    HeapRun run = {.heap = heap}, *outer = current_run;
    current_run = &run;
    bool done = attempt(&run, work, context, error);
    current_run = outer;
    if (!heap->exhausted)
        return done;
    // A refusal that was noticed has a better message, which says what the memory was for.
    return !done && error_is_for_memory(error) ? false : fail_for_memory(error);
}

void out_of_memory(void) {
    if (!current_run)
        abort();
    current_run->heap->exhausted = true;
    longjmp(current_run->way_out, 1);
}

static BlockHeader *header_of(const void *block) {
    return (BlockHeader *)block - 1;
}

void *heap_try_alloc(size_t size, bool zeroed, const void *beside) {
    size_t total = sizeof(BlockHeader) + size;
    BlockHeader *header = size >= PTRDIFF_MAX / 2 ? NULL : zeroed ? calloc(1, total) : malloc(total);
    if (!header) {
        if (current_run)
            current_run->heap->exhausted = true;
        return NULL;
    }
    Heap *heap = beside ? header_of(beside)->heap : heap_current();
    *header = (BlockHeader){.heap = heap};
    if (heap) {
        pthread_mutex_lock(&heap->lock);
        header->older = heap->newest;
        if (header->older)
            header->older->newer = header;
        heap->newest = header;
        pthread_mutex_unlock(&heap->lock);
    }
    return header + 1;
}

void *heap_alloc(size_t size) {
    void *block = heap_try_alloc(size, true, NULL);
    if (!block)
        out_of_memory();
    return block;
}

void heap_free(void *block) {
    if (!block)
        return;
    BlockHeader *header = header_of(block);
    Heap *heap = header->heap;
    if (heap) {
        pthread_mutex_lock(&heap->lock);
        *(header->newer ? &header->newer->older : &heap->newest) = header->older;
        if (header->older)
            header->older->newer = header->newer;
        pthread_mutex_unlock(&heap->lock);
    }
    if (header->release)
        header->release(header->object);
    free(header);
}

void heap_destroy(Heap *heap) {
    if (!heap)
        return;
    for (BlockHeader *header = heap->newest, *older; header; header = older) {
        older = header->older;
        header->heap = NULL;
        if (heap->exhausted)
            heap_free(header + 1);
    }
    pthread_mutex_destroy(&heap->lock);
    free(heap);
}

void heap_on_free(void *block, Release *release, void *object) {
    BlockHeader *header = header_of(block);
    if (header->heap)
        pthread_mutex_lock(&header->heap->lock);
    header->release = release;
    header->object = object;
    if (header->heap)
        pthread_mutex_unlock(&header->heap->lock);
}

void *heap_watch(void *object, Release *release) {
    if (!object)
        out_of_memory();
    if (!current_run)
        return object;
    void *watch = heap_try_alloc(0, false, NULL);
    if (!watch) {
        release(object);
        out_of_memory();
    }
    heap_on_free(watch, release, object);
    return object; // NOLINT(clang-analyzer-unix.Malloc): the heap's list holds the watch
}

void heap_unwatch(const void *object) {
    Heap *heap = heap_current();
    if (!heap || !object)
        return;
    pthread_mutex_lock(&heap->lock);
    BlockHeader *watch = heap->newest;
    while (watch && watch->object != object)
        watch = watch->older;
    if (watch)
        watch->release = NULL;
    pthread_mutex_unlock(&heap->lock);
    heap_free(watch ? watch + 1 : NULL);
}
