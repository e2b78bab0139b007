#include "common/formats/flatbuffers/flatbuffer.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "vectors are used as they lie in the file");

int flat_element_bytes(char kind) {
    switch (kind) {
    case '8':
    case 'l':
        return 8;
    case '4':
    case 'i':
    case 'n':
    case 'V':
        return 4;
    case 'h':
        return 2;
    default:
        return 1;
    }
}

FlatRecord flat_record(Arena *arena, const FlatLayout *layout, const FlatRecord *original) {
    size_t size = layout->fields ? strlen(layout->fields) * sizeof(FlatField) : 0;
    FlatField *fields = original ? arena_copy(arena, original->fields, size) : arena_alloc(arena, size);
    return (FlatRecord){.layout = layout, .fields = fields};
}

int64_t flat_integer(const FlatRecord *record, int field, int64_t fallback) {
    if (!record || !record->fields[field].present)
        return fallback;
    uint64_t bits = record->fields[field].bits;
    char kind = record->layout->fields[field];
    return kind == '1' ? (int8_t)bits : kind == '4' ? (int32_t)bits : (int64_t)bits;
}

FlatField flat_vector(const FlatRecord *record, int field) {
    return record ? record->fields[field] : (FlatField){0};
}

const char *flat_string(const FlatRecord *record, int field) {
    return flat_vector(record, field).data;
}

const FlatRecord *flat_table(const FlatRecord *record, int field) {
    return flat_vector(record, field).data;
}

void flat_set_integer(FlatRecord *record, int field, int64_t value, int64_t fallback) {
    record->fields[field] = (FlatField){.present = value != fallback, .bits = (uint64_t)value};
}

void flat_set_vector(FlatRecord *record, int field, const void *data, size_t count) {
    // A count past 32 bits saturates, so that flat_write refuses the file as too large.
    uint32_t stored = count > UINT32_MAX ? UINT32_MAX : (uint32_t)count;
    record->fields[field] = (FlatField){.present = data != NULL, .count = data ? stored : 0, .data = data};
}

void flat_set_string(FlatRecord *record, int field, const char *text) {
    flat_set_vector(record, field, text, text ? strlen(text) : 0);
}

void flat_set_table(Arena *arena, FlatRecord *record, int field, FlatRecord table) {
    flat_set_vector(record, field, arena_copy(arena, &table, sizeof table), 1);
}
