#include "compiler/prove/tflite/tflite_network.h"

#include "common/graph/npu_operator.h"
#include "common/ref/tflite/interpreter.h"
#include "compiler/prove/tflite/lifters.h"

typedef struct {
    const Model *model;
    const Graph *graph;
} TfliteNetwork;

// Any operator without a row is a call.
static OperatorLifter *const lifters[OP_CODE_COUNT] = {
    [OP_CONV_2D] = lift_convolution_2d,
    [OP_DEPTHWISE_CONV_2D] = lift_convolution_2d,
    [OP_TRANSPOSE_CONV] = lift_convolution_2d,
    [OP_FULLY_CONNECTED] = lift_fully_connected,
    [OP_BATCH_MATMUL] = lift_batch_matmul,
    [OP_AVERAGE_POOL_2D] = lift_pool_2d,
    [OP_MAX_POOL_2D] = lift_pool_2d,
    [OP_RESIZE_BILINEAR] = lift_resize_bilinear,
    [OP_MEAN] = lift_reduction,
    [OP_SUM] = lift_reduction,
    [OP_REDUCE_MAX] = lift_reduction,
    [OP_REDUCE_MIN] = lift_reduction,
    [OP_ARG_MAX] = lift_arg_extreme,
    [OP_ARG_MIN] = lift_arg_extreme,
    [OP_SOFTMAX] = lift_softmax,
    [OP_FLOOR_DIV] = lift_function,
    [OP_FLOOR_MOD] = lift_function,
    [OP_ADD] = lift_function,
    [OP_SUB] = lift_function,
    [OP_MUL] = lift_function,
    [OP_DIV] = lift_function,
    [OP_SQUARED_DIFFERENCE] = lift_function,
    [OP_PRELU] = lift_function,
    [OP_MAXIMUM] = lift_function,
    [OP_MINIMUM] = lift_function,
    [OP_POW] = lift_function,
    [OP_RELU] = lift_function,
    [OP_RELU6] = lift_function,
    [OP_RELU_N1_TO_1] = lift_function,
    [OP_RELU_0_TO_1] = lift_function,
    [OP_LEAKY_RELU] = lift_function,
    [OP_LOGISTIC] = lift_function,
    [OP_TANH] = lift_function,
    [OP_EXP] = lift_function,
    [OP_LOG] = lift_function,
    [OP_RSQRT] = lift_function,
    [OP_GELU] = lift_function,
    [OP_HARD_SWISH] = lift_function,
    [OP_ELU] = lift_function,
    [OP_ABS] = lift_function,
    [OP_NEG] = lift_function,
    [OP_SIGN] = lift_function,
    [OP_SQRT] = lift_function,
    [OP_SQUARE] = lift_function,
    [OP_SIN] = lift_function,
    [OP_COS] = lift_function,
    [OP_FLOOR] = lift_function,
    [OP_CEIL] = lift_function,
    [OP_ROUND] = lift_function,
    [OP_QUANTIZE] = lift_function,
    [OP_DEQUANTIZE] = lift_function,
    [OP_CAST] = lift_function,
    [OP_PAD] = lift_move,
    [OP_PADV2] = lift_move,
    [OP_MIRROR_PAD] = lift_move,
    [OP_SLICE] = lift_move,
    [OP_STRIDED_SLICE] = lift_move,
    [OP_TRANSPOSE] = lift_move,
    [OP_TILE] = lift_move,
    [OP_REVERSE_V2] = lift_move,
    [OP_BROADCAST_TO] = lift_move,
    [OP_SPACE_TO_DEPTH] = lift_move,
    [OP_DEPTH_TO_SPACE] = lift_move,
    [OP_SPACE_TO_BATCH_ND] = lift_move,
    [OP_BATCH_TO_SPACE_ND] = lift_move,
    [OP_RESHAPE] = lift_move,
    [OP_SQUEEZE] = lift_move,
    [OP_EXPAND_DIMS] = lift_move,
    [OP_CONCATENATION] = lift_move,
    [OP_PACK] = lift_move,
    [OP_SPLIT] = lift_move,
    [OP_SPLIT_V] = lift_move,
    [OP_UNPACK] = lift_move,
    [OP_GATHER] = lift_move,
    [OP_GATHER_ND] = lift_move,
    [OP_RESIZE_NEAREST_NEIGHBOR] = lift_move,
};

static Operand *operands_of(Lifting *lifting, const IntList *tensors) {
    Operand *operands = NEW_ARRAY(lifting->terms->arena, Operand, tensors->count);
    for (int i = 0; i < tensors->count; i++)
        if (tensors->items[i] != NO_TENSOR)
            operands[i] = (Operand){&lifting->network->tensors.items[tensors->items[i]],
                                    (void *)lifted_constant(lifting, tensors->items[i])};
    return operands;
}

