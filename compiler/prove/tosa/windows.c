// The operators whose outputs each combine many inputs.
#include "compiler/prove/tosa/lifters.h"

static Mapping *accumulating(const LiftedTosa *lifted) {
    return mapping_identity(&lifted->terms->outlines, accumulator_range(lifted->call));
}

// For each output along an axis of each image, and each tap: the input, or -1.
static int32_t *taps_along(const LiftedTosa *lifted, int axis, int32_t taps, int32_t images) {
    const TosaCall *call = lifted->call;
    int32_t outputs = call->output->shape.dims[1 + axis], inputs = call->inputs->shape.dims[1 + axis];
    int32_t *positions = NEW_ARRAY(lifted->terms->arena, int32_t, (int64_t)images * outputs * taps), *next = positions;
    for (int32_t image = 0; image < images; image++)
        for (int32_t output = 0; output < outputs; output++)
            for (int32_t tap = 0; tap < taps; tap++) {
                int64_t at = tosa_tap_position(call, axis, output, tap);
                *next++ = at < 0 ? -1 : (int32_t)(at + (int64_t)image * inputs);
            }
    return positions;
}

static bool has_small_values(const Tensor *tensor) {
    bool is_small = true;
    for (int64_t i = 0; i < element_total(tensor); i++)
        is_small &= range_within((ValueRange){value_at(tensor, i), value_at(tensor, i)}, type_range(6, true));
    return is_small;
}

// The reference holds operands less their zero points in 16 bits.
static bool centres_exactly(const TosaCall *call, int position, int zero_position) {
    int64_t zero_point = single_input(call, zero_position);
    ValueRange type = element_range(call->inputs[position].type);
    return type_bytes(call->inputs[position].type) <= 2 &&
           range_within((ValueRange){type.min - zero_point, type.max - zero_point}, type_range(2, true));
}

bool lift_tosa_convolution(const LiftedTosa *lifted) {
    const TosaCall *call = lifted->call;
    Arena *arena = lifted->terms->arena;
    const Tensor *filter = &call->inputs[CONV_WEIGHTS], *bias = &call->inputs[CONV_BIAS];
    if (!has_constants_from(call, CONV_WEIGHTS) || type_bytes(filter->type) != 1 || !has_small_values(bias) ||
        !centres_exactly(call, 0, CONV_INPUT_ZERO))
        return false;
    bool is_depthwise = call->code == TOSA_DEPTHWISE_CONV2D;
    const int32_t *in = call->inputs->shape.dims, *out = call->output->shape.dims,
                  *taps = filter->shape.dims + !is_depthwise;
    int64_t count = element_total(filter), row = count / out[3], *biases = NEW_ARRAY(arena, int64_t, out[3]);
    int16_t *weights = NEW_ARRAY(arena, int16_t, count);
    for (int64_t i = 0, zero_point = single_input(call, CONV_WEIGHT_ZERO); i < count; i++)
        weights[is_depthwise ? i % out[3] * row + i / out[3] : i] = (int16_t)(value_at(filter, i) - zero_point);
    Mapping **mappings = NEW_ARRAY(arena, Mapping *, out[3]);
    for (int32_t c = 0; c < out[3]; c++) {
        biases[c] = value_at(bias, element_total(bias) == 1 ? 0 : c);
        mappings[c] = accumulating(lifted);
    }
    SumLayer layer = {tosa_input(lifted, 0),
                      in[0] * in[1],
                      in[2],
                      in[3],
                      (int32_t)single_input(call, CONV_INPUT_ZERO),
                      out[0] * out[1],
                      out[2],
                      out[3],
                      taps[0],
                      taps[1],
                      taps_along(lifted, 0, taps[0], in[0]),
                      taps_along(lifted, 1, taps[1], 1),
                      is_depthwise ? 1 : in[3],
                      is_depthwise ? out[3] / in[3] : out[3],
                      weights,
                      biases,
                      .mappings = mappings};
    lifted_run(lifted->lifting, lifted->op->outputs.items[0], terms_of_layer(lifted->terms, layer));
    return true;
}

bool lift_tosa_matmul(const LiftedTosa *lifted) {
    const TosaCall *call = lifted->call;
    const int32_t *dims = call->output->shape.dims;
    int64_t height = dims[1], width = dims[2], depth = call->inputs->shape.dims[2];
    if (!has_constants_from(call, 2) || !centres_exactly(call, 0, 2) || !centres_exactly(call, 1, 3) ||
        !terms_have_room(lifted->terms, element_total(call->output), 2 * depth))
        return false;
    const Term *a = tosa_input(lifted, 0), *b = tosa_input(lifted, 1);
    Term *column = NEW_ARRAY(lifted->terms->arena, Term, depth);
    Mapping *mapping = accumulating(lifted);
    for (int64_t row = 0; row < dims[0] * height; row++)
        for (int64_t x = 0; x < width; x++) {
            for (int64_t k = 0; k < depth; k++)
                column[k] = b[(row / height * depth + k) * width + x];
            lifted->results[row * width + x] =
                term_products(lifted->terms, mapping, a + row * depth, (int32_t)single_input(call, 2), column,
                              (int32_t)single_input(call, 3), (int)depth, 0);
        }
    return true;
}

typedef struct {
    const TosaCall *call;
    int64_t taps, zero_point, low, high;
} TosaAverage;

