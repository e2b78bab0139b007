// ExecuTorch's three files, opened as far as their tables: a program (.pte), a program bundled with tests (.bpte), and
// data that a program keeps outside itself (.ptd). All that comes out of here points into the files' bytes.
#pragma once

#include "common/base/map.h"
#include "common/formats/flatbuffers/flatbuffer.h"

#define PTE_IDENTIFIER "ET12"
#define BUNDLE_IDENTIFIER "BP08"

// The stretches of data that follow a file's FlatBuffer.
typedef struct {
    Bytes area;
    FlatField table;
} PteSegments;

typedef struct {
    Bytes bytes; // the program's, which in a bundle are only a part of the file
    FlatRecord root;
    PteSegments segments;
    FlatRecord bundle; // the root of a .bpte; otherwise it has no layout
    Map keys;          // of named data, to its place in `named`
    LIST(Bytes) named;
    Bytes external; // the .ptd, if there is one
} PteFile;

extern const FlatLayout pte_program_layout;

bool is_pte_file(Bytes file); // a .pte or a .bpte, of any version

// `external.data` may be NULL.
bool pte_open(Arena *arena, Bytes file, Bytes external, PteFile *opened, Error *error);

bool pte_segment(const PteSegments *segments, uint64_t index, Bytes *data, Error *error);
bool pte_named_data(const PteFile *file, Bytes key, Bytes *data, Error *error);

StringList pte_method_names(Arena *arena, const PteFile *file);

// With no name, "forward" or else the first.
const FlatRecord *pte_find_method(const PteFile *file, const char *name, Error *error);

// Entry `index` of a vector of tables, or NULL.
static inline const FlatRecord *table_at(FlatField tables, uint64_t index) {
    return index < tables.count ? (const FlatRecord *)tables.data + index : NULL;
}

static inline Bytes bytes_field(const FlatRecord *record, int field) {
    FlatField vector = flat_vector(record, field);
    return (Bytes){vector.data, vector.count};
}

// The field numbers of ExecuTorch's schemas. A union takes two: its type, and then its table.
enum {
    PTE_METHODS = 1,
    PTE_CONSTANT_BUFFERS,
    PTE_DELEGATE_DATA,
    PTE_SEGMENTS,
    PTE_CONSTANT_SEGMENT,
    PTE_MUTABLE_SEGMENTS,
    PTE_NAMED_DATA
};
enum {
    METHOD_NAME,
    METHOD_VALUES = 2,
    METHOD_INPUTS,
    METHOD_OUTPUTS,
    METHOD_CHAINS,
    METHOD_OPERATORS,
    METHOD_DELEGATES,
    METHOD_BUFFER_SIZES
};
enum {
    PTE_TENSOR_TYPE,
    PTE_TENSOR_STORAGE_OFFSET,
    PTE_TENSOR_SIZES,
    PTE_TENSOR_ORDER,
    PTE_TENSOR_DATA = 5,
    PTE_TENSOR_ALLOCATION,
    PTE_TENSOR_EXTRA = 9
};
enum { ALLOCATION_BUFFER, ALLOCATION_OFFSET_LOW, ALLOCATION_OFFSET_HIGH };
enum { EXTRA_MUTABLE_SEGMENT, EXTRA_NAME, EXTRA_IS_EXTERNAL };
enum { DELEGATE_BACKEND, DELEGATE_DATA, DELEGATE_SPECS };
enum { BUNDLE_SUITES = 1, BUNDLE_PROGRAM };
enum { UNION_TYPE, UNION_TABLE };
enum { CHAIN_INSTRUCTIONS = 2 };
