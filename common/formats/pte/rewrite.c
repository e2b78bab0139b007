#include "common/formats/pte/rewrite.h"

#include "common/base/integers.h"

enum { SEGMENT_ALIGNMENT = 128, FLATBUFFER_START = 8 };

// It goes between the FlatBuffer's first 8 bytes and the rest.
typedef struct {
    char mark[4];
    uint32_t length;
    uint64_t program_bytes, segments_start, segment_bytes;
} SegmentsHeader;

typedef struct {
    Arena *arena;
    PteFile file; // opened afresh, so that its tables can be changed
    LIST(Bytes) segments;
    LIST(FlatRecord) segment_table, inline_table;
} PteRewriter;

static FlatRecord *changeable(const FlatRecord *record) {
    return (FlatRecord *)record;
}

// Exporters store equal delegates once.
static bool is_shared(const PteFile *file, const FlatRecord *where) {
    FlatField methods = flat_vector(&file->root, PTE_METHODS);
    for (uint32_t m = 0; m < methods.count; m++) {
        FlatField delegates = flat_vector(table_at(methods, m), METHOD_DELEGATES);
        for (uint32_t i = 0; i < delegates.count; i++) {
            const FlatRecord *other = flat_table(table_at(delegates, i), DELEGATE_DATA);
            if (other != where && flat_integer(other, 0, 0) == flat_integer(where, 0, 0) &&
                flat_integer(other, 1, 0) == flat_integer(where, 1, 0))
                return true;
        }
    }
    return false;
}

static void store_blob(PteRewriter *rewriter, FlatRecord *where, Bytes blob) {
    Arena *arena = rewriter->arena;
    bool is_in_segment = flat_integer(where, 0, 0);
    int index = (int)flat_integer(where, 1, 0);
    if (is_shared(&rewriter->file, where)) {
        __typeof__(rewriter->inline_table) *table = is_in_segment ? &rewriter->segment_table : &rewriter->inline_table;
        FlatRecord copy = flat_record(arena, table->items[index].layout, NULL);
        index = table->count;
        PUSH(arena, table, copy);
        if (is_in_segment)
            PUSH(arena, &rewriter->segments, blob);
        flat_set_integer(where, 1, index, 0);
    }
    if (is_in_segment)
        rewriter->segments.items[index] = blob;
    else
        flat_set_vector(&rewriter->inline_table.items[index], 0, blob.data, blob.size);
}

static bool copy_tables(PteRewriter *rewriter, Error *error) {
    const PteSegments *segments = &rewriter->file.segments;
    FlatField inlined = flat_vector(&rewriter->file.root, PTE_DELEGATE_DATA);
    for (uint32_t i = 0; i < inlined.count; i++)
        PUSH(rewriter->arena, &rewriter->inline_table, *table_at(inlined, i));
    size_t total = 0;
    for (uint32_t i = 0; i < segments->table.count; i++) {
        Bytes data;
        if (!pte_segment(segments, i, &data, error))
            return false;
        if ((total += data.size) > segments->area.size)
            return FAIL(error, "its segments overlap");
        PUSH(rewriter->arena, &rewriter->segments, data);
        PUSH(rewriter->arena, &rewriter->segment_table, *table_at(segments->table, i));
    }
    return true;
}

// Returns where the last segment ends.
static int64_t lay_out_segments(PteRewriter *rewriter) {
    int64_t end = 0;
    for (int i = 0; i < rewriter->segments.count; i++) {
        int64_t size = (int64_t)rewriter->segments.items[i].size,
                offset = size ? round_up(end, SEGMENT_ALIGNMENT) : end;
        flat_set_integer(&rewriter->segment_table.items[i], 0, offset, 0);
        flat_set_integer(&rewriter->segment_table.items[i], 1, size, 0);
        end = offset + size;
    }
    return end;
}

static Bytes append_segments(const PteRewriter *rewriter, Bytes tables, int64_t segment_bytes) {
    SegmentsHeader header = {{'e', 'h', '0', '0'}, sizeof header, tables.size + sizeof header, 0, segment_bytes};
    header.segments_start = (uint64_t)round_up((int64_t)header.program_bytes, SEGMENT_ALIGNMENT);
    size_t size = header.segments_start + header.segment_bytes;
    uint8_t *data = arena_alloc(rewriter->arena, size);
    memcpy(data, tables.data, FLATBUFFER_START);
    *(uint32_t *)data += sizeof header;
    memcpy(mempcpy(data + FLATBUFFER_START, &header, sizeof header), tables.data + FLATBUFFER_START,
           tables.size - FLATBUFFER_START);
    for (int i = 0; i < rewriter->segments.count; i++)
        memcpy(data + header.segments_start + flat_integer(&rewriter->segment_table.items[i], 0, 0),
               rewriter->segments.items[i].data, rewriter->segments.items[i].size);
    return (Bytes){data, size};
}

// Writing would drop such a field, and the runtime may need it.
static bool has_unknown_field(const FlatRecord *record) {
    const char *kinds = record->layout->fields;
    for (int i = 0; kinds && kinds[i]; i++)
        for (uint32_t j = 0; strchr("TVU", kinds[i]) && j < record->fields[i].count; j++)
            if (has_unknown_field(table_at(record->fields[i], j)))
                return true;
    return record->unknown;
}

static bool write_program(PteRewriter *rewriter, Bytes *result, Error *error) {
    FlatRecord *root = &rewriter->file.root, *bundle = &rewriter->file.bundle;
    int64_t segment_bytes = lay_out_segments(rewriter);
    if (rewriter->segment_table.count)
        flat_set_vector(root, PTE_SEGMENTS, rewriter->segment_table.items, (size_t)rewriter->segment_table.count);
    if (rewriter->inline_table.count)
        flat_set_vector(root, PTE_DELEGATE_DATA, rewriter->inline_table.items, (size_t)rewriter->inline_table.count);
    if (!flat_write(rewriter->arena, root, PTE_IDENTIFIER, result, error))
        return false;
    if (segment_bytes)
        *result = append_segments(rewriter, *result, segment_bytes);
    if (!bundle->layout)
        return true;
    flat_set_vector(bundle, BUNDLE_PROGRAM, result->data, result->size);
    return flat_write(rewriter->arena, bundle, BUNDLE_IDENTIFIER, result, error);
}

bool pte_replace_payloads(Arena *arena, const PteMethod *method, Bytes file, const Bytes *payloads, Bytes *result,
                          Error *error) {
    PteRewriter rewriter = {.arena = arena};
    if (!pte_open(arena, file, (Bytes){0}, &rewriter.file, error) || !copy_tables(&rewriter, error))
        return false;
    if (has_unknown_field(&rewriter.file.root))
        return FAIL(error, "it has fields that are newer than ExecuTorch 1.6, which npusim cannot write again");
    FlatField delegates = flat_vector(pte_find_method(&rewriter.file, method->name, error), METHOD_DELEGATES);
    for (int i = 0; i < method->delegates.count; i++) {
        const FlatRecord *where = flat_table(table_at(delegates, i), DELEGATE_DATA);
        if (!payloads[i].data || payloads[i].data == method->delegates.items[i].payload.data)
            continue;
        if (!where)
            return FAIL(error, "delegate %d does not say where its data is", i);
        store_blob(&rewriter, changeable(where),
                   delegate_with_payload(arena, &method->delegates.items[i], payloads[i]));
    }
    return write_program(&rewriter, result, error);
}
