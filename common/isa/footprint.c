#include "common/isa/footprint.h"

#include "common/base/integers.h"

// The steps that one overlap search may take. Patterns that do not fold over themselves need about one for each row.
enum { SEARCH_STEPS = 1 << 22 };

// Beyond every region, and small enough to multiply by a count.
#define FAR_AWAY (INT64_C(1) << 44)

static void add_axis(Pattern *pattern, int64_t count, int64_t stride) {
    if (count <= 1 || stride == 0)
        return;
    if (stride < 0) {
        pattern->start += (count - 1) * stride;
        stride = -stride;
    }
    int at = pattern->rank++;
    for (; at > 0 && pattern->axes[at - 1].stride > stride; at--)
        pattern->axes[at] = pattern->axes[at - 1];
    pattern->axes[at].count = count;
    pattern->axes[at].stride = stride;
}

// Folds each axis into the run, or into the axis below, where that describes the same bytes.
static void merge_axes(Pattern *pattern) {
    int rank = 0;
    int64_t reach = pattern->length;
    for (int i = 0; i < pattern->rank; i++) {
        int64_t count = pattern->axes[i].count, stride = pattern->axes[i].stride;
        reach += (count - 1) * stride;
        if (rank == 0 && stride <= pattern->length)
            pattern->length = reach;
        else if (rank > 0 && stride == pattern->axes[rank - 1].count * pattern->axes[rank - 1].stride)
            pattern->axes[rank - 1].count *= count;
        else
            pattern->axes[rank++] = pattern->axes[i];
    }
    pattern->rank = rank;
    pattern->end = pattern->start + reach;
}

static void clear(Footprint *footprint, uint8_t region) {
    footprint->region = region;
    footprint->count = 0;
    footprint->bounds = (Interval){0, 0};
}

static Pattern *begin_pattern(Footprint *footprint, int64_t start, int64_t length) {
    Pattern *pattern = &footprint->patterns[footprint->count];
    pattern->start = start;
    pattern->length = length;
    pattern->rank = 0;
    return pattern;
}

static inline void set_run(Footprint *footprint, uint8_t region, int64_t start, int64_t length) {
    clear(footprint, region);
    begin_pattern(footprint, start, length)->end = start + length;
    footprint->bounds = (Interval){start, start + length};
    footprint->count = 1;
}

static void end_pattern(Footprint *footprint) {
    Pattern *pattern = &footprint->patterns[footprint->count];
    merge_axes(pattern);
    bool first = footprint->count++ == 0;
    footprint->bounds.start = first ? pattern->start : min64(footprint->bounds.start, pattern->start);
    footprint->bounds.end = first ? pattern->end : max64(footprint->bounds.end, pattern->end);
}

static int64_t column_stride(const FeatureMap *map) {
    return map->layout == LAYOUT_NHWC ? map->stride_x : BRICK_DEPTH * map->element_bytes;
}

// Evenly spaced rows or columns.
typedef struct {
    int32_t first, count, step;
} SpacedLines;

// Those of a series that lie before `edge`, or from it on.
static inline __attribute__((always_inline)) SpacedLines series_side(SpacedLines all, int32_t edge, bool after) {
    int32_t before = all.first >= edge ? 0 : all.step == 1 ? edge - all.first : divide_up(edge - all.first, all.step);
    before = min64(before, all.count);
    return after ? (SpacedLines){all.first + before * all.step, all.count - before, all.step}
                 : (SpacedLines){all.first, before, all.step};
}

static void add_tile(Footprint *footprint, const FeatureMap *map, SpacedLines rows, SpacedLines columns, int32_t c,
                     int32_t end) {
    while (c < end) {
        int32_t channels = end - c, bricks = 1;
        if (map->layout == LAYOUT_NHCWB16) {
            channels = min64(channels, BRICK_DEPTH - c % BRICK_DEPTH);
            bricks = channels == BRICK_DEPTH ? (end - c) / BRICK_DEPTH : 1;
        }
        Pattern *pattern = begin_pattern(footprint, element_offset(map, rows.first, columns.first, c),
                                         (int64_t)channels * map->element_bytes);
        add_axis(pattern, columns.count, columns.step * column_stride(map));
        add_axis(pattern, bricks, map->stride_c);
        add_axis(pattern, rows.count, rows.step * map->stride_y);
        end_pattern(footprint);
        c += channels * bricks;
    }
}

