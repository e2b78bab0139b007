#include "compiler/legalise/indexed.h"

#include "common/base/integers.h"
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"

static Array clamped_constant(Builder *builder, Array indices, int64_t count) {
    int64_t elements = array_elements(&indices);
    int32_t *values = NEW_ARRAY(builder->arena, int32_t, elements);
    const uint8_t *data = builder->program->buffers.items[indices.buffer].constant;
    for (int64_t i = 0; i < elements; i++)
        values[i] = (int32_t)clamp64(integer_load(data + array_offset_of(&indices, i), indices.type, 0), 0, count - 1);
    return array_reshape(int32_vector(builder, values, elements), indices.rank, indices.dims);
}

// What the hardware does with an index beyond its table is not known, so none may reach it.
Array clamped_indices(Builder *builder, Array indices, int64_t count) {
    if (builder->program->buffers.items[indices.buffer].constant)
        return clamped_constant(builder, indices, count);
    indices.zero_point = 0;
    if (type_bytes(indices.type) < type_bytes(TYPE_INT32))
        indices = widened(builder, indices, TYPE_INT32);
    indices.type = TYPE_INT32;
    indices = int32_extreme(builder, indices, int32_constant(builder, 0), true);
    return int32_extreme(builder, indices, int32_constant(builder, (int32_t)(count - 1)), false);
}

// A buffer with just the array's elements, in order.
static int whole_buffer(Builder *builder, Array array) {
    Array dense = array_reshape(array, array.rank, array.dims);
    bool is_whole =
        array_elements(&array) * type_bytes(array.type) == builder->program->buffers.items[array.buffer].bytes;
    for (int axis = 0; axis < array.rank; axis++)
        is_whole &= array.dims[axis] == 1 || array.strides[axis] == dense.strides[axis];
    if (is_whole)
        return array.buffer;
    dense = temporary_array(builder, &array, array.type, array.zero_point);
    add_rearranging_copy(builder, array, dense);
    return dense.buffer;
}

static void add_indexed_copy(Builder *builder, Array table, Array indices, int updates, Array output) {
    IndexedCopy *copy = NEW(builder->arena, IndexedCopy);
    *copy = (IndexedCopy){.planes = table.dims[0],
                          .rows = table.dims[1],
                          .picks = array_elements(&indices) / table.dims[0],
                          .row_bytes = table.dims[2] * type_bytes(table.type)};
    copy->buffers[INDEXED_TABLE] = whole_buffer(builder, table);
    copy->buffers[INDEXED_INDICES] = whole_buffer(builder, indices);
    copy->buffers[INDEXED_UPDATES] = updates;
    copy->buffers[INDEXED_OUTPUT] = output.buffer;
    add_part(builder, &(Part){.is_opaque = true, .indexed = copy});
}

void add_indexed_gather(Builder *builder, Array table, Array indices, Array output) {
    add_indexed_copy(builder, table, indices, NO_BUFFER, output);
}

void add_indexed_scatter(Builder *builder, Array table, Array indices, Array updates, Array output) {
    add_indexed_copy(builder, table, indices, whole_buffer(builder, updates), output);
}
