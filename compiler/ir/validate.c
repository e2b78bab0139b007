#include "compiler/ir/validate.h"

#include "common/isa/generation.h"
#include "compiler/ir/written.h"

static bool within(int64_t value, int64_t low, int64_t high) {
    return value >= low && value <= high;
}

static bool check_view(const Program *program, const View *view, const char *role, Error *error) {
    if (!within(view->buffer, 0, program->buffers.count - 1))
        return FAIL_CHECK(error, "its %s has no buffer", role);
    if (view->type != TYPE_INT8 && view->type != TYPE_UINT8 && view->type != TYPE_INT16 && view->type != TYPE_INT32 &&
        view->type != TYPE_INT64)
        return FAIL_CHECK(error, "its %s is %s", role, type_name(view->type));
    Extent extent = view->extent;
    if (extent.height < 1 || extent.width < 1 || extent.depth < 1)
        return FAIL_CHECK(error, "its %s is %dx%dx%d", role, extent.height, extent.width, extent.depth);
    int bytes = type_bytes(view->type);
    if (view->offset % bytes || view->stride_y % bytes || view->stride_x % bytes)
        return FAIL_CHECK(error, "its %s is not aligned to its elements", role);
    bool is_signed = view->type != TYPE_UINT8;
    if (!within(view->zero_point, is_signed ? INT16_MIN : 0, is_signed ? INT16_MAX : UINT16_MAX))
        return FAIL_CHECK(error, "its %s has zero point %d", role, view->zero_point);
    int64_t first, end;
    view_bounds(view, &first, &end);
    if (first < 0 || end > program->buffers.items[view->buffer].bytes)
        return FAIL_CHECK(error, "its %s reaches outside buffer %d", role, view->buffer);
    return true;
}

static bool check_window(const Part *part, const Window *window, int32_t inputs, int32_t outputs, Error *error) {
    if (window->taps < 1 || window->stride < 1 || window->dilation < 1)
        return FAIL_CHECK(error, "it has %d taps, stride %d and dilation %d", window->taps, window->stride,
                          window->dilation);
    if (window->pad_before < 0 || window->pad_after < 0)
        return FAIL_CHECK(error, "it pads by %d and %d", window->pad_before, window->pad_after);
    int32_t covered = window_inputs(window, outputs);
    if (covered < 1 || (part->arithmetic.upscale == UPSCALE_NONE ? covered : (covered + 1) / 2) > inputs)
        return FAIL_CHECK(error, "its windows cover %d positions of %d", covered, inputs);
    return true;
}

static bool check_whole_part(const Part *part, Error *error) {
    Extent input = part->input.extent, output = part->output.extent;
    FeatureMap computed = {input, .arrangement = (uint8_t)part->arrangement};
    bool agrees = is_resize(part->kind) ? input.depth == output.depth
                  : part->arrangement   ? same_extent(stored_map(&computed).extent, output)
                                        : same_extent(part->input2.extent, (Extent){1, output.depth, input.depth}) &&
                                            same_extent(input, (Extent){1, output.width, input.depth});
    return agrees || FAIL_CHECK(error, "the shapes of its views do not agree");
}

static bool check_kernel(const Part *part, Error *error) {
    if (is_whole_part(part) && !reads_weight_streams(part))
        return check_whole_part(part, error);
    const Arithmetic *arithmetic = &part->arithmetic;
    Extent input = part->input.extent, output = part->output.extent;
    if (!check_window(part, &arithmetic->y, input.height, output.height, error) ||
        !check_window(part, &arithmetic->x, input.width, output.width, error))
        return false;
    bool weighted = has_weights(part->kind);
    if (!reads_all_channels(part->kind) && output.depth != input.depth)
        return FAIL_CHECK(error, "it makes %d channels from %d", output.depth, input.depth);
    const Filter *filter = part->filter;
    if (weighted &&
        (!filter || filter->outputs != output.depth || filter->height != arithmetic->y.taps ||
         filter->width != arithmetic->x.taps || filter->inputs != (part->kind == OPERATION_CONV ? input.depth : 1)))
        return FAIL_CHECK(error, "its filter does not fit its views and windows");
    if ((weighted || reads_weight_streams(part)) && !part->scales)
        return FAIL_CHECK(error, "it has no scale records");
    return true;
}

