#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/formats/flatbuffers/flatbuffer.h"

#include <string.h>

// Offsets may share their target, so a small file could describe a huge tree. Reading is charged against its size.
enum { CREDIT_PER_BYTE = 8, CREDIT_FOR_ANY_FILE = 1 << 16, TABLE_CHARGE = 32 };

typedef struct {
    Arena *arena;
    Bytes file;
    int64_t credit, tables;
    Error *error;
} FlatReader;

static bool holds(FlatReader *reader, int64_t at, int64_t size) {
    if (at >= 0 && at + size <= (int64_t)reader->file.size)
        return true;
    return FAIL(reader->error, "it refers to byte %lld, and has only %zu", (long long)(at + size), reader->file.size);
}

static uint64_t load(const FlatReader *reader, int64_t at, int size) {
    uint64_t value = 0;
    memcpy(&value, reader->file.data + at, (size_t)size);
    return value;
}

static bool charge(FlatReader *reader, int64_t amount) {
    reader->credit -= amount;
    return reader->credit >= 0 || FAIL(reader->error, "its parts overlap, describing far more than it holds");
}

static void *allocate(FlatReader *reader, size_t size) {
    void *memory = arena_try_alloc(reader->arena, size);
    if (!memory)
        error_set(reader->error, ERROR_REQUEST, "there is not enough memory for what it describes");
    return memory;
}

static bool read_table(FlatReader *reader, int64_t at, const FlatLayout *layout, FlatRecord *record);

// `at` holds `count` offsets in a row.
static bool read_tables(FlatReader *reader, int64_t at, uint32_t count, const FlatLayout *layout, FlatField *field) {
    reader->tables += count;
    if (reader->tables > MAX_FILE_TABLES)
        return FAIL(reader->error, "it has more than %d parts", MAX_FILE_TABLES);
    if (!charge(reader, (int64_t)count * TABLE_CHARGE))
        return false;
    FlatRecord *records = allocate(reader, count * sizeof *records);
    *field = (FlatField){.present = true, .count = count, .data = records};
    for (uint32_t i = 0; records && i < count; i++, at += 4)
        if (!read_table(reader, at + (int64_t)load(reader, at, 4), layout, &records[i]))
            return false;
    return records;
}

static bool read_vector(FlatReader *reader, int64_t at, char kind, const FlatLayout *layout, FlatField *field);

// `at` holds `count` offsets in a row.
static bool read_strings(FlatReader *reader, int64_t at, uint32_t count, FlatField *field) {
    const char **strings = (const char **)allocate(reader, count * sizeof *strings);
    *field = (FlatField){.present = true, .count = count, .data = (const void *)strings};
    for (uint32_t i = 0; strings && i < count; i++, at += 4) {
        FlatField string;
        if (!read_vector(reader, at + (int64_t)load(reader, at, 4), 's', NULL, &string))
            return false;
        strings[i] = string.data;
    }
    return strings;
}

static bool read_vector(FlatReader *reader, int64_t at, char kind, const FlatLayout *layout, FlatField *field) {
    if (!holds(reader, at, 4))
        return false;
    uint32_t count = (uint32_t)load(reader, at, 4);
    int element = flat_element_bytes(kind);
    int64_t size = (int64_t)count * element;
    if (!holds(reader, at + 4, size + (kind == 's')) || !charge(reader, size))
        return false;
    if (kind == 'V')
        return read_tables(reader, at + 4, count, layout, field);
    if (kind == 'n')
        return read_strings(reader, at + 4, count, field);
    const uint8_t *data = reader->file.data + at + 4;
    if (kind == 's' && data[count] != 0)
        return FAIL(reader->error, "the string at byte %lld has no end", (long long)at);
    if ((uintptr_t)data % (unsigned)element != 0) {
        void *aligned = allocate(reader, (size_t)size);
        data = aligned ? memcpy(aligned, data, (size_t)size) : NULL;
    }
    *field = (FlatField){.present = true, .count = count, .data = data};
    return data;
}