// An operator whose inputs are all known is simply run, as a compiler would.
static bool lift_constant(const LiftedOperator *lifted) {
    const Operator *op = lifted->op;
    Arena *arena = lifted->terms->arena;
    const void **inputs = NEW_ARRAY(arena, const void *, op->inputs.count);
    void **outputs = NEW_ARRAY(arena, void *, op->outputs.count);
    for (int i = 0; i < op->inputs.count; i++)
        if (!(inputs[i] = lifted->call.inputs[i].data) && lifted->call.inputs[i].tensor && !kernel_ignores_data(op))
            return false;
    for (int i = 0; i < op->outputs.count; i++)
        outputs[i] = arena_alloc(arena, (size_t)tensor_bytes(lifted->call.outputs[i].tensor));
    if (!reference_evaluate(lifted->graph, op, inputs, outputs, lifted->call.error))
        return false;
    for (int i = 0; i < op->outputs.count; i++) {
        const Tensor *tensor = lifted->call.outputs[i].tensor;
        Term *terms = lifted_output(lifted->lifting, op->outputs.items[i]);
        for (int64_t n = 0, count = element_total(tensor); n < count; n++)
            terms[n] = term_constant(lifted->terms, element_load(outputs[i], tensor->type, n));
    }
    return true;
}

static bool evaluate(const SymbolicNetwork *network, int index, const void *const *inputs, void *const *outputs) {
    const Graph *graph = ((const TfliteNetwork *)network->context)->graph;
    Error error;
    return reference_evaluate(graph, &graph->operators.items[index], inputs, outputs, &error);
}

static uint64_t text_identity(uint64_t identity, const char *text) {
    return bytes_identity(identity, text, text ? strlen(text) : 0);
}

// All of the options count, whichever there are, but for the numbers of subgraphs: operators with those are never
// proved.
static uint64_t operator_identity(const Operator *op) {
    Options options;
    memcpy(&options, &op->options, sizeof options);
    options.container = options.shared_name = NULL;
    options.subgraph = options.then_subgraph = options.else_subgraph = options.cond_subgraph = options.body_subgraph =
        0;
    uint64_t identity = bytes_identity(field_mix(op->code, (uint64_t)op->newer_code), &options, sizeof options);
    identity = bytes_identity(identity, op->custom_options.data, op->custom_options.size);
    return text_identity(text_identity(text_identity(identity, op->custom_code), op->options.container),
                         op->options.shared_name);
}

// The options that name the resource variable which a handle stands for, or NULL if no VAR_HANDLE of this graph gives
// it.
static const Options *resource_of(const Graph *graph, int handle) {
    FOR_EACH (op, &graph->operators)
        if (op->code == OP_VAR_HANDLE && op->outputs.items[0] == handle)
            return &op->options;
    return NULL;
}

static NamedState *state_named(Lifting *lifting, uint64_t name, int64_t fill) {
    FOR_EACH (state, &lifting->states)
        if (state->name == name)
            return state;
    PUSH(lifting->terms->arena, &lifting->states, (NamedState){.name = name, .fill = fill});
    return &lifting->states.items[lifting->states.count - 1];
}

// Before the first assignment a variable holds what the last inference left, which is the same on both sides.
static bool lift_resource_access(const LiftedOperator *lifted) {
    const Operator *op = lifted->op;
    const Options *resource = resource_of(lifted->graph, op->inputs.items[0]);
    if (!resource)
        return false;
    uint64_t name = text_identity(text_identity(1, resource->container), resource->shared_name) | 1;
    const char *holder = held_variable_name(lifted->terms->arena, resource);
    if (op->code == OP_ASSIGN_VARIABLE) {
        const Tensor *value = lifted->call.inputs[1].tensor;
        NamedState *state = state_named(lifted->lifting, name, 0);
        if (state->first_read && (state->count != element_total(value) || state->type != value->type))
            holder = NULL;
        *state = (NamedState){name,
                              input_terms(lifted, 1),
                              element_total(value),
                              value->type,
                              state->fill,
                              state->first_read,
                              state->count && !state->holder ? NULL : holder};
        return true;
    }
    const Tensor *output = lifted->call.outputs[0].tensor;
    int64_t fill = type_is_integer(output->type) ? tensor_zero_point(output) : 0;
    NamedState *state = state_named(lifted->lifting, name, fill);
    int64_t count = element_total(output);
    ValueRange range = element_range(output->type);
    if (!state->terms)
        lifted_run(lifted->lifting, op->outputs.items[0],
                   terms_of_call(lifted->terms, (TermCall){0}, field_mix(field_mix(name, output->type), (uint64_t)fill),
                                 &range, &count, 1));
    else
        lifted->lifting->tensors[op->outputs.items[0]] = state->terms;
    if (!state->terms && !state->first_read)
        *state = (NamedState){
            name, NULL, count, output->type, state->fill, lifted->lifting->tensors[op->outputs.items[0]], holder};
    return state->terms ? state->count == count && state->type == output->type : state->fill == fill;
}

