#include "common/isa/region_move.h"

static void move(const RegionMove *moves, uint8_t *region, int64_t *offsets, int count) {
    if (*region >= REGION_COUNT)
        return;
    for (int i = 0; i < count; i++)
        offsets[i] += moves[*region].shift;
    *region = moves[*region].region;
}

void operation_move(Operation *operation, const RegionMove moves[REGION_COUNT]) {
    FeatureMap *maps[] = {&operation->ifm, &operation->ifm2, &operation->ofm};
    Span *spans[] = {&operation->dma.source, &operation->dma.destination, &operation->dma.indices};
    for (int i = 0; i < COUNT_OF(maps); i++)
        if (!maps[i]->is_chained)
            move(moves, &maps[i]->region, maps[i]->base, COUNT_OF(maps[i]->base));
    for (int i = 0; i < COUNT_OF(spans); i++)
        move(moves, &spans[i]->region, &spans[i]->offset, 1);
    for (int i = 0; i < MAX_STREAMS; i++) {
        move(moves, &operation->weights[i].region, &operation->weights[i].offset, 1);
        move(moves, &operation->scales[i].region, &operation->scales[i].offset, 1);
    }
}
