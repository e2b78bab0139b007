#include "viz/request/runtime_notes.h"

#include "common/formats/escape.h"
#include "common/ref/tflite/micro.h"
#include "viz/report/terminal.h"

static const struct {
    const char *key, *words;
} outcomes[] = {[MICRO_MAY_DIFFER] = {"may-differ", "may give other values for"},
                [MICRO_DIFFERS] = {"differs", "gives other values for"},
                [MICRO_REFUSES] = {"refuses", "refuses"}};

static void print_difference(Arena *arena, FILE *stream, const MicroDifference *difference) {
    const char *others = difference->count > 1 ? arena_printf(arena, " and %d more", difference->count - 1) : "";
    const char *text =
        arena_printf(arena, "TFLite Micro %s %s '%s'%s: %s", outcomes[difference->verdict.outcome].words,
                     op_code_name(difference->code), difference->first_name, others, difference->verdict.reason);
    escape_terminal(stream, text, false);
}

void runtime_notes_print(FILE *stream, const Model *source, const Model *compiled) {
    Arena arena = {0};
    MicroDifferences differences = micro_differences(&arena, source, compiled);
    FOR_EACH (difference, &differences) {
        say(stream, "%-10s", difference == differences.items ? "Runtime" : "");
        print_difference(&arena, stream, difference);
        if (difference->left_to_runtime)
            say_styled(stream, STYLE_WARNING, " (%d on the CPU, so this affects firmware)",
                       difference->left_to_runtime);
        else if (compiled)
            say(stream, " (only in the uncompiled model)");
        putc('\n', stream);
    }
    arena_free(&arena);
}

void runtime_notes_report(cJSON *report, const Model *source, const Model *compiled) {
    Arena arena = {0};
    cJSON *array = cJSON_AddArrayToObject(report, "runtime_differences");
    MicroDifferences differences = micro_differences(&arena, source, compiled);
    FOR_EACH (difference, &differences) {
        cJSON *object = json_append_object(array);
        json_add_text(object, "runtime", "TFLite Micro");
        json_add_text(object, "outcome", outcomes[difference->verdict.outcome].key);
        json_add_text(object, "operator", op_code_name(difference->code));
        json_add_text(object, "name", difference->first_name);
        json_add_text(object, "reason", difference->verdict.reason);
        json_add_integer(object, "count", difference->count);
        if (compiled)
            json_add_integer(object, "on_cpu", difference->left_to_runtime);
    }
    arena_free(&arena);
}
