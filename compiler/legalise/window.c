#include "compiler/legalise/window.h"

#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"

// Trades dilation for taps of zero, and keeps a dilation of 2 where it can.
static bool add_spread_window(Builder *builder, const Part *dilated) {
    const Limits *limits = target_limits(builder);
    Part part = *dilated;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Window *window = part_window(&part, axis);
        if (window->dilation <= limits->dilation)
            continue;
        if ((int64_t)window_span(&part.arithmetic.y) * window_span(&part.arithmetic.x) > limits->convolution.area)
            return false;
        int32_t kept = window->dilation % 2 ? 1 : 2, factor = window->dilation / kept;
        part.filter = filter_spread(builder->arena, part.filter, axis, factor);
        window->taps = (window->taps - 1) * factor + 1;
        window->dilation = kept;
    }
    return part.filter != dilated->filter && add_split_window(builder, &part);
}

// With large strides on both axes, splitting leaves a part for each pixel. This slides along the width by a divisor of
// the stride that the hardware has, and then copies out the columns that are wanted.
static bool add_oversampled_window(Builder *builder, const Part *strided) {
    const Limits *limits = target_limits(builder);
    Part part = *strided;
    Window *x = &part.arithmetic.x;
    if (x->stride <= limits->stride || part.arithmetic.y.stride <= limits->stride)
        return false;
    int32_t stride = limits->stride;
    while (x->stride % stride)
        stride--;
    Run wanted = {0, part.output.extent.width, x->stride / stride};
    Extent extent = part.output.extent;
    extent.width = (wanted.count - 1) * wanted.step + 1;
    x->stride = stride;
    part.output = temporary_view(builder, extent, part.output.type, part.output.zero_point);
    if (!add_split_window(builder, &part))
        return false;
    add_copy(builder, view_array(view_along(part.output, AXIS_X, wanted)), view_array(strided->output));
    return true;
}

// A pool with more taps than the hardware takes: pools of a share each, combined element by element. The multiplier of
// a sum must have at most 31 bits.
static bool add_pool_in_shares(Builder *builder, const Part *pool) {
    const Limits *limits = target_limits(builder);
    Part whole = *pool;
    bool is_sum = pool->kind == OPERATION_AVERAGE_POOL;
    Axis axis = pool->arithmetic.y.taps > pool->arithmetic.x.taps ? AXIS_Y : AXIS_X;
    int64_t taps = part_window(&whole, axis)->taps, area = (int64_t)pool->arithmetic.y.taps * pool->arithmetic.x.taps;
    int64_t most = min64(limits->pool.area * taps / area, area == taps ? limits->extent : limits->pool.height);
    if (has_weights(pool->kind) || part_is_padded(pool) || area <= limits->pool.area || most == 0)
        return false;
    Array output = view_array(pool->output), total = output;
    for (int64_t first = 0; first < taps; first += most) {
        Array share = temporary_array(builder, &output, is_sum ? TYPE_INT32 : output.type, 0);
        Part part = new_part(pool->kind, pool->input, first_image(&share));
        part.arithmetic.y = pool->arithmetic.y;
        part.arithmetic.x = pool->arithmetic.x;
        part_window(&part, axis)->taps = (int32_t)min64(most, taps - first);
        part_window(&part, axis)->pad_before = (int32_t)-first;
        if (!add_window(builder, &part))
            return false;
        Array combined = first == 0 ? share : temporary_array(builder, &share, share.type, 0);
        Part combine = new_part(is_sum                             ? OPERATION_ADD
                                : pool->kind == OPERATION_MAX_POOL ? OPERATION_MAX
                                                                   : OPERATION_MIN,
                                part.output, part.output);
        if (first > 0)
            add_pointwise(builder, &combine, total, &share, combined);
        total = combined;
    }
    Scale scale = pool->arithmetic.scale;
    if (is_sum) {
        int32_finish(builder, OPERATION_MUL, total, int32_constant(builder, (int32_t)scale.multiplier), scale.shift,
                     &pool->arithmetic, output);
        return true;
    }
    whole.input = first_image(&total);
    whole.arithmetic.y = whole.arithmetic.x = ONE_TAP;
    return add_window(builder, &whole);
}

enum { ROUTE_SPLIT, ROUTE_SPREAD, ROUTE_OVERSAMPLE, ROUTE_SHARES, ROUTE_GATHER, ROUTE_FOLD };

static bool window_route(Builder *builder, const void *job, int variant) {
    const Part *part = job;
    switch (variant) {
    case ROUTE_SPLIT:
        return add_split_window(builder, part);
    case ROUTE_SPREAD:
        return add_spread_window(builder, part);
    case ROUTE_OVERSAMPLE:
        return add_oversampled_window(builder, part);
    case ROUTE_SHARES:
        return add_pool_in_shares(builder, part);
    case ROUTE_GATHER:
        return add_gathered_window(builder, part);
    default:
        return is_enabled(builder->options, SWITCH_FOLD_STRIDE) &&
               add_folded_window(builder, part, variant - ROUTE_FOLD, true);
    }
}

bool add_window(Builder *builder, const Part *part) {
    Part tight = *part;
    part_tighten(builder->arena, &tight);
    if (part_fits_hardware(target_limits(builder), &tight)) {
        add_part(builder, &tight);
        return true;
    }
    if (add_cheapest(builder, window_route, &tight, ROUTE_FOLD + FOLD_VARIANTS))
        return true;
    return GIVE_UP(builder, "its window of %d x %d on %d channels is too large for the NPU; use several smaller layers",
                   tight.arithmetic.y.taps, tight.arithmetic.x.taps, tight.input.extent.depth);
}

typedef struct {
    const Part *part;
    int32_t groups;
} GroupedJob;

// The MAC array takes 8 to 32 input channels at a time however few are real, so small groups share a convolution whose
// weights between different groups are zero.
static bool grouped_route(Builder *builder, const void *job, int variant) {
    const GroupedJob *grouped = job;
    const Part *whole = grouped->part;
    int32_t inputs = whole->filter->inputs, outputs = whole->filter->outputs / grouped->groups;
    int32_t bundle = (int32_t)clamp64((8 << variant) / inputs, 1, grouped->groups);
    for (int32_t first = 0; first < grouped->groups; first += bundle) {
        int32_t count = (int32_t)min64(bundle, grouped->groups - first);
        Part part = *whole;
        part.input = view_channels(whole->input, first * inputs, count * inputs);
        part.output = view_channels(whole->output, first * outputs, count * outputs);
        part.filter = filter_outputs(builder->arena, whole->filter, first * outputs, count * outputs);
        part.filter = filter_ungrouped(builder->arena, part.filter, count);
        part.scales += first * outputs;
        if (!add_window(builder, &part))
            return false;
    }
    return true;
}

bool add_grouped_window(Builder *builder, const Part *part, int32_t groups) {
    if (groups == 1)
        return add_window(builder, part);
    if (groups == part->filter->outputs && part->filter->inputs == 1) {
        Part depthwise = *part;
        depthwise.kind = OPERATION_DEPTHWISE;
        return add_window(builder, &depthwise);
    }
    return add_cheapest(builder, grouped_route, &(GroupedJob){part, groups}, 3);
}
