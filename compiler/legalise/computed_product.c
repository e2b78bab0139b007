// Matrix products whose weights are computed. The MAC array multiplies where it can take them from a feature map, or
// from a stream that is worth writing. Otherwise the output unit multiplies element by element, and the array adds up.
#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/native.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/product.h"
#include "compiler/legalise/streamed_product.h"
#include "compiler/legalise/window.h"

#include <stdlib.h>

enum {
    PRODUCT_BYTES = 32 * 1024, // at a time: enough to hide the start of an operation, and small beside most arenas
    OPERAND_SHARE = 8,         // a large product takes one byte at a time for this many of its operands
    MOST_TILES = 1024,         // the commands of more would take far more flash than they save in scratch memory
    LIMB_BITS = 16,
    STREAMING_ROWS = 16, // with this many rows and products, a stream is faster beyond doubt
    STREAMING_PRODUCTS = 32 * 1024,
};

typedef struct {
    const Part *model;
    Array rows, weights, output;
    DataType product_type;
    bool is_wide;       // the sums may need more than 32 bits
    bool has_one_scale; // and no bias
    bool scales_once;   // so the sum itself can rescale
    bool along_taps;    // the products lie as rows x terms x columns, and not as rows x columns x terms
} Multiplication;

// Both operands of a MUL have the same element size, and the last axis must be dense.
static Array prepare_operand(Builder *builder, Array operand, DataType other) {
    if (type_bytes(operand.type) < type_bytes(other))
        return widened(builder, operand, other);
    if (operand.strides[1] == type_bytes(operand.type))
        return operand;
    Array dense = temporary_array(builder, &operand, operand.type, operand.zero_point);
    add_permuting_copy(builder, operand, dense);
    return dense;
}

static View column_view(Array matrix) {
    Array column = array_insert_axis(matrix, 2, 1);
    return first_image(&column);
}

static Part sum_part(OperationKind kind, View terms, View sums, const Part *scaled_as) {
    Part part = new_part(kind, terms, sums);
    if (scaled_as) {
        part.arithmetic.scale = scaled_as->scales[0].scale;
        part.arithmetic.rounding = scaled_as->arithmetic.rounding;
        part.arithmetic.min = scaled_as->arithmetic.min;
        part.arithmetic.max = scaled_as->arithmetic.max;
    }
    return part;
}

static void add_channel_sum(Builder *builder, const Array *terms, Array sums, const Part *scaled_as) {
    Part part = sum_part(OPERATION_REDUCE_SUM, first_image(terms), column_view(sums), scaled_as);
    add_part(builder, &part);
}

static void add_tap_sum(Builder *builder, const Array *terms, Array sums, const Part *scaled_as) {
    sums = array_insert_axis(sums, 1, 1);
    Part part = sum_part(OPERATION_AVERAGE_POOL, first_image(terms), first_image(&sums), scaled_as);
    part.arithmetic.x.taps = part.input.extent.width;
    if (is_converting_pool(&part)) {
        Filter shape = {part.output.extent.depth, 1, part.arithmetic.x.taps, 1, NULL};
        part_set_depthwise(builder->arena, &part, filter_of_value(builder->arena, shape, 1), 0);
    }
    add_part(builder, &part);
}

// Sums the products' high and low halves apart. Read as an int16, a product's low half is just what rounding it to its
// high half leaves, so a convolution with weights 1, 0, 1, 0... picks those out.
static void add_limb_sums(Builder *builder, const Array *products, Limbs sums) {
    Array high = temporary_array(builder, products, TYPE_INT16, 0);
    const Arithmetic natural = {.rounding = ROUND_NATURAL, .min = INT16_MIN, .max = INT16_MAX};
    int32_finish(builder, OPERATION_ADD, *products, int32_constant(builder, 0), LIMB_BITS, &natural, high);
    add_channel_sum(builder, &high, sums.high, NULL);

    View halves = first_image(products);
    halves.type = TYPE_INT16;
    halves.extent.depth *= 2;
    Part part = new_part(OPERATION_CONV, halves, column_view(sums.low));
    int16_t *weights;
    part.filter = filter_new(builder->arena, (Filter){1, 1, 1, halves.extent.depth, NULL}, &weights);
    for (int32_t i = 0; i < halves.extent.depth; i += 2)
        weights[i] = 1;
    part.scales = uniform_scales(builder->arena, 1, (ChannelScale){0, part.arithmetic.scale});
    part.arithmetic.global_scale = false;
    add_part(builder, &part);
}

