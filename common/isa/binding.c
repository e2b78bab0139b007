#include "common/isa/binding.h"

#include "common/base/integers.h"

#include <inttypes.h>

static uint64_t defined_bits(const CommandInfo *info) {
    uint64_t mask = 0;
    for (int i = 0; i < MAX_FIELDS; i++)
        mask |= info->fields[i].mask;
    return mask;
}

static int64_t read_field(Binding *binding, int id, int index, bool is_signed) {
    const CommandInfo *info = &binding->table[id];
    const Field *field = &info->fields[index];
    uint64_t raw = binding->registers->raw[id];
    binding->has_read_unset |= !binding->registers->is_set[id];
    // Producers leave sign bits and stale values in the spare bits of two-word commands.
    if (index == 0 && command_words(info) == 1 && (raw & ~field->mask) && (raw & ~defined_bits(info)))
        REFUSE(binding, "%s is 0x%04" PRIx64 " (word %d), which sets reserved bits", info->name, raw,
               binding->registers->set_at[id]);
    int64_t value = field_get(binding->npu, field, is_signed, raw);
    if (field->kind != FIELD_CHOICE || field->choices[value])
        return value;
    REFUSE(binding, "%s (word %d) has the reserved %s %" PRId64, info->name, binding->registers->set_at[id],
           field->name, value);
    return 0;
}

int64_t bind_element(Binding *binding, int id, int index, bool is_signed, int64_t value) {
    if (!binding->values)
        return read_field(binding, id, index, is_signed);
    const CommandInfo *info = &binding->table[id];
    binding->values->used[id] = true;
    if (npu_lacks(binding->npu, info))
        REFUSE(binding, "it needs %s, which the %s lacks", info->name, binding->npu->name);
    if (!field_put(binding->npu, &info->fields[index], is_signed, value, &binding->values->raw[id]))
        REFUSE(binding, "%s cannot hold %" PRId64 " as its %s", info->name, value, info->fields[index].name);
    return value;
}

void bind_scale(Binding *binding, int id, Scale *scale) {
    BIND_FIELD(binding, id, SCALE_MULTIPLIER, scale->multiplier);
    BIND_FIELD(binding, id, SCALE_SHIFT, scale->shift);
}

void bind_type(Binding *binding, int first, FeatureMap *map) {
    int size = map->element_bytes == 1 ? 0 : map->element_bytes == 2 ? 1 : map->element_bytes == 4 ? 2 : 3;
    BIND_FIELD(binding, first + MAP_PRECISION, PRECISION_SIGNED, map->is_signed);
    map->element_bytes = 1 << BIND_FIELD(binding, first + MAP_PRECISION, PRECISION_SIZE, size);
    BIND_FIELD(binding, first + MAP_PRECISION, PRECISION_LAYOUT, map->layout);
}

static int32_t bind_tile_size(Binding *binding, int id, int32_t size, int32_t extent, bool keeps) {
    if (binding->values && (size == 0 || size >= extent)) {
        bool may_stay = keeps && binding->registers->is_set[id];
        size = (int32_t)max64(extent, may_stay ? read_field(binding, id, 0, false) : 0);
    }
    return (int32_t)min64(BIND(binding, id, size), extent);
}

void bind_addresses(Binding *binding, int first, FeatureMap *map, bool keeps_tiles) {
    Extent extent = map->extent;
    BIND(binding, first + MAP_REGION, map->region);
    map->width0 = bind_tile_size(binding, first + MAP_WIDTH0, map->width0, extent.width, keeps_tiles);
    map->height0 = bind_tile_size(binding, first + MAP_HEIGHT0, map->height0, extent.height, keeps_tiles);
    bool has_right = map->width0 < extent.width;
    map->height1 = has_right ? bind_tile_size(binding, first + MAP_HEIGHT1, map->height1, extent.height, keeps_tiles)
                             : map->height0;

    bool has_tile[4] = {true, has_right, map->height0 < extent.height, has_right && map->height1 < extent.height};
    for (int tile = 0; tile < 4; tile++)
        if (has_tile[tile])
            BIND(binding, first + MAP_BASE0 + tile, map->base[tile]);

    // Each layout fixes one stride at the size of a brick.
    BIND(binding, first + MAP_STRIDE_Y, map->stride_y);
    if (map->layout == LAYOUT_NHWC) {
        BIND(binding, first + MAP_STRIDE_X, map->stride_x);
        map->stride_c = BRICK_DEPTH * map->element_bytes;
    } else {
        BIND(binding, first + MAP_STRIDE_C, map->stride_c);
        map->stride_x = BRICK_DEPTH * map->element_bytes;
    }
}

