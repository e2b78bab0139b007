// A network as its file describes it. Operators name tensors by index and stand in the order they run.
#pragma once

#include "common/base/list.h"
#include "common/graph/op_codes.h"
#include "common/graph/tensor.h"

// The numbers in these three are those of the .tflite format.
typedef enum { PADDING_SAME, PADDING_VALID } PaddingMode;
typedef enum { FUSED_NONE, FUSED_RELU, FUSED_RELU_N1_TO_1, FUSED_RELU6, FUSED_TANH } FusedActivation;
typedef enum { MIRROR_REFLECT, MIRROR_SYMMETRIC } MirrorMode;

// The settings of every kind of operator side by side. Each kind reads the few that are its own.
typedef struct {
    PaddingMode padding;
    FusedActivation activation;
    int32_t stride_h, stride_w, dilation_h, dilation_w, filter_h, filter_w, depth_multiplier;
    int32_t axis, batch_dims, count, block_size; // count: the pieces of a SPLIT, PACK or UNPACK
    int32_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;
    float alpha, beta, cell_clip, projection_clip;
    bool keep_dims, pot_scale_int16, adj_x, adj_y, align_corners, half_pixel_centers, approximate, time_major;
    bool end_is_offset;
    MirrorMode mirror_mode;
    DataType bias_type;                   // quantized_bias_type; TYPE_FLOAT32 when it is not given
    DataType output_type;                 // ARG_MAX, ARG_MIN, SHAPE, CAST
    Shape dims;                           // RESHAPE's new shape, SQUEEZE's axes
    int32_t subgraph;                     // CALL_ONCE
    int32_t then_subgraph, else_subgraph; // IF
    int32_t cond_subgraph, body_subgraph; // WHILE
    int32_t rank;                         // SVDF: the filters of each unit
    bool exclusive, reverse;              // CUMSUM
    const char *container, *shared_name;  // VAR_HANDLE
} Options;

typedef struct {
    OpCode code;
    int version;
    IntList inputs, outputs, intermediates;
    Options options;
    const struct TosaAttributes *attributes; // of a TOSA operator
    const char *custom_code;                 // OP_CUSTOM
    Bytes custom_options;
    int newer_code;           // OP_PLACEHOLDER_FOR_GREATER_OP_CODES: the number of a kind that npusim does not know
    int source;               // the index of the source model's operator that this one came from
    const FlatRecord *record; // or NULL; clear it when changing `code`
} Operator;

typedef struct {
    const char *name;
    TensorList tensors;
    LIST(Operator) operators;
    IntList inputs, outputs;
    bool is_tosa; // its operators are TOSA's: see tosa.h
} Graph;

// Old converters list buffers without names, and labels come in a zip archive that follows the FlatBuffer.
typedef enum { METADATA_NAMED, METADATA_UNNAMED, METADATA_ARCHIVE } MetadataKind;

typedef struct {
    const char *name; // empty for the kinds that have none
    Bytes value;
    MetadataKind kind;
} Metadata;

typedef struct {
    const char *name;
    int tensor;
} SignatureEntry;

typedef struct {
    const char *key;
    int graph;
    LIST(SignatureEntry) inputs, outputs;
} Signature;

typedef struct {
    const char *description;
    LIST(Graph) graphs;
    LIST(Metadata) metadata;
    LIST(Signature) signatures;
    int entry; // the graph that an inference runs: the first, unless a signature is chosen. No file records it
} Model;

static inline const Graph *model_entry(const Model *model) {
    return &model->graphs.items[model->entry];
}

// Makes the signature's graph the entry. The message lists the keys that there are.
bool model_choose_signature(Model *model, const char *key, Error *error);

const char *op_code_name(OpCode code);

// NULL where the operator has no such input.
const Tensor *operator_input(const Graph *graph, const Operator *op, int position);
const Tensor *operator_output(const Graph *graph, const Operator *op, int position);

// A graph with lists of tensors and operators of its own, in which each operator's source is its own index.
Graph graph_copy(Arena *arena, const Graph *graph);

// NULL if the model has no such entry.
const Metadata *model_metadata(const Model *model, const char *name);

// Checks meaning as well as structure, so that later layers can trust indices, order, shapes, types, quantisation
// and options. The message names the tensor or operator.
bool graph_validate(const Graph *graph, Error *error);

// The same for every graph, and for the signatures and the calls between graphs.
bool model_validate(const Model *model, Error *error);
