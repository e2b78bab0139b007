#include "sim/datapath/regions.h"

#include "common/base/integers.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int64_t start, end;
} Reach;

static bool check_reach(const Memory *memory, int region, Reach reach, const char *what, bool written, Error *error) {
    if (region >= REGION_COUNT || !memory->regions[region].data)
        return FAIL_CHECK(error, "the %s is in region %d, which is not mapped", what, region);
    if (reach.start < 0 || reach.end > (int64_t)memory->regions[region].size)
        return FAIL_CHECK(error, "the %s covers bytes %" PRId64 " to %" PRId64 " of region %d, which has only %zu",
                          what, reach.start, reach.end - 1, region, memory->regions[region].size);
    if (written && memory->regions[region].read_only)
        return FAIL_CHECK(error, "the %s is in region %d, which is read-only", what, region);
    return true;
}

// Widens a reach by `count` copies of itself that are `pitch` apart.
static Reach repeat_reach(Reach reach, int64_t count, int64_t pitch) {
    int64_t distance = (count - 1) * pitch;
    return (Reach){reach.start + min64(distance, 0), reach.end + max64(distance, 0)};
}

static Reach join_reaches(Reach a, Reach b) {
    return (Reach){min64(a.start, b.start), max64(a.end, b.end)};
}

static Reach pixel_reach(const FeatureMap *map) {
    int32_t whole = (map->extent.depth - 1) / BRICK_DEPTH;
    int64_t last = whole * brick_pitch(map);
    Reach reach = {last, last + (int64_t)(map->extent.depth - whole * BRICK_DEPTH) * map->element_bytes};
    if (whole == 0)
        return reach;
    return join_reaches(reach, repeat_reach((Reach){0, BRICK_DEPTH * map->element_bytes}, whole, brick_pitch(map)));
}

static Reach map_reach(const FeatureMap *map) {
    Reach pixel = pixel_reach(map), all = {INT64_MAX, INT64_MIN};
    for (int tile = 0; tile < 4; tile++) {
        int64_t left = min64(map->width0, map->extent.width);
        int64_t top = min64(tile & 1 ? map->height1 : map->height0, map->extent.height);
        int64_t width = tile & 1 ? map->extent.width - left : left, height = tile & 2 ? map->extent.height - top : top;
        if (width <= 0 || height <= 0)
            continue;
        Reach first = {map->base[tile] + pixel.start, map->base[tile] + pixel.end};
        all = join_reaches(all, repeat_reach(repeat_reach(first, width, pixel_pitch(map)), height, map->stride_y));
    }
    return all;
}

bool check_map(const Memory *memory, const FeatureMap *map, const char *what, bool written, Error *error) {
    return check_reach(memory, map->region, map_reach(map), what, written, error);
}

int64_t room_after_map(const Memory *memory, const FeatureMap *map) {
    return (int64_t)memory->regions[map->region].size - map_reach(map).end;
}

bool read_span(const Memory *memory, Span span, const char *what, Bytes *bytes, Error *error) {
    *bytes = (Bytes){0};
    if (span.length == 0)
        return true;
    if (!check_reach(memory, span.region, (Reach){span.offset, span.offset + span.length}, what, false, error))
        return false;
    *bytes = (Bytes){memory->regions[span.region].data + span.offset, (size_t)span.length};
    return true;
}

int64_t load_element(const uint8_t *address, int bytes, bool is_signed) {
    if (bytes == 1)
        return is_signed ? (int8_t)*address : *address;
    if (bytes == 2) {
        uint16_t half;
        memcpy(&half, address, sizeof half);
        return is_signed ? (int16_t)half : half;
    }
    uint32_t word;
    memcpy(&word, address, sizeof word);
    return is_signed ? (int64_t)(int32_t)word : (int64_t)word;
}

bool datapath_read_element(const FeatureMap *map, const Memory *memory, int32_t y, int32_t x, int32_t c,
                           int32_t *value) {
    int64_t offset = element_offset(map, y, x, c);
    Error outside;
    if (!check_reach(memory, map->region, (Reach){offset, offset + map->element_bytes}, "element", false, &outside))
        return false;
    *value = (int32_t)load_element(element_address(memory, map, y, x, c), map->element_bytes, map->is_signed);
    return true;
}

// How one side of a copy lays out its rows and planes.
typedef struct {
    int64_t offset, row_pitch, plane_pitch;
    Reach reach;
} Side;

static Side side_of(const Transfer *dma, Span span, bool has_gaps) {
    Side side = {.offset = span.offset,
                 .row_pitch = span.length + (has_gaps ? dma->skips[0] : 0),
                 .plane_pitch = span.length * transfer_rows(dma) + (has_gaps ? dma->skips[1] : 0)};
    side.reach = repeat_reach((Reach){span.offset, span.offset + span.length}, transfer_rows(dma), side.row_pitch);
    // No region is as large as the cap, which keeps the product within 64 bits.
    side.reach = repeat_reach(side.reach, transfer_planes(dma), min64(side.plane_pitch, 1LL << 46));
    return side;
}

// Of SHRAM, only the tables hold anything that outlasts an operation.
static void write_shram(const NpuConfig *npu, Memory *memory, int64_t offset, const uint8_t *source, int64_t length) {
    int64_t start = offset - (npu->banks * BANK_BYTES - TABLE_AREA_BYTES), skipped = max64(0, -start);
    if (skipped < length)
        memcpy(memory->tables + start + skipped, source + skipped, length - skipped);
}

bool run_transfer(const NpuConfig *npu, const Transfer *dma, Memory *memory, Error *error) {
    int64_t length = dma->source.length;
    if (length == 0 || transfer_rows(dma) == 0 || transfer_planes(dma) == 0)
        return true;
    Side from = side_of(dma, dma->source, dma->source_has_gaps);
    Side to = side_of(dma, dma->destination, !dma->source_has_gaps);
    bool to_shram = dma->destination.region == REGION_SHRAM;
    if (!check_reach(memory, dma->source.region, from.reach, "copy's source", false, error))
        return false;
    if (to_shram && to.reach.end > npu->banks * BANK_BYTES)
        return FAIL_CHECK(error, "the copy's destination ends at byte %" PRId64 " of SHRAM, which has only %d",
                          to.reach.end - 1, npu->banks * BANK_BYTES);
    if (!to_shram && !check_reach(memory, dma->destination.region, to.reach, "copy's destination", true, error))
        return false;

    for (int32_t plane = 0; plane < transfer_planes(dma); plane++)
        for (int32_t row = 0; row < transfer_rows(dma); row++) {
            const uint8_t *source = memory->regions[dma->source.region].data + from.offset + plane * from.plane_pitch +
                                    row * from.row_pitch;
            int64_t offset = to.offset + plane * to.plane_pitch + row * to.row_pitch;
            if (to_shram)
                write_shram(npu, memory, offset, source, length);
            else
                memmove(memory->regions[dma->destination.region].data + offset, source, length);
        }
    return true;
}
