#include "viz/viewer/stepping/operands.h"

#include "common/base/integers.h"
#include "common/graph/values.h"

#include <math.h>

enum { DMA_ROW_BYTES = 64 };

static Volume map_volume(Arena *arena, const char *title, const FeatureMap *map, const Memory *memory) {
    if (map_storage(map) != STORAGE_MEMORY)
        return (Volume){0};
    return (Volume){title, arena_printf(arena, "%sint%d", map->is_signed ? "" : "u", map->element_bytes * 8),
                    map->extent, *map, .memory = memory};
}

static Volume span_volume(Arena *arena, const char *title, Span span, const Memory *memory) {
    if (span.region == REGION_INTERNAL || span.length == 0)
        return (Volume){0};
    int32_t width = DMA_ROW_BYTES;
    while ((int64_t)width * width * 2 < span.length)
        width *= 2;
    Extent extent = {(int32_t)divide_up(span.length, width), width, 1};
    FeatureMap map = {extent,
                      span.region,
                      .element_bytes = 1,
                      .width0 = width,
                      .height0 = extent.height,
                      .base = {span.offset},
                      .stride_y = width,
                      .stride_x = 1};
    Volume volume = map_volume(arena, title, &map, memory);
    volume.count = span.length;
    return volume;
}

// Its last two axes are width and depth, and the others together are height.
static Volume tensor_volume(Arena *arena, const Inference *inference, const char *title, const IntList *tensors,
                            int position) {
    if (position >= tensors->count || tensors->items[position] == NO_TENSOR)
        return (Volume){0};
    int index = tensors->items[position];
    const Tensor *tensor = &inference->compiled->graph->tensors.items[index];
    const void *data = recording_tensor(inference->recording, index);
    int64_t count = shape_elements(&tensor->shape);
    if (!data || count == 0 || (!type_is_integer(tensor->type) && tensor->type != TYPE_FLOAT32))
        return (Volume){0};
    int rank = tensor->shape.rank;
    int32_t depth = rank > 0 ? tensor->shape.dims[rank - 1] : 1, width = rank > 1 ? tensor->shape.dims[rank - 2] : 1;
    Tensor *stored = NEW(arena, Tensor);
    stored->type = tensor->type;
    return (Volume){title, type_name(tensor->type), .extent = {(int32_t)(count / depth / width), width, depth},
                    .tensor = stored, .data = data};
}

static Volume weight_volume(Arena *arena, const NpuConfig *npu, const Operation *operation, const Memory *memory) {
    int16_t *weights;
    Error error;
    if (!datapath_read_weights(arena, npu, operation, memory, &weights, &error))
        return (Volume){0};
    bool is_depthwise = operation->kind == OPERATION_DEPTHWISE;
    Extent extent = {operation->arithmetic.y.taps, operation->arithmetic.x.taps, operation->ifm.extent.depth};
    if (is_depthwise)
        extent.depth = operation->ofm.extent.depth;
    return (Volume){"Weights",
                    "",
                    extent,
                    .data = weights,
                    .filter_size = (int64_t)extent.height * extent.width * (is_depthwise ? 1 : extent.depth),
                    .is_weights = true,
                    .is_depthwise = is_depthwise};
}

double volume_value(const Volume *volume, int32_t filter, Element at) {
    if (!box_holds((Box){.extent = volume->extent}, at))
        return NAN;
    int64_t pixel = (int64_t)at.y * volume->extent.width + at.x;
    if (volume->memory) {
        int32_t value;
        bool inside = (!volume->count || pixel < volume->count) &&
                      datapath_read_element(&volume->map, volume->memory, at.y, at.x, at.c, &value);
        return inside ? (double)value : NAN;
    }
    int64_t index = pixel * volume->extent.depth + at.c;
    if (!volume->is_weights)
        return tensor_real_value(volume->tensor, volume->data, index);
    const int16_t *weights = volume->data;
    return weights[volume->is_depthwise ? at.c * volume->filter_size + pixel : filter * volume->filter_size + index];
}

int64_t source_element_at(const Inference *inference, const Match *match, Element at) {
    const StagedDifference *staged = inference->recording->staged;
    if (!staged)
        return match_element(match, at.y, at.x, at.c);
    return at.y == staged->scene.y && at.x == staged->scene.x && at.c == staged->scene.c ? staged->difference.element
                                                                                         : -1;
}

bool reference_value(const Inference *inference, int step, Element at, double *stored, double *real) {
    const Match *match = inference->steps.items[step].match;
    if (!match)
        return false;
    const Tensor *tensor = &model_entry(inference->recording->source)->tensors.items[match->tensor];
    const void *data = recording_reference_tensor(inference->recording, match->tensor);
    int64_t index = source_element_at(inference, match, at);
    if (!data || !type_is_integer(tensor->type) || index < 0 || index >= shape_elements(&tensor->shape))
        return false;
    *stored = (double)integer_load(data, tensor->type, index);
    if (real)
        *real = tensor_real_value(tensor, data, index);
    return true;
}

