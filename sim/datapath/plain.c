// Every operation as the obvious loop. It serves the rare cases that have no vector kernel, and tests the others.
#include "common/isa/jobs.h"
#include "sim/datapath/inside.h"

#include <stdlib.h>
#include <string.h>

// `y` and `x` count after upscaling.
static int64_t upscaled_input(const Task *task, int32_t y, int32_t x, int32_t c) {
    Upscale upscale = task->operation->arithmetic.upscale;
    if (upscale == UPSCALE_NONE)
        return task_input(task, &task->operation->ifm, y, x, c);
    return upscale == UPSCALE_ZEROS && (y | x) & 1 ? 0 : task_input(task, &task->operation->ifm, y / 2, x / 2, c);
}

// An argmax holds the tap's number above the 16 bits of its value, and the first of equal values wins.
static int64_t add_tap(const Operation *operation, int64_t sum, int64_t value, int32_t tap, int64_t *largest) {
    switch (operation->kind) {
    case OPERATION_MAX_POOL:
        return max64(sum, value);
    case OPERATION_MIN_POOL:
        return min64(sum, value);
    case OPERATION_ARGMAX_X:
    case OPERATION_ARGMAX_Y:
        if (value <= *largest)
            return sum;
        *largest = value;
        return (int64_t)tap << 16 | (value & UINT16_MAX);
    default:
        return add_wrapping(sum, value);
    }
}

// Takes one output's window into an accumulator.
static int64_t accumulate(const Task *task, const int16_t *weights, int64_t sum, int32_t y, int32_t x, int32_t c) {
    const Operation *operation = task->operation;
    const Window *down = &operation->arithmetic.y, *across = &operation->arithmetic.x;
    int32_t rows = window_inputs(down, operation->ofm.extent.height);
    int32_t columns = window_inputs(across, operation->ofm.extent.width);
    int32_t first = reads_all_channels(operation->kind) ? 0 : c;
    int32_t channels = reads_all_channels(operation->kind) ? operation->ifm.extent.depth : 1;
    int64_t largest = INT64_MIN;
    for (int32_t tap_y = 0; tap_y < down->taps && !operation->ifm.is_absent; tap_y++)
        for (int32_t tap_x = 0; tap_x < across->taps; tap_x++) {
            int32_t row = y * down->stride + tap_y * down->dilation - down->pad_before;
            int32_t column = x * across->stride + tap_x * across->dilation - across->pad_before;
            if (row < 0 || row >= rows || column < 0 || column >= columns)
                continue;
            int64_t tap = (((int64_t)c * down->taps + tap_y) * across->taps + tap_x) * channels;
            for (int32_t i = 0; i < channels; i++) {
                int64_t weight = operation->kind == OPERATION_MATMUL ? task_input(task, &operation->ifm2, 0, c, i)
                                 : weights                           ? weights[tap + i]
                                                                     : 1;
                sum = add_tap(operation, sum, upscaled_input(task, row, column, first + i) * weight,
                              operation->kind == OPERATION_ARGMAX_Y ? tap_y : tap_x, &largest);
            }
        }
    return sum;
}

int64_t window_result(Task *task, int64_t sum, ChannelScale channel, int32_t y, int32_t x) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    task->overflowed |= sum > accumulator_limit(operation) || sum < -accumulator_limit(operation) - 1;
    if (divides_by_taps(operation->kind, arithmetic)) {
        Extent extent = operation->ofm.extent;
        sum =
            padded_average(sum, (int64_t)taps_inside(&arithmetic->y, window_inputs(&arithmetic->y, extent.height), y) *
                                    taps_inside(&arithmetic->x, window_inputs(&arithmetic->x, extent.width), x));
    }
    return scale_in_full(add_wrapping(sum, channel.bias), channel.scale, arithmetic->rounding,
                         arithmetic->double_shift);
}

// An operand of the U55's ADD or SUB. `own_mode` is the one in which it has the 32-bit scale.
static int64_t scale_addend(const Operation *operation, int64_t value, OperandScaling own_mode, Scale scale16) {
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

static int64_t scale_operand(const Operation *operation, int64_t value, bool is_b) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (arithmetic->operand_scaling == SCALE_EACH)
        return is_b ? scale_in_full(value, arithmetic->b_scale, arithmetic->b_rounding, arithmetic->b_double_shift)
                    : scale_in_full(value, arithmetic->a_scale, arithmetic->operand_rounding,
                                    arithmetic->a_double_shift);
    if (operation->kind != OPERATION_ADD && operation->kind != OPERATION_SUB)
        return value;
    return is_b ? scale_addend(operation, value, SCALE_B_32, arithmetic->b_scale)
                : scale_addend(operation, value, SCALE_A_32, arithmetic->a_scale);
}

