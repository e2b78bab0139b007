// weigh-transposes: a pool that moves the innermost axis has depth 1, and takes several cycles for each element. A
// convolution whose weights are a permutation turns a whole tile at once. Its taps run down the rows of the tile and
// its input channels along them, and its output channels list the tile column by column.
#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/pointwise.h"
#include "compiler/legalise/window.h"

enum { LEAST_ELEMENTS = 128, MOST_BATCHES = 16, MOST_TILE_ELEMENTS = 512, MOST_WEIGHTS = 1 << 17 };

// Both arrays are batches x rows x columns. The input is dense along its columns, and the output along its rows.
typedef struct {
    Array from, to;
} Transposition;

static bool find_transposition(Array from, Array to, Transposition *job) {
    arrays_merge_axes(&from, &to);
    if (to.rank == 2) {
        from = array_insert_axis(from, 0, 1);
        to = array_insert_axis(to, 0, 1);
    }
    int64_t bytes = type_bytes(to.type);
    for (int pair = 0; to.rank == 3 && pair < 9; pair++) {
        int row = pair / 3, column = pair % 3, order[] = {3 - row - column, row, column};
        if (row != column && to.strides[row] == bytes && from.strides[column] == bytes && from.strides[row] > 0 &&
            from.strides[order[0]] >= 0) {
            *job = (Transposition){array_permute(from, order), array_permute(to, order)};
            return job->to.dims[0] <= MOST_BATCHES;
        }
    }
    return false;
}

// `tiles` is height x width x rows x columns, and `output` height x width x the elements of `count` columns from
// `first`.
static bool add_tile_convolution(Builder *builder, Array tiles, int64_t first, int64_t count, Array output) {
    int32_t rows = (int32_t)tiles.dims[2], columns = (int32_t)tiles.dims[3];
    Array input = array_drop_axis(tiles, 2);
    Filter shape = {(int32_t)(count * rows), 1, 1, columns, NULL};
    if (tiles.strides[2] == columns * tiles.strides[3])
        input.dims[2] = shape.inputs *= rows;
    else if (tiles.dims[0] == 1) {
        input.dims[0] = shape.height = rows;
        input.strides[0] = tiles.strides[2];
    } else
        return false;
    int16_t *weights;
    Part part = new_part(OPERATION_CONV, first_image(&input), first_image(&output));
    part.filter = filter_new(builder->arena, shape, &weights);
    for (int64_t column = 0; column < count; column++)
        for (int64_t row = 0; row < rows; row++)
            weights[((column * rows + row) * rows + row) * columns + first + column] = 1;
    part.arithmetic.y.taps = shape.height;
    part.arithmetic.global_scale = false;
    part.scales = uniform_scales(builder->arena, shape.outputs, (ChannelScale){0, UNIT_SCALE});
    if (!part_fits_hardware(target_limits(builder), &part) ||
        max64(input.dims[0], input.dims[1]) > target_limits(builder)->extent)
        return false;
    add_part(builder, &part);
    return true;
}

// A matrix as tiles down x tiles across x rows x columns.
static Array tiled(Array matrix, int64_t rows, int64_t columns) {
    return array_permute(array_split_axis(array_split_axis(matrix, 1, columns), 0, rows), (int[]){0, 2, 1, 3});
}

// Where the turned tiles are no runs of the output, they go through scratch, or each column has its own convolution.
static bool add_tiles(Builder *builder, Array from, Array to, bool by_columns) {
    int64_t rows = from.dims[2], columns = from.dims[3];
    if (from.dims[1] == 1) { // a line of tiles runs along the width
        from = array_permute(from, (int[]){1, 0, 2, 3});
        to = array_permute(to, (int[]){1, 0, 2, 3});
    }
    to = array_permute(to, (int[]){0, 1, 3, 2});
    bool is_direct = by_columns || to.strides[2] == rows * to.strides[3];
    Array turned = is_direct ? to : temporary_array(builder, &to, to.type, 0);
    int64_t step = by_columns ? 1 : columns, lines = from.strides[2] == columns * from.strides[3] ? from.dims[0] : 1;
    for (int64_t y = 0; y < from.dims[0]; y += lines)
        for (int64_t first = 0; first < columns; first += step) {
            Array output = array_drop_axis(array_slice(array_slice(turned, 0, y, lines, 1), 2, first, step, 1), 2);
            output.dims[2] *= step;
            if (!add_tile_convolution(builder, array_slice(from, 0, y, lines, 1), first, step, output))
                return false;
        }
    if (!is_direct)
        add_copy(builder, turned, to);
    return true;
}

// A side of 0 is the whole of the matrix's.
static const struct {
    int32_t rows, columns;
    bool by_columns;
} tilings[] = {{0, 8, false}, {0, 16, false}, {0, 32, false}, {8, 0, false},
               {16, 0, true}, {8, 0, true},   {8, 8, false},  {8, 16, false}};

// The last tiles of a side that does not divide evenly are smaller.
static bool add_tiled_matrix(Builder *builder, Array from, Array to, int tiling) {
    enum { MOST_LINES = 64 };
    int64_t sides[2] = {tilings[tiling].rows, tilings[tiling].columns};
    for (int axis = 0; axis < 2; axis++)
        sides[axis] = sides[axis] ? min64(sides[axis], to.dims[axis]) : to.dims[axis];
    int64_t tile = sides[0] * sides[1];
    if (tile > MOST_TILE_ELEMENTS || tile * tile > MOST_WEIGHTS ||
        (sides[1] < to.dims[1] && to.dims[0] > sides[0] * MOST_LINES))
        return false;
    for (int corner = 0; corner < 4; corner++) {
        Array some_from = from, some_to = to;
        int64_t own[2];
        for (int axis = 0; axis < 2; axis++) {
            int64_t rest = to.dims[axis] % sides[axis], whole = to.dims[axis] - rest;
            bool is_rest = has_bit(corner, axis);
            own[axis] = is_rest ? rest : sides[axis];
            some_from = array_slice(some_from, axis, is_rest ? whole : 0, is_rest ? rest : whole, 1);
            some_to = array_slice(some_to, axis, is_rest ? whole : 0, is_rest ? rest : whole, 1);
        }
        if (array_elements(&some_to) < LEAST_ELEMENTS)
            add_copy(builder, some_from, some_to);
        else if (!add_tiles(builder, tiled(some_from, own[0], own[1]), tiled(some_to, own[0], own[1]),
                            tilings[tiling].by_columns))
            return false;
    }
    return true;
}

static bool rearranging_route(Builder *builder, const void *job, int variant) {
    const Transposition *transposition = job;
    if (variant == 0)
        add_permuting_copy(builder, transposition->from, transposition->to);
    for (int64_t i = 0; variant > 0 && i < transposition->to.dims[0]; i++)
        if (!add_tiled_matrix(builder, array_drop_axis(array_slice(transposition->from, 0, i, 1, 1), 0),
                              array_drop_axis(array_slice(transposition->to, 0, i, 1, 1), 0), variant - 1))
            return false;
    return true;
}

void add_rearranging_copy(Builder *builder, Array from, Array to) {
    Transposition job;
    from.type = to.type;
    from.zero_point = to.zero_point = 0;
    if (is_enabled(builder->options, SWITCH_WEIGH_TRANSPOSES) && type_bytes(to.type) <= 2 &&
        array_elements(&to) >= LEAST_ELEMENTS && find_transposition(from, to, &job))
        add_cheapest(builder, rearranging_route, &job, 1 + COUNT_OF(tilings));
    else
        add_permuting_copy(builder, from, to);
}
