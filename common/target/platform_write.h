#pragma once

#include "common/target/platform.h"

// A file that platform_parse reads as this platform's timing.
Bytes platform_write(Arena *arena, const Platform *platform);
