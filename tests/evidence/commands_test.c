// The compiler and the simulator share one command table, so an error in it would cancel out. These tests hold it to
// literal words, and say which of its rows Vela's streams bear out.
#include "common/isa/generation.h"
#include "tests/evidence/evidence.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(evidence_words, .init = evidence_open, .fini = sandbox_close);

enum { MAX_WORDS = 1024, STOP_WORD = 0x00000000 };

// One [NPU] section of words.txt.
typedef struct {
    char npu[32];
    bool lacks;
    const char *lines[MAX_WORDS];
    int count;
} Section;

static bool read_section(char **text, Section *section) {
    char *start = strstr(*text, "\n[");
    if (!start)
        return false;
    char *end = strstr(start + 1, "\n[");
    *text = end ? end : start + strlen(start);
    char *rest = arena_printf(sandbox_arena(), "%.*s", (int)(*text - start), start);
    const char *heading = strtok_r(rest, "\n", &rest);
    *section = (Section){.lacks = strstr(heading, " lacks]")};
    cr_assert_eq(sscanf(heading, "[%31[^] ]", section->npu), 1);
    for (char *line; (line = strtok_r(rest, "\n", &rest));)
        if (*line != '#')
            section->lines[section->count++] = line;
    return true;
}

// Writes words.bin: a COP1 payload that names no NPU, with the words of these lines and then a STOP.
static void write_payload(const char *const *lines, int count) {
    uint32_t words[2 * MAX_WORDS + 3] = {0x31504F43};
    uint32_t used = 2;
    for (int i = 0; i < count; i++)
        for (const char *word = lines[i]; strspn(word, "0123456789abcdef") == 8; word += 9)
            words[used++] = (uint32_t)strtoul(word, NULL, 16);
    words[used++] = STOP_WORD;
    words[1] = (used - 2) << 16 | 2;
    sandbox_write("words.bin", (Bytes){(const uint8_t *)words, used * sizeof *words});
}

static const char *single_spaced(const char *text) {
    char *copy = arena_printf(sandbox_arena(), "%s", text), *to = copy;
    for (const char *from = text; *from; from++)
        if (*from != ' ' || from[1] != ' ')
            *to++ = *from;
    *to = '\0';
    return copy;
}

// The streams are not legal, but disasm lists them all the same.
static void assert_listed(const Section *section) {
    write_payload(section->lines, section->count);
    Outcome outcome = shell("npusim disasm words.bin --accelerator-config %s", section->npu);
    cr_assert_not(strstr(outcome.err, "lacks this command"), "%s", outcome.err);
    const char *listing = single_spaced(outcome.out);
    for (int i = 0; i < section->count; i++) {
        listing = strstr(listing, arena_printf(sandbox_arena(), " %s\n", single_spaced(section->lines[i])));
        cr_assert(listing, "the %s's listing lacks \"%s\"\n%s", section->npu, section->lines[i], outcome.err);
    }
}

static void assert_refused(const Section *section) {
    for (int i = 0; i < section->count; i++) {
        write_payload(&section->lines[i], 1);
        assert_contains(fail_with(1, "npusim disasm words.bin --accelerator-config %s", section->npu), "lacks");
    }
}

Test(evidence_words, mean_what_arms_header_says) {
    for (char **path = evidence_paths("evidence/*/words.txt"); *path; path++) {
        Section section;
        for (char *text = (char *)sandbox_text(*path); read_section(&text, &section);)
            (section.lacks ? assert_refused : assert_listed)(&section);
    }
}

static cJSON *member(cJSON *object, const char *key) {
    cJSON *found = cJSON_GetObjectItemCaseSensitive(object, key);
    return found ? found : cJSON_AddObjectToObject(object, key);
}

// Adds each command in a report of disasm to `seen`, as seen[command][field][value].
static void note_commands(cJSON *seen, const cJSON *item) {
    const cJSON *fields = cJSON_GetObjectItemCaseSensitive(item, "fields"), *child;
    if (!fields) {
        cJSON_ArrayForEach(child, item) note_commands(seen, child);
        return;
    }
    cJSON *command = member(seen, text_at(item, "name"));
    cJSON_ArrayForEach(child, fields) {
        const char *number = arena_printf(sandbox_arena(), "%.0f", child->valuedouble);
        member(member(command, child->string), cJSON_IsString(child) ? child->valuestring : number);
    }
}

static const char *field_gaps(const char *command, const Field *field, const cJSON *values) {
    if (field->kind != FIELD_CHOICE)
        return cJSON_GetArraySize(values) > 1 ? "" : arena_printf(sandbox_arena(), "%s %s\n", command, field->name);
    const char *gaps = "";
    for (int value = 0; value < 1 << __builtin_popcountll(field->mask); value++)
        if (field->choices[value] && !cJSON_GetObjectItemCaseSensitive(values, field->choices[value]))
            gaps = arena_printf(sandbox_arena(), "%s%s %s=%s\n", gaps, command, field->name, field->choices[value]);
    return gaps;
}

// A line for each command of the table that was not seen, each choice that was not, and each number that never varied.
static const char *table_gaps(const CommandSet *set, cJSON *seen) {
    const char *gaps = "";
    for (const CommandInfo *info = set->table; info < set->table + set->count; info++) {
        cJSON *command = cJSON_GetObjectItemCaseSensitive(seen, info->name);
        if (!command)
            gaps = arena_printf(sandbox_arena(), "%s%s\n", gaps, info->name);
        for (const Field *field = info->fields; command && field < info->fields + MAX_FIELDS && field->name; field++)
            gaps = arena_printf(sandbox_arena(), "%s%s", gaps,
                                field_gaps(info->name, field, member(command, field->name)));
    }
    return gaps;
}

static void assert_covered(const char *path, const Generation *generation) {
    cJSON *seen = (cJSON *)parse_json("{}");
    Section section;
    for (char *text = (char *)sandbox_text(path); read_section(&text, &section);) {
        write_payload(section.lines, section.count);
        note_commands(seen,
                      parse_json(shell("npusim disasm words.bin --accelerator-config %s --json -", section.npu).out));
    }
    const char *gaps = table_gaps(generation->commands, seen);
    cr_assert(!*gaps, "%s lacks:\n%s", path, gaps);
}

Test(evidence_words, cover_every_command_field_and_choice) {
    assert_covered("evidence/u55/words.txt", &u55_generation);
    assert_covered("evidence/u85/words.txt", &u85_generation);
}

Test(evidence_words, are_the_only_evidence_for_what_is_listed) {
    cJSON *seen = (cJSON *)parse_json("{}");
    for (char **path = evidence_paths(COMPILED_FILES("u55")); *path; path++)
        note_commands(seen, report_of("disasm %s", *path));
    sandbox_write("gaps.txt", test_bytes(table_gaps(u55_generation.commands, seen)));
    succeed("grep '^[A-Z]' evidence/u55/not-in-streams.txt | sort >listed.txt; sort gaps.txt | diff listed.txt -");
}
