#include "common/image/target_record.h"

#include "common/base/text.h"
#include "common/formats/json.h"
#include "common/target/npu_file.h"

#include <string.h>

enum { RECORD_VERSION = 1 };

// "npu" is a name, or a custom NPU's JSON as a string. "config" and "platform_file" hold the settings that came from
// the user's own files. A file whose record is damaged or newer is treated as having none.
Bytes target_record_write(Arena *arena, const Target *target) {
    cJSON *root = json_owned(arena, cJSON_CreateObject());
    json_add_real(root, "version", RECORD_VERSION);
    json_add_text(root, "npu", target->npu->spec);
    json_add_text(root, "system_config", target->system_config);
    json_add_text(root, "memory_mode", target->memory_mode);
    if (target->config_text)
        json_add_text(root, "config", target->config_text);
    if (target->has_platform)
        json_add_text(root, "platform", target->platform.name);
    if (target->has_platform && target->platform.file_text)
        json_add(root, "platform_file", cJSON_CreateRaw(target->platform.file_text));
    const char *text = json_text(arena, root);
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static bool read_platform(Arena *arena, const cJSON *root, TargetRecord *record, Error *error) {
    const char *name = NULL;
    if (!json_string(arena, json_get(root, "platform"), &name, error))
        return false;
    record->has_platform = name;
    if (!name)
        return true;
    const cJSON *file = json_get(root, "platform_file");
    if (file) {
        const char *text = json_text(arena, file);
        bool ok =
            platform_parse(arena, (Bytes){(const uint8_t *)text, strlen(text)}, record->npu, &record->platform, error);
        record->platform.name = name;
        return ok;
    }
    // A name from a model must not lead to a file on this machine.
    StringList names = platform_names(arena);
    if (text_index(name, names.items, names.count) < 0)
        return FAIL(error, "this npusim has no platform '%.100s'", name);
    return platform_load(arena, name, record->npu, &record->platform, error);
}

static bool read_record(Arena *arena, const cJSON *root, TargetRecord *record, Error *error) {
    RecordedSections *sections = &record->sections;
    const char *npu = "";
    if (!json_check_version(root, RECORD_VERSION, error) || !json_string(arena, json_get(root, "npu"), &npu, error) ||
        !json_string(arena, json_get(root, "system_config"), &sections->system_config, error) ||
        !json_string(arena, json_get(root, "memory_mode"), &sections->memory_mode, error) ||
        !json_string(arena, json_get(root, "config"), &sections->config_text, error))
        return false;
    record->npu = npu_from_spec(arena, npu, error);
    if (!record->npu || !sections->system_config || !sections->memory_mode)
        return FAIL(error, "it lacks a known NPU, a system config or a memory mode");
    const char *missing_config = NULL;
    if (!json_string(arena, json_get(root, "missing_config"), &missing_config, error))
        return false;
    if (missing_config)
        return FAIL(
            error,
            "it names a file that it does not hold; give --config %.200s --system-config %.100s --memory-mode %.100s",
            missing_config, sections->system_config, sections->memory_mode);
    Target whole;
    return target_resolve(arena, &(TargetOptions){.accelerator = npu, .recorded = sections}, &whole, error) &&
           read_platform(arena, root, record, error);
}

bool target_record_read(Arena *arena, Bytes bytes, TargetRecord *record, Error *error) {
    *record = (TargetRecord){0};
    cJSON *root = json_parse(bytes, error);
    bool ok = root && read_record(arena, root, record, error);
    json_free(root);
    return ok;
}
