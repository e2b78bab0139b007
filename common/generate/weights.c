// Makes up weights and biases like those of a trained network with its batch norms folded in: bell-shaped weights
// that fill their type, and scales and biases that bring each channel to a mean near 0 and a deviation near 1.
#include "common/base/integers.h"
#include "common/formats/tflite/int4.h"
#include "common/generate/draft.h"

#include <math.h>

// How the elements of weights belong to output channels.
typedef struct {
    int axis;
    int64_t channels, terms, channel_stride, term_stride;
} Channels;

typedef struct {
    double sum, squares;
} Sums;

static Channels channels_of(const Shape *shape, OpCode code) {
    int axis = code == OP_DEPTHWISE_CONV_2D && shape->rank == 4 ? 3 : 0;
    int64_t channels = shape->rank ? max64(shape->dims[axis], 1) : 1, terms = shape_elements(shape) / channels;
    return (Channels){axis, channels, terms, axis ? 1 : terms, axis ? channels : 1};
}

static Sums channel_sums(const Tensor *weights, const Channels *layout, int64_t channel) {
    const Quantisation *quantisation = &weights->quantisation;
    double scale = quantisation->count ? quantisation->scales[channel % quantisation->count] : 1;
    double zero_point = quantisation->count ? quantisation->zero_points[channel % quantisation->count] : 0;
    Sums sums = {0};
    for (int64_t i = 0, at = channel * layout->channel_stride; weights->data && i < layout->terms;
         i++, at += layout->term_stride) {
        double weight = weights->type == TYPE_FLOAT32
                            ? ((const float *)weights->data)[at]
                            : (double)integer_load(weights->data, weights->type, at) - zero_point;
        sums.sum += weight;
        sums.squares += weight * weight;
    }
    return (Sums){sums.sum * scale, sums.squares * scale * scale};
}

// About 0 with a deviation of about 1, and tails heavier than a normal's. Integer arithmetic keeps it the same
// anywhere.
static double bell(Random *random) {
    uint64_t bits = random_next(random);
    int64_t sum = (int64_t)((bits & 0xFFF) + (bits >> 12 & 0xFFF) + (bits >> 24 & 0xFFF) + (bits >> 36 & 0xFFF)) - 8190;
    return (double)(sum * (int64_t)(0x6000 + (bits >> 48))) / (2364.0 * 60400);
}

// The share of a window's weights that meet the input, on average, along one axis.
static double share_inside(const Operator *op, double extent, double kernel, double stride, double dilation) {
    if (op->code == OP_TRANSPOSE_CONV)
        return fmin(1 / stride, extent / kernel);
    double span = (kernel - 1) * dilation;
    return op->options.padding == PADDING_VALID
               ? 1
               : fmax(span < 2 * extent ? 1 - span / (4 * extent) : extent / span, 1 / kernel);
}

static double share_used(const NetworkDraft *draft, const Operator *op, int input, const Shape *weights) {
    const Shape *in = &draft_tensor(draft, input)->shape;
    const Options *options = &op->options;
    if (weights->rank != 4 || in->rank != 4 || shape_elements(in) == 0 || shape_elements(weights) == 0)
        return 1;
    return share_inside(op, in->dims[1], weights->dims[1], options->stride_h, options->dilation_h) *
           share_inside(op, in->dims[2], weights->dims[2], options->stride_w, options->dilation_w);
}

// Fills one channel so that its largest weight has the magnitude `peak`.
static void make_up_channel(NetworkDraft *draft, const Tensor *weights, void *values, const Channels *layout,
                            int64_t channel, double peak, double sparsity, int32_t zero_point) {
    Random replay = draft->random, holes = {random_next(&replay)};
    Random first = replay;
    double largest = layout->terms < 8 ? 2 : 1e-9; // or a few weights would all be near the peak
    for (int64_t i = 0; i < layout->terms; i++)
        largest = fmax(largest, fabs(bell(&first)));
    for (int64_t i = 0; i < layout->terms; i++) {
        double weight = bell(&replay) * (peak / largest);
        int64_t at = channel * layout->channel_stride + i * layout->term_stride;
        if (sparsity > 0 && random_unit(&holes) < sparsity)
            weight = 0;
        if (weights->type == TYPE_FLOAT32)
            ((float *)values)[at] = (float)(weight / peak / sqrt((double)layout->terms / 9));
        else
            integer_store(values, weights->type, at,
                          clamp64(llrint(weight) + zero_point, draft_least_value(weights), draft_most_value(weights)));
    }
    draft->random = replay;
}

typedef struct {
    OpCode code;
    bool per_channel;
    double sparsity;
    double input_power; // the mean square of what each weight meets
} WeightRecipe;

