#include "compiler/legalise/tracks.h"

#include "common/base/integers.h"

enum { LONGEST_PERIOD = 256 };

Sampling identity_sampling(Arena *arena, int32_t count) {
    Sampling sampling = {count, 1, NEW_ARRAY(arena, Sample, count), 0};
    for (int32_t i = 0; i < count; i++)
        sampling.samples[i].low = i;
    return sampling;
}

static Track longest_track(const Sampling *sampling, int32_t first, int32_t period) {
    const Sample *samples = sampling->samples;
    Track track = {{first, 1, period}, {samples[first].low, 1, 1}, samples[first].fraction};
    for (int32_t i = first + period; i < sampling->count && samples[i].fraction == track.fraction; i += period) {
        int32_t step = samples[i].low - samples[i - period].low;
        if ((track.outputs.count > 1 && step != track.inputs.step) || (step == 0 && track.fraction))
            break;
        track.inputs.step = step;
        track.inputs.count = ++track.outputs.count;
    }
    return track;
}

// Counts the tracks whose outputs are `period` apart, and lists them if asked to.
static int cover(Arena *arena, const Sampling *sampling, int32_t period, TrackList *tracks) {
    int count = 0;
    for (int32_t phase = 0; phase < period; phase++) {
        for (int32_t first = phase; first < sampling->count; count++) {
            Track track = longest_track(sampling, first, period);
            first += track.outputs.count * period;
            if (tracks)
                PUSH(arena, tracks, track);
        }
    }
    return count;
}

TrackList sampling_tracks(Arena *arena, const Sampling *sampling) {
    int32_t best = 1, fewest = INT32_MAX;
    for (int32_t period = 1; period < fewest && period <= min64(sampling->count, LONGEST_PERIOD); period++) {
        int count = cover(arena, sampling, period, NULL);
        if (count < fewest) {
            fewest = count;
            best = period;
        }
    }
    TrackList tracks = {0};
    cover(arena, sampling, best, &tracks);
    return tracks;
}