static Array tile_of(Array matrix, Run rows, Run columns) {
    return array_slice(array_slice(matrix, 0, rows.first, rows.count, 1), 1, columns.first, columns.count, 1);
}

static void add_tile(Builder *builder, const Multiplication *product, Run rows, Run columns, Limbs sums) {
    Array a = array_slice(product->rows, 0, rows.first, rows.count, 1);
    a = array_insert_axis(a, product->along_taps ? 2 : 1, columns.count);
    Array b = array_slice(product->weights, product->along_taps, columns.first, columns.count, 1);
    Array products = temporary_array(builder, &a, product->product_type, 0);
    Part multiply = new_part(OPERATION_MUL, (View){.type = a.type}, (View){.type = products.type});
    add_pointwise(builder, &multiply, a, &b, products);
    Limbs tile = {tile_of(sums.high, rows, columns), tile_of(sums.low, rows, columns)};
    const Part *scaled_as = product->scales_once ? product->model : NULL;
    if (product->is_wide)
        add_limb_sums(builder, &products, tile);
    else if (product->along_taps)
        add_tap_sum(builder, &products, tile.low, scaled_as);
    else
        add_channel_sum(builder, &products, tile.low, scaled_as);
}

static void add_sums(Builder *builder, const Multiplication *product, Limbs sums) {
    int32_t height = (int32_t)sums.low.dims[0], width = (int32_t)sums.low.dims[1];
    int64_t sum_bytes = product->rows.dims[1] * type_bytes(product->product_type); // the products for one sum
    int64_t operand_bytes = ((int64_t)height + width) * sum_bytes + (int64_t)height * width * type_bytes(TYPE_INT32);
    int64_t most_bytes = max64(PRODUCT_BYTES, operand_bytes / OPERAND_SHARE);
    if (builder->options->avoids_scratch) // but a tile has at least one whole column
        most_bytes = min64(most_bytes, max64(builder->spare_bytes, height * sum_bytes * divide_up(width, MOST_TILES)));
    int64_t at_once = max64(1, most_bytes / sum_bytes);
    int32_t columns = (int32_t)divide_up(width, divide_up(width, at_once));
    int32_t rows = (int32_t)max64(1, at_once / columns);
    for (int32_t y = 0; y < height; y += rows)
        for (int32_t x = 0; x < width; x += columns)
            add_tile(builder, product, (Run){y, min64(rows, height - y), 1}, (Run){x, min64(columns, width - x), 1},
                     sums);
}

typedef enum { FIELD_BIAS, FIELD_BIAS_HIGH, FIELD_BIAS_LOW, FIELD_MULTIPLIER } RecordField;

static Array record_field(Builder *builder, const ChannelScale *records, int64_t count, RecordField field) {
    int32_t *values = NEW_ARRAY(builder->arena, int32_t, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t bias = records[i].bias;
        const int64_t fields[] = {bias, bias >> LIMB_BITS, bias & UINT16_MAX, records[i].scale.multiplier};
        values[i] = (int32_t)fields[field];
    }
    return int32_vector(builder, values, count);
}

// Multiplies by a 15-bit multiplier limb by limb, from the lowest, and drops each limb that the shift would drop.
static void rescale_wide(Builder *builder, const Part *model, const ChannelScale *records, Limbs sums, Array output) {
    int64_t count = output.dims[1];
    Array multipliers = record_field(builder, records, count, FIELD_MULTIPLIER);
    Array low =
        int32_compute(builder, OPERATION_ADD, sums.low, record_field(builder, records, count, FIELD_BIAS_LOW), 0);
    Array rest =
        int32_compute(builder, OPERATION_ADD, sums.high, record_field(builder, records, count, FIELD_BIAS_HIGH), 0);
    Limbs limbs = int32_split(builder, low, LIMB_BITS);
    rest = int32_compute(builder, OPERATION_ADD, rest, limbs.high, 0);
    Array total = int32_compute(builder, OPERATION_MUL, limbs.low, multipliers, 0);
    int shift = records[0].scale.shift;
    for (; shift > LIMB_BITS; shift -= LIMB_BITS) {
        limbs = int32_split(builder, rest, LIMB_BITS);
        rest = limbs.high;
        Array carry = int32_floor_shift(builder, total, LIMB_BITS);
        total = int32_compute(builder, OPERATION_ADD, int32_compute(builder, OPERATION_MUL, limbs.low, multipliers, 0),
                              carry, 0);
    }
    total = int32_compute(builder, OPERATION_ADD, total, int32_constant(builder, 0), shift);
    // Where these saturate, so does the output.
    rest = int32_compute(builder, OPERATION_MUL, int32_guarded(builder, rest, UINT16_MAX), multipliers, 0);
    rest = int32_guarded(builder, rest, 1 << (14 + shift));
    rest = int32_compute(builder, OPERATION_MUL, rest, int32_constant(builder, 1 << (LIMB_BITS - shift)), 0);
    int32_finish(builder, OPERATION_ADD, total, rest, 0, &model->arithmetic, output);
}

