// Reads a method's values: its tensors, and the numbers and lists that its kernels take.
#include "common/base/limits.h"
#include "common/formats/pte/method.h"

#include <inttypes.h>

enum { TYPE_BFLOAT16 = 18 };

static const struct {
    int scalar_type;
    DataType type;
} types[] = {{0, TYPE_UINT8},   {1, TYPE_INT8},    {2, TYPE_INT16},   {3, TYPE_INT32}, {4, TYPE_INT64},
             {5, TYPE_FLOAT16}, {6, TYPE_FLOAT32}, {7, TYPE_FLOAT64}, {11, TYPE_BOOL}, {15, (DataType)TYPE_BFLOAT16},
             {27, TYPE_UINT16}, {28, TYPE_UINT32}};

static bool read_type(int64_t scalar_type, DataType *type, Error *error) {
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].scalar_type == scalar_type) {
            *type = types[i].type;
            return true;
        }
    return FAIL(error, "its elements are of PyTorch's type %" PRId64 ", which npusim does not read", scalar_type);
}

bool pte_read_shape(int64_t scalar_type, FlatField sizes, FlatField order, Tensor *tensor, PteLayout *layout,
                    Error *error) {
    if (!read_type(scalar_type, &tensor->type, error))
        return false;
    if (sizes.count > MAX_RANK)
        return FAIL(error, "it has %u axes, and npusim takes %d", sizes.count, MAX_RANK);
    int rank = tensor->shape.rank = layout->sizes.rank = (int)sizes.count;
    unsigned seen = 0;
    double bytes = type_bytes(tensor->type);
    for (int i = 0; i < rank; i++) {
        int axis = order.count == sizes.count ? ((const uint8_t *)order.data)[i] : i;
        if (axis >= rank || (seen >> axis & 1))
            return FAIL(error, "its dim_order is no order of its axes");
        seen |= 1U << axis;
        layout->order[i] = (uint8_t)axis;
        int32_t size = tensor->shape.dims[i] = layout->sizes.dims[axis] = ((const int32_t *)sizes.data)[axis];
        if (size < 0)
            return FAIL(error, "it has an axis of size %d", size);
        bytes *= size ? size : 1;
    }
    return bytes <= MAX_TENSOR_BYTES || FAIL(error, "it is larger than the 1 GiB that npusim takes");
}

bool pte_read_elements(Arena *arena, const Tensor *tensor, Bytes data, const void **elements, Error *error) {
    size_t bytes = (size_t)tensor_bytes(tensor);
    if (data.size < bytes)
        return FAIL(error, "it needs %zu bytes, and the file has %zu for it", bytes, data.size);
    if (!bytes)
        *elements = arena_alloc(arena, 1);
    else
        *elements =
            (uintptr_t)data.data % (unsigned)type_bytes(tensor->type) ? arena_copy(arena, data.data, bytes) : data.data;
    return true;
}

// From entry `index` of a table of offsets to the end of that table's segment.
static bool find_in_segment(const PteFile *file, const FlatRecord *table, uint32_t index, Bytes *data, Error *error) {
    FlatField offsets = flat_vector(table, 1);
    if (!pte_segment(&file->segments, (uint32_t)flat_integer(table, 0, 0), data, error))
        return false;
    if (index >= offsets.count || ((const uint64_t *)offsets.data)[index] > data->size)
        return FAIL(error, "its data is not in the file");
    uint64_t offset = ((const uint64_t *)offsets.data)[index];
    *data = (Bytes){data->data + offset, data->size - offset};
    return true;
}

static bool find_data(const PteFile *file, const FlatRecord *record, bool is_state, Bytes *data, Error *error) {
    const FlatRecord *extra = flat_table(record, PTE_TENSOR_EXTRA), *root = &file->root;
    const FlatRecord *constants = flat_table(root, PTE_CONSTANT_SEGMENT);
    uint32_t index = (uint32_t)flat_integer(record, PTE_TENSOR_DATA, 0);
    if (flat_integer(extra, EXTRA_IS_EXTERNAL, 0))
        return pte_named_data(file, bytes_field(extra, EXTRA_NAME), data, error);
    if (is_state) {
        uint64_t segment = (uint64_t)flat_integer(extra, EXTRA_MUTABLE_SEGMENT, 0);
        return find_in_segment(file, table_at(flat_vector(root, PTE_MUTABLE_SEGMENTS), segment), index, data, error);
    }
    if (flat_vector(constants, 1).count)
        return find_in_segment(file, constants, index, data, error);
    *data = bytes_field(table_at(flat_vector(root, PTE_CONSTANT_BUFFERS), index), 0);
    return true;
}

static bool read_place(const PteMethod *method, const FlatRecord *allocation, const Tensor *tensor, PteLayout *layout,
                       Error *error) {
    uint32_t buffer = (uint32_t)flat_integer(allocation, ALLOCATION_BUFFER, 0);
    layout->offset = (uint32_t)flat_integer(allocation, ALLOCATION_OFFSET_LOW, 0);
    if (buffer == SCRATCH_BUFFER || buffer >= (uint32_t)method->buffer_bytes.count ||
        flat_integer(allocation, ALLOCATION_OFFSET_HIGH, 0) ||
        layout->offset + tensor_bytes(tensor) > method->buffer_bytes.items[buffer])
        return FAIL(error, "it lies outside the planned buffers");
    layout->buffer = (int)buffer;
    return layout->offset % type_bytes(tensor->type) == 0 || FAIL(error, "it is not aligned for its elements");
}

