// What custom operators have beside their tensors: options in a FlexBuffer, and state.
#include "common/base/limits.h"
#include "common/formats/flatbuffers/flexbuffer.h"
#include "common/ref/tflite/kernel.h"

#include <inttypes.h>

bool custom_option(const Call *call, const char *name, int64_t least, int64_t most, int64_t *value) {
    double number;
    if (!flexbuffer_number(call->op->custom_options, name, &number) ||
        !(number >= (double)least && number <= (double)most))
        return FAIL(call->error, "its option '%s' must be a number from %" PRId64 " to %" PRId64, name, least, most);
    *value = (int64_t)number;
    return true;
}

void *kernel_state(const Call *call, int64_t bytes) {
    KernelState *state = call->state;
    if (!state->data && bytes <= MAX_TENSOR_BYTES)
        state->data = arena_try_alloc(state->arena, (size_t)bytes);
    if (state->data)
        state->bytes = bytes;
    else
        error_set(call->error, ERROR_REQUEST, "its state of %" PRId64 " bytes is too large", bytes);
    return state->data;
}