static void rescale_narrow(Builder *builder, const Part *model, const ChannelScale *records, Array sums, Array output) {
    int64_t count = output.dims[1];
    bool has_bias = false;
    for (int64_t i = 0; i < count; i++)
        has_bias |= records[i].bias != 0;
    if (has_bias)
        sums = int32_add(builder, sums, record_field(builder, records, count, FIELD_BIAS));
    int32_finish(builder, OPERATION_MUL, sums, record_field(builder, records, count, FIELD_MULTIPLIER),
                 records[0].scale.shift, &model->arithmetic, output);
}

// An elementwise operation has one shift, so each run of columns that share theirs goes on its own.
static void rescale(Builder *builder, const Multiplication *product, Limbs sums, Array output) {
    const ChannelScale *records = product->model->scales;
    Run rows = {0, (int32_t)output.dims[0], 1};
    for (int32_t first = 0, end = 0; first < output.dims[1]; first = end) {
        while (end < output.dims[1] && records[end].scale.shift == records[first].scale.shift)
            end++;
        Run columns = {first, end - first, 1};
        Limbs some = {tile_of(sums.high, rows, columns), tile_of(sums.low, rows, columns)};
        if (product->is_wide)
            rescale_wide(builder, product->model, records + first, some, tile_of(output, rows, columns));
        else
            rescale_narrow(builder, product->model, records + first, some.low, tile_of(output, rows, columns));
    }
}

// Each row's sum, times `factor`.
static Array row_sums(Builder *builder, const Array *rows, int32_t factor) {
    Array pixels = array_insert_axis(*rows, 0, 1);
    Part part = new_part(OPERATION_CONV, first_image(&pixels),
                         temporary_view(builder, (Extent){1, rows->dims[0], 1}, TYPE_INT32, 0));
    part.filter = filter_of_value(builder->arena, (Filter){1, 1, 1, rows->dims[1], NULL}, (int16_t)factor);
    part.scales = uniform_scales(builder->arena, 1, (ChannelScale){0, part.arithmetic.scale});
    part.arithmetic.global_scale = false;
    add_window(builder, &part);
    return array_reshape(view_array(part.output), 2, (int64_t[]){rows->dims[0], 1});
}

// The MAC array multiplies, on a generation that can take its weights from a feature map. It has one scale and no bias.
static bool add_on_mac_array(Builder *builder, Multiplication product) {
    if (!has_operation(builder, OPERATION_MATMUL, product.rows.type) || (product.is_wide && !product.has_one_scale))
        return false;
    Array weights = prepare_operand(builder, product.weights, product.rows.type);
    Array rows = prepare_operand(builder, product.rows, product.weights.type);
    Array sums = product.has_one_scale ? product.output : temporary_array(builder, &product.output, TYPE_INT32, 0);
    Part model =
        sum_part(OPERATION_MATMUL, (View){0}, (View){.type = sums.type}, product.has_one_scale ? product.model : NULL);
    model.arithmetic.accumulator = product.is_wide || sums.type == TYPE_INT64 ? ACCUMULATOR_INT40 : ACCUMULATOR_INT32;
    add_native_product(builder, &model, rows, weights, sums);
    if (!product.has_one_scale)
        rescale(builder, &product, (Limbs){sums, sums}, product.output);
    return true;
}

enum {
    ROUTE_AS_THEY_ARE,
    ROUTE_CENTRED,
    ROUTE_CENTRED_ALONG_TAPS,
    ROUTE_STREAMED,
    ROUTE_COUNT = ROUTE_STREAMED + STREAMED_PRODUCT_VARIANTS
};

