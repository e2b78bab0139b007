// The shapes of the operators that work along a sequence.
#include "common/graph/inference.h"

static bool expect_matrix(ShapeInference *inference, int position, const char *what, int64_t rows, int64_t columns) {
    const Tensor *tensor = operand(inference, position);
    if (tensor && tensor->shape.rank == 2 && tensor->shape.dims[0] == rows && tensor->shape.dims[1] == columns)
        return true;
    return REFUSE(inference, "its %s must have the shape [%lld,%lld]", what, (long long)rows, (long long)columns);
}

bool infer_svdf(ShapeInference *inference) {
    if (!rule_expect_rank(inference, 0, 2, 2) || !rule_expect_rank(inference, SVDF_OPERAND_AGES, 2, 2))
        return false;
    const Shape *ages = &operand(inference, SVDF_OPERAND_AGES)->shape;
    int64_t filters = ages->dims[0], rank = inference->options->rank;
    if (rank < 1 || filters % rank)
        return REFUSE(inference, "its rank, %lld, does not divide its %lld filters", (long long)rank,
                      (long long)filters);
    return expect_matrix(inference, SVDF_OPERAND_FEATURES, "feature weights", filters, inference->in->dims[1]) &&
           expect_matrix(inference, SVDF_OPERAND_HISTORY, "state", inference->in->dims[0], shape_elements(ages)) &&
           (operand(inference, SVDF_OPERAND_HISTORY)->is_variable ||
            REFUSE(inference, "its state must be a variable")) &&
           rule_expect_elements(inference, SVDF_OPERAND_BIAS, filters / rank) &&
           rule_set_extent(inference, 1, filters / rank);
}

bool infer_cumsum(ShapeInference *inference) {
    const Tensor *axis = operand(inference, 1);
    int resolved;
    return rule_expect_elements(inference, 1, 1) &&
           (!axis->data || rule_resolve_axis(inference, rule_index_at(axis, 0), inference->in->rank, &resolved));
}

bool infer_update_slice(ShapeInference *inference) {
    const Shape *whole = inference->in, *update = &operand(inference, 1)->shape;
    if (!rule_expect_rank(inference, 1, whole->rank, whole->rank) || !rule_expect_elements(inference, 2, whole->rank))
        return false;
    for (int axis = 0; axis < whole->rank; axis++)
        if (update->dims[axis] > whole->dims[axis])
            return REFUSE(inference, "its update %s does not fit in %s", SHAPE_TEXT(inference, update),
                          SHAPE_TEXT(inference, whole));
    return true;
}
