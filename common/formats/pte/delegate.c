#include "common/formats/pte/delegate.h"

#include "common/base/integers.h"
#include "common/base/text.h"

#include <string.h>

enum { NAME_BYTES = 16, LENGTH_AT = 16, IS_KEY_AT = 20, HEADER_BYTES = 32, BLOCK_ALIGNMENT = 16 };

// An operand's record is its shape, of 4 words before ExecuTorch 1.0 and 6 since, then its element size, its offset and
// its region.
enum { WORD = 4, WORDS_AFTER_SHAPE = 3, OLD_RANK = 4, NEW_RANK = 6 };

typedef enum {
    BLOB_START,
    BLOB_COMMANDS,
    BLOB_WEIGHTS,
    BLOB_SCRATCH_SIZE,
    BLOB_SCRATCH_DATA,
    BLOB_PERSISTENT_SIZE,
    BLOB_PERSISTENT_START,
    BLOB_INPUTS,
    BLOB_OUTPUTS,
    BLOB_END,
    BLOB_BLOCK_COUNT
} BlobBlock;

static const char *const block_names[BLOB_BLOCK_COUNT] = {
    "vela_bin_stream", "cmd_data",        "weight_data", "scratch_size", "scratch_data",
    "persistent_size", "persistent_init", "inputs",      "outputs",      "vela_end_stream"};

static uint32_t word_at(Bytes bytes, size_t at) {
    uint32_t word = 0;
    if (at + WORD <= bytes.size)
        memcpy(&word, bytes.data + at, WORD);
    return word;
}

static size_t block_bytes(size_t length) {
    return HEADER_BYTES + (size_t)round_up((int64_t)length, BLOCK_ALIGNMENT);
}

static bool read_blocks(const PteFile *file, Bytes blob, Bytes blocks[BLOB_BLOCK_COUNT], Bytes *command_block,
                        Error *error) {
    for (size_t at = 0; !blocks[BLOB_END].data;) {
        size_t length = word_at(blob, at + LENGTH_AT);
        if (at + HEADER_BYTES + length > blob.size)
            return FAIL(error, "its data is cut short");
        char name[NAME_BYTES + 1] = "";
        memcpy(name, blob.data + at, NAME_BYTES);
        int block = text_index(name, block_names, BLOB_BLOCK_COUNT);
        if (block < 0)
            return FAIL(error, "it has a block '%s', which npusim does not know", name);
        if (blocks[block].data || (at == 0) != (block == BLOB_START))
            return FAIL(error, "its block '%s' is out of place", name);
        blocks[block] = (Bytes){blob.data + at + HEADER_BYTES, length};
        if (blob.data[at + IS_KEY_AT] && !pte_named_data(file, blocks[block], &blocks[block], error))
            return false;
        if (block == BLOB_COMMANDS)
            *command_block = (Bytes){blob.data + at, block_bytes(length)};
        at += block_bytes(length);
    }
    return blocks[BLOB_COMMANDS].data || FAIL(error, "it has no command stream");
}

static bool count_operands(Bytes block, int *count, Error *error) {
    size_t records = word_at(block, 0);
    *count = (int)(records & INT32_MAX);
    return !records || block.size == WORD + records * WORD * (OLD_RANK + WORDS_AFTER_SHAPE) ||
           block.size == WORD + records * WORD * (NEW_RANK + WORDS_AFTER_SHAPE) ||
           FAIL(error, "it describes %zu inputs or outputs in %zu bytes, as no known ExecuTorch does", records,
                block.size);
}

static bool find_blob(const PteFile *file, const FlatRecord *record, Bytes *blob, Error *error) {
    const FlatRecord *where = flat_table(record, DELEGATE_DATA);
    uint32_t index = (uint32_t)flat_integer(where, 1, 0);
    if (flat_integer(where, 0, 0))
        return pte_segment(&file->segments, index, blob, error);
    *blob = bytes_field(table_at(flat_vector(&file->root, PTE_DELEGATE_DATA), index), 0);
    return blob->size || FAIL(error, "its data is missing");
}

