#include "common/isa/operation.h"

Box stored_box(const FeatureMap *map, Box box) {
    const Extent size = box.extent, whole = map->extent;
    switch (map->arrangement) {
    case STORE_WHC:
        return (Box){box.x, box.y, box.c, {size.width, size.height, size.depth}};
    case STORE_HCW:
        return (Box){box.y, box.c, box.x, {size.height, size.depth, size.width}};
    case STORE_WCH:
        return (Box){box.x, box.c, box.y, {size.width, size.depth, size.height}};
    case STORE_CHW:
        return (Box){box.c, box.y, box.x, {size.depth, size.height, size.width}};
    case STORE_CWH:
        return (Box){box.c, box.x, box.y, {size.depth, size.width, size.height}};
    case STORE_REVERSED_H:
        return (Box){whole.height - box.y - size.height, box.x, box.c, size};
    case STORE_REVERSED_W:
        return (Box){box.y, whole.width - box.x - size.width, box.c, size};
    case STORE_REVERSED_C:
        return (Box){box.y, box.x, whole.depth - box.c - size.depth, size};
    default:
        return box;
    }
}

FeatureMap stored_map(const FeatureMap *map) {
    FeatureMap stored = *map;
    if (map->arrangement)
        stored.extent = stored_box(map, (Box){.extent = map->extent}).extent;
    stored.arrangement = STORE_AS_COMPUTED;
    return stored;
}
