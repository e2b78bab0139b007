#include "viz/cli/proof_text.h"

#include "common/base/integers.h"
#include "common/base/quantity.h"
#include "common/base/text.h"
#include "viz/report/terminal.h"

#include <inttypes.h>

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
