#include "common/formats/tflite/int4.h"

#include "common/base/integers.h"
#include "common/base/map.h"
#include "common/formats/tflite/tflite_schema.h"
#include "common/graph/calls.h"

typedef struct {
    Arena *arena, scratch;
    Map seen; // from a buffer to its place in `unpacked`, so that tensors that share one still do
    LIST(const int8_t *) unpacked;
} Unpacker;

// The first of each pair is in the low bits.
Bytes int4_pack(Arena *arena, const int8_t *values, int64_t count) {
    size_t size = (size_t)divide_up(count, 2);
    uint8_t *packed = arena_alloc(arena, size);
    for (int64_t i = 0; i < count; i++)
        packed[i / 2] |= (uint8_t)((values[i] & 15) << (i % 2 * 4));
    return (Bytes){packed, size};
}

static const int8_t *unpack_buffer(Unpacker *unpacker, Bytes packed) {
    int *index = map_slot(&unpacker->scratch, &unpacker->seen, (Bytes){(const uint8_t *)&packed, sizeof packed});
    if (*index < 0) {
        int8_t *values = arena_try_alloc(unpacker->arena, 2 * packed.size);
        for (size_t i = 0; values && i < 2 * packed.size; i++)
            values[i] = (int8_t)(((packed.data[i / 2] >> (i % 2 * 4) & 15) ^ 8) - 8);
        *index = unpacker->unpacked.count;
        PUSH(&unpacker->scratch, &unpacker->unpacked, values);
    }
    return unpacker->unpacked.items[*index];
}

static bool unpack_tensor(Unpacker *unpacker, Tensor *tensor, Error *error) {
    int64_t bytes = divide_up(shape_elements(&tensor->shape), 2);
    if ((int64_t)tensor->packed.size < bytes)
        return FAIL(error, "its shape %s of int4 needs %lld bytes, and its buffer has %zu",
                    shape_text(&unpacker->scratch, &tensor->shape), (long long)bytes, tensor->packed.size);
    tensor->data = unpack_buffer(unpacker, tensor->packed);
    tensor->type = TYPE_INT8;
    tensor->is_int4 = true;
    tensor->packed = (Bytes){0};
    return tensor->data || FAIL(error, "there is not enough memory to unpack it");
}

// What an operator hands on as int4 must keep that type. EMBEDDING_LOOKUP copies the bytes, whatever its output is.
static bool *find_handed_on(Arena *arena, const Graph *graph) {
    bool *handed_on = NEW_ARRAY(arena, bool, graph->tensors.count);
    FOR_EACH (op, &graph->operators) {
        bool hands_on = operator_callees(op).count > 0 || op->code == OP_EMBEDDING_LOOKUP;
        FOR_EACH (output, &op->outputs)
            hands_on |= graph->tensors.items[*output].type == TYPE_INT4;
        FOR_EACH (input, &op->inputs)
            if (hands_on && *input != NO_TENSOR)
                handed_on[*input] = true;
    }
    FOR_EACH (output, &graph->outputs)
        if ((unsigned)*output < (unsigned)graph->tensors.count)
            handed_on[*output] = true;
    return handed_on;
}

static bool is_plain_int4_constant(const Tensor *tensor) {
    return tensor->type == TYPE_INT4 && tensor->packed.size && tensor->quantisation.count && !tensor->is_variable &&
           !tensor->block_tensors.count && !flat_table(tensor->record, TENSOR_SPARSITY);
}

static bool unpack_graph(Unpacker *unpacker, Graph *graph, Error *error) {
    const bool *handed_on = find_handed_on(&unpacker->scratch, graph);
    for (int i = 0; i < graph->tensors.count; i++) {
        Tensor *tensor = &graph->tensors.items[i];
        if (is_plain_int4_constant(tensor) && !handed_on[i] && !unpack_tensor(unpacker, tensor, error))
            return FAIL_IN(error, "tensor %d '%.200s'", i, tensor->name);
    }
    return true;
}

bool int4_unpack_constants(Arena *arena, Model *model, Error *error) {
    Unpacker unpacker = {.arena = arena};
    bool ok = true;
    for (int i = 0; ok && i < model->graphs.count; i++)
        ok = unpack_graph(&unpacker, &model->graphs.items[i], error) || (i && FAIL_IN(error, "subgraph %d", i));
    arena_free(&unpacker.scratch);
    return ok;
}
