#include "common/image/payload.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/target/npu_file.h"

#include <inttypes.h>
#include <string.h>

enum { ACTION_CONFIGURATION = 1, ACTION_COMMANDS = 2, ACTION_NOTHING = 5 };
enum { CONFIGURATION_RELEASE = 0x00100000, MAX_COP1_WORDS = (1 << 24) - 1 };

// The header of a COP2 payload with one entry, in words.
enum {
    COP2_VERSION = 1,
    COP2_SIZE = 2, // two words
    COP2_ENTRY_KIND = 4,
    COP2_ENTRY_SIZE,
    COP2_METADATA_SIZE,
    COP2_METADATA_TAG,
    COP2_METADATA_VERSION,
    COP2_BODY_SIZE,
    COP2_CONFIG,
    COP2_ID,
    COP2_ADDRESSING,
    COP2_CACHE_SIZE, // two words
    COP2_PADDING = 15,
    COP2_HEADER_WORDS,
};
enum { ENTRY_COMMANDS = 1, ADDRESSING_ARENA = 1, ADDRESSING_SEPARATE = 2 };

static uint32_t word_at(Bytes bytes, size_t index) {
    uint32_t word;
    memcpy(&word, bytes.data + 4 * index, 4);
    return word;
}

static uint32_t tag(const char *letters) {
    return word_at((Bytes){(const uint8_t *)letters, 4}, 0);
}

bool is_payload(Bytes bytes) {
    return bytes.size >= 4 && (word_at(bytes, 0) == tag("COP1") || word_at(bytes, 0) == tag("COP2"));
}

// A custom NPU's description follows the commands, as text that is padded with zeros.
static bool read_custom_npu(Arena *arena, Bytes bytes, Payload *payload, Error *error) {
    const uint8_t *text = payload->commands.data + payload->commands.size;
    size_t size = (size_t)(bytes.data + bytes.size - text);
    if (size == 0 || *text != '{' || !memchr(text, 0, size))
        return FAIL(error, "it was compiled for a custom NPU, whose description is missing or cut short");
    payload->npu = npu_from_spec(arena, (const char *)text, error);
    return payload->npu || FAIL_IN(error, "the description of its custom NPU");
}

static bool is_custom_word(uint32_t word) {
    return word >> 28 == CUSTOM_PRODUCT_CODE;
}

static bool read_npu(uint32_t word, Payload *payload, Error *error) {
    payload->npu = npu_config_from_word(word);
    return payload->npu || FAIL(error, "its configuration word 0x%08" PRIx32 " names no Ethos-U55, U65 or U85", word);
}

static bool read_cop1(Arena *arena, Bytes bytes, Payload *payload, Error *error) {
    bool is_custom = false;
    size_t words = bytes.size / 4;
    for (size_t at = 1; at < words;) {
        uint32_t word = word_at(bytes, at++), action = word & 0xFF;
        size_t length = action == ACTION_COMMANDS        ? word >> 16 | (word & 0xFF00) << 8
                        : action == ACTION_CONFIGURATION ? 2
                                                         : 0;
        if (length > words - at)
            return FAIL(error, "the driver payload is cut short: word %zu announces %zu more words, and %zu follow",
                        at - 1, length, words - at);
        if (action == ACTION_COMMANDS) {
            if (payload->commands.data)
                return FAIL(error, "the driver payload holds more than one command stream; run each on its own");
            payload->commands = (Bytes){bytes.data + 4 * at, 4 * length};
            if (is_custom)
                return read_custom_npu(arena, bytes, payload, error);
        } else if (action == ACTION_CONFIGURATION) {
            is_custom = is_custom_word(word_at(bytes, at));
            if (!is_custom && !read_npu(word_at(bytes, at), payload, error))
                return false;
        } else if (word == 0 && payload->commands.data) {
            break; // the padding of an aligned array
        } else if (action != ACTION_NOTHING) {
            return FAIL(error, "word %zu of the driver payload has the unknown action %" PRIu32, at - 1, action);
        }
        at += length;
    }
    if (is_custom && payload->commands.data)
        return FAIL(error, "the driver payload names a custom NPU only after its commands");
    return payload->commands.data || FAIL(error, "the driver payload holds no command stream");
}

static bool read_cop2(Arena *arena, Bytes bytes, Payload *payload, Error *error) {
    if (bytes.size < 4 * (size_t)COP2_PADDING)
        return FAIL(error, "the COP2 payload is cut short within its header");
    uint32_t version = word_at(bytes, COP2_VERSION) & 0xFFFF;
    if (version != 1)
        return FAIL(error, "the COP2 payload has version %" PRIu32 ", and npusim reads version 1", version);
    if (word_at(bytes, COP2_ENTRY_KIND) != ENTRY_COMMANDS || word_at(bytes, COP2_METADATA_TAG) != tag("VEUM"))
        return FAIL(error, "the COP2 payload does not start with a command stream entry");
    uint64_t start = 4 * (uint64_t)COP2_METADATA_TAG + word_at(bytes, COP2_METADATA_SIZE);
    uint64_t end = 4 * (uint64_t)COP2_METADATA_SIZE + word_at(bytes, COP2_ENTRY_SIZE);
    if (start < 4 * (uint64_t)COP2_PADDING || start > end || end > bytes.size || (start | end) % 4 != 0)
        return FAIL(error,
                    "the COP2 payload is damaged: it puts its commands at bytes %" PRIu64 " to %" PRIu64 " of %zu",
                    start, end, bytes.size);
    payload->cop2 = true;
    payload->commands = (Bytes){bytes.data + start, end - start};
    payload->separate_io_regions = word_at(bytes, COP2_ADDRESSING) == ADDRESSING_SEPARATE;
    memcpy(&payload->cache_bytes, bytes.data + 4 * (size_t)COP2_CACHE_SIZE, 8);
    uint32_t word = word_at(bytes, COP2_CONFIG);
    return is_custom_word(word) ? read_custom_npu(arena, bytes, payload, error) : read_npu(word, payload, error);
}

