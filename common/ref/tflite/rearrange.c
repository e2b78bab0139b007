#include "common/ref/tflite/rearrange.h"

#include <string.h>

int64_t axis_stride(Operand operand, int axis) {
    return elements_between(&operand.tensor->shape, axis + 1, operand.tensor->shape.rank);
}

int64_t *add_axis(const Call *call, Rearrangement *plan, int64_t count) {
    if (count < 0 || count > element_count(call->outputs[0]) || plan->rank == MAX_RANK) {
        error_set(call->error, ERROR_REQUEST, "its parameters do not give its output's shape, %s",
                  shape_text(call->scratch, &call->outputs[0].tensor->shape));
        return NULL;
    }
    plan->counts[plan->rank] = count;
    return plan->offsets[plan->rank++] = scratch_array(call, count, sizeof(int64_t));
}

bool add_stepped_axis(const Call *call, Rearrangement *plan, Operand input, int axis, int64_t first, int64_t step,
                      int64_t count) {
    int64_t *offsets = add_axis(call, plan, count), stride = axis_stride(input, axis);
    if (!offsets)
        return false;
    for (int64_t i = 0, index = first; i < count; i++, index += step) {
        if (index < 0 || index >= dimension(input, axis))
            return FAIL(call->error, "it reaches outside axis %d of tensor '%s'", axis, input.tensor->name);
        offsets[i] = index * stride;
    }
    return true;
}

typedef struct {
    const Rearrangement *plan;
    int outer_rank; // the axes after these make one run of the input
    size_t element_bytes, run_bytes;
    const uint8_t *input;
    uint8_t *next;
    const void *padding;
} RearrangeWalk;

static void copy_axis(RearrangeWalk *walk, int axis, int64_t offset) {
    if (axis < walk->outer_rank) {
        const int64_t *offsets = walk->plan->offsets[axis];
        for (int64_t i = 0; i < walk->plan->counts[axis]; i++)
            copy_axis(walk, axis + 1, offset == OUTSIDE || offsets[i] == OUTSIDE ? OUTSIDE : offset + offsets[i]);
        return;
    }
    if (offset == OUTSIDE)
        fill_elements(walk->next, (int64_t)(walk->run_bytes / walk->element_bytes), (int)walk->element_bytes,
                      walk->padding);
    else if (walk->run_bytes == 1)
        *walk->next = walk->input[offset];
    else
        memmove(walk->next, walk->input + (size_t)offset * walk->element_bytes, walk->run_bytes);
    walk->next += walk->run_bytes;
}

static bool continues_run(const Rearrangement *plan, int axis, int64_t run) {
    for (int64_t i = 0; i < plan->counts[axis]; i++)
        if (plan->offsets[axis][i] != i * run)
            return false;
    return true;
}

bool rearrange(const Call *call, const Rearrangement *plan, Operand input, Operand output, const void *padding) {
    Shape shape = {.rank = plan->rank};
    for (int axis = 0; axis < plan->rank; axis++)
        shape.dims[axis] = (int32_t)plan->counts[axis];
    if (!require_elements(call, output, shape_elements(&shape)))
        return false;
    size_t bytes = (size_t)type_bytes(output.tensor->type);
    RearrangeWalk walk = {plan, plan->rank, bytes, bytes, input.data, output.data, padding};
    while (walk.outer_rank > 0 && continues_run(plan, walk.outer_rank - 1, (int64_t)(walk.run_bytes / bytes)))
        walk.run_bytes *= (size_t)plan->counts[--walk.outer_rank];
    copy_axis(&walk, 0, 0);
    return true;
}

bool broadcast(const Call *call, Operand input, Operand *stretched) {
    const Shape *from = &input.tensor->shape, *to = &call->outputs[0].tensor->shape;
    *stretched = input;
    if (shape_elements(from) == shape_elements(to))
        return true;
    Rearrangement plan = {0};
    for (int axis = 0; axis < to->rank; axis++) {
        int own = axis - (to->rank - from->rank);
        bool repeats = own < 0 || from->dims[own] == 1;
        if (repeats ? !add_axis(call, &plan, to->dims[axis])
                    : !add_stepped_axis(call, &plan, input, own, 0, 1, from->dims[own]))
            return false;
    }
    Tensor *tensor = arena_copy(call->scratch, input.tensor, sizeof *tensor);
    tensor->shape = *to;
    *stretched = (Operand){tensor, scratch_array(call, shape_elements(to), (size_t)type_bytes(tensor->type))};
    if (shape_elements(from) == 0)
        return require_elements(call, input, 1);
    return stretched->data && rearrange(call, &plan, input, *stretched, NULL);
}
