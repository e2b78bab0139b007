#include "viz/request/runtime_notes.h"

#include "common/formats/escape.h"
#include "common/ref/tflite/micro.h"
#include "viz/report/terminal.h"

static const char *const outcomes[] = {[MICRO_MAY_DIFFER] = "may give other values for",
                                       [MICRO_DIFFERS] = "gives other values for",
                                       [MICRO_REFUSES] = "refuses"};

static void print_difference(Arena *arena, FILE *stream, const MicroDifference *difference) {
    const char *others = difference->count > 1 ? arena_printf(arena, " and %d more", difference->count - 1) : "";
    const char *text =
        arena_printf(arena, "TFLite Micro %s %s '%s'%s: %s", outcomes[difference->verdict.outcome],
                     op_code_name(difference->code), difference->first_name, others, difference->verdict.reason);
    escape_terminal(stream, text, false);
}

void runtime_notes_print_list(FILE *stream, const MicroDifferences *differences, bool compiled) {
    Arena arena = {0};
    FOR_EACH (difference, differences) {
        say(stream, "%-10s", difference == differences->items ? "Runtime" : "");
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

void runtime_notes_print(FILE *stream, const NpusimModel *model) {
    Arena arena = {0};
    MicroDifferences differences = model_runtime_differences(&arena, model);
    runtime_notes_print_list(stream, &differences, model_details(model).compiled != NULL);
    arena_free(&arena);
}
