// A progress bar on standard error. It shows only on a terminal, and only once the work has proved slow.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *label;
    int64_t total, done;
    double start, last_drawn; // seconds
    bool on_terminal, visible;
} Progress;

Progress progress_start(const char *label, int64_t total);

// One more item is done. Any thread may call it.
void progress_advance(Progress *progress);

// Removes the bar: at the end, or before printing something else.
void progress_clear(Progress *progress);

// Seconds on a clock that never goes back.
double seconds_now(void);
