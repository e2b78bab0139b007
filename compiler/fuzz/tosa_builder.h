// Builds TOSA graphs in memory, for random networks and for tests. Each function returns the tensor that it adds.
#pragma once

#include "common/graph/tosa.h"

typedef struct {
    Arena *arena;
    Graph *graph;
} TosaBuilder;

TosaBuilder tosa_builder(Arena *arena, const char *name);

int tosa_add_input(TosaBuilder *builder, DataType type, Shape shape);
int tosa_add_constant(TosaBuilder *builder, DataType type, Shape shape, const int64_t *values);
int tosa_add_scalar(TosaBuilder *builder, DataType type, int64_t value);
int tosa_add_shape(TosaBuilder *builder, int count, const int64_t *values);

#define TOSA_INPUTS(...) ((IntList){(int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})), 0})

// `attributes` may be NULL.
int tosa_add_operator(TosaBuilder *builder, OpCode code, const TosaAttributes *attributes, IntList inputs,
                      DataType type, Shape shape);

// With one scale, rounding once.
int tosa_add_rescale(TosaBuilder *builder, int input, int32_t input_zero, int32_t multiplier, int shift, DataType type,
                     int32_t output_zero);
int tosa_add_transpose(TosaBuilder *builder, int input, const int32_t *perms);
int tosa_add_reshape(TosaBuilder *builder, int input, Shape shape);

// As a file may have them, so the graph must be written and read again. `first_values` may be NULL.
int tosa_add_variable(TosaBuilder *builder, DataType type, Shape shape, const int64_t *first_values);
void tosa_write_variable(TosaBuilder *builder, int value, int variable);

// Makes an output of every result that nothing reads.
Graph tosa_finish(TosaBuilder *builder);
