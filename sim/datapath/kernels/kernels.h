// The hot loops. They work on batches of cells, where a cell is 16 channels of one pixel, and know nothing of
// operations. Each instruction set compiles its own copy of the *.inc files.
#pragma once

#include "sim/datapath/kernels/arithmetic.h"

enum { LANES = BRICK_DEPTH, BATCH_CELLS = 72, BATCH_BRICKS = 3 };

typedef struct {
    _Alignas(64) int32_t lane[LANES];
} Cell;

typedef struct {
    _Alignas(64) int64_t lane[LANES];
} WideCell;

// How much of a NarrowScale is needed. Each has a loop of its own.
typedef enum {
    STEPS_BIAS,      // the scale is 1
    STEPS_HIGH_WORD, // as the next, where `ties_below` changes nothing and each lane shifts right
    STEPS_PRODUCT,   // the bias is part of the addend, nothing shifts left, and no multiplier has its top bit set
    STEPS_ALL,
} ScaleSteps;

// Scaling in 32-bit lanes, with a product and an addend of 64 bits:
//     q = (((sum + bias) << left) * multiplier + addend) >> 31
//     result = (q - (q < ties_below)) >> right
typedef struct {
    Cell multiplier, addend_low, addend_high, right, ties_below, bias, left;
    ScaleSteps steps;
    ScaleSteps steps_above_zero; // if every negative result is clamped, so that it does not matter how it is rounded
} NarrowScale;

// And in 64-bit lanes: result = (v * multiplier + half + (v < 0 ? if_negative : 0)) >> shift.
typedef struct {
    WideCell bias, multiplier, half, if_negative, shift;
} WideScale;

// How pixels are copied into a patch, where each has its channels side by side. In a patch, 8-bit elements are unsigned
// (but see WeightLayout) and 16-bit ones signed, which `flip` sees to.
typedef struct {
    const uint8_t *region_end;
    int64_t row_pitch, pixel_pitch, brick_pitch;
    int64_t to_row_pitch, to_pixel_pitch;
    int from_bytes, to_bytes;
    uint16_t flip;
    bool doubles; // output pixel i is source pixel (first + i) / 2; otherwise `first` is 0
} PixelCopy;

// Part of a window: `terms` places in the patch, from `offset` bytes after the window's first element.
typedef struct {
    int64_t offset;
    int32_t terms;
    int64_t to_partner; // a depthwise convolution's run is one term, of two taps that lie these many bytes apart
} TapRun;

// What is left of a term's weights where they are too large for one multiplication. See byte_pairs.h.
typedef struct {
    int32_t run, term; // its place in the window
    const Cell *weights;
} ExtraTerm;

typedef struct {
    const ExtraTerm *items;
    int64_t count;
} ExtraTerms;

// A batch of windows in a patch. Its terms take the weights in order, from `first_term` on.
typedef struct {
    uint8_t *const *origins;
    int count;
    int element_bytes;
    const TapRun *runs;
    int run_count;
    int64_t term_bytes;
    const Cell *weights;
    int64_t first_term;
    int64_t brick_weights; // the terms of a whole window, which is the cells from one brick's weights to the next's
    ExtraTerms extra;      // of the brick
    bool ends_in_half;     // no more than half of the last brick's channels exist, so the rest may be skipped
} WindowBatch;

typedef enum { REDUCE_SUM, REDUCE_MAX, REDUCE_MIN } WindowReduction;

static inline int32_t reduction_start(WindowReduction reduction) {
    return reduction == REDUCE_MAX ? INT32_MIN : reduction == REDUCE_MIN ? INT32_MAX : 0;
}

// Evenly spaced cells of 8 or 16-bit elements, at most 65,536 of them.
typedef struct {
    const uint8_t *from;
    int64_t pitch;
    int32_t taps;
    int element_bytes;
    bool is_signed;
} TapLine;

typedef struct {
    int32_t tap, element;
} Winner;

// An operand's cells in memory. Each lane gets (element - zero_point) * factor.
typedef struct {
    uint8_t *const *addresses;
    const uint8_t *region_end;
    int element_bytes;
    bool is_signed;
    bool repeats; // the first element stands for all lanes
    int32_t zero_point, factor;
} Source;

// The first `lanes` of cell i go to addresses[i] + offset.
typedef struct {
    uint8_t *const *addresses;
    int64_t offset;
    int lanes;
} Destination;

// Two positions, and the weight of each.
typedef struct {
    int32_t places[2], weights[2];
} Blend;

