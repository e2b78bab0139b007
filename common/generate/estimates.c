// Estimates the real values in each tensor by carrying a few samples through the network, which costs far less than
// running it. They assume inputs that fill their range evenly.
#include "common/base/integers.h"
#include "common/generate/draft.h"

#include <math.h>
#include <stdlib.h>

Moments estimate_moments(const Estimate *estimate) {
    double sum = 0, squares = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        sum += estimate->samples[i];
        squares += (double)estimate->samples[i] * estimate->samples[i];
    }
    double mean = sum / SAMPLE_COUNT;
    return (Moments){mean, fmax(squares / SAMPLE_COUNT - mean * mean, 0)};
}

// Keeps a sample finite, whatever the layer does to it.
static float bounded(double value) {
    return isnan(value) ? 0 : (float)fmin(fmax(value, -1e12), 1e12);
}

// Makes the samples independent of every other tensor's.
static void shuffle(Random *random, Estimate *estimate) {
    for (int i = SAMPLE_COUNT - 1; i > 0; i--) {
        int64_t other = random_between(random, 0, i);
        float sample = estimate->samples[i];
        estimate->samples[i] = estimate->samples[other];
        estimate->samples[other] = sample;
    }
}

// The range reaches `margin` deviations past the samples, as a large tensor's values would.
static void set_range(Estimate *estimate, double margin) {
    estimate->low = estimate->high = estimate->samples[0];
    for (int i = 1; i < SAMPLE_COUNT; i++) {
        estimate->low = fmin(estimate->low, estimate->samples[i]);
        estimate->high = fmax(estimate->high, estimate->samples[i]);
    }
    double reach = margin * sqrt(estimate_moments(estimate).variance);
    estimate->low -= estimate->low < 0 ? reach : 0;
    estimate->high += estimate->high > 0 ? reach : 0;
}

void estimate_stored(NetworkDraft *draft, int tensor) {
    const Tensor *stored = draft_tensor(draft, tensor);
    Estimate *estimate = draft_estimate(draft, tensor);
    int64_t elements = stored->data ? shape_elements(&stored->shape) : 0;
    double low = -1, high = 1;
    if (stored->quantisation.count && type_is_integer(stored->type)) {
        low = ((double)type_min(stored->type) - tensor_zero_point(stored)) * tensor_scale(stored);
        high = ((double)type_max(stored->type) - tensor_zero_point(stored)) * tensor_scale(stored);
    }
    for (int i = 0; i < SAMPLE_COUNT; i++)
        estimate->samples[i] = bounded(elements ? tensor_real_value(stored, stored->data, elements * i / SAMPLE_COUNT)
                                                : low + (high - low) * i / (SAMPLE_COUNT - 1));
    estimate->steady = stored->data && stored->shape.rank <= 1;
    set_range(estimate, 0);
    shuffle(&draft->random, estimate);
}

// Quantiles of a bell curve with slightly heavy tails (Tukey's lambda distribution), the outermost moved out to 3.3.
static void set_bell(Random *random, Estimate *estimate, Moments moments) {
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        double p = (i + 0.5) / SAMPLE_COUNT;
        double z = i == 0 ? -3.3 : i == SAMPLE_COUNT - 1 ? 3.3 : 4.5 * (pow(p, 0.14) - pow(1 - p, 0.14));
        estimate->samples[i] = bounded(moments.mean + z * sqrt(moments.variance));
    }
    shuffle(random, estimate);
}