static bool read_field(FlatReader *reader, int64_t at, FlatRecord *record, int index, int child) {
    static const FlatLayout unknown = {0};
    char kind = record->layout->fields[index];
    FlatField *field = &record->fields[index];
    if (kind <= '8') {
        if (!holds(reader, at, kind - '0'))
            return false;
        *field = (FlatField){.present = true, .bits = load(reader, at, kind - '0')};
        return true;
    }
    if (!holds(reader, at, 4))
        return false;
    const FlatLayout *layout = kind <= 'Z' ? record->layout->children[child].layouts : NULL;
    if (kind == 'U') {
        int type = (int)field[-1].bits;
        if (type == 0)
            return true;
        layout = type < record->layout->children[child].count ? &layout[type] : &unknown;
    }
    if (kind == 'T' || kind == 'U')
        return read_tables(reader, at, 1, layout, field);
    return read_vector(reader, at + (int64_t)load(reader, at, 4), kind, layout, field);
}

// Such a table is written by copying its bytes, so its fields must lie among those.
static bool has_fields_inside(FlatReader *reader, const FlatOrigin *origin, const char *kinds) {
    for (int64_t slot = 4; slot + 2 <= origin->vtable_bytes; slot += 2) {
        int64_t offset = (int64_t)load(reader, origin->vtable + slot, 2);
        int kind = kinds && *kinds ? *kinds++ : '1';
        if (offset && (offset < 4 || offset + (kind <= '8' ? kind - '0' : 4) > origin->table_bytes))
            return FAIL(reader->error, "the table at byte %lld has a field outside it", (long long)origin->table);
    }
    return true;
}

static bool note_origin(FlatReader *reader, int64_t at, int64_t vtable, FlatRecord *record) {
    FlatOrigin origin = {reader->file, at, max64((int64_t)load(reader, vtable + 2, 2), 4), vtable,
                         (int64_t)load(reader, vtable, 2)};
    record->unknown = arena_copy(reader->arena, &origin, sizeof origin);
    return holds(reader, at, origin.table_bytes) && charge(reader, origin.table_bytes) &&
           has_fields_inside(reader, &origin, record->layout->fields);
}

static bool read_table(FlatReader *reader, int64_t at, const FlatLayout *layout, FlatRecord *record) {
    if (!holds(reader, at, 4))
        return false;
    int64_t vtable = at - (int32_t)load(reader, at, 4);
    if (!holds(reader, vtable, 4) || !holds(reader, vtable, (int64_t)load(reader, vtable, 2)))
        return false;
    int stored = (int)load(reader, vtable, 2) / 2 - 2;
    int known = layout->fields ? (int)strlen(layout->fields) : 0;
    *record = (FlatRecord){.layout = layout, .fields = allocate(reader, (size_t)known * sizeof(FlatField))};
    if (!record->fields || (stored > known && !charge(reader, stored - known)))
        return false;
    bool has_unknown = false;
    for (int i = 0, child = 0; i < stored; i++) {
        int64_t offset = (int64_t)load(reader, vtable + 4 + 2 * i, 2);
        if (i >= known) {
            has_unknown |= offset != 0;
            continue;
        }
        if (offset && !read_field(reader, at + offset, record, i, child))
            return false;
        child += layout->fields[i] >= 'A' && layout->fields[i] <= 'Z';
    }
    return !has_unknown || note_origin(reader, at, vtable, record);
}

bool flat_read(Arena *arena, Bytes file, const FlatLayout *layout, FlatRecord *root, Error *error) {
    FlatReader reader = {arena, file, CREDIT_FOR_ANY_FILE + CREDIT_PER_BYTE * (int64_t)file.size, 0, error};
    if (holds(&reader, 0, 8) && read_table(&reader, (int64_t)load(&reader, 0, 4), layout, root))
        return true;
    return FAIL_IN(error, "the file is cut short or damaged, so copy or convert it again");
}
