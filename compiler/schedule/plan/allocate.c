// Items are placed one by one, each as near as it can get to the bottom or the top of the goal. An item that ends up
// past the goal is moved forward in the order, or it or a neighbour changes ends, and all are placed again.
#include "compiler/schedule/plan/allocate.h"

#include "common/base/integers.h"
#include "common/base/random.h"
#include "compiler/schedule/plan/skyline.h"

#include <stdlib.h>
#include <string.h>

// In visits to a neighbour, at effort 0: a few milliseconds.
enum { SEARCH_WORK = 300000, MAX_ROUNDS = 2000, FIRST_ATTEMPTS = 3 };

enum { MOST_PAIRS = 200000, MOST_PAIRS_EACH = 32 }; // of items that live together

enum { MOST_RANGES_TO_INSERT = 128 };

typedef struct {
    int64_t low, high; // both excluded
} Forbidden;

typedef struct {
    int item;
    bool from_top;
    int64_t key;
} Turn;

typedef struct {
    Item *items;
    int count;
    IntList *neighbours;
    Forbidden *forbidden;
    int64_t *offsets; // -1 until placed
    bool *may_move;   // from where the best attempt has it
    int64_t work;     // of one attempt that places every item
} Allocation;

typedef struct {
    Turn *turns;
    int64_t *offsets;
    int64_t excess, least_used;
} Best;

static int by_key(const void *a, const void *b) {
    const Turn *x = a, *y = b;
    return x->key != y->key ? (x->key > y->key) - (x->key < y->key) : x->item - y->item;
}

static int by_low(const void *a, const void *b) {
    const Forbidden *x = a, *y = b;
    return (x->low > y->low) - (x->low < y->low);
}

static bool too_crowded(const Allocation *allocation, const Turn *by_birth) {
    int64_t pairs = 0, most = MOST_PAIRS + (int64_t)MOST_PAIRS_EACH * allocation->count;
    for (int i = 0; i < allocation->count && pairs <= most; i++)
        for (int j = i + 1; j < allocation->count && by_birth[j].key <= allocation->items[by_birth[i].item].last; j++)
            pairs++;
    return pairs > most;
}

// Where thousands of items live at once, there is no time to compare them pair by pair. Each takes the lowest place
// that is free at its birth, and none takes over another's.
static int64_t place_at_birth(Arena *arena, const Allocation *allocation, const Turn *by_birth) {
    Skyline skyline = {0};
    int64_t used = 0;
    skyline_raise(arena, &skyline, 0, 0, -1);
    for (int i = 0; i < allocation->count; i++) {
        Item *item = &allocation->items[by_birth[i].item];
        SkylineSegment place;
        skyline_level(&skyline, item->first);
        int64_t bytes = round_up(item->bytes, item->alignment) + item->alignment - LEAST_ALIGNMENT;
        skyline_find(&skyline, bytes, INT64_MAX, item->first, false, &place);
        skyline_raise(arena, &skyline, place.start, place.start + bytes, item->last + 1);
        item->offset = round_up(place.start, item->alignment);
        used = max64(used, item->offset + item->bytes);
    }
    return used;
}

static void find_neighbours(Arena *arena, Allocation *allocation, const Turn *by_birth) {
    for (int i = 0; i < allocation->count; i++) {
        int a = by_birth[i].item;
        for (int j = i + 1; j < allocation->count && by_birth[j].key <= allocation->items[a].last; j++) {
            PUSH(arena, &allocation->neighbours[a], by_birth[j].item);
            PUSH(arena, &allocation->neighbours[by_birth[j].item], a);
            allocation->work += 2;
        }
        allocation->work++;
    }
}

static int64_t bytes_at(const Item *item, int time) {
    return item->first <= time && time <= item->last ? item->bytes : 0;
}

static int64_t unshared_bytes(const Item *items, int item, int time) {
    int64_t shared = items[item].overwrites == NO_ITEM ? 0 : bytes_at(&items[items[item].overwrites], time);
    return max64(bytes_at(&items[item], time) - shared, 0);
}

// No packing takes less than the items that are alive at one's birth, less what they may share.
static int64_t least_possible(const Allocation *allocation) {
    const Item *items = allocation->items;
    int64_t least = 0;
    for (int i = 0; i < allocation->count; i++) {
        int64_t bytes = unshared_bytes(items, i, items[i].first);
        FOR_EACH (other, &allocation->neighbours[i])
            bytes += unshared_bytes(items, *other, items[i].first);
        least = max64(least, bytes);
    }
    return least;
}

