#include "tests/bench/measure.h"

#include "common/base/file.h"
#include "viz/cli/options.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_TRIES = 20, MOST_PROCESS_SECONDS = 120 };
static const double ENOUGH_SECONDS = 0.15;

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static ProcessCost run_once(char *const *words, const char *log) {
    pid_t child = fork();
    if (child == 0) {
        int file = open(log, O_WRONLY | O_CREAT | O_TRUNC, 0644);
        dup2(file, STDOUT_FILENO);
        dup2(file, STDERR_FILENO);
        setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_PROCESS_SECONDS, MOST_PROCESS_SECONDS});
        execvp(words[0], words);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
        return (ProcessCost){NAN, NAN};
    return (ProcessCost){seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), (double)usage.ru_maxrss * 1024};
}

ProcessCost measure_process(const char *line, const char *log) {
    Arena arena = {0};
    StringList words = split_words(&arena, line, "\n");
    PUSH(&arena, &words, NULL);
    ProcessCost best = run_once((char *const *)words.items, log);
    for (int tries = 1; tries < MOST_TRIES && tries * best.seconds < ENOUGH_SECONDS; tries++)
        best.seconds = fmin(best.seconds, run_once((char *const *)words.items, log).seconds);
    arena_free(&arena);
    return best;
}

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double measure_call(bool (*call)(void *context), void *context) {
    double best = INFINITY;
    for (int tries = 0; tries < 1 || (tries < MOST_TRIES && tries * best < ENOUGH_SECONDS); tries++) {
        double start = processor_seconds();
        if (!call(context))
            return NAN;
        best = fmin(best, processor_seconds() - start);
    }
    return best;
}

double measure_apart(bool (*call)(void *context), void *context, bool may_repeat) {
    int ends[2];
    double seconds = NAN;
    if (pipe(ends) != 0)
        return NAN;
    pid_t child = fork();
    if (child == 0) {
        seconds = may_repeat ? measure_call(call, context) : call(context) ? processor_seconds() : NAN;
        _exit(write(ends[1], &seconds, sizeof seconds) < 0);
    }
    close(ends[1]);
    bool answered = read(ends[0], &seconds, sizeof seconds) == sizeof seconds;
    close(ends[0]);
    return child > 0 && waitpid(child, NULL, 0) == child && answered ? seconds : NAN;
}

double logged_seconds(const char *log, const char *label) {
    Arena arena = {0};
    Bytes text;
    Error error;
    const char *at = file_read(&arena, log, &text, &error) ? strstr((const char *)text.data, label) : NULL;
    double seconds = at ? strtod(at + strlen(label), NULL) / 1000 : NAN;
    arena_free(&arena);
    return seconds;
}
