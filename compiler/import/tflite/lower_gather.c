// With constant indices, each evenly spaced run of them is one strided copy.
#include "compiler/import/tflite/moves.h"
#include "compiler/import/tflite/operators.h"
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

bool lower_gather(Builder *builder, const Operator *op) {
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

bool lower_gather_nd(Builder *builder, const Operator *op) {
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
