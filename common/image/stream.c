#include "common/image/stream.h"

#include "common/base/integers.h"
#include "common/isa/decoder.h"
#include "common/isa/dependency.h"
#include "common/isa/region_move.h"

Stream unmapped_stream(int operator_index) {
    Stream stream = {.operator_index = operator_index};
    for (int region = 0; region < REGION_COUNT; region++)
        stream.regions[region].store = NO_STORE;
    return stream;
}

bool stream_read_words(Arena *arena, const NpuConfig *npu, Stream *stream, Error *error) {
    Error fault;
    if (!decode_stream(arena, npu, stream->words, stream->word_count, &stream->operations, &fault)) {
        if (fault.kind != ERROR_CHECK)
            return FAIL(error, "%s", fault.message);
        stream->fault = arena_printf(arena, "%s", fault.message);
    }
    FOR_EACH (operation, &stream->operations)
        stream->has_branches |= has_trait(operation->kind, TRAIT_BRANCH);
    return true;
}

unsigned stream_regions_used(const Stream *stream) {
    unsigned used = 0;
    FOR_EACH (operation, &stream->operations)
        FOR_EACH_BIT (access, accesses_of(operation))
            used |= 1U << access_region(operation, access);
    return used;
}

int region_of_store(const Stream *stream, int store) {
    for (int region = 0; region < REGION_COUNT && store != NO_STORE; region++)
        if (stream->regions[region].store == store)
            return region;
    return -1;
}

static int first_region_of_store(const Stream *stream, int region) {
    int store = stream->regions[region].store;
    return store == NO_STORE ? region : region_of_store(stream, store);
}

void stream_resolve_aliases(Arena *arena, Stream *stream) {
    unsigned used = stream_regions_used(stream);
    stream->unaliased = stream->operations.items;
    bool has_alias = false;
    for (int region = 0; region < REGION_COUNT; region++)
        has_alias |= (used >> region & 1) && first_region_of_store(stream, region) != region;
    if (!has_alias)
        return;
    Operation *copies = arena_copy(arena, stream->operations.items, stream->operations.count * sizeof *copies);
    RegionMove moves[REGION_COUNT];
    for (int region = 0; region < REGION_COUNT; region++)
        moves[region] = (RegionMove){(uint8_t)first_region_of_store(stream, region), stream->regions[region].offset};
    for (int i = 0; i < stream->operations.count; i++)
        operation_move(&copies[i], moves);
    stream->unaliased = copies;
}

int64_t total_macs(const OperationList *operations) {
    int64_t macs = 0;
    FOR_EACH (operation, operations)
        macs += operation_macs(operation);
    return macs;
}

const char *stream_name_text(Arena *arena, StreamName name) {
    return name.subgraph ? arena_printf(arena, "stream %d in subgraph %d", name.index, name.subgraph)
                         : arena_printf(arena, "stream %d", name.index);
}

const char *stream_operation_text(Arena *arena, const Stream *stream, StreamName name, int operation) {
    const Operation *issued = &stream->operations.items[operation];
    const char *label = arena_printf(arena, "%s at word %d", operation_name(issued->kind), operation_word(issued));
    if (name.has_siblings || name.subgraph > 0)
        label = arena_printf(arena, "%s of %s", label, stream_name_text(arena, name));
    int source = name.source_map && stream->sources ? stream->sources[operation] : NO_SOURCE;
    if (source == NO_SOURCE)
        return label;
    const SourceOperator *op = &name.source_map->operators.items[source];
    return arena_printf(arena, "%s (operator %d, %s '%s')", label, source, op_code_name(op->code), op->name);
}

const char *region_store_name(Arena *arena, int region) {
    static const char *const names[] = {"constants", "arena", "cache", "inputs", "outputs"};
    return region < COUNT_OF(names) ? names[region] : arena_printf(arena, "region %d", region);
}
