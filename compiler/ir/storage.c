#include "compiler/ir/storage.h"

#include "common/base/integers.h"
#include "common/isa/dialect.h"
#include "common/isa/generation.h"
#include "compiler/ir/propagator.h"

static Extent stored_extent(const BufferFlow *use, const Storage *storage) {
    Extent extent = use->extent;
    if (storage->ring_lines)
        *extent_along(&extent, storage->ring_axis) = storage->ring_lines;
    if (storage->layout == LAYOUT_NHCWB16)
        extent.depth = (int32_t)round_up(extent.depth, BRICK_DEPTH);
    return extent;
}

static bool keeps_its_bytes(const Storage *storage) {
    return !storage->ring_lines && storage->layout == LAYOUT_NHWC;
}

int64_t storage_bytes(const Flow *flow, int buffer, const Storage *storage) {
    if (keeps_its_bytes(storage))
        return round_up(flow->program->buffers.items[buffer].bytes, ADDRESS_ALIGNMENT);
    const BufferFlow *use = &flow->buffers[buffer];
    Extent extent = stored_extent(use, storage);
    return round_up((int64_t)extent.height * extent.width * extent.depth * use->element_bytes, ADDRESS_ALIGNMENT);
}

// Lines past the end of the ring come from its start, through another of the map's base addresses.
static void wrap_around(FeatureMap *map, const Storage *storage, int32_t first_line, int32_t step) {
    int32_t before_wrap = (int32_t)divide_up(storage->ring_lines - first_line, step);
    if (before_wrap >= lines_of(map->extent, storage->ring_axis))
        return;
    if (storage->ring_axis == AXIS_Y) {
        map->height0 = map->height1 = before_wrap;
        map->base[2] = map->base[0] + before_wrap * map->stride_y - storage->ring_lines * (map->stride_y / step);
    } else {
        map->width0 = before_wrap;
        map->base[1] = map->base[0] - first_line * map->stride_x;
    }
}

static void place_in_grid(FeatureMap *map, const BufferFlow *use, const View *view, Box box, const Storage *storage) {
    Box at = box_in_grid(use, view);
    Extent stored = stored_extent(use, storage);
    int64_t pixel = (int64_t)stored.depth * use->element_bytes;
    int32_t step = row_step(use, view);
    at.y += box.y * step;
    map->stride_y = stored.width * pixel;
    if (use->grid == GRID_BOXES) {
        at.x += box.x;
        at.c += box.c;
        map->stride_x = pixel;
    } else {
        at.c += box.x * view->stride_x + box.c * map->element_bytes;
    }
    int32_t *line = origin_along(&at, storage->ring_axis);
    if (storage->ring_lines)
        *line = ((*line - storage->ring_origin) % storage->ring_lines + storage->ring_lines) % storage->ring_lines;
    int64_t channel = (int64_t)at.c * use->element_bytes;
    if (storage->layout == LAYOUT_NHCWB16) {
        map->stride_x = (int64_t)BRICK_DEPTH * use->element_bytes;
        map->stride_c = stored.width * map->stride_x;
        channel = at.c / BRICK_DEPTH * map->stride_c;
    }
    map->base[0] = storage->offset + at.y * map->stride_y + at.x * map->stride_x + channel;
    map->stride_y *= step;
    if (storage->ring_lines)
        wrap_around(map, storage, *line, step);
}

// No address of a single pixel depends on its strides. Small ones get the same, as if each were the corner of one
// larger map, so that the registers need not be written for each: that is a third of an LSTM's commands.
static void round_unused_strides(FeatureMap *map) {
    enum { COMMON_STRIDE = 256 };
    if (map->extent.height > 1 || map->extent.width > 1 || map->stride_x < 0 || map->stride_y < 0)
        return;
    map->stride_y = round_up(map->stride_y, COMMON_STRIDE);
    if (map->layout == LAYOUT_NHWC)
        map->stride_x = round_up(map->stride_x, COMMON_STRIDE);
}

