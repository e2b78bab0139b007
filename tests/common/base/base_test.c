#include "common/base/list.h"
#include "common/base/parallel.h"

#include <criterion/criterion.h>

Test(arena, memory_is_zeroed_and_aligned) {
    Arena arena = {0};
    for (size_t size = 1; size < 200000; size = size * 3 + 1) {
        uint8_t *memory = arena_alloc(&arena, size);
        cr_assert_eq((uintptr_t)memory % 16, 0);
        cr_assert_eq(memory[0] | memory[size - 1], 0);
        memory[0] = memory[size - 1] = 0xFF;
    }
    cr_assert_null(arena_try_alloc(&arena, SIZE_MAX));
    arena_free(&arena);
}

Test(list, keeps_its_items_as_it_grows) {
    Arena arena = {0};
    IntList list = {0};
    for (int i = 0; i < 1000; i++)
        PUSH(&arena, &list, i);
    int expected = 0;
    FOR_EACH (item, &list)
        cr_assert_eq(*item, expected++);
    cr_assert_eq(expected, 1000);
    arena_free(&arena);
}

Test(error, callers_add_context) {
    Error error;
    error_set(&error, ERROR_CHECK, "stride %d", 4);
    error_prefix(&error, "command %d", 7);
    cr_assert_eq(error.kind, ERROR_CHECK);
    cr_assert_str_eq(error.message, "command 7: stride 4");
}

static void count_visit(void *visits, int index, int worker) {
    ((int *)visits)[index] += worker < 4;
}

Test(parallel, visits_each_index_once) {
    int visits[500] = {0};
    parallel_for(4, COUNT_OF(visits), count_visit, visits);
    for (int i = 0; i < COUNT_OF(visits); i++)
        cr_assert_eq(visits[i], 1);
}
