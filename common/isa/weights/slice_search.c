// A shortest path through the granules. Its states are all the settings that a slice can have; staying in one is free,
// and changing costs a header. So at each granule a state either goes on or starts anew from the best one so far.
#include "common/base/at_load.h"
#include "common/base/integers.h"
#include "common/isa/weights/search.h"

#include <string.h>

// Settings for the weights lie side by side in lanes, so that the compiler can treat them as one vector.
enum { LANE_TRUNCATED = MAX_WDIV + 1, LANE_UNCOMPRESSED = 2 * LANE_TRUNCATED, LANES = 16 };
enum { MAX_QUOTIENT = 31, MAX_TRUNCATED_QUOTIENT = 2 };
enum { IMPOSSIBLE = 2000 };                     // more than any detour, yet a granule's worth fits 16 bits
enum { UNFILLED_CHUNK_BITS = CHUNK_SLOTS / 2 }; // what the last chunk of a slice wastes, on average

typedef struct {
    _Alignas(32) int16_t lane[LANES];
} Lanes;

// The length of each index in each Golomb-Rice setting. It is filled in once and never changes.
static Lanes index_bits[CODE_COUNT];

AT_LOAD static void fill_index_bits(void) {
    for (int index = 0; index < CODE_COUNT; index++) {
        int16_t *bits = index_bits[index].lane;
        for (int wdiv = 0; wdiv <= MAX_WDIV; wdiv++) {
            int quotient = index >> wdiv;
            bits[wdiv] = quotient > MAX_QUOTIENT ? IMPOSSIBLE : quotient + 1 + wdiv;
            bits[LANE_TRUNCATED + wdiv] = quotient > MAX_TRUNCATED_QUOTIENT ? IMPOSSIBLE : (quotient > 0) + 1 + wdiv;
        }
        for (int lane = LANE_UNCOMPRESSED; lane < LANES; lane++)
            bits[lane] = IMPOSSIBLE;
    }
}

static int16_t uncompressed_length(const Codebook *codebook, int index) {
    return (int16_t)(index < (codebook->size ? codebook->size : 1 << codebook->bits) ? uncompressed_bits(codebook)
                                                                                     : IMPOSSIBLE);
}

int64_t index_length(const SliceHeader *slice, const Codebook *codebook, int index) {
    int bits = slice->wdiv == WDIV_UNCOMPRESSED
                   ? uncompressed_length(codebook, index)
                   : index_bits[index].lane[slice->truncated * LANE_TRUNCATED + slice->wdiv];
    return bits == IMPOSSIBLE ? INT32_MAX : bits;
}

// The end of the best path in one mode: its last slice.
typedef struct {
    uint16_t start; // granule
    uint8_t state;  // row * LANES + lane
} Ending;

// The states of one mode. Dense slices have one row of them; sparse ones have a row for each ZDIV.
typedef struct {
    Lanes code_bits[CODE_COUNT];
    Lanes costs[MAX_ZDIV + 1], starts[MAX_ZDIV + 1];
    int header_bits, codebook_bits;
    int best_cost, best_state;
} Mode;

enum { DENSE, SPARSE, MODES };

// What is known at the start of a granule.
typedef struct {
    Ending best[MODES];
    bool changes_mode[MODES]; // a slice that starts here follows the other mode's best path
} Junction;

static void start_mode(Mode *mode, const Codebook *codebook, bool sparse) {
    mode->best_cost = IMPOSSIBLE;
    mode->best_state = 0;
    if (!codebook)
        return;
    uint16_t index_of[CODE_COUNT];
    codebook_indices(codebook, index_of);
    const Codebook book = *codebook; // which the stores cannot alias
    for (int code = 0; code <= book.largest; code++) {
        mode->code_bits[code] = index_bits[index_of[code]];
        mode->code_bits[code].lane[LANE_UNCOMPRESSED] = uncompressed_length(&book, index_of[code]);
    }
    if (sparse)
        mode->code_bits[0] = (Lanes){0};
    mode->header_bits = SLICE_HEADER_BITS + UNFILLED_CHUNK_BITS * (1 + sparse);
    mode->best_cost = mode->codebook_bits = codebook_bits(codebook);
    for (int row = 0; row <= MAX_ZDIV; row++)
        for (int lane = 0; lane < LANES; lane++) {
            mode->costs[row].lane[lane] = INT16_MAX;
            mode->starts[row].lane[lane] = 0;
        }
}

// Moves a mode's states past one granule. `entry` is the cost of starting a slice, and `floor` is taken off all costs
// to keep them small. `row_bits` is what each row pays for runs.
static inline __attribute__((always_inline)) void advance(Mode *restrict mode, int rows, const uint16_t *codes,
                                                          int16_t granule, int16_t entry, int16_t floor,
                                                          const int16_t *row_bits) {
    Lanes bits = {0}, least;
#pragma GCC unroll 8
    for (int i = 0; i < GRANULE; i++)
        for (int lane = 0; lane < LANES; lane++)
            bits.lane[lane] += mode->code_bits[codes[i]].lane[lane];
    for (int row = 0; row < rows; row++) {
        int16_t *costs = mode->costs[row].lane, *starts = mode->starts[row].lane, extra = row_bits[row] - floor;
        for (int lane = 0; lane < LANES; lane++) {
            starts[lane] = costs[lane] > entry ? granule : starts[lane];
            costs[lane] = (int16_t)((costs[lane] > entry ? entry : costs[lane]) + bits.lane[lane] + extra);
            least.lane[lane] = row > 0 && least.lane[lane] < costs[lane] ? least.lane[lane] : costs[lane];
        }
    }
    int16_t best = INT16_MAX;
    for (int lane = 0; lane < LANES; lane++)
        best = least.lane[lane] < best ? least.lane[lane] : best;
    mode->best_cost = best;
    int state = mode->best_state;
    if (mode->costs[state / LANES].lane[state % LANES] != best)
        for (state = 0; mode->costs[state / LANES].lane[state % LANES] != best;)
            state++;
    mode->best_state = state;
}

