#include "viz/cli/commands.h"
#include "viz/report/terminal.h"

#include <string.h>

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--version") == 0)
        return printf("npusim %s\n", npusim_version()) > 0 && fflush(stdout) == 0 ? 0 : ERROR_REQUEST;

    // Through a link named vela, the whole command line is compile's.
    bool as_vela = argc > 0 && strcmp(basename(argv[0]), "vela") == 0;
    bool wants_help = argc < 2 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    Arena arena = {0};
    Error error;
    const Command *command = command_named(&arena, as_vela ? "compile" : wants_help ? "help" : argv[1], &error);
    arena_free(&arena);
    if (!command) {
        say_error("%s", error.message);
        return (int)error.kind;
    }
    return command_main(command, as_vela || argc < 2 ? argv : argv + 1);
}
