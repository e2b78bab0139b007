#include "viz/board/fvp.h"
#include "viz/cli/commands.h"
#include "viz/report/terminal.h"

#include <string.h>

int main(int argc, char **argv) {
    if (argc > 0 && is_named_fvp(argv[0]))
        return fvp_main(argv);
    // Through a link named vela, the whole command line is compile's.
    bool as_vela = argc > 0 && is_named_vela(argv[0]);
    bool wants_help = argc < 2 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    bool wants_version = argc > 1 && strcmp(argv[1], "--version") == 0;
    Arena arena = {0};
    Error error;
    const Command *command = command_named(&arena,
                                           as_vela                       ? "compile"
                                           : wants_help || wants_version ? "help"
                                                                         : argv[1],
                                           &error);
    arena_free(&arena);
    if (!command) {
        say_error("%s", error.message);
        return (int)error.kind;
    }
    return command_main(command, as_vela || wants_version || argc < 2 ? argv : argv + 1);
}
