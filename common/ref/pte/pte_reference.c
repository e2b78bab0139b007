#include "common/ref/pte/pte_reference.h"

#include "common/base/limits.h"
#include "common/ref/pte/call.h"

#include <ctype.h>
#include <string.h>

enum { MISSING_NAMED = 8 };

typedef struct {
    const PteMethod *method;
    const PteKernel **kernels; // for each instruction
    PteValue *values;
    void **memory; // for each tensor
    double work_left;
} PteRuntime;

static const PteKernel *find_kernel(const char *name) {
    static const PteKernel *const tables[] = {pte_quantise_kernels, pte_elementwise_kernels, pte_move_kernels,
                                              pte_index_kernels,    pte_reduce_kernels,      pte_window_kernels,
                                              pte_normalise_kernels};
    for (int i = 0; i < COUNT_OF(tables); i++)
        for (const PteKernel *kernel = tables[i]; kernel->name; kernel++)
            if (strcmp(kernel->name, name) == 0)
                return kernel;
    return NULL;
}

static bool suits_letter(PteValueKind kind, char letter) {
    bool is_number = kind == PTE_INTEGER || kind == PTE_BOOL || kind == PTE_REAL;
    if (letter == '?' || (kind == PTE_NONE && islower(letter)))
        return true;
    switch (toupper(letter)) {
    case 'N':
        return is_number || kind == PTE_TENSOR;
    case 'R':
        return is_number;
    case 'I':
        return kind == PTE_INTEGER || kind == PTE_BOOL;
    case 'S':
        return kind == PTE_TEXT;
    case 'L':
        return kind == PTE_INTEGERS;
    case 'F':
        return kind == PTE_REALS;
    case 'V':
    case 'W':
        return kind == PTE_TENSORS || (kind == PTE_OPTIONAL_TENSORS && letter == 'v');
    default:
        return kind == PTE_TENSOR;
    }
}

static bool check_arguments(const PteMethod *method, const PteInstruction *call, const PteKernel *kernel,
                            Error *error) {
    for (int i = 0; kernel->signature[i]; i++)
        if (i >= call->arguments.count ||
            !suits_letter(method->values.items[call->arguments.items[i]].kind, kernel->signature[i]))
            return FAIL(error, "argument %d is not what the operator takes", i);
    for (int is_written = 0; is_written < 2; is_written++)
        FOR_EACH (tensor, is_written ? &call->writes : &call->reads) {
            DataType type = method->tensors.items[*tensor].type;
            if (!type_is_real(type) && !type_is_integer(type) && type != TYPE_BOOL)
                return FAIL(error, "npusim's CPU operators do not take %s", type_name(type));
        }
    return true;
}

static bool fail_at(const PteInstruction *instruction, Error *error) {
    return FAIL_IN(error, "instruction %d (%s)", instruction->number, instruction->name);
}

static bool find_kernels(Arena *arena, PteRuntime *runtime, Error *error) {
    const PteMethod *method = runtime->method;
    const char *missing = NULL;
    Map named = {0};
    for (int i = 0, count = 0; i < method->instructions.count && count < MISSING_NAMED; i++) {
        const PteInstruction *call = &method->instructions.items[i];
        if (call->kind != PTE_KERNEL)
            continue;
        runtime->kernels[i] = find_kernel(call->name);
        if (runtime->kernels[i] && !check_arguments(method, call, runtime->kernels[i], error))
            return fail_at(call, error);
        if (runtime->kernels[i] || map_find(&named, map_text_key(call->name)) >= 0)
            continue;
        *map_slot(arena, &named, map_text_key(call->name)) = count++;
        missing = missing ? arena_printf(arena, "%s, %s", missing, call->name) : call->name;
    }
    return !missing || FAIL(error, "npusim has no CPU kernel for %s; --timing-only needs none", missing);
}

static bool is_in_order(const PteLayout *layout) {
    for (int axis = 0; axis < layout->sizes.rank; axis++)
        if (layout->order[axis] != axis)
            return false;
    return true;
}

// Copies between a tensor as it lies in memory and the same in PyTorch's order.
static void reorder(const PteRuntime *runtime, int index, const PteArray *ordered, bool back) {
    const Tensor *tensor = &runtime->method->tensors.items[index];
    PteArray stored = {tensor->type, tensor->shape, runtime->memory[index]};
    Stepping dense = dense_stepping(&ordered->shape), stepping = {0};
    for (int axis = 0; axis < stored.shape.rank; axis++)
        stepping.strides[axis] = dense.strides[runtime->method->layouts.items[index].order[axis]];
    if (back)
        copy_stepped(&stored, ordered, &stepping);
    for (Walk at = walk_start(&stored.shape); !back && at.left; walk_step(&at))
        copy_element(ordered, stepped(&stepping, &at), &stored, at.flat);
}

