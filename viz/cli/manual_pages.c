// The manual's lists, in Markdown, from the tables that the program itself goes by. `make docs` saves them.
#include "compiler/import/tflite/lowerings.h"
#include "compiler/ir/switches.h"
#include "viz/cli/help.h"

#include <string.h>

static const char options_introduction[] =
    "# Commands and options\n"
    "\n"
    "`npusim COMMAND --help` shows one command's options, with examples. [The command](commands.md) explains what\n"
    "the commands share. `make docs` writes this page from the program's tables.\n";

static const char passes_introduction[] =
    "# Compiler passes\n"
    "\n"
    "`--disable PASS` switches a pass off. Without an optimisation, only cycles and memory change. Without a\n"
    "lowering, its operators go to the CPU. The passes run in this order. [Lowering](../internals/lowering.md) and\n"
    "[the scheduler](../internals/scheduler.md) explain them. `make docs` writes this page from the compiler's "
    "table.\n";

// Keeps a bar from ending the cell, and "<stem>" from being taken for HTML.
static void write_cell(FILE *stream, const char *text) {
    putc(' ', stream);
    for (; *text; text++) {
        if (strchr("|<", *text))
            putc('\\', stream);
        putc(*text, stream);
    }
    fputs(" |", stream);
}

static void write_row(FILE *stream, const char *first, const char *second, const char *third) {
    putc('|', stream);
    write_cell(stream, first);
    write_cell(stream, second);
    write_cell(stream, third);
    putc('\n', stream);
}

static void write_heading(FILE *stream, const char *first, const char *second, const char *third) {
    putc('\n', stream);
    write_row(stream, first, second, third);
    fputs("|---|---|---|\n", stream);
}

static void write_section(Arena *arena, FILE *stream, const OptionSection *section) {
    fprintf(stream, "\n## %s\n", section->title);
    write_heading(stream, "Option", "Commands", "Meaning");
    for (const Option *option = section->options; option < section->options + section->count; option++) {
        const char *usage = arena_printf(arena, "`--%s%s%s`", option->name, option->value ? " " : "",
                                         option->value ? option->value : "");
        write_row(stream, usage, help_of_takers(arena, option), help_of_option(arena, option));
    }
}

void manual_write_options(Arena *arena, FILE *stream) {
    fputs(options_introduction, stream);
    write_heading(stream, "Command", "Operands", "Purpose");
    for (int i = 0; i < command_count; i++)
        write_row(stream, arena_printf(arena, "`%s`", commands[i]->name), commands[i]->operands, commands[i]->summary);
    for (int i = 0; i < option_section_count; i++)
        write_section(arena, stream, &option_sections[i]);
}

void manual_write_passes(Arena *arena, FILE *stream) {
    fputs(passes_introduction, stream);
    write_heading(stream, "Pass", "Kind", "What it does");
    for (const SwitchInfo *pass = switches; pass < switches + SWITCH_COUNT; pass++)
        write_row(stream, arena_printf(arena, "`%s`", pass->name), pass->is_lowering ? "lowering" : "optimisation",
                  pass->description);
}

void manual_write_operators(Arena *arena, FILE *stream) {
    fputs(lowerings_page(arena), stream);
}
