// Kernels that combine or rank the elements along axes.
#include "common/ref/pte/call.h"

#include <math.h>
#include <stdlib.h>

enum { REDUCE_SUM, REDUCE_MEAN, REDUCE_PRODUCT, REDUCE_ANY, REDUCE_LARGEST, REDUCE_SMALLEST };
enum { PROBABILITIES, LOGARITHMS };

// A bit for each axis that argument 1 names: one, a list, or, with none or an empty list, all.
static bool read_axes(const PteCall *call, unsigned *axes) {
    const PteArgument *given = &call->arguments[1];
    bool is_one = given->value.kind == PTE_INTEGER && call->kernel->signature[1] != '?';
    int count = is_one ? 1 : given->integers ? given->value.count : 0;
    *axes = count ? 0 : ~0U;
    for (int i = 0; i < count; i++) {
        AroundAxis around;
        if (!around_axis(call, &call->in->shape, is_one ? given->value.integer : given->integers[i], &around))
            return false;
        *axes |= 1U << around.axis;
    }
    return true;
}

// Whether element `a` comes before `b`. PyTorch takes NaN for the largest, except that it also wins a minimum.
static bool outranks(const PteArray *array, int64_t a, int64_t b, bool largest) {
    if (!type_is_real(array->type))
        return largest ? integer_at(array, a) > integer_at(array, b) : integer_at(array, a) < integer_at(array, b);
    double x = real_at(array, a), y = real_at(array, b);
    return !isnan(y) && (isnan(x) || (largest ? x > y : x < y));
}

// What is known of the elements that go into one result.
typedef struct {
    int64_t count, best, best_position;
    uint64_t integer_sum, integer_product;
    double sum, product;
    double mean, squares; // of the distances from the mean, kept up by Welford's method
    bool any;
} Reduced;

static Reduced *reduce_elements(const PteCall *call) {
    const PteArray *in = call->in;
    unsigned axes;
    if (!read_axes(call, &axes))
        return NULL;
    Shape kept = in->shape;
    for (int axis = 0; axis < kept.rank; axis++)
        kept.dims[axis] = axes >> axis & 1 ? 1 : kept.dims[axis];
    Stepping stepping;
    if (!expect_count(call, call->out, shape_elements(&kept)) ||
        !broadcast_stepping(call, &kept, &in->shape, &stepping))
        return NULL;
    Reduced *all = NEW_ARRAY(call->arena, Reduced, array_count(call->out));
    for (int64_t i = 0, count = array_count(call->out); i < count; i++)
        all[i] = (Reduced){.integer_product = 1, .product = 1};
    for (Walk at = walk_start(&in->shape); at.left; walk_step(&at)) {
        Reduced *one = &all[stepped(&stepping, &at)];
        if (!one->count || outranks(in, at.flat, one->best, call->kernel->variant == REDUCE_LARGEST)) {
            one->best = at.flat;
            one->best_position = one->count;
        }
        one->count++;
        double value = real_at(in, at.flat), distance = value - one->mean;
        one->sum += value;
        one->product *= value;
        one->mean += distance / (double)one->count;
        one->squares += distance * (value - one->mean);
        one->integer_sum += (uint64_t)integer_at(in, at.flat);
        one->integer_product *= (uint64_t)integer_at(in, at.flat);
        one->any |= value != 0;
    }
    return all;
}

static bool reduce(const PteCall *call) {
    const Reduced *all = reduce_elements(call);
    int how = call->kernel->variant;
    for (int64_t i = 0, count = array_count(call->out); all && i < count; i++) {
        if (how == REDUCE_ANY)
            set_integer(call->out, i, all[i].any);
        else if ((how == REDUCE_SUM || how == REDUCE_PRODUCT) && !type_is_real(call->out->type))
            set_integer(call->out, i, (int64_t)(how == REDUCE_SUM ? all[i].integer_sum : all[i].integer_product));
        else if (how == REDUCE_PRODUCT)
            set_real(call->out, i, all[i].product);
        else if (how == REDUCE_SUM || how == REDUCE_MEAN)
            set_real(call->out, i, all[i].sum / (how == REDUCE_MEAN ? (double)all[i].count : 1));
        else if (all[i].count)
            copy_element(call->out, i, call->in, all[i].best);
    }
    return all != NULL;
}

// Argument 2 is taken from the count: a number, or whether to take 1, as by default.
static bool variance(const PteCall *call) {
    if (is_given(call, 2) && !expect_count(call, array_argument(call, 2), 1))
        return false;
    double correction = is_given(call, 2) ? real_at(array_argument(call, 2), 0) : 1;
    const Reduced *all = reduce_elements(call);
    for (int64_t i = 0, count = array_count(call->out); all && i < count; i++)
        set_real(call->out, i, all[i].squares / fmax((double)all[i].count - correction, 0));
    return all != NULL;
}

static bool write_positions(const PteCall *call, const PteArray *positions) {
    const Reduced *all = reduce_elements(call);
    int64_t count = array_count(call->out);
    if (!all || !expect_count(call, positions, count))
        return false;
    for (int64_t i = 0; i < count; i++)
        set_integer(positions, i, all[i].best_position);
    return true;
}

static bool position_of_best(const PteCall *call) {
    return write_positions(call, call->out);
}

static bool best_and_position(const PteCall *call) {
    return reduce(call) && write_positions(call, array_argument(call, 4));
}

// The index of the first element of each line along an axis, which then goes on in steps of `inner`.
static int64_t line_start(AroundAxis around, int64_t line, int64_t size) {
    return line / around.inner * size * around.inner + line % around.inner;
}

