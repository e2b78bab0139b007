// Files that are built into the executable: those in models/platforms and in any folder named `assets`.
// The Makefile turns each such folder into "<folder>.inc", which has one row for each file, sorted by name:
//
//     static const EmbeddedFile files[] = {
//     #include "models/platforms.inc"
//     };
#pragma once

#include "common/base/arena.h"

#include <string.h>

typedef struct {
    const char *name; // "corstone-300.json"
    Bytes contents;   // followed by a zero byte, so that text is also a C string
} EmbeddedFile;

// NULL if there is no such file.
static inline const EmbeddedFile *embedded_file(const EmbeddedFile *files, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(files[i].name, name) == 0)
            return &files[i];
    return NULL;
}
