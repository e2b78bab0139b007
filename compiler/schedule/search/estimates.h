// What parts and groups ask of the NPU and of the constants' port, by the loads on the units and without simulating.
#pragma once

#include "compiler/schedule/plan/plan.h"
#include "compiler/schedule/search/outlook.h"

// A part's tiles together.
typedef struct {
    int64_t staged, direct; // cycles, with its constants in the fast region and where they are stored
    int64_t direct_reading; // the port's cycles in the second case
} PartEstimate;

typedef struct {
    int index; // in the group
    PartEstimate estimate;
    int64_t bytes, room; // of its constants, and the least that staging them takes
    int64_t tiles;
    // Of a whole part: the channels of its block, and its cycles in blocks of one brick.
    int32_t depth, block_depth;
    int64_t shallow;
    int uses; // of its weights, by all parts
} MemberEstimate;

// Remembers what it has worked out, for the planner's storage as it is now.
typedef struct Estimator Estimator;
Estimator *estimator_create(Arena *arena, const Planner *planner);

MemberEstimate estimate_whole_part(Estimator *estimator, int part);

// With the parts that gain most from each byte of staging first.
MemberEstimate *estimate_cascade(Estimator *estimator, Group group, const int32_t *stripe_counts);

// One way to run a group.
typedef struct {
    PlannedGroup planned;
    PortDemand demand;
} GroupOption;

enum { MOST_GROUP_OPTIONS = 2 };

// The ways to treat the group's constants when `room` bytes are free beside its maps. Returns how many there are.
int group_options(const CostModel *costs, PlannedGroup planned, const MemberEstimate *members, int64_t room,
                  GroupOption options[MOST_GROUP_OPTIONS]);

// For so many channels of weights that are expected to take `bytes` in all, with a margin for when they are encoded.
int64_t room_for_weights(int64_t bytes, int64_t channels, int64_t depth);

// The bytes that a tile reads through the port if its constants are not staged: weights are read for each block
// position.
int64_t direct_read_bytes(const Part *part, Extent output, Extent block, int64_t constant_bytes);

// The port's cycles that one more fetch takes beyond its bytes, and one more slice of a part.
int64_t fetch_overhead(const CostModel *costs);
int64_t slice_overhead(const CostModel *costs);

// The NPU's cycles that one more slice takes.
int64_t slice_cycles(const CostModel *costs);
