#include "sim/datapath/byte_pairs.h"

// If the weights of one sign in a pair add up to no more than this, either way, two products fit 16 bits.
enum { PAIR_LIMIT = INT8_MAX };

// A term of bytes takes about four fifths of the time of the same in 16 bits.
enum { TERMS_FOR_EACH_EXTRA = 6 };

enum { TERM_WEIGHTS = 4, GROUP_TERMS = 64, GROUP_WEIGHTS = TERM_WEIGHTS * GROUP_TERMS };

// Up to GROUP_TERMS terms in one segment of one brick.
typedef struct {
    int32_t first_output, segment;
    int64_t first_weight; // within the segment
} TermGroup;

static const int16_t *weights_of(const SegmentedFilter *filter, TermGroup group, int lane) {
    int64_t segment = (int64_t)(group.first_output + lane) * filter->segments + group.segment;
    return filter->weights + segment * filter->length + group.first_weight;
}

static int lanes_of(const SegmentedFilter *filter, TermGroup group) {
    return (int)min64(LANES, filter->outputs - group.first_output);
}

static int weight_count(const SegmentedFilter *filter, TermGroup group) {
    return (int)min64(GROUP_WEIGHTS, filter->length - group.first_weight);
}

static int term_count(const SegmentedFilter *filter, TermGroup group) {
    return (int)divide_up(weight_count(filter, group), TERM_WEIGHTS);
}

// False after the last.
static bool next_group(const SegmentedFilter *filter, TermGroup *group) {
    group->first_weight += GROUP_WEIGHTS;
    if (group->first_weight >= filter->length)
        *group = (TermGroup){group->first_output, group->segment + 1, 0};
    if (group->segment == filter->segments)
        *group = (TermGroup){group->first_output + LANES, 0, 0};
    return group->first_output < filter->outputs;
}

static inline int16_t larger(int16_t a, int16_t b) {
    return a > b ? a : b;
}

static inline int16_t magnitude(int16_t value) {
    return larger(value, (int16_t)-value);
}

// Gives each of the group's terms the extra ones that it needs, and returns their sum.
static int count_in_group(const SegmentedFilter *filter, TermGroup group, uint8_t *extras) {
    int16_t largest[GROUP_WEIGHTS / 2] = {0}; // of each pair's sums of one sign
    const int count = weight_count(filter, group), terms = term_count(filter, group);
    for (int lane = 0; lane < lanes_of(filter, group); lane++) {
        const int16_t *weights = weights_of(filter, group, lane);
        for (int64_t pair = 0; pair < count / 2; pair++) {
            int16_t a = weights[2 * pair], b = weights[2 * pair + 1];
            largest[pair] =
                larger(larger(largest[pair], magnitude((int16_t)(a + b))), larger(magnitude(a), magnitude(b)));
        }
        if (count % 2)
            largest[count / 2] = larger(largest[count / 2], magnitude(weights[count - 1]));
    }
    int sum = 0;
    for (int64_t term = 0; term < terms; term++) {
        extras[term] = (uint8_t)((larger(largest[2 * term], largest[2 * term + 1]) - 1) / PAIR_LIMIT);
        sum += extras[term];
    }
    return sum;
}

bool count_extra_terms(Cache *cache, const SegmentedFilter *filter, ExtraTermCounts *counts) {
    int64_t terms = divide_up(filter->outputs, LANES) * filter->segments * divide_up(filter->length, TERM_WEIGHTS);
    uint8_t *next = cache_alloc(cache, terms);
    *counts = (ExtraTermCounts){.by_term = next};
    if (!next)
        return false;
    TermGroup group = {0};
    do {
        counts->count += count_in_group(filter, group, next);
        if (counts->count * TERMS_FOR_EACH_EXTRA > terms)
            return false;
        next += term_count(filter, group);
    } while (next_group(filter, &group));
    return true;
}

// Takes as much of each pair of `rest` as is safe, and returns that as bytes.
static int32_t take_lane(int16_t rest[TERM_WEIGHTS]) {
    int8_t taken[TERM_WEIGHTS];
    for (int i = 0; i < TERM_WEIGHTS; i++) {
        int64_t partner = i % 2 ? taken[i - 1] : 0;
        taken[i] = (int8_t)clamp64(rest[i], -PAIR_LIMIT - min64(partner, 0), PAIR_LIMIT - max64(partner, 0));
        rest[i] = (int16_t)(rest[i] - taken[i]);
    }
    return (int32_t)load_element((const uint8_t *)taken, sizeof taken, true);
}

static void split_term(const SegmentedFilter *filter, TermGroup group, int term, Cell *own, Cell *extras, int count) {
    const int first = TERM_WEIGHTS * term;
    for (int lane = 0; lane < lanes_of(filter, group); lane++) {
        int16_t rest[TERM_WEIGHTS] = {0};
        for (int i = 0; i < TERM_WEIGHTS && first + i < weight_count(filter, group); i++)
            rest[i] = weights_of(filter, group, lane)[first + i];
        if (magnitude(rest[0]) + magnitude(rest[1]) <= PAIR_LIMIT &&
            magnitude(rest[2]) + magnitude(rest[3]) <= PAIR_LIMIT)
            continue; // most lanes are right as they are
        own->lane[lane] = take_lane(rest);
        for (int i = 0; i < count; i++)
            extras[i].lane[lane] = take_lane(rest);
    }
}

const ExtraTerms *split_large_terms(Cache *cache, const SegmentedFilter *filter, ExtraTermCounts counts, Cell *cells) {
    ExtraTerms *bricks = cache_alloc(cache, divide_up(filter->outputs, LANES) * sizeof *bricks);
    ExtraTerm *next = cache_alloc(cache, counts.count * sizeof *next);
    Cell *weights = cache_alloc(cache, counts.count * sizeof *weights);
    if (!bricks || !next || !weights)
        return NULL;
    TermGroup group = {0};
    do {
        ExtraTerms *brick = &bricks[group.first_output / LANES];
        brick->items = brick->items ? brick->items : next;
        for (int term = 0, end = term_count(filter, group); term < end; term++, cells++) {
            int extras = *counts.by_term++;
            if (extras > 0)
                split_term(filter, group, term, cells, weights, extras);
            for (int i = 0; i < extras; i++, brick->count++)
                *next++ = (ExtraTerm){group.segment, (int32_t)(group.first_weight / TERM_WEIGHTS + term), weights++};
        }
    } while (next_group(filter, &group));
    return bricks;
}
