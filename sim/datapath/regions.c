#include "sim/datapath/regions.h"

#include "common/isa/footprint.h"
#include "sim/datapath/kernels/arithmetic.h"

#include <inttypes.h>
#include <string.h>

static bool check_reach(const Memory *memory, int region, Interval reach, const char *what, bool written,
                        Error *error) {
    if (region >= REGION_COUNT || !memory->regions[region].data)
        return FAIL_CHECK(error, "the %s is in region %d, which is not mapped", what, region);
    if (reach.start < 0 || reach.end > (int64_t)memory->regions[region].size)
        return FAIL_CHECK(error, "the %s covers bytes %" PRId64 " to %" PRId64 " of region %d, which has only %zu",
                          what, reach.start, reach.end - 1, region, memory->regions[region].size);
    if (written && memory->regions[region].read_only)
        return FAIL_CHECK(error, "the %s is in region %d, which is read-only", what, region);
    return true;
}

bool check_map(const Memory *memory, const FeatureMap *map, const char *what, bool written, Error *error) {
    if (map_storage(map) != STORAGE_MEMORY)
        return true;
    Footprint footprint;
    footprint_of_map(&footprint, map);
    return check_reach(memory, map->region, footprint.bounds, what, written, error);
}

bool read_span(const Memory *memory, Span span, const char *what, Bytes *bytes, Error *error) {
    *bytes = (Bytes){0};
    if (span.length == 0)
        return true;
    if (!check_reach(memory, span.region, (Interval){span.offset, span.offset + span.length}, what, false, error))
        return false;
    *bytes = (Bytes){memory->regions[span.region].data + span.offset, (size_t)span.length};
    return true;
}

bool datapath_read_element(const FeatureMap *map, const Memory *memory, int32_t y, int32_t x, int32_t c,
                           int32_t *value) {
    if (map_storage(map) != STORAGE_MEMORY)
        return false;
    Box at = stored_box(map, (Box){y, x, c, {1, 1, 1}});
    int64_t offset = element_offset(map, at.y, at.x, at.c);
    Error outside;
    if (!check_reach(memory, map->region, (Interval){offset, offset + map->element_bytes}, "element", false, &outside))
        return false;
    *value = (int32_t)load_element(memory->regions[map->region].data + offset, map->element_bytes, map->is_signed);
    return true;
}

static Interval transfer_reach(const Transfer *dma, bool destination) {
    Footprint footprint;
    footprint_of_transfer(&footprint, dma, destination);
    return footprint.bounds;
}

// Of the internal memory, only the tables hold anything that outlasts an operation.
static void write_tables(const NpuConfig *npu, Memory *memory, int64_t offset, const uint8_t *source, int64_t length) {
    int64_t start = offset - table_area(npu).offset, skipped = max64(0, -start);
    if (skipped < length)
        memcpy(&memory->tables[start + skipped], source + skipped, length - skipped);
}

// The row of the indexed side that takes the place of this one.
static int32_t index_of_row(const Transfer *dma, const Memory *memory, int32_t plane, int32_t row) {
    const uint8_t *indices = memory->regions[dma->indices.region].data + dma->indices.offset;
    return (int32_t)load_element(indices + plane * dma->index_stride + (int64_t)sizeof(int32_t) * row, 4, true);
}

static bool check_indices(const Transfer *dma, const Memory *memory, Error *error) {
    Footprint indices;
    footprint_of_indices(&indices, dma);
    if (!check_reach(memory, indices.region, indices.bounds, "list of indices", false, error))
        return false;
    for (int32_t plane = 0; plane < transfer_planes(dma); plane++)
        for (int32_t row = 0; row < transfer_rows(dma); row++) {
            int32_t index = index_of_row(dma, memory, plane, row);
            if (index < 0 || index > dma->largest_index)
                return FAIL_CHECK(
                    error,
                    "it meets the index %d, and DMA0_IDX_MAX permits 0 to %d; what the hardware then does "
                    "is not publicly known",
                    index, dma->largest_index);
        }
    return true;
}

static int64_t row_offset(const Transfer *dma, const Memory *memory, bool destination, int32_t plane, int32_t row) {
    if (side_is_indexed(dma, destination)) // the copy may have overwritten an index since they were checked
        row = (int32_t)clamp64(index_of_row(dma, memory, plane, row), 0, dma->largest_index);
    return transfer_row_offset(dma, destination, plane, row);
}

static bool is_empty(const Transfer *dma) {
    return dma->source.length == 0 || transfer_rows(dma) == 0 || transfer_planes(dma) == 0;
}

bool check_transfer(const NpuConfig *npu, const Transfer *dma, const Memory *memory, Error *error) {
    if (is_empty(dma))
        return true;
    Interval written = transfer_reach(dma, true);
    bool is_internal = dma->destination.region == REGION_INTERNAL;
    if (!check_reach(memory, dma->source.region, transfer_reach(dma, false), "copy's source", false, error))
        return false;
    if (is_internal && written.end > internal_memory(npu).bytes)
        return FAIL_CHECK(error, "the copy's destination ends at byte %" PRId64 " of %s, which has only %d",
                          written.end - 1, internal_memory_name(npu), internal_memory(npu).bytes);
    return is_internal || check_reach(memory, dma->destination.region, written, "copy's destination", true, error);
}

bool run_transfer(const NpuConfig *npu, const Transfer *dma, Memory *memory, Error *error) {
    if (is_empty(dma))
        return true;
    if (dma->indexing != INDEXED_NONE && !check_indices(dma, memory, error))
        return false;
    int64_t length = dma->source.length;
    for (int32_t plane = 0; plane < transfer_planes(dma); plane++)
        for (int32_t row = 0; row < transfer_rows(dma); row++) {
            const uint8_t *source =
                memory->regions[dma->source.region].data + row_offset(dma, memory, false, plane, row);
            int64_t offset = row_offset(dma, memory, true, plane, row);
            if (dma->destination.region == REGION_INTERNAL)
                write_tables(npu, memory, offset, source, length);
            else
                memmove(memory->regions[dma->destination.region].data + offset, source, length);
        }
    return true;
}
