#include "compiler/prove/witness.h"

const char *element_label(Arena *arena, const Shape *shape, int64_t element) {
    Shape position = *shape;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        position.dims[axis] = (int32_t)(element % shape->dims[axis]);
        element /= shape->dims[axis];
    }
    return shape_text(arena, &position);
}

int worst_sample(const int64_t *a, const int64_t *b, int count, int64_t *largest) {
    int worst = -1;
    *largest = 0;
    for (int i = 0; i < count; i++) {
        int64_t gap = (int64_t)((uint64_t)max64(a[i], b[i]) - (uint64_t)min64(a[i], b[i]));
        if (gap < 0 || gap > *largest)
            worst = i, *largest = gap < 0 ? INT64_MAX : gap;
    }
    return worst;
}

TermPair without_dequantising(const Sides *sides, TermPair pair) {
    const SymbolicNetwork *source = sides->request->source;
    while (chain_parent(sides->terms, pair.source) && chain_parent(sides->terms, pair.compiled) &&
           origin_of(sides, pair.compiled).stream == NO_STREAM) {
        const IntList *outputs = &source->operators.items[source_operator_of(sides, pair.source)].outputs;
        if (!outputs->count || type_is_integer(source->tensors.items[outputs->items[0]].type))
            break;
        pair = (TermPair){chain_parent(sides->terms, pair.source), chain_parent(sides->terms, pair.compiled)};
    }
    return pair;
}

static void find_element(const Sides *sides, Term term, OperatorDifference *difference) {
    const SymbolicNetwork *source = sides->request->source;
    difference->tensor = NO_TENSOR;
    FOR_EACH (output, &source->operators.items[difference->last_operator].outputs)
        for (int64_t i = element_total(&source->tensors.items[*output]) - 1; sides->source.tensors[*output] && i >= 0;
             i--)
            if (sides->source.tensors[*output][i] == term)
                difference->tensor = *output, difference->element = i;
}

// The elements that play no part get the value nearest to their zero point that they can have.
static const void **sampled_tensors(Arena *arena, const Sides *sides, Sampler *sampler, int sample,
                                    const IntList *tensors) {
    const SymbolicNetwork *source = sides->request->source;
    const void **arrays = NEW_ARRAY(arena, const void *, tensors->count);
    int64_t work_left = sampler->work_left;
    sampler->work_left = INT64_MAX;
    for (int position = 0; position < tensors->count; position++) {
        int number = tensors->items[position];
        if (number == NO_TENSOR || source->tensors.items[number].data || !sides->source.tensors[number])
            continue;
        const Tensor *tensor = &source->tensors.items[number];
        void *data = arena_alloc(arena, (size_t)tensor_bytes(tensor));
        for (int64_t i = 0, count = element_total(tensor); i < count; i++) {
            Term term = sides->source.tensors[number][i];
            ValueRange range = term_range(sides->terms, term);
            const int64_t *values = sampler_knows(sampler, term) ? sample_term(sampler, term) : NULL;
            element_store(data, tensor->type, i,
                          values ? values[sample] : clamp64(tensor_zero_point(tensor), range.min, range.max));
        }
        arrays[position] = data;
    }
    sampler->work_left = work_left;
    return arrays;
}

const void **sampled_inputs(Arena *arena, const Sides *sides, Sampler *sampler, int sample) {
    const SymbolicNetwork *source = sides->request->source;
    const void **inputs = sampled_tensors(arena, sides, sampler, sample, &source->inputs);
    for (int i = 0; i < source->inputs.count; i++)
        inputs[i] = inputs[i] ? inputs[i] : source->tensors.items[source->inputs.items[i]].data;
    return inputs;
}

void describe_witness(Arena *arena, const Sides *sides, Sampler *sampler, TermPair pair, int sample, int first,
                      OperatorDifference *difference) {
    TermOrigin origin = origin_of(sides, pair.compiled);
    const SymbolicNetwork *source = sides->request->source;
    *difference = (OperatorDifference){first,
                                       (int)max64(first, source_operator_of(sides, pair.source)),
                                       .expected = sample_term(sampler, pair.source)[sample],
                                       .actual = sample_term(sampler, pair.compiled)[sample],
                                       .stream = origin.stream,
                                       .operation = origin.operation};
    find_element(sides, pair.source, difference);
    if (sides->lifted[first] != LIFTED_STATE)
        difference->inputs = sampled_tensors(arena, sides, sampler, sample, &source->operators.items[first].inputs);
    difference->network_inputs = sampled_inputs(arena, sides, sampler, sample);
}
