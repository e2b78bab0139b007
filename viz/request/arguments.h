// A command line, parsed. The tables in viz/cli say what it may hold.
#pragma once

#include "common/base/list.h"
#include "compiler/api/npusim.h"
#include "viz/request/media/recipe.h"

#include <stdio.h>

typedef struct {
    StringList npus, npu_fields, system_configs, memory_modes, platforms, goals, budgets;
    const char *max_latency, *fps, *max_sram, *plot;
    bool print_jobs, merge;
    int job; // -1 unless it was given
} SweepArguments;

typedef struct {
    StringList loads, dumps, functions;
    const char *command_line, *uart_input, *until, *time_limit, *gdb;
    bool profile;
    int stream;
} BootArguments;

// What to do with a data set.
typedef struct {
    MediaArguments media;
    const char *labels, *classes, *scores, *confusion;
    bool keep_state;
    StringList feedback, saved_tensors;
} DataArguments;

// Several of Vela's switches share a member.
typedef struct {
    const char *output_format;
    bool verbose_all, verbose_config, verbose_graph, verbose_tensors, verbose_commands, verbose_schedule,
        verbose_weights;
    bool verbose_performance, disable_cascading, disable_buffering, disable_ifm_reuse, disable_chaining, disable_fwd;
    bool separate_persistent_region;
} VelaArguments;

// Each option fills one member. Members are zero unless the option's row gives a default.
typedef struct {
    const struct Command *command;
    const char *command_name;
    StringList files; // the operands
    char **words;     // the command line as typed, from the command's name on, ending with NULL

    // Each of these takes the place of the command's work.
    bool help, version, api_version, list_platforms, list_config_files, supported_ops_report;
    const char *list_configs;

    // Filled from the options of the same names. Its lists are the next three.
    NpusimOptions options;
    StringList configs, disabled_passes, ignored_operators;
    const char *optimise, *cop_format, *signature;

    StringList inputs, regions;
    DataArguments data;
    int64_t seed;
    int repeat;
    bool show_cpu_operations, dequantise, timing_only, no_timing;
    const char *output_dir, *json, *csv, *html, *trace;

    // verify, profile and view
    const char *compiled, *script, *screenshot;
    bool each_pass, difference;

    // verify and fuzz
    int verify_count, tolerance;
    bool no_proof;
    struct {
        int64_t count;
        int max_failures;
        bool no_shrink, tosa;
        const char *npu;
    } fuzz;

    // compile
    StringList dump_after;
    const char *schedule, *save_schedule;
    VelaArguments vela;

    // disasm
    bool operations_only;
    const char *status, *qread;

    // disasm and asm
    struct {
        bool prints_source;
        const char *into;
    } assembly;

    // export
    const char *symbol, *section;
    int alignment;

    SweepArguments sweep;
    BootArguments boot;

    // Every file that the command line names for reading. No output may replace one of them.
    StringList input_files;
    StringList output_files; // those that options name for writing
    // Where results for people go: standard output, unless an option has claimed that with "-".
    FILE *results;
    StringList given;        // the names of the options that were typed
    StringList given_values; // for each of those, as typed. NULL for a flag
} Arguments;

// Whether the command line has this option, which is named without its dashes.
bool arguments_given(const Arguments *arguments, const char *name);

// The options as the library takes them, until the arena is freed. NULL on failure.
NpusimSettings *arguments_settings(Arena *arena, const Arguments *arguments, Error *error);
