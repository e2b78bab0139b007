#include "viz/cli/help.h"

#include "viz/report/terminal.h"

#include <string.h>

enum { LINE_WIDTH = 100, HELP_COLUMN = 32 };

// Continues a line that has reached `column`. Further lines start at `indent`.
static void print_wrapped(FILE *stream, const char *text, int column, int indent) {
    for (const char *separator = ""; *text; separator = " ") {
        int length = (int)strcspn(text, " ");
        if (*separator && column + 1 + length > LINE_WIDTH) {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
            separator = "";
        }
        column += fprintf(stream, "%s%.*s", separator, length, text);
        text += length + strspn(text + length, " ");
    }
    putc('\n', stream);
}

static void print_paragraph(FILE *stream, const char *text) {
    putc('\n', stream);
    print_wrapped(stream, text, 0, 0);
}

void help_print_overview(FILE *stream) {
    fputs("npusim: " PRODUCT_SUMMARY "\n\nUsage: npusim COMMAND [OPTION...]\n", stream);
    say_styled(stream, STYLE_HEADING, "\nCommands:\n");
    for (int i = 0; i < command_count; i++)
        fprintf(stream, "  %-8s %-10s %s\n", commands[i]->name, commands[i]->operands, commands[i]->summary);
    print_paragraph(stream, OPERAND_HELP);
    print_paragraph(stream, STATUS_HELP);
    print_paragraph(stream, "Start with 'npusim run model.tflite'. 'npusim COMMAND --help' has options and examples, "
                            "and 'npusim --version' the version.");
}

const char *help_of_option(Arena *arena, const Option *option) {
    if (option->kind == OPTION_IGNORED)
        return arena_printf(arena, "No effect: %s", option->help);
    return option->fallback ? arena_printf(arena, "%s (default: %s)", option->help, option->fallback) : option->help;
}

const char *help_of_takers(Arena *arena, const Option *option) {
    const char *takers = "";
    for (int i = 0; i < command_count; i++)
        if (option->commands & commands[i]->bit)
            takers = arena_printf(arena, "%s%s%s", takers, *takers ? ", " : "", commands[i]->name);
    return takers;
}

static void print_option(Arena *arena, FILE *stream, const Option *option) {
    int column = fprintf(stream, "  --%s", option->name);
    if (option->value)
        column += fprintf(stream, " %s", option->value);
    if (column >= HELP_COLUMN - 1) {
        putc('\n', stream);
        column = 0;
    }
    fprintf(stream, "%*s", HELP_COLUMN - column, "");
    print_wrapped(stream, help_of_option(arena, option), HELP_COLUMN, HELP_COLUMN);
}

static void print_section(Arena *arena, FILE *stream, const OptionSection *section, const Command *command) {
    const char *ignored = "";
    bool titled = false;
    for (const Option *option = section->options; option < section->options + section->count; option++) {
        if (!(option->commands & command->bit))
            continue;
        if (!titled)
            say_styled(stream, STYLE_HEADING, "\n%s:\n", section->title);
        titled = true;
        if (option->kind == OPTION_IGNORED)
            ignored = arena_printf(arena, "%s--%s ", ignored, option->name);
        else
            print_option(arena, stream, option);
    }
    if (*ignored)
        print_wrapped(stream, ignored, fprintf(stream, "  "), 2);
}

void help_print_command(Arena *arena, FILE *stream, const Command *command) {
    fprintf(stream, "Usage: npusim %s %s%s[OPTION...]\n", command->name, command->operands,
            *command->operands ? " " : "");
    print_paragraph(stream, command->description);
    say_styled(stream, STYLE_HEADING, "\nExamples:\n");
    for (const Example *example = command->examples; example < command->examples + MAX_EXAMPLES; example++) {
        if (!example->line)
            break;
        say_styled(stream, STYLE_FAINT, "  # %s\n", example->purpose);
        fprintf(stream, "  npusim %s%s%s\n", command->name, *example->line ? " " : "", example->line);
    }
    for (int i = 0; i < option_section_count; i++)
        print_section(arena, stream, &option_sections[i], command);
}
