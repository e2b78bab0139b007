// A compiled file of any container, in one form: operators on tensors, of which some are decoded command streams and
// the rest are the CPU's, and a plan of the memory that they run in. It never changes once loaded, so threads may share
// one.
#pragma once

#include "common/graph/calls.h"
#include "common/image/load.h"
#include "common/image/stream.h"
#include "common/ref/reference.h"

// What the simulator must know of an operator. What a CPU operator computes is for its container's Reference to know.
typedef struct {
    const char *kind;        // "CONV_2D", "ethos-u"
    int stream;              // NO_STREAM on the CPU
    IntList inputs, outputs; // tensors or NO_TENSOR. A stream's payload, constants and scratch memory are not listed
    Callees callees;
    bool runs_once;      // in the first inference only
    bool may_jump;       // the operator to run next depends on the values
    bool is_bookkeeping; // a runtime's own copy or jump, which is not listed among the CPU operators
} ImageOperator;

// It describes one subgraph: at first the file's entry. The stores and the totals of bytes are the whole file's.
typedef struct Image {
    FileKind format;
    const NpuConfig *npu;
    bool cop2, separate_io_regions;
    StoreList stores;
    int arena_store, cache_store; // the cache is the dedicated SRAM: NO_STORE unless a stream uses one
    int64_t arena_bytes, cache_bytes, constant_bytes, command_bytes;
    struct Image *subgraphs; // for compiled_subgraph
    int subgraph_count;
    // Makes what runs the CPU operators and resets the variables. NULL if the container holds only streams.
    Reference *(*create_cpu)(Arena *arena, const struct Image *image, const ReferenceHost *host, Error *error);

    int subgraph;   // this one's number
    bool is_unused; // no signature can reach it
    TensorList tensors;
    const Place *places;     // for each tensor; NO_STORE for constants and for what the file leaves to the runtime
    IntList inputs, outputs; // a bare payload has none
    LIST(ImageOperator) operators;
    LIST(Stream) streams;
    SourceMap source_map;        // its list of operators is empty if the file has no usable map
    const int *operator_sources; // for each operator: a CPU operator's source, or NO_SOURCE

    // A .tflite's own model and graph, whose tensors and operators have the same numbers as those above. Any other
    // container has a model of no graphs, and a `graph` that only repeats the tensors, inputs and outputs.
    const Model *model;
    const Graph *graph;
    const struct PteMethod
        *method; // of an ExecuTorch program, with the same numbers for tensors and operators; or NULL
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

// Sets the flag of this subgraph, and of all that it may call.
void image_mark_called(const Image *image, int subgraph, bool *marked);

// In all the subgraphs that a signature can reach.
int compiled_cpu_operators(const Image *compiled);

// In this subgraph and all that it can call.
int compiled_npu_operators(const Image *compiled);

// Of the regions that hold state outside the arena.
int64_t image_state_bytes(const Image *image);

// Whether an operator of this subgraph may jump, as an ExecuTorch program's branches and loops do.
bool image_may_jump(const Image *image);

// Whether an IF or a WHILE can run a stream, so that the cycles depend on the values.
bool compiled_calls_streams(const Image *compiled);

// Whether a stream of any subgraph has branches of its own.
bool compiled_branches(const Image *compiled);

// When a tensor holds a value, as indices of operators. The image's inputs and variables start at -1, and its outputs
// and variables last until the number of operators. A tensor that nothing writes starts after its end.
typedef struct {
    int first, last_write, last;
    int begun; // before `first` if it takes over from a partial tensor
} TensorSpan;

// With `join_partial`, a partial tensor is never written to the end.
TensorSpan *tensor_spans(Arena *arena, const Image *image, bool join_partial);
TensorSpan *graph_tensor_spans(Arena *arena, const Graph *source);

// For each output: NULL, or a message that names the unknown CPU operator which leaves it without a value.
const char *const *image_blocked_outputs(Arena *arena, const Image *image);

// The source operator of an operation, or NO_SOURCE.
int operation_source(const Image *compiled, int stream, int operation);

StreamName image_stream_name(const Image *image, int stream);

// stream_name_text and stream_operation_text for one of the image's streams.
const char *stream_label(Arena *arena, const Image *compiled, int stream);
const char *operation_label(Arena *arena, const Image *compiled, int stream, int operation);
