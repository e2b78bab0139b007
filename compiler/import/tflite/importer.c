#include "compiler/import/tflite/importer.h"

#include "common/base/integers.h"

const Operator *tensor_producer(const Builder *builder, int tensor) {
    int producer = importer_of(builder)->producers[tensor];
    return producer == NO_OPERATOR ? NULL : &graph_of(builder)->operators.items[producer];
}

int64_t spare_arena_bytes(const Builder *builder, const Operator *op) {
    int64_t budget = builder->options->optimise == OPTIMISE_SIZE ? 0 : builder->options->target.arena_cache_size;
    return budget - importer_of(builder)->live_bytes[op - graph_of(builder)->operators.items];
}

View tensor_view(const Builder *builder, int tensor) {
    const Tensor *info = &graph_of(builder)->tensors.items[tensor];
    return dense_view(builder->program->tensor_buffers.items[tensor], shape_extent(&info->shape), info->type,
                      info->type == TYPE_INT32 ? 0 : tensor_zero_point(info));
}

Array tensor_array(const Builder *builder, int tensor) {
    const Shape *shape = &graph_of(builder)->tensors.items[tensor].shape;
    int64_t dims[MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++)
        dims[axis] = shape->dims[axis];
    return array_reshape(view_array(tensor_view(builder, tensor)), shape->rank, dims);
}

Window sliding_window(PaddingMode mode, int32_t inputs, int32_t outputs, int32_t taps, int32_t stride,
                      int32_t dilation) {
    Window window = {.taps = taps, .stride = stride, .dilation = dilation};
    if (mode == PADDING_SAME)
        window.pad_before = (int32_t)max64(0, (int64_t)(outputs - 1) * stride + window_span(&window) - inputs) / 2;
    return window;
}
