#include "compiler/verify/search.h"

#include "common/base/integers.h"
#include "common/base/random.h"

#include <stdlib.h>

enum { PROBES = 48, LEAST_CHANGES = 6, LAYOUTS = 6 };

typedef struct {
    int32_t y, x, c, value;
} Probe;

typedef struct {
    const FeatureMap *ofm;
    bool has_table;
    void *values; // dense, in the type of stored_type()
    Probe probes[PROBES];
    int64_t work_left; // comparisons; this keeps the search in step with the operation's size
    int64_t *spare_work;
    Match closest;
    int64_t least_distance; // over the probes
} MatchSearch;

// The narrowest type that holds the OFM's values.
static DataType stored_type(const FeatureMap *ofm) {
    if (ofm->element_bytes == 1)
        return ofm->is_signed ? TYPE_INT8 : TYPE_UINT8;
    return ofm->element_bytes == 2 && ofm->is_signed ? TYPE_INT16 : TYPE_INT32;
}

static int32_t output_value(const MatchSearch *search, int64_t element) {
    return (int32_t)integer_load(search->values, stored_type(search->ofm), element);
}

static int64_t distance(const TensorCandidate *candidate, int64_t element, int32_t value) {
    DataType type = candidate->tensor->type;
    return llabs(integer_load(candidate->values, type, element) - as_type(value, type));
}

// Compares every element, and sets the kind of match.
static Sighting compare(MatchSearch *search, const TensorCandidate *candidate, Match match) {
    int64_t at = 0;
    Extent extent = search->ofm->extent;
    Sighting sighting = {.match = match};
    sighting.match.kind = MATCH_EXACT;
    for (int32_t y = 0; y < extent.height; y++)
        for (int32_t x = 0; x < extent.width; x++)
            for (int32_t c = 0; c < extent.depth; c++, at++, search->work_left--)
                if (distance(candidate, match_element(&match, y, x, c), output_value(search, at))) {
                    sighting.match.kind = MATCH_DIFFERS;
                    sighting.wrong_element = match_element(&match, y, x, c);
                    sighting.wrong_value = as_type(output_value(search, at), candidate->tensor->type);
                    return sighting;
                }
    return sighting;
}

// Whether an inexact output could be meant for this tensor. Operations that only move or pick values often leave the
// zero point at 0, and with a look-up table the zero point is that of the table's input.
static bool could_be_meant(const MatchSearch *search, const TensorCandidate *candidate) {
    if (!candidate->likely || search->has_table)
        return candidate->likely && !candidate->ends_in_sum;
    return search->ofm->zero_point == 0 || search->ofm->zero_point == tensor_zero_point(candidate->tensor);
}

