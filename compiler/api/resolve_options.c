// From the options that a user writes to those that the compiler reads.
#include "common/base/text.h"
#include "common/target/npu_file.h"
#include "compiler/api/handles.h"
#include "compiler/ir/switches.h"

static StringList list_of(Arena *arena, const char *const *names) {
    StringList list = {0};
    for (; names && *names; names++)
        PUSH(arena, &list, *names);
    return list;
}

// Puts each word in the spelling that `known` has for it.
static bool respell(Arena *arena, StringList *words, const StringList *known, const char *noun, Error *error) {
    FOR_EACH (word, words) {
        const char *match = NULL;
        FOR_EACH (name, known)
            if (text_same_name(*name, *word))
                match = *name;
        if (!match)
            return FAIL(error, "there is no %s '%s'; %s", noun, *word,
                        text_suggestion(arena, *word, known->items, known->count));
        *word = match;
    }
    return true;
}

static bool disable_passes(Arena *arena, StringList names, CompileOptions *options, Error *error) {
    StringList known = {0};
    for (Switch which = 0; which < SWITCH_COUNT; which++)
        PUSH(arena, &known, switches[which].name);
    if (!respell(arena, &names, &known, "pass", error))
        return false;
    FOR_EACH (name, &names)
        options->disabled[switch_named(*name)] = true;
    return true;
}

static bool check_operators(Arena *arena, CompileOptions *options, Error *error) {
    StringList operators = {0};
    for (int code = 0; code < OP_CODE_COUNT; code++)
        PUSH(arena, &operators, op_code_name((OpCode)code));
    FOR_EACH (word, &options->ignored_operators)
        if (text_same_name(*word, "ARGMAX")) // Vela's spelling
            *word = op_code_name(OP_ARG_MAX);
    return respell(arena, &options->ignored_operators, &operators, "operator", error);
}

bool options_name_timing(const NpusimOptions *options) {
    return options->platform || options->system_config || options->memory_mode ||
           (options->configs && *options->configs);
}

bool options_resolve_target(Arena *arena, const NpusimOptions *options, const TargetRecord *record, Target *target,
                            Error *error) {
    TargetOptions wanted = {.accelerator = options->accelerator_config,
                            .config_files = list_of(arena, options->configs),
                            .system_config = options->system_config,
                            .memory_mode = options->memory_mode,
                            .has_arena_cache_size = options->has_arena_cache_size,
                            .arena_cache_size = options->arena_cache_size,
                            .recorded = record ? &record->sections : NULL};
    if (!options->platform && (!record || !record->has_platform || options_name_timing(options)))
        return target_resolve(arena, &wanted, target, error);
    Platform platform;
    const NpuConfig *npu = wanted.accelerator ? npu_load(arena, wanted.accelerator, error) : NULL;
    if (wanted.accelerator && !npu)
        return false;
    if (!options->platform)
        platform = record->platform;
    else if (!platform_load(arena, options->platform, npu, &platform, error))
        return false;
    if (!wanted.accelerator && platform.npu)
        wanted.accelerator = platform.npu->spec;
    if (!target_resolve(arena, &wanted, target, error))
        return false;
    target->platform = platform;
    target->has_platform = true;
    if (platform.capacity.sram_bytes && target->arena_cache_size > target_sram_limit(target))
        target->arena_cache_size = target_sram_limit(target);
    return true;
}

bool options_resolve(Arena *arena, const NpusimOptions *options, CompileOptions *resolved, Error *error) {
    static const NpusimOptions defaults;
    options = options ? options : &defaults;
    *resolved = (CompileOptions){.optimise = options->optimise_size ? OPTIMISE_SIZE : OPTIMISE_PERFORMANCE,
                                 .budget_is_only_a_limit = !options->has_arena_cache_size,
                                 .effort = options->effort,
                                 .threads = options->threads,
                                 .ignored_operators = list_of(arena, options->ignored_operators),
                                 .cop2 = options->cop2 || options->separate_io_regions,
                                 .separate_io_regions = options->separate_io_regions,
                                 .omit_source_map = options->no_source_map,
                                 .cpu_tensor_alignment = options->cpu_tensor_alignment};
    int alignment = options->cpu_tensor_alignment;
    if (alignment && (alignment < ADDRESS_ALIGNMENT || (alignment & (alignment - 1))))
        return FAIL(error, "the CPU tensor alignment is %d, but must be a power of two from 16 up", alignment);
    if (options->effort < 0 || options->effort > MAX_EFFORT)
        return FAIL(error, "the effort is %d, but must be from 0 to %d", options->effort, MAX_EFFORT);
    if (options->has_arena_cache_size && options->arena_cache_size < 0)
        return FAIL(error, "the arena cache size is negative");
    if (!disable_passes(arena, list_of(arena, options->disabled_passes), resolved, error) ||
        !check_operators(arena, resolved, error) ||
        !options_resolve_target(arena, options, NULL, &resolved->target, error))
        return false;
    // A model keeps its target after the caller's options are gone.
    Platform *platform = &resolved->target.platform;
    platform->name = arena_printf(arena, "%s", platform->name);
    return true;
}
