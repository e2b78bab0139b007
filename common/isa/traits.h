// The kinds of operation, and what each one is. The order of the enum means nothing.
#pragma once

#include <stdbool.h>

typedef enum {
    OPERATION_CONV,
    OPERATION_DEPTHWISE,
    OPERATION_MAX_POOL,
    OPERATION_AVERAGE_POOL,
    OPERATION_REDUCE_SUM,
    OPERATION_MUL,
    OPERATION_ADD,
    OPERATION_SUB,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_LRELU,
    OPERATION_ABS,
    OPERATION_CLZ,
    OPERATION_SHR,
    OPERATION_SHL,
    OPERATION_MATMUL, // a 1x1 convolution whose weight for output o and input i is element (0, o, i) of IFM2
    OPERATION_SUM_POOL,
    OPERATION_MIN_POOL,
    OPERATION_ARGMAX_X,
    OPERATION_ARGMAX_Y,
    OPERATION_NULL_POOL, // it reads no IFM, and leaves the accumulators as they start
    OPERATION_RESIZE_BILINEAR,
    OPERATION_RESIZE_NEAREST,
    OPERATION_RESIZE_REPLICATE,
    OPERATION_LSR,
    OPERATION_DIV,
    OPERATION_EQUAL,
    OPERATION_NOT_EQUAL,
    OPERATION_GREATER_EQUAL,
    OPERATION_GREATER,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_NOT,
    OPERATION_AND_NOT,
    OPERATION_DMA,
    OPERATION_DMA_WAIT,
    OPERATION_KERNEL_WAIT,
    OPERATION_IRQ,
    OPERATION_PMU_MASK,
    OPERATION_BRANCH,
    OPERATION_BRANCH_IF, // on bit 0 of the last OFM
    OPERATION_STOP,
} OperationKind;

enum { OPERATION_KIND_COUNT = OPERATION_STOP + 1 };

enum {
    TRAIT_WEIGHTS = 1 << 0,
    TRAIT_POOL = 1 << 1, // a window over each channel on its own, without weights
    TRAIT_ALL_CHANNELS = 1 << 2,
    TRAIT_ELEMENTWISE = 1 << 3,
    TRAIT_BINARY = 1 << 4,
    TRAIT_BITWISE = 1 << 5,  // it works on the bits of a word
    TRAIT_UNSCALED = 1 << 6, // an elementwise result that the output's scale does not apply to
    TRAIT_KERNEL = 1 << 7,   // it makes an OFM
    TRAIT_TRANSFER = 1 << 8,
    TRAIT_RECORDS = 1 << 9, // it can take a bias and a scale for each channel
    TRAIT_RESIZE = 1 << 10,
    TRAIT_COMPARISON = 1 << 11, // it gives -1 for true and 0 for false
    TRAIT_BRANCH = 1 << 12,
};

typedef struct {
    const char *name;
    unsigned traits;
} OperationInfo;

extern const OperationInfo operation_table[OPERATION_KIND_COUNT];

// "CONV", "MAX_POOL", "DMA_WAIT"...
static inline const char *operation_name(OperationKind kind) {
    return operation_table[kind].name;
}

// Whether it has any of these.
static inline bool has_trait(OperationKind kind, unsigned traits) {
    return operation_table[kind].traits & traits;
}

static inline bool is_kernel_operation(OperationKind kind) {
    return has_trait(kind, TRAIT_KERNEL);
}

// A kernel operation or a DMA: it joins a queue, and runs while later commands are read.
static inline bool is_queued(OperationKind kind) {
    return has_trait(kind, TRAIT_KERNEL | TRAIT_TRANSFER);
}

static inline bool has_weights(OperationKind kind) {
    return has_trait(kind, TRAIT_WEIGHTS);
}

static inline bool is_elementwise(OperationKind kind) {
    return has_trait(kind, TRAIT_ELEMENTWISE);
}

static inline bool is_binary(OperationKind kind) {
    return has_trait(kind, TRAIT_BINARY);
}

static inline bool is_resize(OperationKind kind) {
    return has_trait(kind, TRAIT_RESIZE);
}

static inline bool uses_accumulators(OperationKind kind) {
    return has_trait(kind, TRAIT_WEIGHTS | TRAIT_POOL | TRAIT_ALL_CHANNELS);
}

// Whether each output channel reads every input channel, and not just its own.
static inline bool reads_all_channels(OperationKind kind) {
    return has_trait(kind, TRAIT_ALL_CHANNELS);
}