static bool broadcasts(int32_t length, int32_t output) {
    return length == output || length == 1;
}

static bool check_elementwise(const Program *program, const Part *part, Error *error) {
    if (!is_binary(part->kind))
        return true;
    if (type_bytes(part->input2.type) != type_bytes(part->input.type))
        return FAIL_CHECK(error, "its inputs differ in element size");
    if (part->arithmetic.uses_scalar)
        return true;
    if (!check_view(program, &part->input2, "second input", error))
        return false;
    Extent second = part->input2.extent, output = part->output.extent;
    if (!broadcasts(second.height, output.height) || !broadcasts(second.width, output.width) ||
        !broadcasts(second.depth, output.depth))
        return FAIL_CHECK(error, "its second input does not broadcast to its output");
    return true;
}

static bool check_output_stage(const Part *part, Error *error) {
    const Arithmetic *arithmetic = &part->arithmetic;
    DataType type = part->output.type;
    if (arithmetic->scale.shift > 63 || arithmetic->a_scale.shift > 63 || arithmetic->min > arithmetic->max)
        return FAIL_CHECK(error, "a shift or its clamp is out of range");
    if (arithmetic->function == FUNCTION_NONE)
        return true;
    if (arithmetic->function != FUNCTION_TABLE)
        return type == TYPE_INT16 || FAIL_CHECK(error, "it uses a built-in function with %s output", type_name(type));
    if (part->table.size != (type == TYPE_INT16 ? 2048U : 256U * (size_t)type_bytes(type)))
        return FAIL_CHECK(error, "its table has %zu bytes", part->table.size);
    return true;
}

static bool check_read(const View *view, Written *written, Error *error) {
    if (view->buffer == NO_BUFFER)
        return true;
    return view_is_written(written, view) ||
           FAIL_CHECK(error, "it reads bytes of buffer %d before anything writes them", view->buffer);
}

typedef __typeof__((Computation){0}.ifm) ComputationMap;

static ComputationMap map_of(const View *view) {
    if (view->buffer == NO_BUFFER)
        return (ComputationMap){0};
    return (ComputationMap){view->extent, type_bytes(view->type), view->type != TYPE_UINT8, view->zero_point};
}

static bool check_limits(const Limits *limits, const Part *part, Error *error) {
    Computation computation = {part->kind, &part->arithmetic, map_of(&part->input), map_of(&part->input2),
                               map_of(&part->output)};
    if (reads_weight_streams(part)) {
        computation.kind = OPERATION_CONV;
        computation.ifm2 = (ComputationMap){0};
    }
    return is_within_limits(limits, &computation, error);
}

static bool check_npu_part(const Program *program, const Limits *limits, const Part *part, Written *written,
                           Error *error) {
    if (!is_kernel_operation(part->kind))
        return FAIL_CHECK(error, "it is no kernel operation");
    if (!check_view(program, &part->input, "input", error) || !check_view(program, &part->output, "output", error) ||
        !check_limits(limits, part, error) || !check_kernel(part, error) ||
        (part->kind == OPERATION_MATMUL && !check_view(program, &part->input2, "second input", error)) ||
        (is_elementwise(part->kind) && !check_elementwise(program, part, error)) || !check_output_stage(part, error) ||
        !check_read(&part->input, written, error) || !check_read(&part->input2, written, error))
        return false;
    const View *output = &part->output;
    if (program->buffers.items[output->buffer].constant)
        return FAIL_CHECK(error, "it writes to a constant");
    if ((output->extent.height > 1 && !output->stride_y) || (output->extent.width > 1 && !output->stride_x))
        return FAIL_CHECK(error, "its output has a stride of 0");
    const View *inputs[2];
    for (int i = part_inputs(part, inputs) - 1; i >= 0; i--) // a U85 cannot, and no U55 is known to
        if ((inputs[i]->extent.height > 1 && inputs[i]->stride_y < 0) ||
            (inputs[i]->extent.width > 1 && inputs[i]->stride_x < 0))
            return FAIL_CHECK(error, "it reads an input backwards");
    mark_view_written(written, output);
    return true;
}

