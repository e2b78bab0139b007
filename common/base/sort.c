#include "common/base/sort.h"

#include <stdlib.h>

// The scheduler sorts a cascade's few buffers so often that qsort's calls would show.
enum { MOST_TO_INSERT = 64 };

static int by_falling_key(const void *left, const void *right, void *context) {
    const int64_t *keys = context;
    int a = *(const int *)left, b = *(const int *)right;
    return keys[a] != keys[b] ? (keys[a] < keys[b]) - (keys[a] > keys[b]) : a - b;
}

void sort_by_falling_key(int *indices, int count, const int64_t *keys) {
    if (count > MOST_TO_INSERT) {
        qsort_r(indices, (size_t)count, sizeof *indices, by_falling_key, (void *)keys);
        return;
    }
    for (int i = 1; i < count; i++) {
        int index = indices[i], at = i;
        for (; at > 0 && by_falling_key(&index, &indices[at - 1], (void *)keys) < 0; at--)
            indices[at] = indices[at - 1];
        indices[at] = index;
    }
}
