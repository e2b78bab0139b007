#include "common/image/payload.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <string.h>

static const uint32_t stop[] = {0xFFFF0000};

static Bytes written(Arena *arena, Payload payload) {
    Bytes bytes;
    Error error;
    cr_assert(payload_write(arena, &payload, &bytes, &error));
    return bytes;
}

Test(payload, cop1_has_the_words_that_the_driver_expects) {
    static const uint32_t wanted[] = {0x31504F43, 0x00100001, 0x00001807, 0x10066001, 5, 5, 5, 0x00010002, 0xFFFF0000};
    Arena arena = {0};
    Bytes bytes = written(&arena, (Payload){npu_config_named("ethos-u55-128"), .commands = {(const void *)stop, 4}});
    cr_assert_eq(bytes.size, sizeof wanted);
    cr_assert_arr_eq(bytes.data, wanted, sizeof wanted);
    arena_free(&arena);
}

Test(payload, both_formats_round_trip_and_refuse_every_cut) {
    Arena arena = {0};
    Bytes commands = {arena_alloc(&arena, 4 * (size_t)70000), 4 * (size_t)70000}; // more words than 16 bits count
    for (int i = 0; i < 2 * NPUS_BEFORE_U85; i++) {
        bool cop2 = i % 2;
        Payload given = {&npu_configs[i / 2], commands, cop2, cop2 && i > 4, cop2 ? 393216 : 0}, read;
        Bytes bytes = written(&arena, given);
        Error error;
        cr_assert(payload_read(&arena, bytes, &read, &error), "%s", error.message);
        cr_assert(read.npu == given.npu && read.cop2 == cop2 && read.separate_io_regions == given.separate_io_regions &&
                  read.cache_bytes == given.cache_bytes && read.commands.size == commands.size);
        cr_assert_eq(read.commands.data - bytes.data, cop2 ? 64 : 32);
        for (size_t size = 0; size < 80; size += 3)
            cr_assert_not(payload_read(&arena, (Bytes){bytes.data, size}, &read, &error));
    }
    arena_free(&arena);
}

static const char *refusal(const uint32_t *words, size_t size, Error *error) {
    Payload payload;
    cr_assert_not(payload_read(&(Arena){0}, (Bytes){(const void *)words, size}, &payload, error));
    return error->message;
}

Test(payload, other_npus_and_actions_are_refused_by_name) {
    Error error;
    const uint32_t unknown[] = {0x31504F43, 1, 0x1234, 0};
    const uint32_t debug[] = {0x31504F43, 3}, twice[] = {0x31504F43, 2, 2};
    assert_contains(refusal(unknown, sizeof unknown, &error), "0x00001234");
    assert_contains(refusal(debug, sizeof debug, &error), "unknown action 3");
    assert_contains(refusal(twice, sizeof twice, &error), "more than one");
}

Test(payload, a_mismatch_names_both_npus_and_the_fields) {
    Error error;
    cr_assert_not(payload_check_npu(npu_config_named("ethos-u55-256"), npu_config_named("ethos-u65-256"), &error));
    assert_contains(error.message, "ethos-u55-256 (configuration word 0x00003008), not for ethos-u65-256");
    assert_contains(error.message, "differ in product.");
}
