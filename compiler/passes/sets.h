// Disjoint sets of the numbers below a count. Each number points towards the one that stands for its set.
#pragma once

#include "common/base/arena.h"

static inline int *sets_new(Arena *arena, int count) {
    int *parents = NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++)
        parents[i] = i;
    return parents;
}

static inline int sets_find(int *parents, int member) {
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}

static inline void sets_join(int *parents, int a, int b) {
    int root = sets_find(parents, a);
    parents[root] = sets_find(parents, b);
}
