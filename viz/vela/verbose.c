#include "viz/vela/verbose.h"

#include "common/base/map.h"
#include "common/base/text.h"
#include "compiler/ir/program.h"
#include "viz/request/save.h"
#include "viz/vela/summary_csv.h"

static bool wants(const Arguments *arguments, bool one) {
    return one || arguments->vela.verbose_all;
}

// The name under which this --dump-after wants the program as it is now, or NULL.
static const char *dump_name(const char *wanted, const char *now) {
    if (text_same_name(wanted, "all"))
        return text_same_name(now, AFTER_OPTIMISE) ? NULL : now; // the last pass has shown that
    Switch which = switch_named(wanted);
    if (which == NO_SWITCH)
        return text_same_name(wanted, now) ? now : NULL;
    return text_same_name(switch_shown_after(which), now) ? switches[which].name : NULL;
}

static void keep_dump(void *context, const char *pass, Program *program) {
    Verbose *verbose = context;
    const Arguments *arguments = verbose->arguments;
    if (wants(arguments, arguments->vela.verbose_graph) && text_same_name(pass, AFTER_OPTIMISE))
        verbose->last_text = program_text(verbose->arena, program);
    FOR_EACH (wanted, &arguments->dump_after) {
        const char *name = dump_name(*wanted, pass);
        if (name)
            PUSH(verbose->arena, &verbose->dumps,
                 (Dump){name, program_text(verbose->arena, program), program_graphviz(verbose->arena, program)});
    }
}

bool verbose_start(Arena *arena, const Arguments *arguments, Subject *subject, Verbose *verbose, Error *error) {
    *verbose = (Verbose){.arena = arena, .arguments = arguments};
    subject->options.describe_schedule = wants(arguments, arguments->vela.verbose_schedule);
    StringList names = {0};
    PUSH(arena, &names, "all");
    PUSH(arena, &names, AFTER_IMPORT);
    PUSH(arena, &names, AFTER_OPTIMISE);
    for (Switch which = 0; which < SWITCH_COUNT; which++)
        PUSH(arena, &names, switches[which].name);
    FOR_EACH (wanted, &arguments->dump_after) {
        bool known = false;
        FOR_EACH (name, &names)
            known |= text_same_name(*name, *wanted);
        if (!known)
            return FAIL(error, "--dump-after: there is no pass '%s'; %s", *wanted,
                        text_suggestion(arena, *wanted, names.items, names.count));
    }
    if (arguments->dump_after.count || wants(arguments, arguments->vela.verbose_graph)) {
        subject->options.after_pass = keep_dump;
        subject->options.context = verbose;
    }
    return true;
}

bool verbose_save_dumps(const Verbose *verbose, const char *stem, Error *error) {
    FOR_EACH (dump, &verbose->dumps) {
        const char *text_path = arena_printf(verbose->arena, "%s_%s.txt", stem, dump->pass);
        const char *graph_path = arena_printf(verbose->arena, "%s_%s.dot", stem, dump->pass);
        if (!save_bytes(verbose->arguments, text_path, map_text_key(dump->text), error) ||
            !save_bytes(verbose->arguments, graph_path, map_text_key(dump->graphviz), error))
            return false;
        Switch which = switch_named(dump->pass);
        if (which != NO_SWITCH && switches[which].stage != STAGE_OPTIMISE)
            say_note("--dump-after: %s is no stage of its own, so its dump shows the program after '%s'", dump->pass,
                     switch_shown_after(which));
    }
    if (verbose->arguments->dump_after.count && !verbose->dumps.count)
        say_note("--dump-after: that pass did not run: it is disabled, or the network is better without it");
    return true;
}

static void print_config(Arena *arena, FILE *stream, const Target *target) {
    say(stream, "System config %s, at %g MHz\n", target->system_config, target->core_clock / 1e6);
    for (int port = 0; port < PORT_COUNT; port++) {
        const PortMemory *memory = &target->memories[port];
        say(stream, "  AXI%d: %s, clock scale %g, bursts of %d bytes, latency %d to read and %d to write\n", port,
            memory_kind_name(memory->kind), memory->clock_scale, memory->burst_bytes, memory->read_latency,
            memory->write_latency);
    }
    say(stream, "Memory mode %s\n  Constants on AXI%d, arena on AXI%d, cache on AXI%d, arena cache size %s\n\n",
        target->memory_mode, target->constants_port, target->arena_port, target->cache_port,
        target->has_arena_cache_size ? bytes_text(arena, target->arena_cache_size) : "unlimited");
}

static bool save_layers(const Verbose *verbose, const Subject *subject, const char *stem, Error *error) {
    OutputFile output;
    if (!save_start(verbose->arguments, arena_printf(verbose->arena, "%s_per-layer.csv", stem), &output, error))
        return false;
    return save_finish_together(&output, 1, summary_csv_write_layers(verbose->arena, output.stream, subject, error),
                                error);
}

bool verbose_print(const Verbose *verbose, const Subject *subject, const char *stem, const char *compiled_path,
                   CommandRunner *run_command, Error *error) {
    const Arguments *arguments = verbose->arguments;
    const VelaArguments *vela = &arguments->vela;
    Arena *arena = verbose->arena;
    if (wants(arguments, vela->verbose_config))
        print_config(arena, arguments->results, subject->target);
    if (verbose->last_text)
        say(arguments->results, "%s\n", verbose->last_text);
    if (subject->compilation->schedule_text)
        say(arguments->results, "%s\n", subject->compilation->schedule_text);
    if (wants(arguments, vela->verbose_weights))
        say(arguments->results, "Weights   %s, encoded as %s\n\n",
            bytes_text(arena, subject->compilation->raw_weight_bytes),
            bytes_text(arena, subject->compilation->encoded_weight_bytes));
    return (!wants(arguments, vela->verbose_tensors) ||
            run_command(arena, arguments, "inspect", compiled_path, error)) &&
           (!wants(arguments, vela->verbose_commands) ||
            run_command(arena, arguments, "disasm", compiled_path, error)) &&
           (!wants(arguments, vela->verbose_performance) ||
            (run_command(arena, arguments, "profile", compiled_path, error) &&
             save_layers(verbose, subject, stem, error)));
}
