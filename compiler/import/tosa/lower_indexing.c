// GATHER, SCATTER and computed tables: the operators whose values say which elements move.
#include "common/base/integers.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/indexed.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/portable_logic.h"
#include "compiler/legalise/reduction.h"

static Array as_bytes(Array matrix) {
    matrix.dims[1] *= type_bytes(matrix.type);
    matrix.strides[1] = 1;
    matrix.type = TYPE_INT8;
    return matrix;
}

static Array counting_from(Builder *builder, int32_t first, int64_t count) {
    int32_t *values = NEW_ARRAY(builder->arena, int32_t, count);
    for (int32_t i = 0; i < count; i++)
        values[i] = first + i;
    return int32_vector(builder, values, count);
}

// Addresses are fixed when compiling. So this multiplies the rows by a matrix that has a 1 where each index points.
// The rows are numbered from `first`, and an index that names none of them gives zeros.
static bool add_row_choice(Builder *builder, Array rows, int32_t first, Array indices, Array output) {
    Array choices =
        compared(builder, COMPARE_EQUAL, counting_from(builder, first, rows.dims[0]), array_insert_axis(indices, 1, 1));
    Part model = pointwise_model(OPERATION_CONV, TYPE_INT8);
    model.scales = uniform_scales(builder->arena, (int32_t)output.dims[1], (ChannelScale){0, UNIT_SCALE});
    model.arithmetic.global_scale = false;
    return add_matrix_product(builder, &model, choices, array_permute(rows, (int[]){1, 0}), output);
}

// A long table goes in pieces, whose results are added up.
static bool add_gather(Builder *builder, Array rows, Array indices, Array output) {
    enum { AT_ONCE = 16384 };
    rows = as_bytes(rows);
    output = as_bytes(output);
    if (rows.dims[0] <= AT_ONCE)
        return add_row_choice(builder, rows, 0, indices, output);
    Array total = output;
    for (int32_t first = 0; first < rows.dims[0]; first += AT_ONCE) {
        Array piece = array_slice(rows, 0, first, min64(AT_ONCE, rows.dims[0] - first), 1);
        Array found = temporary_array(builder, &output, TYPE_INT8, 0);
        if (!add_row_choice(builder, piece, first, indices, found))
            return false;
        total = first == 0 ? found : combined(builder, OPERATION_ADD, total, found);
    }
    add_copy(builder, total, output);
    return true;
}

static bool has_few_choices(Builder *builder, const Operator *op) {
    enum { MOST_CHOICES = 1 << 24 };
    int64_t rows = operator_input(tosa_graph(builder), op, 0)->shape.dims[1],
            count = operator_input(tosa_graph(builder), op, 1)->shape.dims[1];
    bool can_number_updates = op->code != TOSA_SCATTER || count <= INT16_MAX;
    return (can_number_updates && rows * count <= MOST_CHOICES) ||
           GIVE_UP(builder, "it has too many rows and indices to compare each with each; use fewer at once");
}

// A batch of many short lists goes faster by selecting in all of them at once, once for each entry.
static bool selects_across_batch(int64_t batches, int64_t entries) {
    enum { FEWEST_BATCHES = 16 };
    return batches >= max64(FEWEST_BATCHES, entries);
}

static void add_gather_across_batch(Builder *builder, Array values, Array indices, Array output) {
    Array gathered = scalar_array(builder, values.type, 0);
    for (int32_t row = 0; row < values.dims[1]; row++) {
        Array is_named =
            compared(builder, COMPARE_EQUAL, array_insert_axis(indices, 2, 1), int32_constant(builder, row));
        gathered = selected(builder, is_named, array_slice(values, 1, row, 1, 1), gathered);
    }
    add_copy(builder, gathered, output);
}

bool lower_tosa_gather(Builder *builder, const Operator *op) {
    AxisOrder order = natural_order();
    bool is_constant = value_of(builder, input_of(builder, op, 1))->constant;
    Array values = ordered_array(builder, input_of(builder, op, 0), &order);
    Array indices = ordered_array(builder, input_of(builder, op, 1), &order);
    Array output = new_result(builder, output_of(op), values.type, &order);
    if (has_indexed_dma(builder) && (!is_constant || array_elements(&indices) > MOST_UNINDEXED_COPIES)) {
        add_indexed_gather(builder, values, clamped_indices(builder, indices, values.dims[1]), output);
        return true;
    }
    if (!is_constant && selects_across_batch(values.dims[0], values.dims[1])) {
        add_gather_across_batch(builder, values, indices, output);
        return true;
    }
    for (int64_t n = 0; n < output.dims[0]; n++) {
        Array rows = array_at(values, n), gathered = array_at(output, n);
        if (!is_constant &&
            !(has_few_choices(builder, op) && add_gather(builder, rows, array_at(indices, n), gathered)))
            return false;
        for (int64_t i = 0; is_constant && i < output.dims[1]; i++) {
            int64_t row = constant_input(builder, op, 1, n * output.dims[1] + i);
            if (row >= 0 && row < rows.dims[0])
                add_copy(builder, array_at(rows, row), array_at(gathered, i));
            else
                add_fill(builder, array_at(gathered, i), 0);
        }
    }
    return true;
}