// What a granule adds to the run lengths' code, for each ZDIV. `*run` counts the zeros since the last weight.
static inline void granule_run_bits(const uint16_t *codes, uint32_t *run, int16_t bits[MAX_ZDIV + 1]) {
    // One byte for each ZDIV. A weight ends a run, and a zero adds a bit when it takes the run to a multiple.
    static const uint32_t of_weight = 0x04030201;
    static const uint32_t of_zero[8] = {0x01010101, 0x01, 0x0101, 0x01, 0x010101, 0x01, 0x0101, 0x01};
    uint32_t sums = 0;
    for (int i = 0; i < GRANULE; i++) {
        uint32_t is_zero = -(uint32_t)(codes[i] == 0);
        *run = (*run + 1) & is_zero;
        sums += (of_zero[*run % 8] & is_zero) | (of_weight & ~is_zero);
    }
    for (int zdiv = 0; zdiv <= MAX_ZDIV; zdiv++)
        bits[zdiv] = (int16_t)(sums >> 8 * zdiv & 0xFF);
}

static inline Ending best_ending(const Mode *mode) {
    int state = mode->best_state;
    return (Ending){(uint16_t)mode->starts[state / LANES].lane[state % LANES], (uint8_t)state};
}

static inline int16_t entry_cost(const Mode *mode, const Mode *other, bool *changes_mode) {
    int from_other = other->best_cost + mode->codebook_bits;
    *changes_mode = from_other < mode->best_cost;
    return (int16_t)(min64(from_other, mode->best_cost) + mode->header_bits);
}

static SliceHeader header_of(int mode, int state) {
    int lane = state % LANES;
    return (SliceHeader){
        .zdiv = mode == SPARSE ? state / LANES : ZDIV_NO_RUNS,
        .wdiv = lane >= LANE_UNCOMPRESSED ? WDIV_UNCOMPRESSED : lane % LANE_TRUNCATED,
        .truncated = lane >= LANE_TRUNCATED && lane < LANE_UNCOMPRESSED,
    };
}

static SliceList trace_back(Arena *arena, const Junction *junctions, int32_t count, int mode) {
    SliceList slices = {0};
    for (int32_t end = count; end > 0;) {
        Ending last = junctions[divide_up(end, GRANULE)].best[mode];
        PUSH(arena, &slices, (WeightSlice){last.start * GRANULE, end, header_of(mode, last.state)});
        end = last.start * GRANULE;
        mode ^= junctions[last.start].changes_mode[mode];
    }
    for (int i = 0, j = slices.count - 1; i < j; i++, j--) {
        WeightSlice swapped = slices.items[i];
        slices.items[i] = slices.items[j];
        slices.items[j] = swapped;
    }
    return slices;
}

SliceList choose_slices(Arena *arena, const uint16_t *codes, int32_t count, const Codebook *dense,
                        const Codebook *sparse) {
    Mode modes[MODES];
    start_mode(&modes[DENSE], dense, false);
    start_mode(&modes[SPARSE], sparse, true);
    int32_t granules = (int32_t)divide_up(count, GRANULE);
    Junction *junctions = NEW_ARRAY(arena, Junction, granules + 1);
    uint32_t run = 0;
    for (int32_t granule = 0; granule < granules; granule++, codes += GRANULE) {
        Junction *here = &junctions[granule];
        int16_t floor = (int16_t)min64(modes[DENSE].best_cost, modes[SPARSE].best_cost);
        int16_t dense_entry = dense ? entry_cost(&modes[DENSE], &modes[SPARSE], &here->changes_mode[DENSE]) : 0;
        if (sparse) {
            int16_t entry = entry_cost(&modes[SPARSE], &modes[DENSE], &here->changes_mode[SPARSE]);
            int16_t run_bits[MAX_ZDIV + 1];
            granule_run_bits(codes, &run, run_bits);
            advance(&modes[SPARSE], MAX_ZDIV + 1, codes, (int16_t)granule, entry, floor, run_bits);
            here[1].best[SPARSE] = best_ending(&modes[SPARSE]);
        }
        if (dense) {
            advance(&modes[DENSE], 1, codes, (int16_t)granule, dense_entry, floor, (int16_t[]){0});
            here[1].best[DENSE] = best_ending(&modes[DENSE]);
        }
    }
    return trace_back(arena, junctions, count, modes[SPARSE].best_cost < modes[DENSE].best_cost ? SPARSE : DENSE);
}
