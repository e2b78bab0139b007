#include "common/base/quantity.h"
#include "common/base/text.h"
#include "viz/board/boot.h"
#include "viz/cli/commands.h"

static bool read_time_limit(const char *text, double *seconds, Error *error) {
    return !text || (text_to_real(text, seconds) && *seconds > 0) || parse_duration(text, seconds, error) ||
           FAIL_IN(error, "--time-limit");
}

static bool boot(Arena *arena, const Arguments *arguments, Error *error) {
    const BootArguments *given = &arguments->boot;
    BootRequest request = {.firmware = arguments->files.items[0],
                           .uart_input = given->uart_input,
                           .board = {.functions = given->functions,
                                     .end_text = given->until,
                                     .ends_on_eot = true,
                                     .semihosting = true,
                                     .command_line = given->command_line,
                                     .debugger_socket = given->gdb}};
    FOR_EACH (load, &given->loads)
        if (!boot_add_load(arena, *load, &request, error))
            return FAIL_IN(error, "--load");
    FOR_EACH (dump, &given->dumps)
        if (!boot_add_dump(arena, *dump, &request, error))
            return FAIL_IN(error, "--dump");
    return read_time_limit(given->time_limit, &request.board.time_limit, error) &&
           boot_firmware(arena, arguments, &request, error);
}

const Command boot_command = {
    .name = "boot",
    .bit = FOR_BOOT,
    .operands = "FIRMWARE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run firmware on a Corstone-300, in the place of Arm's FVP",
    .description =
        "Runs an ELF file on QEMU's Cortex-M55, with npusim as its NPU. The UART goes to standard output, and "
        "the checker sees every stream that the driver starts. The run ends when the firmware exits through "
        "semihosting, whose status is then npusim's, or prints an EOT character. It needs qemu-system-arm.",
    .examples = {{"app.elf --accelerator-config ethos-u55-256 --time-limit 10s", "Boot firmware"},
                 {"runner.axf --load model_vela.tflite@0x90000000 --dump scores.bin@0x93000000,12",
                  "Give it a model, and keep its output"},
                 {"app.elf --platform corstone-300 --profile --trace trace.json", "See where its NPU cycles go"},
                 {"app.elf --gdb gdb.socket", "Wait for GDB"}},
    .run = boot,
};