// How a convolution's weights for one brick are stored. A term is always four bytes of one channel's weights.
typedef enum {
    WEIGHTS_IN_LANES,                 // a cell for each term, with two 16-bit weights in a lane
    WEIGHTS_IN_LANES_OF_BYTES,        // the same, or four 8-bit weights where they and the patch allow it
    WEIGHTS_IN_LANES_OF_SIGNED_BYTES, // the same, and with 8-bit weights the patch is signed
    WEIGHTS_IN_LANES_OF_BYTE_PAIRS,   // like the second, but two products must add up within 16 bits
    WEIGHTS_IN_ROWS,                  // 16 bits each, one channel after another; runs are multiples of ROW_TERMS long
} WeightLayout;

enum { ROW_TERMS = 4 };

typedef struct Kernels {
    WeightLayout weight_layout;
    int bricks_at_once; // that a convolution does best

    // Up to 16 elements after each row's last pixel are overwritten.
    void (*copy_pixels)(const PixelCopy *copy, const uint8_t *from, int32_t first, Extent extent, uint8_t *to);

    // A term is four bytes of the patch, times four bytes of each channel's weights.
    void (*convolve)(const WindowBatch *batch, int bricks, Cell sums[][BATCH_CELLS]);
    // A term is two taps of 16 channels in a 16-bit patch, `offset` bytes further on. Its weights are the halves of
    // each lane, and have been through arrange_pairs.
    void (*convolve_depthwise)(const WindowBatch *batch, int64_t offset, Cell *sums);
    void (*arrange_pairs)(Cell *weights, int64_t count);
    // A term is one tap of 16 channels.
    void (*reduce_windows)(const WindowBatch *batch, WindowReduction reduction, int64_t offset, Cell *sums);
    // For each of the first `lanes`, the first of its largest elements.
    void (*find_largest)(const TapLine *line, int lanes, Winner *winners);

    void (*load)(const Source *source, int count, Cell *cells);
    void (*fill)(int32_t value, int count, Cell *cells);
    // Each address is a whole pixel, whose sum goes to lane 0.
    void (*sum_channels)(const Source *source, int count, int32_t depth, int64_t brick_pitch, WideCell *sums);
    // In these, `b` is ignored by a unary operation, and by LRELU it is the input as scaled if negative. LSR
    // takes `a` as an unsigned word, and a division by 0 gives 0.
    void (*combine)(OperationKind kind, Cell *a, const Cell *b, int count);
    void (*combine_wide)(OperationKind kind, Rounding rounding, const Cell *a, const Cell *b, int count,
                         WideCell *results);
    void (*blend)(const Cell *cells, const Blend *blends, int count, Cell *sums);
    // Adds to each of `sums` the product of `inputs` and the next `depth` weights.
    void (*multiply_rows)(const int16_t *inputs, const int16_t *weights, int32_t depth, int32_t outputs, int64_t *sums);
    // Adds to `totals`, which start from `start` if it is not NULL.
    void (*accumulate_wide)(const Cell *sums, const WideCell *start, int count, WideCell *totals);

    void (*scale)(const NarrowScale *scale, const Cell *sums, int count, Cell *results);
    void (*scale_wide)(const WideScale *scale, const WideCell *sums, int count, bool wraps,
                       Cell *results); // or saturates
    // Makes the first `lanes` their output_value(). The stage is not OUTPUT_CLAMP.
    void (*apply_stage)(const OutputStage *stage, int count, int lanes, Cell *results);
    // Scales, clamps and stores. The stage is OUTPUT_CLAMP, or OUTPUT_TABLE with 8-bit entries.
    void (*store)(const NarrowScale *scale, const OutputStage *stage, const Cell *sums, int count,
                  const Destination *destination);
} Kernels;

#define UNROLLED _Pragma("GCC unroll 8")

// Returns `from`, or a copy of the rest of the region if fewer than `size` bytes are left.
static inline const uint8_t *readable(const uint8_t *from, int size, const uint8_t *region_end, Cell *spare) {
    if (__builtin_expect(region_end - from >= size, 1))
        return from;
    *spare = (Cell){0};
    return memcpy(spare, from, region_end - from);
}

// The first `count` bytes of `low` and then `high`, which is fewer than all 16.
static inline __attribute__((always_inline)) void store_few_bytes(uint8_t *to, uint64_t low, uint64_t high, int count) {
    uint64_t rest = low;
    if (count & 8) {
        memcpy(to, &rest, 8);
        rest = high;
        to += 8;
    }
    UNROLLED for (int piece = 4; piece > 0; piece /= 2) if (count & piece) {
        memcpy(to, &rest, piece);
        rest >>= 8 * piece;
        to += piece;
    }
}

// Each gives NULL if this host cannot run them.
const Kernels *portable_kernels(void);
const Kernels *avx2_kernels(void);
const Kernels *avx512_kernels(void);
const Kernels *neon_kernels(void);
const Kernels *dotprod_kernels(void);
