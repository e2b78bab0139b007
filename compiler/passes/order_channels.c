// order-channels: the weight codec fits its code to each stretch of the stream, so it does better when neighbouring
// weights are of like size. An input channel's weights tend to be large or small together, and the channels between
// two convolutions may come in any order, so they are sorted by the weights that make and read them.
#include "compiler/ir/filters.h"
#include "compiler/passes/channels.h"

#include "compiler/passes/optimisations.h"
#include <math.h>
#include <stdlib.h>

// A rearrangement copies every weight, which is not worth the compiler's time for less than about 0.5% of their size.
#define LEAST_SAVING (1.0 / 32) // in bits for each weight

// A code that fits weights of this mean size takes about this many bits each, give or take a constant.
static double bits_for(double mean) {
    return log2(1 + mean);
}

typedef struct {
    double *bits;           // for each channel, of all the weights that make or read it
    double saving, weights; // in bits, if each channel had a code of its own; and their number
} WeightBitTally;

static void tally_sums(WeightBitTally *tally, const int32_t *sums, int32_t depth, double each) {
    double total = 0;
    for (int32_t c = 0; c < depth; c++) {
        double bits = each * bits_for(sums[c] / each);
        tally->bits[c] += bits;
        tally->saving -= bits;
        total += sums[c];
    }
    tally->saving += each * depth * bits_for(total / each / depth);
    tally->weights += each * depth;
}

// Either tally may be NULL. The weights of one output channel add up to no more than the accumulator allows.
static void tally_filter(Arena *scratch, const Filter *filter, int32_t depth, WeightBitTally *inputs,
                         WeightBitTally *outputs) {
    enum { MOST_PIXELS = INT32_MAX / UINT8_MAX };
    int64_t size = filter_row_size(filter), pixels = filter->outputs * size / depth;
    if (pixels > MOST_PIXELS)
        return;
    int32_t *restrict columns = NEW_ARRAY(scratch, int32_t, depth),
                      *rows = NEW_ARRAY(scratch, int32_t, filter->outputs);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        const int16_t *weights = filter->weights + pixel * depth;
        int32_t sum = 0;
        for (int32_t c = 0; c < depth; c++) {
            uint16_t magnitude = (uint16_t)(weights[c] > (int16_t)-weights[c] ? weights[c] : (int16_t)-weights[c]);
            columns[c] += magnitude;
            sum += magnitude;
        }
        rows[pixel * depth / size] += sum;
    }
    if (inputs)
        tally_sums(inputs, columns, depth, (double)pixels);
    if (outputs)
        tally_sums(outputs, rows, filter->outputs, (double)size);
}

static int by_bits(const void *left, const void *right, void *context) {
    const double *bits = context;
    int a = *(const int *)left, b = *(const int *)right;
    return bits[a] != bits[b] ? (bits[a] > bits[b]) - (bits[a] < bits[b]) : a - b;
}

static void sort_family(Arena *scratch, Family *family, double *bits) {
    int *order = NEW_ARRAY(scratch, int, family->depth);
    for (int32_t c = 0; c < family->depth; c++)
        order[c] = c;
    qsort_r(order, (size_t)family->depth, sizeof *order, by_bits, bits);
    family->count = family->depth;
    family->kept = order;
}

bool order_channels(Builder *builder) {
    Program *program = builder->program;
    Arena *scratch = builder->scratch;
    Families families = find_families(scratch, program);
    WeightBitTally *tallies = NEW_ARRAY(scratch, WeightBitTally, program->buffers.count);
    for (int buffer = 0; buffer < program->buffers.count; buffer++)
        if (families.of_buffer[buffer] == buffer && families.families[buffer].depth)
            tallies[buffer].bits = NEW_ARRAY(scratch, double, families.families[buffer].depth);
    FOR_EACH (part, &program->parts) {
        if (part->is_opaque || part->kind != OPERATION_CONV)
            continue;
        WeightBitTally *inputs = &tallies[families.of_buffer[part->input.buffer]];
        WeightBitTally *outputs = &tallies[families.of_buffer[part->output.buffer]];
        int32_t depth = inputs->bits ? family_of(&families, part->input.buffer)->depth : part->filter->inputs;
        tally_filter(scratch, part->filter, depth, inputs->bits ? inputs : NULL, outputs->bits ? outputs : NULL);
    }
    for (int buffer = 0; buffer < program->buffers.count; buffer++)
        if (tallies[buffer].saving > tallies[buffer].weights * LEAST_SAVING)
            sort_family(scratch, &families.families[buffer], tallies[buffer].bits);
    return rearrange_channels(builder, &families);
}
