// Matrix products, whose weights are the IFM2. With 8 bits they run as convolutions; this has what those lack.
#include "sim/datapath/inside.h"
#include "sim/datapath/results.h"

// One pixel's channels, less the zero point, which must leave them within 16 bits.
static void load_pixel(const Task *task, const FeatureMap *map, int32_t y, int32_t x, int16_t *values) {
    const uint8_t *brick = element_address(task->regions, map, y, x, 0);
    int16_t zero_point = (int16_t)map->zero_point;
    for (int32_t c = 0; c < map->extent.depth; c += BRICK_DEPTH, brick += brick_pitch(map)) {
        int count = (int)min64(BRICK_DEPTH, map->extent.depth - c);
        if (map->element_bytes == 1 && map->is_signed)
            for (int i = 0; i < count; i++)
                values[c + i] = (int16_t)((int8_t)brick[i] - zero_point);
        else
            for (int i = 0; i < count; i++)
                values[c + i] =
                    (int16_t)(load_element(brick + i * map->element_bytes, map->element_bytes, map->is_signed) -
                              zero_point);
    }
}

const int16_t *matmul_weights(Task *task, Error *error) {
    const FeatureMap *ifm2 = &task->operation->ifm2;
    size_t count = (size_t)ifm2->extent.width * ifm2->extent.depth;
    int16_t *weights = scratch_reserve(task->datapath, &task->datapath->weights, count * sizeof *weights, error);
    for (int32_t output = 0; weights && output < ifm2->extent.width; output++)
        load_pixel(task, ifm2, 0, output, weights + (int64_t)output * ifm2->extent.depth);
    return weights;
}

static bool fits_half(const FeatureMap *map) {
    ValueRange range = type_range(map->element_bytes, map->is_signed);
    return range.min - map->zero_point >= INT16_MIN && range.max - map->zero_point <= INT16_MAX;
}

bool multiplies_halves(const Operation *operation) {
    return operation->kind == OPERATION_MATMUL && operation->ifm2.element_bytes == 2 && fits_half(&operation->ifm) &&
           fits_half(&operation->ifm2) && operation->arithmetic.upscale == UPSCALE_NONE &&
           has_one_tap(&operation->arithmetic);
}

bool run_halves(Task *task, Error *error) {
    const FeatureMap *ifm = &task->operation->ifm;
    const Box box = task->box;
    int32_t depth = ifm->extent.depth;
    const int16_t *weights = matmul_weights(task, error);
    int16_t *inputs =
        weights ? scratch_reserve(task->datapath, &task->datapath->patch, depth * sizeof *inputs, error) : NULL;
    if (!inputs)
        return false;
    for (int32_t y = box.y; y < box.y + box.extent.height; y++)
        for (int32_t x = box.x; x < box.x + box.extent.width; x++) {
            load_pixel(task, ifm, y, x, inputs);
            task->datapath->kernels->multiply_rows(inputs, weights + (int64_t)box.c * depth, depth, box.extent.depth,
                                                   accumulators_at(task, y, x, box.c));
        }
    return true;
}