static int64_t line_count(AroundAxis around) {
    return around.size ? around.outer * around.inner : 0;
}

typedef struct {
    double value;
    int64_t position;
} RankedElement;

static int larger_first(const void *first, const void *second) {
    const RankedElement *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value ? -1 : 1) : a->position < b->position ? -1 : 1;
}

// Of equal elements the earlier comes first. PyTorch leaves that open.
static bool top_k(const PteCall *call) {
    const PteArray *positions = array_argument(call, 6);
    int64_t k = integer_argument(call, 1);
    AroundAxis around;
    if (!around_axis(call, &call->in->shape, integer_argument(call, 2), &around))
        return false;
    if (k < 0 || k > around.size)
        return FAIL(call->error, "it asks for %lld of %lld elements", (long long)k, (long long)around.size);
    if (!expect_count(call, call->out, around.outer * k * around.inner) ||
        !expect_shape(call, positions, &call->out->shape))
        return false;
    RankedElement *ranked = NEW_ARRAY(call->arena, RankedElement, line_count(around) ? around.size : 0);
    for (int64_t line = 0; line < line_count(around); line++) {
        int64_t from = line_start(around, line, around.size), to = line_start(around, line, k);
        for (int64_t i = 0; i < around.size; i++) {
            double value = real_at(call->in, from + i * around.inner);
            value = isnan(value) ? INFINITY : value;
            ranked[i] = (RankedElement){integer_argument(call, 3) ? value : -value, i};
        }
        qsort(ranked, (size_t)around.size, sizeof *ranked, larger_first);
        for (int64_t i = 0; i < k; i++) {
            copy_element(call->out, to + i * around.inner, call->in, from + ranked[i].position * around.inner);
            set_integer(positions, to + i * around.inner, ranked[i].position);
        }
    }
    return true;
}

static bool along_lines(const PteCall *call, AroundAxis *around) {
    return around_axis(call, &call->in->shape, integer_argument(call, 1), around) &&
           expect_shape(call, call->out, &call->in->shape);
}

static bool softmax(const PteCall *call) {
    AroundAxis around;
    if (!along_lines(call, &around))
        return false;
    for (int64_t line = 0; line < line_count(around); line++) {
        int64_t first = line_start(around, line, around.size), end = first + around.size * around.inner;
        double largest = -INFINITY, sum = 0;
        for (int64_t i = first; i < end; i += around.inner)
            largest = fmax(largest, real_at(call->in, i));
        for (int64_t i = first; i < end; i += around.inner)
            sum += exp(real_at(call->in, i) - largest);
        for (int64_t i = first; i < end; i += around.inner) {
            double shifted = real_at(call->in, i) - largest;
            set_real(call->out, i, call->kernel->variant == LOGARITHMS ? shifted - log(sum) : exp(shifted) / sum);
        }
    }
    return true;
}

static bool running_sum(const PteCall *call) {
    AroundAxis around;
    if (!along_lines(call, &around))
        return false;
    for (int64_t line = 0; line < line_count(around); line++) {
        int64_t first = line_start(around, line, around.size), end = first + around.size * around.inner;
        uint64_t integer_sum = 0;
        double sum = 0;
        for (int64_t i = first; i < end; i += around.inner)
            if (type_is_real(call->out->type))
                set_real(call->out, i, sum += real_at(call->in, i));
            else
                set_integer(call->out, i, (int64_t)(integer_sum += (uint64_t)integer_at(call->in, i)));
    }
    return true;
}

const PteKernel pte_reduce_kernels[] = {
    {"aten::sum.IntList_out", "Tl??O", reduce, .variant = REDUCE_SUM},
    {"aten::mean.out", "Tl??O", reduce, .variant = REDUCE_MEAN},
    {"aten::mean.dtype_out", "T?O", reduce, .variant = REDUCE_MEAN},
    {"aten::prod.out", "T?O", reduce, .variant = REDUCE_PRODUCT},
    {"aten::prod.int_out", "TI??O", reduce, .variant = REDUCE_PRODUCT},
    {"aten::var.out", "TlI?O", .run = variance},
    {"aten::var.correction_out", "Tln?O", .run = variance},
    {"aten::max.unary_out", "TO", reduce, .variant = REDUCE_LARGEST},
    {"aten::min.unary_out", "TO", reduce, .variant = REDUCE_SMALLEST},
    {"aten::any.out", "TI?O", reduce, .variant = REDUCE_ANY},
    {"aten::any.dims_out", "Tl?O", reduce, .variant = REDUCE_ANY},
    {"aten::any.all_out", "TO", reduce, .variant = REDUCE_ANY},
    {"aten::amax.out", "TL?O", reduce, .variant = REDUCE_LARGEST},
    {"aten::amin.out", "TL?O", reduce, .variant = REDUCE_SMALLEST},
    {"aten::argmax.out", "Ti?O", position_of_best, .variant = REDUCE_LARGEST},
    {"aten::argmin.out", "Ti?O", position_of_best, .variant = REDUCE_SMALLEST},
    {"aten::max.dim_max", "TI?OO", best_and_position, .variant = REDUCE_LARGEST},
    {"aten::min.dim_min", "TI?OO", best_and_position, .variant = REDUCE_SMALLEST},
    {"aten::topk.values", "TIII?OO", .run = top_k},
    {"aten::_softmax.out", "TI?O", softmax, .variant = PROBABILITIES},
    {"aten::_log_softmax.out", "TI?O", softmax, .variant = LOGARITHMS},
    {"aten::cumsum.out", "TI?O", .run = running_sum},
    {0},
};
