#include "viz/board/boot_report.h"

#include "common/formats/json.h"
#include "compiler/api/details.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"

enum { CALLS_SHOWN = 8 };

static const char *const end_names[] = {[END_EXIT] = "exit",   [END_TEXT] = "end-text", [END_TIME_LIMIT] = "time-limit",
                                        [END_FAULT] = "fault", [END_RESET] = "reset",   [END_DEBUGGER] = "debugger"};

static void print_call(Arena *arena, FILE *stream, const BootOutcome *outcome, const MeasuredCall *call) {
    say(stream, "%-9s %s and %s: %s at %g MHz, if an instruction takes a cycle\n",
        outcome->has_own_functions ? call->function : "Inference", counted_text(arena, call->cycles, "NPU cycle"),
        counted_text(arena, call->instructions, "CPU instruction"),
        seconds_text(arena, target_seconds(&outcome->target, call->cycles + call->instructions)),
        outcome->target.platform.clock_mhz);
}

void boot_print_summary(Arena *arena, FILE *stream, const BootOutcome *outcome) {
    const BoardResult *result = &outcome->result;
    say(stream, "Board     Corstone-300 with an %s", outcome->target.npu->name);
    if (result->streams)
        say(stream, ", timing of %s", outcome->target.platform.name);
    say(stream, "\nNPU       %s in %s\n", counted_text(arena, result->counters.cycles, "cycle"),
        counted_text(arena, result->streams, "stream"));
    say(stream, "CPU       %s since reset%s\n", counted_text(arena, result->instructions, "instruction"),
        result->end == END_EXIT ? "" : ", until it was stopped");
    for (int i = 0; i < result->calls.count && i < CALLS_SHOWN; i++)
        print_call(arena, stream, outcome, &result->calls.items[i]);
    if (result->calls.count > CALLS_SHOWN)
        say(stream, "          and %d more, which --json lists\n", result->calls.count - CALLS_SHOWN);
    say(stream, "Checker   ");
    say_styled(stream,
               outcome->faults || outcome->hazards ? STYLE_BAD
               : outcome->warnings                 ? STYLE_WARNING
                                                   : STYLE_GOOD,
               "%s, %s, %s\n", counted_text(arena, outcome->faults, "fault"),
               counted_text(arena, outcome->hazards, "hazard"), counted_text(arena, outcome->warnings, "warning"));
}

bool boot_save_report(const Arguments *arguments, const BootOutcome *outcome, Error *error) {
    if (!arguments->json)
        return true;
    const BoardResult *result = &outcome->result;
    cJSON *report = report_create(arguments);
    json_add_text(report, "npu", outcome->target.npu->name);
    json_add_text(report, "platform", result->streams ? outcome->target.platform.name : NULL);
    json_add_real(report, "clock_mhz", outcome->target.platform.clock_mhz);
    json_add_text(report, "end", end_names[result->end]);
    if (result->end == END_EXIT)
        json_add_integer(report, "exit_status", result->exit_status);
    json_add_integer(report, "instructions", result->instructions);
    json_add_integer(report, "streams", result->streams);
    report_add_timing(report, &outcome->target, &result->counters);
    json_add_integer(report, "fault_count", outcome->faults);
    json_add_integer(report, "hazard_count", outcome->hazards);
    json_add_integer(report, "warning_count", outcome->warnings);
    cJSON *calls = json_add_array(report, "calls");
    FOR_EACH (call, &result->calls) {
        cJSON *item = json_append_object(calls);
        json_add_text(item, "function", call->function);
        json_add_integer(item, "instructions", call->instructions);
        json_add_integer(item, "cycles", call->cycles);
        json_add_integer(item, "first_stream", call->first_stream);
        json_add_integer(item, "streams", call->streams);
    }
    return save_json(arguments, report, error);
}
