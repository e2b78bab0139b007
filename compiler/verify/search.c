#include "compiler/verify/search.h"

#include "common/base/integers.h"
#include "common/base/random.h"

#include <stdlib.h>

enum { PROBES = 48, LEAST_CHANGES = 6, LAYOUTS = 4 };

typedef struct {
    int32_t y, x, c, value;
} Probe;

typedef struct {
    const FeatureMap *ofm;
    int32_t *values; // dense, as the OFM stores them
    Probe probes[PROBES];
    int64_t work_left; // comparisons; this keeps the search in step with the operation's size
    Match closest;
    int64_t least_distance; // over the probes
} Search;

// A copy may treat bytes as signed that the tensor has as unsigned, or the other way round.
static int32_t as_type(int32_t value, DataType type) {
    return type == TYPE_INT8    ? (int8_t)value
           : type == TYPE_UINT8 ? (uint8_t)value
           : type == TYPE_INT16 ? (int16_t)value
                                : value;
}

static int64_t distance(const Candidate *candidate, int64_t element, int32_t value) {
    DataType type = candidate->tensor->type;
    return llabs(integer_load(candidate->values, type, element) - as_type(value, type));
}

// Compares every element, and sets the kind of match.
static Sighting compare(Search *search, const Candidate *candidate, Match match) {
    const int32_t *value = search->values;
    Extent extent = search->ofm->extent;
    Sighting sighting = {.match = match};
    sighting.match.kind = MATCH_EXACT;
    for (int32_t y = 0; y < extent.height; y++)
        for (int32_t x = 0; x < extent.width; x++)
            for (int32_t c = 0; c < extent.depth; c++, value++, search->work_left--)
                if (distance(candidate, match_element(&match, y, x, c), *value)) {
                    sighting.match.kind = MATCH_DIFFERS;
                    sighting.wrong_element = match_element(&match, y, x, c);
                    sighting.wrong_value = as_type(*value, candidate->tensor->type);
                    return sighting;
                }
    return sighting;
}

// Operations that only move or pick values often leave the zero point at 0.
static bool has_its_zero_point(const Search *search, const Candidate *candidate) {
    return search->ofm->zero_point == 0 || search->ofm->zero_point == tensor_zero_point(candidate->tensor);
}

static bool is_exact_at(Search *search, const Candidate *candidate, Match match) {
    bool may_be_close = !candidate->taken[match.first] && has_its_zero_point(search, candidate);
    int64_t sum = 0, limit = may_be_close ? max64(search->least_distance, 1) : 1;
    for (const Probe *probe = search->probes; probe < search->probes + PROBES && sum < limit;
         probe++, search->work_left--)
        sum += distance(candidate, match_element(&match, probe->y, probe->x, probe->c), probe->value);
    if (may_be_close && sum < search->least_distance) {
        search->least_distance = sum;
        search->closest = match;
    }
    return sum == 0 && compare(search, candidate, match).match.kind == MATCH_EXACT;
}

static int64_t last_offset(const Match *match, Extent extent) {
    return match_element(match, extent.height - 1, extent.width - 1, extent.depth - 1) - match->first;
}

// Tries each place at which the output would be a box of the tensor, seen with the steps of `match`.
static bool slide(Search *search, const Candidate *candidate, bool taken, Match *match) {
    Extent extent = search->ofm->extent;
    bool swapped = match->step_x > match->step_y && extent.height > 1;
    int64_t pixel = swapped ? match->step_y : match->step_x, pixels = swapped ? extent.height : extent.width;
    int64_t row = max64(swapped ? match->step_x : match->step_y, pixel * pixels);
    int64_t end = shape_elements(&candidate->tensor->shape) - last_offset(match, extent);
    for (int64_t y = 0; y < end && pixel >= extent.depth; y += row)
        for (int64_t x = 0; x + pixel * pixels <= row; x += pixel)
            for (int64_t c = 0; c + extent.depth <= pixel && y + x + c < end; c++) {
                match->first = y + x + c;
                if (--search->work_left < 0)
                    return false;
                if (candidate->taken[match->first] == taken && is_exact_at(search, candidate, *match))
                    return true;
            }
    return false;
}

static int64_t axis_from_end(const Tensor *tensor, int count) {
    return tensor->shape.rank >= count ? tensor->shape.dims[tensor->shape.rank - count] : 1;
}

