// An ExecuTorch program that quantises, calls a delegate and dequantises, many times over. Each delegate is the same
// compiled network, whose output has the shape of its input.
#include "common/base/file.h"
#include "common/base/integers.h"
#include "common/base/memory_stream.h"
#include "common/formats/pte/method.h"
#include "tests/bench/workloads.h"

enum { SCALAR_INT8 = 1, SCALAR_FLOAT32 = 6, KERNEL_CALL = 1, DELEGATE_CALL = 2 }; // as the file numbers them

// The values of the method.
enum { REALS, DELEGATE_INPUT, DELEGATE_OUTPUT, SCALE, ZERO_POINT, LOWEST, HIGHEST, NO_TYPE };

// Appends a table to a vector that will have at most `room` of them.
static FlatRecord *append(Arena *arena, FlatRecord *parent, int field, int room) {
    FlatField tables = flat_vector(parent, field);
    FlatRecord *items = tables.count ? (FlatRecord *)tables.data : NEW_ARRAY(arena, FlatRecord, room);
    int child = 0;
    for (int i = 0; i < field; i++)
        child += strchr("TVU", parent->layout->fields[i]) != NULL;
    items[tables.count] = flat_record(arena, parent->layout->children[child].layouts, NULL);
    flat_set_vector(parent, field, items, tables.count + 1);
    return &items[tables.count];
}

static FlatRecord *choose(Arena *arena, FlatRecord *choice, int kind) {
    flat_set_integer(choice, UNION_TYPE, kind, 0);
    flat_set_table(arena, choice, UNION_TABLE, flat_record(arena, &choice->layout->children->layouts[kind], NULL));
    return (FlatRecord *)flat_table(choice, UNION_TABLE);
}

static FlatRecord *add_value(Arena *arena, FlatRecord *method, PteValueKind kind) {
    return choose(arena, append(arena, method, METHOD_VALUES, NO_TYPE + 1), kind);
}

static void add_values(Arena *arena, FlatRecord *method, const Shape *shape) {
    int64_t *sizes = NEW_ARRAY(arena, int64_t, 2);
    for (int value = REALS; value <= DELEGATE_OUTPUT; value++) {
        FlatRecord *tensor = add_value(arena, method, PTE_TENSOR);
        flat_set_integer(tensor, PTE_TENSOR_TYPE, value == REALS ? SCALAR_FLOAT32 : SCALAR_INT8, 0);
        flat_set_vector(tensor, PTE_TENSOR_SIZES, shape->dims, (size_t)shape->rank);
        FlatRecord *place = append(arena, tensor, PTE_TENSOR_ALLOCATION, 1);
        flat_set_integer(place, ALLOCATION_BUFFER, 1, 0);
        flat_set_integer(place, ALLOCATION_OFFSET_LOW, sizes[1], 0);
        sizes[1] += shape_elements(shape) * (value == REALS ? 4 : 1);
    }
    flat_set_vector(method, METHOD_BUFFER_SIZES, sizes, 2);
    flat_set_integer(add_value(arena, method, PTE_REAL), 0,
                     (union {
                         double real;
                         int64_t bits;
                     }){0.01}
                         .bits,
                     0);
    add_value(arena, method, PTE_INTEGER);
    flat_set_integer(add_value(arena, method, PTE_INTEGER), 0, INT8_MIN, 0);
    flat_set_integer(add_value(arena, method, PTE_INTEGER), 0, INT8_MAX, 0);
    add_value(arena, method, PTE_NONE);
}

static void write_block(FILE *blob, const char *name, const void *data, size_t size) {
    static const char zeros[16];
    struct {
        char name[16];
        uint32_t size, unused[3];
    } header = {.size = (uint32_t)size};
    snprintf(header.name, sizeof header.name, "%s", name);
    fwrite(&header, sizeof header, 1, blob);
    fwrite(data, 1, size, blob);
    fwrite(zeros, 1, -size % sizeof zeros, blob);
}

