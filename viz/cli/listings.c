#include "viz/cli/listings.h"

#include "common/base/map.h"
#include "compiler/api/details.h"
#include "compiler/import/tflite/lowerings.h"
#include "viz/cli/help.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"

static bool show_help(Arena *arena, const Arguments *arguments, Error *error) {
    (void)error;
    help_print_command(arena, stdout, arguments->command);
    return true;
}

static bool show_version(Arena *arena, const Arguments *arguments, Error *error) {
    (void)arena, (void)arguments, (void)error;
    printf("npusim %s\n", npusim_version());
    return true;
}

static bool show_api_version(Arena *arena, const Arguments *arguments, Error *error) {
    (void)arena, (void)arguments, (void)error;
    say_note("npusim takes the command line of the Vela with this API version, but not calls to that API");
    puts("Version: 1.5");
    return true;
}

static bool save_supported_operators(Arena *arena, const Arguments *arguments, Error *error) {
    const char *path = "SUPPORTED_OPS.md";
    if (!save_bytes(arguments, path, map_text_key(lowerings_page(arena)), error))
        return false;
    say(stdout, "Wrote %s\n", path);
    return true;
}

static bool list_config_files(Arena *arena, const Arguments *arguments, Error *error) {
    (void)arena, (void)arguments, (void)error;
    puts("Arm/vela.ini");
    return true;
}

static bool list_configs(Arena *arena, const Arguments *arguments, Error *error) {
    StringList names = {0};
    if (!config_sections(arena, arguments->list_configs, &names, error))
        return false;
    FOR_EACH (name, &names)
        say(stdout, "%s\n", *name);
    return true;
}

static bool list_platforms(Arena *arena, const Arguments *arguments, Error *error) {
    NpusimOptions options = {.accelerator_config = arguments->options.accelerator_config};
    CompileOptions resolved;
    if (!options_resolve(arena, &options, &resolved, error))
        return false;
    StringList names = platform_names(arena);
    FOR_EACH (name, &names) {
        Platform platform;
        if (!platform_load(arena, *name, resolved.target.npu, &platform, error) &&
            !platform_load(arena, *name, NULL, &platform, error))
            return false;
        say_styled(stdout, STYLE_HEADING, "%s\n", *name);
        say(stdout, "    %s\n    Checked against: %s\n", platform.description, platform_checked_against(&platform));
        const Capacity *has = &platform.capacity;
        if (has->sram_bytes)
            say(stdout, "    SRAM: %s. Flash: %s\n", bytes_text(arena, has->sram_bytes),
                has->flash_bytes ? bytes_text(arena, has->flash_bytes) : "depends on the board");
    }
    return true;
}

Action *listing_asked_for(const Arguments *arguments) {
    if (arguments->help || arguments->version)
        return arguments->help ? show_help : show_version;
    if (arguments->api_version)
        return show_api_version;
    if (arguments->supported_ops_report)
        return save_supported_operators;
    if (arguments->list_config_files || arguments->list_configs)
        return arguments->list_configs ? list_configs : list_config_files;
    return arguments->list_platforms ? list_platforms : NULL;
}
