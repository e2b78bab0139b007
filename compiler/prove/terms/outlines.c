#include "compiler/prove/terms/outlines.h"

#include "compiler/prove/terms/algebra.h"

#include <stdlib.h>

enum {
    MOST_STEPS = 1 << 16, // as many values as an int16 has
    MOST_TRIED = 1 << 18, // bases, where each must be tried: what the widest table takes
};

static int number_of_bytes(Outlines *store, Bytes bytes) {
    int *slot = map_slot(store->arena, &store->known_parameters, bytes);
    return *slot = *slot < 0 ? (int)store->known_parameters.count : *slot;
}

Mapping *mapping_of(Outlines *store, Mapping mapping, size_t parameter_bytes) {
    const struct {
        MappingFunction *at;
        ValueRange results, defined, monotone;
        int64_t is_linear, is_ramp, parameters;
    } key = {mapping.at,
             mapping.results,
             mapping.defined,
             mapping.monotone,
             mapping.is_linear,
             mapping.ramp.multiplier != 0,
             number_of_bytes(store, (Bytes){mapping.parameters, parameter_bytes})};
    int *slot = map_slot(store->arena, &store->known_mappings, (Bytes){(const uint8_t *)&key, sizeof key});
    if (*slot < 0) {
        *slot = store->mappings.count;
        mapping.number = (uint32_t)*slot;
        mapping.parameters = arena_copy(store->arena, mapping.parameters, parameter_bytes);
        PUSH(store->arena, &store->mappings, arena_copy(store->arena, &mapping, sizeof mapping));
    }
    return store->mappings.items[*slot];
}

static int32_t line_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const int64_t *line = parameters;
    WideSum value = (WideSum)line[0] * a + line[1];
    return value > INT32_MAX ? INT32_MAX : value < INT32_MIN ? INT32_MIN : (int32_t)value;
}

static Quantity line_formula(Algebra *algebra, const void *parameters, Quantity a, Quantity b) {
    (void)b;
    const int64_t *line = parameters;
    return quantity_clamp(algebra, quantity_line(algebra, a, line[0], line[1]), type_range(4, true));
}

Mapping *mapping_line(Outlines *store, int64_t slope, int64_t offset) {
    const int64_t line[] = {slope, offset};
    return mapping_of(
        store, (Mapping){line_at, line, type_range(4, true), ALL_VALUES, ALL_VALUES, true, .formula = line_formula},
        sizeof line);
}

Mapping *mapping_identity(Outlines *store, ValueRange defined) {
    return mapping_of(store, (Mapping){NULL, &defined, ALL_VALUES, defined, .monotone = ALL_VALUES}, sizeof defined);
}

static int32_t wrap_at(const void *parameters, int64_t a, int64_t b) {
    (void)parameters, (void)b;
    return (int32_t)(uint32_t)(uint64_t)a;
}

static Quantity wrap_formula(Algebra *algebra, const void *parameters, Quantity a, Quantity b) {
    (void)b;
    return quantity_within(algebra, a, *(const ValueRange *)parameters);
}

Mapping *mapping_wrap(Outlines *store) {
    ValueRange word = type_range(4, true);
    return mapping_of(store, (Mapping){wrap_at, &word, word, ALL_VALUES, word, true, .formula = wrap_formula},
                      sizeof word);
}

static int32_t clamp_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const ValueRange *range = parameters;
    return (int32_t)clamp64(a, range->min, range->max);
}

static Quantity clamp_formula(Algebra *algebra, const void *parameters, Quantity a, Quantity b) {
    (void)b;
    return quantity_clamp(algebra, a, *(const ValueRange *)parameters);
}

Mapping *mapping_clamp(Outlines *store, ValueRange range) {
    return mapping_of(store, (Mapping){clamp_at, &range, range, ALL_VALUES, ALL_VALUES, true, .formula = clamp_formula},
                      sizeof range);
}

static OutlineId add_outline(Outlines *store, Outline outline) {
    PUSH(store->arena, &store->outlines, arena_copy(store->arena, &outline, sizeof outline));
    return (OutlineId)store->outlines.count;
}

static ValueRange range_between(int64_t a, int64_t b) {
    return (ValueRange){min64(a, b), max64(a, b)};
}

