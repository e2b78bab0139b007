#include "viz/request/summary.h"

#include "common/base/integers.h"
#include "common/formats/escape.h"
#include "viz/report/terminal.h"
#include "viz/request/program_notes.h"

enum { CPU_OPERATORS_SHOWN = 5, FINDINGS_SHOWN = 10 };

static void print_time(Arena *arena, FILE *stream, const Subject *subject, const TimingCounters *counters) {
    int64_t cycles = counters->cycles;
    double seconds = target_seconds(subject->target, cycles);
    say(stream, "Cycles    ");
    say_styled(stream, STYLE_HEADING, "%s", count_text(arena, cycles));
    say(stream, " (%s at %g MHz)\n", seconds_text(arena, seconds), subject->target->platform.clock_mhz);
    say(stream, "          this platform was checked against %s\n",
        platform_checked_against(&subject->target->platform));
    if (compiled_calls_streams(subject->compiled) || image_may_jump(subject->compiled) ||
        compiled_branches(subject->compiled))
        say(stream, "          for the branches and turns that the first input takes, or zeros where none is run\n");
    say(stream, "MAC use   %.1f%% (%s)\n", 100 * target_mac_use(subject->target, counters),
        counted_text(arena, counters->macs, "MAC"));
    if (subject->target->platform.energy.given)
        say(stream, "Energy    %.4g uJ for the NPU and its traffic, by the platform's coefficients\n",
            target_joules(subject->target, counters) * 1e6);
}

static void print_memory(Arena *arena, FILE *stream, const Subject *subject) {
    const Image *compiled = subject->compiled;
    if (compiled->format == FILE_PAYLOAD)
        return;
    const char *arena_size = bytes_text(arena, compiled->arena_bytes);
    if (compiled->cache_bytes || subject->target->dedicated_cache)
        say(stream, "SRAM      %s of cache, beside an arena of %s in external memory\n",
            bytes_text(arena, compiled->cache_bytes), arena_size);
    else
        say(stream, "SRAM      %s of arena\n", arena_size);
    if (image_state_bytes(compiled))
        say(stream, "          and %s of state beside the arena\n", bytes_text(arena, image_state_bytes(compiled)));
    if (target_has_constants_in_sram(subject->target))
        say(stream, "          %s with the model's file, which this target reads from SRAM\n",
            bytes_text(arena, model_sram_bytes(subject->model)));
    const Compilation *compilation = model_details(subject->model).compilation;
    if (compilation && compilation->larger_arena.bytes)
        say(stream, "          --arena-cache-size %lldK would save about %.0f%% of the cycles\n",
            (long long)divide_up(compilation->larger_arena.bytes, 1024), 100 * compilation->larger_arena.saving);
    program_notes_print_ram(arena, stream, compiled);
    say(stream, "Flash     %s (%s of NPU constants, %s of commands)\n",
        bytes_text(arena, (int64_t)model_details(subject->model).file.size),
        bytes_text(arena, compiled->constant_bytes), bytes_text(arena, compiled->command_bytes));
    program_notes_print_external(arena, stream, compiled);
}

static const char *share_text(Arena *arena, int64_t used, int64_t capacity, const char *memory) {
    if (!capacity)
        return arena_printf(arena, "its %s is not known", memory);
    return arena_printf(arena, "%.1f%% of its %s of %s", 100.0 * (double)used / (double)capacity,
                        bytes_text(arena, capacity), memory);
}

static void print_fit(Arena *arena, FILE *stream, const Subject *subject) {
    const Capacity *capacity = &subject->target->platform.capacity;
    if ((!capacity->sram_bytes && !capacity->flash_bytes) || subject->compiled->format == FILE_PAYLOAD)
        return;
    Error misfit;
    bool fits = model_fits(subject->model, &misfit);
    say(stream, "Chip      ");
    say_styled(stream, fits ? STYLE_GOOD : STYLE_BAD, fits ? "fits, not counting the firmware" : "does not fit");
    say(stream, ": %s; %s\n", share_text(arena, model_sram_bytes(subject->model), capacity->sram_bytes, "SRAM"),
        share_text(arena, (int64_t)model_details(subject->model).file.size, capacity->flash_bytes, "flash"));
}

static void print_end_to_end(Arena *arena, FILE *stream, const Subject *subject, const TimingCounters *counters) {
    CpuEstimate estimate = model_cpu_estimate(subject->model);
    say(stream, "Estimate  %s end to end, with about %s at one a cycle in unoptimised firmware\n",
        seconds_text(arena, target_seconds(subject->target, counters->cycles + estimate.instructions)),
        counted_text(arena, estimate.instructions, "CPU instruction"));
    if (estimate.left_out)
        say_styled(stream, STYLE_WARNING, "          it leaves out %s with no known cost\n",
                   counted_text(arena, estimate.left_out, "CPU operator"));
}

