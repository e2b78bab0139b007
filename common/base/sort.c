#include "common/base/sort.h"

#include <stdlib.h>

static int by_falling_key(const void *left, const void *right, void *context) {
    const int64_t *keys = context;
    int a = *(const int *)left, b = *(const int *)right;
    return keys[a] != keys[b] ? (keys[a] < keys[b]) - (keys[a] > keys[b]) : a - b;
}

void sort_by_falling_key(int *indices, int count, const int64_t *keys) {
    if (count > 0) // an empty list has no array
        qsort_r(indices, (size_t)count, sizeof *indices, by_falling_key, (void *)keys);
}