static double apply(const Operator *op, double x, double y) {
    switch (op->code) {
    case OP_ADD:
        return x + y;
    case OP_SUB:
        return x - y;
    case OP_MUL:
        return x * y;
    case OP_DIV:
    case OP_FLOOR_DIV:
        return x / copysign(fmax(fabs(y), 0.25), y);
    case OP_SQUARED_DIFFERENCE:
        return (x - y) * (x - y);
    case OP_MAXIMUM:
        return fmax(x, y);
    case OP_MINIMUM:
        return fmin(x, y);
    case OP_PRELU:
        return x > 0 ? x : x * y;
    case OP_LEAKY_RELU:
        return x > 0 ? x : x * op->options.alpha;
    case OP_RELU:
        return fmax(x, 0);
    case OP_RELU6:
        return fmin(fmax(x, 0), 6);
    case OP_RELU_N1_TO_1:
        return fmin(fmax(x, -1), 1);
    case OP_RELU_0_TO_1:
        return fmin(fmax(x, 0), 1);
    case OP_HARD_SWISH:
        return x * fmin(fmax(x + 3, 0), 6) / 6;
    case OP_GELU:
        return x * (1 + erf(x / sqrt(2))) / 2;
    case OP_ELU:
        return x > 0 ? x : expm1(x);
    case OP_LOGISTIC:
        return 1 / (1 + exp(-x));
    case OP_TANH:
        return tanh(x);
    case OP_EXP:
        return exp(x);
    case OP_LOG:
        return log(fmax(x, 0.02));
    case OP_SQRT:
        return sqrt(fmax(x, 0));
    case OP_RSQRT:
        return 1 / sqrt(fmax(x, 0.02));
    case OP_ABS:
        return fabs(x);
    case OP_NEG:
        return -x;
    case OP_SQUARE:
        return x * x;
    default:
        return x;
    }
}

static void apply_activation(Estimate *estimate, FusedActivation activation) {
    static const OpCode codes[] = {[FUSED_RELU] = OP_RELU,
                                   [FUSED_RELU_N1_TO_1] = OP_RELU_N1_TO_1,
                                   [FUSED_RELU6] = OP_RELU6,
                                   [FUSED_TANH] = OP_TANH};
    if (activation == FUSED_NONE)
        return;
    Operator function = {.code = codes[activation]};
    for (int i = 0; i < SAMPLE_COUNT; i++)
        estimate->samples[i] = (float)apply(&function, estimate->samples[i], 0);
    estimate->steady *= 0.73 + 0.27 * estimate->steady; // how a rectifier weakens a correlation
}

static void average(Random *random, Estimate *estimate, double count, double factor) {
    Moments moments = estimate_moments(estimate);
    // Neighbours are somewhat alike, so they count as fewer.
    double kept = estimate->steady + (1 - estimate->steady) / pow(count, 0.8);
    if (count > 1)
        set_bell(random, estimate, (Moments){moments.mean * factor, moments.variance * kept * factor * factor});
    estimate->steady /= kept;
}

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void extreme(Random *random, Estimate *estimate, double count, bool largest) {
    Estimate sorted = *estimate;
    qsort(sorted.samples, SAMPLE_COUNT, sizeof(float), ascending);
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        double draws = 1 + (sqrt(count) - 1) * (1 - estimate->steady);
        int rank = (int)min64((int64_t)(SAMPLE_COUNT * pow((i + 0.5) / SAMPLE_COUNT, 1 / draws)), SAMPLE_COUNT - 1);
        estimate->samples[i] = sorted.samples[largest ? rank : SAMPLE_COUNT - 1 - rank];
    }
    shuffle(random, estimate);
}

static void normalise(Estimate *estimate, const Operator *op, double count) {
    double total = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        double x = estimate->samples[i];
        estimate->samples[i] = bounded(op->code == OP_L2_NORMALIZATION ? x : exp(x * op->options.beta));
        total += op->code == OP_L2_NORMALIZATION ? x * x : estimate->samples[i];
    }
    total *= count / SAMPLE_COUNT;
    for (int i = 0; i < SAMPLE_COUNT; i++)
        estimate->samples[i] = bounded(estimate->samples[i] / (op->code == OP_L2_NORMALIZATION ? sqrt(total) : total));
}

static Moments product_moments(const Estimate *left, const Estimate *right, double terms) {
    Moments a = estimate_moments(left), b = estimate_moments(right);
    double variance = (a.variance + a.mean * a.mean) * (b.variance + b.mean * b.mean) - pow(a.mean * b.mean, 2);
    return (Moments){terms * a.mean * b.mean, terms * fmax(variance, 0)};
}

