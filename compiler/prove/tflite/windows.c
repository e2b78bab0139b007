// Pools, reductions and bilinear resizes: sums and extremes without a filter.
#include "common/ref/tflite/window.h"
#include "compiler/prove/tflite/lifters.h"

typedef struct {
    int64_t divisor, low, high;
} Quotient;

static int32_t quotient_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const Quotient *quotient = parameters;
    return (int32_t)clamp64(rounded_quotient(a, quotient->divisor), quotient->low, quotient->high);
}

// `defined` is what the kernel's own sum can hold.
static Mapping *dividing(Terms *terms, int64_t divisor, StoredRange range, ValueRange defined) {
    Quotient quotient = {divisor, range.low, range.high};
    Mapping mapping = {
        quotient_at, &quotient, {min64(range.low, range.high), range.high}, defined, .monotone = defined};
    return mapping_of(&terms->outlines, mapping, sizeof quotient);
}

static Term plain_sum(Terms *terms, Mapping *mapping, const Term *operands, int count, int64_t constant, Addend *room) {
    for (int i = 0; i < count; i++)
        room[i] = (Addend){operands[i], 1};
    return term_sum(terms, mapping, room, count, constant);
}

bool lift_pool_2d(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    const Options *options = &lifted->op->options;
    Terms *terms = lifted->terms;
    Windows windows = windows_of(lifted->op, call->inputs[0], call->outputs[0], options->filter_h, options->filter_w);
    int64_t most = min64(windows.y.taps, windows.y.size) * min64(windows.x.taps, windows.x.size);
    if (is_real(call->inputs[0]) || !terms_have_room(terms, element_count(call->outputs[0]), most))
        return false;
    bool is_maximum = lifted->op->code == OP_MAX_POOL_2D;
    const Term *inputs = input_terms(lifted, 0);
    Term *results = output_terms(lifted), *operands = NEW_ARRAY(call->scratch, Term, most);
    Addend *room = NEW_ARRAY(call->scratch, Addend, most);
    for (WindowPlacement at = first_window(&windows); at.index < window_count(&windows); next_window(&windows, &at)) {
        if (at.y.end <= at.y.first || at.x.end <= at.x.first)
            return false;
        int64_t taps = (at.y.end - at.y.first) * (at.x.end - at.x.first);
        Mapping *mapping = dividing(terms, is_maximum ? 1 : taps, fused_range(call), type_range(4, true));
        for (int64_t c = 0; c < windows.depth; c++) {
            int count = 0;
            for (int64_t ky = at.y.first; ky < at.y.end; ky++)
                for (int64_t kx = at.x.first; kx < at.x.end; kx++)
                    operands[count++] = inputs[tap_element(&windows, &at, ky, kx) + c];
            *results++ = is_maximum ? term_apply(terms, mapping, term_maximum(terms, operands, count))
                                    : plain_sum(terms, mapping, operands, count, 0, room);
        }
    }
    return true;
}

// The input's terms, with those of each output together, or NULL.
static const Term *gather_reduced(const LiftedOperator *lifted, int64_t each) {
    const Call *call = &lifted->call;
    const Shape *shape = &call->inputs[0].tensor->shape;
    Shape kept = *shape;
    for (int64_t i = 0; shape->rank && i < element_count(call->inputs[1]); i++) {
        int axis;
        if (!require_axis(call, integer_at(call->inputs[1], i), shape->rank, &axis))
            return NULL;
        kept.dims[axis] = 1;
    }
    int64_t count = element_count(call->inputs[0]);
    if (shape_elements(&kept) != element_count(call->outputs[0]))
        return NULL;
    const Term *inputs = input_terms(lifted, 0);
    Term *gathered = NEW_ARRAY(call->scratch, Term, count);
    int32_t *taken = NEW_ARRAY(call->scratch, int32_t, shape_elements(&kept));
    for (int64_t i = 0; i < count; i++) {
        int64_t output = broadcast_index(&kept, shape, i);
        gathered[output * each + taken[output]++] = inputs[i];
    }
    return gathered;
}

