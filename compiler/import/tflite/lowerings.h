// The operators that can run on the NPU, each with the function that turns it into parts.
#pragma once

#include "common/base/integers.h"
#include "compiler/import/tflite/importer.h"

// Adds the parts that compute `op`, or returns GIVE_UP(builder, ...). It is only called for an operator that the
// reference interpreter supports, that has no floating-point tensor, and whose data input has one of its row's types.
typedef bool LowerFunction(Builder *builder, const Operator *op);

// Sets of element types.
enum {
    TYPES_8_BIT = 1 << TYPE_INT8 | 1 << TYPE_UINT8,
    TYPES_QUANTISED = TYPES_8_BIT | 1 << TYPE_INT16,
    TYPES_SIGNED = 1 << TYPE_INT8 | 1 << TYPE_INT16,
    TYPES_INT32 = 1 << TYPE_INT32,
    TYPES_INTEGER = TYPES_QUANTISED | TYPES_INT32,
    TYPES_BOOL = 1 << TYPE_BOOL,
    TYPES_MOVABLE = TYPES_INTEGER | 1 << TYPE_INT64 | 1 << TYPE_BOOL,
};

// A file can name a type that is newer than any of these sets.
static inline bool type_is_among(DataType type, int32_t types) {
    return type < TYPE_COUNT && has_bit(types, (int)type);
}

typedef struct {
    OpCode code;
    Switch enabled_by;
    LowerFunction *lower;
    unsigned types;          // of the data input
    const char *constraints; // for the manual: a sentence on what else must hold, or ""
} Lowering;

extern const Lowering lowerings[];
extern const int lowering_count;

// What an NPU with comparisons, which is the U85, has besides. A row here replaces one above.
extern const Lowering further_lowerings[];
extern const int further_lowering_count;

static inline bool takes_further_lowerings(const CompileOptions *options) {
    return limits_of(options->target.npu)->sizes[OPERATION_GREATER].known_inputs;
}

// Both give NULL if there is none. The first is for any NPU that has one.
const Lowering *lowering_for(OpCode code);
const Lowering *lowering_on_target(const Builder *builder, OpCode code);

// docs/use/operators.md, as it must be.
const char *lowerings_page(Arena *arena);
