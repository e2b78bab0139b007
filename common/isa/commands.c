#include "common/isa/commands.h"

#include "common/isa/generation.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t gather_bits(uint64_t raw, uint64_t mask) {
    int low = __builtin_ctzll(mask);
    uint64_t run = mask >> low;
    if ((run & (run + 1)) == 0)
        return (raw & mask) >> low;
    return (raw >> low & 1) | gather_bits(raw, mask & (mask - 1)) << 1;
}

// Bits of `value` that have no place in the mask are lost.
static uint64_t scatter_bits(uint64_t value, uint64_t mask) {
    int low = __builtin_ctzll(mask);
    uint64_t run = mask >> low;
    if ((run & (run + 1)) == 0)
        return value << low & mask;
    return (value & 1) << low | scatter_bits(value >> 1, mask & (mask - 1));
}

static int64_t sign_extend(uint64_t value, int bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

int64_t field_get(const NpuConfig *npu, const Field *field, bool is_signed, uint64_t raw) {
    uint64_t bits = gather_bits(raw, field->mask);
    switch (field->kind) {
    case FIELD_MINUS_ONE:
        return (int64_t)bits + 1;
    case FIELD_ELEMENT:
        return is_signed ? sign_extend(bits, 16) : (int64_t)bits;
    case FIELD_SIGNED:
        return sign_extend(bits, __builtin_popcountll(field->mask));
    case FIELD_OFFSET:
        return (int64_t)(bits & ((1ULL << npu->address_bits) - 1));
    case FIELD_STRIDE:
        return sign_extend(bits, npu->address_bits);
    default:
        return (int64_t)bits;
    }
}

bool field_put(const NpuConfig *npu, const Field *field, bool is_signed, int64_t value, uint64_t *raw) {
    uint64_t bits = scatter_bits((uint64_t)value - (field->kind == FIELD_MINUS_ONE), field->mask);
    if (field_get(npu, field, is_signed, bits) != value || (field->kind == FIELD_CHOICE && !field->choices[value]))
        return false;
    *raw |= bits;
    return true;
}

int npu_command_count(const NpuConfig *npu) {
    return generation_of(npu)->commands->count;
}

const CommandInfo *command_info(const NpuConfig *npu, int id) {
    return &generation_of(npu)->commands->table[id];
}

void index_commands(const CommandSet *set, CommandIndex *index) {
    for (int id = 0; id < set->count; id++)
        index->ids[command_words(&set->table[id]) - 1][set->table[id].code % OPCODE_COUNT] = (uint8_t)id;
}

bool command_read(const NpuConfig *npu, const uint32_t *words, int word_count, int position, StreamCommand *command,
                  Error *error) {
    const CommandSet *set = generation_of(npu)->commands;
    uint32_t word = words[position];
    int id = set->index->ids[(word & PAYLOAD_FLAG) != 0][word % OPCODE_COUNT];
    const CommandInfo *info = &set->table[id];
    if (info->code != (word & 0xFFFF))
        return FAIL_CHECK(error, "word %d: 0x%08" PRIx32 " is not an %s command", position, word, set->name);
    *command = (StreamCommand){.id = id, .words = command_words(info), .raw = word >> 16};
    if (command->words == 1)
        return true;
    if (position + 1 >= word_count)
        return FAIL_CHECK(error, "word %d (%s): the stream ends before the command's second word", position,
                          info->name);
    command->raw = command->raw << 32 | words[position + 1];
    return true;
}

void command_write(const CommandInfo *info, uint64_t raw, uint32_t *words) {
    if (command_words(info) == 2) {
        words[1] = (uint32_t)raw;
        raw >>= 32;
    }
    words[0] = (uint32_t)raw << 16 | info->code;
}

void registers_replay(const NpuConfig *npu, RegisterFile *registers, const uint32_t *words, int word_count, int from,
                      int to) {
    StreamCommand command;
    Error unreadable;
    for (int at = from; at < to && at < word_count; at += command.words) {
        if (!command_read(npu, words, word_count, at, &command, &unreadable))
            return;
        registers_apply(registers, &command, at);
    }
}

int command_fields(const NpuConfig *npu, const RegisterFile *registers, int id, uint64_t raw,
                   FieldValue values[MAX_FIELDS]) {
    const CommandSet *set = generation_of(npu)->commands;
    int count = 0;
    for (const Field *field = set->table[id].fields; count < MAX_FIELDS && field->name; field++, count++) {
        bool is_signed = field->kind == FIELD_ELEMENT && set->holds_signed_element(npu, registers, id);
        int64_t value = field_get(npu, field, is_signed, raw);
        values[count] = (FieldValue){.name = field->name, .value = value};
        if (field->kind == FIELD_CHOICE)
            values[count].choice = field->choices[value] ? field->choices[value] : "reserved";
    }
    return count;
}

char *command_text(const NpuConfig *npu, const RegisterFile *registers, int id, uint64_t raw,
                   char text[COMMAND_TEXT_SIZE]) {
    FieldValue values[MAX_FIELDS];
    int count = command_fields(npu, registers, id, raw, values);
    int length = 0;
    text[0] = '\0';
    for (int i = 0; i < count; i++) {
        if (count > 1)
            length += snprintf(text + length, COMMAND_TEXT_SIZE - length, "%s%s=", i ? " " : "", values[i].name);
        if (values[i].choice)
            length += snprintf(text + length, COMMAND_TEXT_SIZE - length, "%s", values[i].choice);
        else
            length += snprintf(text + length, COMMAND_TEXT_SIZE - length, "%" PRId64, values[i].value);
    }
    return text;
}
