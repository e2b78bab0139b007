// The library's recording of an inference, laid out as the list of steps that a cursor moves through.
#pragma once

#include "common/isa/commands.h"
#include "common/isa/dependency.h"
#include "compiler/api/recording.h"

enum { NO_STEP = -1, NO_LAYER_INDEX = -1 };

// An operation, a CPU operator, or the words of a stream that could not be decoded.
typedef struct {
    Step at;
    const Stream *stream;       // NULL on the CPU
    const Operation *operation; // NULL unless it is one
    const ImageOperator *cpu;   // likewise
    int layer;                  // or NO_LAYER_INDEX
    int first_word, last_word;  // where its first and last commands start
    int64_t issue, start, end;  // cycles; `issue` never falls from one step to the next
    int64_t block_count;        // 1 unless it is a kernel operation
    int previous_kernel;        // or NO_STEP
    int heading;       // the layer that it is listed under, which for a DMA far ahead of its use is not its own
    int row;           // in a list that has a row for each step and for each change of heading
    bool starts_layer; // the first kernel operation or CPU operator in a run of one layer's
    bool has_hazard, has_warning;
    const Match *match; // NULL unless the output has a counterpart in the source
} StepInfo;

typedef struct {
    const Finding *finding;
    bool is_hazard;
    int step;
} PlacedFinding;

typedef struct {
    Arena *arena;
    Recording *recording;
    const Image *compiled; // the recording's
    int64_t cycles;        // 0 if the streams cannot run

    LIST(StepInfo) steps; // never empty. Where there is a liveness, its steps are these
    int *stream_steps;    // the first step of each stream
    LIST(PlacedFinding) findings;
    RegisterFile *registers; // before every so many steps
} Inference;

// Records the inference, and lists its steps. It lives in `arena`, and the models must outlive it.
Inference *inference_create(Arena *arena, const RecordingRequest *request, Error *error);
void inference_destroy(Inference *inference);

static inline bool step_is_kernel(const StepInfo *step) {
    return step->operation && is_kernel_operation(step->operation->kind);
}

// As opposed to moving data, waiting and stopping.
// A link of a chain other than the last, which is the one that writes the blocks.
static inline bool step_is_inner_link(const StepInfo *step) {
    return step->operation && step->operation->ofm.is_chained;
}

// The operation of its stream under which the timing engine tells of a step's work: for a link, the chain's first.
static inline int step_account(const StepInfo *step) {
    return step->operation ? (int)(first_link(step->operation) - step->stream->operations.items) : step->at.operation;
}

static inline bool step_is_work(const StepInfo *step) {
    return step_is_kernel(step) || step->cpu;
}

static inline bool inference_has_values(const Inference *inference, int step) {
    return inference->recording->history && step < history_length(inference->recording->history);
}

// From the start of the step that writes the bytes to the end of the work that needs them.
Interval lifetime_cycles(const Inference *inference, const Lifetime *lifetime);

// The registers once the command that starts at `word`, and all before it, have been parsed. `word` may be one less
// than the step's first.
RegisterFile inference_registers(const Inference *inference, int step, int word);

// Where the command after the one at `word` starts. A word that is no command counts as one.
int command_after(const Stream *stream, int word);
