// Access to the regions. Each check is made once for a whole operation, so that its loops need none.
#pragma once

#include "sim/datapath/datapath.h"

// In these, `what` names the operand for the ERROR_CHECK.
bool check_map(const Memory *memory, const FeatureMap *map, const char *what, bool written, Error *error);
bool read_span(const Memory *memory, Span span, const char *what, Bytes *bytes, Error *error);

static inline const uint8_t *region_end(const Region *regions, const FeatureMap *map) {
    return regions[map->region].data + regions[map->region].size;
}

static inline uint8_t *element_address(const Region *regions, const FeatureMap *map, int32_t y, int32_t x, int32_t c) {
    return regions[map->region].data + element_offset(map, y, x, c);
}

// Within a tile, both layouts are bricks of 16 channels that lie these many bytes apart.
static inline int64_t pixel_pitch(const FeatureMap *map) {
    return map->layout == LAYOUT_NHWC ? map->stride_x : BRICK_DEPTH * map->element_bytes;
}

static inline int64_t brick_pitch(const FeatureMap *map) {
    return map->layout == LAYOUT_NHWC ? BRICK_DEPTH * map->element_bytes : map->stride_c;
}

// Where the columns from `x` on stop being evenly spaced: at the tile's edge, or else at `end`.
static inline int32_t tile_end(const FeatureMap *map, int32_t x, int32_t end) {
    return x < map->width0 && map->width0 < end ? map->width0 : end;
}

// The second counts on the first, and fails only on an index.
bool check_transfer(const NpuConfig *npu, const Transfer *dma, const Memory *memory, Error *error);
bool run_transfer(const NpuConfig *npu, const Transfer *dma, Memory *memory, Error *error);
