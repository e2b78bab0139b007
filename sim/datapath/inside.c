// What the NPU hands from one operation to the next without going through memory: chain buffers and accumulators. The
// hardware takes one block at a time through a chain, which gives the same values as the whole tensors here.
#include "sim/datapath/inside.h"

#include "common/isa/footprint.h"

static int64_t element_count(Extent extent) {
    return (int64_t)extent.height * extent.width * extent.depth;
}

// The same elements, side by side in one of the datapath's own regions.
static FeatureMap packed_map(const FeatureMap *map, int region) {
    const Extent extent = map->extent;
    int64_t pixel = (int64_t)extent.depth * map->element_bytes;
    return (FeatureMap){extent,
                        (uint8_t)region,
                        map->element_bytes,
                        map->is_signed,
                        LAYOUT_NHWC,
                        map->zero_point,
                        extent.width,
                        extent.height,
                        extent.height,
                        .stride_y = pixel * extent.width,
                        .stride_x = pixel,
                        .stride_c = BRICK_DEPTH * map->element_bytes};
}

static size_t packed_bytes(const FeatureMap *map) {
    return (size_t)element_count(map->extent) * map->element_bytes;
}

bool needs_inner_regions(const Operation *operation) {
    return continues_chain(operation) || operation->ofm.is_chained || operation->ofm.arrangement != STORE_AS_COMPUTED;
}

// A link reads the buffer that the one before it wrote, so two serve a chain of any length.
bool map_inner_regions(Task *task, InnerRegions *inner, Error *error) {
    Datapath *datapath = task->datapath;
    Operation *operation = &inner->operation;
    *operation = *task->operation;
    memcpy(inner->regions, task->regions, REGION_COUNT * sizeof(Region));
    task->operation = operation;
    task->regions = inner->regions;
    FeatureMap *inputs[] = {&operation->ifm, &operation->ifm2};
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        if (!inputs[i]->is_chained)
            continue;
        const Scratch *buffer = &datapath->chain[datapath->newest_link];
        if (buffer->size < packed_bytes(inputs[i]))
            return FAIL_CHECK(error, "it reads chain buffer %d, which nothing has written", inputs[i]->region);
        inner->regions[REGION_CHAIN_INPUT] = (Region){buffer->data, buffer->size, .read_only = true};
        *inputs[i] = packed_map(inputs[i], REGION_CHAIN_INPUT);
    }
    if (!operation->ofm.is_chained && (operation->ofm.arrangement == STORE_AS_COMPUTED || operation->ofm.is_absent))
        return true;

    Scratch *buffer = &datapath->chain[!datapath->newest_link];
    if (!scratch_reserve(datapath, buffer, packed_bytes(&operation->ofm), error))
        return false;
    inner->regions[REGION_HELD_OUTPUT] = (Region){buffer->data, buffer->size, .read_only = false};
    operation->ofm = packed_map(&operation->ofm, REGION_HELD_OUTPUT);
    return true;
}

// One axis of a box whose elements are evenly spaced on both sides of a copy.
typedef struct {
    int32_t count;
    int64_t from_pitch, to_pitch;
} CopyAxis;

static inline void copy_axes(const uint8_t *from, uint8_t *to, CopyAxis outer, CopyAxis middle, CopyAxis inner,
                             size_t bytes) {
    for (int32_t i = 0; i < outer.count; i++)
        for (int32_t j = 0; j < middle.count; j++) {
            const uint8_t *source = from + i * outer.from_pitch + j * middle.from_pitch;
            uint8_t *destination = to + i * outer.to_pitch + j * middle.to_pitch;
            for (int32_t k = 0; k < inner.count; k++)
                memcpy(destination + k * inner.to_pitch, source + k * inner.from_pitch, bytes);
        }
}

static uint8_t *stored_address(const Task *task, const FeatureMap *ofm, int32_t y, int32_t x, int32_t c) {
    Box at = stored_box(ofm, (Box){y, x, c, {1, 1, 1}});
    return element_address(task->regions, ofm, at.y, at.x, at.c);
}

static void rearrange_even_box(const Task *task, const FeatureMap *ofm, int32_t y, int32_t x, int32_t c, Extent size) {
    const FeatureMap *held = &task->operation->ofm;
    const uint8_t *from = element_address(task->regions, held, y, x, c);
    uint8_t *to = stored_address(task, ofm, y, x, c);
    int bytes = ofm->element_bytes;
    CopyAxis rows = {size.height, held->stride_y, stored_address(task, ofm, y + (size.height > 1), x, c) - to};
    CopyAxis columns = {size.width, held->stride_x, stored_address(task, ofm, y, x + (size.width > 1), c) - to};
    CopyAxis channels = {size.depth, bytes, stored_address(task, ofm, y, x, c + (size.depth > 1)) - to};
    CopyAxis longer = size.width > size.depth ? columns : channels,
             other = size.width > size.depth ? channels : columns;
    if (channels.to_pitch == bytes)
        copy_axes(from, to, (CopyAxis){.count = 1}, rows, columns, (size_t)size.depth * bytes);
    else if (bytes == 1)
        copy_axes(from, to, rows, other, longer, 1);
    else if (bytes == 2)
        copy_axes(from, to, rows, other, longer, 2);
    else
        copy_axes(from, to, rows, other, longer, bytes);
}

