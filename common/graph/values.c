#include "common/graph/values.h"

#include <math.h>
#include <string.h>

// The scale and zero point of one element.
static void element_quantisation(const Tensor *tensor, int64_t index, float *scale, int32_t *zero_point) {
    const Quantisation *quantisation = &tensor->quantisation;
    int64_t channel = 0;
    if (quantisation->count > 1) {
        for (int axis = tensor->shape.rank - 1; axis > quantisation->axis; axis--)
            index /= tensor->shape.dims[axis];
        channel = index % quantisation->count;
    }
    *scale = quantisation->count ? quantisation->scales[channel] : 1;
    *zero_point = quantisation->count ? quantisation->zero_points[channel] : 0;
}

double tensor_real_value(const Tensor *tensor, const void *data, int64_t index) {
    if (tensor->type == TYPE_FLOAT32)
        return ((const float *)data)[index];
    if (tensor->type == TYPE_FLOAT64)
        return ((const double *)data)[index];
    float scale;
    int32_t zero_point;
    element_quantisation(tensor, index, &scale, &zero_point);
    return scale * ((double)integer_load(data, tensor->type, index) - zero_point);
}

bool tensor_store_real(const Tensor *tensor, void *data, int64_t index, double value) {
    if (tensor->type == TYPE_FLOAT32) {
        ((float *)data)[index] = (float)value;
        return true;
    }
    float scale;
    int32_t zero_point;
    element_quantisation(tensor, index, &scale, &zero_point);
    double stored = (double)roundf((float)value / scale) + zero_point;
    int64_t least = type_min(tensor->type), most = type_max(tensor->type);
    integer_store(data, tensor->type, index,
                  stored >= (double)most   ? most
                  : stored > (double)least ? (int64_t)stored
                                           : least);
    return stored >= (double)least && stored <= (double)most;
}

void tensor_randomise(const Tensor *tensor, Random *random, void *data) {
    int64_t elements = shape_elements(&tensor->shape), bytes = tensor_bytes(tensor);
    switch (tensor->type) {
    case TYPE_INT8:
    case TYPE_UINT8:
    case TYPE_INT16:
        for (int64_t at = 0; at < bytes; at += 8) {
            uint64_t bits = random_next(random);
            memcpy((uint8_t *)data + at, &bits, (size_t)(bytes - at < 8 ? bytes - at : 8));
        }
        break;
    case TYPE_FLOAT32:
        for (int64_t i = 0; i < elements; i++)
            ((float *)data)[i] = (float)(2 * random_unit(random) - 1);
        break;
    case TYPE_BOOL:
    case TYPE_INT32:
    case TYPE_INT64:
        for (int64_t i = 0; i < elements; i++)
            integer_store(data, tensor->type, i,
                          tensor->quantisation.count ? random_between(random, INT16_MIN, INT16_MAX)
                                                     : random_between(random, 0, 1));
        break;
    default:
        memset(data, 0, (size_t)bytes);
    }
}

void fill_with_zero_point(const Tensor *tensor, void *data) {
    int64_t zero = type_needs_scale(tensor->type) ? tensor_zero_point(tensor) : 0,
            count = shape_elements(&tensor->shape);
    if (zero == 0 || type_bytes(tensor->type) == 1)
        memset(data, (uint8_t)zero, (size_t)tensor_bytes(tensor));
    else
        for (int64_t i = 0; i < count; i++)
            integer_store(data, tensor->type, i, zero);
}