int pte_add_tensor(Arena *arena, PteMethod *method, Tensor tensor, PteLayout layout) {
    PUSH(arena, &method->values, (PteValue){PTE_TENSOR, .tensor = method->tensors.count});
    PUSH(arena, &method->tensors, tensor);
    PUSH(arena, &method->layouts, layout);
    return method->values.count - 1;
}

static bool read_tensor(Arena *arena, const FlatRecord *record, PteMethod *method, Error *error) {
    const FlatRecord *allocation = flat_table(record, PTE_TENSOR_ALLOCATION);
    const FlatRecord *extra = flat_table(record, PTE_TENSOR_EXTRA);
    Tensor tensor = {.name = flat_string(extra, EXTRA_NAME)};
    PteLayout layout = {.buffer = NO_PTE_BUFFER};
    if (flat_integer(record, PTE_TENSOR_STORAGE_OFFSET, 0))
        return FAIL(error, "it has a storage offset, which ExecuTorch's runtime refuses");
    if (!pte_read_shape(flat_integer(record, PTE_TENSOR_TYPE, 0), flat_vector(record, PTE_TENSOR_SIZES),
                        flat_vector(record, PTE_TENSOR_ORDER), &tensor, &layout, error) ||
        (allocation && !read_place(method, allocation, &tensor, &layout, error)))
        return false;
    if (flat_integer(record, PTE_TENSOR_DATA, 0) || flat_integer(extra, EXTRA_IS_EXTERNAL, 0)) {
        Bytes data;
        tensor.is_variable = allocation != NULL;
        if (!find_data(method->file, record, tensor.is_variable, &data, error) ||
            !pte_read_elements(arena, &tensor, data, tensor.is_variable ? &layout.first_value : &tensor.data, error))
            return false;
    }
    pte_add_tensor(arena, method, tensor, layout);
    return true;
}

static const int *narrow_items(Arena *arena, FlatField list) {
    int *items = NEW_ARRAY(arena, int, list.count);
    for (uint32_t i = 0; i < list.count; i++) {
        int64_t item = ((const int64_t *)list.data)[i];
        items[i] = item >= 0 && item <= INT32_MAX ? (int)item : NO_VALUE;
    }
    return items;
}

static bool read_value(Arena *arena, const FlatRecord *choice, PteMethod *method, Error *error) {
    const FlatRecord *record = flat_table(choice, UNION_TABLE);
    int64_t kind = flat_integer(choice, UNION_TYPE, 0);
    if (kind < PTE_NONE || kind > PTE_OPTIONAL_TENSORS)
        return FAIL(error, "it is of kind %" PRId64 ", which npusim does not know", kind);
    if (kind == PTE_TENSOR)
        return read_tensor(arena, record, method, error);
    PteValue value = {.kind = (PteValueKind)kind};
    if (kind == PTE_INTEGER || kind == PTE_BOOL || kind == PTE_REAL) {
        value.integer = flat_integer(record, 0, 0); // a real's bits
    } else if (kind == PTE_TEXT) {
        value.text = flat_string(record, 0) ? flat_string(record, 0) : "";
    } else if (kind != PTE_NONE) {
        FlatField list = flat_vector(record, 0);
        value.count = (int)list.count;
        if (kind == PTE_REALS)
            value.reals = list.data;
        else if (kind != PTE_BOOLS)
            value.items = kind == PTE_INTEGERS ? narrow_items(arena, list) : list.data;
    }
    PUSH(arena, &method->values, value);
    return true;
}

static bool items_are_right(const PteMethod *method, const PteValue *list) {
    if (list->kind != PTE_INTEGERS && list->kind != PTE_TENSORS && list->kind != PTE_OPTIONAL_TENSORS)
        return true;
    for (int i = 0; i < list->count; i++) {
        int item = list->items[i];
        if (item < NO_VALUE || item >= method->values.count)
            return false;
        PteValueKind kind = item == NO_VALUE ? PTE_NONE : method->values.items[item].kind;
        if (kind != (list->kind == PTE_INTEGERS ? PTE_INTEGER : PTE_TENSOR) &&
            !(kind == PTE_NONE && list->kind == PTE_OPTIONAL_TENSORS))
            return false;
    }
    return true;
}

bool pte_read_values(Arena *arena, const FlatRecord *record, PteMethod *method, Error *error) {
    FlatField values = flat_vector(record, METHOD_VALUES);
    if (values.count > MAX_TENSORS)
        return FAIL(error, "it has more than the %d values that npusim takes", MAX_TENSORS);
    for (uint32_t i = 0; i < values.count; i++)
        if (!read_value(arena, table_at(values, i), method, error))
            return FAIL_IN(error, "value %u", i);
    for (int i = 0; i < method->values.count; i++)
        if (!items_are_right(method, &method->values.items[i]))
            return FAIL(error, "value %d: it lists something that is no value of its kind", i);
    return true;
}