// Marks the tensors as written, or checks that they have been.
static bool touch_tensors(const Program *program, const IntList *tensors, bool writes, Written *written, Error *error) {
    FOR_EACH (index, tensors) {
        const ProgramTensor *tensor = &program->tensors.items[*index];
        int buffer = program->tensor_buffers.items[*index];
        if (tensor->is_constant)
            continue;
        if (buffer == NO_BUFFER || program->buffers.items[buffer].bytes != tensor->bytes)
            return FAIL_CHECK(error, "tensor %d has no buffer of its size", *index);
        if (writes)
            mark_buffer_written(written, buffer);
        if (!buffer_is_written(written, buffer))
            return FAIL_CHECK(error, "nothing writes tensor %d in time", *index);
    }
    return true;
}

static bool check_indexed_copy(const Program *program, const IndexedCopy *copy, Written *written, Error *error) {
    bool scatters = copy->buffers[INDEXED_UPDATES] != NO_BUFFER;
    int64_t table = copy->planes * copy->rows * copy->row_bytes, picks = copy->planes * copy->picks;
    int64_t bytes[] = {table, picks * (int64_t)sizeof(int32_t), picks * copy->row_bytes,
                       scatters ? table : picks * copy->row_bytes};
    for (int i = 0; i < INDEXED_OPERANDS; i++) {
        int buffer = copy->buffers[i];
        if (i == INDEXED_UPDATES && !scatters)
            continue;
        if (!within(buffer, 0, program->buffers.count - 1) || program->buffers.items[buffer].bytes != bytes[i])
            return FAIL_CHECK(error, "its operand %d has no buffer of its size", i);
        if (i == INDEXED_OUTPUT)
            mark_buffer_written(written, buffer);
        if (!buffer_is_written(written, buffer))
            return FAIL_CHECK(error, "it reads bytes of buffer %d before anything writes them", buffer);
    }
    return true;
}

static bool check_cpu_part(const Program *program, const Part *part, Written *written, Error *error) {
    if (part->indexed)
        return check_indexed_copy(program, part->indexed, written, error);
    if (!within(part->cpu_operator, 0, program->operators.count - 1) || !part->cpu_reason)
        return FAIL_CHECK(error, "it is on the CPU without an operator or a reason");
    const ProgramOperator *op = cpu_operator_of(program, part);
    return touch_tensors(program, &op->inputs, false, written, error) &&
           touch_tensors(program, &op->outputs, true, written, error);
}

static bool check_parts(const Program *program, const Limits *limits, Written *written, int *faulty_part,
                        Error *error) {
    FOR_EACH (tensor, &program->variables)
        mark_buffer_written(written, program->tensor_buffers.items[*tensor]);
    if (!touch_tensors(program, &program->inputs, true, written, error))
        return false;
    for (int index = 0; index < program->parts.count; index++) {
        const Part *part = &program->parts.items[index];
        if (part->is_opaque ? !check_cpu_part(program, part, written, error)
                            : !check_npu_part(program, limits, part, written, error)) {
            *faulty_part = index;
            return FAIL_IN(error, "part %d, from operator %d (%s)", index, part->source,
                           program->operators.items[part->source].name);
        }
    }
    return touch_tensors(program, &program->outputs, false, written, error);
}

bool program_validate(const Program *program, const CompileOptions *options, int *faulty_part, Error *error) {
    Arena scratch = {0};
    Written written = written_at_start(&scratch, program, options->strict);
    *faulty_part = NO_PART;
    bool valid = check_parts(program, limits_of(options->target.npu), &written, faulty_part, error);
    arena_free(&scratch);
    return valid;
}