static FeatureMap feature_map(const Flow *flow, const View *view, Box box, const Storage *storage) {
    FeatureMap map = {.extent = box.extent,
                      .region = storage->region,
                      .element_bytes = type_bytes(view->type),
                      .is_signed = view->type != TYPE_UINT8,
                      .layout = storage->layout,
                      .zero_point = view->zero_point,
                      .width0 = box.extent.width,
                      .height0 = box.extent.height,
                      .height1 = box.extent.height,
                      .stride_y = view->stride_y,
                      .stride_x = view->stride_x};
    if (view->buffer == NO_BUFFER)
        return map;
    if (keeps_its_bytes(storage))
        map.base[0] = storage->offset + view->offset + box.y * view->stride_y + box.x * view->stride_x +
                      (int64_t)box.c * map.element_bytes;
    else
        place_in_grid(&map, &flow->buffers[view->buffer], view, box, storage);
    return map;
}

// Also gives the windows the padding that is left of theirs in this box.
static Box input_box(const Part *part, const View *view, Box output, Arithmetic *arithmetic) {
    Box input = {0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        Propagator propagator = propagator_of(part, view, axis);
        int32_t begin = *origin_along(&output, axis);
        InputStripe stripe = propagate(&propagator, (Lines){begin, begin + lines_of(output.extent, axis)});
        *origin_along(&input, axis) = stripe.lines.begin;
        *extent_along(&input.extent, axis) = stripe.lines.end - stripe.lines.begin;
        if (propagator.divisor) { // a resize clamps where a window pads, and counts from the stripe's own first row
            int64_t skipped = (int64_t)begin * propagator.step - (int64_t)stripe.lines.begin * propagator.divisor;
            arithmetic->resize_y.offset = (int16_t)(propagator.offset + skipped);
        } else if (axis != AXIS_C) {
            Window *window = axis == AXIS_Y ? &arithmetic->y : &arithmetic->x;
            window->pad_before = stripe.pad_before;
            window->pad_after = stripe.pad_after;
        }
    }
    return input;
}

static void bind_streams(const Part *part, const Storage *storage, Operation *operation) {
    int64_t offset = storage->offset + part->input2.offset;
    for (int stream = 0; stream < MAX_STREAMS; stream++) {
        int32_t bytes = part->streams.bytes[stream];
        operation->weights[stream] = (Span){storage->region, bytes ? offset : 0, bytes};
        offset += bytes;
    }
}

Operation describe_operation(const NpuConfig *npu, const Flow *flow, const Part *part, Box box,
                             const Storage operands[PART_OPERANDS]) {
    Operation operation = {.kind = reads_weight_streams(part) ? OPERATION_CONV : part->kind,
                           .arithmetic = part->arithmetic};
    prepare_operation(npu, &operation);
    Box input = input_box(part, &part->input, box, &operation.arithmetic);
    operation.ifm = feature_map(flow, &part->input, input, &operands[PART_INPUT]);
    if (reads_weight_streams(part)) {
        bind_streams(part, &operands[PART_INPUT2], &operation);
    } else if (is_binary(part->kind) || part->kind == OPERATION_MATMUL) {
        Box input2 = {.extent = {1, 1, 1}};
        if (part->input2.buffer != NO_BUFFER)
            input2 = input_box(part, &part->input2, box, &operation.arithmetic);
        operation.ifm2 = feature_map(flow, &part->input2, input2, &operands[PART_INPUT2]);
    }
    operation.ofm = feature_map(flow, &part->output, box, &operands[PART_OUTPUT]);
    for (int i = 0; i < PART_OPERANDS && !is_whole_part(part) && !is_resize(part->kind); i++)
        round_unused_strides((FeatureMap *[]){&operation.ifm, &operation.ifm2, &operation.ofm}[i]);
    if (part->arrangement) {
        operation.ofm.arrangement = (uint8_t)part->arrangement;
        operation.ofm.extent = operation.ifm.extent;
    }
    if (generation_of(npu)->dialect->restate)
        generation_of(npu)->dialect->restate(&operation);
    return operation;
}

void operand_storage(const Part *part, const Storage *storage, Storage operands[PART_OPERANDS]) {
    const View *inputs[2];
    bool has_input2 = part_inputs(part, inputs) == 2;
    operands[PART_INPUT] = storage[part->input.buffer];
    operands[PART_INPUT2] = has_input2 ? storage[part->input2.buffer] : (Storage){0};
    operands[PART_OUTPUT] = storage[part->output.buffer];
}
