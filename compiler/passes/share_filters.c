// share-filters: equal filters, and equal scale records, become one, which the scheduler then encodes and stores once.
// They come from unrolled recurrent layers, from the images of a batch and from the pieces of a split window.
#include "common/base/integers.h"
#include "common/base/map.h"
#include "compiler/ir/filters.h"
#include "compiler/passes/optimisations.h"

enum { SAMPLES = 256 }; // of a filter's weights: enough to tell nearly all apart without reading them whole

// Returns the first part that has come with this key.
static const Part *first_with(Builder *builder, Map *seen, Bytes key, const Part *part) {
    int *first = map_slot(builder->scratch, seen, key);
    if (*first < 0)
        *first = (int)(part - builder->program->parts.items);
    return &builder->program->parts.items[*first];
}

static void share_filter(Builder *builder, Map *seen, Part *part) {
    const Filter *filter = part->filter;
    int64_t count = filter->outputs * filter_row_size(filter), taken = min64(count, SAMPLES);
    struct {
        int32_t shape[4];
        int16_t samples[SAMPLES];
    } key = {{filter->outputs, filter->height, filter->width, filter->inputs}, {0}};
    for (int64_t i = 0; i < taken; i++)
        key.samples[i] = filter->weights[i * (count - 1) / max64(taken - 1, 1)];
    Bytes bytes = {(const uint8_t *)&key, sizeof key.shape + sizeof *key.samples * (size_t)taken};
    const Filter *earlier = first_with(builder, seen, bytes, part)->filter;
    if (earlier != filter && memcmp(earlier->weights, filter->weights, sizeof *filter->weights * (size_t)count) == 0)
        part->filter = earlier;
}

static void share_scales(Builder *builder, Map *seen, Part *part) {
    int32_t count = part->output.extent.depth;
    int64_t *key = NEW_ARRAY(builder->scratch, int64_t, 2 * count);
    for (int32_t c = 0; c < count; c++) {
        key[c] = part->scales[c].bias;
        key[count + c] = (int64_t)part->scales[c].scale.shift << 32 | part->scales[c].scale.multiplier;
    }
    part->scales = first_with(builder, seen, (Bytes){(const uint8_t *)key, sizeof *key * 2 * count}, part)->scales;
}

bool share_filters(Builder *builder) {
    Map filters = {0}, scales = {0};
    bool changed = false;
    FOR_EACH (part, &builder->program->parts) {
        const Filter *own_filter = part->filter;
        const ChannelScale *own_scales = part->scales;
        if (!part->is_opaque && part->filter)
            share_filter(builder, &filters, part);
        if (!part->is_opaque && part->scales)
            share_scales(builder, &scales, part);
        changed |= part->filter != own_filter || part->scales != own_scales;
    }
    return changed;
}
