#include "common/graph/inference.h"

#include "common/base/integers.h"

static const char *operand_name(const ShapeInference *inference, int position) {
    const OperatorRule *rule = operator_rule(inference->op->code);
    const char *name = position < MOST_NAMED_OPERANDS ? rule->operands[position].name : NULL;
    return name ? name : arena_printf(inference->scratch, "input %d", position);
}

int64_t rule_index_at(const Tensor *indices, int64_t position) {
    return clamp64(integer_load(indices->data, indices->type, position), -(INT64_C(1) << 31), INT64_C(1) << 31);
}

bool rule_is_computed(ShapeInference *inference, int position) {
    if (operand(inference, position)->data)
        return false;
    inference->result->known = false;
    return true;
}

bool rule_expect_rank(ShapeInference *inference, int position, int least, int most) {
    const Shape *shape = &operand(inference, position)->shape;
    if (shape->rank >= least && shape->rank <= most)
        return true;
    const char *range = most > least ? arena_printf(inference->scratch, " to %d", most) : "";
    return REFUSE(inference, "its %s must have %d%s dimensions, not the shape %s", operand_name(inference, position),
                  least, range, SHAPE_TEXT(inference, shape));
}

bool rule_expect_elements(ShapeInference *inference, int position, int64_t count) {
    const Tensor *tensor = operand(inference, position);
    if (!tensor || shape_elements(&tensor->shape) == count)
        return true;
    return REFUSE(inference, "its %s must have %lld element%s, not the shape %s", operand_name(inference, position),
                  (long long)count, count == 1 ? "" : "s", SHAPE_TEXT(inference, &tensor->shape));
}

bool rule_resolve_axis(ShapeInference *inference, int64_t given, int rank, int *axis) {
    if (given < -rank || given >= rank)
        return REFUSE(inference, "there is no axis %lld among %d dimensions", (long long)given, rank);
    *axis = (int)(given < 0 ? given + rank : given);
    return true;
}

bool rule_set_extent(ShapeInference *inference, int axis, int64_t extent) {
    if (extent < 1 || extent > INT32_MAX)
        return REFUSE(inference, "from an input of %s, dimension %d of its output would be %lld",
                      SHAPE_TEXT(inference, inference->in), axis, (long long)extent);
    inference->out->dims[axis] = (int32_t)extent;
    return true;
}

bool rule_append_extent(ShapeInference *inference, int64_t extent) {
    if (inference->out->rank == MAX_RANK)
        return REFUSE(inference, "its output would have more than the limit of %d dimensions", MAX_RANK);
    return rule_set_extent(inference, inference->out->rank++, extent);
}

bool rule_broadcast_with(ShapeInference *inference, const Shape *other) {
    Shape own = *inference->out;
    int rank = inference->out->rank = (int)max64(own.rank, other->rank);
    for (int back = 1; back <= rank; back++) {
        int32_t a = back <= own.rank ? own.dims[own.rank - back] : 1;
        int32_t b = back <= other->rank ? other->dims[other->rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return REFUSE(inference, "the shapes %s and %s do not broadcast", SHAPE_TEXT(inference, &own),
                          SHAPE_TEXT(inference, other));
        inference->out->dims[rank - back] = a == 1 ? b : a;
    }
    return true;
}
