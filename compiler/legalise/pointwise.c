// Maps an elementwise job on arrays of any rank to parts, each of which has three axes and unit stride in depth.
#include "compiler/legalise/pointwise.h"
#include "common/base/integers.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/native.h"

#include <stdlib.h>
#include <string.h>

enum { OUTPUT, INPUT, INPUT2 }; // the operands, from the one that gives the shape
enum { HEIGHT, WIDTH, DEPTH, PART_AXES };

// For copy_cost: what starting a part takes, and a burst on a bus that waits for each.
enum { PART_CYCLES = 200, BURST_CYCLES = 4, BYTES_PER_CYCLE = 4 };

typedef struct {
    int64_t length, strides[PART_OPERANDS];
} Dimension;

typedef struct {
    Array operands[PART_OPERANDS]; // of which only the buffers, offsets, types and zero points count
    Dimension part[PART_AXES];     // what one part covers, up to `longest`
    Dimension loops[MAX_AXES];     // what takes a part for each index
    int loop_count;
    int32_t longest; // the hardware's limit on an extent
} Covering;

static const Dimension unit_axis = {.length = 1};

static Dimension axis_of(const Array *operands, int axis) {
    Dimension result = {.length = operands[OUTPUT].dims[axis]};
    for (int i = 0; i < PART_OPERANDS; i++)
        result.strides[i] = operands[i].strides[axis];
    return result;
}

// Makes `inner` cover `outer` too, if one stride serves for both.
static bool absorb(Dimension *inner, const Dimension *outer) {
    if (inner->length == 1)
        *inner = *outer;
    else if (outer->length > 1) {
        for (int i = 0; i < PART_OPERANDS; i++)
            if (outer->strides[i] != inner->strides[i] * inner->length)
                return false;
        inner->length *= outer->length;
    }
    return true;
}

static bool can_be_depth(const Array *operands, const Dimension *axis) {
    int64_t input_bytes = type_bytes(operands[INPUT].type);
    return axis->length == 1 ||
           (axis->strides[OUTPUT] == type_bytes(operands[OUTPUT].type) && axis->strides[INPUT] == input_bytes &&
            (axis->strides[INPUT2] == 0 || axis->strides[INPUT2] == input_bytes));
}

static Covering empty_plan(const Limits *limits, const Array *operands) {
    return (Covering){.operands = {operands[0], operands[1], operands[2]},
                      .part = {unit_axis, unit_axis, unit_axis},
                      .longest = limits->extent};
}

static int64_t part_count(const Covering *plan) {
    int64_t count = 1;
    for (int i = 0; i < plan->loop_count; i++)
        count *= plan->loops[i].length;
    for (int i = 0; i < PART_AXES; i++)
        count *= divide_up(plan->part[i].length, plan->longest);
    return count;
}

// The arrays' last three axes as they are, which lets the scheduler brick and cascade their buffers.
static bool plan_own_axes(const Limits *limits, const Array *operands, Covering *plan) {
    *plan = empty_plan(limits, operands);
    int axis = operands[OUTPUT].rank - 1;
    for (int slot = DEPTH; slot >= HEIGHT && axis >= 0; slot--)
        plan->part[slot] = axis_of(operands, axis--);
    for (; axis >= 0; axis--) {
        Dimension outer = axis_of(operands, axis);
        if (!absorb(&plan->part[HEIGHT], &outer))
            plan->loops[plan->loop_count++] = outer;
    }
    return can_be_depth(operands, &plan->part[DEPTH]);
}

static int compare_output_strides(const void *left, const void *right) {
    int64_t a = llabs(((const Dimension *)left)->strides[OUTPUT]),
            b = llabs(((const Dimension *)right)->strides[OUTPUT]);
    return (a > b) - (a < b);
}

// The fewest axes that say the same, innermost first.
static int merged_axes(const Array *operands, Dimension *axes) {
    int count = 0, merged = 0;
    for (int axis = 0; axis < operands[OUTPUT].rank; axis++)
        if (operands[OUTPUT].dims[axis] > 1)
            axes[count++] = axis_of(operands, axis);
    qsort(axes, (size_t)count, sizeof *axes, compare_output_strides);
    for (int i = 0; i < count; i++)
        if (merged == 0 || !absorb(&axes[merged - 1], &axes[i]))
            axes[merged++] = axes[i];
    return merged;
}

