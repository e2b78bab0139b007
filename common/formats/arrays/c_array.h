// The arrays that C or C++ source defines, which is how firmware and vendors' examples carry models.
#pragma once

#include "common/base/list.h"

typedef struct {
    const char *name;
    int line;
    Bytes contents;    // 16-byte aligned; elements wider than a byte are little-endian
    const char *fault; // why the contents stop short of the array's end, or NULL
} CArray;

typedef LIST(CArray) CArrayList;

// Finds every array that starts with whole numbers or a string. The preprocessor's lines are skipped, not obeyed.
// A file that is nothing but numbers, made to be included between braces, is one array.
bool c_arrays_read(Arena *arena, const char *source, CArrayList *arrays, Error *error);
