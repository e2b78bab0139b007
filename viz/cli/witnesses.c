#include "viz/cli/witnesses.h"

#include "common/base/file.h"
#include "common/formats/arrays/npy.h"
#include "viz/cli/options.h"
#include "viz/report/terminal.h"
#include "viz/request/output_folder.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const Arguments *arguments;
    const SignatureVerdict *result;
    NumberedFiles files;
} Witnesses;

// So that a command that is printed can be pasted into a shell.
static const char *shell_word(Arena *arena, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    if (*word && !word[strspn(word, plain)])
        return word;
    const char *quoted = "";
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
        quoted = arena_printf(arena, "%s%.*s'\\''", quoted, (int)(quote - word), word);
    return arena_printf(arena, "'%s%s'", quoted, word);
}

static bool is_for_view(const char *name) {
    for (const OptionSection *section = option_sections; section < option_sections + option_section_count; section++)
        for (const Option *option = section->options; option < section->options + section->count; option++)
            if (option->commands & FOR_VIEW && strcmp(option->name, name) == 0)
                return true;
    return false;
}

// With the options that were given to verify, so that the viewer has the same compiled model.
static void print_view_command(const Witnesses *witnesses, const char *more_options) {
    Arena *arena = witnesses->arena;
    const Arguments *arguments = witnesses->arguments;
    FILE *out = arguments->results;
    say(out, "View      npusim view %s", shell_word(arena, arguments->files.items[0]));
    for (int i = 0; i < arguments->given.count; i++) {
        const char *name = arguments->given.items[i], *value = arguments->given_values.items[i];
        if (is_for_view(name) && strcmp(name, "input") != 0 && strcmp(name, "signature") != 0)
            say(out, " --%s%s%s", name, value ? " " : "", value ? shell_word(arena, value) : "");
    }
    const char *key = witnesses->result->key ? witnesses->result->key : arguments->signature;
    say(out, "%s%s%s\n", key ? " --signature " : "", key ? shell_word(arena, key) : "", more_options);
}

// Returns the option that reads the file, after a space.
static const char *add_file(Witnesses *witnesses, const char *option, const char *name, Bytes contents) {
    Arena *arena = witnesses->arena;
    PUSH(arena, &witnesses->files, (NumberedFile){name, contents});
    return arena_printf(arena, " --%s %s", option,
                        shell_word(arena, path_join(arena, witnesses->arguments->output_dir, name)));
}

static const char *add_script(Witnesses *witnesses, const char *script) {
    return add_file(witnesses, "script", "witness.script", (Bytes){(const uint8_t *)script, strlen(script)});
}

// Returns the options that read them, or NULL on failure.
static const char *add_arrays(Witnesses *witnesses, const IntList *tensors, const void *const *values, const char *stem,
                              Error *error) {
    Arena *arena = witnesses->arena;
    const char *options = "";
    for (int i = 0; i < tensors->count; i++) {
        if (!values[i])
            continue;
        Tensor array = model_entry(witnesses->result->source)->tensors.items[tensors->items[i]];
        array.data = values[i];
        Bytes file;
        if (!npy_write(arena, &array, &file, error))
            return NULL;
        options = arena_printf(arena, "%s%s", options,
                               add_file(witnesses, "input", arena_printf(arena, "%s_%d.npy", stem, i), file));
    }
    return options;
}

// Where the operator's input cannot be put in place, the viewer can still open on the operation.
static const char *script_to_difference(const Witnesses *witnesses) {
    const OperatorDifference *difference = &witnesses->result->verdict.proof.difference;
    const Operation *operation =
        &witnesses->result->compiled->streams.items[difference->stream].operations.items[difference->operation];
    return arena_printf(witnesses->arena, "goto word %d %d\n", (int)operation->end_word - 1, difference->stream);
}

// `*view_options` is left alone unless the files are what the viewer is best opened with.
static bool gather_files(Witnesses *witnesses, const char **view_options, Error *error) {
    const Verdict *verdict = &witnesses->result->verdict;
    const OperatorDifference *difference = &verdict->proof.difference;
    const Graph *graph = model_entry(witnesses->result->source);
    if (verdict->proof.differs && difference->inputs &&
        !add_arrays(witnesses, &graph->operators.items[difference->operator_index].inputs, difference->inputs,
                    "operator_witness", error))
        return false;
    if (!verdict->has_mismatch) {
        if (verdict->proof.differs && !verdict->can_stage && difference->stream != NO_STREAM)
            *view_options = add_script(witnesses, script_to_difference(witnesses));
        return true;
    }
    if (!(*view_options = add_arrays(witnesses, &graph->inputs, verdict->trial.inputs, "witness", error)))
        return false;
    // The viewer runs only the first inference.
    if (verdict->inference == 0 && verdict->mismatch.stream != NO_STREAM)
        *view_options = arena_printf(witnesses->arena, "%s%s", *view_options, add_script(witnesses, "goto mismatch\n"));
    return true;
}

bool save_witnesses(Arena *arena, const Arguments *arguments, const SignatureVerdict *result, Error *error) {
    const Verdict *verdict = &result->verdict;
    Witnesses witnesses = {arena, arguments, .result = result};
    const char *view_options = verdict->can_stage ? " --difference" : NULL;
    if (arguments->output_dir && (!gather_files(&witnesses, &view_options, error) ||
                                  !output_folder_save(arena, arguments, FAMILY_WITNESSES, &witnesses.files, error)))
        return false;
    FOR_EACH (file, &witnesses.files)
        say(arguments->results, "Wrote     %s\n", path_join(arena, arguments->output_dir, file->name));
    if (!arguments->output_dir && ((verdict->proof.differs && verdict->proof.difference.inputs) ||
                                   (verdict->has_mismatch && verdict->trial.made_up)))
        say(arguments->results, "Inputs    --output-dir saves those that show it%s\n",
            !view_options && verdict->has_mismatch ? ", and prints the command that opens the viewer there" : "");
    if (view_options)
        print_view_command(&witnesses, view_options);
    return true;
}
