#include "compiler/emit/container.h"

#include "common/base/integers.h"
#include "common/graph/npu_operator.h"
#include "common/image/target_record.h"
#include "compiler/emit/compiled_graph.h"

#include <string.h>

// The runtime wants an entry for each tensor of each subgraph in turn.
static Bytes arena_plan(Arena *arena, const CompiledGraph *graphs, int count) {
    IntList words = {0};
    int tensors = 0;
    for (int g = 0; g < count; g++)
        tensors += graphs[g].graph.tensors.count;
    PUSH(arena, &words, 0);
    PUSH(arena, &words, count);
    PUSH(arena, &words, tensors);
    for (const CompiledGraph *built = graphs; built < graphs + count; built++)
        for (int t = 0; t < built->graph.tensors.count; t++)
            PUSH(arena, &words, t < built->offsets.count ? built->offsets.items[t] : UNPLACED);
    return (Bytes){(const uint8_t *)words.items, words.count * sizeof(int32_t)};
}

static Signature keep_signature(Arena *arena, const Signature *signature, const int *new_tensors) {
    if (!new_tensors)
        return *signature;
    Signature kept = {.key = signature->key, .graph = signature->graph};
    FOR_EACH (entry, &signature->inputs)
        PUSH(arena, &kept.inputs, (SignatureEntry){entry->name, new_tensors[entry->tensor]});
    FOR_EACH (entry, &signature->outputs)
        PUSH(arena, &kept.outputs, (SignatureEntry){entry->name, new_tensors[entry->tensor]});
    return kept;
}

static int end_of_variables(const Graph *graph) {
    int end = graph->tensors.count;
    while (end > 0 && !graph->tensors.items[end - 1].is_variable)
        end--;
    return end;
}

// To learn whether variable n of any subgraph is planned, TFLite Micro looks at tensor n of the first, and gives an
// unplanned one no memory if that is planned. So the first subgraph is built last, with spacers at those numbers.
static bool build_graphs(Arena *arena, const ModelSchedule *whole, const CompileOptions *options, CompiledGraph *graphs,
                         Error *error) {
    for (int g = whole->source->graphs.count - 1, spacers = 0; g >= 0; g--) {
        if (!whole->graphs[g].schedule)
            graphs[g].graph = whole->source->graphs.items[g];
        else if (!build_graph(arena, whole, g, g ? 0 : spacers, options, &graphs[g], error))
            return false;
        spacers = (int)max64(spacers, end_of_variables(&graphs[g].graph));
    }
    return true;
}

static bool is_ours(const Metadata *entry) {
    return strcmp(entry->name, ARENA_PLAN_METADATA) == 0 || strcmp(entry->name, TARGET_METADATA) == 0 ||
           strncmp(entry->name, SOURCE_MAP_METADATA, strlen(SOURCE_MAP_METADATA)) == 0;
}

bool build_container(Arena *arena, const ModelSchedule *whole, const CompileOptions *options, Model *model,
                     Error *error) {
    const Model *source = whole->source;
    int count = source->graphs.count;
    CompiledGraph *graphs = NEW_ARRAY(arena, CompiledGraph, count);
    if (!build_graphs(arena, whole, options, graphs, error))
        return false;

    *model = (Model){.description = source->description, .entry = source->entry};
    FOR_EACH (signature, &source->signatures)
        PUSH(arena, &model->signatures, keep_signature(arena, signature, graphs[signature->graph].new_tensors));
    for (int g = 0; g < count; g++)
        PUSH(arena, &model->graphs, graphs[g].graph);
    FOR_EACH (entry, &source->metadata)
        if (!is_ours(entry))
            PUSH(arena, &model->metadata, *entry);
    PUSH(arena, &model->metadata, (Metadata){ARENA_PLAN_METADATA, .value = arena_plan(arena, graphs, count)});
    PUSH(arena, &model->metadata, (Metadata){TARGET_METADATA, .value = target_record_write(arena, &options->target)});
    for (int g = 0; g < count && !options->omit_source_map; g++)
        if (whole->graphs[g].schedule)
            PUSH(arena, &model->metadata,
                 (Metadata){source_map_metadata(arena, g), .value = source_map_write(arena, &graphs[g].map)});
    return true;
}
