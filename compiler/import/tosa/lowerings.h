// The lowerings of TOSA's operators. Each gives its output an array, or returns false with the reason set.
#pragma once

#include "compiler/import/tosa/importer.h"

// On failure, this sets the builder's refusal.
void lower_tosa_operator(Builder *builder, const Operator *op);

// Gives each tensor its producer, its readers and the tensor that stands for it.
void survey_values(Builder *builder);

// These find what can be known of an output when compiling. The first two say whether they did.
bool fold_tosa_constants(Builder *builder, const Operator *op);
bool find_byte_mapping(Builder *builder, const Operator *op);
void find_magnitude(Builder *builder, const Operator *op);

bool lower_byte_mapping(Builder *builder, const Operator *op);

// Each can compute the RESCALE that follows it too. If it returns false with no reason set, it has given no tensor an
// array, and the two are lowered apart.
typedef bool RescaledLowering(Builder *builder, const Operator *op, const Rescaling *rescaling);
RescaledLowering lower_tosa_convolution, lower_tosa_matmul, lower_tosa_sum;
RescaledLowering lower_narrow_add, lower_narrow_mul, lower_narrow_extreme, lower_narrow_abs, lower_narrow_table;

typedef bool TosaLowering(Builder *builder, const Operator *op);
TosaLowering lower_tosa_pool, lower_tosa_resize, lower_tosa_extreme, lower_tosa_argmax;
TosaLowering lower_tosa_rescale, lower_tosa_cast, lower_tosa_clamp, lower_tosa_table, lower_tosa_integer;
TosaLowering lower_tosa_comparison, lower_tosa_select, lower_tosa_bitwise, lower_tosa_shift;
TosaLowering lower_tosa_view, lower_tosa_reshape, lower_tosa_repeat, lower_tosa_pad, lower_tosa_concat;
TosaLowering lower_tosa_gather, lower_tosa_scatter, lower_computed_table;

// The elementwise operands of an operator, in one order.
typedef struct {
    AxisOrder order;
    Array inputs[3];
} OrderedOperands;

OrderedOperands ordered_operands(Builder *builder, const Operator *op);

// output = (input - its zero point) * scale + output's zero point, for any types that the NPU has.
void add_scaling(Builder *builder, Array input, Scale scale, Rounding rounding, Array output);

// A CONV part with scale records, but no bias, views, windows or filter yet.
Part weighted_model(Builder *builder, const Rescaling *rescaling, int64_t channels, ChannelScale **records);

// rows[m][k] and weights[n][k] give output[m][n]. `model` has the scale records and the rounding.
bool add_matrix_product(Builder *builder, const Part *model, Array rows, Array weights, Array output);