// Hands a factor of an axis that is too long to a free one.
static void spread(const Limits *limits, Dimension *crowded, Dimension *free_axis) {
    if (crowded->length <= limits->extent || free_axis->length > 1)
        return;
    int64_t inner = limits->extent;
    while (crowded->length % inner)
        inner--;
    if (inner < BRICK_DEPTH)
        return;
    free_axis->length = crowded->length / inner;
    for (int i = 0; i < PART_OPERANDS; i++)
        free_axis->strides[i] = crowded->strides[i] * inner;
    crowded->length = inner;
}

static Covering plan_merged_axes(const Limits *limits, const Array *operands) {
    Covering plan = empty_plan(limits, operands);
    Dimension axes[MAX_AXES];
    int count = merged_axes(operands, axes), first = 0;
    if (count > 0 && can_be_depth(operands, &axes[0]))
        plan.part[DEPTH] = axes[first++];
    // The two longest of the rest go into the part, in their order.
    int longest = -1, second = -1;
    for (int i = first; i < count; i++) {
        if (longest < 0 || axes[i].length > axes[longest].length) {
            second = longest;
            longest = i;
        } else if (second < 0 || axes[i].length > axes[second].length)
            second = i;
    }
    for (int i = first, slot = WIDTH; i < count; i++) {
        if (i == longest || i == second)
            plan.part[slot--] = axes[i];
        else
            plan.loops[plan.loop_count++] = axes[i];
    }
    spread(limits, &plan.part[DEPTH], &plan.part[WIDTH]);
    spread(limits, &plan.part[DEPTH], &plan.part[HEIGHT]);
    spread(limits, &plan.part[WIDTH], &plan.part[HEIGHT]);
    return plan;
}

static Covering best_plan(const Limits *limits, const Array *operands) {
    Covering own, merged = plan_merged_axes(limits, operands);
    return plan_own_axes(limits, operands, &own) && part_count(&own) <= part_count(&merged) ? own : merged;
}

static View plan_view(const Covering *plan, int operand, int64_t offset, const int64_t *start) {
    const Array *array = &plan->operands[operand];
    int32_t lengths[PART_AXES];
    for (int i = 0; i < PART_AXES; i++) {
        const Dimension *axis = &plan->part[i];
        bool broadcast = operand == INPUT2 && axis->strides[operand] == 0;
        lengths[i] = broadcast ? 1 : (int32_t)min64(axis->length - start[i], plan->longest);
        offset += start[i] * axis->strides[operand];
    }
    Extent extent = {lengths[HEIGHT], lengths[WIDTH], lengths[DEPTH]};
    View view = dense_view(array->buffer, extent, array->type, array->zero_point);
    view.offset = array->offset + offset;
    // The stride of an axis of length 1 is free, but the array's own tells the scheduler most.
    if (extent.width > 1 || plan->part[WIDTH].strides[operand] >= view.stride_x)
        view.stride_x = plan->part[WIDTH].strides[operand];
    view.stride_y = llabs(view.stride_x) * extent.width;
    if (extent.height > 1 || plan->part[HEIGHT].strides[operand] >= view.stride_y)
        view.stride_y = plan->part[HEIGHT].strides[operand];
    return view;
}

static void add_planned_parts(Builder *builder, Part part, const Covering *plan) {
    for (int64_t index = 0, count = part_count(plan); index < count; index++) {
        int64_t rest = index, start[PART_AXES], offsets[PART_OPERANDS] = {0};
        for (int i = DEPTH; i >= HEIGHT; i--) {
            int64_t pieces = divide_up(plan->part[i].length, plan->longest);
            start[i] = rest % pieces * plan->longest;
            rest /= pieces;
        }
        for (int i = 0; i < plan->loop_count; i++) {
            for (int operand = 0; operand < PART_OPERANDS; operand++)
                offsets[operand] += rest % plan->loops[i].length * plan->loops[i].strides[operand];
            rest /= plan->loops[i].length;
        }
        part.output = plan_view(plan, OUTPUT, offsets[OUTPUT], start);
        part.input = plan_view(plan, INPUT, offsets[INPUT], start);
        part.input2 = plan_view(plan, INPUT2, offsets[INPUT2], start);
        add_part(builder, &part);
    }
}

