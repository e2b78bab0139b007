// Orders of indices, for keys that must stay where they are.
#pragma once

#include <stdint.h>

// Sorts `indices` so that keys[index] falls. Of equals the lower index comes first, whatever the host's qsort does.
void sort_by_falling_key(int *indices, int count, const int64_t *keys);
