// FlatBuffers files as trees of records. Reading checks every offset once, so that users of the tree need not.
#pragma once

#include "common/graph/tensor.h"

// A kind of table. `fields` has one letter for each field, in the schema's order:
//   1 4 8    a scalar of that many bytes
//   b h i l  a vector of 1-, 2-, 4- or 8-byte scalars
//   a        a vector of bytes that is written 16-byte aligned
//   s n      a string; a vector of strings, whose data are their pointers
//   T V      a table; a vector of tables
//   U        the table of a union, whose type is the field before
typedef struct FlatLayout {
    const char *fields; // NULL if there are none
    struct {
        const struct FlatLayout *layouts; // one, or a union's by type
        int count;
    } children[7]; // for each T, V and U in turn
} FlatLayout;

typedef struct {
    bool present;
    uint32_t count; // of a vector's elements
    union {
        uint64_t bits;
        const void *data; // aligned for its elements; FlatRecords for T, V and U
    };
} FlatField;

// Where a table lies in the file that it was read from.
typedef struct {
    Bytes file;
    int64_t table, table_bytes, vtable, vtable_bytes;
} FlatOrigin;

struct FlatRecord {
    const FlatLayout *layout;
    FlatField *fields;
    // Set if the table holds more than the layout describes. Such a union's table is written from there, as it is.
    const FlatOrigin *unknown;
};

// The tree points into `file`.
bool flat_read(Arena *arena, Bytes file, const FlatLayout *layout, FlatRecord *root, Error *error);
// The tables with unknown fields must all come from one file.
bool flat_write(Arena *arena, const FlatRecord *root, const char identifier[4], Bytes *file, Error *error);

// A copy of `original` to change, or an empty record if that is NULL.
FlatRecord flat_record(Arena *arena, const FlatLayout *layout, const FlatRecord *original);

// `record` may be NULL. What is absent reads as `fallback`, an empty vector or NULL.
int64_t flat_integer(const FlatRecord *record, int field, int64_t fallback); // sign-extended
FlatField flat_vector(const FlatRecord *record, int field);
const char *flat_string(const FlatRecord *record, int field);
const FlatRecord *flat_table(const FlatRecord *record, int field);

// A value that equals the schema's `fallback` takes no room, and nor does NULL.
void flat_set_integer(FlatRecord *record, int field, int64_t value, int64_t fallback);
void flat_set_vector(FlatRecord *record, int field, const void *data, size_t count);
void flat_set_string(FlatRecord *record, int field, const char *text);
void flat_set_table(Arena *arena, FlatRecord *record, int field, FlatRecord table);

// The size of a scalar, or of a vector's element, of this letter.
int flat_element_bytes(char kind);
