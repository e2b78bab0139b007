#include "compiler/prove/lift/shadow.h"

#include "common/isa/buffers.h"

ShadowStore shadow_store(Arena *arena, int64_t size) {
    return (ShadowStore){NULL, NEW_ARRAY(arena, Term, size), NEW_ARRAY(arena, uint8_t, size), size};
}

ShadowMemory *shadow_create(Terms *terms, const Image *image) {
    ShadowMemory *shadow = NEW(terms->arena, ShadowMemory);
    *shadow = (ShadowMemory){terms, NEW_ARRAY(terms->arena, ShadowStore, image->stores.count), image->stores.count,
                             .tables = shadow_store(terms->arena, TABLE_AREA_BYTES)};
    for (int value = 0; value < COUNT_OF(shadow->bytes); value++)
        shadow->bytes[value] = term_constant(terms, value);
    for (int i = 0; i < image->stores.count; i++) {
        const Store *store = &image->stores.items[i];
        ShadowStore fixed = {.fixed = store->contents, .size = store->size};
        shadow->stores[i] = store->read_only && store->contents ? fixed : shadow_store(terms->arena, store->size);
        if (store->contents && !store->read_only && !store->is_state)
            shadow_copy(shadow, &shadow->stores[i], 0, &fixed, 0, store->size);
    }
    return shadow;
}

void shadow_copy(const ShadowMemory *shadow, ShadowStore *to, int64_t to_offset, const ShadowStore *from,
                 int64_t from_offset, int64_t length) {
    if (!from->fixed) {
        memmove(to->terms + to_offset, from->terms + from_offset, (size_t)length * sizeof(Term));
        memmove(to->parts + to_offset, from->parts + from_offset, (size_t)length);
        return;
    }
    for (int64_t i = 0; i < length; i++)
        to->terms[to_offset + i] = shadow->bytes[from->fixed[from_offset + i]];
    memset(to->parts + to_offset, 0, (size_t)length);
}

void shadow_forget(ShadowStore *store) {
    if (!store->fixed)
        memset(store->terms, 0, (size_t)store->size * sizeof(Term));
}

bool shadow_constants(const ShadowMemory *shadow, const ShadowStore *store, int64_t offset, int64_t length,
                      uint8_t *bytes) {
    if (store->fixed)
        return memcpy(bytes, store->fixed + offset, (size_t)length);
    for (int64_t i = 0; i < length; i++) {
        Term term = store->terms[offset + i];
        if (!term || !term_is_constant(shadow->terms, term))
            return false;
        bytes[i] = (uint8_t)(term_range(shadow->terms, term).min >> 8 * store->parts[offset + i]);
    }
    return true;
}

typedef struct {
    int32_t first, bytes, is_signed;
} BytesTaken;

static int32_t taken_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const BytesTaken *taken = parameters;
    return (int32_t)load_element((const uint8_t *)&a + taken->first, taken->bytes, taken->is_signed);
}

static Term take_bytes(Terms *terms, Term term, BytesTaken taken) {
    ValueRange type = type_range(taken.bytes, taken.is_signed);
    if (!term)
        return term_unknown(terms, type);
    if (taken.first == 0 && range_within(term_range(terms, term), type))
        return term;
    Mapping mapping = {taken_at, &taken, type, ALL_VALUES, .monotone = NO_VALUES};
    return term_apply(terms, mapping_of(&terms->outlines, mapping, sizeof taken), term);
}

Term stored_term(Terms *terms, Term term, int bytes, bool is_signed) {
    return take_bytes(terms, term, (BytesTaken){0, bytes, is_signed});
}

// An index is written as two words, of which the upper is 0.
static Term join_words(ShadowMemory *shadow, const ShadowStore *store, int64_t offset) {
    Term low = shadow_read(shadow, store, offset, 4, true), high = shadow_read(shadow, store, offset + 4, 4, true);
    bool is_small =
        term_range(shadow->terms, low).min >= 0 && range_within(term_range(shadow->terms, high), (ValueRange){0});
    return is_small ? low : term_unknown(shadow->terms, ALL_VALUES);
}

static Term join_bytes(Terms *terms, const ShadowStore *store, int64_t offset, int bytes, bool is_signed) {
    Addend addends[4];
    for (int i = 0; i < bytes; i++) {
        BytesTaken taken = {store->parts[offset + i], 1, is_signed && i == bytes - 1};
        addends[i] = (Addend){take_bytes(terms, store->terms[offset + i], taken), 1 << 8 * i};
    }
    return term_sum(terms, mapping_line(&terms->outlines, 1, 0), addends, bytes, 0);
}

Term shadow_assemble(ShadowMemory *shadow, const ShadowStore *store, int64_t offset, int bytes, bool is_signed) {
    bool is_whole = !store->fixed;
    for (int i = 1; is_whole && i < bytes; i++)
        is_whole =
            store->terms[offset + i] == store->terms[offset] && store->parts[offset + i] == store->parts[offset] + i;
    if (is_whole)
        return take_bytes(shadow->terms, store->terms[offset], (BytesTaken){store->parts[offset], bytes, is_signed});
    int64_t word = 0;
    if (!shadow_constants(shadow, store, offset, bytes, (uint8_t *)&word))
        return bytes == 8 ? join_words(shadow, store, offset)
                          : join_bytes(shadow->terms, store, offset, bytes, is_signed);
    return term_constant(shadow->terms, bytes == 8 ? word : load_element((const uint8_t *)&word, bytes, is_signed));
}
