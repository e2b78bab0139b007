#include "tests/support/compiled.h"

#include "compiler/verify/verify.h"

#include "compiler/import/tflite/import.h"
#include "compiler/import/tosa/import.h"
#include "compiler/stages.h"
#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>

enum { RANDOM_TRIALS = 3 };

CompileOptions test_options(Arena *arena, const char *accelerator, const char *disabled_pass) {
    CompileOptions options = {.target = test_target(arena, accelerator ? accelerator : "ethos-u55-128", NULL, NULL),
                              .threads = 1,
                              .strict = true};
    if (!disabled_pass)
        return options;
    Switch which = switch_named(disabled_pass);
    cr_assert_neq(which, NO_SWITCH, "there is no pass %s", disabled_pass);
    options.disabled[which] = true;
    return options;
}

Program test_program(Arena *arena, const Model *model, const CompileOptions *options) {
    Program program;
    Error error;
    bool changed[SWITCH_COUNT];
    const Graph *graph = model->graphs.items;
    cr_assert(import_and_legalise(arena, graph->is_tosa ? tosa_source(graph) : tflite_source(graph), options, &program,
                                  &error) &&
                  optimise(arena, options, &program, changed, &error),
              "%s", error.message);
    return program;
}

Compilation test_compilation(Arena *arena, const Model *model, const CompileOptions *options) {
    Compilation compilation;
    Error error;
    cr_assert(compile(arena, model, options, &compilation, &error), "%s", error.message);
    return compilation;
}

int count_parts(const Program *program, OperationKind kind) {
    int count = 0;
    FOR_EACH (part, &program->parts)
        count += !part->is_opaque && part->kind == kind;
    return count;
}

const char *find_fault(Arena *arena, const Model *model, const CompileOptions *options) {
    VerifyOptions verify = {.threads = 1, .skip_proof = true}; // the proof has tests of its own
    Verdict verdict;
    Error error;
    if (!trials_make(arena, &model->graphs.items[0], 1, RANDOM_TRIALS, &verify.trials, &error) ||
        !verify_compilation(arena, model, options, &verify, &verdict, &error))
        return arena_printf(arena, "%s", error.message);
    if (verdict.kind != VERDICT_EXACT)
        return verdict.message;
    return verdict.compared > 0 ? NULL : "the reference refused every input";
}

void assert_exact(Arena *arena, const Model *model, const CompileOptions *options) {
    const char *fault = find_fault(arena, model, options);
    cr_assert_null(fault, "%s", fault);
}

// `reason` is NULL if nothing may stay on the CPU.
static int __attribute__((format(printf, 3, 0)))
check_network(const char *disabled_pass, const char *reason, const char *format, va_list arguments) {
    Arena arena = {0};
    char *json;
    cr_assert_geq(vasprintf(&json, format, arguments), 0);
    Model model = test_model(&arena, json);
    CompileOptions options = test_options(&arena, NULL, disabled_pass);
    Program program = test_program(&arena, &model, &options);
    const char *reasons = "";
    FOR_EACH (part, &program.parts)
        if (part->is_opaque)
            reasons = arena_printf(&arena, "%s%s\n", reasons, part->cpu_reason);
    cr_assert(reason ? strstr(reasons, reason) != NULL : !*reasons, "on the CPU: \"%s\" in %s", reasons, json);
    const char *fault = reason ? NULL : find_fault(&arena, &model, &options);
    cr_assert_null(fault, "%s in %s\n%s", fault, json, program_text(&arena, &program));
    free(json);
    arena_free(&arena);
    return program.parts.count;
}

int assert_on_npu(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int parts = check_network(NULL, NULL, format, arguments);
    va_end(arguments);
    return parts;
}

int assert_on_npu_without(const char *disabled_pass, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int parts = check_network(disabled_pass, NULL, format, arguments);
    va_end(arguments);
    return parts;
}

void assert_on_cpu(const char *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    check_network(NULL, reason, format, arguments);
    va_end(arguments);
}