// Whether it makes no difference that a variable was used before it got its first value, as in Vela's files.
static bool was_used_harmlessly(const Lifting *outer, const NamedState *initial) {
    FOR_EACH (used, &outer->states) {
        if (used->name == initial->name - 1 || (used->name == initial->name && used->terms))
            return false;
        for (int64_t i = 0; used->name == initial->name && i < initial->count; i++)
            if (!range_within(term_range(outer->terms, initial->terms[i]), (ValueRange){used->fill, used->fill}))
                return false;
    }
    return true;
}

// What a CALL_ONCE assigns is state of its own, under other names.
static bool lift_initialiser(const LiftedOperator *lifted) {
    Lifting *outer = lifted->lifting;
    const Model *model = ((const TfliteNetwork *)outer->network->context)->model;
    const Graph *graph = &model->graphs.items[lifted->op->options.subgraph];
    Arena *arena = lifted->terms->arena;
    Lifting inner = {lifted->terms, tflite_symbolic_network(arena, model, graph),
                     .tensors = NEW_ARRAY(arena, const Term *, graph->tensors.count)};
    bool is_known = true;
    for (int i = 0; is_known && i < graph->operators.count; i++) {
        OpCode code = graph->operators.items[i].code;
        is_known =
            (code == OP_VAR_HANDLE || code == OP_ASSIGN_VARIABLE) && inner.network->lift(&inner, i) != LIFTED_TESTED;
    }
    for (int i = 0; is_known && i < inner.states.count; i++) {
        is_known = was_used_harmlessly(outer, &inner.states.items[i]);
        inner.states.items[i].name--;
        inner.states.items[i].holder = NULL;
        PUSH(arena, &outer->states, inner.states.items[i]);
    }
    return is_known;
}

static bool lift_stateful(const LiftedOperator *lifted) {
    switch (lifted->op->code) {
    case OP_UNIDIRECTIONAL_SEQUENCE_LSTM:
        return lift_lstm(lifted);
    case OP_VAR_HANDLE:
        return true;
    case OP_READ_VARIABLE:
    case OP_ASSIGN_VARIABLE:
        return lift_resource_access(lifted);
    case OP_CALL_ONCE:
        return lift_initialiser(lifted);
    default:
        return false;
    }
}

static bool has_plain_operands(const Operand *operands, int count) {
    for (int i = 0; i < count; i++)
        if (operands[i].tensor && (!element_total(operands[i].tensor) || operands[i].tensor->shape_varies))
            return false;
    return true;
}

static Lifted lift(Lifting *lifting, int index) {
    const Graph *graph = ((const TfliteNetwork *)lifting->network->context)->graph;
    const Operator *op = &graph->operators.items[index];
    Error error;
    LiftedOperator lifted = {lifting, lifting->terms, graph, op,
                             (Call){op, operands_of(lifting, &op->inputs), operands_of(lifting, &op->outputs),
                                    lifting->terms->arena, &error, NULL}};
    bool is_supported = reference_supports(graph, op, &error);
    if (!is_supported || !reference_is_pure(graph, op)) {
        if (is_supported && lift_stateful(&lifted))
            return LIFTED_STATE;
        lift_as_call(lifting, index, operator_identity(op), NULL);
        return LIFTED_TESTED;
    }
    if (lift_constant(&lifted))
        return LIFTED_MOVE;
    OperatorLifter *lifter = lifters[op->code];
    bool is_plain = has_plain_operands(lifted.call.inputs, op->inputs.count) &&
                    has_plain_operands(lifted.call.outputs, op->outputs.count);
    if (lifter == lift_move ? lifter(&lifted) : lifter && is_plain && lifter(&lifted))
        return lifter == lift_move ? LIFTED_MOVE : LIFTED_EXACT;
    if ((op->code == OP_GATHER || op->code == OP_GATHER_ND) && is_plain && lift_computed_gather(&lifted))
        return LIFTED_EXACT;
    lift_as_call(lifting, index, operator_identity(op), evaluate);
    return LIFTED_CALL;
}

static const char *name_weight(Arena *arena, const SymbolicNetwork *network, int index, int32_t channel, int32_t tap,
                               int32_t input, int32_t *zero_point) {
    const Graph *graph = ((const TfliteNetwork *)network->context)->graph;
    return tflite_weight_name(arena, graph, &graph->operators.items[index], channel, tap, input, zero_point);
}

SymbolicNetwork *tflite_symbolic_network(Arena *arena, const Model *model, const Graph *graph) {
    SymbolicNetwork *network = NEW(arena, SymbolicNetwork);
    *network = (SymbolicNetwork){graph->tensors,
                                 graph->inputs,
                                 graph->outputs,
                                 .lift = lift,
                                 .name_weight = name_weight,
                                 .context = arena_copy(arena, &(TfliteNetwork){model, graph}, sizeof(TfliteNetwork))};
    FOR_EACH (op, &graph->operators)
        PUSH(arena, &network->operators, (SymbolicOperator){op_code_name(op->code), op->inputs, op->outputs});
    return network;
}
