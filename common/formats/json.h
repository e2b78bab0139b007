// What the readers of JSON files share: parsing as people save files, and messages that name the key and the fix.
#pragma once

#include "common/base/arena.h"

#include <cjson/cJSON.h>

// The object that a file holds, for json_free; or NULL, with the line and column of the fault.
cJSON *json_parse(Bytes file, Error *error);
void json_free(cJSON *root);

// Gives a new item to the arena, which deletes it. NULL means that memory has run out.
cJSON *json_owned(Arena *arena, cJSON *item);

// An item as JSON, with no spaces.
const char *json_text(Arena *arena, const cJSON *item);

// Keys match as in text_same_name. NULL if the key is missing or null.
const cJSON *json_get(const cJSON *object, const char *key);

// Refuses anything but an object, a key given twice, and a key that is not listed. "comment" is always allowed.
bool json_check_keys(const cJSON *object, const char *const *keys, int count, Error *error);

// Each reads an item such as json_get gives. NULL succeeds and leaves `value` alone, so set the default first.
bool json_integer(const cJSON *item, int64_t low, int64_t high, int64_t *value, Error *error);
bool json_int(const cJSON *item, int low, int high, int *value, Error *error);
bool json_real(const cJSON *item, double *value, Error *error);
bool json_bool(const cJSON *item, bool *value, Error *error);
bool json_string(Arena *arena, const cJSON *item, const char **value, Error *error);
bool json_choice(const cJSON *item, const char *const *names, int count, int *index, Error *error);

// Gives the first element, or NULL if there is none or `item` is NULL.
bool json_list(const cJSON *item, const cJSON **first, Error *error);

// Refuses a file whose "version" is above `newest`.
bool json_check_version(const cJSON *object, int newest, Error *error);

// Building. cJSON by itself would leave out what it has no memory for.

// Adds a new item to an object or, if `key` is NULL, to an array, and returns it.
cJSON *json_add(cJSON *parent, const char *key, cJSON *item);

cJSON *json_add_object(cJSON *object, const char *key);
cJSON *json_add_array(cJSON *object, const char *key);
void json_add_bool(cJSON *object, const char *key, bool value);
void json_add_real(cJSON *object, const char *key, double value);
void json_add_integer(cJSON *object, const char *key, int64_t value);

// NULL becomes null.
void json_add_text(cJSON *object, const char *key, const char *text);

// Appends an empty object to `array` and returns it.
cJSON *json_append_object(cJSON *array);
