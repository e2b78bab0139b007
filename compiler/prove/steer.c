#include "compiler/prove/steer.h"

#include "common/base/sort.h"

#include <stdlib.h>

typedef struct {
    int count;
    const Addend *addends;
    const Outline **outlines;
    int *order; // by falling weight
    int64_t *values, constant;
} Steering;

// Moves one operand as far towards closing the gap as it can go, and returns the gap that is left.
static int64_t move_operand(const Steering *steering, int i, int64_t gap) {
    const Outline *outline = steering->outlines[i];
    int64_t stride = max64(outline->stride, 1), weight = steering->addends[i].weight, before = steering->values[i];
    int64_t wanted = weight ? gap / weight / stride * stride : 0;
    steering->values[i] = before + clamp64(wanted, outline->range.min - before, outline->range.max - before);
    return gap - weight * (steering->values[i] - before);
}

static void land_on(const Steering *steering, int64_t target, Random *random) {
    enum { TRIES = 64, FINE_OPERANDS = 32 };
    int64_t gap = target - steering->constant;
    for (int i = 0; i < steering->count; i++) {
        const Outline *outline = steering->outlines[i];
        int64_t stride = max64(outline->stride, 1);
        steering->values[i] =
            outline->range.min + stride * random_between(random, 0, (outline->range.max - outline->range.min) / stride);
        gap -= steering->addends[i].weight * steering->values[i];
    }
    for (int i = 0, start = (int)random_between(random, 0, steering->count - 1); i < steering->count; i++)
        gap = move_operand(steering, (start + i) % steering->count, gap);
    // What is left is less than a weight. Nudging one operand changes it, until the small weights can close it.
    for (int attempt = 0; gap && attempt < TRIES; attempt++) {
        int nudged = (int)random_between(random, 0, steering->count - 1);
        int64_t nudge = random_between(random, -3, 3) * steering->addends[nudged].weight *
                        max64(steering->outlines[nudged]->stride, 1);
        gap -= nudge - move_operand(steering, nudged, nudge);
        for (int i = (int)max64(0, steering->count - FINE_OPERANDS); i < steering->count; i++)
            gap = steering->order[i] == nudged ? gap : move_operand(steering, steering->order[i], gap);
    }
}

// The least sum at which a monotone mapping has got as far as `level`.
static int64_t start_of_level(const Mapping *mapping, ValueRange sums, int64_t level, bool rises) {
    while (sums.min < sums.max) {
        int64_t middle = sums.min + (sums.max - sums.min) / 2, value = mapping_at(mapping, middle, 0);
        if (rises ? value >= level : value <= level)
            sums.max = middle;
        else
            sums.min = middle + 1;
    }
    return sums.min;
}

void steer_to_steps(Arena *arena, const Terms *terms, const TermRecipe *sum, int samples, int round, Random *random,
                    int64_t *const *values) {
    int count = sum->operands.count;
    Steering steering = {count,
                         sum->operands.items,
                         NEW_ARRAY(arena, const Outline *, count),
                         NEW_ARRAY(arena, int, count),
                         NEW_ARRAY(arena, int64_t, count),
                         sum->constant};
    ValueRange sums = {sum->constant, sum->constant};
    for (int i = 0; i < count; i++) {
        int64_t weight = steering.addends[i].weight;
        ValueRange range = (steering.outlines[i] = term_outline(terms, steering.addends[i].term))->range;
        sums.min += min64(weight * range.min, weight * range.max);
        sums.max += max64(weight * range.min, weight * range.max);
        steering.order[i] = i;
        steering.values[i] = llabs(weight);
    }
    sort_by_falling_key(steering.order, count, steering.values);
    int64_t first = mapping_at(sum->mapping, sums.min, 0), last = mapping_at(sum->mapping, sums.max, 0);
    int64_t levels = llabs(last - first) + 1;
    for (int sample = 0; sample < samples; sample++) {
        int64_t turn = ((int64_t)round * samples + sample) / 2;
        int64_t level = min64(first, last) + (levels <= 256 ? turn % levels : random_between(random, 0, levels - 1));
        int64_t target = start_of_level(sum->mapping, sums, level, last >= first) - sample % 2;
        land_on(&steering, sample % 64 == 63 && round % 2 ? random_between(random, sums.min, sums.max) : target,
                random);
        for (int i = 0; i < count; i++)
            values[i][sample] = steering.values[i];
    }
}

void steer_product(const Terms *terms, const TermRecipe *product, int samples, Random *random, int64_t *const *values) {
    enum { TRIES = 2048 };
    const Addend *factors = product->operands.items;
    ValueRange a = term_range(terms, factors[0].term), b = term_range(terms, factors[1].term);
    int64_t most = (llabs(a.min - factors[0].weight) + llabs(a.max - factors[0].weight)) *
                   (llabs(b.min - factors[1].weight) + llabs(b.max - factors[1].weight));
    for (int sample = 0; sample < samples; sample++) {
        int64_t x = random_between(random, a.min, a.max), y = random_between(random, b.min, b.max), nearest = INT64_MAX;
        int64_t level =
            mapping_at(product->mapping, (x - factors[0].weight) * (y - factors[1].weight) + product->constant, 0);
        int64_t target =
            start_of_level(product->mapping, (ValueRange){-most, most}, level, true) - sample % 2 - product->constant;
        for (int attempt = 0; attempt < TRIES && nearest; attempt++, x = random_between(random, a.min, a.max)) {
            int64_t first = x - factors[0].weight;
            y = clamp64(first ? target / first + attempt % 2 + factors[1].weight : y, b.min, b.max);
            int64_t gap = llabs(first * (y - factors[1].weight) - target);
            if (gap < nearest)
                nearest = gap, values[0][sample] = x, values[1][sample] = y;
        }
    }
}