// A tensor that was put in order for a kernel to write, and must then be put back.
typedef struct {
    int tensor;
    PteArray ordered;
} Reordered;

typedef struct {
    const PteRuntime *runtime;
    PteCall call;
    bool keeps_order;
    LIST(Reordered) written;
} Invocation;

static bool check_writable(const PteRuntime *runtime, int tensor, Error *error) {
    return !runtime->method->tensors.items[tensor].data ||
           FAIL(error, "it writes to the constant '%s'", runtime->method->tensors.items[tensor].name);
}

static bool take_tensor(Invocation *invocation, int index, bool is_written, PteArray *array) {
    const PteRuntime *runtime = invocation->runtime;
    const PteCall *call = &invocation->call;
    const Tensor *tensor = &runtime->method->tensors.items[index];
    const PteLayout *layout = &runtime->method->layouts.items[index];
    *array = (PteArray){tensor->type, layout->sizes, runtime->memory[index]};
    if ((is_written && !check_writable(runtime, index, call->error)) || !spend_work(call, (double)array_count(array)))
        return false;
    if (invocation->keeps_order || is_in_order(layout))
        return true;
    array->data = arena_alloc(call->arena, (size_t)tensor_bytes(tensor));
    reorder(runtime, index, array, false);
    if (is_written)
        PUSH(call->arena, &invocation->written, (Reordered){index, *array});
    return true;
}

static bool take_argument(Invocation *invocation, int index, char letter, PteArgument *argument) {
    const PteValue *values = invocation->runtime->values, *value = &values[index];
    Arena *arena = invocation->call.arena;
    argument->value = *value;
    if (letter == '?')
        return true;
    if (value->kind == PTE_TENSOR)
        return take_tensor(invocation, value->tensor, letter == 'O', &argument->array);
    if (value->kind == PTE_INTEGER || value->kind == PTE_BOOL || value->kind == PTE_REAL)
        argument->array =
            (PteArray){value->kind == PTE_REAL ? TYPE_FLOAT64 : TYPE_INT64, .data = &argument->value.integer};
    if (value->kind == PTE_INTEGERS) {
        argument->integers = NEW_ARRAY(arena, int64_t, value->count);
        for (int i = 0; i < value->count; i++)
            argument->integers[i] = values[value->items[i]].integer;
    } else if (value->kind == PTE_TENSORS || value->kind == PTE_OPTIONAL_TENSORS) {
        argument->arrays = NEW_ARRAY(arena, PteArray, value->count);
        for (int i = 0; i < value->count; i++)
            if (value->items[i] != NO_VALUE && values[value->items[i]].kind == PTE_TENSOR &&
                !take_tensor(invocation, values[value->items[i]].tensor, letter == 'W', &argument->arrays[i]))
                return false;
    }
    return spend_work(&invocation->call, value->count);
}

static bool lie_alike(const PteMethod *method, const PteInstruction *call) {
    return call->reads.count == 1 && call->writes.count == 1 &&
           memcmp(method->layouts.items[call->reads.items[0]].order, method->layouts.items[call->writes.items[0]].order,
                  MAX_RANK) == 0;
}

static bool call_kernel(Arena *arena, PteRuntime *runtime, int index, Error *error) {
    const PteInstruction *instruction = &runtime->method->instructions.items[index];
    const PteKernel *kernel = runtime->kernels[index];
    PteArgument *arguments = NEW_ARRAY(arena, PteArgument, strlen(kernel->signature));
    Invocation invocation = {
        runtime,
        {arena, kernel, arguments, &arguments->array, .work_left = &runtime->work_left, .error = error},
        .keeps_order = kernel->keeps_order && lie_alike(runtime->method, instruction)};
    for (int i = 0; kernel->signature[i]; i++) {
        if (!take_argument(&invocation, instruction->arguments.items[i], kernel->signature[i], &arguments[i]))
            return false;
        if (kernel->signature[i] == 'O' && !invocation.call.out)
            invocation.call.out = &arguments[i].array;
        if (kernel->signature[i] == 'R')
            invocation.call.result = &runtime->values[instruction->arguments.items[i]];
    }
    if (!kernel->run(&invocation.call))
        return false;
    FOR_EACH (written, &invocation.written)
        reorder(runtime, written->tensor, &written->ordered, true);
    return true;
}

