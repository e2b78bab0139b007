// Finds an output whose channels a compiler has put in another order, or dropped some of.
#include "common/base/integers.h"
#include "compiler/verify/search.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLED_PIXELS = 24, SAMPLED_CHANNELS = 4 };

// A channel, known by a hash of its values.
typedef struct {
    uint64_t hash;
    int32_t index;
    bool used;
} HashedChannel;

static int by_hash(const void *left, const void *right) {
    const HashedChannel *a = left, *b = right;
    return a->hash != b->hash ? (a->hash < b->hash ? -1 : 1) : a->index - b->index;
}

// From the output if `match` is NULL, and otherwise from the tensor.
static int32_t value_at(const Output *output, const TensorCandidate *candidate, const Match *match, int64_t pixel,
                        int32_t c) {
    Extent extent = output->extent;
    DataType type = candidate->tensor->type;
    if (!match)
        return as_type((int32_t)integer_load(output->values, output->type, pixel * extent.depth + c), type);
    return (int32_t)integer_load(
        candidate->values, type,
        match_element(match, (int32_t)(pixel / extent.width), (int32_t)(pixel % extent.width), c));
}

// Sorted by hash.
static HashedChannel *hash_channels(Arena *arena, const Output *output, const TensorCandidate *candidate,
                                    const Match *match, int64_t count) {
    HashedChannel *channels = NEW_ARRAY(arena, HashedChannel, count);
    for (int64_t pixel = 0; pixel < (int64_t)output->extent.height * output->extent.width; pixel++)
        for (int32_t c = 0; c < count; c++) {
            channels[c].index = c;
            channels[c].hash =
                (channels[c].hash + (uint32_t)value_at(output, candidate, match, pixel, c)) * 0x9E3779B97F4A7C15U + 1;
        }
    qsort(channels, (size_t)count, sizeof *channels, by_hash);
    return channels;
}

// One channel of the output at some of its pixels.
typedef struct {
    int count;
    int64_t offsets[SAMPLED_PIXELS]; // in the tensor, from the match's first element
    int32_t values[SAMPLED_PIXELS];
    int64_t spread;
} ChannelSample;

static ChannelSample sample_of(const Output *output, const TensorCandidate *candidate, const Match *match, int32_t c) {
    Extent extent = output->extent;
    int64_t pixels = (int64_t)extent.height * extent.width;
    ChannelSample sample = {.count = (int)min64(pixels, SAMPLED_PIXELS)};
    for (int n = 0; n < sample.count; n++) {
        int64_t pixel = pixels == sample.count ? n : (n * pixels + n * n * 7919 % pixels) / sample.count;
        sample.offsets[n] = pixel / extent.width * match->step_y + pixel % extent.width * match->step_x;
        sample.values[n] = value_at(output, candidate, NULL, pixel, c);
        sample.spread += n ? llabs((int64_t)sample.values[n] - sample.values[n - 1]) : 0;
    }
    return sample;
}

// It stops at `limit`.
static int64_t distance_from(const ChannelSample *sample, const TensorCandidate *candidate, int64_t first,
                             int64_t limit, int64_t *work_left) {
    int64_t sum = 0;
    for (int n = 0; n < sample->count && sum < limit; n++, --*work_left)
        sum += llabs(sample->values[n] -
                     integer_load(candidate->values, candidate->tensor->type, first + sample->offsets[n]));
    return sum;
}

// The channel that varies most in each quarter of them. Returns their spread together.
static int64_t choose_samples(const Output *output, const TensorCandidate *candidate, const Match *match,
                              ChannelSample *samples) {
    int64_t spread = 0;
    for (int32_t c = 0; c < output->extent.depth; c++) {
        ChannelSample sample = sample_of(output, candidate, match, c), *kept = &samples[c % SAMPLED_CHANNELS];
        if (sample.spread > kept->spread) {
            spread += sample.spread - kept->spread;
            *kept = sample;
        }
    }
    return spread;
}

double shuffled_place(const Output *output, const TensorCandidate *candidate, double limit, Match *match,
                      int64_t *work_left) {
    Places places = places_for(output->extent, candidate, match);
    int64_t end = places.end - (places.pixel - output->extent.depth);
    if (places.pixel < output->extent.depth || places.pixel < 2 || end <= 0 || *work_left <= 0)
        return limit;
    // One pixel's values are found among any channels, so it can only be a tensor of one pixel.
    if (output->extent.height * (int64_t)output->extent.width == 1)
        return end == 1 ? limit * 0.99 : limit;
    ChannelSample samples[SAMPLED_CHANNELS] = {0};
    double spread = (double)choose_samples(output, candidate, match, samples);
    int64_t best = (int64_t)ceil(limit * spread);
    for (int64_t i = 0; best > 0 && *work_left > 0; i++) {
        int64_t first = i / places.shifts * places.row + i % places.shifts * places.pixel, total = 0;
        if (first >= end)
            break;
        for (const ChannelSample *sample = samples; sample < samples + SAMPLED_CHANNELS && total < best; sample++) {
            int64_t least = best - total;
            for (int64_t c = 0; c < places.pixel && least > 0; c++)
                least = min64(least, distance_from(sample, candidate, first + c, least, work_left));
            total += least;
        }
        if (total < best) {
            best = total;
            limit = (double)total / spread;
            match->first = first;
        }
    }
    return limit;
}

// A channel that an earlier depth slice has taken comes last.
static HashedChannel *nearest_unused(const ChannelSample *sample, const TensorCandidate *candidate, const Match *match,
                                     HashedChannel *columns, int64_t count) {
    HashedChannel *nearest = NULL;
    int64_t least = INT64_MAX, work = 0;
    for (HashedChannel *column = columns; column < columns + count; column++) {
        int64_t first = match->first + column->index;
        int64_t distance = column->used ? INT64_MAX
                                        : distance_from(sample, candidate, first, least, &work) +
                                              is_taken(candidate, first) * (int64_t)UINT32_MAX;
        nearest = distance < least ? column : nearest;
        least = min64(least, distance);
    }
    return nearest;
}

const int32_t *shuffled_channels(Arena *arena, const Output *output, const TensorCandidate *candidate,
                                 const Match *match) {
    Extent extent = output->extent;
    Arena scratch = {0};
    int64_t count = places_for(extent, candidate, match).pixel;
    HashedChannel *own = hash_channels(&scratch, output, candidate, NULL, extent.depth);
    HashedChannel *theirs = hash_channels(&scratch, output, candidate, match, count);
    int32_t *channels = NEW_ARRAY(arena, int32_t, extent.depth);
    for (int64_t i = 0, k = 0; i < extent.depth; i++) {
        while (k < count && theirs[k].hash < own[i].hash)
            k++;
        if (k < count && theirs[k].hash == own[i].hash) {
            own[i].used = theirs[k].used = true;
            channels[own[i].index] = theirs[k++].index;
        }
    }
    for (const HashedChannel *channel = own; channel < own + extent.depth; channel++) {
        if (channel->used)
            continue;
        ChannelSample sample = sample_of(output, candidate, match, channel->index);
        HashedChannel *nearest = nearest_unused(&sample, candidate, match, theirs, count);
        nearest->used = true;
        channels[channel->index] = nearest->index;
    }
    arena_free(&scratch);
    return channels;
}
