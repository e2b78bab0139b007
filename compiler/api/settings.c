// Options by name. The names and the values are the command's.
#include "common/base/quantity.h"
#include "common/base/text.h"
#include "compiler/api/handles.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
    SETTING_TEXT,
    SETTING_LIST,   // each value is added to a list that ends with NULL
    SETTING_WORDS,  // the same, and a value may hold several, with commas between
    SETTING_INT,    // up to `most`
    SETTING_INT64,  // the same
    SETTING_SWITCH, // a bool, spelt as in `words`
    SETTING_BUDGET,
    SETTING_REGION,
} SettingKind;

typedef struct {
    const char *name;
    SettingKind kind;
    size_t offset;
    int64_t most;
    const char *words[2];
} Setting;

#define AT(member) .offset = offsetof(NpusimSettings, member)
#define FLAG(name, member)                                             \
    {                                                                  \
        name, SETTING_SWITCH, AT(member), .words = { "false", "true" } \
    }

static const Setting known[] = {
    {"accelerator-config", SETTING_TEXT, AT(options.accelerator_config)},
    {"config", SETTING_LIST, AT(options.configs)},
    {"system-config", SETTING_TEXT, AT(options.system_config)},
    {"memory-mode", SETTING_TEXT, AT(options.memory_mode)},
    {"arena-cache-size", SETTING_BUDGET, AT(options.arena_cache_size)},
    {"platform", SETTING_TEXT, AT(options.platform)},
    {"optimise", SETTING_SWITCH, AT(options.optimise_size), .words = {"Performance", "Size"}},
    {"effort", SETTING_INT, AT(options.effort), .most = MAX_EFFORT},
    {"threads", SETTING_INT, AT(options.threads), .most = INT32_MAX},
    {"disable", SETTING_WORDS, AT(options.disabled_passes)},
    {"ignore-ops", SETTING_WORDS, AT(options.ignored_operators)},
    {"cop-format", SETTING_SWITCH, AT(options.cop2), .words = {"COP1", "COP2"}},
    FLAG("separate-io-regions", options.separate_io_regions),
    FLAG("no-source-map", options.no_source_map),
    {"cpu-tensor-alignment", SETTING_INT, AT(options.cpu_tensor_alignment), .most = 1 << 20},
    {"region", SETTING_REGION, AT(options.region_files)},
    {"kernels", SETTING_TEXT, AT(options.kernels)},
    {"signature", SETTING_TEXT, AT(signature)},
    {"seed", SETTING_INT64, AT(seed), .most = INT64_MAX},
    {"count", SETTING_INT64, AT(count), .most = 100000},
    {"tolerance", SETTING_INT64, AT(tolerance), .most = INT32_MAX},
    FLAG("no-proof", no_proof),
    FLAG("each-pass", each_pass),
    FLAG("sram-curve", sram_curve),
    FLAG("no-shrink", no_shrink),
    FLAG("tosa", tosa),
};

const char *npusim_setting_name(int index) {
    return within(index, COUNT_OF(known)) ? known[index].name : NULL;
}

NpusimSettings settings_around(const NpusimOptions *options) {
    return (NpusimSettings){.options = options ? *options : (NpusimOptions){0}, .seed = 1, .count = 8};
}

static void *member_of(NpusimSettings *settings, const Setting *setting) {
    return (char *)settings + setting->offset;
}

static const char *copy_text(Arena *arena, const char *text) {
    return text ? arena_printf(arena, "%s", text) : NULL;
}

static StringList copy_list(Arena *arena, const char *const *names) {
    StringList list = {0};
    for (; names && *names; names++)
        PUSH(arena, &list, copy_text(arena, *names));
    return list;
}

// Makes the list the arena's own, with the pieces of `value` at its end.
static void extend_list(Arena *arena, const char *const **names, const char *value, const char *separators) {
    StringList list = copy_list(arena, *names);
    for (size_t length; *(value += strspn(value, separators)); value += length) {
        length = strcspn(value, separators);
        PUSH(arena, &list, arena_printf(arena, "%.*s", (int)length, value));
    }
    PUSH(arena, &list, NULL);
    *names = list.items;
}

static bool fill_settings(void *handle, const void *options, Error *error) {
    (void)error;
    NpusimSettings *settings = handle, start = settings_around(options);
    start.handle = settings->handle;
    *settings = start;
    Arena *arena = &settings->handle.arena;
    for (const Setting *setting = known; setting < known + COUNT_OF(known); setting++) {
        const char **texts = member_of(settings, setting);
        int count = setting->kind == SETTING_REGION ? REGION_COUNT : setting->kind == SETTING_TEXT;
        for (int i = 0; i < count; i++)
            texts[i] = copy_text(arena, texts[i]);
        if (setting->kind == SETTING_LIST || setting->kind == SETTING_WORDS)
            extend_list(arena, member_of(settings, setting), "", "");
    }
    return true;
}

