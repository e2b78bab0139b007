#include "viz/cli/help.h"

#include <string.h>

static bool help(Arena *arena, const Arguments *arguments, Error *error) {
    static const struct {
        const char *name;
        void (*write)(Arena *arena, FILE *stream);
    } documents[] = {{"man", manual_write},
                     {"bash", completion_write_bash},
                     {"zsh", completion_write_zsh},
                     {"fish", completion_write_fish},
                     {"options.md", manual_write_options},
                     {"passes.md", manual_write_passes},
                     {"operators.md", manual_write_operators}};
    if (!arguments->files.count) {
        help_print_overview(stdout);
        return true;
    }
    const char *topic = arguments->files.items[0];
    for (int i = 0; i < COUNT_OF(documents); i++) {
        if (strcmp(documents[i].name, topic) == 0) {
            documents[i].write(arena, stdout);
            return true;
        }
    }
    const Command *command = command_named(arena, topic, error);
    if (command)
        help_print_command(arena, stdout, command);
    return command != NULL;
}

const Command help_command = {
    .name = "help",
    .bit = FOR_HELP,
    .operands = "[TOPIC]",
    .most_operands = 1,
    .summary = "Show help, or write the man page or shell completion",
    .description = "TOPIC is a command, 'man' for the man page's source, or 'bash', 'zsh' or 'fish' for that shell's "
                   "completion script. 'make install' installs the last four. 'options.md', 'passes.md' and "
                   "'operators.md' are the manual's lists.",
    .examples = {{"run", "The options of one command"}, {"bash > npusim.bash", "A completion script to source"}},
    .run = help,
};
