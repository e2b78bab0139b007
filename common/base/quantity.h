// Sizes and times as people type them.
#pragma once

#include "common/base/error.h"

#include <stdint.h>

// "131072", "128K", "128KiB" or "1.5M". K, M and G are powers of 1024, however they are spelt.
bool parse_size(const char *text, int64_t *bytes, Error *error);

// "250us", "10ms" or "1.5s". The unit is required.
bool parse_duration(const char *text, double *seconds, Error *error);