NpusimSettings *npusim_settings_create(const NpusimOptions *options, NpusimError *error) {
    return handle_create(sizeof(NpusimSettings), fill_settings, options, error);
}

void npusim_settings_free(NpusimSettings *settings) {
    handle_free(settings);
}

static bool store_integer(const Setting *setting, const char *text, void *member, Error *error) {
    int64_t value;
    if (!text_to_integer(text, &value) || value < 0 || value > setting->most)
        return FAIL(error, "'%s' is not a whole number from 0 to %" PRId64, text, setting->most);
    if (setting->kind == SETTING_INT)
        *(int *)member = (int)value;
    else
        *(int64_t *)member = value;
    return true;
}

static bool store_switch(const Setting *setting, const char *text, bool *member, Error *error) {
    int index = text_index(text, setting->words, COUNT_OF(setting->words));
    if (index < 0)
        return FAIL(error, "'%s' is neither %s nor %s", text, setting->words[0], setting->words[1]);
    *member = index == 1;
    return true;
}

static bool store_region_file(NpusimSettings *settings, const char *text, Error *error) {
    int region = text[0] - '0';
    if (!within(region, REGION_COUNT) || text[1] != '=' || !text[2])
        return FAIL(error, "'%s' is not N=FILE with a region from 0 to 7", text);
    settings->options.region_files[region] = copy_text(&settings->handle.arena, text + 2);
    settings->regions[region] = (Bytes){0};
    return true;
}

static bool store(NpusimSettings *settings, const Setting *setting, const char *text, Error *error) {
    void *member = member_of(settings, setting);
    int64_t bytes;
    switch (setting->kind) {
    case SETTING_TEXT:
        *(const char **)member = copy_text(&settings->handle.arena, text);
        return true;
    case SETTING_LIST:
    case SETTING_WORDS:
        extend_list(&settings->handle.arena, member, text, setting->kind == SETTING_WORDS ? ", " : "");
        return true;
    case SETTING_SWITCH:
        return store_switch(setting, text, member, error);
    case SETTING_BUDGET:
        if (!parse_size(text, &bytes, error))
            return false;
        settings->options.arena_cache_size = bytes;
        settings->options.has_arena_cache_size = true;
        return true;
    case SETTING_REGION:
        return store_region_file(settings, text, error);
    default:
        return store_integer(setting, text, member, error);
    }
}

typedef struct {
    NpusimSettings *settings;
    const char *name, *value;
    int region;
    Bytes contents;
} Assignment;

static bool assign(void *context, Error *error) {
    const Assignment *assignment = context;
    const char *names[COUNT_OF(known)];
    for (int i = 0; i < COUNT_OF(known); i++)
        names[i] = known[i].name;
    int index = text_index(assignment->name, names, COUNT_OF(known));
    if (index < 0)
        return FAIL(error, "there is no option '%s'; %s", assignment->name,
                    text_suggestion(&assignment->settings->handle.arena, assignment->name, names, COUNT_OF(known)));
    if (!assignment->value)
        return FAIL(error, "%s needs a value", names[index]);
    return store(assignment->settings, &known[index], assignment->value, error) || FAIL_IN(error, "%s", names[index]);
}

bool npusim_set(NpusimSettings *settings, const char *name, const char *value, NpusimError *error) {
    return handle_run(&settings->handle, assign, &(Assignment){settings, .name = name, .value = value}, error);
}

static bool assign_region(void *context, Error *error) {
    const Assignment *assignment = context;
    NpusimSettings *settings = assignment->settings;
    Bytes contents = assignment->contents;
    if (!within(assignment->region, REGION_COUNT))
        return FAIL(error, "there is no region %d; they go from 0 to 7", assignment->region);
    if (contents.data)
        contents.data = arena_copy(&settings->handle.arena, contents.data, contents.size);
    settings->regions[assignment->region] = contents;
    settings->options.region_files[assignment->region] = NULL;
    return true;
}

bool npusim_set_region(NpusimSettings *settings, int region, const void *data, size_t size, NpusimError *error) {
    Assignment assignment = {settings, .region = region, .contents = {data, size}};
    return handle_run(&settings->handle, assign_region, &assignment, error);
}

void npusim_set_progress(NpusimSettings *settings, NpusimProgress *progress, void *context) {
    settings->progress = progress;
    settings->progress_context = context;
}
