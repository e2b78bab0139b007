// What a generation gives the timing engine: how its units take an operation, and the names under which it reports.
#pragma once

#include "common/isa/jobs.h"
#include "sim/timing/core/engine.h"
#include "sim/timing/core/progress.h"

enum { MAX_OPERANDS = 4, ALL_TAPS = 1 << 16 };

// The MAC array's step, for one micro-block. The weight stream pads a job to whole rounds in taps and in channels.
typedef struct {
    int taps, channels; // the latter is 0 if each output channel reads only its own
    int weights;        // that the stream holds for one output channel
    // The array may skip some of the padding.
    int least_taps;    // that a job's last round counts as
    int lane_channels; // it takes this many channels at a time,
    int tap_cycles;    // and this long for one tap of them
} Round;

// A feature map that is read from memory block by block, besides the first operation's IFM.
typedef struct {
    const Operation *link;
    const FeatureMap *map; // its IFM or IFM2
    bool is_weights;       // of a matrix product, so it is read for every job and not just for every block
} MemoryOperand;

// The SHRAM banks at which input buffers end and accumulators start. Both are 0 where the buffers are fixed.
typedef struct {
    int input_end, accumulator_start;
} BankLayout;

// A kernel operation, or a chain of them, with what can be worked out once for all its jobs.
typedef struct {
    // The pipeline fills these in.
    const Operation *operation, *last; // they differ only in a chain
    const Operation *links[MAX_CHAIN_LINKS];
    int link_count;
    JobGrid grid;
    Stretch weights, scales;
    MemoryOperand operands[MAX_OPERANDS];
    int operand_count;
    bool reads_ifm, writes_ofm; // in memory
    bool may_have_laps;         // core/lap.h
    bool has_plain_jobs;        // each is one strip, with the whole kernel, and reads its own channels
    bool uses_array;            // if not, the output unit takes its input straight from the input buffers

    // The generation's units fill in the rest.
    Extent micro_block; // of all cores together
    Round round;
    int kept_jobs;       // the most of a block whose input stays in the buffers for the next block at the same position
    bool turns_back;     // every other block takes the slices of the IFM in reverse
    bool keeps_rows;     // a sub-kernel finds the rows that the one above it has read
    int32_t strip_rows;  // of a block, that pass through the units on their own
    int32_t strip_depth; // the same for the channels of a block's last job, from the MAC array on
    int input_slots;     // how many strips the input buffers hold
    int64_t input_room;  // and how many bytes
    int pixel_granule;   // a pixel takes a multiple of this many bytes there
    bool stores_single_pixels; // no more than one NHWC pixel a cycle, however thin
    int accumulator_slots;     // how many strips the accumulators hold
    int64_t accumulator_room;  // and how many elements
    BankLayout banks;
    int64_t weight_buffer;       // bytes that can be on their way
    int64_t decoder_buffer;      // and more that the decoders take in ahead of the MAC array
    bool constants_follow_input; // weights and scales are asked for only once the first job may start
    double bytes_per_weight, cycles_per_weight;
    int output_depth;   // channels that the output unit takes together
    int output_piece;   // bytes that the output buffer gathers before they are written
    int draining_bytes; // that it can hold until their writes are answered; 0 for no limit
    double output_cycles_per_element;
} KernelPlan;

// The weights in one pass through the operation's stream, once `micro_block` and `round` are set.
int64_t weights_of_pass(const KernelPlan *plan);

// The cycles that one standard decoder takes for each of a pass's `weights`, once `bytes_per_weight` is set.
double standard_decoder_cycles(const TimingMachine *machine, const KernelPlan *plan, double weights, bool is_sparse,
                               double rate);

// What one operation asks of each unit, from the engine's own rates, in time that does not depend on its size.
typedef struct {
    int64_t mac, decoder, output;
    int64_t ports[PORT_COUNT]; // at the port's sustained rate; one block stands for all of its size, so not exact
    int64_t bound;             // the operation's pace if its units overlap perfectly: no less than any of the above
} OperationDemand;

typedef struct {
    const char *unit_names[UNIT_COUNT], *cause_names[CAUSE_COUNT];
    void (*pmu_counters)(const TimingCounters *counters, PmuCounter out[PMU_COUNTER_COUNT]);
    DmaDesign dma;
    void (*plan)(const TimingMachine *machine, KernelPlan *plan);
} TimingModel;
