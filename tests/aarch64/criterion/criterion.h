// Stands in for the little of Criterion that the kernels' tests use, so that they can be cross-compiled as they are.
#pragma once

#include "common/base/error.h"

#include <stdbool.h>
#include <string.h>

typedef struct TestCase {
    void (*run)(void);
    struct TestCase *next;
} TestCase;

void test_register(TestCase *test);
_Noreturn void test_fail(const char *file, int line, const char *condition, const char *format, ...) PRINTF_LIKE(4);

#define Test(suite, name)                                                      \
    static void suite##_##name(void);                                          \
    __attribute__((constructor)) static void register_##suite##_##name(void) { \
        static TestCase test = {suite##_##name, NULL};                         \
        test_register(&test);                                                  \
    }                                                                          \
    static void suite##_##name(void)

#define cr_assert(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, #condition, "  " __VA_ARGS__))
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_arr_eq(a, b, size, ...) cr_assert(memcmp(a, b, size) == 0, __VA_ARGS__)
