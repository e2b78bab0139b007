// lower-resize: RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR, at any ratio. Both work on stored values, and the nearest
// neighbour is simply an interpolation whose fractions are all 0.
#include "common/base/integers.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/sampling.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/native.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

enum { MOST_PARTS = 1024, MOST_WEIGHTS = 3, SPLIT_BITS = 10 };

typedef struct {
    View input, output;
    Sampling sampling[SPATIAL_AXES];
    int32_t input_gain, output_gain; // between two passes, values are stored times the first one's denominator
} Resize;

// Along one axis, what one part computes.
typedef struct {
    Run outputs, inputs;
    int32_t stride, taps, weights[MOST_WEIGHTS];
} Strip;

typedef LIST(Strip) StripList;

static int64_t strip_total(const Strip *strip) {
    return strip->weights[0] + strip->weights[1] + strip->weights[2];
}

static StripList track_strips(Arena *arena, const Sampling *sampling) {
    TrackList tracks = sampling_tracks(arena, sampling);
    StripList strips = {0};
    FOR_EACH (track, &tracks) {
        Strip strip = {track->outputs, track->inputs, .stride = 1, .taps = 1, .weights = {1}};
        if (track->fraction) {
            int32_t common = (int32_t)greatest_common_divisor(sampling->denominator, track->fraction);
            strip.stride = track->inputs.step;
            strip.inputs = (Run){track->inputs.first, (track->inputs.count - 1) * strip.stride + 2, 1};
            strip.taps = 2;
            strip.weights[0] = (sampling->denominator - track->fraction) / common;
            strip.weights[1] = track->fraction / common;
        }
        PUSH(arena, &strips, strip);
    }
    return strips;
}

static bool add_patch(Builder *builder, const Resize *resize, const Strip *strips, Upscale upscale) {
    Part part = new_part(OPERATION_AVERAGE_POOL, resize->input, resize->output);
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        part.input = view_along(part.input, axis, strips[axis].inputs);
        part.output = view_along(part.output, axis, strips[axis].outputs);
        part_window(&part, axis)->taps = strips[axis].taps;
        part_window(&part, axis)->stride = strips[axis].stride;
    }
    const Strip *y = &strips[AXIS_Y], *x = &strips[AXIS_X];
    int64_t total = strip_total(y) * strip_total(x), taps = (int64_t)y->taps * x->taps;
    part.arithmetic.scale = resize->output_gain > 1
                                ? (Scale){(uint32_t)(resize->output_gain / total), 0}
                                : dividing_scale(total * resize->input_gain, target_dialect(builder)->multiplier_bits);
    part.arithmetic.rounding = ROUND_NATURAL;
    part.arithmetic.upscale = upscale;
    if (total > taps || is_converting_pool(&part)) {
        int16_t *weights;
        Filter shape = {part.output.extent.depth, y->taps, x->taps, 1, NULL};
        part_set_depthwise(builder->arena, &part, filter_new(builder->arena, shape, &weights), 0);
        for (int64_t i = 0; i < shape.outputs * taps; i++) {
            int64_t weight = (int64_t)y->weights[i % taps / x->taps] * x->weights[i % x->taps];
            if (weight > UINT8_MAX)
                return false;
            weights[i] = (int16_t)weight;
        }
    }
    if (upscale == UPSCALE_NONE)
        return add_window(builder, &part);
    add_part(builder, &part);
    return part_fits_hardware(target_limits(builder), &part);
}

static bool add_patches(Builder *builder, const Resize *resize, const StripList *strips, Upscale upscale) {
    if ((int64_t)strips[AXIS_Y].count * strips[AXIS_X].count > MOST_PARTS)
        return false;
    FOR_EACH (y, &strips[AXIS_Y]) {
        FOR_EACH (x, &strips[AXIS_X]) {
            if (!add_patch(builder, resize, (Strip[]){*y, *x}, upscale))
                return false;
        }
    }
    return true;
}

static bool add_in_one_pass(Builder *builder, const Resize *resize) {
    const StripList strips[] = {track_strips(builder->arena, &resize->sampling[AXIS_Y]),
                                track_strips(builder->arena, &resize->sampling[AXIS_X])};
    return add_patches(builder, resize, strips, UPSCALE_NONE);
}

// One axis and then the other needs the sum of their tracks instead of the product. Nothing is rounded in between: the
// first pass keeps its fractions in an int16.
static bool add_in_two_passes(Builder *builder, const Resize *resize, Axis first_axis) {
    int32_t gain = resize->sampling[first_axis].denominator;
    if (gain > 1 && (type_bytes(resize->input.type) > 1 || gain * type_max(resize->input.type) > INT16_MAX))
        return false;
    Axis second_axis = first_axis == AXIS_Y ? AXIS_X : AXIS_Y;
    Resize first = *resize, second = *resize;
    first.sampling[second_axis] = identity_sampling(builder->arena, view_length(&resize->input, second_axis));
    second.sampling[first_axis] = identity_sampling(builder->arena, view_length(&resize->output, first_axis));
    Extent extent = {first.sampling[AXIS_Y].count, first.sampling[AXIS_X].count, resize->input.extent.depth};
    first.output = second.input = temporary_view(builder, extent, gain > 1 ? TYPE_INT16 : resize->input.type, 0);
    first.output_gain = second.input_gain = gain;
    return add_in_one_pass(builder, &first) && add_in_one_pass(builder, &second);
}

