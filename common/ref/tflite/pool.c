// Pools. Padding takes no part, not even in an average's divisor, and nothing is rescaled.
#include "common/ref/tflite/scalars.h"
#include "common/ref/tflite/window.h"

#include <math.h>

static int64_t tap_count(const WindowPlacement *at) {
    return max64((at->y.end - at->y.first) * (at->x.end - at->x.first), 1);
}

static void pool_reals(const Call *call, const Windows *windows, const WindowPlacement *at) {
    OpCode code = call->op->code;
    RealRange range = real_range(call->op->options.activation);
    for (int64_t c = 0; c < windows->depth; c++) {
        float total = code == OP_MAX_POOL_2D ? -INFINITY : 0;
        for (int64_t ky = at->y.first; ky < at->y.end; ky++)
            for (int64_t kx = at->x.first; kx < at->x.end; kx++) {
                float value = ((const float *)call->inputs[0].data)[tap_element(windows, at, ky, kx) + c];
                total = code == OP_MAX_POOL_2D ? fmaxf(total, value)
                                               : total + (code == OP_L2_POOL_2D ? value * value : value);
            }
        if (code != OP_MAX_POOL_2D)
            total /= (float)tap_count(at);
        ((float *)call->outputs[0].data)[at->index * windows->depth + c] =
            clamp_real(code == OP_L2_POOL_2D ? sqrtf(total) : total, range);
    }
}

// Leaves the maximum or the sum of `count` channels in `totals`.
static void gather_taps(const Call *call, const Windows *windows, const WindowPlacement *at, int64_t channel, int count,
                        int32_t *totals) {
    bool is_max = call->op->code == OP_MAX_POOL_2D;
    int32_t values[ROW];
    for (int c = 0; c < count; c++)
        totals[c] = is_max ? INT32_MIN : 0;
    for (int64_t ky = at->y.first; ky < at->y.end; ky++)
        for (int64_t kx = at->x.first; kx < at->x.end; kx++) {
            load_row(call->inputs[0], tap_element(windows, at, ky, kx) + channel, count, values);
            if (is_max)
                for (int c = 0; c < count; c++)
                    totals[c] = values[c] > totals[c] ? values[c] : totals[c];
            else
                for (int c = 0; c < count; c++)
                    totals[c] = (int32_t)((uint32_t)totals[c] + (uint32_t)values[c]);
        }
}

static void pool_integers(const Call *call, const Windows *windows, const WindowPlacement *at, StoredRange range) {
    int32_t totals[ROW];
    int64_t taps = tap_count(at);
    for (int64_t channel = 0; channel < windows->depth; channel += ROW) {
        int count = (int)min64(ROW, windows->depth - channel);
        gather_taps(call, windows, at, channel, count, totals);
        for (int c = 0; c < count; c++) {
            int64_t total = totals[c];
            if (call->op->code == OP_AVERAGE_POOL_2D)
                total = rounded_quotient(total, taps);
            totals[c] = (int32_t)clamp64(total, range.low, range.high);
        }
        store_row(call->outputs[0], at->index * windows->depth + channel, count, totals);
    }
}

bool run_pool(const Call *call) {
    const Options *options = &call->op->options;
    Windows windows = windows_of(call->op, call->inputs[0], call->outputs[0], options->filter_h, options->filter_w);
    StoredRange range = fused_range(call);
    for (WindowPlacement at = first_window(&windows); at.index < window_count(&windows); next_window(&windows, &at)) {
        if (is_real(call->inputs[0]))
            pool_reals(call, &windows, &at);
        else
            pool_integers(call, &windows, &at, range);
    }
    return true;
}
