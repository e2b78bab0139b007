#include "common/image/payload.h"
#include "common/target/npu_fields.h"
#include "common/target/npu_file.h"

#include "common/base/integers.h"

#include <criterion/criterion.h>
#include <string.h>

static const NpuConfig *loaded(Arena *arena, const char *name) {
    Error error;
    const NpuConfig *npu = npu_load(arena, name, &error);
    cr_assert(npu, "%s: %s", name, error.message);
    return npu;
}

static void assert_same_values(const NpuConfig *a, const NpuConfig *b) {
    cr_assert(a->generation == b->generation && a->product == b->product);
    for (int i = 0; i < npu_field_count; i++)
        cr_assert_eq(npu_field_value(a, &npu_fields[i]), npu_field_value(b, &npu_fields[i]), "%s", npu_fields[i].key);
    for (int i = 0; i < PARAMETER_COUNT; i++)
        cr_assert_eq(a->parameters[i], b->parameters[i], "%s", parameter_rows[i].name);
}

Test(npu_file, a_real_npu_is_its_file_and_a_copy_is_never_taken_for_it) {
    Arena arena = {0};
    for (const NpuConfig *real = npu_configs; real < npu_configs + npu_config_count; real++) {
        const NpuConfig *copy = loaded(&arena, arena_printf(&arena, "models/npus/%s.json", real->name));
        assert_same_values(real, copy);
        cr_assert(copy->is_custom && !real->is_custom && !npu_same(real, copy));
        cr_assert_str_eq(copy->name, arena_printf(&arena, "%s (uncalibrated)", real->name));
        cr_assert_null(npu_config_from_word(copy->config_word));
        cr_assert(real == npu_configs || npu_compare_sizes(real - 1, real) != 0);
    }
    arena_free(&arena);
}

Test(npu_file, macs_and_the_micro_block_follow_from_each_other) {
    Arena arena = {0};
    const NpuConfig *grown = loaded(&arena, "{\"base\": \"ethos-u55-256\", \"macs\": 512}");
    cr_assert(grown->micro_block.height == 2 && grown->micro_block.width == 4 && grown->banks == 48);
    cr_assert_eq(loaded(&arena, "{\"base\": \"ethos-u55-128\", \"micro_block_width\": 1}")->macs, 64);
    cr_assert_eq(loaded(&arena, "{\"base\": \"ethos-u65-512\", \"cores\": 1}")->macs, 256);
    arena_free(&arena);
}

Test(npu_file, faults_are_named) {
    static const char *const cases[][2] = {
        {"\"bank\": 32", "did you mean 'banks'"},
        {"\"banks\": 16", "need 40"},
        {"\"banks\": 64", "banks"},
        {"\"macs\": 96", "power of two"},
        {"\"macs\": 2048", "from 32 to 1024"},
        {"\"macs\": 64, \"micro_block_width\": 4", "make 512"},
        {"\"cores\": 2", "second core"},
        {"\"decoder_rate\": 0", "from 0.01"},
        {"\"name\": \"a*/b\"", "name must be"},
        {"\"version\": 2", "version"},
    };
    Arena arena = {0};
    Error error;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(
            npu_load(&arena, arena_printf(&arena, "{\"base\": \"ethos-u55-256\", %s}", cases[i][0]), &error));
        cr_assert(strstr(error.message, cases[i][1]), "%s: %s", cases[i][0], error.message);
    }
    cr_assert_null(npu_load(&arena, "{\"banks\": 32}", &error));
    cr_assert(strstr(error.message, "or a base"));
    cr_assert_null(npu_from_spec(&arena, "models/npus/ethos-u55-32.json", &error));
    arena_free(&arena);
}

Test(npu_file, a_payload_carries_a_custom_npu) {
    static const uint32_t stop = 0xFFFF0000;
    const char *changes[] = {"banks=32", "decoder_rate=0.01"};
    Arena arena = {0};
    Error error;
    const NpuConfig *npu = npu_with_changes(&arena, npu_config_named("ethos-u55-128"),
                                            &(StringList){.items = changes, .count = 2}, &error);
    cr_assert_str_eq(npu->name, "ethos-u55-128 banks=32 decoder_rate=0.01 (uncalibrated)");
    for (int cop2 = 0; cop2 < 2; cop2++) {
        Bytes bytes;
        Payload read;
        cr_assert(payload_write(&arena, &(Payload){npu, {(const void *)&stop, 4}, .cop2 = cop2}, &bytes, &error));
        cr_assert(payload_read(&arena, bytes, &read, &error), "%s", error.message);
        cr_assert(npu_same(read.npu, npu) && read.commands.size == 4);
        assert_same_values(read.npu, npu);
        cr_assert_not(payload_check_npu(read.npu, npu_config_named("ethos-u55-128"), &error));
        for (size_t size = 0; size + 4 < bytes.size; size += 7)
            cr_assert_not(payload_read(&arena, (Bytes){bytes.data, size}, &read, &error));
    }
    arena_free(&arena);
}
