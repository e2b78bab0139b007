// With constant indices, each evenly spaced run of them is one strided copy. Computed ones take an indexed DMA.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/legalise/indexed.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"

// Each part takes as long to start as the CPU takes to copy a slice, and its commands fill flash.
enum { MOST_RUNS = 16384 };

// Index i along `axis` of `to` is at byte offsets[i] from the start of `from`, whose own axis counts for nothing.
static void add_runs(Builder *builder, Array from, Array to, int axis, const int64_t *offsets, int tensor) {
    int64_t count = to.dims[axis];
    for (int64_t first = 0, end; first < count; first = end) {
        int64_t step = first + 1 < count ? offsets[first + 1] - offsets[first] : type_bytes(from.type);
        for (end = first + 1; end < count && offsets[end] - offsets[end - 1] == step;)
            end++;
        Array run = from;
        run.offset += offsets[first];
        run.dims[axis] = end - first;
        run.strides[axis] = step;
        if (end - first == count && tensor != NO_TENSOR)
            add_move(builder, run, tensor);
        else
            add_copy(builder, run, array_slice(to, axis, first, end - first, 1));
    }
}

static bool has_few_runs(Builder *builder, Checkpoint start) {
    return builder->program->parts.count - start.parts <= MOST_RUNS ||
           GIVE_UP(builder, "its indices fall into more than %d runs, each a part of its own; put them in order",
                   MOST_RUNS);
}

static bool gather_runs(Builder *builder, const Operator *op) {
    Checkpoint start = builder_checkpoint(builder);
    if (!require_constant(builder, op, 1, "indices are"))
        return false;
    const Shape *indices = &operator_input(graph_of(builder), op, 1)->shape;
    Array from = moved_input(builder, op, 0), shape = from;
    int axis = positive_axis(op->options.axis, from.rank),
        batch_axes = positive_axis(op->options.batch_dims, indices->rank);
    int64_t batches = 1;
    for (int i = 0; i < batch_axes; i++)
        batches *= from.dims[i];
    int64_t picks = shape.dims[axis] = shape_elements(indices) / batches;
    Array to = array_reshape(tensor_array(builder, op->outputs.items[0]), shape.rank, shape.dims);
    int64_t *offsets = NEW_ARRAY(builder->scratch, int64_t, picks);
    for (int64_t batch = 0; batch < batches; batch++) {
        Array batch_from = from, batch_to = to;
        for (int64_t i = batch_axes - 1, rest = batch; i >= 0; rest /= from.dims[i--]) {
            batch_from = array_slice(batch_from, (int)i, rest % from.dims[i], 1, 1);
            batch_to = array_slice(batch_to, (int)i, rest % from.dims[i], 1, 1);
        }
        for (int64_t i = 0; i < picks; i++)
            offsets[i] = constant_at(builder, op, 1, batch * picks + i) * from.strides[axis];
        add_runs(builder, batch_from, batch_to, axis, offsets, batches == 1 ? op->outputs.items[0] : NO_TENSOR);
    }
    return has_few_runs(builder, start);
}

static bool gather_nd_runs(Builder *builder, const Operator *op) {
    Checkpoint start = builder_checkpoint(builder);
    if (!require_constant(builder, op, 1, "indices are"))
        return false;
    const Shape *indices = &operator_input(graph_of(builder), op, 1)->shape;
    int coordinates = indices->dims[indices->rank - 1];
    int64_t picks = shape_elements(indices) / coordinates;
    Array from = moved_input(builder, op, 0);
    int64_t *offsets = NEW_ARRAY(builder->scratch, int64_t, picks);
    for (int64_t i = 0; i < picks * coordinates; i++)
        offsets[i / coordinates] += constant_at(builder, op, 1, i) * from.strides[i % coordinates];
    for (int i = 1; i < coordinates; i++)
        from = array_drop_axis(from, 0);
    from.dims[0] = picks;
    Array to = array_reshape(tensor_array(builder, op->outputs.items[0]), from.rank, from.dims);
    add_runs(builder, from, to, 0, offsets, op->outputs.items[0]);
    return has_few_runs(builder, start);
}

static int64_t elements_along(const Array *array, int first, int end) {
    int64_t count = 1;
    for (int axis = first; axis < end; axis++)
        count *= array->dims[axis];
    return count;
}

// The axes from `first` to `end` number the table's rows. The planes before them read the same indices, within a batch.
static void gather_rows(Builder *builder, const Operator *op, Array indices, int batch_axes, int first, int end) {
    Array table = tensor_array(builder, op->inputs.items[0]);
    int64_t batches = elements_along(&table, 0, batch_axes), planes = elements_along(&table, 0, first);
    int64_t dims[] = {planes, elements_along(&table, first, end), elements_along(&table, end, table.rank)};
    indices = array_reshape(indices, 2, (int64_t[]){batches, array_elements(&indices) / batches});
    add_indexed_gather(builder, array_reshape(table, COUNT_OF(dims), dims),
                       array_insert_axis(indices, 1, planes / batches), tensor_array(builder, op->outputs.items[0]));
}

static void gather_by_dma(Builder *builder, const Operator *op) {
    Array table = tensor_array(builder, op->inputs.items[0]), indices = tensor_array(builder, op->inputs.items[1]);
    int axis = positive_axis(op->options.axis, table.rank);
    gather_rows(builder, op, clamped_indices(builder, indices, table.dims[axis]),
                positive_axis(op->options.batch_dims, indices.rank), axis, axis + 1);
}

static void gather_nd_by_dma(Builder *builder, const Operator *op) {
    Array table = tensor_array(builder, op->inputs.items[0]), indices = tensor_array(builder, op->inputs.items[1]);
    int coordinates = (int)indices.dims[indices.rank - 1];
    indices = array_reshape(indices, 2, (int64_t[]){array_elements(&indices) / coordinates, coordinates});
    Array rows = {0};
    for (int axis = 0; axis < coordinates; axis++) {
        Array own = array_drop_axis(array_slice(indices, 1, axis, 1, 1), 1);
        own = clamped_indices(builder, own, table.dims[axis]);
        if (axis > 0)
            rows = int32_compute(builder, OPERATION_MUL, rows, int32_constant(builder, (int32_t)table.dims[axis]), 0);
        rows = axis > 0 ? int32_add(builder, rows, own) : own;
    }
    gather_rows(builder, op, rows, 0, 0, coordinates);
}

bool lower_gather(Builder *builder, const Operator *op) {
    Checkpoint start = builder_checkpoint(builder);
    bool has_runs = (op->code == OP_GATHER ? gather_runs : gather_nd_runs)(builder, op);
    if (!has_indexed_dma(builder) || (has_runs && builder->program->parts.count - start.parts <= MOST_UNINDEXED_COPIES))
        return has_runs;
    builder_roll_back(builder, start);
    (op->code == OP_GATHER ? gather_by_dma : gather_nd_by_dma)(builder, op);
    return true;
}