// ExecuTorch moves a tensor by sharing its memory. The plan has room for both, so a copy gives the same values, and
// leaves each tensor where the viewer and the library's users look for it.
static bool copy_tensors(PteRuntime *runtime, const PteInstruction *copy, Error *error) {
    for (int i = 0; i < copy->reads.count; i++) {
        int from = copy->reads.items[i], to = copy->writes.items[i];
        if (!check_writable(runtime, to, error))
            return false;
        memmove(runtime->memory[to], runtime->memory[from], (size_t)tensor_bytes(&runtime->method->tensors.items[to]));
    }
    return true;
}

// A tensor is true if all its elements are.
static bool is_true(const PteRuntime *runtime, const PteValue *condition) {
    if (condition->kind != PTE_TENSOR)
        return condition->integer != 0;
    return !memchr(runtime->memory[condition->tensor], 0,
                   (size_t)tensor_bytes(&runtime->method->tensors.items[condition->tensor]));
}

static bool run_instruction(void *state, int index, int *next, Error *error) {
    PteRuntime *runtime = state;
    const PteInstruction *instruction = &runtime->method->instructions.items[index];
    Arena scratch = {0};
    bool ok = true;
    *next = index + 1;
    if (instruction->kind == PTE_KERNEL)
        ok = call_kernel(&scratch, runtime, index, error);
    else if (instruction->kind == PTE_MOVE && !instruction->writes.count)
        runtime->values[instruction->arguments.items[1]] = runtime->values[instruction->arguments.items[0]];
    else if (instruction->kind == PTE_COPY || instruction->kind == PTE_MOVE)
        ok = copy_tensors(runtime, instruction, error);
    else if (instruction->kind == PTE_STREAM)
        ok = FAIL(error, "only a simulator can run a command stream");
    else if (instruction->kind == PTE_JUMP_IF_FALSE &&
             !is_true(runtime, &runtime->values[instruction->arguments.items[0]]))
        *next = instruction->target;
    arena_free(&scratch);
    if (!ok || *next == runtime->method->instructions.count)
        runtime->work_left = MAX_PROGRAM_WORK;
    return ok || fail_at(instruction, error);
}

static bool run_method(void *state, Error *error) {
    const PteRuntime *runtime = state;
    for (int index = 0; index < runtime->method->instructions.count;)
        if (!run_instruction(state, index, &index, error))
            return false;
    return true;
}

static void *tensor_data(void *state, int tensor) {
    return ((PteRuntime *)state)->memory[tensor];
}

// ExecuTorch leaves state without a first value as it finds it. Here that is zero.
static void reset_method(void *state) {
    PteRuntime *runtime = state;
    const PteMethod *method = runtime->method;
    runtime->work_left = MAX_PROGRAM_WORK;
    for (int i = 0; i < method->values.count; i++)
        runtime->values[i] = method->values.items[i];
    for (int i = 0; i < method->tensors.count; i++)
        if (method->tensors.items[i].is_variable)
            memset(runtime->memory[i], 0, (size_t)tensor_bytes(&method->tensors.items[i]));
    for (int i = 0; i < method->tensors.count; i++)
        if (method->layouts.items[i].first_value)
            memcpy(runtime->memory[i], method->layouts.items[i].first_value,
                   (size_t)tensor_bytes(&method->tensors.items[i]));
}

static bool find_memory(Arena *arena, PteRuntime *runtime, void *const *lent, Error *error) {
    for (int i = 0; i < runtime->method->tensors.count; i++) {
        const Tensor *tensor = &runtime->method->tensors.items[i];
        void *data = tensor->data ? (void *)tensor->data : lent[i];
        if (!data && !(data = arena_try_alloc(arena, (size_t)tensor_bytes(tensor) + 1)))
            return FAIL(error, "there is not enough memory for the tensor '%s'", tensor->name);
        runtime->memory[i] = data;
    }
    return true;
}

Reference *pte_reference(Arena *arena, const PteMethod *method, const ReferenceHost *host, Error *error) {
    static const ReferenceMethods methods = {tensor_data, run_method, run_instruction, reset_method};
    PteRuntime *runtime = NEW(arena, PteRuntime);
    *runtime = (PteRuntime){method, NEW_ARRAY(arena, const PteKernel *, method->instructions.count),
                            NEW_ARRAY(arena, PteValue, method->values.count),
                            .memory = NEW_ARRAY(arena, void *, method->tensors.count)};
    if (!find_kernels(arena, runtime, error) || !find_memory(arena, runtime, host->memory[host->entry], error))
        return NULL;
    reset_method(runtime);
    Reference reference = {&methods, runtime, method->tensors, pte_tensors_among(arena, method, &method->inputs),
                           .outputs = pte_tensors_among(arena, method, &method->outputs)};
    return arena_copy(arena, &reference, sizeof reference);
}
