// weigh-channels: a product with one constant for each channel is also a 1x1 depthwise convolution, which has a faster
// way through the output unit than MUL, but has scale records to read.
#include "compiler/legalise/product.h"

#include "compiler/ir/filters.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/pointwise.h"

enum { AS_MUL, AS_DEPTHWISE, ROUTE_COUNT };

typedef struct {
    const Part *model;
    Array input, factors, result;
} ElementwiseProduct;

static bool is_channel_constant(const Builder *builder, const Array *factors, const Array *result) {
    int64_t depth = array_elements(factors);
    return builder->program->buffers.items[factors->buffer].constant && type_bytes(factors->type) == 1 && depth > 1 &&
           depth <= target_limits(builder)->extent && factors->dims[factors->rank - 1] == depth &&
           result->dims[result->rank - 1] == depth;
}

static bool add_route(Builder *builder, const void *job, int route) {
    const ElementwiseProduct *product = job;
    if (route == AS_MUL) {
        add_pointwise(builder, product->model, product->input, &product->factors, product->result);
        return true;
    }
    const Array *factors = &product->factors;
    const void *values = builder->program->buffers.items[factors->buffer].constant;
    int32_t depth = (int32_t)array_elements(factors);
    int16_t *weights;
    const Filter *filter = filter_new(builder->arena, (Filter){depth, 1, 1, 1, NULL}, &weights);
    for (int32_t c = 0; c < depth; c++)
        weights[c] = (int16_t)(integer_load(values, factors->type, c) - factors->zero_point);
    Part depthwise = *product->model;
    depthwise.output.extent.depth = depth;
    part_set_depthwise(builder->arena, &depthwise, filter, 0);
    int first = builder->program->parts.count;
    add_pointwise(builder, &depthwise, product->input, NULL, product->result);
    return builder->program->parts.items[first].output.extent.depth == depth; // or the axes were cut up another way
}

void add_quantised_product(Builder *builder, const Part *model, Array a, Array b, Array result) {
    ElementwiseProduct product = is_channel_constant(builder, &a, &result) ? (ElementwiseProduct){model, b, a, result}
                                                                           : (ElementwiseProduct){model, a, b, result};
    if (is_channel_constant(builder, &product.factors, &result) &&
        array_elements(&product.input) == array_elements(&result) &&
        is_enabled(builder->options, SWITCH_WEIGH_CHANNELS))
        add_cheapest(builder, add_route, &product, ROUTE_COUNT);
    else
        add_route(builder, &product, AS_MUL);
}