static void choose_weight_scales(NetworkDraft *draft, Description *description, const Channels *layout,
                                 const WeightRecipe *recipe) {
    Tensor *weights = &description->tensor;
    int count = recipe->per_channel ? (int)layout->channels : 1;
    float *scales = NEW_ARRAY(draft->arena, float, count);
    int32_t *zero_points = NEW_ARRAY(draft->arena, int32_t, count);
    weights->quantisation = draft_per_tensor(draft->scratch, 1, description->zero_point);
    for (int i = 0; i < count; i++) {
        double squares = 0;
        for (int64_t channel = i; channel < layout->channels; channel += count)
            squares += channel_sums(weights, layout, channel).squares * count / (double)layout->channels;
        double deviation = count > 1 ? 0.7 + 0.6 * random_unit(&draft->random) : 1;
        scales[i] = (float)fmin(
            fmax(deviation / sqrt(fmax(squares, weights->is_int4 ? 1 : 100) * fmax(recipe->input_power, 1e-12)), 1e-20),
            1e20);
        zero_points[i] = description->zero_point;
    }
    weights->quantisation = (Quantisation){count, count > 1 ? layout->axis : 0, scales, zero_points};
}

static bool complete_weights(NetworkDraft *draft, Description *description, const WeightRecipe *recipe,
                             const char *name, int *index) {
    Tensor *weights = &description->tensor;
    Channels layout = channels_of(&weights->shape, recipe->code);
    if (weights->type == TYPE_UINT8 && !description->has_zero_point && !description->has_scale)
        description->zero_point = (int32_t)random_between(&draft->random, 112, 144);
    if (!weights->data) {
        void *values;
        if (!draft_reserve_values(draft, weights, &values))
            return false;
        for (int64_t channel = 0; layout.terms && channel < layout.channels; channel++) {
            double peak = weights->is_int4 ? INT4_MOST : INT8_MAX;
            peak *= recipe->per_channel || channel == 0 ? 1 : 0.5 + 0.5 * random_unit(&draft->random);
            make_up_channel(draft, weights, values, &layout, channel, peak, recipe->sparsity, description->zero_point);
        }
    }
    if (!description->has_scale && type_needs_scale(weights->type) && layout.terms)
        choose_weight_scales(draft, description, &layout, recipe);
    if (!draft_add_tensor(draft, weights, name, index))
        return false;
    estimate_stored(draft, *index);
    return true;
}

static DataType weight_type(DataType input) {
    return input == TYPE_UINT8 || input == TYPE_FLOAT32 ? input : TYPE_INT8;
}

static bool weights_shape(const cJSON *layer, const Operator *op, const Shape *in, Shape *shape, Error *error) {
    int32_t depth = in->rank ? in->dims[in->rank - 1] : 1, height = 3, width = 3, channels = depth, groups = 1;
    if (!draft_read_pair(json_get(layer, "kernel"), &height, &width, error) ||
        !json_int(json_get(layer, "filters"), 1, INT32_MAX, &channels, error) ||
        !json_int(json_get(layer, "units"), 1, INT32_MAX, &channels, error) ||
        !json_int(json_get(layer, "groups"), 1, INT32_MAX, &groups, error))
        return false;
    if (depth % groups != 0)
        return FAIL(error, "%d channels do not divide into %d groups", depth, groups);
    if (op->code == OP_DEPTHWISE_CONV_2D)
        *shape = (Shape){
            4, {1, height, width, (int32_t)clamp64((int64_t)depth * op->options.depth_multiplier, 0, INT32_MAX)}};
    else if (op->code != OP_FULLY_CONNECTED)
        *shape = (Shape){4, {channels, height, width, depth / groups}};
    else // a feature map is flattened, unless the layer keeps its dimensions
        *shape =
            (Shape){2, {channels, in->rank == 4 && !op->options.keep_dims ? in->dims[1] * in->dims[2] * depth : depth}};
    return true;
}

bool draft_add_weights(NetworkDraft *draft, const cJSON *layer, const cJSON *item, const Operator *op, const char *name,
                       int *index) {
    int input = op->inputs.items[operator_data_position(op->code)];
    DataType type = draft_tensor(draft, input)->type;
    Description description = {
        .tensor = {.type = weight_type(type), .quantisation.axis = op->code == OP_DEPTHWISE_CONV_2D ? 3 : 0}};
    WeightRecipe recipe = {.code = op->code, .per_channel = op->code != OP_FULLY_CONNECTED && type != TYPE_UINT8};
    if (!weights_shape(layer, op, &draft_tensor(draft, input)->shape, &description.tensor.shape, draft->error) ||
        !json_bool(json_get(layer, "per_channel"), &recipe.per_channel, draft->error) ||
        !json_real(json_get(layer, "sparsity"), &recipe.sparsity, draft->error) ||
        !draft_describe_tensor(draft, item, &description))
        return false;
    if (recipe.sparsity < 0 || recipe.sparsity > 1)
        return FAIL(draft->error, "\"sparsity\" must be from 0 to 1");
    // The bias takes out the input's mean, but not at padded edges and not if there is none.
    Moments moments = estimate_moments(draft_estimate(draft, input));
    double share = share_used(draft, op, input, &description.tensor.shape);
    double mean_left = cJSON_IsFalse(json_get(layer, "bias")) ? 1 : 1 - share;
    recipe.input_power = share * (moments.variance + moments.mean * moments.mean * fmax(mean_left, 0.01));
    return complete_weights(draft, &description, &recipe, name, index);
}

