// An operation with the registers that it uses, in plain signed values. The decoder makes these from a command stream
// and the compiler makes a command stream from them; the datapath, timing engine and checker see nothing else.
#pragma once

#include "common/base/error.h"
#include "common/base/list.h"
#include "common/isa/execution.h"
#include "common/isa/traits.h"
#include "common/target/npu_config.h"

// The NPU's own memory, which holds its tables. A stream names it only as a DMA's destination.
enum { REGION_INTERNAL = REGION_COUNT };

enum { MAX_STREAMS = 2 }; // of an operation's weights, and of its scale records

typedef enum { LAYOUT_NHWC, LAYOUT_NHCWB16 } Layout;
typedef enum { ROUND_DOUBLE, ROUND_TRUNCATE, ROUND_NATURAL } Rounding;
typedef enum { UPSCALE_NONE, UPSCALE_NEAREST, UPSCALE_ZEROS } Upscale;
typedef enum { SCALE_BOTH_16, SCALE_A_32, SCALE_B_32 } OperandScaling;
typedef enum { ACCUMULATOR_INT32, ACCUMULATOR_INT40, ACCUMULATOR_FLOAT16 } Accumulator;
typedef enum { FUNCTION_NONE, FUNCTION_TANH = 3, FUNCTION_SIGMOID = 4, FUNCTION_TABLE = 16 } OutputFunction;
typedef enum { CLIP_OFM, CLIP_UINT8 = 2, CLIP_INT8 = 3, CLIP_INT16 = 5 } ClipType;

static inline bool clamp_is_signed(ClipType clip, bool ofm_is_signed) {
    return clip == CLIP_OFM ? ofm_is_signed : clip != CLIP_UINT8;
}

static inline int clamp_bytes(ClipType clip, int ofm_bytes) {
    return clip == CLIP_OFM ? ofm_bytes : clip == CLIP_INT16 ? 2 : 1;
}

typedef struct {
    int32_t y, x, c;
    Extent extent;
} Box;

typedef struct {
    Extent extent; // as stored: the IFM's is before upscaling and padding, and IFM2's is 1 on a broadcast axis
    uint8_t region, element_bytes;
    bool is_signed;
    Layout layout;
    int32_t zero_point;
    int32_t width0, height0, height1; // of the tiles
    bool is_chained;                  // it lies in the chain buffer numbered `region`, and has no addresses
    int64_t base[4], stride_y, stride_x, stride_c;
} FeatureMap;

// Where element (y, x, c) lies in the map's region.
static inline int64_t element_offset(const FeatureMap *map, int32_t y, int32_t x, int32_t c) {
    int tile = x >= map->width0;
    x -= tile ? map->width0 : 0;
    int32_t height = tile ? map->height1 : map->height0;
    if (y >= height) {
        y -= height;
        tile += 2;
    }
    int64_t row = map->base[tile] + y * map->stride_y;
    if (map->layout == LAYOUT_NHWC)
        return row + x * map->stride_x + (int64_t)c * map->element_bytes;
    return row + c / BRICK_DEPTH * map->stride_c + ((int64_t)x * BRICK_DEPTH + c % BRICK_DEPTH) * map->element_bytes;
}

// The window of taps along one axis. Elementwise operations have one tap, stride 1, dilation 1 and no padding.
typedef struct {
    int32_t taps, stride, dilation, pad_before, pad_after;
} Window;

#define ONE_TAP ((Window){.taps = 1, .stride = 1, .dilation = 1})

static inline int32_t window_span(const Window *window) {
    return (window->taps - 1) * window->dilation + 1;
}

// How many input positions, after upscaling and without padding, `outputs` windows cover.
static inline int32_t window_inputs(const Window *window, int32_t outputs) {
    return (outputs - 1) * window->stride + window_span(window) - window->pad_before - window->pad_after;
}

typedef struct {
    uint32_t multiplier;
    uint8_t shift;
} Scale;

// One output channel's scale record.
typedef struct {
    int64_t bias;
    Scale scale;
} ChannelScale;

// What a kernel operation computes, whatever its addresses and blocks.
typedef struct {
    Window y, x;
    Upscale upscale;
    Accumulator accumulator;

    bool swap_operands;
    bool uses_scalar; // in place of IFM2, whose type and zero point still apply
    int32_t scalar;
    OperandScaling operand_scaling;
    Scale a_scale, b_scale;
    Rounding operand_rounding;

    bool global_scale; // `scale`, in place of per-channel records
    Scale scale;
    Rounding rounding;
    OutputFunction function;
    ClipType clip;
    int32_t min, max;
} Arithmetic;