static void add_tiles(Footprint *footprint, const FeatureMap *map, SpacedLines rows, SpacedLines columns, Box box) {
    clear(footprint, map->region);
    if (box.x + box.extent.width <= map->width0 && box.y + box.extent.height <= map->height0) { // as nearly all do
        if (rows.count > 0 && columns.count > 0)
            add_tile(footprint, map, rows, columns, box.c, box.c + box.extent.depth);
        return;
    }
    for (int right = 0; right < 2; right++) {
        SpacedLines tile_columns = series_side(columns, map->width0, right);
        for (int lower = 0; lower < 2 && tile_columns.count > 0; lower++) {
            SpacedLines tile_rows = series_side(rows, right ? map->height1 : map->height0, lower);
            if (tile_rows.count > 0)
                add_tile(footprint, map, tile_rows, tile_columns, box.c, box.c + box.extent.depth);
        }
    }
}

// The length of the box if it is one run of bytes in the first tile, as most whole maps are, and otherwise 0.
static inline __attribute__((always_inline)) int64_t dense_length(const FeatureMap *map, Box box) {
    const Extent size = box.extent;
    int64_t pixel = (int64_t)size.depth * map->element_bytes, row = pixel * size.width;
    bool has_dense_rows = map->layout == LAYOUT_NHWC
                              ? size.width == 1 || map->stride_x == pixel
                              : (box.c | size.depth) % BRICK_DEPTH == 0 &&
                                    (size.depth == BRICK_DEPTH || map->stride_c == size.width * column_stride(map));
    bool in_first_tile = box.x + size.width <= map->width0 && box.y + size.height <= map->height0;
    return in_first_tile && has_dense_rows && (size.height == 1 || map->stride_y == row) ? row * size.height : 0;
}

static inline __attribute__((always_inline)) void footprint_of_stored_box(Footprint *footprint, const FeatureMap *map,
                                                                          Box box) {
    int64_t length = dense_length(map, box);
    if (length > 0) {
        set_run(footprint, map->region, element_offset(map, box.y, box.x, box.c), length);
        return;
    }
    add_tiles(footprint, map, (SpacedLines){box.y, box.extent.height, 1}, (SpacedLines){box.x, box.extent.width, 1},
              box);
}

void footprint_of_box(Footprint *footprint, const FeatureMap *map, Box box) {
    if (map->arrangement)
        box = stored_box(map, box);
    footprint_of_stored_box(footprint, map, box);
}

// Only a short cut, since each operation's whole maps are asked for many times.
static inline bool finds_dense_map(Footprint *footprint, const FeatureMap *map) {
    int64_t length = map->arrangement || map->width0 <= 0 || map->height0 <= 0 ? 0 : dense_length(map, whole_box(map));
    if (length > 0)
        set_run(footprint, map->region, map->base[0], length);
    return length > 0;
}

void footprint_of_map(Footprint *footprint, const FeatureMap *map) {
    if (!finds_dense_map(footprint, map))
        footprint_of_box(footprint, map, whole_box(map));
}

void footprint_of_written_map(Footprint *footprint, const FeatureMap *map) {
    if (!finds_dense_map(footprint, map))
        footprint_of_write(footprint, map, whole_box(map));
}

void footprint_of_grid(Footprint *footprint, const FeatureMap *map, Box box, int32_t step_y, int32_t step_x) {
    add_tiles(footprint, map, (SpacedLines){box.y, divide_up(box.extent.height, step_y), step_y},
              (SpacedLines){box.x, divide_up(box.extent.width, step_x), step_x}, box);
}

void footprint_of_write(Footprint *footprint, const FeatureMap *map, Box box) {
    FeatureMap stored;
    if (map->arrangement) {
        box = stored_box(map, box);
        stored = stored_map(map);
        map = &stored;
    }
    if (map->layout == LAYOUT_NHCWB16 && box.c + box.extent.depth == map->extent.depth)
        box.extent.depth = round_up(map->extent.depth, BRICK_DEPTH) - box.c;
    footprint_of_stored_box(footprint, map, box);
}

void footprint_of_span(Footprint *footprint, Span span) {
    if (span.length > 0)
        set_run(footprint, span.region, span.offset, span.length);
    else
        clear(footprint, span.region);
}

// Keeps a damaged stream's axis from reaching further than can be counted.
static void add_long_axis(Pattern *pattern, int64_t count, int64_t stride) {
    int64_t most = FAR_AWAY / max64(count, 1) * 1024;
    add_axis(pattern, count, clamp64(stride, -most, most));
}

static void footprint_of_rows(Footprint *footprint, Span first, int64_t rows, int64_t planes,
                              const int64_t strides[2]) {
    clear(footprint, first.region);
    if (first.length <= 0 || rows == 0 || planes == 0)
        return;
    Pattern *pattern = begin_pattern(footprint, first.offset, first.length);
    add_long_axis(pattern, rows, strides[0]);
    add_long_axis(pattern, planes, strides[1]);
    end_pattern(footprint);
}

void footprint_of_transfer(Footprint *footprint, const Transfer *transfer, bool destination) {
    bool is_indexed = side_is_indexed(transfer, destination) && transfer_rows(transfer) > 0;
    footprint_of_rows(footprint, destination ? transfer->destination : transfer->source,
                      is_indexed ? transfer->largest_index + INT64_C(1) : transfer_rows(transfer),
                      transfer_planes(transfer),
                      destination ? transfer->destination_strides : transfer->source_strides);
}

