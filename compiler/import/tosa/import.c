// The walk through a TOSA graph that hands each operator to its lowering, now or when its reader asks.
#include "compiler/import/tosa/import.h"

#include "common/graph/calls.h"
#include "compiler/import/default_arena.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"

// `rescaled` is tried first, and `plain` may be NULL.
typedef struct {
    RescaledLowering *rescaled;
    TosaLowering *plain;
    int computed_inputs; // the others must be constants
} TosaRow;

#define ROW(name) [TOSA_##name - TOSA_UNKNOWN]
static const TosaRow rows[TOSA_CODE_END - TOSA_UNKNOWN] = {
    ROW(CONV2D) = {lower_tosa_convolution, NULL, 3},
    ROW(CONV3D) = {lower_tosa_convolution, NULL, 3},
    ROW(DEPTHWISE_CONV2D) = {lower_tosa_convolution, NULL, 3},
    ROW(TRANSPOSE_CONV2D) = {lower_tosa_convolution, NULL, 3},
    ROW(MATMUL) = {lower_tosa_matmul, NULL, 2},
    ROW(AVG_POOL2D) = {NULL, lower_tosa_pool, 1},
    ROW(MAX_POOL2D) = {NULL, lower_tosa_pool, 1},
    ROW(RESIZE) = {NULL, lower_tosa_resize, 1},
    ROW(ARGMAX) = {NULL, lower_tosa_argmax, 1},
    ROW(REDUCE_ALL) = {NULL, lower_tosa_extreme, 1},
    ROW(REDUCE_ANY) = {NULL, lower_tosa_extreme, 1},
    ROW(REDUCE_MAX) = {NULL, lower_tosa_extreme, 1},
    ROW(REDUCE_MIN) = {NULL, lower_tosa_extreme, 1},
    ROW(REDUCE_SUM) = {lower_tosa_sum, NULL, 1},
    ROW(RESCALE) = {NULL, lower_tosa_rescale, 1},
    ROW(CAST) = {NULL, lower_tosa_cast, 1},
    ROW(CLAMP) = {NULL, lower_tosa_clamp, 1},
    ROW(TABLE) = {lower_narrow_table, lower_tosa_table, 2},
    ROW(ADD) = {lower_narrow_add, lower_tosa_integer, 2},
    ROW(SUB) = {lower_narrow_add, lower_tosa_integer, 2},
    ROW(MUL) = {lower_narrow_mul, lower_tosa_integer, 2},
    ROW(MAXIMUM) = {lower_narrow_extreme, lower_tosa_integer, 2},
    ROW(MINIMUM) = {lower_narrow_extreme, lower_tosa_integer, 2},
    ROW(ABS) = {lower_narrow_abs, lower_tosa_integer, 1},
    ROW(INTDIV) = {NULL, lower_tosa_integer, 2},
    ROW(NEGATE) = {NULL, lower_tosa_integer, 1},
    ROW(BITWISE_NOT) = {NULL, lower_tosa_integer, 1},
    ROW(CLZ) = {NULL, lower_tosa_integer, 1},
    ROW(ARITHMETIC_RIGHT_SHIFT) = {NULL, lower_tosa_shift, 2},
    ROW(LOGICAL_LEFT_SHIFT) = {NULL, lower_tosa_shift, 2},
    ROW(LOGICAL_RIGHT_SHIFT) = {NULL, lower_tosa_shift, 2},
    ROW(BITWISE_AND) = {NULL, lower_tosa_bitwise, 2},
    ROW(BITWISE_OR) = {NULL, lower_tosa_bitwise, 2},
    ROW(BITWISE_XOR) = {NULL, lower_tosa_bitwise, 2},
    ROW(LOGICAL_AND) = {NULL, lower_tosa_bitwise, 2},
    ROW(LOGICAL_OR) = {NULL, lower_tosa_bitwise, 2},
    ROW(LOGICAL_XOR) = {NULL, lower_tosa_bitwise, 2},
    ROW(LOGICAL_NOT) = {NULL, NULL, 1}, // always a table
    ROW(EQUAL) = {NULL, lower_tosa_comparison, 2},
    ROW(GREATER) = {NULL, lower_tosa_comparison, 2},
    ROW(GREATER_EQUAL) = {NULL, lower_tosa_comparison, 2},
    ROW(SELECT) = {NULL, lower_tosa_select, 3},
    ROW(CONCAT) = {NULL, lower_tosa_concat, INT32_MAX},
    ROW(PAD) = {NULL, lower_tosa_pad, 1},
    ROW(RESHAPE) = {NULL, lower_tosa_reshape, 1},
    ROW(IDENTITY) = {NULL, lower_tosa_view, 1},
    ROW(VARIABLE_READ) = {NULL, lower_tosa_view, 1},
    ROW(TRANSPOSE) = {NULL, lower_tosa_view, 1},
    ROW(SLICE) = {NULL, lower_tosa_view, 1},
    ROW(REVERSE) = {NULL, lower_tosa_repeat, 1},
    ROW(TILE) = {NULL, lower_tosa_repeat, 1},
    ROW(GATHER) = {NULL, lower_tosa_gather, 2},
    ROW(SCATTER) = {NULL, lower_tosa_scatter, 3},
};

