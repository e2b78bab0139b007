// The groups that a plan may be made of, each with its memory and, given room for constants, its cycles.
#pragma once

#include "compiler/schedule/plan/plan.h"

// What staging one part's constants does for its group.
typedef struct {
    int index;      // in the group
    int64_t saving; // the cycles gained by staging its constants
    int64_t room;   // the bytes that this takes
} Staging;

typedef struct {
    Group group;
    int64_t bytes;
    const int32_t *stripe_counts; // for each part, or NULL if the group is not striped

    // These are worked out when first needed.
    Staging *stagings; // most cycles for a byte first
    int64_t direct_cycles, fetch_cycles;
} GroupCandidate;

typedef LIST(GroupCandidate) CandidateList;

typedef struct Candidates {
    Occupancy occupancy;
    int64_t floor;        // cascades are listed only around parts that need more than this alone
    CandidateList *lists; // by first part; each starts with that part alone
    int64_t stripes_left; // to walk while listing
    Map stripe_index;
    LIST(int64_t) stripe_cycles;
} Candidates;

// Lists all that could serve under a limit of `floor` bytes or more, unless the planner has that list already.
void list_candidates(Planner *planner, int64_t floor);

// The candidate with as many of its constants staged as `limit` allows. Returns its cycles.
int64_t cost_candidate(const Planner *planner, GroupCandidate *candidate, int64_t limit, PlannedGroup *planned);
