#include "common/formats/pte/method.h"

#include "common/base/integers.h"
#include "common/base/limits.h"

#include <string.h>

enum { FILE_KERNEL_CALL = 1, FILE_DELEGATE_CALL, FILE_MOVE, FILE_JUMP, FILE_FREE };

// Instructions may share a list or a command stream, so a small file could ask for a great deal of reading.
enum { USES_PER_BYTE = 8, USES_FOR_ANY_FILE = 1 << 20 };

typedef struct {
    Arena *arena;
    const FlatRecord *record;
    PteMethod *method;
    const char **kernel_names;
    int number; // of the instruction being read
    int64_t credit;
    Error *error;
} MethodReader;

static bool charge(MethodReader *reader, int64_t amount) {
    reader->credit -= amount;
    return reader->credit >= 0 || FAIL(reader->error, "its instructions describe far more than the file holds");
}

static bool read_indices(MethodReader *reader, const int *indices, uint32_t count, IntList *values) {
    int limit = (int)flat_vector(reader->record, METHOD_VALUES).count;
    for (uint32_t i = 0; i < count; i++) {
        if (indices[i] < 0 || indices[i] >= limit)
            return FAIL(reader->error, "it refers to value %d, and there are %d", indices[i], limit);
        PUSH(reader->arena, values, indices[i]);
    }
    return true;
}

static bool read_index_field(MethodReader *reader, const FlatRecord *record, int field, IntList *values) {
    FlatField list = flat_vector(record, field);
    return read_indices(reader, list.data, list.count, values);
}

static PteInstruction *add_instruction(MethodReader *reader, PteInstructionKind kind, const char *name) {
    PUSH(reader->arena, &reader->method->instructions, (PteInstruction){kind, name, .number = reader->number});
    return &reader->method->instructions.items[reader->method->instructions.count - 1];
}

// Adds the value if it is a tensor, or those that it lists.
static void add_tensors(Arena *arena, const PteMethod *method, int index, IntList *tensors) {
    const PteValue *value = &method->values.items[index];
    if (value->kind == PTE_TENSOR)
        PUSH(arena, tensors, value->tensor);
    for (int i = 0; (value->kind == PTE_TENSORS || value->kind == PTE_OPTIONAL_TENSORS) && i < value->count; i++)
        if (value->items[i] != NO_VALUE)
            add_tensors(arena, method, value->items[i], tensors);
}

IntList pte_tensors_among(Arena *arena, const PteMethod *method, const IntList *values) {
    IntList tensors = {0};
    FOR_EACH (index, values)
        if (method->values.items[*index].kind == PTE_TENSOR)
            PUSH(arena, &tensors, method->values.items[*index].tensor);
    return tensors;
}

static bool ends_with_result(const PteInstruction *call, int tensors_left) {
    return call->reads.count > 0 && call->reads.items[call->reads.count - 1] == call->writes.items[tensors_left - 1];
}

// The last argument is the result. Its tensors also come just before it as `out`, unless the kernel works in place.
static bool read_kernel_call(MethodReader *reader, const FlatRecord *record) {
    uint32_t index = (uint32_t)flat_integer(record, 0, 0);
    if (index >= flat_vector(reader->record, METHOD_OPERATORS).count)
        return FAIL(reader->error, "it calls operator %u, which the method does not list", index);
    PteInstruction *call = add_instruction(reader, PTE_KERNEL, reader->kernel_names[index]);
    if (!read_index_field(reader, record, 1, &call->arguments))
        return false;
    for (int i = 0, last = call->arguments.count - 1; i <= last; i++) {
        int value = call->arguments.items[i];
        if (!charge(reader, reader->method->values.items[value].count))
            return false;
        add_tensors(reader->arena, reader->method, value, i == last ? &call->writes : &call->reads);
    }
    for (int left = call->writes.count; left > 0 && ends_with_result(call, left); left--)
        call->reads.count--;
    return true;
}

// Before ExecuTorch 1.0, some runtimes transposed such a tensor as they copied it, and the file does not say which.
static bool may_be_transposed(const Shape *sizes, const Shape *shape) {
    return shape->rank == 4 && sizes->rank == 4 && sizes->dims[1] > 1 && sizes->dims[2] * sizes->dims[3] > 1 &&
           shape_equal(shape, &(Shape){4, {sizes->dims[0], sizes->dims[2], sizes->dims[3], sizes->dims[1]}});
}

