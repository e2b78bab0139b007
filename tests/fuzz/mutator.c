// Random bytes rarely leave a model valid. These mutations change one number or name, and so get past validation.
#include "common/base/random.h"
#include "common/graph/rules.h"

#include <stdio.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static const int32_t edges[] = {-129,   -128,  15,    16,      17,      31,        32,       33,
                                64,     65,    127,   128,     255,     256,       257,      32767,
                                -32768, 65535, 65537, 1 << 20, 1 << 30, INT32_MAX, INT32_MIN};
static const float scales[] = {1e-38F, 1e-20F, 1e-9F, 1e-5F, 0x1p-15F, 0x1p-8F, 0.5F, 1, 300, 1e9F, 3e38F, -0.01F};

static int32_t any_integer(Random *random) {
    return random_next(random) % 3 ? (int32_t)random_between(random, -2, 9)
                                   : edges[random_between(random, 0, COUNT_OF(edges) - 1)];
}

static float any_scale(Random *random) {
    return scales[random_between(random, 0, COUNT_OF(scales) - 1)];
}

static size_t change_word(Random *random, uint8_t *data, size_t size) {
    uint8_t *word = data + 4 * random_between(random, 0, (int64_t)size / 4 - 1);
    float real;
    memcpy(&real, word, sizeof real);
    if (real > 1e-12F && real < 1e6F)
        memcpy(word, &(float){any_scale(random)}, 4);
    else
        memcpy(word, &(int32_t){any_integer(random)}, random_next(random) % 4 ? 4 : 2);
    return size;
}

static bool is_among(uint8_t letter, const char *letters) {
    return letter && strchr(letters, letter);
}

// Replaces the next number or operator's name after a random place.
static size_t change_token(Random *random, uint8_t *data, size_t size, size_t room) {
    static const char digits[] = "-.0123456789", capitals[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    size_t start = (size_t)random_between(random, 1, (int64_t)size - 1);
    while (start < size && !(is_among(data[start], digits) && is_among(data[start - 1], ":[,")) &&
           !(data[start] >= 'A' && data[start] <= 'Z' && data[start - 1] == '"'))
        start++;
    if (start == size)
        return size;
    bool name = data[start - 1] == '"';
    size_t end = start;
    while (end < size && is_among(data[end], name ? capitals : digits))
        end++;
    char token[64];
    OpCode code = OP_CUSTOM;
    while (name && !operator_rule(code))
        code = (OpCode)random_between(random, 0, OP_CODE_COUNT - 1);
    size_t length = (size_t)(name ? snprintf(token, sizeof token, "%s", op_code_name(code))
                             : memchr(data + start, '.', end - start)
                                 ? snprintf(token, sizeof token, "%.3e", (double)any_scale(random))
                                 : snprintf(token, sizeof token, "%d", any_integer(random)));
    if (size - (end - start) + length > room)
        return size;
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, token, length);
    return size - (end - start) + length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    Random random = {seed};
    if (size < 8 || random_next(&random) % 3 == 0)
        return LLVMFuzzerMutate(data, size, room);
    return data[0] == '{' ? change_token(&random, data, size, room) : change_word(&random, data, size);
}
