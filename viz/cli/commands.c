#include "viz/cli/commands.h"

#include "common/base/text.h"
#include "viz/board/fvp.h"
#include "viz/cli/listings.h"
#include "viz/report/terminal.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const Command run_command;
extern const Command ref_command;
extern const Command compile_command;
extern const Command verify_command;
extern const Command fuzz_command;
extern const Command profile_command;
extern const Command inspect_command;
extern const Command disasm_command;
extern const Command asm_command;
extern const Command sweep_command;
extern const Command export_command;
extern const Command boot_command;
extern const Command selftest_command;
extern const Command view_command;
extern const Command passes_command;
extern const Command help_command;

// In the order that help lists them.
const Command *const commands[] = {
    // clang-format off
    &run_command,
    &ref_command,
    &compile_command,
    &verify_command,
    &profile_command,
    &inspect_command,
    &disasm_command,
    &asm_command,
    &sweep_command,
    &export_command,
    &boot_command,
    &selftest_command,
    &view_command,
    &passes_command,
    &fuzz_command,
    &help_command,
    // clang-format on
};
const int command_count = COUNT_OF(commands);

const Command *command_named(Arena *arena, const char *name, Error *error) {
    StringList names = {0};
    for (int i = 0; i < command_count; i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        PUSH(arena, &names, commands[i]->name);
    }
    if (*name == '-' || strpbrk(name, "./"))
        error_set(error, ERROR_REQUEST, "the command comes first, as in 'npusim run %s'", name);
    else
        error_set(error, ERROR_REQUEST, "there is no command '%s'; %s", name,
                  text_suggestion(arena, name, names.items, names.count));
    return NULL;
}

bool is_named_vela(const char *program) {
    return strcmp(basename(program), "vela") == 0;
}

static bool parse_and_run(Arena *arena, const Command *command, char **words, Error *error) {
    Arguments arguments;
    if (!arguments_parse(arena, command, words, &arguments, error))
        return false;
    Action *listing = listing_asked_for(&arguments);
    return (listing ? listing : command->run)(arena, &arguments, error);
}

// The library reports running out of memory, but the command's own allocations abort. Any other abort goes on as it
// would.
static void explain_abort(int signal_number) {
    (void)signal_number;
    static const char message[] = "npusim: error: out of memory; allow it more, or try --threads 1\n";
    // NOLINTNEXTLINE(bugprone-signal-handler): POSIX lets a handler read errno
    if (errno == ENOMEM && write(STDERR_FILENO, message, sizeof message - 1))
        _exit(ERROR_REQUEST);
}

// cJSON would leave out of a report whatever it had no memory for.
static void *allocate_or_abort(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        abort();
    return memory;
}

// Without a command, the words are the FVP's.
static int run_program(const Command *command, char **words) {
    // A limit on file size should fail a write, as a full disk does, and not end the process with no message.
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGABRT, explain_abort);
    cJSON_InitHooks(&(cJSON_Hooks){allocate_or_abort, free});
    setvbuf(stderr, NULL, _IOLBF, 0);
    Arena arena = {0};
    Error error = {.kind = ERROR_REQUEST};
    bool succeeded = (command ? parse_and_run(&arena, command, words, &error) : fvp_run(&arena, words, &error)) &&
                     ((fflush(stdout) == 0 && !ferror(stdout)) || FAIL(&error, "standard output: %s", strerror(errno)));
    if (!succeeded)
        say_error("%s", error.message);
    arena_free(&arena);
    return succeeded ? 0 : (int)error.kind;
}

int command_main(const Command *command, char **words) {
    return run_program(command, words);
}

int fvp_main(char **words) {
    return run_program(NULL, words);
}
