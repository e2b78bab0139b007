#include "common/base/number_text.h"

#include <inttypes.h>
#include <stdlib.h>

const char *count_text(Arena *arena, int64_t count) {
    if (count > -1000 && count < 1000)
        return arena_printf(arena, "%" PRId64, count);
    return arena_printf(arena, "%s,%03d", count_text(arena, count / 1000), abs((int)(count % 1000)));
}

const char *counted_text(Arena *arena, int64_t count, const char *noun) {
    return arena_printf(arena, "%s %s%s", count_text(arena, count), noun, count == 1 ? "" : "s");
}

const char *bytes_text(Arena *arena, int64_t bytes) {
    if (bytes < 1024)
        return arena_printf(arena, "%" PRId64 " B", bytes);
    if (bytes < 1 << 20)
        return arena_printf(arena, "%.1f KiB", (double)bytes / 1024);
    return arena_printf(arena, "%.2f MiB", (double)bytes / (1 << 20));
}

const char *seconds_text(Arena *arena, double seconds) {
    const char *unit = seconds < 1e-3 ? "us" : seconds < 1 ? "ms" : "s";
    double value = seconds * (seconds < 1e-3 ? 1e6 : seconds < 1 ? 1e3 : 1);
    return arena_printf(arena, "%.*f %s", value < 10 ? 2 : value < 100 ? 1 : 0, value, unit);
}
