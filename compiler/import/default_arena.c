#include "compiler/import/default_arena.h"

#include "common/base/integers.h"
#include "common/graph/tosa.h"
#include "common/isa/generation.h"
#include "common/isa/operation.h"

#include <stdlib.h>

// Any one operator gives a valid bound, so in a huge graph only the most promising are examined.
enum { MOST_EXAMINED = 64 };

enum { SLICE_CHANNELS = 16, DEEP_SLICES_CHANNELS = 128, LEAST_WEIGHT_BITS = 3 }; // for each weight that is not zero

enum { NO_PRODUCER = -1 };

typedef struct {
    const Graph *graph;
    int *producers;
    int64_t *bytes; // for each tensor, the least that it takes; 0 for a constant
    bool *is_output;
    int64_t *padding; // for each tensor, what Vela's bricks add to it
} TensorSizes;

typedef struct {
    int op;
    int64_t bytes;
} RankedOperator;

typedef struct {
    int64_t exposed; // the graph's inputs, outputs and variables
    int64_t inner, padding;
} AliveBytes;

// These write a whole output that lies apart from their input. Any other operator may work in place, or be merged
// into a neighbour.
static bool writes_apart(const Operator *op) {
    switch (op->code) {
    case OP_CONV_2D:
    case OP_DEPTHWISE_CONV_2D:
    case OP_TRANSPOSE_CONV:
    case OP_FULLY_CONNECTED:
    case OP_BATCH_MATMUL:
    case OP_UNIDIRECTIONAL_SEQUENCE_LSTM:
    case TOSA_CONV2D:
    case TOSA_CONV3D:
    case TOSA_DEPTHWISE_CONV2D:
    case TOSA_TRANSPOSE_CONV2D:
    case TOSA_MATMUL:
        return true;
    case OP_AVERAGE_POOL_2D:
    case OP_MAX_POOL_2D:
        return op->options.filter_h > 1 || op->options.filter_w > 1;
    case TOSA_AVG_POOL2D:
    case TOSA_MAX_POOL2D:
        return op->attributes->kernel[0] > 1 || op->attributes->kernel[1] > 1;
    default:
        return false;
    }
}

static bool is_constant(const Tensor *tensor) {
    return tensor->data && !tensor->is_variable;
}

// The result of an operator that is merged into its reader never exists, and the reader takes its inputs instead.
static int64_t least_result_bytes(const TensorSizes *tensors, const Operator *op, int64_t whole) {
    int64_t inputs = 0;
    FOR_EACH (input, &op->inputs)
        inputs += *input == NO_TENSOR ? 0 : tensors->bytes[*input];
    if (!inputs || op->code == OP_SHAPE) // it is known when compiling
        return 0;
    // TOSA's sums are stored only after their RESCALE, as narrow as the input.
    if (tensors->graph->is_tosa && writes_apart(op))
        return shape_elements(&operator_output(tensors->graph, op, 0)->shape) *
               type_bytes(operator_input(tensors->graph, op, 0)->type);
    return writes_apart(op) ? whole : min64(whole, inputs);
}

static bool slides_a_window(const Operator *op) {
    return op->code == OP_CONV_2D || op->code == OP_DEPTHWISE_CONV_2D;
}

// A map that only passes from one convolution to others lies in bricks.
static void measure_padding(const TensorSizes *tensors) {
    const Graph *graph = tensors->graph;
    FOR_EACH (op, &graph->operators) {
        const Tensor *map = slides_a_window(op) ? operator_output(graph, op, 0) : NULL;
        if (!map || tensors->is_output[op->outputs.items[0]] || map->shape.rank != 4 || map->shape.dims[3] < 1)
            continue;
        int64_t depth = map->shape.dims[3];
        tensors->padding[op->outputs.items[0]] = tensor_bytes(map) / depth * (round_up(depth, BRICK_DEPTH) - depth);
    }
    FOR_EACH (op, &graph->operators)
        FOR_EACH (input, &op->inputs)
            if (*input != NO_TENSOR && !slides_a_window(op))
                tensors->padding[*input] = 0;
}

static TensorSizes measure_tensors(Arena *arena, const Graph *graph) {
    int count = graph->tensors.count;
    TensorSizes tensors = {graph, NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, int64_t, count),
                           NEW_ARRAY(arena, bool, count), NEW_ARRAY(arena, int64_t, count)};
    for (int t = 0; t < count; t++) {
        tensors.producers[t] = NO_PRODUCER;
        const Tensor *tensor = &graph->tensors.items[t];
        tensors.bytes[t] = tensor->data || tensor->is_variable ? 0 : tensor_bytes(tensor);
    }
    // Only an LSTM's state is in the arena. The runtime keeps that of CPU operators.
    FOR_EACH (op, &graph->operators)
        FOR_EACH (input, &op->inputs)
            if (op->code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM && *input != NO_TENSOR &&
                graph->tensors.items[*input].is_variable)
                tensors.bytes[*input] = tensor_bytes(&graph->tensors.items[*input]);
    FOR_EACH (output, &graph->outputs)
        tensors.is_output[*output] = true;
    FOR_EACH (op, &graph->operators)
        FOR_EACH (output, &op->outputs) {
            tensors.producers[*output] = (int)(op - graph->operators.items);
            tensors.bytes[*output] = least_result_bytes(&tensors, op, tensors.bytes[*output]);
        }
    measure_padding(&tensors);
    return tensors;
}

