// What the suites share. A helper that cannot do its job fails the test with the reason.
#pragma once

#include "common/graph/graph.h"
#include "common/target/target.h"

#include <string.h>

// JSON as it stands, without escapes: JSON({"inputs": [{"shape": [1, 8, 8, 3]}], "layers": [{"op": "RELU"}]})
#define JSON(...) #__VA_ARGS__

Bytes test_bytes(const char *text);
Bytes test_json(Arena *arena, const char *json); // with " in place of each '

// A JSON network (docs/formats.md). In all three, ' stands for ", which keeps ordinary C strings readable.
Model test_model(Arena *arena, const char *json);
Model test_model_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
Graph *test_graph(Arena *arena, const char *json);

// The index of the tensor with this name. A layer's output has the layer's name.
int test_tensor(const Graph *graph, const char *name);

// A built-in target. NULL stands for the default.
Target test_target(Arena *arena, const char *accelerator, const char *system_config, const char *memory_mode);

// A new, empty folder. test_folder_remove deletes it with all that it holds.
const char *test_folder(Arena *arena);
void test_folder_remove(const char *folder);

// Writes a file in the folder and returns its path.
const char *test_file(Arena *arena, const char *folder, const char *name, Bytes contents);

// Fails the test unless `text` holds `part`.
#define assert_contains(text, part) cr_assert(strstr(text, part), "expected \"%s\" in \"%s\"", part, text)

// A FlexBuffer map of floats, all four bytes wide. A key has at most 31 letters.
Bytes test_flexbuffer(Arena *arena, const char *const *keys, const float *values, int count);

// An .npz of these arrays, each under its own name.
bool npz_write(Arena *arena, const TensorList *arrays, Bytes *file, Error *error);
