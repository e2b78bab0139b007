// The kernels for any host, as loops in the shapes that compilers vectorise best.
#include "sim/datapath/kernels/kernels.h"

#define KERNEL static
#define INLINE static inline __attribute__((always_inline))

// A dot product is the one multiply-and-add that compilers know.
enum { WEIGHT_LAYOUT = WEIGHTS_IN_ROWS };

enum { TILE_PIXELS = 4, TILE_CHANNELS = 2, TILE_BRICKS = 1 };

INLINE void widen_bytes(const uint8_t *from, uint8_t *to) {
    uint16_t halves[LANES];
    for (int i = 0; i < LANES; i++)
        halves[i] = from[i];
    memcpy(to, halves, sizeof halves);
}

// `pixels` and `channels` are constants, with a product of at most eight.
INLINE void convolve_tile(const WindowBatch *batch, int first, const Cell *brick, int lane, Cell *sums, int pixels,
                          int channels) {
    const int64_t row = 2 * batch->brick_weights;
    const int16_t *weights = (const int16_t *)brick + lane * row + 2 * batch->first_term;
    int32_t totals[TILE_PIXELS * TILE_CHANNELS] = {0};
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++) {
        const int16_t *inputs[TILE_PIXELS];
        UNROLLED for (int p = 0; p < pixels; p++) inputs[p] =
            (const int16_t *)(batch->origins[first + p] + run->offset);
        size_t length = (size_t)run->terms / ROW_TERMS * (2 * ROW_TERMS); // so that no scalar tail is compiled
        for (size_t i = 0; i < length; i++)
            UNROLLED for (int t = 0; t < pixels * channels; t++) totals[t] +=
                inputs[t / channels][i] * (weights + t % channels * row)[i];
        weights += length;
    }
    UNROLLED for (int t = 0; t < pixels * channels; t++) sums[first + t / channels].lane[lane + t % channels] =
        totals[t];
}

KERNEL void convolve(const WindowBatch *batch, int bricks, Cell sums[][BATCH_CELLS]) {
    for (int b = 0; b < bricks; b++) {
        const Cell *brick = batch->weights + b * batch->brick_weights;
        int done = 0;
        for (; done + TILE_PIXELS <= batch->count; done += TILE_PIXELS)
            for (int lane = 0; lane < LANES; lane += TILE_CHANNELS)
                convolve_tile(batch, done, brick, lane, sums[b], TILE_PIXELS, TILE_CHANNELS);
        for (; done < batch->count; done++)
            for (int lane = 0; lane < LANES; lane += TILE_PIXELS)
                convolve_tile(batch, done, brick, lane, sums[b], 1, TILE_PIXELS);
    }
}

KERNEL void convolve_depthwise(const WindowBatch *batch, int64_t offset, Cell *restrict sums) {
    memset(sums, 0, batch->count * sizeof *sums);
    for (int term = 0; term < batch->run_count; term++) {
        const TapRun run = batch->runs[term];
        int16_t weights[2][LANES];
        memcpy(weights, &batch->weights[batch->first_term + term], sizeof weights);
        for (int p = 0; p < batch->count; p++) {
            const uint8_t *from = batch->origins[p] + offset + run.offset;
            const int16_t *first = (const int16_t *)from, *second = (const int16_t *)(from + run.to_partner);
            for (int i = 0; i < LANES; i++)
                sums[p].lane[i] += first[i] * weights[0][i] + second[i] * weights[1][i];
        }
    }
}

// Each tap's weights side by side.
KERNEL void arrange_pairs(Cell *weights, int64_t count) {
    for (int64_t term = 0; term < count; term++) {
        int16_t paired[LANES][2], parted[2][LANES];
        memcpy(paired, &weights[term], sizeof paired);
        for (int i = 0; i < LANES; i++) {
            parted[0][i] = paired[i][0];
            parted[1][i] = paired[i][1];
        }
        memcpy(&weights[term], parted, sizeof parted);
    }
}

// One tap of every window.
INLINE void reduce_tap(const WindowBatch *batch, int64_t at, Cell *restrict sums, WindowReduction reduction,
                       int element_bytes) {
    for (int p = 0; p < batch->count; p++) {
        const uint8_t *restrict from = batch->origins[p] + at;
        int32_t *totals = sums[p].lane;
        for (int i = 0; i < LANES; i++) {
            int16_t input = element_bytes == 1 ? from[i] : ((const int16_t *)from)[i];
            totals[i] = reduction == REDUCE_SUM                                             ? totals[i] + input
                        : (reduction == REDUCE_MAX ? input > totals[i] : input < totals[i]) ? input
                                                                                            : totals[i];
        }
    }
}