OutlineId outline_line(Outlines *store, ValueRange domain, int64_t slope, int64_t offset) {
    if (slope == 0 || domain.min == domain.max) {
        offset += slope * domain.min;
        slope = domain.min = domain.max = 0;
    }
    uint64_t key =
        field_mix(field_mix((uint64_t)domain.min, (uint64_t)domain.max), field_mix((uint64_t)slope, (uint64_t)offset));
    uint32_t *id = number_slot(store->arena, &store->lines, key);
    const Outline *known = *id ? outline_at(store, *id) : NULL;
    if (known && known->domain.min == domain.min && known->domain.max == domain.max && known->slope == slope &&
        known->offset == offset)
        return *id;
    ValueRange range = range_between(slope * domain.min + offset, slope * domain.max + offset);
    return *id = add_outline(store, (Outline){OUTLINE_LINE, .range = range, .domain = domain, .stride = llabs(slope),
                                              .slope = slope, .offset = offset});
}

OutlineId outline_constant(Outlines *store, int64_t value) {
    return outline_line(store, (ValueRange){0}, 0, value);
}

int staircase_step(const Staircase *stairs, int64_t base) {
    int low = 0, high = stairs->count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(stairs->starts[middle] <= base ? &low : &high) = middle;
    }
    return low;
}

static Staircase *add_staircase(Outlines *store, int64_t room) {
    Staircase *stairs = NEW(store->arena, Staircase);
    *stairs = (Staircase){(uint32_t)store->staircases.count + 1, 0, NEW_ARRAY(store->arena, int64_t, room),
                          NEW_ARRAY(store->arena, int32_t, room)};
    PUSH(store->arena, &store->staircases, stairs);
    return stairs;
}

// NULL once the store has listed all that it may.
static Staircase *new_staircase(Outlines *store, int64_t room) {
    return (store->steps_left -= room) < 0 ? NULL : add_staircase(store, room);
}

static void add_step(Staircase *stairs, int64_t start, int32_t value) {
    if (stairs->count && stairs->values[stairs->count - 1] == value)
        return;
    stairs->starts[stairs->count] = start;
    stairs->values[stairs->count++] = value;
}

// A mapping after a line or a wide outline, or alone.
typedef struct {
    const Outlines *store;
    const Mapping *outer;
    const Outline *inner;
} Composition;

static int32_t composition_at(const Composition *function, int64_t base) {
    const Outline *inner = function->inner;
    if (inner && inner->kind == OUTLINE_LINE)
        base = inner->slope * base + inner->offset;
    else if (inner)
        base = composition_at(&(Composition){function->store, inner->outer, outline_at(function->store, inner->inner)},
                              base);
    return function->outer->at(function->outer->parameters, base, 0);
}

static Staircase *try_every_base(Outlines *store, const Composition *function, ValueRange domain) {
    Staircase *stairs = new_staircase(store, domain.max - domain.min + 1);
    for (int64_t base = domain.min; stairs && base <= domain.max; base++)
        add_step(stairs, base, composition_at(function, base));
    return stairs;
}

// Finds the steps of a monotone function, if they fit the room. They are about evenly spaced, so each search starts
// where the next is due.
static bool list_steps(const Composition *function, ValueRange domain, int64_t room, Staircase *stairs) {
    int32_t value = composition_at(function, domain.min), last = composition_at(function, domain.max);
    add_step(stairs, domain.min, value);
    for (int64_t start = domain.min, gap = 1; value != last;) {
        int64_t same = start, other = domain.max, probe = start + gap;
        int32_t next = last;
        for (int64_t reach = 1; other - same > 1; reach = min64(2 * reach, LARGEST_VALUE)) {
            if (probe <= same || probe >= other)
                probe = same + (other - same) / 2;
            int32_t found = composition_at(function, probe);
            if (found == value) {
                same = probe;
                probe += reach;
            } else {
                other = probe;
                next = found;
                probe -= reach;
            }
        }
        if (stairs->count == room) // so it is not monotone after all
            return false;
        gap = stairs->count > 1 ? other - start : 1;
        add_step(stairs, start = other, value = next);
    }
    return true;
}

// The first step's start does not count, since the first value holds below it too.
static bool have_same_steps(const Staircase *a, const Staircase *b) {
    size_t count = (size_t)a->count;
    return a->count == b->count && memcmp(a->values, b->values, count * sizeof *a->values) == 0 &&
           memcmp(a->starts + 1, b->starts + 1, (count - 1) * sizeof *a->starts) == 0;
}

