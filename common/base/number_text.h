// Numbers as people read them.
#pragma once

#include "common/base/arena.h"

const char *count_text(Arena *arena, int64_t count);                     // "1,234,567"
const char *counted_text(Arena *arena, int64_t count, const char *noun); // "1 hazard", "2 hazards"
const char *bytes_text(Arena *arena, int64_t bytes);                     // "640 B", "23.5 KiB", "3.37 MiB"
const char *seconds_text(Arena *arena, double seconds);                  // "12.3 us", "4.56 ms", "1.20 s"
