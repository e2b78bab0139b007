// Opens whatever a user names as a model, going by its contents and not by its name.
#pragma once

#include "common/graph/npu_operator.h"
#include "common/ref/reference.h"

typedef enum {
    FILE_TFLITE,  // a source or a compiled model
    FILE_NPZ,     // an archive of arrays, such as a compiler's raw output
    FILE_PAYLOAD, // a bare driver payload, which starts with "COP"
    FILE_NETWORK, // a JSON network
    FILE_TOSA,    // a source network in TOSA 1.0
    FILE_PTE,     // an ExecuTorch program, alone or bundled with tests
} FileKind;

typedef struct {
    FileKind kind;
    bool from_c_array; // the file was C source, and `bytes` is the array that it defines
    Bytes bytes;
    Model model;         // validated; it has no graphs for FILE_PAYLOAD, FILE_NPZ and FILE_PTE
    Bytes external_data; // a program's .ptd, if load_file found one beside it
    const char *method;  // of a program, for image_load to take; NULL for the usual one
} LoadedFile;

// Files that are mistaken for models (a Git LFS pointer, ONNX, Keras) are refused by name.
// Messages start with the path.
bool load_file(Arena *arena, const char *path, LoadedFile *file, Error *error);

// The same for contents that are in memory and outlive the result. Messages have no path.
bool load_bytes(Arena *arena, Bytes contents, LoadedFile *file, Error *error);

// Where load_file looks for a program's .ptd.
const char *external_data_path(Arena *arena, const char *program);

// Reads and validates a .tflite. The model points into `file`, which must outlive it.
bool tflite_read(Arena *arena, Bytes file, Model *model, Error *error);

// The reference interpreter of a source network's own format.
Reference *network_reference(Arena *arena, const Model *model, Error *error);

// What the file remembers of the target that it was compiled for, for target_record_read. `data` is NULL if nothing.
Bytes target_record_find(Arena *arena, const LoadedFile *file);
