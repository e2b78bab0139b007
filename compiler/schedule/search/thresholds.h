// The figures that steer the search. They trade compile time against cycles and memory, and none affects an output.
// A name that ends in _DIVISOR is a fraction: 400 stands for one part in 400.
#pragma once

// Listing the candidate groups
enum {
    // How many parts a cascade may reach before and after those that have no room alone, to find small buffers for
    // its ends.
    CASCADE_REACH = 4,
    MOST_STRIPES = 1024, // thinner stripes cost more in commands, and in the time to try them, than they save
    // Parts that come within this of the limit are striped too, since that may make room for weights.
    NEAR_LIMIT_DIVISOR = 4,
    LEAST_SAVING_DIVISOR = 32, // of a group's bytes, that stripes must be able to save. Each effort halves it
    // Long cascades of tall maps are costly to walk. Those from one part may use a fraction of the stripes that are
    // left to walk, and always a few; then they grow no longer.
    STRIPES_TO_WALK = 12000000,
    STRIPES_PER_PART_DIVISOR = 8,
    LEAST_STRIPES_PER_PART = 4000,
    // Fetches and work overlap, but for this much of the shorter. That also keeps needless stripes from being free.
    UNHIDDEN_DIVISOR = 4,
};

// Following the Pareto front of cycles and memory, for --optimise Size
enum {
    COARSE_CUT_DIVISOR = 16, // the limit falls by this much while that gains CLEAR_GAIN,
    FINE_CUT_DIVISOR = 256,  // and otherwise by this much
    // Few networks shrink below this fraction of their peak, so smaller parts are not striped. Each effort halves it.
    SMALLEST_PEAK_DIVISOR = 16,
};
#define CLEAR_GAIN 1.03

// Planning again when the buffers could not be packed into the limit
enum {
    PLACEMENT_ATTEMPTS = 4,
    FIRST_BACKOFF_DIVISOR = 64, // the least that the aim falls by; it doubles with each attempt, up to a half
};

// Striping more than the budget calls for, to leave headroom for weights
enum {
    HEADROOM_WORTH_DIVISOR = 20, // tried if weights as large as the maps would take this much of the cycles to fetch,
    STALLED_DIVISOR = 50,        // and while this much of the cycles is spent waiting for weights
    MAP_GOAL_CUT_DIVISOR = 3,    // each attempt gives the maps this much less
    HEADROOM_FAILURES = 2,       // attempts that may gain nothing
};

// Drafting the plans of smaller budgets
enum {
    BUDGETS_PER_OCTAVE = 16,
    FRONT_DEPTH_DIVISOR = 4, // of the maps' bytes: the most that they give up
    FAR_BEHIND_DIVISOR = 8,  // of the best cycles: a draft that takes this much longer is a miss,
    FRONT_MISSES = 3,        // and this many in a row end the search
    FRONT_JOBS = 10000,      // in the drafts of each walk, at effort 0
};

// Judging drafts by simulation
enum {
    NEGLIGIBLE_GAIN_DIVISOR = 400,  // of the cycles: worth neither memory nor stripes
    MEMORY_PRECISION_DIVISOR = 8,   // of the bytes: how closely the memory that is worth having is found
    FORGONE_GAIN_DIVISOR = 8,       // of a larger arena's gain: what the advice gives up for a smaller figure
    OVERRIDE_GAIN_DIVISOR = 2000,   // of the cycles: the least gain that shows an override to have done any good
    OVERRIDDEN_FETCH_DIVISOR = 200, // of the cycles: the shortest fetch that is worth an override
    OVERRIDE_JOBS = 150000,         // simulated for all overrides at effort 0, which takes about 15 ms
    TUNING_JOBS = 400000,           // a longer stream gets one slicing and one policy at effort 0, and one variant
    JOBS_PER_TILE = 16,             // emitting a tile takes as long as simulating this many
};

// Choosing blocks again between their neighbours
enum {
    MOST_REFINED_JOBS = 400,    // in a longer operation the borders count for too little
    MOST_NEIGHBOUR_JOBS = 1600, // a longer neighbour is left out of the simulation
    REFINING_JOBS = 400000,     // simulated in all at effort 0
    MOST_WIDENED_TILES = 8,     // a stream with no more also tries each block a step wider
    BLOCK_ALTERNATIVES = 12,
    MOST_OVERLAP_PERCENT = 25, // of a block's cycles alone, that overlap with its neighbours might win back
};
