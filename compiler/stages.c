#include "compiler/stages.h"

#include "compiler/ir/rewriting.h"
#include "compiler/ir/validate.h"
#include "compiler/legalise/adapt.h"
#include "compiler/passes/passes.h"

// `pass` is the one that ran last, or NO_SWITCH after the import. Then the faulty part's lowering is suspected.
static bool tidy_and_validate(Builder *builder, Switch pass, Error *error) {
    const Program *program = builder->program;
    adapt_to_dialect(builder);
    if (pass == NO_SWITCH)
        adapt_accumulators(builder);
    drop_unused_buffers(builder);
    int part;
    if (program_validate(program, builder->options, &part, error))
        return true;
    Switch suspect = pass;
    if (pass == NO_SWITCH && part != NO_PART)
        suspect = program->operators.items[program->parts.items[part].source].lowering;
    if (suspect == NO_SWITCH)
        return FAIL_IN(error, "a fault in the compiler, after the import");
    return FAIL_IN(error, "a fault in the compiler (try --disable %s)", switches[suspect].name);
}

static void show(const CompileOptions *options, const char *name, Program *program) {
    if (options->after_pass)
        options->after_pass(options->context, name, program);
}

bool import_and_legalise(Arena *arena, SourceNetwork source, const CompileOptions *options, Program *program,
                         Error *error) {
    Arena scratch = {0};
    Builder builder = {.arena = arena, .scratch = &scratch, .options = options, .program = program};
    *program = (Program){0};
    source.front_end->import(&builder, source.network);
    bool valid = builder.refusal ? FAIL(error, "%s", builder.refusal) : tidy_and_validate(&builder, NO_SWITCH, error);
    arena_free(&scratch);
    if (valid)
        show(options, AFTER_IMPORT, program);
    return valid;
}

bool optimise(Arena *arena, const CompileOptions *options, Program *program, bool changed[SWITCH_COUNT], Error *error) {
    Arena scratch = {0};
    Builder builder = {.arena = arena, .scratch = &scratch, .options = options, .program = program};
    for (const Pass *pass = passes; pass < passes + pass_count; pass++) {
        Switch which = pass->enabled_by;
        if (!is_enabled(options, which))
            continue;
        changed[which] = pass->run(&builder);
        bool valid = (!changed[which] && !options->strict) || tidy_and_validate(&builder, which, error);
        arena_free(&scratch);
        if (!valid)
            return false;
        show(options, switches[which].name, program);
    }
    show(options, AFTER_OPTIMISE, program);
    return true;
}
