#include "compiler/import/tosa/importer.h"

#include "common/base/sort.h"
#include "compiler/import/tosa/lowerings.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/pointwise.h"

#include <string.h>

const Operator *producer_of(const Builder *builder, int tensor) {
    int producer = value_of(builder, tensor)->producer;
    return producer == NO_OPERATOR ? NULL : &tosa_graph(builder)->operators.items[producer];
}

int64_t constant_input(const Builder *builder, const Operator *op, int position, int64_t index) {
    int tensor = input_of(builder, op, position);
    return integer_load(value_of(builder, tensor)->constant, tensor_at(builder, tensor)->type, index);
}

Array array_like(const Builder *builder, int tensor) {
    const Tensor *info = tensor_at(builder, tensor);
    int64_t dims[MAX_RANK] = {1};
    for (int axis = 0; axis < info->shape.rank; axis++)
        dims[axis] = info->shape.dims[axis];
    Array array = {NO_BUFFER, .type = info->type == TYPE_BOOL ? TYPE_INT8 : info->type};
    return array_reshape(array, info->shape.rank ? info->shape.rank : 1, dims);
}

Array tosa_array(Builder *builder, int tensor) {
    TosaValue *value = value_of(builder, tensor);
    if (value->array.buffer == NO_BUFFER && value->constant) {
        const Tensor *info = tensor_at(builder, tensor);
        value->array = array_like(builder, tensor);
        value->array.buffer = add_constant(builder, info->name, value->constant, tensor_bytes(info));
    }
    if (value->array.buffer == NO_BUFFER)
        lower_tosa_operator(builder, producer_of(builder, tensor));
    AxisOrder order = natural_order();
    if (builder->refusal && value->array.buffer == NO_BUFFER) // a stand-in, until the walk stops
        new_result(builder, tensor, TYPE_INT32, &order);
    return value->array;
}

void set_array(Builder *builder, int tensor, Array array) {
    array.zero_point = 0;
    value_of(builder, tensor)->array = array;
}

AxisOrder natural_order(void) {
    AxisOrder order;
    for (int axis = 0; axis < MAX_AXES; axis++)
        order.axes[axis] = axis;
    return order;
}

// The NPU is slow on a depth of 1, so an axis of one element is never last.
AxisOrder order_of(const Array *array) {
    AxisOrder order = natural_order();
    sort_by_falling_key(order.axes, array->rank, array->strides);
    for (int turn = 1; turn < array->rank && array->dims[order.axes[array->rank - 1]] == 1; turn++) {
        int single = order.axes[array->rank - 1];
        memmove(order.axes + 1, order.axes, (size_t)(array->rank - 1) * sizeof *order.axes);
        order.axes[0] = single;
    }
    return order;
}

// A constant can lie in any order at no cost. Of equals, a later tensor is likelier to lie as the next reader wants.
AxisOrder common_order(Builder *builder, const int *tensors, int count) {
    int best = tensors[0];
    int64_t best_weight = -1;
    for (int i = 0; i < count; i++) {
        const TosaValue *value = value_of(builder, tensors[i]);
        int64_t weight = 2 * shape_elements(&tensor_at(builder, tensors[i])->shape) + !value->constant;
        if (weight > best_weight || (weight == best_weight && value->producer > value_of(builder, best)->producer)) {
            best = tensors[i];
            best_weight = weight;
        }
    }
    Array array = tosa_array(builder, best);
    return order_of(&array);
}

static Array restore_order(Array array, const AxisOrder *order) {
    int inverse[MAX_AXES] = {0};
    for (int axis = 0; axis < array.rank; axis++)
        inverse[order->axes[axis]] = axis;
    return array_permute(array, inverse);
}

void set_ordered(Builder *builder, int tensor, Array array, const AxisOrder *order) {
    set_array(builder, tensor, restore_order(array, order));
}

static Array named_array(Builder *builder, int tensor, DataType type, const AxisOrder *order) {
    Array shape = array_permute(array_like(builder, tensor), order->axes);
    int buffer = add_buffer(builder, tensor_at(builder, tensor)->name, array_elements(&shape) * type_bytes(type));
    return array_reshape((Array){buffer, .type = type}, shape.rank, shape.dims);
}

Array new_result(Builder *builder, int tensor, DataType type, const AxisOrder *order) {
    Array result = named_array(builder, tensor, type, order);
    set_ordered(builder, tensor, result, order);
    return result;
}

// Whether the axes from `first` on follow each other in memory.
static bool is_dense_from(const Array *array, int first) {
    int64_t stride = type_bytes(array->type);
    for (int axis = array->rank - 1; axis >= first; stride *= array->dims[axis--])
        if (array->dims[axis] > 1 && array->strides[axis] != stride)
            return false;
    return true;
}

