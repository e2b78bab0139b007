#include "viz/report/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double REDRAW_SECONDS = 0.1;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

Progress progress_start(const char *label, int64_t total) {
    double now = seconds_now();
    return (Progress){label, total, .start = now, .last_drawn = now, .on_terminal = isatty(STDERR_FILENO)};
}

static void draw(Progress *progress, double now) {
    double share = (double)progress->done / (double)progress->total;
    fprintf(stderr, "\r%s [", progress->label);
    for (int i = 0; i < BAR_WIDTH; i++)
        putc(i < share * BAR_WIDTH ? '#' : '-', stderr);
    fprintf(stderr, "] %" PRId64 "/%" PRId64 ", %.0f s left\033[K", progress->done, progress->total,
            (now - progress->start) * (1 / share - 1));
    fflush(stderr);
    progress->last_drawn = now;
    progress->visible = true;
}

// The stream's own lock also guards the counts.
void progress_advance(Progress *progress) {
    if (!progress->on_terminal)
        return;
    flockfile(stderr);
    progress->done++;
    double now = seconds_now();
    if (now - progress->last_drawn >= REDRAW_SECONDS)
        draw(progress, now);
    funlockfile(stderr);
}

void progress_clear(Progress *progress) {
    flockfile(stderr);
    if (progress->visible) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    progress->visible = false;
    funlockfile(stderr);
}
