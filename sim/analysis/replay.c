#include "sim/analysis/replay.h"

#include "common/base/integers.h"

#include <math.h>

enum { MOST_SNAPSHOTS = 512, LEAST_INTERVAL = 4096, OVERVIEW_COLUMNS = 16384, LEAST_OVERVIEW_CYCLES = 256 };
enum { MOST_SPANS = 4096 };

typedef struct {
    int stream;
    Timing timing;
} Snapshot;

struct Replay {
    const Image *compiled;
    const Platform *platform;
    const RunResult *result;
    int64_t interval; // between snapshots
    LIST(Snapshot) snapshots;
    Activity overview; // so that a wide span need not be run again
};

typedef struct {
    Arena *arena; // for the spans; NULL once they are too many
    Activity *activity;
    int stream;
    int64_t stream_start;
} ActivityTally;

static int stream_at(const Replay *replay, int64_t cycle) {
    int low = 0, high = replay->compiled->streams.count - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (replay->result->streams[middle].start <= cycle)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void seek(const Replay *replay, int stream, int64_t cycle, Timing *timing) {
    const OperationList *operations = &replay->compiled->streams.items[stream].operations;
    int64_t nearest = cycle / replay->interval;
    if (nearest < replay->snapshots.count && replay->snapshots.items[nearest].stream == stream)
        *timing = replay->snapshots.items[nearest].timing;
    else
        timing_start(timing, replay->compiled->npu, replay->platform, operations->items, operations->count);
    timing->observer = NULL;
    timing_run(timing, cycle - replay->result->streams[stream].start);
}

static void tally_event(void *context, const TimingEvent *event) {
    ActivityTally *tally = context;
    Activity *activity = tally->activity;
    if (event->kind != EVENT_STATE || event->cause == CAUSE_IDLE)
        return;
    int64_t start = event->start + tally->stream_start, end = event->end + tally->stream_start;
    double scale = activity->column_count / (double)(activity->to - activity->from);
    double left = (double)max64(start - activity->from, 0) * scale;
    double right = (double)(min64(end, activity->to) - activity->from) * scale;
    for (int column = (int)left; column < right && column < activity->column_count; column++)
        activity->columns[column][event->unit][event->cause] +=
            (float)((right < column + 1 ? right : column + 1) - (left > column ? left : column));
    if (tally->arena && activity->spans.count == MOST_SPANS) {
        activity->spans.count = 0;
        tally->arena = NULL;
    }
    if (!tally->arena || right <= left)
        return;
    StateSpan span = {tally->stream, *event};
    span.event.start = start;
    span.event.end = end;
    PUSH(tally->arena, &activity->spans, span);
}

static void start_tally(const Replay *replay, int stream, int64_t cycle, ActivityTally *tally, Timing *timing) {
    tally->stream = stream;
    tally->stream_start = replay->result->streams[stream].start;
    seek(replay, stream, max64(cycle, tally->stream_start), timing);
    timing->observer = tally_event;
    timing->observer_context = tally;
}

// The engine tells of a state when it ends, so those that are under way at the last cycle are added here.
static void finish_tally(ActivityTally *tally, Timing *timing) {
    timing_run(timing, tally->activity->to - tally->stream_start);
    for (Unit unit = 0; unit < UNIT_COUNT; unit++) {
        const UnitState *state = &timing->units[unit];
        tally_event(tally, &(TimingEvent){EVENT_STATE, state->since, timing_now(timing), state->operation, state->index,
                                          unit, .cause = state->cause});
    }
}

static Activity empty_activity(Arena *arena, int64_t from, int64_t to, int64_t most_columns) {
    int count = (int)clamp64(most_columns, 1, max64(to - from, 1));
    return (Activity){from, max64(to, from + 1), count, .columns = NEW_ARRAY(arena, CauseShares, count)};
}

Replay *replay_create(Arena *arena, const Image *compiled, const Platform *platform, const RunResult *result) {
    int64_t total = result->counters.cycles;
    Replay *replay = NEW(arena, Replay);
    *replay =
        (Replay){compiled, platform, result, max64(divide_up(total, MOST_SNAPSHOTS), LEAST_INTERVAL),
                 .overview = empty_activity(arena, 0, total, min64(total / LEAST_OVERVIEW_CYCLES, OVERVIEW_COLUMNS))};
    replay->snapshots.items = NEW_ARRAY(arena, Snapshot, total / replay->interval + 1);
    ActivityTally tally = {.activity = &replay->overview};
    for (int stream = 0; total > 0 && stream < compiled->streams.count; stream++) {
        Timing timing;
        start_tally(replay, stream, 0, &tally, &timing);
        int64_t end = tally.stream_start + result->streams[stream].counters.cycles;
        for (int64_t cycle; (cycle = replay->snapshots.count * replay->interval) < end;) {
            timing_run(&timing, cycle - tally.stream_start);
            replay->snapshots.items[replay->snapshots.count++] = (Snapshot){stream, timing};
        }
        finish_tally(&tally, &timing);
    }
    return replay;
}

UnitSnapshot replay_moment(const Replay *replay, int64_t cycle) {
    if (replay->result->counters.cycles == 0)
        return (UnitSnapshot){.stream = NO_STREAM};
    UnitSnapshot moment = {.stream = stream_at(replay, cycle)};
    Timing timing;
    seek(replay, moment.stream, cycle, &timing);
    for (Unit unit = 0; unit < UNIT_COUNT; unit++)
        moment.units[unit] = timing.units[unit];
    moment.progress = timing_progress(&timing);
    return moment;
}

static void add_shares(float *restrict sum, const float *restrict shares, float weight) {
    for (int i = 0; i < UNIT_COUNT * CAUSE_COUNT; i++)
        sum[i] += shares[i] * weight;
}

static void resample(const Activity *overview, Activity *activity) {
    double scale = overview->column_count / (double)overview->to;
    double width = (double)(activity->to - activity->from) * scale / activity->column_count;
    for (int column = 0; column < activity->column_count; column++) {
        double left = (double)activity->from * scale + column * width, right = left + width;
        for (int source = (int)left; source < right && source < overview->column_count; source++)
            add_shares((float *)&activity->columns[column], (const float *)&overview->columns[source],
                       (float)((fmin(right, source + 1) - fmax(left, source)) / width));
    }
}

Activity replay_activity(Arena *arena, const Replay *replay, int64_t from, int64_t to, int most_columns) {
    Activity activity = empty_activity(arena, from, to, most_columns);
    const Activity *overview = &replay->overview;
    if (replay->result->counters.cycles == 0)
        return activity;
    if ((to - from) / activity.column_count > overview->to / overview->column_count) {
        resample(overview, &activity);
        return activity;
    }
    ActivityTally tally = {.arena = arena, .activity = &activity};
    for (int stream = stream_at(replay, from), last = stream_at(replay, activity.to - 1); stream <= last; stream++) {
        Timing timing;
        start_tally(replay, stream, from, &tally, &timing);
        finish_tally(&tally, &timing);
    }
    return activity;
}
