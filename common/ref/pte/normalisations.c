// Kernels that bring groups of elements to a mean of 0 and a variance of 1, and then scale and shift them.
#include "common/ref/pte/call.h"

#include <math.h>

// Element i is in set i / run % count.
typedef struct {
    int64_t run, count;
} Partition;

static int64_t set_of(Partition partition, int64_t element) {
    return element / partition.run % partition.count;
}

typedef struct {
    Partition groups, channels; // those that share statistics, and those that share a weight and a bias
    int weight, epsilon;        // arguments. The bias follows the weight, and the three results follow epsilon
    bool has_statistics;        // as arguments 3 and 4
} NormLayout;

typedef struct {
    double mean, variance;
} Statistics;

static Statistics *measure(const PteCall *call, Partition groups) {
    Statistics *all = NEW_ARRAY(call->arena, Statistics, groups.count);
    int64_t count = array_count(call->in);
    double share = (double)groups.count / (double)count;
    for (int64_t i = 0; i < count; i++)
        all[set_of(groups, i)].mean += real_at(call->in, i) * share;
    for (int64_t i = 0; i < count; i++) {
        Statistics *group = &all[set_of(groups, i)];
        group->variance += pow(real_at(call->in, i) - group->mean, 2) * share;
    }
    return all;
}

static Statistics *given_statistics(const PteCall *call, int64_t count) {
    const PteArray *means = array_argument(call, 3), *variances = array_argument(call, 4);
    if (!expect_count(call, means, count) || !expect_count(call, variances, count))
        return NULL;
    Statistics *all = NEW_ARRAY(call->arena, Statistics, count);
    for (int64_t i = 0; i < count; i++)
        all[i] = (Statistics){real_at(means, i), real_at(variances, i)};
    return all;
}

static bool normalise(const PteCall *call, NormLayout how) {
    const PteArray *weights = array_argument(call, how.weight), *biases = array_argument(call, how.weight + 1);
    const PteArray *means = array_argument(call, how.epsilon + 2), *factors = array_argument(call, how.epsilon + 3);
    bool has_weights = is_given(call, how.weight), has_biases = is_given(call, how.weight + 1);
    if (!expect_shape(call, call->out, &call->in->shape) || !expect_count(call, array_argument(call, how.epsilon), 1) ||
        (has_weights && !expect_count(call, weights, how.channels.count)) ||
        (has_biases && !expect_count(call, biases, how.channels.count)))
        return false;
    if (!array_count(call->in))
        return true;
    const Statistics *all = how.has_statistics ? given_statistics(call, how.groups.count) : measure(call, how.groups);
    double epsilon = real_at(array_argument(call, how.epsilon), 0);
    for (int64_t i = 0, count = array_count(call->in); all && i < count; i++) {
        Statistics group = all[set_of(how.groups, i)];
        int64_t channel = set_of(how.channels, i);
        double value = (real_at(call->in, i) - group.mean) / sqrt(group.variance + epsilon);
        set_real(call->out, i,
                 value * (has_weights ? real_at(weights, channel) : 1) + (has_biases ? real_at(biases, channel) : 0));
    }
    // These are for training, and otherwise may be empty.
    bool keeps = all && array_count(means) == how.groups.count && array_count(factors) == how.groups.count;
    for (int64_t i = 0; keeps && i < how.groups.count; i++) {
        set_real(means, i, all[i].mean);
        set_real(factors, i, 1 / sqrt(all[i].variance + epsilon));
    }
    return all != NULL;
}

// The variant is epsilon's place, which comes later if the statistics are given.
enum { MEASURED = 5, GIVEN };

static bool batch_norm(const PteCall *call) {
    AroundAxis around;
    if (!around_axis(call, &call->in->shape, 1, &around))
        return false;
    Partition channels = {around.inner, around.size};
    return normalise(call, (NormLayout){channels, channels, 1, call->kernel->variant, call->kernel->variant == GIVEN});
}

static bool group_norm(const PteCall *call) {
    AroundAxis around;
    int64_t groups = integer_argument(call, 6);
    if (!around_axis(call, &call->in->shape, 1, &around))
        return false;
    if (groups < 1 || groups > around.size || around.size % groups)
        return FAIL(call->error, "its channels do not make %lld groups", (long long)groups);
    return normalise(call, (NormLayout){{around.size / groups * around.inner, around.outer * groups},
                                        {around.inner, around.size},
                                        .weight = 1,
                                        .epsilon = 7});
}

static bool layer_norm(const PteCall *call) {
    AroundAxis around;
    if (!around_axis(call, &call->in->shape, -(int64_t)call->arguments[1].value.count, &around))
        return false;
    int64_t size = around.size * around.inner;
    return normalise(call, (NormLayout){{size, around.outer}, {1, size}, .weight = 2, .epsilon = 4});
}

const PteKernel pte_normalise_kernels[] = {
    {"aten::_native_batch_norm_legit.no_stats_out", "Ttt??NOOO", batch_norm, .variant = MEASURED},
    {"aten::_native_batch_norm_legit_no_training.out", "TttTT?NOOO", batch_norm, .variant = GIVEN},
    {"aten::native_group_norm.out", "Ttt???INOOO", .run = group_norm},
    {"aten::native_layer_norm.out", "TLttNOOO", .run = layer_norm},
    {0},
};
