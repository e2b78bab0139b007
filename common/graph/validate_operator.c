// Whether one operator makes sense: its indices, shapes, types, quantisation and options.
#include "common/base/integers.h"
#include "common/graph/rules.h"
#include "common/graph/weights.h"

#include <math.h>

static bool check_list(const Graph *graph, const IntList *list, const char *what, int least, Error *error) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] < least || list->items[i] >= graph->tensors.count)
            return FAIL(error, "%s %d is tensor %d, and the graph has %d", what, i, list->items[i],
                        graph->tensors.count);
    return true;
}

bool operator_validate_indices(const Graph *graph, const Operator *op, Error *error) {
    return check_list(graph, &op->inputs, "input", NO_TENSOR, error) &&
           check_list(graph, &op->outputs, "output", 0, error) &&
           check_list(graph, &op->intermediates, "intermediate", 0, error);
}

static bool only_reshapes(OpCode code) {
    return code == OP_RESHAPE || code == OP_EXPAND_DIMS || code == OP_TRANSPOSE;
}

// Vela merges a RESHAPE that adds a leading axis into a CAST that it leaves on the CPU.
static Shape with_leading_ones(Shape shape, int rank) {
    for (; shape.rank < rank; shape.rank++) {
        for (int axis = shape.rank; axis > 0; axis--)
            shape.dims[axis] = shape.dims[axis - 1];
        shape.dims[0] = 1;
    }
    return shape;
}

static bool check_shapes(const Graph *graph, const Operator *op, Error *error) {
    OutputShapes shapes;
    if (!operator_infer(graph, op, &shapes, error))
        return false;
    for (int i = 0; i < op->outputs.count; i++) {
        const Tensor *output = operator_output(graph, op, i);
        Shape expected = shapes.known ? output_shape(&shapes, i) : output->shape;
        if (!shapes.known && only_reshapes(op->code)) {
            const Shape *input = &operator_input(graph, op, 0)->shape;
            expected = shape_elements(input) == shape_elements(&output->shape) ? expected : *input;
        }
        if (op->code == OP_CAST)
            expected = with_leading_ones(expected, output->shape.rank);
        if (shape_elements(&output->shape) == 0 && op->code != OP_SHAPE && op->code != OP_SPLIT_V)
            return FAIL(error, "its output '%.200s' has no elements", output->name);
        if (!shape_equal(&expected, &output->shape)) {
            Arena arena = {0};
            error_set(error, ERROR_REQUEST, "its output '%.200s' has the shape %s, but its inputs give %s",
                      output->name, shape_text(&arena, &output->shape), shape_text(&arena, &expected));
            arena_free(&arena);
            return false;
        }
    }
    return true;
}

static bool check_quantised(const Tensor *tensor, bool per_channel, Error *error) {
    if (type_needs_scale(tensor->type) && tensor->quantisation.count == 0)
        return FAIL(error, "'%.200s' is %s but has no scale", tensor->name, type_name(tensor->type));
    if (tensor->quantisation.count > 1 && !per_channel)
        return FAIL(error, "'%.200s' has %d scales, and only weights may have more than one", tensor->name,
                    tensor->quantisation.count);
    return true;
}

static bool check_same_type(const Tensor *a, const Tensor *b, Error *error) {
    return a->type == b->type || FAIL(error, "'%.200s' is %s and '%.200s' is %s, but they must have one type", a->name,
                                      type_name(a->type), b->name, type_name(b->type));
}

static bool check_operand_type(const OperatorRule *rule, OperandRole role, const Tensor *tensor, const Tensor *input,
                               Error *error) {
    bool rescales = rule->flags & RULE_RESCALES;
    if (role == ROLE_DATA)
        return check_same_type(input, tensor, error) && (!rescales || check_quantised(tensor, false, error));
    if (!rescales || !type_needs_scale(input->type))
        return true;
    if (role == ROLE_BIAS && tensor->type != TYPE_INT32 && (tensor->type != TYPE_INT64 || input->type != TYPE_INT16))
        return FAIL(error, "its bias is %s, which does not go with %s data", type_name(tensor->type),
                    type_name(input->type));
    return role == ROLE_BIAS || role == ROLE_INDEX || check_quantised(tensor, true, error);
}

