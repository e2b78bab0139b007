// The walk through the graph that hands each operator to its lowering, or leaves it to the CPU with the reason.
#include "common/base/integers.h"
#include "common/graph/rules.h"
#include "common/ref/tflite/interpreter.h"
#include "compiler/import/tflite/lowerings.h"
#include "compiler/import/tflite/moves.h"

#include "compiler/import/default_arena.h"
#include "compiler/import/tflite/import.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/resources.h"
#include "compiler/legalise/adapt.h"
#include <strings.h>

static void index_tensors(Builder *builder) {
    const Graph *graph = graph_of(builder);
    int *producers = NEW_ARRAY(builder->arena, int, graph->tensors.count);
    int *readers = NEW_ARRAY(builder->arena, int, graph->tensors.count);
    FOR_EACH (tensor, &graph->tensors) {
        producers[tensor - graph->tensors.items] = NO_OPERATOR;
        int buffer =
            add_constant(builder, tensor->name, tensor->is_variable ? NULL : tensor->data, tensor_bytes(tensor));
        PUSH(builder->arena, &builder->program->tensor_buffers, buffer);
    }
    FOR_EACH (op, &graph->operators) {
        FOR_EACH (input, &op->inputs)
            if (*input != NO_TENSOR)
                readers[*input]++;
        FOR_EACH (output, &op->outputs)
            producers[*output] = (int)(op - graph->operators.items);
    }
    FOR_EACH (output, &graph->outputs)
        readers[*output]++;
    importer_of(builder)->producers = producers;
    importer_of(builder)->readers = readers;
    importer_of(builder)->functions = NEW_ARRAY(builder->scratch, struct ByteFunction *, graph->tensors.count);
    importer_of(builder)->float_functions = NEW_ARRAY(builder->scratch, struct FloatFunction *, graph->tensors.count);
    find_composable_moves(builder);
}

// With the operators in the graph's own order, and each tensor whole. Inputs and variables take none of a dedicated
// SRAM.
static void count_live_bytes(Builder *builder) {
    const Graph *graph = graph_of(builder);
    int count = graph->operators.count, *ends = NEW_ARRAY(builder->scratch, int, graph->tensors.count);
    int64_t *bytes = NEW_ARRAY(builder->scratch, int64_t, count + 1);
    for (int index = 0; index < count; index++)
        FOR_EACH (input, &graph->operators.items[index].inputs)
            if (*input != NO_TENSOR)
                ends[*input] = index + 1;
    FOR_EACH (output, &graph->outputs)
        ends[*output] = count;
    for (int index = 0; index < graph->tensors.count; index++) {
        const Tensor *tensor = &graph->tensors.items[index];
        int64_t size = tensor->data && !tensor->is_variable ? 0 : round_up(tensor_bytes(tensor), ADDRESS_ALIGNMENT);
        if (builder->options->target.dedicated_cache && importer_of(builder)->producers[index] == NO_OPERATOR)
            continue;
        bytes[max64(importer_of(builder)->producers[index], 0)] += size;
        bytes[tensor->is_variable ? count : max64(ends[index], importer_of(builder)->producers[index] + 1)] -= size;
    }
    for (int index = 1; index < count; index++)
        bytes[index] += bytes[index - 1];
    importer_of(builder)->live_bytes = bytes;
}

static bool is_float(const Tensor *tensor) {
    return tensor->type == TYPE_FLOAT32 || tensor->type == TYPE_FLOAT16;
}

static bool is_packed(const Tensor *tensor) {
    return tensor->packed.data;
}

static bool any_tensor(const Graph *graph, const IntList *tensors, bool (*test)(const Tensor *)) {
    FOR_EACH (index, tensors)
        if (*index != NO_TENSOR && test(&graph->tensors.items[*index]))
            return true;
    return false;
}

static bool is_float_network(const Graph *graph) {
    bool has_floats = false;
    FOR_EACH (tensor, &graph->tensors) {
        if (type_needs_scale(tensor->type))
            return false;
        has_floats |= is_float(tensor);
    }
    return has_floats;
}

static bool has_several_elements(const Tensor *tensor) {
    return shape_elements(&tensor->shape) > 1;
}

// Such as a loop's counter, which alone would make a float model need an NPU.
static bool is_bookkeeping(Builder *builder, const Operator *op) {
    return importer_of(builder)->is_float_network &&
           !any_tensor(graph_of(builder), &op->inputs, has_several_elements) &&
           !any_tensor(graph_of(builder), &op->outputs, has_several_elements);
}

