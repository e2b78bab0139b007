#include "tests/support/lowered.h"

#include "compiler/passes/passes.h"
#include "compiler/verify/verify.h"
#include "sim/simulator.h"

#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 2, 0))) static const char *format_json(Arena *arena, const char *format,
                                                                     va_list arguments) {
    char *text;
    cr_assert(vasprintf(&text, format, arguments) >= 0);
    const char *json = arena_printf(arena, "%s", text);
    free(text);
    return json;
}

static CompileOptions options_for(Setup setup) {
    const char *accelerator = setup.accelerator ? setup.accelerator : "ethos-u55-128";
    CompileOptions options = {test_target(setup.arena, accelerator, NULL, NULL), setup.optimise, .threads = 1};
    if (setup.disabled)
        PUSH(setup.arena, &options.disabled_passes, setup.disabled);
    return options;
}

static Program program_of(Arena *arena, const Model *model, const CompileOptions *options, const char *json) {
    Program program;
    Error error;
    cr_assert(program_build(arena, &model->graphs.items[0], options, &program, &error), "%s in %s", error.message,
              json);
    return program;
}

static int64_t cycles_of(const CompiledModel *compiled, const Platform *platform) {
    Error error;
    SimulatorOptions options = {.platform = platform, .skip_values = true, .skip_checks = true};
    Simulator *simulator = simulator_create(compiled, &options, &error);
    cr_assert(simulator && simulator_run(simulator, &error), "%s", error.message);
    int64_t cycles = simulator_result(simulator)->counters.cycles;
    simulator_destroy(simulator);
    return cycles;
}

Lowered lower_exactly(Setup setup, const char *format, ...) {
    Arena *arena = setup.arena;
    va_list arguments;
    va_start(arguments, format);
    const char *json = format_json(arena, format, arguments);
    va_end(arguments);
    Model model = test_model(arena, json);
    CompileOptions options = options_for(setup);
    const Platform *platform = &options.target.platform;

    Compilation compilation;
    CompiledModel compiled;
    VerifyOptions verify = {.threads = 1};
    Verdict verdict;
    Error error;
    cr_assert(compile(arena, &model, &options, &compilation, &error) &&
                  compiled_model_from_model(arena, &compilation.model, &(CompiledRequest){0}, &compiled, &error) &&
                  trials_make(arena, &model.graphs.items[0], 1, 2, &verify.trials, &error) &&
                  verify_compiled(arena, &model, &compiled, platform, &verify, &verdict, &error),
              "%s in %s", error.message, json);
    FOR_EACH (left, &compilation.cpu_operators)
        cr_assert_fail("on the CPU because %s: %s", left->reason, json);
    cr_assert(verdict.kind == VERDICT_EXACT, "%s in %s", verdict.message, json);
    return (Lowered){program_of(arena, &model, &options, json), cycles_of(&compiled, platform),
                     (int64_t)compilation.file.size};
}

const char *cpu_reason_of(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *json = format_json(arena, format, arguments);
    va_end(arguments);
    Model model = test_model(arena, json);
    CompileOptions options = options_for((Setup){.arena = arena});
    Program program = program_of(arena, &model, &options, json);
    FOR_EACH (part, &program.parts)
        if (part->on_cpu)
            return part->cpu_reason;
    cr_assert_fail("wholly on the NPU: %s", json);
    return NULL;
}
