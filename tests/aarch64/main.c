// Usage: kernels-test KERNELS...
// Runs the kernels' tests, on a processor that must be offered just the kernels that are named.
#include "sim/datapath/datapath.h"
#include "tests/aarch64/criterion/criterion.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static TestCase *tests;

void test_register(TestCase *test) {
    test->next = tests;
    tests = test;
}

void test_fail(const char *file, int line, const char *condition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

// Tests pass over kernels that the host cannot run, so a wrong choice would otherwise go unseen.
static void check_offered(char **names, int count) {
    for (KernelChoice choice = KERNELS_PORTABLE; choice < KERNELS_COUNT; choice++) {
        bool is_named = false;
        for (int i = 0; i < count; i++)
            is_named |= strcmp(names[i], kernels_name(choice)) == 0;
        cr_assert_eq(kernels_available(choice), is_named, "the %s kernels", kernels_name(choice));
    }
}

int main(int argc, char **argv) {
    check_offered(argv + 1, argc - 1);
    int passed = 0;
    for (const TestCase *test = tests; test; test = test->next, passed++)
        test->run();
    cr_assert_gt(passed, 0);
    printf("%d tests passed, with the kernels:", passed);
    for (int i = 1; i < argc; i++)
        printf(" %s", argv[i]);
    putchar('\n');
    return EXIT_SUCCESS;
}