static int64_t combine(Task *task, int64_t a, int64_t b) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    switch (operation->kind) {
    case OPERATION_MUL:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case OPERATION_ADD:
        return add_wrapping(a, b);
    case OPERATION_SUB:
        return add_wrapping(a, -b);
    case OPERATION_DIV:
        task->divided_by_zero |= b == 0;
        return b ? a / b : 0;
    case OPERATION_MIN:
        return min64(a, b);
    case OPERATION_MAX:
        return max64(a, b);
    case OPERATION_ABS:
        return llabs(a);
    case OPERATION_CLZ:
        return leading_zeros((int32_t)a);
    case OPERATION_SHR:
        return scale_in_full(a, (Scale){1, (uint8_t)(b & 63)}, arithmetic->rounding, arithmetic->double_shift);
    case OPERATION_SHL:
        return (int32_t)((uint32_t)a << (b & 31));
    case OPERATION_LSR:
        return (a & type_range(operation->ifm.element_bytes, false).max) >> (b & 63);
    case OPERATION_EQUAL:
        return -(a == b);
    case OPERATION_NOT_EQUAL:
        return -(a != b);
    case OPERATION_GREATER_EQUAL:
        return -(a >= b);
    case OPERATION_GREATER:
        return -(a > b);
    case OPERATION_AND:
        return a & b;
    case OPERATION_OR:
        return a | b;
    case OPERATION_XOR:
        return a ^ b;
    case OPERATION_NOT:
        return ~a;
    case OPERATION_AND_NOT:
        return a & ~b;
    default:
        return a;
    }
}

static int64_t elementwise_of(Task *task, int64_t first, int64_t second) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool swap = arithmetic->swap_operands, leaks = operation->kind == OPERATION_LRELU && first < 0;
    if (operation->kind == OPERATION_LRELU && !leaks && arithmetic->operand_scaling != SCALE_EACH)
        return first;
    int64_t value = combine(task, scale_operand(operation, swap ? second : first, leaks),
                            scale_operand(operation, swap ? first : second, true));
    return scale_in_full(value, global_scale_of(operation), arithmetic->rounding, arithmetic->double_shift);
}

int64_t elementwise_value(const Operation *operation, int64_t first, int64_t second) {
    Task task;
    task.operation = operation, task.divided_by_zero = false; // all that is read, and this is called very often
    return elementwise_of(&task, first, second);
}

static int64_t operand(const Task *task, const FeatureMap *map, bool is_scalar, int32_t y, int32_t x, int32_t c) {
    if (is_scalar)
        return (int64_t)task->operation->arithmetic.scalar - map->zero_point;
    return task_input(task, map, y % map->extent.height, x % map->extent.width, c % map->extent.depth);
}

static int64_t elementwise_result(Task *task, int32_t y, int32_t x, int32_t c) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    int64_t first = arithmetic->upscale != UPSCALE_NONE
                        ? upscaled_input(task, y, x, c)
                        : operand(task, &operation->ifm, operation->ifm.is_absent, y, x, c);
    int64_t second = is_binary(operation->kind) ? operand(task, &operation->ifm2, arithmetic->uses_scalar, y, x, c) : 0;
    return elementwise_of(task, first, second);
}

static int64_t resize_result(const Task *task, int32_t y, int32_t x, int32_t c) {
    const Arithmetic *arithmetic = &task->operation->arithmetic;
    int64_t value = 0;
    ResizeTap taps[RESIZE_TAPS];
    for (int i = 0, count = resize_taps(task->operation, y, x, taps); i < count; i++)
        value += task_input(task, &task->operation->ifm, taps[i].y, taps[i].x, c) * taps[i].weight;
    return scale_in_full(value, global_scale_of(task->operation), arithmetic->rounding, arithmetic->double_shift);
}

void store_result(const Task *task, int32_t y, int32_t x, int32_t c, int64_t result) {
    const FeatureMap *ofm = &task->operation->ofm;
    int64_t value =
        task->stage.wraps ? add_wrapping(result, task->stage.offset) : output_value(&task->stage, saturate32(result));
    uint8_t *to = element_address(task->regions, ofm, y, x, c);
    if (ofm->element_bytes == 1)
        *to = (uint8_t)value;
    else
        memcpy(to, &value, ofm->element_bytes);
}

static void run_element(Task *task, const int16_t *weights, int32_t y, int32_t x, int32_t c) {
    const Operation *operation = task->operation;
    if (task->accumulators) {
        int64_t *sum = accumulators_at(task, y, x, c);
        *sum = accumulate(task, weights, *sum, y, x, c);
    } else if (uses_accumulators(operation->kind)) {
        int64_t sum = accumulate(task, weights, reset_value(operation), y, x, c);
        store_result(task, y, x, c, window_result(task, sum, task_channel_scale(task, c), y, x));
    } else {
        store_result(task, y, x, c,
                     is_resize(operation->kind) ? resize_result(task, y, x, c) : elementwise_result(task, y, x, c));
    }
}

bool run_plain(Task *task, Error *error) {
    const int16_t *weights = has_weights(task->operation->kind) ? task_weights(task, error) : NULL;
    if (has_weights(task->operation->kind) && !weights)
        return false;
    Box box = task->box;
    for (int32_t y = box.y; y < box.y + box.extent.height; y++)
        for (int32_t x = box.x; x < box.x + box.extent.width; x++)
            for (int32_t c = box.c; c < box.c + box.extent.depth; c++)
                run_element(task, weights, y, x, c);
    return true;
}
