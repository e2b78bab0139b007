// The members are carried over byte for byte, which libzip has no way to do behind a prefix.
#include "common/formats/tflite/appended_zip.h"

#include "common/base/integers.h"
#include "common/base/limits.h"

#include <string.h>

// The record that ends an archive, and an entry of the central directory before it: their sizes and their fields.
enum { END_BYTES = 22, END_DIRECTORY_BYTES = 12, END_DIRECTORY_OFFSET = 16, END_COMMENT_BYTES = 20 };
enum { ENTRY_BYTES = 46, ENTRY_NAME_BYTES = 28, ENTRY_EXTRA_BYTES = 30, ENTRY_COMMENT_BYTES = 32, ENTRY_OFFSET = 42 };

typedef struct {
    int64_t directory, end; // where they lie
    int64_t origin;         // where the archive's offsets count from
} ZipLayout;

static int64_t load(Bytes file, int64_t at, size_t size) {
    uint32_t value = 0;
    memcpy(&value, file.data + at, size);
    return value;
}

static bool find_layout(Bytes file, ZipLayout *layout) {
    int64_t last = (int64_t)file.size - END_BYTES;
    for (int64_t at = last; at >= max64(last - UINT16_MAX, 0); at--) {
        if (memcmp(file.data + at, "PK\5\6", 4) != 0 || at + load(file, at + END_COMMENT_BYTES, 2) > last)
            continue;
        int64_t directory = at - load(file, at + END_DIRECTORY_BYTES, 4);
        *layout = (ZipLayout){directory, at, directory - load(file, at + END_DIRECTORY_OFFSET, 4)};
        return directory >= 0;
    }
    return false;
}

static int64_t next_entry(Bytes file, int64_t at) {
    return at + ENTRY_BYTES + load(file, at + ENTRY_NAME_BYTES, 2) + load(file, at + ENTRY_EXTRA_BYTES, 2) +
           load(file, at + ENTRY_COMMENT_BYTES, 2);
}

Bytes appended_zip_find(Bytes file) {
    ZipLayout layout;
    if (!find_layout(file, &layout))
        return (Bytes){0};
    int64_t start = layout.directory;
    for (int64_t at = layout.directory; at < layout.end; at = next_entry(file, at)) {
        if (at + ENTRY_BYTES > layout.end || memcmp(file.data + at, "PK\1\2", 4) != 0)
            return (Bytes){0};
        start = min64(start, layout.origin + load(file, at + ENTRY_OFFSET, 4));
    }
    return start > 0 ? (Bytes){file.data + start, file.size - (size_t)start} : (Bytes){0};
}

static void shift_offset(uint8_t *field, int64_t by) {
    uint32_t offset;
    memcpy(&offset, field, sizeof offset);
    offset += (uint32_t)by;
    memcpy(field, &offset, sizeof offset);
}

bool appended_zip_join(Arena *arena, Bytes file, Bytes archive, Bytes *whole, Error *error) {
    size_t size = file.size + archive.size;
    ZipLayout layout;
    if (!find_layout(archive, &layout))
        return FAIL(error, "the archive that follows the model is damaged");
    uint8_t *data = size <= MAX_FILE_BYTES ? arena_try_alloc(arena, size) : NULL;
    if (!data)
        return FAIL(error, "with its appended archive the file would have %zu bytes, which is too many", size);
    memcpy(data, file.data, file.size);
    uint8_t *copy = memcpy(data + file.size, archive.data, archive.size);
    int64_t shift = (int64_t)file.size + layout.origin;
    for (int64_t at = layout.directory; at < layout.end; at = next_entry(archive, at))
        shift_offset(copy + at + ENTRY_OFFSET, shift);
    shift_offset(copy + layout.end + END_DIRECTORY_OFFSET, shift);
    *whole = (Bytes){data, size};
    return true;
}
