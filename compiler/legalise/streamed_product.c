// stream-weights: the NPU writes a weight stream for itself, and a convolution then reads it.
//
// A byte of a raw slice holds -127..128, which is a weight less a constant that depends on its zero point. So the
// convolution has two taps that both read the same row: the first meets that constant, and the second the raw weights.
// Depth-first, the stream is a series of tiles, one for each slice of the inputs and micro-block of the outputs:
//
//     the first tap's weights | the second's, by groups of 8 inputs | zeros for the groups that the slice lacks
//
// A table writes the middle piece of every tile, and the others are copied from constants.
#include "compiler/legalise/streamed_product.h"

#include "common/base/integers.h"
#include "common/isa/weights/raw_slice.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

#include <stdlib.h>

enum {
    GROUP = 8,        // inputs whose weights lie side by side
    SLICE_BYTES = 32, // of a row, that the MAC array takes at a time
    TAPS = 2,
    DEEPEST_BLOCK = 64,     // a deeper one has too few pixels to keep ahead of the weight decoder
    STREAM_WEIGHTS = 16384, // in one stream, where it can have several blocks
};

// The stored value that a raw slice gives as 0.
static int32_t raw_zero_point(DataType type) {
    return (int32_t)type_min(type) - LEAST_RAW_WEIGHT;
}

static int32_t first_tap_weight(const Array *weights) {
    return raw_zero_point(weights->type) - weights->zero_point;
}

bool can_stream_weights(const Builder *builder, const Array *rows, const Array *weights) {
    return is_enabled(builder->options, SWITCH_STREAM_WEIGHTS) &&
           !has_operation(builder, OPERATION_MATMUL, rows->type) && type_bytes(weights->type) == 1 &&
           abs(first_tap_weight(weights)) <= -LEAST_RAW_WEIGHT &&
           rows->dims[1] * UINT8_MAX <= target_limits(builder)->weight_sum;
}

// `count` tiles along one axis of the weights, from element `first`. Each has `used` real elements.
typedef struct {
    int64_t first, count, used;
} TileRun;

enum { WHOLE_TILES, LAST_TILE, TILE_RUNS };

static TileRun tile_run(int64_t length, int64_t side, int which) {
    int64_t rest = length % side;
    return which == WHOLE_TILES ? (TileRun){0, length / side, side} : (TileRun){length - rest, rest > 0, rest};
}

typedef struct {
    Builder *builder;
    int32_t slice, micro_block; // a tile's inputs and outputs
    int32_t first_tap_weight;
    const uint8_t *table;
    int buffer;
    int64_t end; // of what has been written
} StreamWriter;

static Bytes tile_opening(const StreamWriter *writer, TileRun inputs, TileRun outputs) {
    int32_t count = writer->slice * writer->micro_block;
    bool *is_real = NEW_ARRAY(writer->builder->arena, bool, count);
    for (int32_t i = 0; i < count; i++)
        is_real[i] = i / GROUP % writer->micro_block < outputs.used &&
                     i / GROUP / writer->micro_block * GROUP + i % GROUP < inputs.used;
    return raw_slice_opening(writer->builder->arena, is_real, count, writer->first_tap_weight,
                             (int32_t)round_up(inputs.used, GROUP) * writer->micro_block);
}

// `weights` has whole groups and micro-blocks. This gives slices x micro-blocks x groups x outputs x inputs.
static Array in_stream_order(const StreamWriter *writer, Array weights, TileRun inputs, TileRun outputs) {
    int64_t width = round_up(inputs.used, GROUP);
    weights = array_slice(weights, 1, inputs.first, inputs.count * width, 1);
    weights = array_slice(weights, 0, outputs.first, outputs.count * writer->micro_block, 1);
    weights = array_split_axis(array_split_axis(weights, 1, width), 2, GROUP);
    return array_permute(array_split_axis(weights, 0, writer->micro_block), (int[]){2, 0, 3, 1, 4});
}

// The tiles of some slices of the inputs, for all of a core's `channels`.
static void write_slices(StreamWriter *writer, Array weights, TileRun inputs, int64_t channels) {
    Builder *builder = writer->builder;
    int64_t raw = round_up(inputs.used, GROUP) * writer->micro_block;
    int32_t missing = writer->slice * writer->micro_block - (int32_t)raw;
    Bytes zeros = missing ? zero_slice(builder->arena, missing) : (Bytes){0};
    for (int which = 0; which < TILE_RUNS; which++) {
        TileRun outputs = tile_run(channels, writer->micro_block, which);
        if (!outputs.count)
            continue;
        Bytes opening = tile_opening(writer, inputs, outputs);
        int64_t before = (int64_t)opening.size, after = (int64_t)zeros.size;
        Array tiles =
            array_reshape((Array){writer->buffer, writer->end, .type = weights.type}, 3,
                          (int64_t[]){inputs.count, divide_up(channels, writer->micro_block), before + raw + after});
        if (outputs.first + outputs.count * outputs.used == channels)
            writer->end += array_elements(&tiles);
        tiles = array_slice(tiles, 1, outputs.first / writer->micro_block, outputs.count, 1);
        add_repeated_row(builder, array_slice(tiles, 2, 0, before, 1), opening.data);
        if (after)
            add_repeated_row(builder, array_slice(tiles, 2, before + raw, after, 1), zeros.data);
        Array bodies = array_split_axis(array_slice(tiles, 2, before, raw, 1), 2, GROUP);
        add_byte_table(builder, in_stream_order(writer, weights, inputs, outputs), writer->table,
                       array_split_axis(bodies, 2, writer->micro_block));
    }
}

