// The encoding, in which every number is an unsigned LEB128:
//   the version
//   the count of source operators; for each its code, how many bytes of the name before it its own name starts with,
//     and the length and bytes of the rest
//   the count of streams, and a list for each; then the list of CPU operators
// A list is its length and then runs of one source. A run is (zigzag of its source minus the last run's) * 4 +
// min(its length - 1, 3), and after a 3 the rest of its length.
#include "common/image/source_map.h"

#include "common/base/integers.h"

#include <string.h>

enum { VERSION = 1, MAX_NAME = 32, LONG_RUN = 3, MAX_ENTRIES = 1 << 24 };

const char *source_map_metadata(Arena *arena, int subgraph) {
    return subgraph ? arena_printf(arena, SOURCE_MAP_METADATA "_%d", subgraph) : SOURCE_MAP_METADATA;
}

// Converters write names like "model/block_3/depthwise/Relu6;model/block_3/bn/FusedBatchNorm". Of those, the middle of
// the first path is what tells layers apart.
const char *short_tensor_name(Arena *arena, const char *name) {
    const char *start = name, *end = name + strcspn(name, ";");
    const char *first = memchr(start, '/', end - start), *last = memrchr(start, '/', end - start);
    if (first && last > first + 1) {
        start = first + 1;
        end = last;
    }
    if (end - start > MAX_NAME) {
        start = end - MAX_NAME;
        const char *slash = memchr(start - 1, '/', MAX_NAME / 2);
        start = slash ? slash + 1 : start;
        while (start < end && (*start & 0xC0) == 0x80) // inside a UTF-8 character
            start++;
    }
    return arena_printf(arena, "%.*s", (int)(end - start), start);
}

void source_map_name_operators(Arena *arena, SourceMap *map, const Graph *source) {
    map->operators.count = 0;
    FOR_EACH (op, &source->operators) {
        const Tensor *output = operator_output(source, op, 0);
        PUSH(arena, &map->operators, (SourceOperator){op->code, short_tensor_name(arena, output ? output->name : "")});
    }
}

typedef struct {
    Arena *arena;
    LIST(uint8_t) bytes;
} SourceMapWriter;

static void put(SourceMapWriter *writer, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        PUSH(writer->arena, &writer->bytes, (uint8_t)(number | 0x80));
    PUSH(writer->arena, &writer->bytes, (uint8_t)number);
}

static void put_list(SourceMapWriter *writer, const IntList *sources) {
    put(writer, sources->count);
    for (int at = 0, last = 0; at < sources->count;) {
        int source = sources->items[at], more = 0;
        while (++at < sources->count && sources->items[at] == source)
            more++;
        int64_t step = source - last;
        put(writer, (step < 0 ? -2 * step - 1 : 2 * step) * 4 + min64(more, LONG_RUN));
        if (more >= LONG_RUN)
            put(writer, more - LONG_RUN);
        last = source;
    }
}

Bytes source_map_write(Arena *arena, const SourceMap *map) {
    SourceMapWriter writer = {.arena = arena};
    put(&writer, VERSION);
    put(&writer, map->operators.count);
    const char *before = "";
    FOR_EACH (op, &map->operators) {
        size_t length = strnlen(op->name, MAX_NAME), shared = 0;
        while (shared < length && op->name[shared] == before[shared])
            shared++;
        put(&writer, op->code);
        put(&writer, shared);
        put(&writer, length - shared);
        for (size_t i = shared; i < length; i++)
            PUSH(arena, &writer.bytes, (uint8_t)op->name[i]);
        before = op->name;
    }
    put(&writer, map->streams.count);
    FOR_EACH (stream, &map->streams)
        put_list(&writer, stream);
    put_list(&writer, &map->cpu_operators);
    return (Bytes){writer.bytes.items, writer.bytes.count};
}

typedef struct {
    Arena *arena;
    const uint8_t *next, *end;
    int64_t entries_left;
    bool damaged; // from then on every number is 0
} SourceMapReader;

static int64_t get(SourceMapReader *reader, int64_t limit) {
    int64_t number = 0;
    for (int shift = 0; !reader->damaged && shift < 35 && reader->next < reader->end; shift += 7) {
        uint8_t byte = *reader->next++;
        number |= (int64_t)(byte & 0x7F) << shift;
        if (number > limit)
            break;
        if (byte < 0x80)
            return number;
    }
    reader->damaged = true;
    return 0;
}

static IntList get_list(SourceMapReader *reader, int operator_count) {
    int count = get(reader, reader->entries_left);
    reader->entries_left -= count;
    IntList list = {0};
    for (int64_t source = 0; list.count < count && !reader->damaged;) {
        int64_t run = get(reader, INT32_MAX), zigzag = run / 4, length = run % 4 + 1;
        length += run % 4 == LONG_RUN ? get(reader, count) : 0;
        source += zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
        reader->damaged |= source < NO_SOURCE || source >= operator_count || length > count - list.count;
        while (!reader->damaged && length-- > 0)
            PUSH(reader->arena, &list, (int)source);
    }
    return list;
}

static void get_operators(SourceMapReader *reader, SourceMap *map) {
    char name[MAX_NAME + 1] = "";
    for (int64_t left = get(reader, MAX_ENTRIES); left > 0 && !reader->damaged; left--) {
        OpCode code = get(reader, UINT16_MAX);
        int64_t shared = get(reader, (int64_t)strlen(name)), rest = get(reader, MAX_NAME - shared);
        if (rest > reader->end - reader->next) {
            reader->damaged = true;
            return;
        }
        memcpy(name + shared, reader->next, rest);
        name[shared + rest] = '\0';
        reader->next += rest;
        PUSH(reader->arena, &map->operators, (SourceOperator){code, arena_copy(reader->arena, name, strlen(name) + 1)});
    }
}

bool source_map_read(Arena *arena, Bytes bytes, SourceMap *map, Error *error) {
    *map = (SourceMap){0};
    if (bytes.size == 0)
        return FAIL(error, "the source map is empty");
    SourceMapReader reader = {arena, bytes.data, bytes.data + bytes.size, MAX_ENTRIES, false};
    int version = get(&reader, INT32_MAX);
    if (version != VERSION)
        return FAIL(error, "the source map has version %d, and this npusim reads version %d", version, VERSION);
    get_operators(&reader, map);
    for (int64_t left = get(&reader, MAX_ENTRIES); left > 0 && !reader.damaged; left--) {
        IntList stream = get_list(&reader, map->operators.count);
        PUSH(arena, &map->streams, stream);
    }
    map->cpu_operators = get_list(&reader, map->operators.count);
    return !reader.damaged || FAIL(error, "the source map is damaged");
}
