// Convolutions and matrix products.
#include "common/graph/weights.h"
#include "common/ref/tflite/window.h"
#include "compiler/prove/tflite/lifters.h"

typedef struct {
    Multiplier multiplier;
    int64_t low, high;
    int32_t zero_point, wide;
} SumRescaling;

static int32_t rescaling_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const SumRescaling *by = parameters;
    return stored_sum(a, by->multiplier, by->wide, (StoredRange){by->low, by->high, by->zero_point});
}

static Ramp ramp_of(Multiplier by, bool wide, int32_t offset) {
    int shift = (wide ? 15 : 31) - by.exponent;
    if (by.exponent > 0 || shift > 61)
        return (Ramp){0};
    int64_t nudge = !wide && shift > 31 ? 1 << 30 : 0;
    return (Ramp){
        0, wide ? short_mantissa(by) : by.mantissa, (INT64_C(1) << (shift - 1)) + nudge, -2 * nudge, offset, shift};
}

// It is monotone until the reference's own arithmetic wraps.
static Mapping *rescale_mapping(Terms *terms, Multiplier multiplier, bool wide, StoredRange range,
                                bool is_one_of_many) {
    SumRescaling by = {multiplier, range.low, range.high, range.zero_point, wide};
    int bits = wide ? (int)clamp64(31 - multiplier.exponent, 17, 47) : 31 - (int)clamp64(multiplier.exponent, 0, 31);
    Mapping mapping = {rescaling_at,
                       &by,
                       {min64(range.low, range.high), range.high},
                       ALL_VALUES,
                       .monotone = {-(INT64_C(1) << bits) + wide, (INT64_C(1) << bits) - 1}};
    if (is_one_of_many && range.low <= range.high)
        mapping.ramp = ramp_of(multiplier, wide, range.zero_point);
    return mapping_of(&terms->outlines, mapping, sizeof by);
}

Mapping *rescaling(Terms *terms, Multiplier multiplier, bool wide, StoredRange range) {
    return rescale_mapping(terms, multiplier, wide, range, false);
}

static Mapping **channel_mappings(Terms *terms, const ProductScaling *stage) {
    Mapping **mappings = NEW_ARRAY(terms->arena, Mapping *, stage->channels);
    bool vary = false;
    for (int64_t c = 1; c < stage->channels; c++)
        vary |= stage->multipliers[c].mantissa != stage->multipliers[0].mantissa;
    for (int64_t c = 0; c < stage->channels; c++)
        mappings[c] = rescale_mapping(terms, stage->multipliers[c], stage->wide, stage->range, vary);
    return mappings;
}

// The bias must be a constant, and small enough that no sum with it wraps.
static bool stage_of(const LiftedOperator *lifted, const Tensor *input, Operand bias, int64_t channels,
                     ProductScaling *stage) {
    const Call *call = &lifted->call;
    if (!is_quantised(input) || (bias.tensor && !bias.data) ||
        !output_stage_of(call, input, call->inputs[1].tensor, bias, call->outputs[0].tensor, channels, stage))
        return false;
    for (int64_t c = 0; c < channels; c++)
        if (stage->biases[c] > LARGEST_VALUE || stage->biases[c] < -LARGEST_VALUE)
            return false;
    return true;
}

