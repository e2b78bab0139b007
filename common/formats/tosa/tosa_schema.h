// The tables of a .tosa file, and the numbers of their fields.
#pragma once

#include "common/formats/flatbuffers/flatbuffer.h"
#include "common/graph/tosa.h"

#define TOSA_IDENTIFIER "TOSA"

enum { ROOT_VERSION, ROOT_REGIONS };
enum { VERSION_MAJOR, VERSION_MINOR, VERSION_PATCH, VERSION_DRAFT };
enum { REGION_NAME, REGION_BLOCKS };
enum { BLOCK_NAME, BLOCK_OPERATORS, BLOCK_TENSORS, BLOCK_INPUTS, BLOCK_OUTPUTS, BLOCK_SHAPES };
enum { NODE_OP, NODE_ATTRIBUTE_TYPE, NODE_ATTRIBUTE, NODE_INPUTS, NODE_OUTPUTS };
enum {
    VALUE_NAME,
    VALUE_SHAPE,
    VALUE_TYPE,
    VALUE_DATA,
    VALUE_VARIABLE,
    VALUE_UNRANKED,
    VALUE_VARIABLE_NAME,
    VALUE_OFFSET,
    VALUE_SIZE
};
enum { SHAPE_NAME, SHAPE_RANK, SHAPE_DATA };

typedef enum {
    DTYPE_BOOL = 1,
    DTYPE_INT4,
    DTYPE_INT8,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT48,
    DTYPE_FP32,
    DTYPE_SHAPE = 10
} TosaType;

enum { INT48_BYTES = 6 };

extern const FlatLayout tosa_root, tosa_version, tosa_region, tosa_block, tosa_node, tosa_value, tosa_shape;

// An operator's attribute table has the operator's own number in the union.
const FlatLayout *tosa_attribute_layout(OpCode code);

// `input` is the operator's first.
bool tosa_read_attributes(OpCode code, const FlatRecord *record, const Tensor *input, TosaAttributes *attributes,
                          Error *error);
FlatRecord tosa_write_attributes(Arena *arena, OpCode code, const Tensor *input, const TosaAttributes *attributes);
