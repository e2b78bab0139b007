// Reshaping, joining and splitting.
#include "common/ref/tflite/kernel.h"

#include <math.h>
#include <string.h>

bool run_reshape(const Call *call) {
    Operand input = call->inputs[0], output = call->outputs[0];
    if (!require_elements(call, output, element_count(input)))
        return false;
    memmove(output.data, input.data, (size_t)tensor_bytes(output.tensor));
    return true;
}

// Each index of the axes before `axis` is a row. A row of the whole is the same row of every piece in turn.
static bool count_rows(const Call *call, Operand whole, int64_t axis, const Operand *pieces, int count, int64_t *rows) {
    int resolved;
    if (!require_axis(call, axis, whole.tensor->shape.rank, &resolved))
        return false;
    *rows = max64(elements_between(&whole.tensor->shape, 0, resolved), 1);
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += element_count(pieces[i]) / *rows * *rows;
    return require_elements(call, whole, total);
}

// Only a CONCATENATION of bytes rescales, and it does so in floating point.
static void copy_rescaled(Operand from, int64_t first, int64_t count, Operand to, int64_t at) {
    float ratio = tensor_scale(from.tensor) * (1 / tensor_scale(to.tensor));
    float offset = (float)-tensor_zero_point(from.tensor) * ratio;
    StoredRange range = whole_range(to.tensor);
    for (int64_t i = 0; i < count; i++) {
        float value = roundf((float)integer_at(from, first + i) * ratio + offset);
        integer_store(to.data, to.tensor->type, at + i, to_stored(saturate_real(value), range));
    }
}

static void copy_elements(Operand from, int64_t first, int64_t count, Operand to, int64_t at) {
    int64_t bytes = type_bytes(to.tensor->type);
    memmove((char *)to.data + at * bytes, (const char *)from.data + first * bytes, (size_t)(count * bytes));
}

bool run_join(const Call *call) {
    Operand output = call->outputs[0];
    int64_t rows, column = 0;
    if (!count_rows(call, output, call->op->options.axis, call->inputs, call->op->inputs.count, &rows))
        return false;
    int64_t row_length = element_count(output) / rows;
    for (int i = 0; i < call->op->inputs.count; i++) {
        Operand piece = call->inputs[i];
        int64_t length = element_count(piece) / rows;
        bool rescales = call->op->code == OP_CONCATENATION && type_bytes(output.tensor->type) == 1 &&
                        is_quantised(piece.tensor) && is_quantised(output.tensor) &&
                        !same_quantisation(piece.tensor, output.tensor);
        for (int64_t row = 0; row < rows; row++)
            (rescales ? copy_rescaled : copy_elements)(piece, row * length, length, output, row * row_length + column);
        column += length;
    }
    return true;
}

// The outputs' shapes say where to cut.
bool run_split(const Call *call) {
    OpCode code = call->op->code;
    Operand input = call->inputs[code == OP_SPLIT], axis = optional_input(call, code == OP_SPLIT ? 0 : 2);
    if (axis.tensor && !require_elements(call, axis, 1))
        return false;
    int64_t rows, column = 0;
    if (!count_rows(call, input, axis.tensor ? integer_at(axis, 0) : call->op->options.axis, call->outputs,
                    call->op->outputs.count, &rows))
        return false;
    int64_t row_length = element_count(input) / rows;
    for (int i = 0; i < call->op->outputs.count; i++) {
        int64_t length = element_count(call->outputs[i]) / rows;
        for (int64_t row = 0; row < rows; row++)
            copy_elements(input, row * row_length + column, length, call->outputs[i], row * length);
        column += length;
    }
    return true;
}