// Whether output `first + i` is the average of the doubled input from i on, with the weights 1, 1 1, or 1 2 1.
static bool follows_doubled_input(const Sampling *sampling, int32_t first, int32_t i, int32_t taps) {
    int32_t quarters = taps == 1 ? i / 2 * 4 : 2 * i + taps - 2;
    Sample sample = sampling->samples[first + i];
    return sample.low == quarters / 4 && sample.fraction * 4 == quarters % 4 * sampling->denominator;
}

// The hardware can double its input by repeating pixels. A small window on that interpolates all but the edges.
static bool doubled_strips(Arena *arena, const Sampling *sampling, StripList *strips) {
    int32_t taps = sampling->denominator == 1 ? 1 : sampling->denominator == 2 ? 2 : 3, first = taps == 3, count = 0;
    while (first + count < sampling->count && follows_doubled_input(sampling, first, count, taps))
        count++;
    if (count == 0 || first + count + 1 < sampling->count)
        return false;
    Strip inner = {{first, count, 1}, {0, (count + taps) / 2, 1}, 1, taps, {1, taps - 1, taps == 3}};
    PUSH(arena, strips, inner);
    for (int32_t i = 0; i < sampling->count; i++) {
        if (i >= first && i < first + count)
            continue;
        if (sampling->samples[i].fraction)
            return false;
        PUSH(arena, strips, (Strip){{i, 1, 1}, {sampling->samples[i].low, 1, 1}, 1, 1, {1}});
    }
    return true;
}

static bool add_doubled(Builder *builder, const Resize *resize) {
    StripList strips[SPATIAL_AXES] = {0};
    return target_dialect(builder)->may_upscale &&
           doubled_strips(builder->arena, &resize->sampling[AXIS_Y], &strips[AXIS_Y]) &&
           doubled_strips(builder->arena, &resize->sampling[AXIS_X], &strips[AXIS_X]) &&
           add_patches(builder, resize, strips, UPSCALE_NEAREST);
}

// The neighbours below (or, if `upper`, above) each sample.
static void add_neighbours(Builder *builder, Array values, Axis axis, const Sampling *sampling, bool upper, Array to) {
    Sampling places = identity_sampling(builder->arena, sampling->count);
    for (int32_t i = 0; i < sampling->count; i++)
        places.samples[i].low = (int32_t)min64(sampling->samples[i].low + upper, values.dims[axis] - 1);
    TrackList tracks = sampling_tracks(builder->arena, &places);
    FOR_EACH (track, &tracks) {
        Run from = track->inputs, into = track->outputs;
        add_copy(builder, array_slice(values, (int)axis, from.first, from.count, from.step),
                 array_slice(to, (int)axis, into.first, into.count, into.step));
    }
}

// The interpolation along one axis of int32 values, times `one`.
static Array interpolate(Builder *builder, Array values, Axis axis, const Sampling *sampling, int32_t one) {
    Array size = values, terms[2];
    size.dims[axis] = sampling->count;
    for (int upper = 0; upper < 2; upper++) {
        int32_t *weights = NEW_ARRAY(builder->arena, int32_t, sampling->count);
        for (int32_t i = 0; i < sampling->count; i++) {
            int32_t fraction = sampling->samples[i].fraction * (one / sampling->denominator);
            weights[i] = upper ? fraction : one - fraction;
        }
        int64_t dims[] = {1, 1, 1};
        dims[axis] = sampling->count;
        Array neighbours = temporary_array(builder, &size, TYPE_INT32, 0);
        add_neighbours(builder, values, axis, sampling, upper, neighbours);
        terms[upper] = int32_compute(builder, OPERATION_MUL, neighbours,
                                     array_reshape(int32_vector(builder, weights, sampling->count), 3, dims), 0);
    }
    return int32_compute(builder, OPERATION_ADD, terms[0], terms[1], 0);
}

// An int16 with 20 fractional bits overflows, so the second axis is interpolated in two limbs. Taking 1 from a negative
// sum makes its ties round away from zero.
static void finish_in_limbs(Builder *builder, const Resize *resize, Array values, const Arithmetic *last) {
    const Sampling *x = &resize->sampling[AXIS_X];
    Limbs limbs = int32_split(builder, interpolate(builder, values, AXIS_Y, &resize->sampling[AXIS_Y], 1 << SPLIT_BITS),
                              SPLIT_BITS);
    Array high = interpolate(builder, limbs.high, AXIS_X, x, 1 << SPLIT_BITS);
    Array low = interpolate(builder, limbs.low, AXIS_X, x, 1 << SPLIT_BITS);
    Array rough = int32_compute(builder, OPERATION_ADD, high, int32_floor_shift(builder, low, SPLIT_BITS), 0);
    low = int32_compute(builder, OPERATION_ADD, low, int32_floor_shift(builder, rough, 31), 0);
    int32_finish(builder, OPERATION_ADD, high, int32_floor_shift(builder, low, SPLIT_BITS), SPLIT_BITS, last,
                 view_array(resize->output));
}