static bool explain_float(Builder *builder, const Operator *op) {
    if (op->code == OP_QUANTIZE || op->code == OP_DEQUANTIZE || op->code == OP_CAST)
        return GIVE_UP(builder, "it converts to or from floating point, which the NPU lacks; to avoid it, quantise the "
                                "whole model with integer inputs and outputs");
    return GIVE_UP(builder, "it works in floating point, which the NPU lacks; the model must be quantised to int8, "
                            "or to int16 with int8 weights");
}

static bool explain_missing(Builder *builder, const Operator *op) {
    switch (op->code) {
    case OP_VAR_HANDLE:
    case OP_READ_VARIABLE:
    case OP_ASSIGN_VARIABLE:
    case OP_CALL_ONCE:
        return GIVE_UP(builder, "resource variables belong to the runtime; to avoid them, pass the state as an input "
                                "and an output of the model");
    case OP_PLACEHOLDER_FOR_GREATER_OP_CODES:
        return GIVE_UP(builder, "its kind, number %d, is newer than this npusim; build it from supported operators",
                       op->newer_code);
    case OP_IF:
    case OP_WHILE:
        return GIVE_UP(builder,
                       "the CPU chooses which subgraph runs next, and the subgraphs are compiled on their own");
    default:
        return GIVE_UP(builder, "the NPU has no exact way to compute %s; build it from supported operators",
                       op_code_name(op->code));
    }
}

static bool is_wanted(Builder *builder, const Operator *op) {
    FOR_EACH (name, &builder->options->ignored_operators)
        if (strcasecmp(*name, op_code_name(op->code)) == 0)
            return GIVE_UP(builder, "--ignore-ops names it; take it off that list");
    return true;
}

static bool has_varying_shape(const Tensor *tensor) {
    return tensor->shape_varies;
}

static bool is_allowed(Builder *builder, const Operator *op) {
    const Graph *graph = graph_of(builder);
    if (op->code == OP_CUSTOM)
        return GIVE_UP(builder,
                       "only the firmware knows what a custom operator does; build it from built-in operators");
    if (op->code == OP_IF || op->code == OP_WHILE)
        return explain_missing(builder, op);
    if (any_tensor(graph, &op->inputs, is_float) || any_tensor(graph, &op->outputs, is_float))
        return explain_float(builder, op);
    if (any_tensor(graph, &op->inputs, is_packed))
        return GIVE_UP(builder, "it reads a sparse, block-scaled, packed or string constant; store it as plain int8");
    if (any_tensor(graph, &op->inputs, has_varying_shape))
        return GIVE_UP(builder, "the shape of an input changes as the network runs; unroll the loop");
    const Lowering *lowering = lowering_on_target(builder, op->code);
    if (!lowering)
        return explain_missing(builder, op);
    if (!is_enabled(builder->options, lowering->enabled_by))
        return GIVE_UP(builder, "the pass %s is disabled; enable it", switches[lowering->enabled_by].name);
    const Tensor *data = operator_input(graph, op, operator_data_position(op->code));
    if (!type_is_among(data->type, lowering->types))
        return GIVE_UP(builder, "the NPU cannot compute it exactly in %s; quantise it to int8", type_name(data->type));
    if (is_bookkeeping(builder, op))
        return GIVE_UP(builder, "it computes one integer in a floating-point network, which is no work for an NPU");
    Error error;
    if (!reference_supports(graph, op, &error))
        return GIVE_UP(builder, "%s", error.message);
    return true;
}

static bool lower_operator(Builder *builder, const Operator *op) {
    if (lower_held_resource(builder, op) || fold_constants(builder, op))
        return true;
    if (!is_wanted(builder, op))
        return false;
    if (tabulate_floats(builder, op))
        return true;
    return is_allowed(builder, op) &&
           (merge_functions(builder, op) || lowering_on_target(builder, op->code)->lower(builder, op));
}

// Folding shows values, such as axes and sizes, that could not be checked when the model was read.
static bool suits_folded_inputs(Builder *builder, const Graph *source, const Operator *op) {
    const Graph *graph = graph_of(builder);
    bool reads_folded = false;
    FOR_EACH (input, &op->inputs)
        reads_folded |= *input != NO_TENSOR && *input < source->tensors.count && graph->tensors.items[*input].data &&
                        !source->tensors.items[*input].data;
    Error error;
    if (!reads_folded || operator_validate(graph, op, &error))
        return true;
    builder->refusal =
        arena_printf(builder->arena, "operator %d (%s): %s", op->source, op_code_name(op->code), error.message);
    return false;
}