static void estimate_weighted(NetworkDraft *draft, const Operator *op, Estimate *estimate) {
    const Tensor *weights = operator_input(&draft->graph, op, 1);
    const Shape *shape = &weights->shape;
    double terms = (double)shape_elements(shape) / shape->dims[op->code == OP_DEPTHWISE_CONV_2D ? 3 : 0];
    if (op->code == OP_BATCH_MATMUL)
        terms = shape->dims[shape->rank - 2 + op->options.adj_y];
    set_bell(&draft->random, estimate,
             weights->data && op->code != OP_BATCH_MATMUL
                 ? draft_weighted_moments(draft, op, &estimate->steady)
                 : product_moments(estimate, draft_estimate(draft, op->inputs.items[1]), terms));
}

// Returns how far past its samples the tensor may reach, in deviations.
static double estimate_elementwise(NetworkDraft *draft, const Operator *op, Estimate *estimate) {
    const OperatorRule *rule = operator_rule(op->code);
    bool binary =
        rule && rule->required == 2 && operand_role(rule, 0) == ROLE_DATA && operand_role(rule, 1) == ROLE_DATA;
    const Estimate *other = binary ? draft_estimate(draft, op->inputs.items[1]) : estimate;
    double own = estimate_moments(estimate).variance + 1e-30, others = estimate_moments(other).variance;
    estimate->steady = (estimate->steady * own + other->steady * others) / (own + others);
    for (int i = 0; i < SAMPLE_COUNT; i++)
        estimate->samples[i] = bounded(apply(op, estimate->samples[i], other->samples[i]));
    // Two pieces of one tensor are no longer alike, element for element.
    if (!binary && !(rule && rule->flags & RULE_RESCALES))
        shuffle(&draft->random, estimate);
    return binary && rule->flags & RULE_RESCALES ? 0.7 : 0;
}

static double estimate_samples(NetworkDraft *draft, const Operator *op, Estimate *estimate, const Tensor *output) {
    const Shape *in = &operator_input(&draft->graph, op, operator_data_position(op->code))->shape;
    double reduced = (double)shape_elements(in) / fmax((double)shape_elements(&output->shape), 1);
    double window = fmin(op->options.filter_h, in->dims[1]) * fmin(op->options.filter_w, in->dims[2]);
    switch (op->code) {
    case OP_CONV_2D:
    case OP_DEPTHWISE_CONV_2D:
    case OP_TRANSPOSE_CONV:
    case OP_FULLY_CONNECTED:
    case OP_BATCH_MATMUL:
        estimate_weighted(draft, op, estimate);
        return 0.5;
    case OP_AVERAGE_POOL_2D:
    case OP_MEAN:
    case OP_SUM:
        average(&draft->random, estimate, op->code == OP_AVERAGE_POOL_2D ? window : reduced,
                op->code == OP_SUM ? reduced : 1);
        return 0.5;
    case OP_MAX_POOL_2D:
    case OP_REDUCE_MAX:
    case OP_REDUCE_MIN:
        extreme(&draft->random, estimate, op->code == OP_MAX_POOL_2D ? window : reduced, op->code != OP_REDUCE_MIN);
        return 0;
    case OP_SOFTMAX:
    case OP_L2_NORMALIZATION:
        normalise(estimate, op, in->dims[in->rank - 1]);
        return 0;
    case OP_CONCATENATION:
    case OP_PACK:
        for (int i = 0; i < SAMPLE_COUNT; i++)
            estimate->samples[i] = draft_estimate(draft, op->inputs.items[i % op->inputs.count])->samples[i];
        return 0;
    case OP_UNIDIRECTIONAL_SEQUENCE_LSTM:
        set_bell(&draft->random, estimate, (Moments){0, 0.06});
        return 0;
    default:
        return estimate_elementwise(draft, op, estimate);
    }
}

void estimate_output(NetworkDraft *draft, const Operator *op, int tensor) {
    int position = operator_data_position(op->code);
    Estimate *estimate = draft_estimate(draft, tensor);
    if (!operator_input(&draft->graph, op, position) || op->code == OP_READ_VARIABLE) {
        estimate_stored(draft, tensor);
        return;
    }
    *estimate = *draft_estimate(draft, op->inputs.items[position]);
    estimate->leader = tensor;
    double margin = estimate_samples(draft, op, estimate, draft_tensor(draft, tensor));
    if (op->code != OP_UNIDIRECTIONAL_SEQUENCE_LSTM)
        apply_activation(estimate, op->options.activation);
    set_range(estimate, margin);
}