// Weights of any size, element by element in 32 bits.
static void add_elementwise(Builder *builder, const Resize *resize) {
    Arithmetic last = new_part(OPERATION_MUL, resize->input, resize->output).arithmetic;
    last.rounding = ROUND_NATURAL;
    Array values = widened(builder, view_array(resize->input), TYPE_INT32);
    int64_t total = (int64_t)resize->sampling[AXIS_Y].denominator * resize->sampling[AXIS_X].denominator;
    if (total * (type_max(resize->input.type) + 1) >= 1 << 29) {
        finish_in_limbs(builder, resize, values, &last);
        return;
    }
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        values = interpolate(builder, values, axis, &resize->sampling[axis], resize->sampling[axis].denominator);
    Scale scale = dividing_scale(total, 31);
    int32_finish(builder, OPERATION_MUL, values, int32_constant(builder, (int32_t)scale.multiplier), scale.shift, &last,
                 view_array(resize->output));
}

// The NPU's own resize divides only by shifting, so a bilinear one needs numerators that are powers of two.
static bool add_native(Builder *builder, const Resize *resize) {
    bool is_nearest = resize->sampling[AXIS_Y].denominator == 1 && resize->sampling[AXIS_X].denominator == 1;
    OperationKind kind = is_nearest ? OPERATION_RESIZE_NEAREST : OPERATION_RESIZE_BILINEAR;
    ResizeRatio ratios[SPATIAL_AXES];
    if (same_extent(resize->input.extent, resize->output.extent))
        return false; // a copy, which passes can remove
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        if (!has_operation(builder, kind, resize->input.type) ||
            !sampling_ratio(&resize->sampling[axis], view_length(&resize->input, axis), is_nearest, &ratios[axis]))
            return false;
    unsigned total = is_nearest ? 1 : (unsigned)(ratios[AXIS_Y].numerator * ratios[AXIS_X].numerator);
    return (total & (total - 1)) == 0 &&
           add_native_resize(builder, kind, resize->input, resize->output, ratios, __builtin_ctz(total));
}

enum {
    ROUTE_DOUBLED,
    ROUTE_ONE_PASS,
    ROUTE_WIDTH_FIRST,
    ROUTE_HEIGHT_FIRST,
    ROUTE_ELEMENTWISE,
    ROUTE_NATIVE,
    ROUTE_COUNT
};

static bool resize_route(Builder *builder, const void *job, int variant) {
    switch (variant) {
    case ROUTE_DOUBLED:
        return add_doubled(builder, job);
    case ROUTE_NATIVE:
        return add_native(builder, job);
    case ROUTE_ONE_PASS:
        return add_in_one_pass(builder, job);
    case ROUTE_ELEMENTWISE:
        add_elementwise(builder, job);
        return true;
    default:
        return add_in_two_passes(builder, job, variant == ROUTE_WIDTH_FIRST ? AXIS_X : AXIS_Y);
    }
}

// Whether TFLite's floats give what exact arithmetic gives: either they are exact themselves, or no result can be a
// tie and their error is too small to carry one across.
static bool floats_round_exactly(const Sampling *y, const Sampling *x) {
    int64_t total = (int64_t)y->denominator * x->denominator;
    if (y->error + x->error == 0 && (total & (total - 1)) == 0)
        return total <= 1 << 14;
    return total % 2 && (y->error + x->error + 0x1p-19) * UINT8_MAX * 2 * (double)total < 1;
}

bool lower_resize(Builder *builder, const Operator *op) {
    Array inputs = tensor_array(builder, op->inputs.items[0]), outputs = tensor_array(builder, op->outputs.items[0]);
    inputs.zero_point = outputs.zero_point = 0;
    Resize resize = {.input = first_image(&inputs), .output = first_image(&outputs), .input_gain = 1, .output_gain = 1};
    bool bilinear = op->code == OP_RESIZE_BILINEAR;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        int32_t from = view_length(&resize.input, axis), to = view_length(&resize.output, axis);
        resize.sampling[axis] = bilinear ? bilinear_sampling(builder->arena, from, to, &op->options, inputs.type)
                                         : nearest_sampling(builder->arena, from, to, &op->options);
    }
    if (inputs.type == TYPE_UINT8 && !floats_round_exactly(&resize.sampling[AXIS_Y], &resize.sampling[AXIS_X]))
        return GIVE_UP(builder, "TFLite interpolates uint8 in floats, whose rounding shows at this ratio; quantise to "
                                "int8, or resize by a power of two");
    Checkpoint start = builder_checkpoint(builder);
    add_cheapest(builder, resize_route, &resize, ROUTE_COUNT);
    repeat_for_batch(builder, start, &inputs, &outputs);
    return true;
}
