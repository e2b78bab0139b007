#include "common/base/list.h"
#include "common/base/map.h"
#include "common/base/text.h"

#include <criterion/criterion.h>

Test(text, numbers_take_the_whole_text) {
    int64_t integer;
    double real;
    cr_assert(text_to_integer(" 010 ", &integer) && integer == 10);
    cr_assert(text_to_integer("0x20", &integer) && integer == 32);
    cr_assert(!text_to_integer("12k", &integer) && !text_to_integer("", &integer));
    cr_assert_not(text_to_integer("99999999999999999999", &integer));
    cr_assert(text_to_real("1.5e3", &real) && real == 1500);
    cr_assert(!text_to_real("1,5", &real) && !text_to_real("nan", &real));
}

Test(text, suggests_only_close_names) {
    static const char *const names[] = {"stride", "dilation", "padding"};
    Arena arena = {0};
    cr_assert_str_eq(text_closest("Strdie", names, COUNT_OF(names)), "stride");
    cr_assert_str_eq(text_suggestion(&arena, "colour", names, COUNT_OF(names)),
                     "choose from stride, dilation, padding");
    arena_free(&arena);
}

Test(map, keeps_its_values_as_it_grows) {
    Arena arena = {0};
    Map map = {0};
    cr_assert_eq(map_find(&map, map_text_key("")), -1);
    for (int i = 0; i < 1000; i++)
        *map_slot(&arena, &map, map_text_key(arena_printf(&arena, "%.0d", i))) = i;
    for (int i = 0; i <= 1000; i++)
        cr_assert_eq(map_find(&map, map_text_key(arena_printf(&arena, "%.0d", i))), i < 1000 ? i : -1);
    arena_free(&arena);
}
