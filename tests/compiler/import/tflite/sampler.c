#include "tests/compiler/import/tflite/sampler.h"

#include "compiler/compiler.h"
#include "sim/simulator.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

Lowered lower_exactly(Setup setup, const char *format, ...) {
    char *json;
    va_list arguments;
    va_start(arguments, format);
    cr_assert_geq(vasprintf(&json, format, arguments), 0);
    va_end(arguments);
    Arena *arena = setup.arena;
    Lowered lowered = {.arena = arena, .model = test_model(arena, json)};
    lowered.options = test_options(arena, setup.accelerator, setup.disabled);
    lowered.options.optimise = setup.optimise;
    lowered.program = test_program(arena, &lowered.model, &lowered.options);
    FOR_EACH (part, &lowered.program.parts)
        cr_assert_not(part->is_opaque, "on the CPU because %s: %s", part->cpu_reason, json);
    const char *fault = find_fault(arena, &lowered.model, &lowered.options);
    cr_assert_null(fault, "%s in %s", fault, json);
    free(json);
    return lowered;
}

static Compilation compilation_of(const Lowered *lowered) {
    return test_compilation(lowered->arena, &lowered->model, &lowered->options);
}

int64_t lowered_cycles(const Lowered *lowered) {
    Compilation compilation = compilation_of(lowered);
    Image compiled;
    Error error;
    cr_assert(image_from_model(lowered->arena, &compilation.model, &(ImageRequest){0}, &compiled, &error), "%s",
              error.message);
    SimulatorOptions options = {.platform = &lowered->options.target.platform, .skip_values = true};
    Simulator *simulator = simulator_create(&compiled, &options, &error);
    cr_assert(simulator && simulator_run(simulator, &error), "%s", error.message);
    int64_t cycles = simulator_result(simulator)->counters.cycles;
    simulator_destroy(simulator);
    return cycles;
}

int64_t lowered_weight_bytes(const Lowered *lowered) {
    return compilation_of(lowered).encoded_weight_bytes;
}
