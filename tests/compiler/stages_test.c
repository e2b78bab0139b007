#include "compiler/stages.h"

#include "compiler/fuzz/recipe.h"
#include "compiler/import/tflite/import.h"
#include "compiler/legalise/window.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const char *last_listing;
    bool listing_changed[SWITCH_COUNT];
} Listings;

static void compare_listings(void *context, const char *pass, Program *program) {
    Listings *listings = context;
    const char *listing = program_text(listings->arena, program);
    if (switch_named(pass) != NO_SWITCH)
        listings->listing_changed[switch_named(pass)] = strcmp(listing, listings->last_listing) != 0;
    listings->last_listing = listing;
}

Test(stages, a_pass_that_changes_the_listing_says_so) {
    int changes = 0, idle = 0;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        Arena arena = {0};
        Recipe recipe = recipe_from_seed(seed);
        FuzzCase made;
        Error error;
        cr_assert(recipe_build(&arena, &recipe, &made, &error), "%s", error.message);
        Listings listings = {.arena = &arena};
        made.options.after_pass = compare_listings;
        made.options.context = &listings;
        made.options.strict = true;
        Program program;
        bool changed[SWITCH_COUNT] = {0};
        cr_assert(
            import_and_legalise(&arena, tflite_source(made.model.graphs.items), &made.options, &program, &error) &&
                optimise(&arena, &made.options, &program, changed, &error),
            "%s", error.message);
        for (Switch which = 0; which < SWITCH_COUNT; which++) {
            cr_assert(changed[which] || !listings.listing_changed[which], "%s", switches[which].name);
            changes += changed[which];
            idle += switches[which].stage == STAGE_OPTIMISE && !changed[which];
        }
        arena_free(&arena);
    }
    cr_assert(changes > 0 && idle > changes);
}

static View add_tensor(Builder *builder, IntList *role, Extent extent) {
    Program *program = builder->program;
    View view = temporary_view(builder, extent, TYPE_INT8, 0);
    PUSH(builder->arena, role, program->tensors.count);
    PUSH(builder->arena, &program->tensors, (ProgramTensor){view_bytes(&view), extent, .type = TYPE_INT8});
    PUSH(builder->arena, &program->tensor_buffers, view.buffer);
    return view;
}

// A format with one operator, a max pool whose stride is beyond the hardware. The network says whether to legalise it.
static void import_pool(Builder *builder, const void *legalises) {
    Program *program = builder->program;
    View input = add_tensor(builder, &program->inputs, (Extent){10, 10, 8});
    Part pool = new_part(OPERATION_MAX_POOL, input, add_tensor(builder, &program->outputs, (Extent){2, 2, 8}));
    pool.arithmetic.y = pool.arithmetic.x = (Window){.taps = 2, .stride = 5, .dilation = 1};
    PUSH(builder->arena, &program->operators, (ProgramOperator){.name = "POOL", .lowering = SWITCH_LOWER_POOL});
    if (*(const bool *)legalises)
        cr_assert(add_window(builder, &pool));
    else
        add_part(builder, &pool);
}

static bool builds_pool(bool legalises, Error *error) {
    static const FrontEnd front_end = {.import = import_pool};
    Arena arena = {0};
    CompileOptions options = test_options(&arena, NULL, NULL);
    Program program;
    bool changed[SWITCH_COUNT];
    bool built = import_and_legalise(&arena, (SourceNetwork){&front_end, &legalises}, &options, &program, error) &&
                 optimise(&arena, &options, &program, changed, error);
    arena_free(&arena);
    return built;
}

Test(stages, a_front_end_needs_no_tflite_graph) {
    Error error;
    cr_assert(builds_pool(true, &error), "%s", error.message);
}

Test(stages, a_faulty_import_names_the_lowering_to_disable) {
    Error error;
    cr_assert_not(builds_pool(false, &error));
    assert_contains(error.message, "try --disable lower-pool");
    assert_contains(error.message, "stride is 5");
}
