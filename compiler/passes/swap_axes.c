// swap-axes: most NPUs compute two columns at a time, so a map 5 wide wastes a sixth of the MAC array, and a sequence
// that runs down the height wastes half. This exchanges height and width in a whole stretch of the network, its
// buffers included, where that is estimated to be faster. Only at the ends of the stretch does anything transpose.
#include "compiler/ir/flow.h"
#include "compiler/ir/rewriting.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/window.h"
#include "compiler/passes/optimisations.h"
#include "compiler/passes/sets.h"

static bool can_transpose(const Flow *flow, int buffer) {
    const BufferFlow *use = &flow->buffers[buffer];
    return is_computed(flow, buffer) && use->grid == GRID_BOXES && !use->exposed && !use->variable;
}

// A stretch is a set of parts that are joined by buffers which can be transposed.
static int *find_stretches(Arena *scratch, const Flow *flow) {
    int *stretches = sets_new(scratch, flow->program->parts.count);
    for (int buffer = 0; buffer < flow->program->buffers.count; buffer++) {
        const BufferFlow *use = &flow->buffers[buffer];
        if (!can_transpose(flow, buffer) || use->extent.height * use->extent.width == 1)
            continue;
        FOR_EACH (part, &use->writers)
            sets_join(stretches, *part, use->writers.items[0]);
        FOR_EACH (part, &use->readers)
            sets_join(stretches, *part, use->writers.items[0]);
    }
    return stretches;
}

static Part transposed_part(Builder *builder, const Flow *flow, Part *part) {
    Part swapped = part_swapped(builder->arena, *part);
    for (PartOperand operand = PART_INPUT; operand < PART_OPERANDS; operand++) {
        const View *view = part_view(part, operand);
        if (view->buffer == NO_BUFFER || !can_transpose(flow, view->buffer))
            continue;
        Extent whole = flow->buffers[view->buffer].extent;
        Box box = box_in_grid(&flow->buffers[view->buffer], view);
        View stored =
            dense_view(view->buffer, (Extent){whole.width, whole.height, whole.depth}, view->type, view->zero_point);
        *part_view(&swapped, operand) =
            view_box(stored, (Box){box.x, box.y, box.c, part_view(&swapped, operand)->extent});
    }
    return swapped;
}

static bool is_square(const Part *part) {
    return part->output.extent.height == part->output.extent.width &&
           part->input.extent.height == part->input.extent.width;
}

bool swap_axes(Builder *builder) {
    Program *program = builder->program;
    int count = program->parts.count;
    Flow flow = flow_analyse(builder->scratch, program);
    int *stretches = find_stretches(builder->scratch, &flow);
    bool *may_gain = NEW_ARRAY(builder->scratch, bool, count);
    for (int i = 0; i < count; i++)
        may_gain[sets_find(stretches, i)] |= !program->parts.items[i].is_opaque && !is_square(&program->parts.items[i]);

    Part *swapped = NEW_ARRAY(builder->scratch, Part, count);
    int64_t *gains = NEW_ARRAY(builder->scratch, int64_t, count);
    for (int i = 0; i < count; i++) {
        Part *part = &program->parts.items[i];
        if (!may_gain[sets_find(stretches, i)])
            continue;
        swapped[i] = transposed_part(builder, &flow, part);
        if (part_fits_hardware(target_limits(builder), &swapped[i]))
            gains[sets_find(stretches, i)] += parts_cycles(builder, part, 1) - parts_cycles(builder, &swapped[i], 1);
        else
            may_gain[sets_find(stretches, i)] = false;
    }

    bool *changed = NEW_ARRAY(builder->scratch, bool, program->buffers.count), any = false;
    for (int i = 0; i < count; i++) {
        int stretch = sets_find(stretches, i), buffer = swapped[i].output.buffer;
        if (!may_gain[stretch] || gains[stretch] <= 0)
            continue;
        program->parts.items[i] = swapped[i];
        any = true;
        Extent extent = flow.buffers[buffer].extent;
        changed[buffer] = can_transpose(&flow, buffer) && extent.height > 1 && extent.width > 1;
    }
    forget_tensors(program, changed);
    return any;
}
