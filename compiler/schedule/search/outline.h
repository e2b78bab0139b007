// A plan unrolled into tiles, before anything is staged or sliced, with what each tile is expected to take. The figures
// start as those of operations alone, and are replaced by those of the stream once it has been simulated.
#pragma once

#include "compiler/schedule/plan/plan.h"
#include "compiler/schedule/realise/evaluate.h"

typedef struct {
    bool ends_stream;   // its part is opaque
    bool has_room;      // the plan left room for its constants
    bool keeps_order;   // its weights are shared or encoded already, so both its blocks must read them in one order
    bool fetches_table; // behind it
    bool may_slice;     // at any brick of its channels
    int chunk;          // that could be staged, or NO_CHUNK
    int next_use;       // the next tile of its stream with that chunk, or NO_TILE
    int64_t bytes;      // of the chunk
    int64_t map_bytes;  // that its group takes of the fast region
    int64_t command_bytes;
    int64_t former_address; // where it was staged before its weights were encoded, or NOT_STAGED
    // Indexed by whether its constants are staged. One is known from the start; the other has 0 cycles until it is
    // asked for. The cycles are those in the stream.
    BlockChoice blocks[2];
    BlockChoice *shallow; // for staged slices that are not as deep as that block, by their bricks; or NULL
} OutlineTile;

enum { NO_TILE = INT32_MAX };

typedef struct {
    Arena *arena;
    ScheduleSetting setting;
    Decisions decisions; // with nothing staged
    OutlineTile *tiles;
    OccupantList occupants;
    int chunk_count;
    bool is_encoded;
    int64_t jobs; // the work of simulating it once
} PlanOutline;

PlanOutline *outline_plan(Arena *arena, const Planner *planner, const Plan *plan, int64_t limit);

// For decisions that were made from `rough`, where `origins` has the outline's tile for each of theirs. Their weights
// are encoded, so their slices and weight orders stay as they are.
PlanOutline *outline_encoded(Arena *arena, PlanOutline *rough, const Decisions *decisions, const int *origins,
                             const Tiling *tiling);

const BlockChoice *outline_block(PlanOutline *outline, int tile, bool staged);

// The block for so many of the tile's channels, with the cycles that those take.
BlockChoice outline_slice(PlanOutline *outline, int tile, int32_t channels, bool staged);

// Takes on what a simulation of these decisions showed.
void outline_calibrate(PlanOutline *outline, const Decisions *decisions, const int *origins, const TileTiming *timings);
