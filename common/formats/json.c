#include "common/formats/json.h"

#include "common/base/limits.h"
#include "common/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *likely_cause(const char *text, const char *fault) {
    int depth = 0;
    for (const char *at = text; at < fault; at++)
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    if (depth >= CJSON_NESTING_LIMIT)
        return "it nests deeper than the limit";
    if (!text[strspn(text, " \t\r\n")])
        return "the file is empty";
    if (*fault == '`')
        return "remove the ``` lines of Markdown around it";
    const char *word = fault + (*fault == '-');
    if (strncasecmp(word, "nan", 3) == 0 || strncasecmp(word, "inf", 3) == 0)
        return "a number cannot be NaN or infinite";
    const char *before = fault;
    while (before > text && strchr(" \t\r\n]}", before[-1]))
        before--;
    // cJSON points at the fault or just past it.
    for (const char *at = fault > text ? fault - 1 : fault; at <= fault && *at; at++) {
        if (*at == '/' || *at == '#')
            return "JSON has no comments, but a \"comment\" key is allowed anywhere";
        if (*at == '\'' || *at == '\xE2')
            return "strings need straight double quotes";
    }
    if (before > text && before[-1] == ',' && (before < fault || strchr("]}", *fault)))
        return "look for a comma after the last item";
    return "look for a missing comma, quote or bracket";
}

static void describe_fault(const char *text, const char *fault, Error *error) {
    int line = 1;
    const char *line_start = text;
    for (const char *at = text; at < fault; at++)
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    error_set(error, ERROR_REQUEST, "line %d, column %d: this is not valid JSON; %s", line,
              (int)(fault - line_start) + 1, likely_cause(text, fault));
}

static void delete_item(void *item) {
    cJSON_Delete(item);
}

cJSON *json_owned(Arena *arena, cJSON *item) {
    return arena_own(arena, item, delete_item);
}

void json_free(cJSON *root) {
    heap_unwatch(root);
    cJSON_Delete(root);
}

cJSON *json_parse(Bytes file, Error *error) {
    if (file.size > MAX_JSON_BYTES) {
        error_set(error, ERROR_REQUEST, "a JSON file may have %d MiB at most", (int)(MAX_JSON_BYTES >> 20));
        return NULL;
    }
    Arena arena = {0};
    const char *text = text_decode(&arena, file), *fault = text;
    errno = 0;
    cJSON *root = text ? cJSON_ParseWithOpts(text, &fault, true) : NULL;
    if (root || errno == ENOMEM)
        heap_watch(root, delete_item);
    if (!text)
        error_set(error, ERROR_REQUEST, "this is not a text file; save it as JSON in UTF-8");
    else if (!root)
        describe_fault(text, fault, error);
    else if (!cJSON_IsObject(root)) {
        error_set(error, ERROR_REQUEST, "the file must hold one JSON object, in { }");
        json_free(root);
        root = NULL;
    }
    arena_free(&arena);
    return root;
}

const char *json_text(Arena *arena, const cJSON *item) {
    return arena_own(arena, cJSON_PrintUnformatted(item), cJSON_free);
}

static const cJSON *first_with_key(const cJSON *object, const char *key) {
    const cJSON *item = cJSON_IsObject(object) ? object->child : NULL;
    while (item && !text_same_name(item->string, key))
        item = item->next;
    return item;
}

const cJSON *json_get(const cJSON *object, const char *key) {
    const cJSON *item = first_with_key(object, key);
    return cJSON_IsNull(item) ? NULL : item;
}

static bool fail_unknown(const char *what, const char *word, const char *const *names, int count, Error *error) {
    Arena arena = {0};
    error_set(error, ERROR_REQUEST, "unknown %s '%.100s'; %s", what, word, text_suggestion(&arena, word, names, count));
    arena_free(&arena);
    return false;
}

static bool fail_expected(const cJSON *item, const char *wanted, Error *error) {
    if (item->string)
        return FAIL(error, "\"%s\" must be %s", item->string, wanted);
    return FAIL(error, "expected %s", wanted);
}