// A table that only the running network knows is gathered from, for a few inputs at a time.
bool lower_computed_table(Builder *builder, const Operator *op) {
    enum { AT_ONCE = 256 };
    int tensor = input_of(builder, op, 0);
    AxisOrder natural = natural_order(), order = common_order(builder, &tensor, 1);
    Array inputs = dense_array(builder, tensor, &order),
          table = dense_array(builder, input_of(builder, op, 1), &natural);
    if (inputs.type != TYPE_INT8)
        return GIVE_UP(builder, "its int16 table is computed while the network runs; make it a constant");
    int64_t count = array_elements(&inputs);
    Array outputs = array_reshape(new_result(builder, output_of(op), TYPE_INT8, &order), 2, (int64_t[]){count, 1});
    inputs = array_reshape(inputs, 1, &count);
    inputs.zero_point = INT8_MIN;
    table = array_reshape(table, 2, (int64_t[]){BYTE_VALUES, 1});
    for (int64_t first = 0; first < count; first += AT_ONCE) {
        int64_t some = min64(AT_ONCE, count - first);
        if (!add_gather(builder, table, widened(builder, array_slice(inputs, 0, first, some, 1), TYPE_INT32),
                        array_slice(outputs, 0, first, some, 1)))
            return false;
    }
    return true;
}

// Each row gathers the last update that names it, if there is one.
static bool add_scatter(Builder *builder, Array rows, Array indices, Array updates, Array output) {
    Array hits =
        compared(builder, COMPARE_EQUAL, counting_from(builder, 0, rows.dims[0]), array_insert_axis(indices, 1, 1));
    Array places = array_insert_axis(counting_from(builder, 1, indices.dims[0]), 1, 1);
    Array marks = temporary_array(builder, &hits, TYPE_INT16, 0);
    Part model = pointwise_model(OPERATION_MUL, TYPE_INT16);
    add_pointwise(builder, &model, widened(builder, hits, TYPE_INT32), &places, marks);
    Array last = temporary_array(builder, &(Array){.rank = 1, .dims = {rows.dims[0]}}, TYPE_INT16, 0);
    if (!reduction_add_maximum(builder, (Reduction){marks, 1, marks.dims[0], marks.dims[1]}, last))
        return false;
    Array is_named = compared(builder, COMPARE_GREATER, last, scalar_array(builder, TYPE_INT16, 0));
    Array gathered = temporary_array(builder, &rows, rows.type, 0);
    last.zero_point = 1;
    if (!add_gather(builder, updates, widened(builder, last, TYPE_INT32), gathered))
        return false;
    add_copy(builder, selected(builder, array_insert_axis(is_named, 1, 1), gathered, rows), output);
    return true;
}

static void add_scatter_across_batch(Builder *builder, Array values, Array indices, Array updates, Array output) {
    Array rows = array_insert_axis(counting_from(builder, 0, values.dims[1]), 1, 1);
    for (int64_t i = 0; i < indices.dims[1]; i++) {
        Array is_named =
            compared(builder, COMPARE_EQUAL, array_insert_axis(array_slice(indices, 1, i, 1, 1), 2, 1), rows);
        values = selected(builder, is_named, array_slice(updates, 1, i, 1, 1), values);
    }
    add_copy(builder, values, output);
}

// A row that is named twice gets the last update.
static void add_constant_scatter(Builder *builder, const Operator *op, Array values, Array updates, Array output) {
    int32_t count = (int32_t)updates.dims[1], rows = (int32_t)output.dims[1];
    for (int64_t n = 0; n < output.dims[0]; n++) {
        int32_t *updated_by = NEW_ARRAY(builder->scratch, int32_t, rows); // one more than the update's number
        for (int32_t i = 0; i < count; i++) {
            int64_t row = constant_input(builder, op, 1, n * count + i);
            if (row >= 0 && row < rows)
                updated_by[row] = i + 1;
        }
        for (int32_t first = 0, end = 1; first < rows; first = end++) {
            int32_t from = updated_by[first];
            while (end < rows && updated_by[end] == (from ? from + end - first : 0))
                end++;
            add_copy(builder,
                     array_slice(array_at(from ? updates : values, n), 0, from ? from - 1 : first, end - first, 1),
                     array_slice(array_at(output, n), 0, first, end - first, 1));
        }
    }
}

bool lower_tosa_scatter(Builder *builder, const Operator *op) {
    bool is_constant = value_of(builder, input_of(builder, op, 1))->constant;
    if (!is_constant && !has_indexed_dma(builder) && !has_few_choices(builder, op))
        return false;
    AxisOrder order = natural_order();
    Array inputs[3];
    for (int i = 0; i < 3; i++)
        inputs[i] = ordered_array(builder, input_of(builder, op, i), &order);
    Array output = new_result(builder, output_of(op), inputs[0].type, &order);
    if (has_indexed_dma(builder) && (!is_constant || array_elements(&inputs[1]) > MOST_UNINDEXED_COPIES)) {
        add_indexed_scatter(builder, inputs[0], clamped_indices(builder, inputs[1], output.dims[1]), inputs[2], output);
        return true;
    }
    if (!is_constant && selects_across_batch(output.dims[0], inputs[1].dims[1])) {
        add_scatter_across_batch(builder, inputs[0], inputs[1], inputs[2], output);
        return true;
    }
    if (is_constant)
        add_constant_scatter(builder, op, inputs[0], inputs[2], output);
    for (int64_t n = 0; !is_constant && n < output.dims[0]; n++)
        if (!add_scatter(builder, array_at(inputs[0], n), array_at(inputs[1], n), array_at(inputs[2], n),
                         array_at(output, n)))
            return false;
    return true;
}
