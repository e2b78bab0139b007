// Where the windows of a convolution or pool fall on an image.
#pragma once

#include "common/ref/tflite/kernel.h"

typedef struct {
    int64_t size, windows; // of the image, and of the other side, which has one pixel for each window
    int64_t taps, stride, dilation, padding;
} WindowAxis;

typedef struct {
    int64_t batches, depth; // of the image
    WindowAxis y, x;
} Windows;

// The taps [first, end) of one window that lie on the image; tap t is at origin + t * dilation.
typedef struct {
    int64_t origin, first, end;
} Taps;

static inline WindowAxis window_axis(int64_t size, int64_t taps, int64_t stride, int64_t dilation, PaddingMode mode) {
    int64_t span = (taps - 1) * dilation + 1;
    int64_t windows = mode == PADDING_SAME ? divide_up(size, stride) : (size + stride - span) / stride;
    return (WindowAxis){size, windows, taps, stride, dilation, max64((windows - 1) * stride + span - size, 0) / 2};
}

// `other` is the output, or for a transposed convolution the input.
static inline Windows windows_of(const Operator *op, Operand image, Operand other, int height, int width) {
    const Options *options = &op->options;
    bool dilates = op->code == OP_CONV_2D || op->code == OP_DEPTHWISE_CONV_2D;
    Windows windows = {dimension(image, 0), dimension(image, 3),
                       window_axis(dimension(image, 1), height, options->stride_h, dilates ? options->dilation_h : 1,
                                   options->padding),
                       window_axis(dimension(image, 2), width, options->stride_w, dilates ? options->dilation_w : 1,
                                   options->padding)};
    windows.y.windows = dimension(other, 1);
    windows.x.windows = dimension(other, 2);
    return windows;
}

static inline Taps taps_of(const WindowAxis *axis, int64_t window) {
    int64_t origin = window * axis->stride - axis->padding;
    int64_t first = max64(-origin, 0), end = max64(axis->size - origin, 0);
    if (axis->dilation > 1) {
        first = divide_up(first, axis->dilation);
        end = divide_up(end, axis->dilation);
    }
    return (Taps){origin, first, min64(end, axis->taps)};
}

// One window. They are numbered in the order of the other side's pixels.
typedef struct {
    int64_t index, batch, row, column;
    Taps y, x;
} WindowPlacement;

static inline WindowPlacement first_window(const Windows *windows) {
    return (WindowPlacement){.y = taps_of(&windows->y, 0), .x = taps_of(&windows->x, 0)};
}

static inline void next_window(const Windows *windows, WindowPlacement *at) {
    at->index++;
    if (++at->column == windows->x.windows) {
        at->column = 0;
        if (++at->row == windows->y.windows) {
            at->row = 0;
            at->batch++;
        }
        at->y = taps_of(&windows->y, at->row);
    }
    at->x = taps_of(&windows->x, at->column);
}

static inline int64_t window_count(const Windows *windows) {
    return windows->batches * windows->y.windows * windows->x.windows;
}

// The index of the image's first element under a tap.
static inline int64_t tap_element(const Windows *windows, const WindowPlacement *at, int64_t ky, int64_t kx) {
    int64_t y = at->y.origin + ky * windows->y.dilation, x = at->x.origin + kx * windows->x.dilation;
    return ((at->batch * windows->y.size + y) * windows->x.size + x) * windows->depth;
}