static void lower_operators(Builder *builder, const Graph *source) {
    index_tensors(builder);
    count_live_bytes(builder);
    for (int index = 0; index < graph_of(builder)->operators.count; index++) {
        const Operator *op = &graph_of(builder)->operators.items[index];
        if (!suits_folded_inputs(builder, source, op))
            return;
        Checkpoint checkpoint = builder_checkpoint(builder);
        builder->source = op->source;
        builder->spare_bytes =
            max64(builder->options->target.arena_cache_size - importer_of(builder)->live_bytes[index], 0);
        if (lower_operator(builder, op) && can_adapt(builder, checkpoint))
            continue;
        builder_roll_back(builder, checkpoint);
        add_part(builder, &(Part){.is_opaque = true, .cpu_operator = index, .cpu_reason = builder->reason});
    }
}

static bool may_have_hidden_state(const Graph *graph, const Operator *op) {
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR && graph->tensors.items[*input].type == TYPE_RESOURCE)
            return true;
    switch (op->code) {
    case OP_CUSTOM:
    case OP_DELEGATE:
    case OP_PLACEHOLDER_FOR_GREATER_OP_CODES:
    case OP_CALL:
    case OP_CALL_ONCE:
    case OP_IF:
    case OP_WHILE:
    case OP_VAR_HANDLE:
    case OP_HASHTABLE:
    case OP_MULTINOMIAL:
    case OP_RANDOM_STANDARD_NORMAL:
    case OP_RANDOM_UNIFORM:
        return true;
    default:
        return op->code >= OP_STABLEHLO_LOGISTIC; // some of the newer kinds call subgraphs
    }
}

static bool is_state(const Tensor *tensor) {
    return tensor->is_variable || tensor->type == TYPE_RESOURCE;
}

// A custom operator that has outputs and is handed no state is taken to exist for those outputs. Vela drops it where
// nothing reads them, so firmware may well lack its kernel.
static bool has_side_effects(const Graph *graph, const Operator *op) {
    if (op->code == OP_CUSTOM)
        return op->outputs.count == 0 || any_tensor(graph, &op->inputs, is_state);
    return !reference_is_pure(graph, op);
}

static IntList present_tensors(Arena *arena, const IntList *tensors) {
    IntList present = {0};
    FOR_EACH (tensor, tensors)
        if (*tensor != NO_TENSOR)
            PUSH(arena, &present, *tensor);
    return present;
}

static Switch lowering_switch(const Operator *op) {
    const Lowering *lowering = lowering_for(op->code);
    return lowering ? lowering->enabled_by : SWITCH_TABULATE_FLOATS; // the only way onto the NPU without a row
}

// Only after lowering, which adds tensors and makes constants of others.
static void describe_source(Builder *builder) {
    const Graph *graph = graph_of(builder);
    Program *program = builder->program;
    Arena *arena = builder->arena;
    for (int index = 0; index < graph->tensors.count; index++) {
        const Tensor *tensor = &graph->tensors.items[index];
        View view = tensor_view(builder, index);
        PUSH(arena, &program->tensors,
             (ProgramTensor){tensor_bytes(tensor), view.extent, view.type, view.zero_point,
                             .is_constant = tensor->data || is_packed(tensor)});
        if (tensor->is_variable)
            PUSH(arena, &program->variables, index);
    }
    FOR_EACH (op, &graph->operators)
        PUSH(arena, &program->operators,
             (ProgramOperator){op_code_name(op->code), lowering_switch(op), present_tensors(arena, &op->inputs),
                               present_tensors(arena, &op->outputs), .has_side_effects = has_side_effects(graph, op),
                               .has_hidden_state = may_have_hidden_state(graph, op)});
    program->inputs = graph->inputs;
    program->outputs = graph->outputs;
    program->network = graph;
}

static void import_tflite(Builder *builder, const void *network) {
    TfliteImporter importer = {.graph = NEW(builder->arena, Graph), .is_float_network = is_float_network(network)};
    *importer.graph = graph_copy(builder->arena, network);
    builder->importer = &importer;
    lower_operators(builder, network);
    describe_source(builder);
    builder->importer = NULL;
    builder->spare_bytes = 0;
}

static int64_t tflite_arena_bytes(const void *network, const Target *target) {
    return default_arena_bytes(network, target);
}

SourceNetwork tflite_source(const Graph *graph) {
    static const FrontEnd front_end = {import_tflite, tflite_arena_bytes};
    return (SourceNetwork){&front_end, graph};
}
