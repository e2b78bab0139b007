#include "compiler/import/tflite/rows.h"

#include "common/base/integers.h"
#include "common/ref/tflite/fixed_point.h"
#include "compiler/legalise/int32.h"

#include "compiler/legalise/pointwise.h"
#include <math.h>

Array as_matrix(Array array) {
    int64_t depth = array.rank ? array.dims[array.rank - 1] : 1;
    array.zero_point = 0;
    return array_reshape(array, 2, (int64_t[]){array_elements(&array) / depth, depth});
}

Array as_column(Array vector) {
    return array_insert_axis(vector, 1, 1);
}

static Array new_matrix(Builder *builder, int64_t rows, int64_t depth, DataType type) {
    return temporary_array(builder, &(Array){.rank = 2, .dims = {rows, depth}}, type, 0);
}

// Applies `part` to each row of a matrix. Its views are those of one row.
static void add_for_rows(Builder *builder, Part part, const Array *from, const Array *to) {
    const Limits *limits = target_limits(builder);
    for (int64_t row = 0; row < from->dims[0]; row += limits->extent) {
        part.input.extent.height = part.output.extent.height = (int32_t)min64(from->dims[0] - row, limits->extent);
        part.input.offset = from->offset + row * from->strides[0];
        part.input.stride_y = from->strides[0];
        part.output.offset = to->offset + row * to->strides[0];
        part.output.stride_y = to->strides[0];
        add_part(builder, &part);
    }
}

// A pool works across pixels and not channels. So a long row is read as a few pixels, which may overlap, and shrinks
// by that factor each time; a short one is read as pixels of one channel.
Array row_maxima(Builder *builder, Array matrix) {
    const int32_t side = target_limits(builder)->sub_kernel, longest_direct = 4 * side;
    while (matrix.dims[1] > 1) {
        int32_t depth = (int32_t)matrix.dims[1], taps = depth > longest_direct ? side : depth;
        int32_t step = depth / taps, left = depth - (taps - 1) * step;
        Array maxima = new_matrix(builder, matrix.dims[0], left, matrix.type);
        View input = dense_view(matrix.buffer, (Extent){1, taps, left}, matrix.type, 0);
        input.stride_x = step * type_bytes(matrix.type);
        Part pool =
            new_part(OPERATION_MAX_POOL, input, dense_view(maxima.buffer, (Extent){1, 1, left}, matrix.type, 0));
        pool.arithmetic.x.taps = taps;
        add_for_rows(builder, pool, &matrix, &maxima);
        matrix = maxima;
    }
    return array_drop_axis(matrix, 1);
}

Array row_sums(Builder *builder, Array matrix, int64_t most_terms) {
    Array total = {0};
    for (int64_t first = 0; first < matrix.dims[1]; first += most_terms) {
        Array terms = array_slice(matrix, 1, first, min64(matrix.dims[1] - first, most_terms), 1);
        Array sums = new_matrix(builder, matrix.dims[0], 1, TYPE_INT32);
        View input = dense_view(terms.buffer, (Extent){1, 1, (int32_t)terms.dims[1]}, terms.type, 0);
        add_for_rows(builder,
                     new_part(OPERATION_REDUCE_SUM, input, dense_view(sums.buffer, (Extent){1, 1, 1}, TYPE_INT32, 0)),
                     &terms, &sums);
        sums = array_drop_axis(sums, 1);
        total = first ? int32_saturating_add(builder, total, sums) : sums;
    }
    return total;
}

Distances byte_distances(double real_step) {
    Scale scale = scale_from_real(fmin(real_step * 0x1p26, INT32_MAX));
    return (Distances){scale, (int32_t)fmin(floor(ldexp(31, scale.shift - 5)), BYTE_VALUES)};
}

int32_t distance_argument(const Distances *distances, int distance) {
    return (int32_t)scale_apply(-distance, distances->scale);
}

// The output's zero point moves the differences, from -255 to 0, onto the table's indices.
Array look_up_distances(Builder *builder, Array matrix, Array maxima, const int32_t values[BYTE_VALUES]) {
    int32_t *table = NEW_ARRAY(builder->arena, int32_t, BYTE_VALUES);
    for (int distance = 0; distance < BYTE_VALUES; distance++)
        table[BYTE_VALUES - 1 - distance] = values[distance];
    Part model = pointwise_model(OPERATION_SUB, TYPE_INT8);
    model.arithmetic.clip = CLIP_INT8;
    model.arithmetic.function = FUNCTION_TABLE;
    model.table = (Bytes){(const uint8_t *)table, sizeof(int32_t[BYTE_VALUES])};
    Array results = temporary_array(builder, &matrix, TYPE_INT32, INT8_MAX), column = as_column(maxima);
    add_pointwise(builder, &model, matrix, &column, results);
    results.zero_point = 0;
    return results;
}

Array byte_exps(Builder *builder, Array matrix, Array maxima, const Distances *distances) {
    int32_t exps[BYTE_VALUES] = {0};
    for (int distance = 0; distance < BYTE_VALUES && distance <= distances->reach; distance++)
        exps[distance] = fixed_exp(distance_argument(distances, distance));
    return look_up_distances(builder, matrix, maxima, exps);
}

Array sum_of_exps(Builder *builder, Array exps) {
    enum { MOST_TERMS = 4095 }; // each is at most 2^19
    return row_sums(builder, int32_shift_right(builder, exps, 12), MOST_TERMS);
}

// Three steps from the line 48/17 - 32/17 d.
Array newton_reciprocal(Builder *builder, Array d) {
    Array one = int32_constant(builder, 1 << 29), two_bits = int32_constant(builder, 2);
    Array x = int32_add(builder, int32_fraction(builder, d, int32_constant(builder, -1010580540)),
                        int32_constant(builder, 1515870810));
    for (int step = 0; step < 3; step++) {
        Array error = int32_sub(builder, one, int32_fraction(builder, d, x));
        x = int32_add(builder, int32_compute(builder, OPERATION_SHL, int32_fraction(builder, error, x), two_bits, 0),
                      x);
    }
    return x;
}
