#include "compiler/cost/memo.h"

#include <math.h>

// Maps that run backwards need room below their start.
enum { STANDARD_ADDRESS = 1 << 30 };

// Layers of one shape share a choice if their weights compress about alike. The size of staged weights counts little.
enum { STAGED_PRECISION_BITS = 2, DIRECT_PRECISION_BITS = 5 };

typedef struct {
    int64_t stride_y, stride_x, stride_c;
    Extent extent;
    int32_t form;
} MapKey;

typedef struct {
    MapKey maps[PART_OPERANDS];
    Window y, x;
    int32_t kind, arithmetic, resize_steps[2], regions, computed_weight_bytes;
    int32_t simulations, max_depth, depth, traversal, encodings, values;
    float statistics[4];
    double cycles_per_byte;
} ChoiceKey;

static float rounded(float value, int bits) {
    int exponent;
    float fraction = frexpf(value, &exponent);
    return ldexpf(roundf(ldexpf(fraction, bits + 1)), exponent - bits - 1);
}

static WeightStatistics coarse_statistics(const BlockSearch *search, bool staged) {
    WeightStatistics coarse = *search->statistics;
    int bits = staged && !search->encodings ? STAGED_PRECISION_BITS : DIRECT_PRECISION_BITS;
    float share = rounded(1 - coarse.zero_share, bits - 1);
    coarse.bits_without_zeros =
        rounded(coarse.bits_without_zeros * (1 - coarse.zero_share) / fmaxf(share, 0x1p-20F), bits);
    coarse.zero_share = 1 - share;
    coarse.bits_with_zeros = rounded(coarse.bits_with_zeros, bits);
    coarse.bits_of_a_zero = rounded(coarse.bits_of_a_zero, 0);
    coarse.values = search->encodings & WEIGHTS_FAST ? coarse.values : 0;
    return coarse;
}

static MapKey map_key(const FeatureMap *map) {
    int32_t form = map->region | map->layout << 4 | map->element_bytes << 8 | map->arrangement << 16;
    return (MapKey){map->stride_y, map->stride_x, map->stride_c, map->extent, form};
}

static ChoiceKey choice_key(const BlockSearch *search, const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const Traversal *traversal = &search->traversal;
    ChoiceKey key = {
        {map_key(&operation->ifm), map_key(&operation->ifm2), map_key(&operation->ofm)},
        arithmetic->y,
        arithmetic->x,
        (int32_t)operation->kind,
        (int32_t)(arithmetic->upscale | arithmetic->accumulator << 2 | arithmetic->start << 4 |
                  arithmetic->operand_scaling << 6 | arithmetic->function << 8 | arithmetic->uses_scalar << 16 |
                  arithmetic->global_scale << 17 | arithmetic->always_divides << 18 | arithmetic->swap_operands << 19 |
                  search->has_scales << 20 | search->only_part_kernel_first << 21 | arithmetic->table_bytes << 24),
        {arithmetic->resize_x.numerator << 16 | arithmetic->resize_x.denominator,
         arithmetic->resize_y.numerator << 16 | arithmetic->resize_y.denominator},
        operation->weights[0].region << 8 | operation->scales[0].region,
        search->statistics ? 0 : (int32_t)operation->weights[0].length,
        search->simulations,
        search->max_depth,
        search->depth,
        traversal->micro_block.depth << 8 | traversal->encoding << 1 | traversal->part_kernel_first,
        search->encodings,
        .cycles_per_byte = search->cycles_per_byte};
    const WeightStatistics *statistics = search->statistics;
    if (statistics) {
        key.values = statistics->values;
        memcpy(key.statistics,
               (float[]){statistics->zero_share, statistics->bits_with_zeros, statistics->bits_without_zeros,
                         statistics->bits_of_a_zero},
               sizeof key.statistics);
    }
    return key;
}

static void forget_address(FeatureMap *map) {
    map->width0 = map->extent.width;
    map->height0 = map->height1 = map->extent.height;
    for (int tile = 0; tile < COUNT_OF(map->base); tile++)
        map->base[tile] = STANDARD_ADDRESS;
}

BlockChoice remembered_block(SearchMemo *memo, BlockSearch search, const Operation *operation) {
    WeightStatistics statistics;
    if (search.statistics) {
        statistics = coarse_statistics(&search, operation->weights[0].region != REGION_CONSTANTS);
        search.statistics = &statistics;
    }
    ChoiceKey key = choice_key(&search, operation);
    Bytes bytes = {(const uint8_t *)&key, sizeof key};
    const BlockChoice *known = memo_find(memo, MEMO_BLOCKS, bytes);
    if (known)
        return *known;
    Operation standard = *operation;
    forget_address(&standard.ifm);
    forget_address(&standard.ifm2);
    forget_address(&standard.ofm);
    for (int stream = 0; stream < MAX_STREAMS; stream++)
        standard.weights[stream].offset = 0;
    BlockChoice choice = search_blocks(&search, &standard);
    memo_keep(memo, MEMO_BLOCKS, bytes, &choice, sizeof choice);
    return choice;
}
