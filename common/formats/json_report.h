// What reports share: a tensor as JSON, and the one way to write JSON out.
#pragma once

#include "common/formats/json.h"
#include "common/graph/tensor.h"

#include <stdio.h>

// Appends {"name", "type", "shape", "bytes"} and, if it is quantised, "scale" and "zero_point" (lists if per axis).
cJSON *json_append_tensor(cJSON *array, const Tensor *tensor);

// The text is valid UTF-8 whatever the names in it, and is safe on a terminal and inside an HTML <script>.
void json_write(FILE *stream, const cJSON *value, bool indented);
