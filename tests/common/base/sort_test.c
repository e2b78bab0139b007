#include "common/base/sort.h"

#include <criterion/criterion.h>

Test(sort, equal_keys_keep_the_order_of_their_indices) {
    const int64_t keys[] = {5, INT64_MAX, 5, 0, INT64_MIN, 5};
    int indices[] = {5, 4, 2, 1, 0};
    const int expected[] = {1, 0, 2, 5, 4};
    sort_by_falling_key(indices, 5, keys);
    cr_assert_arr_eq(indices, expected, sizeof expected);
}