static bool check_types(const Graph *graph, const Operator *op, const OperatorRule *rule, Error *error) {
    const Tensor *input = operator_input(graph, op, operator_data_position(op->code));
    for (int i = 0; i < op->inputs.count; i++) {
        const Tensor *tensor = operator_input(graph, op, i);
        if (tensor && !check_operand_type(rule, operand_role(rule, i), tensor, input, error))
            return false;
    }
    for (int i = 0; i < op->outputs.count; i++) {
        const Tensor *output = operator_output(graph, op, i);
        if (rule->flags & RULE_KEEPS_TYPE && !check_same_type(input, output, error))
            return false;
        if (rule->flags & RULE_RESCALES && !check_quantised(output, op->code == OP_QUANTIZE, error))
            return false;
    }
    if (op->code == OP_ARG_MAX || op->code == OP_ARG_MIN || op->code == OP_SHAPE) {
        DataType type = operator_output(graph, op, 0)->type;
        return type == TYPE_INT32 || type == TYPE_INT64 ||
               FAIL(error, "its output must be int32 or int64, not %s", type_name(type));
    }
    return op->code != OP_DEQUANTIZE || check_quantised(input, true, error);
}

static bool check_options(const Options *options, Error *error) {
    if ((unsigned)options->activation > FUSED_TANH)
        return FAIL(error, "its fused activation, number %d, is not one that npusim knows", (int)options->activation);
    if (!isfinite(options->alpha) || !isfinite(options->beta))
        return FAIL(error, "its alpha or beta is not a finite number");
    if (!(options->cell_clip >= 0 && options->projection_clip >= 0))
        return FAIL(error, "its clipping limits must not be negative");
    return true;
}

// Whether some input takes the sum of an 8-bit operator's products past 32 bits, where no two runtimes need agree.
// The bias is left out: converters saturate those of dead channels, and such networks work.
static bool check_accumulators(const Graph *graph, const Operator *op, Error *error) {
    const Tensor *input = operator_input(graph, op, 0), *weights = operator_input(graph, op, 1);
    if (type_bytes(input->type) != 1 || type_bytes(weights->type) != 1 || !weights->data)
        return true;
    bool depthwise = op->code == OP_DEPTHWISE_CONV_2D;
    int64_t channels = weights->shape.dims[depthwise ? 3 : 0], terms = shape_elements(&weights->shape) / channels;
    if (terms * UINT8_MAX * UINT8_MAX <= INT32_MAX)
        return true;
    int64_t below = tensor_zero_point(input) - type_min(input->type),
            above = type_max(input->type) - tensor_zero_point(input);
    for (int64_t channel = 0; channel < channels; channel++) {
        int64_t positive = 0, negative = 0;
        int32_t zero_point = weights_zero_point(op->code, weights);
        for (int64_t i = 0; i < terms; i++) {
            int64_t at = depthwise ? i * channels + channel : channel * terms + i;
            int64_t weight = integer_load(weights->data, weights->type, at) - zero_point;
            positive += max64(weight, 0);
            negative += max64(-weight, 0);
        }
        if (max64(positive * above + negative * below, positive * below + negative * above) > INT32_MAX)
            return FAIL(error,
                        "the %lld products of output channel %lld can overflow a 32-bit accumulator; split the layer",
                        (long long)terms, (long long)channel);
    }
    return true;
}

bool operator_validate(const Graph *graph, const Operator *op, Error *error) {
    if ((unsigned)op->code >= OP_CODE_COUNT)
        return FAIL(error, "its kind, number %d, is unknown", (int)op->code);
    if (!operator_validate_indices(graph, op, error))
        return false;
    const OperatorRule *rule = operator_rule(op->code);
    if (!rule)
        return true;
    bool accumulates = op->code == OP_CONV_2D || op->code == OP_DEPTHWISE_CONV_2D || op->code == OP_FULLY_CONNECTED;
    return check_options(&op->options, error) && check_shapes(graph, op, error) &&
           check_types(graph, op, rule, error) && (!accumulates || check_accumulators(graph, op, error));
}
