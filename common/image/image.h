// A compiled file of any kind, in one form: a graph in which `ethos-u` operators stand for decoded command streams, and
// a plan of the memory that they run in. It never changes once loaded, so threads may share one.
#pragma once

#include "common/graph/npu_operator.h"
#include "common/image/load.h"
#include "common/image/source_map.h"
#include "common/isa/operation.h"
#include "sim/check/finding.h"

enum { NO_STORE = -1, NO_STREAM = -1 };

// A stretch of memory that shares no byte with any other.
typedef struct {
    const char *name; // "arena", "cache", "constants", "region 3"
    int64_t size;
    const uint8_t *contents; // all of it at the start, or NULL if it starts out undefined
    bool read_only;
} Store;

typedef struct {
    int store; // or NO_STORE
    int64_t offset, size;
} Place;

typedef struct {
    int operator_index; // in the graph
    const uint32_t *words;
    int word_count;
    OperationList operations;
    const char *fault; // why decoding ended early, or NULL. Such a stream can be listed but not run
    Place regions[REGION_COUNT];
    // The operations again, with every address moved to the first region that maps its store. There it is an offset in
    // the store, and two accesses can meet only if they name the same region.
    const Operation *unaliased;
    // For each operation, its source operator or NO_SOURCE; a wait has that of what follows it. NULL without a map.
    const int *sources;
} Stream;

typedef enum { COMPILED_TFLITE, COMPILED_RAW, COMPILED_PAYLOAD } CompiledFormat;

// It describes one subgraph: at first the model's entry. The stores and the totals of bytes are the whole file's.
typedef struct Image {
    CompiledFormat format;
    const NpuConfig *npu;
    bool cop2, separate_io_regions;

    // A raw file or a bare payload gets a graph of one operator. A bare payload's has no inputs or outputs.
    const Model *model;
    const Graph *graph;
    int subgraph;            // the graph's number
    struct Image *subgraphs; // for compiled_subgraph
    LIST(Stream) streams;
    const int *operator_streams; // for each operator of the graph, its stream or NO_STREAM

    LIST(Store) stores;
    const Place *places;          // for each tensor; NO_STORE for constants and for what the file leaves to the runtime
    int arena_store, cache_store; // the cache is the dedicated SRAM: NO_STORE unless a stream uses one
    int64_t arena_bytes, cache_bytes, constant_bytes, command_bytes;

    SourceMap source_map;        // its list of operators is empty if the file has no usable map
    const int *operator_sources; // for each operator of the graph: a CPU operator's source, or NO_SOURCE

    const Findings *findings; // the checker's on its target's platform, if it was compiled here; otherwise NULL
} Image;

// Zeroed, it asks for nothing.
typedef struct {
    // The NPU that the user asked for: a file for another one is refused. If it is NULL and the file names none (a bare
    // payload without a configuration word, or a model with no NPU operator), ethos-u55-128.
    const NpuConfig *npu;
    // For a bare payload: what each region holds at the start. One without data is not mapped. Region 0 is read-only.
    Bytes regions[REGION_COUNT];
} ImageRequest;

// Whether a compiler made it, as opposed to its being a source network.
bool file_is_compiled(const LoadedFile *file);

// The result lives in `arena` and points into what `file` and `request` point to. `request` may be NULL.
bool image_load(Arena *arena, const LoadedFile *file, const ImageRequest *request, Image *compiled, Error *error);

// The same for a model in memory, such as Compilation.model. All of its operators may be CPU operators.
bool image_from_model(Arena *arena, const Model *model, const ImageRequest *request, Image *compiled, Error *error);

// The same file, as any of its subgraphs sees it.
static inline const Image *compiled_subgraph(const Image *compiled, int subgraph) {
    return subgraph == compiled->subgraph ? compiled : &compiled->subgraphs[subgraph];
}

// In all the subgraphs that a signature can reach.
int compiled_cpu_operators(const Image *compiled);

// In this subgraph and all that it can call.
int compiled_npu_operators(const Image *compiled);

// Whether an IF or a WHILE can run a stream, so that the cycles depend on the values.
bool compiled_calls_streams(const Image *compiled);

// The first region that maps a store, or -1.
int region_of_store(const Stream *stream, int store);

// When a tensor holds a value, as indices of operators. The graph's inputs and variables start at -1, and its outputs
// and variables last until the number of operators. A tensor that nothing writes starts after its end.
typedef struct {
    int first, last_write, last;
    int begun; // before `first` if it takes over from a partial tensor
} TensorSpan;

// `places` may be NULL. With it, a partial tensor is never written to the end.
TensorSpan *tensor_spans(Arena *arena, const Graph *graph, const Place *places);

// The source operator of an operation, or NO_SOURCE.
int operation_source(const Image *compiled, int stream, int operation);

// The position of the command that issues an operation, in words from the stream's start.
static inline int operation_word(const Operation *operation) {
    return operation->end_word - 1;
}

// For messages: "CONV at word 57", with its stream if there are several, its subgraph unless that is the first, and
// its source operator if that is known.
const char *stream_label(Arena *arena, const Image *compiled, int stream);
const char *operation_label(Arena *arena, const Image *compiled, int stream, int operation);
