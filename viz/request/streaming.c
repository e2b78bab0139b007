#include "viz/request/streaming.h"

#include <string.h>

static bool holds_numbers(const Tensor *tensor) {
    return tensor->type == TYPE_FLOAT32 || type_is_integer(tensor->type);
}

static bool connect_one(Arena *arena, const Graph *graph, const char *text, Samples *inputs, Error *error) {
    const char *sign = strchr(text, '=');
    int output, input;
    if (!sign ||
        !samples_find_end(graph, &graph->outputs, arena_printf(arena, "%.*s", (int)(sign - text), text), &output) ||
        !samples_find_end(graph, &graph->inputs, sign + 1, &input))
        return FAIL(error, "'%s' is not OUTPUT=INPUT with names or numbers from 0; 'npusim inspect' lists them", text);
    Series *series = &inputs->tensors.items[input];
    const Tensor *from = &graph->tensors.items[graph->outputs.items[output]], *to = series->tensor;
    if (series->is_fed)
        return FAIL(error, "input '%s' is fed twice", to->name);
    if (shape_elements(&from->shape) != shape_elements(&to->shape) ||
        (from->type != to->type && !(holds_numbers(from) && holds_numbers(to))))
        return FAIL(error, "output '%s' is %s %s, but input '%s' is %s %s", from->name, type_name(from->type),
                    shape_text(arena, &from->shape), to->name, type_name(to->type), shape_text(arena, &to->shape));
    series->is_fed = true;
    series->fed_by = output;
    return true;
}

bool streaming_connect(Arena *arena, const Arguments *arguments, const Graph *graph, Samples *inputs, int *fed,
                       Error *error) {
    *fed = arguments->data.feedback.count;
    inputs->continuous = arguments->data.keep_state || *fed;
    if (inputs->continuous && arguments->repeat > 1)
        return FAIL(error, "--repeat would move the state on, so it cannot go with --keep-state or --feed-back");
    FOR_EACH (text, &arguments->data.feedback)
        if (!connect_one(arena, graph, *text, inputs, error))
            return FAIL_IN(error, "--feed-back");
    return true;
}
