#include "viz/cli/listings.h"

#include "compiler/handles.h"
#include "viz/report/table.h"

bool list_platforms(Arena *arena, const Arguments *arguments, Error *error) {
    NpusimOptions options = {.accelerator_config = arguments->options.accelerator_config};
    CompileOptions resolved;
    if (!options_resolve(arena, &options, &resolved, error))
        return false;
    StringList names = platform_names(arena);
    FOR_EACH (name, &names) {
        Platform platform;
        if (!platform_load(arena, *name, resolved.target.npu, &platform, error))
            return false;
        say_styled(stdout, STYLE_HEADING, "%s\n", *name);
        say(stdout, "    %s\n    Checked against: %s\n", platform.description,
            platform.checked ? platform.checked : "no measurement");
    }
    return true;
}
