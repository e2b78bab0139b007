// A graph while it is read from JSON. Only this folder includes this.
//
// Layers are added in order. Each tensor carries an estimate of the real values that it will hold, from which
// weights and scales are chosen. Scales are final only at the end, since a later layer may need two tensors to agree.
#pragma once

#include "common/base/map.h"
#include "common/base/random.h"
#include "common/formats/json.h"
#include "common/graph/rules.h"
#include "common/graph/values.h"

enum { NETWORK_VERSION = 1, SAMPLE_COUNT = 64 };

typedef struct {
    float samples[SAMPLE_COUNT]; // typical values; two tensors' samples of one index occur together
    double steady;               // the share of the variance that is the same at every pixel, and so survives pooling
    int leader;                  // of the tensors that must be quantised alike; the fields below count only there
    bool fixed;                  // the quantisation was given or is prescribed
    double low, high;            // otherwise, what it has to cover
} Estimate;

typedef struct {
    int tensor, input, weights;
    const double *real; // NULL if the stored values were given
} PendingBias;

typedef struct {
    Arena *arena, *scratch;
    Error *error;
    Random random;
    int64_t *made_up_bytes; // of the whole model
    Graph graph;
    Map names;
    LIST(Estimate) estimates; // one for each tensor
    LIST(PendingBias) biases;
    int previous; // what a layer reads unless it says otherwise
} NetworkDraft;

// A tensor as far as the text describes it. The caller sets the defaults.
typedef struct {
    Tensor tensor;
    bool has_shape, has_scale, has_zero_point;
    int32_t zero_point; // the first
} Description;

typedef struct {
    double mean, variance;
} Moments;

static inline Tensor *draft_tensor(const NetworkDraft *draft, int index) {
    return &draft->graph.tensors.items[index];
}

static inline Estimate *draft_estimate(const NetworkDraft *draft, int index) {
    return &draft->estimates.items[index];
}

// tensors.c
bool draft_read_type(const cJSON *item, DataType *type, Error *error);
bool draft_can_be_constant(DataType type);
int64_t draft_least_value(const Tensor *tensor);
int64_t draft_most_value(const Tensor *tensor);
bool draft_read_shape(const cJSON *item, int least, Shape *shape, Error *error);
bool draft_describe_quantisation(NetworkDraft *draft, const cJSON *object, Description *description);
// `item` is an object, bare values, or NULL for nothing but the defaults.
bool draft_describe_tensor(NetworkDraft *draft, const cJSON *item, Description *description);
// Checks the tensor and makes room for values that the text does not give.
bool draft_reserve_values(NetworkDraft *draft, Tensor *tensor, void **values);
// A tensor without a name gets `fallback_name`, by which the text cannot refer to it.
bool draft_add_tensor(NetworkDraft *draft, const Tensor *tensor, const char *fallback_name, int *index);
bool draft_find_tensor(NetworkDraft *draft, const cJSON *name, int *index);
// Adds a constant with made-up values if need be, or a variable. Its default quantisation is `like`, if not NULL.
bool add_constant_tensor(NetworkDraft *draft, Description *description, const Quantisation *like,
                         const char *fallback_name, int *index);
bool draft_add_input(NetworkDraft *draft, const cJSON *item);

// weights.c: these make up what `item` leaves out of the next operand of `op`.
bool draft_add_weights(NetworkDraft *draft, const cJSON *layer, const cJSON *item, const Operator *op, const char *name,
                       int *index);
bool draft_add_bias(NetworkDraft *draft, const cJSON *item, const Operator *op, const char *name, int *index);
bool draft_add_lstm_operands(NetworkDraft *draft, const cJSON *layer, Operator *op, const char *name);
void draft_quantise_biases(NetworkDraft *draft);
// What a convolution or a fully connected layer with constant weights gives, before its activation.
Moments draft_weighted_moments(const NetworkDraft *draft, const Operator *op, double *steady);

// estimates.c
Moments estimate_moments(const Estimate *estimate);
void estimate_stored(NetworkDraft *draft, int tensor); // from a constant's values, or from the range of any other
void estimate_output(NetworkDraft *draft, const Operator *op, int tensor);

// scales.c
int32_t draft_default_zero_point(DataType type);
Quantisation draft_per_tensor(Arena *arena, double scale, int32_t zero_point);
// Completes the description's quantisation so that it covers the range, keeping what was given.
void draft_cover_range(NetworkDraft *draft, Description *description, double low, double high);
void draft_choose_output_scale(NetworkDraft *draft, const Operator *op, Description *description, int tensor);
void draft_settle_scales(NetworkDraft *draft);

// layers.c
bool draft_add_layer(NetworkDraft *draft, const cJSON *layer);

// layer_options.c
bool draft_read_pair(const cJSON *item, int32_t *height, int32_t *width, Error *error);

// The names of an enum option's values, or NULL if the option is of another kind.
const char *const *draft_option_choices(int kind, int *count);