static bool writes_any(const Operator *op, const bool *marked) {
    FOR_EACH (output, &op->outputs)
        if (marked[*output])
            return true;
    return false;
}

static void mark_inputs(const Operator *op, bool *marked) {
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR)
            marked[*input] = true;
}

// Also marks all that the marked tensors are computed from, by the operators before `end`.
static void mark_ancestors(const Graph *graph, int end, bool *marked) {
    for (int o = end - 1; o >= 0; o--)
        if (writes_any(&graph->operators.items[o], marked))
            mark_inputs(&graph->operators.items[o], marked);
}

// Marks the tensors that the operator reads, or one that must run after it.
static void mark_needed(Arena *arena, const Graph *graph, int index, bool *needed) {
    bool *future = NEW_ARRAY(arena, bool, graph->tensors.count);
    for (int o = index; o < graph->operators.count; o++) {
        const Operator *op = &graph->operators.items[o];
        bool follows = o == index;
        FOR_EACH (input, &op->inputs)
            follows |= *input != NO_TENSOR && future[*input];
        if (follows)
            mark_inputs(op, needed);
        FOR_EACH (output, &op->outputs)
            future[*output] = follows;
    }
}

// The tensor whose memory this one may be a view of.
static int viewed_tensor(const TensorSizes *tensors, int tensor) {
    if (tensors->producers[tensor] == NO_PRODUCER)
        return NO_TENSOR;
    const Operator *op = &tensors->graph->operators.items[tensors->producers[tensor]];
    int viewed = NO_TENSOR, computed = 0;
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR && tensors->bytes[*input]) {
            viewed = *input;
            computed++;
        }
    return computed == 1 && !writes_apart(op) ? viewed : NO_TENSOR;
}

// The least that Vela stages of an operator's weights, where it has a dedicated SRAM: two slices, compressed well. It
// may read the weights of a shallow operator where they are stored. Where blocks may be deep, so are the slices of a
// pointwise convolution, and it is staged however shallow, with its scale records.
static int64_t staged_weight_bytes(const Graph *graph, const Operator *op, const NpuConfig *npu) {
    bool is_convolution = op->code == TOSA_CONV2D || op->code == OP_CONV_2D;
    bool mixes_channels =
        is_convolution || op->code == OP_FULLY_CONNECTED || op->code == OP_UNIDIRECTIONAL_SEQUENCE_LSTM;
    const Tensor *weights = mixes_channels ? operator_input(graph, op, 1) : NULL;
    if (!weights || !is_constant(weights) || weights->shape.rank < 2)
        return 0;
    bool has_deep_slices = is_convolution && weights->shape.dims[1] * weights->shape.dims[2] == 1 &&
                           limits_of(npu)->block.depth > DEEP_SLICES_CHANNELS;
    if (!has_deep_slices && weights->shape.dims[0] <= 2 * SLICE_CHANNELS)
        return 0;
    const uint8_t *values = weights->data;
    int64_t channels = min64(has_deep_slices ? DEEP_SLICES_CHANNELS : 2 * SLICE_CHANNELS, weights->shape.dims[0]);
    int64_t count = tensor_bytes(weights) / weights->shape.dims[0] * channels, nonzero = 0;
    for (int64_t i = 0; i < count; i++)
        nonzero += values[i] != (uint8_t)tensor_zero_point(weights);
    return nonzero * LEAST_WEIGHT_BITS / 8 + (has_deep_slices ? channels * SCALE_RECORD_BYTES : 0);
}

