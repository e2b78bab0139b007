#include "viz/cli/proof_text.h"

#include "common/base/integers.h"
#include "common/base/quantity.h"
#include "common/base/text.h"
#include "common/formats/arrays/npy.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"

#include <inttypes.h>
#include <string.h>

enum { OPERATORS_LISTED = 8 };

void print_proof(Arena *arena, FILE *out, const SignatureVerdict *result) {
    const NetworkProof *proof = &result->verdict.proof;
    const Graph *graph = model_entry(result->source);
    say(out, "Proof     ");
    if (proof->is_whole) {
        say_styled(out, STYLE_GOOD, "proved");
        say(out, " equal for every input: %s%s\n", proof->proved_count > 1 ? "all " : "",
            counted_text(arena, proof->proved_count, "operator"));
        return;
    }
    if (proof->obstacle) {
        say(out, "none, since %s; all operators are only tested\n", proof->obstacle);
        return;
    }
    say(out, "%d of %s proved for every input, and %d ", proof->proved_count,
        counted_text(arena, graph->operators.count, "operator"), proof->tested_count);
    say_styled(out, STYLE_WARNING, "only tested");
    if (proof->inputs_alone)
        say(out, ", also on %s of %s own", counted_text(arena, proof->inputs_alone, "input"),
            proof->tested_count == 1 ? "its" : "their");
    say(out, ":\n");
    for (int i = 0, listed = 0; i < graph->operators.count && listed < OPERATORS_LISTED; i++)
        if (!proof->proved[i] && ++listed)
            say(out, "            %s\n", source_operator_label(arena, graph, i));
    if (proof->tested_count > OPERATORS_LISTED)
        say(out, "            and %d more, which --json lists\n", proof->tested_count - OPERATORS_LISTED);
}

void print_difference(Arena *arena, FILE *out, const SignatureVerdict *result) {
    const OperatorDifference *difference = &result->verdict.proof.difference;
    const Graph *graph = model_entry(result->source);
    say(out, "Cause     %s\n", difference_text(arena, graph, difference));
    const char *place = "a step inside it";
    if (difference->tensor != NO_TENSOR)
        place =
            arena_printf(arena, "element %s",
                         element_label(arena, &graph->tensors.items[difference->tensor].shape, difference->element));
    say(out, "          On an input chosen for that operator, %s is %" PRId64 " where the source has %" PRId64 "\n",
        place, difference->actual, difference->expected);
    if (difference->stream != NO_STREAM)
        say(out, "          It is computed by %s\n",
            operation_label(arena, result->compiled, difference->stream, difference->operation));
}

void print_error_size(Arena *arena, FILE *out, ErrorSize size) {
    say(out, "Error     %s of %s differ (%.3g%%)", count_text(arena, size.differing),
        counted_text(arena, size.elements, "output element"),
        100 * (double)size.differing / (double)max64(size.elements, 1));
    if (size.largest == NOT_IN_STEPS)
        say(out, "\n");
    else
        say(out, ", by at most %s\n", counted_text(arena, size.largest, "step"));
}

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

// `*paths` gets each path after " --input ".
static bool save_arrays(Arena *arena, const Arguments *arguments, const Graph *graph, const IntList *tensors,
                        const void *const *values, const char *stem, const char **paths, Error *error) {
    *paths = "";
    for (int i = 0; i < tensors->count; i++) {
        if (!values[i])
            continue;
        Tensor array = graph->tensors.items[tensors->items[i]];
        array.data = values[i];
        const char *path = path_join(arena, arguments->output_dir, arena_printf(arena, "%s_%d.npy", stem, i));
        Bytes file;
        if (!npy_write(arena, &array, &file, error) || !save_bytes(arguments, path, file, error))
            return false;
        say(arguments->results, "Wrote     %s\n", path);
        *paths = arena_printf(arena, "%s --input %s", *paths, shell_word(arena, path));
    }
    return true;
}

static void print_view_command(Arena *arena, const Arguments *arguments, const SignatureVerdict *result,
                               const char *options) {
    if (arguments->compiled)
        say(arguments->results, "View      npusim view %s --compiled %s%s%s%s\n",
            shell_word(arena, arguments->files.items[0]), shell_word(arena, arguments->compiled),
            result->key ? " --signature " : "", result->key ? shell_word(arena, result->key) : "", options);
}

// Where no input of the network shows a difference, the viewer can still open on the operation that has it.
static const char *script_to_difference(Arena *arena, const SignatureVerdict *result) {
    const OperatorDifference *difference = &result->verdict.proof.difference;
    const Operation *operation =
        &result->compiled->streams.items[difference->stream].operations.items[difference->operation];
    return arena_printf(arena, "goto word %d %d\n", (int)operation->end_word - 1, difference->stream);
}

static bool save_view_script(Arena *arena, const Arguments *arguments, const SignatureVerdict *result,
                             const char *script, const char *inputs, Error *error) {
    const char *path = path_join(arena, arguments->output_dir, "witness.script");
    if (!save_bytes(arguments, path, (Bytes){(const uint8_t *)script, strlen(script)}, error))
        return false;
    say(arguments->results, "Wrote     %s\n", path);
    print_view_command(arena, arguments, result,
                       arena_printf(arena, "%s --script %s", inputs, shell_word(arena, path)));
    return true;
}

bool save_witnesses(Arena *arena, const Arguments *arguments, const SignatureVerdict *result, Error *error) {
    const Verdict *verdict = &result->verdict;
    const OperatorDifference *difference = &verdict->proof.difference;
    const Graph *graph = model_entry(result->source);
    bool of_operator = verdict->proof.differs && difference->inputs;
    if (!arguments->output_dir) {
        if (of_operator || (verdict->has_mismatch && verdict->trial.made_up))
            say(arguments->results, "Inputs    --output-dir saves those that show it\n");
        return true;
    }
    const char *paths;
    if (of_operator && !save_arrays(arena, arguments, graph, &graph->operators.items[difference->operator_index].inputs,
                                    difference->inputs, "operator_witness", &paths, error))
        return false;
    if (!verdict->has_mismatch)
        return !verdict->proof.differs || difference->stream == NO_STREAM ||
               save_view_script(arena, arguments, result, script_to_difference(arena, result), "", error);
    if (!save_arrays(arena, arguments, graph, &graph->inputs, verdict->trial.inputs, "witness", &paths, error))
        return false;
    // The viewer runs only the first inference.
    if (arguments->compiled && verdict->inference == 0 && verdict->mismatch.stream != NO_STREAM)
        return save_view_script(arena, arguments, result, "goto mismatch\n", paths, error);
    print_view_command(arena, arguments, result, paths);
    return true;
}