static int16_t *centred_weights(const LiftedOperator *lifted, Operand weights) {
    int32_t zero_point = weights_zero_point(lifted->op->code, weights.tensor);
    int64_t count = element_count(weights);
    int16_t *values = NEW_ARRAY(lifted->terms->arena, int16_t, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (int16_t)(load_element((const uint8_t *)weights.data + i, 1, weights.tensor->type == TYPE_INT8) -
                              zero_point);
    return values;
}

// For each output along an axis of each image, and each tap, the input. In a transposed convolution the windows lie on
// the output.
static int32_t *taps_along(Arena *arena, const WindowAxis *axis, int64_t images, bool transposed) {
    int64_t outputs = transposed ? axis->size : axis->windows, inputs = transposed ? axis->windows : axis->size;
    size_t bytes = sizeof(int32_t) * (size_t)(images * outputs * axis->taps);
    int32_t *positions = memset(arena_alloc(arena, bytes), -1, bytes);
    for (int64_t image = 0; image < images; image++)
        for (int64_t window = 0; window < axis->windows; window++) {
            Taps taps = taps_of(axis, window);
            for (int64_t tap = taps.first; tap < taps.end; tap++) {
                int64_t under = taps.origin + tap * axis->dilation;
                positions[(image * outputs + (transposed ? under : window)) * axis->taps + tap] =
                    (int32_t)(image * inputs + (transposed ? window : under));
            }
        }
    return positions;
}

static const int16_t *channels_first(Arena *arena, const int16_t *weights, int64_t taps, int64_t channels) {
    int16_t *turned = NEW_ARRAY(arena, int16_t, taps * channels);
    for (int64_t i = 0; i < taps * channels; i++)
        turned[i % channels * taps + i / channels] = weights[i];
    return turned;
}

// The layer gives the windows, and has no weights of its own.
static bool lift_computed_filter(const LiftedOperator *lifted, const SumLayer *layer) {
    int64_t taps = (int64_t)layer->taps_y * layer->taps_x, length = taps * layer->group_inputs;
    int64_t count = (int64_t)layer->rows * layer->columns * layer->channels;
    if (!terms_have_room(lifted->terms, count, 2 * length))
        return false;
    const Term *weights = input_terms(lifted, 1);
    int32_t weight_zero = weights_zero_point(lifted->op->code, lifted->call.inputs[1].tensor);
    Term *a = NEW_ARRAY(lifted->call.scratch, Term, 2 * length), *b = a + length, *results = output_terms(lifted);
    for (int64_t i = 0; i < count; i++) {
        int64_t channel = i % layer->channels, pixel = i / layer->channels;
        int used = 0;
        for (int64_t n = 0; n < length; n++) {
            int64_t tap = n / layer->group_inputs;
            int64_t row = layer->tap_rows[pixel / layer->columns * layer->taps_y + tap / layer->taps_x];
            int64_t column = layer->tap_columns[pixel % layer->columns * layer->taps_x + tap % layer->taps_x];
            if (row < 0 || column < 0)
                continue;
            a[used] = layer->inputs[(row * layer->input_columns + column) * layer->depth +
                                    channel / layer->group_outputs * layer->group_inputs + n % layer->group_inputs];
            b[used++] = weights[lifted->op->code == OP_DEPTHWISE_CONV_2D ? n * layer->channels + channel
                                                                         : channel * length + n];
        }
        results[i] = term_products(lifted->terms, layer->mappings[channel], a, layer->zero_point, b, weight_zero, used,
                                   layer->biases[channel]);
    }
    return true;
}

static bool lift_layer(const LiftedOperator *lifted, SumLayer layer, const ProductScaling *stage) {
    Operand weights = lifted->call.inputs[1];
    layer.biases = stage->biases;
    layer.mappings = channel_mappings(lifted->terms, stage);
    if (!weights.data)
        return lift_computed_filter(lifted, &layer);
    layer.weights = centred_weights(lifted, weights);
    if (lifted->op->code == OP_DEPTHWISE_CONV_2D)
        layer.weights =
            channels_first(lifted->terms->arena, layer.weights, (int64_t)layer.taps_y * layer.taps_x, layer.channels);
    lifted_run(lifted->lifting, lifted->op->outputs.items[0], terms_of_layer(lifted->terms, layer));
    return true;
}

bool lift_convolution_2d(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    bool transposed = lifted->op->code == OP_TRANSPOSE_CONV;
    Operand input = call->inputs[transposed ? 2 : 0], weights = call->inputs[1], output = call->outputs[0];
    Windows windows = windows_of(lifted->op, transposed ? output : input, transposed ? input : output,
                                 dimension(weights, 1), dimension(weights, 2));
    ProductScaling stage;
    if (!stage_of(lifted, input.tensor, optional_input(call, transposed ? 3 : 2), dimension(output, 3), &stage))
        return false;
    int32_t group_inputs = lifted->op->code == OP_DEPTHWISE_CONV_2D ? 1 : dimension(weights, 3);
    SumLayer layer = {input_terms(lifted, transposed ? 2 : 0),
                      dimension(input, 0) * dimension(input, 1),
                      dimension(input, 2),
                      dimension(input, 3),
                      tensor_zero_point(input.tensor),
                      dimension(output, 0) * dimension(output, 1),
                      dimension(output, 2),
                      dimension(output, 3),
                      dimension(weights, 1),
                      dimension(weights, 2),
                      taps_along(call->scratch, &windows.y, windows.batches, transposed),
                      taps_along(call->scratch, &windows.x, 1, transposed),
                      group_inputs,
                      .group_outputs = dimension(output, 3) / (dimension(input, 3) / group_inputs)};
    return lift_layer(lifted, layer, &stage);
}

static SumLayer matrix_layer(Arena *arena, const Term *vectors, int32_t zero_point, int64_t rows, int64_t depth,
                             int64_t channels) {
    int32_t *own_rows = NEW_ARRAY(arena, int32_t, rows);
    for (int32_t row = 0; row < rows; row++)
        own_rows[row] = row;
    return (SumLayer){vectors,
                      (int32_t)rows,
                      1,
                      (int32_t)depth,
                      zero_point,
                      (int32_t)rows,
                      1,
                      (int32_t)channels,
                      1,
                      1,
                      own_rows,
                      own_rows,
                      (int32_t)depth,
                      .group_outputs = (int32_t)channels};
}

SumLayer matrix_product(const LiftedOperator *lifted, const Term *vectors, int32_t zero_point, int64_t rows,
                        Operand weights, const ProductScaling *stage) {
    SumLayer layer = matrix_layer(lifted->terms->arena, vectors, zero_point, rows,
                                  element_count(weights) / stage->channels, stage->channels);
    layer.weights = centred_weights(lifted, weights);
    layer.biases = stage->biases;
    layer.mappings = channel_mappings(lifted->terms, stage);
    return layer;
}

bool lift_fully_connected(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    Operand input = call->inputs[0];
    int64_t channels = dimension(call->inputs[1], 0), depth = dimension(call->inputs[1], 1);
    int64_t rows = element_count(call->outputs[0]) / channels;
    ProductScaling stage;
    return element_count(input) == rows * depth &&
           stage_of(lifted, input.tensor, optional_input(call, 2), channels, &stage) &&
           lift_layer(lifted,
                      matrix_layer(call->scratch, input_terms(lifted, 0), tensor_zero_point(input.tensor), rows, depth,
                                   channels),
                      &stage);
}

// One matrix of an operand, with the axis that is summed over last.
static Term *matrix_terms(const LiftedOperator *lifted, int position, int64_t batch, bool transposed) {
    Shape own = lifted->call.inputs[position].tensor->shape, batches = lifted->call.outputs[0].tensor->shape;
    int64_t height = own.dims[own.rank - 2], width = own.dims[own.rank - 1];
    own.rank -= 2, batches.rank -= 2;
    const Term *stored = input_terms(lifted, position) + broadcast_index(&own, &batches, batch) * height * width;
    Term *terms = NEW_ARRAY(lifted->call.scratch, Term, height * width);
    for (int64_t i = 0; i < height * width; i++)
        terms[transposed ? i % width * height + i / width : i] = stored[i];
    return terms;
}

bool lift_batch_matmul(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    const Tensor *left = call->inputs[0].tensor, *right = call->inputs[1].tensor, *output = call->outputs[0].tensor;
    int64_t rows = output->shape.dims[output->shape.rank - 2], columns = output->shape.dims[output->shape.rank - 1];
    int64_t depth = left->shape.dims[left->shape.rank - 1 - lifted->op->options.adj_x], count = element_total(output);
    bool is_layer = call->inputs[1].data && type_bytes(right->type) == 1;
    ProductScaling stage;
    if (!stage_of(lifted, left, (Operand){0}, columns, &stage) ||
        !terms_have_room(lifted->terms, count, is_layer ? 1 : 2 * depth))
        return false;
    Mapping **mappings = channel_mappings(lifted->terms, &stage);
    Term *results = output_terms(lifted);
    for (int64_t batch = 0; batch < count / (rows * columns); batch++) {
        const Term *a = matrix_terms(lifted, 0, batch, lifted->op->options.adj_x);
        const Term *b = matrix_terms(lifted, 1, batch, !lifted->op->options.adj_y);
        Term first = NO_TERM;
        if (is_layer) {
            Tensor one = *right;
            one.shape = (Shape){2, {(int32_t)columns, (int32_t)depth}};
            uint8_t *weights = NEW_ARRAY(call->scratch, uint8_t, columns * depth);
            for (int64_t i = 0; i < columns * depth; i++)
                weights[i] = (uint8_t)term_range(lifted->terms, b[i]).min;
            first = terms_of_layer(lifted->terms, matrix_product(lifted, a, tensor_zero_point(left), rows,
                                                                 (Operand){&one, weights}, &stage));
        }
        for (int64_t i = 0; i < rows * columns; i++)
            *results++ = is_layer ? first + (Term)i
                                  : term_products(lifted->terms, mappings[i % columns], a + i / columns * depth,
                                                  tensor_zero_point(left), b + i % columns * depth,
                                                  weights_zero_point(OP_BATCH_MATMUL, right), (int)depth, 0);
    }
    return true;
}

const char *tflite_weight_name(Arena *arena, const Graph *graph, const Operator *op, int32_t channel, int32_t tap,
                               int32_t input, int32_t *zero_point) {
    const Tensor *weights = operator_input(graph, op, 1);
    Shape place = {2, {channel, input}};
    if (op->code == OP_CONV_2D || op->code == OP_TRANSPOSE_CONV)
        place = (Shape){4, {channel, tap / weights->shape.dims[2], tap % weights->shape.dims[2], input}};
    else if (op->code == OP_DEPTHWISE_CONV_2D)
        place = (Shape){4, {0, tap / weights->shape.dims[2], tap % weights->shape.dims[2], channel}};
    else if (op->code != OP_FULLY_CONNECTED)
        return NULL;
    *zero_point = weights_zero_point(op->code, weights);
    return arena_printf(arena, "weight %s", shape_text(arena, &place));
}