// Products of bytes fit an int16, which halves the traffic and suits a pool, if one zero point is in the middle of its
// type. What moving the weights' zero point there leaves out is a multiple of each row's sum.
static bool add_elementwise(Builder *builder, Multiplication product, int variant) {
    int32_t moved_by = 0;
    if (variant != ROUTE_AS_THEY_ARE && type_bytes(product.rows.type) > 1)
        return false;
    if (variant != ROUTE_AS_THEY_ARE && product.product_type == TYPE_INT32) {
        moved_by = (int32_t)type_min(product.weights.type) + 128 - product.weights.zero_point;
        product.weights.zero_point += moved_by;
        product.product_type = TYPE_INT16;
        product.scales_once = false;
    }
    product.along_taps = variant == ROUTE_CENTRED_ALONG_TAPS;
    if (product.along_taps && product.rows.dims[1] > target_limits(builder)->convolution.area)
        product.scales_once = false; // that would take a depthwise convolution
    Array weights = product.along_taps ? array_permute(product.weights, (int[]){1, 0}) : product.weights;
    product.weights = prepare_operand(builder, weights, product.rows.type);
    product.rows = prepare_operand(builder, product.rows, weights.type);

    Limbs sums;
    sums.low = product.scales_once ? product.output : temporary_array(builder, &product.output, TYPE_INT32, 0);
    sums.high = product.is_wide ? temporary_array(builder, &product.output, TYPE_INT32, 0) : sums.low;
    add_sums(builder, &product, sums);
    if (moved_by)
        sums.low = int32_add(builder, sums.low, row_sums(builder, &product.rows, moved_by));
    if (!product.scales_once)
        rescale(builder, &product, sums, product.output);
    return true;
}

static bool add_streamed(Builder *builder, const Multiplication *product, int variant) {
    // The two taps may pull in opposite directions, so sums on the way can be larger than the last.
    const Array *rows = &product->rows;
    int64_t largest = rows->dims[1] * UINT8_MAX * largest_offset(rows->type, rows->zero_point);
    Part model = *product->model;
    model.arithmetic.accumulator = largest > INT32_MAX ? ACCUMULATOR_INT40 : ACCUMULATOR_INT32;
    return add_streamed_product(builder, &model, prepare_operand(builder, *rows, rows->type), product->weights,
                                product->output, variant);
}

// The sums of the rows with one byte of each int16 weight: the low one, which has no sign, or the high one.
static Array byte_sums(Builder *builder, Array rows, Array weights, bool is_high) {
    Array sums = temporary_array(builder, &(Array){.rank = 2, .dims = {rows.dims[0], weights.dims[0]}}, TYPE_INT32, 0);
    Part model = new_part(OPERATION_CONV, (View){0}, (View){.type = TYPE_INT32});
    model.scales = uniform_scales(builder->arena, (int32_t)weights.dims[0], (ChannelScale){0, UNIT_SCALE});
    model.arithmetic.global_scale = false;
    weights.offset += is_high;
    weights.type = is_high ? TYPE_INT8 : TYPE_UINT8;
    add_streamed(builder, &(Multiplication){&model, rows, weights, .output = sums}, 0);
    return sums;
}

// int16 weights go as two streams, with few enough terms at a time for sums of 32 bits.
static Limbs sums_by_bytes(Builder *builder, Array all_rows, Array all_weights) {
    enum { MOST_TERMS = 256, BYTE_BITS = 8 };
    Limbs sums = {0};
    for (int64_t first = 0; first < all_rows.dims[1]; first += MOST_TERMS) {
        int64_t count = min64(MOST_TERMS, all_rows.dims[1] - first);
        Array rows = array_slice(all_rows, 1, first, count, 1), weights = array_slice(all_weights, 1, first, count, 1);
        Limbs next = int32_split(builder, byte_sums(builder, rows, weights, true), LIMB_BITS - BYTE_BITS);
        next.low = int32_compute(builder, OPERATION_MUL, next.low, int32_constant(builder, 1 << BYTE_BITS), 0);
        if (first > 0) {
            Limbs carried = int32_split(builder, sums.low, LIMB_BITS);
            next.high = int32_add(builder, next.high, int32_add(builder, sums.high, carried.high));
            next.low = int32_add(builder, next.low, carried.low);
        }
        sums = (Limbs){next.high, int32_add(builder, next.low, byte_sums(builder, rows, weights, false))};
    }
    return sums;
}