// Makes the tensor in the scratch region that stands for argument `index`, and returns it in `*twin`.
static bool add_twin(MethodReader *reader, int delegate_index, int index, int argument, int *twin) {
    PteMethod *method = reader->method;
    const PteDelegate *delegate = &method->delegates.items[delegate_index];
    PteValue value = method->values.items[argument];
    DelegateOperand operand;
    if (value.kind != PTE_TENSOR)
        return FAIL(reader->error, "it is no tensor");
    if (!delegate_operand(delegate, index, &operand, reader->error))
        return false;
    Tensor given = method->tensors.items[value.tensor];
    PteLayout layout = method->layouts.items[value.tensor];
    if (operand.element_bytes != type_bytes(given.type) ||
        shape_elements(&operand.shape) != shape_elements(&given.shape) || operand.offset % operand.element_bytes)
        return FAIL(reader->error, "it is %s %s, but the NPU has %s of %d-byte elements at offset %lld",
                    type_name(given.type), shape_text(reader->arena, &given.shape),
                    shape_text(reader->arena, &operand.shape), operand.element_bytes, (long long)operand.offset);
    if (may_be_transposed(&layout.sizes, &operand.shape))
        return FAIL(reader->error, "the runtime may have to transpose it, as before ExecuTorch 1.0; export it again");
    bool is_input = index < delegate->input_count;
    const char *name = arena_printf(reader->arena, "delegate_%d_%s_%d", delegate_index, is_input ? "input" : "output",
                                    is_input ? index : index - delegate->input_count);
    layout.buffer = SCRATCH_BUFFER;
    layout.offset = operand.offset;
    layout.first_value = NULL;
    *twin = pte_add_tensor(reader->arena, method, (Tensor){name, given.type, .shape = given.shape}, layout);
    return true;
}

static void add_pair(MethodReader *reader, PteInstruction *copy, int from, int to) {
    PUSH(reader->arena, &copy->arguments, from);
    PUSH(reader->arena, &copy->arguments, to);
    add_tensors(reader->arena, reader->method, from, &copy->reads);
    add_tensors(reader->arena, reader->method, to, &copy->writes);
}

static bool read_delegate_call(MethodReader *reader, const FlatRecord *record) {
    PteMethod *method = reader->method;
    int index = (int)flat_integer(record, 0, 0);
    IntList arguments = {0};
    if (index < 0 || index >= method->delegates.count)
        return FAIL(reader->error, "it calls delegate %d, which the method does not list", index);
    const PteDelegate *delegate = &method->delegates.items[index];
    if (!read_index_field(reader, record, 1, &arguments) || !charge(reader, (int64_t)delegate->payload.size))
        return false;
    if (arguments.count != delegate->input_count + delegate->output_count)
        return FAIL(reader->error, "it passes %d tensors to a delegate of %d inputs and %d outputs", arguments.count,
                    delegate->input_count, delegate->output_count);
    add_instruction(reader, PTE_COPY, "copy to scratch");
    add_instruction(reader, PTE_STREAM, "ethos-u")->target = index;
    PteInstruction *out = add_instruction(reader, PTE_COPY, "copy from scratch"), *stream = out - 1, *in = out - 2;
    for (int i = 0, twin; i < arguments.count; i++) {
        if (!add_twin(reader, index, i, arguments.items[i], &twin))
            return FAIL_IN(reader->error, "argument %d of delegate %d", i, index);
        if (i < delegate->input_count)
            add_pair(reader, in, arguments.items[i], twin);
        else
            add_pair(reader, out, twin, arguments.items[i]);
    }
    stream->reads = in->writes;
    stream->writes = out->reads;
    return true;
}

// Values keep their kinds and tensors their sizes, so what is checked once stays true.
static bool read_move(MethodReader *reader, const FlatRecord *record) {
    const PteMethod *method = reader->method;
    int pair[] = {(int)flat_integer(record, 0, 0), (int)flat_integer(record, 1, 0)};
    if (!read_indices(reader, pair, 2, &(IntList){0}))
        return false;
    const PteValue *from = &method->values.items[pair[0]], *to = &method->values.items[pair[1]];
    bool alike = from->kind == to->kind && from->kind <= PTE_TENSOR;
    if (alike && from->kind == PTE_TENSOR) {
        const Tensor *a = &method->tensors.items[from->tensor], *b = &method->tensors.items[to->tensor];
        alike =
            a->type == b->type && shape_equal(&a->shape, &b->shape) &&
            memcmp(method->layouts.items[from->tensor].order, method->layouts.items[to->tensor].order, MAX_RANK) == 0;
    }
    if (!alike)
        return FAIL(reader->error, "it moves value %d to value %d, which is of another type or shape", pair[0],
                    pair[1]);
    add_pair(reader, add_instruction(reader, PTE_MOVE, "move"), pair[0], pair[1]);
    return true;
}

