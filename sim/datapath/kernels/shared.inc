// The kernels that are plain loops, which the compiler vectorises for each instruction set, and the table of them all.
// Before including this, a file defines:
//
// - KERNEL and INLINE, which declare functions for its instruction set, WEIGHT_LAYOUT and TILE_BRICKS;
// - widen_bytes(), convolve(), convolve_depthwise(), arrange_pairs() and scale();
// - reduce_elements(), load_as() and store_as(), which are called with constants so that each case gets its own loop.
//
// Lanes past an operation's last channel hold whatever was in memory, but always a value of the operand's type.

#include "sim/datapath/kernels/output_stage.h"

// 16 elements.
INLINE void copy_elements(const uint8_t *from, uint8_t *to, int from_bytes, int to_bytes, uint16_t flip) {
    typedef uint8_t Narrow __attribute__((vector_size(LANES)));
    typedef uint16_t Wide __attribute__((vector_size(2 * LANES)));
    Narrow narrow;
    Wide wide;
    if (from_bytes == 1) {
        memcpy(&narrow, from, sizeof narrow);
        narrow ^= (uint8_t)flip;
        if (to_bytes == 1)
            memcpy(to, &narrow, sizeof narrow);
        else
            widen_bytes((const uint8_t *)&narrow, to);
    } else {
        memcpy(&wide, from, sizeof wide);
        wide ^= flip;
        memcpy(to, &wide, sizeof wide);
    }
}

// `count` bricks that are evenly spaced on both sides.
INLINE void copy_bricks(const uint8_t *from, int64_t from_pitch, int64_t count, uint8_t *to, int64_t to_pitch,
                        int from_bytes, int to_bytes, uint16_t flip) {
    _Pragma("GCC unroll 2") for (int64_t i = 0; i < count; i++)
        copy_elements(from + i * from_pitch, to + i * to_pitch, from_bytes, to_bytes, flip);
}

INLINE void copy_row(const PixelCopy *copy, const uint8_t *from, int32_t first, int64_t pixels, int64_t depth,
                     uint8_t *to, int from_bytes, int to_bytes) {
    // A last, partial brick runs over into the next pixel, so those go first.
    Cell spare;
    const int64_t whole = depth / LANES, to_pitch = copy->to_pixel_pitch, brick_bytes = LANES * to_bytes;
    for (int64_t i = 0; depth % LANES && i < pixels; i++) {
        const uint8_t *last = from + ((first + i) >> copy->doubles) * copy->pixel_pitch + whole * copy->brick_pitch;
        copy_elements(readable(last, LANES * from_bytes, copy->region_end, &spare),
                      to + i * to_pitch + whole * brick_bytes, from_bytes, to_bytes, copy->flip);
    }
    if (whole >= pixels || copy->doubles)
        for (int64_t i = 0; i < pixels; i++)
            copy_bricks(from + ((first + i) >> copy->doubles) * copy->pixel_pitch, copy->brick_pitch, whole,
                        to + i * to_pitch, brick_bytes, from_bytes, to_bytes, copy->flip);
    else
        for (int64_t brick = 0; brick < whole; brick++)
            copy_bricks(from + brick * copy->brick_pitch, copy->pixel_pitch, pixels, to + brick * brick_bytes, to_pitch,
                        from_bytes, to_bytes, copy->flip);
}

INLINE void copy_rows(PixelCopy copy, const uint8_t *from, int32_t first, Extent extent, uint8_t *to, int from_bytes,
                      int to_bytes) {
    int64_t pixels = extent.width, depth = extent.depth;
    bool channels_adjoin = depth <= LANES || copy.brick_pitch == LANES * from_bytes;
    if (channels_adjoin && copy.pixel_pitch == depth * from_bytes && copy.to_pixel_pitch == depth * to_bytes &&
        !copy.doubles) {
        copy.brick_pitch = LANES * from_bytes;
        depth *= pixels;
        pixels = 1;
    }
    for (int64_t y = 0; y < extent.height; y++)
        copy_row(&copy, from + y * copy.row_pitch, first, pixels, depth, to + y * copy.to_row_pitch, from_bytes,
                 to_bytes);
}

KERNEL void copy_pixels(const PixelCopy *copy, const uint8_t *from, int32_t first, Extent extent, uint8_t *to) {
    if (copy->to_bytes == 1)
        copy_rows(*copy, from, first, extent, to, 1, 1);
    else if (copy->from_bytes == 1)
        copy_rows(*copy, from, first, extent, to, 1, 2);
    else
        copy_rows(*copy, from, first, extent, to, 2, 2);
}

