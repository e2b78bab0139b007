// Quantising and dequantising, in float32 as ExecuTorch's kernels do it: by the scale's reciprocal, with ties to even.
#include "common/base/integers.h"
#include "common/ref/pte/call.h"

#include <math.h>

enum { QUANTISE, DEQUANTISE };

// Elements that share a scale and a zero point.
typedef struct {
    int64_t first, count;
    float scale;
    int32_t zero_point;
} ScaledRun;

static void quantise_run(const PteCall *call, ScaledRun run, int limits) {
    double low = (double)clamp64(integer_argument(call, limits), INT32_MIN, INT32_MAX);
    double high = (double)clamp64(integer_argument(call, limits + 1), INT32_MIN, INT32_MAX);
    float reciprocal = 1.0F / run.scale;
    for (int64_t i = run.first; i < run.first + run.count; i++) {
        double value = run.zero_point + (double)rintf((float)real_at(call->in, i) * reciprocal);
        set_integer(call->out, i, (int64_t)(value > high ? high : value >= low ? value : low));
    }
}

static void convert_run(const PteCall *call, ScaledRun run, int limits) {
    if (call->kernel->variant == QUANTISE)
        quantise_run(call, run, limits);
    else
        for (int64_t i = run.first; i < run.first + run.count; i++)
            set_real(call->out, i, (float)(real_at(call->in, i) - run.zero_point) * run.scale);
}

static bool per_tensor(const PteCall *call) {
    const PteArray *scale = array_argument(call, 1), *zero_point = array_argument(call, 2);
    if (!expect_shape(call, call->out, &call->in->shape) || !expect_count(call, scale, 1) ||
        !expect_count(call, zero_point, 1))
        return false;
    convert_run(call,
                (ScaledRun){0, array_count(call->in), (float)real_at(scale, 0), (int32_t)integer_at(zero_point, 0)}, 3);
    return true;
}

static bool per_channel(const PteCall *call) {
    const PteArray *scales = array_argument(call, 1), *zero_points = array_argument(call, 2);
    AroundAxis around;
    if (!expect_shape(call, call->out, &call->in->shape) ||
        !around_axis(call, &call->in->shape, integer_argument(call, 3), &around) ||
        !expect_count(call, scales, around.size) ||
        (zero_points->data && !expect_count(call, zero_points, around.size)))
        return false;
    for (int64_t run = 0; around.inner && run < around.outer * around.size; run++) {
        int64_t channel = run % around.size;
        int32_t zero_point = zero_points->data ? (int32_t)integer_at(zero_points, channel) : 0;
        convert_run(call, (ScaledRun){run * around.inner, around.inner, (float)real_at(scales, channel), zero_point},
                    4);
    }
    return true;
}

const PteKernel pte_quantise_kernels[] = {
    {"quantized_decomposed::quantize_per_tensor.out", "TNNII?O", per_tensor, QUANTISE, .keeps_order = true},
    {"quantized_decomposed::quantize_per_tensor.Tensor_out", "TNNII?O", per_tensor, .variant = QUANTISE},
    {"quantized_decomposed::quantize_per_channel.out", "TTtIII?O", per_channel, .variant = QUANTISE},
    {"quantized_decomposed::dequantize_per_tensor.out", "TNN????O", per_tensor, DEQUANTISE, .keeps_order = true},
    {"quantized_decomposed::dequantize_per_tensor.Tensor_out", "TNN????O", per_tensor, .variant = DEQUANTISE},
    {"quantized_decomposed::dequantize_per_channel.out", "TTtI????O", per_channel, .variant = DEQUANTISE},
    {"cortex_m::quantize_per_tensor.out", "TNNII?O", per_tensor, QUANTISE, .keeps_order = true},
    {"cortex_m::dequantize_per_tensor.out", "TNN???O", per_tensor, DEQUANTISE, .keeps_order = true},
    {0},
};
