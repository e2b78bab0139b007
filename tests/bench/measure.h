// Processor time, which other work on the machine disturbs less than it does the clock. Each figure is the best of
// as many tries as fit in a short while. NAN means that the thing failed or is not installed.
#pragma once

#include "common/base/arena.h"

typedef struct {
    double seconds, peak_bytes;
} ProcessCost;

// Runs a command line, whose words are separated by '\n', with its output in the file `log`.
ProcessCost measure_process(const char *line, const char *log);

double measure_call(bool (*call)(void *context), void *context);

// The same in a child process, which keeps this one small: a child's peak memory starts at its parent's.
double measure_apart(bool (*call)(void *context), void *context, bool may_repeat);

// The milliseconds that follow `label` in a log, as seconds.
double logged_seconds(const char *log, const char *label);
