#include "compiler/prove/lift/network.h"

static bool is_signed_type(DataType type) {
    return type_bytes(type) >= 4 || !(type == TYPE_UINT8 || type == TYPE_UINT16 || type == TYPE_BOOL);
}

ValueRange element_range(DataType type) {
    int bytes = type_bytes(type);
    return bytes == 1 || bytes == 2 || bytes == 4 ? type_range(bytes, is_signed_type(type)) : ALL_VALUES;
}

int64_t element_load(const void *data, DataType type, int64_t index) {
    int bytes = type_bytes(type);
    const uint8_t *address = (const uint8_t *)data + index * bytes;
    int64_t value;
    if (bytes == sizeof value)
        return memcpy(&value, address, sizeof value), value;
    return load_element(address, bytes, is_signed_type(type));
}

void element_store(void *data, DataType type, int64_t index, int64_t value) {
    int bytes = type_bytes(type);
    if (bytes == 1)
        ((uint8_t *)data)[index] = (uint8_t)value;
    else
        memcpy((uint8_t *)data + index * bytes, &value, (size_t)bytes);
}

int64_t element_total(const Tensor *tensor) {
    int bytes = type_bytes(tensor->type);
    bool is_plain = (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8) && !tensor->packed.size;
    return is_plain ? shape_elements(&tensor->shape) : 0;
}

int64_t broadcast_index(const Shape *operand, const Shape *result, int64_t index) {
    int64_t at = 0, stride = 1;
    for (int axis = operand->rank - 1, own = result->rank - 1; axis >= 0 && own >= 0; axis--, own--) {
        at += operand->dims[axis] == 1 ? 0 : index % result->dims[own] * stride;
        index /= result->dims[own];
        stride *= operand->dims[axis];
    }
    return at;
}

const void *lifted_constant(Lifting *lifting, int index) {
    const Tensor *tensor = &lifting->network->tensors.items[index];
    const Term *terms = lifting->tensors[index];
    if (tensor->data)
        return tensor->is_variable ? NULL : tensor->data;
    int64_t count = element_total(tensor), known = 0;
    while (terms && known < count && term_is_constant(lifting->terms, terms[known]))
        known++;
    if (!known || known < count)
        return NULL;
    void *data = arena_alloc(lifting->terms->arena, (size_t)tensor_bytes(tensor));
    for (int64_t i = 0; i < count; i++)
        element_store(data, tensor->type, i, term_range(lifting->terms, terms[i]).min);
    return data;
}

Term *lifted_output(Lifting *lifting, int tensor) {
    Term *terms = NEW_ARRAY(lifting->terms->arena, Term, element_total(&lifting->network->tensors.items[tensor]));
    lifting->tensors[tensor] = terms;
    return terms;
}

const Term *lifted_tensor(Lifting *lifting, int index) {
    if (lifting->tensors[index])
        return lifting->tensors[index];
    const Tensor *tensor = &lifting->network->tensors.items[index];
    Term *terms = lifted_output(lifting, index);
    ValueRange range = tensor->type == TYPE_BOOL ? (ValueRange){0, 1} : element_range(tensor->type);
    for (int64_t i = 0, count = element_total(tensor); i < count; i++)
        terms[i] = tensor->data ? term_constant(lifting->terms, element_load(tensor->data, tensor->type, i))
                                : term_unknown(lifting->terms, range);
    return terms;
}

void lifted_run(Lifting *lifting, int tensor, Term first) {
    Term *terms = lifted_output(lifting, tensor);
    for (int64_t i = 0, count = element_total(&lifting->network->tensors.items[tensor]); i < count; i++)
        terms[i] = first + (Term)i;
}

uint64_t bytes_identity(uint64_t identity, const void *data, size_t size) {
    identity = field_mix(identity, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)data + at, (size_t)min64(sizeof word, (int64_t)(size - at)));
        identity = field_mix(identity, word);
    }
    return identity;
}

