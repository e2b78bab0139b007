// The numbered files that run, ref and verify leave in --output-dir. A reader takes all of them for one result, so
// those of an earlier run must go. A hidden list of their checksums tells them from files that npusim did not write.
#pragma once

#include "viz/request/arguments.h"

#define KEPT_TENSORS_FILE "tensors.npz"

typedef struct {
    const char *name; // "output_0.npy", "region_1.bin"
    Bytes contents;
} NumberedFile;

typedef LIST(NumberedFile) NumberedFiles;

// Each has a list of its own, and leaves the other's files alone.
typedef enum { FAMILY_OUTPUTS, FAMILY_WITNESSES } FileFamily;

// If one of the files may not be written, none is.
bool output_folder_save(Arena *arena, const Arguments *arguments, FileFamily family, const NumberedFiles *files,
                        Error *error);

// Whether `run` or `ref` may write a file of this name.
bool is_numbered_output(const char *name);
