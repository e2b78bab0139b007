// AVG_POOL2D, MAX_POOL2D and RESIZE.
#include "common/base/integers.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/native.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/tracks.h"
#include "compiler/legalise/wide.h"
#include "compiler/legalise/window.h"

// The outputs from `first` on whose windows are whole, or that one alone, without padding.
static Part equal_windows(Part part, Axis axis, int32_t first) {
    Window *window = part_window(&part, axis);
    int32_t length = view_length(&part.input, axis), start = first * window->stride - window->pad_before, count = 1;
    if (start >= 0 && start + window->taps <= length)
        count = (int32_t)min64((length - window->taps - start) / window->stride + 1,
                               view_length(&part.output, axis) - first);
    part.output = view_along(part.output, axis, (Run){first, count, 1});
    window->pad_before = -(int32_t)max64(start, 0);
    window->taps = (int32_t)min64(start + window->taps, length) + window->pad_before;
    return part;
}

// Padding does not count, and how the U55's own divider rounds is not published. So each area of outputs with the
// same number of taps is summed on its own, and scaled as the specification says.
static bool add_average(Builder *builder, const Part *whole) {
    for (int32_t y = 0; y < whole->output.extent.height;) {
        Part rows = equal_windows(*whole, AXIS_Y, y);
        for (int32_t x = 0; x < whole->output.extent.width;) {
            Part area = equal_windows(rows, AXIS_X, x);
            int64_t count = (int64_t)area.arithmetic.y.taps * area.arithmetic.x.taps;
            int bits = count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
            area.arithmetic.scale =
                (Scale){(uint32_t)((((INT64_C(1) << 30) + 1) << bits) / count), (uint8_t)(30 + bits)};
            if (!add_window(builder, &area))
                return false;
            x += area.output.extent.width;
        }
        y += rows.output.extent.height;
    }
    return true;
}

bool lower_tosa_pool(Builder *builder, const Operator *op) {
    const TosaAttributes *attributes = op->attributes;
    bool is_average = op->code == TOSA_AVG_POOL2D;
    AxisOrder order = natural_order();
    Array inputs = ordered_array(builder, input_of(builder, op, 0), &order);
    Array outputs = new_result(builder, output_of(op), inputs.type, &order);
    if (is_average) {
        inputs.zero_point = (int32_t)constant_input(builder, op, 1, 0);
        outputs.zero_point = (int32_t)constant_input(builder, op, 2, 0);
    }
    Part part =
        new_part(is_average ? OPERATION_AVERAGE_POOL : OPERATION_MAX_POOL, first_image(&inputs), first_image(&outputs));
    part.arithmetic.rounding = ROUND_NATURAL;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        *part_window(&part, axis) =
            (Window){attributes->kernel[axis], attributes->stride[axis], 1, attributes->pad[2 * axis], 0};
    Checkpoint start = builder_checkpoint(builder);
    if (!(is_average ? add_padded_average(builder, part) || add_average(builder, &part)
                     : add_maximum_window(builder, part)))
        return false;
    repeat_for_batch(builder, start, &inputs, &outputs);
    return true;
}

enum { MOST_NATIVE_IMAGES = 64 }; // the NPU's own resize takes a part for each

typedef enum { LINE_BEFORE, LINE_AFTER, LINE_NEAREST } ResizeLine;

// Which input line each output along an axis takes, and with what weight in a bilinear sum.
typedef struct {
    TrackList tracks;
    int32_t *weights;
} ResizeSamples;

static ResizeSamples resize_samples(Builder *builder, const Operator *op, Axis axis, ResizeLine which) {
    int32_t inputs = operator_input(tosa_graph(builder), op, 0)->shape.dims[1 + axis];
    Sampling sampling = identity_sampling(builder->scratch, tensor_at(builder, output_of(op))->shape.dims[1 + axis]);
    int32_t *weights = NEW_ARRAY(builder->arena, int32_t, sampling.count);
    int64_t unit = constant_input(builder, op, RESIZE_SCALE, 2 * (int64_t)axis);
    int64_t step = constant_input(builder, op, RESIZE_SCALE, 2 * (int64_t)axis + 1);
    for (int32_t i = 0; i < sampling.count; i++) {
        int64_t position = i * step + constant_input(builder, op, RESIZE_OFFSET, axis) + unit,
                fraction = position % unit;
        bool is_after = which == LINE_NEAREST ? 2 * fraction >= unit : which == LINE_AFTER;
        sampling.samples[i].low = (int32_t)clamp64(position / unit - 1 + is_after, 0, inputs - 1);
        weights[i] = (int32_t)(is_after ? fraction : unit - fraction);
    }
    return (ResizeSamples){sampling_tracks(builder->scratch, &sampling), weights};
}

static Array along(Array array, int axis, Run run) {
    return array_slice(array, axis, run.first, run.count, run.step);
}