bool json_check_keys(const cJSON *object, const char *const *keys, int count, Error *error) {
    if (!cJSON_IsObject(object))
        return fail_expected(object, "an object, in { }", error);
    for (const cJSON *item = object->child; item; item = item->next) {
        if (text_same_name(item->string, "comment"))
            continue;
        if (text_index(item->string, keys, count) < 0)
            return fail_unknown("key", item->string, keys, count, error);
        if (first_with_key(object, item->string) != item)
            return FAIL(error, "\"%s\" is given twice; keep one", item->string);
    }
    return true;
}

bool json_integer(const cJSON *item, int64_t low, int64_t high, int64_t *value, Error *error) {
    if (!item)
        return true;
    // A double holds integers exactly only up to 2^53. Larger ones are written as strings.
    int64_t number = 0;
    bool whole =
        cJSON_IsNumber(item) && fabs(item->valuedouble) <= 0x1p53 && item->valuedouble == floor(item->valuedouble);
    if (whole)
        number = (int64_t)item->valuedouble;
    else
        whole = cJSON_IsString(item) && text_to_integer(item->valuestring, &number);
    if (whole && number >= low && number <= high) {
        *value = number;
        return true;
    }
    char wanted[96];
    snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, low, high);
    return fail_expected(item, wanted, error);
}

bool json_int(const cJSON *item, int low, int high, int *value, Error *error) {
    int64_t wide = *value;
    bool ok = json_integer(item, low, high, &wide, error);
    *value = (int)wide;
    return ok;
}

bool json_real(const cJSON *item, double *value, Error *error) {
    if (item && !(cJSON_IsNumber(item) && isfinite(item->valuedouble)))
        return fail_expected(item, cJSON_IsString(item) ? "a number, without quotes" : "a number", error);
    if (item)
        *value = item->valuedouble;
    return true;
}

bool json_bool(const cJSON *item, bool *value, Error *error) {
    if (item && !cJSON_IsBool(item))
        return fail_expected(item, "true or false", error);
    if (item)
        *value = cJSON_IsTrue(item);
    return true;
}

bool json_string(Arena *arena, const cJSON *item, const char **value, Error *error) {
    if (item && !cJSON_IsString(item))
        return fail_expected(item, "a string", error);
    if (item)
        *value = arena_copy(arena, item->valuestring, strlen(item->valuestring) + 1);
    return true;
}

bool json_choice(const cJSON *item, const char *const *names, int count, int *index, Error *error) {
    if (!item)
        return true;
    if (!cJSON_IsString(item))
        return fail_expected(item, "a string", error);
    int found = text_index(item->valuestring, names, count);
    if (found < 0)
        return fail_unknown(item->string ? item->string : "name", item->valuestring, names, count, error);
    *index = found;
    return true;
}

bool json_list(const cJSON *item, const cJSON **first, Error *error) {
    *first = item ? item->child : NULL;
    return !item || cJSON_IsArray(item) || fail_expected(item, "a list, in [ ]", error);
}

bool json_check_version(const cJSON *object, int newest, Error *error) {
    int version = 1;
    if (!json_int(json_get(object, "version"), 1, INT32_MAX, &version, error))
        return false;
    if (version > newest)
        return FAIL(error, "the file has version %d and this npusim reads up to %d; use a newer npusim", version,
                    newest);
    return true;
}

cJSON *json_add(cJSON *parent, const char *key, cJSON *item) {
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    out_of_memory();
}

cJSON *json_add_object(cJSON *object, const char *key) {
    return json_add(object, key, cJSON_CreateObject());
}

cJSON *json_add_array(cJSON *object, const char *key) {
    return json_add(object, key, cJSON_CreateArray());
}

void json_add_bool(cJSON *object, const char *key, bool value) {
    json_add(object, key, cJSON_CreateBool(value));
}

void json_add_real(cJSON *object, const char *key, double value) {
    json_add(object, key, cJSON_CreateNumber(value));
}

void json_add_integer(cJSON *object, const char *key, int64_t value) {
    json_add_real(object, key, (double)value);
}

void json_add_text(cJSON *object, const char *key, const char *text) {
    json_add(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

cJSON *json_append_object(cJSON *array) {
    return json_add_object(array, NULL);
}
