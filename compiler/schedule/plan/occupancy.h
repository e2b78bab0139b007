// How many bytes of the fast region a group needs for feature maps.
#pragma once

#include "compiler/schedule/plan/cascade.h"

typedef struct {
    const Flow *flow;
    const Storage *storage;
    uint8_t region;
    bool reuses_inputs;
    int64_t *born, *dead; // bytes of the buffers born, and dead, before each part; with an entry for the end
} Occupancy;

Occupancy occupancy_of(Arena *arena, const Flow *flow, const Storage *storage, uint8_t region, bool reuses_inputs);

// Whole, or 0 if it lies elsewhere.
int64_t occupied_bytes(const Occupancy *occupancy, int buffer);

// Of all that lives at some time in parts [first, first + count), kept whole.
static inline int64_t bytes_alive(const Occupancy *occupancy, int first, int count) {
    return occupancy->born[first + count] - occupancy->dead[first];
}

// The input that a part may overwrite element for element, or NO_BUFFER.
int in_place_input(const Occupancy *occupancy, int index);

int64_t part_bytes(const Occupancy *occupancy, int part);

// Fills `needs` on the way.
int64_t cascade_bytes(const Occupancy *occupancy, const Cascade *cascade, CascadeNeeds *needs);

int64_t group_bytes(const Occupancy *occupancy, Group group);
