// Lifts DMAs.
#include "compiler/prove/lift/operations.h"

#include "sim/datapath/regions.h"

// The store that holds `length` bytes of a region from `*offset` on, which becomes an offset in it. Or NULL.
static ShadowStore *find_bytes(const LiftedOperation *lifted, int region, int64_t length, int64_t *offset) {
    ShadowMemory *shadow = lifted->lifter->shadow;
    if (region == REGION_INTERNAL) {
        *offset -= table_area(lifted->lifter->npu).offset;
        return *offset >= 0 && *offset + length <= shadow->tables.size ? &shadow->tables : NULL;
    }
    Place place = lifted->stream->regions[region % REGION_COUNT];
    bool fits = region < REGION_COUNT && place.store != NO_STORE && *offset >= 0 && *offset + length <= place.size;
    *offset += place.offset;
    return fits ? &shadow->stores[place.store] : NULL;
}

// NO_TERM unless it is within its limits.
static Term read_index(const LiftedOperation *lifted, int32_t plane, int32_t row) {
    const Transfer *dma = &lifted->operation->dma;
    int64_t offset = dma->indices.offset + plane * dma->index_stride + (int64_t)sizeof(int32_t) * row;
    const ShadowStore *store = find_bytes(lifted, dma->indices.region, sizeof(int32_t), &offset);
    Term index = store ? shadow_read(lifted->lifter->shadow, store, offset, sizeof(int32_t), true) : NO_TERM;
    return index && range_within(term_range(lifted->terms, index), (ValueRange){0, dma->largest_index}) ? index
                                                                                                        : NO_TERM;
}

static bool copy_row(const LiftedOperation *lifted, int32_t plane, int32_t row) {
    const Transfer *dma = &lifted->operation->dma;
    Term read = dma->indexing == INDEXED_NONE ? NO_TERM : read_index(lifted, plane, row);
    bool is_known = dma->indexing == INDEXED_NONE || (read && term_is_constant(lifted->terms, read));
    int32_t index = read ? (int32_t)term_range(lifted->terms, read).min : row;
    int64_t length = dma->source.length;
    int64_t from_offset = transfer_row_offset(dma, false, plane, side_is_indexed(dma, false) ? index : row);
    int64_t to_offset = transfer_row_offset(dma, true, plane, side_is_indexed(dma, true) ? index : row);
    const ShadowStore *from = is_known ? find_bytes(lifted, dma->source.region, length, &from_offset) : NULL;
    ShadowStore *to = find_bytes(lifted, dma->destination.region, length, &to_offset);
    if (!to || to->fixed || (!is_known && side_is_indexed(dma, true)))
        return false;
    if (from)
        shadow_copy(lifted->lifter->shadow, to, to_offset, from, from_offset, length);
    for (int64_t i = 0; !from && i < length; i++)
        shadow_write(to, to_offset + i, 1, NO_TERM);
    return true;
}

// What each row of a gather's table has at this byte. False unless it is the same byte of some term in all of them.
static bool read_column(const LiftedOperation *lifted, int32_t plane, int64_t byte, Term *column, uint8_t *part) {
    const Transfer *dma = &lifted->operation->dma;
    for (int32_t row = 0; row <= dma->largest_index; row++) {
        int64_t offset = transfer_row_offset(dma, false, plane, row) + byte;
        const ShadowStore *store = find_bytes(lifted, dma->source.region, 1, &offset);
        if (!store)
            return false;
        uint8_t own = store->fixed ? 0 : store->parts[offset];
        column[row] = store->fixed ? lifted->lifter->shadow->bytes[store->fixed[offset]] : store->terms[offset];
        if (!column[row] || (row && own != *part))
            return false;
        *part = own;
    }
    return true;
}