bool payload_read(Arena *arena, Bytes bytes, Payload *payload, Error *error) {
    *payload = (Payload){0};
    if (!is_payload(bytes))
        return FAIL(error, "the driver payload starts with neither COP1 nor COP2");
    return (word_at(bytes, 0) == tag("COP1") ? read_cop1 : read_cop2)(arena, bytes, payload, error);
}

static size_t write_cop1_header(const Payload *payload, uint32_t *header) {
    uint32_t words = payload->commands.size / 4;
    size_t at = 0;
    header[at++] = tag("COP1");
    if (payload->npu) {
        header[at++] = CONFIGURATION_RELEASE | ACTION_CONFIGURATION;
        header[at++] = payload->npu->config_word;
        header[at++] = generation_of(payload->npu)->architecture;
    }
    while (at % 4 != 3)
        header[at++] = ACTION_NOTHING;
    header[at++] = words << 16 | words >> 16 << 8 | ACTION_COMMANDS;
    return 4 * at;
}

static size_t write_cop2_header(const Payload *payload, uint32_t *header) {
    uint32_t words = COP2_HEADER_WORDS + payload->commands.size / 4;
    header[0] = tag("COP2");
    header[COP2_VERSION] = 1;
    header[COP2_SIZE] = 4 * (words - COP2_ENTRY_KIND);
    header[COP2_ENTRY_KIND] = ENTRY_COMMANDS;
    header[COP2_ENTRY_SIZE] = 4 * (words - COP2_METADATA_SIZE);
    header[COP2_METADATA_SIZE] = 4 * (COP2_HEADER_WORDS - COP2_METADATA_TAG);
    header[COP2_METADATA_TAG] = tag("VEUM");
    header[COP2_METADATA_VERSION] = 1;
    header[COP2_BODY_SIZE] = 4 * (COP2_PADDING - COP2_CONFIG);
    header[COP2_CONFIG] = payload->npu->config_word;
    header[COP2_ID] = generation_of(payload->npu)->architecture;
    header[COP2_ADDRESSING] = payload->separate_io_regions ? ADDRESSING_SEPARATE : ADDRESSING_ARENA;
    memcpy(&header[COP2_CACHE_SIZE], &payload->cache_bytes, 8);
    header[COP2_PADDING] = UINT32_MAX;
    return 4 * (size_t)COP2_HEADER_WORDS;
}

bool payload_write(Arena *arena, const Payload *payload, Bytes *bytes, Error *error) {
    if (payload->commands.size / 4 > MAX_COP1_WORDS)
        return FAIL_CHECK(error, "the command stream has %zu words, and a driver takes at most %d",
                          payload->commands.size / 4, MAX_COP1_WORDS);
    uint32_t header[COP2_HEADER_WORDS] = {0};
    size_t header_size = (payload->cop2 ? write_cop2_header : write_cop1_header)(payload, header);
    size_t end = header_size + payload->commands.size;
    size_t description_size = payload->npu && payload->npu->is_custom ? strlen(payload->npu->spec) + 1 : 0;
    size_t size = end + (size_t)round_up((int64_t)description_size, 4);
    uint8_t *data = arena_alloc(arena, size);
    memcpy(data, header, header_size);
    if (payload->commands.size > 0)
        memcpy(data + header_size, payload->commands.data, payload->commands.size);
    if (description_size > 0)
        memcpy(data + end, payload->npu->spec, description_size);
    *bytes = (Bytes){data, size};
    return true;
}

bool payload_check_npu(const NpuConfig *compiled_for, const NpuConfig *actual, Error *error) {
    if (npu_same(compiled_for, actual))
        return true;
    if (compiled_for->is_custom || actual->is_custom)
        return FAIL(error,
                    "it was compiled for %s, whose description is not that of %s; compile the source model again",
                    compiled_for->name, actual->name);
    Arena arena = {0};
    const char *fields = "";
    if (compiled_for->product != actual->product)
        fields = ", product";
    if (compiled_for->macs != actual->macs)
        fields = arena_printf(&arena, "%s, MACs per cycle (%d and %d)", fields, compiled_for->macs, actual->macs);
    int own_kib = internal_memory(compiled_for).bytes * compiled_for->cores / 1024;
    int actual_kib = internal_memory(actual).bytes * actual->cores / 1024;
    if (compiled_for->generation == actual->generation && own_kib != actual_kib)
        fields =
            arena_printf(&arena, "%s, %s (%d and %d KiB)", fields, internal_memory_name(actual), own_kib, actual_kib);
    error_set(error, ERROR_REQUEST,
              "it was compiled for %s (configuration word 0x%08" PRIx32 "), not for %s (0x%08" PRIx32
              "); they differ in%s. Compile the source model for %s, or run this file on %s",
              compiled_for->name, compiled_for->config_word, actual->name, actual->config_word, fields + 1,
              actual->name, compiled_for->name);
    arena_free(&arena);
    return false;
}
