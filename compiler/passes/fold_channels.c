// fold-constant-channels: training leaves channels that never vary, because their weights are zero, their scale is
// tiny or their bias keeps them below a ReLU. This finds them by carrying each 8-bit channel's range of values through
// the program. Their own weights become zero, and what they add to a convolution moves into its bias.
#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/passes/channels.h"

#include "compiler/passes/optimisations.h"
#include <string.h>

enum { LONGEST_ROW = 16384 }; // of weights, so that the sums below fit 32 bits

typedef struct {
    int64_t low, high;
} ChannelBounds;

typedef struct {
    Builder *builder;
    const int32_t *depths;
    ChannelBounds **ranges; // for each buffer, NULL or one for each channel
} Analysis;

// What a tap on this channel can contribute, before its weight.
static ChannelBounds input_range(const Analysis *analysis, const Part *part, int32_t channel) {
    const View *input = &part->input;
    const ChannelBounds *known = analysis->ranges[input->buffer];
    ChannelBounds range = known ? known[channel % analysis->depths[input->buffer]]
                                : (ChannelBounds){type_min(input->type), type_max(input->type)};
    range = (ChannelBounds){range.low - input->zero_point, range.high - input->zero_point};
    if (has_weights(part->kind) && (part_is_padded(part) || part->arithmetic.upscale == UPSCALE_ZEROS))
        range = (ChannelBounds){min64(range.low, 0), max64(range.high, 0)};
    return range;
}

static int64_t stored_value(const Part *part, int32_t channel, int64_t sum) {
    const Arithmetic *arithmetic = &part->arithmetic;
    ChannelScale record = part->scales ? part->scales[channel] : (ChannelScale){0, arithmetic->scale};
    Scale scale = arithmetic->global_scale ? arithmetic->scale : record.scale;
    __int128 product = (__int128)(sum + record.bias) * scale.multiplier;
    int64_t scaled = arithmetic->rounding == ROUND_DOUBLE
                         ? scale_apply(sum + record.bias, scale)
                         : (int64_t)((product + (((__int128)1 << scale.shift) >> 1)) >> scale.shift);
    return clamp64(scaled + part->output.zero_point, arithmetic->min, arithmetic->max);
}

static ChannelBounds looked_up(const Part *part, ChannelBounds range) {
    DataType type = part->output.type;
    ChannelBounds result = {INT64_MAX, INT64_MIN};
    for (int64_t value = range.low; value <= range.high; value++) {
        int64_t entry = integer_load(part->table.data, type, value - type_min(type));
        result = (ChannelBounds){min64(result.low, entry), max64(result.high, entry)};
    }
    return result;
}

static ChannelBounds output_range(const Part *part, int32_t channel, ChannelBounds sums) {
    ChannelBounds range = {stored_value(part, channel, sums.low), stored_value(part, channel, sums.high)};
    return part->arithmetic.function == FUNCTION_TABLE ? looked_up(part, range) : range;
}

// Each input's range as twice its middle and twice its radius, which makes a row's range two dot products.
static ChannelBounds row_range(const int16_t *weights, const int16_t *middles, const int16_t *radii, int64_t count) {
    int32_t middle = 0, radius = 0;
    for (int64_t i = 0; i < count; i++) {
        int16_t weight = weights[i], negated = (int16_t)-weight;
        middle += weight * middles[i];
        radius += (int16_t)(weight > negated ? weight : negated) * radii[i];
    }
    return (ChannelBounds){((int64_t)middle - radius) / 2, ((int64_t)middle + radius) / 2};
}

// A part's filter and scale records, copied when they are first changed.
typedef struct {
    Arena *arena;
    Part *part;
    int16_t *weights;
    ChannelScale *scales;
} WeightEdit;

static void fold_weight(WeightEdit *edit, int32_t output, int64_t index, int64_t value) {
    const Filter *filter = edit->part->filter;
    if (filter->weights[index] == 0)
        return;
    if (!edit->weights) {
        edit->part->filter = filter_new(edit->arena, *filter, &edit->weights);
        memcpy(edit->weights, filter->weights, sizeof(int16_t) * (size_t)(filter->outputs * filter_row_size(filter)));
        edit->scales = arena_copy(edit->arena, edit->part->scales, sizeof(ChannelScale) * (size_t)filter->outputs);
        edit->part->scales = edit->scales;
    }
    edit->scales[output].bias += edit->weights[index] * value;
    edit->weights[index] = 0;
}

