// Shorthands for building reports with cJSON, and the one way to write them.
#pragma once

#include "common/graph/tensor.h"

#include <cjson/cJSON.h>
#include <stdio.h>

void json_add_integer(cJSON *object, const char *key, int64_t value);

// NULL becomes null.
void json_add_text(cJSON *object, const char *key, const char *text);

// Appends an empty object to `array` and returns it.
cJSON *json_append_object(cJSON *array);

// {"name", "type", "shape", "bytes"} and, if it is quantised, "scale" and "zero_point" (lists if per axis).
cJSON *json_of_tensor(const Tensor *tensor);

// The text is valid UTF-8 whatever the names in it, and is safe on a terminal and inside an HTML <script>.
void json_write(FILE *stream, const cJSON *value, bool indented);
