// TFLite Micro's TFLM_DECODE, which expands compressed constants. Each output has two inputs: a string of bits, read
// from the top of each byte, and a header of 16 bytes with a table after it.
#include "common/ref/tflite/kernel.h"

#include <string.h>

enum { HEADER_METHOD, HEADER_VERSION, HEADER_METHOD_VERSION = 4, HEADER_WIDTH, HEADER_STRIDE, HEADER_BYTES = 16 };
enum { METHOD_PALETTE, METHOD_HUFFMAN, METHOD_PRUNED, METHOD_COUNT };

typedef struct {
    const uint8_t *bits, *header;
    int64_t bit_count, position, table_bytes;
    Operand output;
    int64_t channel_stride; // in elements of the output
    int64_t kept;           // values of a pruned tensor so far
} TensorDecoder;

// Past the end come zeros, since a short code at the end is looked up together with the bits after it.
static int64_t next_bits(TensorDecoder *decoder, int count) {
    int64_t value = 0;
    for (int64_t at = decoder->position; at < decoder->position + count; at++)
        value = value * 2 + (at < decoder->bit_count && decoder->bits[at / 8] & 0x80 >> at % 8);
    decoder->position += count;
    return value;
}

static bool copy_entry(const TensorDecoder *decoder, int64_t index, int bytes, void *to) {
    if ((index + 1) * bytes > decoder->table_bytes)
        return false;
    memcpy(to, decoder->header + HEADER_BYTES + index * bytes, (size_t)bytes);
    return true;
}

static bool copy_value(const TensorDecoder *decoder, int64_t index, int64_t element) {
    int bytes = type_bytes(decoder->output.tensor->type);
    return copy_entry(decoder, index, bytes, (char *)decoder->output.data + element * bytes);
}

static int64_t channel_of(const TensorDecoder *decoder, int64_t element) {
    return element / decoder->channel_stride % max64(decoder->output.tensor->quantisation.count, 1);
}

// An index into the values of the element's channel.
static bool decode_palette(TensorDecoder *decoder, int64_t element) {
    int64_t index = next_bits(decoder, decoder->header[HEADER_WIDTH] & 7);
    return copy_value(decoder, channel_of(decoder, element) * decoder->header[HEADER_STRIDE] + index, element);
}

// A set bit takes the next value, and a clear one stands for the zero point.
static bool decode_pruned(TensorDecoder *decoder, int64_t element) {
    const Tensor *output = decoder->output.tensor;
    if (next_bits(decoder, 1))
        return copy_value(decoder, decoder->kept++, element);
    integer_store(decoder->output.data, output->type, element,
                  output->quantisation.count ? output->quantisation.zero_points[channel_of(decoder, element)] : 0);
    return true;
}

// An entry of 16 or 32 bits has a flag, a count of 4 bits and a value. With the flag, the value is the symbol and the
// count says how many bits of the last index were its code. Without, the next table lies that value further on, and
// its index has one bit more than the count.
static bool decode_huffman(TensorDecoder *decoder, int64_t element) {
    int bytes = decoder->header[HEADER_WIDTH] & 1 ? 4 : 2, value_bits = 8 * bytes - 5;
    int width = (decoder->header[HEADER_WIDTH] >> 4) + 1;
    for (int64_t at = 0; decoder->position <= decoder->bit_count;) {
        uint32_t entry = 0;
        at += next_bits(decoder, width);
        if (!copy_entry(decoder, at, bytes, &entry))
            return false;
        int64_t value = entry & ((1U << value_bits) - 1);
        int count = (int)(entry >> value_bits & 15);
        if (entry >> (value_bits + 4)) {
            decoder->position -= max64(width - count, 0);
            integer_store(decoder->output.data, decoder->output.tensor->type, element, value);
            return true;
        }
        at += value;
        width = count + 1;
    }
    return false;
}

static bool decode_tensor(const Call *call, Operand bits, Operand table, Operand output) {
    static bool (*const methods[METHOD_COUNT])(TensorDecoder *, int64_t) = {decode_palette, decode_huffman,
                                                                            decode_pruned};
    const uint8_t *header = table.data;
    const Shape *shape = &output.tensor->shape;
    if (tensor_bytes(table.tensor) < HEADER_BYTES || header[HEADER_METHOD] >= METHOD_COUNT ||
        header[HEADER_VERSION] != 1 || header[HEADER_METHOD_VERSION] != 1)
        return FAIL(call->error, "'%s' names a method of compression that npusim does not know", table.tensor->name);
    TensorDecoder decoder = {.bits = bits.data,
                             .header = header,
                             .bit_count = 8 * tensor_bytes(bits.tensor),
                             .table_bytes = tensor_bytes(table.tensor) - HEADER_BYTES,
                             .output = output,
                             .channel_stride = 1};
    if (output.tensor->quantisation.count > 1)
        decoder.channel_stride = elements_between(shape, output.tensor->quantisation.axis + 1, shape->rank);
    for (int64_t i = 0; i < element_count(output); i++)
        if (!methods[header[HEADER_METHOD]](&decoder, i) || decoder.position > decoder.bit_count)
            return FAIL(call->error, "'%s' or its table is damaged or cut short", bits.tensor->name);
    return true;
}

bool run_decode(const Call *call) {
    if (call->op->inputs.count != 2 * call->op->outputs.count)
        return FAIL(call->error, "it must have two inputs for each output");
    for (int i = 0; i < call->op->outputs.count; i++)
        if (!decode_tensor(call, call->inputs[2 * i], call->inputs[2 * i + 1], call->outputs[i]))
            return false;
    return true;
}