// Both sides of a proof have most staircases, and all that is worked out from one then serves both.
static const Staircase *shared_staircase(Outlines *store, const Staircase *found) {
    uint64_t key = (uint64_t)found->values[0];
    for (int i = 1; i < found->count; i++)
        key = 3 * key + (uint64_t)found->starts[i] + ((uint64_t)found->values[i] << 32);
    uint32_t *number = number_slot(store->arena, &store->searched, key);
    if (*number && have_same_steps(store->staircases.items[*number - 1], found))
        return store->staircases.items[*number - 1];
    Staircase *stairs = add_staircase(store, found->count);
    memcpy(stairs->starts, found->starts, (size_t)found->count * sizeof *found->starts);
    memcpy(stairs->values, found->values, (size_t)found->count * sizeof *found->values);
    stairs->count = found->count;
    *number = stairs->number;
    return stairs;
}

static const Staircase *search_steps(Outlines *store, const Composition *function, ValueRange domain) {
    int64_t rise = (int64_t)composition_at(function, domain.max) - composition_at(function, domain.min);
    int64_t most = min64(llabs(rise), domain.max - domain.min) + 1;
    if (most > MOST_TRIED || (store->steps_left -= most) < 0)
        return NULL;
    Arena scratch = {0};
    Staircase found = {.starts = NEW_ARRAY(&scratch, int64_t, most), .values = NEW_ARRAY(&scratch, int32_t, most)};
    const Staircase *stairs = list_steps(function, domain, most, &found) ? shared_staircase(store, &found) : NULL;
    arena_free(&scratch);
    return stairs;
}

// All of an outline but its domain, for steps [first, last]. Its slope is that of the steps, if they are even.
static Outline summarise_steps(const Outlines *store, const Staircase *stairs, int first, int last) {
    const int32_t *values = stairs->values;
    Outline outline = {OUTLINE_STAIRS, .range = {values[first], values[first]},
                       .ends[0] = {values[first], .origin = stairs->starts[first + 1]},
                       .ends[1] = {values[last], .origin = stairs->starts[last] - 1}, .stairs = stairs};
    WideSum up = 0, down = 0;
    bool is_even = true;
    for (int i = first + 1; i <= last; i++) {
        int64_t rise = (int64_t)values[i] - values[i - 1], distance = stairs->starts[i] - outline.ends[0].origin;
        up += (WideSum)rise * (int64_t)field_scramble(store->seed + (uint64_t)distance);
        down -=
            (WideSum)rise * (int64_t)field_scramble(store->seed + (uint64_t)(stairs->starts[last] - stairs->starts[i]));
        outline.range = (ValueRange){min64(outline.range.min, values[i]), max64(outline.range.max, values[i])};
        if (outline.stride != 1)
            outline.stride = greatest_common_divisor(outline.stride, llabs(rise));
        is_even &= distance == i - first - 1 && rise == (int64_t)values[first + 1] - values[first];
    }
    outline.ends[0].print = field_reduce(up);
    outline.ends[1].print = field_reduce(down);
    outline.slope = is_even ? (int64_t)values[first + 1] - values[first] : 0;
    return outline;
}

static OutlineId outline_of_pair(Outlines *store, const Staircase *stairs, const PairShares *pair) {
    Outline outline = {OUTLINE_STAIRS, .domain = pair->results, .stairs = stairs, .pair = pair};
    int64_t offset = stairs->values[staircase_step(stairs, pair->first)];
    outline.range = (ValueRange){offset, offset};
    WideSum print = 0;
    for (int i = 0; i < pair->occurring->count; i++) {
        int64_t result = pair->occurring->starts[i];
        Residue share = pair->shares[result - pair->results.min];
        int64_t value = stairs->values[staircase_step(stairs, result)];
        print += (WideSum)(value - offset) * (int64_t)share;
        outline.range = (ValueRange){min64(outline.range.min, value), max64(outline.range.max, value)};
        outline.stride = greatest_common_divisor(outline.stride, llabs(value - offset));
    }
    outline.ends[0] = (StepPrint){offset, 0, field_reduce(print)};
    return outline.stride ? add_outline(store, outline) : outline_constant(store, offset);
}

// Only the steps within the domain count, and a function that is a straight line there is outlined as one.
static OutlineId outline_of_stairs(Outlines *store, const Staircase *stairs, ValueRange domain,
                                   const PairShares *pair) {
    if (!stairs || pair)
        return stairs ? outline_of_pair(store, stairs, pair) : NO_OUTLINE;
    int first = staircase_step(stairs, domain.min), last = staircase_step(stairs, domain.max);
    if (first == last)
        return outline_constant(store, stairs->values[first]);
    uint32_t *summary = number_slot(store->arena, &store->sliced,
                                    (uint64_t)stairs->number << 38 | (uint64_t)first << 19 | (uint64_t)last);
    if (!*summary)
        *summary = add_outline(store, summarise_steps(store, stairs, first, last));
    Outline outline = *outline_at(store, *summary);
    if (outline.slope && last - first == domain.max - domain.min && llabs(domain.min) < 1 << 24)
        return outline_line(store, domain, outline.slope, outline.ends[0].offset - outline.slope * domain.min);
    uint32_t *id = number_slot(store->arena, &store->stretched,
                               field_mix(field_mix(*summary, (uint64_t)domain.min), (uint64_t)domain.max));
    const Outline *known = *id ? outline_at(store, *id) : NULL;
    if (known && known->stairs == stairs && known->domain.min == domain.min && known->domain.max == domain.max)
        return *id;
    outline.domain = domain;
    return *id = add_outline(store, outline);
}