// Returns the stream's length.
static int32_t write_stream(StreamWriter *writer, Array weights, int64_t channels, int64_t terms) {
    int64_t start = writer->end;
    for (int which = 0; which < TILE_RUNS; which++)
        if (tile_run(terms, writer->slice, which).count)
            write_slices(writer, weights, tile_run(terms, writer->slice, which), channels);
    int64_t rest = ADDRESS_ALIGNMENT - writer->end % ADDRESS_ALIGNMENT;
    Array ending = array_reshape((Array){writer->buffer, writer->end, .type = weights.type}, 1, &rest);
    add_fill(writer->builder, ending, weights.type == TYPE_INT8 ? (int8_t)STREAM_END_BYTE : STREAM_END_BYTE);
    writer->end += rest;
    return (int32_t)(writer->end - start);
}

// Dense along the terms, and filled up to whole groups and micro-blocks with weights that come out as 0.
static Array in_whole_tiles(Builder *builder, Array weights) {
    int64_t channels = weights.dims[0], terms = weights.dims[1];
    Array shape = {
        .rank = 2,
        .dims = {round_up(channels, channels_at_once(builder->options->target.npu)), round_up(terms, GROUP)}};
    if (weights.strides[1] == 1 && shape.dims[0] == channels && shape.dims[1] == terms)
        return weights;
    Array whole = temporary_array(builder, &shape, weights.type, weights.zero_point);
    Array used = array_slice(whole, 0, 0, channels, 1);
    add_fill(builder, array_slice(whole, 0, channels, shape.dims[0] - channels, 1), raw_zero_point(weights.type));
    add_fill(builder, array_slice(used, 1, terms, shape.dims[1] - terms, 1), raw_zero_point(weights.type));
    add_rearranging_copy(builder, weights, array_slice(used, 1, 0, terms, 1));
    return whole;
}

// Gives `part` its streams: one for each core, which take the channels in turn.
static void write_streams(StreamWriter writer, Array weights, Part *part) {
    Builder *builder = writer.builder;
    int cores = builder->options->target.npu->cores;
    Array whole = in_whole_tiles(builder, weights);
    writer.buffer = add_scratch(builder, 0);
    for (int core = 0; core < min64(cores, weights.dims[0]); core++)
        part->streams.bytes[core] = write_stream(&writer, array_slice(whole, 0, core, whole.dims[0] / cores, cores),
                                                 divide_up(weights.dims[0] - core, cores), weights.dims[1]);
    builder->program->buffers.items[writer.buffer].bytes = writer.end;
    part->input2 = dense_view(writer.buffer, (Extent){1, 1, (int32_t)writer.end}, weights.type, 0);
}

static void add_convolutions(Builder *builder, Part part, Array rows, Array output) {
    int64_t most = target_limits(builder)->extent;
    for (int64_t first = 0; first < rows.dims[0]; first += most) {
        int64_t count = min64(most, rows.dims[0] - first);
        Array twice = array_insert_axis(array_slice(rows, 0, first, count, 1), 0, TAPS);
        Array line = array_insert_axis(array_slice(output, 0, first, count, 1), 0, 1);
        part.input = first_image(&twice);
        part.output = first_image(&line);
        add_part(builder, &part);
    }
}

bool add_streamed_product(Builder *builder, const Part *model, Array rows, Array weights, Array output, int variant) {
    const NpuConfig *npu = builder->options->target.npu;
    int64_t columns = weights.dims[0], terms = weights.dims[1], depth = DEEPEST_BLOCK >> variant;
    if (variant > 0 && depth >= columns)
        return false;
    uint8_t *table = arena_alloc(builder->arena, BYTE_VALUES);
    for (int i = 0; i < BYTE_VALUES; i++)
        table[i] = raw_byte_of_weight(LEAST_RAW_WEIGHT + i);
    StreamWriter writer = {builder, SLICE_BYTES / type_bytes(rows.type), npu->micro_block.depth,
                           first_tap_weight(&weights), .table = table};
    // With a single slice the tiles come in the same order whatever the blocks.
    int64_t at_once = terms > writer.slice ? depth : (STREAM_WEIGHTS >> 2 * variant) / SLICE_BYTES;
    for (int64_t first = 0; first < columns; first += at_once) {
        int64_t count = min64(at_once, columns - first);
        Part part = *model;
        part.kind = OPERATION_MATMUL;
        part.filter = NULL;
        part.scales += first;
        part.arithmetic.y = part.arithmetic.x = ONE_TAP;
        part.arithmetic.y.taps = TAPS;
        part.streams.block_depth = (int32_t)min64(depth, round_up(count, channels_at_once(npu)));
        write_streams(writer, array_slice(weights, 0, first, count, 1), &part);
        add_convolutions(builder, part, rows, array_slice(output, 1, first, count, 1));
    }
    return true;
}
