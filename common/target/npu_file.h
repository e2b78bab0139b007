// Finds the NPU that a user names: a real one, or their own from a file. docs/formats.md describes the files.
#pragma once

#include "common/base/list.h"
#include "common/target/npu_config.h"

// The product field of a custom NPU's configuration word. No chip has it, so every driver refuses the code.
enum { CUSTOM_PRODUCT_CODE = 15 };

// `name` is a real NPU's, the path of a file, or the JSON that such a file would hold. NULL on failure.
const NpuConfig *npu_load(Arena *arena, const char *name, Error *error);

// The same without paths, for text from a compiled file, which must not lead to a file on this machine.
const NpuConfig *npu_from_spec(Arena *arena, const char *spec, Error *error);

// `base` with other values for some fields. Each change is "key=value", and joins the name.
const NpuConfig *npu_with_changes(Arena *arena, const NpuConfig *base, const StringList *changes, Error *error);

// The real NPUs' names.
StringList npu_names(Arena *arena);