INLINE void reduce_elements(const WindowBatch *batch, int64_t offset, Cell *sums, WindowReduction reduction,
                            int element_bytes) {
    for (int p = 0; p < batch->count; p++)
        for (int i = 0; i < LANES; i++)
            sums[p].lane[i] = reduction_start(reduction);
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (int32_t tap = 0; tap < run->terms; tap++)
            reduce_tap(batch, offset + run->offset + tap * batch->term_bytes, sums, reduction, element_bytes);
}

INLINE void load_as(Source source, int count, Cell *restrict cells, int element_bytes, bool is_signed) {
    Cell spare;
    for (int c = 0; c < count; c++) {
        int32_t *lanes = cells[c].lane;
        if (source.repeats) {
            int32_t element = (int32_t)load_element(source.addresses[c], element_bytes, is_signed);
            for (int i = 0; i < LANES; i++)
                lanes[i] = element - source.zero_point;
        } else {
            const uint8_t *from = readable(source.addresses[c], LANES * element_bytes, source.region_end, &spare);
            for (int i = 0; i < LANES; i++)
                lanes[i] =
                    (int32_t)load_element(from + i * element_bytes, element_bytes, is_signed) - source.zero_point;
        }
        for (int i = 0; source.factor != 1 && i < LANES; i++)
            lanes[i] *= source.factor;
    }
}

// One lane of a NarrowScale.
typedef struct {
    uint32_t bias;
    uint64_t multiplier, addend;
    int32_t ties_below, right;
} LaneScale;

INLINE LaneScale lane_scale(const NarrowScale *scale, int i) {
    return (LaneScale){(uint32_t)scale->bias.lane[i],
                       (uint64_t)(uint32_t)scale->multiplier.lane[i] << scale->left.lane[i],
                       (uint64_t)scale->addend_high.lane[i] << 32 | (uint32_t)scale->addend_low.lane[i],
                       scale->ties_below.lane[i], scale->right.lane[i]};
}

INLINE int32_t scale_lane(LaneScale scale, int32_t sum, bool is_unit) {
    int64_t value = (int32_t)((uint32_t)sum + scale.bias);
    // Unsigned, because a lane past the last channel may break the bounds that the scale was planned for.
    int64_t high = (int64_t)((uint64_t)value * scale.multiplier + scale.addend) >> 31;
    return (int32_t)(is_unit ? value : (high - (high < scale.ties_below)) >> scale.right);
}

KERNEL void scale(const NarrowScale *narrow, const Cell *sums, int count, Cell *results) {
    for (int i = 0; i < LANES; i++) {
        LaneScale lane = lane_scale(narrow, i);
        for (int c = 0; c < count; c++)
            results[c].lane[i] = scale_lane(lane, sums[c].lane[i], narrow->steps == STEPS_BIAS);
    }
}

// Lane by lane, so that the scale stays in registers and unused lanes cost nothing.
INLINE void store_lanes(const NarrowScale *narrow, OutputStage stage, const Cell *sums, int count,
                        Destination destination, bool is_unit, int element_bytes, bool has_table) {
    for (int i = 0; i < destination.lanes; i++) {
        LaneScale lane = lane_scale(narrow, i);
        int64_t offset = destination.offset + i * element_bytes;
        for (int c = 0; c < count; c++) {
            int32_t value = scale_lane(lane, sums[c].lane[i], is_unit);
            value = value < stage.low ? stage.low : value;
            value =
                (int32_t)((uint32_t)(value > stage.high ? stage.high : value) + (uint32_t)stage.offset); // it may wrap
            value = has_table ? stage.table[value] : value;
            memcpy(destination.addresses[c] + offset, &value, element_bytes);
        }
    }
}

INLINE void store_as(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                     const Destination *destination, int element_bytes, bool has_table) {
    if (narrow->steps == STEPS_BIAS)
        store_lanes(narrow, *stage, sums, count, *destination, true, element_bytes, has_table);
    else
        store_lanes(narrow, *stage, sums, count, *destination, false, element_bytes, has_table);
}

#include "sim/datapath/kernels/shared.inc"

const Kernels *portable_kernels(void) {
    return &kernels;
}
