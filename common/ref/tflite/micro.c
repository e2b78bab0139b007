// tests/peers/compare_quantisation.py checks these rules against TFLite Micro itself.
#include "common/ref/tflite/micro.h"

#include "common/graph/rules.h"
#include "common/ref/tflite/kernel.h"
#include "common/ref/tflite/micro_types.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// An operator that works on quantised data. `second` is its input 1, or `input` again if it has none.
typedef struct {
    const Graph *graph;
    const Operator *op;
    const Tensor *input, *second, *output;
    bool wide; // the input is int16
} Case;

static MicroVerdict when(bool holds, MicroOutcome outcome, const char *reason) {
    return holds ? (MicroVerdict){outcome, reason} : (MicroVerdict){MICRO_AGREES, NULL};
}

static MicroVerdict worse(MicroVerdict a, MicroVerdict b) {
    return b.outcome > a.outcome ? b : a;
}

static bool is_quantised_as(const Tensor *tensor, float scale, int32_t zero_point) {
    return tensor_scale(tensor) == scale && tensor_zero_point(tensor) == zero_point;
}

static MicroVerdict needs_symmetry(const Case *c) {
    bool offset = tensor_zero_point(c->output) != 0;
    FOR_EACH (input, &c->op->inputs)
        offset |= *input != NO_TENSOR && tensor_zero_point(&c->graph->tensors.items[*input]) != 0;
    return when(c->wide && offset, MICRO_REFUSES, "an int16 tensor has a zero point");
}

static MicroVerdict needs_same_quantisation(const Tensor *input, const Tensor *output, double tolerance) {
    return when(fabs((double)tensor_scale(input) - tensor_scale(output)) > tolerance ||
                    tensor_zero_point(input) != tensor_zero_point(output),
                MICRO_REFUSES, "an input is not quantised as the output is");
}

static MicroVerdict needs_usual_output(bool is_usual) {
    return when(!is_usual, MICRO_REFUSES, "its output does not have the scale and zero point that its type fixes");
}

// Whether two multipliers round some value of up to `reach` apart. Products of int16 are too many to try.
static bool round_apart(Multiplier a, Multiplier b, int64_t reach, const Tensor *output) {
    if (a.mantissa == b.mantissa && a.exponent == b.exponent)
        return false;
    if (reach > UINT16_MAX)
        return true;
    int64_t span = type_max(output->type) - type_min(output->type);
    for (int32_t value = 1; value <= reach && llabs(rescale(value - 1, a)) <= span; value++)
        if (rescale(value, a) != rescale(value, b) || rescale(-value, a) != rescale(-value, b))
            return true;
    return false;
}

// Where TensorFlow Lite works out input scale * factor / output scale in single precision, and TFLite Micro in double.
static MicroVerdict rescales_in_double(const Case *c, float factor, int64_t factor_reach) {
    float from = tensor_scale(c->input), to = tensor_scale(c->output);
    int64_t reach = (type_max(c->input->type) - type_min(c->input->type)) * factor_reach;
    return when(
        round_apart(multiplier_of(from * factor / to), multiplier_of((double)from * factor / to), reach, c->output),
        MICRO_MAY_DIFFER, "it combines the scales in double precision, which can move a value by one step");
}

static MicroVerdict judge_product(const Case *c) {
    return rescales_in_double(c, tensor_scale(c->second), c->wide ? UINT16_MAX : UINT8_MAX);
}

static MicroVerdict judge_bias_type(const Case *c, int position) {
    const Tensor *bias = operator_input(c->graph, c->op, position);
    return when(c->wide && bias && bias->type == TYPE_INT32, MICRO_DIFFERS, "it reads the int32 bias as int64");
}

static MicroVerdict judge_fully_connected(const Case *c) {
    const Tensor *bias = operator_input(c->graph, c->op, 2);
    if (!bias || c->second->quantisation.count > 1)
        return (MicroVerdict){0};
    double excess = (double)tensor_scale(c->input) * tensor_scale(c->second) - tensor_scale(bias);
    return when(fabs(excess) / tensor_scale(c->output) > 0.02, MICRO_REFUSES,
                "the scale of its bias is far from the product of the input's and the weights'");
}

static MicroVerdict judge_batch_matmul(const Case *c) {
    if (c->second->type != c->input->type)
        return when(true, MICRO_REFUSES, "its operands have two types");
    return worse(needs_symmetry(c),
                 when(c->second->quantisation.count > 1, MICRO_DIFFERS, "it does not heed a scale for each channel"));
}

