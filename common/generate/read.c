#include "common/formats/tflite/composites.h"
#include "common/generate/draft.h"
#include "common/generate/network.h"

static bool add_named_constant(NetworkDraft *draft, const cJSON *item) {
    Description description = {.tensor.type = TYPE_INT8};
    int index;
    if (!json_get(item, "name"))
        return FAIL(draft->error, "it needs a \"name\"");
    return draft_describe_tensor(draft, item, &description) &&
           add_constant_tensor(draft, &description, NULL, NULL, &index);
}

static bool add_output(NetworkDraft *draft, const cJSON *item) {
    int index;
    if (!draft_find_tensor(draft, item, &index))
        return false;
    PUSH(draft->arena, &draft->graph.outputs, index);
    return true;
}

// Each entry has a random sequence of its own, so that editing one leaves the values of the others alone.
static bool add_each(NetworkDraft *draft, const cJSON *graph, const char *key, uint64_t seed,
                     bool (*add)(NetworkDraft *, const cJSON *)) {
    const cJSON *item;
    if (!json_list(json_get(graph, key), &item, draft->error))
        return false;
    Random seeds = {seed * 256 + (uint8_t)key[0]};
    for (int i = 0; item; item = item->next, i++) {
        draft->random = (Random){random_next(&seeds)};
        if (!add(draft, item))
            return add == draft_add_layer ? false : FAIL_IN(draft->error, "entry %d of \"%s\"", i, key);
    }
    return true;
}

static void add_default_outputs(NetworkDraft *draft) {
    Graph *graph = &draft->graph;
    if (graph->operators.count)
        FOR_EACH (output, &graph->operators.items[graph->operators.count - 1].outputs)
            PUSH(draft->arena, &graph->outputs, *output);
}

static bool read_graph(NetworkDraft *draft, const cJSON *json, uint64_t seed) {
    if (!json_get(json, "layers"))
        return FAIL(draft->error, "a network needs a list of \"layers\"");
    if (!json_string(draft->arena, json_get(json, "name"), &draft->graph.name, draft->error) ||
        !graph_validate_size(0, cJSON_GetArraySize(json_get(json, "layers")), draft->error) ||
        !add_each(draft, json, "inputs", seed, draft_add_input) ||
        !add_each(draft, json, "constants", seed, add_named_constant))
        return false;
    draft->previous = draft->graph.inputs.count ? draft->graph.inputs.items[0] : NO_TENSOR;
    if (!add_each(draft, json, "layers", seed, draft_add_layer) || !add_each(draft, json, "outputs", seed, add_output))
        return false;
    if (!json_get(json, "outputs"))
        add_default_outputs(draft);
    draft_settle_scales(draft);
    draft_quantise_biases(draft);
    return true;
}

static bool add_graph(NetworkDraft shared, const cJSON *json, int64_t seed, Model *model) {
    Arena scratch = {0};
    NetworkDraft draft = shared;
    draft.scratch = &scratch;
    draft.graph.name = model->graphs.count ? arena_printf(draft.arena, "subgraph_%d", model->graphs.count) : "main";
    bool ok = read_graph(&draft, json, (uint64_t)seed + (uint64_t)model->graphs.count * (UINT64_C(1) << 40));
    PUSH(draft.arena, &model->graphs, draft.graph);
    arena_free(&scratch);
    return ok;
}

static bool read_model(Arena *arena, const cJSON *root, Model *model, Error *error) {
    enum { GRAPH_KEYS = 5 };
    static const char *const keys[] = {"name",    "inputs",      "constants", "layers",   "outputs",
                                       "version", "description", "seed",      "subgraphs"};
    int64_t seed = 0, made_up_bytes = 0;
    NetworkDraft shared = {.arena = arena, .error = error, .made_up_bytes = &made_up_bytes};
    const cJSON *subgraph;
    if (!json_check_version(root, NETWORK_VERSION, error) || !json_check_keys(root, keys, COUNT_OF(keys), error) ||
        !json_integer(json_get(root, "seed"), 0, INT64_MAX, &seed, error) ||
        !json_string(arena, json_get(root, "description"), &model->description, error) ||
        !json_list(json_get(root, "subgraphs"), &subgraph, error) || !add_graph(shared, root, seed, model))
        return false;
    for (int i = 1; subgraph; subgraph = subgraph->next, i++)
        if (!json_check_keys(subgraph, keys, GRAPH_KEYS, error) || !add_graph(shared, subgraph, seed, model))
            return FAIL_IN(error, "subgraph %d", i);
    return inline_composites(arena, model, error) && model_validate(model, error);
}

bool network_read(Arena *arena, Bytes text, Model *model, Error *error) {
    *model = (Model){0};
    cJSON *root = json_parse(text, error);
    bool ok = root && read_model(arena, root, model, error);
    json_free(root);
    return ok;
}
