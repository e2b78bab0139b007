#include "sim/check/byte_set.h"

#include "common/base/integers.h"

#include <string.h>

#define ALL_BITS (~UINT64_C(0))
enum { WORD_BITS = 64, NOT_FOUND = -1 };

bool byte_set_create(Arena *arena, ByteSet *set, int64_t size) {
    *set = (ByteSet){.words = arena_try_alloc(arena, (size_t)(size / WORD_BITS + 1) * sizeof(uint64_t))};
    return set->words;
}

void byte_set_clear(ByteSet *set) {
    if (set->hull.end == 0)
        return;
    int64_t first = set->hull.start / WORD_BITS;
    memset(set->words + first, 0, (size_t)(divide_up(set->hull.end, WORD_BITS) - first) * sizeof(uint64_t));
    *set = (ByteSet){.words = set->words};
}

// The bytes of a range that a repeating mask picks. A row of part-filled bricks is one strip, and not a run per pixel.
typedef struct {
    Interval range;
    uint64_t mask;
} MaskedRange;

typedef enum { ADD, REMOVE, FIND_MEMBER, FIND_OTHER } SetAction;

// Inlined, so that each action has loops of its own.
#define FOR_ONE_ACTION static inline __attribute__((always_inline))

// Returns the bits found.
FOR_ONE_ACTION uint64_t apply_to_word(uint64_t *word, uint64_t mask, SetAction action) {
    if (action == FIND_MEMBER || action == FIND_OTHER)
        return mask & (action == FIND_MEMBER ? *word : ~*word);
    *word = action == ADD ? *word | mask : *word & ~mask;
    return 0;
}

// Passes over whole words, several at a time, up to a group in which it finds something. Returns where it stopped.
FOR_ONE_ACTION uint64_t apply_to_groups(uint64_t *words, uint64_t at, uint64_t end, uint64_t mask, SetAction action) {
    enum { GROUP = 4 };
    for (; at + GROUP <= end; at += GROUP) {
        uint64_t found = 0;
#pragma GCC unroll 4
        for (int i = 0; i < GROUP; i++)
            found |= apply_to_word(&words[at + i], mask, action);
        if (found)
            break;
    }
    return at;
}

// Returns the first byte found, or NOT_FOUND.
FOR_ONE_ACTION int64_t apply_to_strip(uint64_t *words, MaskedRange strip, SetAction action) {
    uint64_t start = strip.range.start, last_byte = strip.range.end - 1, last = last_byte / WORD_BITS;
    uint64_t at = start / WORD_BITS, mask = strip.mask & ALL_BITS << start % WORD_BITS, found = 0;
    if (at < last && !(found = apply_to_word(&words[at], mask, action))) {
        mask = strip.mask;
        at = apply_to_groups(words, at + 1, last, mask, action);
        while (at < last && !(found = apply_to_word(&words[at], mask, action)))
            at++;
    }
    if (at == last)
        found = apply_to_word(&words[at], mask & ALL_BITS >> (WORD_BITS - 1 - last_byte % WORD_BITS), action);
    return found ? (int64_t)at * WORD_BITS + __builtin_ctzll(found) : NOT_FOUND;
}

static uint64_t repeating_mask(int64_t length, int64_t period) {
    uint64_t mask = (UINT64_C(1) << length) - 1;
    for (int64_t width = period; width < WORD_BITS; width *= 2)
        mask |= mask << width;
    return mask;
}

static uint64_t mask_from(uint64_t mask, uint64_t start) {
    return mask << start % WORD_BITS | mask >> -start % WORD_BITS;
}

// With `repeats`, all of the pattern's first axis is one strip. On finding a byte, `found` runs from it to the end of
// its run.
FOR_ONE_ACTION bool apply_to_strips(uint64_t *words, const Pattern *pattern, bool repeats, SetAction action,
                                    Interval *found) {
    int64_t counts[PATTERN_AXES] = {1, 1, 1}, strides[PATTERN_AXES] = {0};
    for (int axis = 0; axis < pattern->rank; axis++) {
        counts[axis] = pattern->axes[axis].count;
        strides[axis] = pattern->axes[axis].stride;
    }
    int64_t reach = pattern->length + (repeats ? (counts[0] - 1) * strides[0] : 0);
    uint64_t mask = repeats ? repeating_mask(pattern->length, strides[0]) : ALL_BITS;
    for (int64_t k = 0; k < counts[2]; k++)
        for (int64_t j = 0; j < counts[1]; j++) {
            int64_t start = pattern->start + k * strides[2] + j * strides[1];
            for (int64_t i = 0; i < (repeats ? 1 : counts[0]); i++, start += strides[0]) {
                MaskedRange strip = {{start, start + reach}, repeats ? mask_from(mask, start) : ALL_BITS};
                int64_t byte = apply_to_strip(words, strip, action);
                if (byte == NOT_FOUND)
                    continue;
                *found = (Interval){byte, byte + pattern->length - (byte - start) % (repeats ? strides[0] : reach)};
                return true;
            }
        }
    return false;
}