typedef struct {
    int span, pad_before, pad_after;
    int steps, stride, dilation;
} AxisRegisters;

static void bind_window(Binding *binding, AxisRegisters axis, Window *window) {
    BIND_FIELD(binding, axis.steps, axis.stride, window->stride);
    BIND_FIELD(binding, axis.steps, axis.dilation, window->dilation);
    BIND(binding, axis.pad_before, window->pad_before);
    BIND(binding, axis.pad_after, window->pad_after);
    int32_t span = window_span(window);
    BIND(binding, axis.span, span);
    if (window->dilation == 2 && span % 2 == 0)
        REFUSE(binding, "%s gives a span of %d, but with dilation 2 it must be odd", binding->table[axis.span].name,
               span);
    window->taps = window->dilation == 2 ? (span + 1) / 2 : span;
}

static int32_t stored_inputs(Binding *binding, const Window *window, Upscale upscale, int32_t outputs) {
    int32_t inputs = binding->failed ? 1 : window_inputs(window, outputs);
    if (inputs < 1)
        REFUSE(binding, "padding of %d and %d leaves the windows no input to read", window->pad_before,
               window->pad_after);
    return upscale == UPSCALE_NONE ? inputs : (inputs + 1) / 2;
}

void bind_windows(Binding *binding, int pads, int kernel, Operation *operation, bool *small_sub_kernels) {
    int steps = kernel + KERNEL_STRIDE_REGISTER;
    bind_window(binding,
                (AxisRegisters){kernel + KERNEL_HEIGHT_REGISTER, pads + WINDOW_PAD_TOP, pads + WINDOW_PAD_BOTTOM, steps,
                                KERNEL_STRIDE_Y, KERNEL_DILATION_Y},
                &operation->arithmetic.y);
    bind_window(binding,
                (AxisRegisters){kernel + KERNEL_WIDTH_REGISTER, pads + WINDOW_PAD_LEFT, pads + WINDOW_PAD_RIGHT, steps,
                                KERNEL_STRIDE_X, KERNEL_DILATION_X},
                &operation->arithmetic.x);
    BIND_FIELD(binding, steps, KERNEL_TRAVERSAL, operation->part_kernel_first);
    BIND_FIELD(binding, steps, KERNEL_SUB_SIZE, *small_sub_kernels);
}

void derive_ifm_area(Binding *binding, Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    Extent output = operation->ofm.extent;
    operation->ifm.extent.height = stored_inputs(binding, &arithmetic->y, arithmetic->upscale, output.height);
    operation->ifm.extent.width = stored_inputs(binding, &arithmetic->x, arithmetic->upscale, output.width);
}

static int32_t bind_repeats(Binding *binding, int id, int axis, int32_t extent, int32_t output) {
    bool repeats = extent < output;
    return BIND_FIELD(binding, id, axis, repeats) ? 1 : output;
}

void bind_broadcast(Binding *binding, int id, Extent *extent, Extent output) {
    extent->height = bind_repeats(binding, id, BROADCAST_HEIGHT, extent->height, output.height);
    extent->width = bind_repeats(binding, id, BROADCAST_WIDTH, extent->width, output.width);
    extent->depth = bind_repeats(binding, id, BROADCAST_DEPTH, extent->depth, output.depth);
}

void set_unused(const NpuConfig *npu, RegisterValues *values, int id, int64_t value) {
    if (!values->used[id])
        values->used[id] = field_put(npu, &command_info(npu, id)->fields[0], true, value, &values->raw[id]);
}

void complete_map(const NpuConfig *npu, const RegisterFile *registers, int first, const FeatureMap *map,
                  RegisterValues *values) {
    set_unused(npu, values, first + MAP_STRIDE_X, (int64_t)BRICK_DEPTH * map->element_bytes);
    if (!registers->is_set[first + MAP_STRIDE_C])
        set_unused(npu, values, first + MAP_STRIDE_C, map->element_bytes);
    if (!registers->is_set[first + MAP_HEIGHT1])
        set_unused(npu, values, first + MAP_HEIGHT1, map->extent.height);
    for (int id = first + MAP_BASE0; id < first + MAP_STRIDE_X; id++)
        if (!registers->is_set[id])
            set_unused(npu, values, id, 0);
}
