// Parents come before their children, since offsets point forwards. A first pass only measures.
#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/formats/flatbuffers/flatbuffer.h"

#include <string.h>

enum { MOST_FIELDS = 22, REMEMBERED_VTABLES = 251, WIDEST_ALIGNMENT = 16 };

typedef struct {
    uint16_t size, table_size, offsets[MOST_FIELDS];
} Vtable;

// The end of the source file, copied whole for the sake of unknown tables that may refer to anything in it.
typedef struct {
    Bytes source;
    int64_t from, to; // where it starts, in the source and in the new file; both keep the alignment of any data
} Tail;

typedef struct {
    Tail tail;    // found while measuring
    uint8_t *out; // NULL while measuring
    int64_t end;
    struct {
        Vtable vtable;
        int64_t at;
    } written[REMEMBERED_VTABLES];
} FlatWriter;

static void store(FlatWriter *writer, int64_t at, const void *data, int64_t size) {
    if (writer->out && size)
        memcpy(writer->out + at, data, (size_t)size);
}

static void store_word(FlatWriter *writer, int64_t at, int64_t value) {
    store(writer, at, &(uint32_t){(uint32_t)value}, 4);
}

// Makes room for a word and then `size` bytes that are aligned as asked. Returns where the word is.
static int64_t reserve(FlatWriter *writer, int alignment, int64_t size) {
    int64_t at = round_up(writer->end + 4, max64(alignment, 4)) - 4;
    writer->end = at + 4 + size;
    return at;
}

static int inline_bytes(char kind) {
    return kind <= '8' ? kind - '0' : 4;
}

// The widest fields go first, so that none needs padding.
static Vtable lay_out(const FlatRecord *record, int count, int *alignment) {
    Vtable vtable = {.size = 4, .table_size = 4};
    *alignment = 4;
    for (int width = 8; width; width /= 2)
        for (int i = 0; i < count; i++)
            if (record->fields[i].present && inline_bytes(record->layout->fields[i]) == width) {
                vtable.offsets[i] = vtable.table_size;
                vtable.table_size += width;
                vtable.size = (uint16_t)max64(vtable.size, 6 + 2 * i);
                *alignment = (int)max64(*alignment, width);
            }
    return vtable;
}

static int64_t write_vtable(FlatWriter *writer, const Vtable *vtable) {
    unsigned hash = 0;
    for (int i = 0; i < vtable->size / 2 - 2; i++)
        hash = hash * 31 + vtable->offsets[i] + 1;
    unsigned slot = hash % REMEMBERED_VTABLES;
    if (memcmp(&writer->written[slot].vtable, vtable, sizeof *vtable) != 0) {
        writer->written[slot].vtable = *vtable;
        writer->written[slot].at = round_up(writer->end, 2);
        writer->end = writer->written[slot].at + vtable->size;
        store(writer, writer->written[slot].at, vtable, vtable->size);
    }
    return writer->written[slot].at;
}

// Without the schema, an offset cannot be told from a number that would make a valid one.
static bool may_hold_offsets(const FlatOrigin *origin) {
    for (int64_t at = origin->table + 4; at + 4 <= origin->table + origin->table_bytes; at += 4) {
        uint32_t word;
        memcpy(&word, origin->file.data + at, sizeof word);
        if (word && word % 4 == 0 && at + word + 4 <= (int64_t)origin->file.size)
            return true;
    }
    return false;
}

static int64_t write_unknown_table(FlatWriter *writer, const FlatOrigin *origin) {
    Tail *tail = &writer->tail;
    if (may_hold_offsets(origin)) {
        int64_t from = min64(origin->table, origin->vtable) / WIDEST_ALIGNMENT * WIDEST_ALIGNMENT;
        tail->from = tail->source.data ? min64(tail->from, from) : from;
        tail->source = origin->file;
        return tail->to + origin->table - tail->from;
    }
    int64_t vtable_at = round_up(writer->end, 2);
    int64_t at = round_up(vtable_at + origin->vtable_bytes, 8) + origin->table % 8;
    store(writer, vtable_at, origin->file.data + origin->vtable, origin->vtable_bytes);
    store(writer, at, origin->file.data + origin->table, origin->table_bytes);
    store_word(writer, at, at - vtable_at);
    writer->end = at + origin->table_bytes;
    return at;
}