static const Staircase *compose_stairs(Outlines *store, const Mapping *mapping, const Staircase *inner) {
    uint64_t key = (uint64_t)mapping->number << 32 | inner->number;
    uint32_t known = number_find(&store->composed, key);
    if (known)
        return store->staircases.items[known - 1];
    Staircase *stairs = new_staircase(store, inner->count);
    if (!stairs)
        return NULL;
    for (int i = 0; i < inner->count; i++)
        add_step(stairs, inner->starts[i], (int32_t)mapping_at(mapping, inner->values[i], 0));
    *number_slot(store->arena, &store->composed, key) = stairs->number;
    return stairs;
}

// A clamped line is a whole one if it starts with two equal rises and keeps them up.
static OutlineId straight_outline(Outlines *store, const Composition *function, ValueRange domain) {
    if (!function->outer->is_linear || function->inner->kind != OUTLINE_LINE || domain.max - domain.min < 2)
        return NO_OUTLINE;
    int64_t first = composition_at(function, domain.min), slope = composition_at(function, domain.min + 1) - first;
    WideSum offset = first - (WideSum)slope * domain.min;
    if (composition_at(function, domain.min + 2) - first != 2 * slope ||
        composition_at(function, domain.max) - first != (WideSum)slope * (domain.max - domain.min) ||
        offset > LARGEST_VALUE || offset < -LARGEST_VALUE)
        return NO_OUTLINE;
    return outline_line(store, domain, slope, (int64_t)offset);
}

// The sums of one channel have many ranges, near borders for instance, and all share the mapping's own steps.
static const Staircase *own_stairs(Outlines *store, Mapping *mapping) {
    ValueRange domain = {max64(mapping->monotone.min, -LARGEST_VALUE), min64(mapping->monotone.max, LARGEST_VALUE)};
    if (!mapping->stairs)
        mapping->stairs = search_steps(store, &(Composition){store, mapping, NULL}, domain);
    return mapping->stairs;
}

static OutlineId apply_anew(Outlines *store, Mapping *mapping, OutlineId id) {
    const Outline *inner = outline_at(store, id);
    ValueRange domain = inner->domain;
    if (!range_within(inner->range, mapping->defined))
        return NO_OUTLINE;
    if (!mapping->at)
        return id;
    if (inner->range.min == inner->range.max)
        return outline_constant(store, mapping_at(mapping, inner->range.min, 0));
    if (!range_within(inner->range, (ValueRange){-LARGEST_VALUE, LARGEST_VALUE}))
        return NO_OUTLINE;
    if (inner->kind == OUTLINE_STAIRS)
        return outline_of_stairs(store, compose_stairs(store, mapping, inner->stairs), domain, inner->pair);
    Composition function = {store, mapping, inner};
    if (range_within(inner->range, mapping->monotone)) {
        OutlineId straight = straight_outline(store, &function, domain);
        if (straight)
            return straight;
        bool is_base = inner->kind == OUTLINE_LINE && inner->slope == 1 && inner->offset == 0;
        const Staircase *stairs = is_base ? own_stairs(store, mapping) : NULL;
        if (stairs || (stairs = search_steps(store, &function, domain)))
            return outline_of_stairs(store, stairs, domain, NULL);
        ValueRange range = range_between(composition_at(&function, domain.min), composition_at(&function, domain.max));
        if (domain.max - domain.min >= MOST_TRIED)
            return add_outline(store,
                               (Outline){OUTLINE_WIDE, id, range, domain, .stride = 1, .outer = mapping,
                                         .ends[0].print = field_mix(~store->seed, (uint64_t)store->outlines.count)});
    }
    if (domain.max - domain.min >= MOST_TRIED)
        return NO_OUTLINE;
    return outline_of_stairs(store, try_every_base(store, &function, domain), domain, NULL);
}

