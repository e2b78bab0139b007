// The compiler's middle form. A front end turns a network into a program, and the scheduler turns that into operations.
//
// A program is a list of parts that run in order on buffers of plain bytes. A part is one NPU operation within the
// hardware's limits on windows and extents, an indexed copy, or one operator left to the CPU. It says nothing of
// blocks, stripes, layouts or addresses. Each byte is written once, before it is read; only a variable's buffer is
// written again, and an input's, by parts that depend on every reader of the bytes that they replace.
#pragma once

#include "common/base/list.h"
#include "common/graph/tensor.h"
#include "common/isa/operation.h"
#include "compiler/ir/switches.h"

enum { NO_BUFFER = -1, NO_PART = -1 };

typedef enum { AXIS_Y, AXIS_X, AXIS_C, AXIS_COUNT } Axis;

static inline int32_t *extent_along(Extent *extent, Axis axis) {
    return axis == AXIS_Y ? &extent->height : axis == AXIS_X ? &extent->width : &extent->depth;
}

static inline int32_t lines_of(Extent extent, Axis axis) {
    return *extent_along(&extent, axis);
}

static inline int32_t *origin_along(Box *box, Axis axis) {
    return axis == AXIS_Y ? &box->y : axis == AXIS_X ? &box->x : &box->c;
}

typedef struct {
    const char *name;
    int64_t bytes;
    const void *constant; // its contents, if they are known when compiling
} Buffer;

// Element (y, x, c) is at byte offset + y*stride_y + x*stride_x + c*type_bytes(type) of the buffer. Strides may be
// swapped, negative or, when reading, zero. The scheduler can brick and cascade a buffer only if all its views are
// boxes of one dense height x width x depth array, so a lowering keeps a tensor's own shape where it can.
typedef struct {
    int buffer;
    int64_t offset, stride_y, stride_x;
    Extent extent;
    DataType type;
    int32_t zero_point;
} View;

// Parts that share a filter by pointer share its encoding.
typedef struct {
    int32_t outputs, height, width, inputs; // a depthwise filter has one input
    const int16_t *weights;                 // in that order, with the zero point removed
} Filter;

// Weight streams that earlier parts wrote, one after the other. They are depth-first, for blocks of this depth.
typedef struct {
    int32_t block_depth;
    int32_t bytes[MAX_STREAMS];
} WeightStreams;

enum { INDEXED_TABLE, INDEXED_INDICES, INDEXED_UPDATES, INDEXED_OUTPUT, INDEXED_OPERANDS };

// A gather, or with updates a scatter, of whole buffers. Each plane has a table of rows, and `picks` int32 indices that
// lie within it.
typedef struct {
    int buffers[INDEXED_OPERANDS];
    int64_t planes, rows, picks, row_bytes;
} IndexedCopy;

typedef struct {
    int source;             // the source model's operator
    bool is_opaque;         // a CPU operator or an indexed copy, for which only the next three fields count
    IndexedCopy *indexed;   // if set, the DMA takes the CPU's place
    int cpu_operator;       // in the program's operators
    const char *cpu_reason; // why, and what to change

    OperationKind kind;
    View input, input2, output; // input2 has NO_BUFFER unless it is read from memory; an extent of 1 broadcasts
    Arithmetic arithmetic;      // pad_after is what the last window really uses
    const Filter *filter;       // with has_weights(kind)
    const ChannelScale *scales; // one for each output channel, or NULL
    Bytes table;                // with FUNCTION_TABLE: 256, 1024 or 2048 bytes
    Arrangement arrangement;    // of a copy that transposes, or reverses its channels; `output` is as it is stored
    WeightStreams streams;      // of a MATMUL whose input2 holds those, and no matrix
} Part;

// Such a part runs as a convolution, with its windows and scale records.
static inline bool reads_weight_streams(const Part *part) {
    return part->streams.block_depth > 0;
}

static inline bool runs_on_cpu(const Part *part) {
    return part->is_opaque && !part->indexed;
}

// Whether its outputs lie elsewhere than a window over its inputs would put them. It cannot be reshaped, and at most
// cut into rows.
static inline bool is_whole_part(const Part *part) {
    return part->arrangement || part->kind == OPERATION_MATMUL || is_resize(part->kind);
}

typedef enum { PART_INPUT, PART_INPUT2, PART_OUTPUT, PART_OPERANDS } PartOperand;

// A tensor of the source network. The caller and the CPU know a buffer only through these.
typedef struct {
    int64_t bytes;
    Extent extent;
    DataType type;
    int32_t zero_point;
    bool is_constant; // the container holds its values, so it needs no buffer
} ProgramTensor;

// An operator of the source network: what the compiler must know to name it, and to leave it to the CPU.
typedef struct {
    const char *name;
    Switch lowering;         // what to disable if its parts are faulty
    IntList inputs, outputs; // tensors
    bool has_side_effects;   // it runs even if nothing reads its outputs
    bool has_hidden_state;   // it keeps its order among the operators that have
} ProgramOperator;

typedef struct Program {
    LIST(Buffer) buffers;
    LIST(Part) parts;

    // The front end fills in the rest. Tensors and operators keep the numbers that they have in the source.
    LIST(ProgramTensor) tensors;
    LIST(ProgramOperator) operators;
    IntList inputs, outputs, variables; // tensors
    // For each tensor, the buffer that holds exactly its bytes in order, or NO_BUFFER. The inputs, outputs and
    // variables have one, as does every computed tensor that a CPU operator touches. Tensors may share a buffer, but no
    // two of the inputs and outputs do.
    IntList tensor_buffers;
    const void *network; // opaque: from this the writer of the front end's container copies tensors and CPU operators
} Program;

static inline const ProgramOperator *cpu_operator_of(const Program *program, const Part *part) {
    return &program->operators.items[part->cpu_operator];
}

// The first and one past the last byte that a view touches.
void view_bounds(const View *view, int64_t *first, int64_t *end);
int64_t view_bytes(const View *view);                         // of its elements
bool view_is_dense(const View *view);                         // its elements follow each other in order
bool view_is_whole(const Program *program, const View *view); // dense, and all of its buffer

View *part_view(Part *part, PartOperand operand);

// Stores the views that an NPU part reads, and returns how many there are.
int part_inputs(const Part *part, const View *views[2]);

// Appends the buffers that any part, on the CPU too, reads or writes.
void part_buffers(Arena *arena, const Program *program, const Part *part, IntList *reads, IntList *writes);

// Whether the parts are of the same kinds, and address the same elements. The scheduler looks at little else.
bool parts_alike(const Part *a, const Part *b);
bool programs_alike(const Program *a, const Program *b);

// For people: a listing with a line for each buffer and part, and a Graphviz graph of the same.
const char *program_text(Arena *arena, const Program *program);
const char *program_graphviz(Arena *arena, const Program *program);
