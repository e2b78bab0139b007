#include "compiler/schedule/plan/allocate.h"

#include "common/base/random.h"

#include <criterion/criterion.h>

static bool may_share(const Item *output, const Item *input) {
    if (output->coincides)
        return output->offset == input->offset;
    return input->offset - output->offset >= output->lead_below ||
           output->offset + output->bytes - (input->offset + input->bytes) >= output->lead_above;
}

static void assert_legal(const Item *items, int count, int64_t used) {
    for (int i = 0; i < count; i++) {
        const Item *a = &items[i];
        cr_assert(a->offset >= 0 && a->offset % a->alignment == 0 && a->offset + a->bytes <= used);
        for (int j = 0; j < i; j++) {
            const Item *b = &items[j];
            if (a->first <= b->last && b->first <= a->last && a->offset < b->offset + b->bytes &&
                b->offset < a->offset + a->bytes)
                cr_assert(a->overwrites == j && may_share(a, b), "items %d and %d overlap", i, j);
        }
    }
}

Test(allocate, random_items_never_clash_and_a_memo_changes_nothing) {
    Arena arena = {0};
    SearchMemo memo = {&arena, .base = NULL};
    Random random = {7};
    for (int round = 0; round < 60; round++) {
        Item items[24];
        for (int i = 0; i < COUNT_OF(items); i++) {
            items[i] = (Item){16 * random_between(&random, 1, 40), 16 << random_between(&random, 0, 2), i,
                              i + (int)random_between(&random, 1, 3), .overwrites = NO_ITEM};
            if (i == 0 || items[i - 1].last != i)
                continue;
            items[i].overwrites = i - 1;
            items[i].lead_below = random_between(&random, 1, items[i].bytes);
            items[i].lead_above = random_between(&random, 1, items[i].bytes);
            items[i].coincides = round % 2;
            items[i].bytes = items[i].coincides ? items[i - 1].bytes : items[i].bytes;
        }
        Item again[COUNT_OF(items)];
        memcpy(again, items, sizeof items);
        int64_t used = allocate(items, COUNT_OF(items), 64 * round, 0, NULL);
        assert_legal(items, COUNT_OF(items), used);
        for (int time = 0; time < 2; time++) {
            cr_assert_eq(allocate(again, COUNT_OF(again), 64 * round, 0, &memo), used);
            for (int i = 0; i < COUNT_OF(items); i++) {
                cr_assert_eq(again[i].offset, items[i].offset);
                again[i].offset = -1;
            }
        }
    }
    cr_assert_gt(memo.answers.count, 0);
    arena_free(&arena);
}

Test(allocate, a_chain_needs_only_its_two_largest_neighbours) {
    const int64_t sizes[] = {48, 320, 640, 160, 800, 96, 480};
    Item items[COUNT_OF(sizes)];
    for (int i = 0; i < COUNT_OF(items); i++)
        items[i] = (Item){sizes[i], 16, i, i + 1, .overwrites = NO_ITEM};
    cr_assert_eq(allocate(items, COUNT_OF(items), 960, 0, NULL), 960);
    assert_legal(items, COUNT_OF(items), 960);
}

Test(allocate, takeovers_change_direction_and_so_do_not_drift) {
    Item items[12];
    for (int i = 0; i < COUNT_OF(items); i++)
        items[i] = (Item){1600, 16, i, i + 1, .overwrites = i - 1, .lead_below = 160, .lead_above = 160};
    cr_assert_eq(allocate(items, COUNT_OF(items), 1760, 0, NULL), 1760);
    assert_legal(items, COUNT_OF(items), 1760);
}

Test(allocate, a_crowd_is_placed_without_a_search) {
    static Item items[1500];
    int64_t lasting = 0;
    for (int i = 0; i < COUNT_OF(items); i++) {
        items[i] =
            (Item){16 * (1 + i % 3), i % 50 ? 16 : 64, i, i % 2 ? i + 1 : COUNT_OF(items), .overwrites = NO_ITEM};
        lasting += i % 2 ? 0 : items[i].bytes;
    }
    int64_t used = allocate(items, COUNT_OF(items), 0, 0, NULL);
    assert_legal(items, COUNT_OF(items), used);
    cr_assert_lt(used, lasting + lasting / 8);
}
