#include "common/ref/tflite/product.h"

#include "common/graph/weights.h"
#include "common/ref/tflite/scalars.h"

#include <string.h>

enum { LANES = 8, ROWS_AT_ONCE = 4 };

static void centre(Operand from, int32_t zero_point, int64_t first, int64_t count, int16_t *restrict values) {
    if (from.tensor->type == TYPE_INT8)
        for (int64_t i = 0; i < count; i++)
            values[i] = (int16_t)(((const int8_t *)from.data)[first + i] - zero_point);
    else if (from.tensor->type == TYPE_UINT8)
        for (int64_t i = 0; i < count; i++)
            values[i] = (int16_t)(((const uint8_t *)from.data)[first + i] - zero_point);
    else
        memcpy(values, (const int16_t *)from.data + first, (size_t)count * sizeof *values);
}

int16_t *centred_copy(const Call *call, Operand operand) {
    int16_t *values = scratch_array(call, element_count(operand), sizeof *values);
    if (values)
        centre(operand, tensor_zero_point(operand.tensor), 0, element_count(operand), values);
    return values;
}

bool matrix_of(const Call *call, Operand weights, int64_t length, Matrix *matrix) {
    int64_t rows = length ? element_count(weights) / length : 0, stride = round_up(length, LANES);
    int16_t *values = scratch_array(call, (rows + ROWS_AT_ONCE) * stride, sizeof *values);
    for (int64_t row = 0; values && row < rows; row++)
        centre(weights, weights_zero_point(call->op->code, weights.tensor), row * length, length,
               values + row * stride);
    *matrix = (Matrix){length, stride, values};
    return values != NULL;
}

int16_t *vector_for(const Call *call, const Matrix *matrix) {
    return scratch_array(call, matrix->stride, sizeof(int16_t));
}

// Several rows share each load of the vector.
static void add_products(const int16_t *rows, int64_t stride, const int16_t *vector, int groups,
                         int64_t sums[ROWS_AT_ONCE]) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    for (int i = 0; i < groups * LANES; i++) {
        a += vector[i] * rows[i];
        b += vector[i] * rows[stride + i];
        c += vector[i] * rows[2 * stride + i];
        d += vector[i] * rows[3 * stride + i];
    }
    sums[0] += a;
    sums[1] += b;
    sums[2] += c;
    sums[3] += d;
}

void matrix_apply(const Matrix *matrix, int64_t first, int64_t count, const int16_t *vector, int64_t *sums) {
    for (int64_t row = 0; row < count; row += ROWS_AT_ONCE) {
        const int16_t *rows = matrix->values + (first + row) * matrix->stride;
        int64_t totals[ROWS_AT_ONCE] = {0};
        for (int64_t at = 0; at < matrix->stride; at += SAFE_TERMS)
            add_products(rows + at, matrix->stride, vector + at, (int)min64(SAFE_TERMS, matrix->stride - at) / LANES,
                         totals);
        for (int i = 0; i < ROWS_AT_ONCE; i++)
            if (row + i < count)
                sums[row + i] = totals[i];
    }
}

// With one weight scale, all but the signed convolutions multiply it by the input's in single precision.
static Multiplier channel_multiplier(OpCode code, const Tensor *input, const Tensor *weights, const Tensor *output,
                                     int64_t channel) {
    const Quantisation *quantisation = &weights->quantisation;
    bool is_convolution = code == OP_CONV_2D || code == OP_DEPTHWISE_CONV_2D || code == OP_TRANSPOSE_CONV;
    float scale = quantisation->scales[channel < quantisation->count ? channel : 0];
    if (quantisation->count == 1 && (!is_convolution || input->type == TYPE_UINT8))
        return multiplier_of((double)(tensor_scale(input) * scale) / tensor_scale(output));
    return multiplier_of((double)tensor_scale(input) * scale / tensor_scale(output));
}

bool output_stage_of(const Call *call, const Tensor *input, const Tensor *weights, Operand bias, const Tensor *output,
                     int64_t channels, ProductScaling *stage) {
    DataType accumulator = bias.tensor ? bias.tensor->type : call->op->options.bias_type;
    *stage = (ProductScaling){.channels = channels,
                              .biases = scratch_array(call, channels, sizeof *stage->biases),
                              .multipliers = scratch_array(call, channels, sizeof *stage->multipliers),
                              .wide = input->type == TYPE_INT16 && accumulator != TYPE_INT32,
                              .range = stored_range(output, real_range(call->op->options.activation))};
    if (!stage->biases || !stage->multipliers || (bias.tensor && !require_elements(call, bias, channels)))
        return false;
    for (int64_t c = 0; c < channels; c++) {
        stage->biases[c] = bias.tensor ? integer_at(bias, c) : 0;
        stage->multipliers[c] = c && weights->quantisation.count == 1
                                    ? stage->multipliers[0]
                                    : channel_multiplier(call->op->code, input, weights, output, c);
    }
    return true;
}

void output_stage_store(const ProductScaling *stage, const int64_t *sums, Operand output, int64_t first) {
    int32_t values[ROW];
    StoredRange range = stage->range;
    for (int64_t done = 0; done < stage->channels; done += ROW) {
        int64_t count = min64(ROW, stage->channels - done);
        for (int64_t i = 0, c = done; i < count; i++, c++) {
            int64_t sum = (int64_t)((uint64_t)sums[c] + (uint64_t)stage->biases[c]);
            values[i] = stored_sum(sum, stage->multipliers[c], stage->wide, range);
        }
        store_row(output, first + done, count, values);
    }
}

// No runtime takes off a different zero point for each channel.
static bool has_one_zero_point(const Tensor *weights) {
    for (int c = 1; weights->type == TYPE_UINT8 && c < weights->quantisation.count; c++)
        if (weights->quantisation.zero_points[c] != tensor_zero_point(weights))
            return false;
    return true;
}

// Floats throughout; or bytes of one kind with an int32 bias; or int16 about 0, with int8 weights and either bias.
bool product_accepts(const Graph *graph, const Operator *op) {
    bool transposed = op->code == OP_TRANSPOSE_CONV;
    const Tensor *input = operator_input(graph, op, transposed ? 2 : 0), *weights = operator_input(graph, op, 1);
    const Tensor *bias = operator_input(graph, op, transposed ? 3 : 2), *output = operator_output(graph, op, 0);
    if (tensor_bytes(weights) == 0)
        return false;
    if (input->type == TYPE_FLOAT32)
        return weights->type == TYPE_FLOAT32 && (!bias || bias->type == TYPE_FLOAT32);
    bool wide = input->type == TYPE_INT16;
    return is_quantised(weights) && has_one_zero_point(weights) && weights->type == (wide ? TYPE_INT8 : input->type) &&
           (!bias || bias->type == TYPE_INT32 || (wide && bias->type == TYPE_INT64)) &&
           (!wide || (tensor_zero_point(input) == 0 && tensor_zero_point(output) == 0));
}
