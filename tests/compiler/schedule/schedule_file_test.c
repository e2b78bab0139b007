#include "common/base/random.h"
#include "compiler/compiler.h"
#include "tests/support/compiled.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static Arena arena;

static void clean_up(void) {
    arena_free(&arena);
}

TestSuite(schedule_file, .fini = clean_up);

// It has rolling buffers, work in place, slices, a table and a CPU operator.
static Model network(void) {
    return test_model(&arena, "{'inputs': [{'name': 'x', 'shape': [1, 12, 8, 8]}], 'layers': ["
                              "{'op': 'CONV_2D', 'kernel': 1, 'filters': 48}, {'op': 'DEPTHWISE_CONV_2D'},"
                              "{'op': 'CONV_2D', 'name': 'project', 'kernel': 1, 'filters': 8},"
                              "{'op': 'ADD', 'inputs': ['x', 'project']}, {'op': 'DEPTHWISE_CONV_2D'}, {'op': 'TANH'},"
                              "{'op': 'CONV_2D', 'filters': 64, 'stride': 2}, {'op': 'DEQUANTIZE'}]}");
}

static CompileOptions saving(const char *npu, const char *system, const char *mode, int64_t budget) {
    CompileOptions options = {.target = test_target(&arena, npu, system, mode), .saves_schedule = true};
    options.target.has_arena_cache_size = true;
    options.target.arena_cache_size = budget;
    return options;
}

static CompileOptions on_u55(int64_t budget) {
    return saving("ethos-u55-128", "Ethos_U55_High_End_Embedded", "Shared_Sram", budget);
}

static Compilation compiled(const Model *model, CompileOptions options) {
    return test_compilation(&arena, model, &options);
}

static CompileOptions reading(CompileOptions options, const char *text) {
    options.schedule_file = (Bytes){(const uint8_t *)text, strlen(text)};
    return options;
}

static const char *refusal(const Model *model, CompileOptions options, const char *text) {
    Error *error = NEW(&arena, Error);
    options = reading(options, text);
    cr_assert_not(compile(&arena, model, &options, &(Compilation){0}, error));
    return error->message;
}

Test(schedule_file, reading_one_back_gives_the_same_file) {
    Model model = network();
    CompileOptions all[] = {on_u55(8000), on_u55(1 << 20),
                            saving("ethos-u65-512", "Ethos_U65_High_End", "Dedicated_Sram", 3000),
                            saving("ethos-u85-256", "Ethos_U85_SYS_DRAM_Low", "Dedicated_Sram", 6000)};
    for (int i = 0; i < COUNT_OF(all); i++) {
        Compilation first = compiled(&model, all[i]), again = compiled(&model, reading(all[i], first.schedule_file));
        cr_assert(first.file.size == again.file.size && memcmp(first.file.data, again.file.data, first.file.size) == 0);
        cr_assert_str_eq(again.schedule_file, first.schedule_file);
    }
}

Test(schedule_file, one_that_does_not_fit_is_refused_with_the_cause) {
    Model model = network(), other = test_model(&arena, "{'inputs': [{'shape': [1, 8]}], 'layers': [{'op': 'TANH'}]}");
    const char *text = compiled(&model, on_u55(1 << 20)).schedule_file;
    assert_contains(refusal(&other, on_u55(1 << 20), text), "saved for another network");
    assert_contains(refusal(&model, on_u55(4000), text), "the budget is 4000");
    assert_contains(refusal(&model, on_u55(4000), "{\"version\": 1}"), "no schedule for subgraph 0");
    assert_contains(refusal(&model, on_u55(4000), ""), "the schedule file");
    const char *list = strchr(strstr(text, "\"buffers\""), '[') + 1;
    const char *twice = arena_printf(&arena, "%.*s%s", (int)(strchr(list, '}') + 2 - text), text, list);
    assert_contains(refusal(&model, on_u55(1 << 20), twice), "is listed twice");
}

// Changes one of the numbers from the groups on.
static const char *mutant_of(const char *text, Random *random) {
    const char *groups = strstr(text, "\"groups\""), *at;
    do
        at = groups + random_between(random, 1, (int64_t)strlen(groups) - 1);
    while (!isdigit((unsigned char)*at) || isdigit((unsigned char)at[-1]) || at[-1] == '-');
    static const int steps[] = {-1, 1, -2, 2, -16, 16, -64, 64, -512, 512};
    char *end;
    long value = strtol(at, &end, 10) + steps[random_between(random, 0, COUNT_OF(steps) - 1)];
    return arena_printf(&arena, "%.*s%ld%s", (int)(at - text), text, value, end);
}

Test(schedule_file, whatever_the_validator_lets_through_is_exact) {
    Model model = network();
    Random random = {7};
    int accepted = 0, refused = 0;
    for (int64_t budget = 7700; budget < 20000; budget *= 2) {
        const char *text = compiled(&model, on_u55(budget)).schedule_file;
        for (int i = 0; i < 150; i++) {
            CompileOptions options = reading(on_u55(1 << 20), mutant_of(text, &random));
            Arena trial = {0};
            bool is_valid = compile(&trial, &model, &options, &(Compilation){0}, &(Error){0});
            if (is_valid)
                assert_exact(&trial, &model, &options);
            arena_free(&trial);
            ++*(is_valid ? &accepted : &refused);
        }
    }
    cr_assert(accepted > 10 && refused > 100, "%d accepted, %d refused", accepted, refused);
}