static const void *gathered_constant(Builder *builder, const Array *from) {
    int64_t count = array_elements(from), bytes = type_bytes(from->type);
    const uint8_t *data = builder->program->buffers.items[from->buffer].constant;
    uint8_t *gathered = arena_alloc(builder->arena, (size_t)(count * bytes));
    for (int64_t index = 0; index < count; index++) {
        int64_t offset = from->offset, rest = index;
        for (int axis = from->rank - 1; axis >= 0; rest /= from->dims[axis--])
            offset += rest % from->dims[axis] * from->strides[axis];
        memcpy(gathered + index * bytes, data + offset, (size_t)bytes);
    }
    return gathered;
}

// The copy counts as the work of the operator that gave the tensor its shape.
static Array array_in_order(Builder *builder, int tensor, const AxisOrder *order, bool all_dense) {
    TosaValue *value = value_of(builder, tensor);
    Array own = array_permute(tosa_array(builder, tensor), order->axes);
    int first = all_dense ? 0 : own.rank - 1, reader = builder->source;
    if (is_dense_from(&own, first))
        return own;
    Array copy = array_permute(value->copy, order->axes);
    if (copy.buffer != NO_BUFFER && is_dense_from(&copy, first))
        return copy;
    copy = named_array(builder, tensor, own.type, order);
    builder->source = value->producer == NO_OPERATOR ? reader : value->producer;
    if (value->constant)
        builder->program->buffers.items[copy.buffer].constant = gathered_constant(builder, &own);
    else
        add_rearranging_copy(builder, own, copy);
    builder->source = reader;
    value->copy = restore_order(copy, order);
    return copy;
}

Array ordered_array(Builder *builder, int tensor, const AxisOrder *order) {
    return array_in_order(builder, tensor, order, false);
}

Array dense_array(Builder *builder, int tensor, const AxisOrder *order) {
    Array array = array_in_order(builder, tensor, order, true);
    return array_reshape(array, array.rank, array.dims);
}

Rescaling no_rescaling(const Operator *op) {
    static const Scale unit = {1, 0};
    return (Rescaling){output_of(op), TYPE_INT32, 0, ROUND_NATURAL, 1, &unit};
}

static Scale channel_scale(const Builder *builder, const Operator *rescale, int64_t channel) {
    uint8_t shift = constant_input(builder, rescale, RESCALE_SHIFT, channel) & 63;
    if (shift == 63) // no product reaches half of 2^63
        return (Scale){0, 2};
    return (Scale){(uint32_t)constant_input(builder, rescale, RESCALE_MULTIPLIER, channel) & INT32_MAX, shift};
}

Rescaling rescaling_of(Builder *builder, const Operator *rescale) {
    int64_t count = shape_elements(&operator_input(tosa_graph(builder), rescale, RESCALE_SHIFT)->shape);
    Scale *scales = NEW_ARRAY(builder->scratch, Scale, count);
    bool rounds_twice = false, is_uniform = true;
    for (int64_t c = 0; c < count; c++) {
        scales[c] = channel_scale(builder, rescale, c);
        rounds_twice |= rescale->attributes->double_round && scales[c].shift > 31;
        is_uniform &= scales[c].multiplier == scales[0].multiplier && scales[c].shift == scales[0].shift;
    }
    DataType type =
        tosa_rescaled_type(tensor_at(builder, output_of(rescale))->type, rescale->attributes->output_unsigned);
    int64_t zero_point = constant_input(builder, rescale, RESCALE_OUTPUT_ZERO, 0);
    return (Rescaling){output_of(rescale),
                       type,
                       (int32_t)(type_min(type) ? zero_point : zero_point & type_max(type)),
                       rounds_twice ? ROUND_DOUBLE : ROUND_NATURAL,
                       is_uniform ? 1 : count,
                       scales};
}

Array rescaled_result(Builder *builder, const Rescaling *rescaling, const AxisOrder *order) {
    Array result = new_result(builder, rescaling->tensor, rescaling->type, order);
    result.zero_point = rescaling->zero_point;
    return result;
}

bool find_widening(const Builder *builder, int tensor, Widening *widening) {
    const Operator *op = producer_of(builder, tensor);
    *widening = (Widening){tensor, 0, UNIT_SCALE};
    if (type_bytes(tensor_at(builder, tensor)->type) <= 2)
        return true;
    if (!op || (op->code != TOSA_RESCALE && op->code != TOSA_CAST) || op->attributes->per_channel ||
        !is_enabled(builder->options, SWITCH_FUSE_RESCALES))
        return false;
    widening->narrow = input_of(builder, op, 0);
    if (op->code == TOSA_RESCALE) {
        widening->zero_point = (int32_t)constant_input(builder, op, RESCALE_INPUT_ZERO, 0);
        widening->scale = channel_scale(builder, op, 0);
    }
    return type_bytes(tensor_at(builder, widening->narrow)->type) <= 2 &&
           !(op->attributes->double_round && widening->scale.shift > 31) &&
           value_of(builder, tensor)->magnitude < INT32_MAX;
}

Array narrow_array(Builder *builder, const Widening *widening, const AxisOrder *order) {
    Array array = ordered_array(builder, widening->narrow, order);
    array.zero_point = widening->zero_point;
    return array;
}
