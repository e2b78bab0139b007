// A decoded command stream, and the memory that its regions stand for.
#pragma once

#include "common/image/source_map.h"
#include "common/isa/operation.h"
#include "common/target/npu_config.h"

enum { NO_STORE = -1, NO_STREAM = -1 };

// A stretch of memory that shares no byte with any other.
typedef struct {
    const char *name; // "arena", "cache", "constants", "region 3"
    int64_t size;
    const uint8_t *contents; // all of it at the start, or NULL if it starts out undefined
    bool read_only;
    bool is_state;   // `contents` is what it holds before the first inference, and not before each
    bool is_scratch; // a stream may count on nothing that an earlier one left here
} Store;

typedef LIST(Store) StoreList;

typedef struct {
    int store; // or NO_STORE
    int64_t offset, size;
} Place;

static inline bool places_overlap(Place a, Place b) {
    return a.store != NO_STORE && a.store == b.store && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

typedef struct {
    int operator_index; // in its image
    Bytes payload;      // the driver payload around the words, if they came in one
    const uint32_t *words;
    int word_count;
    OperationList operations;
    bool has_branches; // so `operations` is only a listing; see sim/stream_path.h
    const char *fault; // why decoding ended early, or NULL. Such a stream can be listed but not run
    Place regions[REGION_COUNT];
    bool user_maps_regions; // as for a bare payload, so that a missing one is for the user to give
    // The operations again, with every address moved to the first region that maps its store. There it is an offset in
    // the store, and two accesses can meet only if they name the same region.
    const Operation *unaliased;
    // For each operation, its source operator or NO_SOURCE; a wait has that of what follows it. NULL without a map.
    const int *sources;
} Stream;

// What messages call a stream. Zeroed, it is the only one and has no source map.
typedef struct {
    int index, subgraph;
    bool has_siblings;
    const SourceMap *source_map;
} StreamName;

// A stream with no words and no region mapped.
Stream unmapped_stream(int operator_index);

// Turns the words into `operations`. Illegal words are the stream's `fault`, and no failure.
bool stream_read_words(Arena *arena, const NpuConfig *npu, Stream *stream, Error *error);

// Fills in `unaliased`, once the stream is decoded and its regions are mapped.
void stream_resolve_aliases(Arena *arena, Stream *stream);

// A bit for each region that an operation reads or writes.
unsigned stream_regions_used(const Stream *stream);

int64_t total_macs(const OperationList *operations);

const char *region_store_name(Arena *arena, int region); // "arena", "region 5"

// The first region that maps a store, or -1.
int region_of_store(const Stream *stream, int store);

// The position of the command that issues an operation, in words from the stream's start.
static inline int operation_word(const Operation *operation) {
    return operation->end_word - 1;
}

// For messages: "stream 1 in subgraph 2", and "CONV at word 57" with its stream if there are several, its subgraph
// unless that is the first, and its source operator if that is known.
const char *stream_name_text(Arena *arena, StreamName name);
const char *stream_operation_text(Arena *arena, const Stream *stream, StreamName name, int operation);
