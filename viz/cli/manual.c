// The man page, in roff.
#include "viz/cli/help.h"

static void write_text(FILE *stream, const char *text) {
    fputs("\\&", stream);
    for (; *text; text++) {
        const char *spelt = *text == '-' ? "\\-" : *text == '\\' ? "\\e" : *text == '\'' ? "\\(aq" : NULL;
        if (spelt)
            fputs(spelt, stream);
        else
            putc(*text, stream);
    }
}

static void write_line(FILE *stream, const char *before, const char *text) {
    fputs(before, stream);
    write_text(stream, text);
    putc('\n', stream);
}

static void write_command(Arena *arena, FILE *stream, const Command *command) {
    fprintf(stream, ".SS npusim %s %s\n", command->name, command->operands);
    write_line(stream, "", command->description);
    for (int i = 0; i < MAX_EXAMPLES && command->examples[i].line; i++) {
        const Example *example = &command->examples[i];
        write_line(stream, ".PP\n", arena_printf(arena, "%s:", example->purpose));
        write_line(stream, ".RS 4\n\\fB", arena_printf(arena, "npusim %s %s", command->name, example->line));
        fputs("\\fR\n.RE\n", stream);
    }
}

static void write_option(Arena *arena, FILE *stream, const Option *option) {
    fputs(".TP\n\\fB", stream);
    write_text(stream, arena_printf(arena, "--%s", option->name));
    fputs("\\fI ", stream);
    write_text(stream, option->value ? option->value : "");
    write_line(stream, "\\fR\n",
               arena_printf(arena, "%s. For %s.", help_of_option(arena, option), help_of_takers(arena, option)));
}

void manual_write(Arena *arena, FILE *stream) {
    fprintf(stream, ".TH NPUSIM 1 \"\" \"npusim %s\" \"User Commands\"\n.nh\n.ad l\n", npusim_version());
    write_line(stream, ".SH NAME\nnpusim \\- ", PRODUCT_SUMMARY);
    fputs(".SH SYNOPSIS\n.B npusim\n.I COMMAND\n.RI [ OPTION ...]\n.br\n.B npusim \\-\\-version\n", stream);
    write_line(stream, ".SH DESCRIPTION\n", OPERAND_HELP);
    write_line(stream, ".PP\n",
               "Results go to standard output and messages to standard error. An output file appears "
               "whole or not at all, and never replaces an input.");
    fputs(".SH COMMANDS\n", stream);
    for (int i = 0; i < command_count; i++)
        write_command(arena, stream, commands[i]);
    fputs(".SH OPTIONS\n", stream);
    for (const OptionSection *section = option_sections; section < option_sections + option_section_count; section++) {
        if (section > option_sections)
            write_line(stream, ".SS ", section->title);
        for (int i = 0; i < section->count; i++)
            write_option(arena, stream, &section->options[i]);
    }
    write_line(stream, ".SH EXIT STATUS\n", STATUS_HELP);
    write_line(stream, ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\n", "If it is set and not empty, there is no colour.");
    write_line(stream, ".SH SEE ALSO\n", "The manual, in share/doc/npusim under the installation's prefix.");
}
