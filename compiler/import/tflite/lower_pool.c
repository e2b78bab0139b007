// lower-pool: MAX_POOL_2D and AVERAGE_POOL_2D. TFLite pools stored values, so zero points play no part.
#include "common/base/integers.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/pad.h"
#include "compiler/import/tflite/quantisation.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/native.h"
#include "compiler/legalise/window.h"

// One image's pool. Its windows count from the start of the borders, which are data; beyond those, taps do not count.
typedef struct {
    Part part;
    PaddedImages input;
    Array outputs;
} Pool;

static bool describe_pool(Builder *builder, const Operator *op, OperationKind kind, Pool *pool) {
    const Options *options = &op->options;
    Array whole = tensor_array(builder, op->inputs.items[0]);
    pool->outputs = tensor_array(builder, op->outputs.items[0]);
    if (pool->outputs.type != whole.type)
        return GIVE_UP(builder, "its input and output differ in type; put a QUANTIZE after it");
    pool->input = read_past_pads(builder, op->inputs.items[0]);
    pool->input.images.zero_point = pool->outputs.zero_point = 0;
    pool->part = new_part(kind, first_image(&pool->input.images), first_image(&pool->outputs));
    Arithmetic *arithmetic = &pool->part.arithmetic;
    arithmetic->y =
        sliding_window(options->padding, whole.dims[1], pool->outputs.dims[1], options->filter_h, options->stride_h, 1);
    arithmetic->x =
        sliding_window(options->padding, whole.dims[2], pool->outputs.dims[2], options->filter_w, options->stride_w, 1);
    arithmetic->rounding = ROUND_NATURAL;
    return set_activation_range(arithmetic, options->activation, operator_output(graph_of(builder), op, 0)) ||
           GIVE_UP(builder, "its fused activation is no clamp; make that an operator of its own");
}

// The taps of one output that count, as positions in the input without its borders.
typedef struct {
    int32_t begin, end;
} Reach;

static Reach reach_of(const Pool *pool, Axis axis, int32_t output) {
    const Window *window = axis == AXIS_Y ? &pool->part.arithmetic.y : &pool->part.arithmetic.x;
    int32_t before = pool->input.before[axis], length = view_length(&pool->part.input, axis);
    int64_t start = (int64_t)output * window->stride - window->pad_before - before;
    return (Reach){(int32_t)max64(start, -before),
                   (int32_t)min64(start + window->taps, length + pool->input.after[axis])};
}

static Part pool_without_borders(const Pool *pool) {
    Part part = pool->part;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        part_window(&part, axis)->pad_before += pool->input.before[axis];
    return part;
}

// The outputs that meet no border.
static Run inner_outputs(const Pool *pool, Axis axis) {
    int32_t first = 0, end = view_length(&pool->part.output, axis);
    while (first < end && reach_of(pool, axis, first).begin < 0)
        first++;
    while (first < end && reach_of(pool, axis, end - 1).end > view_length(&pool->part.input, axis))
        end--;
    return (Run){first, end - first, 1};
}

static bool add_outputs(Builder *builder, const Part *part, Axis axis, int32_t first, int32_t end) {
    Part some = part_along(*part, axis, (Run){first, end - first, 1});
    return first == end || add_maximum_window(builder, some);
}

// The hardware skips padding. A window that meets a border must give at least the border's value, which is a clamp.
static bool add_max_pool(Builder *builder, const Pool *pool) {
    Part part = pool_without_borders(pool);
    if (!has_borders(&pool->input) || pool->input.value <= part.arithmetic.min)
        return add_maximum_window(builder, part);
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Run inner = inner_outputs(pool, axis);
        Part edge = part;
        edge.arithmetic.min = (int32_t)min64(pool->input.value, part.arithmetic.max);
        if (!add_outputs(builder, &edge, axis, 0, inner.first) ||
            !add_outputs(builder, &edge, axis, inner.first + inner.count, view_length(&part.output, axis)))
            return false;
        if (inner.count == 0)
            return true;
        part = part_along(part, axis, inner);
    }
    return add_maximum_window(builder, part);
}

static bool has_window_of_borders(const Pool *pool) {
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        int32_t last = view_length(&pool->part.output, axis) - 1;
        if (reach_of(pool, axis, 0).end <= 0 ||
            reach_of(pool, axis, last).begin >= view_length(&pool->part.input, axis))
            return true;
    }
    return false;
}

bool lower_max_pool(Builder *builder, const Operator *op) {
    Pool pool;
    if (!describe_pool(builder, op, OPERATION_MAX_POOL, &pool))
        return false;
    if (has_window_of_borders(&pool)) { // what the hardware makes of a window with no input is not known
        pool.input = (PaddedImages){.images = tensor_array(builder, op->inputs.items[0])};
        pool.input.images.zero_point = 0;
        pool.part.input = first_image(&pool.input.images);
    }
    Checkpoint start = builder_checkpoint(builder);
    if (!add_max_pool(builder, &pool))
        return false;
    repeat_for_batch(builder, start, &pool.input.images, &pool.outputs);
    return true;
}

static int32_t taps_counted(const Pool *pool, Axis axis, int32_t output) {
    Reach reach = reach_of(pool, axis, output);
    return reach.end - reach.begin;
}