bool delegate_read(const PteFile *file, const FlatRecord *record, PteDelegate *delegate, Error *error) {
    const char *backend = flat_string(record, DELEGATE_BACKEND);
    if (!backend || (strcmp(backend, "EthosUBackend") != 0 && strcmp(backend, "ArmBackend") != 0))
        return FAIL(error, "it is for '%.100s', and not for an Ethos-U; export with EthosUPartitioner alone",
                    backend ? backend : "");
    Bytes blob, command_block = {0}, blocks[BLOB_BLOCK_COUNT] = {0};
    if (!find_blob(file, record, &blob, error) || !read_blocks(file, blob, blocks, &command_block, error))
        return false;
    *delegate = (PteDelegate){.blob = blob,
                              .command_block = command_block,
                              .payload = blocks[BLOB_COMMANDS],
                              .weights = blocks[BLOB_WEIGHTS],
                              .scratch_bytes =
                                  max64(word_at(blocks[BLOB_SCRATCH_SIZE], 0), (int64_t)blocks[BLOB_SCRATCH_DATA].size),
                              .persistent_bytes = word_at(blocks[BLOB_PERSISTENT_SIZE], 0),
                              .persistent_start = blocks[BLOB_PERSISTENT_START],
                              .inputs = blocks[BLOB_INPUTS],
                              .outputs = blocks[BLOB_OUTPUTS]};
    if ((int64_t)delegate->persistent_start.size > delegate->persistent_bytes)
        return FAIL(error, "the first value of its state is larger than the state");
    return count_operands(delegate->inputs, &delegate->input_count, error) &&
           count_operands(delegate->outputs, &delegate->output_count, error);
}

bool delegate_operand(const PteDelegate *delegate, int index, DelegateOperand *operand, Error *error) {
    bool is_input = index < delegate->input_count;
    Bytes block = is_input ? delegate->inputs : delegate->outputs;
    size_t size = (block.size - WORD) / (size_t)(is_input ? delegate->input_count : delegate->output_count);
    size_t at = WORD + size * (size_t)(is_input ? index : index - delegate->input_count);
    *operand = (DelegateOperand){.shape.rank = (int)(size / WORD) - WORDS_AFTER_SHAPE};
    bool is_sane = true;
    for (int axis = 0; axis < operand->shape.rank; axis++, at += WORD) {
        operand->shape.dims[axis] = (int32_t)word_at(block, at);
        is_sane &= operand->shape.dims[axis] >= 0;
    }
    operand->element_bytes = (int)word_at(block, at);
    operand->offset = word_at(block, at + WORD);
    if (is_sane && operand->element_bytes > 0 && operand->element_bytes <= 8 &&
        operand->offset + shape_elements(&operand->shape) * operand->element_bytes <= delegate->scratch_bytes)
        return true;
    return FAIL(error, "it does not lie in the scratch region, where the runtime copies it");
}

Bytes delegate_with_payload(Arena *arena, const PteDelegate *delegate, Bytes payload) {
    Bytes blob = delegate->blob, old = delegate->command_block;
    size_t before = (size_t)(old.data - blob.data), after = blob.size - before - old.size;
    size_t size = before + block_bytes(payload.size) + after;
    uint8_t *data = memcpy(arena_alloc(arena, size), blob.data, before + NAME_BYTES);
    memcpy(data + before + LENGTH_AT, &(uint32_t){(uint32_t)payload.size}, WORD);
    memcpy(data + before + HEADER_BYTES, payload.data, payload.size);
    memcpy(data + size - after, old.data + old.size, after);
    return (Bytes){data, size};
}

const char *delegate_flag(Arena *arena, const FlatRecord *record, const char *option) {
    FlatField specs = flat_vector(record, DELEGATE_SPECS);
    const char *found = NULL;
    for (uint32_t i = 0; i < specs.count; i++) {
        const char *key = flat_string(table_at(specs, i), 0);
        char *flags =
            key && strcmp(key, "compile_flags") == 0 ? text_decode(arena, bytes_field(table_at(specs, i), 1)) : NULL;
        size_t length = strlen(option);
        char *rest;
        for (char *word = flags ? strtok_r(flags, " ", &rest) : NULL; word; word = strtok_r(NULL, " ", &rest))
            if (strncmp(word, option, length) == 0 && (word[length] == '=' || !word[length]))
                found = word[length] ? word + length + 1 : strtok_r(NULL, " ", &rest);
    }
    return found;
}
