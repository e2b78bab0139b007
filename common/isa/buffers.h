// The NPU's own memory: which blocks fit its buffers, how an operation divides it, and where the tables lie.
#pragma once

#include "common/isa/operation.h"

enum { TABLE_AREA_BYTES = 2048 };

// What REGION_INTERNAL addresses.
typedef struct {
    int32_t bytes;
    int32_t tables_at;      // the start of TABLE_AREA_BYTES; operations work in all that lies below
    bool tables_are_shared; // an operation without a table works in the table area too, and destroys what is there
} InternalMemory;

typedef enum { BUFFER_OUTPUT, BUFFER_INPUT, BUFFER_ACCUMULATORS, BUFFER_TABLES, BUFFER_CHAIN } BufferUse;

typedef struct {
    BufferUse use;
    const char *name; // "second input"
    int half;         // which of a pair it is
    int first, end;   // in units
} BufferRange;

enum { MAX_BUFFER_RANGES = 8 };

// The most that one job takes in.
typedef struct {
    int32_t slice_depth; // channels of the IFM, for an operation that reads them all
    int32_t sub_kernel;  // rows and columns that its taps may span
} JobShape;

// How weights are stored, as a set. With neither, they are in the standard format.
enum { WEIGHTS_FAST = 1, WEIGHTS_SPARSE = 2 };

enum { MAX_MICRO_BLOCKS = 3 }; // of one NPU

// How the MAC array goes through a block. With the block's depth, it decides the bytes of the weights.
typedef struct {
    Extent micro_block;
    bool part_kernel_first;
    uint8_t encoding;
} Traversal;

// These read an operation's kind, element size, extents, arithmetic, block and traversal, and none of its addresses.
typedef struct {
    const char *memory_name, *unit_name; // "SHRAM", and the "bank" that it is divided by
    const char *title, *help;            // of all that `ranges` divides: "SHRAM banks", and a line about it
    int32_t unit_bytes;
    int (*unit_count)(const NpuConfig *npu); // of all that `ranges` divides
    InternalMemory (*memory)(const NpuConfig *npu);
    // How far apart tables of this size lie whose numbers follow each other.
    int32_t (*table_pitch)(int32_t table_bytes);

    // Lists the micro-blocks that the operation may use, and returns how many there are.
    int (*micro_blocks)(const NpuConfig *npu, const Operation *operation, Extent shapes[MAX_MICRO_BLOCKS]);
    Traversal (*traversal)(const NpuConfig *npu, const Operation *operation);
    void (*set_traversal)(Operation *operation, const Traversal *traversal); // NULL if it has nothing of its own to set
    // What the sides of a block are multiples of, if it does not take all the channels.
    Extent (*block_multiple)(const NpuConfig *npu, const Operation *operation);

    JobShape (*job_shape)(const Operation *operation);
    bool (*block_fits)(const NpuConfig *npu, const Operation *operation);
    // Gives the operation its buffers. Returns false, and leaves it alone, if the block is illegal or does not fit.
    bool (*assign)(const NpuConfig *npu, Operation *operation);
    // For people: the buffers as a kernel operation has them. Returns how many ranges there are.
    int (*ranges)(const NpuConfig *npu, const Operation *operation, BufferRange ranges[MAX_BUFFER_RANGES]);
} BufferRules;

const char *internal_memory_name(const NpuConfig *npu);
InternalMemory internal_memory(const NpuConfig *npu);
Span table_area(const NpuConfig *npu);

// Where a table of this size that the operation looks up in starts, within the table area.
int32_t table_offset(const Operation *operation, int32_t table_bytes);
// The table_index of a table that starts there.
uint8_t table_index_at(const NpuConfig *npu, int32_t offset, int32_t table_bytes);

bool destroys_tables(const NpuConfig *npu, const Operation *operation);

// Whether each axis is a multiple of the micro-block and within its limit.
bool block_shape_is_legal(const NpuConfig *npu, Extent block);

Traversal operation_traversal(const NpuConfig *npu, const Operation *operation);
void set_traversal(Operation *operation, const Traversal *traversal);

bool block_fits(const NpuConfig *npu, const Operation *operation);
bool assign_buffers(const NpuConfig *npu, Operation *operation);