OutlineId outline_apply(Outlines *store, Mapping *mapping, OutlineId id) {
    uint64_t key = (uint64_t)mapping->number << 32 | id;
    uint32_t known = number_find(&store->applied, key);
    if (!known) {
        known = apply_anew(store, mapping, id) + 1;
        *number_slot(store->arena, &store->applied, key) = known;
    }
    return known - 1;
}

static const Staircase *stairs_of(Outlines *store, const Outline *outline) {
    if (outline->kind == OUTLINE_STAIRS)
        return outline->stairs;
    if (outline->domain.max - outline->domain.min >= MOST_TRIED || !range_within(outline->range, type_range(4, true)))
        return NULL;
    return try_every_base(store, &(Composition){store, mapping_line(store, 1, 0), outline}, outline->domain);
}

static OutlineId combine_anew(Outlines *store, const Mapping *mapping, const Outline *a, const Outline *b) {
    ValueRange domain = {max64(a->domain.min, b->domain.min), min64(a->domain.max, b->domain.max)};
    if (a->pair != b->pair || domain.min > domain.max)
        return NO_OUTLINE;
    const Staircase *left = stairs_of(store, a), *right = left ? stairs_of(store, b) : NULL;
    Staircase *stairs = right && left->count + right->count <= 2 * MOST_TRIED - 1
                            ? new_staircase(store, left->count + right->count)
                            : NULL;
    if (!stairs)
        return NO_OUTLINE;
    int i = staircase_step(left, domain.min), j = staircase_step(right, domain.min);
    for (int64_t base = domain.min; base <= domain.max;) {
        add_step(stairs, base, (int32_t)mapping_at(mapping, left->values[i], right->values[j]));
        int64_t next_left = i + 1 < left->count ? left->starts[i + 1] : INT64_MAX;
        int64_t next_right = j + 1 < right->count ? right->starts[j + 1] : INT64_MAX;
        base = min64(next_left, next_right);
        i += base == next_left;
        j += base == next_right;
    }
    return outline_of_stairs(store, stairs, domain, a->pair);
}

// Where an outline is kept, by a key of six numbers. It is below 0 at first.
static int *combination_slot(Outlines *store, const int64_t key[6]) {
    return map_slot(store->arena, &store->known_combinations, (Bytes){(const uint8_t *)key, 6 * sizeof *key});
}

OutlineId outline_combine(Outlines *store, const Mapping *mapping, OutlineId a, OutlineId b) {
    int *slot = combination_slot(store, (int64_t[6]){mapping->number, -1, a, b});
    if (*slot < 0)
        *slot = (int)combine_anew(store, mapping, outline_at(store, a), outline_at(store, b));
    return (OutlineId)*slot;
}

static OutlineId pair_anew(Outlines *store, const Mapping *mapping, ValueRange a, ValueRange b, bool swapped) {
    int64_t results = mapping->results.max - mapping->results.min + 1;
    if (results > MOST_STEPS || (store->steps_left -= (a.max - a.min + 1) * (b.max - b.min + 1)) < 0)
        return NO_OUTLINE;
    PairShares *pair = NEW(store->arena, PairShares);
    *pair = (PairShares){(int32_t)mapping_at(mapping, a.min, b.min),
                         {a.min < 0, b.min < 0},
                         mapping->results,
                         .shares = NEW_ARRAY(store->arena, Residue, results)};
    Residue key = field_mix(store->seed, 1);
    for (int64_t x = a.min; x <= a.max; x++)
        for (int64_t y = b.min; y <= b.max; y++) {
            Residue *share = &pair->shares[mapping_at(mapping, x, y) - pair->results.min];
            uint64_t place = (uint64_t)(uint32_t)(swapped ? y : x) << 32 | (uint32_t)(swapped ? x : y);
            *share += field_scramble(key ^ place);
            *share -= *share >= FIELD_PRIME ? FIELD_PRIME : 0;
        }
    Staircase *identity = new_staircase(store, results); // of the results that occur
    for (int64_t i = 0; identity && i < results; i++)
        if (pair->shares[i])
            add_step(identity, pair->results.min + i, (int32_t)(pair->results.min + i));
    pair->occurring = identity;
    return outline_of_stairs(store, identity, pair->results, pair);
}

OutlineId outline_pair(Outlines *store, const Mapping *mapping, ValueRange a, ValueRange b, bool swapped) {
    int *slot = combination_slot(store, (int64_t[6]){mapping->number, swapped, a.min, a.max, b.min, b.max});
    if (*slot < 0)
        *slot = (int)pair_anew(store, mapping, a, b, swapped);
    return (OutlineId)*slot;
}
