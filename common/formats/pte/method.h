// One method of an ExecuTorch program, checked: every index is in range, and every tensor lies within its memory.
#pragma once

#include "common/formats/pte/delegate.h"

// The numbers are those of the file.
typedef enum {
    PTE_NONE = 1,
    PTE_INTEGER,
    PTE_BOOL,
    PTE_REAL,
    PTE_TENSOR,
    PTE_TEXT,
    PTE_INTEGERS,
    PTE_REALS,
    PTE_BOOLS,
    PTE_TENSORS,
    PTE_OPTIONAL_TENSORS,
} PteValueKind;

typedef struct {
    PteValueKind kind;
    union {
        int64_t integer; // or a bool
        double real;
        int tensor;
        const char *text;
        const double *reals;
        const int *items; // of a list of integers or tensors: values, or NO_VALUE for a tensor left out
    };
    int count; // of a list
} PteValue;

enum { NO_VALUE = -1 };

// Files number their planned buffers from 1, which leaves 0 for the NPU's scratch region.
enum { NO_PTE_BUFFER = -1, SCRATCH_BUFFER = 0 };

// What ExecuTorch knows of a tensor beyond its Tensor, whose axes are in the order of memory.
typedef struct {
    Shape sizes;             // as PyTorch has them
    uint8_t order[MAX_RANK]; // the axis of `sizes` that each axis of memory is
    int buffer;
    int64_t offset;
    const void *first_value; // of state, or NULL
} PteLayout;

// The runtime's call of a delegate becomes three instructions here: a copy, the stream, and a copy.
typedef enum { PTE_KERNEL, PTE_COPY, PTE_STREAM, PTE_MOVE, PTE_JUMP_IF_FALSE, PTE_FREE } PteInstructionKind;

typedef struct {
    PteInstructionKind kind;
    const char *name;      // "aten::add.out"
    int number;            // in the file
    IntList arguments;     // values. A copy's and a move's are pairs: from, to
    int target;            // a stream's delegate; the instruction that a jump goes to
    IntList reads, writes; // tensors
} PteInstruction;

typedef struct PteMethod {
    const PteFile *file;
    const char *name;
    LIST(PteValue) values;
    TensorList tensors;
    LIST(PteLayout) layouts; // one for each tensor
    IntList inputs, outputs; // values, which need not be tensors
    LIST(PteInstruction) instructions;
    LIST(PteDelegate) delegates;
    LIST(int64_t) buffer_bytes; // the first is the largest scratch region
} PteMethod;

// `name` is as for pte_find_method.
bool pte_read_method(Arena *arena, const PteFile *file, const char *name, PteMethod *method, Error *error);

// Those of the values that are tensors, as tensors.
IntList pte_tensors_among(Arena *arena, const PteMethod *method, const IntList *values);

typedef struct {
    int64_t planned; // the buffers that the exporter planned, together
    int64_t scratch; // the largest of the delegates' scratch regions
    int64_t state;   // their persistent regions, together
} PteMemory;

PteMemory pte_memory(const PteMethod *method);

// For the files of this folder.

bool pte_read_values(Arena *arena, const FlatRecord *record, PteMethod *method, Error *error);
int pte_add_tensor(Arena *arena, PteMethod *method, Tensor tensor, PteLayout layout); // returns its value

// Sets the type and both shapes.
bool pte_read_shape(int64_t scalar_type, FlatField sizes, FlatField order, Tensor *tensor, PteLayout *layout,
                    Error *error);

// A tensor's elements at the start of `data`, aligned.
bool pte_read_elements(Arena *arena, const Tensor *tensor, Bytes data, const void **elements, Error *error);