static bool is_exact_at(MatchSearch *search, const TensorCandidate *candidate, Match match) {
    bool may_be_close = !is_taken(candidate, match.first) && could_be_meant(search, candidate);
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

Places places_for(Extent extent, const TensorCandidate *candidate, const Match *match) {
    bool swapped = match->step_x > match->step_y && extent.height > 1;
    int64_t pixel = swapped ? match->step_y : match->step_x, pixels = swapped ? extent.height : extent.width;
    int64_t row = max64(swapped ? match->step_x : match->step_y, pixel * pixels);
    int64_t span = (extent.height - 1) * match->step_y + (extent.width - 1) * match->step_x + extent.depth - 1;
    return (Places){row, pixel, row / pixel - pixels + 1, shape_elements(&candidate->tensor->shape) - span};
}

static bool slide(MatchSearch *search, const TensorCandidate *candidate, bool taken, Match *match) {
    Extent extent = search->ofm->extent;
    Places places = places_for(extent, candidate, match);
    int64_t start = taken ? 0 : candidate->first_free / places.row * places.row;
    for (int64_t y = start; y < places.end && places.pixel >= extent.depth; y += places.row)
        for (int64_t x = 0; x < places.shifts * places.pixel && y + x < places.end; x += places.pixel)
            for (int64_t c = 0; c + extent.depth <= places.pixel && y + x + c < places.end; c++) {
                match->first = y + x + c;
                if (--search->work_left < 0)
                    return false;
                if (is_taken(candidate, match->first) == taken && is_exact_at(search, candidate, *match))
                    return true;
            }
    return false;
}

static int64_t axis_from_end(const Tensor *tensor, int count) {
    return tensor->shape.rank >= count ? tensor->shape.dims[tensor->shape.rank - count] : 1;
}

// The ways in which compilers see a tensor. False for one that is no different from an earlier one.
static bool layout_of(const FeatureMap *ofm, const TensorCandidate *candidate, int layout, Match *match) {
    int64_t depth = axis_from_end(candidate->tensor, 1), row = axis_from_end(candidate->tensor, 2) * depth;
    int64_t bytes = ofm->element_bytes, width = ofm->extent.width;
    bool bricks = ofm->layout == LAYOUT_NHCWB16;
    const int64_t steps[LAYOUTS][2] = {
        {row, depth},                                       // in its own shape
        {width * depth, depth},                             // with its pixels in other rows
        {row, row % (width * depth) ? depth : row / width}, // with neighbouring pixels as one
        {depth, row},                                       // with height and width exchanged
        {bricks ? ofm->stride_c / (BRICK_DEPTH * bytes) * depth : ofm->stride_y / bytes,
         bricks ? depth : ofm->stride_x / bytes},       // as in memory
        {width * ofm->extent.depth, ofm->extent.depth}, // in the operation's shape
    };
    for (int earlier = 0; earlier < layout; earlier++)
        if (steps[earlier][0] == steps[layout][0] && steps[earlier][1] == steps[layout][1])
            return false;
    *match = (Match){MATCH_EXACT, candidate->index, 0, steps[layout][0], steps[layout][1], NULL};
    return match->step_y > 0 && match->step_x > 0 && match->step_y <= INT32_MAX && match->step_x <= INT32_MAX;
}

static bool has_its_type(const FeatureMap *ofm, const TensorCandidate *candidate) {
    return type_is_integer(candidate->tensor->type) && type_bytes(candidate->tensor->type) == ofm->element_bytes;
}

// Free places come first: a copy of a tensor is more likely the next operator's output than the same tensor again.
static bool find_exact(MatchSearch *search, const TensorCandidates *candidates, Match *match) {
    for (int taken = 0; taken < 2; taken++)
        for (int layout = 0; layout < LAYOUTS; layout++)
            FOR_EACH (candidate, candidates)
                if (has_its_type(search->ofm, candidate) && layout_of(search->ofm, candidate, layout, match) &&
                    slide(search, candidate, taken, match))
                    return true;
    return false;
}

// The closest place with the channels in any order.
static Sighting find_shuffled(Arena *arena, MatchSearch *search, const TensorCandidates *candidates) {
    Output output = {search->ofm->extent, stored_type(search->ofm), search->values};
    double best = 0.4;
    const TensorCandidate *chosen = NULL;
    Match match, closest = {0};
    for (int layout = 0; layout < LAYOUTS; layout++)
        FOR_EACH (candidate, candidates) {
            if (best == 0 || !has_its_type(search->ofm, candidate) || !could_be_meant(search, candidate) ||
                !layout_of(search->ofm, candidate, layout, &match))
                continue;
            double distance = shuffled_place(&output, candidate, best, &match, &search->work_left);
            if (distance < best && (!chosen || output.extent.height > 1 || output.extent.width > 1)) {
                best = distance;
                chosen = candidate;
                closest = match;
            }
        }
    int64_t channels = chosen ? places_for(output.extent, chosen, &closest).pixel : 0;
    int64_t work = channels * (output.extent.depth + (int64_t)output.extent.height * output.extent.width);
    if (!chosen || work > max64(search->work_left, 0) + *search->spare_work)
        return (Sighting){0};
    search->work_left = max64(search->work_left, 0) - work;
    closest.channels = shuffled_channels(arena, &output, chosen, &closest);
    Sighting sighting = compare(search, chosen, closest);
    // A single pixel with channels to spare could be paired with equal values by luck.
    bool has_spare = output.extent.depth < channels;
    sighting.certain =
        sighting.match.kind == MATCH_EXACT && (output.extent.height > 1 || output.extent.width > 1 || !has_spare);
    return sighting;
}

// Stripes and depth slices are computed in order, so the first free element is where the next one starts.
static bool find_by_shape(const MatchSearch *search, const TensorCandidate *candidate, Match *match) {
    Extent extent = search->ofm->extent;
    if (!has_its_type(search->ofm, candidate) || !could_be_meant(search, candidate) ||
        !layout_of(search->ofm, candidate, 0, match) || match->step_y != extent.width * match->step_x)
        return false;
    Places places = places_for(extent, candidate, match);
    int64_t tries = 64 * places.pixel + 4 * (int64_t)extent.height * extent.width * extent.depth;
    for (int64_t row = candidate->first_free / places.row * places.row; row < places.end && tries > 0;
         row += places.row, tries -= places.pixel)
        for (match->first = row; match->first + extent.depth <= row + places.pixel && match->first < places.end;
             match->first++)
            if (!is_taken(candidate, match->first))
                return true;
    return false;
}

// Returns how often the value changes from one element to the next.
static int64_t read_output(MatchSearch *search, const Memory *memory) {
    Extent extent = search->ofm->extent;
    DataType type = stored_type(search->ofm);
    int32_t value = 0, previous = 0;
    int64_t changes = 0, at = 0;
    for (int32_t y = 0; y < extent.height; y++)
        for (int32_t x = 0; x < extent.width; x++)
            for (int32_t c = 0; c < extent.depth; c++, previous = value) {
                datapath_read_element(search->ofm, memory, y, x, c, &value);
                changes += at > 0 && value != previous;
                integer_store(search->values, type, at++, value);
            }
    return changes;
}

// A place counts as close if it is twice as near to the probes as they are to each other.
static void choose_probes(MatchSearch *search, int64_t count) {
    Extent extent = search->ofm->extent;
    Random random = {0};
    int64_t spread = 0;
    for (int i = 0; i < PROBES; i++) {
        int64_t at = random_between(&random, 0, count - 1), pixel = at / extent.depth;
        search->probes[i] = (Probe){(int32_t)(pixel / extent.width), (int32_t)(pixel % extent.width),
                                    (int32_t)(at % extent.depth), output_value(search, at)};
        spread += i ? llabs((int64_t)search->probes[i].value - search->probes[i - 1].value) : 0;
    }
    search->least_distance = spread / 2;
}

static void borrow_work(MatchSearch *search, int64_t own, int64_t most_borrowed) {
    int64_t borrowed = min64(*search->spare_work, most_borrowed);
    *search->spare_work -= borrowed;
    search->work_left = own + borrowed;
}

// A search that finds its output costs the others nothing.
static void return_work(MatchSearch *search, int64_t before, bool is_found) {
    *search->spare_work = is_found ? before : clamp64(*search->spare_work + search->work_left, 0, before);
}

static Sighting find_by_values(Arena *arena, MatchSearch *search, const TensorCandidates *candidates, int64_t count) {
    Match match;
    choose_probes(search, count);
    int64_t spare = *search->spare_work;
    borrow_work(search, 32 * count, 200000);
    bool is_found = find_exact(search, candidates, &match);
    return_work(search, spare, is_found);
    if (is_found)
        return (Sighting){.match = match, .certain = true};
    spare = *search->spare_work;
    borrow_work(search, 64 * count, 4000000);
    Sighting shuffled = find_shuffled(arena, search, candidates);
    return_work(search, spare, shuffled.certain);
    FOR_EACH (candidate, candidates)
        if (!shuffled.certain && search->closest.kind != MATCH_NONE && candidate->index == search->closest.tensor)
            return compare(search, candidate, search->closest);
    return shuffled;
}

Sighting find_output(Arena *arena, const Operation *operation, const Memory *memory, const TensorCandidates *candidates,
                     int64_t *spare_work) {
    const FeatureMap *ofm = &operation->ofm;
    int64_t count = (int64_t)ofm->extent.height * ofm->extent.width * ofm->extent.depth;
    bool could_fit = false;
    FOR_EACH (candidate, candidates)
        could_fit |= has_its_type(ofm, candidate) && count <= shape_elements(&candidate->tensor->shape);
    Arena scratch = {0};
    MatchSearch search = {
        .ofm = ofm, .has_table = operation->arithmetic.function != FUNCTION_NONE, .spare_work = spare_work};
    Sighting sighting = {0};
    if (!could_fit || !(search.values = arena_try_alloc(&scratch, (size_t)(count * type_bytes(stored_type(ofm))))))
        return sighting;
    if (read_output(&search, memory) >= LEAST_CHANGES)
        sighting = find_by_values(arena, &search, candidates, count);
    Match match;
    FOR_EACH (candidate, candidates)
        if (sighting.match.kind == MATCH_NONE && find_by_shape(&search, candidate, &match)) {
            sighting = compare(&search, candidate, match);
            sighting.by_shape = true;
        }
    arena_free(&scratch);
    return sighting;
}
