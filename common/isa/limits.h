// What a generation's kernel operations may compute, as data, and the one check against it. The compiler holds its
// parts to it and the checker a stream's operations.
#pragma once

#include "common/isa/operation.h"

enum { MAX_BLOCKDEP = 7 }; // of any generation

typedef struct {
    int32_t height, area; // after dilation
} KernelLimit;

// Sets of element sizes. Each size in bytes is its own bit.
enum { SIZES_NARROW = 1 | 2, SIZES_32 = 4, SIZES_ANY = SIZES_NARROW | SIZES_32, SIZES_64 = 8 };

typedef struct {
    uint8_t inputs;       // 0 if the generation lacks the operation
    uint8_t known_inputs; // those of them that the compiler may use
    uint8_t outputs;
} SizeLimit;

typedef struct {
    int32_t extent;                // a feature map's height, width and depth
    int32_t stride, dilation;      // of a window
    int32_t pad_before, pad_after; // top and left; bottom and right
    KernelLimit convolution, pool;
    int32_t sub_kernel; // the side of the pieces that a kernel is cut into, and of the largest padded average
    int32_t weight_sum; // of absolute weights, for one output channel
    Extent block;
    int blockdep, kernels_in_flight;
    int32_t operand_multiplier; // the largest of ADD and SUB that is known to work, where both operands have one
    int chain_links;            // the most operations in a chain; 0 without chains
    bool rearranges, has_branches, has_indexed_dma;
    SizeLimit sizes[OPERATION_KIND_COUNT];

    // Whether it is publicly known what these compute.
    unsigned known_roundings; // a bit for each Rounding
    bool knows_padded_average, knows_32_bit_scalar;
} Limits;

static inline KernelLimit kernel_limit(const Limits *limits, OperationKind kind) {
    return has_weights(kind) ? limits->convolution : limits->pool;
}

// `height` and `width` are after dilation.
static inline bool kernel_is_within(const Limits *limits, OperationKind kind, int64_t height, int64_t width) {
    return height <= kernel_limit(limits, kind).height && height * width <= kernel_limit(limits, kind).area;
}

// What a part and a kernel operation have in common.
typedef struct {
    OperationKind kind;
    const Arithmetic *arithmetic;
    struct {
        Extent extent;
        int element_bytes; // 0 for an IFM2 that is not read from memory
        bool is_signed;
        int32_t zero_point;
    } ifm, ifm2, ofm;
} Computation;

Computation computation_of(const Operation *operation);

typedef enum {
    BREACH_ILLEGAL,     // the hardware does not accept it
    BREACH_LIMIT,       // it is beyond a documented limit
    BREACH_UNSPECIFIED, // what it computes is not publicly known
    BREACH_UNTRIED,     // the compiler avoids it, but it is no fault in another's stream
    BREACH_BUFFERS,     // a block that is misshapen, or has less room than the rule gives it
    BREACH_OVERRUN,     // a block that cannot fit its buffers
} Breach;

// Receives each breach, with a sentence about the operation that ends in what to do instead.
typedef struct {
    void (*found)(void *context, Breach breach, const char *text);
    void *context;
} BreachSink;

void report_breach(const BreachSink *sink, Breach breach, const char *format, ...) PRINTF_LIKE(3);
void report_unspecified(const BreachSink *sink, const char *construct, const char *instead);

void require_aligned(const BreachSink *sink, const char *owner, const char *what, int64_t value, int multiple);

void find_breaches(const Limits *limits, const Computation *computation, const BreachSink *sink);

// False, with the first breach of any kind as an ERROR_CHECK, if there is one.
bool is_within_limits(const Limits *limits, const Computation *computation, Error *error);
