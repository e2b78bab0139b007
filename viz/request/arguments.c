#include "viz/request/arguments.h"

#include "compiler/api/details.h"

#include <inttypes.h>
#include <string.h>

bool arguments_given(const Arguments *arguments, const char *name) {
    FOR_EACH (given, &arguments->given)
        if (strcmp(*given, name) == 0)
            return true;
    return false;
}

static void free_settings(void *settings) {
    npusim_settings_free(settings);
}

NpusimSettings *arguments_settings(Arena *arena, const Arguments *arguments, Error *error) {
    // Those that NpusimOptions lacks.
    const struct {
        const char *name, *value;
    } named[] = {{"signature", arguments->signature},
                 {"seed", arena_printf(arena, "%" PRId64, arguments->seed)},
                 {"count", arena_printf(arena, "%d", arguments->verify_count)},
                 {"tolerance", arena_printf(arena, "%d", arguments->tolerance)},
                 {"no-proof", arguments->no_proof ? "true" : NULL},
                 {"each-pass", arguments->each_pass ? "true" : NULL}};
    NpusimError failure;
    NpusimSettings *settings = arena_own(arena, npusim_settings_create(&arguments->options, NULL), free_settings);
    for (int i = 0; i < COUNT_OF(named); i++) {
        if (named[i].value && !npusim_set(settings, named[i].name, named[i].value, &failure)) {
            (void)FROM_LIBRARY(error, &failure);
            return NULL;
        }
    }
    return settings;
}