INLINE void reduce_as(const WindowBatch *batch, int64_t offset, Cell *sums, WindowReduction reduction) {
    if (batch->element_bytes == 1)
        reduce_elements(batch, offset, sums, reduction, 1);
    else
        reduce_elements(batch, offset, sums, reduction, 2);
}

KERNEL void reduce_windows(const WindowBatch *batch, WindowReduction reduction, int64_t offset, Cell *sums) {
    if (reduction == REDUCE_SUM)
        reduce_as(batch, offset, sums, REDUCE_SUM);
    else if (reduction == REDUCE_MAX)
        reduce_as(batch, offset, sums, REDUCE_MAX);
    else
        reduce_as(batch, offset, sums, REDUCE_MIN);
}

// The largest key belongs to the largest element and, among equals, to the first.
INLINE uint32_t argmax_key(const uint8_t *from, int32_t tap, int element_bytes, uint32_t flip) {
    return ((uint32_t)load_element(from, element_bytes, false) ^ flip) << 16 | (uint32_t)(UINT16_MAX - tap);
}

INLINE uint32_t largest_key(const uint8_t *from, int64_t pitch, int32_t taps, int element_bytes, uint32_t flip) {
    uint32_t largest = 0;
    for (int32_t tap = 0; tap < taps; tap++) {
        uint32_t key = argmax_key(from + tap * pitch, tap, element_bytes, flip);
        largest = key > largest ? key : largest;
    }
    return largest;
}

// Vectors run along the channels of a whole cell, or else along the taps.
INLINE void find_largest_as(TapLine line, int lanes, Winner *winners, int element_bytes) {
    uint32_t keys[LANES] = {0}, flip = (uint32_t)line.is_signed << (8 * element_bytes - 1);
    if (lanes == LANES)
        for (int32_t tap = 0; tap < line.taps; tap++)
            for (int i = 0; i < LANES; i++) {
                uint32_t key = argmax_key(line.from + tap * line.pitch + i * element_bytes, tap, element_bytes, flip);
                keys[i] = key > keys[i] ? key : keys[i];
            }
    for (int i = 0; i < lanes; i++) {
        const uint8_t *from = line.from + i * element_bytes;
        uint32_t key = lanes == LANES                ? keys[i]
                       : line.pitch == element_bytes ? largest_key(from, element_bytes, line.taps, element_bytes, flip)
                                                     : largest_key(from, line.pitch, line.taps, element_bytes, flip);
        winners[i] = (Winner){UINT16_MAX - (int32_t)(key & UINT16_MAX), (int32_t)(key >> 16) - (int32_t)flip};
    }
}

KERNEL void find_largest(const TapLine *line, int lanes, Winner *winners) {
    if (line->element_bytes == 1)
        find_largest_as(*line, lanes, winners, 1);
    else
        find_largest_as(*line, lanes, winners, 2);
}

KERNEL void load(const Source *source, int count, Cell *cells) {
    if (source->element_bytes == 4)
        load_as(*source, count, cells, 4, true);
    else if (source->element_bytes == 2 && source->is_signed)
        load_as(*source, count, cells, 2, true);
    else if (source->element_bytes == 2)
        load_as(*source, count, cells, 2, false);
    else if (source->is_signed)
        load_as(*source, count, cells, 1, true);
    else
        load_as(*source, count, cells, 1, false);
}

KERNEL void fill(int32_t value, int count, Cell *cells) {
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            cells[i].lane[lane] = value;
}

INLINE int64_t sum_elements(const uint8_t *from, int32_t count, int element_bytes, bool is_signed) {
    int64_t sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += load_element(from + i * element_bytes, element_bytes, is_signed);
    return sum;
}

