#include "sim/timing/core/bursts.h"

#include "sim/timing/core/arithmetic.h"

enum { LONGEST_PIXEL_WRITE = 64 };

typedef struct {
    int64_t count, stride;
} Repeat;

static void add_traffic(Traffic *sum, Traffic more, int64_t times) {
    sum->beats += more.beats * times;
    sum->bursts += more.bursts * times;
}

static inline Traffic run_traffic(Bus bus, int64_t offset, int64_t bytes) {
    return (Traffic){pieces_of((offset & (bus.beat_bytes - 1)) + bytes, bus.beat_bytes),
                     pieces_of((offset & (bus.burst_bytes - 1)) + bytes, bus.burst_bytes)};
}

Traffic bursts_of_run(Bus bus, int64_t offset, int64_t bytes) {
    return bytes > 0 ? run_traffic(bus, offset, bytes) : (Traffic){0};
}

// Alignment within a burst comes round again after a power of two steps. This is its logarithm.
static int alignment_period(Bus bus, Repeat repeat) {
    return __builtin_ctz(bus.burst_bytes) - __builtin_ctzll(repeat.stride | bus.burst_bytes);
}

static int64_t times_aligned_like(Repeat repeat, int period, int64_t step) {
    return ((repeat.count - 1 - step) >> period) + 1;
}

EVENT_STEP Traffic line_traffic(Bus bus, int64_t offset, int64_t bytes, Repeat runs) {
    if (runs.count == 1)
        return run_traffic(bus, offset, bytes);
    int period = alignment_period(bus, runs);
    Traffic sum = {0};
    for (int64_t i = 0, steps = min64(runs.count, 1 << period); i < steps; i++)
        add_traffic(&sum, run_traffic(bus, offset + i * runs.stride, bytes), times_aligned_like(runs, period, i));
    return sum;
}

EVENT_STEP Traffic grid_traffic(Bus bus, int64_t offset, int64_t bytes, Repeat outer, Repeat inner) {
    if (outer.count == 1 || inner.count == 1)
        return line_traffic(bus, offset, bytes, outer.count == 1 ? inner : outer);
    int period = alignment_period(bus, outer);
    Traffic sum = {0};
    for (int64_t i = 0, steps = min64(outer.count, 1 << period); i < steps; i++)
        add_traffic(&sum, line_traffic(bus, offset + i * outer.stride, bytes, inner),
                    times_aligned_like(outer, period, i));
    return sum;
}

// Bricks move whole, unused channels and all.
static inline Traffic brick_traffic(Bus bus, const FeatureMap *map, const Box *box, int64_t offset) {
    int skipped = box->c % BRICK_DEPTH;
    Repeat rows = {box->extent.height, map->stride_y};
    Repeat bricks = {divide_up(skipped + box->extent.depth, BRICK_DEPTH), map->stride_c};
    int64_t row_bytes = (int64_t)box->extent.width * BRICK_DEPTH * map->element_bytes;
    return grid_traffic(bus, offset - skipped * map->element_bytes, row_bytes, rows, bricks);
}

// The output unit makes a few channels of every pixel before it goes on to the next few, so its runs are short.
static inline Traffic pixel_traffic(Bus bus, const FeatureMap *map, const Box *box, int64_t offset,
                                    bool for_output_unit) {
    Repeat rows = {box->extent.height, map->stride_y}, pixels = {box->extent.width, map->stride_x};
    int64_t pixel_bytes = (int64_t)box->extent.depth * map->element_bytes;
    int64_t run_bytes =
        for_output_unit ? min64(bus.write_channels * map->element_bytes, LONGEST_PIXEL_WRITE) : pixel_bytes;
    if (pixel_bytes == map->stride_x && pixel_bytes <= run_bytes)
        return line_traffic(bus, offset, pixel_bytes * pixels.count, rows);
    Traffic sum = {0};
    for (int64_t done = 0; done < pixel_bytes; done += run_bytes)
        add_traffic(&sum, grid_traffic(bus, offset + done, min64(run_bytes, pixel_bytes - done), rows, pixels), 1);
    return sum;
}