// Only the second input can be broadcast in depth, and it is the cheaper one to broadcast on any axis.
static bool is_better_second(const Array *a, const Array *b) {
    for (int axis = a->rank - 1; axis >= 0; axis--)
        if (a->dims[axis] > 1 && (a->strides[axis] == 0) != (b->strides[axis] == 0))
            return a->strides[axis] == 0;
    return false;
}

// A constant that holds one value is a scalar, unless it has the depth that the other input lacks.
static bool is_scalar(const Builder *builder, const Array *array, const Array *other) {
    int last = array->rank - 1;
    if (last >= 0 && array->dims[last] > 1 && array->strides[last] && !other->strides[last])
        return false;
    const Buffer *buffer = &builder->program->buffers.items[array->buffer];
    size_t bytes = (size_t)type_bytes(array->type);
    return buffer->constant && (array->type != TYPE_INT32 || target_limits(builder)->knows_32_bit_scalar) &&
           memcmp(buffer->constant, (const char *)buffer->constant + bytes, (size_t)buffer->bytes - bytes) == 0;
}

Part pointwise_model(OperationKind kind, DataType output) {
    return new_part(kind, (View){0}, (View){.type = output});
}

void add_pointwise(Builder *builder, const Part *model, Array input, const Array *input2, Array output) {
    Part part = *model;
    Arithmetic *arithmetic = &part.arithmetic;
    Array first = array_broadcast(input, &output), second = input2 ? *input2 : input;
    if (input2 && !arithmetic->uses_scalar) {
        second = array_broadcast(second, &output);
        if (!is_scalar(builder, &second, &first) &&
            (is_scalar(builder, &first, &second) || is_better_second(&first, &second))) {
            Array other = first;
            first = second;
            second = other;
            arithmetic->swap_operands = !arithmetic->swap_operands;
        }
        arithmetic->uses_scalar = is_scalar(builder, &second, &first);
        if (arithmetic->uses_scalar)
            arithmetic->scalar =
                (int32_t)integer_load(builder->program->buffers.items[second.buffer].constant, second.type, 0);
    }
    if (!input2 || arithmetic->uses_scalar)
        second = (Array){.buffer = NO_BUFFER, .type = second.type, .zero_point = input2 ? second.zero_point : 0};
    Covering plan = best_plan(target_limits(builder), (Array[]){output, first, second});
    add_planned_parts(builder, part, &plan);
}

// The same bytes in a type that a pool passes through.
static Array as_poolable(Array array) {
    int halves = type_bytes(array.type) / 2, last = array.rank - 1;
    array.zero_point = 0;
    if (array.type == TYPE_BOOL)
        array.type = TYPE_INT8;
    if (halves == 0 || array.type == TYPE_INT16)
        return array;
    array.type = TYPE_INT16;
    array = array_insert_axis(array, last + 1, halves);
    array.strides[last + 1] = 2;
    return array;
}

// Vela reverses an axis by writing backwards, and never reads so.
static void read_forwards(Array *from, Array *to) {
    for (int axis = 0; axis < to->rank; axis++)
        if (from->strides[axis] < 0) {
            *from = array_slice(*from, axis, to->dims[axis] - 1, to->dims[axis], -1);
            *to = array_slice(*to, axis, to->dims[axis] - 1, to->dims[axis], -1);
        }
}

static Covering plan_copy(const Limits *limits, Array from, Array to) {
    from.type = to.type;
    from = array_broadcast(from, &to);
    read_forwards(&from, &to);
    Array operands[PART_OPERANDS] = {as_poolable(to), as_poolable(from), {.buffer = NO_BUFFER}};
    operands[INPUT2].type = operands[INPUT].type;
    // The halves of wide elements join the depth where they can.
    int last = operands[OUTPUT].rank - 1;
    if (last == to.rank && last > 0) {
        Dimension halves = axis_of(operands, last), depth = axis_of(operands, last - 1);
        bool joined = absorb(&halves, &depth);
        for (int i = OUTPUT; joined && i <= INPUT; i++) {
            operands[i] = array_drop_axis(operands[i], last - 1);
            operands[i].dims[last - 1] = halves.length;
        }
    }
    // More writes than reads can be under way at once, so a transposition reads in order and scatters its writes.
    Covering plan = best_plan(limits, operands);
    Dimension height = plan.part[HEIGHT], width = plan.part[WIDTH];
    if (height.length > 1 && width.length > 1 && height.strides[INPUT] &&
        llabs(height.strides[INPUT]) < llabs(width.strides[INPUT])) {
        plan.part[HEIGHT] = width;
        plan.part[WIDTH] = height;
    }
    return plan;
}

