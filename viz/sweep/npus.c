#include "viz/sweep/npus.h"

#include "common/target/npu_file.h"
#include "viz/report/terminal.h"

#include <string.h>

enum { MAX_NPUS = 10000 };

// One --npu-field.
typedef struct {
    StringList changes; // "banks=24", "banks=48"
    bool *used;         // whether a change is in any valid NPU
    const char **why;   // and if it is not, the reason
} VariedField;

typedef LIST(VariedField) VariedFields;

static bool read_field(Arena *arena, const char *text, VariedField *field, Error *error) {
    const char *separator = strchr(text, '=');
    if (!separator)
        return FAIL(error, "'%.100s' is not a key and its values, such as banks=24,48", text);
    int key_length = (int)(separator - text);
    *field = (VariedField){0};
    for (; separator; separator = strchr(separator + 1, ','))
        PUSH(arena, &field->changes,
             arena_printf(arena, "%.*s=%.*s", key_length, text, (int)strcspn(separator + 1, ","), separator + 1));
    field->used = NEW_ARRAY(arena, bool, field->changes.count);
    field->why = NEW_ARRAY(arena, const char *, field->changes.count);
    return true;
}

// The digits of `combination` choose a value of each field, and the last field varies fastest.
static int choice_of(const VariedFields *fields, int field, int combination) {
    for (int later = field + 1; later < fields->count; later++)
        combination /= fields->items[later].changes.count;
    return combination % fields->items[field].changes.count;
}

static const NpuConfig *combine(Arena *arena, const NpuConfig *base, VariedFields *fields, int combination,
                                Error *error) {
    StringList changes = {0};
    for (int i = 0; i < fields->count; i++)
        PUSH(arena, &changes, fields->items[i].changes.items[choice_of(fields, i, combination)]);
    const NpuConfig *npu = npu_with_changes(arena, base, &changes, error);
    if (!npu)
        error_prefix(error, "%s", base->name);
    const char *why = npu ? NULL : arena_printf(arena, "%s", error->message);
    for (int i = 0; i < fields->count; i++) {
        int choice = choice_of(fields, i, combination);
        fields->items[i].used[choice] |= npu != NULL;
        fields->items[i].why[choice] = why;
    }
    return npu;
}

// A value that works in no combination is a mistake.
static bool check_all_used(const VariedFields *fields, Error *error) {
    FOR_EACH (field, fields)
        for (int i = 0; i < field->changes.count; i++)
            if (!field->used[i])
                return FAIL(error, "%s", field->why[i]);
    return true;
}

static bool vary(Arena *arena, const SweepArguments *given, StringList *npus, Error *error) {
    VariedFields fields = {0};
    int64_t combinations = 1;
    FOR_EACH (text, &given->npu_fields) {
        VariedField field;
        if (!read_field(arena, *text, &field, error))
            return false;
        PUSH(arena, &fields, field);
        combinations *= field.changes.count;
        if (combinations * given->npus.count > MAX_NPUS)
            return FAIL(error, "that is more than the %d NPUs that a sweep may have; split it", MAX_NPUS);
    }
    const char *skipped_why = NULL;
    FOR_EACH (name, &given->npus) {
        const NpuConfig *base = npu_load(arena, *name, error);
        if (!base)
            return false;
        for (int combination = 0; combination < combinations; combination++) {
            const NpuConfig *npu = combine(arena, base, &fields, combination, error);
            if (npu)
                PUSH(arena, npus, npu->spec);
            else
                skipped_why = arena_printf(arena, "%s", error->message);
        }
    }
    if (!check_all_used(&fields, error))
        return false;
    if (skipped_why && given->job < 0)
        say_note("leaving out %d of the NPUs, such as this: %s", (int)combinations * given->npus.count - npus->count,
                 skipped_why);
    return true;
}

bool list_npus(Arena *arena, const SweepArguments *given, StringList *npus, Error *error) {
    if (!given->npu_fields.count) {
        *npus = given->npus.count ? given->npus : npu_names(arena);
        return true;
    }
    *npus = (StringList){0};
    if (!given->npus.count)
        return FAIL(error, "--npu-field needs --accelerator-config, to name the NPUs that it changes");
    return vary(arena, given, npus, error) || FAIL_IN(error, "--npu-field");
}