static bool read_jump(MethodReader *reader, const FlatRecord *record) {
    PteInstruction *jump = add_instruction(reader, PTE_JUMP_IF_FALSE, "jump if false");
    int condition = (int)flat_integer(record, 0, 0);
    jump->target = (int)flat_integer(record, 1, 0);
    if (!read_indices(reader, &condition, 1, &jump->arguments))
        return false;
    const PteValue *value = &reader->method->values.items[condition];
    if (value->kind != PTE_BOOL &&
        (value->kind != PTE_TENSOR || reader->method->tensors.items[value->tensor].type != TYPE_BOOL))
        return FAIL(reader->error, "its condition is no bool");
    add_tensors(reader->arena, reader->method, condition, &jump->reads);
    return true;
}

static bool read_instruction(MethodReader *reader, const FlatRecord *choice) {
    const FlatRecord *record = flat_table(choice, UNION_TABLE);
    switch (flat_integer(choice, UNION_TYPE, 0)) {
    case FILE_KERNEL_CALL:
        return read_kernel_call(reader, record);
    case FILE_DELEGATE_CALL:
        return read_delegate_call(reader, record);
    case FILE_MOVE:
        return read_move(reader, record);
    case FILE_JUMP:
        return read_jump(reader, record);
    case FILE_FREE:
        add_instruction(reader, PTE_FREE, "free");
        return true;
    default:
        return FAIL(reader->error, "it is of a kind that npusim does not know");
    }
}

// A jump counts the file's instructions from the start of its chain.
static bool read_chain(MethodReader *reader, const FlatRecord *chain) {
    PteMethod *method = reader->method;
    FlatField list = flat_vector(chain, CHAIN_INSTRUCTIONS);
    if (reader->number + (int64_t)list.count > MAX_OPERATORS)
        return FAIL(reader->error, "it has more than the %d instructions that npusim takes", MAX_OPERATORS);
    int *starts = NEW_ARRAY(reader->arena, int, list.count + 1);
    for (uint32_t i = 0; i < list.count; i++, reader->number++) {
        starts[i] = method->instructions.count;
        if (!read_instruction(reader, table_at(list, i)))
            return FAIL_IN(reader->error, "instruction %d", reader->number);
    }
    starts[list.count] = method->instructions.count;
    for (int i = starts[0]; i < method->instructions.count; i++) {
        PteInstruction *jump = &method->instructions.items[i];
        if (jump->kind != PTE_JUMP_IF_FALSE)
            continue;
        if ((uint32_t)jump->target > list.count)
            return FAIL(reader->error, "instruction %d: it jumps out of the method", jump->number);
        jump->target = starts[jump->target];
    }
    return true;
}

static void name_kernels(MethodReader *reader) {
    FlatField kernels = flat_vector(reader->record, METHOD_OPERATORS);
    reader->kernel_names = NEW_ARRAY(reader->arena, const char *, kernels.count);
    for (uint32_t i = 0; i < kernels.count; i++) {
        const char *name = flat_string(table_at(kernels, i), 0), *overload = flat_string(table_at(kernels, i), 1);
        bool has_overload = overload && *overload;
        reader->kernel_names[i] = arena_printf(reader->arena, "%.200s%s%.100s", name ? name : "",
                                               has_overload ? "." : "", has_overload ? overload : "");
    }
}

