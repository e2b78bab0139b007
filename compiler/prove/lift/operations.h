// Runs a stream's operations on terms, by the datapath's own arithmetic. Whatever it does not know gives unknown terms.
#pragma once

#include "common/isa/footprint.h"
#include "compiler/prove/lift/shadow.h"
#include "compiler/prove/terms/algebra.h"

typedef struct {
    const Term *terms;
    int64_t count;
} TermRun;

// Told of the terms that a kernel operation has read and made, before those are stored. It may replace the latter.
typedef void ResultReview(void *context, const TermRun inputs[2], Term *results, int64_t count);

// Gives terms made earlier that equal these results, or returns false.
typedef bool TwinFinder(void *context, const Term *results, Term *twins, int64_t count, int32_t depth);

// What one operation hands to the next inside the NPU: a chain buffer, or the accumulators.
typedef struct {
    const Term *terms; // NULL if they are not known
    Extent extent;
    int element_bytes;
} HeldTerms;

typedef struct {
    ShadowMemory *shadow;
    const NpuConfig *npu;
    ResultReview *review; // or NULL
    void *context;
    TwinFinder *find_twins;
    void *twins;
    // Zeroed at first:
    Map known_bytes;
    LIST(void *) kept; // what each of those stands for
    uint16_t *curve;
    HeldTerms chain, accumulators;
} OperationLifter;

// What the checker makes of an operation.
typedef enum {
    RESULT_SPECIFIED,
    RESULT_UNSPECIFIED, // the simulator's is one of several that a chip may give, so it can be tested but not proved
    RESULT_UNKNOWN,
} ResultStanding;

// It fails only for lack of room. The stream must not branch.
bool lift_operation(OperationLifter *lifter, const Stream *stream, const Operation *operation, ResultStanding standing);

// Where an element of the OFM is stored in its region.
int64_t output_offset(const FeatureMap *ofm, int32_t y, int32_t x, int32_t c);

// What the files that lift operations share.

typedef struct {
    OperationLifter *lifter;
    Terms *terms;
    Arena *scratch; // freed after the operation
    Arena *lasting; // for a layer's inputs, and so freed too if its terms are not kept
    const Stream *stream;
    const Operation *operation;
    ResultStanding standing;
    OutputStage stage; // up to its table
    Mapping *table;    // or NULL
    const Term *ifm, *ifm2;
    Term *results;
} LiftedOperation;

// Where the lifter keeps something for these bytes. It is NULL at first, and valid until the next call.
void **lifter_slot(OperationLifter *lifter, const void *key, size_t size);

// known_settings.c: whether the lifter takes all of the operation's settings into account.
bool is_known_map(const FeatureMap *map);
bool is_known_arithmetic(const Arithmetic *arithmetic);
bool is_known_transfer(const Transfer *dma);

// output_stages.c

// Sets the operation's `stage` and `table`, or returns false.
bool prepare_stage(LiftedOperation *lifted);

// The output stage, up to its table, of (a + before) scaled. With a `divisor`, it is divided by that first.
Mapping *finishing(const LiftedOperation *lifted, Scale scale, int64_t before, int64_t divisor, ValueRange defined);

// Whether it multiplies by a whole number, with nothing to round.
bool scale_is_whole(Scale scale, Rounding rounding, int double_shift);

int32_t stage_value(const OutputStage *stage, int64_t result);

// That, and scale_in_full, on symbols.
Quantity stage_formula(Algebra *algebra, const OutputStage *stage, Quantity result);
Quantity scale_formula(Algebra *algebra, Quantity value, Scale scale, Rounding rounding, int double_shift);

// Completes a mapping that ends in the stage. `unstaged` gives what goes into the stage, and must be monotone where the
// mapping says that it is.
typedef int64_t UnstagedFunction(const void *parameters, int64_t a, int64_t b);
Mapping *staged_mapping(const LiftedOperation *lifted, Mapping mapping, size_t parameter_bytes,
                        UnstagedFunction *unstaged);

bool lift_transfer(const LiftedOperation *lifted); // transfers.c. False if it is not known where it writes

// These set the results up to the table, or return false.
bool lies_in_its_region(const LiftedOperation *lifted, Span span);
bool lift_windows(LiftedOperation *lifted);     // operation_windows.c
bool lift_resize(LiftedOperation *lifted);      // the same
bool lift_elementwise(LiftedOperation *lifted); // operation_elementwise.c

// For each output along an axis, and each of its taps: the position in the stored IFM, or -1 for none.
int32_t *tap_positions(Arena *arena, const Window *window, Upscale upscale, int32_t outputs);
