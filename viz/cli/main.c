#include "viz/board/fvp.h"
#include "viz/cli/commands.h"
#include "viz/report/terminal.h"

#include <malloc.h>
#include <string.h>

// A compilation builds and drops drafts of many megabytes. By default glibc hands each back to the kernel, and a tenth
// of the time goes to faulting the same pages in again.
static void keep_freed_memory(void) {
    enum { LARGEST_KEPT_BLOCK = 32 << 20, MOST_KEPT_BYTES = 256 << 20 };
    mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK);
    mallopt(M_TRIM_THRESHOLD, MOST_KEPT_BYTES);
}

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
    if (strcmp(command->name, "compile") == 0)
        keep_freed_memory();
    return command_main(command, as_vela || wants_version || argc < 2 ? argv : argv + 1);
}