static int32_t average_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const TosaAverage *average = parameters;
    return (int32_t)clamp64(tosa_average(average->call, a, average->taps) + average->zero_point, average->low,
                            average->high);
}

static Term average_of(const LiftedTosa *lifted, const Term *operands, int count, Addend *room) {
    const TosaCall *call = lifted->call;
    ValueRange type = element_range(call->output->type);
    TosaAverage average = {call, count, (int16_t)single_input(call, 2), type.min, type.max};
    Mapping mapping = {average_at, &average, type, type_range(4, true), .monotone = type_range(4, true)};
    for (int i = 0; i < count; i++)
        room[i] = (Addend){operands[i], 1};
    return term_sum(lifted->terms, mapping_of(&lifted->terms->outlines, mapping, sizeof average), room, count,
                    -(int64_t)count * (int16_t)single_input(call, 1));
}

bool lift_tosa_pool(const LiftedTosa *lifted) {
    const TosaCall *call = lifted->call;
    const TosaAttributes *attributes = call->attributes;
    const int32_t *dims = call->inputs->shape.dims;
    int64_t most = min64(attributes->kernel[0], dims[1]) * min64(attributes->kernel[1], dims[2]);
    int64_t count = element_total(call->output), position[MAX_RANK] = {0};
    if (!has_constants_from(call, 1) || type_bytes(call->inputs->type) > 2 ||
        !terms_have_room(lifted->terms, count, most))
        return false;
    const Term *inputs = tosa_input(lifted, 0);
    Term *operands = NEW_ARRAY(lifted->terms->arena, Term, most);
    Addend *room = NEW_ARRAY(lifted->terms->arena, Addend, most);
    for (int64_t index = 0; index < count; index++, next_position(&call->output->shape, position)) {
        int64_t begin[2], end[2];
        int taps = 0;
        tosa_pool_window(call, position, begin, end);
        for (int64_t y = begin[0]; y < end[0]; y++)
            for (int64_t x = begin[1]; x < end[1]; x++)
                operands[taps++] = inputs[((position[0] * dims[1] + y) * dims[2] + x) * dims[3] + position[3]];
        if (!taps)
            return false;
        lifted->results[index] = call->code == TOSA_MAX_POOL2D ? term_maximum(lifted->terms, operands, taps)
                                                               : average_of(lifted, operands, taps, room);
    }
    return true;
}

bool lift_tosa_resize(const LiftedTosa *lifted) {
    const TosaCall *call = lifted->call;
    if (!has_constants_from(call, 1))
        return false;
    const Term *inputs = tosa_input(lifted, 0);
    Mapping *mapping = accumulating(lifted);
    int64_t position[MAX_RANK] = {0};
    for (int64_t index = 0, count = element_total(call->output); index < count;
         index++, next_position(&call->output->shape, position)) {
        int64_t lines[2][2], weights[2][2];
        tosa_resize_neighbours(call, position, lines, weights);
        Addend corners[4];
        int used = 0;
        for (int n = 0; n < COUNT_OF(corners); n++) {
            const int64_t at[MAX_RANK] = {position[0], lines[0][n / 2], lines[1][n % 2], position[3]};
            corners[used] =
                (Addend){inputs[index_of(&call->inputs->shape, at)], (int32_t)(weights[0][n / 2] * weights[1][n % 2])};
            used += corners[used].weight != 0;
        }
        lifted->results[index] = term_sum(lifted->terms, mapping, corners, used, 0);
    }
    return true;
}

static int32_t truth_at(const void *parameters, int64_t a, int64_t b) {
    (void)parameters, (void)b;
    return a != 0;
}

bool lift_tosa_reduce(const LiftedTosa *lifted) {
    const TosaCall *call = lifted->call;
    Terms *terms = lifted->terms;
    const Shape *shape = &call->inputs->shape;
    int32_t count = shape->dims[call->attributes->axis], unused = 0;
    int64_t inner = 1;
    for (int axis = call->attributes->axis + 1; axis < shape->rank; axis++)
        inner *= shape->dims[axis];
    if (type_bytes(call->inputs->type) > 4)
        return false;
    const Term *inputs = tosa_input(lifted, 0);
    Term *operands = NEW_ARRAY(terms->arena, Term, count);
    Addend *addends = NEW_ARRAY(terms->arena, Addend, count);
    bool is_logical = call->code == TOSA_REDUCE_ALL || call->code == TOSA_REDUCE_ANY;
    bool is_greatest = call->code == TOSA_REDUCE_MAX || call->code == TOSA_REDUCE_ANY;
    Mapping *sum = accumulating(lifted);
    Mapping *truth = mapping_of(&terms->outlines,
                                (Mapping){truth_at, &unused, {0, 1}, ALL_VALUES, .monotone = NO_VALUES}, sizeof unused);
    for (int64_t index = 0, total = element_total(call->output); index < total; index++) {
        for (int32_t i = 0; i < count; i++) {
            Term term = inputs[(index / inner * count + i) * inner + index % inner];
            addends[i] = (Addend){operands[i] = is_logical ? term_apply(terms, truth, term) : term, 1};
        }
        lifted->results[index] = call->code == TOSA_ARGMAX ? term_place(terms, operands, count, false)
                                 : call->code == TOSA_REDUCE_SUM
                                     ? term_sum(terms, sum, addends, count, 0)
                                     : (is_greatest ? term_maximum : term_minimum)(terms, operands, count);
    }
    return true;
}