static const TosaRow *row_of(const Operator *op) {
    return &rows[op->code - TOSA_UNKNOWN];
}

static void refuse(Builder *builder, const Operator *op) {
    if (!builder->refusal)
        builder->refusal = arena_printf(
            builder->arena, "operator %d (%s '%.100s') cannot run on the NPU, and TOSA has no CPU kernels: %s",
            op->source, op_code_name(op->code), tensor_at(builder, output_of(op))->name, builder->reason);
}

static bool is_allowed(Builder *builder, const Operator *op) {
    const TosaRow *row = row_of(op);
    for (int i = row->computed_inputs; i < op->inputs.count; i++)
        if (!value_of(builder, input_of(builder, op, i))->constant)
            return GIVE_UP(builder, "its input %d is computed while the network runs; make it a constant", i);
    return true;
}

static bool lower_with(Builder *builder, const Operator *op, Rescaling rescaling) {
    int reader = builder->source;
    builder->source = op->source;
    builder->reason = NULL;
    if (tensor_at(builder, rescaling.tensor)->type == TYPE_INT64 &&
        target_limits(builder)->sizes[OPERATION_CONV].outputs & SIZES_64)
        rescaling.type = TYPE_INT64;
    bool lowered = row_of(op)->rescaled && row_of(op)->rescaled(builder, op, &rescaling);
    if (!lowered && builder->reason)
        refuse(builder, op);
    builder->source = reader;
    return lowered || builder->refusal;
}

// fuse-rescales: the output unit rescales whatever it has computed, so a RESCALE is a setting of its producer.
static bool is_fused(const Builder *builder, const Operator *op) {
    const TosaValue *value = value_of(builder, output_of(op));
    const Graph *graph = tosa_graph(builder);
    if (op->code < TOSA_UNKNOWN || !row_of(op)->rescaled || value->array.buffer != NO_BUFFER || value->constant ||
        value->readers != 1 || value->last_reader == graph->operators.count ||
        !is_enabled(builder->options, SWITCH_FUSE_RESCALES))
        return false;
    const Operator *reader = &graph->operators.items[value->last_reader];
    return reader->code == TOSA_RESCALE || (op->code == TOSA_REDUCE_SUM && reader->code == TOSA_REDUCE_SUM);
}

void lower_tosa_operator(Builder *builder, const Operator *op) {
    const Operator *producer = producer_of(builder, input_of(builder, op, 0));
    if (op->code == TOSA_RESCALE && producer && is_fused(builder, producer) &&
        lower_with(builder, producer, rescaling_of(builder, op)))
        return;
    if (lower_with(builder, op, no_rescaling(op)))
        return;
    int reader = builder->source;
    builder->source = op->source;
    if (!row_of(op)->plain(builder, op))
        refuse(builder, op);
    builder->source = reader;
}

static void visit_operator(Builder *builder, const Operator *op) {
    Widening widening;
    bool is_folded = fold_tosa_constants(builder, op);
    if (!is_folded && !is_allowed(builder, op)) {
        refuse(builder, op);
        return;
    }
    find_magnitude(builder, op);
    bool is_mapped = !is_folded && find_byte_mapping(builder, op);
    int bytes = type_bytes(tensor_at(builder, output_of(op))->type);
    if (is_mapped && bytes == 1)
        lower_byte_mapping(builder, op);
    else if (!is_folded && !is_mapped && !is_fused(builder, op) &&
             !(bytes > 2 && find_widening(builder, output_of(op), &widening)))
        lower_tosa_operator(builder, op);
}

// Gives a tensor a buffer that holds exactly its bytes, as the caller and the CPU need. True if that is new.
static bool expose(Builder *builder, int tensor, Array *array) {
    int *buffer = &builder->program->tensor_buffers.items[tensor];
    const Tensor *info = tensor_at(builder, tensor);
    if (*buffer != NO_BUFFER)
        return false;
    *array = array_like(builder, tensor);
    array->buffer = *buffer = add_constant(builder, info->name, info->data, tensor_bytes(info));
    return !info->data;
}

