#include "common/isa/u85/dialect.h"

#include "common/isa/u85/binding.h"

#include <stdlib.h>

// An axis that runs backwards starts at its lowest address, and is stored reversed.
static void turn_forwards(FeatureMap *map, int64_t *stride, int32_t length, Arrangement reversed) {
    if (*stride < 0 && length > 1) {
        map->base[0] += (length - 1) * *stride;
        if (map->height0 < map->extent.height)
            map->base[2] += (length - 1) * *stride;
        map->arrangement = (uint8_t)reversed;
    }
    *stride = llabs(*stride);
}

static void restate(Operation *operation) {
    Arithmetic *arithmetic = &operation->arithmetic;
    if (arithmetic->function == FUNCTION_TANH || arithmetic->function == FUNCTION_SIGMOID)
        arithmetic->function = arithmetic->function == FUNCTION_TANH ? FUNCTION_TANH_TABLE : FUNCTION_SIGMOID_TABLE;
    u85_restate(operation);
    FeatureMap *maps[] = {&operation->ifm, &operation->ifm2, &operation->ofm};
    for (int i = 0; i < COUNT_OF(maps); i++) {
        turn_forwards(maps[i], &maps[i]->stride_y, maps[i]->extent.height, STORE_REVERSED_H);
        turn_forwards(maps[i], &maps[i]->stride_x, maps[i]->extent.width, STORE_REVERSED_W);
    }
}

const Dialect u85_dialect = {.multiplier_bits = 31, .bias_bits = 48, .has_narrow_biases = true, .restate = restate};
