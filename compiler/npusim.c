#include "compiler/npusim.h"

const char *npusim_version(void) {
    return NPUSIM_VERSION;
}