static MicroVerdict judge_sum_of_two(const Case *c) {
    int a, b, result;
    bool shifts = c->wide && c->op->options.pot_scale_int16 && is_power_of_two(tensor_scale(c->input), &a) &&
                  is_power_of_two(tensor_scale(c->second), &b) && is_power_of_two(tensor_scale(c->output), &result) &&
                  max64(a, b) == result && a != b;
    return when(shifts, MICRO_MAY_DIFFER,
                "it has no arithmetic for scales that are powers of two, and rounds otherwise");
}

static MicroVerdict judge_comparison(const Case *c) {
    if (c->wide)
        return when(true, MICRO_DIFFERS, "it compares int16 with scales that it has not set up");
    return when(fmaxf(tensor_scale(c->input), tensor_scale(c->second)) >= 1, MICRO_REFUSES, "a scale is 1 or more");
}

static MicroVerdict judge_sigmoid(const Case *c) {
    int exponent;
    if (c->wide)
        return worse(needs_symmetry(c),
                     needs_usual_output(is_power_of_two(tensor_scale(c->output), &exponent) && exponent == -15));
    bool is_tanh = c->op->code == OP_TANH;
    return worse(needs_usual_output(is_tanh || tensor_zero_point(c->output) == INT8_MIN),
                 when(!is_quantised_as(c->output, is_tanh ? 0x1p-7F : 0x1p-8F, is_tanh ? 0 : INT8_MIN), MICRO_DIFFERS,
                      "it ignores the output's quantisation"));
}

static MicroVerdict judge_softmax(const Case *c) {
    if (c->output->type == TYPE_INT8)
        return needs_usual_output(is_quantised_as(c->output, 0x1p-8F, INT8_MIN));
    double steps = c->wide ? 32768 : 65536;
    MicroVerdict verdict = needs_usual_output(fabs(tensor_scale(c->output) * steps - 1) <= 0.001 &&
                                              tensor_zero_point(c->output) == (c->wide ? 0 : INT16_MIN));
    return worse(worse(verdict, needs_symmetry(c)),
                 when(c->wide, MICRO_MAY_DIFFER, "it prepares int16 in another precision, which moves a few values"));
}

static MicroVerdict judge_concatenation(const Case *c) {
    MicroVerdict verdict = when(c->op->options.activation != FUSED_NONE, MICRO_REFUSES, "it has a fused activation");
    FOR_EACH (input, &c->op->inputs)
        if (!c->wide)
            verdict = worse(verdict, needs_same_quantisation(&c->graph->tensors.items[*input], c->output, 0));
    return worse(verdict, needs_symmetry(c));
}

static MicroVerdict pads_with_zero(const Case *c, bool applies) {
    bool grows = shape_elements(&c->output->shape) > shape_elements(&c->input->shape);
    return when(applies && grows && tensor_zero_point(c->output) != 0, MICRO_DIFFERS,
                "it pads with 0, and not with the zero point");
}

static MicroVerdict judge_pad(const Case *c) {
    const Tensor *value = operator_input(c->graph, c->op, 2);
    if (!value)
        return pads_with_zero(c, c->wide);
    return c->wide ? (MicroVerdict){0} : needs_same_quantisation(value, c->output, 0);
}

static bool widens_int4(const Case *c) {
    OpCode code = c->op->code;
    return !c->wide && (code == OP_CONV_2D || code == OP_DEPTHWISE_CONV_2D ||
                        (code == OP_FULLY_CONNECTED && c->second->quantisation.count == 1));
}

