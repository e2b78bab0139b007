#include "common/assembly/syntax.h"

#include "common/assembly/assembly.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <string.h>

#define SPACES " \t\r"

AsmLine asm_next_line(char **rest, int number) {
    char *start = strsep(rest, "\n"), *after;
    start[strcspn(start, "#;")] = 0;
    AsmLine line = {0};
    for (char *word = strtok_r(start, SPACES, &after); word && line.count < MAX_LINE_WORDS;
         word = strtok_r(NULL, SPACES, &after))
        line.words[line.count++] = (AsmWord){word, number, (int)(word - start) + 1};
    return line;
}

static bool parse_choice(Arena *arena, const Field *field, AsmWord word, int64_t *value, Error *error) {
    StringList names = {0};
    for (*value = 0; *value < INT64_C(1) << __builtin_popcountll(field->mask); ++*value) {
        const char *name = field->choices[*value];
        if (name && text_same_name(name, word.text))
            return true;
        if (name)
            PUSH(arena, &names, name);
    }
    return FAIL_AT(error, word, "%s cannot be '%.40s'; %s", field->name, word.text,
                   text_suggestion(arena, word.text, names.items, names.count));
}

static bool refuse_range(const NpuConfig *npu, const Field *field, bool is_signed, AsmWord word, Error *error) {
    bool is_address = field->kind == FIELD_OFFSET || field->kind == FIELD_STRIDE;
    int64_t values = INT64_C(1) << (is_address ? npu->address_bits : __builtin_popcountll(field->mask));
    bool has_sign =
        field->kind == FIELD_SIGNED || field->kind == FIELD_STRIDE || (field->kind == FIELD_ELEMENT && is_signed);
    int64_t least = has_sign ? -values / 2 : field->kind == FIELD_MINUS_ONE;
    return FAIL_AT(error, word, "%s must be a whole number from %" PRId64 " to %" PRId64 ", and is '%.40s'",
                   field->name, least, least + values - 1, word.text);
}

static bool parse_value(Arena *arena, const NpuConfig *npu, const Field *field, bool is_signed, AsmWord word,
                        uint64_t *raw, Error *error) {
    int64_t value;
    if (field->kind == FIELD_CHOICE)
        return parse_choice(arena, field, word, &value, error) && field_put(npu, field, false, value, raw);
    return (text_to_integer(word.text, &value) && field_put(npu, field, is_signed, value, raw)) ||
           refuse_range(npu, field, is_signed, word, error);
}

static bool parse_raw(const CommandInfo *info, const AsmLine *line, uint64_t *raw, Error *error) {
    int bits = command_words(info) == 2 ? 48 : 16;
    int64_t value;
    if (!text_to_integer(line->words[1].text + strlen("raw="), &value) || value < 0 || value >> bits)
        return FAIL_AT(error, line->words[1], "raw must be a number of at most %d bits", bits);
    *raw = (uint64_t)value;
    return line->count == 2 || FAIL_AT(error, line->words[2], "raw gives all the fields, so nothing may follow it");
}

// Finds the field that a word is for, and leaves the word at its value. A lone field needs no name.
static bool find_field(Arena *arena, const char *const *names, int count, AsmWord *word, int *field, Error *error) {
    const char *equals = strchr(word->text, '=');
    *field = 0;
    if (!count)
        return FAIL_AT(error, *word, "this command has no fields; each register takes a line of its own");
    if (!equals)
        return count == 1 || FAIL_AT(error, *word, "this command has several fields, so write each as NAME=VALUE");
    int length = (int)(equals - word->text);
    const char *name = arena_printf(arena, "%.*s", length, word->text);
    if ((*field = text_index(name, names, count)) < 0)
        return FAIL_AT(error, *word, "there is no field '%.40s'; %s", name, text_suggestion(arena, name, names, count));
    *word = (AsmWord){equals + 1, word->line, word->column + length + 1};
    return true;
}

bool asm_parse_fields(Arena *arena, const NpuConfig *npu, const CommandInfo *info, const AsmLine *line, bool is_signed,
                      uint64_t *raw, AsmWord *label, Error *error) {
    int count = 0, target = branch_target_field(info);
    if (target < 0 && line->count > 1 && strncmp(line->words[1].text, "raw=", strlen("raw=")) == 0)
        return parse_raw(info, line, raw, error);
    const char *names[MAX_FIELDS];
    bool given[MAX_FIELDS] = {0};
    for (; count < MAX_FIELDS && info->fields[count].name; count++)
        names[count] = count == target ? "to" : info->fields[count].name;
    *raw = 0;
    for (int i = 1, field; i < line->count; i++) {
        AsmWord word = line->words[i];
        if (!find_field(arena, names, count, &word, &field, error))
            return false;
        if (given[field])
            return FAIL_AT(error, line->words[i], "%s is given twice", names[field]);
        given[field] = true;
        if (field == target)
            *label = word;
        else if (!parse_value(arena, npu, &info->fields[field], is_signed, word, raw, error))
            return false;
    }
    for (int field = 0; field < count; field++)
        if (!given[field])
            return FAIL_AT(error, line->words[0], "%s lacks its field %s", line->words[0].text, names[field]);
    return true;
}