// The outputs from `first` on whose windows are whole, or that one alone.
static Run equal_windows(const Pool *pool, Axis axis, int32_t first) {
    int32_t taps = axis == AXIS_Y ? pool->part.arithmetic.y.taps : pool->part.arithmetic.x.taps, end = first;
    while (end < view_length(&pool->part.output, axis) && taps_counted(pool, axis, end) == taps)
        end++;
    return (Run){first, (int32_t)max64(1, end - first), 1};
}

// Turns a pool into a depthwise sum of `count` taps, to which the hardware's padding adds `value` each.
static void sum_with_padding(Arena *arena, Part *part, int32_t value, int64_t count) {
    Filter shape = {part->output.extent.depth, part->arithmetic.y.taps, part->arithmetic.x.taps, 1, NULL};
    part->input.zero_point = value;
    part_set_depthwise(arena, part, filter_of_value(arena, shape, 1), value * count);
}

static bool add_average_area(Builder *builder, const Pool *pool, const Run *outputs) {
    Part part = pool->part;
    bool meets_border = false;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Reach first = reach_of(pool, axis, outputs[axis].first);
        Reach last = reach_of(pool, axis, outputs[axis].first + outputs[axis].count - 1);
        part.output = view_along(part.output, axis, outputs[axis]);
        part_window(&part, axis)->taps = first.end - first.begin;
        part_window(&part, axis)->pad_before = -first.begin;
        meets_border |= first.begin < 0 || last.end > view_length(&part.input, axis);
    }
    int64_t count = (int64_t)part.arithmetic.y.taps * part.arithmetic.x.taps;
    int bits = count > target_limits(builder)->pool.area ? 31 : target_dialect(builder)->multiplier_bits;
    int64_t most = (INT64_C(1) << (bits - 2)) / (type_max(part.input.type) + 1) - 1;
    if (count > most)
        return GIVE_UP(builder, "it averages too many values to divide exactly; use MEAN, or two smaller pools");
    part.arithmetic.scale = dividing_scale(count, bits);
    if (meets_border)
        sum_with_padding(builder->arena, &part, pool->input.value, count);
    return add_window(builder, &part);
}

// The U55's padded average rounds in a way that is not published. So each area of outputs with the same
// number of taps is pooled without padding, and divided by a multiplier of its own.
static bool add_average_areas(Builder *builder, const Pool *pool) {
    Run outputs[SPATIAL_AXES];
    for (int32_t y = 0; y < pool->part.output.extent.height; y += outputs[AXIS_Y].count) {
        outputs[AXIS_Y] = equal_windows(pool, AXIS_Y, y);
        for (int32_t x = 0; x < pool->part.output.extent.width; x += outputs[AXIS_X].count) {
            outputs[AXIS_X] = equal_windows(pool, AXIS_X, x);
            if (!add_average_area(builder, pool, outputs))
                return false;
        }
    }
    return true;
}

// Large windows make many areas. This sums everything at once, then multiplies by each output's own reciprocal.
static bool add_sums_and_reciprocals(Builder *builder, const Pool *pool) {
    Part part = pool->part;
    Extent extent = part.output.extent;
    int64_t most = (int64_t)part.arithmetic.y.taps * part.arithmetic.x.taps, fewest = 1;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        fewest *= min64(taps_counted(pool, axis, 0), taps_counted(pool, axis, view_length(&part.output, axis) - 1));
    int shift = 30 + 63 - __builtin_clzll((uint64_t)fewest);
    if (has_borders(&pool->input) || most > target_limits(builder)->convolution.area ||
        2 * most * most * (type_max(part.input.type) + 1) >= INT64_C(1) << shift)
        return false;
    part.output = temporary_view(builder, extent, TYPE_INT32, 0);
    sum_with_padding(builder->arena, &part, 0, 0);
    if (!add_window(builder, &part))
        return false;

    int64_t pixels = (int64_t)extent.height * extent.width;
    int32_t *reciprocals = NEW_ARRAY(builder->arena, int32_t, pixels);
    for (int64_t i = 0; i < pixels; i++) {
        int64_t count =
            (int64_t)taps_counted(pool, AXIS_Y, i / extent.width) * taps_counted(pool, AXIS_X, i % extent.width);
        reciprocals[i] = (int32_t)((INT64_C(1) << shift) / count + 1);
    }
    Array map =
        array_reshape(int32_vector(builder, reciprocals, pixels), 3, (int64_t[]){extent.height, extent.width, 1});
    int32_finish(builder, OPERATION_MUL, view_array(part.output), map, shift, &part.arithmetic,
                 view_array(pool->part.output));
    return true;
}

static bool average_route(Builder *builder, const void *job, int variant) {
    const Pool *pool = job;
    if (variant == 2)
        return !has_borders(&pool->input) && add_padded_average(builder, pool->part);
    return variant == 0 ? add_average_areas(builder, pool) : add_sums_and_reciprocals(builder, pool);
}

bool lower_average_pool(Builder *builder, const Operator *op) {
    Pool pool;
    if (!describe_pool(builder, op, OPERATION_AVERAGE_POOL, &pool))
        return false;
    Checkpoint start = builder_checkpoint(builder);
    if (!(op->options.padding == PADDING_SAME ? add_cheapest(builder, average_route, &pool, 3)
                                              : add_average_areas(builder, &pool)))
        return false;
    repeat_for_batch(builder, start, &pool.input.images, &pool.outputs);
    return true;
}