static MicroVerdict judge_quantised(const Case *c) {
    if (c->input->is_int4 || (c->second->is_int4 && !widens_int4(c)))
        return when(true, MICRO_REFUSES, "its kernel does not take int4 here");
    switch (c->op->code) {
    case OP_DEPTHWISE_CONV_2D:
        return judge_bias_type(c, 2);
    case OP_TRANSPOSE_CONV:
        return judge_bias_type(c, 3);
    case OP_FULLY_CONNECTED:
        return judge_fully_connected(c);
    case OP_BATCH_MATMUL:
        return judge_batch_matmul(c);
    case OP_AVERAGE_POOL_2D:
    case OP_MAX_POOL_2D:
        return needs_same_quantisation(c->input, c->output, 1e-6);
    case OP_REDUCE_MAX:
    case OP_REDUCE_MIN:
        return needs_same_quantisation(c->input, c->output, 0);
    case OP_ADD:
    case OP_SUB:
        return judge_sum_of_two(c);
    case OP_MUL:
        return worse(needs_symmetry(c), judge_product(c));
    case OP_PRELU:
        return worse(when(c->second->type != TYPE_INT8, MICRO_REFUSES, "its slopes are not int8"),
                     worse(rescales_in_double(c, 1, 1), judge_product(c)));
    case OP_DIV:
        return when(true, MICRO_MAY_DIFFER, "it shifts by more than 31 bits where a quotient is small");
    case OP_SQUARED_DIFFERENCE:
        return needs_symmetry(c);
    case OP_EQUAL:
    case OP_NOT_EQUAL:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
        return judge_comparison(c);
    case OP_RELU6:
        return when(!same_quantisation(c->input, c->output), MICRO_DIFFERS, "it ignores the output's quantisation");
    case OP_LEAKY_RELU:
        return worse(rescales_in_double(c, 1, 1), rescales_in_double(c, c->op->options.alpha, 1));
    case OP_RELU:
    case OP_ABS:
        return worse(needs_symmetry(c), rescales_in_double(c, 1, 1));
    case OP_RSQRT:
        return worse(needs_symmetry(c), when(c->wide, MICRO_DIFFERS, "it uses its int8 arithmetic for int16"));
    case OP_LOGISTIC:
    case OP_TANH:
        return judge_sigmoid(c);
    case OP_SOFTMAX:
        return judge_softmax(c);
    case OP_LOG_SOFTMAX:
        return needs_usual_output(is_quantised_as(c->output, 0x1p-4F, INT8_MAX));
    case OP_SUM:
        return when(c->wide && same_quantisation(c->input, c->output), MICRO_MAY_DIFFER,
                    "it saturates a sum that overflows int16, where TensorFlow Lite wraps");
    case OP_CONCATENATION:
        return judge_concatenation(c);
    case OP_PAD:
    case OP_PADV2:
        return judge_pad(c);
    case OP_SPACE_TO_BATCH_ND:
        return pads_with_zero(c, true);
    default:
        return (MicroVerdict){0};
    }
}

// uint8 converts only to and from int8, and nothing goes from float to int32.
static bool converts(DataType from, DataType to) {
    if (from == TYPE_UINT8 || to == TYPE_UINT8)
        return from == TYPE_INT8 || to == TYPE_INT8;
    return to != TYPE_INT32 || from == TYPE_INT8 || from == TYPE_INT16;
}

static bool takes_types(const Case *c) {
    OpCode code = c->op->code;
    if (code == OP_QUANTIZE && !converts(c->input->type, c->output->type))
        return false;
    return micro_takes_type(code, code == OP_SELECT_V2 ? c->output->type : c->input->type);
}

MicroVerdict micro_verdict(const Graph *graph, const Operator *op) {
    if (graph->is_tosa || op->code == OP_CUSTOM || op->code == OP_PLACEHOLDER_FOR_GREATER_OP_CODES)
        return (MicroVerdict){0};
    if (!micro_has_kernel(op->code))
        return when(true, MICRO_REFUSES, "it has no such kernel");
    Case c = {graph,
              op,
              operator_input(graph, op, operator_data_position(op->code)),
              operator_input(graph, op, 1),
              operator_output(graph, op, 0),
              false};
    if (!c.input || !c.output)
        return (MicroVerdict){0};
    if (!takes_types(&c))
        return when(true, MICRO_REFUSES, "its kernel does not take this type");
    c.second = c.second ? c.second : c.input;
    c.wide = c.input->type == TYPE_INT16;
    // Only a shape rule makes sure that the operands are there.
    return is_quantised(c.input) && operator_rule(op->code) ? judge_quantised(&c) : (MicroVerdict){0};
}

static MicroDifference *entry_for(Arena *arena, MicroDifferences *list, const Graph *graph, const Operator *op,
                                  MicroVerdict verdict) {
    FOR_EACH (entry, list)
        if (entry->code == op->code && strcmp(entry->verdict.reason, verdict.reason) == 0)
            return entry;
    const Tensor *output = operator_output(graph, op, 0);
    PUSH(arena, list, (MicroDifference){op->code, verdict, output ? output->name : "", 0, 0});
    return &list->items[list->count - 1];
}

static void count_differences(Arena *arena, const Model *model, bool is_compiled, MicroDifferences *list) {
    FOR_EACH (graph, &model->graphs) {
        FOR_EACH (op, &graph->operators) {
            MicroVerdict verdict = micro_verdict(graph, op);
            if (verdict.outcome == MICRO_AGREES)
                continue;
            MicroDifference *entry = entry_for(arena, list, graph, op, verdict);
            entry->left_to_runtime += is_compiled;
            entry->count = is_compiled ? (int)max64(entry->count, entry->left_to_runtime) : entry->count + 1;
        }
    }
}

MicroDifferences micro_differences(Arena *arena, const Model *source, const Model *compiled) {
    MicroDifferences list = {0};
    if (source)
        count_differences(arena, source, false, &list);
    if (compiled)
        count_differences(arena, compiled, true, &list);
    return list;
}
