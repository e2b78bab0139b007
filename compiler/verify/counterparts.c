#include "compiler/verify/counterparts.h"

#include "common/base/map.h"
#include "compiler/verify/matching.h"

#include <string.h>

// Vela's legacy core gives some outputs a further axis of 1, which moves no element.
static Shape without_ones(const Shape *shape) {
    Shape kept = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != 1)
            kept.dims[kept.rank++] = shape->dims[axis];
    return kept;
}

static const char *quantisation_text(Arena *arena, const Quantisation *quantisation, int index) {
    if (!quantisation->count)
        return "no scale";
    index %= quantisation->count;
    return arena_printf(arena, "scale %.9g and zero point %d", quantisation->scales[index],
                        quantisation->zero_points[index]);
}

// Equal bytes mean other real values under another scale. Nine digits tell any two floats apart.
static const char *quantisation_difference(Arena *arena, const Tensor *want, const Tensor *got, bool is_raw) {
    const Quantisation *wanted = &want->quantisation, *given = &got->quantisation;
    // Older raw files hold no scales, and a scale on a float or a bool means nothing.
    if ((is_raw && !given->count) || !type_is_integer(want->type))
        return NULL;
    if (!is_raw && wanted->count > 1 && given->count > 1 && want->shape.rank == got->shape.rank &&
        wanted->axis != given->axis)
        return arena_printf(arena, "scales along axis %d, where the source has them along %d", given->axis,
                            wanted->axis);
    for (int i = 0; i < wanted->count || i < given->count; i++) {
        const char *expected = quantisation_text(arena, wanted, i), *actual = quantisation_text(arena, given, i);
        if (strcmp(expected, actual) != 0)
            return arena_printf(arena, "%s, where the source has %s", actual, expected);
    }
    return NULL;
}

static const char *list_difference(Arena *arena, const char *noun, const Graph *source, const IntList *expected,
                                   const Image *compiled, const IntList *actual) {
    if (expected->count != actual->count)
        return arena_printf(arena, "the number of %ss is %d, where the source has %d", noun, actual->count,
                            expected->count);
    for (int i = 0; i < expected->count; i++) {
        const Tensor *want = &source->tensors.items[expected->items[i]],
                     *got = &compiled->graph->tensors.items[actual->items[i]];
        Shape wanted = without_ones(&want->shape), given = without_ones(&got->shape);
        // A raw file keeps only the sizes.
        bool same = compiled->format == FILE_TFLITE ? want->type == got->type && shape_equal(&wanted, &given)
                                                    : tensor_bytes(want) == tensor_bytes(got);
        if (!same)
            return arena_printf(arena, "%s %d ('%s') is %s %s, where the source has %s %s", noun, i, want->name,
                                type_name(got->type), shape_text(arena, &got->shape), type_name(want->type),
                                shape_text(arena, &want->shape));
        const char *scales = quantisation_difference(arena, want, got, compiled->format != FILE_TFLITE);
        if (scales)
            return arena_printf(arena, "%s %d ('%s') has %s", noun, i, want->name, scales);
    }
    return NULL;
}

const char *interface_difference(Arena *arena, const Graph *source, const Image *compiled) {
    const char *inputs = list_difference(arena, "input", source, &source->inputs, compiled, &compiled->graph->inputs);
    return inputs ? inputs
                  : list_difference(arena, "output", source, &source->outputs, compiled, &compiled->graph->outputs);
}

static void link_operators(Arena *arena, Counterparts *source) {
    const Graph *graph = source->graph;
    for (int i = 0; i < graph->tensors.count; i++) {
        source->producers[i] = NO_SOURCE;
        source->varies[i] = !graph->tensors.items[i].data;
    }
    for (int i = 0; i < graph->operators.count; i++) {
        const Operator *op = &graph->operators.items[i];
        bool varies = op->code == OP_VAR_HANDLE;
        FOR_EACH (input, &op->inputs)
            if (*input != NO_TENSOR && source->varies[*input] && op->code != OP_SHAPE) {
                PUSH(arena, &source->readers[*input], i);
                varies = true;
            }
        FOR_EACH (output, &op->outputs) {
            source->producers[*output] = i;
            source->varies[*output] = varies;
        }
    }
}

static void link_names(Arena *arena, Counterparts *source, const Graph *compiled) {
    enum { AMBIGUOUS = -2 };
    const Graph *graph = source->graph;
    Map names = {0};
    for (int i = 0; i < graph->tensors.count; i++) {
        int *slot = map_slot(arena, &names, map_text_key(graph->tensors.items[i].name));
        *slot = *slot == -1 ? i : AMBIGUOUS;
    }
    for (int i = 0; i < compiled->tensors.count; i++) {
        const Tensor *tensor = &compiled->tensors.items[i];
        int same = *tensor->name ? map_find(&names, map_text_key(tensor->name)) : -1;
        bool fits = same >= 0 && source->producers[same] != NO_SOURCE && tensor->type != TYPE_RESOURCE &&
                    graph->tensors.items[same].type == tensor->type &&
                    tensor_bytes(&graph->tensors.items[same]) == tensor_bytes(tensor);
        source->of_compiled[i] = fits ? same : NO_TENSOR;
    }
    for (int i = 0; i < graph->outputs.count; i++)
        source->of_compiled[compiled->outputs.items[i]] = graph->outputs.items[i];
    for (int i = 0; i < graph->inputs.count; i++)
        source->of_compiled[compiled->inputs.items[i]] = graph->inputs.items[i];
}

Counterparts counterparts_find(Arena *arena, const Graph *source, const Image *compiled) {
    int count = source->tensors.count;
    Counterparts found = {source, NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, IntList, count),
                          NEW_ARRAY(arena, bool, count), NEW_ARRAY(arena, int, compiled->graph->tensors.count)};
    link_operators(arena, &found);
    link_names(arena, &found, compiled->graph);
    return found;
}

void counterparts_mark_upstream(const Counterparts *source, int tensor, const bool *known, bool *reached) {
    const Graph *graph = source->graph;
    int last = source->producers[tensor];

    for (int i = last; i >= 0; i--)
        FOR_EACH (input, &graph->operators.items[i].inputs)
            if ((i == last || reached[i]) && *input != NO_TENSOR && source->varies[*input] && !known[*input] &&
                source->producers[*input] != NO_SOURCE)
                reached[source->producers[*input]] = true;
}