static void quantise_bias(NetworkDraft *draft, const PendingBias *pending) {
    Tensor *bias = draft_tensor(draft, pending->tensor);
    const Quantisation *weights = &draft_tensor(draft, pending->weights)->quantisation;
    float input_scale = tensor_scale(draft_tensor(draft, pending->input));
    int64_t channels = shape_elements(&bias->shape);
    if (input_scale > 0 && type_is_integer(bias->type) &&
        (weights->count == 1 || (weights->count == channels && bias->shape.rank == 1))) {
        float *scales = NEW_ARRAY(draft->arena, float, weights->count);
        for (int i = 0; i < weights->count; i++)
            scales[i] = input_scale * weights->scales[i];
        bias->quantisation =
            (Quantisation){weights->count, 0, scales, NEW_ARRAY(draft->arena, int32_t, weights->count)};
    }
    double bound = bias->type == TYPE_INT64 ? 0x1p38 : 0x1p30;
    for (int64_t i = 0; pending->real && i < channels; i++) {
        double scale = bias->quantisation.count ? bias->quantisation.scales[i % bias->quantisation.count] : 1;
        if (bias->type == TYPE_FLOAT32)
            ((float *)bias->data)[i] = (float)pending->real[i];
        else
            integer_store((void *)bias->data, bias->type, i,
                          llrint(fmin(fmax(pending->real[i] / scale, -bound), bound)));
    }
}

void draft_quantise_biases(NetworkDraft *draft) {
    FOR_EACH (pending, &draft->biases)
        quantise_bias(draft, pending);
}

static bool complete_bias(NetworkDraft *draft, const cJSON *item, const Operator *op, PendingBias pending,
                          const char *name, int *index) {
    Tensor weights = *draft_tensor(draft, pending.weights);
    Channels layout = channels_of(&weights.shape, op->code);
    DataType input = draft_tensor(draft, pending.input)->type;
    Description description = {
        .tensor = {.type = input == TYPE_FLOAT32 ? input : TYPE_INT32, .shape = {1, {(int32_t)layout.channels}}}};
    if (input == TYPE_INT16 && op->options.bias_type != TYPE_INT32)
        description.tensor.type = TYPE_INT64;
    if (!draft_describe_tensor(draft, item, &description))
        return false;
    if (!description.tensor.data) {
        void *values;
        if (!draft_reserve_values(draft, &description.tensor, &values))
            return false;
        int64_t count = shape_elements(&description.tensor.shape);
        double mean = estimate_moments(draft_estimate(draft, pending.input)).mean *
                      share_used(draft, op, pending.input, &weights.shape);
        double *real = NEW_ARRAY(draft->scratch, double, count);
        for (int64_t i = 0; i < count && i < layout.channels; i++) {
            Sums sums = channel_sums(&weights, &layout, i);
            real[i] = 0.3 * bell(&draft->random) - mean * sums.sum;
        }
        pending.real = real;
    }
    if (!draft_add_tensor(draft, &description.tensor, name, index))
        return false;
    pending.tensor = *index;
    if (pending.real || !description.has_scale) {
        quantise_bias(draft, &pending);
        PUSH(draft->scratch, &draft->biases, pending);
    }
    return true;
}

bool draft_add_bias(NetworkDraft *draft, const cJSON *item, const Operator *op, const char *name, int *index) {
    PendingBias pending = {.input = op->inputs.items[operator_data_position(op->code)], .weights = op->inputs.items[1]};
    return complete_bias(draft, item, op, pending, name, index);
}

