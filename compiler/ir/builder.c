#include "compiler/ir/builder.h"

#include "compiler/ir/scaling.h"

#include <stdarg.h>
#include <stdio.h>

void builder_set_reason(Builder *builder, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    builder->reason = arena_printf(builder->arena, "%s", text);
}

Checkpoint builder_checkpoint(const Builder *builder) {
    return (Checkpoint){builder->program->buffers.count, builder->program->parts.count};
}

void builder_roll_back(Builder *builder, Checkpoint checkpoint) {
    builder->program->buffers.count = checkpoint.buffers;
    builder->program->parts.count = checkpoint.parts;
}

int add_constant(Builder *builder, const char *name, const void *data, int64_t bytes) {
    PUSH(builder->arena, &builder->program->buffers, (Buffer){.name = name, .bytes = bytes, .constant = data});
    return builder->program->buffers.count - 1;
}

int add_buffer(Builder *builder, const char *name, int64_t bytes) {
    return add_constant(builder, name, NULL, bytes);
}

int add_scratch(Builder *builder, int64_t bytes) {
    return add_buffer(builder, arena_printf(builder->arena, "scratch of operator %d", builder->source), bytes);
}

View dense_view(int buffer, Extent extent, DataType type, int32_t zero_point) {
    int64_t pixel = (int64_t)extent.depth * type_bytes(type);
    return (View){buffer, 0, pixel * extent.width, pixel, extent, type, zero_point};
}

View temporary_view(Builder *builder, Extent extent, DataType type, int32_t zero_point) {
    View view = dense_view(NO_BUFFER, extent, type, zero_point);
    view.buffer = add_scratch(builder, view.stride_y * extent.height);
    return view;
}

View view_box(View view, Box box) {
    view.offset += box.y * view.stride_y + box.x * view.stride_x + (int64_t)box.c * type_bytes(view.type);
    view.extent = box.extent;
    return view;
}

Extent shape_extent(const Shape *shape) {
    int rank = shape->rank;
    Extent extent = {1, rank >= 2 ? shape->dims[rank - 2] : 1, rank >= 1 ? shape->dims[rank - 1] : 1};
    for (int axis = 0; axis < rank - 2; axis++)
        extent.height *= shape->dims[axis];
    return extent;
}

Part new_part(OperationKind kind, View input, View output) {
    DataType clamped = type_bytes(output.type) >= 4 ? TYPE_INT16 : output.type; // wide outputs ignore the clamp
    return (Part){.kind = kind,
                  .input = input,
                  .input2 = {.buffer = NO_BUFFER, .type = input.type},
                  .output = output,
                  .arithmetic = {.y = ONE_TAP,
                                 .x = ONE_TAP,
                                 .a_scale = UNIT_SCALE,
                                 .b_scale = UNIT_SCALE,
                                 .global_scale = true,
                                 .scale = UNIT_SCALE,
                                 .min = (int32_t)type_min(clamped),
                                 .max = (int32_t)type_max(clamped)}};
}

void add_part(Builder *builder, const Part *part) {
    Part added = *part; // `part` may point into the list that is about to move
    added.source = builder->source;
    PUSH(builder->arena, &builder->program->parts, added);
}
