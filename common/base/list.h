// Growable arrays in an arena. A zeroed list is empty. Pushing may move the items, so hold indices across a push.
#pragma once

#include "common/base/arena.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): the arguments are types and names
#define LIST(Type)           \
    struct {                 \
        Type *items;         \
        int count, capacity; \
    }

// The item is variadic so that a compound literal's commas need no parentheses.
#define PUSH(arena, list, ...)                                                                                    \
    ((list)->items = list_reserve(arena, (list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items), \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

// Runs with `item` pointing at each item in turn. The list must not grow meanwhile.
#define FOR_EACH(item, list) \
    for (__typeof__(*(list)->items) *item = (list)->items; item && item < (list)->items + (list)->count; item++)
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef LIST(int) IntList;
typedef LIST(const char *) StringList;

// Returns `items`, moved if need be so that one more fits.
void *list_reserve(Arena *arena, void *items, int count, int *capacity, size_t item_size)
    __attribute__((returns_nonnull));
