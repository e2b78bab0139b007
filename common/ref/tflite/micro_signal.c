#include "common/ref/tflite/micro_signal.h"

#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/formats/flatbuffers/flexbuffer.h"

#include <math.h>
#include <string.h>

enum {
    BUFFER_RECORDS = 128, // what describes and aligns one buffer
    RING_BYTES = 4,       // a ring holds each int16 sample twice
    FFT_RECORDS = 512,
    FFT_BYTES = 14, // for each point: 10 of tables and 4 of scratch memory, at the widest type
};

static double option(const Operator *op, const char *key) {
    double value = 0;
    return flexbuffer_number(op->custom_options, key, &value) && value > 0 ? value : 0;
}

static bool is_kernel(const Operator *op, const char *name) {
    return strcmp(op->custom_code, name) == 0;
}

static double ring_bytes(double samples) {
    return BUFFER_RECORDS + RING_BYTES * samples;
}

static double kernel_bytes(const Operator *op, const Tensor *input) {
    const Shape *shape = &input->shape;
    double length = (double)max64(shape->rank ? shape->dims[shape->rank - 1] : 1, 1);
    double rows = (double)shape_elements(shape) / length;
    if (is_kernel(op, "SignalDelay"))
        return rows * ring_bytes(length + option(op, "delay_length"));
    if (is_kernel(op, "SignalFramer"))
        return rows * ring_bytes(option(op, "frame_size") + option(op, "frame_step"));
    if (is_kernel(op, "SignalStacker"))
        return ring_bytes(option(op, "num_channels") *
                          (option(op, "stacker_left_context") + option(op, "stacker_right_context") + 1));
    if (is_kernel(op, "SignalOverlapAdd"))
        return rows * BUFFER_RECORDS + (double)tensor_bytes(input);
    if (is_kernel(op, "SignalRfft") || is_kernel(op, "SignalIrfft"))
        return FFT_RECORDS + FFT_BYTES * option(op, "fft_length");
    if (is_kernel(op, "SignalFilterBank") || is_kernel(op, "SignalFilterBankSpectralSubtraction"))
        return BUFFER_RECORDS + sizeof(uint64_t) * option(op, "num_channels");
    return 0;
}

int64_t signal_kernel_bytes(const Graph *graph, const Operator *op) {
    const Tensor *input = operator_input(graph, op, 0);
    return input ? (int64_t)fmin(kernel_bytes(op, input), (double)MAX_GRAPH_BYTES) : 0;
}
