// drop-dead-channels: a channel that only meets weights of zero, or only feeds other such channels, is not computed.
#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/passes/channels.h"
#include "compiler/passes/optimisations.h"

// For each buffer whose family can change, which of its channels matter; otherwise NULL, and all do.
typedef bool *Needs;

static void need_weighted_inputs(Arena *scratch, const Filter *filter, const bool *outputs, bool *inputs,
                                 int32_t depth) {
    int64_t size = filter_row_size(filter);
    int16_t *any = NEW_ARRAY(scratch, int16_t, size);
    for (int32_t output = 0; output < filter->outputs; output++) {
        const int16_t *row = filter->weights + output * size;
        if (!outputs || outputs[output])
            for (int64_t i = 0; i < size; i++)
                any[i] = (int16_t)(any[i] | row[i]);
    }
    for (int64_t i = 0; i < size; i++)
        inputs[i % depth] |= any[i] != 0;
}

static bool ignores_input(const Part *part, int32_t channel) {
    WeightSums sums = part->filter ? filter_sums(part->filter, channel) : (WeightSums){1, 0};
    return sums.positive == 0 && sums.negative == 0;
}

static void need_inputs(Arena *scratch, Part *part, const Families *families, const Needs *needs) {
    const bool *outputs = needs[part->output.buffer];
    for (PartOperand operand = PART_INPUT; operand <= PART_INPUT2; operand++) {
        int buffer = part_view(part, operand)->buffer;
        if (buffer == NO_BUFFER || !needs[buffer])
            continue;
        int32_t depth = family_of(families, buffer)->depth;
        if (part->kind == OPERATION_CONV)
            need_weighted_inputs(scratch, part->filter, outputs, needs[buffer], depth);
        else
            for (int32_t c = 0; c < depth; c++)
                needs[buffer][c] |= depth == 1 || ((!outputs || outputs[c]) && !ignores_input(part, c));
    }
}

static void keep_needed(Arena *scratch, Family *family, const bool *needed) {
    int *kept = NEW_ARRAY(scratch, int, family->depth);
    for (int32_t c = 0; c < family->depth; c++)
        if (needed[c])
            kept[family->count++] = c;
    family->count += family->count == 0;
    family->kept = family->count < family->depth ? kept : NULL;
}

bool drop_dead_channels(Builder *builder) {
    Program *program = builder->program;
    Arena *scratch = builder->scratch;
    Families families = find_families(scratch, program);
    int buffers = program->buffers.count;
    Needs *needs = NEW_ARRAY(scratch, Needs, buffers);
    for (int buffer = 0; buffer < buffers; buffer++)
        if (family_of(&families, buffer)->depth)
            needs[buffer] = NEW_ARRAY(scratch, bool, family_of(&families, buffer)->depth);
    for (int i = program->parts.count - 1; i >= 0; i--)
        if (!program->parts.items[i].is_opaque)
            need_inputs(scratch, &program->parts.items[i], &families, needs);

    for (int buffer = 0; buffer < buffers; buffer++)
        for (int32_t c = 0; c < family_of(&families, buffer)->depth; c++)
            needs[families.of_buffer[buffer]][c] |= needs[buffer][c];
    for (int buffer = 0; buffer < buffers; buffer++)
        if (families.of_buffer[buffer] == buffer && needs[buffer])
            keep_needed(scratch, &families.families[buffer], needs[buffer]);
    return rearrange_channels(builder, &families);
}