// Each output is a weighted sum of two lines along one axis.
static Array interpolated(Builder *builder, const Operator *op, Axis axis, Array input) {
    Array terms[2], shape = input;
    int64_t count = shape.dims[1 + axis] = tensor_at(builder, output_of(op))->shape.dims[1 + axis];
    for (ResizeLine which = LINE_BEFORE; which <= LINE_AFTER; which++) {
        ResizeSamples samples = resize_samples(builder, op, axis, which);
        Array weights =
            array_insert_axis(array_insert_axis(int32_vector(builder, samples.weights, count), 1, 1), 1 - axis, 1);
        terms[which] = temporary_array(builder, &shape, TYPE_INT32, 0);
        Part model = pointwise_model(OPERATION_MUL, TYPE_INT32);
        FOR_EACH (track, &samples.tracks) {
            Array factors = along(weights, axis, track->outputs);
            add_pointwise(builder, &model, along(input, 1 + axis, track->inputs), &factors,
                          along(terms[which], 1 + axis, track->outputs));
        }
    }
    return int32_add(builder, terms[LINE_BEFORE], terms[LINE_AFTER]);
}

// The NPU's own resize is defined as TOSA's is.
static bool add_native(Builder *builder, const Operator *op, Array inputs, Array outputs) {
    ResizeRatio ratios[SPATIAL_AXES];
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        int64_t numerator = constant_input(builder, op, RESIZE_SCALE, 2 * (int64_t)axis);
        int64_t denominator = constant_input(builder, op, RESIZE_SCALE, 2 * (int64_t)axis + 1);
        int64_t offset = constant_input(builder, op, RESIZE_OFFSET, axis);
        if (max64(max64(numerator, denominator), max64(offset, -offset)) > INT16_MAX)
            return false;
        ratios[axis] = (ResizeRatio){(int16_t)numerator, (int16_t)denominator, (int16_t)offset};
    }
    Checkpoint start = builder_checkpoint(builder);
    if (inputs.dims[0] > MOST_NATIVE_IMAGES ||
        !add_native_resize(builder, op->attributes->is_bilinear ? OPERATION_RESIZE_BILINEAR : OPERATION_RESIZE_NEAREST,
                           first_image(&inputs), first_image(&outputs), ratios, 0))
        return false;
    repeat_for_batch(builder, start, &inputs, &outputs);
    return true;
}

// Results that may need more than 32 bits come from each byte of the input on its own.
static Array bilinear(Builder *builder, const Operator *op, Array input) {
    int64_t weight = constant_input(builder, op, RESIZE_SCALE, 0) * constant_input(builder, op, RESIZE_SCALE, 2);
    if (weight * type_min(input.type) >= INT32_MIN) {
        Array shape = array_like(builder, output_of(op)), sums = temporary_array(builder, &shape, TYPE_INT32, 0);
        if (add_native(builder, op, input, sums))
            return sums;
        return interpolated(builder, op, AXIS_X,
                            interpolated(builder, op, AXIS_Y, widened(builder, input, TYPE_INT32)));
    }
    WideTerm terms[2];
    split_bytes(builder, input, terms);
    for (int i = 0; i < 2; i++)
        terms[i].values = bilinear(builder, op, terms[i].values);
    Array result = temporary_array(builder, &terms[0].values, TYPE_INT64, 0);
    add_wide_sum(builder, terms, 2, &(int64_t){0}, 1, result);
    return result;
}

// A copy for each pair of tracks or, where those are many, one axis after the other.
static void add_nearest(Builder *builder, const Operator *op, Array input, Array output) {
    TrackList rows = resize_samples(builder, op, AXIS_Y, LINE_NEAREST).tracks;
    TrackList columns = resize_samples(builder, op, AXIS_X, LINE_NEAREST).tracks;
    if ((int64_t)rows.count * columns.count <= 2 * ((int64_t)rows.count + columns.count)) {
        FOR_EACH (y, &rows)
            FOR_EACH (x, &columns)
                add_copy(builder, along(along(input, 1, y->inputs), 2, x->inputs),
                         along(along(output, 1, y->outputs), 2, x->outputs));
        return;
    }
    Array stretched = input;
    stretched.dims[2] = output.dims[2];
    stretched = temporary_array(builder, &stretched, input.type, 0);
    FOR_EACH (x, &columns)
        add_copy(builder, along(input, 2, x->inputs), along(stretched, 2, x->outputs));
    FOR_EACH (y, &rows)
        add_copy(builder, along(stretched, 1, y->inputs), along(output, 1, y->outputs));
}

bool lower_tosa_resize(Builder *builder, const Operator *op) {
    AxisOrder order = natural_order();
    Array input = ordered_array(builder, input_of(builder, op, 0), &order);
    if (op->attributes->is_bilinear) {
        set_array(builder, output_of(op), bilinear(builder, op, input));
        return true;
    }
    Array output = new_result(builder, output_of(op), input.type, &order);
    if (add_native(builder, op, input, output))
        return true;
    add_nearest(builder, op, input, output);
    return true;
}
