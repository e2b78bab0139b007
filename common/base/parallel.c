#include "common/base/parallel.h"

#include "common/base/heap.h"
#include "common/base/integers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_WORKERS = 256 };

typedef struct {
    void (*task)(void *context, int index, int worker);
    void *context;
    int count;
    Heap *heap; // the caller's, or NULL
    atomic_int next_index, next_worker;
} TaskQueue;

static bool drain(void *argument, Error *error) {
    (void)error;
    TaskQueue *queue = argument;
    int worker = atomic_fetch_add(&queue->next_worker, 1);
    for (int index; (index = atomic_fetch_add(&queue->next_index, 1)) < queue->count;)
        queue->task(queue->context, index, worker);
    return true;
}

// A worker that runs out of memory must leave no sooner than this, since the others still use the caller's stack.
static void *work(void *argument) {
    TaskQueue *queue = argument;
    Error unused;
    if (!queue->heap)
        drain(queue, &unused);
    else if (!heap_run(queue->heap, drain, queue, &unused))
        queue->next_index = queue->count;
    return NULL;
}

int parallel_workers(int threads) {
    return (int)clamp64(threads > 0 ? threads : sysconf(_SC_NPROCESSORS_ONLN), 1, MAX_WORKERS);
}

void parallel_for(int threads, int count, void (*task)(void *context, int index, int worker), void *context) {
    TaskQueue queue = {.task = task, .context = context, .count = count, .heap = heap_current()};
    pthread_t helpers[MAX_WORKERS];
    int wanted = (int)min64(parallel_workers(threads), count) - 1;
    int started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    for (int i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    if (queue.heap && heap_is_exhausted(queue.heap))
        out_of_memory();
}