// Several int32 arrays are alive at once, so the columns go a share at a time.
static bool add_streamed_by_bytes(Builder *builder, const Multiplication *whole, int variant) {
    enum { MOST_COLUMNS = 64 };
    int64_t columns = whole->output.dims[1], at_once = MOST_COLUMNS >> variant;
    if (variant > 0 && at_once >= columns)
        return false;
    Array rows = prepare_operand(builder, whole->rows, whole->rows.type);
    for (int64_t first = 0; first < columns; first += at_once) {
        int64_t count = min64(at_once, columns - first);
        Part model = *whole->model;
        model.scales += first;
        Limbs sums = sums_by_bytes(builder, rows, array_slice(whole->weights, 0, first, count, 1));
        rescale(builder, &(Multiplication){&model, .is_wide = true}, sums,
                array_slice(whole->output, 1, first, count, 1));
    }
    return true;
}

static bool product_route(Builder *builder, const void *job, int variant) {
    const Multiplication *product = job;
    bool by_bytes = product->weights.type == TYPE_INT16 && product->is_wide && product->weights.zero_point == 0;
    Array bytes = product->weights;
    bytes.type = by_bytes ? TYPE_INT8 : bytes.type;
    bool can_stream = can_stream_weights(builder, &product->rows, &bytes);
    if (variant >= ROUTE_STREAMED)
        return can_stream &&
               (by_bytes ? add_streamed_by_bytes : add_streamed)(builder, product, variant - ROUTE_STREAMED);
    int64_t rows = product->rows.dims[0];
    if (can_stream && rows >= STREAMING_ROWS && rows * array_elements(&product->weights) >= STREAMING_PRODUCTS)
        return false;
    return add_elementwise(builder, *product, variant);
}

static bool add_fitting_product(Builder *builder, const Part *model, Array rows, Array weights, Array output) {
    int64_t terms = rows.dims[1],
            largest = largest_offset(rows.type, rows.zero_point) * largest_offset(weights.type, weights.zero_point);
    if (terms > MOST_COMPUTED_TERMS)
        return GIVE_UP(builder, "it sums more than %d products of computed weights; split it in two",
                       MOST_COMPUTED_TERMS);
    Multiplication product = {model, rows, weights, output,
                              .product_type = largest <= INT16_MAX ? TYPE_INT16 : TYPE_INT32};
    const ChannelScale *records = model->scales;
    int64_t bias = 0, multiplier = 0;
    bool one_scale = true;
    for (int64_t c = 0; c < output.dims[1]; c++) {
        bias = max64(bias, llabs(records[c].bias));
        multiplier = max64(multiplier, records[c].scale.multiplier);
        one_scale &= records[c].scale.multiplier == records[0].scale.multiplier &&
                     records[c].scale.shift == records[0].scale.shift;
    }
    // Double rounding is defined on sums of 32 bits only.
    product.is_wide = model->arithmetic.rounding == ROUND_NATURAL && terms * largest + bias > INT32_MAX;
    product.has_one_scale = one_scale && bias == 0;
    product.scales_once = !product.is_wide && product.has_one_scale;
    if (product.is_wide && multiplier > INT16_MAX)
        return GIVE_UP(builder, "its output's scale is far finer than that of its products; quantise it again");
    return add_on_mac_array(builder, product) || add_cheapest(builder, product_route, &product, ROUTE_COUNT);
}

bool add_computed_product(Builder *builder, const Part *model, Array rows, Array weights, Array output) {
    int32_t most = target_limits(builder)->extent;
    for (int32_t y = 0; y < output.dims[0]; y += most)
        for (int32_t x = 0; x < output.dims[1]; x += most) {
            Run some_rows = {y, min64(most, output.dims[0] - y), 1}, columns = {x, min64(most, output.dims[1] - x), 1};
            Part shifted = *model;
            shifted.scales += x;
            if (!add_fitting_product(builder, &shifted, array_slice(rows, 0, y, some_rows.count, 1),
                                     array_slice(weights, 0, x, columns.count, 1), tile_of(output, some_rows, columns)))
                return false;
        }
    return true;
}
