#include "compiler/prove/tosa/tosa_network.h"

#include "compiler/prove/tosa/lifters.h"

bool has_constants_from(const TosaCall *call, int position) {
    while (position < call->input_count && call->inputs[position].data)
        position++;
    return position >= call->input_count;
}

static TosaCall call_of(Arena *arena, const Graph *graph, const Operator *op, const void *const *data) {
    Tensor *inputs = NEW_ARRAY(arena, Tensor, op->inputs.count);
    for (int i = 0; i < op->inputs.count; i++) {
        inputs[i] = *operator_input(graph, op, i);
        inputs[i].data = data && data[i] ? data[i] : inputs[i].data;
    }
    return (TosaCall){op->code,
                      op->attributes,
                      inputs,
                      op->inputs.count,
                      .output = operator_output(graph, op, 0),
                      .unpredictable = NEW(arena, const char *)};
}

static bool evaluate(const SymbolicNetwork *network, int index, const void *const *inputs, void *const *outputs) {
    const Graph *graph = network->context;
    Arena arena = {0};
    TosaCall call = call_of(&arena, graph, &graph->operators.items[index], inputs);
    call.result = outputs[0];
    tosa_evaluate(&call);
    bool is_predictable = !*call.unpredictable;
    arena_free(&arena);
    return is_predictable;
}

static bool is_moved(OpCode code, int position) {
    return position == 0 || code == TOSA_CONCAT || (position == 2 && (code == TOSA_PAD || code == TOSA_SCATTER));
}

// The reference's own kernel moves the terms, as int32 values.
static bool lift_tosa_move(const LiftedTosa *lifted) {
    TosaCall call = *lifted->call;
    Tensor *inputs = arena_copy(lifted->terms->arena, call.inputs, (size_t)call.input_count * sizeof *inputs);
    for (int i = 0; i < call.input_count; i++) {
        if (is_moved(call.code, i))
            inputs[i] = (Tensor){inputs[i].name, TYPE_INT32, inputs[i].shape, .data = tosa_input(lifted, i)};
        else if (!inputs[i].data)
            return false;
    }
    Tensor output = {call.output->name, TYPE_INT32, .shape = call.output->shape};
    call.inputs = inputs, call.output = &output, call.result = lifted->results;
    tosa_evaluate(&call);
    for (int64_t i = 0, count = element_total(&output); i < count; i++)
        if (lifted->results[i] == NO_TERM) // an index out of range
            return false;
    return true;
}

static bool lift_tosa_constant(const LiftedTosa *lifted) {
    TosaCall call = *lifted->call;
    call.result = arena_alloc(lifted->terms->arena, (size_t)tensor_bytes(call.output));
    tosa_evaluate(&call);
    for (int64_t i = 0, count = element_total(call.output); i < count; i++)
        lifted->results[i] = term_constant(lifted->terms, element_load(call.result, call.output->type, i));
    return !*call.unpredictable;
}

static TosaLifter *lifter_for(OpCode code) {
    switch (code) {
    case TOSA_CONV2D:
    case TOSA_DEPTHWISE_CONV2D:
    case TOSA_TRANSPOSE_CONV2D:
        return lift_tosa_convolution;
    case TOSA_MATMUL:
        return lift_tosa_matmul;
    case TOSA_AVG_POOL2D:
    case TOSA_MAX_POOL2D:
        return lift_tosa_pool;
    case TOSA_RESIZE:
        return lift_tosa_resize;
    case TOSA_ARGMAX:
    case TOSA_REDUCE_MAX:
    case TOSA_REDUCE_MIN:
    case TOSA_REDUCE_SUM:
    case TOSA_REDUCE_ALL:
    case TOSA_REDUCE_ANY:
        return lift_tosa_reduce;
    case TOSA_RESCALE:
        return lift_tosa_rescale;
    case TOSA_CONCAT:
    case TOSA_GATHER:
    case TOSA_SCATTER:
    case TOSA_RESHAPE:
    case TOSA_IDENTITY:
    case TOSA_VARIABLE_READ:
    case TOSA_VARIABLE_WRITE:
    case TOSA_PAD:
    case TOSA_REVERSE:
    case TOSA_SLICE:
    case TOSA_TILE:
    case TOSA_TRANSPOSE:
        return lift_tosa_move;
    default:
        return tosa_elementwise_operands(code) ? lift_tosa_elementwise : NULL;
    }
}

// Inputs that operators have computed from constants are constants too.
static const void **constant_inputs(Lifting *lifting, const Operator *op) {
    const void **data = NEW_ARRAY(lifting->terms->arena, const void *, op->inputs.count);
    for (int i = 0; i < op->inputs.count; i++)
        data[i] = lifted_constant(lifting, op->inputs.items[i]);
    return data;
}

static Lifted lift(Lifting *lifting, int index) {
    const Graph *graph = lifting->network->context;
    const Operator *op = &graph->operators.items[index];
    Arena *arena = lifting->terms->arena;
    if (op->code <= TOSA_UNKNOWN || op->outputs.count != 1)
        return lift_unknown(lifting, index);
    TosaCall call = call_of(arena, graph, op, constant_inputs(lifting, op));
    LiftedTosa lifted = {lifting, lifting->terms, op, arena_copy(arena, &call, sizeof call),
                         lifted_output(lifting, op->outputs.items[0])};
    TosaLifter *lifter = has_constants_from(&call, 0) ? lift_tosa_constant : lifter_for(op->code);
    bool moves = lifter == lift_tosa_move || lifter == lift_tosa_constant;
    if (lifter && lifter(&lifted))
        return moves ? LIFTED_MOVE : LIFTED_EXACT;
    // No compiled model has such a call, so it needs no identity but a new one.
    lift_as_call(lifting, index, lifting->terms->count, evaluate);
    return LIFTED_CALL;
}

SymbolicNetwork *tosa_symbolic_network(Arena *arena, const Graph *graph) {
    SymbolicNetwork *network = NEW(arena, SymbolicNetwork);
    *network = (SymbolicNetwork){graph->tensors, graph->inputs, graph->outputs, .lift = lift, .context = graph};
    FOR_EACH (op, &graph->operators)
        PUSH(arena, &network->operators, (SymbolicOperator){op_code_name(op->code), op->inputs, op->outputs});
    return network;
}