// Where `item` may not start, given where `other` is. Returns the number of ranges.
static int forbid(const Allocation *allocation, int item, int other, Forbidden *out) {
    const Item *mine = &allocation->items[item], *theirs = &allocation->items[other];
    int64_t at = allocation->offsets[other];
    out[0] = (Forbidden){at - mine->bytes, at + theirs->bytes};
    if (mine->overwrites != other && theirs->overwrites != item)
        return 1;
    const Item *output = mine->overwrites == other ? mine : theirs;
    if (output->coincides) {
        out[1] = (Forbidden){at, out[0].high};
        out[0].high = at;
        return 2;
    }
    int64_t below = output == mine ? output->lead_below : output->lead_above + mine->bytes - theirs->bytes;
    int64_t above = output == mine ? output->lead_above + theirs->bytes - mine->bytes : output->lead_below;
    out[0] = (Forbidden){max64(out[0].low, at - below), min64(out[0].high, at + above)};
    return out[0].low < out[0].high;
}

// Most lists are so short that qsort's calls would take most of the search's time.
static void sort_ranges(Forbidden *ranges, int count) {
    if (count > MOST_RANGES_TO_INSERT) {
        qsort(ranges, count, sizeof *ranges, by_low);
        return;
    }
    for (int i = 1; i < count; i++) {
        Forbidden range = ranges[i];
        int at = i;
        for (; at > 0 && ranges[at - 1].low > range.low; at--)
            ranges[at] = ranges[at - 1];
        ranges[at] = range;
    }
}

static int64_t place(Allocation *allocation, Turn turn, int64_t goal) {
    const Item *item = &allocation->items[turn.item];
    int count = 0;
    FOR_EACH (other, &allocation->neighbours[turn.item])
        if (allocation->offsets[*other] >= 0)
            count += forbid(allocation, turn.item, *other, allocation->forbidden + count);
    sort_ranges(allocation->forbidden, count);
    int64_t highest = -1, start = 0;
    for (int i = 0; i <= count; i++) {
        int64_t end = i < count ? allocation->forbidden[i].low : INT64_MAX;
        if (start <= end) { // a gap
            if (start + item->bytes > goal || !turn.from_top)
                return highest >= 0 ? highest : start;
            highest = min64(end, goal - item->bytes) / item->alignment * item->alignment;
        }
        if (i < count)
            start = max64(start, round_up(max64(allocation->forbidden[i].high, 0), item->alignment));
    }
    return highest;
}

static void disturb_neighbours(Allocation *allocation, int item) {
    FOR_EACH (other, &allocation->neighbours[item])
        allocation->may_move[*other] = true;
}

// Returns the bytes used, and in `excess` by how much all items together pass the goal. It stops once both are worse
// than the best. An item's place depends only on the neighbours before it, so most stay where they were.
static int64_t place_all(Allocation *allocation, const Turn *turns, int64_t goal, const Best *best, int64_t *excess) {
    int64_t used = *excess = 0;
    for (int i = 0; i < allocation->count; i++)
        allocation->offsets[i] = -1;
    for (int i = 0; i < allocation->count && (used < best->least_used || *excess <= best->excess); i++) {
        int item = turns[i].item;
        int64_t offset = allocation->may_move[item] ? place(allocation, turns[i], goal) : best->offsets[item];
        if (offset != best->offsets[item])
            disturb_neighbours(allocation, item);
        allocation->offsets[item] = offset;
        used = max64(used, offset + allocation->items[item].bytes);
        *excess += max64(offset + allocation->items[item].bytes - goal, 0);
    }
    return used;
}

// Changes the turn of one item at or near the peak.
static void mutate(Allocation *allocation, const int64_t *offsets, Turn *turns, int64_t goal, Random *random) {
    int item = 0;
    for (int i = 0, seen = 0; i < allocation->count; i++)
        if (offsets[i] + allocation->items[i].bytes > goal && random_between(random, 0, seen++) == 0)
            item = i;
    for (int64_t hops = random_between(random, 0, 3); hops > 0 && allocation->neighbours[item].count; hops--)
        item = allocation->neighbours[item].items[random_between(random, 0, allocation->neighbours[item].count - 1)];
    int from = 0;
    while (turns[from].item != item)
        from++;
    Turn turn = turns[from];
    int64_t change = random_between(random, 0, 2);
    int to = change == 0 ? from : (int)random_between(random, 0, from);
    turn.from_top ^= change != 1;
    memmove(turns + to + 1, turns + to, (size_t)(from - to) * sizeof *turns);
    turns[to] = turn;
    allocation->may_move[item] = true;
    if (to != from)
        disturb_neighbours(allocation, item);
}

