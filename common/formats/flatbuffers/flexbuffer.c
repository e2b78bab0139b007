#include "common/formats/flatbuffers/flexbuffer.h"

#include <string.h>

enum { FLEX_INT = 1, FLEX_UINT = 2, FLEX_FLOAT = 3, FLEX_MAP = 9, FLEX_BOOL = 26 };

// Positions are unsigned and offsets point backwards, so a damaged one wraps to a place that this refuses.
static bool read_unsigned(Bytes bytes, uint64_t at, uint64_t width, uint64_t *value) {
    *value = 0;
    if (width == 0 || width > 8 || at > bytes.size || width > bytes.size - at)
        return false;
    memcpy(value, bytes.data + at, width);
    return true;
}

static bool follow(Bytes bytes, uint64_t at, uint64_t width, uint64_t *target) {
    uint64_t offset;
    bool ok = read_unsigned(bytes, at, width, &offset) && offset <= at;
    *target = at - offset;
    return ok;
}

static bool to_number(uint64_t bits, uint64_t type, uint64_t width, double *value) {
    float single;
    if (type == FLEX_INT)
        *value = (double)((int64_t)(bits << (64 - 8 * width)) >> (64 - 8 * width));
    else if (type == FLEX_UINT || type == FLEX_BOOL)
        *value = (double)bits;
    else if (type == FLEX_FLOAT && width == sizeof single)
        *value = *(float *)memcpy(&single, &bits, sizeof single);
    else if (type == FLEX_FLOAT && width == sizeof *value)
        memcpy(value, &bits, sizeof *value);
    else
        return false;
    return true;
}

// The buffer ends with the root, its type and its width. A map's values follow the place of its keys, their width and
// the count, and a byte for the type of each comes after them.
bool flexbuffer_number(Bytes map, const char *key, double *value) {
    if (map.size < 3 || map.data[map.size - 2] >> 2 != FLEX_MAP)
        return false;
    uint64_t root_width = map.data[map.size - 1], width = 1U << (map.data[map.size - 2] & 3);
    uint64_t values, count, keys, key_width, name, bits, type, length = strlen(key) + 1;
    if (!follow(map, map.size - 2 - root_width, root_width, &values) ||
        !follow(map, values - 3 * width, width, &keys) || !read_unsigned(map, values - 2 * width, width, &key_width) ||
        !read_unsigned(map, values - width, width, &count))
        return false;
    for (uint64_t i = 0; i < count && follow(map, keys + i * key_width, key_width, &name); i++)
        if (length <= map.size - name && memcmp(map.data + name, key, length) == 0)
            return read_unsigned(map, values + i * width, width, &bits) &&
                   read_unsigned(map, values + count * width + i, 1, &type) && to_number(bits, type >> 2, width, value);
    return false;
}
