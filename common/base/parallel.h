#pragma once

// Calls `task` once for each index below `count`, on up to `threads` threads (0: one per core), and waits for all.
// `worker` is below parallel_workers(threads), and no two calls that overlap share one, so it can pick scratch memory.
// Tasks run under the caller's heap. They must hold no lock while they allocate.
void parallel_for(int threads, int count, void (*task)(void *context, int index, int worker), void *context);

int parallel_workers(int threads);
