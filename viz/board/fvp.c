#include "viz/board/fvp.h"

#include "viz/board/direct.h"
#include "viz/report/terminal.h"

static void print_help(const FvpCommand *command) {
    say(stdout,
        "Usage: %s [-a] FIRMWARE.elf [--data FILE@ADDRESS] [--dump FILE@ADDRESS,BYTES] [-C NAME=VALUE]\n"
        "       [-f SETTINGS] [--timelimit SECONDS] [--stat] [--list-params] [--version]\n\n"
        "This is npusim in the place of Arm's FVP. 'npusim boot' runs the same board, and can do more.\n",
        command->name);
}

// What the command line asks to have run.
static bool run_application(Arena *arena, char **words, FvpCommand *command, Error *error) {
    if (runs_directly(arena, command))
        return run_directly(arena, command, error);
    if (!command->has_board)
        return FAIL(error,
                    "QEMU lacks the board of %s, so npusim cannot boot its firmware; it has only the Corstone-300",
                    command->name);
    if (!command->boot.firmware)
        return FAIL(error, "there is no firmware to run; give -a FIRMWARE.elf");
    Arguments arguments = {.command_name = "boot", .words = words, .results = stdout};
    arguments.options.accelerator_config = command->npu;
    PUSH(arena, &arguments.input_files, command->boot.firmware);
    if (command->boot.uart_input)
        PUSH(arena, &arguments.input_files, command->boot.uart_input);
    return boot_firmware(arena, &arguments, &command->boot, error);
}

bool fvp_run(Arena *arena, char **words, Error *error) {
    FvpCommand command;
    if (!fvp_parse(arena, words, &command, error))
        return false;
    if (command.wants_version)
        say(stdout, "npusim %s as %s\n", npusim_version(), command.name);
    else if (command.wants_help)
        print_help(&command);
    else if (command.wants_parameters)
        fvp_list_parameters(stdout);
    else
        return run_application(arena, words, &command, error);
    return true;
}
