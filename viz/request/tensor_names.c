// The tensors that options name.
#include "common/base/map.h"
#include "common/base/text.h"
#include "viz/report/terminal.h"
#include "viz/request/samples.h"

bool samples_find_end(const Graph *graph, const IntList *ends, const char *name, int *position) {
    for (*position = 0; *position < ends->count; ++*position)
        if (strcmp(graph->tensors.items[ends->items[*position]].name, name) == 0)
            return true;
    int64_t number;
    if (!text_to_integer(name, &number) || number < 0 || number >= ends->count)
        return false;
    *position = (int)number;
    return true;
}

typedef struct {
    Arena *arena;
    const Graph *graph;
    Map by_name; // gives the first tensor of each name
    bool *chosen;
} TensorChoice;

static bool has_values(const Tensor *tensor) {
    return type_bytes(tensor->type) && tensor->type != TYPE_RESOURCE && tensor->type != TYPE_VARIANT &&
           !tensor->shape_varies && !tensor->packed.data;
}

static void choose_all(TensorChoice *choice) {
    int nameless = 0;
    FOR_EACH (op, &choice->graph->operators) {
        FOR_EACH (index, &op->outputs) {
            if (*index == NO_TENSOR || !has_values(&choice->graph->tensors.items[*index]))
                continue;
            const char *name = choice->graph->tensors.items[*index].name;
            choice->chosen[*index] = *name && map_find(&choice->by_name, map_text_key(name)) == *index;
            nameless += !choice->chosen[*index];
        }
    }
    if (nameless)
        say_warning("--save-tensor: leaving out %s with no name of their own",
                    counted_text(choice->arena, nameless, "tensor"));
}

static bool choose(TensorChoice *choice, const char *name, Error *error) {
    const TensorList *tensors = &choice->graph->tensors;
    int index = map_find(&choice->by_name, map_text_key(name));
    if (index >= 0) {
        choice->chosen[index] = true;
        return has_values(&tensors->items[index]) || FAIL(error, "'%s' is no plain array", name);
    }
    if (strcmp(name, "all") == 0) {
        choose_all(choice);
        return true;
    }
    StringList names = {0};
    FOR_EACH (tensor, tensors)
        PUSH(choice->arena, &names, tensor->name);
    const char *closest = text_closest(name, names.items, names.count);
    return closest ? FAIL(error, "there is no tensor '%s'; did you mean '%s'?", name, closest)
                   : FAIL(error, "there is no tensor '%s'; 'all' saves every operator's output under its name", name);
}

bool samples_choose_kept(Arena *arena, const Arguments *arguments, const Graph *source, SeriesList *kept,
                         Error *error) {
    *kept = (SeriesList){0};
    if (!arguments->data.saved_tensors.count)
        return true;
    if (!source)
        return FAIL(error, "--save-tensor needs the source network, since an NPU fuses and overwrites tensors");
    if (!arguments->output_dir)
        return FAIL(error, "--save-tensor needs --output-dir");
    TensorChoice choice = {arena, source, .chosen = NEW_ARRAY(arena, bool, source->tensors.count)};
    for (int i = source->tensors.count - 1; i >= 0; i--)
        *map_slot(arena, &choice.by_name, map_text_key(source->tensors.items[i].name)) = i;
    FOR_EACH (name, &arguments->data.saved_tensors)
        if (!choose(&choice, *name, error))
            return FAIL_IN(error, "--save-tensor");
    for (int i = 0; i < source->tensors.count; i++)
        if (choice.chosen[i])
            PUSH(arena, kept, (Series){.tensor = &source->tensors.items[i]});
    return true;
}
