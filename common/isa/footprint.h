// The exact set of bytes that an access touches, kept as a few strided patterns so that its cost does not depend on
// how many bytes that is.
#pragma once

#include "common/isa/operation.h"

enum { PATTERN_AXES = 3, FOOTPRINT_PATTERNS = 12 }; // four tiles, each with a first, middle and last run of bricks

// Runs of `length` bytes at start + the sum of index*stride over the axes. Strides are positive and ascending, and
// runs that touch are merged wherever an axis allows it.
typedef struct {
    int64_t start, length;
    int64_t end; // one past the last byte
    int rank;
    struct {
        int64_t count, stride;
    } axes[PATTERN_AXES];
} Pattern;

typedef struct {
    int64_t start, end;
} Interval;

typedef struct {
    uint8_t region;
    int count;       // 0: no bytes
    Interval bounds; // of all the patterns
    Pattern patterns[FOOTPRINT_PATTERNS];
} Footprint;

static inline bool intervals_meet(Interval a, Interval b) {
    return a.start < b.end && b.start < a.end;
}

static inline bool same_extent(Extent a, Extent b) {
    return a.height == b.height && a.width == b.width && a.depth == b.depth;
}

static inline int64_t extent_elements(Extent extent) {
    return (int64_t)extent.height * extent.width * extent.depth;
}

static inline Box whole_box(const FeatureMap *map) {
    return (Box){.extent = map->extent};
}

// The bytes of the elements in `box`, which must lie within the map's extent.
void footprint_of_box(Footprint *footprint, const FeatureMap *map, Box box);

void footprint_of_map(Footprint *footprint, const FeatureMap *map); // all of it

// The same for every `step_y`-th row and `step_x`-th column, from the box's first.
void footprint_of_grid(Footprint *footprint, const FeatureMap *map, Box box, int32_t step_y, int32_t step_x);

// What writing `box` changes: the hardware also writes the unused channels of a map's last brick.
void footprint_of_write(Footprint *footprint, const FeatureMap *map, Box box);
void footprint_of_written_map(Footprint *footprint, const FeatureMap *map);

void footprint_of_span(Footprint *footprint, Span span);

// One side of a DMA, with the gaps of a 2D or 3D one. An indexed side has every row that an index may name.
void footprint_of_transfer(Footprint *footprint, const Transfer *transfer, bool destination);
void footprint_of_indices(Footprint *footprint, const Transfer *transfer);

// A copy that takes only the memory of the patterns that it has, and so must not be copied whole.
const Footprint *footprint_keep(Arena *arena, const Footprint *footprint);

// The cheap half of the next.
static inline bool footprints_may_overlap(const Footprint *a, const Footprint *b) {
    return a->region == b->region && intervals_meet(a->bounds, b->bounds);
}

// Whether they share a byte. If so, `shared` (which may be NULL) receives a run of such bytes. The answer is exact,
// except that the search gives up with "yes" on patterns that fold over themselves millions of times.
bool footprints_overlap(const Footprint *a, const Footprint *b, Interval *shared);

// A byte that is touched twice counts twice.
int64_t footprint_bytes(const Footprint *footprint);

// Calls `visit` for each run until it returns false. Returns whether it saw them all.
bool footprint_each_run(const Footprint *footprint, bool (*visit)(void *context, Interval run), void *context);