static bool next_element(Extent extent, Element *at) {
    if (++at->c < extent.depth)
        return true;
    at->c = 0;
    if (++at->x < extent.width)
        return true;
    at->x = 0;
    return ++at->y < extent.height;
}

static void find_differences(Operands *operands, const Inference *inference, int step) {
    const Volume *output = &operands->volumes[OPERAND_OUTPUT];
    Random random = {0};
    Element at = {0};
    do {
        double expected;
        if (!reference_value(inference, step, at, &expected, NULL) || expected == volume_value(output, 0, at))
            continue;
        int64_t slot = operands->difference_count++;
        if (slot < MOST_DIFFERENCES)
            PUSH(&operands->arena, &operands->differences, at);
        else if ((slot = random_between(&random, 0, slot)) < MOST_DIFFERENCES)
            operands->differences.items[slot] = at;
    } while (next_element(output->extent, &at));
}

static void read_kernel(Operands *operands, const Inference *inference, int index) {
    const StepInfo *step = &inference->steps.items[index];
    const Operation *operation = step->operation;
    const Memory *now = history_memory(inference->recording->history, MEMORY_NOW, step->at.stream);
    Arena *arena = &operands->arena;
    Volume *volumes = operands->volumes;
    volumes[OPERAND_INPUT] = map_volume(arena, "Input", &operation->ifm, now);
    if (has_weights(operation->kind))
        volumes[OPERAND_SECOND] = weight_volume(arena, inference->compiled->npu, operation, now);
    else if (reads_ifm2(operation))
        volumes[OPERAND_SECOND] = map_volume(arena, "Second input", &operation->ifm2, now);
    volumes[OPERAND_OUTPUT] = map_volume(arena, "Output", &operation->ofm,
                                         history_memory(inference->recording->history, MEMORY_AFTER, step->at.stream));
    ChannelScale *scales;
    Error error;
    if (reads_scale_records(operation) && datapath_read_scales(arena, operation, now, &scales, &error))
        operands->scales = scales;
    if (step->match && step->match->kind == MATCH_DIFFERS)
        find_differences(operands, inference, index);
}

void operands_read(Operands *operands, const Inference *inference, int index) {
    arena_free(&operands->arena);
    *operands = (Operands){0};
    const StepInfo *step = &inference->steps.items[index];
    Arena *arena = &operands->arena;
    Volume *volumes = operands->volumes;
    if (!inference_has_values(inference, index))
        return;
    if (step->cpu) {
        volumes[OPERAND_INPUT] = tensor_volume(arena, inference, "Input", &step->cpu->inputs, 0);
        volumes[OPERAND_SECOND] = tensor_volume(arena, inference, "Second input", &step->cpu->inputs, 1);
        volumes[OPERAND_OUTPUT] = tensor_volume(arena, inference, "Output", &step->cpu->outputs, 0);
    } else if (step_is_kernel(step)) {
        read_kernel(operands, inference, index);
    } else if (step->operation->kind == OPERATION_DMA) {
        const Memory *now = history_memory(inference->recording->history, MEMORY_NOW, step->at.stream);
        volumes[OPERAND_INPUT] = span_volume(arena, "Source", step->operation->dma.source, now);
        volumes[OPERAND_OUTPUT] = span_volume(arena, "Destination", step->operation->dma.destination, now);
    }
}

Place element_place(const StepInfo *step, const FeatureMap *map, Element at) {
    Place region = step->stream->regions[map->region];
    Box stored = stored_box(map, (Box){at.y, at.x, at.c, {1, 1, 1}});
    return (Place){region.store, region.offset + element_offset(map, stored.y, stored.x, stored.c), map->element_bytes};
}

// Where no operation wrote it: the CPU operator that did, or else the end.
static Cursor unmatched_cursor(const Inference *inference, const Mismatch *mismatch) {
    for (int i = 0; i < inference->steps.count; i++) {
        const StepInfo *step = &inference->steps.items[i];
        if (step->cpu && mismatch->operator_index != NO_SOURCE &&
            inference->recording->layers.list.items[step->layer].source == mismatch->operator_index)
            return cursor_at_step(inference, i);
    }
    return cursor_at_end(inference);
}

Cursor mismatch_cursor(const Inference *inference, Element *element) {
    const Mismatch *mismatch = &inference->recording->matching.first;
    *element = (Element){0};
    if (mismatch->stream == NO_STREAM)
        return unmatched_cursor(inference, mismatch);
    int index = inference->stream_steps[mismatch->stream] + mismatch->operation;
    const StepInfo *step = &inference->steps.items[index];
    bool found = false;
    Element at = {0};
    if (step_is_kernel(step) && step->match && step->match->tensor == mismatch->tensor)
        do
            found = source_element_at(inference, step->match, at) == mismatch->element;
        while (!found && next_element(step->operation->ofm.extent, &at));
    if (!found)
        return cursor_at_block(inference, index, step->block_count);
    *element = at;
    JobGrid grid = job_grid(step->operation);
    int64_t block = 0;
    while (!box_holds(block_at(step->operation, &grid, block), at))
        block++;
    return cursor_at_block(inference, index, block + 1);
}
