// The subcommands. Each is defined in <name>_command.c and listed in commands.c.
#pragma once

#include "viz/request/arguments.h"

// An option's row has the bits of the commands that take it.
typedef enum {
    FOR_RUN = 1 << 0,
    FOR_REF = 1 << 1,
    FOR_COMPILE = 1 << 2,
    FOR_VERIFY = 1 << 3,
    FOR_PROFILE = 1 << 4,
    FOR_INSPECT = 1 << 5,
    FOR_DISASM = 1 << 6,
    FOR_SWEEP = 1 << 7,
    FOR_EXPORT = 1 << 8,
    FOR_VIEW = 1 << 9,
    FOR_PASSES = 1 << 10,
    FOR_FUZZ = 1 << 11,
    FOR_HELP = 1 << 12,
    FOR_BOOT = 1 << 13,
    FOR_SELFTEST = 1 << 14,
    FOR_ASM = 1 << 15,
} CommandBit;

enum { MAX_EXAMPLES = 4, ANY_NUMBER = 1 << 30 };

typedef struct {
    const char *line; // what follows "npusim <name> "
    const char *purpose;
} Example;

// After a failure, command_main prints the message and returns the error's kind. It frees the arena.
typedef bool Action(Arena *arena, const Arguments *arguments, Error *error);

typedef struct Command {
    const char *name;
    CommandBit bit;
    const char *operands; // "FILE", "MODEL..." or ""
    int least_operands, most_operands;
    const char *summary;     // one line, with no full stop
    const char *description; // a paragraph; help wraps it
    Example examples[MAX_EXAMPLES];
    Action *run;
} Command;

extern const Command *const commands[];
extern const int command_count;

// NULL, with a suggestion in `error`, if there is no such command.
const Command *command_named(Arena *arena, const char *name, Error *error);

// `words` starts with the command's name. With --help and the like, operands are not checked.
bool arguments_parse(Arena *arena, const Command *command, char **words, Arguments *arguments, Error *error);

// Parses `words`, which start with the command's name, runs the command and returns the exit status.
int command_main(const Command *command, char **words);

// The same under one of the FVP's names, with which `words` starts.
int fvp_main(char **words);

// Whether the program was started through a link named vela.
bool is_named_vela(const char *program);
