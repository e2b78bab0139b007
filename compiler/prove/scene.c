// Runs the sides again, which gives the same terms, and watches what each step leaves in memory.
#include "compiler/prove/scene.h"

#include "compiler/prove/confirm.h"
#include "sim/analysis/history.h"

typedef struct {
    int64_t value;
    bool is_placed;
} WitnessValue;

typedef struct {
    Arena *arena;
    Sides *sides;
    const OperatorDifference *difference;
    DifferenceScene *scene;
    LIST(WitnessValue) values;
    NumberTable numbers; // of those, plus 1, by their terms' fingerprints
    bool has_result;
    // What is being looked through:
    Step step;
    Place place;
    const ShadowStore *store;
} SceneSearch;

static WitnessValue *value_of(const SceneSearch *search, Residue print) {
    uint32_t number = number_find(&search->numbers, print);
    return number ? &search->values.items[number - 1] : NULL;
}

// The network's own inputs need no planting.
static void list_values(SceneSearch *search) {
    Sides *sides = search->sides;
    const SymbolicNetwork *source = sides->request->source;
    const IntList *inputs = &source->operators.items[search->difference->operator_index].inputs;
    for (int position = 0; position < inputs->count; position++) {
        const void *data = search->difference->inputs[position];
        const Tensor *tensor = data ? &source->tensors.items[inputs->items[position]] : NULL;
        for (int64_t i = 0, count = tensor ? element_total(tensor) : 0; i < count; i++) {
            Term term = sides->source.tensors[inputs->items[position]][i];
            if (term_is_constant(sides->terms, term))
                continue;
            PUSH(sides->arena, &search->values, (WitnessValue){.value = element_load(data, tensor->type, i)});
            *number_slot(sides->arena, &search->numbers, term_fingerprint(sides->terms, term)) =
                (uint32_t)search->values.count;
        }
    }
    FOR_EACH (input, &source->inputs)
        for (int64_t i = 0, count = element_total(&source->tensors.items[*input]); i < count; i++) {
            WitnessValue *value = value_of(search, term_fingerprint(sides->terms, sides->source.tensors[*input][i]));
            if (value)
                value->is_placed = true;
        }
}

static bool plant_run(void *context, Interval run) {
    SceneSearch *search = context;
    int64_t end = min64(search->place.offset + run.end, search->store->size);
    for (int64_t at = max64(search->place.offset + run.start, 0); at < end; at++) {
        Term term = search->store->terms[at];
        WitnessValue *value = term ? value_of(search, term_fingerprint(search->sides->terms, term)) : NULL;
        if (!value)
            continue;
        value->is_placed = true;
        PUSH(search->arena, &search->scene->bytes,
             (PlantedByte){search->step.operator_index, search->step.operation, search->place.store,
                           (uint8_t)(value->value >> 8 * search->store->parts[at]), at});
    }
    return true;
}

static bool find_result(const SceneSearch *search, const ShadowMemory *shadow) {
    const Stream *stream = &search->sides->request->compiled->streams.items[search->step.stream];
    const Operation *operation = &stream->operations.items[search->step.operation];
    if (!is_kernel_operation(operation->kind) || !writes_ofm(operation))
        return false;
    const FeatureMap *ofm = &operation->ofm;
    Place place = stream->regions[ofm->region];
    DifferenceScene *scene = search->scene;
    for (scene->y = 0; scene->y < ofm->extent.height; scene->y++)
        for (scene->x = 0; scene->x < ofm->extent.width; scene->x++)
            for (scene->c = 0; scene->c < ofm->extent.depth; scene->c++) {
                int64_t at = place.offset + output_offset(ofm, scene->y, scene->x, scene->c);
                if (shadow->stores[place.store].terms[at] == search->difference->trail->compiled)
                    return range_within(term_range(shadow->terms, search->difference->trail->compiled),
                                        type_range(ofm->element_bytes, ofm->is_signed));
            }
    return false;
}

static bool watch_step(void *context, const ShadowMemory *shadow, Step step) {
    SceneSearch *search = context;
    if (!search->values.count)
        list_values(search);
    search->step = step;
    if (step.stream == search->difference->stream && step.operation == search->difference->operation) {
        search->has_result = find_result(search, shadow);
        return false;
    }
    Footprint footprint;
    for (int i = 0; step_write(search->sides->request->compiled, step, i, &search->place, &footprint); i++) {
        search->store = search->place.store == NO_STORE ? NULL : &shadow->stores[search->place.store];
        if (search->store && !search->store->fixed)
            footprint_each_run(&footprint, plant_run, search);
    }
    return true;
}

bool locate_difference(Arena *arena, const ProofRequest *request, const OperatorDifference *difference,
                       DifferenceScene *scene) {
    *scene = (DifferenceScene){0};
    if (!difference->inputs || difference->tensor == NO_TENSOR || difference->stream == NO_STREAM)
        return false;
    Arena working = {0};
    const DifferenceTrail *trail = difference->trail;
    Sides sides = sides_create(&working, request, trail->method);
    SceneSearch search = {arena, &sides, difference, .scene = scene};
    sides.watch = watch_step;
    sides.watcher = &search;
    run_sides(&sides);
    bool is_whole = search.has_result;
    FOR_EACH (leaf, &trail->leaves)
        is_whole = is_whole && value_of(&search, *leaf) && value_of(&search, *leaf)->is_placed;
    arena_free(&working);
    return is_whole;
}
