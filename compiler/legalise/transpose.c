// A 1x1 pool can exchange height and width by writing through swapped strides. If the innermost axis moves, the pool
// has depth 1. A permutation of more axes is that pool repeated over the others, or a sequence of such exchanges.
#include "common/base/sort.h"
#include "compiler/legalise/pointwise.h"

#include <stdlib.h>

// The order in which the axes lie in memory, outermost first.
static void memory_order(const Array *array, int *order) {
    int64_t distances[MAX_AXES];
    for (int axis = 0; axis < array->rank; axis++) {
        order[axis] = axis;
        distances[axis] = llabs(array->strides[axis]);
    }
    sort_by_falling_key(order, array->rank, distances);
}

// The shape of `like`, lying in memory in the given order.
static Array laid_out(Array like, const int *order) {
    int64_t stride = type_bytes(like.type);
    like.offset = 0;
    for (int i = like.rank - 1; i >= 0; i--) {
        like.strides[order[i]] = stride;
        stride *= like.dims[order[i]];
    }
    return like;
}

// Each stage settles at least the innermost axis that is out of place, by exchanging the axes up to it with those
// between it and the settled ones. Returns how many arrays lie between `from` and `to`.
static int plan_stages(const Array *from, const Array *to, Array *stages) {
    int order[MAX_AXES] = {0}, wanted[MAX_AXES] = {0}, count = 0;
    memory_order(from, order);
    memory_order(to, wanted);
    for (int open = to->rank; open > 1; open--) {
        int position = 0, rotated[MAX_AXES];
        while (position < open - 1 && order[position] != wanted[open - 1])
            position++;
        if (position == open - 1)
            continue;
        for (int i = 0; i < open; i++)
            rotated[i] = order[(position + 1 + i) % open];
        for (int i = 0; i < open; i++)
            order[i] = rotated[i];
        stages[count++] = laid_out(*to, order);
    }
    return count > 0 ? count - 1 : 0;
}

void add_permuting_copy(Builder *builder, Array from, Array to) {
    const Limits *limits = target_limits(builder);
    for (int axis = to.rank - 1; axis >= 0; axis--)
        if (to.dims[axis] == 1 && to.rank > 4) {
            from = array_drop_axis(from, axis);
            to = array_drop_axis(to, axis);
        }
    Array stages[MAX_AXES];
    int count = plan_stages(&from, &to, stages);
    int64_t staged_cost = 0;
    for (int i = 0; count > 0 && i <= count; i++)
        staged_cost += copy_cost(limits, i ? stages[i - 1] : from, i < count ? stages[i] : to);
    if (count > 0 && !limits->rearranges && staged_cost < copy_cost(limits, from, to)) {
        for (int i = 0; i < count; i++) {
            stages[i].buffer = add_scratch(builder, array_elements(&to) * type_bytes(to.type));
            add_copy(builder, from, stages[i]);
            from = stages[i];
        }
    }
    add_copy(builder, from, to);
}
