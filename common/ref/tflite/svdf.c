// SVDF: each filter projects the input to one number, remembers the latest few, and weighs them by age.
// A unit adds up `rank` neighbouring filters.
#include "common/graph/rules.h"
#include "common/ref/tflite/kernel.h"

#include <math.h>
#include <string.h>

typedef struct {
    Operand input, features, ages, bias, history, output;
    int64_t width, filters, memory, units;
    int rank;
} Svdf;

bool svdf_accepts(const Graph *graph, const Operator *op) {
    const Tensor *input = operator_input(graph, op, 0), *ages = operator_input(graph, op, SVDF_OPERAND_AGES);
    const Tensor *bias = operator_input(graph, op, SVDF_OPERAND_BIAS);
    if (operator_input(graph, op, SVDF_OPERAND_HISTORY)->type != ages->type)
        return false;
    if (input->type == TYPE_FLOAT32)
        return ages->type == TYPE_FLOAT32 && (!bias || bias->type == TYPE_FLOAT32);
    return (ages->type == TYPE_INT8 || ages->type == TYPE_INT16) && (!bias || bias->type == TYPE_INT32);
}

static float real_dot(Operand a, int64_t a_first, Operand b, int64_t b_first, int64_t count) {
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += ((const float *)a.data)[a_first + i] * ((const float *)b.data)[b_first + i];
    return sum;
}

// The weights' zero point plays no part.
static int32_t integer_dot(Operand weights, int64_t weights_first, Operand values, int64_t first, int64_t count) {
    int64_t sum = 0;
    int32_t zero_point = tensor_zero_point(values.tensor);
    for (int64_t i = 0; i < count; i++)
        sum += integer_at(weights, weights_first + i) * (integer_at(values, first + i) - zero_point);
    return wrap32(sum);
}

static Multiplier product_multiplier(Operand a, Operand b, Operand result) {
    return multiplier_of(tensor_scale(a.tensor) * tensor_scale(b.tensor) / tensor_scale(result.tensor));
}

// `row` counts the filters of all batches. A projection saturates before the zero point is added, and may then wrap.
static void remember(const Svdf *svdf, int64_t row) {
    DataType type = svdf->history.tensor->type;
    int64_t bytes = type_bytes(type), newest = (row + 1) * svdf->memory - 1;
    int64_t weights = row % svdf->filters * svdf->width, values = row / svdf->filters * svdf->width;
    char *oldest = (char *)svdf->history.data + row * svdf->memory * bytes;
    memmove(oldest, oldest + bytes, (size_t)((svdf->memory - 1) * bytes));
    if (type == TYPE_FLOAT32) {
        ((float *)svdf->history.data)[newest] = real_dot(svdf->features, weights, svdf->input, values, svdf->width);
        return;
    }
    int32_t projection = rescale(integer_dot(svdf->features, weights, svdf->input, values, svdf->width),
                                 product_multiplier(svdf->input, svdf->features, svdf->history));
    integer_store(svdf->history.data, type, newest,
                  clamp64(projection, type_min(type), type_max(type)) + tensor_zero_point(svdf->history.tensor));
}

static float real_unit(const Svdf *svdf, int64_t index, FusedActivation activation) {
    float sum = 0;
    for (int64_t row = index * svdf->rank; row < (index + 1) * svdf->rank; row++)
        sum +=
            real_dot(svdf->ages, row % svdf->filters * svdf->memory, svdf->history, row * svdf->memory, svdf->memory);
    sum += svdf->bias.tensor ? ((const float *)svdf->bias.data)[index % svdf->units] : 0;
    return activation == FUSED_TANH ? tanhf(sum) : clamp_real(sum, real_range(activation));
}

// Neither runtime applies the fused activation here: the output's range stands for it.
static int32_t integer_unit(const Svdf *svdf, int64_t index) {
    int64_t span = svdf->rank * svdf->memory, unit = index % svdf->units;
    int64_t sum = integer_dot(svdf->ages, unit * span, svdf->history, index * span, span);
    sum += svdf->bias.tensor ? integer_at(svdf->bias, unit) : 0;
    return to_stored(rescale(wrap32(sum), product_multiplier(svdf->history, svdf->ages, svdf->output)),
                     whole_range(svdf->output.tensor));
}

bool run_svdf(const Call *call) {
    const Operand *in = call->inputs;
    Svdf svdf = {.input = in[0],
                 .features = in[SVDF_OPERAND_FEATURES],
                 .ages = in[SVDF_OPERAND_AGES],
                 .bias = in[SVDF_OPERAND_BIAS],
                 .history = in[SVDF_OPERAND_HISTORY],
                 .output = call->outputs[0],
                 .width = dimension(in[0], 1),
                 .filters = dimension(in[SVDF_OPERAND_AGES], 0),
                 .memory = dimension(in[SVDF_OPERAND_AGES], 1),
                 .units = dimension(call->outputs[0], 1),
                 .rank = call->op->options.rank};
    for (int64_t row = 0; row < dimension(svdf.input, 0) * svdf.filters; row++)
        remember(&svdf, row);
    for (int64_t i = 0; i < element_count(svdf.output); i++) {
        if (is_real(svdf.output))
            ((float *)svdf.output.data)[i] = real_unit(&svdf, i, call->op->options.activation);
        else
            integer_store(svdf.output.data, svdf.output.tensor->type, i, integer_unit(&svdf, i));
    }
    return true;
}