KERNEL void sum_channels(const Source *source, int count, int32_t depth, int64_t brick_pitch, WideCell *sums) {
    const int bytes = source->element_bytes;
    const int32_t adjoining = brick_pitch == LANES * bytes ? depth : LANES;
    for (int i = 0; i < count; i++) {
        int64_t sum = -(int64_t)source->zero_point * depth;
        for (int32_t first = 0; first < depth; first += adjoining) {
            const uint8_t *from = source->addresses[i] + first / LANES * brick_pitch;
            int32_t length = (int32_t)min64(adjoining, depth - first);
            if (bytes == 4)
                sum += sum_elements(from, length, 4, true);
            else if (source->is_signed)
                sum += bytes == 2 ? sum_elements(from, length, 2, true) : sum_elements(from, length, 1, true);
            else
                sum += bytes == 2 ? sum_elements(from, length, 2, false) : sum_elements(from, length, 1, false);
        }
        sums[i].lane[0] = sum;
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): `results` is indexed
#define FOR_EACH_LANE(results, expression)                                                     \
    for (int i = 0; i < count; i++)                                                            \
        for (int lane = 0; lane < LANES; lane++) {                                             \
            __typeof__(results->lane[0]) a = a_cells[i].lane[lane], b = b_cells[i].lane[lane]; \
            (void)b;                                                                           \
            results[i].lane[lane] = (expression);                                              \
        }                                                                                      \
    break
// NOLINTEND(bugprone-macro-parentheses)

// The operations that are the same in lanes of either width.
#define CASES_OF_ANY_WIDTH(results)                  \
    case OPERATION_MUL:                              \
        FOR_EACH_LANE(results, (a * b));             \
    case OPERATION_ADD:                              \
        FOR_EACH_LANE(results, a + b);               \
    case OPERATION_SUB:                              \
        FOR_EACH_LANE(results, a - b);               \
    case OPERATION_MIN:                              \
        FOR_EACH_LANE(results, a < b ? a : b);       \
    case OPERATION_MAX:                              \
        FOR_EACH_LANE(results, a > b ? a : b);       \
    case OPERATION_LRELU:                            \
        FOR_EACH_LANE(results, (a | b) < 0 ? b : a); \
    case OPERATION_ABS:                              \
        FOR_EACH_LANE(results, a < 0 ? -a : a);      \
    case OPERATION_EQUAL:                            \
        FOR_EACH_LANE(results, -(a == b));           \
    case OPERATION_NOT_EQUAL:                        \
        FOR_EACH_LANE(results, -(a != b));           \
    case OPERATION_GREATER_EQUAL:                    \
        FOR_EACH_LANE(results, -(a >= b));           \
    case OPERATION_GREATER:                          \
        FOR_EACH_LANE(results, -(a > b));            \
    case OPERATION_AND:                              \
        FOR_EACH_LANE(results, (a & b));             \
    case OPERATION_OR:                               \
        FOR_EACH_LANE(results, a | b);               \
    case OPERATION_XOR:                              \
        FOR_EACH_LANE(results, a ^ b);               \
    case OPERATION_NOT:                              \
        FOR_EACH_LANE(results, ~a);                  \
    case OPERATION_AND_NOT:                          \
        FOR_EACH_LANE(results, (a & ~b))

// The caller has seen to it that the results fit.
KERNEL void combine(OperationKind kind, Cell *restrict a_cells, const Cell *restrict b_cells, int count) {
    switch (kind) {
        CASES_OF_ANY_WIDTH(a_cells);
    default:
        break;
    }
}

INLINE int64_t shift_right_rounding(int64_t value, int64_t shift, bool doubles, bool truncates) {
    int64_t below = (int64_t)((1ULL << shift) - 1);
    int64_t nudge = doubles && shift > DOUBLE_ROUNDING_SHIFT ? 1 << 30 : 0;
    int64_t half = truncates ? 0 : (int64_t)(1ULL << shift >> 1);
    return (value + half + (value >= 0 ? nudge : truncates ? below : -nudge)) >> shift;
}

// A double holds the quotient of two words closely enough to truncate it, and unlike integers it has vector division.
// The divisor is made positive, since -2^31 / -1 does not fit a word.
INLINE int64_t divide_words(int32_t a, int32_t b) {
    int32_t quotient = (int32_t)(a / __builtin_fabs((double)(b | (b == 0))));
    return (int64_t)quotient * ((b > 0) - (b < 0));
}

KERNEL void combine_wide(OperationKind kind, Rounding rounding, const Cell *restrict a_cells,
                         const Cell *restrict b_cells, int count, WideCell *restrict results) {
    switch (kind) {
        CASES_OF_ANY_WIDTH(results);
    case OPERATION_CLZ:
        FOR_EACH_LANE(results, leading_zeros((int32_t)a));
    case OPERATION_SHL:
        FOR_EACH_LANE(results, (int32_t)((uint32_t)a << (b & 31)));
    case OPERATION_LSR:
        FOR_EACH_LANE(results, (int64_t)((uint64_t)(uint32_t)a >> (b & 63)));
    case OPERATION_DIV:
        FOR_EACH_LANE(results, divide_words((int32_t)a, (int32_t)b));
    case OPERATION_SHR:
        if (rounding == ROUND_FLOOR) {
            FOR_EACH_LANE(results, a >> (b & 63));
        }
        if (rounding == ROUND_TRUNCATE) {
            FOR_EACH_LANE(results, shift_right_rounding(a, b & 63, false, true));
        }
        if (rounding == ROUND_DOUBLE) {
            FOR_EACH_LANE(results, shift_right_rounding(a, b & 63, true, false));
        }
        FOR_EACH_LANE(results, shift_right_rounding(a, b & 63, false, false));
    default:
        FOR_EACH_LANE(results, a);
    }
}

KERNEL void blend(const Cell *restrict cells, const Blend *restrict blends, int count, Cell *restrict sums) {
    for (int i = 0; i < count; i++) {
        const Blend two = blends[i];
        const int32_t *first = cells[two.places[0]].lane, *second = cells[two.places[1]].lane;
        for (int lane = 0; lane < LANES; lane++)
            sums[i].lane[lane] = first[lane] * two.weights[0] + second[lane] * two.weights[1];
    }
}

// Each input is split into its bytes, so that 128 products add up within 32 bits.
KERNEL void multiply_rows(const int16_t *restrict inputs, const int16_t *restrict weights, int32_t depth,
                            int32_t outputs, int64_t *restrict sums) {
    enum { RUN = 128 };
    int16_t high[RUN], low[RUN];
    for (int32_t first = 0; first < depth; first += RUN) {
        int count = (int)min64(RUN, depth - first);
        for (int i = 0; i < count; i++) {
            high[i] = (int16_t)(inputs[first + i] >> 8);
            low[i] = inputs[first + i] & 0xFF;
        }
        for (int32_t output = 0; output < outputs; output++) {
            const int16_t *row = weights + (int64_t)output * depth + first;
            int32_t highs = 0, lows = 0;
            for (int i = 0; i < count; i++) {
                highs += high[i] * row[i];
                lows += low[i] * row[i];
            }
            sums[output] = add_wrapping(sums[output], (int64_t)highs * 256 + lows);
        }
    }
}

KERNEL void accumulate_wide(const Cell *restrict sums, const WideCell *restrict start, int count,
                            WideCell *restrict totals) {
    for (int i = 0; start && i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            totals[i].lane[lane] = start->lane[lane] + sums[i].lane[lane];
    for (int i = 0; !start && i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            totals[i].lane[lane] += sums[i].lane[lane];
}

KERNEL void scale_wide(const WideScale *restrict wide, const WideCell *restrict sums, int count, bool wraps,
                       Cell *restrict results) {
    int64_t low = wraps ? INT64_MIN : INT32_MIN, high = wraps ? INT64_MAX : INT32_MAX;
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++) {
            int64_t value = sums[i].lane[lane] + wide->bias.lane[lane];
            uint64_t product = (uint64_t)value * wide->multiplier.lane[lane] + wide->half.lane[lane];
            product += (uint64_t)(value >> 63 & wide->if_negative.lane[lane]);
            results[i].lane[lane] = (int32_t)clamp64((int64_t)product >> wide->shift.lane[lane], low, high);
        }
}

INLINE void apply_stage_of(OutputStage stage, OutputKind kind, int count, int lanes, Cell *restrict results) {
    Cell entries[BATCH_CELLS];
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            entries[i].lane[lane] = entry_number(&stage, kind, results[i].lane[lane]);
    for (int i = 0; i < count; i++)
        UNROLLED for (int lane = 0; lane < lanes; lane++) entries[i].lane[lane] =
            load_entry(&stage, kind, entries[i].lane[lane]);
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            results[i].lane[lane] = finish_output(&stage, kind, results[i].lane[lane], entries[i].lane[lane]);
}

KERNEL void apply_stage(const OutputStage *stage, int count, int lanes, Cell *results) {
    UNROLLED for (int kind = OUTPUT_TABLE; kind <= OUTPUT_SIGMOID_TABLE; kind++) if (stage->kind == (OutputKind)kind)
        apply_stage_of(*stage, kind, count, lanes, results);
}

KERNEL void store(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                  const Destination *destination) {
    if (stage->kind == OUTPUT_TABLE)
        store_as(narrow, stage, sums, count, destination, 1, true);
    else if (stage->element_bytes == 1)
        store_as(narrow, stage, sums, count, destination, 1, false);
    else if (stage->element_bytes == 2)
        store_as(narrow, stage, sums, count, destination, 2, false);
    else
        store_as(narrow, stage, sums, count, destination, 4, false);
}

static const Kernels kernels = {
    .weight_layout = (WeightLayout)WEIGHT_LAYOUT,
    .bricks_at_once = TILE_BRICKS,
    .copy_pixels = copy_pixels,
    .convolve = convolve,
    .convolve_depthwise = convolve_depthwise,
    .arrange_pairs = arrange_pairs,
    .reduce_windows = reduce_windows,
    .find_largest = find_largest,
    .load = load,
    .fill = fill,
    .sum_channels = sum_channels,
    .combine = combine,
    .combine_wide = combine_wide,
    .blend = blend,
    .multiply_rows = multiply_rows,
    .accumulate_wide = accumulate_wide,
    .scale = scale,
    .scale_wide = scale_wide,
    .apply_stage = apply_stage,
    .store = store,
};
