// The figures that steer the search. They trade compile time against cycles and memory, and none affects an output.
// A name that ends in _DIVISOR is a fraction: 400 stands for one part in 400.
#pragma once

// Listing the candidate groups
enum {
    // How many parts a cascade may reach before and after those that have no room alone, to find small buffers for
    // its ends.
    CASCADE_REACH = 4,
    MOST_STRIPES = 1024,       // thinner stripes cost more in commands, and in the time to try them, than they save
    LEAST_SAVING_DIVISOR = 32, // of a group's bytes, that stripes must be able to save. Each effort halves it
    // Once this many stripes have been walked, no cascade is made longer than SHORT_CASCADE parts.
    CASCADE_WORK = 3000000,
    SHORT_CASCADE = 4,
    WAYS_KEPT = 3,                // at each node of the shortest path
    HEADROOM_WORTH_DIVISOR = 200, // of the cycles: the least wait for weights that a part that fits is striped for
};

// Following the Pareto front of cycles and memory, for --optimise Size
enum {
    COARSE_CUT_DIVISOR = 16, // the limit falls by this much while that gains CLEAR_GAIN,
    FINE_CUT_DIVISOR = 256,  // and otherwise by this much
};
#define CLEAR_GAIN 1.03

// Planning again when the buffers could not be packed into the limit
enum {
    PLACEMENT_ATTEMPTS = 4,
    FIRST_BACKOFF_DIVISOR = 64, // the least that the aim falls by; it doubles with each attempt, up to a half
};

// Staging constants
enum {
    SLICES_IN_ROOM = 3,             // with room for three, one can always be fetched however the other two lie
    SLICE_HEADER_BYTES = 32,        // that the weights grow by with each slice
    SMALLEST_SLICE_OVERHEADS = 8,   // a slice takes the port for this many times its overhead
    SIZE_MARGIN_DIVISOR = 64,       // of their expected size: what weights may exceed it by once they are encoded
    OVERHEADS_TO_HIDE = 4,          // eager staging must hide this many times a fetch's own overhead
    READING_WORTH_DIVISOR = 4,      // of the port's time for direct reads: what saving it is taken to be worth
    LEANING_DIVISOR = 4,            // of a tile's cycles: direct reads that take longer are slowed by a fetch
    SHARING_DIVISOR = 8,            // of the port's time for direct reads: what sharing it with fetches adds
    LINKS_PER_SLICE = 2,            // a slice costs as much as this many of the smallest operation
    LEAD_LOST_DIVISOR = 6,          // of a lead that is left to later tiles: what they are taken to waste
    LOOK_AHEAD_TILES = 20000,       // staged in all at effort 0, to see what a change does to later tiles
    POLISHING_TILES = 2500,         // the same, for a draft that is yet to be compared with others
    LOOK_AHEAD_GAIN_DIVISOR = 4000, // of the cycles: the least that such a change must be expected to gain
    RETRY_DIVISOR = 4,              // of its uses: when a chunk that could not stay for all of them is tried again
    MOST_WAITING = 256,             // fetches that have arrived early; it keeps the search for a place short
};
#define AMPLE_ROOM (INT64_C(1) << 32) // more is as good as any

// Drafting the plans of smaller budgets
enum {
    BUDGETS_PER_OCTAVE = 16,
    FRONT_REACH_DIVISOR = 32, // of the best plan's estimate: one that is slower by more ends the search
    SHORTFALL_DIVISOR = 20,   // of a plan's estimate: a draft that takes this much longer falls short of it
    FRONT_PLANS = 2,          // that are tried at effort 0,
    MOST_FRONT_PLANS = 8,     // or while the draft falls short of them,
    FRONT_JOBS = 20000,       // and the jobs in their drafts
    NEARLY_FITS_DIVISOR = 16, // of the limit: if the parts fit whole with this much more, it is not tight
    TIGHT_TIME_FACTOR = 3,    // a tight limit gets this many times the plans and jobs
    MOST_FINALISTS = 3,       // drafts that are finished beside the best,
    FINALIST_JOBS = 1500,     // and their jobs. A tight limit gets the square of that factor
};

// Judging drafts by simulation. The numbers of jobs are for effort 0.
enum {
    NEGLIGIBLE_GAIN_DIVISOR = 400, // of the cycles: not worth memory
    MEMORY_PRECISION_DIVISOR = 8,  // of the bytes: how closely the memory that is worth having is found
    FORGONE_GAIN_DIVISOR = 8,      // of a larger arena's gain: what the advice gives up for a smaller figure
    ESTIMATE_ERROR_DIVISOR = 25,   // of the best staging's expected cycles: one that is slower by more is not simulated
    MODEL_ERROR_DIVISOR = 100,     // of the cycles: a smaller gain must also hold with latencies
    PERTURBED_PERCENT = 25,        // that are this much longer and shorter
    LEAST_GAIN_DIVISOR = 1000,     // of the cycles: a smaller gain is not worth that test
    OVERRIDDEN_FETCH_DIVISOR = 200, // of the cycles: the shortest fetch that is worth an override
    DRAFTING_JOBS = 3000,           // for each draft, which is simulated at least once
    POLISHED_JOBS = 3000,           // a stream with no more is staged with care before it is compared with others
    RESTAGING_JOBS = 12000,
    OVERRIDE_JOBS = 15000,
    TUNING_JOBS = 400000, // a longer stream gets one policy and one variant
    JOBS_PER_TILE = 16,   // emitting a tile takes as long as simulating this many
};

// Choosing blocks again between their neighbours
enum {
    MOST_REFINED_JOBS = 400,    // in a longer operation the borders count for too little
    MOST_NEIGHBOUR_JOBS = 1600, // a longer neighbour is left out of the simulation
    LEAST_LOSS_DIVISOR = 25,    // of a tile's own work: what it and the next must lose for it to be tried
    REFINING_JOBS = 400000,     // simulated in all at effort 0
    MOST_WIDENED_TILES = 8,     // a stream with no more also tries each block a step wider
    BLOCK_ALTERNATIVES = 12,
};