// The ways in which compilers see a tensor: in its own shape, with its channels, with the strides that the operation
// writes memory with, or in the operation's shape. False for one that is no different from an earlier one.
static bool layout_of(const FeatureMap *ofm, const Candidate *candidate, int layout, Match *match) {
    int64_t depth = axis_from_end(candidate->tensor, 1), bytes = ofm->element_bytes;
    bool bricks = ofm->layout == LAYOUT_NHCWB16;
    const int64_t steps[LAYOUTS][2] = {
        {axis_from_end(candidate->tensor, 2) * depth, depth},
        {ofm->extent.width * depth, depth},
        {bricks ? ofm->stride_c / (BRICK_DEPTH * bytes) * depth : ofm->stride_y / bytes,
         bricks ? depth : ofm->stride_x / bytes},
        {(int64_t)ofm->extent.width * ofm->extent.depth, ofm->extent.depth},
    };
    for (int earlier = 0; earlier < layout; earlier++)
        if (steps[earlier][0] == steps[layout][0] && steps[earlier][1] == steps[layout][1])
            return false;
    *match = (Match){MATCH_EXACT, candidate->index, 0, steps[layout][0], steps[layout][1]};
    return match->step_y > 0 && match->step_x > 0 && match->step_y <= INT32_MAX && match->step_x <= INT32_MAX;
}

static bool has_its_type(const FeatureMap *ofm, const Candidate *candidate) {
    return type_is_integer(candidate->tensor->type) && type_bytes(candidate->tensor->type) == ofm->element_bytes;
}

// Free places come first: a copy of a tensor is more likely the next operator's output than the same tensor again.
static bool find_exact(Search *search, const CandidateList *candidates, Match *match) {
    for (int taken = 0; taken < 2; taken++)
        for (int layout = 0; layout < LAYOUTS; layout++)
            FOR_EACH (candidate, candidates)
                if (has_its_type(search->ofm, candidate) && layout_of(search->ofm, candidate, layout, match) &&
                    slide(search, candidate, taken, match))
                    return true;
    return false;
}

// Stripes and depth slices are computed in order, so the first free element is where the next one starts.
static bool find_by_shape(const Search *search, const Candidate *candidate, Match *match) {
    Extent extent = search->ofm->extent;
    if (!has_its_type(search->ofm, candidate) || !has_its_zero_point(search, candidate) ||
        !layout_of(search->ofm, candidate, 0, match) || match->step_y != extent.width * match->step_x)
        return false;
    int64_t end = shape_elements(&candidate->tensor->shape) - last_offset(match, extent);
    for (int64_t row = 0; row < end; row += match->step_y)
        for (match->first = row; match->first + extent.depth <= row + match->step_x && match->first < end;
             match->first++)
            if (!candidate->taken[match->first])
                return true;
    return false;
}

// Returns how often the value changes from one element to the next.
static int64_t read_output(Search *search, const Memory *memory) {
    Extent extent = search->ofm->extent;
    int32_t *value = search->values;
    int64_t changes = 0;
    for (int32_t y = 0; y < extent.height; y++)
        for (int32_t x = 0; x < extent.width; x++)
            for (int32_t c = 0; c < extent.depth; c++, value++) {
                datapath_read_element(search->ofm, memory, y, x, c, value);
                changes += value > search->values && value[0] != value[-1];
            }
    return changes;
}

// A place counts as close if it is twice as near to the probes as they are to each other.
static void choose_probes(Search *search, int64_t count) {
    Extent extent = search->ofm->extent;
    Random random = {0};
    int64_t spread = 0;
    for (int i = 0; i < PROBES; i++) {
        int64_t at = random_between(&random, 0, count - 1), pixel = at / extent.depth;
        search->probes[i] = (Probe){(int32_t)(pixel / extent.width), (int32_t)(pixel % extent.width),
                                    (int32_t)(at % extent.depth), search->values[at]};
        spread += i ? llabs((int64_t)search->probes[i].value - search->probes[i - 1].value) : 0;
    }
    search->least_distance = spread / 2;
}

Sighting find_output(Arena *scratch, const FeatureMap *ofm, const Memory *memory, const CandidateList *candidates) {
    int64_t count = (int64_t)ofm->extent.height * ofm->extent.width * ofm->extent.depth;
    bool could_fit = false;
    FOR_EACH (candidate, candidates)
        could_fit |= has_its_type(ofm, candidate) && count <= shape_elements(&candidate->tensor->shape);
    Search search = {.ofm = ofm, .work_left = 200000 + 32 * count};
    if (!could_fit || !(search.values = arena_try_alloc(scratch, (size_t)count * sizeof *search.values)))
        return (Sighting){0};
    Match match;
    if (read_output(&search, memory) >= LEAST_CHANGES) {
        choose_probes(&search, count);
        if (find_exact(&search, candidates, &match))
            return (Sighting){.match = match, .certain = true};
        FOR_EACH (candidate, candidates)
            if (search.closest.kind != MATCH_NONE && candidate->index == search.closest.tensor)
                return compare(&search, candidate, search.closest);
    }
    FOR_EACH (candidate, candidates)
        if (find_by_shape(&search, candidate, &match))
            return compare(&search, candidate, match);
    return (Sighting){0};
}
