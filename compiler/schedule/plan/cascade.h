// A run of parts that advance together, stripe by stripe, so that the buffers between them need hold only a few lines.
//
// The parts that nothing else in the run reads from set the pace, and each stripe first pulls just the lines that it
// lacks from the parts before it. Walking through that once shows how many lines each rolling buffer must hold, which
// of them are never full together, and how closely the output can follow the input in place.
#pragma once

#include "compiler/ir/propagator.h"
#include "compiler/ir/storage.h"

enum { MAX_CASCADE_PARTS = 32, MAX_CASCADE_BUFFERS = 64 };

// Parts [first, first + count). A stripe of 0 is one part that runs whole.
typedef struct {
    int first, count;
    Axis axis;
    int32_t stripe; // lines
    bool caps_all;  // the stripe limits every part, and not only those that set the pace
    bool backwards; // from the last line to the first
} Group;

// A view of one of the cascade's buffers.
typedef struct {
    int slot; // -1 for a constant
    Propagator propagator;
    int32_t first_line, line_step, lines; // the first two are in lines of the buffer
    // The bytes that the view covers, and how far they move with each line. 0 if they do not move up.
    int64_t low, high, line_bytes;
} CascadePort;

typedef struct {
    CascadePort inputs[2], output;
    int input_count;
    int32_t lines, granule;
    uint32_t earlier; // a bit for each part before it
    bool sets_pace;
} CascadePart;

typedef struct {
    int buffer;
    int32_t lines;
    uint32_t readers, writers; // bit n is the cascade's part n
    bool rolls;
} CascadeSlot;

typedef struct {
    const Flow *flow;
    const Storage *storage;
    Group group;
    CascadePart parts[MAX_CASCADE_PARTS];
    CascadeSlot slots[MAX_CASCADE_BUFFERS];
    int slot_count;
    int in_place_input, in_place_output; // slots: one that dies here, and one that may grow into it; or -1
} Cascade;

typedef struct {
    int part; // in the program
    Lines lines;
    int32_t ring_origins[PART_OPERANDS];
} Stripe;

typedef LIST(Stripe) StripeList;

typedef struct {
    int32_t stripe_counts[MAX_CASCADE_PARTS];
    int32_t ring_lines[MAX_CASCADE_BUFFERS];
    uint64_t full_together[MAX_CASCADE_BUFFERS]; // bit n is slot n
    int64_t stripes_walked;
    int64_t lead; // the in-place output must start this many bytes before its input or, backwards, end as many after it
} CascadeNeeds;

// False if these parts cannot advance together along the group's axis; then neither can any longer run from there.
bool cascade_init(Cascade *cascade, const Flow *flow, const Storage *storage, Group group);

// Takes in the next parts, up to `count` in all. After a failure the cascade is of no more use.
bool cascade_extend(Cascade *cascade, int count);

// Raises `needs` to what the cascade's stripe and direction ask for. `stripes` may be NULL.
void cascade_walk(const Cascade *cascade, CascadeNeeds *needs, Arena *arena, StripeList *stripes);

// The same for the search, in a time that does not grow with the number of stripes: it skips the rounds that only
// repeat the one before.
void cascade_skim(const Cascade *cascade, CascadeNeeds *needs);

// Lays out the rolling buffers, sharing space where it can, and returns the bytes they take in `region`. `rings` has
// an entry for each slot, and its offsets count from the start of that space.
int64_t cascade_pack_rings(const Cascade *cascade, const CascadeNeeds *needs, int region, Storage *rings);
