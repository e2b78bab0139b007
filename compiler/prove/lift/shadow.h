// A compiled model's memory, holding terms: each byte is some byte of a term's value, or unknown.
#pragma once

#include "common/image/image.h"
#include "compiler/prove/terms/terms.h"

typedef struct {
    const uint8_t *fixed; // a read-only store's bytes; it has nothing else
    Term *terms;          // NO_TERM where nothing is known
    uint8_t *parts;       // which byte of the term's value, from the lowest
    int64_t size;
} ShadowStore;

typedef struct {
    Terms *terms;
    ShadowStore *stores;
    int store_count;
    ShadowStore tables;
    Term bytes[256]; // the constants
} ShadowMemory;

// As at the start of any inference, so what the last one left is unknown.
ShadowMemory *shadow_create(Terms *terms, const Image *image);

// Offsets must lie within the store, and only one that is not fixed is written.

// An element of 1, 2 or 4 bytes, or a signed one of 8, from whatever bytes lie there.
Term shadow_assemble(ShadowMemory *shadow, const ShadowStore *store, int64_t offset, int bytes, bool is_signed);

// The same, but quick for a byte that is read as it was written.
static inline Term shadow_read(ShadowMemory *shadow, const ShadowStore *store, int64_t offset, int bytes,
                               bool is_signed) {
    Term term = bytes == 1 && !store->fixed && !store->parts[offset] ? store->terms[offset] : NO_TERM;
    return term && range_within(term_range(shadow->terms, term), type_range(1, is_signed))
               ? term
               : shadow_assemble(shadow, store, offset, bytes, is_signed);
}

static inline void shadow_write(ShadowStore *store, int64_t offset, int bytes, Term term) {
    for (int i = 0; i < bytes; i++) {
        store->terms[offset + i] = term;
        store->parts[offset + i] = (uint8_t)i;
    }
}

void shadow_copy(const ShadowMemory *shadow, ShadowStore *to, int64_t to_offset, const ShadowStore *from,
                 int64_t from_offset, int64_t length);
void shadow_forget(ShadowStore *store);

// False unless all of them are constants.
bool shadow_constants(const ShadowMemory *shadow, const ShadowStore *store, int64_t offset, int64_t length,
                      uint8_t *bytes);

// What reading an element gives after the term was stored in it.
Term stored_term(Terms *terms, Term term, int bytes, bool is_signed);

ShadowStore shadow_store(Arena *arena, int64_t size);
