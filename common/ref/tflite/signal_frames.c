// The operators of TFLite Micro's signal library that cut a stream of samples into frames, and join them again.
// The last axis is time, and each index of the others is a stream of its own. Where TFLite Micro leaves an output
// unwritten, it is 0 here.
#include "common/ref/tflite/kernel.h"

#include <string.h>

// Samples that wait their turn, oldest first.
typedef struct {
    bool started;
    int64_t count;
    int16_t samples[];
} SampleQueue;

static SampleQueue *queue_of(const Call *call, int64_t stream, int64_t streams, int64_t capacity) {
    int64_t bytes = round_up((int64_t)sizeof(SampleQueue) + capacity * 2, 8);
    char *state = kernel_state(call, min64(bytes, INT32_MAX) * streams);
    return state ? (SampleQueue *)(void *)(state + stream * bytes) : NULL;
}

static void append(SampleQueue *queue, const int16_t *samples, int64_t count) {
    memcpy(queue->samples + queue->count, samples, (size_t)count * 2);
    queue->count += count;
}

// Copies out the oldest `size` samples and forgets the oldest `step`, if there are that many.
static bool take(SampleQueue *queue, int64_t size, int64_t step, int16_t *frame) {
    if (queue->count < size) {
        memset(frame, 0, (size_t)size * 2);
        return false;
    }
    memcpy(frame, queue->samples, (size_t)size * 2);
    queue->count -= step;
    memmove(queue->samples, queue->samples + step, (size_t)queue->count * 2);
    return true;
}

static void start_with_silence(SampleQueue *queue, int64_t count) {
    queue->count = queue->started ? queue->count : count;
    queue->started = true;
}

bool run_signal_delay(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int64_t length = last_dimension(input), delay;
    if (!custom_option(call, "delay_length", 0, INT32_MAX, &delay) ||
        !require_elements(call, input, element_count(output)))
        return false;
    for (int64_t streams = element_count(input) / length, i = 0; i < streams; i++) {
        SampleQueue *queue = queue_of(call, i, streams, delay + length);
        if (!queue)
            return false;
        start_with_silence(queue, delay);
        append(queue, (const int16_t *)input.data + i * length, length);
        take(queue, length, length, (int16_t *)output.data + i * length);
    }
    return true;
}

bool run_signal_framer(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int64_t size, step, prefill, length = last_dimension(input);
    if (!custom_option(call, "frame_size", 1, INT32_MAX, &size) || !custom_option(call, "frame_step", 1, size, &step) ||
        !custom_option(call, "prefill", 0, 1, &prefill) || !require_elements(call, call->outputs[1], 1))
        return false;
    if (length < step || length % step)
        return FAIL(call->error, "the length of its input must be a multiple of its frame_step");
    int64_t frames = element_count(input) / step;
    if (!require_elements(call, output, frames * size))
        return false;
    bool valid = true;
    for (int64_t i = 0; i < frames; i++) {
        SampleQueue *queue = queue_of(call, i * step / length, element_count(input) / length, size + step);
        if (!queue)
            return false;
        start_with_silence(queue, prefill ? size - step : 0);
        append(queue, (const int16_t *)input.data + i * step, step);
        valid &= take(queue, size, step, (int16_t *)output.data + i * size);
    }
    *(uint8_t *)call->outputs[1].data = valid;
    return true;
}

// A frame with its neighbours. The very first frame stands in for those before it.
bool run_signal_stacker(const Call *call) {
    enum { MOST_CONTEXT = 1 << 20 };
    int64_t channels, left, right, step;
    if (!custom_option(call, "num_channels", 1, element_count(call->inputs[0]), &channels) ||
        !custom_option(call, "stacker_left_context", 0, MOST_CONTEXT, &left) ||
        !custom_option(call, "stacker_right_context", 0, MOST_CONTEXT, &right) ||
        !custom_option(call, "stacker_step", 1, left + 1 + right, &step) ||
        !require_elements(call, call->outputs[0], channels * (left + 1 + right)) ||
        !require_elements(call, call->outputs[1], 1))
        return false;
    int64_t size = element_count(call->outputs[0]);
    SampleQueue *queue = queue_of(call, 0, 1, size);
    if (!queue)
        return false;
    for (int64_t copies = queue->started ? 1 : left + 1; copies > 0; copies--)
        append(queue, call->inputs[0].data, channels);
    queue->started = true;
    *(uint8_t *)call->outputs[1].data = take(queue, size, step * channels, call->outputs[0].data);
    return true;
}

static void add_frame(Operand frames, int64_t first, int64_t size, void *sums) {
    for (int64_t i = 0; i < size; i++) {
        if (is_real(frames))
            ((float *)sums)[i] += ((const float *)frames.data)[first + i];
        else
            ((int16_t *)sums)[i] = (int16_t)saturate16(((int16_t *)sums)[i] + integer_at(frames, first + i));
    }
}

// The last two axes of the input are frames and their samples.
bool run_signal_overlap_add(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    int rank = input.tensor->shape.rank;
    int64_t size = last_dimension(input), bytes = type_bytes(input.tensor->type), step;
    if (rank < 2)
        return FAIL(call->error, "its input must have at least 2 dimensions");
    if (!custom_option(call, "frame_step", 1, size, &step) ||
        !require_elements(call, output, element_count(input) / size * step))
        return false;
    int64_t frames = dimension(input, rank - 2);
    char *state = kernel_state(call, tensor_bytes(input.tensor) / frames);
    for (int64_t i = 0; state && i < element_count(input) / size; i++) {
        char *sums = state + i / frames * size * bytes;
        add_frame(input, i * size, size, sums);
        memcpy((char *)output.data + i * step * bytes, sums, (size_t)(step * bytes));
        memmove(sums, sums + step * bytes, (size_t)((size - step) * bytes));
        memset(sums + (size - step) * bytes, 0, (size_t)(step * bytes));
    }
    return state != NULL;
}

bool run_signal_window(const Call *call) {
    Operand input = call->inputs[0], weights = call->inputs[1], output = call->outputs[0];
    int64_t shift, size = element_count(weights);
    if (!custom_option(call, "shift", 0, 31, &shift) || !require_elements(call, input, element_count(output)))
        return false;
    if (size == 0 || element_count(input) % size)
        return FAIL(call->error, "its input is not a whole number of windows");
    for (int64_t i = 0; i < element_count(input); i++)
        ((int16_t *)output.data)[i] =
            (int16_t)saturate16(integer_at(input, i) * integer_at(weights, i % size) >> shift);
    return true;
}

// Shifts a frame left as far as 16 bits allow. TFLite Micro's running peak is an int16_t too, so -32768 wraps there
// and the samples before it are forgotten.
bool run_signal_auto_scale(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    if (!require_elements(call, input, element_count(output)) ||
        !require_elements(call, output, element_count(input)) || !require_elements(call, call->outputs[1], 1))
        return false;
    int32_t peak = 0, bits = 0;
    for (int64_t i = 0; i < element_count(input); i++) {
        int32_t sample = (int32_t)integer_at(input, i);
        peak = sample > peak ? sample : -sample > peak ? (int16_t)-sample : peak;
    }
    while (peak > 0 && peak << (bits + 1) <= INT16_MAX)
        bits++;
    for (int64_t i = 0; i < element_count(input); i++)
        integer_store(output.data, TYPE_INT16, i, integer_at(input, i) * (1 << bits));
    *(int32_t *)call->outputs[1].data = bits;
    return true;
}
