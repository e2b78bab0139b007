// FlexBuffers, in which custom operators keep their options. Only numbers in a map at the root are read.
#pragma once

#include "common/base/arena.h"

// False if the bytes are not a map, or the map has no number or boolean under this key.
bool flexbuffer_number(Bytes map, const char *key, double *value);