static void fold_filter(const Analysis *analysis, Part *part, ChannelBounds *outputs) {
    int64_t size = filter_row_size(part->filter);
    int16_t *middles = NEW_ARRAY(analysis->builder->scratch, int16_t, 2 * size), *radii = middles + size;
    IntList constant = {0};
    WeightEdit edit = {.arena = analysis->builder->arena, .part = part};
    for (int32_t output = 0; output < part->filter->outputs; output++) {
        if (output == 0 || part->kind == OPERATION_DEPTHWISE) {
            constant.count = 0;
            for (int i = 0; i < size; i++) {
                ChannelBounds range = input_range(analysis, part, output + i % part->filter->inputs);
                middles[i] = (int16_t)(range.low + range.high);
                radii[i] = (int16_t)(range.high - range.low);
                if (radii[i] == 0)
                    PUSH(analysis->builder->scratch, &constant, i);
            }
        }
        outputs[output] =
            output_range(part, output, row_range(part->filter->weights + output * size, middles, radii, size));
        FOR_EACH (i, &constant)
            fold_weight(&edit, output, output * size + *i, middles[*i] / 2);
        // Any inputs within their ranges give the same output, so those nearest to 0 will do.
        for (int64_t i = 0; i < size && outputs[output].low == outputs[output].high; i++)
            fold_weight(&edit, output, output * size + i,
                        clamp64(0, (middles[i] - radii[i]) / 2, (middles[i] + radii[i]) / 2));
    }
}

static void pool_ranges(const Analysis *analysis, const Part *part, ChannelBounds *outputs) {
    int64_t taps = part->kind == OPERATION_AVERAGE_POOL ? part->arithmetic.y.taps * part->arithmetic.x.taps : 1;
    ChannelBounds previous = {0};
    for (int32_t c = 0; c < part->output.extent.depth; c++) {
        ChannelBounds range = input_range(analysis, part, c);
        bool is_same = c > 0 && !part->scales && range.low == previous.low && range.high == previous.high;
        outputs[c] =
            is_same ? outputs[c - 1] : output_range(part, c, (ChannelBounds){range.low * taps, range.high * taps});
        previous = range;
    }
}

static bool is_byte_view(const View *view) {
    return type_bytes(view->type) == 1 && view->zero_point >= type_min(view->type) &&
           view->zero_point <= type_max(view->type);
}

static void analyse_part(Analysis *analysis, Part *part) {
    int buffer = part->output.buffer;
    int32_t depth = part->output.extent.depth;
    ChannelBounds *outputs = NEW_ARRAY(analysis->builder->scratch, ChannelBounds, depth);
    bool in_bytes = is_byte_view(&part->input) && is_byte_view(&part->output);
    bool is_pool = part->kind == OPERATION_MAX_POOL || part->kind == OPERATION_AVERAGE_POOL;
    if (in_bytes && part->filter && filter_row_size(part->filter) <= LONGEST_ROW)
        fold_filter(analysis, part, outputs);
    else if (in_bytes && is_pool && !is_whole_part(part) && !part->arithmetic.always_divides &&
             part->arithmetic.global_scale)
        pool_ranges(analysis, part, outputs);
    else
        for (int32_t c = 0; c < depth; c++)
            outputs[c] = (ChannelBounds){type_min(part->output.type), type_max(part->output.type)};
    if (!analysis->depths[buffer])
        return;
    const ChannelBounds *earlier = analysis->ranges[buffer]; // from the buffer's other writers
    for (int32_t c = 0; earlier && c < depth; c++)
        outputs[c] = (ChannelBounds){min64(outputs[c].low, earlier[c].low), max64(outputs[c].high, earlier[c].high)};
    analysis->ranges[buffer] = outputs;
}

bool fold_constant_channels(Builder *builder) {
    Program *program = builder->program;
    Analysis analysis = {builder, buffer_depths(builder->scratch, program),
                         NEW_ARRAY(builder->scratch, ChannelBounds *, program->buffers.count)};
    bool changed = false;
    FOR_EACH (part, &program->parts) {
        const Filter *before = part->filter;
        if (!part->is_opaque)
            analyse_part(&analysis, part);
        changed |= part->filter != before;
    }
    return changed;
}
