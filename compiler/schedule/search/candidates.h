// The cascades that a plan may be made of. A network has very many, so each is looked at only when it is asked for,
// and what is found is kept for the next plan.
#pragma once

#include "compiler/schedule/search/estimates.h"

// A run of parts in stripes of one height.
typedef struct {
    Group group;
    int64_t bytes; // of the fast region, for feature maps; 0 until it is walked
    const int32_t *stripe_counts;
    const MemberEstimate *members; // NULL until it is estimated
} Striping;

// Parts that can advance together, in stripes of any height.
typedef struct {
    Group group;
    int64_t least_bytes; // however thin its stripes
    int32_t lines;       // of its last part
    int heights;
    Striping *stripings; // two for each height, tallest first: without and with `caps_all`
} CascadeRun;

typedef struct {
    LIST(CascadeRun) runs; // by length
    int listed;            // all of up to so many parts are there
    bool is_complete;
} RunList;

typedef struct Candidates {
    Arena *arena;
    const Planner *planner;
    Occupancy occupancy;
    Estimator *estimator;
    int64_t *whole_bytes;         // of each part alone
    MemberEstimate *whole;        // likewise
    int64_t *work_before;         // the least cycles of all parts before each
    RunList (*lists)[AXIS_COUNT]; // by first part
    Cascade cascade;              // the last that was looked at
    int64_t work_left;            // in stripes to walk; then cascades grow no longer than they are
} Candidates;

// For the planner's storage as it is now.
Candidates *candidates_create(const Planner *planner);

// Holds at least those that start at `first` and have up to `longest` parts.
const RunList *cascades_from(Candidates *all, int first, Axis axis, int longest);

// The run in stripes of its `height`th height, with its bytes.
Striping *striping_of(Candidates *all, CascadeRun *run, int height, bool caps_all);

// The index of the tallest height that takes at most `limit` bytes, or run->heights.
int tallest_within(Candidates *all, CascadeRun *run, int64_t limit);

const MemberEstimate *striping_members(Candidates *all, Striping *striping);