static void print_cpu_operators(Arena *arena, FILE *stream, const Subject *subject, bool every_one) {
    CpuOperatorLines lines = model_cpu_operators(arena, subject->model);
    if (!lines.count) {
        say(stream, "CPU       no operators; all the work is on the NPU\n");
        return;
    }
    say(stream, "CPU       ");
    say_styled(stream, STYLE_WARNING, "%s", counted_text(arena, lines.count, "operator"));
    say(stream, ", whose time is not in the cycles\n");
    for (int i = 0; i < lines.count && (every_one || i < CPU_OPERATORS_SHOWN); i++) {
        const CpuOperatorLine *line = &lines.items[i];
        const char *text = arena_printf(arena, "          %s '%s'%s%s%s", line->kind, line->name,
                                        line->subgraph ? arena_printf(arena, " in subgraph %d", line->subgraph) : "",
                                        line->reason ? ": " : "", line->reason ? line->reason : "");
        escape_terminal(stream, text, false);
        putc('\n', stream);
    }
    if (!every_one && lines.count > CPU_OPERATORS_SHOWN)
        say(stream, "          and %d more, which --show-cpu-operations lists\n", lines.count - CPU_OPERATORS_SHOWN);
}

// Where there is a choice, says which signature the figures are for.
static void print_signatures(Arena *arena, FILE *stream, const Image *compiled) {
    const char *chosen = "none (the first subgraph)", *others = NULL;
    FOR_EACH (signature, &compiled->model->signatures) {
        if (signature->graph == compiled->subgraph)
            chosen = signature->key;
        else
            others = others ? arena_printf(arena, "%s, %s", others, signature->key) : signature->key;
    }
    if (others)
        say(stream, "Signature %s; --signature can choose %s\n", chosen, others);
}

void summary_print(Arena *arena, FILE *stream, const Subject *subject, const TimingCounters *counters,
                   bool every_cpu_operator) {
    say(stream, "Model     %s\n", subject->path);
    print_signatures(arena, stream, subject->compiled);
    program_notes_print_method(arena, stream, subject->compiled);
    say(stream, "Target    %s", subject->compiled->npu->name);
    TimingOrigin origin = model_details(subject->model).timing_origin;
    if (subject->source || origin == TIMING_RECORDED)
        say(stream, ", memory mode %s", subject->target->memory_mode);
    say(stream, ", timing of %s%s\n", subject->target->platform.name,
        origin == TIMING_RECORDED ? ", as the file records" : "");
    if (origin == TIMING_ASSUMED && counters)
        say_styled(stream, STYLE_WARNING,
                   "          This timing is assumed, as the file records none; give --platform, or its "
                   "--system-config and --memory-mode\n");
    if (counters)
        print_time(arena, stream, subject, counters);
    print_memory(arena, stream, subject);
    print_fit(arena, stream, subject);
    print_cpu_operators(arena, stream, subject, every_cpu_operator);
    if (counters)
        print_end_to_end(arena, stream, subject, counters);
}

void summary_print_not_judged(FILE *stream, const Coverage *coverage) {
    say_styled(stream, STYLE_WARNING, "not judged");
    say(stream, ": %s, so both sides are the reference interpreter's work\n",
        coverage->ran_npu           ? "no output that can be compared comes from the NPU"
        : coverage->streams_not_run ? "no input took a branch or loop that runs on the NPU"
                                    : "nothing runs on the NPU");
}

void summary_print_untested(Arena *arena, FILE *stream, const Coverage *coverage) {
    if (coverage->blocked_outputs)
        say(stream, "          but for %s that an unknown operator blocks\n",
            counted_text(arena, coverage->blocked_outputs, "output"));
    if (coverage->streams_not_run)
        say(stream, "          but for %s in branches or loops that no input took\n",
            counted_text(arena, coverage->streams_not_run, "command stream"));
    if (coverage->operations_not_run)
        say(stream, "          but for %s in branches or loops that no input took\n",
            counted_text(arena, coverage->operations_not_run, "NPU operation"));
}

const char *summary_findings_text(Arena *arena, const Findings *findings) {
    const char *counts = arena_printf(arena, "%s, %s", counted_text(arena, findings->hazards.count, "hazard"),
                                      counted_text(arena, findings->warnings.count, "warning"));
    if (!findings->not_judged)
        return counts;
    return arena_printf(arena, "%s; %s not judged", counts,
                        counted_text(arena, findings->not_judged, "possible hazard"));
}

static void tell(const char *path, const FindingList *findings, Style style, const char *label) {
    for (int i = 0; i < findings->count && i < FINDINGS_SHOWN; i++)
        say_message(style, label, "%s: %s", path, findings->items[i].message);
    if (findings->count > FINDINGS_SHOWN)
        say_note("there are more %ss, which --json lists", label);
}

bool summary_judge_findings(const char *path, const Findings *findings, Error *error) {
    tell(path, &findings->warnings, STYLE_WARNING, "warning");
    if (findings->not_judged)
        say_message(STYLE_WARNING, "warning", "%s: not judged: %d of the warnings may be hazards", path,
                    findings->not_judged);
    tell(path, &findings->hazards, STYLE_BAD, "hazard");
    return !findings->hazards.count || FAIL_CHECK(error, "%s: the stream is not safe to run; the first hazard is '%s'",
                                                  path, finding_kind_name(findings->hazards.items[0].kind));
}