uint64_t tensor_identity(uint64_t identity, const Tensor *tensor) {
    const Quantisation *quantisation = &tensor->quantisation;
    size_t scales = (size_t)quantisation->count;
    identity = field_mix(field_mix(identity, tensor->type), scales > 1 ? (uint64_t)quantisation->axis : 0);
    identity = bytes_identity(identity, tensor->shape.dims, (size_t)tensor->shape.rank * sizeof *tensor->shape.dims);
    identity = bytes_identity(identity, quantisation->scales, scales * sizeof *quantisation->scales);
    identity = bytes_identity(identity, quantisation->zero_points, scales * sizeof *quantisation->zero_points);
    return bytes_identity(identity, tensor->packed.data, tensor->packed.size);
}

typedef struct {
    const SymbolicNetwork *network;
    int index;
    OperatorEvaluation *evaluate;
} CalledOperator;

static const Tensor *operand_tensor(const SymbolicNetwork *network, int tensor) {
    return tensor == NO_TENSOR ? NULL : &network->tensors.items[tensor];
}

static bool compute_call(const void *context, const int64_t *values, int64_t *results) {
    const CalledOperator *called = context;
    const SymbolicOperator *op = &called->network->operators.items[called->index];
    Arena arena = {0};
    const void **inputs = NEW_ARRAY(&arena, const void *, op->inputs.count);
    void **outputs = NEW_ARRAY(&arena, void *, op->outputs.count);
    for (int i = 0; i < op->inputs.count; i++) {
        const Tensor *tensor = operand_tensor(called->network, op->inputs.items[i]);
        if (!tensor || !element_total(tensor))
            continue;
        void *data = arena_alloc(&arena, (size_t)tensor_bytes(tensor));
        for (int64_t n = 0, count = element_total(tensor); n < count; n++)
            element_store(data, tensor->type, n, *values++);
        inputs[i] = data;
    }
    for (int i = 0; i < op->outputs.count; i++)
        outputs[i] = arena_alloc(&arena, (size_t)tensor_bytes(operand_tensor(called->network, op->outputs.items[i])));
    bool computed = called->evaluate(called->network, called->index, inputs, outputs);
    for (int i = 0; i < op->outputs.count; i++) {
        const Tensor *tensor = operand_tensor(called->network, op->outputs.items[i]);
        for (int64_t n = 0, count = element_total(tensor); n < count; n++)
            *results++ = element_load(outputs[i], tensor->type, n);
    }
    arena_free(&arena);
    return computed;
}

void lift_as_call(Lifting *lifting, int index, uint64_t identity, OperatorEvaluation *evaluate) {
    Arena *arena = lifting->terms->arena;
    const SymbolicNetwork *network = lifting->network;
    const SymbolicOperator *op = &network->operators.items[index];
    LIST(Term) inputs = {0};
    FOR_EACH (input, &op->inputs) {
        const Tensor *tensor = operand_tensor(network, *input);
        identity = tensor ? tensor_identity(identity, tensor) : field_mix(identity, 0);
        for (int64_t i = 0, count = tensor ? element_total(tensor) : 0; i < count; i++)
            PUSH(arena, &inputs, lifted_tensor(lifting, *input)[i]);
    }
    ValueRange *ranges = NEW_ARRAY(arena, ValueRange, op->outputs.count);
    int64_t *sizes = NEW_ARRAY(arena, int64_t, op->outputs.count);
    for (int i = 0; i < op->outputs.count; i++) {
        const Tensor *tensor = operand_tensor(network, op->outputs.items[i]);
        identity = tensor_identity(identity, tensor);
        ranges[i] = element_range(tensor->type);
        sizes[i] = element_total(tensor);
    }
    TermCall call = {inputs.items, inputs.count, .compute = evaluate ? compute_call : NULL,
                     .context = arena_copy(arena, &(CalledOperator){network, index, evaluate}, sizeof(CalledOperator))};
    Term next = terms_of_call(lifting->terms, call, identity, ranges, sizes, op->outputs.count);
    for (int i = 0; i < op->outputs.count; next += (Term)sizes[i++])
        lifted_run(lifting, op->outputs.items[i], next);
}

Lifted lift_unknown(Lifting *lifting, int index) {
    lift_as_call(lifting, index, lifting->terms->count, NULL);
    return LIFTED_TESTED;
}
