// Every operation as the obvious loop. It serves the rare cases that have no vector kernel, and tests the others.
#include "sim/datapath/task.h"

#include <stdlib.h>
#include <string.h>

static int64_t input(const Task *task, const FeatureMap *map, int32_t y, int32_t x, int32_t c) {
    return load_element(element_address(task->memory, map, y, x, c), map->element_bytes, map->is_signed) -
           map->zero_point;
}

// `y` and `x` count after upscaling.
static int64_t upscaled_input(const Task *task, int32_t y, int32_t x, int32_t c) {
    Upscale upscale = task->operation->arithmetic.upscale;
    if (upscale == UPSCALE_NONE)
        return input(task, &task->operation->ifm, y, x, c);
    return upscale == UPSCALE_ZEROS && (y | x) & 1 ? 0 : input(task, &task->operation->ifm, y / 2, x / 2, c);
}

// The sum, or the maximum, over one output's window.
static int64_t accumulate(const Task *task, const int16_t *weights, int32_t y, int32_t x, int32_t c) {
    const Operation *operation = task->operation;
    const Window *down = &operation->arithmetic.y, *across = &operation->arithmetic.x;
    const FeatureMap *ifm = &operation->ifm;
    int32_t rows = window_inputs(down, operation->ofm.extent.height);
    int32_t columns = window_inputs(across, operation->ofm.extent.width);
    int32_t first = reads_all_channels(operation->kind) ? 0 : c;
    int32_t channels = reads_all_channels(operation->kind) ? ifm->extent.depth : 1;
    int64_t sum = 0, largest = type_range(ifm->element_bytes, ifm->is_signed).min - ifm->zero_point;
    for (int32_t tap_y = 0; tap_y < down->taps; tap_y++)
        for (int32_t tap_x = 0; tap_x < across->taps; tap_x++) {
            int32_t row = y * down->stride + tap_y * down->dilation - down->pad_before;
            int32_t column = x * across->stride + tap_x * across->dilation - across->pad_before;
            if (row < 0 || row >= rows || column < 0 || column >= columns)
                continue;
            int64_t tap = (((int64_t)c * down->taps + tap_y) * across->taps + tap_x) * channels;
            for (int32_t i = 0; i < channels; i++) {
                int64_t value = upscaled_input(task, row, column, first + i);
                sum += value * (weights ? weights[tap + i] : 1);
                largest = max64(largest, value);
            }
        }
    return operation->kind == OPERATION_MAX_POOL ? largest : sum;
}

static int64_t window_result(Task *task, const int16_t *weights, int32_t y, int32_t x, int32_t c) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    int64_t sum = accumulate(task, weights, y, x, c);
    task->overflowed |= sum > accumulator_limit(operation) || sum < -accumulator_limit(operation) - 1;
    if (operation->kind == OPERATION_AVERAGE_POOL && is_padded(arithmetic)) {
        Extent extent = operation->ofm.extent;
        return padded_average(sum,
                              (int64_t)taps_inside(&arithmetic->y, window_inputs(&arithmetic->y, extent.height), y) *
                                  taps_inside(&arithmetic->x, window_inputs(&arithmetic->x, extent.width), x));
    }
    ChannelScale channel = task_channel_scale(task, c);
    return scale_value(sum + channel.bias, channel.scale.multiplier, channel.scale.shift, arithmetic->rounding);
}

// An operand of ADD or SUB. `own_mode` is the one in which it has the 32-bit scale.
static int64_t scale_operand(const Operation *operation, int64_t value, OperandScaling own_mode, Scale scale16) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    int headroom = operand_headroom(operation);
    if (operation->ifm.element_bytes == 4)
        return value;
    if (arithmetic->operand_scaling == SCALE_BOTH_16)
        return value * (scale16.multiplier & UINT16_MAX);
    if (arithmetic->operand_scaling != own_mode)
        return value * (1 << (headroom - 1));
    return scale_value(value * (1 << headroom), arithmetic->a_scale.multiplier, arithmetic->a_scale.shift + headroom,
                       arithmetic->operand_rounding);
}

static int64_t combine(const Operation *operation, int64_t a, int64_t b) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    switch (operation->kind) {
    case OPERATION_MUL:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case OPERATION_ADD:
    case OPERATION_SUB:
        a = scale_operand(operation, a, SCALE_A_32, arithmetic->a_scale);
        b = scale_operand(operation, b, SCALE_B_32, arithmetic->b_scale);
        return operation->kind == OPERATION_ADD ? a + b : a - b;
    case OPERATION_MIN:
        return min64(a, b);
    case OPERATION_MAX:
        return max64(a, b);
    case OPERATION_ABS:
        return llabs(a);
    case OPERATION_CLZ:
        return leading_zeros((int32_t)a);
    case OPERATION_SHR:
        return scale_value(a, 1, (int)(b & 63), arithmetic->rounding);
    case OPERATION_SHL:
        return (int32_t)((uint32_t)a << (b & 31));
    default:
        return a;
    }
}

int64_t elementwise_value(const Operation *operation, int64_t first, int64_t second) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (operation->kind == OPERATION_LRELU && first >= 0)
        return first;
    int64_t value = arithmetic->swap_operands ? combine(operation, second, first) : combine(operation, first, second);
    Scale scale = global_scale_of(operation);
    return scale_value(value, scale.multiplier, scale.shift, arithmetic->rounding);
}

static int64_t elementwise_result(const Task *task, int32_t y, int32_t x, int32_t c) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    const FeatureMap *ifm2 = &operation->ifm2;
    int64_t first = upscaled_input(task, y, x, c), second = 0;
    if (is_binary(operation->kind))
        second = arithmetic->uses_scalar
                     ? arithmetic->scalar - ifm2->zero_point
                     : input(task, ifm2, y % ifm2->extent.height, x % ifm2->extent.width, c % ifm2->extent.depth);
    return elementwise_value(operation, first, second);
}

bool run_plain(Task *task, Error *error) {
    const Operation *operation = task->operation;
    const int16_t *weights = has_weights(operation->kind) ? task_weights(task, error) : NULL;
    if (has_weights(operation->kind) && !weights)
        return false;
    Box box = task->box;
    for (int32_t y = box.y; y < box.y + box.extent.height; y++)
        for (int32_t x = box.x; x < box.x + box.extent.width; x++)
            for (int32_t c = box.c; c < box.c + box.extent.depth; c++) {
                int64_t result = is_elementwise(operation->kind) ? elementwise_result(task, y, x, c)
                                                                 : window_result(task, weights, y, x, c);
                int32_t value = output_value(&task->stage, saturate32(result));
                memcpy(element_address(task->memory, &operation->ofm, y, x, c), &value, operation->ofm.element_bytes);
            }
    return true;
}