// The rows have been copied, as unknown bytes where their indices are not constants. This makes choices of those.
static void choose_rows(const LiftedOperation *lifted, int32_t plane) {
    const Transfer *dma = &lifted->operation->dma;
    Terms *terms = lifted->terms;
    int32_t rows = transfer_rows(dma);
    int64_t count = (int64_t)dma->largest_index + 1;
    Term *indices = NEW_ARRAY(lifted->scratch, Term, rows), *chosen = NEW_ARRAY(lifted->scratch, Term, rows);
    bool any_varies = false;
    for (int32_t row = 0; row < rows; row++)
        any_varies |= (indices[row] = read_index(lifted, plane, row)) && !term_is_constant(terms, indices[row]);
    if (!any_varies || !terms_have_room(terms, (count + rows) * dma->source.length, 1))
        return;
    Term *column = NEW_ARRAY(lifted->scratch, Term, count), *before = NEW_ARRAY(lifted->scratch, Term, count);
    uint8_t part = 0;
    for (int64_t byte = 0; byte < dma->source.length && read_column(lifted, plane, byte, column, &part); byte++) {
        bool is_new = memcmp(column, before, (size_t)count * sizeof *column) != 0;
        int options =
            is_new ? terms_add_options(terms, memcpy(before, column, (size_t)count * sizeof *column), (int)count) : 0;
        for (int32_t row = 0; row < rows; row++) {
            int64_t offset = transfer_row_offset(dma, true, plane, row) + byte;
            ShadowStore *to = find_bytes(lifted, dma->destination.region, 1, &offset);
            chosen[row] = is_new && indices[row] ? term_choice(terms, options, indices[row]) : chosen[row];
            to->terms[offset] = chosen[row], to->parts[offset] = part;
        }
    }
}

// Whether the first `length` bytes of the destination may be among those from `first` to `end` of a region.
static bool writes_over(const LiftedOperation *lifted, int64_t length, int region, int64_t first, int64_t end) {
    const Transfer *dma = &lifted->operation->dma;
    int64_t to = dma->destination.offset, size = end - first;
    const ShadowStore *written = find_bytes(lifted, dma->destination.region, length, &to),
                      *read = find_bytes(lifted, region, size, &first);
    return !written || !read || size <= 0 || (written == read && to < first + size && first < to + length);
}

// Rows that lie one after another, apart from all that they are read from, can be written in any order.
static bool is_plain_gather(const LiftedOperation *lifted) {
    const Transfer *dma = &lifted->operation->dma;
    if (dma->indexing == INDEXED_NONE || side_is_indexed(dma, true) || dma->index_stride < 0 ||
        dma->source_strides[0] < 0 || dma->source_strides[1] < 0 || dma->destination.region == REGION_INTERNAL)
        return false;
    int64_t length = dma->source.length, planes = transfer_planes(dma), rows = transfer_rows(dma);
    for (int64_t i = 0; i < planes * rows; i++)
        if (transfer_row_offset(dma, true, (int32_t)(i / rows), (int32_t)(i % rows)) !=
            dma->destination.offset + i * length)
            return false;
    return !writes_over(lifted, planes * rows * length, dma->source.region, transfer_row_offset(dma, false, 0, 0),
                        transfer_row_offset(dma, false, (int32_t)planes - 1, dma->largest_index) + length) &&
           !writes_over(lifted, planes * rows * length, dma->indices.region, dma->indices.offset,
                        dma->indices.offset + (planes - 1) * dma->index_stride + rows * (int64_t)sizeof(int32_t));
}

bool lift_transfer(const LiftedOperation *lifted) {
    const Transfer *dma = &lifted->operation->dma;
    bool is_known = is_known_transfer(dma) && dma->source.region != REGION_INTERNAL;
    for (int32_t plane = 0; is_known && dma->source.length && plane < transfer_planes(dma); plane++)
        for (int32_t row = 0; is_known && row < transfer_rows(dma); row++)
            is_known = copy_row(lifted, plane, row);
    bool chooses = is_known && dma->source.length && is_plain_gather(lifted);
    for (int32_t plane = 0; chooses && plane < transfer_planes(dma); plane++)
        choose_rows(lifted, plane);
    return is_known;
}