static void receive(Builder *builder, const IntList *tensors) {
    Array array;
    FOR_EACH (tensor, tensors)
        if (expose(builder, *tensor, &array))
            set_array(builder, *tensor, array);
}

static void hand_out(Builder *builder, const IntList *tensors) {
    Array to;
    FOR_EACH (tensor, tensors) {
        if (!expose(builder, *tensor, &to))
            continue;
        int same = value_of(builder, *tensor)->same_as, producer = value_of(builder, *tensor)->producer;
        builder->source = producer == NO_OPERATOR ? 0 : producer;
        Array from = tosa_array(builder, same);
        if (to.type == TYPE_INT64 && from.type != TYPE_INT64)
            int32_store_as_int64(builder, from, to);
        else
            add_rearranging_copy(builder, from, to);
    }
}

static bool lies_in_variable(const Builder *builder, const Array *array) {
    FOR_EACH (variable, &builder->program->variables)
        if (builder->program->tensor_buffers.items[*variable] == array->buffer)
            return true;
    return false;
}

// This comes last, since other tensors are views of the old values. A new value may be one too, and is then set aside.
static void write_variables(Builder *builder) {
    const Graph *graph = tosa_graph(builder);
    for (int is_writing = 0; is_writing < 2; is_writing++)
        FOR_EACH (op, &graph->operators) {
            if (op->code != TOSA_VARIABLE_WRITE)
                continue;
            builder->source = op->source;
            Array from = tosa_array(builder, input_of(builder, op, 0));
            if (is_writing) {
                add_rearranging_copy(builder, from, tosa_array(builder, output_of(op)));
            } else if (lies_in_variable(builder, &from)) {
                Array aside = temporary_array(builder, &from, from.type, 0);
                add_rearranging_copy(builder, from, aside);
                set_array(builder, input_of(builder, op, 0), aside);
            }
        }
}

static void add_call(Builder *builder, const Operator *op) {
    hand_out(builder, &op->inputs);
    receive(builder, &op->outputs);
    builder->source = op->source;
    add_part(builder,
             &(Part){.is_opaque = true,
                     .cpu_operator = op->source,
                     .cpu_reason = "the CPU chooses which block runs next, and the blocks are compiled on their own"});
}

static void describe_source(Builder *builder) {
    const Graph *graph = tosa_graph(builder);
    Program *program = builder->program;
    FOR_EACH (tensor, &graph->tensors) {
        PUSH(builder->arena, &program->tensors,
             (ProgramTensor){tensor_bytes(tensor), shape_extent(&tensor->shape), tensor->type,
                             .is_constant = tensor->data});
        PUSH(builder->arena, &program->tensor_buffers, NO_BUFFER);
        if (tensor->is_variable)
            PUSH(builder->arena, &program->variables, program->tensors.count - 1);
    }
    FOR_EACH (op, &graph->operators) {
        bool is_call = operator_callees(op).count;
        PUSH(builder->arena, &program->operators,
             (ProgramOperator){op_code_name(op->code), NO_SWITCH, op->inputs, op->outputs, is_call, is_call});
    }
    program->inputs = graph->inputs;
    program->outputs = graph->outputs;
    program->network = graph;
}

static void import_tosa(Builder *builder, const void *network) {
    Graph *graph = NEW(builder->arena, Graph);
    *graph = graph_copy(builder->arena, network);
    TosaImporter importer = {graph, NEW_ARRAY(builder->scratch, TosaValue, graph->tensors.count)};
    builder->importer = &importer;
    survey_values(builder);
    // ExecuTorch expects the NPU to write every output, a constant too.
    for (int i = 0; graph->operators.count && i < graph->outputs.count; i++)
        graph->tensors.items[graph->outputs.items[i]].data = NULL;
    describe_source(builder);
    receive(builder, &graph->inputs);
    receive(builder, &builder->program->variables);
    for (int index = 0; index < graph->operators.count && !builder->refusal; index++) {
        const Operator *op = &graph->operators.items[index];
        builder->source = index;
        if (operator_callees(op).count)
            add_call(builder, op);
        else if (op->code != TOSA_VARIABLE_WRITE && value_of(builder, output_of(op))->readers)
            visit_operator(builder, op);
    }
    if (!builder->refusal)
        hand_out(builder, &graph->outputs);
    if (!builder->refusal)
        write_variables(builder);
    builder->importer = NULL;
}

static int64_t tosa_arena_bytes(const void *network, const Target *target) {
    return default_arena_bytes(network, target);
}

SourceNetwork tosa_source(const Graph *graph) {
    static const FrontEnd front_end = {import_tosa, tosa_arena_bytes};
    return (SourceNetwork){&front_end, graph};
}
