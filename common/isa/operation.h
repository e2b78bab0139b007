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

enum { MAX_STREAMS = 4 }; // of an operation's weights, and of its scale records

typedef enum { LAYOUT_NHWC, LAYOUT_NHCWB16 } Layout;
typedef enum {
    ROUND_DOUBLE,
    ROUND_TRUNCATE,  // towards zero
    ROUND_NATURAL,   // ties go up
    ROUND_DOUBLE_UP, // like ROUND_DOUBLE, but its first rounding takes ties up whatever the sign
    ROUND_SYMMETRIC, // ties go away from zero
    ROUND_FLOOR,
} Rounding;
typedef enum { UPSCALE_NONE, UPSCALE_NEAREST, UPSCALE_ZEROS } Upscale;

// The first three apply to ADD and SUB alone. With SCALE_EACH, every elementwise operation scales each operand in full
// and with no hidden shift, LRELU scales a negative input as operand B, and the output's scale applies to all results.
typedef enum { SCALE_BOTH_16, SCALE_A_32, SCALE_B_32, SCALE_EACH } OperandScaling;
typedef enum { ACCUMULATOR_INT32, ACCUMULATOR_INT40, ACCUMULATOR_FLOAT16, ACCUMULATOR_INT48 } Accumulator;
typedef enum { START_RESET, START_KEPT, START_FROM_IFM2 } AccumulatorStart;
typedef enum {
    FUNCTION_NONE,
    FUNCTION_TANH = 3, // this and the next are built in
    FUNCTION_SIGMOID,
    FUNCTION_TANH_TABLE, // this and the next interpolate a table over a range wider than 16 bits
    FUNCTION_SIGMOID_TABLE,
    FUNCTION_TABLE = 16, // the clip type is that of its input
} OutputFunction;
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

// How an OFM's axes are stored. The letters name the operation's axes in stored order: with WCH, element (y, x, c)
// goes to position (x, c, y).
typedef enum {
    STORE_AS_COMPUTED,
    STORE_WHC,
    STORE_HCW,
    STORE_WCH,
    STORE_CHW,
    STORE_CWH,
    STORE_REVERSED_H,
    STORE_REVERSED_W,
    STORE_REVERSED_C,
} Arrangement;

typedef struct {
    Extent extent; // an IFM's is before upscaling and padding, and 1 on a broadcast axis; an OFM's is as computed
    uint8_t region, element_bytes;
    bool is_signed;
    Layout layout;
    int32_t zero_point;
    int32_t width0, height0, height1; // of the tiles
    bool is_chained;                  // it lies in the chain buffer numbered `region`, and has no addresses
    bool is_absent;                   // it is not read or written at all: the OFM where accumulators are handed on
    uint8_t arrangement;              // an Arrangement; tiles, strides and bricks describe the map after it
    int64_t base[4], stride_y, stride_x, stride_c;
} FeatureMap;

// Where a box of the operation's elements lies in the map as it is stored.
Box stored_box(const FeatureMap *map, Box box);
// The same memory with its stored extent, and nothing left to rearrange.
FeatureMap stored_map(const FeatureMap *map);

// Where the element at this stored position lies in the map's region. Only a rearranged OFM needs stored_box first.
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
    uint32_t brick = (uint32_t)c / BRICK_DEPTH, lane = (uint32_t)c % BRICK_DEPTH;
    return row + brick * map->stride_c + ((int64_t)x * BRICK_DEPTH + lane) * map->element_bytes;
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

static inline bool scale_is_unit(Scale scale) {
    return scale.shift < 32 && scale.multiplier == 1U << scale.shift;
}

// One output channel's scale record.
typedef struct {
    int64_t bias;
    Scale scale;
} ChannelScale;

// One axis of a resize. Output `o` lies at input position (o * denominator + offset) / numerator.
typedef struct {
    int16_t numerator, denominator, offset;
} ResizeRatio;

// What a kernel operation computes, whatever its addresses and blocks.
typedef struct {
    Window y, x;
    Upscale upscale;
    Accumulator accumulator;
    AccumulatorStart start;
    bool always_divides; // an average pool, even without padding
    ResizeRatio resize_y, resize_x;

    bool swap_operands; // `ifm2` or the scalar is operand A, and `ifm` is B
    bool uses_scalar;   // in place of IFM2, whose type and zero point still apply
    int32_t scalar;
    OperandScaling operand_scaling;
    Scale a_scale, b_scale;
    Rounding operand_rounding, b_rounding; // only SCALE_EACH has the second, and then the first is A's
    // Double rounding acts as if the value had been shifted left, and the shift raised, by this many bits.
    uint8_t a_double_shift, b_double_shift, double_shift;

    bool global_scale; // `scale`, in place of per-channel records
    Scale scale;
    Rounding rounding;
    OutputFunction function;
    ClipType clip;
    int32_t min, max;
    bool skips_clamp;    // nothing saturates, and the OFM takes the low bits
    uint8_t table_bytes; // of a table's result, or 0 for the OFM's. With 4, interpolation keeps its 7 bits of fraction
} Arithmetic;