Moments draft_weighted_moments(const NetworkDraft *draft, const Operator *op, double *steady) {
    int position = operator_data_position(op->code), input = op->inputs.items[position];
    const Tensor *weights = operator_input(&draft->graph, op, 1),
                 *bias = operator_input(&draft->graph, op, position ? 3 : 2);
    Channels layout = channels_of(&weights->shape, op->code);
    Moments in = estimate_moments(draft_estimate(draft, input));
    double share = share_used(draft, op, input, &weights->shape), sum = 0, squares = 0, within = 0;
    for (int64_t channel = 0; channel < layout.channels; channel++) {
        Sums sums = channel_sums(weights, &layout, channel);
        double mean = in.mean * share * sums.sum;
        if (bias && bias->data && (bias->quantisation.count || bias->type == TYPE_FLOAT32))
            mean += tensor_real_value(bias, bias->data, channel);
        sum += mean;
        squares += mean * mean;
        within += sums.squares * share * (in.variance + in.mean * in.mean * (1 - share));
    }
    double count = (double)layout.channels, between = fmax(squares / count - pow(sum / count, 2), 0);
    double variance = between + within / count;
    *steady = (between + *steady * within / count) / (variance + 1e-30);
    return (Moments){sum / count, variance};
}

static bool add_state(NetworkDraft *draft, Tensor state, const char *name, const char *part, int *index) {
    if (!type_needs_scale(state.type))
        state.quantisation = (Quantisation){0};
    return draft_add_tensor(draft, &state, arena_printf(draft->scratch, "%s/%s", name, part), index);
}

static bool add_gate(NetworkDraft *draft, Operator *op, int gate, int32_t units, const char *name) {
    static const char *const gates[] = {"input", "forget", "cell", "output"};
    int *operands = op->inputs.items;
    Tensor input = *draft_tensor(draft, operands[0]);
    Description forward = {.tensor = {.type = weight_type(input.type), .shape = {2, {units, input.shape.dims[2]}}}};
    Description recurrent = {.tensor = {.type = forward.tensor.type, .shape = {2, {units, units}}}};
    WeightRecipe from_input = {op->code, .input_power = estimate_moments(draft_estimate(draft, operands[0])).variance};
    WeightRecipe from_state = {op->code, .input_power = 0.15};
    name = arena_printf(draft->scratch, "%s/%s", name, gates[gate]);
    return complete_weights(draft, &forward, &from_input, arena_printf(draft->scratch, "%s_weights", name),
                            &operands[LSTM_OPERAND_WEIGHTS + gate]) &&
           complete_weights(draft, &recurrent, &from_state, arena_printf(draft->scratch, "%s_recurrent", name),
                            &operands[LSTM_OPERAND_RECURRENT + gate]) &&
           complete_bias(draft, NULL, op,
                         (PendingBias){.input = operands[0], .weights = operands[LSTM_OPERAND_WEIGHTS + gate]},
                         arena_printf(draft->scratch, "%s_bias", name), &operands[LSTM_OPERAND_BIASES + gate]);
}

bool draft_add_lstm_operands(NetworkDraft *draft, const cJSON *layer, Operator *op, const char *name) {
    Tensor input = *draft_tensor(draft, op->inputs.items[0]);
    if (input.shape.rank != 3)
        return FAIL(draft->error, "its input must have 3 dimensions, not the shape %s",
                    shape_text(draft->scratch, &input.shape));
    int32_t units = input.shape.dims[2];
    bool coupled = false;
    Description hidden = {.tensor = {.type = input.type, .is_variable = true}};
    if (!json_int(json_get(layer, "units"), 1, INT32_MAX, &units, draft->error) ||
        !json_bool(json_get(layer, "coupled_gates"), &coupled, draft->error) ||
        !draft_describe_quantisation(draft, layer, &hidden))
        return false;
    while (op->inputs.count < LSTM_OPERAND_COUNT)
        PUSH(draft->arena, &op->inputs, NO_TENSOR);
    for (int gate = coupled; gate < 4; gate++)
        if (!add_gate(draft, op, gate, units, name))
            return false;
    hidden.tensor.shape = (Shape){2, {input.shape.dims[op->options.time_major], units}};
    draft_cover_range(draft, &hidden, -0.9, 1);
    Tensor cell = hidden.tensor;
    cell.type = type_needs_scale(input.type) ? TYPE_INT16 : input.type;
    cell.quantisation = draft_per_tensor(draft->arena, 0x1p-12, 0);
    if (!add_state(draft, hidden.tensor, name, "hidden", &op->inputs.items[LSTM_OPERAND_HIDDEN]) ||
        !add_state(draft, cell, name, "cell", &op->inputs.items[LSTM_OPERAND_CELL]))
        return false;
    // The intermediates only carry quantisation: that of each gate, then that of the hidden state.
    for (int i = 0, index; type_needs_scale(input.type) && i < 5; i++) {
        const Tensor *like = i < 4 ? &cell : &hidden.tensor;
        Tensor carrier = {.type = like->type, .shape = {1, {0}}, .quantisation = like->quantisation};
        if (!add_state(draft, carrier, name, arena_printf(draft->scratch, "intermediate_%d", i), &index))
            return false;
        PUSH(draft->arena, &op->intermediates, index);
    }
    return true;
}
