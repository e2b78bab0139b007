// The steps that SOFTMAX and LOG_SOFTMAX share. A matrix is rows x depth, and what is known of each row is a vector.
#pragma once

#include "compiler/import/tflite/tables.h"
#include "compiler/ir/scaling.h"

// An operator's input or output as a dense matrix, with zero point 0.
Array as_matrix(Array array);

// A vector as a column, to broadcast along a matrix's rows.
Array as_column(Array vector);

Array row_maxima(Builder *builder, Array matrix);
Array row_sums(Builder *builder, Array matrix, int64_t most_terms); // as int32; longer rows are added up in pieces

// TFLite turns each distance below a row's maximum into an argument of exp with 26 bits after the point.
typedef struct {
    Scale scale;
    int32_t reach; // greater distances count for nothing
} Distances;

Distances byte_distances(double real_step);
int32_t distance_argument(const Distances *distances, int distance); // not positive

// values[distance] for each element of an 8-bit matrix, as int32.
Array look_up_distances(Builder *builder, Array matrix, Array maxima, const int32_t values[BYTE_VALUES]);

// exp of each element less its row's maximum, with 31 bits after the point, and each row's sum of those, with 19.
Array byte_exps(Builder *builder, Array matrix, Array maxima, const Distances *distances);
Array sum_of_exps(Builder *builder, Array exps);

// 1 / d with 29 bits after the point, for a d in [1/2, 1) with 31, rounded at each step as TFLite rounds.
Array newton_reciprocal(Builder *builder, Array d);