void footprint_of_indices(Footprint *footprint, const Transfer *transfer) {
    footprint_of_rows(footprint, transfer->indices, 1, transfer_planes(transfer),
                      (int64_t[2]){0, transfer->index_stride});
}

const Footprint *footprint_keep(Arena *arena, const Footprint *footprint) {
    return arena_copy(arena, footprint, offsetof(Footprint, patterns) + footprint->count * sizeof(Pattern));
}

typedef struct {
    int64_t steps_left;
    Interval shared;
} OverlapSearch;

// A pattern's lowest `rank` axes, moved to `start`.
typedef struct {
    const Pattern *pattern;
    int rank;
    int64_t start, reach;
} SubPattern;

static SubPattern inner_slice(SubPattern slice) {
    slice.rank--;
    slice.reach -= (slice.pattern->axes[slice.rank].count - 1) * slice.pattern->axes[slice.rank].stride;
    return slice;
}

static int64_t outer_stride(SubPattern slice) {
    return slice.rank > 0 ? slice.pattern->axes[slice.rank - 1].stride : 0;
}

static int64_t divide_down(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

// Peels off the axis with the largest stride, and tries only those of its indices that can reach the other slice.
// NOLINTNEXTLINE(misc-no-recursion): at most 2 * PATTERN_AXES deep
static bool slices_overlap(SubPattern a, SubPattern b, OverlapSearch *search) {
    Interval both = {max64(a.start, b.start), min64(a.start + a.reach, b.start + b.reach)};
    if (both.start >= both.end)
        return false;
    if (outer_stride(a) < outer_stride(b)) {
        SubPattern other = a;
        a = b;
        b = other;
    }
    if (a.rank <= 0 || --search->steps_left < 0) {
        search->shared = both;
        return true;
    }
    int64_t stride = outer_stride(a), lowest = 0, highest = a.pattern->axes[a.rank - 1].count - 1;
    // With equal strides only the difference between the two indices matters, so both axes go in one step.
    if (b.rank > 0 && outer_stride(b) == stride) {
        lowest = 1 - b.pattern->axes[b.rank - 1].count;
        b = inner_slice(b);
    }
    a = inner_slice(a);
    lowest = max64(lowest, divide_down(b.start - a.start - a.reach, stride) + 1);
    highest = min64(highest, divide_down(b.start + b.reach - 1 - a.start, stride));
    for (int64_t index = lowest; index <= highest; index++) {
        SubPattern moved_a = a, moved_b = b;
        moved_a.start += max64(index, 0) * stride;
        moved_b.start += max64(-index, 0) * stride;
        if (slices_overlap(moved_a, moved_b, search))
            return true;
    }
    return false;
}

static SubPattern whole_slice(const Pattern *pattern) {
    return (SubPattern){pattern, pattern->rank, pattern->start, pattern->end - pattern->start};
}

bool footprints_overlap(const Footprint *a, const Footprint *b, Interval *shared) {
    if (!footprints_may_overlap(a, b))
        return false;
    OverlapSearch search = {.steps_left = SEARCH_STEPS};
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            if (slices_overlap(whole_slice(&a->patterns[i]), whole_slice(&b->patterns[j]), &search)) {
                if (shared)
                    *shared = search.shared;
                return true;
            }
    return false;
}

int64_t footprint_bytes(const Footprint *footprint) {
    int64_t total = 0;
    for (int i = 0; i < footprint->count; i++) {
        int64_t bytes = footprint->patterns[i].length;
        for (int axis = 0; axis < footprint->patterns[i].rank; axis++)
            bytes *= footprint->patterns[i].axes[axis].count;
        total += bytes;
    }
    return total;
}

bool footprint_each_run(const Footprint *footprint, bool (*visit)(void *context, Interval run), void *context) {
    for (const Pattern *pattern = footprint->patterns; pattern < footprint->patterns + footprint->count; pattern++) {
        int64_t counts[PATTERN_AXES] = {1, 1, 1}, strides[PATTERN_AXES] = {0};
        for (int axis = 0; axis < pattern->rank; axis++) {
            counts[axis] = pattern->axes[axis].count;
            strides[axis] = pattern->axes[axis].stride;
        }
        for (int64_t k = 0; k < counts[2]; k++)
            for (int64_t j = 0; j < counts[1]; j++)
                for (int64_t i = 0; i < counts[0]; i++) {
                    int64_t start = pattern->start + k * strides[2] + j * strides[1] + i * strides[0];
                    if (!visit(context, (Interval){start, start + pattern->length}))
                        return false;
                }
    }
    return true;
}
