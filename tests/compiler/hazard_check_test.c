// The library hands out no compiled model that the checker has not passed.
#include "compiler/api/details.h"
#include "compiler/ir/program.h"
#include "compiler/ir/switches.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

static Arena arena;
static NpusimModel *source;
static CompileOptions options;
static Error error;

static void set_up(void) {
    static const char network[] =
        JSON({"inputs" : [ {"shape" : [ 1, 8, 8, 16 ]} ], "layers" : [ {"op" : "CONV_2D", "kernel" : 1} ]});
    source = npusim_load_memory(network, strlen(network), NULL, NULL);
    cr_assert(source && options_resolve(&arena, NULL, &options, &error));
}

static void tear_down(void) {
    npusim_model_free(source);
    arena_free(&arena);
}

TestSuite(hazard_check, .init = set_up, .fini = tear_down);

static void drop_the_last_row(void *context, const char *pass, Program *program) {
    (void)context;
    Part *last = &program->parts.items[program->parts.count - 1];
    if (strcmp(pass, AFTER_OPTIMISE) == 0) {
        last->input.extent.height--;
        last->output.extent.height--;
    }
}

Test(hazard_check, a_hazard_fails_the_compilation_and_is_not_taken_for_a_budget) {
    bool too_big = true;
    options.after_pass = drop_the_last_row;
    cr_assert_null(model_compile_within(source, &options, &too_big, &error));
    cr_assert(error.kind == ERROR_CHECK && !too_big);
    assert_contains(error.message, "the first hazard is 'unwritten-output'");
}

Test(hazard_check, npusim_compile_keeps_what_the_checker_found) {
    NpusimModel *model = npusim_compile(source, NULL, NULL);
    cr_assert(model && model_details(model).findings && model_details(model).findings->hazards.count == 0);
    npusim_model_free(model);
}
