#include "viz/request/arguments.h"

#include <string.h>

bool arguments_given(const Arguments *arguments, const char *name) {
    FOR_EACH (given, &arguments->given)
        if (strcmp(*given, name) == 0)
            return true;
    return false;
}