// How many positions from `first` on are stored evenly spaced, if all are within each multiple of `period`.
static int32_t even_count(int32_t first, int32_t end, int32_t period) {
    return (int32_t)min64(end - first, period - first % period);
}

// Addresses are linear within a tile and a brick.
static Extent even_periods(const FeatureMap *ofm) {
    const Extent stored = stored_map(ofm).extent;
    if (ofm->width0 < stored.width || ofm->height0 < stored.height)
        return (Extent){1, 1, 1};
    Extent periods = {INT32_MAX, INT32_MAX, INT32_MAX};
    if (ofm->layout == LAYOUT_NHWC)
        return periods;
    if (ofm->arrangement == STORE_WCH || ofm->arrangement == STORE_CWH)
        periods.height = BRICK_DEPTH;
    else if (ofm->arrangement == STORE_HCW || ofm->arrangement == STORE_CHW)
        periods.width = BRICK_DEPTH;
    else
        periods.depth = ofm->arrangement == STORE_REVERSED_C ? 1 : BRICK_DEPTH;
    return periods;
}

static void rearrange(const Task *task, const FeatureMap *ofm) {
    const Box box = task->box;
    const Extent periods = even_periods(ofm);
    Extent size;
    for (int32_t y = box.y; y < box.y + box.extent.height; y += size.height) {
        size.height = even_count(y, box.y + box.extent.height, periods.height);
        for (int32_t x = box.x; x < box.x + box.extent.width; x += size.width) {
            size.width = even_count(x, box.x + box.extent.width, periods.width);
            for (int32_t c = box.c; c < box.c + box.extent.depth; c += size.depth) {
                size.depth = even_count(c, box.c + box.extent.depth, periods.depth);
                rearrange_even_box(task, ofm, y, x, c, size);
            }
        }
    }
}

void finish_inner_regions(Task *task, const Operation *original) {
    if (writes_ofm(original) && original->ofm.arrangement != STORE_AS_COMPUTED)
        rearrange(task, &original->ofm);
    // Every chain starts in the same buffer, so that a kept plan finds its own again.
    task->datapath->newest_link = original->ofm.is_chained && !task->datapath->newest_link;
}

bool holds_accumulators(const Operation *operation) {
    return uses_accumulators(operation->kind) &&
           (operation->arithmetic.start != START_RESET || operation->ofm.is_absent ||
            operation->ofm.element_bytes == 8 || multiplies_halves(operation));
}

int64_t *accumulators_at(const Task *task, int32_t y, int32_t x, int32_t c) {
    const Extent extent = task->operation->ofm.extent;
    return task->accumulators + ((int64_t)y * extent.width + x) * extent.depth + c;
}

bool start_accumulators(Task *task, Error *error) {
    const Operation *operation = task->operation;
    Datapath *datapath = task->datapath;
    const Extent extent = operation->ofm.extent;
    bool keeps = operation->arithmetic.start == START_KEPT;
    if (keeps && !same_extent(datapath->kept, extent))
        return FAIL_CHECK(error, "it keeps the accumulators, but the operation before it left none of this shape");
    task->accumulators =
        scratch_reserve(datapath, &datapath->accumulators, element_count(extent) * sizeof(int64_t), error);
    if (!task->accumulators || keeps)
        return task->accumulators;
    const FeatureMap *ifm2 = &operation->ifm2;
    const Box box = task->box;
    int64_t reset = reset_value(operation);
    for (int32_t y = box.y; y < box.y + box.extent.height; y++)
        for (int32_t x = box.x; x < box.x + box.extent.width; x++) {
            int64_t *pixel = accumulators_at(task, y, x, 0);
            for (int32_t c = box.c; c < box.c + box.extent.depth; c++)
                pixel[c] = operation->arithmetic.start == START_RESET ? reset : task_input(task, ifm2, y, x, c);
        }
    return true;
}

void output_accumulators(Task *task) {
    const Box box = task->box;
    for (int32_t c = box.c; c < box.c + box.extent.depth; c++) {
        ChannelScale channel = task_channel_scale(task, c);
        for (int32_t y = box.y; y < box.y + box.extent.height; y++)
            for (int32_t x = box.x; x < box.x + box.extent.width; x++)
                store_result(task, y, x, c, window_result(task, *accumulators_at(task, y, x, c), channel, y, x));
    }
}
