// The tables of commands and options, for people and for shells.
#pragma once

#include "viz/cli/options.h"

#define PRODUCT_SUMMARY "compile, simulate and verify networks for the Arm Ethos-U55, U65 and U85"
#define OPERAND_HELP                                                                                         \
    "MODEL is a quantised .tflite, a .tosa or a JSON network. FILE is any of those, a model that npusim or " \
    "Vela has compiled, or an ExecuTorch .pte. A model may also be a C array."
#define STATUS_HELP                                                                                                 \
    "The exit status is 0 on success, 1 if a check failed (a mismatch, a hazard, an illegal stream, a budget that " \
    "cannot be met), and 2 if the request was unusable (usage, or a file that is missing, damaged or unsupported)."

void help_print_overview(FILE *stream);
void help_print_command(Arena *arena, FILE *stream, const Command *command);

// The option's help with its default, or why it has no effect.
const char *help_of_option(Arena *arena, const Option *option);

// The names of the commands that take it.
const char *help_of_takers(Arena *arena, const Option *option);

void manual_write(Arena *arena, FILE *stream);
void manual_write_options(Arena *arena, FILE *stream);
void manual_write_passes(Arena *arena, FILE *stream);
void manual_write_operators(Arena *arena, FILE *stream);

void completion_write_bash(Arena *arena, FILE *stream);
void completion_write_zsh(Arena *arena, FILE *stream);
void completion_write_fish(Arena *arena, FILE *stream);