static void write_operand(FILE *blob, const char *name, const Image *image, int tensor) {
    const int32_t *dims = image->tensors.items[tensor].shape.dims;
    int32_t words[] = {1,           1, 1, dims[0], dims[1], dims[2], dims[3], 1, (int32_t)image->places[tensor].offset,
                       REGION_ARENA};
    write_block(blob, name, words, sizeof words);
}

static Bytes delegate_blob(Arena *arena, const Image *image) {
    MemoryStream *blob = memory_stream_open();
    Bytes payload = image->streams.items->payload, constants = stream_constants(image);
    write_block(blob->file, "vela_bin_stream", "", 0);
    write_block(blob->file, "cmd_data", payload.data, payload.size);
    write_block(blob->file, "weight_data", constants.data, constants.size);
    write_block(blob->file, "scratch_size", &(uint32_t){(uint32_t)image->arena_bytes}, sizeof(uint32_t));
    write_operand(blob->file, "inputs", image, image->inputs.items[0]);
    write_operand(blob->file, "outputs", image, image->outputs.items[0]);
    write_block(blob->file, "vela_end_stream", "", 0);
    return memory_stream_close(arena, blob);
}

static void add_calls(Arena *arena, FlatRecord *method, int delegates) {
    static const struct {
        const char *kernel; // NULL for the delegate
        int count, arguments[9];
    } calls[] = {{"quantized_decomposed::quantize_per_tensor.out",
                  8,
                  {REALS, SCALE, ZERO_POINT, LOWEST, HIGHEST, NO_TYPE, DELEGATE_INPUT, DELEGATE_INPUT}},
                 {NULL, 2, {DELEGATE_INPUT, DELEGATE_OUTPUT}},
                 {"quantized_decomposed::dequantize_per_tensor.out",
                  9,
                  {DELEGATE_OUTPUT, SCALE, ZERO_POINT, LOWEST, HIGHEST, NO_TYPE, NO_TYPE, REALS, REALS}}};
    for (int i = 0; i < COUNT_OF(calls); i++)
        flat_set_string(append(arena, method, METHOD_OPERATORS, COUNT_OF(calls)), 0, calls[i].kernel);
    FlatRecord *chain = append(arena, method, METHOD_CHAINS, 1);
    for (int delegate = 0; delegate < delegates; delegate++) {
        flat_set_string(append(arena, method, METHOD_DELEGATES, delegates), DELEGATE_BACKEND, "EthosUBackend");
        for (int i = 0; i < COUNT_OF(calls); i++) {
            FlatRecord *call = choose(arena, append(arena, chain, CHAIN_INSTRUCTIONS, delegates * COUNT_OF(calls)),
                                      calls[i].kernel ? KERNEL_CALL : DELEGATE_CALL);
            flat_set_integer(call, 0, calls[i].kernel ? i : delegate, 0);
            flat_set_vector(call, 1, calls[i].arguments, (size_t)calls[i].count);
        }
    }
}

bool make_pte(const Workload *workload, Error *error) {
    Arena *arena = workload->arena;
    Bytes file;
    const Image *image = workload_compile(workload, &file, error);
    if (!image)
        return false;
    FlatRecord root = flat_record(arena, &pte_program_layout, NULL), *method = append(arena, &root, PTE_METHODS, 1);
    Bytes blob = delegate_blob(arena, image);
    flat_set_vector(append(arena, &root, PTE_DELEGATE_DATA, 1), 0, blob.data, blob.size);
    flat_set_string(method, METHOD_NAME, "forward");
    static const int ends[] = {REALS};
    flat_set_vector(method, METHOD_INPUTS, ends, 1);
    flat_set_vector(method, METHOD_OUTPUTS, ends, 1);
    add_values(arena, method, &image->tensors.items[image->inputs.items[0]].shape);
    add_calls(arena, method, workload->count);
    return flat_write(arena, &root, PTE_IDENTIFIER, &file, error) && file_write(workload->path, file, NULL, error);
}