static void attempt(Allocation *allocation, const Turn *turns, int64_t goal, Best *best) {
    int64_t excess, used = place_all(allocation, turns, goal, best, &excess);
    if (used < best->least_used) {
        best->least_used = used;
        for (int i = 0; i < allocation->count; i++)
            allocation->items[i].offset = allocation->offsets[i];
    }
    if (excess <= best->excess) {
        best->excess = excess;
        memcpy(best->turns, turns, (size_t)allocation->count * sizeof *turns);
        memcpy(best->offsets, allocation->offsets, (size_t)allocation->count * sizeof *best->offsets);
    }
}

static void search(Allocation *allocation, Turn *turns, int64_t goal, int effort, Best *best) {
    Random random = {1};
    int64_t least = least_possible(allocation);
    int64_t rounds = min64(MAX_ROUNDS << effort, divide_up(SEARCH_WORK << effort, allocation->work) - FIRST_ATTEMPTS);
    for (int round = 0; best->excess && best->least_used > least && round < rounds; round++) {
        memcpy(turns, best->turns, (size_t)allocation->count * sizeof *turns);
        memset(allocation->may_move, false, (size_t)allocation->count);
        for (int changes = 1 + round % 3; changes > 0; changes--)
            mutate(allocation, best->offsets, turns, goal, &random);
        attempt(allocation, turns, goal, best);
    }
}

static Bytes packing_key(Arena *arena, const Allocation *allocation, int64_t goal, int effort) {
    LIST(int64_t) key = {0};
    PUSH(arena, &key, goal);
    PUSH(arena, &key, effort);
    for (const Item *item = allocation->items; item < allocation->items + allocation->count; item++) {
        const int64_t facts[] = {item->bytes,      item->alignment,  item->first,      item->last,
                                 item->overwrites, item->lead_below, item->lead_above, item->coincides};
        for (int i = 0; i < COUNT_OF(facts); i++)
            PUSH(arena, &key, facts[i]);
    }
    return (Bytes){(const uint8_t *)key.items, (size_t)key.count * sizeof *key.items};
}

// The memo has each item's offset, and then the bytes used.
static void search_once(Allocation *allocation, Turn *turns, int64_t goal, int effort, SearchMemo *memo, Best *best) {
    Arena scratch = {0};
    Bytes key = packing_key(&scratch, allocation, goal, effort);
    const int64_t *known = memo_find(memo, MEMO_PACKINGS, key);
    if (known) {
        for (int i = 0; i < allocation->count; i++)
            allocation->items[i].offset = known[i];
        best->least_used = known[allocation->count];
    } else {
        search(allocation, turns, goal, effort, best);
        int64_t *packing = NEW_ARRAY(&scratch, int64_t, allocation->count + 1);
        for (int i = 0; i < allocation->count; i++)
            packing[i] = allocation->items[i].offset;
        packing[allocation->count] = best->least_used;
        memo_keep(memo, MEMO_PACKINGS, key, packing, (size_t)(allocation->count + 1) * sizeof *packing);
    }
    arena_free(&scratch);
}

int64_t allocate(Item *items, int count, int64_t goal, int effort, SearchMemo *memo) {
    Arena arena = {0};
    Allocation allocation = {.items = items,
                             .count = count,
                             .neighbours = NEW_ARRAY(&arena, IntList, count),
                             .forbidden = NEW_ARRAY(&arena, Forbidden, 2 * count),
                             .offsets = NEW_ARRAY(&arena, int64_t, count),
                             .may_move = NEW_ARRAY(&arena, bool, count)};
    Best best = {NEW_ARRAY(&arena, Turn, count), NEW_ARRAY(&arena, int64_t, count), INT64_MAX, INT64_MAX};
    Turn *turns = NEW_ARRAY(&arena, Turn, count);
    for (int i = 0; i < count; i++)
        turns[i] = (Turn){i, false, items[i].first};
    qsort(turns, count, sizeof *turns, by_key);
    if (too_crowded(&allocation, turns)) {
        int64_t used = place_at_birth(&arena, &allocation, turns);
        arena_free(&arena);
        return used;
    }
    find_neighbours(&arena, &allocation, turns);

    memset(allocation.may_move, true, (size_t)count);

    // A chain packs perfectly in order of birth from alternate ends, and most else does with the largest first.
    for (int i = 0; i < count; i++)
        turns[i].from_top = i > 0 && turns[i - 1].from_top == items[turns[i].item].coincides;
    attempt(&allocation, turns, goal, &best);
    for (int i = 0; i < count; i++)
        turns[i].key = -items[turns[i].item].bytes;
    qsort(turns, count, sizeof *turns, by_key);
    attempt(&allocation, turns, goal, &best);
    for (int i = 0; i < count; i++)
        turns[i].from_top = false;
    attempt(&allocation, turns, goal, &best);

    if (best.excess)
        search_once(&allocation, turns, goal, effort, memo, &best);
    arena_free(&arena);
    return best.least_used;
}