static __attribute__((noinline)) Traffic count_traffic(Bus bus, const FeatureMap *map, const Box *box, int64_t offset,
                                                       bool for_output_unit) {
    return map->layout == LAYOUT_NHCWB16 ? brick_traffic(bus, map, box, offset)
                                         : pixel_traffic(bus, map, box, offset, for_output_unit);
}

EVENT_STEP Traffic tile_traffic(Bus bus, const FeatureMap *map, const Box *box, bool for_output_unit,
                                PatternCache *cache) {
    int64_t offset = element_offset(map, box->y, box->x, box->c);
    bool is_one_run = box->extent.height == 1 && box->extent.width == 1 && map->layout == LAYOUT_NHWC &&
                      (!for_output_unit || box->extent.depth * map->element_bytes <= BRICK_DEPTH);
    if (is_one_run)
        return run_traffic(bus, offset, (int64_t)box->extent.depth * map->element_bytes);
    uint64_t key = (uint64_t)box->extent.height << 48 | (uint64_t)box->extent.width << 32 |
                   (uint64_t)box->extent.depth << 16 | (box->c & (BRICK_DEPTH - 1)) << 12 |
                   (offset & (bus.burst_bytes - 1));
    int slot = (int)((key * 0x9E3779B97F4A7C15U >> 40) % PATTERN_CACHE_SIZE);
    __typeof__(&cache->entries[0]) entry = &cache->entries[slot];
    if (!(cache->filled >> slot & 1) || entry->key != key) {
        Traffic traffic = count_traffic(bus, map, box, offset, for_output_unit);
        cache->filled |= 1U << slot;
        entry->key = key;
        entry->beats = traffic.beats;
        entry->bursts = traffic.bursts;
    }
    return (Traffic){entry->beats, entry->bursts};
}

// A box that lies on one side of the boundary between the left and right tiles.
static Traffic column_traffic(Bus bus, const FeatureMap *map, const Box *box, bool for_output_unit,
                              PatternCache *cache) {
    int32_t above = (box->x < map->width0 ? map->height0 : map->height1) - box->y;
    if (above <= 0 || above >= box->extent.height)
        return tile_traffic(bus, map, box, for_output_unit, cache);
    Box upper = *box, lower = *box;
    upper.extent.height = above;
    lower.y += above;
    lower.extent.height -= above;
    Traffic sum = tile_traffic(bus, map, &upper, for_output_unit, cache);
    add_traffic(&sum, tile_traffic(bus, map, &lower, for_output_unit, cache), 1);
    return sum;
}

static __attribute__((noinline)) Traffic traffic_of_tiles(Bus bus, const FeatureMap *map, const Box *box,
                                                          bool for_output_unit, PatternCache *cache) {
    int32_t before = map->width0 - box->x;
    if (before <= 0 || before >= box->extent.width)
        return column_traffic(bus, map, box, for_output_unit, cache);
    Box left = *box, right = *box;
    left.extent.width = before;
    right.x += before;
    right.extent.width -= before;
    Traffic sum = column_traffic(bus, map, &left, for_output_unit, cache);
    add_traffic(&sum, column_traffic(bus, map, &right, for_output_unit, cache), 1);
    return sum;
}

Traffic bursts_of_box(Bus bus, const FeatureMap *map, const Box *box, bool for_output_unit, PatternCache *cache) {
    if (box->extent.height <= 0 || box->extent.width <= 0 || box->extent.depth <= 0)
        return (Traffic){0};
    bool in_first_tile = box->x + box->extent.width <= map->width0 && box->y + box->extent.height <= map->height0;
    return in_first_tile ? tile_traffic(bus, map, box, for_output_unit, cache)
                         : traffic_of_tiles(bus, map, box, for_output_unit, cache);
}