bool lift_reduction(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    const Tensor *input = call->inputs[0].tensor, *output = call->outputs[0].tensor;
    Terms *terms = lifted->terms;
    OpCode code = lifted->op->code;
    int64_t count = element_total(output), each = element_total(input) / count;
    bool is_extreme = code == OP_REDUCE_MAX || code == OP_REDUCE_MIN;
    Multiplier multiplier = {0};
    if (!call->inputs[1].data || !each || !type_needs_scale(input->type) ||
        !(is_extreme || reduction_rescales(code, input, output, each, &multiplier)))
        return false;
    const Term *operands = gather_reduced(lifted, each);
    if (!operands)
        return false;
    Mapping *mapping = rescaling(terms, multiplier, false, whole_range(output));
    Addend *room = NEW_ARRAY(call->scratch, Addend, each);
    Term *results = output_terms(lifted);
    for (int64_t i = 0; i < count; i++, operands += each)
        results[i] = is_extreme
                         ? (code == OP_REDUCE_MAX ? term_maximum : term_minimum)(terms, operands, (int)each)
                         : plain_sum(terms, mapping, operands, (int)each, -each * tensor_zero_point(input), room);
    return true;
}

bool lift_arg_extreme(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    const Tensor *input = call->inputs[0].tensor;
    int64_t count = element_count(call->outputs[0]), each = element_total(input) / count;
    if (!call->inputs[1].data || element_count(call->inputs[1]) != 1 || !each || !type_needs_scale(input->type))
        return false;
    const Term *operands = gather_reduced(lifted, each);
    Term *results = output_terms(lifted);
    for (int64_t i = 0; operands && i < count; i++)
        results[i] = term_place(lifted->terms, operands + i * each, (int)each, lifted->op->code == OP_ARG_MIN);
    return operands;
}

// A uint8 resize works in floats. They are exact, and so the same as integers, while the weights have few bits.
static bool set_exact_weights(Neighbours *y, Neighbours *x) {
    enum { SPARE_BITS = 6 }; // of the 20 in two weights: the other 14, and 10 before the point, fill a float
    int zeros = 0;
    for (Neighbours *axis = y; axis; axis = axis == y ? x : NULL) {
        if (!(axis->real_weight >= -0.5F && axis->real_weight <= 1.5F))
            return false;
        axis->weight = (int64_t)(axis->real_weight * RESIZE_UNIT);
        if ((float)axis->weight != axis->real_weight * RESIZE_UNIT)
            return false;
        zeros += __builtin_ctzll((uint64_t)axis->weight | RESIZE_UNIT);
    }
    return zeros >= SPARE_BITS;
}

// The weights can lie outside the unit at an edge, but the two pixels are then one, so the result fits its type.
bool lift_resize_bilinear(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    Operand input = call->inputs[0], output = call->outputs[0];
    if (!type_needs_scale(input.tensor->type) || !terms_have_room(lifted->terms, element_count(output), 4))
        return false;
    const int64_t unit = (int64_t)RESIZE_UNIT * RESIZE_UNIT;
    StoredRange range = whole_range(output.tensor);
    Mapping *mapping = dividing(lifted->terms, unit, range, (ValueRange){range.low * unit, range.high * unit});
    int64_t height = dimension(input, 1), width = dimension(input, 2), depth = dimension(input, 3);
    const Term *inputs = input_terms(lifted, 0);
    Term *results = output_terms(lifted);
    for (int64_t row = 0; row < (int64_t)dimension(output, 0) * dimension(output, 1); row++) {
        Neighbours y = bilinear_neighbours(call, 1, row % dimension(output, 1));
        const Term *image = inputs + row / dimension(output, 1) * height * width * depth;
        for (int64_t column = 0; column < dimension(output, 2); column++) {
            Neighbours x = bilinear_neighbours(call, 2, column);
            if (input.tensor->type == TYPE_UINT8 && !set_exact_weights(&y, &x))
                return false;
            for (int64_t c = 0; c < depth; c++) {
                Addend corners[4];
                for (int n = 0; n < 4; n++)
                    corners[n] = (Addend){
                        image[((n % 2 ? y.second : y.first) * width + (n / 2 ? x.second : x.first)) * depth + c],
                        (int32_t)((n % 2 ? y.weight : RESIZE_UNIT - y.weight) *
                                  (n / 2 ? x.weight : RESIZE_UNIT - x.weight))};
                *results++ = term_sum(lifted->terms, mapping, corners, COUNT_OF(corners), 0);
            }
        }
    }
    return true;
}