// What is alive at the operator in every order. Of the tensors that may be views of one, only the largest counts.
static AliveBytes bytes_surely_alive(const TensorSizes *tensors, const int *owners, int index) {
    const Graph *graph = tensors->graph;
    const Operator *op = &graph->operators.items[index];
    int count = graph->tensors.count;
    Arena scratch = {0};
    bool *past = NEW_ARRAY(&scratch, bool, count), *needed = NEW_ARRAY(&scratch, bool, count);
    int64_t *counted = NEW_ARRAY(&scratch, int64_t, count);
    mark_inputs(op, past);
    mark_ancestors(graph, index, past);
    mark_needed(&scratch, graph, index, needed);
    for (int t = 0; t < count; t++) {
        bool exists = past[t] || tensors->producers[t] == NO_PRODUCER;
        if (exists && (needed[t] || tensors->is_output[t] || graph->tensors.items[t].is_variable))
            counted[owners[t]] = max64(counted[owners[t]], tensors->bytes[t]);
    }
    FOR_EACH (output, &op->outputs)
        counted[*output] += writes_apart(op) ? tensors->bytes[*output] : 0;
    bool *is_exposed = NEW_ARRAY(&scratch, bool, count);
    FOR_EACH (output, &graph->outputs)
        is_exposed[owners[*output]] = true;
    AliveBytes alive = {0};
    for (int t = 0; t < count; t++) {
        *(is_exposed[t] || tensors->producers[t] == NO_PRODUCER ? &alive.exposed : &alive.inner) += counted[t];
        alive.padding += counted[t] ? tensors->padding[t] : 0;
    }
    arena_free(&scratch);
    return alive;
}

// With a dedicated SRAM the inner tensors lie in the cache. The runtime plans the cache's tensor over the arena's, so
// it needs the larger of the two.
static int64_t arena_at_operator(const TensorSizes *tensors, const int *owners, int index, const Target *target) {
    AliveBytes alive = bytes_surely_alive(tensors, owners, index);
    if (!target->dedicated_cache)
        return alive.exposed + alive.inner;
    return max64(alive.exposed,
                 alive.inner + alive.padding +
                     staged_weight_bytes(tensors->graph, &tensors->graph->operators.items[index], target->npu));
}

static int *find_owners(Arena *arena, const TensorSizes *tensors) {
    const Graph *graph = tensors->graph;
    int *owners = NEW_ARRAY(arena, int, graph->tensors.count);
    for (int t = 0; t < graph->tensors.count; t++)
        owners[t] = t;
    FOR_EACH (op, &graph->operators)
        FOR_EACH (output, &op->outputs) {
            int viewed = viewed_tensor(tensors, *output);
            owners[*output] = viewed == NO_TENSOR ? *output : owners[viewed];
        }
    return owners;
}

static int by_most_bytes(const void *a, const void *b) {
    const RankedOperator *x = a, *y = b;
    return x->bytes != y->bytes ? (x->bytes < y->bytes) - (x->bytes > y->bytes) : x->op - y->op;
}

// The operators, by the bytes of their own tensors.
static RankedOperator *rank_operators(Arena *arena, const TensorSizes *tensors) {
    const Graph *graph = tensors->graph;
    RankedOperator *ranking = NEW_ARRAY(arena, RankedOperator, graph->operators.count + 1);
    for (int o = 0; o < graph->operators.count; o++) {
        const Operator *op = &graph->operators.items[o];
        ranking[o].op = o;
        FOR_EACH (input, &op->inputs)
            ranking[o].bytes += *input == NO_TENSOR ? 0 : tensors->bytes[*input];
        FOR_EACH (output, &op->outputs)
            ranking[o].bytes += writes_apart(op) ? tensors->bytes[*output] : 0;
    }
    qsort(ranking, graph->operators.count, sizeof *ranking, by_most_bytes);
    return ranking;
}

static int64_t whole_bytes(const Graph *graph, const IntList *list) {
    int64_t bytes = 0;
    FOR_EACH (index, list)
        bytes += is_constant(&graph->tensors.items[*index]) ? 0 : tensor_bytes(&graph->tensors.items[*index]);
    return bytes;
}

// The graph with only the operators that its outputs depend on.
static Graph without_dead_operators(Arena *arena, const Graph *whole) {
    bool *wanted = NEW_ARRAY(arena, bool, whole->tensors.count);
    FOR_EACH (output, &whole->outputs)
        wanted[*output] = true;
    mark_ancestors(whole, whole->operators.count, wanted);
    Graph graph = *whole;
    graph.operators.items = NEW_ARRAY(arena, Operator, whole->operators.count);
    graph.operators.count = 0;
    FOR_EACH (op, &whole->operators)
        if (writes_any(op, wanted))
            graph.operators.items[graph.operators.count++] = *op;
    return graph;
}

int64_t default_arena_bytes(const Graph *whole, const Target *target) {
    Arena scratch = {0};
    const Graph alive = without_dead_operators(&scratch, whole), *graph = &alive;
    TensorSizes tensors = measure_tensors(&scratch, graph);
    const int *owners = find_owners(&scratch, &tensors);
    const RankedOperator *ranking = rank_operators(&scratch, &tensors);
    int64_t bytes = max64(whole_bytes(graph, &graph->inputs), whole_bytes(graph, &graph->outputs));
    for (int i = 0; i < graph->operators.count && i < MOST_EXAMINED; i++)
        bytes = max64(bytes, arena_at_operator(&tensors, owners, ranking[i].op, target));
    arena_free(&scratch);
    return round_up(bytes, ADDRESS_ALIGNMENT);
}