static bool read_buffers_and_delegates(MethodReader *reader) {
    PteMethod *method = reader->method;
    FlatField sizes = flat_vector(reader->record, METHOD_BUFFER_SIZES);
    FlatField delegates = flat_vector(reader->record, METHOD_DELEGATES);
    PUSH(reader->arena, &method->buffer_bytes, 0);
    for (uint32_t i = 1; i < sizes.count; i++) {
        int64_t bytes = ((const int64_t *)sizes.data)[i];
        if (bytes < 0 || bytes > MAX_FILE_BYTES)
            return FAIL(reader->error, "planned buffer %u is larger than the 2 GiB that npusim takes", i);
        PUSH(reader->arena, &method->buffer_bytes, bytes);
    }
    for (uint32_t i = 0; i < delegates.count; i++) {
        PteDelegate delegate;
        if (!delegate_read(method->file, table_at(delegates, i), &delegate, reader->error))
            return FAIL_IN(reader->error, "delegate %u", i);
        PUSH(reader->arena, &method->delegates, delegate);
        method->buffer_bytes.items[SCRATCH_BUFFER] =
            max64(method->buffer_bytes.items[SCRATCH_BUFFER], delegate.scratch_bytes);
    }
    return true;
}

static void name_tensors(Arena *arena, PteMethod *method, const IntList *tensors, const char *role) {
    for (int i = 0; i < tensors->count; i++)
        if (!method->tensors.items[tensors->items[i]].name)
            method->tensors.items[tensors->items[i]].name = arena_printf(arena, "%s_%d", role, i);
}

static int *written_slot(Arena *arena, Map *written, const PteLayout *layout) {
    int64_t place[] = {layout->buffer, layout->offset};
    return map_slot(arena, written, (Bytes){(const uint8_t *)place, sizeof place});
}

// State without a first value has no mark: it is planned memory that is read before it is written. That goes by places
// and not by tensors, since a view of a tensor is another one in the same place.
static void find_state(PteMethod *method, const IntList *inputs) {
    Arena scratch = {0};
    Map written = {0};
    const PteLayout *layouts = method->layouts.items;
    FOR_EACH (tensor, inputs)
        *written_slot(&scratch, &written, &layouts[*tensor]) = true;
    FOR_EACH (instruction, &method->instructions) {
        FOR_EACH (tensor, &instruction->reads)
            if (layouts[*tensor].buffer > SCRATCH_BUFFER && *written_slot(&scratch, &written, &layouts[*tensor]) < 0)
                method->tensors.items[*tensor].is_variable = true;
        FOR_EACH (tensor, &instruction->writes)
            *written_slot(&scratch, &written, &layouts[*tensor]) = true;
    }
    arena_free(&scratch);
}

static void describe_tensors(Arena *arena, PteMethod *method) {
    IntList inputs = pte_tensors_among(arena, method, &method->inputs);
    IntList outputs = pte_tensors_among(arena, method, &method->outputs);
    name_tensors(arena, method, &inputs, "input");
    name_tensors(arena, method, &outputs, "output");
    for (int i = 0; i < method->values.count; i++) {
        const PteValue *value = &method->values.items[i];
        if (value->kind == PTE_TENSOR && !method->tensors.items[value->tensor].name)
            method->tensors.items[value->tensor].name = arena_printf(arena, "value_%d", i);
    }
    find_state(method, &inputs);
}

bool pte_read_method(Arena *arena, const PteFile *file, const char *name, PteMethod *method, Error *error) {
    const FlatRecord *record = pte_find_method(file, name, error);
    if (!record)
        return false;
    name = flat_string(record, METHOD_NAME);
    *method = (PteMethod){file, .name = name ? name : ""};
    int64_t credit = USES_FOR_ANY_FILE + USES_PER_BYTE * (int64_t)(file->bytes.size + file->external.size);
    MethodReader reader = {arena, record, method, .credit = credit, .error = error};
    name_kernels(&reader);
    if (!read_buffers_and_delegates(&reader) || !pte_read_values(arena, record, method, error) ||
        !read_index_field(&reader, record, METHOD_INPUTS, &method->inputs) ||
        !read_index_field(&reader, record, METHOD_OUTPUTS, &method->outputs))
        return false;
    FlatField chains = flat_vector(record, METHOD_CHAINS);
    for (uint32_t i = 0; i < chains.count; i++)
        if (!read_chain(&reader, table_at(chains, i)))
            return false;
    describe_tensors(arena, method);
    return true;
}

PteMemory pte_memory(const PteMethod *method) {
    PteMemory memory = {.scratch = method->buffer_bytes.items[SCRATCH_BUFFER]};
    for (int i = SCRATCH_BUFFER + 1; i < method->buffer_bytes.count; i++)
        memory.planned += method->buffer_bytes.items[i];
    FOR_EACH (delegate, &method->delegates)
        memory.state += delegate->persistent_bytes;
    return memory;
}
