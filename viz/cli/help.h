// The tables of commands and options, for people and for shells.
#pragma once

#include "viz/cli/options.h"

#define PRODUCT_SUMMARY "compile, simulate and verify networks for the Arm Ethos-U55 and Ethos-U65"
#define OPERAND_HELP                                                                                               \
    "MODEL is a quantised .tflite or a JSON network. FILE is either of those, or a model that npusim or Vela has " \
    "compiled. A model may also be a C array."
#define STATUS_HELP                                                                                                 \
    "The exit status is 0 on success, 1 if a check failed (a mismatch, a hazard, an illegal stream, a budget that " \
    "cannot be met), and 2 if the request was unusable (usage, or a file that is missing, damaged or unsupported)."

void help_print_overview(FILE *stream);
void help_print_command(Arena *arena, FILE *stream, const Command *command);

// The option's help with its default.
const char *help_of_option(Arena *arena, const Option *option);

void manual_write(Arena *arena, FILE *stream);

void completion_write_bash(Arena *arena, FILE *stream);
void completion_write_zsh(Arena *arena, FILE *stream);
void completion_write_fish(Arena *arena, FILE *stream);