int64_t copy_cost(const Limits *limits, Array from, Array to) {
    Covering plan = plan_copy(limits, from, to);
    int64_t bytes = array_elements(&to) * type_bytes(to.type);
    int64_t run = plan.part[DEPTH].length * type_bytes(plan.operands[OUTPUT].type);
    return part_count(&plan) * PART_CYCLES + max64(bytes / run * BURST_CYCLES, bytes / BYTES_PER_CYCLE);
}

typedef struct {
    Array from, to;
    Covering plan;
} CopyJob;

enum { COPY_BY_STRIDES, COPY_TRANSPOSING, COPY_REVERSING, COPY_ROUTES };

// A max pool has the fastest path through the output unit.
static bool copy_route(Builder *builder, const void *job, int route) {
    const CopyJob *copy = job;
    if (route != COPY_BY_STRIDES)
        return (route == COPY_TRANSPOSING ? add_transposing_copy : add_reversing_copy)(builder, copy->from, copy->to);
    add_planned_parts(builder, pointwise_model(OPERATION_MAX_POOL, copy->plan.operands[OUTPUT].type), &copy->plan);
    return true;
}

// Where strides alone would move one element at a time, the NPU may be able to rearrange its output instead.
void add_copy(Builder *builder, Array from, Array to) {
    if (array_elements(&to) == 0)
        return;
    CopyJob job = {from, to, plan_copy(target_limits(builder), from, to)};
    int64_t run = job.plan.part[DEPTH].length * type_bytes(job.plan.operands[OUTPUT].type);
    if (target_limits(builder)->rearranges && run == type_bytes(to.type) && array_elements(&to) > 1)
        add_cheapest(builder, copy_route, &job, COPY_ROUTES);
    else
        copy_route(builder, &job, COPY_BY_STRIDES);
}

// Constants come from slow memory, so a row that is needed often is staged in the arena.
void add_repeated_row(Builder *builder, Array to, const void *values) {
    enum { MOST_DIRECT_READS = 4 };
    int64_t depth = to.dims[to.rank - 1];
    int buffer = add_constant(builder, "fill", values, depth * type_bytes(to.type));
    Array row = array_reshape((Array){.buffer = buffer, .type = to.type}, 1, &depth);
    if (array_elements(&to) / depth > MOST_DIRECT_READS) {
        Array staged = temporary_array(builder, &row, to.type, 0);
        add_copy(builder, row, staged);
        row = staged;
    }
    add_copy(builder, row, to);
}

// Every part must read something.
void add_fill(Builder *builder, Array to, int64_t value) {
    enum { LONGEST_ROW = 256 };
    if (array_elements(&to) == 0)
        return;
    if (to.rank == 0)
        to = array_insert_axis(to, 0, 1);
    int last = to.rank - 1;
    int64_t depth = to.dims[last];
    if (depth > LONGEST_ROW) {
        int64_t whole = depth / LONGEST_ROW * LONGEST_ROW;
        add_fill(builder, array_split_axis(array_slice(to, last, 0, whole, 1), last, LONGEST_ROW), value);
        add_fill(builder, array_slice(to, last, whole, depth - whole, 1), value);
        return;
    }
    int64_t bytes = depth * type_bytes(to.type);
    void *values = arena_alloc(builder->arena, (size_t)bytes);
    for (int64_t i = 0; i < depth; i++)
        integer_store(values, to.type, i, value);
    add_repeated_row(builder, to, values);
}

void add_byte_table(Builder *builder, Array input, const uint8_t *table, Array output) {
    Part model = pointwise_model(OPERATION_AVERAGE_POOL, output.type);
    model.arithmetic.function = FUNCTION_TABLE;
    model.table = (Bytes){table, BYTE_VALUES};
    input = array_broadcast(input, &output);
    read_forwards(&input, &output);
    input.zero_point = 0;
    output.zero_point = (int32_t)(type_min(output.type) - type_min(input.type));
    add_pointwise(builder, &model, input, NULL, output);
}
