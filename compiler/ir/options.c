#include "compiler/ir/options.h"

#include <string.h>

bool pass_enabled(const CompileOptions *options, const char *pass) {
    FOR_EACH (name, &options->disabled_passes)
        if (strcmp(*name, pass) == 0)
            return false;
    return true;
}
