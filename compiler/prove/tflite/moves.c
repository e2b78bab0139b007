// Operators that only move elements. The reference's own kernel moves their terms, as int32 values.
#include "common/ref/tflite/interpreter.h"
#include "compiler/prove/tflite/lifters.h"

static bool is_moved(const Operator *op, int position) {
    switch (op->code) {
    case OP_CONCATENATION:
    case OP_PACK:
        return true;
    case OP_PAD:
    case OP_PADV2:
    case OP_MIRROR_PAD:
        return position != 1;
    default:
        return position == (op->code == OP_SPLIT);
    }
}

// A CONCATENATION of bytes rescales a piece that is quantised otherwise, just as it would that piece alone.
static const Term *moved_terms(const LiftedOperator *lifted, int position) {
    const Tensor *input = lifted->call.inputs[position].tensor, *output = lifted->call.outputs[0].tensor;
    const Term *terms = input_terms(lifted, position);
    if (lifted->op->code != OP_CONCATENATION || type_bytes(input->type) > 2 || same_quantisation(input, output))
        return terms;
    Mapping *mapping = tabulated_operator(lifted->terms, &(Operator){.code = OP_CONCATENATION}, input, output);
    Term *rescaled = mapping ? NEW_ARRAY(lifted->call.scratch, Term, element_total(input)) : NULL;
    for (int64_t i = 0, count = element_total(input); mapping && i < count; i++)
        rescaled[i] = term_apply(lifted->terms, mapping, terms[i]);
    return rescaled;
}

static Tensor holding_terms(const Tensor *tensor) {
    return (Tensor){tensor->name, TYPE_INT32, tensor->shape, .shape_varies = tensor->shape_varies};
}

// What the kernel puts where no input goes, found by running it on the real types.
static bool fill_gaps(const LiftedOperator *lifted, Term *terms) {
    const Tensor *output = lifted->call.outputs[0].tensor;
    int64_t count = element_total(output), gap = 0;
    while (gap < count && terms[gap] != NO_TERM)
        gap++;
    if (gap == count)
        return true;
    Arena arena = {0};
    const void **inputs = NEW_ARRAY(&arena, const void *, lifted->op->inputs.count);
    for (int i = 0; i < lifted->op->inputs.count; i++) {
        Operand input = lifted->call.inputs[i];
        inputs[i] = input.data || !input.tensor ? input.data : arena_alloc(&arena, (size_t)tensor_bytes(input.tensor));
    }
    void *data = arena_alloc(&arena, (size_t)tensor_bytes(output));
    bool ran = lifted->op->outputs.count == 1 &&
               reference_evaluate(lifted->graph, lifted->op, inputs, &data, lifted->call.error);
    for (; ran && gap < count; gap++)
        if (terms[gap] == NO_TERM)
            terms[gap] = term_constant(lifted->terms, element_load(data, output->type, gap));
    arena_free(&arena);
    return ran;
}

bool lift_move(const LiftedOperator *lifted) {
    const Operator *op = lifted->op;
    Arena *arena = lifted->call.scratch;
    int input_count = op->inputs.count, count = input_count + op->outputs.count;
    Tensor *tensors = NEW_ARRAY(arena, Tensor, count);
    int *numbers = NEW_ARRAY(arena, int, count);
    const void **data = NEW_ARRAY(arena, const void *, count);
    for (int i = 0; i < count; i++) {
        Operand operand = i < input_count ? lifted->call.inputs[i] : lifted->call.outputs[i - input_count];
        numbers[i] = operand.tensor ? i : NO_TENSOR;
        if (!operand.tensor)
            continue;
        bool holds_terms = i >= input_count || is_moved(op, i);
        if (holds_terms &&
            (operand.tensor->shape_varies || operand.tensor->type != lifted->call.outputs[0].tensor->type ||
             element_total(operand.tensor) != shape_elements(&operand.tensor->shape)))
            return false;
        tensors[i] = holds_terms ? holding_terms(operand.tensor) : *operand.tensor;
        data[i] = i >= input_count ? lifted_output(lifted->lifting, op->outputs.items[i - input_count])
                  : holds_terms    ? moved_terms(lifted, i)
                                   : operand.data;
        if (!data[i] && op->code == OP_RESHAPE) // the output's own shape is what counts
            numbers[i] = NO_TENSOR;
        else if (!data[i] && tensor_bytes(operand.tensor))
            return false;
    }
    Operator alone = {.code = op->code,
                      .inputs = {numbers, input_count, 0},
                      .outputs = {numbers + input_count, op->outputs.count, 0},
                      .options = op->options};
    return reference_evaluate(&(Graph){.tensors = {tensors, count, 0}}, &alone, data, (void *const *)data + input_count,
                              lifted->call.error) &&
           fill_gaps(lifted, (Term *)data[input_count]);
}

// The number of the row that each pick takes, from its `axes` coordinates in axes of these sizes. Or NULL.
static const Term *picked_rows(const LiftedOperator *lifted, const int32_t *sizes, int axes, int64_t picks) {
    Terms *terms = lifted->terms;
    const Term *indices = input_terms(lifted, 1);
    Term *rows = NEW_ARRAY(lifted->call.scratch, Term, picks);
    for (int64_t pick = 0; pick < picks; pick++)
        for (int axis = 0; axis < axes; axis++) {
            Term index = term_checked_index(terms, *indices++, sizes[axis]);
            if (!index)
                return NULL;
            const Addend addends[] = {{rows[pick], sizes[axis]}, {index, 1}};
            rows[pick] = axis ? term_sum(terms, mapping_wrap(&terms->outlines), addends, 2, 0) : index;
        }
    return rows;
}

bool lift_computed_gather(const LiftedOperator *lifted) {
    const Call *call = &lifted->call;
    const Tensor *table = call->inputs[0].tensor, *output = call->outputs[0].tensor;
    const Shape *shape = &table->shape;
    bool has_coordinates = lifted->op->code == OP_GATHER_ND;
    int first = 0, axes = has_coordinates ? last_dimension(call->inputs[1]) : 1;
    if (call->inputs[1].data || table->type != output->type || type_bytes(table->type) > 4 ||
        (!has_coordinates &&
         (lifted->op->options.batch_dims || !require_axis(call, lifted->op->options.axis, shape->rank, &first))) ||
        first + axes > shape->rank)
        return false;
    int64_t planes = elements_between(shape, 0, first), count = elements_between(shape, first, first + axes);
    int64_t inner = elements_between(shape, first + axes, shape->rank), picks = element_count(call->inputs[1]) / axes;
    const Term *rows =
        planes * picks * inner == element_total(output) ? picked_rows(lifted, shape->dims + first, axes, picks) : NULL;
    if (!rows)
        return false;
    const Term *inputs = input_terms(lifted, 0);
    Term *results = output_terms(lifted), *column = NEW_ARRAY(call->scratch, Term, count);
    for (int64_t plane = 0; plane < planes; plane++)
        for (int64_t at = 0; at < inner; at++) {
            for (int64_t row = 0; row < count; row++)
                column[row] = inputs[(plane * count + row) * inner + at];
            int options = terms_add_options(lifted->terms, column, (int)count);
            for (int64_t pick = 0; pick < picks; pick++)
                results[(plane * picks + pick) * inner + at] = term_choice(lifted->terms, options, rows[pick]);
        }
    return true;
}