static int64_t write_table(FlatWriter *writer, const FlatRecord *record);

static int64_t write_vector(FlatWriter *writer, char kind, const FlatField *field) {
    int element = flat_element_bytes(kind);
    int64_t size = (int64_t)field->count * element;
    int64_t at = reserve(writer, kind == 'a' ? WIDEST_ALIGNMENT : element, size + (kind == 's'));
    store_word(writer, at, field->count);
    if (kind != 'V' && kind != 'n')
        store(writer, at + 4, field->data, size);
    for (int64_t i = 0, slot = at + 4; kind == 'n' && i < field->count; i++, slot += 4) {
        const char *text = ((const char *const *)field->data)[i];
        store_word(writer, slot,
                   write_vector(writer, 's', &(FlatField){true, (uint32_t)strlen(text), .data = text}) - slot);
    }
    for (int64_t i = 0, slot = at + 4; kind == 'V' && i < field->count; i++, slot += 4)
        store_word(writer, slot, write_table(writer, (const FlatRecord *)field->data + i) - slot);
    return at;
}

static int64_t write_table(FlatWriter *writer, const FlatRecord *record) {
    int count = record->layout->fields ? (int)strlen(record->layout->fields) : 0, alignment;
    Vtable vtable = lay_out(record, count, &alignment);
    int64_t vtable_at = write_vtable(writer, &vtable);
    int64_t at = reserve(writer, alignment, vtable.table_size - 4);
    store_word(writer, at, at - vtable_at);
    for (int i = 0; i < count; i++) {
        const FlatField *field = &record->fields[i];
        char kind = record->layout->fields[i];
        int64_t slot = at + vtable.offsets[i];
        if (!field->present)
            continue;
        if (kind <= '8')
            store(writer, slot, &field->bits, kind - '0');
        else if (kind == 'U' && flat_table(record, i)->unknown)
            store_word(writer, slot, write_unknown_table(writer, flat_table(record, i)->unknown) - slot);
        else if (kind == 'T' || kind == 'U')
            store_word(writer, slot, write_table(writer, field->data) - slot);
        else
            store_word(writer, slot, write_vector(writer, kind, field) - slot);
    }
    return at;
}

static int64_t write_file(uint8_t *out, const FlatRecord *root, const char identifier[4], Tail *tail) {
    FlatWriter writer = {.tail = *tail, .end = 8};
    writer.out = out;
    store(&writer, 4, identifier, 4);
    store_word(&writer, 0, write_table(&writer, root));
    *tail = writer.tail;
    tail->to = round_up(writer.end, WIDEST_ALIGNMENT);
    int64_t tail_bytes = (int64_t)tail->source.size - tail->from;
    if (tail_bytes)
        store(&writer, tail->to, tail->source.data + tail->from, tail_bytes);
    return round_up(tail->to + tail_bytes, WIDEST_ALIGNMENT);
}

bool flat_write(Arena *arena, const FlatRecord *root, const char identifier[4], Bytes *file, Error *error) {
    Tail tail = {0};
    int64_t size = write_file(NULL, root, identifier, &tail);
    if (size > MAX_FILE_BYTES)
        return FAIL(error, "the file would have %lld bytes, past the format's limit of 2 GiB", (long long)size);
    uint8_t *out = arena_try_alloc(arena, (size_t)size);
    if (!out)
        return FAIL(error, "there is not enough memory for a file of %lld bytes", (long long)size);
    *file = (Bytes){out, (size_t)write_file(out, root, identifier, &tail)};
    return true;
}
