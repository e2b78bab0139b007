#include "compiler/legalise/logic.h"

#include "compiler/legalise/pointwise.h"

Array as_bits(Array array) {
    array.type = type_bytes(array.type) == 1 ? TYPE_INT8 : array.type;
    array.zero_point = 0;
    return array;
}

static void add_plain(Builder *builder, OperationKind kind, Array a, Array b, Array output) {
    Part model = pointwise_model(kind, output.type);
    add_pointwise(builder, &model, a, &b, output);
}

void add_comparison(Builder *builder, const Part *model, Array a, Array b, Array booleans) {
    Array mask = temporary_array(builder, &booleans, TYPE_INT8, 0);
    add_pointwise(builder, model, a, &b, mask);
    add_plain(builder, OPERATION_AND, mask, scalar_array(builder, TYPE_INT8, 1), as_bits(booleans));
}

// The bits in which the two values differ are flipped in `other` where the mask is set.
void add_selection(Builder *builder, Array conditions, Array chosen, Array other, Array output) {
    output = as_bits(output);
    Array mask = temporary_array(builder, &conditions, output.type, 0);
    Array differences = temporary_array(builder, &output, output.type, 0);
    Array flips = temporary_array(builder, &output, output.type, 0);
    add_plain(builder, OPERATION_NOT_EQUAL, as_bits(conditions), scalar_array(builder, TYPE_INT8, 0), mask);
    add_plain(builder, OPERATION_XOR, as_bits(chosen), as_bits(other), differences);
    add_plain(builder, OPERATION_AND, differences, mask, flips);
    add_plain(builder, OPERATION_XOR, flips, as_bits(other), output);
}
