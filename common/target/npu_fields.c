#include "common/target/npu_fields.h"

#include "common/base/integers.h"
#include "common/base/list.h"
#include "common/base/text.h"
#include "common/formats/json.h"

#include <string.h>

enum { FORMAT_VERSION = 1, LONGEST_NAME = 200 };
enum { MOST_BANKS = 63 }; // the commands that lay out the SHRAM have six bits for a bank

#define FIELD(generations, key, member, ...) \
    { key, #member, offsetof(NpuConfig, member), generations, __VA_ARGS__ }

enum { OF_U55 = 1 << GENERATION_U55, OF_U85 = 1 << GENERATION_U85, OF_ALL = OF_U55 | OF_U85 };

const NpuField npu_fields[] = {
    FIELD(OF_ALL, "macs", macs, 32, 2048, true),
    FIELD(OF_U55, "cores", cores, 1, MAX_CORES, false),
    FIELD(OF_U55, "banks", banks, 16, MOST_BANKS, false),
    FIELD(OF_U55, "micro_block_height", micro_block.height, 1, 4, true),
    FIELD(OF_U55, "micro_block_width", micro_block.width, 1, 4, true),
    FIELD(OF_U55, "micro_block_depth", micro_block.depth, 4, 8, true),
    FIELD(OF_U55, "input_granule", input_granule, 2, MOST_BANKS, false),
    FIELD(OF_U55, "input32_granule", input32_granule, 2, MOST_BANKS, false),
    FIELD(OF_U55, "accumulator32_granule", accumulator32_granule, 2, MOST_BANKS, false),
    FIELD(OF_U55, "accumulator40_granule", accumulator40_granule, 2, MOST_BANKS, false),
    FIELD(OF_U85, "decoders", decoders, 1, 4, true),
    FIELD(OF_U85, "input_buffer_bytes", input_buffer_bytes, 8192, 1 << 20, true),
    FIELD(OF_U85, "accumulator_bytes", accumulator_bytes, 8192, 1 << 20, true),
    FIELD(OF_U85, "chain_buffer_bytes", chain_buffer_bytes, 768, 1 << 20, false),
    FIELD(OF_U85, "output_buffer_bytes", output_buffer_bytes, 2048, 1 << 20, true),
    FIELD(OF_U85, "sram_ports", sram_ports, 1, 4, true),
    FIELD(OF_U85, "ext_ports", ext_ports, 1, 2, true),
    FIELD(OF_ALL, "beat_bytes", beat_bytes, 4, 64, true),
    FIELD(OF_ALL, "address_bits", address_bits, 32, 40, false),
    FIELD(OF_ALL, "dmas_in_flight", dmas_in_flight, 1, 4, false),
    FIELD(OF_ALL, "open_reads", open_reads, 1, 1024, false),
    FIELD(OF_ALL, "open_writes", open_writes, 1, 1024, false),
};

const int npu_field_count = COUNT_OF(npu_fields);
const char *const product_keys[PRODUCT_COUNT] = {[PRODUCT_U55] = "u55", [PRODUCT_U65] = "u65", [PRODUCT_U85] = "u85"};
static const char *const generation_keys[GENERATION_COUNT] = {[GENERATION_U55] = "u55", [GENERATION_U85] = "u85"};

const char *product_name(Product product) {
    static const char *const names[PRODUCT_COUNT] = {
        [PRODUCT_U55] = "U55", [PRODUCT_U65] = "U65", [PRODUCT_U85] = "U85"};
    return names[product];
}

int npu_field_value(const NpuConfig *npu, const NpuField *field) {
    return *(const int *)((const char *)npu + field->offset);
}

static bool check_keys(Arena *arena, const cJSON *root, const NpuConfig *npu, bool has_base, Error *error) {
    static const char *const optional[] = {"version", "name", "base", "config_word"};
    StringList keys = {0};
    for (int i = 0; i < COUNT_OF(optional); i++)
        PUSH(arena, &keys, optional[i]);
    PUSH(arena, &keys, "generation");
    PUSH(arena, &keys, "product");
    for (int i = 0; i < npu_field_count; i++)
        if (npu_has_field(npu, &npu_fields[i]))
            PUSH(arena, &keys, npu_fields[i].key);
    for (int i = 0; i < PARAMETER_COUNT; i++)
        if (npu_has_parameter(npu, i))
            PUSH(arena, &keys, parameter_rows[i].name);
    if (!json_check_version(root, FORMAT_VERSION, error) || !json_check_keys(root, keys.items, keys.count, error))
        return false;
    for (int i = COUNT_OF(optional); i < keys.count && !has_base; i++)
        if (!json_get(root, keys.items[i]))
            return FAIL(error, "it lacks %s; give every key, or a base such as \"base\": \"ethos-u55-128\"",
                        keys.items[i]);
    return true;
}

// A name goes into tables, file headers and C comments, so it keeps to characters that mean nothing in any of them.
static bool name_is_plain(const char *name) {
    size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.= ");
    return plain > 0 && plain <= LONGEST_NAME && !name[plain] && !strchr("-= ", *name);
}

static bool read_identity(Arena *arena, const cJSON *root, NpuConfig *npu, Error *error) {
    const char *word = "0";
    int generation = npu->generation, product = npu->product;
    int64_t number;
    npu->name = NULL;
    if (!json_string(arena, json_get(root, "name"), &npu->name, error) ||
        !json_string(arena, json_get(root, "config_word"), &word, error) ||
        !json_choice(json_get(root, "generation"), generation_keys, GENERATION_COUNT, &generation, error) ||
        !json_choice(json_get(root, "product"), product_keys, PRODUCT_COUNT, &product, error))
        return false;
    if (npu->name && !name_is_plain(npu->name))
        return FAIL(error,
                    "name must be up to %d ASCII letters, digits, spaces and _-.= and start with a letter or digit",
                    LONGEST_NAME);
    if (!text_to_integer(word, &number) || number < 0 || number > UINT32_MAX)
        return FAIL(error, "config_word must be a 32-bit number in quotes, such as \"0x00001807\"");
    npu->config_word = (uint32_t)number;
    npu->generation = generation;
    npu->product = product;
    return true;
}

static bool read_field(const cJSON *root, const NpuField *field, NpuConfig *npu, Error *error) {
    int *value = (int *)((char *)npu + field->offset);
    if (!json_int(json_get(root, field->key), field->least, field->most, value, error))
        return false;
    return !field->is_power_of_two || !(*value & (*value - 1)) ||
           FAIL(error, "%s is %d, but must be a power of two", field->key, *value);
}

static bool read_parameter(const cJSON *root, const ParameterRow *row, float *parameter, Error *error) {
    const cJSON *item = json_get(root, row->name);
    double value = *parameter;
    if (!json_real(item, &value, error))
        return false;
    // The bounds are compared as they are stored, so that what is written can be read again.
    if (!(value >= 0 && value <= row->most) || (float)value < (float)row->least)
        return FAIL(error, "%s is %g, but must be from %g to %g %s", row->name, value, row->least, row->most,
                    row->unit);
    *parameter = (float)value;
    return true;
}

// Each element of a micro-block has eight multipliers.
static int macs_of(const NpuConfig *npu) {
    return 8 * npu->micro_block.height * npu->micro_block.width * npu->micro_block.depth * npu->cores;
}

// The array grows as it does in the real NPUs: in depth, and then in width and height by turns.
static void shape_array(NpuConfig *npu) {
    static const Extent shapes[] = {{1, 1, 4}, {1, 1, 8}, {1, 2, 8}, {2, 2, 8}, {2, 4, 8}, {4, 4, 8}};
    for (int i = 0; i < COUNT_OF(shapes) && macs_of(npu) != npu->macs; i++)
        npu->micro_block = shapes[i];
}

// A file may give the number of MACs or the shape of the array, and the other follows.
static bool settle_array(const cJSON *root, NpuConfig *npu, Error *error) {
    bool has_shape = json_get(root, "micro_block_height") || json_get(root, "micro_block_width") ||
                     json_get(root, "micro_block_depth");
    if (!json_get(root, "macs"))
        npu->macs = macs_of(npu);
    if (!has_shape)
        shape_array(npu);
    if (npu->macs == macs_of(npu))
        return true;
    if (!has_shape)
        return FAIL(error, "macs is %d with %d for cores, but a core has from 32 to 1024", npu->macs, npu->cores);
    return FAIL(error, "macs is %d, but the micro-block and cores make %d; leave macs out", npu->macs, macs_of(npu));
}

static int pair_banks(int64_t buffer_bytes, int granule) {
    return (int)round_up(2 * divide_up(buffer_bytes, BANK_BYTES), granule);
}

// Every operation must fit with a block of one micro-block. The most input is for a whole sub-kernel at the largest
// stride, and 32 bytes deep. Beside it lie two banks of output buffers and two of tables.
static int least_banks(const NpuConfig *npu) {
    enum { FIXED_BANKS = 4, INPUT_DEPTH_BYTES = 32, SUM_DEPTH = 8, LARGEST_STRIDE = 3, SUB_KERNEL_SIDE = 8 };
    Extent micro = npu->micro_block;
    int64_t rows = round_up((micro.height - 1) * LARGEST_STRIDE + SUB_KERNEL_SIDE, micro.height);
    int64_t columns = round_up((micro.width - 1) * LARGEST_STRIDE + SUB_KERNEL_SIDE, micro.width);
    int64_t sums = (int64_t)micro.height * micro.width * SUM_DEPTH;
    int64_t input = pair_banks(rows * columns * INPUT_DEPTH_BYTES, npu->input_granule);
    int64_t input32 = pair_banks(sums * 4, npu->input32_granule);
    int64_t accumulators =
        max64(pair_banks(sums * 4, npu->accumulator32_granule), pair_banks(sums * 5, npu->accumulator40_granule));
    return FIXED_BANKS + (int)max64(max64(input, input32) + accumulators, 2 * max64(input32, npu->input_granule));
}

static bool check_u55_generation(const cJSON *root, NpuConfig *npu, Error *error) {
    if (npu->cores > 1 && npu->product == PRODUCT_U55)
        return FAIL(error, "cores is %d, but only a u65 has the commands for a second core", npu->cores);
    if (npu->dmas_in_flight > 2)
        return FAIL(error, "dmas_in_flight is %d, but the commands of this generation allow 1 or 2",
                    npu->dmas_in_flight);
    if (!settle_array(root, npu, error))
        return false;
    if (npu->banks < least_banks(npu))
        return FAIL(error,
                    "banks is %d, but this array and these granules need %d; give more banks or smaller granules",
                    npu->banks, least_banks(npu));
    return true;
}

// The size settles the micro-blocks, whose channels the decoders share in fours.
static bool check_u85(NpuConfig *npu, Error *error) {
    if (npu->macs < 128)
        return FAIL(error, "macs is %d, but a u85 has from 128 to 2048", npu->macs);
    npu->cores = 1;
    npu->micro_block = npu->macs == 128 ? (Extent){1, 2, 8} : (Extent){2, 2, npu->macs / 32};
    int most = (int)min64(npu->micro_block.depth, BRICK_DEPTH) / 4;
    return npu->decoders <= most ||
           FAIL(error, "decoders is %d, but %d MACs have work for %d", npu->decoders, npu->macs, most);
}

bool npu_read_fields(Arena *arena, const cJSON *root, const NpuConfig *base, NpuConfig *npu, Error *error) {
    *npu = base ? *base : (NpuConfig){0};
    if (!read_identity(arena, root, npu, error) || !check_keys(arena, root, npu, base, error))
        return false;
    if ((base && base->generation != npu->generation) ||
        (npu->product == PRODUCT_U85) != (npu->generation == GENERATION_U85))
        return FAIL(error, "generation is %s, which is not that of its product or its base",
                    generation_keys[npu->generation]);
    for (int i = 0; i < npu_field_count; i++)
        if (!read_field(root, &npu_fields[i], npu, error))
            return false;
    for (int i = 0; i < PARAMETER_COUNT; i++)
        if (npu_has_parameter(npu, i) && !read_parameter(root, &parameter_rows[i], &npu->parameters[i], error))
            return false;
    return npu->generation == GENERATION_U55 ? check_u55_generation(root, npu, error) : check_u85(npu, error);
}

const char *npu_write_fields(Arena *arena, const NpuConfig *npu) {
    cJSON *root = json_owned(arena, cJSON_CreateObject());
    json_add_real(root, "version", FORMAT_VERSION);
    json_add_text(root, "name", npu->name);
    json_add_text(root, "generation", generation_keys[npu->generation]);
    json_add_text(root, "product", product_keys[npu->product]);
    for (int i = 0; i < npu_field_count; i++)
        if (npu_has_field(npu, &npu_fields[i]))
            json_add_real(root, npu_fields[i].key, npu_field_value(npu, &npu_fields[i]));
    for (int i = 0; i < PARAMETER_COUNT; i++)
        if (npu_has_parameter(npu, i))
            json_add_real(root, parameter_rows[i].name, npu->parameters[i]);
    return json_text(arena, root);
}
