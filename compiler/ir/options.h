// What a compilation is asked for. All but the target have their default when zero.
#pragma once

#include "common/base/error.h"
#include "common/base/list.h"
#include "common/target/target.h"
#include "compiler/ir/switches.h"

typedef enum { OPTIMISE_PERFORMANCE, OPTIMISE_SIZE } Optimise;

enum { MAX_EFFORT = 3 };

struct Program;

typedef struct {
    Target target;               // its arena_cache_size is the budget
    bool budget_is_only_a_limit; // it comes from a memory mode, and invites no more than the default arena
    Optimise optimise;
    bool avoids_scratch; // a last resort: lowerings give up speed where their scratch buffers would overrun the budget
    int effort;          // 0 to 3: each step tries more candidates and takes longer
    int threads;         // 0: one per core. The output does not depend on it
    bool disabled[SWITCH_COUNT];
    StringList ignored_operators; // by their .tflite names; they stay on the CPU

    bool only_part_kernel_first; // for the self-test, whose small networks would seldom get that order
    bool joins_blocks;           // set by `compile`: IF and WHILE become branches, and the whole model one stream

    bool cop2;
    bool separate_io_regions;
    bool separate_persistent_region; // for variables. Only raw output can pass that on to a runtime
    bool omit_source_map;
    bool describe_schedule;   // fills Compilation.schedule_text
    int cpu_tensor_alignment; // 0: 16 bytes

    bool saves_schedule; // fills Compilation.schedule_file
    Bytes schedule_file; // if it has data, its decisions are taken in place of the search's
    int subgraph;        // the one in hand

    struct SearchMemo *search_memo; // lets the variants of a network share their searches; or NULL

    // For finding faults in the compiler, on one thread: the validator takes no short cuts, and an error in a trial
    // variant or draft fails the compilation.
    bool strict;
    Error *trial_error; // where `compile` keeps the first such error

    // Called after the import, after each pass that ran and after them all, to dump the program or, in a test, to
    // damage it.
    void (*after_pass)(void *context, const char *pass, struct Program *program);
    void *context;
} CompileOptions;

static inline bool is_enabled(const CompileOptions *options, Switch which) {
    return !options->disabled[which];
}

// For an error in a trial, which the compiler can do without. Only a strict compilation fails for it.
static inline void note_trial_error(const CompileOptions *options, const Error *error) {
    if (options->trial_error && !options->trial_error->message[0])
        *options->trial_error = *error;
}