static inline bool looks_up_table(const Arithmetic *arithmetic) {
    return arithmetic->function >= FUNCTION_TANH_TABLE;
}

typedef struct {
    uint8_t region;
    int64_t offset, length;
} Span;

typedef enum { INDEXED_NONE, INDEXED_SOURCE, INDEXED_DESTINATION } Indexing;

typedef struct {
    Span source, destination;
    int dimensions;                                    // 1, 2 or 3
    int32_t sizes[2];                                  // rows and planes; the spans' length is that of one row
    int64_t source_strides[2], destination_strides[2]; // between rows and between planes

    // One side of a gather or scatter takes its rows' numbers from memory, as int32.
    Indexing indexing;
    int32_t largest_index;
    Span indices;         // of the first plane
    int64_t index_stride; // between planes
} Transfer;

static inline int32_t transfer_rows(const Transfer *dma) {
    return dma->dimensions > 1 ? dma->sizes[0] : 1;
}

static inline int32_t transfer_planes(const Transfer *dma) {
    return dma->dimensions > 2 ? dma->sizes[1] : 1;
}

static inline bool side_is_indexed(const Transfer *dma, bool destination) {
    return dma->indexing == (destination ? INDEXED_DESTINATION : INDEXED_SOURCE);
}

// Where a row starts. On an indexed side, `row` is the index.
static inline int64_t transfer_row_offset(const Transfer *dma, bool destination, int32_t plane, int32_t row) {
    const int64_t *strides = destination ? dma->destination_strides : dma->source_strides;
    return (destination ? dma->destination : dma->source).offset + row * strides[0] + plane * strides[1];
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
    int32_t parameter; // a wait: how many may remain unfinished; STOP, IRQ and PMU_MASK: the mask; a branch: its word

    // How it runs, which changes no value. On every generation:
    Extent block;
    bool part_kernel_first;
    uint8_t blockdep;
    // And on its own:
    GenerationId generation;
    union {
        U55Execution u55;
        U85Execution u85;
    };
} Operation;

typedef LIST(Operation) OperationList;

// Where an operand of a kernel operation is. A chain buffer hands one operation's result to the next inside the NPU.
typedef enum { STORAGE_NONE, STORAGE_MEMORY, STORAGE_SCALAR, STORAGE_CHAIN } OperandStorage;

static inline OperandStorage map_storage(const FeatureMap *map) {
    return map->is_absent ? STORAGE_NONE : map->is_chained ? STORAGE_CHAIN : STORAGE_MEMORY;
}

static inline OperandStorage ifm2_storage(const Operation *operation) {
    if (!is_binary(operation->kind))
        return operation->kind == OPERATION_MATMUL || operation->arithmetic.start == START_FROM_IFM2 ? STORAGE_MEMORY
                                                                                                     : STORAGE_NONE;
    return operation->arithmetic.uses_scalar ? STORAGE_SCALAR : map_storage(&operation->ifm2);
}

// Whether it reads IFM2 from memory.
static inline bool reads_ifm2(const Operation *operation) {
    return ifm2_storage(operation) == STORAGE_MEMORY;
}

// Whether it reads IFM from memory.
static inline bool reads_ifm(const Operation *operation) {
    return map_storage(&operation->ifm) == STORAGE_MEMORY;
}

static inline bool writes_ofm(const Operation *operation) {
    return map_storage(&operation->ofm) == STORAGE_MEMORY;
}

// The links of a chain follow each other, with at most DMA_WAITs between them. All but the last have a chained OFM, and
// all but the first continue it. For hazards and for time, a chain is one operation.
enum { MAX_CHAIN_LINKS = 4 };

static inline bool continues_chain(const Operation *operation) {
    return operation->ifm.is_chained || operation->ifm2.is_chained;
}

// The products that go into the OFM's own elements. Lanes of a block that lie beyond the OFM are not counted.
static inline int64_t operation_macs(const Operation *operation) {
    if (!has_weights(operation->kind) && operation->kind != OPERATION_MATMUL)
        return 0;
    const Extent *ofm = &operation->ofm.extent;
    int64_t taps = (int64_t)operation->arithmetic.y.taps * operation->arithmetic.x.taps;
    int64_t inputs = reads_all_channels(operation->kind) ? operation->ifm.extent.depth : 1;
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

// Whether a pool divides its sum by the number of taps that are not padding. An average pool that does not is a sum.
static inline bool divides_by_taps(OperationKind kind, const Arithmetic *arithmetic) {
    return kind == OPERATION_AVERAGE_POOL && (arithmetic->always_divides || is_padded(arithmetic));
}

// Whether a kernel operation takes a bias and a scale for each channel from its scale streams.
static inline bool reads_scale_records(const Operation *operation) {
    return !operation->arithmetic.global_scale && has_trait(operation->kind, TRAIT_RECORDS) &&
           !operation->ofm.is_absent && !divides_by_taps(operation->kind, &operation->arithmetic);
}