typedef struct {
    uint8_t region;
    int64_t offset, length;
} Span;

typedef struct {
    Span source, destination;
    int dimensions;   // 1, or 2 or 3 on the U65
    int32_t sizes[2]; // rows and planes; the spans' length is that of one row
    int64_t skips[2];
    bool source_has_gaps; // the skips apply to the source and not to the destination; the other side is dense
} Transfer;

static inline int32_t transfer_rows(const Transfer *dma) {
    return dma->dimensions > 1 ? dma->sizes[0] : 1;
}

static inline int32_t transfer_planes(const Transfer *dma) {
    return dma->dimensions > 2 ? dma->sizes[1] : 1;
}

typedef struct {
    OperationKind kind;
    // Words [first_word, end_word) of the stream set its registers and, with the last of them, issue it.
    int32_t first_word, end_word;

    // What it computes. A kernel operation:
    FeatureMap ifm, ifm2, ofm;
    Arithmetic arithmetic;
    Span weights[MAX_STREAMS], scales[MAX_STREAMS]; // of length 0 where unused
    uint8_t table_index;
    // The others:
    Transfer dma;
    int32_t parameter; // a wait: how many may remain unfinished; STOP, IRQ and PMU_MASK: the mask

    // How it runs, which changes no value. On every generation:
    Extent block;
    bool part_kernel_first;
    uint8_t blockdep;
    // And on its own:
    GenerationId generation;
    union {
        U55Execution u55;
    };
} Operation;

typedef LIST(Operation) OperationList;

// Where an operand of a kernel operation is. A chain buffer hands one operation's result to the next inside the NPU.
typedef enum { STORAGE_NONE, STORAGE_MEMORY, STORAGE_SCALAR, STORAGE_CHAIN } OperandStorage;

static inline OperandStorage map_storage(const FeatureMap *map) {
    return map->is_chained ? STORAGE_CHAIN : STORAGE_MEMORY;
}

static inline OperandStorage ifm2_storage(const Operation *operation) {
    if (!is_binary(operation->kind))
        return STORAGE_NONE;
    return operation->arithmetic.uses_scalar ? STORAGE_SCALAR : map_storage(&operation->ifm2);
}

// Whether it reads IFM2 from memory.
static inline bool reads_ifm2(const Operation *operation) {
    return ifm2_storage(operation) == STORAGE_MEMORY;
}

// The products that go into the OFM's own elements. Lanes of a block that lie beyond the OFM are not counted.
static inline int64_t operation_macs(const Operation *operation) {
    if (!has_weights(operation->kind))
        return 0;
    const Extent *ofm = &operation->ofm.extent;
    int64_t taps = (int64_t)operation->arithmetic.y.taps * operation->arithmetic.x.taps;
    int64_t inputs = operation->kind == OPERATION_CONV ? operation->ifm.extent.depth : 1;
    int64_t macs; // a damaged stream can ask for more than fits
    return __builtin_mul_overflow((int64_t)ofm->height * ofm->width * ofm->depth, taps * inputs, &macs) ? 0 : macs;
}

static inline bool is_padded(const Arithmetic *arithmetic) {
    return arithmetic->y.pad_before || arithmetic->y.pad_after || arithmetic->x.pad_before || arithmetic->x.pad_after;
}

// Whether each output pixel reads just the input pixel in its own place: no stride, padding or upscaling either.
static inline bool has_one_tap(const Arithmetic *arithmetic) {
    const Window *y = &arithmetic->y, *x = &arithmetic->x;
    return y->taps == 1 && x->taps == 1 && y->stride == 1 && x->stride == 1 && !is_padded(arithmetic) &&
           arithmetic->upscale == UPSCALE_NONE;
}

// Whether a kernel operation takes a bias and a scale for each channel from its scale streams.
static inline bool reads_scale_records(const Operation *operation) {
    if (operation->arithmetic.global_scale || operation->kind == OPERATION_MAX_POOL ||
        is_elementwise(operation->kind) || !is_kernel_operation(operation->kind))
        return false;
    return operation->kind != OPERATION_AVERAGE_POOL || !is_padded(&operation->arithmetic);
}
