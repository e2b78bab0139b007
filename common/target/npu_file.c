#include "common/target/npu_file.h"

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/formats/json.h"
#include "common/target/npu_fields.h"

#include <string.h>

// It is part of the name, so that no report can leave it out.
#define UNCALIBRATED " (uncalibrated)"

StringList npu_names(Arena *arena) {
    StringList names = {0};
    for (int i = 0; i < npu_config_count; i++)
        PUSH(arena, &names, npu_configs[i].name);
    return names;
}

static const NpuConfig *find_real(Arena *arena, const char *name, Error *error) {
    const NpuConfig *npu = npu_config_named(name);
    if (npu)
        return npu;
    StringList names = npu_names(arena);
    const char *choices = text_suggestion(arena, "", names.items, names.count);
    error_set(error, ERROR_REQUEST, "there is no accelerator config '%.100s'; %s", name, choices);
    return NULL;
}

static const NpuConfig *make_custom(Arena *arena, const cJSON *root, const NpuConfig *base, Error *error) {
    NpuConfig *npu = NEW(arena, NpuConfig);
    if (!npu_read_fields(arena, root, base, npu, error))
        return NULL;
    npu->name = npu->name ? npu->name : "custom";
    npu->spec = npu_write_fields(arena, npu);
    npu->name = arena_printf(arena, "%s" UNCALIBRATED, npu->name);
    npu->is_custom = true;
    npu->config_word = (uint32_t)CUSTOM_PRODUCT_CODE << 28;
    return npu;
}

static const NpuConfig *read_custom(Arena *arena, const cJSON *root, Error *error) {
    const char *base_name = NULL;
    if (!json_string(arena, json_get(root, "base"), &base_name, error))
        return NULL;
    const NpuConfig *base = base_name ? find_real(arena, base_name, error) : NULL;
    if (base_name && !base) {
        error_prefix(error, "base");
        return NULL;
    }
    return make_custom(arena, root, base, error);
}

static const NpuConfig *parse(Arena *arena, Bytes json, Error *error) {
    cJSON *root = json_parse(json, error);
    const NpuConfig *npu = root ? read_custom(arena, root, error) : NULL;
    json_free(root);
    return npu;
}

const NpuConfig *npu_from_spec(Arena *arena, const char *spec, Error *error) {
    return *spec == '{' ? parse(arena, map_text_key(spec), error) : find_real(arena, spec, error);
}

const NpuConfig *npu_load(Arena *arena, const char *name, Error *error) {
    if (*name == '{' || !(path_has_extension(name, ".json") || strchr(name, '/')))
        return npu_from_spec(arena, name, error);
    Bytes json;
    if (!file_read(arena, name, &json, error))
        return NULL;
    const NpuConfig *npu = parse(arena, json, error);
    if (!npu)
        error_prefix(error, "%s", name);
    return npu;
}

static bool add_change(Arena *arena, cJSON *root, const char *change, Error *error) {
    const char *equals = strchr(change, '=');
    double value;
    if (!equals || !text_to_real(equals + 1, &value))
        return FAIL(error, "'%.100s' is not a key and a number, such as banks=32", change);
    json_add_real(root, arena_printf(arena, "%.*s", (int)(equals - change), change), value);
    return true;
}

const NpuConfig *npu_with_changes(Arena *arena, const NpuConfig *base, const StringList *changes, Error *error) {
    int length = (int)(strlen(base->name) - (base->is_custom ? strlen(UNCALIBRATED) : 0));
    const char *name = arena_printf(arena, "%.*s", length, base->name);
    cJSON *root = json_owned(arena, cJSON_CreateObject());
    bool ok = true;
    FOR_EACH (change, changes) {
        ok = ok && add_change(arena, root, *change, error);
        name = arena_printf(arena, "%s %s", name, *change);
    }
    json_add_text(root, "name", name);
    return ok ? make_custom(arena, root, base, error) : NULL;
}
