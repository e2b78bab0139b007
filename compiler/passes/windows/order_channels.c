// order-channels: the weight codec fits its code to each stretch of the stream, so it does better when neighbouring
// weights are of like size. An input channel's weights tend to be large or small together, and the channels between
// two convolutions may come in any order, so they are sorted by the weights that read them.
#include "compiler/passes/windows/channels.h"
#include "compiler/passes/windows/filters.h"
#include "compiler/passes/windows/operators.h"

#include <math.h>
#include <stdlib.h>

static void add_input_sizes(Arena *scratch, const Filter *filter, int32_t depth, double *keys) {
    int32_t *sums = NEW_ARRAY(scratch, int32_t, depth);
    int64_t rows = filter->outputs * filter_row_size(filter) / depth;
    for (int64_t row = 0; row < rows; row++)
        for (int32_t c = 0; c < depth; c++)
            sums[c] += abs(filter->weights[row * depth + c]);
    for (int32_t c = 0; c < depth; c++)
        keys[c] += (double)rows * log(1 + (double)sums[c] / (double)rows);
}

static void add_output_sizes(const Filter *filter, double *keys) {
    double size = (double)filter_row_size(filter);
    for (int32_t c = 0; c < filter->outputs; c++) {
        WeightSums sums = filter_sums(filter, c);
        keys[c] += size * log(1 + (double)(sums.positive - sums.negative) / size);
    }
}

static int by_key(const void *left, const void *right, void *context) {
    const double *keys = context;
    int a = *(const int *)left, b = *(const int *)right;
    return keys[a] != keys[b] ? (keys[a] > keys[b]) - (keys[a] < keys[b]) : a - b;
}

void order_channels(Builder *builder) {
    Program *program = builder->program;
    Arena *scratch = builder->scratch;
    Families families = find_families(scratch, program);
    double **keys = NEW_ARRAY(scratch, double *, program->buffers.count);
    for (int buffer = 0; buffer < program->buffers.count; buffer++)
        if (families.of_buffer[buffer] == buffer && families.families[buffer].depth)
            keys[buffer] = NEW_ARRAY(scratch, double, families.families[buffer].depth);
    FOR_EACH (part, &program->parts) {
        if (part->on_cpu || part->kind != OPERATION_CONV)
            continue;
        int input = families.of_buffer[part->input.buffer], output = families.of_buffer[part->output.buffer];
        if (keys[input])
            add_input_sizes(scratch, part->filter, families.families[input].depth, keys[input]);
        if (keys[output])
            add_output_sizes(part->filter, keys[output]);
    }
    for (int buffer = 0; buffer < program->buffers.count; buffer++) {
        Family *family = &families.families[buffer];
        if (!keys[buffer])
            continue;
        int *order = NEW_ARRAY(scratch, int, family->depth);
        for (int32_t c = 0; c < family->depth; c++)
            order[c] = c;
        qsort_r(order, (size_t)family->depth, sizeof *order, by_key, keys[buffer]);
        family->count = family->depth;
        family->kept = order;
    }
    rearrange_channels(builder, &families);
}