FOR_ONE_ACTION bool apply_to_pattern(uint64_t *words, const Pattern *pattern, SetAction action, Interval *found) {
    int64_t period = pattern->rank > 0 ? pattern->axes[0].stride : INT64_MAX;
    return period <= WORD_BITS && (period & (period - 1)) == 0 ? apply_to_strips(words, pattern, true, action, found)
                                                               : apply_to_strips(words, pattern, false, action, found);
}

static Interval span_of(const Pattern *pattern) {
    return (Interval){pattern->start, pattern->end};
}

static Interval joined(Interval a, Interval b) {
    return a.start == a.end ? b : (Interval){min64(a.start, b.start), max64(a.end, b.end)};
}

// Joins the run with those that it touches. If there is then no room for it, the shortest of them all is forgotten.
static void note_solid(ByteSet *set, Interval run) {
    Interval *shortest = set->solid;
    for (Interval *known = set->solid; known < set->solid + SOLID_RUNS; known++) {
        if (run.start <= known->end && known->start <= run.end) {
            run = joined(*known, run);
            *known = (Interval){0, 0};
        }
        if (known->end - known->start < shortest->end - shortest->start)
            shortest = known;
    }
    if (run.end - run.start > shortest->end - shortest->start)
        *shortest = run;
}

// Of a solid run that the bytes meet, the longer side is left.
static void cut_solid(ByteSet *set, Interval bytes) {
    for (Interval *known = set->solid; known < set->solid + SOLID_RUNS; known++) {
        if (!intervals_meet(bytes, *known))
            continue;
        int64_t before = bytes.start - known->start, after = known->end - bytes.end;
        *known = max64(before, after) <= 0 ? (Interval){0, 0}
                 : before > after          ? (Interval){known->start, bytes.start}
                                           : (Interval){bytes.end, known->end};
    }
}

static void add_pattern(ByteSet *set, const Pattern *pattern) {
    if (byte_set_surely_holds(set, span_of(pattern)))
        return;
    apply_to_pattern(set->words, pattern, ADD, &(Interval){0, 0});
    set->hull = joined(set->hull, span_of(pattern));
    if (pattern->rank == 0)
        note_solid(set, span_of(pattern));
}

static void remove_pattern(ByteSet *set, const Pattern *pattern) {
    if (!intervals_meet(span_of(pattern), set->hull))
        return;
    if (pattern->rank == 0) {
        Interval shared = {max64(pattern->start, set->hull.start), min64(pattern->end, set->hull.end)};
        apply_to_strip(set->words, (MaskedRange){shared, ALL_BITS}, REMOVE);
    } else {
        apply_to_pattern(set->words, pattern, REMOVE, &(Interval){0, 0});
    }
    cut_solid(set, span_of(pattern));
    if (pattern->rank == 0 && pattern->start <= set->hull.start)
        set->hull.start = min64(pattern->end, set->hull.end);
    else if (pattern->rank == 0 && pattern->end >= set->hull.end)
        set->hull.end = pattern->start;
    if (set->hull.start == set->hull.end)
        set->hull = (Interval){0, 0};
}

void byte_set_add_slowly(ByteSet *set, const Footprint *bytes) {
    for (int i = 0; i < bytes->count; i++)
        add_pattern(set, &bytes->patterns[i]);
}

void byte_set_remove_slowly(ByteSet *set, const Footprint *bytes) {
    for (int i = 0; i < bytes->count; i++)
        remove_pattern(set, &bytes->patterns[i]);
}

// The first byte of the range with this membership, or the range's end.
static int64_t next_with(const ByteSet *set, Interval range, bool member) {
    int64_t byte = apply_to_strip(set->words, (MaskedRange){range, ALL_BITS}, member ? FIND_MEMBER : FIND_OTHER);
    return byte == NOT_FOUND ? range.end : byte;
}

bool byte_set_find_slowly(const ByteSet *set, const Footprint *bytes, bool members, Interval *found) {
    for (const Pattern *pattern = bytes->patterns; pattern < bytes->patterns + bytes->count; pattern++) {
        bool hit = members ? intervals_meet(span_of(pattern), set->hull) &&
                                 apply_to_pattern(set->words, pattern, FIND_MEMBER, found)
                           : !byte_set_surely_holds(set, span_of(pattern)) &&
                                 apply_to_pattern(set->words, pattern, FIND_OTHER, found);
        if (hit) {
            found->end = next_with(set, *found, !members);
            return true;
        }
    }
    return false;
}

void byte_set_copy(ByteSet *target, int64_t to, const ByteSet *source, int64_t from, int64_t length) {
    for (int64_t at = from, end = from + length; at < end;) {
        const Interval rest = {at, end};
        bool member = source->words[at / WORD_BITS] >> at % WORD_BITS & 1;
        bool is_alike = member ? byte_set_surely_holds(source, rest) : !intervals_meet(rest, source->hull);
        int64_t stop = is_alike ? end : next_with(source, rest, !member);
        Pattern run = {.start = to + at - from, .length = stop - at, .end = to + stop - from};
        (member ? add_pattern : remove_pattern)(target, &run);
        at = stop;
    }
}
